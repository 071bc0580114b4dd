//! Errors and warnings, kept structured until they are printed.
//!
//! A [`Diagnostic`] is built by chaining: `Diagnostic::new(code, span,
//! message).help(..)`. Its [`Code`] decides whether it is an error or a warning.

use crate::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Error,
    Warning,
}

/// Defines [`Code`] from a table of variant, printed name and severity.
macro_rules! codes {
    ($($variant:ident $name:literal $severity:ident,)*) => {
        /// The registry of everything that can be reported about input.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Code { $($variant,)* }

        impl Code {
            pub const ALL: &[Code] = &[$(Code::$variant,)*];

            pub fn name(self) -> &'static str {
                match self { $(Code::$variant => $name,)* }
            }

            pub fn severity(self) -> Severity {
                match self { $(Code::$variant => Severity::$severity,)* }
            }
        }
    };
}

codes! {
    Input "input" Error,
    Syntax "syntax" Error,
    Limit "limit" Error,
    UnknownName "unknown-name" Error,
    Duplicate "duplicate" Error,
    Sort "sort" Error,
    Ambiguous "ambiguous" Error,
    Unbound "unbound" Error,
    Cycle "cycle" Error,
    Module "module" Error,
    Subtype "subtype" Error,
    Unsupported "unsupported" Error,
    Evaluation "evaluation" Error,
    FalseTheorem "false-theorem" Error,
    FalseSubtype "false-subtype" Error,
    Inconsistent "inconsistent" Error,
    Config "config" Error,
    Binding "binding" Error,
    Denied "denied" Error,
    Constraint "constraint" Error,
    Baseline "baseline" Error,
    StaleTest "stale-test" Error,
    LostPurpose "lost-purpose" Error,
    InconsistentPurpose "inconsistent-purpose" Error,
    UndecidedPurpose "undecided-purpose" Warning,
    UnknownLabel "unknown-label" Warning,
    NeverFires "never-fires" Warning,
    FreeVariable "free-variable" Warning,
    MissingCase "missing-case" Warning,
    LostToken "lost-token" Warning,
    ExtraToken "extra-token" Warning,
    Overlap "overlap" Warning,
    LeftOut "left-out" Warning,
    Refused "refused" Warning,
    Header "header" Warning,
    NoAxioms "no-axioms" Warning,
    Spelling "spelling" Warning,
    Unusable "unusable-binding" Warning,
    Unanswered "unanswered" Warning,
    Ignored "ignored" Warning,
    Unsaved "unsaved" Warning,
    Unread "unread" Warning,
    Uncompared "uncompared" Warning,
    History "history" Warning,
    Internal "internal" Warning,
    UnusedEquation "unused-equation" Warning,
}

/// One problem: its cause, its place and a next step.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic(Box<Details>);

/// The parts of a [`Diagnostic`], boxed so that results stay small.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Details {
    pub code: Code,
    pub message: String,
    pub span: Option<Span>,
    /// The text that is printed under the span.
    pub label: String,
    /// Other places that bear on the problem.
    pub related: Vec<(Span, String)>,
    /// What the user can do next.
    pub help: Option<String>,
    /// Why the problem arises, for a diagnostic that reports a consequence of this one.
    pub cause: Option<Cause>,
}

/// The place and the description of what lies at the root of a problem.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cause {
    pub span: Span,
    pub text: String,
}

impl std::ops::Deref for Diagnostic {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

impl From<&Diagnostic> for Diagnostic {
    fn from(diagnostic: &Diagnostic) -> Self {
        diagnostic.clone()
    }
}

impl Diagnostic {
    pub fn new(code: Code, span: impl Into<Option<Span>>, message: impl Into<String>) -> Self {
        Diagnostic(Box::new(Details {
            code,
            message: message.into(),
            span: span.into(),
            label: String::new(),
            related: Vec::new(),
            help: None,
            cause: None,
        }))
    }

    /// Sets the text that is printed under the span.
    pub fn label(mut self, label: impl Into<String>) -> Self {
        self.0.label = label.into();
        self
    }

    /// Adds another place that bears on the problem.
    pub fn related(mut self, span: Span, label: impl Into<String>) -> Self {
        self.0.related.push((span, label.into()));
        self
    }

    /// Sets the next step for the user, in place of any earlier help.
    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    pub fn caused_by(mut self, cause: Cause) -> Self {
        self.0.cause = Some(cause);
        self
    }

    /// Replaces the help with "did you mean ..?", if one of the `known` names is close to `name`.
    pub fn suggest<S: AsRef<str>>(self, name: &str, known: impl IntoIterator<Item = S>) -> Self {
        match closest(name, known) {
            Some(meant) => self.help(format!("did you mean `{meant}`?")),
            None => self,
        }
    }

    /// Changes the code, and with it perhaps the severity.
    pub fn recoded(mut self, code: Code) -> Self {
        self.0.code = code;
        self
    }

    /// Puts what the problem leads to in front of the message.
    pub fn prefixed(mut self, consequence: &str) -> Self {
        self.0.message.insert_str(0, consequence);
        self
    }

    pub fn is_error(&self) -> bool {
        self.code.severity() == Severity::Error
    }
}

/// The known name that `name` is most likely a misspelling of.
///
/// Letter case and the choice between `_` and `-` count for nothing. Beyond that, one edit is
/// allowed for every three characters, up to three edits. Ties go to the first in alphabetical
/// order.
pub fn closest<S: AsRef<str>>(name: &str, known: impl IntoIterator<Item = S>) -> Option<String> {
    /// Edit distance takes quadratic time, so a longer name gets no suggestion.
    const MAX_LENGTH: usize = 200;

    let length = name.chars().count();
    if length > MAX_LENGTH {
        return None;
    }
    let max_distance = (length / 3).min(3);
    let fold = |text: &str| text.to_lowercase().replace('_', "-");
    let folded = fold(name);

    let mut close = Vec::new();
    for candidate in known {
        let candidate = candidate.as_ref();
        if candidate == name || candidate.chars().count().abs_diff(length) > max_distance {
            continue;
        }
        let distance = strsim::osa_distance(&folded, &fold(candidate));
        if distance <= max_distance {
            close.push((distance, candidate.to_owned()));
        }
    }
    close.into_iter().min().map(|(_, candidate)| candidate)
}

/// Names in backquotes, as a sentence lists them, cut short when there are many.
pub fn listing<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> String {
    /// The most entries in the list, which keeps a message to a line or two.
    const SHOWN: usize = 12;

    let mut quoted: Vec<String> =
        names.into_iter().map(|name| format!("`{}`", name.as_ref())).collect();
    if quoted.len() > SHOWN {
        let hidden = quoted.drain(SHOWN - 1..).count();
        quoted.push(format!("{hidden} more"));
    }

    match quoted.pop() {
        None => "none".to_owned(),
        Some(last) if quoted.is_empty() => last,
        Some(last) => format!("{} and {last}", quoted.join(", ")),
    }
}
