//! Lists the goals of a class, and marks those that are proved infeasible.
//!
//! The goals of each axiom come first: that it fires, that each of its guards fails alone, and its
//! boundaries. Then come the refusals of the methods that only refuse. Last are the boundaries in
//! the equations of operations, which are listed once however many axioms use them.

use std::collections::BTreeSet;

use pertinent_analysis::{Contracts, guards, least_tokens, reached_methods};
use pertinent_semantics::Model;
use pertinent_spec::schedule::RuleStep;
use pertinent_spec::{
    AxiomId, ClassId, Comparison, Head, MethodId, Primitive, SortShape, Spec, Term, Value,
};
use pertinent_syntax::Span;
use rustc_hash::FxHashSet;
use tracing::debug;

use super::{CoverageEntry, GoalKind, GoalStatus, describe_goal};
use crate::feasibility::{AxiomFeasibility, PossibleGoals, may_contain, no_arguments_reach};
use crate::goals::{self, Goal};

pub(super) fn entries(model: &Model, class: ClassId) -> Vec<CoverageEntry> {
    let spec = model.spec;
    let contracts = Contracts::new(model);
    let mut lister = GoalLister {
        model,
        class,
        contracts: &contracts,
        least_tokens: least_tokens(spec),
        entries: Vec::new(),
        below_least: FxHashSet::default(),
        in_operations: BTreeSet::new(),
        within_contract: FxHashSet::default(),
        possible: Some(FxHashSet::default()),
    };

    for method in methods_in_use(model, class) {
        for &axiom in &spec.methods[method].axioms {
            lister.list_axiom(axiom);
        }
    }
    for method in spec.callable(class).map(|method| &spec.methods[method]) {
        if method.only_refuses() {
            for &refusal in &method.refusals {
                lister.list_refusal(refusal);
            }
        }
    }
    lister.list_boundaries_in_operations();
    lister.entries
}

/// The methods and transitions of a class that a test can set off.
fn methods_in_use(model: &Model, class: ClassId) -> Vec<MethodId> {
    let spec = model.spec;
    let entry_points = spec.callable(class).chain(model.transitions(class).iter().copied());
    let mut methods = reached_methods(spec, entry_points);
    methods.retain(|&method| spec.methods[method].class == class);
    methods.sort();
    methods
}

/// A comparison whose left side is so many steps above its right side.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Boundary {
    site: Span,
    difference: i8,
}

impl Boundary {
    /// The goal of reaching the boundary in one axiom, or in any.
    fn goal(self, axiom: Option<AxiomId>) -> Goal {
        Goal::Boundary { axiom, site: self.site, difference: self.difference }
    }
}

struct GoalLister<'a> {
    model: &'a Model<'a>,
    class: ClassId,
    contracts: &'a Contracts<'a>,
    /// For each place, a number of tokens that it always holds.
    least_tokens: Vec<usize>,
    entries: Vec<CoverageEntry>,
    /// The boundaries so far that would need a number below the least of its sort.
    below_least: FxHashSet<Boundary>,
    /// The boundaries in the operations that the axioms so far use.
    in_operations: BTreeSet<Boundary>,
    /// The boundaries in operations that a call with a contract may reach.
    within_contract: FxHashSet<Boundary>,
    /// All that the axioms so far may reach.
    possible: PossibleGoals,
}

impl GoalLister<'_> {
    fn list(&mut self, kind: GoalKind, goal: Goal, span: Span, may_be_feasible: bool) {
        let description = describe_goal(self.model.spec, goal);
        if !may_be_feasible {
            debug!(goal = description, "proved a goal infeasible");
        }
        let status = if may_be_feasible { GoalStatus::NotReached } else { GoalStatus::Infeasible };
        self.entries.push(CoverageEntry {
            kind,
            status,
            class: self.class,
            description,
            span,
            goal,
        });
    }

    fn list_axiom(&mut self, id: AxiomId) {
        let model = self.model;
        let axiom = &model.spec.axioms[id];
        let inputs = model.inputs(axiom.method);
        let given = (1 << inputs) - 1;
        let feasibility = AxiomFeasibility::of(model, self.contracts, id);
        let on_choices = guards_on_choices(model, id, given);
        let can_be_steered = |span| !on_choices.iter().any(|guard| guard.contains(span));

        let fires = Goal::Fires(id);
        self.list(GoalKind::Axiom, fires, axiom.span, feasibility.allows(fires));

        // Only a public method gets its arguments from the test, and shows its refusals to it.
        if model.spec.methods[axiom.method].public {
            for guard in guards(model, &self.least_tokens, id, given) {
                if can_be_steered(guard.span) {
                    let goal = Goal::Misses(id, guard.span);
                    self.list(
                        GoalKind::Refusal,
                        goal,
                        guard.span,
                        feasibility.allows_failure_of(guard),
                    );
                }
            }
            for (parameter, argument) in axiom.arguments.iter().enumerate().take(inputs) {
                if can_be_steered(argument.span) {
                    for value in goals::range_ends(model, axiom.method, parameter) {
                        let goal = Goal::End { axiom: id, parameter, value };
                        self.list(
                            GoalKind::Boundary,
                            goal,
                            argument.span,
                            feasibility.allows(goal),
                        );
                    }
                }
            }
        }

        let terms = evaluated_terms(model, id, given);
        let operation_terms = terms_of_operations(model.spec, terms.clone());
        self.below_least.extend(boundaries_below_least(model.spec, &terms));
        self.below_least.extend(boundaries_below_least(model.spec, &operation_terms));
        for boundary in boundaries(model, &terms) {
            if can_be_steered(boundary.site) {
                let goal = boundary.goal(Some(id));
                let may_be_feasible =
                    !self.below_least.contains(&boundary) && feasibility.allows(goal);
                self.list(GoalKind::Boundary, goal, boundary.site, may_be_feasible);
            }
        }
        self.note_operations(&operation_terms, feasibility);
    }

    /// Notes the boundaries in the operations that one axiom uses, and which of them it may reach.
    fn note_operations(&mut self, operation_terms: &[&Term], feasibility: AxiomFeasibility) {
        for boundary in boundaries(self.model, operation_terms) {
            self.in_operations.insert(boundary);
            if !feasibility.is_outside_contract(boundary.goal(None)) {
                self.within_contract.insert(boundary);
            }
        }
        match (&mut self.possible, feasibility.into_possible_goals()) {
            (Some(possible), Some(further)) => possible.extend(further),
            _ => self.possible = None,
        }
    }

    /// Lists an entry under `Refusals` of a method that has no axioms.
    fn list_refusal(&mut self, refusal: AxiomId) {
        let spec = self.model.spec;
        let feasibility = AxiomFeasibility::of(self.model, self.contracts, refusal);
        let may_apply = feasibility.allows(Goal::Fires(refusal));
        self.list(
            GoalKind::Refusal,
            Goal::of_case(spec, refusal),
            spec.axioms[refusal].span,
            may_apply,
        );
    }

    fn list_boundaries_in_operations(&mut self) {
        for boundary in std::mem::take(&mut self.in_operations) {
            let goal = boundary.goal(None);
            let may_be_feasible = may_contain(&self.possible, goal)
                && self.within_contract.contains(&boundary)
                && !self.below_least.contains(&boundary)
                && !no_arguments_reach(self.model, boundary.site, boundary.difference);
            self.list(GoalKind::Boundary, goal, boundary.site, may_be_feasible);
        }
    }
}

/// The guards of an axiom that only bound a value which the program chooses, so that no test can
/// steer them. `given` is a bit mask of the arguments that a test supplies.
fn guards_on_choices(model: &Model, id: AxiomId, given: u64) -> Vec<Span> {
    let mut guards = Vec::new();
    for rule in model.rules(id, given) {
        for step in rule.steps.iter().skip_while(|step| !matches!(step, RuleStep::Choose(_))) {
            if let RuleStep::Test { guard, .. } = step {
                guards.push(*guard);
            }
        }
    }
    guards
}

/// The terms of an axiom that may be evaluated, and not only matched, when the arguments in the bit
/// mask `given` are supplied.
fn evaluated_terms<'m>(model: &'m Model, id: AxiomId, given: u64) -> Vec<&'m Term> {
    let mut terms = Vec::new();
    for step in model.rules(id, given).iter().flat_map(|rule| &rule.steps) {
        match step {
            RuleStep::Test { condition, .. } => terms.push(condition),
            RuleStep::Match { subject, .. } => terms.push(subject),
            _ => {}
        }
    }

    let axiom = &model.spec.axioms[id];
    terms.extend(axiom.requests().into_iter().flat_map(|request| &request.arguments));
    terms.extend(&axiom.arguments);
    terms.extend(axiom.post.iter().map(|arc| &arc.token));
    terms
}

/// The conditions and right sides of the project's equations that some terms use, at any depth.
fn terms_of_operations<'s>(spec: &'s Spec, mut pending: Vec<&'s Term>) -> Vec<&'s Term> {
    let mut seen = FxHashSet::default();
    let mut terms = Vec::new();
    while let Some(term) = pending.pop() {
        let known = terms.len();
        let functions = term.subterms().filter_map(Term::function);
        let new_functions = functions.filter(|&function| seen.insert(function));
        for equation in new_functions.flat_map(|function| &spec.functions[function].equations) {
            if !spec.in_project(equation.span) {
                continue;
            }
            for step in &equation.rule.steps {
                if let RuleStep::Test { condition, .. } = step {
                    terms.push(condition);
                }
            }
            terms.push(&equation.right);
        }
        pending.extend(&terms[known..]);
    }
    terms
}

/// For each comparison of numbers in some terms, the nearest difference on each side of where its
/// truth changes.
fn boundaries(model: &Model, terms: &[&Term]) -> BTreeSet<Boundary> {
    let mut boundaries = BTreeSet::new();
    for term in terms.iter().flat_map(|term| term.subterms()) {
        let Some(comparison) = term.comparison(model.spec) else { continue };
        let differences: &[i8] = match comparison {
            // Within a tolerance, a program may take equal sides either way.
            _ if !model.is_sharp(term.arguments[0].sort, term.span) => &[-1, 1],
            Comparison::Less | Comparison::AtLeast => &[-1, 0],
            Comparison::Greater | Comparison::AtMost => &[0, 1],
            Comparison::Equal => &[-1, 0, 1],
        };
        for &difference in differences {
            boundaries.insert(Boundary { site: term.span, difference });
        }
    }
    boundaries
}

/// The boundaries in some terms that would need a number below the least of its sort, as `n = 0`
/// does with `n` one below 0.
fn boundaries_below_least(spec: &Spec, terms: &[&Term]) -> Vec<Boundary> {
    let mut boundaries = Vec::new();
    let subterms = terms.iter().flat_map(|term| term.subterms());
    for comparison in subterms.filter(|term| term.comparison(spec).is_some()) {
        // If one side is the least, the opposite side cannot be one below it.
        for (side, difference) in comparison.arguments.iter().zip([1, -1]) {
            if is_least_of_its_sort(spec, side) {
                boundaries.push(Boundary { site: comparison.span, difference });
            }
        }
    }
    boundaries
}

fn is_least_of_its_sort(spec: &Spec, term: &Term) -> bool {
    let SortShape::Numeric { least: Some(least) } = spec.sorts[term.sort].shape else {
        return false;
    };
    match &term.head {
        Head::Constant(value) => *value == Value::Small(least),
        _ => term.primitive(spec) == Some(Primitive::Numeral(least)),
    }
}
