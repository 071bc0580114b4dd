//! Tests `Subtype` claims. A bounded bisimulation covers all the short sequences of calls. Then the
//! default plan of each class is evaluated on the other, which reaches the boundaries further off.
//!
//! A claim that survives is not proved. One that is refuted is false, since the concrete step has
//! evaluated the refuting formula on both classes.

mod diagnostic;

use pertinent_analysis::bisimulation::{self, SubtypeComparison};
use pertinent_analysis::{Change, Diff, TestScope};
use pertinent_semantics::{Call, Event, FormulaTest, Model, Picker, Test};
use pertinent_spec::{ClassId, Spec, SubtypeClaim};
use pertinent_syntax::formula::Formula;

use crate::SelectionOptions;
use crate::plan::{Persistence, plan_with};
use crate::transfer::{formula_on_child, transfer, verdict};

/// The budget for the plan of each class. It has room for the goals and some walks, and is far
/// below the default budget because `check` tests every claim on each run.
const PLANNED_CALLS: usize = 1_500;

/// What is known of a `Subtype` claim.
#[derive(Clone, Debug)]
pub struct CheckedClaim {
    pub claim: SubtypeClaim,
    /// `None` if no object of the subtype starts as one of the supertype does, so that there is
    /// nothing to compare.
    pub compared: Option<SubtypeComparison>,
    /// How many planned tests the two classes agree on.
    pub tests: usize,
}

impl CheckedClaim {
    /// The test that refutes the claim, as the supertype has it and as the subtype has it.
    pub fn difference(&self) -> Option<&[FormulaTest; 2]> {
        self.compared.as_ref()?.refutation()
    }
}

pub fn check_claim(model: &Model, claim: SubtypeClaim) -> CheckedClaim {
    let spec = model.spec;
    let downwards = diff_from_same_start(spec, claim.supertype, claim.subtype);
    if downwards.creations.is_empty() {
        return CheckedClaim { claim, compared: None, tests: 0 };
    }
    if only_adds_methods(model, claim) {
        let compared = SubtypeComparison { is_exhaustive: true, ..SubtypeComparison::default() };
        return CheckedClaim { claim, compared: Some(compared), tests: 0 };
    }

    let mut compared = bisimulation::compare(model, &downwards);
    if compared.refutation().is_some() || compared.is_exhaustive {
        return CheckedClaim { claim, compared: Some(compared), tests: 0 };
    }

    let mut agreed = 0;
    let supertype_plan = plan_of_parent(model, &downwards);
    compared.difference = first_difference(model, &downwards, &supertype_plan, &mut agreed);
    if compared.difference.is_none() {
        // The subtype may have further boundaries, which only its plan comes near.
        let upwards = diff_from_same_start(spec, claim.subtype, claim.supertype);
        let subtype_plan = plan_of_parent(model, &upwards);
        let difference = first_difference(model, &upwards, &subtype_plan, &mut agreed);
        compared.difference = difference.map(|[subtype, supertype]| [supertype, subtype]);
    }

    let mut methods = spec.methods.iter();
    if methods.any(|method| !method.assumptions.is_empty() || !method.refusals.is_empty()) {
        for test in &supertype_plan {
            look_for_breach(model, &downwards, test, &mut compared);
        }
    }
    CheckedClaim { claim, compared: Some(compared), tests: agreed }
}

/// A [`Diff`] with only the pairs of creation methods whose objects are compared. Those with one
/// signature are events like any other. The rest are compared only if they have the same effect.
fn diff_from_same_start(spec: &Spec, parent: ClassId, child: ClassId) -> Diff {
    let mut diff = Diff::between(spec, parent, child, true);
    diff.creations.retain(|creation| creation.differing.as_ref().is_some_and(Vec::is_empty));
    diff
}

/// Does the subtype keep all the supertype's axioms as they are written? It then behaves as the
/// supertype does, until a method that it adds is called.
fn only_adds_methods(model: &Model, claim: SubtypeClaim) -> bool {
    let written = Diff::between(model.spec, claim.supertype, claim.subtype, false);
    let mut inherited = written.methods.iter().filter(|method| method.parent.is_some());
    let mut creations = written.creations.iter();
    inherited
        .all(|method| method.semantics == Change::Kept && method.differing_initial_place.is_none())
        && creations.all(|creation| creation.differing.is_some() && creation.keeps_contract)
        && model.transitions(claim.subtype).is_empty()
        && model.transitions(claim.supertype).is_empty()
}

/// The default plan of the parent of a [`Diff`], on the methods that the child has too.
fn plan_of_parent(model: &Model, diff: &Diff) -> Vec<FormulaTest> {
    let removed = diff.methods.iter().filter(|method| method.semantics == Change::Removed);
    let left_out: Vec<_> = removed.filter_map(|method| method.parent).collect();

    // Some axioms may be out of reach without the methods that are left out.
    let persistence =
        if left_out.is_empty() { Persistence::UntilAxiomsFire } else { Persistence::Brief };
    let options = SelectionOptions {
        focus: vec![diff.parent],
        scope: TestScope { left_out, ..TestScope::everything(model.spec) },
        seed: 0,
        max_calls: PLANNED_CALLS,
        observing: Default::default(),
    };
    let Ok(selection) = plan_with(model, &options, persistence) else { return Vec::new() };
    selection.tests.into_iter().filter_map(Test::into_formula).collect()
}

/// A short test with one verdict on the parent of a [`Diff`] and another on the child, made from
/// the first such test of the parent's plan. It counts the tests before that as `agreed`.
fn first_difference(
    model: &Model,
    diff: &Diff,
    plan: &[FormulaTest],
    agreed: &mut usize,
) -> Option<[FormulaTest; 2]> {
    for test in plan {
        let Some(both) = on_both(model, diff, test.formula.clone(), &test.names) else { continue };
        if verdicts_differ(&both) {
            return Some(shortest_difference(model, diff, test).unwrap_or(both));
        }
        *agreed += 1;
    }
    None
}

/// A formula of the parent as a test on the parent and on the child, if it has a verdict on both.
fn on_both(
    model: &Model,
    diff: &Diff,
    formula: Formula<Event>,
    names: &[String],
) -> Option<[FormulaTest; 2]> {
    let expected = verdict(model, &formula)?;
    let on_parent = FormulaTest::new(formula, expected, names.to_vec());
    let on_child = transfer(model, diff, &on_parent, &mut Picker::new(0, 0)).ok()?;
    Some([on_parent, on_child])
}

fn verdicts_differ([on_parent, on_child]: &[FormulaTest; 2]) -> bool {
    on_parent.expected != on_child.expected
}

/// The first plain sequence within a test whose verdicts differ, less each event that it does not
/// need. `None` if only the branching of the test shows a difference.
fn shortest_difference(model: &Model, diff: &Diff, test: &FormulaTest) -> Option<[FormulaTest; 2]> {
    let difference_on = |events: Vec<Event>| {
        on_both(model, diff, Formula::sequence(events), &test.names).filter(verdicts_differ)
    };
    let mut shortest = paths_to_events(&test.formula).into_iter().find_map(difference_on)?;
    for position in (0..shortest[0].formula.events.len()).rev() {
        let mut events = shortest[0].formula.events.clone();
        events.remove(position);
        if let Some(shorter) = difference_on(events) {
            shortest = shorter;
        }
    }
    Some(shortest)
}

/// Looks along each whole path of a test of the parent for a call on which the child promises less.
fn look_for_breach(
    model: &Model,
    diff: &Diff,
    test: &FormulaTest,
    compared: &mut SubtypeComparison,
) {
    let Ok(on_child) = formula_on_child(model, diff, test, &mut Picker::new(0, 0)) else { return };
    let parent_paths = paths_to_events(&test.formula);
    let child_paths = paths_to_events(&on_child);
    for (index, (parent_path, child_path)) in parent_paths.iter().zip(&child_paths).enumerate() {
        let is_prefix =
            parent_paths.get(index + 1).is_some_and(|next| next.starts_with(parent_path));
        if is_prefix {
            continue;
        }

        let mut trace: Vec<[Call; 2]> = Vec::new();
        for events in parent_path.iter().zip(child_path) {
            let (Event::Call(parent_call), Event::Call(child_call)) = events else { break };
            trace.push([parent_call.clone(), child_call.clone()]);
        }
        compared.look_for_breach(model, &trace);
    }
}

/// For each event of a formula, the events that lead to it and then itself, depth first.
fn paths_to_events(formula: &Formula<Event>) -> Vec<Vec<Event>> {
    let mut paths = Vec::new();
    let mut pending = vec![(Vec::new(), formula)];
    while let Some((mut path, formula)) = pending.pop() {
        for event in &formula.events {
            path.push(event.clone());
            paths.push(path.clone());
        }
        pending.extend(formula.branches().iter().rev().map(|branch| (path.clone(), branch)));
    }
    paths
}
