//! Shows on standard error that long work is going on: a bar on a terminal, and a plain line now and then elsewhere.
//!
//! Work that ends within a moment shows nothing, so that a short run prints only its report.

use std::io::{IsTerminal, Write};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use pertinent_session::Progress;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

/// How long work goes on before anything is shown.
const PATIENCE_ON_TERMINAL: Duration = Duration::from_secs(1);
const PATIENCE_ELSEWHERE: Duration = Duration::from_secs(3);
const BETWEEN_DRAWINGS: Duration = Duration::from_millis(100);
const BETWEEN_LINES: Duration = Duration::from_secs(10);

pub struct StandardError(Mutex<Shown>);

struct Shown {
    /// When the next update is due. It is set by the first.
    next: Option<Instant>,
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
    bar.with_elapsed(PATIENCE_ON_TERMINAL)
}

impl Shown {
    fn print(&self, line: &str) {
        match &self.bar {
            Some(bar) => bar.println(line),
            None => _ = writeln!(std::io::stderr(), "{line}"),
        }
    }
}

impl StandardError {
    pub fn new() -> Self {
        StandardError(Mutex::new(Shown {
            next: None,
            has_begun: false,
            held: Vec::new(),
            bar: None,
        }))
    }

    fn shown(&self) -> std::sync::MutexGuard<'_, Shown> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Progress for StandardError {
    fn update(&self, steps: Option<(usize, usize)>, line: &dyn Fn() -> String) {
        let (mut shown, now) = (self.shown(), Instant::now());
        let patience = || if is_terminal() { PATIENCE_ON_TERMINAL } else { PATIENCE_ELSEWHERE };
        if now < *shown.next.get_or_insert_with(|| now + patience()) {
            return;
        }
        shown.has_begun = true;
        for held in std::mem::take(&mut shown.held) {
            shown.print(&held);
        }
        if !is_terminal() {
            shown.print(&line());
            shown.next = Some(now + BETWEEN_LINES);
            return;
        }
        let bar = shown.bar.get_or_insert_with(|| new_bar(steps.is_some()));
        if let Some((done, all)) = steps {
            bar.set_length(all as u64);
            bar.set_position(done as u64);
        }
        bar.set_message(line());
        shown.next = Some(now + BETWEEN_DRAWINGS);
    }

    fn announce(&self, line: String) {
        let mut shown = self.shown();
        if shown.has_begun { shown.print(&line) } else { shown.held.push(line) }
    }

    fn clear(&self) {
        let mut shown = self.shown();
        if let Some(bar) = shown.bar.take() {
            bar.finish_and_clear();
        }
        (shown.next, shown.has_begun) = (None, false);
        shown.held.clear();
    }
}

impl Drop for StandardError {
    fn drop(&mut self) {
        self.clear();
    }
}
