//! The entries that a search has found and not yet visited, and the order in which it visits them.
//!
//! Entries come out by their *rank*, the lowest first, and in the order of arrival within a rank.
//! With the default rank `()` that is breadth first, and with a path's estimated length it is A*.
//!
//! An entry may also be *novel*: it has a feature, given as a hash, that no earlier entry had. A
//! search can give most of its turns to the novel entries. Each entry still comes out only once,
//! and the order never depends on how a hash table is laid out.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashSet;

/// Indices into [`Frontier::entries`], each with its rank. The lowest pair is on top.
type Queue<Rank> = BinaryHeap<Reverse<(Rank, usize)>>;

/// Which turns go to novel entries, while there are any.
#[derive(Clone, Copy, Debug)]
pub struct NoveltyTurns {
    /// How many turns go strictly by rank first.
    pub after: usize,
    /// Later, one turn in this many still goes by rank.
    pub except_every: usize,
}

pub struct Frontier<T, Rank = ()> {
    /// In the order of arrival. An entry is `None` once it has been handed out.
    entries: Vec<Option<T>>,
    /// Every entry. One that has left through `novel` is skipped when it comes to the top here.
    by_rank: Queue<Rank>,
    /// The novel entries, by a second rank.
    novel: Queue<Rank>,
    known_features: FxHashSet<u64>,
    novelty_turns: Option<NoveltyTurns>,
    turns: usize,
}

impl<T, Rank: Ord> Default for Frontier<T, Rank> {
    fn default() -> Self {
        Frontier {
            entries: Vec::new(),
            by_rank: Queue::new(),
            novel: Queue::new(),
            known_features: FxHashSet::default(),
            novelty_turns: None,
            turns: 0,
        }
    }
}

impl<T> Frontier<T> {
    /// Adds an entry behind all that are waiting.
    pub fn push(&mut self, entry: T) {
        self.push_ranked(entry, ());
    }
}

impl<T> Frontier<T, Reverse<usize>> {
    /// Adds an entry ahead of all that are waiting, for a depth-first search.
    pub fn push_front(&mut self, entry: T) {
        self.push_ranked(entry, Reverse(self.entries.len()));
    }
}

impl<T, Rank: Ord + Copy> Frontier<T, Rank> {
    pub fn push_ranked(&mut self, entry: T, rank: Rank) {
        self.by_rank.push(Reverse((rank, self.entries.len())));
        self.entries.push(Some(entry));
    }

    /// Adds an entry that may also take a turn for novel entries, among which it has `novel_rank`.
    pub fn push_novel(&mut self, entry: T, rank: Rank, novel_rank: Rank) {
        self.novel.push(Reverse((novel_rank, self.entries.len())));
        self.push_ranked(entry, rank);
    }

    /// Notes the features of an entry, and returns whether any of them is new.
    pub fn record_features(&mut self, features: impl IntoIterator<Item = u64>) -> bool {
        let known = self.known_features.len();
        self.known_features.extend(features);
        self.known_features.len() > known
    }

    /// Gives some of the turns to novel entries. Until this is called, all go by rank.
    pub fn favour_novelty(&mut self, turns: NoveltyTurns) {
        self.novelty_turns = Some(turns);
    }

    /// Hands out the entry whose turn it is.
    pub fn pop(&mut self) -> Option<T> {
        loop {
            let queue = if self.is_novelty_turn() { &mut self.novel } else { &mut self.by_rank };
            let Reverse((_, index)) = queue.pop()?;
            if let Some(entry) = self.entries[index].take() {
                self.turns += 1;
                return Some(entry);
            }
        }
    }

    fn is_novelty_turn(&self) -> bool {
        let Some(NoveltyTurns { after, except_every }) = self.novelty_turns else { return false };
        self.turns >= after && !self.turns.is_multiple_of(except_every) && !self.novel.is_empty()
    }

    /// How many entries have been handed out.
    pub fn turns(&self) -> usize {
        self.turns
    }

    /// The lowest rank of any entry that is still waiting.
    pub fn lowest_rank(&self) -> Option<Rank> {
        let ranked = self.by_rank.iter().map(|&Reverse(ranked)| ranked);
        ranked.filter(|&(_, index)| self.entries[index].is_some()).map(|(rank, _)| rank).min()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn drain<Rank: Ord + Copy>(mut frontier: Frontier<char, Rank>) -> String {
        std::iter::from_fn(|| frontier.pop()).collect()
    }

    #[test]
    fn entries_of_one_rank_keep_their_order() {
        let mut frontier = Frontier::default();
        for (entry, rank) in [('a', 2), ('b', 1), ('c', 2), ('d', 1)] {
            frontier.push_ranked(entry, rank);
        }
        assert_eq!(frontier.lowest_rank(), Some(1));
        assert_eq!(drain(frontier), "bdac");
    }

    #[test]
    fn novel_entries_overtake_only_on_their_turns_and_come_out_once() {
        let mut frontier = Frontier::default();
        frontier.favour_novelty(NoveltyTurns { after: 2, except_every: 4 });
        for entry in "abcd".chars() {
            frontier.push(entry);
        }
        for entry in "XYZ".chars() {
            frontier.push_novel(entry, (), ());
        }
        assert_eq!(drain(frontier), "abXYcZd");
    }
}
