//! What has been seen of each operation.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value as Json;

use crate::{Argument, Call, Fault, Operation, Outcome, Reply, Type};

/// Calls that must leave their receiver as it was before an operation counts as an observer.
const QUIET: usize = 8;

#[derive(Clone, Debug, Default)]
pub struct Usage {
    pub calls: usize,
    pub returns: usize,
    pub changes: usize,
    /// How often it has hung or ended the process.
    pub stalls: usize,
    /// The exceptions that it seems to raise on purpose, each by a name that source can use.
    pub refusals: BTreeSet<String>,
    /// For each parameter whose type was guessed, how often each guess was tried and how often it was accepted.
    pub guesses: BTreeMap<(usize, Type), (usize, usize)>,
    /// How often it has returned each type.
    pub results: BTreeMap<Type, usize>,
    /// How often it has returned with so many arguments.
    pub arities: BTreeMap<usize, usize>,
    /// The positions of the arguments that it has returned without, though later ones were given.
    pub omitted: BTreeSet<usize>,
    /// Returns with no argument, from an object whose whole state could be seen.
    quiet: usize,
}

/// The type of a view. Where that does not show, it is `any`.
fn type_of(view: &Json) -> Type {
    let item = |items: &[Json]| Box::new(items.first().map_or(Type::ANY, type_of));
    match view {
        Json::Null => Type::Null,
        Json::Bool(_) => Type::Boolean,
        Json::Number(_) => Type::INTEGER,
        Json::String(_) => Type::String,
        Json::Array(items) => Type::List { item: item(items) },
        _ if view.get("null").is_some() => Type::Null,
        _ if view.get("number").is_some() => Type::Float,
        _ => match (view["set"].as_array(), view["map"].as_array()) {
            (Some(items), _) => Type::Set { item: item(items) },
            (_, Some(pairs)) => {
                let part = |at: usize| {
                    Box::new(pairs.first().map_or(Type::ANY, |pair| type_of(&pair[at])))
                };
                Type::Map { key: part(0), value: part(1) }
            }
            _ => Type::ANY,
        },
    }
}

impl Usage {
    /// `has_changed` is `None` if that cannot be seen.
    pub(crate) fn note(&mut self, call: &Call, reply: &Reply, has_changed: Option<bool>) {
        self.calls += 1;
        self.changes += usize::from(has_changed == Some(true));
        let is_accepted = reply.raised().is_none_or(|raised| raised.kind == Fault::Other);
        for guess in &call.guesses {
            let (tried, accepted) = self.guesses.entry(guess.clone()).or_default();
            (*tried, *accepted) = (*tried + 1, *accepted + usize::from(is_accepted));
        }
        match &reply.outcome {
            Outcome::Returned(view) => {
                self.returns += 1;
                self.quiet += usize::from(
                    call.arguments.is_empty() && has_changed.is_some() && !view.is_null(),
                );
                let positions = call.arguments.iter().enumerate();
                self.omitted.extend(
                    positions.filter(|(_, own)| **own == Argument::Omitted).map(|(at, _)| at),
                );
                *self.arities.entry(call.arguments.len()).or_default() += 1;
                *self
                    .results
                    .entry(
                        reply
                            .r#type
                            .map_or_else(|| type_of(view), |r#type| Type::Object { r#type }),
                    )
                    .or_default() += 1;
            }
            Outcome::Raised(raised) if is_accepted && !call.arguments.contains(&Argument::Null) => {
                self.refusals.insert(raised.r#type.clone());
            }
            Outcome::Ended(..) | Outcome::TimedOut => self.stalls += 1,
            _ => {}
        }
    }

    pub(crate) fn observes(&self, operation: &Operation) -> bool {
        let is_known = operation.observer
            || operation.protocol.is_some()
            || operation.role == crate::Role::Read;
        let needs_arguments = self.calls >= 2 * QUIET && !self.arities.contains_key(&0);
        operation.could_observe()
            && self.stalls == 0
            && !needs_arguments
            && self.changes == 0
            && (is_known || self.quiet >= QUIET)
    }
}
