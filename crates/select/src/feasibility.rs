//! Proves that some goals are infeasible: no call reaches them, whatever the state is.
//!
//! It runs an axiom on unknown arguments and unknown tokens, which allows more than any real state
//! does. So it misses a goal that only an invariant rules out. A proof that was cut short rules out
//! nothing.

use pertinent_analysis::{Circumstance, Contracts, Guard};
use pertinent_semantics::symbolic::{Exploration, ExplorationBounds, Store, Sym, explore};
use pertinent_semantics::{AxiomAttempt, DecisionMark, Model, Run};
use pertinent_solver::Answer;
use pertinent_spec::{AxiomId, FunctionId};
use pertinent_syntax::Span;
use rustc_hash::FxHashSet;

use crate::goals::{self, Goal};

/// The bounds of one proof. They are small, since every axiom pays for one, and a recursion that
/// outlasts a few generators will outlast any number.
const PROOF: ExplorationBounds = ExplorationBounds { runs: 64, steps: 5_000, narrowing: 3 };

/// The goals that may be reached. `None` if there were too many cases to tell.
pub(crate) type PossibleGoals = Option<FxHashSet<Goal>>;

pub(crate) fn may_contain(possible: &PossibleGoals, goal: Goal) -> bool {
    possible.as_ref().is_none_or(|goals| goals.contains(&goal))
}

/// What one axiom can reach.
pub(crate) struct AxiomFeasibility<'a> {
    model: &'a Model<'a>,
    contracts: &'a Contracts<'a>,
    axiom: AxiomId,
    has_assumptions: bool,
    /// With any arguments and any tokens.
    anywhere: PossibleGoals,
    /// In the calls that the method's assumptions allow. `None` too if it has no assumptions.
    within_contract: PossibleGoals,
}

impl<'a> AxiomFeasibility<'a> {
    pub(crate) fn of(model: &'a Model<'a>, contracts: &'a Contracts<'a>, axiom: AxiomId) -> Self {
        let method = model.spec.axioms[axiom].method;
        let paths = explore(model, &Store::default(), PROOF, |engine| {
            engine.try_anywhere(axiom, model.inputs(method))
        });
        let anywhere = possible_goals(model, &paths);

        let has_assumptions = !model.spec.methods[method].assumptions.is_empty();
        let within_contract =
            if has_assumptions { possible_goals(model, &contracts.attempts(axiom)) } else { None };
        AxiomFeasibility { model, contracts, axiom, has_assumptions, anywhere, within_contract }
    }

    /// Might a call reach a goal that depends on values alone?
    pub(crate) fn allows(&self, goal: Goal) -> bool {
        may_contain(&self.anywhere, goal)
            && !self.is_outside_contract(goal)
            && !self.contradicts_assumptions(goal)
    }

    /// Might this guard be the only one that fails?
    pub(crate) fn allows_failure_of(&self, guard: Guard) -> bool {
        let goal = Goal::Misses(self.axiom, guard.span);
        if !guard.depends_on_state {
            return self.allows(goal);
        }

        // The run on unknown tokens never lacks a token or a callee's firing. The run within the
        // contract can lack a token, unless a synchronisation comes before it is taken.
        let is_token =
            self.model.spec.axioms[self.axiom].pre.iter().any(|arc| arc.span == guard.span);
        if is_token && self.is_outside_contract(goal) && self.contracts.sees_one_state(self.axiom) {
            return false;
        }
        !self.contradicts_assumptions(goal)
    }

    /// Has the method assumptions, and is it proved that no call which they allow reaches a goal?
    pub(crate) fn is_outside_contract(&self, goal: Goal) -> bool {
        !may_contain(&self.within_contract, goal)
    }

    /// Do the conditions of the method's assumptions rule out something that a goal needs?
    fn contradicts_assumptions(&self, goal: Goal) -> bool {
        let is_ruled_out = |circumstance| self.contracts.rule_out(self.axiom, circumstance);
        self.has_assumptions && circumstances(goal).into_iter().any(is_ruled_out)
    }

    /// All the goals that the axiom might reach, those within operations too.
    pub(crate) fn into_possible_goals(self) -> PossibleGoals {
        self.within_contract.or(self.anywhere)
    }
}

/// What is the case in each call that reaches a goal.
fn circumstances(goal: Goal) -> Vec<Circumstance> {
    match goal {
        Goal::Fires(_) => vec![Circumstance::ConditionsHold],
        Goal::Misses(_, guard) => vec![Circumstance::GuardFails(guard)],
        Goal::Boundary { site, difference, .. } | Goal::Deciding { site, difference, .. } => {
            vec![Circumstance::SidesDiffer { site, steps: difference }]
        }
        Goal::End { parameter, value, .. } => {
            vec![Circumstance::ConditionsHold, Circumstance::InputIs { parameter, value }]
        }
        Goal::Case { .. } => Vec::new(),
    }
}

fn possible_goals(model: &Model, paths: &Exploration<Vec<AxiomAttempt<Sym>>>) -> PossibleGoals {
    if !paths.complete || !paths.stops.is_empty() {
        return None;
    }
    let mut possible = FxHashSet::default();
    for path in &paths.leaves {
        for reach in path.value.iter().flat_map(|attempt| goals::reaches(model, attempt)) {
            // The solver is not asked again about a goal that another path can reach.
            if !possible.contains(&reach.goals[0])
                && !matches!(reach.within(&path.store), Err(Answer::Infeasible))
            {
                possible.extend(reach.goals);
            }
        }
    }
    Some(possible)
}

/// Is it proved that no arguments put the sides of a comparison so many `steps` apart? It is only
/// tried for a comparison in the conditions of an operation's equations.
pub(crate) fn no_arguments_reach(model: &Model, site: Span, steps: i8) -> bool {
    let functions = &model.spec.functions;
    let has_site = |&id: &FunctionId| {
        let mut conditions =
            functions[id].equations.iter().flat_map(|equation| &equation.conditions);
        conditions.any(|condition| condition.span.contains(site))
    };
    // Each instance of a generic module has its own copy of the operation.
    let operations: Vec<FunctionId> = functions.ids().filter(has_site).collect();
    !operations.is_empty() && operations.iter().all(|&id| operation_avoids(model, id, site, steps))
}

fn operation_avoids(model: &Model, operation: FunctionId, site: Span, steps: i8) -> bool {
    let sorts = &model.spec.functions[operation].arguments;
    let paths = explore(model, &Store::default(), PROOF, |engine| {
        engine.probing = true;
        engine.domain.unbounded = true;
        let arguments = sorts.iter().map(|&sort| engine.fresh(sort)).collect::<Run<Vec<_>>>()?;
        engine.applies(operation, arguments)?;
        Ok(engine.take_marks())
    });
    if !paths.complete || !paths.stops.is_empty() {
        return false;
    }

    for path in &paths.leaves {
        for mark in &path.value {
            if let DecisionMark::Compared { site: compared, sort, left, right } = mark
                && *compared == site
            {
                let difference = i128::from(steps) * model.step(*sort);
                let narrowed = path.store.with_difference(left, right, difference);
                if !matches!(narrowed, Err(Answer::Infeasible)) {
                    return false;
                }
            }
        }
    }
    true
}
