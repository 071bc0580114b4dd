//! Mends a trace that a change of the specification has outdated. The new trace has the same
//! inputs, with the outputs that the specification now gives.
//!
//! It takes the first output that is allowed, and does not go back on that. So it may fail where a
//! way exists.

use crate::labels::{Direction, split_mark};
use crate::sets::{SetId, StateSets};
use crate::synthesis::Synthesiser;
use crate::system::{LabelId, System};
use crate::test::GraphTest;

/// How many outputs may be put in before one event. There must be a limit, since a specification
/// may give outputs for ever.
const MOST_INSERTED_OUTPUTS: usize = 100;

impl Synthesiser<'_> {
    /// A trace that conforms, in place of one that does not.
    pub fn amended(&self, old: &GraphTest) -> Option<GraphTest> {
        let mut sets = StateSets::new(self.system, self.budget);
        let current = sets.initial().ok()?;
        let mut new = NewTrace { system: self.system, sets, current, labels: Vec::new() };

        for event in old.events() {
            // The label may be one that the specification no longer has.
            let label = self.system.label(event);
            let direction = match label {
                Some(label) => self.system.direction(label),
                None => split_mark(event)?.0,
            };
            if direction == Direction::Output {
                new.keep_or_replace_output(label)?;
            } else {
                new.lead_up_to(label?)?;
            }
        }
        Some(self.trace(new.labels))
    }
}

/// The mended trace so far. Its methods give `None` where the mending fails, or the budget is
/// spent.
struct NewTrace<'s> {
    system: &'s System,
    sets: StateSets<'s>,
    /// The states that the system may be in after `labels`.
    current: SetId,
    labels: Vec<LabelId>,
}

impl NewTrace<'_> {
    /// Adds an event if the specification allows it next, and says whether it does.
    fn try_add(&mut self, label: LabelId) -> Option<bool> {
        let Some(next) = self.sets.after(self.current, label).ok()? else { return Some(false) };
        self.labels.push(label);
        self.current = next;
        Some(true)
    }

    fn first_output(&self) -> Option<LabelId> {
        let observable = self.sets.observable(self.current);
        observable.into_iter().find(|&label| label != self.system.silence())
    }

    /// Keeps an old output if it is still allowed. Otherwise another takes its place, or none.
    fn keep_or_replace_output(&mut self, old_output: Option<LabelId>) -> Option<()> {
        if let Some(old_output) = old_output
            && self.try_add(old_output)?
        {
            return Some(());
        }
        if let Some(output) = self.first_output() {
            self.try_add(output)?;
        }
        Some(())
    }

    /// Adds an input or a silence, after the outputs that must come before it.
    fn lead_up_to(&mut self, event: LabelId) -> Option<()> {
        let mut inserted = 0;
        while !self.try_add(event)? {
            if inserted == MOST_INSERTED_OUTPUTS {
                return None;
            }
            self.try_add(self.first_output()?)?;
            inserted += 1;
        }
        Some(())
    }
}
