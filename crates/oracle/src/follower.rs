//! The tester for a written test: it proposes the lines of a script in their order.
//!
//! Once the program has chosen otherwise than is written, each line goes through a [`Detour`], which keeps its meaning
//! if it can.

use pertinent_semantics::{Call, Run, State};

use crate::detour::Detour;
use crate::judge::{Expectation, Judge};
use crate::script::{Line, siblings};
use crate::{Calling, Course, Tester};

pub struct Follower<'s, 't> {
    script: &'s [Line<'t>],
    next: usize,
    /// At a line that cannot keep its meaning it proposes no more, so that another tester can take over.
    pub stops_when_lost: bool,
    /// Asides that need objects of their own.
    pub deferred: Vec<Vec<Line<'t>>>,
    /// The last call that was proposed, if the program has a choice there, with the states before it.
    choice: Option<(&'t Call, Vec<State>)>,
    detour: Option<Detour>,
    course: Course,
}

impl<'s, 't> Follower<'s, 't> {
    pub fn new(script: &'s [Line<'t>]) -> Self {
        let (deferred, choice, detour, course) = Default::default();
        Follower { script, next: 0, stops_when_lost: false, deferred, choice, detour, course }
    }

    /// The lines that it has not come to.
    pub fn lines_left(&self) -> usize {
        self.script.len() - self.next
    }

    /// Has the program chosen otherwise than is written?
    pub fn has_left_script(&self) -> bool {
        self.detour.is_some()
    }

    /// Looks at how the last call has gone.
    fn catch_up(&mut self, judge: &Judge) -> Run<()> {
        let Some(actual) = judge.situation().calls.last() else { return Ok(()) };
        if let Some((written, before)) = self.choice.take()
            && self.detour.is_none()
            && (!actual.1 || actual.0.arguments != written.arguments)
        {
            let mut detour = Detour::new(before);
            let meaning = detour.meaning(judge.model(), written, false)?;
            detour.follow(written, meaning, true);
            self.detour = Some(detour);
        }
        if let Some(detour) = &mut self.detour
            && !detour.learn(judge.model().spec, actual, judge.last_fired())
        {
            self.course = Course::Diverted;
        }
        Ok(())
    }

    /// Events that differ only in their results are one call, which is made for the last of them.
    fn is_made_later(&self, position: usize, judge: &Judge, calling: &dyn Calling) -> bool {
        let Some(call) = judge.open(calling, self.script[position].call) else { return false };
        call.arguments.contains(&None)
            && siblings(self.script, position)
                .any(|line| judge.open(calling, line.call).as_ref() == Some(&call))
    }

    /// What a line comes to here, and whether that is what the test means by it.
    fn expect(
        &mut self,
        line: Line,
        judge: &Judge,
        calling: &dyn Calling,
    ) -> Run<(Option<Expectation>, bool)> {
        if let Some(detour) = &mut self.detour {
            return detour.expect(judge, calling, line);
        }
        // A test may name a method that is not bound, or an object that a refused call has not made.
        let Some(call) = judge.open(calling, line.call) else { return Ok((None, true)) };
        let expectation = judge.expect(calling, line.call, call)?;
        let keeps_meaning = expectation.is_some();
        Ok((expectation, keeps_meaning))
    }
}

impl Tester for Follower<'_, '_> {
    fn propose(&mut self, judge: &Judge, calling: &dyn Calling) -> Run<Option<Expectation>> {
        self.catch_up(judge)?;
        while let Some(&line) = self.script.get(self.next) {
            let position = self.next;
            if self.is_made_later(position, judge, calling) {
                self.next += 1;
                continue;
            }
            let (expectation, keeps_meaning) = self.expect(line, judge, calling)?;
            if !keeps_meaning {
                self.course = Course::Diverted;
                if self.stops_when_lost && self.has_left_script() {
                    return Ok(None);
                }
            }
            self.next += 1;
            let Some(expectation) = expectation else { continue };
            if line.aside && !expectation.changes_nothing() {
                if keeps_meaning {
                    let prefix = self.script[..position].iter().copied().filter(|line| !line.aside);
                    self.deferred.push(prefix.chain([Line { aside: false, ..line }]).collect());
                }
                self.detour.iter_mut().for_each(Detour::forget_last);
                continue;
            }
            if !expectation.is_foreseen && self.detour.is_none() {
                self.choice = Some((line.call, expectation.allowed.before.clone()));
            }
            return Ok(Some(expectation));
        }
        Ok(None)
    }

    fn course(&self) -> Course {
        self.course
    }
}
