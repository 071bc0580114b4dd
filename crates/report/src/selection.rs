//! Suites and their coverage.

use std::fmt::Write;
use std::io;

use pertinent_select::{Coverage, Kind, Selection, Status, Tally};
use pertinent_semantics::Test;
use pertinent_spec::Spec;
use pertinent_syntax::suite::{Annotation, Origin, VERSION};
use pertinent_syntax::trace;
use serde_json::{Value as Json, json};

use crate::reactive::Annotated;
use crate::result;

const KINDS: [(Kind, &str); 3] =
    [(Kind::Axiom, "axioms"), (Kind::Refusal, "refusals"), (Kind::Boundary, "boundaries")];
/// Goals that were not reached and are listed in text.
const LISTED: usize = 8;

/// Writes a suite file test by test.
pub struct SuiteWriter<'a> {
    spec: &'a Spec,
    out: &'a mut dyn io::Write,
    /// The annotations of the whole file, until they are written.
    header: Option<Vec<(&'a str, String)>>,
    tests: usize,
    events: usize,
}

impl<'a> SuiteWriter<'a> {
    pub fn new(spec: &'a Spec, out: &'a mut dyn io::Write, header: Vec<(&'a str, String)>) -> Self {
        SuiteWriter { spec, out, header: Some(header), tests: 0, events: 0 }
    }

    fn start(&mut self) -> io::Result<()> {
        let Some(header) = self.header.take() else { return Ok(()) };
        writeln!(self.out, ";;@ version {VERSION}")?;
        header.into_iter().try_for_each(|(key, value)| writeln!(self.out, ";;@ {key} {value}"))
    }

    pub fn test(&mut self, test: &Test) -> io::Result<()> {
        self.line(
            test.annotations(),
            &test.formula_text(self.spec),
            test.expected(),
            test.methods(self.spec).len(),
        )
    }

    /// A test of a transition system.
    pub fn trace(&mut self, Annotated { test, annotations }: &Annotated) -> io::Result<()> {
        let events = test.events();
        self.line(annotations, &trace::formula(events.iter().copied()), test.expected, events.len())
    }

    fn line(
        &mut self,
        annotations: &[Annotation],
        formula: &str,
        expected: bool,
        events: usize,
    ) -> io::Result<()> {
        self.start()?;
        annotations.iter().try_for_each(|annotation| writeln!(self.out, "{annotation}"))?;
        (self.tests, self.events) = (self.tests + 1, self.events + events);
        writeln!(self.out, "{formula}, {expected}")
    }

    /// Ends the file with what its tests leave out, and returns how many tests and events it has.
    pub fn finish(mut self, coverage: &Coverage) -> io::Result<(usize, usize)> {
        let (infeasible, unresolved) = left_out(coverage);
        self.start()?;
        writeln!(self.out, ";;@ infeasible {infeasible}\n;;@ unresolved {unresolved}")?;
        self.out.flush().map(|()| (self.tests, self.events))
    }
}

/// A suite file with nothing but some tests.
pub fn suite_text(spec: &Spec, tests: &[Test]) -> String {
    let mut out = Vec::new();
    let mut writer = SuiteWriter::new(spec, &mut out, Vec::new());
    _ = tests.iter().try_for_each(|test| writer.test(test));
    String::from_utf8(out).unwrap_or_default()
}

/// How much of what the tests were selected for is infeasible, and how much unresolved.
fn left_out(coverage: &Coverage) -> (usize, usize) {
    let of_goals =
        || (coverage.count(None, Status::Infeasible), coverage.count(None, Status::NotReached));
    coverage.tally.as_ref().map_or_else(of_goals, |tally| (tally.infeasible, tally.unresolved))
}

pub fn coverage_text(spec: &Spec, coverage: &Coverage) -> String {
    let mut out = String::new();
    if let Some(Tally { what, covered, infeasible, unresolved, .. }) = &coverage.tally {
        _ = writeln!(
            out,
            "{what} {covered}/{}   infeasible {infeasible}   unresolved {unresolved}",
            covered + unresolved
        );
    }
    if !coverage.entries.is_empty() {
        for (kind, plural) in KINDS {
            let covered = coverage.count(Some(kind), Status::Covered);
            _ = write!(
                out,
                "{plural} {covered}/{}   ",
                covered + coverage.count(Some(kind), Status::NotReached)
            );
        }
        _ = writeln!(
            out,
            "infeasible {}   not reached {}",
            coverage.count(None, Status::Infeasible),
            coverage.count(None, Status::NotReached)
        );
    }
    // Tests that were selected for something else are not expected to reach every goal.
    let not_reached = coverage.entries.iter().filter(|entry| entry.status == Status::NotReached);
    let missing: Vec<String> = match &coverage.tally {
        Some(tally) => tally
            .examples
            .iter()
            .take(LISTED)
            .map(|example| format!("unresolved: {example}"))
            .collect(),
        None => not_reached
            .take(LISTED)
            .map(|entry| {
                format!("not reached: {} ({})", entry.description, spec.sources.locate(entry.span))
            })
            .collect(),
    };
    missing.iter().for_each(|line| _ = writeln!(out, "  {line}"));
    if let Some(more @ 1..) =
        left_out(coverage).1.checked_sub(LISTED).filter(|_| missing.len() == LISTED)
    {
        _ = writeln!(out, "  and {more} more; `--format json` has a longer list");
    }
    out
}

pub fn test_json(spec: &Spec, test: &Test) -> Json {
    let events: Vec<String> = match test {
        Test::Formula(test) => {
            let events = test.formula.all_events().into_iter();
            events.map(|event| test.event_text(spec, event, false)).collect()
        }
        Test::Equation(_) => Vec::new(),
    };
    let mut object = json!({ "formula": test.formula_text(spec), "expected": test.expected(), "events": events, "origin": Origin::New.name() });
    if let Some(instance) = test.instance().filter(|instance| !instance.contexts.is_empty()) {
        object["contexts"] =
            instance.contexts.iter().map(|context| spec.show_term(context)).collect();
    }
    let (purposes, others): (Vec<_>, Vec<_>) =
        test.annotations().iter().partition(|annotation| annotation.as_purpose().is_some());
    others
        .into_iter()
        .map(Annotation::key_and_value)
        .for_each(|(key, value)| object[key] = json!(value));
    if !purposes.is_empty() {
        object["purposes"] = purposes.into_iter().map(Annotation::value).collect();
    }
    object
}

pub fn selection_json(spec: &Spec, selection: &Selection) -> Json {
    json!({
        "tests": selection.tests.iter().map(|test| test_json(spec, test)).collect::<Json>(),
        "infeasible": left_out(&selection.coverage).0,
        "unresolved": left_out(&selection.coverage).1,
        "coverage": result::Coverage::of(spec, &selection.coverage),
        "hypotheses": crate::convert::hypotheses(selection),
        "increments": crate::diff::increments(spec, &selection.increments, true),
    })
}
