//! A child process that exchanges lines, with a deadline on each that it owes.
//!
//! The child leads its own process group, or job on Windows, so that stopping it stops what it started. If the
//! child is a supervisor, then that does the stopping, and says how the program has ended.

use std::ffi::OsStr;
use std::io::{BufRead, Cursor, Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, SyncSender, channel, sync_channel};
use std::time::{Duration, Instant};

use process_wrap::std::{ChildWrapper, CommandWrap};

use crate::containment::Supervision;
use crate::printed::Printed;

/// Characters of the child's last line that are shown when it ends.
const LAST_WORDS: usize = 2_000;
/// About what a quick call takes.
const PER_LINE: Duration = Duration::from_micros(3);
/// Lines that may gather, which keeps the wait far below any limit on a call.
const GATHERED: usize = 500;
/// How long a child whose channel has closed gets to exit by itself.
const GRACE: Duration = Duration::from_millis(500);
/// How often a supervisor is asked whether it has started the program.
const STARTING: Duration = Duration::from_micros(200);
/// Reads from the child that may wait to be taken. A child that floods its channel is then held up.
const BACKLOG: usize = 1_024;
/// Bytes after which a line of plain text is cut.
const LONGEST: usize = 1 << 16;

/// What a child's lines are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Lines {
    /// Of any length, and worthless unless they are whole.
    Messages,
    /// Short, and the last may lack its end.
    Text,
}

pub(crate) enum Silence {
    TimedOut,
    /// How the process ended, with the last that it printed.
    Ended(String),
}

pub(crate) struct Process {
    child: Box<dyn ChildWrapper>,
    /// A thread does the writing, since a child that hangs stops reading.
    outgoing: Option<Sender<Vec<u8>>>,
    /// Whole lines, several at a time, and those of them that have not been taken yet.
    incoming: Receiver<Vec<u8>>,
    lines: Cursor<Vec<u8>>,
    /// How many lines the child is expected to write before it waits.
    owed: Arc<AtomicUsize>,
    pub(crate) printed: Printed,
    warden: Option<Child>,
    supervision: Option<Supervision>,
    /// Has it ended by itself with a status other than 0?
    pub(crate) has_crashed: bool,
}

/// Starts a shell in a process group, or in a new one for 0. It runs `script` once its input closes, as it does
/// however this process ends.
#[cfg(unix)]
pub(crate) fn warden(group: u32, script: &str, arguments: &[&OsStr]) -> Option<Child> {
    use std::os::unix::process::CommandExt;
    let mut command = Command::new("/bin/sh");
    command
        .args(["-c", &format!("read -r line; {script}")])
        .args(arguments)
        .process_group(i32::try_from(group).ok()?);
    command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok()
}

#[cfg(not(unix))]
pub(crate) fn warden(_: u32, _: &str, _: &[&OsStr]) -> Option<Child> {
    None
}

/// Passes on what a child writes. Waking for each line would cost more than most calls do, so while more lines are
/// owed it lets them gather.
fn read_lines(mut pipe: impl Read, kind: Lines, lines: &SyncSender<Vec<u8>>, owed: &AtomicUsize) {
    let (mut buffer, mut gathered) = (vec![0; 1 << 16], Vec::new());
    while let Ok(count @ 1..) = pipe.read(&mut buffer) {
        gathered.extend_from_slice(&buffer[..count]);
        let ended = buffer[..count].iter().filter(|&&byte| byte == b'\n').count();
        if let Some(last) =
            (ended > 0).then(|| gathered.iter().rposition(|&byte| byte == b'\n')).flatten()
        {
            let before = owed
                .fetch_update(Relaxed, Relaxed, |owed| Some(owed.saturating_sub(ended)))
                .unwrap_or(0);
            let rest = gathered.split_off(last + 1);
            if lines.send(std::mem::replace(&mut gathered, rest)).is_err() {
                return;
            }
            if let Some(left @ 3..) = before.checked_sub(ended) {
                std::thread::sleep(PER_LINE * left.min(GATHERED) as u32);
            }
        } else if kind == Lines::Text && gathered.len() > LONGEST {
            gathered.push(b'\n');
            if lines.send(std::mem::take(&mut gathered)).is_err() {
                return;
            }
        }
    }
    if kind == Lines::Text && !gathered.is_empty() {
        gathered.push(b'\n');
        _ = lines.send(gathered);
    }
}

impl Process {
    /// Only an enclosure calls this, so that no program runs outside one.
    pub(crate) fn spawn(
        mut command: Command,
        kind: Lines,
        supervision: Option<Supervision>,
    ) -> std::io::Result<Process> {
        let (printed, stderr) = Printed::listen()?;
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(stderr);
        let mut command = CommandWrap::from(command);
        #[cfg(unix)]
        command.wrap(process_wrap::std::ProcessGroup::leader());
        #[cfg(windows)]
        command.wrap(process_wrap::std::JobObject);
        let mut child = command.spawn()?;
        // The child cannot be left to notice that this process has ended, since it may be stuck in a call.
        let warden =
            if supervision.is_none() { warden(child.id(), "kill -s KILL 0", &[]) } else { None };
        let pipes = (child.stdin().take(), child.stdout().take());
        let (Some(mut stdin), Some(stdout)) = pipes else {
            return Err(std::io::ErrorKind::BrokenPipe.into());
        };

        let (outgoing, to_write) = channel::<Vec<u8>>();
        std::thread::spawn(move || {
            to_write.into_iter().try_for_each(|line| stdin.write_all(&line))
        });
        let ((read, incoming), owed) = (sync_channel(BACKLOG), Arc::new(AtomicUsize::new(0)));
        let expected = Arc::clone(&owed);
        std::thread::spawn(move || read_lines(stdout, kind, &read, &expected));
        let mut process = Process {
            child,
            outgoing: Some(outgoing),
            incoming,
            lines: Cursor::default(),
            owed,
            printed,
            warden,
            supervision,
            has_crashed: false,
        };
        process.await_start().map(|()| process)
    }

    fn await_start(&mut self) -> std::io::Result<()> {
        let Some(supervision) = &mut self.supervision else { return Ok(()) };
        loop {
            let end = self.child.inner_mut().try_wait()?;
            if supervision.has_started()? {
                return Ok(());
            }
            if let Some(status) = end {
                return Err(std::io::Error::other(format!("its supervisor has ended ({status})")));
            }
            std::thread::sleep(STARTING);
        }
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

    /// Sends lines that should get so many `answers`. A child that has gone shows at the next [`Process::receive`].
    pub(crate) fn send(&mut self, mut line: Vec<u8>, answers: usize) {
        self.owed.store(answers, Relaxed);
        line.push(b'\n');
        _ = self.outgoing.as_ref().map(|outgoing| outgoing.send(line));
    }

    pub(crate) fn receive(&mut self, patience: Duration) -> Result<Vec<u8>, Silence> {
        self.receive_unless(patience, &|| false)
    }

    /// It times out early if `gives_up` says so, which it asks now and then while the child is silent.
    pub(crate) fn receive_unless(
        &mut self,
        patience: Duration,
        gives_up: &dyn Fn() -> bool,
    ) -> Result<Vec<u8>, Silence> {
        let (mut start, mut line) = (None, Vec::new());
        loop {
            if self.lines.read_until(b'\n', &mut line).is_ok_and(|length| length > 0) {
                line.pop();
                return Ok(line);
            }
            let left = patience.saturating_sub(start.get_or_insert_with(Instant::now).elapsed());
            match self.incoming.recv_timeout(left.min(GRACE)) {
                Ok(lines) => self.lines = Cursor::new(lines),
                // Something that the child started may hold its channel open after it has gone.
                Err(RecvTimeoutError::Timeout) if self.status().is_none() => {
                    if left <= GRACE || gives_up() {
                        return Err(Silence::TimedOut);
                    }
                }
                Err(_) => return Err(Silence::Ended(self.last_words())),
            }
        }
    }

    /// Waits a little for a condition.
    fn linger(&mut self, mut done: impl FnMut(&mut Self) -> bool) {
        let start = Instant::now();
        while !done(self) && start.elapsed() < GRACE {
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    fn last_words(&mut self) -> String {
        let mut status = None;
        self.linger(|process| {
            status = process.status();
            status.is_some()
        });
        self.has_crashed = status.is_some_and(|status| !status.success());
        self.kill();
        self.linger(|process| process.printed.close());
        let printed = self.printed.text();
        let how = status.map_or("it closed its channel".to_owned(), |status| status.to_string());
        match printed.lines().rfind(|line| !line.trim().is_empty()) {
            Some(line) => {
                let excess = line.trim().chars().count().saturating_sub(LAST_WORDS);
                format!(
                    "{how}; its last output was: {}",
                    line.trim().chars().skip(excess).collect::<String>()
                )
            }
            None => how,
        }
    }

    pub(crate) fn close_input(&mut self) {
        self.outgoing = None;
    }

    /// Closes the child's input, which asks it to exit, and gives it a moment to.
    pub(crate) fn finish(mut self) {
        self.close_input();
        _ = self.incoming.recv_timeout(GRACE);
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
        _ = self.child.wait();
        _ = self.warden.as_mut().map(Child::wait);
    }
}
