//! Why an evaluation gave no answer. None of these ever means "cannot fire".

use pertinent_syntax::{Code, Diagnostic, Span};

/// Bounds on evaluation.
pub mod limits {
    /// Equations applied and axioms tried, for a term on its own.
    pub const TERM_STEPS: u64 = 100_000_000;
    /// The same for one event, with its synchronisations and stabilisation.
    pub const EVENT_STEPS: u64 = 2_000_000;
    /// Operations waiting for an inner one.
    pub const RECURSION: usize = 100_000;
    /// The same for a term on its own.
    pub const TERM_RECURSION: usize = 2_000_000;
    /// The memory of the values that an evaluation holds at one time. See [`pertinent_spec::Value::footprint`].
    pub const PARTS: usize = 5_000_000;
    /// Methods waiting for a method that they synchronise with.
    pub const CALL_DEPTH: usize = 5_000;
    /// States in one stabilisation, and states that one formula can lead to.
    pub const STATES: usize = 10_000;
    /// Tokens in all places together.
    pub const TOKENS: usize = 2_000;
    pub const NUMBER_BITS: usize = 1 << 17;
    /// Values tried for variables that nothing determines.
    pub const CHOICES: usize = 64;
}

pub type Run<T> = Result<T, Box<Stop>>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    /// No equation gives this application a value.
    Stuck { application: String, span: Span },
    /// A limit was passed while `rule` was being applied.
    Limit { what: &'static str, limit: u64, rule: String, span: Span },
    /// Internal transitions never come to rest.
    Restless { transition: String, span: Span },
    /// The method gives back an object that has been moved into the program, and so has no identity left.
    Moved { method: String, span: Span },
    /// More values satisfy an axiom than were tried.
    TooManyChoices,
    /// A step needs a variable that an earlier step, which failed, would have bound.
    Unbound,
    /// A symbolic path reached a bound of the search, or of the solver.
    Cut,
    /// A symbolic path turned out to have no values.
    Infeasible,
}

impl Stop {
    /// Would every other try run into the same trouble, and take as long to?
    pub fn is_runaway(&self) -> bool {
        matches!(self, Stop::Limit { .. } | Stop::Restless { .. })
    }

    pub fn diagnostic(&self) -> Diagnostic {
        match self {
            Stop::Stuck { application, span } => {
                Diagnostic::new(Code::Evaluation, *span, format!("`{application}` has no value"))
                    .help("add an equation for this case, or a condition that rules it out")
            }
            Stop::Limit { what, limit, rule, span } => {
                Diagnostic::new(Code::Limit, *span, format!("`{rule}` passed the limit of {limit} {what}"))
                    .help("check that each recursive case comes closer to one that ends")
            }
            Stop::Restless { transition, span } => Diagnostic::new(
                Code::Limit,
                *span,
                format!("the internal transition `{transition}` never comes to rest"),
            )
            .label(format!("it goes round in a circle, or past the limit of {} states", limits::STATES))
            .help("a transition fires for as long as it can, so it must use up or change what enables it"),
            Stop::Moved { method, span } => {
                let message = format!("`{method}` gives back an object that was moved, which cannot be recognised");
                Diagnostic::new(Code::Evaluation, *span, message)
                    .help("specify it as a value, or have the program take it by a shared pointer")
            }
            Stop::TooManyChoices | Stop::Unbound | Stop::Cut | Stop::Infeasible => {
                let message =
                    format!("an axiom leaves more values open than the limit of {} that are tried", limits::CHOICES);
                Diagnostic::new(Code::Evaluation, None, message)
                    .help("make each variable that nothing binds a parameter of its method")
            }
        }
    }
}
