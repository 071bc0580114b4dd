//! Finds a short sequence of calls to each goal, by symbolic search.
//!
//! In each state that it visits, the search *probes* the axioms that have open goals: it tries one
//! axiom on unknown arguments, and sees which goals each path can reach. A path is kept only once
//! it has values, and the concrete step has confirmed it. After the breadth-first states, hill
//! climbing has a go at the goals that are left.
//!
//! The *listed* goals are those of the coverage. Near the start, the search also keeps paths to
//! finer goals that are not listed, such as each case of an operation.

use pertinent_analysis::search::{
    BREADTH_FIRST, Move, Priority, SearchNode, StateSearch, TriedMove, Witness,
};
use pertinent_semantics::symbolic::Store;
use pertinent_semantics::{Added, Call, Firing, Model, Run, Situation};
use pertinent_spec::{AxiomId, ClassId, MethodId, MethodKind};
use rustc_hash::{FxHashMap, FxHashSet};
use tracing::debug;

use super::evaluate::{Probing, RUNAWAYS};
use super::{Persistence, Planner};
use crate::Coverage;
use crate::calls::{OpenCall, agreeing_arguments, with_all_arguments, without_results};
use crate::coverage::describe_goal;
use crate::goals::{self, Goal};

/// The work for the search of one class. All of it is spent only while some axiom has not fired, so
/// it sets how long a user waits for a class with an axiom that is out of reach.
const WORK: u64 = 600_000;

/// Further work for each goal, since a larger class has more to probe in each state. Only so many
/// goals count, so that a generated specification still has a bound.
const WORK_PER_GOAL: u64 = 4_000;
const GOALS_COUNTED: usize = 2_000;

/// The work without a new goal after which the search gives up, if every axiom has fired. It is a
/// small part of [`WORK`], since what is left by then is mostly ruled out by an invariant.
const PATIENCE: u64 = 12_000;

/// The witnesses that are tried for one goal. Other values or another state may get past a choice
/// that went the wrong way, but a goal that fails a few times will mostly go on failing.
const WITNESSES_PER_GOAL: usize = 4;

/// The goals that are climbed to, the most important first. A climb that fails costs hundreds of
/// steps, and a class may have many goals that an invariant rules out.
const GOALS_CLIMBED: usize = 60;

/// How often each of those is tried. One climb may end where another can start, so this is the
/// longest chain of distant goals that can be followed.
const CLIMBING_ROUNDS: usize = 3;

/// The most tests for goals that are not listed. Their number grows with the product of an axiom's
/// cases, and they must not take the budget of the later phases.
const UNLISTED_TESTS: usize = 300;

/// The wrong values that are tried for each result of a call that is there for an axiom: for a
/// number, both neighbours and one guess.
const WRONG_RESULTS: usize = 3;

/// Calls of which the last reaches a goal.
pub(super) struct GoalPath {
    pub draft: Situation,
    pub goal: Goal,
    pub importance: Importance,
}

/// The kind of the first listed goal that a path was the first to reach. A small budget is spent in
/// this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Importance {
    Axiom,
    Refusal,
    Boundary,
    Unlisted,
}

/// What the search for goals has achieved so far.
#[derive(Default)]
struct GoalProgress {
    /// The listed goals that are still to be reached.
    open: FxHashSet<Goal>,
    reached: FxHashSet<Goal>,
    witnesses_tried: FxHashMap<Goal, usize>,
    paths: Vec<GoalPath>,
    unlisted_paths: usize,
    /// The search is near the start, where a goal that is not listed is worth a test too.
    is_exploring: bool,
}

impl GoalProgress {
    /// Keeps a draft that was made for one goal, and whose last call has `reached` all these.
    fn record(&mut self, draft: Situation, goal: Goal, reached: Vec<Goal>) {
        let importance = match reached.iter().filter(|goal| self.open.contains(goal)).min() {
            Some(Goal::Fires(_)) => Importance::Axiom,
            Some(Goal::Misses(..)) => Importance::Refusal,
            Some(_) => Importance::Boundary,
            None => Importance::Unlisted,
        };
        if importance == Importance::Unlisted {
            self.unlisted_paths += 1;
        }
        for goal in reached {
            self.open.remove(&goal);
            self.reached.insert(goal);
        }
        self.paths.push(GoalPath { draft, goal, importance });
    }

    /// Which of some goals that are reached together is worth a witness, if any is.
    fn worth_a_witness(&self, goals: &[Goal]) -> Option<Goal> {
        let mut untried = goals.iter().copied().filter(|goal| {
            !self.reached.contains(goal)
                && self.witnesses_tried.get(goal).is_none_or(|&tries| tries < WITNESSES_PER_GOAL)
        });
        if let Some(listed) = untried.clone().find(|goal| self.open.contains(goal)) {
            return Some(listed);
        }
        if self.is_exploring && self.unlisted_paths < UNLISTED_TESTS {
            untried.next()
        } else {
            None
        }
    }
}

impl Planner<'_, '_> {
    /// Searches from the start of a test for the open goals of a coverage.
    pub(super) fn reach_goals(&mut self, coverage: &Coverage) -> Run<Vec<GoalPath>> {
        let open: FxHashSet<Goal> = coverage.open().collect();
        let work = WORK + WORK_PER_GOAL * open.len().min(GOALS_COUNTED) as u64;
        debug!(goals = open.len(), work, "searching for goals");
        let search = StateSearch::new(self.model, &self.participants.statics, work)?;
        self.search_goals(open, search)
    }

    /// Runs a search for some goals. If the planner has an origin, a test is running and waits for
    /// its next calls, so the search ends at the first goal that it finds.
    pub(super) fn search_goals(
        &mut self,
        open: FxHashSet<Goal>,
        mut search: StateSearch,
    ) -> Run<Vec<GoalPath>> {
        let is_planning = self.origin.is_none();
        let mut progress = GoalProgress { open, ..GoalProgress::default() };
        let mut work_at_last_success = search.work;
        let ending = loop {
            let Some(node) = search.next_node() else {
                break if search.work == 0 { "its work ran out" } else { "it ran out of states" };
            };
            progress.is_exploring = is_planning && search.turns() <= BREADTH_FIRST;
            if is_planning && search.turns() == BREADTH_FIRST + 1 {
                self.climb_to_goals(&mut progress)?;
                work_at_last_success = search.work;
            }
            if let Some(reason) = self.reason_to_stop(&progress, work_at_last_success - search.work)
            {
                break reason;
            }

            let open_before = progress.open.len();
            let moves = node.moves(self.model.spec, self.participants);
            self.probe_moves(&mut search, &node, &moves, &mut progress)?;

            // A distant state that reaches one goal is often next to others.
            let mut priority = Priority::Normal;
            if progress.open.len() < open_before && !progress.is_exploring {
                priority = Priority::Early;
                work_at_last_success = search.work;
            }
            for next in moves {
                // An observer changes nothing, but may hand out an object of another class.
                let leads_on = !self.observes(next.method) || self.participants.classes.len() > 1;
                if search.work > 0 && leads_on {
                    search.expand(&node, next, priority);
                }
            }
        };

        if is_planning && search.turns() <= BREADTH_FIRST {
            self.climb_to_goals(&mut progress)?;
        }
        debug!(
            states = search.turns(),
            paths = progress.paths.len(),
            open_goals = progress.open.len(),
            "the search for goals ended because {ending}"
        );
        Ok(progress.paths)
    }

    /// Why the search should stop, if it should. `fruitless_work` is the work since it last found a
    /// goal.
    fn reason_to_stop(&self, progress: &GoalProgress, fruitless_work: u64) -> Option<&'static str> {
        let awaits_an_axiom = || {
            self.persistence == Persistence::UntilAxiomsFire
                && progress.open.iter().any(|goal| goal.is_whole_case(self.model.spec))
        };
        if self.runaways > RUNAWAYS {
            Some("too many calls passed a limit of evaluation")
        } else if progress.is_exploring {
            None
        } else if progress.open.is_empty() {
            Some("every goal is reached")
        } else if self.origin.is_some() && !progress.paths.is_empty() {
            Some("the running test has a way to a goal")
        } else if fruitless_work > PATIENCE && !awaits_an_axiom() {
            Some("it had stopped finding goals")
        } else {
            None
        }
    }

    fn climb_to_goals(&mut self, progress: &mut GoalProgress) -> Run<()> {
        let mut goals: Vec<Goal> = progress.open.iter().copied().collect();
        goals.sort();
        let unlisted = boundaries_of_constant_tokens(self.model, self.participants.focus);
        goals.extend(unlisted.into_iter().filter(|goal| !progress.reached.contains(goal)));
        goals.truncate(GOALS_CLIMBED);
        debug!(goals = goals.len(), "climbing to the goals that are left");

        // Where one climb has ended, another that failed before may find a start. So each goal
        // keeps the number of paths that it has had as starts already.
        let mut starts_tried = vec![0; goals.len()];
        for _ in 0..CLIMBING_ROUNDS {
            for (&goal, tried) in goals.iter().zip(&mut starts_tried) {
                let new_starts = &progress.paths[*tried..];
                *tried = progress.paths.len();
                if !progress.reached.contains(&goal)
                    && let Some((draft, reached)) = self.climb(goal, new_starts)?
                {
                    let text = || describe_goal(self.model.spec, goal);
                    debug!(goal = text(), calls = draft.calls.len(), "climbed to a goal");
                    progress.record(draft, goal, reached);
                }
            }
        }
        Ok(())
    }

    /// Probes each axiom that could reach an open goal by one of the moves from a node.
    fn probe_moves(
        &mut self,
        search: &mut StateSearch,
        node: &SearchNode,
        moves: &[Move],
        progress: &mut GoalProgress,
    ) -> Run<()> {
        // A goal in an operation, an internal method or a transition may lie behind any call.
        let spec = self.model.spec;
        let wanted: FxHashSet<Option<AxiomId>> =
            progress.open.iter().map(|goal| goal.axiom()).collect();
        let wants_inner_goal = wanted
            .iter()
            .any(|axiom| axiom.is_none_or(|axiom| !spec.methods[spec.axioms[axiom].method].public));

        for &next in moves {
            let method = &spec.methods[next.method];
            if method.class != self.participants.focus && !wants_inner_goal {
                continue;
            }
            for &axiom in method.cases() {
                let is_wanted =
                    progress.is_exploring || wants_inner_goal || wanted.contains(&Some(axiom));
                if is_wanted && search.work > 0 {
                    self.probe(search, node, next, axiom, progress)?;
                }
            }
        }
        Ok(())
    }

    /// Tries one axiom from a node, and confirms each path that reaches a new goal.
    fn probe(
        &mut self,
        search: &mut StateSearch,
        node: &SearchNode,
        next: Move,
        axiom: AxiomId,
        progress: &mut GoalProgress,
    ) -> Run<()> {
        let model = self.model;
        let paths = search.attempt(node, next, Some(axiom));
        for path in &paths.leaves {
            let attempts = path.value.outcome.attempts.iter();
            for reach in attempts.flat_map(|attempt| goals::reaches(model, attempt)) {
                let Some(goal) = progress.worth_a_witness(&reach.goals) else { continue };
                search.work = search.work.saturating_sub(8 + path.store.decisions() as u64);
                if let Ok(store) = reach.within(&path.store) {
                    *progress.witnesses_tried.entry(goal).or_default() += 1;
                    self.confirm(node, &store, &path.value, goal, progress)?;
                }
            }
        }

        if progress.is_exploring
            && let Some(stop) = paths.stops.first()
        {
            self.reproduce_stop(node, &stop.store, next)?;
        }
        Ok(())
    }

    /// Makes a guess on the concrete step where the symbolic one had no answer. If the trouble is
    /// real, the selection then reports it with values.
    fn reproduce_stop(&mut self, node: &SearchNode, store: &Store, next: Move) -> Run<()> {
        let mut draft = self.path_start()?;
        let no_inputs = Call { object: next.object, method: next.method, arguments: Vec::new() };
        if let Some(witness) = node.witness(self.model, store, &no_inputs, &mut self.picker)
            && self.replay(&mut draft, &witness.path)?
            && let Some(call) = self.guess(&draft, next)
        {
            let call = draft.localised(self.model, &call);
            self.answer(&draft, &call)?;
        }
        Ok(())
    }

    /// The situation in which each path of the search begins.
    fn path_start(&self) -> Run<Situation> {
        match &self.origin {
            Some(origin) => Ok(origin.clone()),
            None => self.new_draft(),
        }
    }

    /// Adds the calls of a witness to a draft. Returns whether the concrete step fires them all.
    fn replay(&mut self, draft: &mut Situation, calls: &[Call]) -> Run<bool> {
        let model = self.model;
        for call in calls {
            let expected = draft.localised(model, &with_all_arguments(call));
            let open = draft.localised(model, &without_results(model, call));
            let Some(outcome) = self.answer(draft, &open)? else { return Ok(false) };
            let agreement = |firing: &Firing| agreeing_arguments(firing, &expected);
            let added = draft.add(model, &open, outcome, &mut self.picker, agreement)?;
            if !matches!(added, Added::Fired(_)) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Picks values for a symbolic path to a goal, and keeps the calls if the concrete step reaches
    /// the goal too. `store` has the constraints under which the symbolic path does.
    fn confirm(
        &mut self,
        node: &SearchNode,
        store: &Store,
        tried: &TriedMove,
        goal: Goal,
        progress: &mut GoalProgress,
    ) -> Run<()> {
        let spec = self.model.spec;
        let witness = node.witness(self.model, store, &tried.call, &mut self.picker);
        let Some(Witness { path, last }) = witness else { return Ok(()) };

        let mut draft = self.path_start()?;
        let trouble_before = (self.selection.unanswered.len(), self.runaways);
        if !self.replay(&mut draft, &path)? {
            return Ok(());
        }
        let Some(mut reached) = self.add_goal_call(&mut draft, &last, goal)? else { return Ok(()) };

        if !reached.contains(&goal) {
            let had_trouble = trouble_before != (self.selection.unanswered.len(), self.runaways);
            if tried.outcome.complete && draft.determined && !had_trouble {
                self.note_disagreement(draft, last.method, goal);
            }
            return Ok(());
        }

        // A boundary in an operation stays open if only a refused creation has reached it, so that
        // it is reached again where there is an object to observe.
        let is_refused = draft.calls.last().is_some_and(|(_, fires)| !fires);
        if is_refused && spec.methods[last.method].kind == MethodKind::Creation {
            reached.retain(|&also_reached| also_reached == goal || also_reached.axiom().is_some());
        }
        debug!(goal = describe_goal(spec, goal), calls = draft.calls.len(), "reached a goal");
        progress.record(draft, goal, reached);
        Ok(())
    }

    /// Adds the call that should reach a goal. Returns the goals that it does reach, or `None` if
    /// no test may make it.
    fn add_goal_call(
        &mut self,
        draft: &mut Situation,
        call: &OpenCall,
        goal: Goal,
    ) -> Run<Option<Vec<Goal>>> {
        let model = self.model;
        let call = draft.localised(model, call);
        let Some(mut outcome) = self.answer_with(draft, &call, Probing::On)? else {
            return Ok(None);
        };

        // A refused call takes its results from an attempt, which must be the one for the goal.
        let attempts = outcome.attempts.clone();
        outcome.attempts.retain(|attempt| {
            attempt.missed.is_some_and(|guard| goal == Goal::Misses(attempt.axiom, guard))
        });

        let score = |firing: &Firing| goals::firing_score(goal, firing);
        if let Goal::Fires(_) = goal
            && let Some(firing) = outcome.firings.iter().max_by_key(|firing| score(firing))
        {
            self.add_wrong_results(draft, &call, &firing.arguments, WRONG_RESULTS)?;
        }
        Ok(match draft.add(model, &call, outcome, &mut self.picker, score)? {
            Added::Fired(fired) => Some(goals::reached(model, &attempts, &fired)),
            Added::Refused => Some(goals::reached(model, &attempts, &[])),
            Added::Omitted => None,
        })
    }

    /// Records that a draft which ends in a call of a method does not reach the goal that the
    /// symbolic step said it would.
    fn note_disagreement(&mut self, draft: Situation, method: MethodId, goal: Goal) {
        // An inner axiom can fire on the way to a call that is refused in the end.
        let spec = self.model.spec;
        let Some(axiom) = goal.axiom().map(|axiom| &spec.axioms[axiom]) else { return };
        if axiom.method != method || axiom.synchronisation.is_some() {
            return;
        }

        let calls =
            draft.finish(self.model).map(|test| test.formula_text(spec)).unwrap_or_default();
        let goal = describe_goal(spec, goal);
        self.selection.disagreements.push(format!("{calls} does not reach: {goal}"));
    }
}

/// The goals of having a number just above and just below each constant that an axiom wants as a
/// token, as in `?delay 0`. They are not listed, since an invariant mostly rules one side out.
fn boundaries_of_constant_tokens(model: &Model, class: ClassId) -> Vec<Goal> {
    let spec = model.spec;
    let mut goals = Vec::new();
    for &axiom in spec.callable(class).flat_map(|method| &spec.methods[method].axioms) {
        for token in spec.axioms[axiom].pre.iter().map(|arc| &arc.token) {
            if spec.sorts[token.sort].is_numeric() && token.variables().next().is_none() {
                for difference in [1, -1] {
                    goals.push(Goal::Boundary { axiom: Some(axiom), site: token.span, difference });
                }
            }
        }
    }
    goals
}
