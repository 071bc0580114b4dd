//! What happened in one run of calls on one set of objects.

use std::fmt::{self, Display, Formatter};

use pertinent_semantics::instance::Instance;
use pertinent_semantics::{Call, Firing, FormulaTest, Model, State, Stop, Test};
use pertinent_spec::{AxiomId, MethodId, Value};

use crate::{Observed, Reply};

/// A call that was made.
#[derive(Clone, Debug)]
pub struct Made {
    /// With its inputs alone.
    pub call: Call<Option<Value>>,
    pub reply: Reply,
    /// The event that the specification allows here, and whether it fires or is refused.
    pub event: (Call, bool),
    /// The axioms that fire for that event. It is empty where a run has gone just as selection foresaw.
    pub fired: Vec<AxiomId>,
}

impl Made {
    /// The call with both its inputs and its results.
    pub(crate) fn full_call(&self) -> &Call {
        &self.event.0
    }

    /// Whether the specification lets the call fire, as opposed to refusing it.
    pub(crate) fn fires(&self) -> bool {
        self.event.1
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fault {
    /// It refused a call that the specification allows.
    Refused,
    /// It did not refuse a call for which the specification allows no result.
    Accepted,
    WrongResult,
    /// It refused, but not in the way that is listed.
    WrongRefusal,
    /// It raised an exception that is no refusal.
    Raised,
    Crashed,
}

/// It is what a sentence says of the method.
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

/// What the specification allows for one call, in the states that it may be in.
#[derive(Clone, Debug, Default)]
pub struct Allowed {
    pub firings: Vec<Firing>,
    /// The states in which the call is refused.
    pub refusing: Vec<State>,
    /// The entries under `Refusals` that apply.
    pub refusals: Vec<AxiomId>,
    /// In some state none applies, so that what the binding lists is a refusal.
    pub as_listed: bool,
    /// Every firing is known.
    pub complete: bool,
    pub before: Vec<State>,
}

#[derive(Clone, Debug)]
pub enum Ending {
    Passed,
    Failed(Fault, Box<Allowed>),
    TimedOut,
    /// The specification gave no answer.
    Unresolved(Box<Stop>),
}

/// How closely a run has kept to its test. A later one is further from it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Course {
    /// Every call has gone as written, and could have gone no other way.
    #[default]
    Foreseen,
    /// Every call has gone as written, though the program had choices.
    AsWritten,
    /// The program has chosen other values, and with those each call has done what the test meant it to.
    Adapted,
    /// A call has gone another allowed way, or could not be made.
    Diverted,
    /// It was stopped, since the specification could be in too many states.
    CutShort,
    /// It was stopped for want of time or of calls.
    Unfinished,
}

/// The calls of one run on one set of objects.
#[derive(Clone, Debug)]
pub struct Trace {
    pub made: Vec<Made>,
    pub names: Vec<String>,
    pub ending: Ending,
    pub course: Course,
    /// For a test of a data type that did not pass.
    pub observed: Option<Box<Observed>>,
}

impl Trace {
    /// The calls that were made, each with its results.
    pub(crate) fn calls(&self) -> Vec<Call> {
        self.made.iter().map(|made| made.full_call().clone()).collect()
    }

    /// The method at which it has failed, and how.
    pub fn symptom(&self) -> Option<(MethodId, Fault)> {
        let Ending::Failed(fault, _) = self.ending else { return None };
        Some((self.made.last()?.call.method, fault))
    }

    /// A test that makes the same calls.
    pub fn test(&self, model: &Model) -> Test {
        if let Some(Observed { instance, .. }) = self.observed.as_deref() {
            let claim = instance
                .observations(model.spec)
                .into_iter()
                .next()
                .unwrap_or(instance.claim.clone());
            return Test::of_instance(Instance { claim, contexts: Vec::new(), ..instance.clone() });
        }
        let test = FormulaTest::of_calls(
            self.made.iter().map(|made| made.event.clone()).collect(),
            self.names.clone(),
        );
        let expected = model.satisfies(&test.formula).unwrap_or(test.expected);
        FormulaTest { expected, ..test }.into()
    }
}
