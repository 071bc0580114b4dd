//! What `test` and `export` share: a program that is bound and ready, and the tests for it.

use std::path::Path;
use std::time::Duration;

use pertinent_analysis::{Offer, Participants};
use pertinent_binding::{Binding, Config, Target};
use pertinent_drive::Program;
use pertinent_languages::{LANGUAGES, find_toolchain};
use pertinent_select::{Kind, Options, Selection, Status, measure};
use pertinent_semantics::{Event, Goal, Model, Test};
use pertinent_spec::{ClassId, MethodKind, Spec, Value, deep};
use pertinent_syntax::formula::{Formula, Then};
use pertinent_syntax::{Code, Diagnostic};

use crate::Refusal;
use crate::probe;
use crate::project::{CONFIG, Project};
use crate::strategy::Strategy;
use crate::suite::Suite;

/// Which tests the user has asked for.
pub struct Choice<'a> {
    /// At least one.
    pub strategies: Vec<Strategy>,
    /// A stored suite to take in place of a selection.
    pub suite: Option<&'a Path>,
    pub names_focus: bool,
    pub names_implementation: bool,
}

/// All that is read before the specification is put to use.
pub struct Loaded {
    pub project: Project,
    /// At least one.
    pub strategies: Vec<Strategy>,
    suite: Option<Suite>,
    is_focused: bool,
    /// The flags name one.
    has_implementation: bool,
}

pub struct Bench<'a> {
    /// It keeps values within the program's types.
    pub model: Model<'a>,
    pub program: Program<'a>,
    pub target: &'a Target,
    pub selection: Selection,
    /// The most calls that a run may make.
    pub max_calls: usize,
}

impl Loaded {
    pub fn new(project: Project, choice: Choice, spec: &mut Spec) -> Result<Loaded, Refusal> {
        let Choice { strategies, suite, names_focus, names_implementation } = choice;
        let suite =
            suite.map(|path| Suite::read(path, spec, &strategies[0].options.focus)).transpose()?;
        Ok(Loaded {
            project,
            strategies,
            suite,
            is_focused: names_focus,
            has_implementation: names_implementation,
        })
    }

    pub fn has_suite(&self) -> bool {
        self.suite.is_some()
    }

    /// `timeout` is for one call.
    pub fn bench<'a>(
        &'a self,
        strategy: &'a Strategy,
        spec: &'a Spec,
        timeout: Duration,
    ) -> Result<Bench<'a>, Refusal> {
        let project = &self.project;
        let (config, unlimited, mut focus) =
            (&strategy.config, project.model(spec)?, strategy.options.focus.clone());
        let Some(target) = config.target.as_ref().filter(|_| !config.bind.is_empty()) else {
            return Err(unbound(
                project,
                spec,
                focus.first().copied(),
                "nothing is bound to a program",
            )
            .into());
        };
        let mut stored = match &self.suite {
            Some(suite) => Some(suite.verified(&unlimited, &strategy.options.observing)?),
            // These tests may call classes that only their constraint names.
            None => {
                (!strategy.is_default_plan()).then(|| strategy.select(&unlimited)).transpose()?
            }
        };
        // With another implementation of a class, only the stored tests that call it are worth running again.
        let is_other = self.has_implementation || !std::ptr::eq(strategy, &self.strategies[0]);
        if let Some(stored) = stored.as_mut().filter(|_| self.suite.is_some() && is_other) {
            stored.tests.retain(|test| {
                test.methods(spec).iter().any(|&method| focus.contains(&spec.methods[method].class))
            });
        }
        let methods =
            stored.iter().flat_map(|stored| &stored.tests).flat_map(|test| test.methods(spec));
        let called: Vec<ClassId> = methods.map(|method| spec.methods[method].class).collect();
        if stored.is_some() && !self.is_focused {
            focus.retain(|class| called.contains(class));
        }
        let options = Options { focus, ..strategy.options.clone() };
        let classes = classes_needed(project, spec, &options, called, stored.as_ref())?;
        let mut tests = stored.iter().flat_map(|stored| &stored.tests);
        let all_subtypes = options.offer.all_subtypes
            || tests.any(|test| passes_subtype(spec, &options.offer, test));
        let config = &Config { all_subtypes, ..config.clone() };
        // A mistake in the binding shows before any time goes into the default plan.
        let start = |config: &Config| {
            Program::start(
                &unlimited,
                config,
                target,
                find_toolchain,
                &project.folder,
                &classes,
                timeout,
            )
        };
        let program = start(config)?;
        let mut ranges = unlimited.ranges.clone();
        program.binding.narrow(spec, &mut ranges);
        let (model, binding) = (Model::new(spec, ranges), &program.binding);
        let max_calls = if stored.is_some() { usize::MAX } else { options.max_calls };
        let mut selection = match stored {
            Some(mut stored) => {
                if self.suite.is_some() {
                    stored.tests.iter().filter_map(Test::as_formula).try_for_each(|test| {
                        check_fit(spec, binding, &test.formula, test.expected)
                    })?;
                } else if model.ranges.are_narrowed() {
                    stored = strategy.select(&model)?;
                }
                if strategy.parent.is_none() {
                    stored.coverage.entries =
                        measure(&model, &options.focus, &stored.tests).entries;
                }
                if self.suite.is_some() {
                    stored.coverage.read_goals(&mut stored.tests);
                }
                stored
            }
            None => {
                let selection = strategy.select(&model)?;
                if model.ranges.are_narrowed() {
                    check_axioms_fit(strategy, &unlimited, binding, &selection)?;
                }
                selection
            }
        };
        let mut program = probe::with_changes_in_place(&model, config, &selection.tests, start)?
            .unwrap_or(program);
        let lacking = probe::keep_own_comparisons(&model, &mut program, &selection.tests)?;
        selection.hypotheses.extend(lacking);
        Ok(Bench { model, program, target, selection, max_calls })
    }
}

/// Does a test pass an object of another class than the one that is offered for its type?
fn passes_subtype(spec: &Spec, offer: &Offer, test: &Test) -> bool {
    let creations =
        test.calls().filter(|call| spec.methods[call.method].kind == MethodKind::Creation);
    let classes: Vec<_> = creations
        .map(|call| (Value::Object(call.object), spec.methods[call.method].class))
        .collect();
    let mut arguments = test
        .calls()
        .flat_map(|call| call.arguments.iter().zip(&spec.methods[call.method].parameters));
    arguments.any(|(value, &sort)| {
        classes.iter().any(|(object, class)| {
            object == value && !offer.classes_for(spec, sort).contains(class)
        })
    })
}

/// An axiom that only the program's types keep from firing must not go untested in silence.
fn check_axioms_fit(
    strategy: &Strategy,
    unlimited: &Model,
    binding: &Binding,
    selection: &Selection,
) -> Result<(), Diagnostic> {
    let entries = selection.coverage.entries.iter();
    let missed: Vec<Goal> = entries
        .filter(|entry| entry.kind == Kind::Axiom && entry.status != Status::Covered)
        .map(|entry| entry.goal)
        .collect();
    if missed.is_empty() {
        return Ok(());
    }
    let tests = strategy.select(unlimited)?.tests;
    let mut lost = tests
        .iter()
        .filter_map(Test::as_formula)
        .filter(|test| test.goal.is_some_and(|goal| missed.contains(&goal)));
    lost.try_for_each(|test| check_fit(unlimited.spec, binding, &test.formula, test.expected))
}

/// Checks that the program's types can hold the inputs of a formula's events, and the results of those that `happen`.
fn check_fit(
    spec: &Spec,
    binding: &Binding,
    formula: &Formula<Event>,
    happen: bool,
) -> Result<(), Diagnostic> {
    for call in formula.events.iter().flat_map(Event::calls) {
        let Some(bound) = binding.methods.get(&call.method) else { continue };
        for (at, value) in
            call.arguments.iter().enumerate().filter(|&(at, _)| happen || !bound.results[at])
        {
            if let Some((number, native)) = bound.misfit(spec, at, value) {
                let (name, sort) =
                    (spec.method_name(call.method), spec.methods[call.method].parameters[at]);
                let message = format!(
                    "a test needs {number} as parameter {} of `{name}`, and `{native}` cannot hold it",
                    at + 1
                );
                return Err(Diagnostic::new(Code::Binding, spec.methods[call.method].span, message).help(format!(
                    "widen the program's type, or under [values] give `{}` a `min` and `max` and select again",
                    spec.sorts[sort].name
                )));
            }
        }
    }
    let happen = happen && !matches!(formula.then, Then::Not(_));
    formula
        .branches()
        .iter()
        .try_for_each(|branch| deep(|| check_fit(spec, binding, branch, happen)))
}

fn unbound(project: &Project, spec: &Spec, class: Option<ClassId>, message: &str) -> Diagnostic {
    let name = class.map_or("ClassName", |class| &spec.classes[class].name);
    let target = match project.config.target {
        Some(_) => String::new(),
        None => format!("[target]\nlanguage = \"{}\"\n\n", LANGUAGES[0].language.name),
    };
    Diagnostic::new(Code::Binding, class.map(|class| spec.classes[class].span), message).help(format!(
        "in {CONFIG}, write\n{target}[bind.{name}]\nimplementation = \"module.{name}\"\nrefuses = [\"ValueError\"]"
    ))
}

/// The classes to bind: those that tests call, and the bound ones whose static objects they come to touch.
fn classes_needed(
    project: &Project,
    spec: &Spec,
    options: &Options,
    mut classes: Vec<ClassId>,
    stored: Option<&Selection>,
) -> Result<Vec<ClassId>, Diagnostic> {
    // The tests of one data type may use the operations of any.
    if options.focus.iter().chain(&classes).any(|&class| spec.classes[class].data_type.is_some()) {
        classes.extend(spec.data_types());
    }
    for &focus in options.focus.iter().filter(|&&class| spec.classes[class].data_type.is_none()) {
        let participants = Participants::of(spec, focus, &options.offer);
        if let Some(&sort) = participants.lacking.first().filter(|_| stored.is_none()) {
            if spec.opaque_class(sort).is_some() {
                let (own, name) = (&spec.sorts[sort], &spec.sorts[sort].name);
                let message = format!(
                    "`{name}` has no generators, and no method of a bound class makes a new one"
                );
                return Err(Diagnostic::new(Code::Binding, own.span, message).help(format!(
                    "if tests should choose its values, write `Sort {name} = natural`; if the program does, give the \
                     method that returns one a condition such as `not (i in used)`"
                )));
            }
            let message = format!(
                "`{}` needs objects of the type `{}`, and no such class is bound",
                spec.classes[focus].name, spec.sorts[sort].name
            );
            return Err(unbound(
                project,
                spec,
                Offer::everything(spec).classes_for(spec, sort).first().copied(),
                &message,
            ));
        }
        classes.extend(participants.parts.iter().map(|part| part.class));
    }
    classes.sort();
    classes.dedup();
    let is_bound = |class: ClassId| options.offer.classes.contains(&class);
    if let Some(&class) = classes.iter().find(|&&class| !is_bound(class)) {
        return Err(unbound(
            project,
            spec,
            Some(class),
            &format!("`{}` is not bound to a program", spec.classes[class].name),
        ));
    }
    let mut used = stored
        .iter()
        .flat_map(|stored| &stored.tests)
        .flat_map(Test::calls)
        .flat_map(|call| call.objects());
    if let Some(object) = used
        .find(|&object| {
            spec.objects.get(object).is_some() && !project.config.binds_object(spec, object)
        })
        .map(|object| &spec.objects[object])
    {
        return Err(Diagnostic::new(
            Code::Binding,
            object.span,
            format!("the suite uses `{}`, which is not bound", object.name),
        )
        .help(format!(
            "under [bind.{}], add `objects.{} = \"module.name\"`",
            spec.classes[object.class].name, object.name
        )));
    }
    let behind = pertinent_analysis::statics_behind(
        spec,
        classes.iter().flat_map(|&class| spec.callable(class)),
    );
    classes.extend(
        behind
            .into_iter()
            .map(|object| spec.objects[object].class)
            .filter(|&class| is_bound(class)),
    );
    classes.sort();
    classes.dedup();
    Ok(classes)
}
