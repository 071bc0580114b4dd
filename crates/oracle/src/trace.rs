//! What happened in one run of calls on one set of objects.

use std::fmt::{self, Display, Formatter};

use pertinent_semantics::instance::Instance;
use pertinent_semantics::{Call, Firing, FormulaTest, Model, State, Stop, Test};
use pertinent_spec::{AxiomId, MethodId};

use crate::{FailedObservation, OpenCall, Reply};

/// The calls of one run on one set of objects, and how the run ended.
#[derive(Clone, Debug)]
pub struct Trace {
    /// If the run has failed, the last call is the one that failed.
    pub made: Vec<MadeCall>,
    /// The names of the run's objects.
    pub names: Vec<String>,
    pub ending: TraceEnding,
    pub adherence: Adherence,
    /// This is present only for a test of a data type that did not pass.
    pub observed: Option<Box<FailedObservation>>,
}

impl Trace {
    /// The calls that were made, each with its results.
    pub(crate) fn calls(&self) -> Vec<Call> {
        self.made.iter().map(|made| made.full_call().clone()).collect()
    }

    /// The method at which the run has failed, and how.
    pub fn symptom(&self) -> Option<(MethodId, Fault)> {
        let TraceEnding::Failed(fault, _) = self.ending else { return None };
        Some((self.made.last()?.call.method, fault))
    }

    /// A test that makes the same calls, for a suite file.
    pub fn test(&self, model: &Model) -> Test {
        if let Some(FailedObservation { instance, .. }) = self.observed.as_deref() {
            // The observation that failed becomes the claim, which then needs no context.
            let observation = instance.observations(model.spec).into_iter().next();
            let claim = observation.unwrap_or_else(|| instance.claim.clone());
            return Test::of_instance(Instance { claim, contexts: Vec::new(), ..instance.clone() });
        }

        let events = self.made.iter().map(|made| made.event.clone()).collect();
        let test = FormulaTest::of_calls(events, self.names.clone());
        let expected = model.satisfies(&test.formula).unwrap_or(test.expected);
        FormulaTest { expected, ..test }.into()
    }
}

/// A call that was made.
#[derive(Clone, Debug)]
pub struct MadeCall {
    pub call: OpenCall,
    pub reply: Reply,
    /// The call with its results, and whether it fires or is refused. This is always something that
    /// the specification allows, so for a faulty reply it is what should have happened.
    pub event: (Call, bool),
    /// The axioms that fire for that event. They are not worked out for a run that has gone just as
    /// selection foresaw.
    pub fired: Vec<AxiomId>,
}

impl MadeCall {
    /// The call with both its inputs and its results.
    pub(crate) fn full_call(&self) -> &Call {
        &self.event.0
    }

    /// Whether the specification lets the call fire, as opposed to refusing it.
    pub(crate) fn fires(&self) -> bool {
        self.event.1
    }
}

/// How a run has ended.
#[derive(Clone, Debug)]
pub enum TraceEnding {
    Passed,
    /// The last call had this fault, where the specification allows only this.
    Failed(Fault, Box<Allowed>),
    TimedOut,
    /// The specification gave no answer.
    Unresolved(Box<Stop>),
}

/// What the program did wrong in one call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fault {
    /// The program refused a call that the specification allows.
    Refused,
    /// The program did not refuse a call for which the specification allows no result.
    Accepted,
    WrongResult,
    /// The program was right to refuse, but did not do so in a way that is listed.
    WrongRefusal,
    /// The program raised an exception that is no refusal.
    Raised,
    Crashed,
}

/// Writes the rest of a sentence that starts with the method's name.
impl Display for Fault {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        out.write_str(match self {
            Fault::Refused => "refused a call that the specification allows",
            Fault::Accepted => "accepted a call that the specification refuses",
            Fault::WrongResult => "returned a wrong result",
            Fault::WrongRefusal => "refused a call, but not in a listed way",
            Fault::Raised => "raised an exception on a call that the specification allows",
            Fault::Crashed => "ended the program's process",
        })
    }
}

/// What the specification allows for one call, in all the states that it may be in.
#[derive(Clone, Debug, Default)]
pub struct Allowed {
    /// The ways in which the call can succeed.
    pub firings: Vec<Firing>,
    /// The states in which the call is refused.
    pub refusing: Vec<State>,
    /// The entries under `Refusals` that apply in those states, and that say how to refuse.
    pub refusals: Vec<AxiomId>,
    /// In some refusing state no such entry applies, so any refusal that the binding lists is
    /// right.
    pub as_listed: bool,
    /// Every firing is in `firings`. Otherwise they are only a sample.
    pub complete: bool,
    /// The possible states before the call.
    pub before: Vec<State>,
}

/// How closely a run has kept to its test. A later variant is further from the test.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Adherence {
    /// Every call has gone as written, and could have gone no other way.
    #[default]
    Foreseen,
    /// Every call has gone as written, though the program had choices.
    AsWritten,
    /// The program has chosen other values, and with those each call has done what it was meant to.
    Adapted,
    /// A call has gone another allowed way, or could not be made.
    Diverted,
    /// The run was stopped, since the specification could be in too many states.
    CutShort,
    /// The run was stopped for want of time or of calls.
    Unfinished,
}
