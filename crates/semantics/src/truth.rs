//! The truth of a ground formula: `<e> f` holds if some firing of `e` leads to a state where `f` does.

use pertinent_spec::{Synchronisation, deep};
use pertinent_syntax::formula::{Formula, Then};
use rustc_hash::FxHashSet;

use crate::engine::limit;
use crate::{Event, Model, Run, State, Stop, limits};

impl<'m> Model<'m> {
    /// Does the specification satisfy a formula from its start?
    pub fn satisfies(&'m self, formula: &Formula<Event>) -> Run<bool> {
        self.holds_in_some(self.engine().start()?, formula)
    }

    pub fn holds_in_some(&'m self, mut states: Vec<State>, formula: &Formula<Event>) -> Run<bool> {
        let mut complete = true;
        for event in &formula.events {
            let (mut next, mut seen) = (Vec::new(), FxHashSet::default());
            for state in &states {
                complete &= self.successors(state, event, &mut next)?;
            }
            if next.len() > 1 {
                next.retain(|state| seen.insert(state.clone()));
            }
            if next.len() > limits::STATES {
                let method = &self.spec.methods[event.calls()[0].method];
                return Err(limit(
                    "possible states",
                    limits::STATES as u64,
                    (method.name.clone(), method.span),
                ));
            }
            states = next;
        }
        let holds = |states, inner| deep(|| self.holds_in_some(states, inner));
        let truth = match &formula.then {
            _ if states.is_empty() => false,
            Then::True => true,
            Then::Not(inner) => !states
                .into_iter()
                .map(|state| holds(vec![state], inner))
                .find(|truth| *truth != Ok(true))
                .unwrap_or(Ok(true))?,
            Then::And(branches) => {
                // All conjuncts must hold in one state. The last, which is the long one, goes on from all such.
                let Some((last, others)) = branches.split_last() else { return Ok(true) };
                for branch in others {
                    let kept = states.into_iter().filter_map(|state| {
                        holds(vec![state.clone()], branch)
                            .map(|truth| truth.then_some(state))
                            .transpose()
                    });
                    states = kept.collect::<Run<_>>()?;
                }
                holds(states, last)?
            }
        };
        if truth {
            return Ok(true);
        }
        if complete { Ok(false) } else { Err(Box::new(Stop::TooManyChoices)) }
    }

    /// Adds the states after an event, and returns whether they are all there are.
    fn successors(&'m self, state: &State, event: &Event, out: &mut Vec<State>) -> Run<bool> {
        if let Synchronisation::Call(call) = event {
            let outcome = self.perform(state, call)?;
            if let Some(stop) = outcome.stop {
                return Err(stop);
            }
            out.extend(outcome.firings.into_iter().map(|firing| firing.state));
            return Ok(outcome.complete);
        }
        let mut engine = self.engine();
        out.extend(
            engine.compound_step(
                state,
                &event.map(|call| call.map(|_, value| Some(value.clone()))),
            )?,
        );
        Ok(!engine.partial)
    }
}
