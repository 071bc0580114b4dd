//! A purpose as an automaton that reads the events of a test.
//!
//! The automaton may be nondeterministic, so it is run on sets of states. A test meets the purpose
//! at the first event that leads to an accepting state, unless that event or an earlier one leads
//! to a refusing state. A test that can no longer meet the purpose is *cut*.
//!
//! A pattern is named throughout by its index in [`Purpose::patterns`]. The caller says which
//! patterns an event matches, and may *capture* values of the event for later patterns to use.

use std::collections::{BTreeSet, VecDeque};
use std::convert::Infallible;

use pertinent_syntax::Span;

use crate::Pattern;

/// The index of the state that the automaton starts in.
pub(crate) const INITIAL: usize = 0;

/// Which events an edge takes.
#[derive(Clone, Debug)]
pub(crate) enum Guard {
    /// The edge is taken with no event.
    Silent,
    Event(usize),
    /// The edge takes an event that matches none of these patterns.
    NoneOf(Vec<usize>),
}

impl Guard {
    /// The pattern that an event must match to take the edge, if there is one.
    pub(crate) fn pattern(&self) -> Option<usize> {
        match self {
            Guard::Event(pattern) => Some(*pattern),
            Guard::Silent | Guard::NoneOf(_) => None,
        }
    }

    fn is_silent(&self) -> bool {
        matches!(self, Guard::Silent)
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct PurposeState {
    /// Each guard comes with the index of the state that its edge leads to.
    pub edges: Vec<(Guard, usize)>,
    pub accepts: bool,
    pub refuses: bool,
}

/// A description of the tests that a user wants, such as "a push, and later a pop".
#[derive(Clone, Debug)]
pub struct Purpose {
    /// Its text on one line, or the path of its file. A suite records this as `;;@ purpose`.
    pub name: String,
    pub span: Span,
    pub patterns: Vec<Pattern>,
    pub(crate) states: Vec<PurposeState>,
    /// The patterns that cut a test wherever they match.
    pub(crate) avoided: Vec<usize>,
    /// For each state, the fewest events that lead from it to an accepting state.
    distances: Vec<Option<usize>>,
}

/// The states that some events lead to, each with the values that were captured on the way there.
/// They are sorted, so that equal positions compare equal.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Position<Captured = ()>(Vec<(usize, Captured)>);

/// How far the events so far have come towards the purpose.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    Met,
    /// No further events can meet the purpose.
    Cut,
    Open,
}

impl<C> Position<C> {
    pub fn states(&self) -> impl Iterator<Item = usize> {
        self.0.iter().map(|(state, _)| *state)
    }

    pub fn captured(&self) -> impl Iterator<Item = &C> {
        self.0.iter().map(|(_, captured)| captured)
    }

    /// The same states, with what each has captured converted.
    pub fn map<D: Ord>(&self, mut convert: impl FnMut(&C) -> D) -> Position<D> {
        Position::of(self.0.iter().map(|(state, captured)| (*state, convert(captured))).collect())
    }

    /// As [`Position::map`], for a conversion that may fail.
    pub fn try_map<D: Ord, Error>(
        &self,
        mut convert: impl FnMut(&C) -> Result<D, Error>,
    ) -> Result<Position<D>, Error> {
        let mut states = Vec::with_capacity(self.0.len());
        for (state, captured) in &self.0 {
            states.push((*state, convert(captured)?));
        }
        Ok(Position::of(states))
    }
}

impl<C: Ord> Position<C> {
    fn of(mut states: Vec<(usize, C)>) -> Self {
        states.sort_unstable();
        states.dedup();
        Position(states)
    }
}

/// What it costs to take an edge, in a search for the cheapest way to an accepting state.
#[derive(Clone, Copy)]
enum EdgeCost {
    Free,
    One,
    Impassable,
}

/// For each state, the least cost of a way from it to an accepting state, if there is a way.
///
/// This is a breadth-first search backwards from the accepting states. A free edge goes to the
/// front of the queue, which keeps the queue in order of cost.
fn least_costs(
    states: &[PurposeState],
    cost_of: impl Fn(&Guard) -> EdgeCost,
) -> Vec<Option<usize>> {
    let mut incoming = vec![Vec::new(); states.len()];
    let mut queue = VecDeque::new();
    for (index, state) in states.iter().enumerate() {
        // No way to meet the purpose goes through a refusing state.
        if state.refuses {
            continue;
        }
        for (guard, to) in &state.edges {
            incoming[*to].push((index, cost_of(guard)));
        }
        if state.accepts {
            queue.push_back((index, 0));
        }
    }

    let mut costs = vec![None; states.len()];
    while let Some((state, cost)) = queue.pop_front() {
        if costs[state].is_some() {
            continue;
        }
        costs[state] = Some(cost);
        for &(from, edge_cost) in &incoming[state] {
            match edge_cost {
                EdgeCost::Free => queue.push_front((from, cost)),
                EdgeCost::One => queue.push_back((from, cost + 1)),
                EdgeCost::Impassable => {}
            }
        }
    }
    costs
}

/// Does an event match any of these patterns? It stops at the first that does.
fn matches_any<C, Error>(
    patterns: &[usize],
    captured: &C,
    matches: &mut impl FnMut(usize, &C) -> Result<Option<C>, Error>,
) -> Result<bool, Error> {
    for &pattern in patterns {
        if matches(pattern, captured)?.is_some() {
            return Ok(true);
        }
    }
    Ok(false)
}

impl Purpose {
    pub(crate) fn new(
        name: String,
        span: Span,
        patterns: Vec<Pattern>,
        states: Vec<PurposeState>,
    ) -> Self {
        let events_of = |guard: &Guard| match guard {
            Guard::Silent => EdgeCost::Free,
            Guard::Event(_) | Guard::NoneOf(_) => EdgeCost::One,
        };
        let distances = least_costs(&states, events_of);
        Purpose { name, span, patterns, states, avoided: Vec::new(), distances }
    }

    /// The position before any event.
    pub fn start<C: Clone + Ord + Default>(&self) -> Position<C> {
        self.after_silent_edges(vec![(INITIAL, C::default())])
    }

    /// The position after one more event. `matches` says whether the event matches a pattern.
    pub fn step(&self, from: &Position, mut matches: impl FnMut(usize) -> bool) -> Position {
        let capture_nothing = |pattern, _: &()| Ok::<_, Infallible>(matches(pattern).then_some(()));
        let Ok(next) = self.try_step(from, capture_nothing);
        next
    }

    /// As [`Purpose::step`], where patterns capture values. `matches` is given what has been
    /// captured so far. For a pattern that matches, it returns all that is captured after the
    /// event.
    pub fn try_step<C: Clone + Ord + Default, Error>(
        &self,
        from: &Position<C>,
        mut matches: impl FnMut(usize, &C) -> Result<Option<C>, Error>,
    ) -> Result<Position<C>, Error> {
        if matches_any(&self.avoided, &C::default(), &mut matches)? {
            return Ok(Position(Vec::new()));
        }

        let mut reached = Vec::new();
        for (state, captured) in &from.0 {
            for (guard, to) in &self.states[*state].edges {
                match guard {
                    Guard::Silent => {}
                    Guard::Event(pattern) => {
                        if let Some(captured_after) = matches(*pattern, captured)? {
                            reached.push((*to, captured_after));
                        }
                    }
                    Guard::NoneOf(patterns) => {
                        if !matches_any(patterns, captured, &mut matches)? {
                            reached.push((*to, captured.clone()));
                        }
                    }
                }
            }
        }
        Ok(self.after_silent_edges(reached))
    }

    /// The position of some states and all that their silent edges lead to. A state that only
    /// passes on by silent edges is left out, so that fewer positions differ.
    fn after_silent_edges<C: Clone + Ord>(&self, mut pending: Vec<(usize, C)>) -> Position<C> {
        let mut expanded = BTreeSet::new();
        let mut kept = Vec::new();
        while let Some((index, captured)) = pending.pop() {
            let state = &self.states[index];
            let silent_edges = state.edges.iter().filter(|(guard, _)| guard.is_silent());
            let silent_count = silent_edges.clone().count();

            if silent_count > 0 && expanded.insert((index, captured.clone())) {
                pending.extend(silent_edges.map(|(_, to)| (*to, captured.clone())));
            }
            let reads_events = silent_count < state.edges.len();
            if state.accepts || state.refuses || reads_events {
                kept.push((index, captured));
            }
        }
        Position::of(kept)
    }

    /// The fewest further events that could meet the purpose, or `None` if the test is cut.
    pub fn distance<C>(&self, position: &Position<C>) -> Option<usize> {
        if position.states().any(|state| self.states[state].refuses) {
            return None;
        }
        position.states().filter_map(|state| self.distances[state]).min()
    }

    pub fn progress<C>(&self, position: &Position<C>) -> Progress {
        match self.distance(position) {
            Some(0) => Progress::Met,
            Some(_) => Progress::Open,
            None => Progress::Cut,
        }
    }

    /// Does some prefix of these events meet the purpose?
    pub fn is_met_by<E>(
        &self,
        events: impl IntoIterator<Item = E>,
        matches: impl Fn(&Pattern, &E) -> bool,
    ) -> bool {
        let mut position = self.start();
        for event in events {
            if self.progress(&position) != Progress::Open {
                break;
            }
            position = self.step(&position, |pattern| matches(&self.patterns[pattern], &event));
        }
        self.progress(&position) == Progress::Met
    }

    /// The patterns on the edges that leave a position. A pattern may come more than once.
    pub fn awaited<C>(&self, position: &Position<C>) -> impl Iterator<Item = usize> {
        let edges = position.states().flat_map(|state| &self.states[state].edges);
        edges.filter_map(|(guard, _)| guard.pattern())
    }

    /// Could the purpose be met, if only the patterns for which `can_match` holds ever match?
    pub fn can_be_met(&self, can_match: impl Fn(usize) -> bool) -> bool {
        let cost_of = |guard: &Guard| match guard.pattern() {
            Some(pattern) if !can_match(pattern) => EdgeCost::Impassable,
            _ => EdgeCost::Free,
        };
        least_costs(&self.states, cost_of)[INITIAL].is_some()
    }

    /// The fewest times that the patterns for which `is_counted` holds must match, for the purpose
    /// to be met.
    pub fn fewest(&self, is_counted: impl Fn(usize) -> bool) -> Option<usize> {
        let cost_of = |guard: &Guard| match guard.pattern() {
            Some(pattern) if is_counted(pattern) => EdgeCost::One,
            _ => EdgeCost::Free,
        };
        least_costs(&self.states, cost_of)[INITIAL]
    }

    /// The patterns that cut a test wherever they match.
    pub fn avoided(&self) -> &[usize] {
        &self.avoided
    }
}
