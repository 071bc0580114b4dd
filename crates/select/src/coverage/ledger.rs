//! What a run has covered, as against what its tests were planned to.
//!
//! A goal counts only if calls that were judged on the program have reached it. Where the program has made a choice
//! that no call shows, a goal counts only if it was reached whichever way that went.

use pertinent_semantics::{Call, Model, Run, State, Test};
use pertinent_spec::{AxiomId, MethodId, MethodKind, Term};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Coverage, Entry, Kind, Status, Tally, follow, opened};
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

pub struct Ledger<'m> {
    model: &'m Model<'m>,
    /// Every goal that is neither reached nor infeasible, and those of them that the tests were planned to reach.
    open: FxHashSet<Goal>,
    planned: FxHashSet<Goal>,
}

/// For each state that the calls so far can have led to, the open goals on the way there.
type Ways = FxHashMap<State, FxHashSet<Goal>>;

impl<'m> Ledger<'m> {
    /// Nothing is covered yet. `plan` says what the tests would cover.
    pub fn new(model: &'m Model<'m>, plan: &Coverage) -> Ledger<'m> {
        let goals = |is_wanted: fn(Status) -> bool| {
            plan.entries
                .iter()
                .filter(|entry| is_wanted(entry.status))
                .map(|entry| entry.goal)
                .collect()
        };
        let (open, planned) = (
            goals(|status| status != Status::Infeasible),
            goals(|status| status == Status::Covered),
        );
        Ledger { model, open, planned }
    }

    fn close(&mut self, goal: Goal) {
        self.open.remove(&goal);
        self.planned.remove(&goal);
    }

    pub fn open_goals(&self) -> OpenGoals {
        let mut goals: Vec<Goal> = self.planned.iter().copied().collect();
        goals.sort();
        OpenGoals(goals)
    }

    /// Adds a test that has gone just as it is written, and could have gone no other way.
    pub fn add_test(&mut self, test: &Test) {
        // An equation reaches no goal of a class.
        let Test::Formula(test) = test else { return };
        if self.planned.is_empty() {
            return;
        }
        let (model, start) = (self.model, self.model.engine().start().unwrap_or_default());
        _ = follow(model, start, &test.formula, &mut |goal| self.close(goal));
    }

    /// Adds calls that were judged, each with whether it happened.
    pub fn add_calls(&mut self, calls: &[(Call, bool)]) {
        let start = self.model.engine().start().unwrap_or_default();
        let mut ways: Ways = start.into_iter().map(|state| (state, FxHashSet::default())).collect();
        for (call, fires) in calls.iter().take_while(|_| !self.open.is_empty()) {
            match self.step(&ways, call, *fires) {
                Ok(next) if !next.is_empty() => ways = next,
                _ => break,
            }
        }
        let on_every_way = ways.into_values().reduce(|common, goals| &common & &goals);
        on_every_way.into_iter().flatten().for_each(|goal| self.close(goal));
    }

    /// The ways that agree with one more call. Those that meet in one state cannot be told apart, and share their goals.
    fn step(&self, ways: &Ways, call: &Call, fires: bool) -> Run<Ways> {
        let (model, mut next) = (self.model, Ways::default());
        for (state, goals_so_far) in ways {
            let mut engine = model.engine();
            engine.probing = true;
            let attempts = engine.step(state, &opened(model, call))?.attempts;
            let firings = model.perform(state, call)?.firings;
            let mut go_to = |after: State, fired: &[AxiomId]| {
                let reached = goals::reached(model, &attempts, fired)
                    .into_iter()
                    .filter(|goal| self.open.contains(goal));
                next.entry(after).or_default().extend(goals_so_far.iter().copied().chain(reached));
            };
            if fires {
                firings.into_iter().for_each(|firing| go_to(firing.state, &firing.fired));
            } else if firings.is_empty() {
                go_to(state.clone(), &[]);
            }
        }
        Ok(next)
    }

    /// Makes the account of the plan that of the run.
    pub fn settle(&self, coverage: &mut Coverage) {
        for entry in coverage.entries.iter_mut().filter(|entry| entry.status != Status::Infeasible)
        {
            entry.status =
                if self.open.contains(&entry.goal) { Status::NotReached } else { Status::Covered };
        }
    }
}

impl Coverage {
    /// Drops the goals that turn on a value which the program chooses, though the plan took it for an input. No test
    /// can steer those. `is_result` tells of a method and the position of a parameter.
    pub fn leave_out_choices(
        &mut self,
        model: &Model,
        is_result: &dyn Fn(MethodId, usize) -> bool,
    ) {
        let is_chosen = |method: MethodId, position: usize| {
            position < model.inputs(method) && is_result(method, position)
        };
        self.entries.retain(|entry| {
            let Some(axiom) = entry.goal.axiom().map(|axiom| &model.spec.axioms[axiom]) else {
                return true;
            };
            let arguments = axiom.arguments.iter().enumerate();
            let chosen = arguments.filter(|&(position, _)| is_chosen(axiom.method, position));
            let chosen: Vec<usize> =
                chosen.flat_map(|(_, argument)| argument.variables()).collect();
            let turns_on_choice = |term: &Term| {
                term.span == entry.span && term.variables().any(|name| chosen.contains(&name))
            };
            match entry.goal {
                Goal::End { parameter, .. } => !is_chosen(axiom.method, parameter),
                _ => {
                    entry.kind == Kind::Axiom
                        || !axiom.terms().flat_map(Term::subterms).any(turns_on_choice)
                }
            }
        });
    }
}

impl Entry {
    /// The public method of which this goal is that it succeeds.
    pub fn succeeding_method(&self, model: &Model) -> Option<MethodId> {
        let Goal::Fires(axiom) = self.goal else { return None };
        let method = model.spec.axioms[axiom].method;
        let declared = &model.spec.methods[method];
        (declared.public && declared.kind != MethodKind::Transition).then_some(method)
    }
}

impl Tally {
    /// Keeps as covered only what some `judged` tests are counted for. The `missed` ones are all the others.
    pub fn settle(&mut self, judged: &[&Test], missed: &[&Test]) {
        if missed.is_empty() && !judged.is_empty() {
            return;
        }
        let all = self.covered + self.unresolved;
        self.covered = judged.iter().map(|test| test.tallied().len()).sum();
        for description in missed.iter().flat_map(|test| test.tallied()) {
            self.leave_unresolved(|| format!("{description} (its test was not judged as planned)"));
        }
        self.unresolved = all.saturating_sub(self.covered);
    }
}
