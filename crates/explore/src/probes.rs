//! Checks the contracts of one object, when it comes to a new state.
//!
//! A *probe* is a few calls that are made after the live sequence, and do not join it. All the
//! probes of one object go to the driver in one batch. An *observer* is an operation that tells of
//! an object without changing it.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use crate::arguments::weighted;
use crate::call::followed_by;
use crate::contract::ContractRule;
use crate::explorer::{Explorer, LiveObject};
use crate::{
    Batch, BatchResult, CLASS, Contract, ContractRole, ExploredCall, ExploredReply, Fallible,
};

/// So many states are all checked. After that only some are, unless they come of a new behaviour,
/// since the probes of one state take many calls from the search.
const STATES_CHECKED_IN_FULL: usize = 150;
/// The most observers that compare one state with the reference's. A class may have dozens.
const MOST_OBSERVERS: usize = 6;

struct Probe {
    /// The rule that the calls are for. Each call is also judged as any call is.
    rule: Option<ContractRule>,
    /// Their results have the handles that follow those of the live sequence.
    calls: Vec<ExploredCall>,
}

impl Probe {
    fn of_rule(rule: ContractRule, calls: Vec<ExploredCall>) -> Probe {
        Probe { rule: Some(rule), calls }
    }

    /// One call with no argument, on the object with a handle.
    fn single(operation: usize, handle: usize) -> Probe {
        Probe { rule: None, calls: vec![ExploredCall::on(operation, handle, &[])] }
    }

    fn singles(operations: &[usize], handle: usize) -> Vec<Probe> {
        operations.iter().map(|&operation| Probe::single(operation, handle)).collect()
    }
}

impl Explorer<'_, '_> {
    /// Checks an object whose state is new, or cannot be seen. Returns whether the state is new.
    pub fn probe(&mut self, object: &LiveObject, is_new_behaviour: bool) -> Fallible<bool> {
        // A state that the driver cannot see is known by what all the observers give.
        let is_hidden = object.digest.is_none();
        let observers = if is_hidden {
            self.observers(object.r#type)
        } else {
            self.observers_for_reference(object.r#type)
        };

        let mut probes = Probe::singles(&observers, object.handle);
        if object.r#type == CLASS {
            let is_early = self.states.len() < STATES_CHECKED_IN_FULL;
            if is_new_behaviour || is_early || self.picker.one_in(4) {
                probes.extend(self.contract_probes(object.handle));
            }
            // The invariants come last, since a reference has none and stops there.
            let invariants = self.operations_with(ContractRole::Invariant);
            probes.extend(Probe::singles(&invariants, object.handle));
        }

        let run = if !probes.is_empty() && self.refresh()? {
            self.run_probes(&self.live.calls.clone(), &probes, &[object.handle])?
        } else {
            None
        };
        let Some(run) = run else {
            // With nothing to tell hidden states apart, some of them are taken for new.
            return Ok(!is_hidden || self.picker.one_in(4));
        };

        // Observing may have changed the object, as it does a cache, and so may changing a copy.
        self.is_stale |= run.digest(0) != object.digest.as_ref();

        if !is_hidden {
            return Ok(true);
        }
        let observed = run.replies[..observers.len()].iter();
        let views: Vec<Option<String>> =
            observed.map(|reply| reply.view().map(ToString::to_string)).collect();
        Ok(self.states.insert(FxBuildHasher.hash_one((object.r#type, views))))
    }

    /// Compares what a refused call has left behind with the reference, and checks the invariants.
    pub fn observe_after_refusal(&mut self, call: &ExploredCall) -> Fallible<()> {
        let Some(receiver) = call.receiver else { return Ok(()) };
        let owner = self.operation(call.operation).owner;

        let mut operations = self.observers_for_reference(owner);
        if owner == CLASS {
            operations.extend(self.operations_with(ContractRole::Invariant));
        }
        let before = followed_by(&self.live.calls, call);
        self.run_probes(&before, &Probe::singles(&operations, receiver), &[])?;
        Ok(())
    }

    /// Some observers by which to compare an object with the reference's, if there is a reference.
    fn observers_for_reference(&mut self, owner: usize) -> Vec<usize> {
        if !self.runner.has_reference() {
            return Vec::new();
        }

        let mut observers = self.observers(owner);
        while observers.len() > MOST_OBSERVERS {
            let first = self.picker.below(observers.len());
            let second = self.picker.below(observers.len());
            // What iterates or counts shows the most, so it is the last to go.
            let shows_much = |index: usize| self.operation(observers[index]).protocol.is_some();
            let dropped = if shows_much(first) && !shows_much(second) { second } else { first };
            observers.remove(dropped);
        }
        observers
    }

    /// The probes for each contract that is about one object of the class.
    fn contract_probes(&mut self, handle: usize) -> Vec<Probe> {
        let mut probes = Probe::singles(&self.operations_with(ContractRole::Hash), handle);
        probes.extend(Probe::singles(&self.operations_with(ContractRole::Show), handle));

        for equals in self.operations_with(ContractRole::Equals) {
            let with_itself = ExploredCall::on(equals, handle, &[handle]);
            probes.push(Probe::of_rule(ContractRule::Call(Contract::Reflexive), vec![with_itself]));
        }
        probes.extend(self.length_probe(handle));
        probes.extend(self.copy_probes(handle));

        probes
            .retain(|probe| probe.rule.is_none_or(|rule| self.violations.checks(rule.contract())));
        probes
    }

    fn length_probe(&self, handle: usize) -> Option<Probe> {
        let mut operations = self.operations_with(ContractRole::Length);
        operations.extend(self.operations_with(ContractRole::Size));
        let lengths = operations.len();
        if lengths == 0 {
            return None;
        }

        operations.push(*self.operations_with(ContractRole::Items).first()?);
        let calls =
            operations.into_iter().map(|operation| ExploredCall::on(operation, handle, &[]));
        Some(Probe::of_rule(ContractRule::Length(lengths), calls.collect()))
    }

    /// The probes of one way to copy the object. Each starts by making a copy of its own.
    fn copy_probes(&mut self, original: usize) -> Vec<Probe> {
        let mut probes = Vec::new();
        let copiers = self.operations_with(ContractRole::Copy);
        let Some(&copier) = self.picker.one_of(&copiers) else { return probes };
        let make_copy = || ExploredCall::on(copier, original, &[]);
        let copy = self.live.calls.len();

        let equals = self.operations_with(ContractRole::Equals).first().copied();
        if let Some(equals) = equals {
            let calls = vec![make_copy(), ExploredCall::on(equals, copy, &[original])];
            probes.push(Probe::of_rule(ContractRule::CopyEqual, calls));
        }

        let observers = self.observers(CLASS);
        let Some(&observer) = self.picker.one_of(&observers) else { return probes };
        let observe = |handle| ExploredCall::on(observer, handle, &[]);

        // Any other observer may rightly tell a copy from its original, as an id does.
        let shows_content = matches!(
            self.operation(observer).protocol,
            Some(ContractRole::Items | ContractRole::Length)
        );
        if equals.is_none() && shows_content {
            let calls = vec![make_copy(), observe(original), observe(original), observe(copy)];
            probes.push(Probe::of_rule(ContractRule::CopyAlike, calls));
        }

        // A copy rightly shares the objects that its original was given.
        let may_share = self.live.calls.iter().any(ExploredCall::passes_object);
        if let Some(change) = self.changing_call(copy)
            && !may_share
        {
            let calls =
                vec![make_copy(), observe(original), observe(original), change, observe(original)];
            probes.push(Probe::of_rule(ContractRule::CopyIndependent, calls));
        }
        probes
    }

    /// A call that is likely to change an object of the class, and that needs no other object.
    fn changing_call(&mut self, handle: usize) -> Option<ExploredCall> {
        let weight = |position: usize| {
            let operation = self.operation(position);
            let is_method = operation.owner == CLASS && operation.has_receiver();
            if !is_method || operation.protocol.is_some() || !self.may_call(position) {
                return 0;
            }
            let usage = &self.usage[position];
            1 + 64 * usage.changes / (usage.calls + 1)
        };
        let weights: Vec<usize> = (0..self.usage.len()).map(weight).collect();
        let operation = weighted(&mut self.picker, &weights)?;

        let survey = &self.runner.survey;
        self.chooser.call(survey, operation, Some(handle), &mut self.picker, &mut |_, _| None)
    }

    /// Makes the calls of some probes after the sequence `before`, and judges them. Returns `None`
    /// if there are no probes, or not enough calls left.
    fn run_probes(
        &mut self,
        before: &[ExploredCall],
        probes: &[Probe],
        look: &[usize],
    ) -> Fallible<Option<BatchResult>> {
        let first = before.len();
        let mut calls = Vec::new();
        for probe in probes {
            // A probe's own results come after those of the earlier probes.
            let shift = calls.len();
            let shifted = |handle| if handle < first { handle } else { handle + shift };
            calls.extend(probe.calls.iter().map(|call| call.renumbered(shifted)));
        }
        if calls.is_empty() || !self.affords(calls.len()) {
            return Ok(None);
        }

        let run = self.runner.play(Batch { first, calls: &calls, look, ..Batch::default() })?;
        let mut start = 0;
        for probe in probes {
            self.judge_probe(before, probe, &run, start)?;
            start += probe.calls.len();
        }
        Ok(Some(run))
    }

    /// Judges each call of a probe, and then its rule. Its replies begin at `start` in `run`.
    fn judge_probe(
        &mut self,
        before: &[ExploredCall],
        probe: &Probe,
        run: &BatchResult,
        start: usize,
    ) -> Fallible<()> {
        let replies: Vec<&ExploredReply> =
            run.replies[start..start + probe.calls.len()].iter().collect();
        for (index, call) in probe.calls.iter().enumerate() {
            self.usage[call.operation].note_stall(replies[index]);
            // Most probes have one call, and need no copy of the sequence.
            let can_go_on = if index == 0 {
                self.judge(before, call, run, start)?
            } else {
                self.judge(&[before, &probe.calls[..index]].concat(), call, run, start + index)?
            };
            self.is_stale |= !can_go_on;
        }

        let (Some(rule), Some(last_reply)) = (probe.rule, replies.last()) else { return Ok(()) };
        if rule.is_broken_by(&replies) {
            self.suspect(rule, before, &probe.calls, last_reply)?;
        } else if let (ContractRule::Length(_), Some(count)) = (rule, last_reply.item_count()) {
            self.violations.note_right_length(count);
        }
        Ok(())
    }
}
