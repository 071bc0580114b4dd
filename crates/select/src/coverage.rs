//! The coverage of a suite: each goal of its classes is covered, proved infeasible, or not reached.
//!
//! A class has a goal for each axiom, for each guard of a public method failing alone, and for each
//! boundary of a comparison or of a range. A strategy that is not after those goals also keeps a
//! [`Tally`] of what it is after, such as subdomains or transitions.

mod describe;
mod ledger;
mod listing;

use pertinent_semantics::{Call, CallOutcome, Event, FormulaTest, Model, Run, State, Test};
use pertinent_spec::{ClassId, Synchronisation, deep};
use pertinent_syntax::Span;
use pertinent_syntax::formula::Formula;
use rustc_hash::FxHashMap;

use crate::calls::{fired_axioms, without_results};
use crate::goals::{self, Goal};
pub(crate) use describe::{axiom_name, describe_goal};
pub use ledger::{Ledger, OpenGoals};

/// The possible states that are followed through a test. Each call is probed in every one, and
/// dropping some can only leave a goal uncounted.
const STATES_FOLLOWED: usize = 8;

/// The heading under which a summary counts a goal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GoalKind {
    Axiom,
    Refusal,
    Boundary,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GoalStatus {
    Covered,
    /// It is proved that no test can reach the goal.
    Infeasible,
    NotReached,
}

/// One goal of a class, and how it stands.
#[derive(Clone, Debug)]
pub struct CoverageEntry {
    pub kind: GoalKind,
    pub status: GoalStatus,
    pub class: ClassId,
    /// The goal in words, as reports and suite files have it.
    pub description: String,
    /// The axiom, guard, comparison or argument that the goal is about.
    pub span: Span,
    pub goal: Goal,
}

#[derive(Clone, Debug, Default)]
pub struct Coverage {
    pub entries: Vec<CoverageEntry>,
    /// What the tests were selected for, if that is not the goals of the entries.
    pub tally: Option<Tally>,
}

/// How the subdomains of a hypothesis, or the goals of a criterion, have ended.
#[derive(Clone, Debug, Default)]
pub struct Tally {
    /// What is counted, in the plural.
    pub what: &'static str,
    pub covered: usize,
    pub infeasible: usize,
    pub unresolved: usize,
    /// Descriptions of the first cases that are unresolved.
    pub examples: Vec<String>,
}

impl Tally {
    /// The unresolved cases that are described. There may be millions, and nobody reads more.
    const EXAMPLES: usize = 100;

    /// Counts one more case as covered, and adds it to what the covering test has `tallied`.
    pub(crate) fn cover(&mut self, tallied: &mut Vec<String>, description: String) {
        self.covered += 1;
        tallied.push(description);
    }

    pub(crate) fn leave_unresolved(&mut self, description: impl FnOnce() -> String) {
        self.unresolved += 1;
        if self.examples.len() < Self::EXAMPLES {
            self.examples.push(description());
        }
    }

    pub(crate) fn add(&mut self, further: Tally) {
        self.covered += further.covered;
        self.infeasible += further.infeasible;
        self.unresolved += further.unresolved;
        let room = Self::EXAMPLES - self.examples.len();
        self.examples.extend(further.examples.into_iter().take(room));
    }
}

/// The coverage that any tests have of some classes.
pub fn measure(model: &Model, focus: &[ClassId], tests: &[Test]) -> Coverage {
    let entries = focus.iter().flat_map(|&class| listing::entries(model, class)).collect();
    let mut coverage = Coverage { entries, tally: None };
    coverage.add_tests(model, tests.iter().filter_map(Test::as_formula));
    coverage
}

impl Coverage {
    /// The goals of a class, none of them covered yet.
    pub(crate) fn of(model: &Model, class: ClassId) -> Coverage {
        Coverage { entries: listing::entries(model, class), tally: None }
    }

    /// How many goals have a status, of one kind or of any.
    pub fn count(&self, kind: Option<GoalKind>, status: GoalStatus) -> usize {
        self.entries
            .iter()
            .filter(|entry| entry.status == status && kind.is_none_or(|kind| entry.kind == kind))
            .count()
    }

    /// The goals that are neither covered nor infeasible.
    pub(crate) fn open(&self) -> impl Iterator<Item = Goal> {
        let open = self.entries.iter().filter(|entry| entry.status == GoalStatus::NotReached);
        open.map(|entry| entry.goal)
    }

    /// Gives stored tests their goals back, of which a suite file has only the descriptions.
    pub fn read_goals(&self, tests: &mut [Test]) {
        let goals: FxHashMap<&str, Goal> =
            self.entries.iter().map(|entry| (entry.description.as_str(), entry.goal)).collect();
        for test in tests {
            let Test::Formula(test) = test else { continue };
            let mut descriptions = test.annotations.iter().filter_map(|note| note.as_goal());
            test.goal = descriptions.find_map(|description| goals.get(description).copied());
        }
    }

    /// For each entry, the positions of the tests that reach its goal.
    pub fn tests_of(&self, model: &Model, tests: &[Test]) -> Vec<Vec<usize>> {
        let start = model.engine().start().unwrap_or_default();
        let mut tests_by_goal: FxHashMap<Goal, Vec<usize>> = FxHashMap::default();
        for (position, test) in tests.iter().enumerate() {
            let Test::Formula(test) = test else { continue };
            visit_goals(model, &start, test, &mut |goal| {
                let positions = tests_by_goal.entry(goal).or_default();
                if positions.last() != Some(&position) {
                    positions.push(position);
                }
            });
        }
        let goals = self.entries.iter().map(|entry| entry.goal);
        goals.map(|goal| tests_by_goal.get(&goal).cloned().unwrap_or_default()).collect()
    }

    /// Marks the goals that some tests reach as covered.
    pub(crate) fn add_tests<'t>(
        &mut self,
        model: &Model,
        tests: impl IntoIterator<Item = &'t FormulaTest>,
    ) {
        // Several classes may list one boundary of an operation.
        let mut uncovered: FxHashMap<Goal, Vec<usize>> = FxHashMap::default();
        for (index, entry) in self.entries.iter().enumerate() {
            if entry.status != GoalStatus::Covered {
                uncovered.entry(entry.goal).or_default().push(index);
            }
        }

        let Ok(start) = model.engine().start() else { return };
        for test in tests {
            if self.open().next().is_none() {
                break;
            }
            visit_goals(model, &start, test, &mut |goal| {
                for index in uncovered.remove(&goal).unwrap_or_default() {
                    self.entries[index].status = GoalStatus::Covered;
                }
            });
        }
    }
}

/// Visits each goal that a test reaches from the `start` states, as often as it does.
fn visit_goals(model: &Model, start: &[State], test: &FormulaTest, visit: &mut dyn FnMut(Goal)) {
    // A test that the specification cannot evaluate covers what it had reached by then.
    _ = visit_formula(model, start.to_vec(), &test.formula, visit);
}

/// Visits the goals along each path of a formula, as far as its events are single calls that can
/// happen.
fn visit_formula(
    model: &Model,
    mut states: Vec<State>,
    formula: &Formula<Event>,
    visit: &mut dyn FnMut(Goal),
) -> Run<()> {
    for event in &formula.events {
        let Synchronisation::Call(call) = event else { return Ok(()) };
        let mut states_after = Vec::new();
        for state in &states {
            visit_call(model, state, call, &mut states_after, visit)?;
        }
        states_after.dedup();
        states_after.truncate(STATES_FOLLOWED);
        states = states_after;
    }
    for branch in formula.branches() {
        deep(|| visit_formula(model, states.clone(), branch, visit))?;
    }
    Ok(())
}

/// Visits the goals that a call reaches in a state, and adds the states that it leads to.
fn visit_call(
    model: &Model,
    state: &State,
    call: &Call,
    states_after: &mut Vec<State>,
    visit: &mut dyn FnMut(Goal),
) -> Run<()> {
    let mut engine = model.engine();
    engine.probing = true;
    let CallOutcome { mut firings, attempts, complete, .. } =
        engine.step(state, &without_results(model, call))?;
    firings.retain(|firing| firing.arguments == call.arguments);

    // With its results open, a call may have fired with only some of the values that it allows.
    let has_results = model.inputs(call.method) < call.arguments.len();
    if firings.is_empty() && (!complete || has_results) {
        firings = model.perform(state, call)?.firings;
    }

    for goal in goals::reached(model, &attempts, &fired_axioms(&firings)) {
        visit(goal);
    }
    states_after.extend(firings.into_iter().map(|firing| firing.state));
    Ok(())
}
