//! Orders the ground states of a search for a distinguishing sequence, so that it soon runs each
//! counter up and down.
//!
//! One place, the *target*, has the fault that is to be exposed. A state is *novel* if it pairs a
//! value of the target with a value of some place for the first time, as in *Width and
//! Serialization of Classical Planning Problems*. Its *rank* is the number of values that this
//! place has had beside that value of the target, and the lowest rank goes first.
//!
//! The frontier of the symbolic searches hands each state out once. This queue hands a state out
//! several times, because its successors are guessed, and other guesses may lead elsewhere.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::hash::BuildHasher;

use pertinent_semantics::{State, Token};
use pertinent_spec::{PlaceId, SortShape, Spec, Value};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

/// The rank of a state with nothing novel. A place that has had more values than this is probably
/// counting without end, and one more value of it is worth no more than an ordinary state.
const ORDINARY_RANK: usize = 6;

/// How much a visit adds to the rank of a state. A very novel state then gets two visits before an
/// ordinary one gets its first.
const RANK_PER_VISIT: usize = 3;

/// A state that is visited at this rank or later is not queued again. So each state gets at most a
/// handful of visits, and the search of a finite system ends.
const LAST_RANK: usize = 2 * ORDINARY_RANK;

/// Holds states by the indices that the search gives them.
pub(super) struct NoveltyQueue<'m> {
    spec: &'m Spec,
    target: PlaceId,
    /// For each value of the target and each place, the values that the place has had beside it.
    values_seen: FxHashMap<(u64, PlaceId), FxHashSet<u64>>,
    /// Hashes of the states that have been queued.
    states_seen: FxHashSet<u64>,
    /// Ranks and indices. The lowest rank is on top, and within that the latest state.
    ranked: BinaryHeap<(Reverse<usize>, usize)>,
    /// The states with a new value of the target itself. They get every other turn.
    new_target_values: Vec<usize>,
    turns: usize,
}

impl<'m> NoveltyQueue<'m> {
    /// A queue that holds the `start`, with index 0.
    pub(super) fn new(spec: &'m Spec, target: PlaceId, start: &State) -> Self {
        let mut queue = NoveltyQueue {
            spec,
            target,
            values_seen: FxHashMap::default(),
            states_seen: FxHashSet::default(),
            ranked: BinaryHeap::new(),
            new_target_values: Vec::new(),
            turns: 0,
        };
        queue.push(0, start);
        queue
    }

    /// Queues a state, unless it has been queued before. Returns whether it ranks before the
    /// ordinary states.
    pub(super) fn push(&mut self, index: usize, state: &State) -> bool {
        if !self.states_seen.insert(FxBuildHasher.hash_one(state)) {
            return false;
        }

        let values: Vec<(PlaceId, u64)> = state
            .tokens()
            .chunk_by(|left, right| (left.object, left.place) == (right.object, right.place))
            .map(|tokens| (tokens[0].place, self.value_of(tokens)))
            .collect();
        // Each object of the target's class has that place, and together they make its value.
        let on_target = values.iter().filter(|&&(place, _)| place == self.target);
        let target_value = on_target.fold(0, |combined, (_, value)| combined ^ value);

        let mut lowest_rank: Option<usize> = None;
        for (place, value) in values {
            let seen = self.values_seen.entry((target_value, place)).or_default();
            if !seen.insert(value) {
                continue;
            }
            if lowest_rank.is_none_or(|lowest| seen.len() < lowest) {
                lowest_rank = Some(seen.len());
            }
            if place == self.target && index > 0 {
                self.new_target_values.push(index);
            }
        }

        let rank = lowest_rank.unwrap_or(ORDINARY_RANK);
        self.ranked.push((Reverse(rank), index));
        rank < ORDINARY_RANK
    }

    /// The index of the state to visit next.
    pub(super) fn pop(&mut self) -> Option<usize> {
        self.turns += 1;
        if self.turns.is_multiple_of(2) && !self.new_target_values.is_empty() {
            return self.new_target_values.pop();
        }

        let (Reverse(rank), index) = self.ranked.pop()?;
        if rank < LAST_RANK {
            self.ranked.push((Reverse(rank + RANK_PER_VISIT), index));
        }
        Some(index)
    }

    /// A hash of what counts as the value of one place of one object. Of a collection, or of
    /// several tokens, only the size counts.
    fn value_of(&self, tokens: &[Token<Value>]) -> u64 {
        let [token] = tokens else {
            return FxBuildHasher.hash_one((tokens[0].object, tokens.len()));
        };
        match self.spec.sorts[self.spec.places[token.place].sort].shape {
            SortShape::Chain(chain) => {
                FxBuildHasher.hash_one((token.object, chain.items(&token.value).len()))
            }
            _ => FxBuildHasher.hash_one((token.object, &token.value)),
        }
    }
}
