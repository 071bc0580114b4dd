//! One more call on the live objects, and what follows from its outcome.

use std::hash::BuildHasher;

use pertinent_syntax::{Code, Diagnostic};
use rustc_hash::FxBuildHasher;
use serde_json::Value as Json;

use crate::call::around;
use crate::contract::{Case, Rule, count, diverges, is_guessed};
use crate::explorer::{Explorer, Object};
use crate::stage::{Played, Tried};
use crate::survey::CLASS;
use crate::{Call, Contract, Fault, Outcome, Protocol, Reply};

/// Behaviours that get a sample.
const SAMPLES: usize = 600;

/// A few classes of outcomes, each of which is worth a test of its own.
fn manner(reply: &Reply) -> String {
    match &reply.outcome {
        Outcome::Raised(raised) => raised.r#type.clone(),
        Outcome::Returned(Json::Number(number)) => {
            number.as_i64().map_or(0, i64::signum).to_string()
        }
        Outcome::Returned(Json::String(text)) => {
            if text.is_empty() { "no text" } else { "text" }.to_owned()
        }
        Outcome::Returned(view @ (Json::Null | Json::Bool(_))) => view.to_string(),
        Outcome::Returned(view) => format!("{:?}", count(view).map(|count| count.min(2))),
        _ => String::new(),
    }
}

impl Explorer<'_, '_> {
    pub fn suspect(
        &mut self,
        rule: Rule,
        before: &[Call],
        own: &[Call],
        last: &Reply,
    ) -> Tried<()> {
        self.is_stale |= self.findings.suspect(
            self.stage,
            Case { rule, calls: [before, own].concat() },
            last,
        )?;
        Ok(())
    }

    /// Judges the call at one position of a run by the contracts of any call. Returns whether the program and the
    /// reference can go on from it.
    pub fn judge(
        &mut self,
        before: &[Call],
        call: &Call,
        played: &Played,
        at: usize,
    ) -> Tried<bool> {
        let (reply, own) = (&played.replies[at], std::slice::from_ref(call));
        let protocol = self.stage.survey.operations[call.operation].protocol;
        let is_own = self.stage.survey.operations[call.operation].owner == CLASS;
        let contract = match protocol {
            _ if reply.is_fatal() => Contract::Crash,
            Some(Protocol::Invariant) => Contract::Invariant,
            Some(Protocol::Hash) => Contract::HashReturns,
            Some(Protocol::Show) => Contract::PrintReturns,
            _ => Contract::Null,
        };
        if let Some(raised) =
            reply.raised().filter(|own| contract == Contract::Invariant && own.kind == Fault::Slip)
        {
            let invariant = &self.stage.survey.operations[call.operation].name;
            let message =
                format!("the invariant `{invariant}` raised {}: {}", raised.r#type, raised.message);
            return Err(Diagnostic::new(Code::Input, None, message)
                .help("it can name `$self`, the class and what is built in"));
        }
        if Rule::Call(contract).is_broken_by(&[reply]) && (is_own || reply.is_fatal()) {
            self.raised.extend(
                reply
                    .raised()
                    .filter(|own| !self.raised.iter().any(|other| other.place == own.place))
                    .cloned(),
            );
            self.suspect(Rule::Call(contract), before, own, reply)?;
        } else if reply.is_fatal()
            && self
                .stalled
                .iter()
                .all(|(calls, _)| calls[calls.len() - 1].operation != call.operation)
        {
            self.stalled.push(([before, own].concat(), reply.clone()));
        } else if reply.view().is_some() {
            self.findings.note_success(before, call);
        }
        let Some(other) = played.references.get(at) else { return Ok(true) };
        // It is not the program's fault, but would cost as much each time.
        self.usage[call.operation].stalls += usize::from(other.is_fatal() && !reply.is_fatal());
        if diverges(&self.stage.survey, call, is_guessed(before) || is_guessed(own), reply, other) {
            self.suspect(Rule::Call(Contract::Against), before, own, reply)?;
            return Ok(false);
        }
        Ok(reply.view().is_some() == other.view().is_some()
            || protocol == Some(Protocol::Invariant))
    }

    /// Keeps the shortest sequence that shows a behaviour. Returns whether it is new.
    fn sample(&mut self, behaviour: impl std::hash::Hash, call: &Call) -> bool {
        let (key, next) = (FxBuildHasher.hash_one(behaviour), self.samples.len());
        let at = *self.behaviours.entry(key).or_insert(next);
        let is_new = at == next && next < SAMPLES;
        if is_new
            || self.samples.get(at).is_some_and(|known| known.len() > self.live.calls.len() + 1)
        {
            let calls = around(
                &[&self.live.calls[..], std::slice::from_ref(call)].concat(),
                self.live.calls.len(),
            )
            .0;
            if is_new { self.samples.push(calls) } else { self.samples[at] = calls }
        }
        is_new
    }

    pub fn step(&mut self, call: Call) -> Tried<()> {
        let (slot, before) = (self.live.calls.len(), self.live.calls.clone());
        let touched: Vec<usize> = call.slots().chain([slot]).collect();
        let played = self.stage.play(slot, std::slice::from_ref(&call), &touched)?;
        let (reply, look) =
            (&played.replies[0], |at: usize| played.looks.get(at).and_then(Option::as_ref));
        let digest = |at: usize| look(at).and_then(|look| look.digest.clone());
        let changes: Vec<Option<bool>> = (0..touched.len() - 1)
            .map(|at| {
                Some(
                    self.live
                        .objects
                        .iter()
                        .find(|own| own.slot == touched[at])?
                        .digest
                        .as_ref()?
                        != &digest(at)?,
                )
            })
            .collect();
        let has_changed = changes.iter().try_fold(false, |so_far, own| Some(so_far || (*own)?));
        self.usage[call.operation].note(&call, reply, has_changed);
        let fault = reply.raised().map(|raised| raised.kind);
        let fits =
            !matches!(fault, Some(Fault::Type | Fault::Null)) && reply.outcome != Outcome::Absent;
        // A wrong type that a constructor takes shows only in later calls, and best in those that work elsewhere.
        let (survey, has_fitted) = (&self.stage.survey, self.chooser.has_fitted(call.operation));
        let weight =
            if fits { usize::from(has_changed != Some(false)) } else { usize::from(has_fitted) };
        call.receiver
            .iter()
            .for_each(|&made| self.chooser.learn(survey, &before[made], fits, weight));
        self.chooser.learn(survey, &call, fits, if fits && reply.reached > 0 { 4 } else { 1 });
        self.misfits += usize::from(!fits && has_fitted);
        let can_go_on = self.judge(&before, &call, &played, 0)?
            && (0..touched.len()).all(|at| look(at).is_none_or(|own| !own.large));
        let previous =
            before.iter().rfind(|own| own.receiver == call.receiver).map(|own| own.operation);
        let is_sound = fits && fault != Some(Fault::Resource) && !reply.is_fatal();
        let is_new = is_sound
            && self
                .sample((call.operation, manner(reply), has_changed, call.arguments.len()), &call);
        if is_sound && has_changed != Some(false) && reply.view().is_some() {
            self.sample((previous, call.operation), &call);
        }
        let (Some(view), true) = (reply.view(), can_go_on) else {
            if can_go_on && has_changed != Some(false) && !self.is_stale && fault.is_some() {
                self.observe_after_refusal(&call)?;
            }
            // That a refusal came at all is worth going on from.
            if reply.reached > 0 && !before.is_empty() {
                self.keep(true);
            }
            self.is_stale |= has_changed != Some(false) || !can_go_on;
            return Ok(());
        };
        self.chooser.values.remember_result(view);
        let is_collaborator = call.builds_collaborator(&self.stage.survey);
        let made = if reply.same.is_none() && self.has_room(is_collaborator) {
            reply.r#type
        } else {
            None
        };
        // A call that seems to change nothing may fill a cache, so now and then it stays.
        if has_changed == Some(false) && made.is_none() && !self.picker.one_in(10) {
            if (is_new || reply.reached > 0) && !before.is_empty() {
                self.keep(true);
            }
            return Ok(());
        }
        let survey = &self.stage.survey;
        let is_kept = survey.operations[call.operation].protocol.is_none();
        self.live.objects.extend(made.map(|r#type| Object {
            slot,
            r#type,
            digest: None,
            is_frozen: false,
            is_collaborator,
        }));
        let mut fresh = Vec::new();
        for object in &mut self.live.objects {
            let Some(at) = touched.iter().position(|&own| own == object.slot) else { continue };
            let is_passed = call.receiver != Some(object.slot) && object.slot != slot;
            object.is_frozen |= is_passed
                && is_kept
                && survey.playing(object.r#type, Protocol::Hash).next().is_some();
            object.digest = digest(at);
            // A collaborator is not probed, and its states are no progress.
            if object.is_collaborator {
                continue;
            }
            let is_fresh = object
                .digest
                .as_ref()
                .is_none_or(|own| self.states.insert(FxBuildHasher.hash_one((object.r#type, own))));
            fresh.extend(
                (is_fresh && (object.digest.is_some() || !is_passed)).then(|| object.clone()),
            );
        }
        self.live.calls.push(call);
        let (mut has_new_state, is_new) = (false, is_new || reply.reached > 0);
        for object in fresh {
            has_new_state |= self.probe(&object, is_new)?;
        }
        if is_new || has_new_state {
            self.keep(is_new);
        }
        Ok(())
    }
}
