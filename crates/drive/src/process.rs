//! A child process that exchanges lines, with a limit on the wait for each.
//!
//! The child leads a process group, or a job on Windows, so that stopping it also stops whatever
//! it has started. Under containment the child is a *supervisor*, which runs the real program. The
//! supervisor then does the stopping, and says how the program has ended.
//!
//! Threads do all the reading and writing, so a child that hangs or floods never blocks the caller.
//! Each line is logged at the level `trace`, and each start and end at `debug`, under the target
//! `protocol`.

mod stderr;
mod stdout;

use std::io::{self, BufRead, Cursor, Write};
use std::process::{Child, ChildStdin, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

use process_wrap::std::{ChildWrapper, CommandWrap};
use tracing::{Level, debug, trace};

use stderr::StderrCapture;

use crate::containment::Supervision;
use crate::watchdog;

/// The most characters of the child's last line that are shown when it ends. That is enough for
/// the message of an exception, and keeps a dump of data from filling the report.
const LAST_OUTPUT_CHARACTERS: usize = 2_000;
/// How long a child whose channel has closed gets to exit by itself. A silent child is also checked
/// this often. A longer time would delay the report of each crash, and a shorter one would more
/// often miss the exit status.
const GRACE: Duration = Duration::from_millis(500);
/// How often a supervisor is asked whether it has started the program. Every start of a process
/// waits for this, so it is far below the time that a start takes.
const START_POLL_INTERVAL: Duration = Duration::from_micros(200);

/// What a child's lines are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum LineKind {
    /// Messages of the protocol. They may be of any length, and a partial one is dropped.
    Messages,
    /// Plain text. A very long line is cut, and the last line may lack its end.
    Text,
}

/// Why no line has come.
pub(crate) enum Silence {
    TimedOut,
    /// The child has ended. The text says how, with the last line that it printed.
    Ended(String),
}

/// A running child. Dropping it kills the child and all that the child has started.
pub(crate) struct Process {
    child: Box<dyn ChildWrapper>,
    /// The way to the thread that writes to the child. `None` once the child's input is closed.
    outgoing: Option<Sender<Vec<u8>>>,
    /// Chunks of whole lines, from the thread that reads the child's output.
    incoming: Receiver<Vec<u8>>,
    /// The latest chunk, positioned at the first line that has not been taken.
    chunk: Cursor<Vec<u8>>,
    /// How many more lines the child is expected to write before it waits for input.
    expected_lines: Arc<AtomicUsize>,
    pub(crate) stderr: StderrCapture,
    /// Kills a child that has no supervisor, if this process ends first.
    watchdog: Option<Child>,
    supervision: Option<Supervision>,
    /// The child has ended by itself, with a status other than 0.
    pub(crate) has_crashed: bool,
}

impl Process {
    /// Starts a child. Only an enclosure calls this, so that no program runs outside one.
    pub(crate) fn spawn(
        mut command: Command,
        kind: LineKind,
        supervision: Option<Supervision>,
    ) -> io::Result<Process> {
        let (stderr, stderr_pipe) = StderrCapture::start()?;
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(stderr_pipe);
        let mut command = CommandWrap::from(command);
        #[cfg(unix)]
        command.wrap(process_wrap::std::ProcessGroup::leader());
        #[cfg(windows)]
        command.wrap(process_wrap::std::JobObject);
        let mut child = command.spawn()?;
        debug!(
            target: "protocol",
            pid = child.id(),
            supervised = supervision.is_some(),
            "started {}",
            command_line(command.command())
        );

        // A child that is stuck in a call would not notice that its input has closed.
        let watchdog = match supervision {
            Some(_) => None,
            None => watchdog::start(child.id(), "kill -s KILL 0", &[]),
        };
        let (Some(stdin), Some(stdout)) = (child.stdin().take(), child.stdout().take()) else {
            return Err(io::ErrorKind::BrokenPipe.into());
        };
        let expected_lines = Arc::new(AtomicUsize::new(0));
        let mut process = Process {
            child,
            outgoing: Some(spawn_writer(stdin)),
            incoming: stdout::spawn_reader(stdout, kind, Arc::clone(&expected_lines)),
            chunk: Cursor::default(),
            expected_lines,
            stderr,
            watchdog,
            supervision,
            has_crashed: false,
        };
        process.await_start()?;
        Ok(process)
    }

    /// Waits until the supervisor, if there is one, has started the program or has failed to.
    fn await_start(&mut self) -> io::Result<()> {
        let Some(supervision) = &mut self.supervision else { return Ok(()) };
        loop {
            // The status is read first, so that a supervisor which starts the program and then ends
            // at once is not taken to have failed.
            let supervisor_status = self.child.inner_mut().try_wait()?;
            if supervision.has_started()? {
                return Ok(());
            }
            if let Some(status) = supervisor_status {
                return Err(io::Error::other(format!("its supervisor has ended ({status})")));
            }
            std::thread::sleep(START_POLL_INTERVAL);
        }
    }

    /// Sends one or more lines, which should get `answers` lines in return. If the child has gone,
    /// the next [`Process::receive`] says so.
    pub(crate) fn send(&mut self, mut lines: Vec<u8>, answers: usize) {
        if tracing::enabled!(target: "protocol", Level::TRACE) {
            for line in String::from_utf8_lossy(&lines).lines() {
                trace!(target: "protocol", pid = self.child.id(), "-> {line}");
            }
        }
        self.expected_lines.store(answers, Ordering::Relaxed);
        lines.push(b'\n');
        if let Some(outgoing) = &self.outgoing {
            _ = outgoing.send(lines);
        }
    }

    /// The child's next line, without its end.
    pub(crate) fn receive(&mut self, patience: Duration) -> Result<Vec<u8>, Silence> {
        self.receive_unless(patience, &|| false)
    }

    /// As [`Process::receive`], but the wait also times out once `gives_up` returns true. That is
    /// asked now and then while the child is silent.
    pub(crate) fn receive_unless(
        &mut self,
        patience: Duration,
        gives_up: &dyn Fn() -> bool,
    ) -> Result<Vec<u8>, Silence> {
        // Most lines have arrived already, so the clock is read only when there is a wait.
        let mut waiting_since = None;
        let mut line = Vec::new();
        loop {
            if self.chunk.read_until(b'\n', &mut line).is_ok_and(|length| length > 0) {
                line.pop();
                trace!(
                    target: "protocol",
                    pid = self.child.id(),
                    "<- {}",
                    String::from_utf8_lossy(&line)
                );
                return Ok(line);
            }

            let waited = waiting_since.get_or_insert_with(Instant::now).elapsed();
            let time_left = patience.saturating_sub(waited);
            match self.incoming.recv_timeout(time_left.min(GRACE)) {
                Ok(chunk) => self.chunk = Cursor::new(chunk),
                // The status is checked because something that the child started may hold the
                // channel open after the child has gone.
                Err(RecvTimeoutError::Timeout) if self.status().is_none() => {
                    if time_left <= GRACE || gives_up() {
                        return Err(Silence::TimedOut);
                    }
                }
                Err(_) => return Err(Silence::Ended(self.describe_end())),
            }
        }
    }

    /// Closes the child's input, which asks it to exit.
    pub(crate) fn close_input(&mut self) {
        self.outgoing = None;
    }

    /// Asks the child to exit, and gives it a moment to do so before it is killed.
    pub(crate) fn finish(mut self) {
        self.close_input();
        _ = self.incoming.recv_timeout(GRACE);
    }

    /// How the program has ended, if it has.
    fn status(&mut self) -> Option<ExitStatus> {
        let reported = self.supervision.as_mut().and_then(Supervision::status);
        reported.or_else(|| self.child.inner_mut().try_wait().ok().flatten())
    }

    fn kill(&mut self) {
        match &mut self.supervision {
            Some(supervision) => supervision.stop(),
            None => _ = self.child.start_kill(),
        }
    }

    /// Stops what is left of a child whose channel has closed. Returns words for how the child has
    /// ended, with the last line that it printed.
    fn describe_end(&mut self) -> String {
        let mut status = None;
        wait_briefly_until(|| {
            status = self.status();
            status.is_some()
        });
        self.has_crashed = status.is_some_and(|status| !status.success());
        let how = match status {
            Some(status) => status.to_string(),
            None => "it closed its channel".to_owned(),
        };
        debug!(target: "protocol", pid = self.child.id(), "ended by itself ({how})");

        self.kill();
        self.stderr.close();
        wait_briefly_until(|| self.stderr.is_drained());
        let printed = self.stderr.text();
        let Some(last_line) = printed.lines().map(str::trim).rfind(|line| !line.is_empty()) else {
            return how;
        };
        let excess = last_line.chars().count().saturating_sub(LAST_OUTPUT_CHARACTERS);
        let shown: String = last_line.chars().skip(excess).collect();
        format!("{how}; its last output was: {shown}")
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
        _ = self.child.wait();
        debug!(target: "protocol", pid = self.child.id(), "stopped");
        if let Some(watchdog) = &mut self.watchdog {
            _ = watchdog.wait();
        }
    }
}

/// Starts the thread that writes to a child. The caller cannot do the writing, since a child that
/// hangs stops reading. The child's input closes when the sender is dropped.
fn spawn_writer(mut stdin: ChildStdin) -> Sender<Vec<u8>> {
    let (sender, receiver) = channel::<Vec<u8>>();
    std::thread::spawn(move || {
        for bytes in receiver {
            if stdin.write_all(&bytes).is_err() {
                break;
            }
        }
    });
    sender
}

/// Polls a condition until it holds, or for [`GRACE`] at most.
fn wait_briefly_until(mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() && start.elapsed() < GRACE {
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// A command's program and arguments, for the log. Its environment is left out, since that may
/// hold secrets.
pub(crate) fn command_line(command: &Command) -> String {
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ")
}
