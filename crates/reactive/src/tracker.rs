//! A purpose as a deterministic automaton over labels, built only as far as it is asked for.
//!
//! Each position of the purpose gets a number, and each step between two is remembered. A search
//! then matches a label against the patterns once, and not once for each state of the system.
//!
//! Silence is an event only for a purpose that names it. For any other it is no step at all, so
//! that `_` and `not` stand for something that happens.

use pertinent_purpose::{Position, Progress, Purpose};
use rustc_hash::FxHashMap;

use crate::labels::SILENCE;
use crate::system::{LabelId, System};

/// The number of a position of the purpose.
pub(crate) type PositionId = u32;

/// The position before any event.
pub(crate) const START: PositionId = 0;

/// What it takes to store a position, apart from its states, in the units of [`Tracker::size`].
const POSITION_OVERHEAD: usize = 16;

pub(crate) struct Tracker<'p> {
    purpose: &'p Purpose,
    names_silence: bool,
    positions: Vec<(Position, Progress)>,
    numbers: FxHashMap<Position, PositionId>,
    steps: FxHashMap<(PositionId, LabelId), PositionId>,
    size: usize,
}

impl<'p> Tracker<'p> {
    pub fn new(purpose: &'p Purpose) -> Self {
        let mut tracker = Tracker {
            purpose,
            names_silence: purpose.patterns.iter().any(|pattern| pattern.matches_label(SILENCE)),
            positions: Vec::new(),
            numbers: FxHashMap::default(),
            steps: FxHashMap::default(),
            size: 0,
        };
        tracker.number(purpose.start());
        tracker
    }

    /// The number of a position, which is a new one if the position has not been met.
    fn number(&mut self, position: Position) -> PositionId {
        *self.numbers.entry(position).or_insert_with_key(|position| {
            self.size += POSITION_OVERHEAD + position.states().count();
            self.positions.push((position.clone(), self.purpose.progress(position)));
            self.positions.len() as PositionId - 1
        })
    }

    pub fn progress(&self, position: PositionId) -> Progress {
        let (_, progress) = self.positions[position as usize];
        progress
    }

    /// The memory that the positions take, for a search to count against its budget. The unit is
    /// about what a search stores for one state.
    pub fn size(&self) -> usize {
        self.size
    }

    /// The position after a label that is given as text. A purpose that is met or cut stays so.
    pub fn after_text(&mut self, position: PositionId, label: &str) -> PositionId {
        let (from, progress) = &self.positions[position as usize];
        if *progress != Progress::Open || (label == SILENCE && !self.names_silence) {
            return position;
        }
        let patterns = &self.purpose.patterns;
        let next = self.purpose.step(from, |pattern| patterns[pattern].matches_label(label));
        self.number(next)
    }

    /// The position after a label of the system. An internal action leaves it as it is.
    pub fn after(&mut self, position: PositionId, system: &System, label: LabelId) -> PositionId {
        if let Some(&next) = self.steps.get(&(position, label)) {
            return next;
        }
        let next = if system.is_internal(label) {
            position
        } else {
            self.after_text(position, system.text(label))
        };
        self.steps.insert((position, label), next);
        next
    }
}
