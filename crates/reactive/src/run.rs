//! Runs a test on a reactive program, and gives the verdict.
//!
//! The test says what to send, and when it has passed. The specification alone says what fails.
//! Before an input, and after the last event, the run listens for what the program should not say,
//! or still owes. A failure never rests on a short wait: if one took part, the test is run again
//! with long waits.

use pertinent_purpose::Purpose;
use pertinent_syntax::{Code, Diagnostic};

use crate::judge::IocoJudge;
use crate::labels::Direction;
use crate::synthesis::Synthesiser;
use crate::system::{LabelId, System};
use crate::test::{GraphTest, Mark, ROOT};
use crate::tracker::{START, Tracker};

/// How many events a test may take beyond its shortest way. A test with cycles lets a right program
/// go round them for ever.
const MOST_EXTRA_EVENTS: usize = 100;
/// How often a new way to the purpose is sought when the program takes another. A program that has
/// turned away this often is likely to do so always.
const MOST_NEW_PLANS: usize = 8;
/// How many outputs are checked after the end of a test. A right program may write for ever.
const MOST_TRAILING_OUTPUTS: usize = 20;

/// How long to listen. The caller's [`RunningProgram`] turns each into a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wait {
    /// Enough for a silence that the specification allows.
    Short,
    /// Enough for any output.
    Long,
    /// Enough for a program that cannot start to say so.
    Launch,
}

/// What listening to the program has brought.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Heard {
    Line(String),
    Silence,
    /// The process has ended. `how` describes its status.
    Ended {
        how: String,
        crashed: bool,
    },
}

/// A running program. Dropping it stops it.
pub trait RunningProgram {
    fn send(&mut self, line: &str);
    fn listen(&mut self, wait: Wait) -> Heard;
    /// Closes the program's input, and listens once more.
    fn hang_up(&mut self) -> Heard;
    /// The last that it has written to standard error, if it has such a channel.
    fn printed(&mut self) -> String {
        String::new()
    }
}

/// Something that the program did, and that the specification does not allow.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OutputFault {
    pub heard: Heard,
    /// Whether what was heard is an event of the specification at all.
    pub is_known: bool,
    /// The outputs that were allowed, each with the offset in the file of its transition.
    pub outputs: Vec<(LabelId, u32)>,
    pub may_be_silent: bool,
    /// The offset in the file of the last transition before the fault.
    pub after: Option<u32>,
    /// The last that the program had written to standard error.
    pub printed: String,
}

/// The verdict on one test.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    Pass,
    Fail(OutputFault),
    /// The program took another way that the specification allows.
    Diverted,
    /// The program may have got this input where the specification does not list it, so nothing
    /// that it does after that is wrong.
    Unspecified(LabelId),
    /// This output came only once the program's input was closed, as it does if the program does
    /// not flush what it writes.
    Withheld(LabelId),
}

#[derive(Clone, Debug)]
pub struct TraceOutcome {
    pub ending: Ending,
    /// What happened, without the event that failed.
    pub trace: Vec<LabelId>,
}

/// Runs a test that conforms, on a program that `start` starts anew for each attempt. If the test's
/// `purpose` is given, a program that takes another way is led back to it where that can be done.
pub fn run<S: RunningProgram>(
    synthesiser: Synthesiser,
    test: &GraphTest,
    purpose: Option<&Purpose>,
    mut start: impl FnMut() -> Result<S, Diagnostic>,
) -> Result<TraceOutcome, Diagnostic> {
    let (mut outcome, trusted_short_wait) =
        TestAttempt::new(synthesiser, start()?, Wait::Short).run(test, purpose);
    if trusted_short_wait && !matches!(outcome.ending, Ending::Pass | Ending::Diverted) {
        (outcome, _) = TestAttempt::new(synthesiser, start()?, Wait::Long).run(test, purpose);
    }

    // A program that is slow to fail at start-up has been sent an input by then, which is not to
    // blame. Starting it once more, with no input, tells the two apart.
    if crashed_before_any_output(synthesiser.system, &outcome)
        && let Heard::Ended { how, crashed: true } = start()?.listen(Wait::Launch)
    {
        let message = format!("the program ended as it started ({how})");
        return Err(Diagnostic::new(Code::Binding, None, message)
            .help("run the command by hand, to see all that it prints"));
    }
    Ok(outcome)
}

fn crashed_before_any_output(system: &System, outcome: &TraceOutcome) -> bool {
    let Ending::Fail(fault) = &outcome.ending else { return false };
    matches!(fault.heard, Heard::Ended { crashed: true, .. })
        && !outcome.trace.iter().any(|&label| system.is_output(label))
}

/// One run of a test, on one process. A method that returns `Err(ending)` has ended the run early.
struct TestAttempt<'s, S> {
    synthesiser: Synthesiser<'s>,
    system: &'s System,
    judge: IocoJudge<'s>,
    subject: S,
    /// How long a silence must be to rule out an output that was possible.
    decisive_wait: Wait,
    /// The events so far. A silence is among them only if the test was listening for an event.
    trace: Vec<LabelId>,
    /// Whether a short silence has ruled out an output that was possible.
    trusted_short_wait: bool,
}

impl<'s, S: RunningProgram> TestAttempt<'s, S> {
    fn new(synthesiser: Synthesiser<'s>, subject: S, decisive_wait: Wait) -> Self {
        TestAttempt {
            synthesiser,
            system: synthesiser.system,
            judge: IocoJudge::new(synthesiser.system),
            subject,
            decisive_wait,
            trace: Vec::new(),
            trusted_short_wait: false,
        }
    }

    /// The outcome of the test, and whether it rests on a short wait.
    fn run(mut self, test: &GraphTest, purpose: Option<&Purpose>) -> (TraceOutcome, bool) {
        let (Ok(ending) | Err(ending)) = self.run_to_end(test, purpose);
        (TraceOutcome { ending, trace: self.trace }, self.trusted_short_wait)
    }

    fn run_to_end(
        &mut self,
        test: &GraphTest,
        purpose: Option<&Purpose>,
    ) -> Result<Ending, Ending> {
        // For a trace that must not happen, it is enough to try as much as can happen. The judge
        // fails a program that shows the rest.
        let mut has_passed = self.follow(test)? || !test.expected;

        // A complete test already holds every way to its purpose.
        if !has_passed
            && !test.is_complete
            && let Some(purpose) = purpose
        {
            has_passed = self.lead_back_to(purpose)?;
        }

        self.check_trailing_outputs()?;
        Ok(if has_passed { Ending::Pass } else { Ending::Diverted })
    }

    /// Tries new ways to the purpose from where the program has gone, and says whether one met it.
    fn lead_back_to(&mut self, purpose: &Purpose) -> Result<bool, Ending> {
        let system = self.system;
        let mut tracker = Tracker::new(purpose);
        for _ in 0..MOST_NEW_PLANS {
            let mut position = START;
            for &label in &self.trace {
                position = tracker.after(position, system, label);
            }
            let search = self.synthesiser.shortest(&mut tracker, self.judge.states(), position);
            let Ok(Some(way)) = search else { break };

            // A program that has fallen silent will do nothing more until it gets an input.
            let first_visible = way.iter().find(|&&label| !system.is_internal(label));
            if self.was_last_silent() && first_visible.is_some_and(|&next| !system.is_input(next)) {
                break;
            }
            if self.follow(&self.synthesiser.trace(way))? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn was_last_silent(&self) -> bool {
        self.trace.last() == Some(&self.system.silence())
    }

    /// Makes for a pass of the test by its shortest way, and says whether it came to one.
    fn follow(&mut self, test: &GraphTest) -> Result<bool, Ending> {
        let system = self.system;
        let distances = test.distances();
        let most_events = distances[ROOT as usize].unwrap_or(0) as usize + MOST_EXTRA_EVENTS;

        let mut node = ROOT;
        for _ in 0..=most_events {
            let Some(best_step) = test.best_step(node, &distances) else { break };
            let Some(wanted) = system.label(&best_step.label) else { break };
            let Some(event) = self.try_for(wanted)? else { break };
            let is_silence = event == system.silence();
            if is_silence {
                self.trace.push(event);
            }

            let taken = test.steps(node).iter().find(|step| step.label == *system.text(event));
            let Some(taken) = taken else { break };
            // To hear the same silence again would change nothing.
            if is_silence && taken.to == node {
                break;
            }
            node = taken.to;
        }
        Ok(test.mark(node) == Mark::Pass)
    }

    /// Sends or listens for an event, and returns the event that happened, which may be another.
    /// It does nothing if the specification rules the wanted event out.
    fn try_for(&mut self, wanted: LabelId) -> Result<Option<LabelId>, Ending> {
        let event = match self.system.direction(wanted) {
            Direction::Input if !self.judge.accepts(wanted) => return Ok(None),
            Direction::Input => self.offer(wanted)?,
            Direction::Silence if self.judge.may_be_silent() => self.listen_for_silence()?,
            _ if !self.judge.may_write() => return Ok(None),
            _ => self.listen(Wait::Long)?,
        };
        Ok(Some(event))
    }

    /// Sends an input, unless an output comes first. Where the specification takes the input only
    /// in a state that is not silent, it is sent at once, and races with the output.
    fn offer(&mut self, input: LabelId) -> Result<LabelId, Ending> {
        if self.judge.awaits(input) && !self.was_last_silent() {
            let event = self.listen_for_silence()?;
            if event != self.system.silence() {
                return Ok(event);
            }
        }
        self.subject.send(self.system.labels[input as usize].line());
        self.judge.send(input);
        self.trace.push(input);
        Ok(input)
    }

    /// Listens after the end of a test, until the program waits for input.
    fn check_trailing_outputs(&mut self) -> Result<(), Ending> {
        for _ in 0..MOST_TRAILING_OUTPUTS {
            let owes_output = !self.judge.may_be_silent() && !self.judge.may_read();
            let heard = self.subject.listen(if owes_output { Wait::Long } else { Wait::Short });
            if heard == Heard::Silence && !owes_output {
                break;
            }
            if self.judge_heard(heard)? == self.system.silence() {
                break;
            }
        }
        Ok(())
    }

    fn listen_for_silence(&mut self) -> Result<LabelId, Ending> {
        let wait = if self.judge.may_write() { self.decisive_wait } else { Wait::Short };
        self.listen(wait)
    }

    /// Listens for the next output, and returns that or silence, if the specification allows it.
    fn listen(&mut self, wait: Wait) -> Result<LabelId, Ending> {
        let heard = self.subject.listen(wait);
        if heard == Heard::Silence && wait == Wait::Short {
            // If no output can come, the judge is not told. It would conclude that internal actions
            // have ended, which a short silence does not show.
            if !self.judge.may_write() {
                return Ok(self.system.silence());
            }
            self.trusted_short_wait = true;
        }
        self.judge_heard(heard)
    }

    /// The event that was heard, if the specification allows it.
    fn judge_heard(&mut self, heard: Heard) -> Result<LabelId, Ending> {
        let silence = self.system.silence();
        let event = match &heard {
            Heard::Line(line) => self.system.output(line),
            Heard::Ended { crashed: true, .. } if !self.judge.may_have_stopped() => None,
            Heard::Silence | Heard::Ended { .. } => Some(silence),
        };

        if let Some(event) = event
            && self.judge.hear(event)
        {
            if event != silence {
                self.trace.push(event);
            }
            return Ok(event);
        }
        Err(self.ending_after_disallowed(heard, event))
    }

    /// The verdict after something was heard that the specification does not allow. `event` is its
    /// label, if it has one.
    fn ending_after_disallowed(&mut self, heard: Heard, event: Option<LabelId>) -> Ending {
        if let Some(input) = self.judge.unspecified {
            return Ending::Unspecified(input);
        }

        // What the program prints once its input is closed is no part of the failure.
        let printed = self.subject.printed();
        if heard == Heard::Silence
            && let Heard::Line(line) = self.subject.hang_up()
            && let Some(late_output) = self.system.output(&line)
            && self.judge.hear(late_output)
        {
            return Ending::Withheld(late_output);
        }

        Ending::Fail(OutputFault {
            heard,
            is_known: event.is_some(),
            outputs: self.judge.expected_outputs(),
            may_be_silent: self.judge.may_be_silent(),
            after: self.judge.last_transition,
            printed,
        })
    }
}
