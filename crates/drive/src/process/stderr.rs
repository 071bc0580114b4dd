//! Captures what a child writes to its standard error. A thread reads that as it comes.
//!
//! A report shows what the program printed during one test, so the caller must know when the
//! thread has read all that was written up to some moment. For that, this process writes a *mark*
//! into the same pipe, and waits for the mark to come out. So a driver has only to flush its
//! buffers before it answers.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, PipeWriter, Read, Write};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

/// How many bytes are kept of the start of the output, and again of its end. That is a screen or
/// two, and bounds the memory that a flood can take.
const BYTES_KEPT_AT_EACH_END: usize = 4_000;
/// The mark is not UTF-8, so no text contains it. Its first byte occurs in it only once, so a
/// partial match that fails cannot hide the start of another.
const MARK: &[u8] = b"\xff\xfepertinent\xfd";
/// How long the reader gets to reach a mark. Giving up only leaves the output incomplete, which is
/// better than letting a child that floods the pipe hold up the run.
const MARK_TIMEOUT: Duration = Duration::from_secs(2);
/// How often to look for the mark, which usually comes out almost at once.
const POLL_INTERVAL: Duration = Duration::from_micros(200);

pub(crate) struct StderrCapture {
    received: Arc<Mutex<Received>>,
    /// This process's way into the pipe. `None` once the pipe is allowed to end.
    mark_writer: Option<PipeWriter>,
    marks_written: usize,
    reader: JoinHandle<()>,
}

impl StderrCapture {
    /// Starts the reading thread, and gives the end of the pipe that the child is to write to.
    pub(super) fn start() -> io::Result<(StderrCapture, PipeWriter)> {
        let (mut pipe, writer) = io::pipe()?;
        let received = Arc::new(Mutex::new(Received::default()));
        let shared = Arc::clone(&received);
        let reader = std::thread::spawn(move || {
            let mut buffer = [0; 8192];
            while let Ok(count @ 1..) = pipe.read(&mut buffer) {
                let Ok(mut received) = shared.lock() else { break };
                received.add(&buffer[..count]);
            }
        });
        let mark_writer = Some(writer.try_clone()?);
        Ok((StderrCapture { received, mark_writer, marks_written: 0, reader }, writer))
    }

    /// Forgets what has been written so far.
    pub(crate) fn clear(&mut self) {
        self.catch_up();
        if let Ok(mut received) = self.received.lock() {
            received.excerpt = Excerpt::default();
        }
    }

    /// What has been written since the last [`StderrCapture::clear`], with any flood cut short.
    pub(crate) fn text(&mut self) -> String {
        self.catch_up();
        self.received.lock().map(|received| received.excerpt.text()).unwrap_or_default()
    }

    /// Lets the pipe end, as it will once the child and all that the child started are gone.
    pub(super) fn close(&mut self) {
        self.mark_writer = None;
    }

    /// Has the pipe ended, and has everything in it been read?
    pub(super) fn is_drained(&self) -> bool {
        self.reader.is_finished()
    }

    /// Waits until all that has been written so far has been read.
    fn catch_up(&mut self) {
        let Some(mark_writer) = &mut self.mark_writer else { return };
        let start = Instant::now();
        // The child may have made the pipe non-blocking. So short a write is whole or nothing.
        while let Err(error) = mark_writer.write_all(MARK) {
            if error.kind() != ErrorKind::WouldBlock || start.elapsed() > MARK_TIMEOUT {
                return;
            }
            std::thread::sleep(POLL_INTERVAL);
        }
        self.marks_written += 1;

        let is_behind =
            || self.received.lock().is_ok_and(|received| received.marks < self.marks_written);
        while is_behind() && start.elapsed() < MARK_TIMEOUT {
            std::thread::sleep(POLL_INTERVAL);
        }
    }
}

/// What has come out of the pipe, with the marks separated from the child's output.
#[derive(Default)]
struct Received {
    /// The child's output since it started, or since it was last cleared.
    excerpt: Excerpt,
    marks: usize,
    /// How many bytes of a mark have been matched. A mark may be split between two reads.
    matched: usize,
}

impl Received {
    fn add(&mut self, mut bytes: &[u8]) {
        while let Some(&byte) = bytes.first() {
            if byte == MARK[self.matched] {
                bytes = &bytes[1..];
                self.matched += 1;
                if self.matched == MARK.len() {
                    self.marks += 1;
                    self.matched = 0;
                }
            } else {
                // What looked like the start of a mark was output after all.
                self.excerpt.extend(&MARK[..self.matched]);
                self.matched = 0;

                let next_mark = bytes.iter().position(|&byte| byte == MARK[0]);
                let (output, rest) = bytes.split_at(next_mark.unwrap_or(bytes.len()));
                self.excerpt.extend(output);
                bytes = rest;
            }
        }
    }
}

/// Some output, without its middle if there is much.
#[derive(Default)]
struct Excerpt {
    start: Vec<u8>,
    /// How many bytes lay between `start` and `end`.
    left_out: usize,
    end: VecDeque<u8>,
}

impl Excerpt {
    fn extend(&mut self, bytes: &[u8]) {
        let room_at_start = BYTES_KEPT_AT_EACH_END - self.start.len();
        let (for_start, for_end) = bytes.split_at(bytes.len().min(room_at_start));
        self.start.extend(for_start);
        self.end.extend(for_end);

        let excess = self.end.len().saturating_sub(BYTES_KEPT_AT_EACH_END);
        self.end.drain(..excess);
        self.left_out += excess;
    }

    fn text(&self) -> String {
        let mut bytes = self.start.clone();
        if self.left_out > 0 {
            bytes.extend(format!("\n[{} bytes left out]\n", self.left_out).bytes());
        }
        bytes.extend(&self.end);
        String::from_utf8_lossy(&bytes).into_owned()
    }
}
