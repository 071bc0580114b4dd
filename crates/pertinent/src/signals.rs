//! Lets Ctrl-C and SIGTERM end a run in good order.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use pertinent_drive::Deadline;
use signal_hook::consts::{SIGINT, SIGTERM};

/// The deadline of a run, which passes after `seconds` or at a signal. Until this is called there
/// is nothing to save, so a signal ends the process at once.
pub fn deadline(seconds: Option<Duration>) -> Deadline {
    let is_interrupted = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        // If this fails, the signal keeps its usual effect.
        _ = signal_hook::flag::register(signal, Arc::clone(&is_interrupted));
    }
    Deadline::new(is_interrupted, seconds)
}
