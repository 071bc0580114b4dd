//! The tester for a written test: it proposes the lines of a script in their order.
//!
//! A line may be an *aside*, which looks at the objects and must leave them as they are. An aside
//! that would change them is put off, to be run later on new objects. Once the program has chosen
//! otherwise than is written, each line goes through a [`ScriptAdapter`], which keeps the line's
//! meaning if it can.

use pertinent_semantics::{Call, Run, State};

use crate::adapter::{Interpretation, ScriptAdapter};
use crate::judge::{Expectation, Judge};
use crate::script::{ScriptLine, siblings};
use crate::{Adherence, CallingConvention, Tester};

/// Proposes the calls of one script.
pub struct Follower<'s, 't> {
    script: &'s [ScriptLine<'t>],
    /// The position of the next line.
    next: usize,
    /// If this is set, nothing more is proposed from the first line that cannot keep its meaning
    /// after a choice, so that another tester can take over.
    pub stops_when_lost: bool,
    /// A script for each aside that needs new objects: the calls that led to it, and the aside.
    pub deferred: Vec<Vec<ScriptLine<'t>>>,
    /// The last call that was proposed, if it left the program a choice.
    open_choice: Option<OpenChoice<'t>>,
    /// This is present once the program has chosen otherwise than is written.
    adapter: Option<ScriptAdapter>,
    adherence: Adherence,
}

struct OpenChoice<'t> {
    written: &'t Call,
    states_before: Vec<State>,
}

impl<'s, 't> Follower<'s, 't> {
    pub fn new(script: &'s [ScriptLine<'t>]) -> Self {
        Follower {
            script,
            next: 0,
            stops_when_lost: false,
            deferred: Vec::new(),
            open_choice: None,
            adapter: None,
            adherence: Adherence::Foreseen,
        }
    }

    /// How many lines of the script have not been reached.
    pub fn lines_left(&self) -> usize {
        self.script.len() - self.next
    }

    /// Whether the program has chosen otherwise than is written.
    pub fn has_left_script(&self) -> bool {
        self.adapter.is_some()
    }

    /// Looks at how the last call has gone, and starts to adapt if it has not gone as written.
    fn review_last_call(&mut self, judge: &Judge) -> Run<()> {
        let Some(event) = judge.situation().calls.last() else { return Ok(()) };
        let (actual, has_fired) = event;

        if let Some(OpenChoice { written, states_before }) = self.open_choice.take()
            && self.adapter.is_none()
            && (!has_fired || actual.arguments != written.arguments)
        {
            self.adapter =
                Some(ScriptAdapter::after_choice(judge.model(), written, states_before)?);
        }

        if let Some(adapter) = &mut self.adapter {
            let went_as_meant = adapter.learn(judge.model().spec, event, judge.last_fired());
            if !went_as_meant {
                self.adherence = Adherence::Diverted;
            }
        }
        Ok(())
    }

    /// Whether a later line from the same state has the same inputs. Events that differ only in
    /// their results are one call of the program, which is made for the last of them.
    fn is_made_later(
        &self,
        position: usize,
        judge: &Judge,
        calling: &dyn CallingConvention,
    ) -> bool {
        let Some(call) = judge.open(calling, self.script[position].call) else { return false };
        let has_results = call.arguments.contains(&None);
        has_results
            && siblings(self.script, position)
                .any(|line| judge.open(calling, line.call).as_ref() == Some(&call))
    }

    fn interpret(
        &mut self,
        line: ScriptLine,
        judge: &Judge,
        calling: &dyn CallingConvention,
    ) -> Run<Interpretation> {
        if let Some(adapter) = &mut self.adapter {
            return adapter.interpret(judge, calling, line);
        }

        // A test may name a method that is not bound, or an object that a refused call has not
        // made.
        let Some(call) = judge.open(calling, line.call) else {
            return Ok(Interpretation { expectation: None, keeps_meaning: true });
        };
        let expectation = judge.expect(calling, line.call, call)?;
        Ok(Interpretation { keeps_meaning: expectation.is_some(), expectation })
    }

    /// Keeps the aside at `position` for a later run on new objects.
    fn defer_aside(&mut self, position: usize) {
        let mut script: Vec<ScriptLine> =
            self.script[..position].iter().copied().filter(|line| !line.aside).collect();
        script.push(ScriptLine { call: self.script[position].call, aside: false });
        self.deferred.push(script);
    }
}

impl Tester for Follower<'_, '_> {
    fn propose(
        &mut self,
        judge: &Judge,
        calling: &dyn CallingConvention,
    ) -> Run<Option<Expectation>> {
        self.review_last_call(judge)?;

        while let Some(&line) = self.script.get(self.next) {
            let position = self.next;
            if self.is_made_later(position, judge, calling) {
                self.next += 1;
                continue;
            }

            let Interpretation { expectation, keeps_meaning } =
                self.interpret(line, judge, calling)?;
            if !keeps_meaning {
                self.adherence = Adherence::Diverted;
                if self.stops_when_lost && self.has_left_script() {
                    return Ok(None);
                }
            }
            self.next += 1;
            let Some(expectation) = expectation else { continue };

            if line.aside && !expectation.changes_nothing() {
                if keeps_meaning {
                    self.defer_aside(position);
                }
                if let Some(adapter) = &mut self.adapter {
                    adapter.withdraw_last_proposal();
                }
                continue;
            }

            if !expectation.is_foreseen && self.adapter.is_none() {
                let states_before = expectation.allowed.before.clone();
                self.open_choice = Some(OpenChoice { written: line.call, states_before });
            }
            return Ok(Some(expectation));
        }
        Ok(None)
    }

    fn adherence(&self) -> Adherence {
        self.adherence
    }
}
