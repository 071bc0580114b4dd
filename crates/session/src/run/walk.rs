//! Chooses the calls of a test of the default plan. It follows the written test for as long as that
//! keeps its meaning. Once the program has chosen otherwise, a *walk* takes over.
//!
//! A walk chooses its calls from where the program has really led. It makes for a goal that the run
//! has not reached, if it finds a way to one. Otherwise it spends the calls that the written test
//! had left on any that can be made.

use std::collections::VecDeque;

use pertinent_oracle::{
    Adherence, CallingConvention, Expectation, Follower, Judge, ScriptLine, Tester,
};
use pertinent_select::{OpenGoals, Walker};
use pertinent_semantics::{Call, Picker, Run};

/// How often one walk may search for a way to a goal. It searches again when the program does not
/// go along, and a search costs far more than a call.
const MOST_SEARCHES: usize = 3;
/// How many plans in a row may give no call that can be made, before a walk ends. Plans are random,
/// so the next may do better, but some states allow nothing.
const MOST_FRUITLESS_PLANS: usize = 4;
/// After this many searches that have reached no goal, only one walk in two still searches; after
/// twice as many, one in three; and so on. The program may never allow the goals that are left.
const VAIN_SEARCHES_PER_BACKOFF: usize = 12;
/// The first of the random streams of walks. The plan's streams are the numbers of its classes, so
/// this keeps the two apart.
const FIRST_STREAM: u64 = 1 << 32;

/// What the tests of one wave know of the run so far.
pub(super) struct Guidance<'a> {
    pub walker: &'a Walker<'a>,
    pub open_goals: OpenGoals,
    pub seed: u64,
    /// How many searches have been made since the run last reached a goal.
    pub vain_searches: usize,
}

struct GuidedWalk<'a> {
    guidance: &'a Guidance<'a>,
    picker: Picker,
    /// The calls that it means to make next, as long as the program goes along.
    planned: VecDeque<Call>,
    /// The call that was proposed last, with the results that the plan counts on.
    hoped_for: Option<Call>,
    /// Whether the plan leads to a goal. Such a plan is carried out even if no calls are left.
    is_pursuing_goal: bool,
    searches_left: usize,
    searches_made: usize,
    /// How many more calls the written test would have made.
    calls_left: usize,
}

impl<'a> GuidedWalk<'a> {
    /// A walk for the test at a position of the suite.
    fn new(guidance: &'a Guidance<'a>, position: usize, calls_left: usize) -> GuidedWalk<'a> {
        let mut picker = Picker::new(guidance.seed, FIRST_STREAM + position as u64);
        let odds = 1 + guidance.vain_searches / VAIN_SEARCHES_PER_BACKOFF;
        let may_search = !guidance.open_goals.is_empty() && picker.one_in(odds);
        GuidedWalk {
            guidance,
            picker,
            planned: VecDeque::new(),
            hoped_for: None,
            is_pursuing_goal: false,
            searches_left: if may_search { MOST_SEARCHES } else { 0 },
            searches_made: 0,
            calls_left,
        }
    }

    /// Drops the plan if the last call did not go as it hoped, and notes if it has reached its
    /// goal.
    fn review_last_call(&mut self, judge: &Judge) {
        if let Some(hoped_for) = self.hoped_for.take()
            && let Some((made, true)) = judge.situation().calls.last()
            && hoped_for.arguments != made.arguments
        {
            self.planned.clear();
        } else if self.planned.is_empty() && self.is_pursuing_goal {
            // This wave still lists the goal as open, so another search would only find it again.
            self.is_pursuing_goal = false;
            self.searches_left = 0;
        }
    }

    /// Plans the next calls: a way to an open goal if one is found, and otherwise any calls.
    fn plan(&mut self, judge: &Judge) {
        let Guidance { walker, open_goals, .. } = self.guidance;
        self.is_pursuing_goal = false;
        if self.searches_left > 0 {
            self.searches_made += 1;
            self.planned = walker.towards(open_goals, judge.situation(), &mut self.picker).into();
            if !self.planned.is_empty() {
                self.is_pursuing_goal = true;
                self.searches_left -= 1;
                return;
            }
            self.searches_left = 0;
        }
        if self.calls_left > 0 {
            self.planned = walker.onwards(judge.situation(), &mut self.picker).into();
        }
    }
}

impl Tester for GuidedWalk<'_> {
    fn propose(
        &mut self,
        judge: &Judge,
        calling: &dyn CallingConvention,
    ) -> Run<Option<Expectation>> {
        self.review_last_call(judge);
        for _ in 0..MOST_FRUITLESS_PLANS {
            if self.planned.is_empty() {
                self.plan(judge);
            }
            if !self.is_pursuing_goal && self.calls_left == 0 {
                break;
            }
            let Some(planned_call) = self.planned.pop_front() else { continue };

            if let Some(open_call) = judge.open(calling, &planned_call)
                && let Some(expectation) = judge.expect(calling, &planned_call, open_call)?
            {
                self.hoped_for = Some(planned_call);
                self.calls_left = self.calls_left.saturating_sub(1);
                return Ok(Some(expectation));
            }
            // The call cannot be made, and the rest of the plan builds on it.
            self.planned.clear();
        }
        Ok(None)
    }

    fn adherence(&self) -> Adherence {
        Adherence::Adapted
    }
}

/// A written test, which a walk takes over once the program has chosen otherwise than is written.
pub(super) struct GuidedTest<'a, 't> {
    follower: Follower<'a, 't>,
    /// With no guidance, there is never a walk.
    guidance: Option<&'a Guidance<'a>>,
    /// The position of the test in its suite.
    position: usize,
    walk: Option<GuidedWalk<'a>>,
}

impl<'a, 't> GuidedTest<'a, 't> {
    pub fn new(
        mut follower: Follower<'a, 't>,
        guidance: Option<&'a Guidance<'a>>,
        position: usize,
    ) -> Self {
        follower.stops_when_lost = guidance.is_some();
        GuidedTest { follower, guidance, position, walk: None }
    }

    /// How often the walk has searched for a way to a goal.
    pub fn searches(&self) -> usize {
        self.walk.as_ref().map_or(0, |walk| walk.searches_made)
    }

    /// The branches of the test that could not be run on these objects, and need new ones.
    pub fn into_deferred_scripts(self) -> Vec<Vec<ScriptLine<'t>>> {
        self.follower.deferred
    }
}

impl Tester for GuidedTest<'_, '_> {
    fn propose(
        &mut self,
        judge: &Judge,
        calling: &dyn CallingConvention,
    ) -> Run<Option<Expectation>> {
        if let Some(walk) = &mut self.walk {
            return walk.propose(judge, calling);
        }
        let proposed = self.follower.propose(judge, calling)?;
        if proposed.is_none()
            && self.follower.has_left_script()
            && let Some(guidance) = self.guidance
        {
            let walk = GuidedWalk::new(guidance, self.position, self.follower.lines_left());
            return self.walk.insert(walk).propose(judge, calling);
        }
        Ok(proposed)
    }

    fn adherence(&self) -> Adherence {
        match &self.walk {
            Some(walk) => self.follower.adherence().max(walk.adherence()),
            None => self.follower.adherence(),
        }
    }
}
