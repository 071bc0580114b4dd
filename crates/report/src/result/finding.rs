//! A finding is something that a run has to show, such as a failure or a timeout. It holds the
//! calls that led to it, and what is to be said of them.
//!
//! The doc comments of the fields that are serialised are descriptions in the JSON's schema.

use pertinent_syntax::Span;
use schemars::JsonSchema;
use serde::{Serialize, Serializer};

#[derive(Clone, Serialize, JsonSchema)]
pub struct Finding {
    #[serde(skip)]
    pub kind: FindingKind,
    /// One line that says what went wrong.
    #[serde(skip)]
    pub headline: String,
    /// The name of the fault, such as `wrong_result`. JUnit XML gives it as the failure's type.
    #[serde(skip)]
    pub name: String,
    /// Source lines, or what was sent and got, as the text shows them
    #[serde(rename = "calls")]
    #[schemars(with = "Vec<String>")]
    pub listing: Listing,
    /// The lines under the calls: what was expected, and hints.
    #[serde(skip)]
    pub remarks: Vec<String>,
    /// The labelled pieces of the specification that the calls contradict, the main piece first.
    #[serde(skip)]
    pub places: Vec<(Span, String)>,
    /// The frames of the program's exception, outermost first
    pub traceback: Vec<String>,
    /// What the program printed during these calls
    pub printed: String,
    /// The finding has no bearing on the verdict, so the text and the page leave it out.
    #[serde(skip)]
    pub is_minor: bool,
}

/// What kind of thing was found. It gives the word before the headline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FindingKind {
    Failure,
    /// A failure that did not come again.
    Flaky,
    /// A call of a test did not return in time.
    Timeout,
    /// A call did not come back while a class was being explored.
    Stall,
    /// A reactive program did nothing wrong, but the test did not reach its end.
    Inconclusive,
}

/// The calls or the events that led to a finding. In JSON it is the texts of its lines.
#[derive(Clone)]
pub struct Listing {
    /// What starts a comment in the program's language. Events have no language.
    pub comment: Option<&'static str>,
    /// The statements that the binding runs before each test.
    pub setup: Vec<String>,
    pub lines: Vec<ListingLine>,
}

/// A call, or an event of a reactive program.
#[derive(Clone)]
pub struct ListingLine {
    pub text: String,
    /// What the call did, where that is worth a comment.
    pub happened: Option<String>,
}

impl Finding {
    /// A finding with nothing yet to say beyond its headline and its calls.
    pub fn new(kind: FindingKind, headline: String, listing: Listing) -> Finding {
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

    /// Whether the finding shows that the program is wrong.
    pub fn is_fault(&self) -> bool {
        matches!(self.kind, FindingKind::Failure | FindingKind::Flaky)
    }
}

impl Listing {
    /// A listing of calls in the program's language. The last call always says what it did.
    pub fn of_calls(
        comment: &'static str,
        setup: Vec<String>,
        mut lines: Vec<ListingLine>,
    ) -> Listing {
        if let Some(last) = lines.last_mut() {
            last.happened.get_or_insert_with(|| "returned normally".to_owned());
        }
        Listing { comment: Some(comment), setup, lines }
    }

    /// A listing of what was sent to a reactive program and what it answered.
    pub fn of_events(events: Vec<String>) -> Listing {
        let lines = events.into_iter().map(|text| ListingLine { text, happened: None }).collect();
        Listing { comment: None, setup: Vec::new(), lines }
    }
}

impl Serialize for Listing {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.lines.iter().map(|line| &line.text))
    }
}
