//! The testers of the default plan: its written test for as long as that keeps its meaning, and then a walk.
//!
//! A walk chooses its calls from where the program has really led. It makes for a goal that the run has not reached, if
//! it finds a way to one. Otherwise it spends the calls that the written test had left on any that can be made.

use std::collections::VecDeque;

use pertinent_oracle::{Calling, Course, Expectation, Follower, Judge, Line, Tester};
use pertinent_select::{OpenGoals, Walker};
use pertinent_semantics::{Call, Picker, Run};

/// How often one walk may look for a way to a goal. It looks again when the program does not go along.
const SEARCHES: usize = 3;
/// Plans in a row that may give no call, before a walk ends.
const FRUITLESS: usize = 4;
/// With so many searches that have reached no goal, only every other walk still searches, and so on.
const PATIENCE: usize = 12;
/// It keeps the random choices of walks apart from those of the plan, whose streams are the numbers of its classes.
const FIRST_STREAM: u64 = 1 << 32;

/// What the tests of one wave know of the run so far.
pub(super) struct Guidance<'a> {
    pub walker: &'a Walker<'a>,
    pub open_goals: OpenGoals,
    pub seed: u64,
    /// Searches since the run last reached a goal.
    pub vain_searches: usize,
}

/// How many searches a test has made.
#[derive(Clone, Copy, Default)]
pub(super) struct Searches(pub usize);

impl Searches {
    pub fn add(&mut self, more: Searches) {
        self.0 += more.0;
    }
}

struct Walk<'a> {
    guidance: &'a Guidance<'a>,
    picker: Picker,
    /// The calls that it means to make next, as long as the program goes along.
    planned: VecDeque<Call>,
    /// The call that was proposed last, with the results that the plan counts on.
    hoped_for: Option<Call>,
    /// The plan leads to a goal. Its calls are made even if the written test had none left.
    is_pursuing: bool,
    searches_left: usize,
    searches: Searches,
    calls_left: usize,
}

impl<'a> Walk<'a> {
    fn new(guidance: &'a Guidance<'a>, position: usize, calls_left: usize) -> Walk<'a> {
        let mut picker = Picker::new(guidance.seed, FIRST_STREAM + position as u64);
        let may_search =
            !guidance.open_goals.is_empty() && picker.one_in(1 + guidance.vain_searches / PATIENCE);
        Walk {
            guidance,
            picker,
            planned: VecDeque::new(),
            hoped_for: None,
            is_pursuing: false,
            searches_left: if may_search { SEARCHES } else { 0 },
            searches: Searches::default(),
            calls_left,
        }
    }

    fn plan(&mut self, judge: &Judge) {
        let Guidance { walker, open_goals, .. } = self.guidance;
        self.is_pursuing = false;
        if self.searches_left > 0 {
            self.searches.0 += 1;
            self.planned = walker.towards(open_goals, judge.situation(), &mut self.picker).into();
            self.is_pursuing = !self.planned.is_empty();
            self.searches_left = if self.is_pursuing { self.searches_left - 1 } else { 0 };
        }
        if !self.is_pursuing && self.calls_left > 0 {
            self.planned = walker.onwards(judge.situation(), &mut self.picker).into();
        }
    }
}

impl Tester for Walk<'_> {
    fn propose(&mut self, judge: &Judge, calling: &dyn Calling) -> Run<Option<Expectation>> {
        let made = judge.situation().calls.last();
        if let (Some(hoped_for), Some((made, true))) = (self.hoped_for.take(), made)
            && hoped_for.arguments != made.arguments
        {
            self.planned.clear();
        } else if self.planned.is_empty() && self.is_pursuing {
            // It has come to its goal, which the list of this wave still has as open.
            (self.is_pursuing, self.searches_left) = (false, 0);
        }
        for _ in 0..FRUITLESS {
            if self.planned.is_empty() {
                self.plan(judge);
            }
            if !self.is_pursuing && self.calls_left == 0 {
                break;
            }
            let Some(written) = self.planned.pop_front() else { continue };
            let call = judge.open(calling, &written);
            if let Some(expectation) =
                call.map(|call| judge.expect(calling, &written, call)).transpose()?.flatten()
            {
                (self.hoped_for, self.calls_left) =
                    (Some(written), self.calls_left.saturating_sub(1));
                return Ok(Some(expectation));
            }
            self.planned.clear();
        }
        Ok(None)
    }

    fn course(&self) -> Course {
        Course::Adapted
    }
}

/// A written test, which a walk takes over or continues once the program has chosen otherwise than is written.
pub(super) struct GuidedTest<'a, 't> {
    follower: Follower<'a, 't>,
    guidance: Option<&'a Guidance<'a>>,
    position: usize,
    walk: Option<Walk<'a>>,
}

impl<'a, 't> GuidedTest<'a, 't> {
    /// `position` is that of the test in its suite.
    pub fn new(
        mut follower: Follower<'a, 't>,
        guidance: Option<&'a Guidance<'a>>,
        position: usize,
    ) -> Self {
        follower.stops_when_lost = guidance.is_some();
        GuidedTest { follower, guidance, position, walk: None }
    }

    /// The scripts that still need objects of their own, and the searches that were made.
    pub fn finish(self) -> (Vec<Vec<Line<'t>>>, Searches) {
        (self.follower.deferred, self.walk.map(|walk| walk.searches).unwrap_or_default())
    }
}

impl Tester for GuidedTest<'_, '_> {
    fn propose(&mut self, judge: &Judge, calling: &dyn Calling) -> Run<Option<Expectation>> {
        if let Some(walk) = &mut self.walk {
            return walk.propose(judge, calling);
        }
        let proposed = self.follower.propose(judge, calling)?;
        match self.guidance {
            Some(guidance) if proposed.is_none() && self.follower.has_left_script() => {
                let walk = Walk::new(guidance, self.position, self.follower.lines_left());
                self.walk.insert(walk).propose(judge, calling)
            }
            _ => Ok(proposed),
        }
    }

    fn course(&self) -> Course {
        self.follower.course().max(self.walk.as_ref().map(Tester::course).unwrap_or_default())
    }
}
