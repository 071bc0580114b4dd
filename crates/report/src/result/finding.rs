//! Something that a run has to show: the calls that led to it, and what is to be said of them.

use pertinent_syntax::Span;
use schemars::JsonSchema;
use serde::{Serialize, Serializer};

#[derive(Clone, Serialize, JsonSchema)]
pub struct Finding {
    #[serde(skip)]
    pub kind: Kind,
    #[serde(skip)]
    pub headline: String,
    /// The name of its sort, for JUnit XML.
    #[serde(skip)]
    pub name: String,
    /// Source lines, or what was sent and got, as the text shows them
    #[serde(rename = "calls")]
    #[schemars(with = "Vec<String>")]
    pub listing: Listing,
    /// The lines under the calls: what was expected, and hints.
    #[serde(skip)]
    pub remarks: Vec<String>,
    /// The labelled pieces of the specification that it contradicts, the main one first.
    #[serde(skip)]
    pub places: Vec<(Span, String)>,
    /// The frames of the program's exception, outermost first
    pub traceback: Vec<String>,
    /// What the program printed during these calls
    pub printed: String,
    /// It has no bearing on the verdict, so the text and the page leave it out.
    #[serde(skip)]
    pub is_minor: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Failure,
    /// A failure that did not come again.
    Flaky,
    Timeout,
    Stall,
    Inconclusive,
}

/// In JSON it is the texts of its steps.
#[derive(Clone)]
pub struct Listing {
    /// What starts a comment in the program's language. Events have no language.
    pub comment: Option<&'static str>,
    pub setup: Vec<String>,
    pub steps: Vec<Step>,
}

/// A call, or an event of a reactive program.
#[derive(Clone)]
pub struct Step {
    pub text: String,
    /// What the call did, where that is worth a comment.
    pub happened: Option<String>,
}

impl Finding {
    pub fn new(kind: Kind, headline: String, listing: Listing) -> Finding {
        Finding {
            kind,
            headline,
            name: String::new(),
            listing,
            remarks: Vec::new(),
            places: Vec::new(),
            traceback: Vec::new(),
            printed: String::new(),
            is_minor: false,
        }
    }

    pub fn is_fault(&self) -> bool {
        matches!(self.kind, Kind::Failure | Kind::Flaky)
    }
}

impl Listing {
    /// Calls as source. The last always says what it did.
    pub fn of_calls(comment: &'static str, setup: Vec<String>, mut steps: Vec<Step>) -> Listing {
        if let Some(last) = steps.last_mut() {
            last.happened.get_or_insert_with(|| "returned normally".to_owned());
        }
        Listing { comment: Some(comment), setup, steps }
    }

    pub fn of_events(events: impl IntoIterator<Item = String>) -> Listing {
        let steps = events.into_iter().map(|text| Step { text, happened: None }).collect();
        Listing { comment: None, setup: Vec::new(), steps }
    }
}

impl Serialize for Listing {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.steps.iter().map(|step| &step.text))
    }
}
