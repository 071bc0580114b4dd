//! Suites and their coverage.

use std::fmt::Write;

use pertinent_select::{Coverage, Kind, Selection, Status};
use pertinent_semantics::Test;
use pertinent_spec::Spec;
use pertinent_syntax::suite::VERSION;
use serde_json::{Map, Value as Json, json};

use crate::diagnostics::place_json;

const KINDS: [(Kind, &str, &str); 3] = [
    (Kind::Axiom, "axiom", "axioms"),
    (Kind::Refusal, "refusal", "refusals"),
    (Kind::Boundary, "boundary", "boundaries"),
];
/// Goals that were not reached and are listed in text.
const LISTED: usize = 8;

/// A suite file. `header` has the annotations of the whole file.
pub fn suite_text<'a>(spec: &Spec, header: impl IntoIterator<Item = (&'a str, String)>, tests: &[Test]) -> String {
    let mut out = format!(";;@ version {VERSION}\n");
    for (key, value) in header {
        _ = writeln!(out, ";;@ {key} {value}");
    }
    for test in tests {
        for (key, value) in &test.annotations {
            _ = writeln!(out, ";;@ {key} {value}");
        }
        _ = writeln!(out, "{}, {}", test.formula_text(spec), test.expected);
    }
    out
}

pub fn coverage_text(spec: &Spec, coverage: &Coverage) -> String {
    let mut out = String::new();
    for (kind, _, plural) in KINDS {
        let covered = coverage.count(Some(kind), Status::Covered);
        _ = write!(out, "{plural} {covered}/{}   ", covered + coverage.count(Some(kind), Status::NotReached));
    }
    let missed = coverage.count(None, Status::NotReached);
    _ = writeln!(out, "infeasible {}   not reached {missed}", coverage.count(None, Status::Infeasible));
    for entry in coverage.entries.iter().filter(|entry| entry.status == Status::NotReached).take(LISTED) {
        _ = writeln!(out, "  not reached: {} ({})", entry.description, spec.sources.locate(entry.span));
    }
    if missed > LISTED {
        _ = writeln!(out, "  and {} more, which `--format json` lists", missed - LISTED);
    }
    out
}

pub(crate) fn coverage_json(spec: &Spec, coverage: &Coverage) -> Json {
    let mut object = Map::new();
    for (kind, _, plural) in KINDS {
        let count = |status| coverage.count(Some(kind), status);
        object.insert(plural.to_owned(), json!({ "covered": count(Status::Covered), "infeasible": count(Status::Infeasible), "not_reached": count(Status::NotReached) }));
    }
    let goals = coverage.entries.iter().map(|entry| {
        let kind = KINDS.iter().find(|(kind, ..)| *kind == entry.kind).map(|(_, name, _)| name);
        let status = match entry.status {
            Status::Covered => "covered",
            Status::Infeasible => "infeasible",
            Status::NotReached => "not_reached",
        };
        let goal = json!({ "class": spec.classes[entry.class].name, "kind": kind, "status": status, "description": entry.description });
        place_json(&spec.sources, Some(entry.span), goal)
    });
    object.insert("goals".to_owned(), goals.collect());
    Json::Object(object)
}

fn test_json(spec: &Spec, test: &Test) -> Json {
    let events: Json = test.formula.all_events().into_iter().map(|event| test.event_text(spec, event, false)).collect();
    let mut object =
        json!({ "formula": test.formula_text(spec), "expected": test.expected, "events": events, "origin": "new" });
    for (key, value) in &test.annotations {
        object[key] = json!(value);
    }
    object
}

pub fn selection_json(spec: &Spec, selection: &Selection) -> Json {
    json!({
        "tests": selection.tests.iter().map(|test| test_json(spec, test)).collect::<Json>(),
        "infeasible": selection.coverage.count(None, Status::Infeasible),
        "unresolved": selection.coverage.count(None, Status::NotReached),
        "coverage": coverage_json(spec, &selection.coverage),
        "hypotheses": selection.hypotheses,
    })
}
