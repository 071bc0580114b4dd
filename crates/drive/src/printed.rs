//! What a child writes to its standard error, which a thread reads as it comes.
//!
//! To know that the thread has read all that was written up to some moment, this process writes a mark into the
//! same pipe and waits for the mark to come out. So a driver has only to flush its buffers before it answers.

use std::collections::VecDeque;
use std::io::{ErrorKind, PipeWriter, Read, Write};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

/// Bytes that are kept of the start, and of the end.
const KEPT: usize = 4_000;
/// It is no UTF-8, and its first byte comes only once in it.
const MARK: &[u8] = b"\xff\xfepertinent\xfd";
/// How long the reader gets to reach a mark.
const PATIENCE: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_micros(200);

/// Some output, without the middle if there is much.
#[derive(Default)]
struct Excerpt {
    start: Vec<u8>,
    left_out: usize,
    end: VecDeque<u8>,
}

impl Excerpt {
    fn extend(&mut self, bytes: &[u8]) {
        let (start, rest) = bytes.split_at(bytes.len().min(KEPT - self.start.len()));
        self.start.extend(start);
        self.end.extend(rest);
        let excess = self.end.len().saturating_sub(KEPT);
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

#[derive(Default)]
struct Heard {
    /// Since the start of the process, or since it was last cleared.
    excerpt: Excerpt,
    marks: usize,
    /// How many bytes of a mark the last read ended with.
    matched: usize,
}

impl Heard {
    fn add(&mut self, mut bytes: &[u8]) {
        while let Some(&byte) = bytes.first() {
            if byte == MARK[self.matched] {
                self.matched = (self.matched + 1) % MARK.len();
                self.marks += usize::from(self.matched == 0);
                bytes = &bytes[1..];
            } else {
                self.excerpt.extend(&MARK[..std::mem::take(&mut self.matched)]);
                let plain = bytes.iter().position(|&byte| byte == MARK[0]).unwrap_or(bytes.len());
                self.excerpt.extend(&bytes[..plain]);
                bytes = &bytes[plain..];
            }
        }
    }
}

pub(crate) struct Printed {
    heard: Arc<Mutex<Heard>>,
    marker: Option<PipeWriter>,
    marks: usize,
    reader: JoinHandle<()>,
}

impl Printed {
    /// Also gives the end of the pipe that the child is to write to.
    pub(crate) fn listen() -> std::io::Result<(Printed, PipeWriter)> {
        let (mut pipe, writer) = std::io::pipe()?;
        let heard = Arc::new(Mutex::new(Heard::default()));
        let shared = Arc::clone(&heard);
        let reader = std::thread::spawn(move || {
            let mut buffer = [0; 8192];
            while let (Ok(count @ 1..), Ok(mut heard)) = (pipe.read(&mut buffer), shared.lock()) {
                heard.add(&buffer[..count]);
            }
        });
        Ok((Printed { heard, marker: Some(writer.try_clone()?), marks: 0, reader }, writer))
    }

    /// Waits until all that has been written so far has been read.
    fn catch_up(&mut self) {
        let Some(marker) = &mut self.marker else { return };
        let start = Instant::now();
        // The child may have made the pipe one that does not block. So short a write is whole or nothing.
        while let Err(error) = marker.write_all(MARK) {
            if error.kind() != ErrorKind::WouldBlock || start.elapsed() > PATIENCE {
                return;
            }
            std::thread::sleep(POLL);
        }
        self.marks += 1;
        while self.heard.lock().is_ok_and(|heard| heard.marks < self.marks)
            && start.elapsed() < PATIENCE
        {
            std::thread::sleep(POLL);
        }
    }

    /// Forgets what has been written so far.
    pub(crate) fn clear(&mut self) {
        self.catch_up();
        if let Ok(mut heard) = self.heard.lock() {
            heard.excerpt = Excerpt::default();
        }
    }

    /// All that has been written since the last [`Printed::clear`], with a flood cut.
    pub(crate) fn text(&mut self) -> String {
        self.catch_up();
        self.heard.lock().map(|heard| heard.excerpt.text()).unwrap_or_default()
    }

    /// Lets the pipe end. Returns whether it has, as it does once the child and all that it started are gone.
    pub(crate) fn close(&mut self) -> bool {
        self.marker = None;
        self.reader.is_finished()
    }
}
