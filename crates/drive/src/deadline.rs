//! When a run must end early: at the user's signal, or once its `--seconds` are spent.
//!
//! A run ends in two stages. At the *halt*, no further test begins. A period of *grace* follows,
//! in which the call in hand may finish and the failures that were found are shrunk.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use pertinent_oracle::Halt;

/// The grace after a signal, and the least grace after a time limit. It is enough to shrink a
/// failure of quick calls, and short enough that Ctrl-C still feels prompt.
const GRACE: Duration = Duration::from_secs(3);

/// All copies of a deadline share one signal. The default never ends a run.
#[derive(Clone, Default)]
pub struct Deadline {
    is_interrupted: Arc<AtomicBool>,
    /// When the signal was first noticed.
    interrupted_at: Arc<OnceLock<Instant>>,
    time_limit: Option<TimeLimit>,
}

#[derive(Clone, Copy)]
struct TimeLimit {
    length: Duration,
    end: Instant,
}

impl Deadline {
    /// A deadline whose `seconds` count from now. A signal handler sets `is_interrupted`.
    pub fn new(is_interrupted: Arc<AtomicBool>, seconds: Option<Duration>) -> Deadline {
        // A limit that is too far away for the clock is no limit.
        let time_limit = seconds.and_then(|length| {
            Some(TimeLimit { length, end: Instant::now().checked_add(length)? })
        });
        Deadline { is_interrupted, interrupted_at: Arc::default(), time_limit }
    }

    fn interrupted_at(&self) -> Option<Instant> {
        if !self.is_interrupted.load(Ordering::Relaxed) {
            return None;
        }
        Some(*self.interrupted_at.get_or_init(Instant::now))
    }

    /// The reason why no further test may begin, if there is one.
    pub fn halt(&self) -> Option<Halt> {
        if self.interrupted_at().is_some() {
            Some(Halt::Interrupted)
        } else if self.time_limit.is_some_and(|limit| Instant::now() >= limit.end) {
            Some(Halt::OutOfTime)
        } else {
            None
        }
    }

    /// Is it time to stop waiting for a call that is still running? Only a signal leads to that.
    pub fn abandons_calls(&self) -> bool {
        self.interrupted_at().is_some_and(|signal| signal.elapsed() >= GRACE)
    }

    /// Must shrinking end too? A run with a time limit gets a quarter as long again for shrinking.
    pub fn is_past_grace(&self) -> bool {
        let is_over = |limit: TimeLimit| limit.end.elapsed() >= GRACE.max(limit.length / 4);
        self.abandons_calls() || self.time_limit.is_some_and(is_over)
    }
}
