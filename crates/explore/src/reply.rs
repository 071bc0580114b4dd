//! What a driver says of a call, and of an object. `docs/protocol.md` describes each key.

use pertinent_binding::Denial;
use pertinent_binding::protocol::Place;
use serde::Deserialize;
use serde_json::Value as Json;

/// What an exception says went wrong.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fault {
    Null,
    Type,
    Unsupported,
    Resource,
    Slip,
    #[default]
    #[serde(other)]
    Other,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct Raised {
    pub r#type: String,
    pub bases: Vec<String>,
    pub message: String,
    pub place: Option<Place>,
    pub kind: Fault,
    pub source: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Outcome {
    Returned(Json),
    Raised(Box<Raised>),
    /// The call could not be made.
    #[default]
    Absent,
    /// How the process ended, and whether with a status other than 0.
    Ended(String, bool),
    TimedOut,
    /// Containment kept it from something, so whatever it did after that counts as a refusal.
    Denied(Denial),
}

/// What a call has had to do with the world outside its process, where that is noted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Contact {
    #[default]
    None,
    /// Source code was read, as it is when it is first loaded.
    Read,
    /// Any other use was made of a file, the network, another process or a fact of the machine.
    Touched,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Reply {
    #[serde(skip)]
    pub contact: Contact,
    /// After it, a thread of the program had work in hand. That is noted only where contacts are.
    #[serde(skip)]
    pub is_busy: bool,
    #[serde(skip)]
    pub outcome: Outcome,
    pub r#type: Option<usize>,
    pub same: Option<usize>,
    pub reached: usize,
    pub source: String,
    pub statement: bool,
    pub actual: Option<String>,
    pub expected: Option<String>,
    pub text: String,
    view: Json,
    raised: Option<Box<Raised>>,
    absent: bool,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Look {
    pub digest: Option<String>,
    pub nan: bool,
    pub large: bool,
}

impl Reply {
    pub fn parse(line: &[u8]) -> serde_json::Result<Reply> {
        let mut reply: Reply = serde_json::from_slice(line)?;
        reply.outcome = match reply.raised.take() {
            Some(raised) => Outcome::Raised(raised),
            None if reply.absent => Outcome::Absent,
            None => Outcome::Returned(reply.view.take()),
        };
        Ok(reply)
    }

    pub fn of(outcome: Outcome) -> Reply {
        Reply { outcome, ..Reply::default() }
    }

    pub fn deny(&mut self, denial: Denial) {
        let (source, statement) = (std::mem::take(&mut self.source), self.statement);
        *self = Reply {
            source,
            statement,
            contact: self.contact,
            ..Reply::of(Outcome::Denied(denial))
        };
    }

    pub fn view(&self) -> Option<&Json> {
        if let Outcome::Returned(view) = &self.outcome { Some(view) } else { None }
    }

    pub fn raised(&self) -> Option<&Raised> {
        if let Outcome::Raised(raised) = &self.outcome { Some(raised) } else { None }
    }

    pub(crate) fn truth(&self) -> Option<bool> {
        self.view()?.as_bool()
    }

    /// Is the process gone after it?
    pub(crate) fn is_fatal(&self) -> bool {
        matches!(self.outcome, Outcome::Ended(..) | Outcome::TimedOut)
    }

    /// Did two runs of one call do the same, as far as a test would notice?
    pub(crate) fn repeats(&self, other: &Reply) -> bool {
        match (&self.outcome, &other.outcome) {
            (Outcome::Raised(own), Outcome::Raised(other)) => own.r#type == other.r#type,
            (Outcome::Ended(..), Outcome::Ended(..)) => true,
            (own, other) => own == other,
        }
    }
}
