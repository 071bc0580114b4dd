//! Errors and warnings, kept structured until they are printed.

use crate::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Error,
    Warning,
}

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
    /// Printed under the span.
    pub label: String,
    /// Other places that bear on the problem.
    pub related: Vec<(Span, String)>,
    pub help: Option<String>,
    /// Why the problem arises, for a diagnostic that reports a consequence of this one.
    pub cause: Option<Cause>,
}

/// What lies at the root of a problem.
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
        let (span, message) = (span.into(), message.into());
        Diagnostic(Box::new(Details {
            code,
            message,
            span,
            label: String::new(),
            related: Vec::new(),
            help: None,
            cause: None,
        }))
    }

    pub fn label(mut self, label: impl Into<String>) -> Self {
        self.0.label = label.into();
        self
    }

    pub fn related(mut self, span: Span, label: impl Into<String>) -> Self {
        self.0.related.push((span, label.into()));
        self
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    pub fn caused_by(mut self, cause: Cause) -> Self {
        self.0.cause = Some(cause);
        self
    }

    /// Puts the known name closest to `name`, if one is close, in place of the help.
    pub fn suggest<S: AsRef<str>>(self, name: &str, known: impl IntoIterator<Item = S>) -> Self {
        match closest(name, known) {
            Some(other) => self.help(format!("did you mean `{other}`?")),
            None => self,
        }
    }

    /// The same problem where it weighs differently.
    pub fn recoded(mut self, code: Code) -> Self {
        self.0.code = code;
        self
    }

    /// The same problem, with what it leads to said first.
    pub fn prefixed(mut self, consequence: &str) -> Self {
        self.0.message.insert_str(0, consequence);
        self
    }

    pub fn is_error(&self) -> bool {
        self.code.severity() == Severity::Error
    }
}

/// The known name that `name` is most likely a slip for.
pub fn closest<S: AsRef<str>>(name: &str, known: impl IntoIterator<Item = S>) -> Option<String> {
    let fold = |text: &str| text.to_lowercase().replace('_', "-");
    let (folded, length) = (fold(name), name.chars().count());
    let reach = if length < 3 { 0 } else { (length / 3).min(3) };
    let scored = known.into_iter().filter_map(|other| {
        let other = other.as_ref();
        if other == name || length > 200 || other.chars().count().abs_diff(length) > reach {
            return None;
        }
        let distance = strsim::osa_distance(&folded, &fold(other));
        (distance <= reach).then(|| (distance, other.to_owned()))
    });
    scored.min().map(|(_, other)| other)
}

/// Names in backquotes, as a sentence lists them, cut short when there are many.
pub fn listing<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> String {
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
