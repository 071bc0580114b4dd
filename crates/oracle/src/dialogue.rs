//! One run on one set of objects: a tester proposes calls, the program makes them, and the judge judges each.
//!
//! Calls go out in batches. A batch ends at the first call that the specification lets go more than one way, since
//! what is proposed next depends on how it went. It also ends before a call that rests on an assumption, which an
//! earlier fault may have made false.

use std::collections::VecDeque;

use pertinent_semantics::{Model, Run};
use pertinent_syntax::Diagnostic;

use crate::foreseen_calls::ForeseenCalls;
use crate::judge::{Expectation, Judge, OpenCall, rests_on_assumption};
use crate::{Answer, Calling, Course, Ending, Made, Reply, Subject, Trace};

/// States that are tracked at once. A run stops where it would pass that, since no call could be judged.
pub(crate) const TRACKED: usize = 256;

/// Chooses the calls of a run.
pub trait Tester {
    /// The next call, from the situation that the judge has come to. `None` ends the run.
    fn propose(&mut self, judge: &Judge, calling: &dyn Calling) -> Run<Option<Expectation>>;

    /// How far it has had to depart from what it had planned.
    fn course(&self) -> Course;
}

pub struct Dialogue<'a, S> {
    model: &'a Model<'a>,
    subject: &'a mut S,
    names: Vec<String>,
    /// Calls that may still be made.
    pub allowance: usize,
    /// It is asked before each batch.
    pub must_stop: &'a (dyn Fn(&S) -> bool + 'a),
    made: Vec<Made>,
    course: Course,
    /// Calls that have been made and not yet judged, with their replies.
    early: VecDeque<(OpenCall, Answer)>,
    /// No other call can be made.
    is_over: bool,
}

/// Calls to send together, and what comes after them.
struct Batch {
    expectations: Vec<Expectation>,
    /// A call that has been proposed, and must wait until these have been judged.
    held: Option<Expectation>,
    is_last: bool,
}

impl<'a, S: Subject> Dialogue<'a, S> {
    /// `names` are those of the test's objects.
    pub fn new(model: &'a Model<'a>, subject: &'a mut S, names: &[String]) -> Self {
        Dialogue {
            model,
            subject,
            names: names.to_vec(),
            allowance: usize::MAX,
            must_stop: &|subject| subject.is_past_grace(),
            made: Vec::new(),
            course: Course::Foreseen,
            early: VecDeque::new(),
            is_over: false,
        }
    }

    /// Runs between the set-up and the tear-down. While the replies are those of `foreseen_calls`, the tester is not needed. With
    /// `isolated`, nothing of earlier runs is left.
    pub fn run(
        mut self,
        tester: &mut dyn Tester,
        foreseen_calls: Option<ForeseenCalls>,
        isolated: bool,
    ) -> Result<Trace, Diagnostic> {
        self.subject.begin(isolated)?;
        let ending = match foreseen_calls
            .map_or(Ok(false), |foreseen_calls| self.foreseen_calls(foreseen_calls))
        {
            Ok(true) => Ok(Ending::Passed),
            Ok(false) => self.follow(tester),
            Err(error) => Err(error),
        };
        let ended = self.subject.end();
        let ending = ending?;
        if let Some(doubt) = self.subject.doubt().filter(|_| matches!(ending, Ending::Failed(..))) {
            return Err(doubt);
        }
        // A fault may well leave too much in disorder for the tear-down.
        if matches!(ending, Ending::Passed) {
            ended?;
        }
        Ok(self.trace(ending))
    }

    /// Judges a run that has been made already, and whose objects are gone.
    pub fn review(
        mut self,
        tester: &mut dyn Tester,
        foreseen_calls: ForeseenCalls,
        replies: Vec<Answer>,
    ) -> Result<Trace, Diagnostic> {
        (self.early, self.is_over) =
            (foreseen_calls.calls.into_iter().zip(replies).collect(), true);
        let ending = self.follow(tester)?;
        Ok(self.trace(ending))
    }

    fn trace(self, ending: Ending) -> Trace {
        Trace { made: self.made, names: self.names, ending, course: self.course, observed: None }
    }

    fn depart(&mut self, course: Course) {
        self.course = self.course.max(course);
    }

    /// Makes foreseen calls for as long as each reply is the expected one, and returns whether all were. If not, the
    /// replies are left to be judged.
    fn foreseen_calls(&mut self, foreseen_calls: ForeseenCalls) -> Result<bool, Diagnostic> {
        let (mut replies, mut is_plain) = (
            Vec::with_capacity(foreseen_calls.calls.len()),
            foreseen_calls.calls.len() <= self.allowance,
        );
        while is_plain && replies.len() < foreseen_calls.calls.len() {
            let (start, rest) = (replies.len(), &foreseen_calls.calls[replies.len()..]);
            let most = rest.iter().take(self.subject.batch()).skip(1);
            let count = 1 + most
                .take_while(|call| !rests_on_assumption(self.model.spec, call.method))
                .count();
            replies.extend(self.subject.perform(&rest[..count])?);
            is_plain = foreseen_calls.expects(self.model, start, &replies[start..])
                && (replies.len() == foreseen_calls.calls.len() || !(self.must_stop)(self.subject));
        }
        let answered = foreseen_calls.calls.into_iter().zip(replies);
        if !is_plain {
            self.early = answered.collect();
            return Ok(false);
        }
        for ((call, reply), (written, fires)) in answered.zip(foreseen_calls.events) {
            self.made.push(Made {
                call,
                reply: reply?,
                event: (written.clone(), fires),
                fired: Vec::new(),
            });
        }
        Ok(true)
    }

    /// The replies to some calls, of which the first may have been made already.
    fn perform(&mut self, calls: &[OpenCall]) -> Result<Vec<Answer>, Diagnostic> {
        let early = self.early.drain(..calls.len().min(self.early.len()));
        let mut replies: Vec<_> = early.map(|(_, reply)| reply).collect();
        let has_stopped = self.is_over
            || matches!(replies.last(), Some(Err(_) | Ok(Reply::Crashed(_) | Reply::TimedOut)));
        if replies.len() < calls.len() && !has_stopped {
            replies.extend(self.subject.perform(&calls[replies.len()..])?);
        }
        Ok(replies)
    }

    /// Takes proposals until one must be answered before the next can be made. After an error, the calls that are in
    /// the batch are still to be judged.
    fn fill(&mut self, batch: &mut Batch, judge: &mut Judge, tester: &mut dyn Tester) -> Run<()> {
        while batch.expectations.len() < self.subject.batch() {
            let proposed = batch
                .held
                .take()
                .map_or_else(|| tester.propose(judge, self.subject), |held| Ok(Some(held)));
            let Some(expectation) = proposed? else {
                batch.is_last = true;
                break;
            };
            if self.allowance == 0 || judge.situation().state_count() > TRACKED {
                self.depart(if self.allowance == 0 {
                    Course::Unfinished
                } else {
                    Course::CutShort
                });
                batch.is_last = true;
                break;
            }
            if !batch.expectations.is_empty()
                && rests_on_assumption(self.model.spec, expectation.call.method)
            {
                batch.held = Some(expectation);
                break;
            }
            judge.commit(&expectation);
            self.allowance -= 1;
            batch.is_last = expectation.spoils;
            let must_wait = expectation.spoils || !expectation.is_foreseen;
            batch.expectations.push(expectation);
            if must_wait {
                break;
            }
        }
        Ok(())
    }

    /// Makes and judges the calls of a batch. Returns how the run has ended, if it has.
    fn exchange(
        &mut self,
        judge: &mut Judge,
        expectations: Vec<Expectation>,
    ) -> Result<Option<Ending>, Diagnostic> {
        let calls: Vec<OpenCall> =
            expectations.iter().map(|expected| judge.to_program(&expected.call)).collect();
        // No reply is ever put down to another call than its own.
        if calls.iter().zip(&self.early).any(|(call, (made, _))| call != made) {
            self.depart(Course::Diverted);
            return Ok(Some(Ending::Passed));
        }
        for (expectation, reply) in expectations.into_iter().zip(self.perform(&calls)?) {
            let judgement = match judge.judge(expectation, reply?) {
                Ok(judgement) => judgement,
                Err(stop) => return Ok(Some(Ending::Unresolved(stop))),
            };
            if judgement.went_otherwise {
                self.depart(Course::Adapted);
            }
            self.made.push(judgement.made);
            if judgement.ending.is_some() {
                return Ok(judgement.ending);
            }
        }
        Ok(None)
    }

    fn follow(&mut self, tester: &mut dyn Tester) -> Result<Ending, Diagnostic> {
        let mut judge = match Judge::new(self.model, &self.names) {
            Ok(judge) => judge,
            Err(stop) => return Ok(Ending::Unresolved(stop)),
        };
        let mut batch = Batch { expectations: Vec::new(), held: None, is_last: false };
        let ending = loop {
            if batch.is_last {
                break Ending::Passed;
            }
            if self.early.is_empty() && (self.must_stop)(self.subject) {
                self.depart(Course::Unfinished);
                break Ending::Passed;
            }
            let filled = self.fill(&mut batch, &mut judge, tester);
            if let Some(ending) =
                self.exchange(&mut judge, std::mem::take(&mut batch.expectations))?
            {
                break ending;
            }
            if let Err(stop) = filled {
                break Ending::Unresolved(stop);
            }
        };
        self.depart(tester.course());
        if !judge.situation().determined {
            self.depart(Course::AsWritten);
        }
        self.names.clone_from(&judge.situation().namer.names);
        Ok(ending)
    }
}
