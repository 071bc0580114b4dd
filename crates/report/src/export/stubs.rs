//! A stub as a table, for a test that must do without the specification.
//!
//! The table has each call that the real program or the test made, in each state that those calls led to. So it
//! still answers a program that makes fewer calls, or makes them in another order.

use pertinent_binding::{Binding, Source, Stub};
use pertinent_oracle::{Played, Player};
use pertinent_semantics::{Call, Model};
use pertinent_spec::{MethodKind, ObjectId, Value};

use super::{Answer, Row};

/// Rows past which a table has only the calls that were made in each state.
const ROWS: usize = 60;

pub(super) fn rows<'b>(
    model: &Model,
    binding: &'b Binding,
    source: &mut Source<'b>,
    stub: &Stub,
    object: ObjectId,
    history: &[Call<Option<Value>>],
) -> Vec<Row<'b>> {
    let (mut player, mut states, mut made) = (Player::new(model), Vec::<Player>::new(), Vec::new());
    for call in history {
        if call.object == object && model.spec.methods[call.method].kind != MethodKind::Creation {
            made.push((number_of(&mut states, &player, object), call, player.clone()));
        }
        player.play(call);
    }
    let mut calls: Vec<&Call<Option<Value>>> = made.iter().map(|(_, call, _)| *call).collect();
    calls.sort();
    calls.dedup();
    let is_small = states.len() * calls.len() <= ROWS;
    let wanted =
        |call: &&&Call<Option<Value>>| is_small || call.arguments.iter().all(Option::is_none);
    for (state, player) in states.iter().enumerate() {
        made.extend(calls.iter().filter(wanted).map(|&call| (state, call, player.clone())));
    }
    made.sort_by_key(|&(state, call, _)| (state, call));
    made.dedup_by_key(|&mut (state, call, _)| (state, call));
    let row = |(state, call, mut player): (usize, &Call<Option<Value>>, _)| {
        let bound = &binding.methods[&call.method];
        let answer = match Player::play(&mut player, call) {
            Played::Returned(results) if results.iter().any(Value::holds_objects) => return None,
            Played::Returned(results) => Answer::Return(source.results(call.method, &results)),
            Played::Refused(named) => {
                match (named.or(bound.exceptions.first().cloned()), bound.sentinels.first()) {
                    (None, Some(sentinel)) => Answer::Sentinel(sentinel.clone()),
                    (None, None) => return None,
                    (name, _) => Answer::Raise(name),
                }
            }
            Played::NoContract => Answer::Raise(None),
            Played::Unanswered(_) => return None,
        };
        let given =
            call.arguments.iter().enumerate().filter_map(|(at, value)| Some((at, value.as_ref()?)));
        let arguments = given.map(|(at, value)| {
            (!value.holds_objects()).then(|| source.argument(call.method, at, value))
        });
        let (arguments, method) = (
            arguments.collect::<Option<_>>()?,
            stub.methods.iter().position(|&own| own == call.method)?,
        );
        Some(Row {
            state,
            method,
            arguments,
            next: number_of(&mut states, &player, object),
            answer,
        })
    };
    made.into_iter().filter_map(row).collect()
}

/// The position among `states` of the state of one object, which is added if it is new.
fn number_of<'m>(states: &mut Vec<Player<'m>>, player: &Player<'m>, object: ObjectId) -> usize {
    let own = |player: &Player| {
        player
            .state
            .tokens()
            .iter()
            .filter(|token| token.object == object)
            .cloned()
            .collect::<Vec<_>>()
    };
    states.iter().position(|other| own(other) == own(player)).unwrap_or_else(|| {
        states.push(player.clone());
        states.len() - 1
    })
}
