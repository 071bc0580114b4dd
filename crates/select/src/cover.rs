//! Selects a short suite that meets a criterion on the abstract states of a class.
//!
//! [`graph`] samples the concrete states, and [`obligations`] lists what the criterion asks of that
//! graph. Each test is then a [`tour`]: it goes on to the nearest open obligation for as long as
//! one is in reach, and ends by observing the state. No test has a refused call.

mod graph;
mod obligations;
mod tour;

use std::collections::BTreeSet;

use pertinent_analysis::Participants;
use pertinent_semantics::{Firing, Model, Picker, Run, Situation, Test};
use pertinent_syntax::suite::HypothesisKind;
use pertinent_syntax::{Code, Diagnostic};
use tracing::debug;

use crate::calls::without_results;
use crate::goals::Goal;
use crate::plan::{Planner, pairs};
use crate::{Coverage, Criterion, GoalStatus, Selection, SelectionOptions, Tally};
use graph::{Edge, START, StateGraph};
use obligations::{GraphCriterion, Obligation};

/// Selects tests that meet a criterion, for each class of the focus.
pub fn cover(
    model: &Model,
    options: &SelectionOptions,
    criterion: Criterion,
) -> Result<Selection, Diagnostic> {
    let criterion = match criterion {
        Criterion::Axioms => GraphCriterion::Axioms,
        Criterion::States => GraphCriterion::States,
        Criterion::Switch(switches) => GraphCriterion::Sequences { length: switches + 1 },
        Criterion::Pairs => return pairs::pairs(model, options),
        Criterion::Size(_) | Criterion::Terms(_) => {
            let message = "this criterion is for data types, and the focus has none";
            let help = "name an ADT or a CASL specification with `--focus`";
            return Err(Diagnostic::new(Code::Input, None, message).help(help));
        }
    };

    let mut selection = Selection::default();
    let mut tally = Tally { what: criterion.plural_noun(), ..Tally::default() };
    let mut may_lack_states = false;
    for (index, &class) in options.focus.iter().enumerate() {
        // The planner and the graph draw from separate streams of the seed.
        let stream = index as u64;
        let participants = Participants::of(model.spec, class, &options.scope);
        let picker = Picker::new(options.seed, stream);
        let mut planner = Planner::new(model, &participants, picker, &mut selection);

        // The search for goals finds distant states that the graph would not come to by itself.
        let coverage = Coverage::of(model, class);
        let paths = planner.paths_to_goals(&coverage).map_err(|stop| stop.diagnostic())?;
        let picker = Picker::new(options.seed, !stream);
        let graph = StateGraph::explore(model, &participants, picker, &paths);
        let mut graph = graph.map_err(|stop| stop.diagnostic())?;

        let open = match criterion {
            GraphCriterion::Axioms => feasible_axioms(&coverage, &mut tally),
            GraphCriterion::States => obligations::states(&graph),
            GraphCriterion::Sequences { length } => {
                obligations::sequences(&mut graph, length, model.spec.classes[class].span)?
            }
        };
        debug!(states = graph.vertices.len(), obligations = open.len(), "sampled a graph to cover");
        add_tours(&mut planner, &mut graph, criterion, open, &mut tally)
            .map_err(|stop| stop.diagnostic())?;
        may_lack_states |= !graph.is_closed();
    }

    selection.coverage.tally = Some(tally);
    let uniformity = format!("{}; refusals are not tested", criterion.uniformity());
    selection.hypotheses.push(HypothesisKind::Uniformity.that(uniformity));
    if may_lack_states && criterion != GraphCriterion::Axioms {
        let regularity =
            "the class has no states or transitions but those that a bounded search found";
        selection.hypotheses.push(HypothesisKind::Regularity.that(regularity));
    }
    Ok(selection)
}

/// An obligation for each axiom that may fire. The other axioms are counted as infeasible.
fn feasible_axioms(coverage: &Coverage, tally: &mut Tally) -> BTreeSet<Obligation> {
    let mut obligations = BTreeSet::new();
    for entry in &coverage.entries {
        let Goal::Fires(axiom) = entry.goal else { continue };
        if entry.status == GoalStatus::Infeasible {
            tally.infeasible += 1;
        } else {
            obligations.insert(Obligation::Axiom(axiom));
        }
    }
    obligations
}

/// Adds tours to the planner's selection until no `open` obligation is in reach, and tallies how
/// each obligation ends.
fn add_tours(
    planner: &mut Planner,
    graph: &mut StateGraph,
    criterion: GraphCriterion,
    mut open: BTreeSet<Obligation>,
    tally: &mut Tally,
) -> Run<()> {
    let model = planner.model;
    loop {
        let open_before = open.clone();
        let edges = tour::next_tour(graph, criterion, &mut open);
        if edges.is_empty() {
            break;
        }

        let mut test = draft_of(planner, graph, &edges)?.finish(model);
        for obligation in open_before.difference(&open) {
            match &mut test {
                Some(test) => tally.cover(&mut test.tallied, obligation.describe(model.spec)),
                None => tally.leave_unresolved(|| obligation.describe(model.spec)),
            }
        }
        planner.selection.tests.extend(test.map(Test::from));
    }

    for obligation in &open {
        tally.leave_unresolved(|| obligation.describe(model.spec));
    }
    Ok(())
}

/// Makes the calls of some edges from the start of the graph, and then observes the state.
fn draft_of(planner: &mut Planner, graph: &StateGraph, edges: &[Edge]) -> Run<Situation> {
    let model = planner.model;
    let mut draft = graph.vertices[START].draft.clone();
    for edge in edges {
        let call = without_results(model, &edge.call);
        let outcome = draft.try_call(model, &call)?;

        // Where the call can go several ways, take the one that agrees best with the edge.
        let target = &graph.vertices[edge.to].draft.state;
        let agreement = |firing: &Firing| {
            let agrees = [firing.fired == edge.fired, firing.state == *target];
            agrees.into_iter().filter(|&agrees| agrees).count()
        };
        draft.add(model, &call, outcome, &mut planner.picker, agreement)?;
    }
    planner.observe_briefly(&mut draft)?;
    Ok(draft)
}
