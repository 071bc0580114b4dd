//! Judges a program's calls against the specification, and shortens what fails. Internal to
//! `pertinent`.
//!
//! The oracle judges calls, not formulas. It tracks every state that the specification could be in,
//! and accepts whatever one of those states allows. Where the specification gives no answer, the
//! oracle says so and never guesses. The program is behind [`Subject`], so nothing here starts a
//! process.
//!
//! A test's formula becomes [`scripts`]. A [`Dialogue`] runs one script: a [`Tester`] proposes each
//! call, the subject makes it, and the [`Judge`] judges the reply. That gives a [`Trace`], and
//! [`failures`] shrinks the traces that failed and groups them by cause. The test of a data type
//! has terms in place of calls, and goes through [`run_equation`].

mod adapter;
mod dialogue;
mod equation;
mod explain;
mod failure;
mod follower;
mod foreseen_calls;
mod handles;
mod history;
mod judge;
pub mod lowering;
mod ownership;
mod player;
mod rehearsal;
mod replayer;
mod script;
mod shrink;
mod simpler;
mod subject;
mod summary;
mod trace;

pub use dialogue::{Dialogue, Tester};
pub use equation::{FailedObservation, in_place, run as run_equation};
pub use explain::{LabelledSpan, explain, why_refused};
pub use failure::{Failure, failures};
pub use follower::Follower;
pub use foreseen_calls::ForeseenCalls;
pub use handles::make_rehearsed_calls;
pub use history::History;
pub use judge::{Expectation, Judge};
pub use ownership::Passing;
pub use player::{StubPlayer, StubReply};
pub use rehearsal::{RehearsedCall, rehearse};
pub use script::{ScriptLine, scripts};
pub use subject::{
    Answer, CallingConvention, Evidence, Exception, OpenCall, Reply, Subject, results_of,
};
pub use summary::{Halt, NotJudgedReason, RunOptions, Shortfall, Summary, TestOutcome, Verdict};
pub use trace::{Adherence, Allowed, Fault, MadeCall, Trace, TraceEnding};
