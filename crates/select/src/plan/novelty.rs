//! The order in which a search goes on from the states that it has met, so that it soon runs each counter up and down.
//!
//! A state is new if it pairs a value of one chosen place with a value of another place for the first time, as in
//! *Width and Serialization of Classical Planning Problems*. The fewer values that other place has had, the newer.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::hash::BuildHasher;

use pertinent_semantics::{State, Token};
use pertinent_spec::{PlaceId, Shape, Spec, Value};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

/// How much less new a state is once the search has gone on from it, and the rank of one with nothing new.
const WEAR: usize = 3;
const STALE: usize = 6;

pub(super) struct Frontier<'m> {
    spec: &'m Spec,
    place: PlaceId,
    /// For each value of the place and each place, the values that it has had.
    seen: FxHashMap<(u64, PlaceId), FxHashSet<u64>>,
    states: FxHashSet<u64>,
    /// Positions with their ranks. The lowest rank comes first, and of those the latest.
    ranked: BinaryHeap<(Reverse<usize>, usize)>,
    /// Positions with a new value of the place itself. They get every other turn.
    ahead: Vec<usize>,
    turns: usize,
}

impl<'m> Frontier<'m> {
    /// The `start` has position 0.
    pub(super) fn new(spec: &'m Spec, place: PlaceId, start: &State) -> Self {
        let (seen, states, ranked, ahead) = Default::default();
        let mut frontier = Frontier { spec, place, seen, states, ranked, ahead, turns: 0 };
        frontier.push(0, start);
        frontier
    }

    /// What counts as the value of the tokens of one place. Of a collection, only its size does.
    fn measure(&self, tokens: &[Token<Value>]) -> u64 {
        match (tokens, &self.spec.sorts[self.spec.places[tokens[0].place].sort].shape) {
            ([token], Shape::Chain(chain)) => {
                FxBuildHasher.hash_one((token.object, chain.items(&token.value).len()))
            }
            ([token], _) => FxBuildHasher.hash_one((token.object, &token.value)),
            _ => FxBuildHasher.hash_one((tokens[0].object, tokens.len(), ())),
        }
    }

    /// Adds a state at a position. Returns whether it is among the newest.
    pub(super) fn push(&mut self, at: usize, state: &State) -> bool {
        if !self.states.insert(FxBuildHasher.hash_one(state)) {
            return false;
        }
        let places = state.tokens().chunk_by(|a, b| (a.object, a.place) == (b.object, b.place));
        let values: Vec<(PlaceId, u64)> =
            places.map(|tokens| (tokens[0].place, self.measure(tokens))).collect();
        let own = values
            .iter()
            .filter(|(place, _)| *place == self.place)
            .fold(0, |all, (_, value)| all ^ value);
        let mut rank = None;
        for (place, value) in values {
            let seen = self.seen.entry((own, place)).or_default();
            if seen.insert(value) {
                self.ahead.extend((place == self.place && at > 0).then_some(at));
                rank = Some(seen.len().min(rank.unwrap_or(usize::MAX)));
            }
        }
        self.ranked.push((Reverse(rank.unwrap_or(STALE)), at));
        rank.is_some_and(|rank| rank < STALE)
    }

    pub(super) fn pop(&mut self) -> Option<usize> {
        self.turns += 1;
        if self.turns.is_multiple_of(2) && !self.ahead.is_empty() {
            return self.ahead.pop();
        }
        let (Reverse(rank), at) = self.ranked.pop()?;
        // Other guesses may lead elsewhere from it.
        if rank < 2 * STALE {
            self.ranked.push((Reverse(rank + WEAR), at));
        }
        Some(at)
    }
}
