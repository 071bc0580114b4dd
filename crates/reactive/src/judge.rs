//! What a right program may do next, given all that was sent to it and heard from it.
//!
//! This is the relation ioco, weakened in two ways so that it cannot blame a right program. Pipes take time, so an
//! output may have been written before the inputs that it follows were read. And once the program may have got an
//! input in a state that does not list it, the specification says nothing more (the relation uioco).

use rustc_hash::{FxHashMap, FxHashSet};

use crate::labels::Direction;
use crate::system::{Edge, LabelId, State, System};

/// A state, and how many of the inputs the program has read by then.
type Place = (State, usize);

pub(crate) struct Judge<'s> {
    system: &'s System,
    sent: Vec<LabelId>,
    /// Where the program may be if it has read every input.
    current: Vec<State>,
    /// Where it may be if it has not, and could write before it does.
    behind: Vec<Place>,
    /// An input that the program may have got where the specification does not list it.
    pub unspecified: Option<LabelId>,
    /// The offset of a transition that the last input or output may have taken.
    pub last: Option<u32>,
}

impl<'s> Judge<'s> {
    pub fn new(system: &'s System) -> Self {
        let mut judge = Judge {
            system,
            sent: Vec::new(),
            current: Vec::new(),
            behind: Vec::new(),
            unspecified: None,
            last: None,
        };
        judge.spread(vec![(0, 0)]);
        judge
    }

    /// Adds all that follows from some places by internal actions and by reading inputs.
    fn spread(&mut self, mut places: Vec<Place>) {
        let (system, mut seen, mut at) = (self.system, FxHashSet::default(), 0);
        places.retain(|&place| seen.insert(place));
        let (mut readers, mut sources) = (Vec::new(), FxHashMap::<Place, Vec<Place>>::default());
        while let Some(&(state, read)) = places.get(at) {
            let input = self.sent.get(read).copied();
            for edge in system.edges(state) {
                let next = if system.is_internal(edge.label) {
                    input.iter().for_each(|_| {
                        sources.entry((edge.to, read)).or_default().push((state, read))
                    });
                    (edge.to, read)
                } else if input == Some(edge.label) {
                    readers.push((state, read));
                    self.last = Some(edge.at);
                    (edge.to, read + 1)
                } else {
                    continue;
                };
                places.extend(seen.insert(next).then_some(next));
            }
            at += 1;
        }
        // A place can read its input if internal actions lead to one that does.
        let mut can_read = FxHashSet::default();
        while let Some(place) = readers.pop() {
            if can_read.insert(place) {
                readers.extend(sources.remove(&place).unwrap_or_default());
            }
        }
        for place @ (state, read) in places {
            let Some(&input) = self.sent.get(read) else {
                self.current.push(state);
                continue;
            };
            self.unspecified = self.unspecified.or((!can_read.contains(&place)).then_some(input));
            if system
                .edges(state)
                .iter()
                .any(|edge| system.direction(edge.label) == Direction::Output)
            {
                self.behind.push(place);
            }
        }
    }

    fn places(&self) -> impl Iterator<Item = Place> {
        self.current
            .iter()
            .map(|&state| (state, self.sent.len()))
            .chain(self.behind.iter().copied())
    }

    pub fn send(&mut self, input: LabelId) {
        let places = self.current.drain(..).map(|state| (state, self.sent.len())).collect();
        self.sent.push(input);
        self.spread(places);
    }

    /// Takes in an output or silence. If it is not allowed, this returns false and changes nothing.
    pub fn hear(&mut self, label: LabelId) -> bool {
        let (system, mut next) = (self.system, Vec::new());
        let mut last = None;
        for (state, read) in self.places() {
            if label == system.silence() && read == self.sent.len() && system.is_quiet(state) {
                next.push((state, read));
            }
            for edge in system.edges(state).iter().filter(|edge| edge.label == label) {
                last = last.or(Some(edge.at));
                next.push((edge.to, read));
            }
        }
        if next.is_empty() {
            return false;
        }
        (self.current, self.behind, self.last) = (Vec::new(), Vec::new(), last.or(self.last));
        self.spread(next);
        true
    }

    /// Where the program may be, if it has read every input.
    pub fn states(&self) -> &[State] {
        &self.current
    }

    fn edges(&self) -> impl Iterator<Item = &'s Edge> {
        self.current.iter().flat_map(|&state| self.system.edges(state))
    }

    /// The transitions whose outputs are expected.
    pub fn outputs(&self) -> impl Iterator<Item = &'s Edge> {
        self.edges().filter(|edge| self.system.direction(edge.label) == Direction::Output)
    }

    /// Each expected output once, with the offset of its first transition.
    pub fn expected_outputs(&self) -> Vec<(LabelId, u32)> {
        let mut outputs: Vec<_> = self.outputs().map(|edge| (edge.label, edge.at)).collect();
        outputs.sort_unstable();
        outputs.dedup_by_key(|(label, _)| *label);
        outputs
    }

    pub fn may_write(&self) -> bool {
        !self.behind.is_empty() || self.outputs().next().is_some()
    }

    pub fn may_be_silent(&self) -> bool {
        self.current.iter().any(|&state| self.system.is_quiet(state))
    }

    pub fn may_have_stopped(&self) -> bool {
        self.current.iter().any(|&state| self.system.edges(state).is_empty())
    }

    pub fn may_read(&self) -> bool {
        self.edges().any(|edge| self.system.is_input(edge.label))
    }

    pub fn accepts(&self, input: LabelId) -> bool {
        self.edges().any(|edge| edge.label == input)
    }

    /// Does some state wait in silence for this input?
    pub fn awaits(&self, input: LabelId) -> bool {
        let mut quiet = self.current.iter().filter(|&&state| self.system.is_quiet(state));
        quiet.any(|&state| self.system.edges(state).iter().any(|edge| edge.label == input))
    }
}
