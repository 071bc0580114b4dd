//! Makes the table of a stub, for an exported test that must do without the specification.
//!
//! A stub stands in for a class that has no code yet. Its table has a row for each call that the
//! real program or the test made on it, in each state that those calls led to. So the stub still
//! answers a program that makes fewer calls, or makes them in another order.

use pertinent_binding::{Binding, BoundMethod, CallSpeller, Datum, Stub};
use pertinent_oracle::{OpenCall, StubPlayer, StubReply};
use pertinent_semantics::Model;
use pertinent_spec::{MethodKind, ObjectId, Value};

use super::{StubAnswer, StubRow};

/// The most rows for which a table has every call in every state, so that it stays readable. A
/// larger table has a call with inputs only in the states in which that call was made.
const MOST_ROWS_OF_FULL_TABLE: usize = 60;

/// The states of one stub, numbered in the order in which they were met.
struct StubStates<'m> {
    object: ObjectId,
    /// For each state, a player in which the stub has that state.
    players: Vec<StubPlayer<'m>>,
}

impl<'m> StubStates<'m> {
    /// The number of the stub's state in a player. A new state gets the next number.
    fn number_of(&mut self, player: &StubPlayer<'m>) -> usize {
        let tokens_of_stub = |player: &StubPlayer| -> Vec<_> {
            let tokens = player.state.tokens().iter();
            tokens.filter(|token| token.object == self.object).cloned().collect()
        };
        let tokens = tokens_of_stub(player);
        if let Some(number) = self.players.iter().position(|known| tokens_of_stub(known) == tokens)
        {
            return number;
        }
        self.players.push(player.clone());
        self.players.len() - 1
    }
}

/// A call that needs a row, with a player that is in the row's state.
struct StubQuery<'m, 'c> {
    state: usize,
    call: &'c OpenCall,
    player: StubPlayer<'m>,
}

/// The table for the stub `object`. `history` has the calls on all the stubs of a test.
pub(super) fn rows<'b>(
    model: &Model,
    binding: &'b Binding,
    source: &mut CallSpeller<'b>,
    stub: &Stub,
    object: ObjectId,
    history: &[OpenCall],
) -> Vec<StubRow<'b>> {
    let mut states = StubStates { object, players: Vec::new() };
    let mut rows = Vec::new();
    for StubQuery { state, call, mut player } in queries(model, history, &mut states) {
        let played = player.play(call);
        if let Some(answer) = answer(played, call, &binding.methods[&call.method], source)
            && let Some(arguments) = plain_arguments(call, source)
            && let Some(method) = stub.methods.iter().position(|&method| method == call.method)
        {
            let next_state = states.number_of(&player);
            rows.push(StubRow { state, method, arguments, next_state, answer });
        }
    }
    rows
}

/// The calls that the table is to answer, sorted by state and then by call.
fn queries<'m, 'c>(
    model: &'m Model<'m>,
    history: &'c [OpenCall],
    states: &mut StubStates<'m>,
) -> Vec<StubQuery<'m, 'c>> {
    let mut queries = Vec::new();
    let mut player = StubPlayer::new(model);
    for call in history {
        let creates = model.spec.methods[call.method].kind == MethodKind::Creation;
        if call.object == states.object && !creates {
            let state = states.number_of(&player);
            queries.push(StubQuery { state, call, player: player.clone() });
        }
        player.play(call);
    }

    let mut calls: Vec<&OpenCall> = queries.iter().map(|query| query.call).collect();
    calls.sort();
    calls.dedup();
    if states.players.len() * calls.len() > MOST_ROWS_OF_FULL_TABLE {
        calls.retain(|call| call.arguments.iter().all(Option::is_none));
    }
    for (state, player) in states.players.iter().enumerate() {
        for &call in &calls {
            queries.push(StubQuery { state, call, player: player.clone() });
        }
    }

    // The sort is stable, so a call that was really made keeps its player, and thus its choice.
    queries.sort_by_key(|query| (query.state, query.call));
    queries.dedup_by_key(|query| (query.state, query.call));
    queries
}

/// What the stub answers, if a table can say it.
fn answer<'b>(
    played: StubReply,
    call: &OpenCall,
    bound: &BoundMethod,
    source: &mut CallSpeller<'b>,
) -> Option<StubAnswer<'b>> {
    match played {
        StubReply::Returned(results) if results.iter().any(Value::holds_objects) => None,
        StubReply::Returned(results) => {
            Some(StubAnswer::Return(source.results(call.method, &results)))
        }
        StubReply::Refused(Some(exception)) => Some(StubAnswer::Raise(Some(exception))),
        StubReply::Refused(None) => match bound.exceptions.first() {
            Some(exception) => Some(StubAnswer::Raise(Some(exception.clone()))),
            None => bound.sentinels.first().cloned().map(StubAnswer::Sentinel),
        },
        StubReply::NoContract => Some(StubAnswer::Raise(None)),
        StubReply::Unanswered(_) => None,
    }
}

/// The inputs of a call, unless one holds an object, which may have no variable yet.
fn plain_arguments<'b>(call: &OpenCall, source: &mut CallSpeller<'b>) -> Option<Vec<Datum<'b>>> {
    let mut arguments = Vec::new();
    for (position, input) in call.arguments.iter().enumerate() {
        let Some(input) = input else { continue };
        if input.holds_objects() {
            return None;
        }
        arguments.push(source.argument(call.method, position, input));
    }
    Some(arguments)
}
