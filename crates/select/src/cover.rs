//! Short suites that meet a criterion on the abstract states of a class.
//!
//! Each test is a tour: it goes on to the nearest goal that is still open for as long as one is in reach, and
//! ends by observing the state.

mod graph;

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use pertinent_analysis::Participants;
use pertinent_semantics::{Model, Picker, Run, Situation, Test};
use pertinent_spec::{AxiomId, Spec};
use pertinent_syntax::Diagnostic;
use pertinent_syntax::suite::HypothesisKind;

use crate::coverage::{axiom_name, opened};
use crate::goals::Goal as AxiomGoal;
use crate::plan::Planner;
use crate::{Coverage, Options, Selection, Status, Tally};
use graph::{Abstract, Edge, Graph};

/// Calls in one tour, after which a new one starts.
const TOUR: usize = 60;
/// Sequences of transitions that one class may have.
const SEQUENCES: usize = 100_000;
/// Concrete states from which a sequence is tried.
const ORIGINS: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Criterion {
    Axioms,
    States,
    /// Every sequence of this many transitions and one more.
    Switch(usize),
    /// Sequences of calls that are equivalent, and that are not.
    Pairs,
    /// For a data type: each axiom with every value of up to so many generators.
    Size(usize),
    /// For a data type: every term of up to so many operations.
    Terms(usize),
}

impl Criterion {
    pub fn suits_classes(self) -> bool {
        !matches!(self, Criterion::Size(_) | Criterion::Terms(_))
    }

    pub fn suits_data_types(self) -> bool {
        self == Criterion::Axioms || !self.suits_classes()
    }
}

impl std::str::FromStr for Criterion {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, count) = text
            .split_once('=')
            .map_or((text, None), |(name, count)| (name, Some(count.parse::<u8>())));
        match (name, count) {
            ("axioms", None) => Ok(Criterion::Axioms),
            ("states", None) => Ok(Criterion::States),
            ("transitions", None) => Ok(Criterion::Switch(0)),
            ("pairs", None) => Ok(Criterion::Pairs),
            ("switch", Some(Ok(count))) => Ok(Criterion::Switch(count.into())),
            ("size", Some(Ok(count))) => Ok(Criterion::Size(count.into())),
            ("terms", Some(Ok(count))) => Ok(Criterion::Terms(count.into())),
            _ => Err("expected `axioms`, `states`, `transitions`, `switch=N` or `pairs`; or for a data type, `size=N` or `terms=N`".to_owned()),
        }
    }
}

/// A criterion that a tour of the graph meets.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Target {
    Axioms,
    States,
    Switch(usize),
}

type Transition = (Abstract, AxiomId, Abstract);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Goal {
    Axiom(AxiomId),
    State(Abstract),
    Sequence(Vec<Transition>),
}

/// A walk through the graph: each edge with the vertex that it leaves.
type Walk = Vec<(usize, Edge)>;

pub fn cover(
    model: &Model,
    options: &Options,
    criterion: Criterion,
) -> Result<Selection, Diagnostic> {
    let mut selection = Selection::default();
    let (what, criterion) = match criterion {
        Criterion::Axioms => ("axioms", Target::Axioms),
        Criterion::States => ("states", Target::States),
        Criterion::Switch(count) => {
            (if count == 0 { "transitions" } else { "sequences" }, Target::Switch(count))
        }
        Criterion::Pairs => return crate::plan::pairs::pairs(model, options),
        Criterion::Size(_) | Criterion::Terms(_) => {
            let error = Diagnostic::new(
                pertinent_syntax::Code::Input,
                None,
                "this criterion is for data types, and the focus has none",
            );
            return Err(error.help("name an ADT or a CASL specification with `--focus`"));
        }
    };
    let mut tally = Tally { what, ..Tally::default() };
    let mut sampled = false;
    for (at, &class) in options.focus.iter().enumerate() {
        let participants = Participants::of(model.spec, class, &options.offer);
        let planner = Planner::new(
            model,
            &participants,
            Picker::new(options.seed, at as u64),
            &mut selection,
        );
        sampled |=
            !cover_class(planner, criterion, Picker::new(options.seed, !(at as u64)), &mut tally)?;
    }
    selection.coverage.tally = Some(tally);
    let unit = match criterion {
        Target::States => "a class that is right once in each state is right throughout".to_owned(),
        Target::Switch(0) => "a transition that is right once is always right".to_owned(),
        Target::Switch(count) => {
            format!(
                "a class that is right once on each sequence of {} transitions is right on all",
                count + 1
            )
        }
        Target::Axioms => "an axiom that is right for one call is right for all".to_owned(),
    };
    selection
        .hypotheses
        .push(HypothesisKind::Uniformity.that(format!("{unit}; refusals are not tested")));
    if sampled && criterion != Target::Axioms {
        selection.hypotheses.push(
            HypothesisKind::Regularity.that(
                "the class has no states or transitions but those that a bounded search found",
            ),
        );
    }
    Ok(selection)
}

/// Adds the tests of one class. Returns whether the search met no state that it did not expand.
fn cover_class(
    mut planner: Planner,
    criterion: Target,
    picker: Picker,
    tally: &mut Tally,
) -> Result<bool, Diagnostic> {
    let (model, participants) = (planner.model, planner.participants);
    let account = Coverage::of(model, participants.focus);
    let far = planner.paths_to_goals(&account).map_err(|stop| stop.diagnostic())?;
    let mut graph =
        Graph::explore(model, participants, picker, &far).map_err(|stop| stop.diagnostic())?;
    let mut open: BTreeSet<Goal> = match criterion {
        Target::Axioms => {
            let axioms = account.entries.iter().filter_map(|entry| {
                if let AxiomGoal::Fires(axiom) = entry.goal {
                    Some((axiom, entry.status))
                } else {
                    None
                }
            });
            let (infeasible, open): (Vec<_>, Vec<_>) =
                axioms.partition(|&(_, status)| status == Status::Infeasible);
            tally.infeasible += infeasible.len();
            open.into_iter().map(|(axiom, _)| Goal::Axiom(axiom)).collect()
        }
        Target::States => graph
            .vertices
            .iter()
            .filter(|vertex| vertex.state.is_some())
            .map(|vertex| Goal::State(vertex.state.clone()))
            .collect(),
        Target::Switch(count) => {
            sequences(&mut graph, count + 1, model.spec.classes[participants.focus].span)?
        }
    };
    loop {
        let was_open = open.clone();
        let walk = tour(&mut graph, criterion, &mut open);
        if walk.is_empty() {
            // The start is reached with no call.
            tally.covered += was_open.len() - open.len();
            break;
        }
        let mut test =
            replay(&mut planner, &graph, &walk).map_err(|stop| stop.diagnostic())?.finish(model);
        for goal in was_open.difference(&open) {
            match &mut test {
                Some(test) => tally.cover(&mut test.tallied, describe(model.spec, goal)),
                None => tally.leave_unresolved(|| describe(model.spec, goal)),
            }
        }
        planner.selection.tests.extend(test.map(Test::from));
    }
    open.iter().for_each(|goal| tally.leave_unresolved(|| describe(model.spec, goal)));
    Ok(graph.is_closed())
}

fn replay<'m>(planner: &mut Planner<'m, '_>, graph: &Graph<'m>, walk: &Walk) -> Run<Situation> {
    let mut draft = graph.vertices[0].draft.clone();
    for (_, edge) in walk {
        let (call, target) =
            (opened(planner.model, &edge.call), &graph.vertices[edge.to].draft.state);
        let outcome = draft.try_call(planner.model, &call)?;
        draft.add(planner.model, &call, outcome, &mut planner.picker, |firing| {
            usize::from(firing.fired == edge.fired) + usize::from(firing.state == *target)
        })?;
    }
    planner.observe_plainly(&mut draft)?;
    Ok(draft)
}

fn transition(graph: &Graph, from: usize, edge: &Edge) -> Option<Transition> {
    let (before, after) = (&graph.vertices[from].state, &graph.vertices[edge.to].state);
    (edge.own && (before.is_some() || after.is_some()))
        .then(|| (before.clone(), edge.fired[0], after.clone()))
}

/// The sequences of transitions that the abstract graph allows. The concrete graph grows to have them if it can.
fn sequences(
    graph: &mut Graph,
    length: usize,
    class: pertinent_syntax::Span,
) -> Result<BTreeSet<Goal>, Diagnostic> {
    let mut leaving: BTreeMap<Abstract, BTreeSet<Transition>> = BTreeMap::new();
    let mut origins: BTreeMap<Transition, Vec<usize>> = BTreeMap::new();
    for (from, vertex) in graph.vertices.iter().enumerate() {
        for transition in vertex.edges.iter().filter_map(|edge| transition(graph, from, edge)) {
            leaving.entry(transition.0.clone()).or_default().insert(transition.clone());
            origins.entry(transition).or_default().push(from);
        }
    }
    let mut all: Vec<Vec<Transition>> =
        origins.keys().map(|transition| vec![transition.clone()]).collect();
    for _ in 1..length {
        let longer = |sequence: Vec<Transition>| {
            let next: Vec<&Transition> = sequence
                .last()
                .filter(|last| last.2.is_some())
                .and_then(|last| leaving.get(&last.2))
                .into_iter()
                .flatten()
                .collect();
            // A sequence that nothing can follow is as long as it gets.
            let ended = next.is_empty().then(|| sequence.clone());
            next.into_iter()
                .map(move |next| [&sequence[..], std::slice::from_ref(next)].concat())
                .chain(ended)
        };
        all = all.into_iter().flat_map(longer).take(SEQUENCES + 1).collect();
        if all.len() > SEQUENCES {
            let message = format!(
                "this class has more sequences of {length} transitions than the limit of {SEQUENCES}"
            );
            return Err(Diagnostic::new(pertinent_syntax::Code::Limit, class, message)
                .help("use a smaller `switch`"));
        }
    }
    for sequence in &all {
        _ = origins[&sequence[0]]
            .iter()
            .take(ORIGINS)
            .any(|&origin| realise(graph, origin, sequence));
    }
    Ok(all.into_iter().map(Goal::Sequence).collect())
}

fn realise(graph: &mut Graph, from: usize, sequence: &[Transition]) -> bool {
    let Some((first, rest)) = sequence.split_first() else { return true };
    graph.expand(from);
    let next: Vec<usize> = graph.vertices[from]
        .edges
        .iter()
        .filter(|edge| transition(graph, from, edge).as_ref() == Some(first))
        .map(|edge| edge.to)
        .take(3)
        .collect();
    next.into_iter().any(|next| realise(graph, next, rest))
}

/// The goals that a walk meets with its last edge.
fn met(graph: &Graph, criterion: Target, walk: &[(usize, Edge)]) -> Vec<Goal> {
    let Some((from, last)) = walk.last() else { return Vec::new() };
    match criterion {
        Target::Axioms => last.fired.iter().copied().map(Goal::Axiom).collect(),
        Target::States => {
            [*from, last.to].map(|vertex| Goal::State(graph.vertices[vertex].state.clone())).into()
        }
        Target::Switch(count) => {
            let mut recent: Vec<Transition> = walk
                .iter()
                .rev()
                .take(count + 1)
                .map_while(|(from, edge)| transition(graph, *from, edge))
                .collect();
            recent.reverse();
            (0..recent.len()).map(|start| Goal::Sequence(recent[start..].to_vec())).collect()
        }
    }
}

/// A walk from the start that meets open goals, which it closes. It is empty if none is in reach.
fn tour(graph: &mut Graph, criterion: Target, open: &mut BTreeSet<Goal>) -> Walk {
    let mut walk = Walk::new();
    while walk.len() < TOUR
        && let Some(longer) = nearest(graph, criterion, open, &walk)
    {
        (walk.len() + 1..=longer.len())
            .flat_map(|end| met(graph, criterion, &longer[..end]))
            .for_each(|goal| _ = open.remove(&goal));
        walk = longer;
        walk.last().into_iter().for_each(|(_, edge)| graph.expand(edge.to));
    }
    walk
}

/// The walk, continued by the shortest way to a vertex from which a few edges meet an open goal.
fn nearest(graph: &Graph, criterion: Target, open: &BTreeSet<Goal>, walk: &Walk) -> Option<Walk> {
    fn meets(
        graph: &Graph,
        criterion: Target,
        open: &BTreeSet<Goal>,
        walk: &mut Walk,
        at: usize,
        start: usize,
        left: usize,
    ) -> bool {
        graph.vertices[at].edges.iter().filter(|_| left > 0).any(|edge| {
            walk.push((at, edge.clone()));
            let goals = met(graph, criterion, walk);
            // A sequence is worth continuing only if an open one begins with it.
            let begun = || walk[start..].iter().map(|(from, edge)| transition(graph, *from, edge)).collect::<Option<Vec<_>>>();
            let is_promising = left > 1 && begun().is_some_and(|begun| matches!(open.range(Goal::Sequence(begun.clone())..).next(), Some(Goal::Sequence(next)) if next.starts_with(&begun)));
            let found = goals.iter().any(|goal| open.contains(goal)) || (is_promising && meets(graph, criterion, open, walk, edge.to, start, left - 1));
            if !found {
                walk.pop();
            }
            found
        })
    }
    let length = if let Target::Switch(count) = criterion { count + 1 } else { 1 };
    let here = walk.last().map_or(0, |(_, edge)| edge.to);
    let mut came_by: Vec<Option<(usize, &Edge)>> = vec![None; graph.vertices.len()];
    let mut queue = VecDeque::from([here]);
    while let Some(at) = queue.pop_front().filter(|_| !open.is_empty()) {
        let way: Vec<(usize, &Edge)> =
            std::iter::successors(came_by[at], |(from, _)| came_by[*from]).collect();
        let mut longer: Walk = walk
            .iter()
            .cloned()
            .chain(way.into_iter().rev().map(|(from, edge)| (from, edge.clone())))
            .collect();
        let start = longer.len();
        if meets(graph, criterion, open, &mut longer, at, start, length) {
            return Some(longer);
        }
        for edge in graph.vertices[at]
            .edges
            .iter()
            .filter(|edge| edge.to != here && !graph.vertices[edge.to].edges.is_empty())
        {
            if came_by[edge.to].is_none() {
                came_by[edge.to] = Some((at, edge));
                queue.push_back(edge.to);
            }
        }
    }
    None
}

fn describe(spec: &Spec, goal: &Goal) -> String {
    let state = |state: &Abstract| match state {
        Some(axioms) => {
            format!(
                "{{{}}}",
                axioms
                    .iter()
                    .map(|&axiom| axiom_name(spec, axiom, false))
                    .collect::<Vec<_>>()
                    .join(", ")
            )
        }
        None => "no object".to_owned(),
    };
    match goal {
        Goal::Axiom(axiom) => axiom_name(spec, *axiom, true),
        Goal::State(enabled) => format!("the state that enables {}", state(enabled)),
        Goal::Sequence(sequence) => {
            let steps: String = sequence
                .iter()
                .map(|(_, axiom, after)| {
                    format!(" -- {} -> {}", axiom_name(spec, *axiom, false), state(after))
                })
                .collect();
            format!("{}{steps}", state(&sequence[0].0))
        }
    }
}
