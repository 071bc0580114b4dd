//! Tests from an input/output transition system, and their verdicts on a reactive program. Internal
//! to `pertinent`.
//!
//! Synthesis follows the tool TGV, as Ledru and others describe it. The program is behind
//! [`RunningProgram`], so nothing here touches a file, a process or the clock.

mod amend;
pub mod case;
pub mod cover;
mod cycles;
mod failure;
mod judge;
mod labels;
mod relations;
mod review;
mod run;
mod sets;
mod shrink;
mod synthesis;
mod system;
mod test;
mod tracker;

pub use failure::{TraceFailure, failures};
pub use labels::{Direction, Label, LabelConventions, SILENCE};
pub use relations::Objection;
pub use run::{Ending, Heard, OutputFault, RunningProgram, TraceOutcome, Wait, run};
pub use sets::Budget;
pub use shrink::shrink;
pub use synthesis::Synthesiser;
pub use system::{Edge, LabelId, State, System};
pub use test::{GraphTest, Mark, TestEdge};
