//! Searches pairs of states for a call that only one side can make, and plays the bisimulation game
//! along the calls that lead there.
//!
//! The two *sides* are systems that differ in one object, which is of the supertype on one and of
//! the subtype on the other. The search is symbolic, and only proposes calls. The game is concrete,
//! and gives a formula that holds on one side alone.

use std::ops::ControlFlow;

use pertinent_semantics::symbolic::{ExplorationBounds, Leaf, Store, Sym, explore};
use pertinent_semantics::{Call, Model, Picker, State};
use pertinent_spec::{MethodId, MethodKind, Value};
use pertinent_syntax::formula::{Formula, Then};
use rustc_hash::FxHashSet;

use super::lockstep::{self, JointOutcome, MatchedCall};
use super::{Both, SIDES, SUBTYPE, SUPERTYPE, SubtypeComparison};
use crate::search::{Frontier, Move, NamedObjects, is_ground, pruned_moves, to_symbolic};
use crate::{Diff, Participants, TestScope};

/// The work for one comparison. It is small because `check` compares every subtype on each run.
const WORK: u64 = 60_000;

/// The work that one round of the concrete game counts as.
const WORK_PER_ROUND: u64 = 20;

/// The most calls in a sequence. A finite system may need many, and any other system runs out of
/// work long before.
const DEEPEST: usize = 64;

/// A formula that tells the sides apart.
pub(super) struct Difference {
    pub formula: Formula<Both<Call>>,
    /// The side on which the formula holds.
    holds_on: usize,
}

pub(super) struct SearchResult {
    pub difference: Option<Difference>,
    /// No sequence of up to this many calls shows a difference.
    pub depth: usize,
    /// No longer sequence shows one either.
    pub is_exhaustive: bool,
}

/// What has happened on both sides since the start of the test.
#[derive(Clone)]
struct History {
    named: NamedObjects,
    methods: Vec<MethodId>,
}

/// The symbolic states of the two sides after the same calls.
struct StatePair {
    states: Both<State<Sym>>,
    store: Store,
    history: History,
    /// The calls since the start of the search.
    path: Vec<Both<Call<Sym>>>,
}

impl StatePair {
    fn path_then(&self, calls: Both<Call<Sym>>) -> Vec<Both<Call<Sym>>> {
        self.path.iter().cloned().chain([calls]).collect()
    }
}

/// One breadth-first search. The game starts further searches where a side has a choice.
struct PairSearch<'a> {
    start: Both<&'a State>,
    /// What had happened before the start.
    history: &'a History,
    frontier: Frontier<StatePair>,
    /// The queued pairs that hold no unknown.
    ground_pairs: FxHashSet<Both<State<Sym>>>,
    /// The least depth at which some outcome was left unchecked.
    first_inexact_depth: Option<usize>,
}

impl PairSearch<'_> {
    fn note_inexact(&mut self, pair: &StatePair) {
        self.first_inexact_depth.get_or_insert(pair.path.len());
    }
}

pub(super) struct Game<'m> {
    model: &'m Model<'m>,
    diff: &'m Diff,
    participants: Participants,
    picker: Picker,
    /// The work that is left.
    work: u64,
    /// Collects the breach of contract, if the search meets one.
    pub compared: SubtypeComparison,
}

impl<'m> Game<'m> {
    pub(super) fn new(model: &'m Model<'m>, diff: &'m Diff) -> Self {
        let spec = model.spec;
        let participants = Participants::of(spec, diff.parent, &TestScope::everything(spec));
        let mut picker = Picker::new(0, 0);
        picker.cautious = true;
        Game {
            model,
            diff,
            participants,
            picker,
            work: WORK,
            compared: SubtypeComparison::default(),
        }
    }

    pub(super) fn search_from_start(&mut self, start: &State) -> SearchResult {
        let history = History { named: self.participants.statics.clone(), methods: Vec::new() };
        self.search([start, start], &history, DEEPEST)
    }

    /// Looks for a difference within `deepest` calls of two states.
    fn search(&mut self, start: Both<&State>, history: &History, deepest: usize) -> SearchResult {
        let model = self.model;
        let mut search = PairSearch {
            start,
            history,
            frontier: Frontier::default(),
            ground_pairs: FxHashSet::default(),
            first_inexact_depth: None,
        };
        search.frontier.push(StatePair {
            states: start.map(to_symbolic),
            store: Store::default(),
            history: history.clone(),
            path: Vec::new(),
        });

        let mut depth = 0;
        while let Some(pair) = search.frontier.pop() {
            depth = pair.path.len();
            let past = pair.history.methods.iter().copied();
            for next in pruned_moves(model.spec, &self.participants, &pair.history.named, past) {
                if self.work == 0 || depth == deepest {
                    let depth = search.first_inexact_depth.unwrap_or(depth);
                    return SearchResult { difference: None, depth, is_exhaustive: false };
                }
                if let ControlFlow::Break(difference) = self.expand(&mut search, &pair, next) {
                    return SearchResult { difference, depth, is_exhaustive: false };
                }
            }
        }
        SearchResult {
            difference: None,
            depth: search.first_inexact_depth.unwrap_or(depth + 1),
            is_exhaustive: search.first_inexact_depth.is_none(),
        }
    }

    /// Makes a move on both sides, and queues the pairs that it leads to. It breaks off with a
    /// difference, or with none if a breach of contract has refuted the claim.
    fn expand(
        &mut self,
        search: &mut PairSearch,
        pair: &StatePair,
        next: Move,
    ) -> ControlFlow<Option<Difference>> {
        let Some(counterpart) = self.counterpart(&pair.history, next) else {
            return ControlFlow::Continue(());
        };
        let methods = [next.method, counterpart];
        let paths = explore(self.model, &pair.store, ExplorationBounds::default(), |engine| {
            lockstep::step(engine, &pair.states, &pair.history.named, next.object, methods)
        });
        self.work = self.work.saturating_sub(paths.work);
        if !paths.complete || !paths.stops.is_empty() {
            search.note_inexact(pair);
        }

        for Leaf { store, value: outcome } in paths.leaves {
            let JointOutcome { matched, unmatched, suspected_breach, is_exact } = outcome;
            if !is_exact || !unmatched.is_empty() {
                search.note_inexact(pair);
            }

            // A search within the game does not start where a client does, so it shows no breach.
            if search.history.methods.is_empty()
                && let Some(calls) = suspected_breach
            {
                let trace = self.ground(&store, pair, calls).unwrap_or_default();
                self.work = self.work.saturating_sub(4 * trace.len() as u64);
                self.compared.look_for_breach(self.model, &trace);
                if self.compared.refutation().is_some() {
                    return ControlFlow::Break(None);
                }
                if self.compared.breach.is_none() {
                    search.note_inexact(pair);
                }
            }

            for calls in unmatched {
                if let Some(trace) = self.ground(&store, pair, calls)
                    && let Some(difference) = self.play(search.start, search.history, &trace)
                {
                    return ControlFlow::Break(Some(difference));
                }
            }
            for call in matched {
                self.queue(search, pair, &store, call);
            }
        }
        ControlFlow::Continue(())
    }

    /// Queues the pair after a call, unless the call changes nothing or the pair is known.
    fn queue(
        &mut self,
        search: &mut PairSearch,
        pair: &StatePair,
        store: &Store,
        MatchedCall { calls, states }: MatchedCall,
    ) {
        let expand = |state: &State<Sym>| state.map(|value| store.expand(value));
        let states = states.each_ref().map(expand);
        let tokens: usize = states.iter().map(|state| state.tokens().len()).sum();
        self.work = self.work.saturating_sub(4 + (tokens + pair.path.len()) as u64);

        if states == pair.states.each_ref().map(expand) {
            return;
        }
        if states.iter().all(is_ground) && !search.ground_pairs.insert(states.clone()) {
            return;
        }
        search.frontier.push(StatePair {
            states,
            store: store.clone(),
            history: self.history_after(&pair.history, &calls[SUPERTYPE]),
            path: pair.path_then(calls),
        });
    }

    fn history_after<V>(&self, history: &History, call: &Call<V>) -> History {
        let method = &self.model.spec.methods[call.method];
        let mut history = history.clone();
        if method.kind == MethodKind::Creation {
            history.named.push((call.object, method.class));
        }
        history.methods.push(call.method);
        history
    }

    /// The method that the subtype's side calls for a move of the supertype's side. The sides
    /// differ in the first object of the supertype that the test creates.
    fn counterpart(&self, history: &History, Move { object, method }: Move) -> Option<MethodId> {
        let spec = self.model.spec;
        let is_created = |object| spec.objects.get(object).is_none();
        let first_of_supertype = history
            .named
            .iter()
            .find(|&&(named, class)| class == self.diff.parent && is_created(named));
        let is_differing_object = match first_of_supertype {
            Some(&(first, _)) => first == object,
            None => is_created(object),
        };
        if spec.methods[method].class != self.diff.parent || !is_differing_object {
            return Some(method);
        }

        if spec.methods[method].kind != MethodKind::Creation
            && let Some(namesake) = spec.dispatch(self.diff.child, method)
        {
            return Some(namesake);
        }
        self.diff.counterpart(method)
    }

    /// Picks values that satisfy `store`, for the path to a pair and for one `last` call.
    fn ground(
        &mut self,
        store: &Store,
        pair: &StatePair,
        last: Both<Call<Sym>>,
    ) -> Option<Vec<Both<Call>>> {
        // The subtype's call has all the arguments of the supertype's.
        let path = pair.path_then(last);
        let wanted: Vec<Sym> = path.iter().flat_map(|[_, call]| call.arguments.clone()).collect();
        self.picker.forget();
        let values = store.ground(self.model, &wanted, &mut self.picker, &pair.history.named)?;

        let mut values = values.into_iter();
        let mut trace = Vec::new();
        for calls in &path {
            let count = calls[SUBTYPE].arguments.len();
            let arguments: Vec<Value> = values.by_ref().take(count).collect();
            trace.push(calls.each_ref().map(|call| call.map(|index, _| arguments[index].clone())));
        }
        Some(trace)
    }

    /// Plays the game from two states along a trace, at the end of which some choice of one side
    /// should have no match on the other.
    fn play(
        &mut self,
        states: Both<&State>,
        history: &History,
        trace: &[Both<Call>],
    ) -> Option<Difference> {
        let (calls, rest) = trace.split_first()?;
        self.work = self.work.checked_sub(WORK_PER_ROUND)?;
        let choices = [
            self.states_after(states[SUPERTYPE], &calls[SUPERTYPE])?,
            self.states_after(states[SUBTYPE], &calls[SUBTYPE])?,
        ];
        let history = self.history_after(history, &calls[SUPERTYPE]);

        let mut difference = match (&choices[SUPERTYPE][..], &choices[SUBTYPE][..]) {
            ([supertype], [subtype]) => self.play([supertype, subtype], &history, rest)?,
            _ => self.winning_choice(&choices, &history, rest)?,
        };
        difference.formula.events.insert(0, calls.clone());
        Some(difference)
    }

    /// The states that a call can lead to, unless the concrete step cannot list them all.
    fn states_after(&self, state: &State, call: &Call) -> Option<Vec<State>> {
        let outcome = self.model.perform(state, call).ok()?;
        if !outcome.complete {
            return None;
        }
        let mut states: Vec<State> =
            outcome.firings.into_iter().map(|firing| firing.state).collect();
        states.dedup();
        Some(states)
    }

    /// A side wins with a choice that can be told from every choice of the other side.
    fn winning_choice(
        &mut self,
        choices: &Both<Vec<State>>,
        history: &History,
        trace: &[Both<Call>],
    ) -> Option<Difference> {
        for side in SIDES {
            let replies = &choices[1 - side];
            for choice in &choices[side] {
                if let Some(formula) = self.tell_from_all(side, choice, replies, history, trace) {
                    return Some(Difference { formula, holds_on: side });
                }
            }
        }
        None
    }

    /// A formula that holds in the `choice` of one side, and in none of the other side's `replies`.
    fn tell_from_all(
        &mut self,
        side: usize,
        choice: &State,
        replies: &[State],
        history: &History,
        trace: &[Both<Call>],
    ) -> Option<Formula<Both<Call>>> {
        let mut conjuncts = Vec::new();
        for reply in replies {
            let states = if side == SUPERTYPE { [choice, reply] } else { [reply, choice] };
            let Difference { formula, holds_on } = match self.play(states, history, trace) {
                Some(difference) => difference,
                None => self.search(states, history, trace.len()).difference?,
            };
            conjuncts.push(if holds_on == side { formula } else { formula.negated() });
        }

        conjuncts.sort();
        conjuncts.dedup();
        Some(match conjuncts.len() {
            0 => Formula::sequence(Vec::new()),
            1 => conjuncts.remove(0),
            _ => Formula { events: Vec::new(), then: Then::And(conjuncts) },
        })
    }
}
