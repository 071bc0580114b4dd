//! The sets of states that a system can be in after a trace. This is determinisation, done only as
//! far as it is asked for.
//!
//! There can be exponentially many sets, so each state that goes into one is paid for from a
//! budget.

use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::system::{INITIAL, LabelId, State, System};

/// The number of a set. Equal sets have the same number.
pub(crate) type SetId = u32;

/// The budget is spent, so the question is undecided.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spent;

/// How many more states a search may visit.
#[derive(Clone, Copy, Debug)]
pub struct Budget(pub usize);

impl Budget {
    /// Enough for a system of a million states and a purpose of many steps. A search stores some
    /// bytes for each state that it visits, so this also bounds its memory.
    pub const DEFAULT: Budget = Budget(20_000_000);

    pub(crate) fn spend(&mut self, states: usize) -> Result<(), Spent> {
        self.0 = self.0.checked_sub(states).ok_or(Spent)?;
        Ok(())
    }
}

/// The sets that have been met so far.
pub(crate) struct StateSets<'s> {
    system: &'s System,
    /// The states of each set. They are sorted, and include all that internal actions lead to.
    members: Vec<Rc<[State]>>,
    /// The number of each set, by its members and also by the states that it was grown from.
    known: FxHashMap<Rc<[State]>, SetId>,
    pub budget: Budget,
}

impl<'s> StateSets<'s> {
    pub fn new(system: &'s System, budget: Budget) -> Self {
        StateSets { system, members: Vec::new(), known: FxHashMap::default(), budget }
    }

    /// The set before any event.
    pub fn initial(&mut self) -> Result<SetId, Spent> {
        self.closure(vec![INITIAL])
    }

    /// The set of some states and all that internal actions lead to from them.
    fn closure(&mut self, mut states: Vec<State>) -> Result<SetId, Spent> {
        states.sort_unstable();
        states.dedup();
        if let Some(&set) = self.known.get(&states[..]) {
            return Ok(set);
        }

        let given: Rc<[State]> = states[..].into();
        let mut added = FxHashSet::default();
        let mut index = 0;
        while let Some(&state) = states.get(index) {
            for edge in self.system.internal_edges(state) {
                if given.binary_search(&edge.to).is_err() && added.insert(edge.to) {
                    states.push(edge.to);
                }
            }
            index += 1;
        }
        self.budget.spend(states.len())?;

        states.sort_unstable();
        let members = if added.is_empty() { given.clone() } else { states.into() };
        let set = self.number(members);
        self.known.insert(given, set);
        Ok(set)
    }

    /// The number of the set with these members, which is a new one if they have not been met.
    fn number(&mut self, members: Rc<[State]>) -> SetId {
        *self.known.entry(members).or_insert_with_key(|members| {
            self.members.push(members.clone());
            self.members.len() as SetId - 1
        })
    }

    fn visible_moves(&self, set: SetId) -> impl Iterator<Item = (LabelId, State)> {
        self.members[set as usize].iter().flat_map(|&state| self.system.visible_moves(state))
    }

    /// The set after a visible event, if the event is possible.
    pub fn after(&mut self, set: SetId, event: LabelId) -> Result<Option<SetId>, Spent> {
        let moves = self.visible_moves(set).filter(|&(label, _)| label == event);
        let targets: Vec<State> = moves.map(|(_, target)| target).collect();
        if targets.is_empty() {
            return Ok(None);
        }
        Ok(Some(self.closure(targets)?))
    }

    /// Each visible event that is possible, with the set after it. Silence is last.
    pub fn successors(&mut self, set: SetId) -> Result<Vec<(LabelId, SetId)>, Spent> {
        let mut targets: BTreeMap<LabelId, Vec<State>> = BTreeMap::new();
        for (label, target) in self.visible_moves(set) {
            targets.entry(label).or_default().push(target);
        }
        targets.into_iter().map(|(label, states)| Ok((label, self.closure(states)?))).collect()
    }

    /// What a right program may show next: outputs, then silence.
    pub fn observable(&self, set: SetId) -> Vec<LabelId> {
        let mut labels: Vec<LabelId> = self
            .visible_moves(set)
            .map(|(label, _)| label)
            .filter(|&label| !self.system.is_input(label))
            .collect();
        labels.sort_unstable();
        labels.dedup();
        labels
    }
}
