//! What came of running a suite, and its verdict.
//!
//! A run fails only if a fault was found, and passes only if nothing was left open. Everything
//! between is *undecided*: a timeout, a call that the specification could not judge, or a
//! [`Shortfall`] in what the tests reached.

use std::fmt::{self, Display, Formatter};

use pertinent_syntax::Diagnostic;

use crate::{Failure, Trace};

/// The user's choices of how to run a suite.
#[derive(Clone, Copy, Debug)]
pub struct RunOptions {
    /// Whether to shrink failures and look for their causes.
    pub shrink: bool,
    /// The most calls that the tests may make. They can need more calls than they have events,
    /// since a branch replays the calls before it on new objects.
    pub max_calls: usize,
    /// How often each test runs, and how often a failure gets to show itself again.
    pub repeat: usize,
}

/// How one test ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TestOutcome {
    Passed,
    /// The test showed the failure at this position in [`Summary::failures`].
    Failed(usize),
    TimedOut,
    /// The specification gave no answer for a call.
    Unresolved,
    /// The test passed, by a way that does not serve its purpose.
    Inconclusive,
    /// Nothing went wrong, but the test did not come to what it was to check.
    NotJudged(NotJudgedReason),
    NotRun,
}

/// Why a test was not judged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum NotJudgedReason {
    TooManyStates,
    /// The test is of a data type, and does not apply to this program.
    FalsePremise,
    NoCall,
}

impl Display for NotJudgedReason {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        out.write_str(match self {
            NotJudgedReason::TooManyStates => {
                "choices that no call shows left too many possible states"
            }
            NotJudgedReason::FalsePremise => {
                "a premise did not hold on the program, or a value was out of its range"
            }
            NotJudgedReason::NoCall => "no call could be made",
        })
    }
}

/// Why a run in which nothing has failed is still no pass.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Shortfall {
    /// No call of a method succeeded. `was_planned` says whether some test would have made one.
    NeverSucceeded { method: String, was_planned: bool },
    /// Most tests were not judged. `obstacle` is the commonest reason.
    MostlyNotJudged { not_judged: usize, tests: usize, obstacle: NotJudgedReason },
    /// So many goals were not reached, which is a shortfall only under `--strict`.
    GoalsNotReached(usize),
}

impl Display for Shortfall {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Shortfall::NeverSucceeded { method, was_planned: true } => write!(
                out,
                "{method} never succeeded: the run did not come to the calls that were planned \
                 for it"
            ),
            Shortfall::NeverSucceeded { method, was_planned: false } => write!(
                out,
                "{method} never succeeded: no test leads to it; raise `--max-calls`, \
                 or check that its conditions can hold"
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

/// Why a run has ended before its last test.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Halt {
    /// The user pressed Ctrl-C, or the process got SIGTERM.
    Interrupted,
    /// The time that `--seconds` gives is spent.
    OutOfTime,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Pass,
    Fail,
    Undecided,
}

/// The counts and the findings of running one suite.
#[derive(Clone, Debug, Default)]
pub struct Summary {
    /// How many tests were run.
    pub tests: usize,
    /// How many calls those tests made. The calls of shrinking are not counted.
    pub calls: usize,
    /// How many tests failed.
    pub failed: usize,
    /// In how many tests the program took another way that the specification allows.
    pub diverted: usize,
    /// How many tests were stopped early, because the specification could be in too many states.
    pub cut_short: usize,
    /// How many tests were not run, because of crashes, timeouts, a halt or the limit on calls.
    pub skipped: usize,
    /// One failure for each cause, the shortest first.
    pub failures: Vec<Failure>,
    /// The runs in which a call did not return in time.
    pub timeouts: Vec<Trace>,
    /// Why the specification could not judge some call.
    pub unresolved: Vec<Diagnostic>,
    /// The outcome of each test, in the order in which the tests were given.
    pub outcomes: Vec<TestOutcome>,
    /// How many tests passed, but were kept from their purpose by the program's choices.
    pub inconclusive: usize,
    /// The best that the verdict can be, if something that was asked for has no test.
    pub at_best: Option<Verdict>,
    /// There is a good reason to have run no test.
    pub is_excused: bool,
    pub halt: Option<Halt>,
    pub shortfalls: Vec<Shortfall>,
    /// Why no test could begin after a crash or a hang.
    pub restart_error: Option<Diagnostic>,
}

impl Summary {
    pub fn verdict(&self) -> Verdict {
        if !self.failures.is_empty() || self.at_best == Some(Verdict::Fail) {
            return Verdict::Fail;
        }

        let has_tested_nothing = self.calls == 0 && !self.is_excused;
        let has_open_tests =
            !self.timeouts.is_empty() || !self.unresolved.is_empty() || self.inconclusive > 0;
        // Running out of `--seconds` is no reason, since the user has asked for that limit.
        let is_incomplete = !self.shortfalls.is_empty()
            || self.halt == Some(Halt::Interrupted)
            || self.at_best == Some(Verdict::Undecided);

        if has_tested_nothing || has_open_tests || is_incomplete {
            Verdict::Undecided
        } else {
            Verdict::Pass
        }
    }
}
