//! Selection under the user's own hypotheses: a constraint says which formulas stand for all (regularity), and
//! one test stands for each of their subdomains (uniformity). This is the method of chapters 5 to 7 of Barbey,
//! *Test Selection for Specification-Based Unit Testing of Object-Oriented Software Based on Formal
//! Specifications*.
//!
//! Forms are generated in batches, decomposed on all cores, and handed on in order. So the output does not
//! depend on the number of threads, and no more than one batch is held.

mod counts;
mod decompose;
mod describe;
mod form;
mod generate;
mod instantiate;
mod preamble;
mod problem;
mod tree;

use std::ops::ControlFlow;
use std::sync::OnceLock;

use pertinent_analysis::{Offer, can_refuse, least_tokens};
use pertinent_semantics::{Model, State, Stop, Test, Unfolding};
use pertinent_spec::{ClassId, MethodId, Spec};
use pertinent_syntax::suite::{HypothesisKind, StatedHypothesis};
use pertinent_syntax::{Code, Diagnostic, Span, constraint, lex};
use rayon::prelude::*;

use crate::pairwise::pairwise;
use crate::{Options, Selection, Sink, Tally};
use form::Form;
use generate::Generator;
use instantiate::Subdomain;
use problem::{Problem, ROOT, Vocabulary, class_of};

/// Forms in one batch.
const BATCH: usize = 256;
/// For each thread: enough for the deepest term that the limits on input allow.
const STACK: usize = 16 << 20;

/// A constraint, resolved for each class of the focus that it can be about.
#[derive(Clone)]
pub struct Hypothesis {
    span: Span,
    problems: Vec<Problem>,
}

/// How finely forms are split.
#[derive(Clone, Debug, Default)]
pub struct Splitting {
    pub unfolding: Unfolding,
    pub boundaries: bool,
}

impl Hypothesis {
    /// Reads the constraint that stands at `span` in the specification's sources.
    pub fn read(
        spec: &mut Spec,
        span: Span,
        focus: &[ClassId],
    ) -> Result<Hypothesis, Vec<Diagnostic>> {
        let mut errors = Vec::new();
        let tokens = lex(&spec.sources, span, &mut errors);
        if !errors.is_empty() {
            return Err(errors);
        }
        let problems = constraint::parse(&tokens, span)
            .and_then(|atoms| problem::resolve(spec, &atoms, span, focus));
        problems.map(|problems| Hypothesis { span, problems }).map_err(|error| vec![error])
    }

    /// What must be true of a program for a pass to mean that it is correct.
    pub fn statements(&self, spec: &Spec, splitting: &Splitting) -> Vec<StatedHypothesis> {
        let Unfolding { depth, operations } = &splitting.unfolding;
        let mut opened: Vec<String> = operations
            .iter()
            .map(|&(function, depth)| {
                format!("`{}` to depth {depth}", spec.functions[function].name())
            })
            .collect();
        opened.dedup();
        opened.extend((*depth > 0).then(|| format!("conditions to depth {depth}")));
        let unfolded = if opened.is_empty() {
            String::new()
        } else {
            format!(", with {} unfolded", opened.join(" and "))
        };
        let tested = if splitting.boundaries {
            "one value of a subdomain and its boundaries"
        } else {
            "one value of a subdomain"
        };
        vec![
            HypothesisKind::Regularity.that(format!(
                "a program that is right on the formulas f with `{}` is right on all",
                spec.sources.excerpt(self.span)
            )),
            HypothesisKind::Uniformity.that(format!(
                "a formula that is right for {tested} is right for all its values{unfolded}"
            )),
        ]
    }

    /// Hands the tests to `sink` in order, and returns their account.
    pub fn select(
        &self,
        model: &Model,
        options: &Options,
        splitting: &Splitting,
        sink: Sink,
    ) -> Result<Selection, Diagnostic> {
        let spec = model.spec;
        let start = model.engine().start().map_err(|stop| stop.diagnostic())?;
        let (least, refusing) =
            (least_tokens(spec), spec.methods.ids().map(|_| OnceLock::new()).collect::<Vec<_>>());
        let unfolding = Some(&splitting.unfolding).filter(|unfolding| unfolding.opens_anything());
        let context = |vocabulary: &Vocabulary| Context {
            model,
            offer: &options.offer,
            seed: options.seed,
            unfolding,
            boundaries: splitting.boundaries,
            start: start.clone(),
            least: least.clone(),
            refusing: &refusing,
            vocabulary: vocabulary.clone(),
        };
        let mut problems = self.problems.clone();
        for problem in &mut problems {
            (0..problem.vocabulary.reaches.len())
                .try_for_each(|reach| context(&problem.vocabulary).choose_reach(problem, reach))?;
            Generator::new(spec, problem).check_bounded()?;
        }
        let pool = rayon::ThreadPoolBuilder::new().stack_size(STACK).build().map_err(|error| {
            Diagnostic::new(Code::Limit, None, format!("cannot start threads: {error}"))
                .help("set RAYON_NUM_THREADS to a smaller number")
        })?;
        let mut selection = Selection::default();
        let mut tally = Tally { what: "subdomains", ..Tally::default() };
        for problem in &problems {
            let (mut generator, context, mut batch) =
                (Generator::new(spec, problem), context(&problem.vocabulary), Vec::new());
            let mut flush = |batch: &mut Vec<Form>| -> Result<(), Diagnostic> {
                let yields: Vec<Result<Yield, Diagnostic>> = pool
                    .install(|| batch.par_drain(..).map(|form| context.tests_of(form)).collect());
                for each in yields {
                    let Yield { tests, tally: own, stops } = each?;
                    tally.add(own);
                    for stop in stops {
                        let diagnostic = stop.diagnostic();
                        if matches!(stop, Stop::Restless { .. }) {
                            return Err(diagnostic);
                        }
                        selection.leave_unanswered(diagnostic);
                    }
                    tests.into_iter().try_for_each(&mut *sink)?;
                }
                Ok(())
            };
            let mut flushed = Ok(());
            if generator.prepare(options.seed) {
                _ = generator.each(&mut |trees, letters| {
                    batch.extend(Form::all(spec, problem, &trees[ROOT], letters));
                    if batch.len() >= BATCH {
                        flushed = flush(&mut batch);
                    }
                    if flushed.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
                });
            }
            flushed.and_then(|()| flush(&mut batch))?;
        }
        selection.coverage.tally = Some(tally);
        Ok(selection)
    }
}

/// What the work on every form of one problem needs.
struct Context<'m> {
    model: &'m Model<'m>,
    offer: &'m Offer,
    seed: u64,
    unfolding: Option<&'m Unfolding>,
    boundaries: bool,
    start: Vec<State>,
    least: Vec<usize>,
    /// For each method, whether an event of it might not fire.
    refusing: &'m [OnceLock<bool>],
    vocabulary: Vocabulary,
}

#[derive(Default)]
struct Yield {
    tests: Vec<Test>,
    tally: Tally,
    stops: Vec<Stop>,
}

impl Context<'_> {
    fn can_refuse(&self, method: MethodId) -> bool {
        let all = (1 << self.model.spec.methods[method].parameters.len()) - 1;
        *self.refusing[method.0 as usize]
            .get_or_init(|| can_refuse(self.model, &self.least, method, all))
    }

    fn tests_of(&self, form: Form) -> Result<Yield, Diagnostic> {
        let spec = self.model.spec;
        // The choice of classes for each object that needs a preamble.
        let mut choices: Vec<Vec<preamble::Role>> = Vec::new();
        for variable in form.unbuilt(self.model) {
            let own = &form.variables[variable];
            let mut classes = self.offer.classes_for(spec, own.sort);
            classes.extend(
                class_of(spec, own.sort)
                    .filter(|&class| classes.is_empty() && spec.classes[class].concrete),
            );
            classes.retain(|&class| !spec.classes[class].singleton);
            if classes.is_empty() {
                let message = format!(
                    "no object can be created for `{}`, a `{}`",
                    own.name, spec.sorts[own.sort].name
                );
                return Err(Diagnostic::new(Code::Constraint, own.span, message)
                    .help("write the name of a static object in its place, or declare a class of that type"));
            }
            choices.push(classes.into_iter().map(|class| (variable, class)).collect());
        }
        let (casts, text, mut all) = (pairwise(&choices), form.text(spec), Yield::default());
        for (mut form, participants) in std::iter::repeat_n(form, casts.len()).zip(casts) {
            let built = self.build(&mut form, &participants);
            let named =
                |label: &[decompose::Choice]| format!("{text}: {}", describe::path(spec, label));
            for (label, (preamble, worlds)) in &built.subdomains {
                let mut tests = self.instantiate(&Subdomain {
                    form: &form,
                    text: &text,
                    label,
                    preamble,
                    worlds,
                });
                match tests.first_mut() {
                    Some(test) => all.tally.cover(&mut test.tallied, named(label)),
                    None => all.tally.leave_unresolved(|| named(label)),
                }
                all.tests.extend(tests.into_iter().map(Test::from));
            }
            built.unbuilt.iter().for_each(|label| all.tally.leave_unresolved(|| named(label)));
            let mut known: Vec<_> = built.subdomains.keys().chain(&built.unbuilt).collect();
            known.sort();
            let absent = describe::absent(spec, &known, &|method| self.can_refuse(method));
            match (built.cut, known.is_empty()) {
                (true, true) => all.tally.leave_unresolved(|| text.clone()),
                (true, false) => {
                    absent.iter().for_each(|label| all.tally.leave_unresolved(|| named(label)))
                }
                (false, _) => {
                    all.tally.infeasible += absent.len().max(usize::from(known.is_empty()))
                }
            }
            all.stops.extend(built.stops.into_iter().take(4));
        }
        Ok(all)
    }
}
