//! Judges a whole sequence that ends in the calls of a rule.
//!
//! The calls before the rule's are the *set-up*. A rule alone judges only its own replies. Here the
//! set-up is judged too, since a contract says nothing of objects that were built from what the
//! language itself allows to misbehave: a null, a NaN, or a container that holds itself.

use pertinent_binding::protocol::ExceptionKind;
use serde_json::Value as Json;

use crate::call::{Argument, has_guesses};
use crate::contract::ContractRule;
use crate::divergence::diverges;
use crate::{BatchResult, Contract, ExploredCall, ExploredReply, Survey};

/// A sequence that ends in the calls of a rule.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct ContractCase {
    pub rule: ContractRule,
    pub calls: Vec<ExploredCall>,
}

impl ContractCase {
    pub fn contract(&self) -> Contract {
        self.rule.contract()
    }

    /// The position of the rule's first call, which is the length of the set-up.
    pub fn start(&self) -> usize {
        self.calls.len() - self.rule.call_count()
    }

    pub fn last_call(&self) -> &ExploredCall {
        &self.calls[self.calls.len() - 1]
    }

    /// Are these calls that the contract says nothing of, whatever they do?
    pub fn is_exempt(&self, survey: &Survey) -> bool {
        self.is_exempt_from(self.contract(), survey)
    }

    fn is_exempt_from(&self, contract: Contract, survey: &Survey) -> bool {
        let mut calls = self.calls.iter();
        // No exception would have shown that such a guess is wrong.
        if survey.coerces && calls.clone().any(|call| has_unexpected_guess(call, survey)) {
            return true;
        }
        match contract {
            Contract::Crash | Contract::Against => false,
            Contract::Null => calls.any(|call| may_pass_null(call, survey) || stores_object(call)),
            _ => calls.any(stores_object),
        }
    }

    /// Does a run of the whole sequence break the rule? It must have looked at the rule's objects.
    pub fn is_broken_by(&self, survey: &Survey, run: &BatchResult) -> bool {
        if self.contract() == Contract::Against {
            return self.diverges_only_at_end(survey, run);
        }

        let (set_up, judged) = run.replies.split_at(self.start());
        // An invariant must hold after a refusal too.
        let may_refuse = self.contract() == Contract::Invariant;
        let is_set_up = set_up.iter().all(|reply| {
            reply.has_returned()
                || (may_refuse && reply.exception_kind() == Some(ExceptionKind::Other))
        });
        is_set_up
            && !self.is_excused(survey, run)
            && self.rule.is_broken_by(&Vec::from_iter(judged))
    }

    /// Do the program and the reference agree on the set-up, and differ on the last call?
    fn diverges_only_at_end(&self, survey: &Survey, run: &BatchResult) -> bool {
        let diverges_at = |position: usize| {
            let Some(reference) = run.references.get(position) else { return false };
            let operation = &survey.operations[self.calls[position].operation];
            let is_guessed = has_guesses(&self.calls[..=position]);
            diverges(operation, is_guessed, &run.replies[position], reference)
        };
        let agrees_at = |position: usize| {
            let (reply, reference) = (&run.replies[position], &run.references[position]);
            reply.repeats(reference)
                || (reply.has_returned() && reference.has_returned() && !diverges_at(position))
        };
        (0..self.start()).all(agrees_at) && diverges_at(self.start())
    }

    /// Does the language itself explain what the run has done?
    fn is_excused(&self, survey: &Survey, run: &BatchResult) -> bool {
        match self.contract() {
            Contract::Crash | Contract::Invariant | Contract::Length | Contract::Null => false,
            Contract::HashReturns | Contract::PrintReturns => {
                let exception = run.replies[self.start()].exception_kind();
                exception.is_some_and(|kind| self.explains_exception(kind, survey))
            }
            // The other contracts compare, and a NaN is equal to nothing.
            _ => {
                run.states.iter().flatten().any(|state| state.nan)
                    || run.replies.iter().filter_map(ExploredReply::view).any(has_nan)
            }
        }
    }

    /// Do the arguments explain an exception of this kind from hashing or printing?
    fn explains_exception(&self, kind: ExceptionKind, survey: &Survey) -> bool {
        let was_given_null = || self.is_exempt_from(Contract::Null, survey);
        match kind {
            // An object that is led back to itself has no finite hash or text.
            ExceptionKind::Resource => self.calls.iter().any(ExploredCall::passes_object),
            ExceptionKind::Null => was_given_null(),
            ExceptionKind::Type => {
                // What holds a list has no hash, as a tuple that holds one has none.
                let mut arguments = self.calls.iter().flat_map(|call| &call.arguments);
                was_given_null()
                    || (self.contract() == Contract::HashReturns && arguments.any(is_mutable))
            }
            _ => false,
        }
    }
}

/// Is one of the call's guesses a type that nothing in the parameter's declaration suggests?
fn has_unexpected_guess(call: &ExploredCall, survey: &Survey) -> bool {
    let parameters = &survey.operations[call.operation].parameters;
    call.guesses.iter().any(|guess| !parameters[guess.parameter].r#type.expects(&guess.r#type))
}

/// Does the call pass a null, or leave out a parameter whose default may be null?
fn may_pass_null(call: &ExploredCall, survey: &Survey) -> bool {
    let passes_null = call.arguments.iter().any(|argument| match argument {
        Argument::Null => true,
        // A null in a slice is only an open end.
        Argument::Slice(_) => false,
        _ => argument.parts().contains(&Argument::Null),
    });
    let mut parameters = survey.operations[call.operation].parameters.iter().enumerate();
    passes_null
        || parameters
            .any(|(position, parameter)| !call.gives(position) && parameter.r#type.suggests_null())
}

/// Does the call pass an object as a guess? A container may then hold itself, or a key that
/// changes.
fn stores_object(call: &ExploredCall) -> bool {
    call.guesses.iter().any(|guess| guess.r#type.holds_objects()) && call.passes_object()
}

fn is_mutable(value: &Argument) -> bool {
    matches!(value, Argument::List(_) | Argument::Set(_) | Argument::Map(_))
        || value.parts().iter().any(is_mutable)
}

fn has_nan(view: &Json) -> bool {
    match view {
        Json::Array(items) => items.iter().any(has_nan),
        Json::Object(parts) => {
            let digits = parts.get("number").and_then(Json::as_str);
            digits.is_some_and(|digits| digits.eq_ignore_ascii_case("nan"))
                || parts.values().any(has_nan)
        }
        _ => false,
    }
}
