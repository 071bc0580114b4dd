//! Selection for data types, by the method of Bernot, Gaudel and Marre (*Software testing based on formal
//! specifications: a theory and a tool*): a test is a ground instance of an axiom.
//!
//! Narrowing proposes the values, and the concrete rewriter confirms that the premises hold for them. A premise that
//! the axioms leave open stays in the test, for the program to settle.

mod contexts;
mod laws;
mod narrow;
mod plan;
mod terms;

use pertinent_semantics::instance::Instance;
use pertinent_semantics::{EquationTest, Model, Picker, Test, Unfolding};
use pertinent_spec::{ClassId, DataType, FunctionId, Term};
use pertinent_syntax::suite::{Annotation, HypothesisKind};
use pertinent_syntax::{Code, Diagnostic};
use rustc_hash::FxHashSet;

use crate::{Criterion, Options, Selection, Tally};
pub use contexts::observe;
use laws::Law;
pub use laws::{as_asked, has_axioms};

/// Tests that one criterion may give.
const MOST: usize = 100_000;

/// How equations are selected and observed.
#[derive(Clone, Debug)]
pub struct Observing {
    /// The most operations in a context.
    pub depth: usize,
    /// A premise may compare values of an implemented sort by the program's own equality.
    pub own_equality: bool,
    pub unfolding: Unfolding,
}

impl Default for Observing {
    fn default() -> Self {
        Observing { depth: 4, own_equality: false, unfolding: Unfolding::default() }
    }
}

struct Selector<'m> {
    model: &'m Model<'m>,
    class: ClassId,
    data_type: DataType,
    observing: &'m Observing,
    /// The operations that the program performs.
    operations: Vec<FunctionId>,
    picker: Picker,
    tests: Vec<Test>,
    seen: FxHashSet<String>,
    /// Calls that further tests may make.
    left: usize,
    /// Some test has not fitted in them.
    is_short: bool,
    /// The most contexts that a test keeps.
    contexts: usize,
    tally: Tally,
}

impl<'m> Selector<'m> {
    fn new(
        model: &'m Model<'m>,
        class: ClassId,
        data_type: DataType,
        options: &'m Options,
        left: usize,
    ) -> Self {
        let (tests, seen, tally) = Default::default();
        let (observing, operations) = (&options.observing, contexts::operations(model.spec));
        let picker = Picker::new(options.seed, u64::from(data_type.module.0));
        Selector {
            model,
            class,
            data_type,
            observing,
            operations,
            picker,
            tests,
            seen,
            left,
            is_short: false,
            contexts: usize::MAX,
            tally,
        }
    }

    /// Adds a test with its contexts. Returns whether it is one that a program can be judged by.
    fn add(&mut self, mut instance: Instance, goal: String) -> bool {
        let spec = self.model.spec;
        let text = instance.text(spec);
        if self.seen.contains(&text) {
            return true;
        }
        observe(self.model, &mut instance, self.observing.depth);
        while instance.contexts.len() > self.contexts {
            instance.contexts.remove(self.picker.below(instance.contexts.len()));
        }
        let bounded = self.model.bounded_observations(&instance);
        instance.contexts =
            bounded.iter().filter_map(|&(at, _)| instance.contexts.get(at).cloned()).collect();
        let calls = instance.operations(spec).len();
        self.is_short |= calls > self.left;
        if bounded.is_empty() || calls == 0 || calls > self.left {
            return false;
        }
        self.left -= calls;
        self.seen.insert(text);
        let annotations = vec![Annotation::Goal(goal)];
        self.tests.push(EquationTest { instance, annotations, tallied: Vec::new() }.into());
        true
    }

    fn cover_by_last_test(&mut self, description: String) {
        if let Some(test) = self.tests.last_mut() {
            self.tally.cover(test.tallied_mut(), description);
        }
    }

    fn add_instance(&mut self, law: &Law, values: Vec<Term>, case: &str) -> bool {
        let instance = law.instance(self.model, self.class, values, self.observing.own_equality);
        let goal = law.in_case(case);
        instance.is_some_and(|instance| self.add(instance, goal))
    }

    /// One test for each feasible case of an axiom, with its account.
    fn cover_law(&mut self, law: &Law, unfolding: &Unfolding, given: &[Option<Term>]) {
        let cases = narrow::cases(self.model, law, unfolding, given);
        let mut has_test = false;
        for case in &cases.found {
            let is_covered = case.leaves.iter().rev().any(|leaf| {
                (0..3).any(|_| {
                    leaf.ground(self.model, law, given, &mut self.picker)
                        .is_some_and(|values| self.add_instance(law, values, &case.name))
                })
            });
            if is_covered {
                self.cover_by_last_test(law.in_case(&case.name));
            } else if cases.found.len() > 1 {
                self.tally.leave_unresolved(|| law.in_case(&case.name));
            }
            has_test |= is_covered;
        }
        if has_test {
            let (infeasible, unresolved) =
                narrow::absent(self.model, law, unfolding, given, &cases.found);
            self.tally.infeasible += infeasible;
            unresolved.iter().for_each(|name| self.tally.leave_unresolved(|| law.in_case(name)));
        } else if cases.is_infeasible {
            self.tally.infeasible += 1;
        } else if (0..terms::TRIES).any(|size| self.add_random_instance(law, 2 + size % 3, given)) {
            self.cover_by_last_test(law.in_case(""));
        } else {
            let why = if self.is_short {
                "`--max-calls` leaves too few calls"
            } else {
                "no instance was found that the program can be asked"
            };
            self.tally.leave_unresolved(|| law.in_case(why));
        }
    }

    /// The axioms with each value of the implemented sort of up to `size` generators.
    fn cover_sizes(&mut self, laws: &[Law], size: usize) {
        for law in laws {
            let mut choices = vec![Vec::new()];
            for variable in &law.variables {
                let shapes = match self.model.spec.class_for(variable.sort) {
                    Some(_) => terms::shapes(
                        self.model.spec,
                        &self.builders(variable.sort),
                        variable.sort,
                        size,
                    )
                    .into_iter()
                    .map(Some)
                    .collect(),
                    None => vec![None],
                };
                let longer = choices.iter().flat_map(|given| {
                    shapes
                        .iter()
                        .map(move |shape| [&given[..], std::slice::from_ref(shape)].concat())
                });
                choices = longer.take(MOST + 1).collect();
            }
            for given in choices {
                if self.tests.len() <= MOST {
                    self.cover_law(law, &self.observing.unfolding, &given);
                }
            }
        }
    }
}

/// The tests of each data type of the focus: those of a criterion, or with none the default plan.
pub fn select(
    model: &Model,
    options: &Options,
    criterion: Option<Criterion>,
) -> Result<Selection, Diagnostic> {
    let (spec, mut selection) = (model.spec, Selection::default());
    for (&class, data_type) in
        options.focus.iter().filter_map(|class| Some((class, spec.classes[*class].data_type?)))
    {
        let budget =
            if criterion.is_some() { usize::MAX } else { options.max_calls / options.focus.len() };
        let mut selector = Selector::new(model, class, data_type, options, budget);
        // A mere instance or union of specifications stands for those.
        let laws = Some(laws::of(spec, data_type.module)).filter(|own| !own.is_empty());
        let laws = laws.unwrap_or_else(|| laws::on_the_program(spec, data_type.module));
        let unfolded =
            if options.observing.unfolding.opens_anything() { " in each of its cases" } else { "" };
        let (what, hypothesis) = match criterion {
            None => ("axioms", selector.plan()),
            Some(Criterion::Axioms) => {
                laws.iter().for_each(|law| {
                    selector.cover_law(
                        law,
                        &options.observing.unfolding,
                        &vec![None; law.variables.len()],
                    )
                });
                (
                    if unfolded.is_empty() { "axioms" } else { "subdomains" },
                    HypothesisKind::Uniformity.that(format!(
                        "an axiom that is right for one instance{unfolded} is right for all"
                    )),
                )
            }
            Some(Criterion::Size(size)) => {
                selector.cover_sizes(&laws, size);
                (
                    "subdomains",
                    HypothesisKind::Regularity.that(format!("an axiom that is right{unfolded} for values of up to {size} generators, with one choice of their parts, is right for all"
                    )),
                )
            }
            Some(Criterion::Terms(size)) => {
                selector.cover_terms(size);
                (
                    "terms",
                    HypothesisKind::Regularity.that(format!("a program that gives terms of up to {size} operations their normal forms, with one choice of their constants, does so for all"
                    )),
                )
            }
            Some(_) => {
                let message =
                    format!("`{}` is a data type, which has no states", spec.classes[class].name);
                return Err(Diagnostic::new(Code::Input, None, message)
                    .help("cover `axioms`, `size=N` or `terms=N`"));
            }
        };
        if selector.tests.len() > MOST {
            let message = format!("this criterion gives more tests than the limit of {MOST}");
            return Err(Diagnostic::new(Code::Limit, None, message).help("take a smaller size"));
        }
        let Selector { tests, tally, .. } = selector;
        let mut own = Selection { hypotheses: vec![hypothesis], ..Selection::default() };
        if tests
            .iter()
            .any(|test| test.instance().is_some_and(|instance| !instance.contexts.is_empty()))
        {
            let depth = options.observing.depth;
            own.hypotheses.push(HypothesisKind::Oracle.that(format!(
                "values that agree in the tested contexts, of up to {depth} operations, are equal"
            )));
        }
        own.hypotheses.extend(laws::left_out(spec, data_type));
        (own.tests, own.coverage.tally) = (tests, Some(Tally { what, ..tally }));
        selection.append(own);
    }
    Ok(selection)
}
