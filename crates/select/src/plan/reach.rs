//! Finds a short sequence of calls to each goal, by symbolic search.

use pertinent_analysis::search::{BREADTH_FIRST, Move, Node, Search, Witness};
use pertinent_semantics::symbolic::{Store, Sym};
use pertinent_semantics::{Added, Call, Model, Run, Situation};
use pertinent_spec::{AxiomId, ClassId, MethodKind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Planner;
use crate::Coverage;
use crate::coverage::opened;
use crate::goals::{self, Goal};

/// Work for the search of one class, and for each of its goals on top of that.
const WORK: u64 = 600_000;
const WORK_PER_GOAL: u64 = 4_000;
/// Work without a new goal after which the search gives up, if every axiom has fired. What is left by then is
/// mostly ruled out by an invariant.
const PATIENCE: u64 = 12_000;
/// Witnesses to try for one goal.
const TRIES: usize = 4;
/// Goals that are climbed to, and how often each is tried.
const CLIMBS: usize = 60;
const ROUNDS: usize = 3;
/// Tests for goals that the account does not list.
const EXTRAS: usize = 300;

/// Calls that end in a goal.
pub(super) struct Found {
    pub draft: Situation,
    pub goal: Goal,
    /// Lower comes first.
    pub rank: u8,
}

#[derive(Default)]
struct Progress {
    /// The goals of the account that are still to be reached.
    open: FxHashSet<Goal>,
    reached: FxHashSet<Goal>,
    tries: FxHashMap<Goal, usize>,
    found: Vec<Found>,
    extras: usize,
}

impl Progress {
    /// Keeps calls that were looked for to reach `goal`, and whose last reaches all these goals.
    fn record(&mut self, draft: Situation, goal: Goal, reached: Vec<Goal>) {
        let rank =
            reached.iter().filter(|goal| self.open.contains(goal)).min().map_or(3, |first| {
                match first {
                    Goal::Fires(_) => 0,
                    Goal::Misses(..) => 1,
                    _ => 2,
                }
            });
        self.extras += usize::from(rank == 3);
        for goal in reached {
            self.open.remove(&goal);
            self.reached.insert(goal);
        }
        self.found.push(Found { draft, goal, rank });
    }
}

/// The numbers beside each one that an axiom wants as a token, as in `?delay 0`. The account does not list them,
/// since one side is mostly ruled out by an invariant.
fn beside_tokens(model: &Model, class: ClassId) -> Vec<Goal> {
    let spec = model.spec;
    let axioms = spec.callable(class).flat_map(|method| &spec.methods[method].axioms);
    let tokens =
        axioms.flat_map(|&axiom| spec.axioms[axiom].pre.iter().map(move |arc| (axiom, &arc.token)));
    let numbers = tokens.filter(|(_, token)| {
        spec.sorts[token.sort].is_numeric() && token.variables().next().is_none()
    });
    numbers
        .flat_map(|(axiom, token)| {
            [1, -1].map(|difference| Goal::Boundary {
                axiom: Some(axiom),
                site: token.span,
                difference,
            })
        })
        .collect()
}

impl<'m> Planner<'m, '_> {
    pub(super) fn reach_goals(&mut self, coverage: &Coverage) -> Run<Vec<Found>> {
        let open: FxHashSet<Goal> = coverage.open().collect();
        let search = Search::new(
            self.model,
            &self.participants.statics,
            WORK + WORK_PER_GOAL * open.len().min(2_000) as u64,
        )?;
        self.search_goals(open, search)
    }

    /// The situation in which a path of the search begins.
    fn path_start(&self) -> Run<Situation> {
        self.origin
            .clone()
            .map_or_else(|| Situation::new(self.model, &self.participants.statics), Ok)
    }

    /// From an origin, it ends at the first goal that it finds.
    pub(super) fn search_goals(
        &mut self,
        open: FxHashSet<Goal>,
        mut search: Search,
    ) -> Run<Vec<Found>> {
        let (spec, is_planning) = (self.model.spec, self.origin.is_none());
        let mut progress = Progress { open, ..Progress::default() };
        let mut last_success = search.work;
        while let Some(node) = search.next_node() {
            // Near the start, every new case is worth a test. Further on, only the account's goals are.
            let exploring = is_planning && search.turns() <= BREADTH_FIRST;
            if is_planning && search.turns() == BREADTH_FIRST + 1 {
                self.climb_to_goals(&mut progress)?;
                last_success = search.work;
            }
            let is_done = progress.open.is_empty()
                || (!is_planning && !progress.found.is_empty())
                || (last_success - search.work > PATIENCE
                    && !(self.is_patient
                        && progress.open.iter().any(|goal| goal.is_whole_case(spec))));
            if (!exploring && is_done) || self.runaways > super::RUNAWAYS {
                break;
            }
            let wanted: FxHashSet<Option<AxiomId>> =
                progress.open.iter().map(|&goal| goal.axiom()).collect();
            let is_inner = |axiom: &Option<AxiomId>| {
                axiom.is_none_or(|axiom| !spec.methods[spec.axioms[axiom].method].public)
            };
            let (any_will_do, open) =
                (exploring || wanted.iter().any(is_inner), progress.open.len());
            let moves = node.moves(spec, self.participants);
            for &next in moves.iter().filter(|next| {
                spec.methods[next.method].class == self.participants.focus
                    || wanted.iter().any(is_inner)
            }) {
                for &axiom in spec.methods[next.method]
                    .cases()
                    .iter()
                    .filter(|&&axiom| any_will_do || wanted.contains(&Some(axiom)))
                {
                    if search.work > 0 {
                        self.probe(&mut search, &node, next, axiom, exploring, &mut progress)?;
                    }
                }
            }
            let promising = progress.open.len() < open && !exploring;
            last_success = if promising { search.work } else { last_success };
            for next in moves {
                let observes = self
                    .participants
                    .part(spec.methods[next.method].class)
                    .is_some_and(|part| part.observers.contains(&next.method));
                // An observer changes nothing, but may hand out an object.
                if search.work > 0 && (!observes || self.participants.parts.len() > 1) {
                    let tried = search.attempt(&node, next, None);
                    search.extend(&node, &tried, promising);
                }
            }
        }
        if is_planning && search.turns() <= BREADTH_FIRST {
            self.climb_to_goals(&mut progress)?;
        }
        Ok(progress.found)
    }

    fn climb_to_goals(&mut self, progress: &mut Progress) -> Run<()> {
        let mut open: Vec<Goal> = progress.open.iter().copied().collect();
        open.sort();
        open.extend(
            beside_tokens(self.model, self.participants.focus)
                .into_iter()
                .filter(|goal| !progress.reached.contains(goal)),
        );
        open.truncate(CLIMBS);
        // Where one climb has ended, another that failed before may find a start.
        let mut tried = vec![0; open.len()];
        for _ in 0..ROUNDS {
            for (&goal, known) in open.iter().zip(&mut tried) {
                let starts = &progress.found[std::mem::replace(known, progress.found.len())..];
                if !progress.reached.contains(&goal)
                    && let Some((draft, reached)) = self.climb(goal, starts)?
                {
                    progress.record(draft, goal, reached);
                }
            }
        }
        Ok(())
    }

    fn probe(
        &mut self,
        search: &mut Search,
        node: &Node,
        next: Move,
        axiom: AxiomId,
        exploring: bool,
        progress: &mut Progress,
    ) -> Run<()> {
        let tried = search.attempt(node, next, Some(axiom));
        for leaf in &tried.leaves {
            let (call, outcome) = &leaf.value;
            for reach in
                outcome.attempts.iter().flat_map(|attempt| goals::reaches(self.model, attempt))
            {
                let is_new = |goal: &&Goal| {
                    !progress.reached.contains(goal)
                        && progress.tries.get(goal).is_none_or(|&tries| tries < TRIES)
                };
                let listed =
                    reach.goals.iter().filter(is_new).find(|goal| progress.open.contains(goal));
                let extra = || {
                    reach
                        .goals
                        .iter()
                        .find(is_new)
                        .filter(|_| exploring && progress.extras < EXTRAS)
                };
                let Some(&goal) = listed.or_else(extra) else { continue };
                search.work = search.work.saturating_sub(8 + leaf.store.decisions() as u64);
                if let Ok(store) = reach.within(&leaf.store) {
                    *progress.tries.entry(goal).or_default() += 1;
                    self.confirm(node, &store, call, goal, outcome.complete, progress)?;
                }
            }
        }
        // The concrete step tells whether the trouble is real, and says it with values.
        for stop in tried.stops.iter().take(1).filter(|_| exploring) {
            let mut draft = self.path_start()?;
            let open = Call { object: next.object, method: next.method, arguments: Vec::new() };
            if let Some(witness) = node.witness(self.model, &stop.store, &open, &mut self.picker)
                && self.replay(&mut draft, &witness)?
                && let Some(call) = self.guess(&draft, next.object, next.method)
            {
                let call = draft.localised(self.model, &call);
                self.answer(&draft, &call, false)?;
            }
        }
        Ok(())
    }

    /// Adds the calls that lead to a node. Returns whether the concrete step allows them all.
    fn replay(&mut self, draft: &mut Situation, witness: &Witness) -> Run<bool> {
        for call in &witness.path {
            let full = draft.localised(self.model, &call.map(|_, value| Some(value.clone())));
            let open = draft.localised(self.model, &opened(self.model, call));
            let Some(outcome) = self.answer(draft, &open, false)? else { return Ok(false) };
            let agrees = |firing: &pertinent_semantics::Firing| {
                firing
                    .arguments
                    .iter()
                    .zip(&full.arguments)
                    .filter(|(a, b)| Some(*a) == b.as_ref())
                    .count()
            };
            if !matches!(
                draft.add(self.model, &open, outcome, &mut self.picker, agrees)?,
                Added::Fired(_)
            ) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Picks values for a symbolic path to a goal, and keeps the calls if the concrete step reaches it too.
    fn confirm(
        &mut self,
        node: &Node,
        store: &Store,
        call: &Call<Option<Sym>>,
        goal: Goal,
        exact: bool,
        progress: &mut Progress,
    ) -> Run<()> {
        let (model, spec) = (self.model, self.model.spec);
        let Some(witness) = node.witness(model, store, call, &mut self.picker) else {
            return Ok(());
        };
        let mut draft = self.path_start()?;
        let unanswered = (self.selection.unanswered.len(), self.runaways);
        let mut reached = Vec::new();
        let mut omitted = true;
        if self.replay(&mut draft, &witness)? {
            let last = draft.localised(self.model, &witness.last);
            if let Some(mut outcome) = self.answer(&draft, &last, true)? {
                let attempts = outcome.attempts.clone();
                outcome.attempts.retain(|attempt| {
                    attempt.missed.is_some_and(|guard| goal == Goal::Misses(attempt.axiom, guard))
                });
                let wanted = |firing: &pertinent_semantics::Firing| {
                    usize::from(goal.axiom().is_some_and(|axiom| firing.fired.contains(&axiom)))
                };
                if let Some(firing) = outcome
                    .firings
                    .iter()
                    .max_by_key(|firing| wanted(firing))
                    .filter(|_| matches!(goal, Goal::Fires(_)))
                {
                    self.wrong_results(&mut draft, &last, &firing.arguments, 3)?;
                }
                let fired = match draft.add(self.model, &last, outcome, &mut self.picker, wanted)? {
                    Added::Fired(fired) => Some(fired),
                    Added::Refused => Some(Vec::new()),
                    Added::Omitted => None,
                };
                omitted = fired.is_none();
                reached =
                    fired.map(|fired| goals::reached(model, &attempts, &fired)).unwrap_or_default();
            }
        }
        if !reached.contains(&goal) {
            // An inner axiom can fire on the way to a call that is refused in the end.
            let is_outermost = goal.axiom().is_some_and(|axiom| {
                spec.axioms[axiom].method == call.method
                    && spec.axioms[axiom].synchronisation.is_none()
            });
            if exact
                && is_outermost
                && draft.determined
                && !omitted
                && unanswered == (self.selection.unanswered.len(), self.runaways)
            {
                let calls = draft
                    .finish(self.model)
                    .map(|test| test.formula_text(spec))
                    .unwrap_or_default();
                self.selection.disagreements.push(format!(
                    "{calls} does not reach: {}",
                    crate::coverage::describe(spec, goal)
                ));
            }
            return Ok(());
        }
        // What only happens inside a creation that fails is reached again where it can be observed.
        if spec.methods[call.method].kind == MethodKind::Creation
            && draft.calls.last().is_some_and(|(_, fires)| !fires)
        {
            reached.retain(|&other| other == goal || other.axiom().is_some());
        }
        progress.record(draft, goal, reached);
        Ok(())
    }
}
