//! A purpose as a deterministic automaton over labels, built as far as it is asked for.
//!
//! Silence is an event only for a purpose that names it. For any other it is no step at all, so that `_` and `not`
//! stand for something that happens.

use pertinent_purpose::{Position, Progress, Purpose};
use rustc_hash::FxHashMap;

use crate::labels::SILENCE;
use crate::system::{LabelId, System};

/// A position of the purpose. The first is 0.
pub(crate) type Stage = u32;

pub(crate) struct Tracker<'p> {
    purpose: &'p Purpose,
    sees_silence: bool,
    stages: Vec<(Position, Progress)>,
    known: FxHashMap<Position, Stage>,
    steps: FxHashMap<(Stage, LabelId), Stage>,
    size: usize,
}

impl<'p> Tracker<'p> {
    pub fn new(purpose: &'p Purpose) -> Self {
        let sees_silence = purpose.patterns.iter().any(|pattern| pattern.matches_label(SILENCE));
        let (stages, known, steps) = Default::default();
        let mut tracker = Tracker { purpose, sees_silence, stages, known, steps, size: 0 };
        tracker.stage(purpose.start());
        tracker
    }

    fn stage(&mut self, position: Position) -> Stage {
        *self.known.entry(position).or_insert_with_key(|position| {
            self.size += 16 + position.states().count();
            self.stages.push((position.clone(), self.purpose.progress(position)));
            self.stages.len() as Stage - 1
        })
    }

    pub fn progress(&self, stage: Stage) -> Progress {
        self.stages[stage as usize].1
    }

    /// What the stages hold, in units of about one state of a search.
    pub fn size(&self) -> usize {
        self.size
    }

    /// A purpose that is met or cut stays so.
    pub fn after_text(&mut self, stage: Stage, label: &str) -> Stage {
        if self.progress(stage) != Progress::Open || (label == SILENCE && !self.sees_silence) {
            return stage;
        }
        let purpose = self.purpose;
        self.stage(
            purpose.step(&self.stages[stage as usize].0, |at| {
                purpose.patterns[at].matches_label(label)
            }),
        )
    }

    pub fn after(&mut self, stage: Stage, system: &System, label: LabelId) -> Stage {
        if let Some(&next) = self.steps.get(&(stage, label)) {
            return next;
        }
        let next = if system.is_internal(label) {
            stage
        } else {
            self.after_text(stage, system.text(label))
        };
        self.steps.insert((stage, label), next);
        next
    }
}
