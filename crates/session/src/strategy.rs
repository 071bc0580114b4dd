//! How tests are selected for one binding, and the warnings that bear on them.

use std::sync::Arc;

use pertinent_analysis::{Diff, lint};
use pertinent_binding::Config;
use pertinent_purpose::{Reference, Way};
use pertinent_select::purpose::{self, Aim, Classes};
use pertinent_select::{
    Criterion, Hypothesis, Options, Selection, Sink, Splitting, assumptions, cover, data,
    default_plan, increment, minimize, plan_hypotheses,
};
use pertinent_semantics::{Model, Test};
use pertinent_spec::{ClassId, MethodKind, Spec};
use pertinent_syntax::suite::{HypothesisKind, StatedHypothesis};
use pertinent_syntax::{Code, Diagnostic};

use crate::Progress;
use crate::project::Project;

/// Events in a suite that must be held whole, to be minimised, run or printed as JSON.
const HELD_EVENTS: usize = 5_000_000;

#[derive(Clone)]
pub enum Method {
    Default,
    Where(Hypothesis, Splitting),
    Cover(Criterion),
    Purposes(Vec<Aim>, Way),
}

/// The class whose tests those of the focus are derived from.
#[derive(Clone)]
pub struct Parent {
    pub class: ClassId,
    /// `None` if the constraint cannot be about the parent.
    pub method: Option<Method>,
    /// For each class of the focus, with the method as it is read for that class alone.
    pub children: Vec<(Diff, Method)>,
}

#[derive(Clone)]
pub struct Strategy {
    pub options: Options,
    /// With the implementations that are to be tested.
    pub config: Config,
    /// What sets it apart from the strategies for other implementations.
    pub title: Option<String>,
    pub method: Method,
    pub parent: Option<Parent>,
    pub minimize: bool,
    pub warnings: Vec<Diagnostic>,
    pub progress: Arc<dyn Progress>,
}

impl Method {
    /// Selects. The tests of a constraint go to `sink`; any others are in the result.
    fn stream(
        &self,
        model: &Model,
        options: &Options,
        progress: &dyn Progress,
        sink: Sink,
    ) -> Result<Selection, Diagnostic> {
        let (data, classes): (Vec<_>, Vec<_>) =
            options.focus.iter().partition(|&&class| model.spec.classes[class].data_type.is_some());
        let (has_data, has_classes, count) =
            (!data.is_empty(), !classes.is_empty(), options.focus.len().max(1));
        let part = |focus: Vec<ClassId>| {
            let max_calls = if focus.len() == count {
                options.max_calls
            } else {
                options.max_calls / count * focus.len()
            };
            Options { max_calls, focus, ..options.clone() }
        };
        let both = |mut first: Selection, second| {
            first.append(second);
            Ok(first)
        };
        match self {
            Method::Default if !has_data => default_plan(model, options),
            Method::Default if !has_classes => data::select(model, options, None),
            Method::Default => {
                both(default_plan(model, &part(classes))?, data::select(model, &part(data), None)?)
            }
            Method::Cover(own) if !has_data || (has_classes && !own.suits_data_types()) => {
                cover(model, &part(classes), *own)
            }
            Method::Cover(own) if !has_classes || !own.suits_classes() => {
                data::select(model, &part(data), Some(*own))
            }
            Method::Cover(own) => both(
                cover(model, &part(classes), *own)?,
                data::select(model, &part(data), Some(*own))?,
            ),
            Method::Purposes(aims, way) => purpose::select(model, options, aims, *way),
            Method::Where(hypothesis, splitting) => {
                let mut tests = 0usize;
                let mut counted = |test| {
                    tests += 1;
                    if tests.is_multiple_of(64) {
                        progress.update(None, &|| format!("selecting: {tests} tests so far"));
                    }
                    sink(test)
                };
                let selection = hypothesis.select(model, options, splitting, &mut counted);
                progress.clear();
                let selection = selection?;
                Ok(Selection {
                    hypotheses: hypothesis.statements(model.spec, splitting),
                    ..selection
                })
            }
        }
    }

    fn select(
        &self,
        model: &Model,
        options: &Options,
        progress: &dyn Progress,
    ) -> Result<Selection, Diagnostic> {
        let (mut tests, mut events) = (Vec::new(), 0);
        let mut selection = self.stream(model, options, progress, &mut |test: Test| {
            events += test.calls().count();
            tests.push(test);
            if events <= HELD_EVENTS {
                return Ok(());
            }
            Err(Diagnostic::new(
                Code::Limit,
                None,
                format!("the suite has more events than the limit of {HELD_EVENTS} that are held at once"),
            )
            .help("narrow the constraint, or write the suite out with a plain `select -o FILE`"))
        })?;
        selection.tests.append(&mut tests);
        Ok(selection)
    }
}

impl Parent {
    fn select(
        &self,
        model: &Model,
        options: &Options,
        progress: &dyn Progress,
    ) -> Result<Selection, Diagnostic> {
        let (spec, mut selection) = (model.spec, Selection::default());
        let alone = |class| Options {
            focus: vec![class],
            max_calls: options.max_calls / self.children.len().max(1),
            ..options.clone()
        };
        // The parent's tests must keep within the types of the program that they are to run on.
        let mut ranges = model.ranges.clone();
        for (diff, _) in &self.children {
            spec.callable(self.class).for_each(|own| {
                diff.counterpart(own).into_iter().for_each(|other| ranges.limit_like(own, other))
            });
        }
        let inherited = self
            .method
            .as_ref()
            .map(|method| method.select(&Model::new(spec, ranges), &alone(self.class), progress));
        let inherited = inherited.transpose()?.unwrap_or_default();
        for (diff, method) in &self.children {
            let select = |options: &Options| method.select(model, options, progress);
            let is_plan = matches!(method, Method::Default);
            selection.append(increment(
                model,
                diff,
                &inherited,
                &alone(diff.child),
                &select,
                is_plan,
            )?);
        }
        if matches!(self.method, Some(Method::Default)) {
            selection.hypotheses = plan_hypotheses(&selection.tests);
        }
        if self.children.iter().any(|(diff, _)| diff.untested.is_none()) {
            let parent = &spec.classes[self.class].name;
            selection.hypotheses.push(HypothesisKind::Incrementality.that(format!(
                "`{parent}` passes its own tests, and what is kept of it behaves as it does there"
            )));
        }
        Ok(selection)
    }
}

impl Strategy {
    pub fn is_default_plan(&self) -> bool {
        matches!(self.method, Method::Default)
    }

    /// Would these calls, which a program made of a test, still serve the purposes that it was selected for?
    pub fn is_served(&self, model: &Model, test: &Test, made: &Test) -> bool {
        let Method::Purposes(aims, _) = &self.method else { return true };
        let is_own = |aim: &&Aim| {
            test.annotations()
                .iter()
                .any(|annotation| annotation.as_purpose() == Some(&aim.purpose.name))
        };
        aims.iter()
            .filter(is_own)
            .all(|aim| Classes { model, options: &self.options }.refines(made, aim) == Ok(true))
    }

    /// The hypotheses, if they are known beforehand and the tests can be handed on as they come.
    pub fn streams(&self, spec: &Spec) -> Option<Vec<StatedHypothesis>> {
        let Method::Where(hypothesis, splitting) = &self.method else { return None };
        (!self.minimize && self.parent.is_none()).then(|| {
            [hypothesis.statements(spec, splitting), assumptions(spec, &self.options.focus)]
                .concat()
        })
    }

    /// Selects where [`Strategy::streams`] allows it, and gives the tests to `sink`.
    pub fn stream(&self, model: &Model, sink: Sink) -> Result<Selection, Diagnostic> {
        self.method.stream(model, &self.options, &*self.progress, sink)
    }

    pub fn select(&self, model: &Model) -> Result<Selection, Diagnostic> {
        let mut selection = match &self.parent {
            Some(parent) => parent.select(model, &self.options, &*self.progress)?,
            None => self.method.select(model, &self.options, &*self.progress)?,
        };
        selection.hypotheses.extend(assumptions(model.spec, &self.options.focus));
        if self.minimize {
            let (formulas, equations): (Vec<Test>, Vec<Test>) =
                selection.tests.into_iter().partition(|test| matches!(test, Test::Formula(_)));
            let kept = minimize(formulas.into_iter().filter_map(Test::into_formula).collect());
            selection.tests = kept.into_iter().map(Test::from).chain(equations).collect();
        }
        Ok(selection)
    }

    /// The warnings that bear on a selection: a slip in the specification can blame a correct program.
    pub fn warnings(
        &self,
        project: &Project,
        model: &Model,
        selection: &Selection,
    ) -> Vec<Diagnostic> {
        let slips =
            lint(model, false).into_iter().filter(|warning| warning.code != Code::MissingCase);
        let unanswered = selection.unanswered.iter().map(|why| {
            why.clone().recoded(Code::Unanswered).label("calls that come to this were left out")
        });
        let disagreements = selection.disagreements.iter().take(1).map(|calls| {
            Diagnostic::new(
                Code::Internal,
                None,
                format!("a proposed test was dropped, because {calls}"),
            )
            .help("the suite is sound without it; please report this")
        });
        project
            .warnings
            .iter()
            .chain(&self.warnings)
            .chain(&selection.unmet)
            .cloned()
            .chain(slips)
            .chain(unanswered)
            .chain(disagreements)
            .collect()
    }

    /// Why a selection may be empty.
    pub fn no_tests(&self, spec: &Spec) -> &'static str {
        let lacks_axioms = |&class: &ClassId| {
            spec.classes[class]
                .methods
                .iter()
                .map(|&own| &spec.methods[own])
                .any(|own| own.kind == MethodKind::Creation && own.axioms.is_empty())
        };
        match self.method {
            Method::Default
                if !self.options.focus.is_empty()
                    && self.options.focus.iter().all(|class| {
                        lacks_axioms(class) && spec.classes[*class].data_type.is_none()
                    }) =>
            {
                "no test was selected: a creation method needs an axiom before any other can be called\n"
            }
            _ if self.options.focus.is_empty() => "there is no class to test\n",
            _ if self.parent.is_some() => {
                "no test was selected: nothing that the tests call differs from the parent\n"
            }
            Method::Where(..) => {
                "no test was selected: no formula satisfies the constraint, or none has a subdomain that was resolved\n"
            }
            Method::Purposes(..) => "no test was selected\n",
            Method::Cover(_) => "no test was selected: no call can be made\n",
            Method::Default => {
                "no test was selected: no call can be made, or `--max-calls` is too small\n"
            }
        }
    }
}

/// The warning of a command that takes only the first of several strategies.
pub fn only_first(strategies: &[Strategy], command: &str) -> Option<Diagnostic> {
    let title = strategies[0].title.as_ref().filter(|_| strategies.len() > 1)?;
    let warning = Diagnostic::new(Code::Ignored, None, format!("these tests are only for {title}"));
    Some(
        warning
            .help(format!("{command} each of the other implementations with `--implementation`")),
    )
}
