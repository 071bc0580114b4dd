//! Why an evaluation gave no answer. None of these ever means "cannot fire".

use pertinent_syntax::{Code, Diagnostic, Span};

/// Bounds on evaluation. Each is meant to be far above what a sound specification needs, and low
/// enough that a runaway is reported before it takes all the user's time or memory.
pub mod limits {
    /// Equations applied and axioms tried, for a term that is evaluated alone.
    pub const TERM_STEPS: u64 = 100_000_000;
    /// Equations applied and axioms tried for one event, with its synchronisations and
    /// stabilisation. It is lower than for a term, since selection performs very many events.
    pub const EVENT_STEPS: u64 = 2_000_000;
    /// Operations waiting for an inner operation, in an event.
    pub const RECURSION: usize = 100_000;
    /// Operations waiting for an inner operation, in a term that is evaluated alone.
    pub const TERM_RECURSION: usize = 2_000_000;
    /// The memory of the values that an evaluation holds at one time. See
    /// [`pertinent_spec::Value::footprint`].
    pub const PARTS: usize = 5_000_000;
    /// Methods waiting for a method that they synchronise with.
    pub const CALL_DEPTH: usize = 5_000;
    /// States in one stabilisation, and states that one formula can lead to.
    pub const STATES: usize = 10_000;
    /// Tokens in all places together. Each firing copies them.
    pub const TOKENS: usize = 2_000;
    /// The size of one number, which repeated squaring doubles at each step.
    pub const NUMBER_BITS: usize = 1 << 17;
    /// Values tried for variables that nothing determines. Each takes a query of the solver.
    pub const CHOICES: usize = 64;
}

/// The result of an evaluation. The stop is boxed to keep results small, since stops are rare.
pub type Run<T> = Result<T, Box<Stop>>;

/// Why an evaluation gave no answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    /// No equation gives this application a value.
    Stuck { application: String, span: Span },
    /// A limit was passed while `rule` was being applied.
    Limit { what: &'static str, limit: u64, rule: String, span: Span },
    /// Internal transitions never come to rest.
    Restless { transition: String, span: Span },
    /// The method gives back an object that has been moved into the program, and so has no
    /// identity left.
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
    /// The stop for passing the `limit` on `what` while applying `rule`, which is at `span`.
    #[cold]
    pub(crate) fn limit(what: &'static str, limit: u64, rule: String, span: Span) -> Box<Stop> {
        Box::new(Stop::Limit { what, limit, rule, span })
    }

    /// Whether every other try would run into the same trouble, and take as long to do so.
    pub fn is_runaway(&self) -> bool {
        matches!(self, Stop::Limit { .. } | Stop::Restless { .. })
    }

    /// The stop as a message for the author of the specification.
    pub fn diagnostic(&self) -> Diagnostic {
        match self {
            Stop::Stuck { application, span } => {
                Diagnostic::new(Code::Evaluation, *span, format!("`{application}` has no value"))
                    .help("add an equation for this case, or a condition that rules it out")
            }
            Stop::Limit { what, limit, rule, span } => {
                let message = format!("`{rule}` passed the limit of {limit} {what}");
                Diagnostic::new(Code::Limit, *span, message)
                    .help("check that each recursive case comes closer to one that ends")
            }
            Stop::Restless { transition, span } => {
                let message = format!("the internal transition `{transition}` never comes to rest");
                let label = format!(
                    "it goes round in a circle, or past the limit of {} states",
                    limits::STATES
                );
                Diagnostic::new(Code::Limit, *span, message).label(label).help(
                    "a transition fires for as long as it can, \
                     so it must use up or change what enables it",
                )
            }
            Stop::Moved { method, span } => {
                let message = format!(
                    "`{method}` gives back an object that was moved, which cannot be recognised"
                );
                Diagnostic::new(Code::Evaluation, *span, message)
                    .help("specify it as a value, or have the program take it by a shared pointer")
            }
            Stop::TooManyChoices | Stop::Unbound | Stop::Cut | Stop::Infeasible => {
                let message = format!(
                    "an axiom leaves more values open than the limit of {} that are tried",
                    limits::CHOICES
                );
                Diagnostic::new(Code::Evaluation, None, message)
                    .help("make each variable that nothing binds a parameter of its method")
            }
        }
    }
}
