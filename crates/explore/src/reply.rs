//! What came of one call: the driver's answer, with what the process and its containment add.
//!
//! A returned value is known by its *view*, which is JSON that is equal for equal results of any
//! two classes. `docs/protocol.md` lists the forms of a view.

use pertinent_binding::Denial;
use pertinent_binding::protocol::{self, CallDescription, ExceptionKind, PlayAnswer, Raised};
use serde_json::Value as Json;

/// How a call has ended.
#[derive(Clone, Debug, Default)]
pub enum CallEnding {
    /// It has returned a value with this view.
    Returned(Json),
    Raised(Box<Raised>),
    /// It could not be made.
    #[default]
    Absent,
    /// It has ended the process: in what way, and whether with a status other than 0.
    Ended(String, bool),
    TimedOut,
    /// Containment kept it from something, so whatever it did after that counts as a refusal.
    Denied(Denial),
}

/// What a call has had to do with the world outside its process.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Contact {
    #[default]
    None,
    /// Source code was read, as it is when it is first loaded.
    Read,
    /// Any other use was made of a file, the network, another process or a fact of the machine.
    Touched,
}

#[derive(Clone, Debug, Default)]
pub struct ExploredReply {
    pub outcome: CallEnding,
    /// This is noted only while regression tests are rehearsed.
    pub contact: Contact,
    /// After the call, a thread had work in hand. This too is noted only in rehearsals.
    pub is_busy: bool,
    /// If the result is an object of a surveyed type, the position of that type.
    pub(crate) r#type: Option<usize>,
    /// If an earlier call has given this very object, the first handle that it has.
    pub(crate) same: Option<usize>,
    /// How many of the program's branches the call was the first to take.
    pub(crate) reached: usize,
    /// The data that the fields below are spelt from. They are empty outside a listing.
    pub(crate) description: Option<Box<CallDescription>>,

    /// The call as source.
    pub source: String,
    /// The call has no value that a test could keep.
    pub statement: bool,
    /// The result for people to read.
    pub text: String,
    /// What a test can assert of the result.
    pub(crate) comparison: Option<Comparison>,
}

/// Two expressions that a test runner finds equal.
#[derive(Clone, Debug)]
pub(crate) struct Comparison {
    /// The call, with whatever reads its result.
    pub actual: String,
    /// A literal.
    pub expected: String,
}

impl From<PlayAnswer> for ExploredReply {
    fn from(
        PlayAnswer { outcome, r#type, same, reached, description }: PlayAnswer,
    ) -> ExploredReply {
        let outcome = match outcome {
            protocol::InvocationOutcome::Value(view) => CallEnding::Returned(view),
            protocol::InvocationOutcome::Raised(raised) => CallEnding::Raised(Box::new(raised)),
            // The other answers than an error need a definition, which an explored call lacks.
            _ => CallEnding::Absent,
        };
        ExploredReply { r#type, same, reached, description, ..ExploredReply::of(outcome) }
    }
}

impl ExploredReply {
    pub fn of(outcome: CallEnding) -> ExploredReply {
        ExploredReply { outcome, ..ExploredReply::default() }
    }

    /// Makes the call count as denied. What it was stays known, and what it gave is forgotten.
    pub fn deny(&mut self, denial: Denial) {
        let mut description = self.description.take();
        if let Some(description) = &mut description {
            description.actual = None;
            description.result = None;
            description.text = None;
        }
        *self = ExploredReply {
            description,
            contact: self.contact,
            ..ExploredReply::of(CallEnding::Denied(denial))
        };
    }

    /// The view of the result, if the call has returned.
    pub fn view(&self) -> Option<&Json> {
        match &self.outcome {
            CallEnding::Returned(view) => Some(view),
            _ => None,
        }
    }

    pub fn raised(&self) -> Option<&Raised> {
        match &self.outcome {
            CallEnding::Raised(raised) => Some(raised),
            _ => None,
        }
    }

    pub(crate) fn has_returned(&self) -> bool {
        self.view().is_some()
    }

    pub(crate) fn exception_kind(&self) -> Option<ExceptionKind> {
        self.raised().map(|raised| raised.kind)
    }

    /// The result, if it is a boolean.
    pub(crate) fn truth(&self) -> Option<bool> {
        self.view()?.as_bool()
    }

    /// The sign of the result, if it is an integer.
    pub(crate) fn sign(&self) -> Option<i64> {
        self.view()?.as_i64().map(i64::signum)
    }

    /// The number of items in the result, if it is a collection that was read to its end.
    pub(crate) fn item_count(&self) -> Option<usize> {
        let view = self.view()?;
        [view, &view["set"], &view["map"]].into_iter().find_map(Json::as_array).map(Vec::len)
    }

    /// Is the process gone after the call?
    pub(crate) fn is_fatal(&self) -> bool {
        matches!(self.outcome, CallEnding::Ended(..) | CallEnding::TimedOut)
    }

    /// Has the call ended the process with a status other than 0?
    pub(crate) fn is_crash(&self) -> bool {
        matches!(self.outcome, CallEnding::Ended(_, true))
    }

    /// Did two runs of one call do the same, as far as a test would notice?
    pub(crate) fn repeats(&self, earlier: &ExploredReply) -> bool {
        use CallEnding::{Absent, Denied, Ended, Raised, Returned, TimedOut};
        match (&self.outcome, &earlier.outcome) {
            (Returned(view), Returned(earlier)) => view == earlier,
            (Raised(raised), Raised(earlier)) => raised.r#type == earlier.r#type,
            (Denied(denial), Denied(earlier)) => denial == earlier,
            (Ended(..), Ended(..)) | (Absent, Absent) | (TimedOut, TimedOut) => true,
            _ => false,
        }
    }
}

/// Are two exceptions of one type, and from one line?
pub(crate) fn is_same_exception(first: &Raised, second: &Raised) -> bool {
    first.r#type == second.r#type && first.place == second.place
}
