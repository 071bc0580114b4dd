//! What a run has covered, as against what its tests were planned to cover.
//!
//! A goal counts only if calls that were judged on the program have reached it. Where the program
//! has made a choice that no call shows, a goal counts only if it was reached whichever way that
//! choice went.

use pertinent_semantics::{Call, Model, Run, State, Test};
use pertinent_spec::{AxiomId, MethodId, MethodKind, Term};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Coverage, CoverageEntry, GoalKind, GoalStatus, Tally, visit_goals};
use crate::calls::without_results;
use crate::goals::{self, Goal};

/// The goals that the plan has a way to, and that the run has not reached yet.
#[derive(Default)]
pub struct OpenGoals(pub(crate) Vec<Goal>);

impl OpenGoals {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }
}

/// Keeps track of the goals that a run has yet to reach.
pub struct Ledger<'m> {
    model: &'m Model<'m>,
    /// Every goal that is neither reached nor infeasible.
    open: FxHashSet<Goal>,
    /// The open goals that the tests were planned to reach.
    planned: FxHashSet<Goal>,
}

/// For each state that the calls so far can have led to, the open goals on the way there.
type GoalsByState = FxHashMap<State, FxHashSet<Goal>>;

impl<'m> Ledger<'m> {
    /// A ledger in which nothing is covered yet. `plan` says what the tests would cover.
    pub fn new(model: &'m Model<'m>, plan: &Coverage) -> Ledger<'m> {
        let mut ledger =
            Ledger { model, open: FxHashSet::default(), planned: FxHashSet::default() };
        for entry in &plan.entries {
            if entry.status != GoalStatus::Infeasible {
                ledger.open.insert(entry.goal);
            }
            if entry.status == GoalStatus::Covered {
                ledger.planned.insert(entry.goal);
            }
        }
        ledger
    }

    pub fn open_goals(&self) -> OpenGoals {
        let mut goals: Vec<Goal> = self.planned.iter().copied().collect();
        goals.sort();
        OpenGoals(goals)
    }

    fn close(&mut self, goal: Goal) {
        self.open.remove(&goal);
        self.planned.remove(&goal);
    }

    /// Adds a test that has gone just as it is written, and could have gone no other way.
    pub fn add_test(&mut self, test: &Test) {
        // An equation reaches no goal of a class.
        let Test::Formula(test) = test else { return };
        // A test that goes as it is written reaches only the goals that the plan expected of it.
        if self.planned.is_empty() {
            return;
        }
        let start = self.model.engine().start().unwrap_or_default();
        visit_goals(self.model, &start, test, &mut |goal| self.close(goal));
    }

    /// Adds the calls of one test that were judged, each with whether it happened.
    pub fn add_calls(&mut self, calls: &[(Call, bool)]) {
        if self.open.is_empty() {
            return;
        }
        let start = self.model.engine().start().unwrap_or_default();
        let mut possible: GoalsByState =
            start.into_iter().map(|state| (state, FxHashSet::default())).collect();
        for (call, fires) in calls {
            match self.after_call(&possible, call, *fires) {
                Ok(after) if !after.is_empty() => possible = after,
                _ => break,
            }
        }

        let on_every_way = possible.into_values().reduce(|common, goals| &common & &goals);
        for goal in on_every_way.unwrap_or_default() {
            self.close(goal);
        }
    }

    /// The states that agree with one more call, and the goals on the way to each. Ways that meet
    /// in one state cannot be told apart, so they share their goals.
    fn after_call(&self, before: &GoalsByState, call: &Call, fires: bool) -> Run<GoalsByState> {
        let model = self.model;
        let mut after = GoalsByState::default();
        for (state, goals_so_far) in before {
            let mut prober = model.engine();
            prober.probing = true;
            let attempts = prober.step(state, &without_results(model, call))?.attempts;
            let firings = model.perform(state, call)?.firings;

            let mut arrive_at = |state: State, fired: &[AxiomId]| {
                let reached = goals::reached(model, &attempts, fired).into_iter();
                let goals = after.entry(state).or_default();
                goals.extend(goals_so_far);
                goals.extend(reached.filter(|goal| self.open.contains(goal)));
            };
            if fires {
                for firing in firings {
                    arrive_at(firing.state, &firing.fired);
                }
            } else if firings.is_empty() {
                arrive_at(state.clone(), &[]);
            }
        }
        Ok(after)
    }

    /// Turns the coverage of the plan into that of the run.
    pub fn settle(&self, coverage: &mut Coverage) {
        for entry in &mut coverage.entries {
            if entry.status != GoalStatus::Infeasible {
                let is_open = self.open.contains(&entry.goal);
                entry.status = if is_open { GoalStatus::NotReached } else { GoalStatus::Covered };
            }
        }
    }
}

impl Coverage {
    /// Drops the goals that depend on a value which the program chooses, though the plan took it
    /// for an input. No test can steer those. `is_result` says whether the binding has a method's
    /// parameter, given by its position, as a result.
    pub fn leave_out_choices(
        &mut self,
        model: &Model,
        is_result: &dyn Fn(MethodId, usize) -> bool,
    ) {
        self.entries.retain(|entry| !entry.depends_on_choice(model, is_result));
    }
}

impl CoverageEntry {
    fn depends_on_choice(
        &self,
        model: &Model,
        is_result: &dyn Fn(MethodId, usize) -> bool,
    ) -> bool {
        let Some(axiom) = self.goal.axiom().map(|axiom| &model.spec.axioms[axiom]) else {
            return false;
        };
        let is_chosen =
            |position| position < model.inputs(axiom.method) && is_result(axiom.method, position);
        if let Goal::End { parameter, .. } = self.goal {
            return is_chosen(parameter);
        }
        if self.kind == GoalKind::Axiom {
            return false;
        }

        let mut chosen_variables = Vec::new();
        for (position, argument) in axiom.arguments.iter().enumerate() {
            if is_chosen(position) {
                chosen_variables.extend(argument.variables());
            }
        }
        let goal_terms =
            axiom.terms().flat_map(Term::subterms).filter(|term| term.span == self.span);
        goal_terms.flat_map(Term::variables).any(|variable| chosen_variables.contains(&variable))
    }

    /// If the goal is that a call of a public method succeeds, that method.
    pub fn succeeding_method(&self, model: &Model) -> Option<MethodId> {
        let Goal::Fires(axiom) = self.goal else { return None };
        let id = model.spec.axioms[axiom].method;
        let method = &model.spec.methods[id];
        (method.public && method.kind != MethodKind::Transition).then_some(id)
    }
}

impl Tally {
    /// Keeps as covered only the cases of the tests that were `judged` as planned. The cases of the
    /// other tests, the `missed` ones, become unresolved.
    pub fn settle(&mut self, judged: &[&Test], missed: &[&Test]) {
        if missed.is_empty() && !judged.is_empty() {
            return;
        }
        let cases = self.covered + self.unresolved;
        self.covered = judged.iter().map(|test| test.tallied().len()).sum();
        for description in missed.iter().flat_map(|test| test.tallied()) {
            self.leave_unresolved(|| format!("{description} (its test was not judged as planned)"));
        }
        self.unresolved = cases.saturating_sub(self.covered);
    }
}
