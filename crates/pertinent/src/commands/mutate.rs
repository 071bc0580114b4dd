//! `pertinent mutate` scores tests by how many *mutants* they notice. A mutant is the program with
//! one small change to its source. The score is the share of them that make a test fail.

mod equivalents;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use pertinent_program::{Mutant, OPERATORS};
use pertinent_report::{MutantStatus, MutationReport};
use pertinent_session::InputErrors;
use pertinent_session::campaign::Campaign;
use pertinent_session::source::SourceUnderTest;
use pertinent_session::testing::Shard;
use pertinent_spec::Spec;
use pertinent_syntax::Diagnostic;

use super::test::{seconds, shard};
use crate::destination::Replacing;
use crate::flags::source::chosen;
use crate::flags::trial::TrialFlags;
use crate::output::{CommandOutput, Format, Status};
use crate::progress::StandardError;
use equivalents::Equivalents;

/// The operator that changes access modifiers. It is left out by default, since a mutant of it that
/// compiles seldom behaves otherwise.
const ACCESS_MODIFIER_CHANGE: &str = "AMC";

#[derive(clap::Args)]
pub struct MutateArguments {
    /// Show the mutants that compile, and run no test
    #[arg(long)]
    list: bool,
    /// The kinds of change to make [default: all but AMC]
    #[arg(long, value_name = "all|A,B", value_delimiter = ',')]
    operators: Vec<String>,
    /// Try this many mutants at once [default: one for each processor]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    jobs: Option<u16>,
    /// Try only the Kth of N parts of the mutants
    #[arg(long, value_name = "K/N", value_parser = shard)]
    shard: Option<Shard>,
    /// When a call, or a run of --command, is taken to hang [default: from the time of the
    /// unmutated program]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// The least score that gives exit status 0
    #[arg(long, value_name = "0..1", default_value = "1", value_parser = fraction)]
    min_score: f64,
    /// Also write the JSON of mutation-testing-elements
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    #[command(flatten)]
    replacing: Replacing,
    /// Only mark mutants as equivalent, so that they no longer count
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    #[arg(conflicts_with_all = ["list", "shard", "report"])]
    equivalent: Vec<String>,
    #[command(flatten)]
    trial: TrialFlags,
}

fn fraction(text: &str) -> Result<f64, &'static str> {
    match text.parse() {
        Ok(number @ 0.0..=1.0) => Ok(number),
        _ => Err("expected a number from 0 to 1"),
    }
}

pub fn run(
    arguments: &MutateArguments,
    spec: &mut Spec,
    format: Format,
) -> Result<CommandOutput, InputErrors> {
    let started = Instant::now();
    let operators = arguments.operators()?;
    let source = arguments.trial.read_source(spec)?;
    let mutants = source.code.mutants(&source.extent, &operators);
    let equivalents = Equivalents::read(&source.project, &mut spec.sources)?;

    let mut diagnostics = source.warnings.clone();
    let mut remarks = String::new();
    let mut report = MutationReport {
        extent: &source.extent,
        language: source.target.language.name(),
        mutants: Vec::new(),
        seconds: 0.0,
        marking: arguments.command_for_marking(),
    };
    if arguments.only_marks() {
        for mutant in equivalents::named(&mutants, &arguments.equivalent)? {
            report.mutants.push((mutant, equivalents::MARKED));
        }
        remarks = equivalents.add(&report)?;
    } else {
        let chosen = arguments.shard.unwrap_or(Shard::WHOLE).of(&mutants);
        let statuses = try_mutants(arguments, &source, spec, &chosen, &mut diagnostics)?;
        for (mutant, status) in chosen.into_iter().zip(statuses) {
            report.mutants.push((mutant, equivalents.review(mutant, status, &mut diagnostics)));
        }
    }
    report.seconds = started.elapsed().as_secs_f64();

    if let Some(path) = &arguments.report {
        let json = format!("{}\n", report.elements());
        arguments.replacing.destination(path).write(&spec.sources, &json)?;
    }
    let text = || if arguments.only_marks() { String::new() } else { report.text() };
    let result = format.choose(|| report.json(), text);
    Ok(CommandOutput { status: arguments.status(&report), result, diagnostics, remarks })
}

/// Runs the tests on each mutant, or with `--list` only compiles it.
fn try_mutants(
    arguments: &MutateArguments,
    source: &SourceUnderTest,
    spec: &mut Spec,
    mutants: &[&Mutant],
    warnings: &mut Vec<Diagnostic>,
) -> Result<Vec<MutantStatus>, InputErrors> {
    let runs_tests = !arguments.list;
    let loaded = if runs_tests { arguments.trial.load(source, spec, &[])? } else { None };
    if let Some(path) = &arguments.report {
        arguments.replacing.destination(path).check(&spec.sources)?;
    }
    let tests = if runs_tests {
        arguments.trial.tests(source, loaded.as_ref(), spec, &[])?
    } else {
        arguments.trial.no_tests(source)?
    };

    let jobs = match arguments.jobs {
        Some(jobs) => usize::from(jobs),
        None => std::thread::available_parallelism().map_or(1, usize::from),
    };
    let progress = &StandardError::new();
    let campaign =
        Campaign { source, tests: &tests, runs_tests, timeout: arguments.timeout, progress };
    Ok(campaign.run(mutants, jobs, warnings)?)
}

impl MutateArguments {
    /// Is the command only to mark mutants as equivalent?
    fn only_marks(&self) -> bool {
        !self.equivalent.is_empty()
    }

    fn operators(&self) -> Result<Vec<&'static str>, Diagnostic> {
        if !self.operators.is_empty() {
            return chosen("--operators", &self.operators, &OPERATORS);
        }
        let mut operators: Vec<&str> = OPERATORS.iter().map(|(name, _)| *name).collect();
        // A mutant that is to be marked may be of any operator.
        if !self.only_marks() {
            operators.retain(|&name| name != ACCESS_MODIFIER_CHANGE);
        }
        Ok(operators)
    }

    /// The command that marks a mutant of the same source as equivalent, up to its identifier.
    fn command_for_marking(&self) -> String {
        let project = self.trial.tests.path_word();
        format!("pertinent mutate{project}{} --equivalent", self.trial.source.words())
    }

    fn status(&self, report: &MutationReport) -> Status {
        if let Some(score) = report.score() {
            return if score < self.min_score { Status::Fault } else { Status::Pass };
        }
        // A shard may rightly have no mutant that compiles. A whole run with none shows nothing.
        let is_whole_run = !self.list && !self.only_marks() && self.shard.is_none();
        let none_compiles =
            report.mutants.iter().all(|(_, status)| *status == MutantStatus::CompileError);
        if is_whole_run && none_compiles { Status::Undecided } else { Status::Pass }
    }
}
