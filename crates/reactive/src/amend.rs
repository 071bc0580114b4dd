//! Mends a trace that a change of the specification has outdated: the same inputs, with today's outputs.
//!
//! It takes the first output that is allowed, and does not go back on that. So it may fail where a way exists.

use crate::labels::{Direction, marked};
use crate::sets::Sets;
use crate::synthesis::Synthesiser;
use crate::test::Test;

/// Outputs that may be put in before an input.
const INSERTED: usize = 100;

impl Synthesiser<'_> {
    /// A trace that conforms, in place of one that does not.
    pub fn amended(&self, old: &Test) -> Option<Test> {
        let (system, mut sets) = (self.system, Sets::new(self.system, self.budget));
        let (mut set, mut labels) = (sets.initial().ok()?, Vec::new());
        for event in old.events() {
            let own = system.label(event);
            let direction = own
                .map(|own| system.direction(own))
                .or(marked(event).map(|(direction, _)| direction))?;
            for inserted in 0.. {
                let next = own.map(|own| sets.after(set, own)).transpose().ok()?.flatten();
                let output =
                    sets.observable(set).into_iter().find(|&label| label != system.silence());
                match (own.zip(next), output.filter(|_| inserted < INSERTED)) {
                    (Some((own, next)), _) => {
                        labels.push(own);
                        set = next;
                    }
                    (None, Some(output)) => {
                        labels.push(output);
                        set = sets.after(set, output).ok()??;
                        if direction != Direction::Output {
                            continue;
                        }
                    }
                    (None, None) if direction == Direction::Output => {}
                    (None, None) => return None,
                }
                break;
            }
        }
        Some(self.trace(labels))
    }
}
