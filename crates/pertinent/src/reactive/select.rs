//! `pertinent select` on a transition system, and the tests that `test` runs when it is given no
//! suite.
//!
//! A test is a *trace*, which a suite file can hold, or a complete *graph* of all the ways to meet
//! a purpose, which only an `.aut` file can.

use std::path::Path;

use pertinent_purpose::{Purpose, Way};
use pertinent_reactive::cover::{Cover, TourCriterion, cover};
use pertinent_reactive::{GraphTest, Synthesiser, case};
use pertinent_report::reactive::{AnnotatedTest, tests_json};
use pertinent_report::{SuiteWriter, counted, coverage_text};
use pertinent_select::{Selection, Tally};
use pertinent_session::InputErrors;
use pertinent_session::files::has_extension;
use pertinent_session::reactive::ChosenTest;
use pertinent_spec::Spec;
use pertinent_syntax::suite::{Annotation, StatedHypothesis};
use pertinent_syntax::{Diagnostic, Sources};

use super::LoadedSystem;
use crate::commands::select::{SelectArguments, suite_header};
use crate::flags::SelectionFlags;
use crate::flags::reactive::SystemSelection;
use crate::output::{CommandOutput, Format, Status, bad_input};

#[derive(Default)]
pub struct SystemTests {
    pub tests: Vec<ChosenTest>,
    /// The coverage and the hypotheses. It holds no tests.
    pub account: Selection,
    pub seed: u64,
    /// The plan of the tests, if they are for a criterion.
    pub cover: Option<Cover>,
    /// The warnings, and the errors for the purposes that have no test.
    pub diagnostics: Vec<Diagnostic>,
}

impl SystemTests {
    pub fn select(
        loaded: &LoadedSystem,
        flags: &SelectionFlags,
        sources: &mut Sources,
    ) -> Result<SystemTests, Diagnostic> {
        let mut diagnostics = loaded.project.warnings.clone();
        let (selection, seed) = flags.for_system(&loaded.project, sources, &mut diagnostics)?;
        let mut selected = SystemTests { seed, diagnostics, ..SystemTests::default() };
        match selection {
            SystemSelection::Purposes(purposes, way) => {
                selected.add_for_purposes(loaded.synthesiser(), purposes, way)?;
            }
            SystemSelection::Cover(criterion) => {
                selected.add_tours(loaded.synthesiser(), criterion)
            }
        }
        Ok(selected)
    }

    fn add_for_purposes(
        &mut self,
        synthesiser: Synthesiser,
        purposes: Vec<Purpose>,
        way: Way,
    ) -> Result<(), Diagnostic> {
        let mut tally = Tally { what: "purposes", ..Tally::default() };
        for purpose in purposes {
            synthesiser.review(&purpose, &mut self.diagnostics)?;
            match synthesiser.test(&purpose, way, self.seed).found(&purpose) {
                Ok(test) => {
                    let annotations = vec![Annotation::Purpose(purpose.name.clone())];
                    let test = AnnotatedTest { test, annotations };
                    self.tests.push(ChosenTest { test, purpose: Some(purpose) });
                    tally.covered += 1;
                }
                Err(inconsistent) if inconsistent.is_error() => {
                    self.diagnostics.push(inconsistent);
                    tally.infeasible += 1;
                }
                Err(undecided) => {
                    self.diagnostics.push(undecided);
                    tally.unresolved += 1;
                }
            }
        }
        self.account.coverage.tally = Some(tally);
        Ok(())
    }

    fn add_tours(&mut self, synthesiser: Synthesiser, criterion: TourCriterion) {
        let mut cover = cover(synthesiser.system, criterion, synthesiser.budget);
        let what = match criterion {
            TourCriterion::States => "states",
            TourCriterion::Switch(0) => "transitions",
            TourCriterion::Switch(_) => "sequences",
        };
        for tour in cover.tours.drain(..) {
            let annotations =
                vec![Annotation::Goal(what.to_owned()), Annotation::Purpose(tour.purpose)];
            let test = AnnotatedTest { test: tour.test, annotations };
            self.tests.push(ChosenTest { test, purpose: None });
        }

        let text = format!("a fault shows whichever way one of the {what} is reached");
        self.account.hypotheses.push(StatedHypothesis { kind: None, text });
        let mut examples = Vec::new();
        if cover.unresolved > 0 {
            examples.push("the tours reached their bound; `--max-states` raises it".to_owned());
        }
        let Cover { planned, infeasible, unresolved, .. } = cover;
        self.account.coverage.tally =
            Some(Tally { what, covered: planned, infeasible, unresolved, examples });
        self.cover = Some(cover);
    }

    fn annotated(&self) -> impl Iterator<Item = &AnnotatedTest> {
        self.tests.iter().map(|chosen| &chosen.test)
    }

    /// The text for the output file or for standard output. It is empty if there is none to write.
    fn text(
        &self,
        synthesiser: Synthesiser,
        spec: &Spec,
        output: Option<&Path>,
        format: Format,
    ) -> Result<String, Diagnostic> {
        if self.tests.is_empty() || (output.is_none() && format == Format::Json) {
            return Ok(String::new());
        }
        let has_graph = self.annotated().any(|annotated| annotated.test.is_complete);
        let wants_test_case = match output {
            Some(path) => has_extension(path, "aut"),
            None => has_graph,
        };

        // Writing to memory cannot fail.
        let mut bytes = Vec::new();
        if wants_test_case {
            let [only] = &self.tests[..] else {
                let message =
                    format!("an `.aut` file holds one test, and there are {}", self.tests.len());
                return Err(bad_input(
                    message,
                    "give one purpose, or write traces to an `.hml` file",
                ));
            };
            _ = case::write(&synthesiser.completed(only.test.test.clone())?, &mut bytes);
        } else if has_graph {
            return Err(bad_input(
                "a suite file cannot hold a graph",
                "write it to an `.aut` file",
            ));
        } else {
            _ = self.write_suite(spec, &mut bytes);
        }
        Ok(String::from_utf8(bytes).unwrap_or_default())
    }

    fn write_suite(&self, spec: &Spec, out: &mut Vec<u8>) -> std::io::Result<()> {
        let mut writer =
            SuiteWriter::new(spec, out, suite_header(self.seed, &self.account.hypotheses));
        for annotated in self.annotated() {
            writer.trace(annotated)?;
        }
        writer.finish(&self.account.coverage)?;
        Ok(())
    }
}

fn event_count(test: &GraphTest) -> usize {
    test.nodes().map(|node| test.steps(node).len()).sum()
}

pub fn run(
    loaded: &LoadedSystem,
    arguments: &SelectArguments,
    spec: &mut Spec,
    format: Format,
) -> Result<CommandOutput, InputErrors> {
    let output = arguments.output.as_deref();
    let destination = output.map(|path| arguments.replacing.destination(path));
    if let Some(destination) = destination {
        destination.check(&spec.sources)?;
    }

    let selected = SystemTests::select(loaded, &arguments.selection, &mut spec.sources)?;
    let mut text = selected.text(loaded.synthesiser(), spec, output, format)?;
    if let Some(destination) = destination
        && !text.is_empty()
    {
        destination.write(&spec.sources, &text)?;
        text.clear();
    }

    let result =
        format.choose(|| tests_json(spec, &selected.account, selected.annotated()), || text);
    let events = selected.annotated().map(|annotated| event_count(&annotated.test)).sum();
    let remarks = format!(
        "{}, {}\n{}",
        counted(selected.tests.len(), "test"),
        counted(events, "event"),
        coverage_text(spec, &selected.account.coverage)
    );
    let status = if selected.tests.is_empty() { Status::Undecided } else { Status::Pass };
    let status = status.considering(&selected.diagnostics);
    Ok(CommandOutput { status, result, diagnostics: selected.diagnostics, remarks })
}
