//! Shows on standard error that long work is going on.

use std::io::{IsTerminal, Write};
use std::time::{Duration, Instant};

pub struct Progress {
    next: Instant,
    shown: bool,
}

impl Progress {
    pub fn new() -> Self {
        Progress { next: Instant::now() + Duration::from_secs(1), shown: false }
    }

    /// Prints a line if it is time for one.
    pub fn show(&mut self, line: impl FnOnce() -> String) {
        if Instant::now() >= self.next {
            let mut errors = std::io::stderr();
            let (pause, end) =
                if errors.is_terminal() { (Duration::from_millis(200), '\r') } else { (Duration::from_secs(5), '\n') };
            _ = write!(errors, "{}{end}", line());
            (self.next, self.shown) = (Instant::now() + pause, errors.is_terminal());
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.shown {
            _ = write!(std::io::stderr(), "\x1b[K");
        }
    }
}
