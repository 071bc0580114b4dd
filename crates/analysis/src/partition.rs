//! Disjoint sets that are merged as links between their members turn up (union-find).

use std::hash::Hash;

use rustc_hash::FxHashMap;

/// Each value starts in a set by itself.
pub(crate) struct Partition<T> {
    /// For each member that is not the root of its set, a member that is nearer to the root.
    parents: FxHashMap<T, T>,
}

impl<T: Copy + Eq + Hash> Partition<T> {
    pub(crate) fn new() -> Self {
        Partition { parents: FxHashMap::default() }
    }

    /// The member that stands for the whole set of `member`.
    pub(crate) fn root(&mut self, member: T) -> T {
        let mut root = member;
        while let Some(&parent) = self.parents.get(&root) {
            root = parent;
        }

        // Point each member on the way straight at the root, so that the next look-up is short.
        let mut current = member;
        while current != root {
            current = self.parents.insert(current, root).unwrap_or(root);
        }
        root
    }

    /// Merges the sets of two members.
    pub(crate) fn join(&mut self, first: T, second: T) {
        let first_root = self.root(first);
        let second_root = self.root(second);
        if first_root != second_root {
            self.parents.insert(first_root, second_root);
        }
    }
}
