//! Selection for data types, by the method of Bernot, Gaudel and Marre (*Software testing based on
//! formal specifications: a theory and a tool*): a test is a ground instance of an axiom.
//!
//! Narrowing proposes the values, and the concrete rewriter confirms that the premises hold for
//! them. A premise that the axioms leave open stays in the test, for the program to settle.
//!
//! A sort is *implemented* if the program has a type for it. Two values of such a sort are compared
//! in *contexts*, which are terms that observe them. A *shape* is a term with holes for values. In
//! a list `given`, each variable of an axiom has a shape, or `None` if any value will do.

mod contexts;
mod laws;
mod narrow;
mod plan;
mod terms;

use pertinent_semantics::instance::Instance;
use pertinent_semantics::{EquationTest, Model, Picker, Test, Unfolding};
use pertinent_spec::{ClassId, DataType, FunctionId, Spec, Term};
use pertinent_syntax::suite::{Annotation, HypothesisKind, StatedHypothesis};
use pertinent_syntax::{Code, Diagnostic};
use rustc_hash::FxHashSet;

use crate::{Criterion, Selection, SelectionOptions, Tally};
pub use contexts::observe;
use laws::Law;
pub use laws::{as_asked, has_axioms};

/// The most tests that one criterion may give. Their number grows exponentially with the size that
/// the user asks for, so a greater number is refused before it fills the memory.
const MAX_TESTS: usize = 100_000;
/// How many sets of values are picked for one symbolic path. Values that satisfy the path can still
/// give an instance that passes a bound, or that the program cannot be asked.
const TRIES_PER_PATH: usize = 3;

/// How equations are selected and observed.
#[derive(Clone, Debug)]
pub struct Observing {
    /// The most operations in a context.
    pub depth: usize,
    /// Whether a premise may compare values of an implemented sort by the program's equality.
    pub uses_program_equality: bool,
    pub unfolding: Unfolding,
}

impl Default for Observing {
    fn default() -> Self {
        Observing { depth: 4, uses_program_equality: false, unfolding: Unfolding::default() }
    }
}

/// The tests of each data type of the focus: those of a criterion, or with none the default plan.
pub fn select(
    model: &Model,
    options: &SelectionOptions,
    criterion: Option<Criterion>,
) -> Result<Selection, Diagnostic> {
    let mut selection = Selection::default();
    for &class in &options.focus {
        let Some(data_type) = model.spec.classes[class].data_type else { continue };
        let max_calls = match criterion {
            Some(_) => usize::MAX,
            None => options.max_calls / options.focus.len(),
        };

        let mut selector = EquationSelector::new(model, class, data_type, options, max_calls);
        let hypothesis = match criterion {
            Some(criterion) => selector.cover(criterion)?,
            None => selector.plan(),
        };
        selection.append(selector.finish(hypothesis)?);
    }
    Ok(selection)
}

/// Whether the program has a type for the sort of a term.
fn is_implemented(spec: &Spec, term: &Term) -> bool {
    spec.class_for(term.sort).is_some()
}

/// Collects the tests of one data type.
struct EquationSelector<'m> {
    model: &'m Model<'m>,
    class: ClassId,
    data_type: DataType,
    observing: &'m Observing,
    /// The operations that the program performs.
    operations: Vec<FunctionId>,
    picker: Picker,
    tests: Vec<Test>,
    /// The text of each test so far.
    seen: FxHashSet<String>,
    /// How many calls further tests may make.
    calls_left: usize,
    /// Whether some test was dropped because too few calls were left.
    ran_out_of_calls: bool,
    /// The most contexts that a test keeps.
    max_contexts: usize,
    tally: Tally,
}

impl<'m> EquationSelector<'m> {
    fn new(
        model: &'m Model<'m>,
        class: ClassId,
        data_type: DataType,
        options: &'m SelectionOptions,
        max_calls: usize,
    ) -> Self {
        EquationSelector {
            model,
            class,
            data_type,
            observing: &options.observing,
            operations: contexts::operations(model.spec),
            picker: Picker::new(options.seed, u64::from(data_type.module.0)),
            tests: Vec::new(),
            seen: FxHashSet::default(),
            calls_left: max_calls,
            ran_out_of_calls: false,
            max_contexts: usize::MAX,
            tally: Tally { what: "axioms", ..Tally::default() },
        }
    }

    /// Adds the tests of a criterion, and returns their hypothesis.
    fn cover(&mut self, criterion: Criterion) -> Result<StatedHypothesis, Diagnostic> {
        let unfolding = &self.observing.unfolding;
        let in_cases = if unfolding.opens_anything() { " in each of its cases" } else { "" };
        match criterion {
            Criterion::Axioms => {
                if unfolding.opens_anything() {
                    self.tally.what = "subdomains";
                }
                for law in self.laws_to_cover() {
                    self.cover_law(&law, unfolding, &law.no_shapes());
                }
                Ok(HypothesisKind::Uniformity.that(format!(
                    "an axiom that is right for one instance{in_cases} is right for all"
                )))
            }
            Criterion::Size(size) => {
                self.tally.what = "subdomains";
                for law in self.laws_to_cover() {
                    self.cover_sizes(&law, size);
                }
                Ok(HypothesisKind::Regularity.that(format!(
                    "an axiom that is right{in_cases} for values of up to {size} generators, \
                     with one choice of their parts, is right for all"
                )))
            }
            Criterion::Terms(size) => {
                self.tally.what = "terms";
                self.cover_terms(size);
                Ok(HypothesisKind::Regularity.that(format!(
                    "a program that gives terms of up to {size} operations their normal forms, \
                     with one choice of their constants, does so for all"
                )))
            }
            _ => {
                let name = &self.model.spec.classes[self.class].name;
                let message = format!("`{name}` is a data type, which has no states");
                Err(Diagnostic::new(Code::Input, None, message)
                    .help("cover `axioms`, `size=N` or `terms=N`"))
            }
        }
    }

    /// The axioms that a criterion covers. A module that states none is a mere instance or union of
    /// specifications, and stands for those.
    fn laws_to_cover(&self) -> Vec<Law> {
        let spec = self.model.spec;
        let stated = laws::stated_in(spec, self.data_type.module);
        if stated.is_empty() { laws::on_the_program(spec, self.data_type.module) } else { stated }
    }

    /// The tests so far, with `hypothesis` and the others that they rest on.
    fn finish(self, hypothesis: StatedHypothesis) -> Result<Selection, Diagnostic> {
        if self.tests.len() > MAX_TESTS {
            let message = format!("this criterion gives more tests than the limit of {MAX_TESTS}");
            return Err(Diagnostic::new(Code::Limit, None, message).help("take a smaller size"));
        }

        let mut hypotheses = vec![hypothesis];
        let mut instances = self.tests.iter().filter_map(Test::instance);
        if instances.any(|instance| !instance.contexts.is_empty()) {
            let depth = self.observing.depth;
            hypotheses.push(HypothesisKind::Oracle.that(format!(
                "values that agree in the tested contexts, of up to {depth} operations, are equal"
            )));
        }
        hypotheses.extend(laws::left_out(self.model.spec, self.data_type));

        let mut selection = Selection { tests: self.tests, hypotheses, ..Selection::default() };
        selection.coverage.tally = Some(self.tally);
        Ok(selection)
    }

    /// Gives an instance its contexts, and adds it as a test for `goal`. Returns whether the suite
    /// now has that test. It does not if the test would ask the program nothing, or too much.
    fn add(&mut self, mut instance: Instance, goal: String) -> bool {
        let spec = self.model.spec;
        let text = instance.text(spec);
        if self.seen.contains(&text) {
            return true;
        }

        observe(self.model, &mut instance, self.observing.depth);
        while instance.contexts.len() > self.max_contexts {
            instance.contexts.remove(self.picker.below(instance.contexts.len()));
        }
        let within_bounds = self.model.bounded_observations(&instance);
        let kept = within_bounds.iter().filter_map(|&(index, _)| instance.contexts.get(index));
        instance.contexts = kept.cloned().collect();

        let calls = instance.operations(spec).len();
        if calls > self.calls_left {
            self.ran_out_of_calls = true;
            return false;
        }
        if within_bounds.is_empty() || calls == 0 {
            return false;
        }

        self.calls_left -= calls;
        self.seen.insert(text);
        let annotations = vec![Annotation::Goal(goal)];
        self.tests.push(EquationTest { instance, annotations, tallied: Vec::new() }.into());
        true
    }

    /// Adds the instance of an axiom for some `values`, as a test of the named `case`. Returns
    /// whether the suite now has that test.
    fn add_instance(&mut self, law: &Law, values: Vec<Term>, case: &str) -> bool {
        match law.instance(self.model, self.class, values, self.observing.uses_program_equality) {
            Some(instance) => self.add(instance, law.in_case(case)),
            None => false,
        }
    }

    /// Counts something as covered, and credits it to the latest test.
    fn cover_by_last_test(&mut self, description: String) {
        if let Some(test) = self.tests.last_mut() {
            self.tally.cover(test.tallied_mut(), description);
        }
    }

    /// Adds one test for each feasible case of an axiom, and tallies all the cases.
    fn cover_law(&mut self, law: &Law, unfolding: &Unfolding, given: &[Option<Term>]) {
        let cases = narrow::cases(self.model, law, unfolding, given);
        let mut has_test = false;
        for case in &cases.found {
            if self.add_test_of_case(law, case, given) {
                self.cover_by_last_test(law.in_case(&case.name));
                has_test = true;
            } else if cases.found.len() > 1 {
                self.tally.leave_unresolved(|| law.in_case(&case.name));
            }
        }

        if has_test {
            let absent = narrow::absent(self.model, law, unfolding, given, &cases.found);
            self.tally.infeasible += absent.infeasible;
            for name in &absent.unresolved {
                self.tally.leave_unresolved(|| law.in_case(name));
            }
            return;
        }
        if cases.is_infeasible {
            self.tally.infeasible += 1;
            return;
        }

        // Narrowing gave nothing that can be used, but random values may.
        for attempt in 0..terms::RANDOM_TRIES {
            if self.add_random_instance(law, 2 + attempt % 3, given) {
                self.cover_by_last_test(law.in_case(""));
                return;
            }
        }
        let reason = if self.ran_out_of_calls {
            "`--max-calls` leaves too few calls"
        } else {
            "no instance was found that the program can be asked"
        };
        self.tally.leave_unresolved(|| law.in_case(reason));
    }

    /// Adds a test from one path of a case, trying the paths with the largest values first. Returns
    /// whether it found one.
    fn add_test_of_case(
        &mut self,
        law: &Law,
        case: &narrow::LawCase,
        given: &[Option<Term>],
    ) -> bool {
        for path in case.paths.iter().rev() {
            for _ in 0..TRIES_PER_PATH {
                if let Some(values) = path.ground(self.model, law, given, &mut self.picker)
                    && self.add_instance(law, values, &case.name)
                {
                    return true;
                }
            }
        }
        false
    }

    /// Covers an axiom with each shape of up to `size` generators for each of its variables of an
    /// implemented sort. It stops just past [`MAX_TESTS`], which [`Self::finish`] then reports.
    fn cover_sizes(&mut self, law: &Law, size: usize) {
        let spec = self.model.spec;
        let mut combinations: Vec<Vec<Option<Term>>> = vec![Vec::new()];
        for variable in &law.variables {
            let shapes: Vec<Option<Term>> = if spec.class_for(variable.sort).is_some() {
                let builders = self.builders(variable.sort);
                terms::shapes(spec, &builders, variable.sort, size).into_iter().map(Some).collect()
            } else {
                vec![None]
            };
            let extended = combinations.iter().flat_map(|given| {
                shapes.iter().map(move |shape| [&given[..], std::slice::from_ref(shape)].concat())
            });
            combinations = extended.take(MAX_TESTS + 1).collect();
        }

        for given in combinations {
            if self.tests.len() > MAX_TESTS {
                return;
            }
            self.cover_law(law, &self.observing.unfolding, &given);
        }
    }
}
