//! The program under test as the oracle sees it, and the replies that it gives to calls.
//!
//! A method of the specification has only parameters. The binding says which of them the program
//! takes as *inputs*, and which it returns as *results*.

use pertinent_semantics::Call;
use pertinent_spec::{MethodId, Value};
use pertinent_syntax::Diagnostic;

use crate::Passing;

/// A call whose results are left open: each input is `Some`, and each result is `None`.
pub type OpenCall = Call<Option<Value>>;

/// The results among the `arguments` of a call, which are at the positions that `call` leaves open.
pub fn results_of(call: &OpenCall, arguments: &[Value]) -> Vec<Value> {
    let results = arguments.iter().zip(&call.arguments).filter(|(_, input)| input.is_none());
    results.map(|(result, _)| result.clone()).collect()
}

/// How the methods of a program are called.
pub trait CallingConvention {
    /// For each parameter of a method, whether the program returns it. This is `None` if the method
    /// is not bound.
    fn results(&self, method: MethodId) -> Option<&[bool]>;

    /// Whether a refused call of this method leaves its object as it was.
    fn survives_refusal(&self, method: MethodId) -> bool;

    /// How a method takes its receiver, and then each of its inputs. The list may stop early, and
    /// the rest are then shared.
    fn passing(&self, method: MethodId) -> Vec<Passing>;
}

/// The program under test. An error from any of these methods means that the set-up is wrong, and
/// says nothing about whether the program is right.
pub trait Subject: CallingConvention {
    /// The most calls to make before their replies are judged.
    fn batch(&self) -> usize;

    /// Starts a test with no objects but the static ones. With `isolated`, nothing of earlier tests
    /// is left.
    fn begin(&mut self, isolated: bool) -> Result<(), Diagnostic>;

    /// Makes calls in order, and gives a reply to each, up to the first crash or timeout.
    ///
    /// An object that the program hands out for the first time has an identity that no call has
    /// used. A call that the binding spells wrongly has an error for its reply.
    fn perform(&mut self, calls: &[OpenCall]) -> Result<Vec<Answer>, Diagnostic>;

    /// How many calls [`Subject::perform_many`] can take in all. With 0, it must not be used.
    fn calls_at_once(&self) -> usize;

    /// Makes the calls of several tests with no wait between them, each test as if between
    /// [`Subject::begin`] and [`Subject::end`]. A test that crashes or hangs is the last to have
    /// replies.
    fn perform_many(&mut self, tests: &[&[OpenCall]]) -> Result<Vec<Vec<Answer>>, Diagnostic>;

    /// Why a failure of the current test might be a fault of the set-up.
    fn doubt(&mut self) -> Option<Diagnostic>;

    /// Ends a test, however it went.
    fn end(&mut self) -> Result<(), Diagnostic>;

    /// Whether the run was asked to stop so long ago that what has been found must now be reported
    /// as it is, with no more shrinking.
    fn is_past_grace(&self) -> bool;

    /// Starts to record [`Evidence`] of the tests that follow, which makes them slower.
    fn watch(&mut self);

    /// Stops recording, and gives the evidence of the last test.
    fn evidence(&mut self) -> Evidence;
}

/// What a program shows of itself in one test, besides its replies.
#[derive(Clone, Debug, Default)]
pub struct Evidence {
    /// The program's frames, the outermost first, if the last call raised or crashed.
    pub traceback: Vec<String>,
    /// What the calls wrote to standard output and standard error. What the set-up and the
    /// tear-down wrote is left out.
    pub printed: String,
}

/// A reply, unless the call showed that the set-up is wrong.
pub type Answer = Result<Reply, Diagnostic>;

/// What the program did with one call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reply {
    /// The call returned these results, in the order of the parameters.
    Returned(Vec<Value>),
    /// The call returned something that is no value of the result's sort, and that prints as this.
    Unfit(String),
    /// The call returned a value that the binding lists as a refusal, and that prints as this.
    Declined(String),
    Raised(Exception),
    /// The program's process ended, in the way that this describes.
    Crashed(String),
    TimedOut,
}

/// An exception that a call has raised.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Exception {
    /// The name of the exception's class.
    pub name: String,
    /// The classes named by the binding or the specification that the exception is an instance of.
    pub matches: Vec<String>,
    pub message: String,
    /// Whether the binding lists the exception as a refusal of the method that was called.
    pub listed: bool,
    /// Where in the program the exception was raised.
    pub place: Option<String>,
}
