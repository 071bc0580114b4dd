//! What a `;;@ key value` line says. This is the one place that knows the keys and the words of such lines.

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
    /// The form of formula, the axioms, the conditions and the boundary that a constraint selected the test for.
    Form(String),
    Path(String),
    Subdomain(String),
    Boundary(String),
    Origin(Origin),
    /// Why `--parent` has the test run.
    Reason(String),
    /// Any other is the user's, and is kept as it is.
    Other {
        key: String,
        value: String,
    },
}

/// Whether a test was selected for its class, or carried over from the parent's suite.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    New,
    Reused,
}

impl Origin {
    pub fn name(self) -> &'static str {
        match self {
            Origin::New => "new",
            Origin::Reused => "reused",
        }
    }
}

impl Annotation {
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
            ("origin", "new") => Annotation::Origin(Origin::New),
            ("origin", "reused") => Annotation::Origin(Origin::Reused),
            ("reason", _) => Annotation::Reason(text),
            _ => Annotation::Other { key: key.to_owned(), value: text },
        }
    }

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

/// The whole line, without its end.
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HypothesisKind {
    Uniformity,
    Regularity,
    Incrementality,
    Oracle,
    /// It limits what is judged at all, so it bears on a failure too.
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

    pub fn that(self, text: impl Into<String>) -> StatedHypothesis {
        StatedHypothesis { kind: Some(self), text: text.into() }
    }
}

impl StatedHypothesis {
    /// Reads what `Display` writes.
    pub fn read(line: &str) -> StatedHypothesis {
        let named = |kind: HypothesisKind| {
            Some(kind.that(line.strip_prefix(kind.name())?.strip_prefix(": ")?))
        };
        let unnamed = || StatedHypothesis { kind: None, text: line.to_owned() };
        HypothesisKind::ALL.into_iter().find_map(named).unwrap_or_else(unnamed)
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
