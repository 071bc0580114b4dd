//! `pertinent mutate`

mod equivalents;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use pertinent_program::{Mutant, OPERATORS};
use pertinent_report::{Fate, MutationReport};
use pertinent_session::Refusal;
use pertinent_session::campaign::Campaign;
use pertinent_session::files::quoted;
use pertinent_spec::Spec;

use super::test::{seconds, shard};
use crate::destination::Replacing;
use crate::flags::source::chosen;
use crate::flags::trial::TrialFlags;
use crate::output::{Format, Outcome, Printed, Status};
use crate::progress::StandardError;
use equivalents::Equivalents;

#[derive(clap::Args)]
pub struct Arguments {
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
    shard: Option<(usize, usize)>,
    /// When a call, or a run of --command, is taken to hang [default: from the time of the unmutated program]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// The least score that gives exit status 0
    #[arg(long, value_name = "0..1", default_value = "1", value_parser = share)]
    min_score: f64,
    /// Also write the JSON of mutation-testing-elements
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    #[command(flatten)]
    replacing: Replacing,
    /// Only mark mutants as equivalent, so that they no longer count
    #[arg(long, value_name = "ID", value_delimiter = ',', conflicts_with_all = ["list", "shard", "report"])]
    equivalent: Vec<String>,
    #[command(flatten)]
    trial: TrialFlags,
}

fn share(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|share| (0.0..=1.0).contains(share))
        .ok_or("expected a number from 0 to 1")
}

pub fn run(arguments: &Arguments, spec: &mut Spec, format: Format) -> Result<Outcome, Refusal> {
    let (started, mut operators) =
        (Instant::now(), chosen("--operators", &arguments.operators, &OPERATORS)?);
    if operators.is_empty() {
        operators.extend(
            OPERATORS
                .iter()
                .map(|(name, _)| *name)
                .filter(|name| *name != "AMC" || !arguments.equivalent.is_empty()),
        );
    }
    let subject = arguments.trial.subject(spec)?;
    let (all, equivalents) = (
        subject.code.mutants(&subject.extent, &operators),
        Equivalents::read(&subject.project, &mut spec.sources)?,
    );
    let (path, (part, parts)) = (&arguments.trial.tests.path, arguments.shard.unwrap_or((1, 1)));
    let mutants: Vec<&Mutant> = all.iter().skip(part - 1).step_by(parts).collect();
    let project = if path == Path::new(".") { String::new() } else { format!(" {}", quoted(path)) };
    let marking =
        format!("pertinent mutate{project}{} --equivalent", arguments.trial.source.flags());
    let mut report = MutationReport {
        extent: &subject.extent,
        language: subject.target.language.name(),
        mutants: Vec::new(),
        seconds: 0.0,
        marking,
    };
    let mut diagnostics = subject.warnings.clone();
    let (mut remarks, runs) = (String::new(), !arguments.list && arguments.equivalent.is_empty());
    if arguments.equivalent.is_empty() {
        let loaded = if runs { arguments.trial.load(&subject, spec, &[])? } else { None };
        if let Some(path) = &arguments.report {
            arguments.replacing.destination(path).check(&spec.sources)?;
        }
        let tests = arguments.trial.tests(&subject, loaded.as_ref(), spec, &[], runs)?;
        let jobs = arguments.jobs.map_or_else(
            || std::thread::available_parallelism().map_or(1, usize::from),
            usize::from,
        );
        let progress = StandardError::new();
        let campaign = Campaign {
            subject: &subject,
            tests: &tests,
            runs,
            timeout: arguments.timeout,
            progress: &progress,
        };
        let fates = campaign.run(&mutants, jobs, &mut diagnostics)?;
        report.mutants = mutants
            .into_iter()
            .zip(fates)
            .map(|(mutant, fate)| (mutant, equivalents.review(mutant, fate, &mut diagnostics)))
            .collect();
    } else {
        report.mutants = equivalents::named(&all, &arguments.equivalent)?
            .into_iter()
            .map(|mutant| (mutant, equivalents::MARKED))
            .collect();
        remarks = equivalents.add(&report)?;
    }
    report.seconds = started.elapsed().as_secs_f64();
    if let Some(path) = &arguments.report {
        arguments
            .replacing
            .destination(path)
            .write(&spec.sources, &format!("{}\n", report.elements()))?;
    }
    let status = match report.score() {
        Some(score) if score < arguments.min_score => Status::Fault,
        None if runs
            && arguments.shard.is_none()
            && report.mutants.iter().all(|(_, fate)| *fate == Fate::CompileError) =>
        {
            Status::Undecided
        }
        _ => Status::Pass,
    };
    let result = match format {
        Format::Json => Printed::Json(report.json()),
        Format::Text => Printed::Text(if arguments.equivalent.is_empty() {
            report.text()
        } else {
            String::new()
        }),
    };
    Ok(Outcome { status, result, diagnostics, remarks })
}
