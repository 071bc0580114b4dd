//! When a run must end early: at the user's signal, or once its seconds are spent.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use pertinent_oracle::Halt;

/// What is left after a halt, to finish the call in hand and to shrink what was found.
const GRACE: Duration = Duration::from_secs(3);

/// Its copies share one signal. The default never ends a run.
#[derive(Clone, Default)]
pub struct Deadline {
    is_interrupted: Arc<AtomicBool>,
    /// When the signal was first noticed.
    interruption: Arc<OnceLock<Instant>>,
    /// When the seconds are spent, and how many there were.
    limit: Option<(Instant, Duration)>,
}

impl Deadline {
    /// The seconds count from now.
    pub fn new(is_interrupted: Arc<AtomicBool>, seconds: Option<Duration>) -> Deadline {
        let limit =
            seconds.and_then(|seconds| Some((Instant::now().checked_add(seconds)?, seconds)));
        Deadline { is_interrupted, interruption: Arc::default(), limit }
    }

    fn interruption(&self) -> Option<Instant> {
        self.is_interrupted
            .load(Ordering::Relaxed)
            .then(|| *self.interruption.get_or_init(Instant::now))
    }

    /// Why no further test may begin, if none may.
    pub fn halt(&self) -> Option<Halt> {
        if self.interruption().is_some() {
            return Some(Halt::Interrupted);
        }
        self.limit.is_some_and(|(end, _)| Instant::now() >= end).then_some(Halt::OutOfTime)
    }

    /// Is a call that is still running not to be waited for any more?
    pub fn abandons_calls(&self) -> bool {
        self.interruption().is_some_and(|time| time.elapsed() >= GRACE)
    }

    /// Must shrinking end too? A run with a limit on its seconds gets a quarter as long again for that.
    pub fn is_past_grace(&self) -> bool {
        self.abandons_calls()
            || self.limit.is_some_and(|(end, seconds)| end.elapsed() >= GRACE.max(seconds / 4))
    }
}
