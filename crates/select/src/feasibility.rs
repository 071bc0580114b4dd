//! Which goals of an axiom are proved infeasible. A proof that was cut short rules out nothing.

use pertinent_analysis::{Circumstance, Contracts};
use pertinent_semantics::symbolic::{Bounds, Exploration, Store, Sym, explore};
use pertinent_semantics::{Attempt, Model};
use pertinent_solver::Answer;
use pertinent_spec::AxiomId;
use rustc_hash::FxHashSet;

use crate::goals::{self, Goal};

/// For showing that a goal is infeasible.
pub(crate) const PROOF: Bounds = Bounds { runs: 64, steps: 5_000, narrowing: 3 };

/// The goals that may be reached, unless there were too many cases to tell.
type Possible = Option<FxHashSet<Goal>>;

pub(crate) struct Feasibility<'a> {
    model: &'a Model<'a>,
    axiom: AxiomId,
    /// With any arguments and any tokens.
    anywhere: Possible,
    /// `None` if the axiom's method has no assumptions.
    assumed: Option<(&'a Contracts<'a>, Possible)>,
}

impl<'a> Feasibility<'a> {
    pub(crate) fn of(model: &'a Model<'a>, contracts: &'a Contracts<'a>, axiom: AxiomId) -> Self {
        let method = model.spec.axioms[axiom].method;
        let tried = explore(model, &Store::default(), PROOF, |engine| {
            engine.try_anywhere(axiom, model.inputs(method))
        });
        let has_assumptions = !model.spec.methods[method].assumptions.is_empty();
        let assumed =
            has_assumptions.then(|| (contracts, possible_goals(model, &contracts.attempts(axiom))));
        Feasibility { model, axiom, anywhere: possible_goals(model, &tried), assumed }
    }

    /// Might a call reach the goal? It is `by_state` if it is to lack a token, or a callee's firing.
    pub(crate) fn allows(&self, goal: Goal, by_state: bool) -> bool {
        let is_among =
            |possible: &Possible| possible.as_ref().is_none_or(|possible| possible.contains(&goal));
        if !by_state && !is_among(&self.anywhere) {
            return false;
        }
        let Some((contracts, within_contract)) = &self.assumed else { return true };
        let mut arcs = self.model.spec.axioms[self.axiom].pre.iter();
        let lacks_token = arcs.any(|arc| goal == Goal::Misses(self.axiom, arc.span));
        let would_show = !by_state || (lacks_token && contracts.sees_one_state(self.axiom));
        if would_show && !is_among(within_contract) {
            return false;
        }
        circumstances(goal)
            .into_iter()
            .all(|circumstance| !contracts.rule_out(self.axiom, circumstance))
    }

    /// Has the method assumptions, and is it proved that no call which they allow reaches the goal?
    pub(crate) fn is_outside_contract(&self, goal: Goal) -> bool {
        matches!(&self.assumed, Some((_, Some(within_contract))) if !within_contract.contains(&goal))
    }

    /// All the goals that a call of the axiom might reach, those within operations too.
    pub(crate) fn possible(self) -> Possible {
        self.assumed.and_then(|(_, within_contract)| within_contract).or(self.anywhere)
    }
}

/// What is so in each call that reaches a goal.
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

fn possible_goals(model: &Model, tried: &Exploration<Vec<Attempt<Sym>>>) -> Possible {
    if !tried.complete || !tried.stops.is_empty() {
        return None;
    }
    let mut possible = FxHashSet::default();
    for leaf in &tried.leaves {
        for reach in leaf.value.iter().flat_map(|attempt| goals::reaches(model, attempt)) {
            if !possible.contains(&reach.goals[0])
                && !matches!(reach.within(&leaf.store), Err(Answer::Infeasible))
            {
                possible.extend(reach.goals);
            }
        }
    }
    Some(possible)
}
