//! One run on one set of objects: a tester proposes calls, the program makes them, and the judge
//! judges each reply.
//!
//! Calls go to the program in batches, since every exchange with it takes time. A batch ends at the
//! first call that the specification lets go more than one way, since what is proposed next depends
//! on how that call went. A batch also ends before a call that rests on an assumption, which an
//! earlier fault may have made false.
//!
//! Where selection has foreseen every reply, the calls are first made with no judge at all. Only if
//! a reply differs does the judge start from the beginning, with the replies that are in hand.

use std::collections::VecDeque;

use pertinent_semantics::{Model, Run};
use pertinent_syntax::Diagnostic;

use crate::foreseen_calls::ForeseenCalls;
use crate::judge::{Expectation, Judge, rests_on_assumption};
use crate::{
    Adherence, Answer, CallingConvention, MadeCall, OpenCall, Reply, Subject, Trace, TraceEnding,
};

/// How many possible states are tracked at once. Each call is evaluated in all of them, and hidden
/// choices can multiply them without end. A run stops where it would have more.
pub(crate) const MOST_STATES: usize = 256;

/// Chooses the calls of a run.
pub trait Tester {
    /// The next call, from the situation that the judge has come to. `None` ends the run.
    fn propose(
        &mut self,
        judge: &Judge,
        calling: &dyn CallingConvention,
    ) -> Run<Option<Expectation>>;

    /// How far the tester has had to depart from what it had planned.
    fn adherence(&self) -> Adherence;
}

/// One run of calls on the program.
pub struct Dialogue<'a, S> {
    model: &'a Model<'a>,
    subject: &'a mut S,
    /// The names of the test's objects.
    names: Vec<String>,
    /// How many more calls may be made.
    pub allowance: usize,
    /// Says whether to end the run early. It is asked before each batch.
    pub must_stop: &'a (dyn Fn(&S) -> bool + 'a),
    made: Vec<MadeCall>,
    adherence: Adherence,
    /// Calls that have been made and not yet judged, with their replies.
    unjudged: VecDeque<(OpenCall, Answer)>,
    /// The program's objects are gone, so no further call can be made.
    are_objects_gone: bool,
}

/// Calls to send together, and what comes after them.
#[derive(Default)]
struct Batch {
    expectations: Vec<Expectation>,
    /// A call that has been proposed, and must wait until this batch has been judged.
    held_back: Option<Expectation>,
    is_last: bool,
}

impl<'a, S: Subject> Dialogue<'a, S> {
    /// `names` are the names of the test's objects.
    pub fn new(model: &'a Model<'a>, subject: &'a mut S, names: &[String]) -> Self {
        Dialogue {
            model,
            subject,
            names: names.to_vec(),
            allowance: usize::MAX,
            must_stop: &|subject| subject.is_past_grace(),
            made: Vec::new(),
            adherence: Adherence::Foreseen,
            unjudged: VecDeque::new(),
            are_objects_gone: false,
        }
    }

    /// Runs the set-up, the calls and the tear-down. The tester is not asked if every reply is as
    /// `foreseen_calls` has it. With `isolated`, nothing of earlier runs is left.
    pub fn run(
        mut self,
        tester: &mut dyn Tester,
        foreseen_calls: Option<ForeseenCalls>,
        isolated: bool,
    ) -> Result<Trace, Diagnostic> {
        self.subject.begin(isolated)?;
        let ending = self.make_calls(tester, foreseen_calls);
        let teardown = self.subject.end();
        let ending = ending?;

        let doubt = self.subject.doubt();
        match (&ending, doubt) {
            (TraceEnding::Failed(..), Some(doubt)) => return Err(doubt),
            // A fault may leave too much in disorder for the tear-down, so only a pass needs that.
            (TraceEnding::Passed, _) => teardown?,
            _ => {}
        }
        Ok(self.into_trace(ending))
    }

    /// Judges a run that has been made already, and whose objects are gone.
    pub fn review(
        mut self,
        tester: &mut dyn Tester,
        foreseen_calls: ForeseenCalls,
        replies: Vec<Answer>,
    ) -> Result<Trace, Diagnostic> {
        self.unjudged = foreseen_calls.calls.into_iter().zip(replies).collect();
        self.are_objects_gone = true;
        let ending = self.follow(tester)?;
        Ok(self.into_trace(ending))
    }

    fn into_trace(self, ending: TraceEnding) -> Trace {
        Trace {
            made: self.made,
            names: self.names,
            ending,
            adherence: self.adherence,
            observed: None,
        }
    }

    /// Notes that the run has departed from its test at least this far.
    fn depart(&mut self, adherence: Adherence) {
        self.adherence = self.adherence.max(adherence);
    }

    fn make_calls(
        &mut self,
        tester: &mut dyn Tester,
        foreseen_calls: Option<ForeseenCalls>,
    ) -> Result<TraceEnding, Diagnostic> {
        if let Some(foreseen_calls) = foreseen_calls
            && self.goes_as_foreseen(foreseen_calls)?
        {
            return Ok(TraceEnding::Passed);
        }
        self.follow(tester)
    }

    /// Makes the foreseen calls for as long as each reply is the expected one, and returns whether
    /// all were. If they were not, the replies so far are left for the judge.
    fn goes_as_foreseen(&mut self, foreseen: ForeseenCalls) -> Result<bool, Diagnostic> {
        let call_count = foreseen.calls.len();
        if call_count > self.allowance {
            return Ok(false);
        }

        let mut replies = Vec::with_capacity(call_count);
        while replies.len() < call_count {
            let start = replies.len();
            let batch = self.first_batch_of(&foreseen.calls[start..]);
            replies.extend(self.subject.perform(batch)?);

            let is_unfinished = replies.len() < call_count;
            if !foreseen.expects(self.model, start, &replies[start..])
                || (is_unfinished && (self.must_stop)(self.subject))
            {
                self.unjudged = foreseen.calls.into_iter().zip(replies).collect();
                return Ok(false);
            }
        }

        let answered_calls = foreseen.calls.into_iter().zip(replies);
        for ((call, reply), (written, fires)) in answered_calls.zip(foreseen.events) {
            let event = (written.clone(), fires);
            self.made.push(MadeCall { call, reply: reply?, event, fired: Vec::new() });
        }
        Ok(true)
    }

    /// The first of some calls, and as many of the next as may go to the program with it.
    fn first_batch_of<'c>(&self, calls: &'c [OpenCall]) -> &'c [OpenCall] {
        let followers = calls.iter().take(self.subject.batch()).skip(1);
        let safe_followers =
            followers.take_while(|call| !rests_on_assumption(self.model.spec, call.method));
        &calls[..1 + safe_followers.count()]
    }

    /// Makes and judges the calls that the tester proposes, batch by batch.
    fn follow(&mut self, tester: &mut dyn Tester) -> Result<TraceEnding, Diagnostic> {
        let mut judge = match Judge::new(self.model, &self.names) {
            Ok(judge) => judge,
            Err(stop) => return Ok(TraceEnding::Unresolved(stop)),
        };
        let ending = self.exchange_batches(&mut judge, tester)?;

        self.depart(tester.adherence());
        if !judge.situation().determined {
            self.depart(Adherence::AsWritten);
        }
        self.names.clone_from(&judge.situation().namer.names);
        Ok(ending)
    }

    fn exchange_batches(
        &mut self,
        judge: &mut Judge,
        tester: &mut dyn Tester,
    ) -> Result<TraceEnding, Diagnostic> {
        let mut batch = Batch::default();
        while !batch.is_last {
            // Replies that are in hand are judged even if the run must stop.
            if self.unjudged.is_empty() && (self.must_stop)(self.subject) {
                self.depart(Adherence::Unfinished);
                break;
            }

            // If the specification gives no answer for a call, the calls before it still count.
            let filled = self.fill(&mut batch, judge, tester);
            if let Some(ending) = self.exchange(judge, std::mem::take(&mut batch.expectations))? {
                return Ok(ending);
            }
            if let Err(stop) = filled {
                return Ok(TraceEnding::Unresolved(stop));
            }
        }
        Ok(TraceEnding::Passed)
    }

    /// Takes proposals into a batch until one must be answered before the next can be made.
    fn fill(&mut self, batch: &mut Batch, judge: &mut Judge, tester: &mut dyn Tester) -> Run<()> {
        while batch.expectations.len() < self.subject.batch() {
            let proposal = match batch.held_back.take() {
                Some(held_back) => Some(held_back),
                None => tester.propose(judge, self.subject)?,
            };
            let Some(expectation) = proposal else {
                batch.is_last = true;
                break;
            };

            if let Some(adherence) = self.reason_to_stop(judge) {
                self.depart(adherence);
                batch.is_last = true;
                break;
            }
            if !batch.expectations.is_empty()
                && rests_on_assumption(self.model.spec, expectation.call.method)
            {
                batch.held_back = Some(expectation);
                break;
            }

            judge.commit(&expectation);
            self.allowance -= 1;
            batch.is_last = expectation.may_spoil_object;
            let must_wait = expectation.may_spoil_object || !expectation.is_foreseen;
            batch.expectations.push(expectation);
            if must_wait {
                break;
            }
        }
        Ok(())
    }

    /// The course of a run that has reached one of its limits.
    fn reason_to_stop(&self, judge: &Judge) -> Option<Adherence> {
        if self.allowance == 0 {
            Some(Adherence::Unfinished)
        } else if judge.situation().state_count() > MOST_STATES {
            Some(Adherence::CutShort)
        } else {
            None
        }
    }

    /// Makes and judges the calls of a batch. Returns how the run has ended, if it has.
    fn exchange(
        &mut self,
        judge: &mut Judge,
        expectations: Vec<Expectation>,
    ) -> Result<Option<TraceEnding>, Diagnostic> {
        let calls: Vec<OpenCall> =
            expectations.iter().map(|expectation| judge.to_program(&expectation.call)).collect();

        // The tester may now want other calls than were made ahead. A reply must never be put down
        // to a call that it does not belong to.
        if calls.iter().zip(&self.unjudged).any(|(wanted, (made, _))| wanted != made) {
            self.depart(Adherence::Diverted);
            return Ok(Some(TraceEnding::Passed));
        }

        for (expectation, reply) in expectations.into_iter().zip(self.replies_to(&calls)?) {
            let judgement = match judge.judge(expectation, reply?) {
                Ok(judgement) => judgement,
                Err(stop) => return Ok(Some(TraceEnding::Unresolved(stop))),
            };
            if judgement.chose_otherwise {
                self.depart(Adherence::Adapted);
            }
            self.made.push(judgement.made);
            if judgement.ending.is_some() {
                return Ok(judgement.ending);
            }
        }
        Ok(None)
    }

    /// The replies to some calls. The replies in hand come first, and only the rest are asked for.
    fn replies_to(&mut self, calls: &[OpenCall]) -> Result<Vec<Answer>, Diagnostic> {
        let in_hand = self.unjudged.drain(..calls.len().min(self.unjudged.len()));
        let mut replies: Vec<Answer> = in_hand.map(|(_, reply)| reply).collect();

        let has_program_stopped = self.are_objects_gone
            || matches!(replies.last(), Some(Err(_) | Ok(Reply::Crashed(_) | Reply::TimedOut)));
        if replies.len() < calls.len() && !has_program_stopped {
            replies.extend(self.subject.perform(&calls[replies.len()..])?);
        }
        Ok(replies)
    }
}
