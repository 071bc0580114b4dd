//! A purpose as an automaton that reads the events of a test.
//!
//! It may be nondeterministic, and is run on sets of states. A test meets the purpose at the first event that
//! leads to an accepting state, unless that event or an earlier one leads to a refusing state.

use std::collections::VecDeque;

use pertinent_syntax::Span;

use crate::Pattern;

/// What an edge takes. Patterns are positions in [`Purpose::patterns`].
#[derive(Clone, Debug)]
pub(crate) enum Guard {
    Silent,
    Event(usize),
    NoneOf(Vec<usize>),
}

impl Guard {
    pub(crate) fn event(&self) -> Option<usize> {
        if let Guard::Event(pattern) = self { Some(*pattern) } else { None }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct State {
    pub edges: Vec<(Guard, usize)>,
    pub accepts: bool,
    pub refuses: bool,
}

#[derive(Clone, Debug)]
pub struct Purpose {
    /// Its text on one line, or the path of its file: what `;;@ purpose` records.
    pub name: String,
    pub span: Span,
    pub patterns: Vec<Pattern>,
    pub(crate) states: Vec<State>,
    pub(crate) initial: usize,
    /// Patterns that cut a test wherever they match.
    pub(crate) avoided: Vec<usize>,
    /// For each state, the fewest events to an accepting one.
    distances: Vec<Option<usize>>,
}

/// Where some events lead: states, each with the values that the patterns on the way have captured.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Position<Captured = ()>(Vec<(usize, Captured)>);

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

    pub fn map<D: Ord>(&self, mut f: impl FnMut(&C) -> D) -> Position<D> {
        Position::of(self.0.iter().map(|(state, captured)| (*state, f(captured))).collect())
    }

    pub fn try_map<D: Ord, X>(
        &self,
        mut f: impl FnMut(&C) -> Result<D, X>,
    ) -> Result<Position<D>, X> {
        self.0
            .iter()
            .map(|(state, captured)| Ok((*state, f(captured)?)))
            .collect::<Result<_, X>>()
            .map(Position::of)
    }
}

impl<C: Ord> Position<C> {
    fn of(mut states: Vec<(usize, C)>) -> Self {
        states.sort_unstable();
        states.dedup();
        Position(states)
    }
}

/// For each state, the fewest counted edges on a way to an accepting one. `counts` is `None` for an edge that is shut.
fn costs(states: &[State], counts: impl Fn(&Guard) -> Option<bool>) -> Vec<Option<usize>> {
    let mut entering = vec![Vec::new(); states.len()];
    for (from, state) in states.iter().enumerate().filter(|(_, state)| !state.refuses) {
        state.edges.iter().for_each(|(guard, to)| {
            entering[*to].extend(counts(guard).map(|counts| (from, counts)))
        });
    }
    let goals = states.iter().enumerate().filter(|(_, state)| state.accepts && !state.refuses);
    let (mut pending, mut costs) =
        (goals.map(|(at, _)| (at, 0)).collect::<VecDeque<_>>(), vec![None; states.len()]);
    while let Some((at, cost)) = pending.pop_front() {
        if costs[at].is_none() {
            costs[at] = Some(cost);
            for &(from, counts) in &entering[at] {
                if counts {
                    pending.push_back((from, cost + 1))
                } else {
                    pending.push_front((from, cost))
                }
            }
        }
    }
    costs
}

impl Purpose {
    pub(crate) fn new(
        name: String,
        span: Span,
        patterns: Vec<Pattern>,
        states: Vec<State>,
        initial: usize,
    ) -> Self {
        let distances = costs(&states, |guard| Some(!matches!(guard, Guard::Silent)));
        Purpose { name, span, patterns, states, initial, avoided: Vec::new(), distances }
    }

    /// Before any event.
    pub fn start<C: Clone + Ord + Default>(&self) -> Position<C> {
        self.closed(vec![(self.initial, C::default())])
    }

    /// After one more event, which `matches` some of the patterns.
    pub fn step(&self, from: &Position, mut matches: impl FnMut(usize) -> bool) -> Position {
        let Ok(next) = self
            .try_step(from, |at, ()| Ok::<_, std::convert::Infallible>(matches(at).then_some(())));
        next
    }

    /// As [`Purpose::step`], where a pattern that matches may add to what has been captured.
    pub fn try_step<C: Clone + Ord + Default, X>(
        &self,
        from: &Position<C>,
        mut matches: impl FnMut(usize, &C) -> Result<Option<C>, X>,
    ) -> Result<Position<C>, X> {
        let mut any = |patterns: &[usize], captured: &C| {
            let mut found = patterns.iter().map(|&pattern| matches(pattern, captured));
            found.find_map(Result::transpose).transpose()
        };
        let mut next = Vec::new();
        if any(&self.avoided, &C::default())?.is_none() {
            for (state, captured) in &from.0 {
                for (guard, to) in &self.states[*state].edges {
                    let taken = match guard {
                        Guard::Silent => None,
                        Guard::Event(pattern) => any(&[*pattern], captured)?,
                        Guard::NoneOf(patterns) => {
                            any(patterns, captured)?.is_none().then(|| captured.clone())
                        }
                    };
                    next.extend(taken.map(|captured| (*to, captured)));
                }
            }
        }
        Ok(self.closed(next))
    }

    /// With what silent edges lead to, and without the states that have only such edges.
    fn closed<C: Clone + Ord>(&self, mut pending: Vec<(usize, C)>) -> Position<C> {
        let (mut seen, mut kept) = (std::collections::BTreeSet::new(), Vec::new());
        while let Some((at, captured)) = pending.pop() {
            let state = &self.states[at];
            let silent = state.edges.iter().filter(|(guard, _)| matches!(guard, Guard::Silent));
            let count = silent.clone().count();
            if count > 0 && seen.insert((at, captured.clone())) {
                pending.extend(silent.map(|(_, to)| (*to, captured.clone())));
            }
            kept.extend(
                (state.accepts || state.refuses || count < state.edges.len())
                    .then_some((at, captured)),
            );
        }
        Position::of(kept)
    }

    /// The fewest further events that could meet the purpose, or `None` if it is cut.
    pub fn distance<C>(&self, position: &Position<C>) -> Option<usize> {
        let is_refused = position.states().any(|state| self.states[state].refuses);
        position.states().filter_map(|state| self.distances[state]).min().filter(|_| !is_refused)
    }

    pub fn progress<C>(&self, position: &Position<C>) -> Progress {
        match self.distance(position) {
            Some(0) => Progress::Met,
            Some(_) => Progress::Open,
            None => Progress::Cut,
        }
    }

    /// Does some beginning of these events meet the purpose?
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

    /// The patterns that the next event could match to some effect, with repetitions.
    pub fn awaited<C>(&self, position: &Position<C>) -> impl Iterator<Item = usize> {
        let edges = position.states().flat_map(|state| &self.states[state].edges);
        edges.filter_map(|(guard, _)| guard.event())
    }

    /// Could the purpose be met, if only the patterns that are `possible` ever match?
    pub fn can_be_met(&self, possible: impl Fn(usize) -> bool) -> bool {
        costs(&self.states, |guard| guard.event().is_none_or(&possible).then_some(false))
            [self.initial]
            .is_some()
    }

    /// The fewest matches of some patterns that the purpose can be met with.
    pub fn fewest(&self, counts: impl Fn(usize) -> bool) -> Option<usize> {
        costs(&self.states, |guard| Some(guard.event().is_some_and(&counts)))[self.initial]
    }

    pub fn avoided(&self) -> &[usize] {
        &self.avoided
    }
}
