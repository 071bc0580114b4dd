//! Judges a program's calls against the specification, and shortens what fails. Internal to `pertinent`.
//!
//! The oracle judges calls, not formulas. It tracks every state that the specification could be in, and
//! accepts whatever one of them allows. Where the specification gives no answer it says so; it never guesses.
//! The program is behind [`Subject`], so nothing here starts a process.

mod detour;
mod dialogue;
mod equation;
mod explain;
mod failure;
mod follower;
mod foreseen_calls;
mod handles;
mod history;
mod judge;
mod ownership;
mod player;
mod rehearsal;
mod replayer;
mod script;
mod shrink;
mod simpler;
mod summary;
mod trace;

use pertinent_semantics::Call;
use pertinent_spec::{MethodId, Value};
use pertinent_syntax::Diagnostic;

pub use dialogue::{Dialogue, Tester};
pub use equation::{Observed, in_place, run as run_equation};
pub use explain::{Reason, explain, why_refused};
pub use failure::{Failure, failures};
pub use follower::Follower;
pub use foreseen_calls::ForeseenCalls;
pub use handles::enact;
pub use history::History;
pub use judge::{Expectation, Judge};
pub use ownership::Passing;
pub use player::{Played, Player};
pub use rehearsal::{Rehearsed, rehearse};
pub use script::{Line, scripts};
pub use summary::{Obstacle, RunOptions, Shortfall, Summary, TestOutcome, Verdict};
pub use trace::{Allowed, Course, Ending, Fault, Made, Trace};

/// How the methods of a program are called.
pub trait Calling {
    /// For each parameter of a method, whether the program returns it. `None` if the method is not bound.
    fn results(&self, method: MethodId) -> Option<&[bool]>;

    /// Does a refused call of this method leave its object as it was?
    fn survives_refusal(&self, method: MethodId) -> bool;

    /// How a method takes its receiver, then each of its inputs. What is left out is shared.
    fn passing(&self, method: MethodId) -> Vec<Passing>;
}

/// The program under test.
pub trait Subject: Calling {
    /// The most calls to make before their replies are judged.
    fn batch(&self) -> usize;

    /// Starts a test with no objects but the static ones. With `isolated`, nothing of earlier tests is left.
    fn begin(&mut self, isolated: bool) -> Result<(), Diagnostic>;

    /// Makes calls in order, and gives a reply to each up to the first crash or timeout. An object that the
    /// program hands out for the first time has an identity that no call has used. A call that the binding
    /// spells wrongly has an error for its reply.
    fn perform(&mut self, calls: &[Call<Option<Value>>]) -> Result<Vec<Answer>, Diagnostic>;

    /// How many calls it can be given as several whole tests at once. It may be none.
    fn calls_at_once(&self) -> usize;

    /// Makes the calls of some tests, each as if between [`Subject::begin`] and [`Subject::end`], with no wait
    /// between them. A test that crashes or hangs is the last to have replies.
    fn perform_many(
        &mut self,
        tests: &[&[Call<Option<Value>>]],
    ) -> Result<Vec<Vec<Answer>>, Diagnostic>;

    /// Why a failure of the test in hand might be a fault of the set-up.
    fn doubt(&mut self) -> Option<Diagnostic>;

    /// Ends a test, however it went.
    fn end(&mut self) -> Result<(), Diagnostic>;

    /// Has the user's patience run out, so that what has been found must be reported as it is?
    fn is_past_grace(&self) -> bool;

    /// Has the tests that follow watched, which makes them slower, until [`Subject::evidence`] is asked for.
    fn watch(&mut self);

    /// What the program showed of itself in the last test that was watched.
    fn evidence(&mut self) -> Evidence;
}

/// What a program shows of itself in one test, besides its replies.
#[derive(Clone, Debug, Default)]
pub struct Evidence {
    /// The program's frames, the outermost first, if the last call raised or crashed.
    pub traceback: Vec<String>,
    /// What the calls wrote to standard output and standard error, without the set-up and the tear-down.
    pub printed: String,
}

/// Why a run has ended before its last test.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Halt {
    /// By Ctrl-C or SIGTERM.
    Interrupted,
    /// Its `--seconds` are spent.
    OutOfTime,
}

/// A reply, unless the call showed that the set-up is wrong.
pub type Answer = Result<Reply, Diagnostic>;

/// What the program did with one call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reply {
    /// The results, in the order of the parameters.
    Returned(Vec<Value>),
    /// It returned something that is no value of the result's sort.
    Unfit(String),
    /// It returned a value that the binding lists as a refusal.
    Declined(String),
    Raised(Exception),
    Crashed(String),
    TimedOut,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Exception {
    pub name: String,
    /// Of the exceptions that the binding and the specification name, those that it is an instance of.
    pub matches: Vec<String>,
    pub message: String,
    /// The binding lists it as a refusal of this method.
    pub listed: bool,
    /// Where in the program it was raised.
    pub place: Option<String>,
}
