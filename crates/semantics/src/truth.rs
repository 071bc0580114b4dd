//! The truth of a ground formula: `<e> f` holds if some firing of `e` leads to a state in which `f`
//! holds.
//!
//! A formula is never found false if some firings were not tried. That gives a stop instead.

use pertinent_spec::{Synchronisation, deep};
use pertinent_syntax::formula::{Formula, Then};
use rustc_hash::FxHashSet;

use crate::{Event, Model, Run, State, Stop, limits};

impl<'m> Model<'m> {
    /// Whether the specification satisfies a formula from its start.
    pub fn satisfies(&'m self, formula: &Formula<Event>) -> Run<bool> {
        self.holds_in_some(self.engine().start()?, formula)
    }

    /// Whether a formula holds in at least one of `states`.
    pub fn holds_in_some(&'m self, mut states: Vec<State>, formula: &Formula<Event>) -> Run<bool> {
        let mut complete = true;
        for event in &formula.events {
            let mut next = Vec::new();
            for state in &states {
                complete &= self.successors(state, event, &mut next)?;
            }

            if next.len() > 1 {
                let mut seen = FxHashSet::default();
                next.retain(|state| seen.insert(state.clone()));
            }
            if next.len() > limits::STATES {
                let method = &self.spec.methods[event.calls()[0].method];
                let limit = limits::STATES as u64;
                return Err(Stop::limit(
                    "possible states",
                    limit,
                    method.name.clone(),
                    method.span,
                ));
            }
            states = next;
        }

        let holds = match &formula.then {
            _ if states.is_empty() => false,
            Then::True => true,
            Then::Not(negated) => self.fails_in_some(states, negated)?,
            Then::And(conjuncts) => self.all_hold_in_some(states, conjuncts)?,
        };
        if !holds && !complete {
            return Err(Box::new(Stop::TooManyChoices));
        }
        Ok(holds)
    }

    fn fails_in_some(&'m self, states: Vec<State>, formula: &Formula<Event>) -> Run<bool> {
        for state in states {
            if !deep(|| self.holds_in_some(vec![state], formula))? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether there is one state in which all the `conjuncts` hold.
    fn all_hold_in_some(
        &'m self,
        mut states: Vec<State>,
        conjuncts: &[Formula<Event>],
    ) -> Run<bool> {
        let Some((last, earlier)) = conjuncts.split_last() else { return Ok(true) };
        for conjunct in earlier {
            for state in std::mem::take(&mut states) {
                if deep(|| self.holds_in_some(vec![state.clone()], conjunct))? {
                    states.push(state);
                }
            }
        }
        // The last conjunct is the long one, so it goes on from all the remaining states at once.
        deep(|| self.holds_in_some(states, last))
    }

    /// Adds the states after an event to `out`, and returns whether there are no others.
    fn successors(&'m self, state: &State, event: &Event, out: &mut Vec<State>) -> Run<bool> {
        if let Synchronisation::Call(call) = event {
            let outcome = self.perform(state, call)?;
            if let Some(stop) = outcome.stop {
                return Err(stop);
            }
            out.extend(outcome.firings.into_iter().map(|firing| firing.state));
            return Ok(outcome.complete);
        }

        let all_given = event.map(|call| call.map(|_, value| Some(value.clone())));
        let mut engine = self.engine();
        out.extend(engine.compound_step(state, &all_given)?);
        Ok(!engine.partial)
    }
}
