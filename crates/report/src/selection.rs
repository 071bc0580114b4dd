//! What `select` writes: a suite file, a summary of the suite's coverage, and both as JSON.
//!
//! The default plan lists its goals one by one. A constraint or a criterion has too many cases for
//! that, and gives a *tally* of them instead.

use std::fmt::Write;
use std::io;

use pertinent_select::{Coverage, GoalKind, GoalStatus, Selection, Tally};
use pertinent_semantics::Test;
use pertinent_spec::Spec;
use pertinent_syntax::suite::{Annotation, TestOrigin, VERSION};
use pertinent_syntax::trace;
use serde_json::{Value as Json, json};

use crate::convert::hypotheses;
use crate::reactive::AnnotatedTest;
use crate::result::{CoverageRecord, IncrementRecord};

const GOAL_KINDS: [(GoalKind, &str); 3] = [
    (GoalKind::Axiom, "axioms"),
    (GoalKind::Refusal, "refusals"),
    (GoalKind::Boundary, "boundaries"),
];
/// How many of the goals that were not reached the text lists. JSON has a longer list.
const SHOWN_GOALS: usize = 8;

/// Writes a suite file test by test, so that a large suite need not be held in memory.
pub struct SuiteWriter<'a> {
    spec: &'a Spec,
    out: &'a mut dyn io::Write,
    /// The keys and values of the whole file's annotations, until they have been written.
    header: Option<Vec<(&'a str, String)>>,
    test_count: usize,
    event_count: usize,
}

impl<'a> SuiteWriter<'a> {
    /// Nothing is written until the first test, or [`SuiteWriter::finish`].
    pub fn new(spec: &'a Spec, out: &'a mut dyn io::Write, header: Vec<(&'a str, String)>) -> Self {
        SuiteWriter { spec, out, header: Some(header), test_count: 0, event_count: 0 }
    }

    /// Writes a test of a class or a data type.
    pub fn test(&mut self, test: &Test) -> io::Result<()> {
        self.event_count += test.methods(self.spec).len();
        self.write_test(test.annotations(), &test.formula_text(self.spec), test.expected())
    }

    /// Writes a test of a transition system.
    pub fn trace(&mut self, AnnotatedTest { test, annotations }: &AnnotatedTest) -> io::Result<()> {
        let events = test.events();
        self.event_count += events.len();
        self.write_test(annotations, &trace::formula(events.iter().copied()), test.expected)
    }

    /// Ends the file with what its tests leave out, and returns how many tests and events it has.
    pub fn finish(mut self, coverage: &Coverage) -> io::Result<(usize, usize)> {
        let Uncovered { infeasible, unresolved } = Uncovered::of(coverage);
        self.write_header_once()?;
        writeln!(self.out, ";;@ infeasible {infeasible}\n;;@ unresolved {unresolved}")?;
        self.out.flush()?;
        Ok((self.test_count, self.event_count))
    }

    fn write_header_once(&mut self) -> io::Result<()> {
        let Some(header) = self.header.take() else { return Ok(()) };
        writeln!(self.out, ";;@ version {VERSION}")?;
        for (key, value) in header {
            writeln!(self.out, ";;@ {key} {value}")?;
        }
        Ok(())
    }

    fn write_test(
        &mut self,
        annotations: &[Annotation],
        formula: &str,
        expected: bool,
    ) -> io::Result<()> {
        self.write_header_once()?;
        for annotation in annotations {
            writeln!(self.out, "{annotation}")?;
        }
        self.test_count += 1;
        writeln!(self.out, "{formula}, {expected}")
    }
}

/// A suite file with nothing but some tests.
pub fn suite_text(spec: &Spec, tests: &[Test]) -> String {
    let mut bytes = Vec::new();
    let mut writer = SuiteWriter::new(spec, &mut bytes, Vec::new());
    for test in tests {
        // Writing to memory cannot fail.
        _ = writer.test(test);
    }
    String::from_utf8(bytes).unwrap_or_default()
}

/// How many of the cases that the tests were selected for have no test.
struct Uncovered {
    /// These cases are proved impossible.
    infeasible: usize,
    /// These cases were neither reached nor proved impossible.
    unresolved: usize,
}

impl Uncovered {
    fn of(coverage: &Coverage) -> Uncovered {
        match &coverage.tally {
            Some(tally) => Uncovered { infeasible: tally.infeasible, unresolved: tally.unresolved },
            None => Uncovered {
                infeasible: coverage.count(None, GoalStatus::Infeasible),
                unresolved: coverage.count(None, GoalStatus::NotReached),
            },
        }
    }
}

/// The counts of what a suite covers, and then the first few cases that it misses. A case that is
/// infeasible does not count towards a total.
pub fn coverage_text(spec: &Spec, coverage: &Coverage) -> String {
    let mut out = String::new();
    if let Some(Tally { what, covered, infeasible, unresolved, .. }) = &coverage.tally {
        let total = covered + unresolved;
        _ = write!(out, "{what} {covered}/{total}   ");
        _ = writeln!(out, "infeasible {infeasible}   unresolved {unresolved}");
    }

    if !coverage.entries.is_empty() {
        for (kind, plural) in GOAL_KINDS {
            let covered = coverage.count(Some(kind), GoalStatus::Covered);
            let total = covered + coverage.count(Some(kind), GoalStatus::NotReached);
            _ = write!(out, "{plural} {covered}/{total}   ");
        }
        let infeasible = coverage.count(None, GoalStatus::Infeasible);
        let not_reached = coverage.count(None, GoalStatus::NotReached);
        _ = writeln!(out, "infeasible {infeasible}   not reached {not_reached}");
    }

    let missed = first_missed_cases(spec, coverage);
    for line in &missed {
        _ = writeln!(out, "  {line}");
    }
    let hidden = Uncovered::of(coverage).unresolved.saturating_sub(SHOWN_GOALS);
    if missed.len() == SHOWN_GOALS && hidden > 0 {
        _ = writeln!(out, "  and {hidden} more; `--format json` has a longer list");
    }
    out
}

fn first_missed_cases(spec: &Spec, coverage: &Coverage) -> Vec<String> {
    // Tests that were selected for something else are not expected to reach every goal.
    if let Some(tally) = &coverage.tally {
        let examples = tally.examples.iter().take(SHOWN_GOALS);
        return examples.map(|example| format!("unresolved: {example}")).collect();
    }

    let not_reached =
        coverage.entries.iter().filter(|entry| entry.status == GoalStatus::NotReached);
    let mut lines = Vec::new();
    for entry in not_reached.take(SHOWN_GOALS) {
        let location = spec.sources.locate(entry.span);
        lines.push(format!("not reached: {} ({location})", entry.description));
    }
    lines
}

/// A test of a class or a data type, with a key for each of its annotations.
pub fn test_json(spec: &Spec, test: &Test) -> Json {
    let events: Vec<String> = match test {
        Test::Formula(test) => {
            let events = test.formula.all_events().into_iter();
            events.map(|event| test.event_text(spec, event, false)).collect()
        }
        Test::Equation(_) => Vec::new(),
    };
    let mut object = json!({
        "formula": test.formula_text(spec),
        "expected": test.expected(),
        "events": events,
        "origin": TestOrigin::New.name(),
    });

    if let Some(instance) = test.instance()
        && !instance.contexts.is_empty()
    {
        object["contexts"] =
            instance.contexts.iter().map(|context| spec.show_term(context)).collect();
    }

    // One test may serve several purposes, so those make a list.
    let mut purposes = Vec::new();
    for annotation in test.annotations().iter() {
        if annotation.as_purpose().is_some() {
            purposes.push(annotation.value());
        } else {
            let (key, value) = annotation.key_and_value();
            object[key] = json!(value);
        }
    }
    if !purposes.is_empty() {
        object["purposes"] = json!(purposes);
    }
    object
}

/// The JSON of `select`.
pub fn selection_json(spec: &Spec, selection: &Selection) -> Json {
    let uncovered = Uncovered::of(&selection.coverage);
    let increments: Vec<_> = selection
        .increments
        .iter()
        .map(|increment| IncrementRecord::with_dropped_tests(spec, increment))
        .collect();

    json!({
        "tests": selection.tests.iter().map(|test| test_json(spec, test)).collect::<Json>(),
        "infeasible": uncovered.infeasible,
        "unresolved": uncovered.unresolved,
        "coverage": CoverageRecord::of(spec, &selection.coverage),
        "hypotheses": hypotheses(selection),
        "increments": increments,
    })
}
