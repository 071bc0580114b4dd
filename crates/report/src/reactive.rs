//! What `check` and `select` say of a transition system, the specification of a reactive program.

use std::fmt::Write;

use pertinent_reactive::{Direction, GraphTest, Label, System, case};
use pertinent_select::Selection;
use pertinent_spec::Spec;
use pertinent_syntax::suite::{Annotation, Annotations, TestOrigin};
use pertinent_syntax::{listing, trace};
use serde_json::{Value as Json, json};

use crate::{counted, selection_json};

/// A test of a transition system, with the annotations that a suite file gives it.
#[derive(Clone)]
pub struct AnnotatedTest {
    pub test: GraphTest,
    pub annotations: Annotations,
}

impl AnnotatedTest {
    /// The test purpose that the test was selected for, if any.
    pub fn purpose(&self) -> Option<&str> {
        self.annotations.iter().find_map(Annotation::as_purpose)
    }

    /// The goal of a coverage criterion that the test was selected for, if any.
    pub fn goal(&self) -> Option<&str> {
        self.annotations.iter().find_map(Annotation::as_goal)
    }

    /// The test as JSON. If the test is a graph, its formula and its events are a shortest way
    /// through the graph.
    pub fn json(&self) -> Json {
        let events = self.test.events();
        let mut object = json!({
            "formula": trace::formula(events.iter().copied()),
            "expected": self.test.expected,
            "events": events,
            "origin": TestOrigin::New.name(),
        });

        let mut graph = Vec::new();
        if self.test.is_complete && case::write(&self.test, &mut graph).is_ok() {
            object["graph"] = json!(String::from_utf8_lossy(&graph));
        }
        for (key, value) in self.annotations.iter().map(Annotation::key_and_value) {
            object[key] = json!(value);
        }
        object
    }
}

/// The JSON of `select`. `selection` gives everything but the tests.
pub fn tests_json<'t>(
    spec: &Spec,
    selection: &Selection,
    tests: impl Iterator<Item = &'t AnnotatedTest>,
) -> Json {
    let mut object = selection_json(spec, selection);
    object["tests"] = tests.map(AnnotatedTest::json).collect();
    object
}

/// The labels of one direction.
struct LabelGroup<'s> {
    json_key: &'static str,
    title: &'static str,
    labels: Vec<&'s str>,
}

fn label_groups(system: &System) -> [LabelGroup<'_>; 4] {
    let group = |json_key, title, belongs: fn(&Label) -> bool| {
        let members = system.labels.iter().filter(|label| belongs(label));
        LabelGroup { json_key, title, labels: members.map(|label| &*label.text).collect() }
    };
    [
        group("inputs", "inputs", |label| is_marked_as(label, Direction::Input)),
        group("outputs", "outputs", |label| is_marked_as(label, Direction::Output)),
        group("internal", "internal", |label| is_marked_as(label, Direction::Internal)),
        // A label with no direction is treated as an output.
        group("undirected", "no direction", |label| {
            label.direction == Direction::Output && label.is_undirected
        }),
    ]
}

fn is_marked_as(label: &Label, direction: Direction) -> bool {
    label.direction == direction && !label.is_undirected
}

/// Counts of the states that can be reached from the start.
#[derive(Default)]
struct StateCounts {
    reachable: usize,
    /// The states in which the program may be silent.
    quiescent: usize,
    /// The states with no transition.
    deadlocks: usize,
}

impl StateCounts {
    fn of(system: &System) -> StateCounts {
        let mut counts = StateCounts::default();
        for state in system.reachable() {
            counts.reachable += 1;
            if system.is_quiet(state) {
                counts.quiescent += 1;
            }
            if system.edges(state).is_empty() {
                counts.deadlocks += 1;
            }
        }
        counts
    }
}

/// The JSON of `check`. It has the keys that `check` gives for classes too, with nothing in them.
pub fn system_json(name: &str, system: &System) -> Json {
    let counts = StateCounts::of(system);
    let mut object = json!({
        "modules": [name],
        "order": [],
        "classes": {},
        "states": system.states.len(),
        "transitions": system.transitions(),
        "reachable": counts.reachable,
        "quiescent": counts.quiescent,
        "deadlocks": counts.deadlocks,
        "deterministic": system.is_deterministic(),
    });
    for group in label_groups(system) {
        object[group.json_key] = json!(group.labels);
    }
    object
}

/// The text of `check`: the system's size, its labels, and the states that may be a surprise.
pub fn system_text(name: &str, system: &System) -> String {
    let states = counted(system.states.len(), "state");
    let transitions = counted(system.transitions(), "transition");
    let kind = if system.is_deterministic() { "deterministic" } else { "nondeterministic" };
    let mut out = format!("{name}: {states}, {transitions}, {kind}\n");

    for LabelGroup { title, labels, .. } in label_groups(system) {
        if !labels.is_empty() {
            _ = writeln!(out, "  {title:<15}{}", listing(labels));
        }
    }

    let counts = StateCounts::of(system);
    for (title, count) in [
        ("may be silent", counts.quiescent),
        ("dead ends", counts.deadlocks),
        ("unreachable", system.states.len() - counts.reachable),
    ] {
        if count > 0 {
            _ = writeln!(out, "  {title:<15}{}", counted(count, "state"));
        }
    }
    out
}
