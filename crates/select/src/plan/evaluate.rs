//! Evaluates the plan's calls on the concrete step, and copes with those that have no answer.
//!
//! A call *runs away* if it passes a limit of evaluation. On small values that is a fault of the
//! specification, and ends the plan. On large ones it is to be expected, of a unary recursion for
//! example, so the plan leaves the call out and goes on with small numbers.

use pertinent_semantics::{Added, CallOutcome, Run, Situation, State, Stop};
use pertinent_spec::Value;
use tracing::debug;

use super::Planner;
use crate::calls::OpenCall;

/// The calls that may run away before the search for goals stops. Each has cost a full limit of
/// steps, so few can be afforded, but the first ones only teach the plan to use small numbers.
pub(super) const RUNAWAYS: usize = 20;

/// Numbers up to this size, and tests of up to this many calls, do not excuse a runaway. It covers
/// the single digits that a cautious picker draws, and their near neighbours.
pub(super) const SMALL_NUMBER: i128 = 12;

/// A state with at least this many parts is large, and excuses a runaway. A test of a few small
/// calls seldom builds one.
const LARGE_STATE: usize = 1_000;

/// The work of a step apart from the equations that it applies. It stands for matching and copying
/// tokens, so that a specification with no equations still uses up a budget of work.
pub(super) const WORK_PER_STEP: u64 = 6;

impl Planner<'_, '_> {
    /// The outcome of a call in a state, counted as work.
    pub(super) fn outcome(&mut self, state: &State, call: &OpenCall) -> Run<CallOutcome> {
        self.outcome_with(state, call, Probing::Off)
    }

    pub(super) fn outcome_with(
        &mut self,
        state: &State,
        call: &OpenCall,
        probing: Probing,
    ) -> Run<CallOutcome> {
        self.engine.refuel();
        self.engine.probing = probing == Probing::On;
        self.engine.keeps_to_contracts = true;
        let outcome = self.engine.step(state, call);
        self.work += WORK_PER_STEP + self.engine.spent();

        // An engine that has stopped in the middle of a step is not fit for another.
        if outcome.is_err() {
            self.engine = self.model.engine();
        }
        outcome
    }

    /// The outcome of one more call of a draft, or `None` if the specification has no answer for it
    /// and the plan can do without it.
    pub(super) fn answer(
        &mut self,
        draft: &Situation,
        call: &OpenCall,
    ) -> Run<Option<CallOutcome>> {
        self.answer_with(draft, call, Probing::Off)
    }

    pub(super) fn answer_with(
        &mut self,
        draft: &Situation,
        call: &OpenCall,
        probing: Probing,
    ) -> Run<Option<CallOutcome>> {
        let stop = match self.outcome_with(&draft.state, call, probing) {
            Ok(outcome) => {
                // Measuring states takes time, so it is done only after a costly step.
                let was_costly = self.engine.spent() > LARGE_STATE as u64;
                if was_costly && grows_large_state(&draft.state, &outcome) {
                    return Ok(None);
                }
                return Ok(Some(outcome));
            }
            Err(stop) => stop,
        };

        if stop.is_runaway() {
            self.runaways += 1;
            if has_only_small_values(draft, call) || matches!(*stop, Stop::Restless { .. }) {
                return Err(stop);
            }
            debug!(runaways = self.runaways, "a call passed a limit; keeping to small numbers");
            self.picker.cautious = true;
        }
        self.selection.leave_unanswered(stop.diagnostic());
        Ok(None)
    }

    /// Adds a call to a draft, with any of the firings of its outcome.
    pub(super) fn add_outcome(
        &mut self,
        draft: &mut Situation,
        call: &OpenCall,
        outcome: CallOutcome,
    ) -> Run<Added> {
        draft.add(self.model, call, outcome, &mut self.picker, |_| 0)
    }

    /// Evaluates a call and adds it to a draft, whether it fires or is refused.
    pub(super) fn add_call(&mut self, draft: &mut Situation, call: &OpenCall) -> Run<Added> {
        match self.answer(draft, call)? {
            Some(outcome) => self.add_outcome(draft, call, outcome),
            None => Ok(Added::Omitted),
        }
    }
}

/// Whether an outcome also records each attempt at an axiom, with the comparisons that it made.
/// That shows which goals a call reaches, but makes the step slower.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Probing {
    On,
    Off,
}

impl Probing {
    pub(super) fn when(is_needed: bool) -> Probing {
        if is_needed { Probing::On } else { Probing::Off }
    }
}

/// The number of parts in a state's tokens, counted no further than `most`.
pub(super) fn state_size(state: &State, most: usize) -> usize {
    Value::size(state.tokens().iter().map(|token| &token.value), most)
}

/// Is a draft short and its state small, and do it and one more call have only small numbers?
fn has_only_small_values(draft: &Situation, call: &OpenCall) -> bool {
    let earlier = draft.calls.iter().flat_map(|(call, _)| &call.arguments);
    let mut numbers = earlier.chain(call.arguments.iter().flatten()).filter_map(Value::as_i128);
    draft.calls.len() <= SMALL_NUMBER as usize
        && state_size(&draft.state, LARGE_STATE) < LARGE_STATE
        && numbers.all(|number| number.abs() <= SMALL_NUMBER)
}

/// Does a call add much to a state that is large already? Repeated, that would soon take all the
/// time there is.
fn grows_large_state(state: &State, outcome: &CallOutcome) -> bool {
    let before = state_size(state, 100 * LARGE_STATE);
    let much_larger = before + LARGE_STATE;
    let mut states_after = outcome.firings.iter().map(|firing| &firing.state);
    before >= LARGE_STATE && states_after.any(|after| state_size(after, much_larger) == much_larger)
}
