//! What the search has seen of each operation. It guides the search, decides which operations are
//! observers, and gives `init` the sorts and the refusals of its skeleton.

use std::collections::{BTreeMap, BTreeSet};

use pertinent_binding::protocol::ExceptionKind;
use serde_json::Value as Json;

use crate::call::Argument;
use crate::{CallEnding, ExploredCall, ExploredReply, OperationRole, SurveyedOperation, ValueType};

/// So many calls must leave their receiver as it was before an operation counts as an observer.
/// A few would not do, since a `pop` on an empty object changes nothing either.
const CALLS_TO_TRUST_OBSERVER: usize = 8;

/// What a call has done to the objects that it used.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum StateChange {
    Unchanged,
    Changed,
    /// The driver cannot see all that an object holds.
    Unknown,
}

#[derive(Clone, Debug, Default)]
pub struct Usage {
    pub calls: usize,
    pub returns: usize,
    /// How often it was seen to change an object.
    pub changes: usize,
    /// How often it has hung or ended the process.
    pub stalls: usize,
    /// The types of the exceptions that it seems to raise on purpose.
    pub refusals: BTreeSet<String>,
    /// For the position of a parameter and a type that was guessed for it, how often that guess was
    /// tried, and how often it was accepted.
    pub guesses: BTreeMap<(usize, ValueType), (usize, usize)>,
    /// How often it has returned each type.
    pub results: BTreeMap<ValueType, usize>,
    /// How often it has returned with each number of arguments.
    pub arities: BTreeMap<usize, usize>,
    /// The positions of the arguments that it has returned without, though later ones were given.
    pub omitted: BTreeSet<usize>,
    /// How often it has given a value with no argument, on an object whose whole state was seen.
    observations: usize,
}

impl Usage {
    pub(crate) fn note(&mut self, call: &ExploredCall, reply: &ExploredReply, change: StateChange) {
        self.calls += 1;
        if change == StateChange::Changed {
            self.changes += 1;
        }
        self.note_stall(reply);

        // A refusal accepts the types of the arguments too.
        let is_accepted = reply.exception_kind().is_none_or(|kind| kind == ExceptionKind::Other);
        for guess in &call.guesses {
            let key = (guess.parameter, guess.r#type.clone());
            let (tried, accepted) = self.guesses.entry(key).or_default();
            *tried += 1;
            if is_accepted {
                *accepted += 1;
            }
        }

        match &reply.outcome {
            CallEnding::Returned(view) => {
                self.note_return(call);
                if call.arguments.is_empty() && change != StateChange::Unknown && !view.is_null() {
                    self.observations += 1;
                }
                let result = match reply.r#type {
                    Some(r#type) => ValueType::Object { r#type },
                    None => type_of(view),
                };
                *self.results.entry(result).or_default() += 1;
            }
            // A specification passes no nulls, so their refusals are of no use to one.
            CallEnding::Raised(raised)
                if is_accepted && !call.arguments.contains(&Argument::Null) =>
            {
                self.refusals.insert(raised.r#type.clone());
            }
            _ => {}
        }
    }

    fn note_return(&mut self, call: &ExploredCall) {
        self.returns += 1;
        let arity = call.arguments.len();
        *self.arities.entry(arity).or_default() += 1;
        self.omitted.extend((0..arity).filter(|&position| !call.gives(position)));
    }

    /// Counts a call of the operation if it has hung or ended the process.
    pub(crate) fn note_stall(&mut self, reply: &ExploredReply) {
        if reply.is_fatal() {
            self.stalls += 1;
        }
    }

    /// Does the operation tell of its receiver without changing it, when it gets no argument?
    pub(crate) fn observes(&self, operation: &SurveyedOperation) -> bool {
        let is_declared = operation.observer
            || operation.protocol.is_some()
            || operation.role == OperationRole::Read;
        // A parameter may only seem optional, as any of compiled code does.
        let needs_arguments =
            self.calls >= 2 * CALLS_TO_TRUST_OBSERVER && !self.arities.contains_key(&0);

        operation.could_observe()
            && self.stalls == 0
            && self.changes == 0
            && !needs_arguments
            && (is_declared || self.observations >= CALLS_TO_TRUST_OBSERVER)
    }
}

/// The type of a view, going by the first item of a collection. What does not show is `any`.
fn type_of(view: &Json) -> ValueType {
    let type_of_part = |part: Option<&Json>| Box::new(part.map_or(ValueType::ANY, type_of));
    match view {
        Json::Null => ValueType::Null,
        Json::Bool(_) => ValueType::Boolean,
        Json::Number(_) => ValueType::INTEGER,
        Json::String(_) => ValueType::String,
        Json::Array(items) => ValueType::List { item: type_of_part(items.first()) },
        Json::Object(form) if form.contains_key("null") => ValueType::Null,
        Json::Object(form) if form.contains_key("number") => ValueType::Float,
        Json::Object(form) if form.contains_key("set") => {
            ValueType::Set { item: type_of_part(view["set"].get(0)) }
        }
        Json::Object(form) if form.contains_key("map") => {
            let pair = view["map"].get(0);
            ValueType::Map {
                key: type_of_part(pair.map(|pair| &pair[0])),
                value: type_of_part(pair.map(|pair| &pair[1])),
            }
        }
        Json::Object(_) => ValueType::ANY,
    }
}
