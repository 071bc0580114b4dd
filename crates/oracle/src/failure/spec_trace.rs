//! Follows the calls of a failure in the specification, to tell what each call was meant to do.
//!
//! The program's code cannot be seen. But calls that fire the same axiom in the same way are likely
//! to run the same code, so each such way is a *site* at which a fault may lie.

use pertinent_semantics::{DecisionMark, Model, State};
use pertinent_spec::{Arc, AxiomId, MethodId, Spec};
use pertinent_syntax::Span;

use crate::{Fault, MadeCall, Trace, TraceEnding};

/// How many possible states are followed at once. Only one is used, and the rest are kept in case a
/// later result rules that state out.
const FOLLOWED_STATES: usize = 16;

/// A part of a method's behaviour, which is taken to be a piece of the program's code.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Site {
    pub method: MethodId,
    behaviour: Behaviour,
}

impl Site {
    pub(super) fn refusal(method: MethodId) -> Site {
        Site { method, behaviour: Behaviour::Refusal }
    }
}

#[derive(Clone, Debug, PartialEq)]
enum Behaviour {
    /// A refusal, and what it leaves behind.
    Refusal,
    /// What one axiom does. `branches` has each choice that is written in the axiom, such as an
    /// `if`, with the way that it went.
    Effect { axiom: AxiomId, branches: Vec<(Span, bool)> },
    /// Whatever ends the process.
    Crash,
}

/// The calls of a failure, as the specification sees them.
pub(super) struct SpecTrace<'t> {
    pub trace: &'t Trace,
    /// A possible state before each call.
    pub states: Vec<State>,
}

impl<'t> SpecTrace<'t> {
    /// The trace must have at least one call.
    pub(super) fn of(model: &Model, trace: &'t Trace) -> Self {
        let mut possible = model.engine().start().unwrap_or_default();
        let mut states = Vec::new();
        for made in &trace.made {
            states.push(possible.first().cloned().unwrap_or_default());

            let is_last = states.len() == trace.made.len();
            if made.fires() && !is_last {
                possible = possible
                    .iter()
                    .filter_map(|state| model.perform(state, made.full_call()).ok())
                    .flat_map(|outcome| outcome.firings)
                    .map(|firing| firing.state)
                    .take(FOLLOWED_STATES)
                    .collect();
            }
        }
        SpecTrace { trace, states }
    }

    /// The position of the failing call.
    pub(super) fn failing_position(&self) -> usize {
        self.states.len() - 1
    }

    /// Whether a call before the failing one leads to a state that the calls have been in already.
    pub(super) fn revisits_state(&self, position: usize) -> bool {
        self.states[..=position].contains(&self.states[position + 1])
    }

    /// The position of the last call before the failing one that may have changed the program's
    /// state: it was refused, or it writes to a place, or it changes the specification's state.
    pub(super) fn last_change(&self, model: &Model) -> Option<usize> {
        (0..self.failing_position()).rfind(|&position| {
            let made = &self.trace.made[position];
            !made.fires()
                || writes_a_token(model.spec, made.full_call().method)
                || self.states[position] != self.states[position + 1]
        })
    }

    /// The site of the call at some position.
    pub(super) fn site(&self, model: &Model, position: usize) -> Site {
        let made = &self.trace.made[position];
        let has_crashed = matches!(self.trace.ending, TraceEnding::Failed(Fault::Crashed, _));
        let behaviour = if has_crashed && position == self.failing_position() {
            Behaviour::Crash
        } else {
            effect(model, &self.states[position], made).unwrap_or(Behaviour::Refusal)
        };
        Site { method: made.call.method, behaviour }
    }
}

/// Whether some axiom of a method puts a token, other than by putting back what it has taken.
fn writes_a_token(spec: &Spec, method: MethodId) -> bool {
    spec.methods[method].axioms.iter().any(|&axiom| {
        let axiom = &spec.axioms[axiom];
        let was_taken = |put: &Arc| {
            axiom.pre.iter().any(|taken| taken.place == put.place && taken.token.same(&put.token))
        };
        !axiom.post.iter().all(was_taken)
    })
}

/// The way in which a call fires in a state, if it does.
fn effect(model: &Model, state: &State, made: &MadeCall) -> Option<Behaviour> {
    let mut engine = model.engine();
    engine.probing = true;
    let outcome = engine.step(state, &made.call).ok()?;
    let axiom = *outcome.firings.first()?.fired.first()?;

    let mut branches = Vec::new();
    let mut attempts = outcome.attempts.iter();
    if let Some(attempt) =
        attempts.find(|attempt| attempt.axiom == axiom && attempt.missed.is_none())
    {
        for mark in &attempt.marks {
            if let DecisionMark::Case { site, truth } = mark
                && model.spec.axioms[axiom].span.contains(*site)
            {
                branches.push((*site, *truth));
            }
        }
    }
    Some(Behaviour::Effect { axiom, branches })
}
