//! Follows the calls of a failure in the specification, to tell what each was meant to do.

use pertinent_semantics::{Mark, Model, State};
use pertinent_spec::{AxiomId, MethodId};
use pertinent_syntax::Span;

use crate::trace::Ending;
use crate::{Fault, Made, Trace};

/// Possible states that are followed at once.
const FOLLOWED: usize = 16;

/// A part of a method, which is taken to be a piece of the program's code.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Site {
    pub method: MethodId,
    part: Part,
}

impl Site {
    pub(super) fn refusal(method: MethodId) -> Site {
        Site { method, part: Part::Refusal }
    }
}

#[derive(Clone, Debug, PartialEq)]
enum Part {
    /// A refusal, and what it leaves behind.
    Refusal,
    /// What one axiom does, with the way that each choice written in that axiom went.
    Effect(AxiomId, Vec<(Span, bool)>),
    /// Whatever ends the process.
    Crash,
}

/// The calls of a failure, as the specification sees them.
pub(super) struct Course<'t> {
    pub trace: &'t Trace,
    /// A possible state before each call.
    pub states: Vec<State>,
}

impl<'t> Course<'t> {
    pub(super) fn of(model: &Model, trace: &'t Trace) -> Self {
        let mut possible = model.engine().start().unwrap_or_default();
        let mut states = Vec::new();
        for Made { event: (call, fires), .. } in &trace.made {
            states.push(possible.first().cloned().unwrap_or_default());
            if *fires && states.len() < trace.made.len() {
                let outcomes = possible.iter().filter_map(|state| model.perform(state, call).ok());
                let firings = outcomes.flat_map(|outcome| outcome.firings);
                possible = firings.map(|firing| firing.state).take(FOLLOWED).collect();
            }
        }
        Course { trace, states }
    }

    /// The position of the failing call.
    pub(super) fn last(&self) -> usize {
        self.states.len() - 1
    }

    /// Does the call at this position, before the last, lead to a state that the sequence has been in already?
    pub(super) fn comes_back(&self, position: usize) -> bool {
        self.states[..=position].contains(&self.states[position + 1])
    }

    /// The last call that was meant to change the state, or that was refused.
    pub(super) fn last_change(&self, model: &Model) -> Option<usize> {
        (0..self.last()).rfind(|&position| {
            let (call, fires) = &self.trace.made[position].event;
            let mut axioms = model.spec.methods[call.method]
                .axioms
                .iter()
                .map(|&axiom| &model.spec.axioms[axiom]);
            let overwrites = axioms.any(|axiom| {
                let is_put_back = |arc: &pertinent_spec::Arc| {
                    axiom
                        .pre
                        .iter()
                        .any(|taken| taken.place == arc.place && taken.token.same(&arc.token))
                };
                !axiom.post.iter().all(is_put_back)
            });
            !fires || overwrites || self.states[position] != self.states[position + 1]
        })
    }

    pub(super) fn site(&self, model: &Model, position: usize) -> Site {
        let made = &self.trace.made[position];
        let part = match &self.trace.ending {
            Ending::Failed(Fault::Crashed, _) if position == self.last() => Part::Crash,
            _ => effect(model, &self.states[position], made).unwrap_or(Part::Refusal),
        };
        Site { method: made.call.method, part }
    }
}

fn effect(model: &Model, state: &State, made: &Made) -> Option<Part> {
    let mut engine = model.engine();
    engine.probing = true;
    let outcome = engine.step(state, &made.call).ok()?;
    let axiom = *outcome.firings.first()?.fired.first()?;
    let attempt =
        outcome.attempts.iter().find(|attempt| attempt.axiom == axiom && attempt.missed.is_none());
    let mut choices = Vec::new();
    for mark in attempt.iter().flat_map(|attempt| &attempt.marks) {
        if let Mark::Case { site, truth } = mark
            && model.spec.axioms[axiom].span.contains(*site)
        {
            choices.push((*site, *truth));
        }
    }
    Some(Part::Effect(axiom, choices))
}
