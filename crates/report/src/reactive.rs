//! What was read of a transition system, and the tests that were selected from it.

use std::fmt::Write;

use pertinent_reactive::{Direction, Label, System, Test, case};
use pertinent_select::Selection;
use pertinent_spec::Spec;
use pertinent_syntax::suite::{Annotation, Annotations, Origin};
use pertinent_syntax::{listing, trace};
use serde_json::{Value as Json, json};

use crate::{counted, selection_json};

/// A test with what a suite file says of it.
#[derive(Clone)]
pub struct Annotated {
    pub test: Test,
    pub annotations: Annotations,
}

impl Annotated {
    pub fn purpose(&self) -> Option<&str> {
        self.annotations.iter().find_map(Annotation::as_purpose)
    }

    pub fn goal(&self) -> Option<&str> {
        self.annotations.iter().find_map(Annotation::as_goal)
    }

    /// Of a graph, the formula and the events are a shortest way through it.
    pub fn json(&self) -> Json {
        let (test, events) = (&self.test, self.test.events());
        let formula = trace::formula(events.iter().copied());
        let mut object = json!({ "formula": formula, "expected": test.expected, "events": events, "origin": Origin::New.name() });
        let mut graph = Vec::new();
        if test.is_complete && case::write(test, &mut graph).is_ok() {
            object["graph"] = json!(String::from_utf8_lossy(&graph));
        }
        self.annotations
            .iter()
            .map(Annotation::key_and_value)
            .for_each(|(key, value)| object[key] = json!(value));
        object
    }
}

/// `account` holds all but the tests.
pub fn tests_json<'t>(
    spec: &Spec,
    account: &Selection,
    tests: impl Iterator<Item = &'t Annotated>,
) -> Json {
    let mut object = selection_json(spec, account);
    object["tests"] = tests.map(Annotated::json).collect();
    object
}

/// The labels of each kind, with its key in JSON and its name in text.
fn kinds(system: &System) -> [(&str, &str, Vec<&str>); 4] {
    let those = |direction, is_undirected| {
        let is_wanted =
            |label: &&Label| (label.direction, label.is_undirected) == (direction, is_undirected);
        system.labels.iter().filter(is_wanted).map(|label| &*label.text).collect()
    };
    [
        ("inputs", "inputs", those(Direction::Input, false)),
        ("outputs", "outputs", those(Direction::Output, false)),
        ("internal", "internal", those(Direction::Internal, false)),
        ("undirected", "no direction", those(Direction::Output, true)),
    ]
}

/// Of the states: how many can be reached, and how many of those may be silent, and have no transition.
fn census(system: &System) -> [usize; 3] {
    system.reachable().fold([0; 3], |[reachable, quiet, stopped], state| {
        [
            reachable + 1,
            quiet + usize::from(system.is_quiet(state)),
            stopped + usize::from(system.edges(state).is_empty()),
        ]
    })
}

pub fn system_json(name: &str, system: &System) -> Json {
    let [reachable, quiescent, deadlocks] = census(system);
    let mut object = json!({
        "modules": [name],
        "order": [],
        "classes": {},
        "states": system.states.len(),
        "transitions": system.transitions(),
        "reachable": reachable,
        "quiescent": quiescent,
        "deadlocks": deadlocks,
        "deterministic": system.is_deterministic(),
    });
    kinds(system).into_iter().for_each(|(key, _, labels)| object[key] = json!(labels));
    object
}

pub fn system_text(name: &str, system: &System) -> String {
    let ([reachable, quiescent, deadlocks], states) = (census(system), system.states.len());
    let kind = if system.is_deterministic() { "deterministic" } else { "nondeterministic" };
    let mut out = format!(
        "{name}: {}, {}, {kind}\n",
        counted(states, "state"),
        counted(system.transitions(), "transition")
    );
    let labels = kinds(system).map(|(_, title, labels)| (title, labels.len(), listing(labels)));
    let counts = [
        ("may be silent", quiescent),
        ("dead ends", deadlocks),
        ("unreachable", states - reachable),
    ];
    let counts = counts.map(|(title, count)| (title, count, counted(count, "state")));
    for (title, _, text) in labels.into_iter().chain(counts).filter(|&(_, count, _)| count > 0) {
        _ = writeln!(out, "  {title:<15}{text}");
    }
    out
}
