//! Makes one more call on the live objects, and decides what follows from its outcome.
//!
//! The outcome teaches the chooser which guesses fit, is judged by the contracts that hold of any
//! call, and decides whether the call stays in the sequence. A *behaviour* is a class of calls that
//! is worth one regression test, such as "`pop` raised `IndexError`". Each gets a *sample*, which
//! is the shortest sequence that has shown it.

use std::hash::{BuildHasher, Hash};
use std::slice;

use pertinent_binding::protocol::ExceptionKind;
use pertinent_syntax::{Code, Diagnostic};
use rustc_hash::FxBuildHasher;
use serde_json::Value as Json;

use crate::call::{Subsequence, followed_by, has_guesses};
use crate::case::ContractCase;
use crate::contract::ContractRule;
use crate::divergence::diverges;
use crate::explorer::{Explorer, LiveObject, Novelty, StalledSequence};
use crate::usage::StateChange;
use crate::{
    Batch, BatchResult, CLASS, CallEnding, Contract, ContractRole, ExploredCall, ExploredReply,
    Fallible,
};

/// Only so many behaviours get a sample, which bounds the size of a file of regression tests.
const MOST_SAMPLES: usize = 600;

/// A call that has just been made on the live objects.
struct MadeCall {
    call: ExploredCall,
    /// The handles that were looked at: those that the call has used, and last that of its result.
    touched: Vec<usize>,
    run: BatchResult,
    /// What it has done to the objects that it used.
    change: StateChange,
}

impl MadeCall {
    fn reply(&self) -> &ExploredReply {
        &self.run.replies[0]
    }

    /// Could the call be made, with no exception that speaks of a wrong type?
    fn fits(&self) -> bool {
        let reply = self.reply();
        !matches!(reply.exception_kind(), Some(ExceptionKind::Type | ExceptionKind::Null))
            && !matches!(reply.outcome, CallEnding::Absent)
    }

    fn may_have_changed(&self) -> bool {
        self.change != StateChange::Unchanged
    }

    fn has_new_branch(&self) -> bool {
        self.reply().reached > 0
    }

    fn has_large_object(&self) -> bool {
        self.run.states.iter().flatten().any(|state| state.large)
    }
}

/// A few classes of outcomes, each of which is worth a test of its own: each type of exception,
/// each sign of a number, and collections of no, one and several items.
fn outcome_class(reply: &ExploredReply) -> String {
    match &reply.outcome {
        CallEnding::Raised(raised) => raised.r#type.clone(),
        CallEnding::Returned(Json::Number(_)) => reply.sign().unwrap_or(0).to_string(),
        CallEnding::Returned(Json::String(text)) if text.is_empty() => "no text".to_owned(),
        CallEnding::Returned(Json::String(_)) => "text".to_owned(),
        CallEnding::Returned(view @ (Json::Null | Json::Bool(_))) => view.to_string(),
        CallEnding::Returned(_) => format!("{:?}", reply.item_count().map(|count| count.min(2))),
        _ => String::new(),
    }
}

impl Explorer<'_, '_> {
    /// Makes a call after the live ones. If it has made or changed an object, it joins them.
    pub fn extend_with(&mut self, call: ExploredCall) -> Fallible<()> {
        let before = self.live.calls.clone();
        let made = self.make(call)?;
        self.usage[made.call.operation].note(&made.call, made.reply(), made.change);
        self.teach_chooser(&made);

        let can_go_on = self.judge(&before, &made.call, &made.run, 0)? && !made.has_large_object();
        let is_new_behaviour = self.sample_behaviours(&made) || made.has_new_branch();

        match made.reply().view() {
            Some(view) if can_go_on => self.chooser.values.remember_result(view),
            _ => return self.discard(&made, can_go_on),
        }

        let new_object = self.object_from(&made);
        // A call that seems to change nothing may fill a cache, so now and then it stays.
        if !made.may_have_changed() && new_object.is_none() && !self.picker.one_in(10) {
            if is_new_behaviour && !before.is_empty() {
                self.keep(Novelty::Behaviour);
            }
            return Ok(());
        }

        self.live.objects.extend(new_object);
        let to_probe = self.update_objects(&made);
        self.live.calls.push(made.call);

        let mut has_new_state = false;
        for object in to_probe {
            has_new_state |= self.probe(&object, is_new_behaviour)?;
        }
        if is_new_behaviour {
            self.keep(Novelty::Behaviour);
        } else if has_new_state {
            self.keep(Novelty::State);
        }
        Ok(())
    }

    fn make(&mut self, call: ExploredCall) -> Fallible<MadeCall> {
        let first = self.live.calls.len();
        let touched: Vec<usize> = call.handles().chain([first]).collect();
        let calls = slice::from_ref(&call);
        let run = self.runner.play(Batch { first, calls, look: &touched, ..Batch::default() })?;

        let used = &touched[..touched.len() - 1];
        let change = self.change_of_objects(used, &run);
        Ok(MadeCall { call, touched, run, change })
    }

    /// Compares the digests of some live objects with those that a run has seen of them. The first
    /// object that has changed, or that cannot be seen, decides.
    fn change_of_objects(&self, handles: &[usize], run: &BatchResult) -> StateChange {
        for (index, &handle) in handles.iter().enumerate() {
            let object = self.live.objects.iter().find(|object| object.handle == handle);
            match (object.and_then(|object| object.digest.as_ref()), run.digest(index)) {
                (Some(before), Some(after)) if before == after => {}
                (Some(_), Some(_)) => return StateChange::Changed,
                _ => return StateChange::Unknown,
            }
        }
        StateChange::Unchanged
    }

    fn teach_chooser(&mut self, made: &MadeCall) {
        let survey = &self.runner.survey;
        let fits = made.fits();
        let has_fitted_before = self.chooser.has_fitted(made.call.operation);

        // A wrong type that a constructor has taken shows only in later calls on its object. Such
        // a call speaks for the constructor if it does some work, and against it if the same
        // operation has worked on other objects.
        if let Some(receiver) = made.call.receiver {
            let is_telling = if fits { made.may_have_changed() } else { has_fitted_before };
            let times = if is_telling { 1 } else { 0 };
            self.chooser.learn(survey, &self.live.calls[receiver], fits, times);
        }

        let times = if fits && made.has_new_branch() { 4 } else { 1 };
        self.chooser.learn(survey, &made.call, fits, times);

        if !fits && has_fitted_before {
            self.misfits += 1;
        }
    }

    /// Keeps samples of what a call has done. Returns whether its kind of outcome is new.
    fn sample_behaviours(&mut self, made: &MadeCall) -> bool {
        let (call, reply) = (&made.call, made.reply());
        let ran_out = reply.exception_kind() == Some(ExceptionKind::Resource);
        if !made.fits() || ran_out || reply.is_fatal() {
            return false;
        }

        let outcome = (call.operation, outcome_class(reply), made.change, call.arguments.len());
        let is_new = self.sample(outcome, call);

        // A change is also worth a test after each operation that its object may have had last.
        if made.may_have_changed() && reply.has_returned() {
            let previous =
                self.live.calls.iter().rfind(|earlier| earlier.receiver == call.receiver);
            self.sample((previous.map(|previous| previous.operation), call.operation), call);
        }
        is_new
    }

    /// Keeps the live sequence and a call as the sample of a behaviour, unless it has a shorter
    /// one. Returns whether the behaviour is new.
    fn sample(&mut self, behaviour: impl Hash, call: &ExploredCall) -> bool {
        let next = self.samples.len();
        let position = *self.behaviours.entry(FxBuildHasher.hash_one(behaviour)).or_insert(next);
        let live = &self.live.calls;
        let sample = || Subsequence::connected_to(&followed_by(live, call), live.len()).calls;

        if position == next && next < MOST_SAMPLES {
            self.samples.push(sample());
            return true;
        }
        if let Some(known) = self.samples.get_mut(position)
            && known.len() > live.len() + 1
        {
            *known = sample();
        }
        false
    }

    /// Goes on without a call that has not returned, or that the sequence cannot go on from.
    fn discard(&mut self, made: &MadeCall, can_go_on: bool) -> Fallible<()> {
        let has_refused = made.reply().raised().is_some();
        if has_refused && can_go_on && made.may_have_changed() && !self.is_stale {
            self.observe_after_refusal(&made.call)?;
        }
        // The state in which a new refusal came is worth going on from.
        if made.has_new_branch() && !self.live.calls.is_empty() {
            self.keep(Novelty::Behaviour);
        }
        self.is_stale |= made.may_have_changed() || !can_go_on;
        Ok(())
    }

    /// The call's result as a live object, if it is a new one and there is room for it.
    fn object_from(&self, made: &MadeCall) -> Option<LiveObject> {
        let is_collaborator = made.call.builds_collaborator(&self.runner.survey);
        if made.reply().same.is_some() || !self.has_room(is_collaborator) {
            return None;
        }
        Some(LiveObject {
            handle: self.live.calls.len(),
            r#type: made.reply().r#type?,
            digest: None,
            is_frozen: false,
            is_collaborator,
        })
    }

    /// Notes the states of the objects that a call has touched. Returns the objects to probe: those
    /// in a new state, and the call's receiver or result if its state cannot be seen.
    fn update_objects(&mut self, made: &MadeCall) -> Vec<LiveObject> {
        let survey = &self.runner.survey;
        let result_handle = self.live.calls.len();
        // A comparison does not keep its argument, but any other operation may.
        let may_keep_arguments = survey.operations[made.call.operation].protocol.is_none();

        let mut to_probe = Vec::new();
        for object in &mut self.live.objects {
            let Some(index) = made.touched.iter().position(|&handle| handle == object.handle)
            else {
                continue;
            };
            object.digest = made.run.digest(index).cloned();

            let is_argument =
                made.call.receiver != Some(object.handle) && object.handle != result_handle;
            if is_argument && may_keep_arguments {
                let mut hashes = survey.operations_with(object.r#type, ContractRole::Hash);
                object.is_frozen |= hashes.next().is_some();
            }

            // A collaborator is not probed, and its states are no progress.
            if object.is_collaborator {
                continue;
            }
            let needs_probe = match &object.digest {
                Some(digest) => self.states.insert(FxBuildHasher.hash_one((object.r#type, digest))),
                None => !is_argument,
            };
            if needs_probe {
                to_probe.push(object.clone());
            }
        }
        to_probe
    }

    /// Looks into calls that seem to break a rule. `last_reply` is what the last of them did.
    pub fn suspect(
        &mut self,
        rule: ContractRule,
        set_up: &[ExploredCall],
        rule_calls: &[ExploredCall],
        last_reply: &ExploredReply,
    ) -> Fallible<()> {
        let case = ContractCase { rule, calls: [set_up, rule_calls].concat() };
        let has_run_calls = self.violations.investigate(self.runner, case, last_reply)?;
        self.is_stale |= has_run_calls;
        Ok(())
    }

    /// Judges one call by the contracts that hold of any call. Its replies are at `index` in `run`,
    /// and `before` is the sequence that led to it. Returns whether the program and the reference
    /// can go on from it.
    pub fn judge(
        &mut self,
        before: &[ExploredCall],
        call: &ExploredCall,
        run: &BatchResult,
        index: usize,
    ) -> Fallible<bool> {
        let reply = &run.replies[index];
        self.judge_reply(before, call, reply)?;
        match run.references.get(index) {
            Some(reference) => self.compare_with_reference(before, call, reply, reference),
            None => Ok(true),
        }
    }

    fn judge_reply(
        &mut self,
        before: &[ExploredCall],
        call: &ExploredCall,
        reply: &ExploredReply,
    ) -> Fallible<()> {
        let operation = self.operation(call.operation);
        let contract = match operation.protocol {
            _ if reply.is_fatal() => Contract::Crash,
            Some(ContractRole::Invariant) => Contract::Invariant,
            Some(ContractRole::Hash) => Contract::HashReturns,
            Some(ContractRole::Show) => Contract::PrintReturns,
            _ => Contract::Null,
        };
        if contract == Contract::Invariant {
            check_invariant_is_well_formed(&operation.name, reply)?;
        }

        // Another class is blamed only for a crash.
        let is_judged = operation.owner == CLASS || reply.is_fatal();
        let rule = ContractRule::Call(contract);
        if is_judged && rule.is_broken_by(&[reply]) {
            if let Some(raised) = reply.raised()
                && self.suspect_exceptions.iter().all(|known| known.place != raised.place)
            {
                self.suspect_exceptions.push(raised.clone());
            }
            self.suspect(rule, before, slice::from_ref(call), reply)?;
        } else if reply.is_fatal() {
            self.note_stall(before, call, reply);
        } else if reply.has_returned() {
            self.violations.note_success(before, call);
        }
        Ok(())
    }

    /// Keeps the first stall of each operation.
    fn note_stall(&mut self, before: &[ExploredCall], call: &ExploredCall, reply: &ExploredReply) {
        let mut stalled_calls = self.stalled.iter().filter_map(|stalled| stalled.calls.last());
        if stalled_calls.all(|stalled| stalled.operation != call.operation) {
            let calls = followed_by(before, call);
            self.stalled.push(StalledSequence { calls, reply: reply.clone() });
        }
    }

    /// Returns whether the program and the reference can go on from the call.
    fn compare_with_reference(
        &mut self,
        before: &[ExploredCall],
        call: &ExploredCall,
        reply: &ExploredReply,
        reference: &ExploredReply,
    ) -> Fallible<bool> {
        // The reference's stall is not the program's fault, but would cost as much each time.
        if reference.is_fatal() && !reply.is_fatal() {
            self.usage[call.operation].stalls += 1;
        }

        let operation = self.operation(call.operation);
        let is_guessed = has_guesses(before) || !call.guesses.is_empty();
        if diverges(operation, is_guessed, reply, reference) {
            let rule = ContractRule::Call(Contract::Against);
            self.suspect(rule, before, slice::from_ref(call), reply)?;
            return Ok(false);
        }

        // The reference has no invariants, so it is absent from those calls.
        let is_invariant = operation.protocol == Some(ContractRole::Invariant);
        Ok(is_invariant || reply.has_returned() == reference.has_returned())
    }
}

/// An invariant that names what does not exist is the user's mistake, and no fault of the class.
fn check_invariant_is_well_formed(invariant: &str, reply: &ExploredReply) -> Fallible<()> {
    match reply.raised() {
        Some(raised) if raised.kind == ExceptionKind::Slip => {
            let message =
                format!("the invariant `{invariant}` raised {}: {}", raised.r#type, raised.message);
            let help = "it can name `$self`, the class and what is built in";
            Err(Diagnostic::new(Code::Input, None, message).help(help))
        }
        _ => Ok(()),
    }
}
