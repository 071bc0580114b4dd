//! The thread that reads a child's standard output, and passes it on in chunks of whole lines.
//!
//! A driver answers each call with a line. Waking two threads for each line would cost more than
//! most calls do. So while more lines are expected, the reader pauses and lets them gather.

use std::io::Read;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{Receiver, SendError, SyncSender, sync_channel};
use std::time::Duration;

use super::LineKind;

/// The pause for each line that is still expected. It is about what a quick call takes.
const PAUSE_PER_LINE: Duration = Duration::from_micros(3);
/// With fewer lines than this still expected, a pause would only delay the last of them.
const FEWEST_LINES_TO_GATHER: usize = 3;
/// The most lines that one pause waits for. This keeps the pause far below any limit on a call.
const MOST_LINES_TO_GATHER: usize = 500;
/// The most chunks that may wait to be taken. A child that floods its channel is then held up, and
/// does not fill the memory.
const MOST_WAITING_CHUNKS: usize = 1_024;
/// The size of one read, which is all that a pipe usually holds.
const READ_BYTES: usize = 1 << 16;
/// The length beyond which a line of plain text is cut, so that a child which never ends its line
/// is still heard. No real label or message comes near it.
const LONGEST_TEXT_LINE: usize = 1 << 16;

/// Starts the thread. Every chunk ends with a line feed, and the channel closes when the pipe does.
///
/// The caller sets `expected_lines` whenever it sends a request, and the thread counts it down.
pub(super) fn spawn_reader(
    pipe: impl Read + Send + 'static,
    kind: LineKind,
    expected_lines: Arc<AtomicUsize>,
) -> Receiver<Vec<u8>> {
    let (sender, receiver) = sync_channel(MOST_WAITING_CHUNKS);
    std::thread::spawn(move || read_chunks(pipe, kind, &sender, &expected_lines));
    receiver
}

/// Reads until the pipe ends, or fails once nobody is listening.
fn read_chunks(
    mut pipe: impl Read,
    kind: LineKind,
    chunks: &SyncSender<Vec<u8>>,
    expected_lines: &AtomicUsize,
) -> Result<(), SendError<Vec<u8>>> {
    let mut buffer = vec![0; READ_BYTES];
    let mut unsent = Vec::new();
    while let Ok(count @ 1..) = pipe.read(&mut buffer) {
        let bytes = &buffer[..count];
        let Some(last_line_end) = bytes.iter().rposition(|&byte| byte == b'\n') else {
            unsent.extend_from_slice(bytes);
            if kind == LineKind::Text && unsent.len() > LONGEST_TEXT_LINE {
                unsent.push(b'\n');
                chunks.send(std::mem::take(&mut unsent))?;
            }
            continue;
        };

        let (whole_lines, partial_line) = bytes.split_at(last_line_end + 1);
        let arrived = whole_lines.iter().filter(|&&byte| byte == b'\n').count();
        let still_expected = count_down(expected_lines, arrived);
        unsent.extend_from_slice(whole_lines);
        chunks.send(std::mem::replace(&mut unsent, partial_line.to_vec()))?;
        if still_expected >= FEWEST_LINES_TO_GATHER {
            std::thread::sleep(PAUSE_PER_LINE * still_expected.min(MOST_LINES_TO_GATHER) as u32);
        }
    }

    if kind == LineKind::Text && !unsent.is_empty() {
        unsent.push(b'\n');
        chunks.send(unsent)?;
    }
    Ok(())
}

/// Takes an amount off a counter, without going below zero, and returns what is left.
fn count_down(counter: &AtomicUsize, amount: usize) -> usize {
    let subtract = |count: usize| Some(count.saturating_sub(amount));
    let before = counter.fetch_update(Ordering::Relaxed, Ordering::Relaxed, subtract).unwrap_or(0);
    before.saturating_sub(amount)
}
