//! Runs a test on a program, and gives the verdict.
//!
//! The test says what to send and when it has passed. The specification alone says what fails. Before an input, and
//! after the last event, the run listens for what the program should not say, or still owes. A failure never rests on
//! a short wait: if one took part, the test is run again with long waits.

use pertinent_purpose::Purpose;
use pertinent_syntax::{Code, Diagnostic};

use crate::judge::Judge;
use crate::labels::Direction;
use crate::synthesis::Synthesiser;
use crate::system::{LabelId, System};
use crate::test::{Mark, Test};
use crate::tracker::Tracker;

/// Events beyond its shortest way after which a test with cycles gives up.
const DETOUR: usize = 100;
/// How often a new way to the purpose is sought, when the program takes another.
const REPLANS: usize = 8;
/// Outputs that are checked after the end of a test.
const TRAILING: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wait {
    /// Enough for a silence that the specification allows.
    Short,
    /// Enough for any output.
    Long,
    /// Enough for a program that cannot start to say so.
    Launch,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Heard {
    Line(String),
    Silence,
    Ended { how: String, crashed: bool },
}

/// A running program. Dropping it stops it.
pub trait Subject {
    fn send(&mut self, line: &str);
    fn listen(&mut self, wait: Wait) -> Heard;
    /// Closes the program's input, and listens once more.
    fn hang_up(&mut self) -> Heard;
    /// The last that it has written to standard error, if it has such a channel.
    fn printed(&mut self) -> String {
        String::new()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub heard: Heard,
    /// Is it an output of the specification at all?
    pub is_known: bool,
    /// The outputs that were allowed, each with the offset of its transition.
    pub outputs: Vec<(LabelId, u32)>,
    pub may_be_silent: bool,
    /// The offset of the transition before.
    pub after: Option<u32>,
    /// The last that the program had written to standard error.
    pub printed: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    Pass,
    Fail(Fault),
    /// The program took another way that the specification allows.
    Diverted,
    /// It may have got this input where the specification does not list it, so nothing is wrong after that.
    Unspecified(LabelId),
    /// This output came only once the program's input was closed.
    Withheld(LabelId),
}

#[derive(Clone, Debug)]
pub struct Outcome {
    pub ending: Ending,
    /// What happened, without the event that failed.
    pub trace: Vec<LabelId>,
}

/// Runs a test that conforms. With its `purpose`, a program that takes another way is led back where it can be.
pub fn run<S: Subject>(
    synthesiser: Synthesiser,
    test: &Test,
    purpose: Option<&Purpose>,
    mut start: impl FnMut() -> Result<S, Diagnostic>,
) -> Result<Outcome, Diagnostic> {
    let mut attempt = |pause| {
        let (system, subject) = (synthesiser.system, start()?);
        let mut run = Run {
            system,
            judge: Judge::new(system),
            subject,
            pause,
            trace: Vec::new(),
            is_hasty: false,
        };
        let ending = run.pursue(synthesiser, test, purpose).unwrap_or_else(|ending| ending);
        Ok::<_, Diagnostic>((run.is_hasty, Outcome { ending, trace: run.trace }))
    };
    let outcome = match attempt(Wait::Short)? {
        (true, outcome) if !matches!(outcome.ending, Ending::Pass | Ending::Diverted) => {
            attempt(Wait::Long)?.1
        }
        (_, outcome) => outcome,
    };
    // A program that is slow to fail at start-up has been sent an input by then, which is not to blame.
    if let Ending::Fail(Fault { heard: Heard::Ended { crashed: true, .. }, .. }) = outcome.ending
        && outcome
            .trace
            .iter()
            .all(|&label| synthesiser.system.direction(label) != Direction::Output)
        && let Heard::Ended { how, crashed: true } = start()?.listen(Wait::Launch)
    {
        return Err(Diagnostic::new(
            Code::Binding,
            None,
            format!("the program ended as it started ({how})"),
        )
        .help("run the command by hand, to see all that it prints"));
    }
    Ok(outcome)
}

struct Run<'s, S> {
    system: &'s System,
    judge: Judge<'s>,
    subject: S,
    /// How long a silence must be to rule out an output that was possible.
    pause: Wait,
    trace: Vec<LabelId>,
    /// Has a short one done so?
    is_hasty: bool,
}

/// An error is an ending that comes early.
impl<S: Subject> Run<'_, S> {
    fn pursue(
        &mut self,
        synthesiser: Synthesiser,
        test: &Test,
        purpose: Option<&Purpose>,
    ) -> Result<Ending, Ending> {
        // Of a trace that must not happen, it is enough to try what can: the judge fails the rest.
        let mut has_passed = self.follow(test)? || !test.expected;
        if let Some(mut tracker) = purpose.filter(|_| !test.is_complete).map(Tracker::new) {
            for _ in 0..REPLANS {
                if has_passed {
                    break;
                }
                let stage = self
                    .trace
                    .iter()
                    .fold(0, |stage, &label| tracker.after(stage, self.system, label));
                let Ok(Some(rest)) = synthesiser.shortest(&mut tracker, self.judge.states(), stage)
                else {
                    break;
                };
                let is_stuck = self.trace.last() == Some(&self.system.silence());
                if is_stuck
                    && rest
                        .iter()
                        .find(|&&label| !self.system.is_internal(label))
                        .is_some_and(|&next| !self.system.is_input(next))
                {
                    break;
                }
                has_passed = self.follow(&synthesiser.trace(rest))?;
            }
        }
        self.settle()?;
        Ok(if has_passed { Ending::Pass } else { Ending::Diverted })
    }

    /// Whether the test comes to a pass.
    fn follow(&mut self, test: &Test) -> Result<bool, Ending> {
        let (system, distances, mut node) = (self.system, test.distances(), 0);
        for _ in 0..=distances[0].unwrap_or(0) as usize + DETOUR {
            let Some(wanted) =
                test.best_step(node, &distances).and_then(|step| system.label(&step.label))
            else {
                break;
            };
            let event = match system.direction(wanted) {
                Direction::Input if !self.judge.accepts(wanted) => break,
                Direction::Input => self.offer(wanted)?,
                Direction::Silence if self.judge.may_be_silent() => self.observe(self.pause())?,
                _ if !self.judge.may_write() => break,
                _ => self.observe(Wait::Long)?,
            };
            self.trace.extend((event == system.silence()).then_some(event));
            let Some(step) = test.steps(node).iter().find(|step| step.label == *system.text(event))
            else {
                break;
            };
            // To hear the same silence again would change nothing.
            if event == system.silence() && step.to == node {
                break;
            }
            node = step.to;
        }
        Ok(test.mark(node) == Mark::Pass)
    }

    fn pause(&self) -> Wait {
        if self.judge.may_write() { self.pause } else { Wait::Short }
    }

    /// Sends an input, unless an output comes first. Where the program is not to wait for it, the two must race.
    fn offer(&mut self, input: LabelId) -> Result<LabelId, Ending> {
        if self.judge.awaits(input) && self.trace.last() != Some(&self.system.silence()) {
            let heard = self.observe(self.pause())?;
            if heard != self.system.silence() {
                return Ok(heard);
            }
        }
        self.subject.send(self.system.labels[input as usize].line());
        self.judge.send(input);
        self.trace.push(input);
        Ok(input)
    }

    /// Listens until the program waits for input.
    fn settle(&mut self) -> Result<(), Ending> {
        for _ in 0..TRAILING {
            let owes_output = !self.judge.may_be_silent() && !self.judge.may_read();
            let heard = self.subject.listen(if owes_output { Wait::Long } else { Wait::Short });
            if (heard == Heard::Silence && !owes_output)
                || self.judged(heard)? == self.system.silence()
            {
                break;
            }
        }
        Ok(())
    }

    fn observe(&mut self, wait: Wait) -> Result<LabelId, Ending> {
        let heard = self.subject.listen(wait);
        if heard == Heard::Silence && wait == Wait::Short {
            // Where no output can come, it would only rule out that internal actions are still going on.
            if !self.judge.may_write() {
                return Ok(self.system.silence());
            }
            self.is_hasty = true;
        }
        self.judged(heard)
    }

    fn judged(&mut self, heard: Heard) -> Result<LabelId, Ending> {
        let system = self.system;
        let event = match &heard {
            Heard::Line(line) => system.output(line),
            Heard::Ended { crashed: true, .. } if !self.judge.may_have_stopped() => None,
            Heard::Silence | Heard::Ended { .. } => Some(system.silence()),
        };
        if let Some(event) = event.filter(|&event| self.judge.hear(event)) {
            self.trace.extend((event != system.silence()).then_some(event));
            return Ok(event);
        }
        if let Some(input) = self.judge.unspecified {
            return Err(Ending::Unspecified(input));
        }
        // What it prints once its input is closed is no part of the failure.
        let printed = self.subject.printed();
        if heard == Heard::Silence
            && let Heard::Line(line) = self.subject.hang_up()
            && let Some(late) = system.output(&line).filter(|&late| self.judge.hear(late))
        {
            return Err(Ending::Withheld(late));
        }
        let outputs = self.judge.expected_outputs();
        let (may_be_silent, after) = (self.judge.may_be_silent(), self.judge.last);
        Err(Ending::Fail(Fault {
            heard,
            is_known: event.is_some(),
            outputs,
            may_be_silent,
            after,
            printed,
        }))
    }
}
