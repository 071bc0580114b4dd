//! `pertinent select` on a transition system, and the tests that `test` runs when it is given no suite.

use std::io::Write;

use pertinent_reactive::case;
use pertinent_reactive::cover::{Cover, Criterion, cover};
use pertinent_report::reactive::{Annotated, tests_json};
use pertinent_report::{SuiteWriter, counted, coverage_text};
use pertinent_select::{Selection, Tally};
use pertinent_session::Refusal;
use pertinent_session::files::has_extension;
use pertinent_session::reactive::Chosen;
use pertinent_spec::Spec;
use pertinent_syntax::suite::{Annotation, HYPOTHESIS, StatedHypothesis};
use pertinent_syntax::{Code, Diagnostic, Sources};

use super::Loaded;
use crate::commands::select::Arguments;
use crate::flags::Flags;
use crate::flags::reactive::Aim;
use crate::output::{Format, Outcome, Printed, Status};

#[derive(Default)]
pub struct Selected {
    pub tests: Vec<Chosen>,
    /// The coverage and the hypotheses.
    pub account: Selection,
    pub seed: u64,
    /// The plan of the tests, if they are for a criterion.
    pub cover: Option<Cover>,
    /// Warnings, and the purposes that have no test.
    pub diagnostics: Vec<Diagnostic>,
}

impl Selected {
    pub fn new(
        loaded: &Loaded,
        flags: &Flags,
        sources: &mut Sources,
    ) -> Result<Selected, Diagnostic> {
        let mut diagnostics = loaded.project.warnings.clone();
        let (aim, seed) = flags.aim(&loaded.project, sources, &mut diagnostics)?;
        let (synthesiser, mut tests, mut account) =
            (loaded.synthesiser(), Vec::new(), Selection::default());
        let mut plan = None;
        let tally = match aim {
            Aim::Purposes(purposes, way) => {
                let mut tally = Tally { what: "purposes", ..Tally::default() };
                for purpose in purposes {
                    synthesiser.review(&purpose, &mut diagnostics)?;
                    match synthesiser.test(&purpose, way, seed).found(&purpose) {
                        Ok(test) => {
                            let annotations = vec![Annotation::Purpose(purpose.name.clone())];
                            tests.push(Chosen {
                                test: Annotated { test, annotations },
                                purpose: Some(purpose),
                            });
                        }
                        Err(why) => {
                            *(if why.is_error() {
                                &mut tally.infeasible
                            } else {
                                &mut tally.unresolved
                            }) += 1;
                            diagnostics.push(why);
                        }
                    }
                }
                Tally { covered: tests.len(), ..tally }
            }
            Aim::Cover(criterion) => {
                let cover = plan.insert(cover(&loaded.system, criterion, synthesiser.budget));
                let what = match criterion {
                    Criterion::States => "states",
                    Criterion::Switch(0) => "transitions",
                    Criterion::Switch(_) => "sequences",
                };
                let text = format!("a fault shows whichever way one of the {what} is reached");
                account.hypotheses.push(StatedHypothesis { kind: None, text });
                tests.extend(cover.tours.drain(..).map(|tour| {
                    let annotations =
                        vec![Annotation::Goal(what.to_owned()), Annotation::Purpose(tour.purpose)];
                    Chosen { test: Annotated { test: tour.test, annotations }, purpose: None }
                }));
                let examples = (cover.unresolved > 0)
                    .then(|| "the tours reached their bound; `--max-states` raises it".to_owned());
                Tally {
                    what,
                    covered: cover.planned,
                    infeasible: cover.infeasible,
                    unresolved: cover.unresolved,
                    examples: Vec::from_iter(examples),
                }
            }
        };
        account.coverage.tally = Some(tally);
        Ok(Selected { tests, account, seed, cover: plan, diagnostics })
    }

    fn write_suite(&self, spec: &Spec, out: &mut dyn Write) -> std::io::Result<()> {
        let hypotheses =
            self.account.hypotheses.iter().map(|hypothesis| (HYPOTHESIS, hypothesis.to_string()));
        let mut writer = SuiteWriter::new(
            spec,
            out,
            [("seed", self.seed.to_string())].into_iter().chain(hypotheses).collect(),
        );
        self.tests.iter().try_for_each(|chosen| writer.trace(&chosen.test))?;
        writer.finish(&self.account.coverage).map(|_| ())
    }
}

pub fn run(
    loaded: &Loaded,
    arguments: &Arguments,
    spec: &mut Spec,
    format: Format,
) -> Result<Outcome, Refusal> {
    let output = arguments.output.as_deref();
    if let Some(path) = output {
        arguments.replacing.destination(path).check(&spec.sources)?;
    }
    let selected = Selected::new(loaded, &arguments.flags, &mut spec.sources)?;
    let tests = || selected.tests.iter().map(|chosen| &chosen.test);
    let is_graph = tests().any(|own| own.test.is_complete);
    let as_case =
        output.map_or(is_graph && format == Format::Text, |path| has_extension(path, "aut"));
    let refused = |message: String, help: &str| {
        Err(Diagnostic::new(Code::Input, None, message).help(help).into())
    };
    let mut written = Vec::new();
    match (&selected.tests[..], output) {
        ([], _) => {}
        ([only], _) if as_case => {
            _ = case::write(&loaded.synthesiser().completed(only.test.test.clone())?, &mut written)
        }
        (several, _) if as_case => {
            let message = format!("an `.aut` file holds one test, and there are {}", several.len());
            return refused(message, "give one purpose, or write traces to an `.hml` file");
        }
        (_, Some(_)) if is_graph => {
            return refused(
                "a suite file cannot hold a graph".to_owned(),
                "write it to an `.aut` file",
            );
        }
        (_, None) if format == Format::Json => {}
        _ => _ = selected.write_suite(spec, &mut written),
    }
    let mut text = String::from_utf8(written).unwrap_or_default();
    if let Some(path) = output.filter(|_| !text.is_empty()) {
        arguments.replacing.destination(path).write(&spec.sources, &std::mem::take(&mut text))?;
    }
    let result = if format == Format::Json {
        Printed::Json(tests_json(spec, &selected.account, tests()))
    } else {
        Printed::Text(text)
    };
    let events =
        tests().flat_map(|own| own.test.nodes().map(|node| own.test.steps(node).len())).sum();
    let account = coverage_text(spec, &selected.account.coverage);
    let remarks = format!(
        "{}, {}\n{account}",
        counted(selected.tests.len(), "test"),
        counted(events, "event")
    );
    let status = (if selected.tests.is_empty() { Status::Undecided } else { Status::Pass })
        .considering(&selected.diagnostics);
    Ok(Outcome { status, result, diagnostics: selected.diagnostics, remarks })
}
