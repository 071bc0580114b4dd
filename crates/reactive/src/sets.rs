//! Determinisation, as far as it is asked for: the sets of states that a system can be in after a trace.
//!
//! There can be exponentially many, so each state that goes into a set is paid for from a budget.

use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::system::{LabelId, State, System};

pub(crate) type SetId = u32;

/// The budget is spent, so the question is undecided.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spent;

/// How many more states a search may visit.
#[derive(Clone, Copy, Debug)]
pub struct Budget(pub usize);

impl Budget {
    pub const DEFAULT: Budget = Budget(20_000_000);

    pub(crate) fn spend(&mut self, states: usize) -> Result<(), Spent> {
        self.0 = self.0.checked_sub(states).ok_or(Spent)?;
        Ok(())
    }
}

pub(crate) struct Sets<'s> {
    system: &'s System,
    /// Each is sorted, and closed under internal actions.
    members: Vec<Rc<[State]>>,
    /// Sets by their members, and by the states whose closure they are.
    known: FxHashMap<Rc<[State]>, SetId>,
    pub budget: Budget,
}

impl<'s> Sets<'s> {
    pub fn new(system: &'s System, budget: Budget) -> Self {
        Sets { system, members: Vec::new(), known: FxHashMap::default(), budget }
    }

    pub fn initial(&mut self) -> Result<SetId, Spent> {
        self.closure(vec![0])
    }

    fn closure(&mut self, mut states: Vec<State>) -> Result<SetId, Spent> {
        states.sort_unstable();
        states.dedup();
        if let Some(&set) = self.known.get(&states[..]) {
            return Ok(set);
        }
        let kernel: Rc<[State]> = states[..].into();
        let (mut added, mut at) = (FxHashSet::default(), 0);
        while let Some(&state) = states.get(at) {
            let internal = self.system.internal_edges(state);
            states.extend(
                internal
                    .map(|edge| edge.to)
                    .filter(|to| kernel.binary_search(to).is_err() && added.insert(*to)),
            );
            at += 1;
        }
        self.budget.spend(states.len())?;
        states.sort_unstable();
        let members = if added.is_empty() { kernel.clone() } else { states.into() };
        let set = *self.known.entry(members.clone()).or_insert(self.members.len() as SetId);
        if set as usize == self.members.len() {
            self.members.push(members);
        }
        self.known.insert(kernel, set);
        Ok(set)
    }

    fn moves(&self, set: SetId) -> impl Iterator<Item = (LabelId, State)> {
        let moves = self.members[set as usize].iter().flat_map(|&state| self.system.moves(state));
        moves.filter(|&(label, _)| !self.system.is_internal(label))
    }

    /// The set after a visible event, if that is possible.
    pub fn after(&mut self, set: SetId, label: LabelId) -> Result<Option<SetId>, Spent> {
        let targets: Vec<State> =
            self.moves(set).filter(|&(own, _)| own == label).map(|(_, to)| to).collect();
        (!targets.is_empty()).then(|| self.closure(targets)).transpose()
    }

    /// Each visible event that is possible, with the set after it. Silence is last.
    pub fn successors(&mut self, set: SetId) -> Result<Vec<(LabelId, SetId)>, Spent> {
        let mut targets: BTreeMap<LabelId, Vec<State>> = BTreeMap::new();
        self.moves(set).for_each(|(label, to)| targets.entry(label).or_default().push(to));
        targets.into_iter().map(|(label, states)| Ok((label, self.closure(states)?))).collect()
    }

    /// What a right program may show next: outputs, then silence.
    pub fn observable(&self, set: SetId) -> Vec<LabelId> {
        let mut labels: Vec<_> = self
            .moves(set)
            .map(|(label, _)| label)
            .filter(|&label| !self.system.is_input(label))
            .collect();
        labels.sort_unstable();
        labels.dedup();
        labels
    }
}
