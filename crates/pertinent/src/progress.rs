//! Shows on standard error that long work is going on: a bar on a terminal, and a plain line now
//! and then elsewhere.
//!
//! Work that ends within a moment shows nothing, so that a short run prints only its report.

use std::io::{IsTerminal, Write};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use pertinent_session::Progress;

/// How long work goes on before a bar is shown.
const DELAY_ON_TERMINAL: Duration = Duration::from_secs(1);
/// A line stays in a log for good, so it comes later than a bar, and less often.
const DELAY_ELSEWHERE: Duration = Duration::from_secs(3);
/// The time between two updates of a bar.
const BETWEEN_DRAWINGS: Duration = Duration::from_millis(100);
/// The time between two plain lines.
const BETWEEN_LINES: Duration = Duration::from_secs(10);

/// Progress that is shown on standard error.
pub struct StandardError(Mutex<Display>);

#[derive(Default)]
struct Display {
    /// When the next update is due. The first update sets it.
    next_due: Option<Instant>,
    /// Whether anything has been shown yet.
    has_begun: bool,
    /// What was announced before anything was shown.
    held: Vec<String>,
    bar: Option<ProgressBar>,
}

fn is_terminal() -> bool {
    std::io::stderr().is_terminal() && std::env::var_os("TERM").is_some_and(|name| name != "dumb")
}

fn new_bar(has_steps: bool) -> ProgressBar {
    let bar = ProgressBar::with_draw_target(None, ProgressDrawTarget::stderr());
    let template = if has_steps {
        "{spinner} {bar:24} {elapsed} {wide_msg}"
    } else {
        "{spinner} {elapsed} {wide_msg}"
    };
    if let Ok(style) = ProgressStyle::with_template(template) {
        bar.set_style(style);
    }
    // It keeps moving while one slow call runs.
    bar.enable_steady_tick(BETWEEN_DRAWINGS);
    bar.with_elapsed(DELAY_ON_TERMINAL)
}

impl Display {
    fn print(&self, line: &str) {
        match &self.bar {
            Some(bar) => bar.println(line),
            None => _ = writeln!(std::io::stderr(), "{line}"),
        }
    }
}

impl StandardError {
    pub fn new() -> Self {
        StandardError(Mutex::default())
    }

    fn display(&self) -> std::sync::MutexGuard<'_, Display> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Progress for StandardError {
    fn update(&self, steps: Option<(usize, usize)>, line: &dyn Fn() -> String) {
        let mut display = self.display();
        let now = Instant::now();
        let delay = || if is_terminal() { DELAY_ON_TERMINAL } else { DELAY_ELSEWHERE };
        if now < *display.next_due.get_or_insert_with(|| now + delay()) {
            return;
        }

        display.has_begun = true;
        for held in std::mem::take(&mut display.held) {
            display.print(&held);
        }
        if !is_terminal() {
            display.print(&line());
            display.next_due = Some(now + BETWEEN_LINES);
            return;
        }

        let bar = display.bar.get_or_insert_with(|| new_bar(steps.is_some()));
        if let Some((done, total)) = steps {
            bar.set_length(total as u64);
            bar.set_position(done as u64);
        }
        bar.set_message(line());
        display.next_due = Some(now + BETWEEN_DRAWINGS);
    }

    fn announce(&self, line: String) {
        let mut display = self.display();
        if display.has_begun { display.print(&line) } else { display.held.push(line) }
    }

    fn clear(&self) {
        let mut display = self.display();
        if let Some(bar) = display.bar.take() {
            bar.finish_and_clear();
        }
        *display = Display::default();
    }
}

impl Drop for StandardError {
    fn drop(&mut self) {
        self.clear();
    }
}
