//! What the `;;@ key value` lines of a suite file say: the annotations of a test, and the
//! hypotheses of the whole suite.
//!
//! This is the one place that knows the keys of a test's annotations and the words for the kinds of
//! hypothesis. Reading never fails: whatever is not recognised is kept as text.

use std::fmt;

/// What a suite file says of one test.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Annotation {
    /// The name of a purpose that the test serves.
    Purpose(String),
    /// Why the test may not be the shortest for its purpose.
    Bound(String),
    /// The description of what the test was selected to reach.
    Goal(String),
    /// The form of formula that a constraint selected the test for.
    Form(String),
    /// The axioms that a constraint selected the test to fire.
    Path(String),
    /// The conditions on the arguments that a constraint selected the test for.
    Subdomain(String),
    /// The boundary value that a constraint selected the test for.
    Boundary(String),
    Origin(TestOrigin),
    /// Why `--parent` has the test run.
    Reason(String),
    /// An annotation with any other key is the user's, and is kept as it is.
    Other {
        key: String,
        value: String,
    },
}

/// Whether a test was selected for its class, or carried over from the parent's suite.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TestOrigin {
    New,
    Reused,
}

impl TestOrigin {
    pub fn name(self) -> &'static str {
        match self {
            TestOrigin::New => "new",
            TestOrigin::Reused => "reused",
        }
    }
}

impl Annotation {
    /// The annotation for a key and its value.
    pub fn read(key: &str, value: &str) -> Annotation {
        let text = value.to_owned();
        match (key, value) {
            ("purpose", _) => Annotation::Purpose(text),
            ("bound", _) => Annotation::Bound(text),
            ("goal", _) => Annotation::Goal(text),
            ("form", _) => Annotation::Form(text),
            ("path", _) => Annotation::Path(text),
            ("subdomain", _) => Annotation::Subdomain(text),
            ("boundary", _) => Annotation::Boundary(text),
            ("origin", "new") => Annotation::Origin(TestOrigin::New),
            ("origin", "reused") => Annotation::Origin(TestOrigin::Reused),
            ("reason", _) => Annotation::Reason(text),
            _ => Annotation::Other { key: key.to_owned(), value: text },
        }
    }

    /// The two words of the line, from which [`Annotation::read`] gives the annotation back.
    pub fn key_and_value(&self) -> (&str, &str) {
        match self {
            Annotation::Purpose(text) => ("purpose", text),
            Annotation::Bound(text) => ("bound", text),
            Annotation::Goal(text) => ("goal", text),
            Annotation::Form(text) => ("form", text),
            Annotation::Path(text) => ("path", text),
            Annotation::Subdomain(text) => ("subdomain", text),
            Annotation::Boundary(text) => ("boundary", text),
            Annotation::Origin(origin) => ("origin", origin.name()),
            Annotation::Reason(text) => ("reason", text),
            Annotation::Other { key, value } => (key, value),
        }
    }

    pub fn value(&self) -> &str {
        self.key_and_value().1
    }

    pub fn as_purpose(&self) -> Option<&str> {
        if let Annotation::Purpose(name) = self { Some(name) } else { None }
    }

    pub fn as_goal(&self) -> Option<&str> {
        if let Annotation::Goal(description) = self { Some(description) } else { None }
    }

    pub fn as_subdomain(&self) -> Option<&str> {
        if let Annotation::Subdomain(description) = self { Some(description) } else { None }
    }
}

/// Writes the whole line, without a line ending.
impl fmt::Display for Annotation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (key, value) = self.key_and_value();
        write!(f, ";;@ {key} {value}")
    }
}

/// One thing that must be true of a program for a pass to mean that it is correct.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StatedHypothesis {
    /// `None` for a sentence that names no kind.
    pub kind: Option<HypothesisKind>,
    pub text: String,
}

/// The kinds of hypothesis that a suite states.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HypothesisKind {
    /// One value of a subdomain stands for all its values.
    Uniformity,
    /// Tests up to some size stand for tests of every size.
    Regularity,
    /// What was tested before need not be tested again.
    Incrementality,
    /// What a test observes of the program is enough to judge it.
    Oracle,
    /// An assumption limits what is judged at all, so it bears on a failure too.
    Assumed,
}

impl HypothesisKind {
    const ALL: [Self; 5] =
        [Self::Uniformity, Self::Regularity, Self::Incrementality, Self::Oracle, Self::Assumed];

    fn name(self) -> &'static str {
        match self {
            Self::Uniformity => "uniformity",
            Self::Regularity => "regularity",
            Self::Incrementality => "incrementality",
            Self::Oracle => "oracle",
            Self::Assumed => "assumed",
        }
    }

    /// States a hypothesis of this kind.
    pub fn that(self, text: impl Into<String>) -> StatedHypothesis {
        StatedHypothesis { kind: Some(self), text: text.into() }
    }
}

impl StatedHypothesis {
    /// Reads what `Display` writes: `kind: text`, or only the text.
    pub fn read(line: &str) -> StatedHypothesis {
        for kind in HypothesisKind::ALL {
            if let Some(rest) = line.strip_prefix(kind.name())
                && let Some(text) = rest.strip_prefix(": ")
            {
                return kind.that(text);
            }
        }
        StatedHypothesis { kind: None, text: line.to_owned() }
    }
}

impl fmt::Display for StatedHypothesis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind {
            Some(kind) => write!(f, "{}: {}", kind.name(), self.text),
            None => f.write_str(&self.text),
        }
    }
}
