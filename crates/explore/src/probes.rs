//! The contracts of one object, which are checked when it comes to a new state.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use crate::arguments::weighted;
use crate::contract::{Rule, count};
use crate::explorer::{Explorer, Object};
use crate::stage::{Played, Tried};
use crate::survey::CLASS;
use crate::{Call, Contract, Protocol};

/// States after which only some are checked, unless they come of a new behaviour.
const THOROUGH: usize = 150;
/// Observers that are called on one state.
const OBSERVERS: usize = 6;

/// Calls to make after the live ones, with the rule that they are for. Their own slots follow the live ones.
type Probe = (Option<Rule>, Vec<Call>);

impl Explorer<'_, '_> {
    /// Makes the calls of some probes in one exchange, and looks into each that breaks its rule. Returns `None` if
    /// there are not enough calls left.
    fn run_probes(
        &mut self,
        before: &[Call],
        probes: &[Probe],
        look: &[usize],
    ) -> Tried<Option<Played>> {
        let (start, mut calls) = (before.len(), Vec::new());
        for (_, own) in probes {
            let shift = calls.len();
            calls.extend(own.iter().map(|call| {
                call.renumbered(|slot| if slot < start { slot } else { slot + shift })
            }));
        }
        if calls.is_empty() || !self.affords(calls.len()) {
            return Ok(None);
        }
        let (played, mut first) = (self.stage.play(start, &calls, look)?, 0);
        for (rule, own) in probes {
            let replies = &played.replies[first..first + own.len()];
            for (at, (call, reply)) in own.iter().zip(replies).enumerate() {
                self.usage[call.operation].stalls += usize::from(reply.is_fatal());
                let extended;
                let before = if at == 0 {
                    before
                } else {
                    extended = [before, &own[..at]].concat();
                    &extended
                };
                self.is_stale |= !self.judge(before, call, &played, first + at)?;
            }
            match (rule, replies) {
                (Some(rule), [.., last]) if rule.is_broken_by(&Vec::from_iter(replies)) => {
                    self.suspect(*rule, before, own, last)?
                }
                (Some(Rule::Length(_)), [.., items]) => {
                    self.findings.agreed.extend(items.view().and_then(count))
                }
                _ => {}
            }
            first += own.len();
        }
        Ok(Some(played))
    }

    fn some_observers(&mut self, owner: usize, most: usize) -> Vec<usize> {
        let mut observers = self.observers(owner);
        while observers.len() > most {
            let mut pair = [(); 2].map(|()| self.picker.below(observers.len()));
            // What iterates or counts shows the most, so it is the last to go.
            pair.sort_by_key(|&at| self.stage.survey.operations[observers[at]].protocol.is_some());
            observers.remove(pair[0]);
        }
        observers
    }

    /// What a refused call has left behind is compared with the reference too, and held to the invariants.
    pub fn observe_after_refusal(&mut self, call: &Call) -> Tried<()> {
        let Some(receiver) = call.receiver else { return Ok(()) };
        let owner = self.stage.survey.operations[call.operation].owner;
        let mut observers = if self.stage.has_reference() {
            self.some_observers(owner, OBSERVERS)
        } else {
            Vec::new()
        };
        observers.extend(self.playing(Protocol::Invariant).into_iter().filter(|_| owner == CLASS));
        let probes: Vec<Probe> =
            observers.into_iter().map(|own| (None, vec![Call::on(own, receiver, &[])])).collect();
        self.run_probes(&[&self.live.calls[..], std::slice::from_ref(call)].concat(), &probes, &[])
            .map(drop)
    }

    /// A call that is likely to change the object in a slot.
    fn change_of(&mut self, slot: usize) -> Option<Call> {
        let operations = self.stage.survey.operations.iter().zip(&self.usage).enumerate();
        let weight = |(at, (own, usage)): (usize, (&crate::Operation, &crate::Usage))| {
            let is_possible = own.owner == CLASS
                && own.has_receiver()
                && own.protocol.is_none()
                && self.may_call(at);
            usize::from(is_possible) * (1 + 64 * usage.changes / (usage.calls + 1))
        };
        let weights: Vec<usize> = operations.map(weight).collect();
        let operation = weighted(&mut self.picker, &weights)?;
        self.chooser.call(
            &self.stage.survey,
            (operation, Some(slot)),
            &mut self.picker,
            &mut |_, _| None,
        )
    }

    fn copy_probes(&mut self, slot: usize) -> Vec<Probe> {
        let (copies, copy) = (self.playing(Protocol::Copy), self.live.calls.len());
        let Some(made) = self.picker.one_of(&copies).map(|&own| Call::on(own, slot, &[])) else {
            return Vec::new();
        };
        let mut probes = Vec::new();
        let equals = self.playing(Protocol::Equals).first().copied();
        probes.extend(
            equals.map(|own| {
                (Some(Rule::CopyEqual), vec![made.clone(), Call::on(own, copy, &[slot])])
            }),
        );
        let observers = self.observers(CLASS);
        let Some(&observer) = self.picker.one_of(&observers) else { return probes };
        let (seen, protocol) =
            (Call::on(observer, slot, &[]), self.stage.survey.operations[observer].protocol);
        // Any other observer may rightly tell a copy from its original, as an id does.
        if equals.is_none() && matches!(protocol, Some(Protocol::Items | Protocol::Length)) {
            probes.push((
                Some(Rule::CopyAlike),
                vec![made.clone(), seen.clone(), seen.clone(), Call::on(observer, copy, &[])],
            ));
        }
        // A copy rightly shares the objects that its original was given.
        let is_alone = self.live.calls.iter().all(|call| call.passed().next().is_none());
        let change = self.change_of(copy).filter(|_| is_alone);
        probes.extend(change.map(|change| {
            (Some(Rule::CopyIndependent), vec![made, seen.clone(), seen.clone(), change, seen])
        }));
        probes
    }

    fn contract_probes(&mut self, slot: usize) -> Vec<Probe> {
        let each =
            |protocol| self.playing(protocol).into_iter().map(|own| Call::on(own, slot, &[]));
        let mut probes: Vec<Probe> = each(Protocol::Hash)
            .chain(each(Protocol::Show))
            .map(|call| (None, vec![call]))
            .collect();
        let reflexive =
            |own| (Some(Rule::Call(Contract::Reflexive)), vec![Call::on(own, slot, &[slot])]);
        probes.extend(self.playing(Protocol::Equals).into_iter().map(reflexive));
        let lengths: Vec<Call> = each(Protocol::Length).chain(each(Protocol::Size)).collect();
        let items = each(Protocol::Items).next().filter(|_| !lengths.is_empty());
        probes.extend(
            items.map(|items| (Some(Rule::Length(lengths.len())), [lengths, vec![items]].concat())),
        );
        probes.extend(self.copy_probes(slot));
        probes.retain(|(rule, _)| rule.is_none_or(|rule| self.findings.checks(rule.contract())));
        probes
    }

    /// Checks an object whose state is new, or cannot be seen. Returns whether it is new.
    pub fn probe(&mut self, object: &Object, is_new_behaviour: bool) -> Tried<bool> {
        let (slot, is_hidden) = (object.slot, object.digest.is_none());
        let observers = match is_hidden {
            true => self.observers(object.r#type),
            false if self.stage.has_reference() => self.some_observers(object.r#type, OBSERVERS),
            false => Vec::new(),
        };
        let mut probes: Vec<Probe> =
            observers.iter().map(|&own| (None, vec![Call::on(own, slot, &[])])).collect();
        if object.r#type == CLASS {
            if is_new_behaviour || self.states.len() < THOROUGH || self.picker.one_in(4) {
                probes.extend(self.contract_probes(slot));
            }
            // They come last, since a reference has none and stops there.
            probes.extend(
                self.playing(Protocol::Invariant)
                    .into_iter()
                    .map(|own| (None, vec![Call::on(own, slot, &[])])),
            );
        }
        let played = if probes.is_empty() || !self.refresh()? {
            None
        } else {
            self.run_probes(&self.live.calls.clone(), &probes, &[slot])?
        };
        let Some(played) = played else { return Ok(!is_hidden || self.picker.one_in(4)) };
        // Looking may have changed it, as it does a cache, and so may a change of a copy.
        self.is_stale |= played.looks.first().and_then(|look| look.as_ref()?.digest.as_ref())
            != object.digest.as_ref();
        let views = played.replies[..observers.len()]
            .iter()
            .map(|reply| reply.view().map(ToString::to_string));
        Ok(!is_hidden
            || self.states.insert(FxBuildHasher.hash_one((object.r#type, Vec::from_iter(views)))))
    }
}
