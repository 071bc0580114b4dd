//! What came of running a suite, and its verdict.

use std::fmt::{self, Display, Formatter};

use pertinent_syntax::Diagnostic;

use crate::{Failure, Halt, Trace};

#[derive(Clone, Copy, Debug)]
pub struct RunOptions {
    pub shrink: bool,
    /// Replaying a prefix on new objects can take more calls than the tests have events, but never more than this.
    pub max_calls: usize,
    /// How often each test runs, and how often a failure gets to show itself again.
    pub repeat: usize,
}

/// How one test ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TestOutcome {
    Passed,
    /// With its position among the failures.
    Failed(usize),
    TimedOut,
    Unresolved,
    /// It passed, by a way that does not serve its purpose.
    Inconclusive,
    /// Nothing went wrong, but it did not come to what it was to check.
    NotJudged(Obstacle),
    NotRun,
}

/// Why a test was not judged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Obstacle {
    TooManyStates,
    /// Of a test of a data type.
    FalsePremise,
    NoCall,
}

impl Display for Obstacle {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        out.write_str(match self {
            Obstacle::TooManyStates => "choices that no call shows left too many possible states",
            Obstacle::FalsePremise => {
                "a premise did not hold on the program, or a value was out of its range"
            }
            Obstacle::NoCall => "no call could be made",
        })
    }
}

/// Why a run in which nothing has failed is still no pass.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Shortfall {
    /// `was_planned` says that some test would have made the method succeed.
    NeverSucceeded { method: String, was_planned: bool },
    /// With the commonest obstacle.
    MostlyNotJudged { not_judged: usize, tests: usize, obstacle: Obstacle },
    /// It matters only under `--strict`.
    GoalsNotReached(usize),
}

impl Display for Shortfall {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Shortfall::NeverSucceeded { method, was_planned: true } => {
                write!(
                    out,
                    "{method} never succeeded: the run did not come to the calls that were planned for it"
                )
            }
            Shortfall::NeverSucceeded { method, was_planned: false } => write!(
                out,
                "{method} never succeeded: no test leads to it; raise `--max-calls`, or check that its conditions can hold"
            ),
            Shortfall::MostlyNotJudged { not_judged, tests, obstacle } => {
                write!(out, "{not_judged} of {tests} tests could not be judged: {obstacle}")
            }
            Shortfall::GoalsNotReached(1) => {
                write!(out, "1 goal was not reached, and `--strict` asks for all")
            }
            Shortfall::GoalsNotReached(count) => {
                write!(out, "{count} goals were not reached, and `--strict` asks for all")
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Pass,
    Fail,
    Undecided,
}

#[derive(Clone, Debug, Default)]
pub struct Summary {
    /// Tests that were run, and calls that they made. Shrinking is not counted.
    pub tests: usize,
    pub calls: usize,
    pub failed: usize,
    /// Tests in which the program took another way that the specification allows.
    pub diverted: usize,
    /// Tests that were stopped early, because the specification could be in too many states.
    pub cut_short: usize,
    /// Tests that were not run, because of crashes, timeouts, a halt or the limit on calls.
    pub skipped: usize,
    /// Shortest first.
    pub failures: Vec<Failure>,
    pub timeouts: Vec<Trace>,
    /// Why the specification could not judge some call.
    pub unresolved: Vec<Diagnostic>,
    /// For each test, in the order that they were given.
    pub outcomes: Vec<TestOutcome>,
    /// Tests that passed, but that the program kept from their purpose.
    pub inconclusive: usize,
    /// The best that the verdict can be, if something that was asked for has no test.
    pub at_best: Option<Verdict>,
    /// There is a good reason to have run no test.
    pub is_excused: bool,
    pub halt: Option<Halt>,
    pub shortfalls: Vec<Shortfall>,
    /// Why no test could begin after a crash or a hang.
    pub aftermath: Option<Diagnostic>,
}

impl Summary {
    pub fn verdict(&self) -> Verdict {
        if !self.failures.is_empty() || self.at_best == Some(Verdict::Fail) {
            Verdict::Fail
        } else if (self.calls == 0 && !self.is_excused)
            || !self.timeouts.is_empty()
            || !self.unresolved.is_empty()
            || !self.shortfalls.is_empty()
            || self.inconclusive > 0
            || self.halt == Some(Halt::Interrupted)
            || self.at_best == Some(Verdict::Undecided)
        {
            Verdict::Undecided
        } else {
            Verdict::Pass
        }
    }
}
