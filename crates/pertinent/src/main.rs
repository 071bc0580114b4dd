//! The command line of `pertinent`: flags, printing, signals and output files.
//!
//! Each command is a module of [`commands`], with its flags and a function `run`. The work itself
//! is in the crate `session`. If the specification is a transition system, [`reactive`] runs the
//! command instead.

mod commands;
mod destination;
mod exploring;
mod flags;
mod logging;
mod output;
mod progress;
mod reactive;
mod signals;

use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use pertinent_session::{InputErrors, STACK};
use pertinent_spec::Spec;

use output::{CommandOutput, Format, Status, bad_input};
use reactive::LoadedSystem;

/// Rewriting makes and frees many small values, which this does a good deal faster than the
/// system's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Selects tests for a stateful class from its specification, and runs them on the real code.
#[derive(Parser)]
#[command(
    version,
    after_help = "Exit status: 0 pass, 1 a fault was found, 2 bad input or set-up, 3 undecided."
)]
struct CommandLine {
    #[command(subcommand)]
    command: Command,
    /// How to print the result
    #[arg(long, global = true, value_enum, default_value_t = Format::Text)]
    format: Format,
    #[command(flatten)]
    system: reactive::SystemFlags,
}

#[derive(Subcommand)]
enum Command {
    /// Test a class that has no specification, by running it with invented arguments
    Explore(commands::explore::ExploreArguments),
    /// Write pertinent.toml and a skeleton of a specification, after running a class with invented
    /// arguments
    Init(commands::init::InitArguments),
    /// Read, type-check and review a specification, and show what was inferred
    Check(commands::check::CheckArguments),
    /// Print the value of a term, or the truth of a formula
    Eval(commands::eval::EvalArguments),
    /// Step through a specification at a prompt
    Sim(commands::sim::SimArguments),
    /// Draw a class as a net, or the states that it can reach
    Graph(commands::graph::GraphArguments),
    /// Select a suite of tests
    Select(commands::select::SelectArguments),
    /// Select or load a suite, and run it on the program
    Test(commands::test::TestArguments),
    /// Write plain tests for the program's own test runner
    Export(commands::export::ExportArguments),
    /// Score a suite by how many small changes to a Python or Java program it notices
    Mutate(commands::mutate::MutateArguments),
    /// Show which data flows, couplings, throws and handlers of Python or Java a suite does not
    /// reach
    Coverage(commands::coverage::CoverageArguments),
    /// Find faults of inheritance in Python or Java source, and list its couplings
    Analyze(commands::analyze::AnalyzeArguments),
    /// Show what a class keeps, modifies, adds and removes of its parent
    Diff(commands::diff::DiffArguments),
    /// Verify, search or minimize a stored suite
    Suite(commands::suite::SuiteArguments),
    /// List test purposes that together meet a coverage criterion
    Purposes(commands::purposes::PurposesArguments),
    /// Print the script that completes commands and flags in a shell
    Completions { shell: clap_complete::Shell },
}

impl Command {
    /// The path of the project that the command works on, if it needs a specification.
    fn path(&self) -> Option<&Path> {
        Some(match self {
            Command::Explore(_) | Command::Init(_) | Command::Completions { .. } => return None,
            Command::Mutate(_) | Command::Coverage(_) | Command::Analyze(_) => return None,
            Command::Check(arguments) => &arguments.path,
            Command::Diff(arguments) => &arguments.path,
            Command::Sim(arguments) => &arguments.path,
            Command::Graph(arguments) => &arguments.path,
            Command::Eval(arguments) => &arguments.path,
            Command::Select(arguments) => &arguments.path,
            Command::Export(arguments) => &arguments.tests.path,
            Command::Suite(arguments) => arguments.path(),
            Command::Purposes(arguments) => &arguments.path,
            Command::Test(arguments) => &arguments.tests.path,
        })
    }
}

fn dispatch(line: &CommandLine, spec: &mut Spec) -> Result<CommandOutput, InputErrors> {
    if let Some(path) = line.command.path()
        && let Some(loaded) = LoadedSystem::find(path, &line.system, &mut spec.sources)?
    {
        return run_on_system(&line.command, loaded, spec, line.format);
    }
    line.system.refuse()?;
    run_on_classes(&line.command, spec, line.format)
}

/// Runs a command whose specification is a transition system.
fn run_on_system(
    command: &Command,
    loaded: LoadedSystem,
    spec: &mut Spec,
    format: Format,
) -> Result<CommandOutput, InputErrors> {
    match command {
        Command::Check(_) => Ok(reactive::check::run(loaded, &spec.sources, format)),
        Command::Select(arguments) => reactive::select::run(&loaded, arguments, spec, format),
        Command::Test(arguments) => reactive::test::run(&loaded, arguments, spec, format),
        Command::Suite(arguments) => {
            commands::suite::systems::run(&loaded, arguments, &mut spec.sources, format)
        }
        Command::Purposes(arguments) => {
            commands::purposes::run_on_system(&loaded, arguments, &spec.sources, format)
        }
        Command::Graph(arguments) => {
            commands::graph::run_on_system(&loaded, arguments, spec, format)
        }
        _ => Err(loaded.unsuited(&spec.sources)),
    }
}

/// Runs a command on classes and data types, or one that needs no specification.
fn run_on_classes(
    command: &Command,
    spec: &mut Spec,
    format: Format,
) -> Result<CommandOutput, InputErrors> {
    match command {
        Command::Explore(arguments) => commands::explore::run(arguments, &mut spec.sources, format),
        Command::Init(arguments) => commands::init::run(arguments, &mut spec.sources, format),
        Command::Check(arguments) => commands::check::run(arguments, spec, format),
        Command::Mutate(arguments) => commands::mutate::run(arguments, spec, format),
        Command::Coverage(arguments) => commands::coverage::run(arguments, spec, format),
        Command::Analyze(arguments) => commands::analyze::run(arguments, &mut spec.sources, format),
        Command::Diff(arguments) => commands::diff::run(arguments, spec, format),
        Command::Sim(arguments) => commands::sim::run(arguments, spec, format),
        Command::Graph(arguments) => commands::graph::run(arguments, spec, format),
        Command::Completions { shell } => Ok(completions(*shell, format)),
        Command::Eval(arguments) => commands::eval::run(arguments, spec, format),
        Command::Select(arguments) => commands::select::run(arguments, spec, format),
        Command::Export(arguments) => commands::export::run(arguments, spec, format),
        Command::Suite(arguments) => commands::suite::run(arguments, spec, format),
        Command::Purposes(arguments) => commands::purposes::run(arguments, spec, format),
        Command::Test(arguments) => commands::test::run(arguments, spec, format),
    }
}

fn completions(shell: clap_complete::Shell, format: Format) -> CommandOutput {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut CommandLine::command(), "pertinent", &mut script);
    let script = String::from_utf8_lossy(&script).into_owned();
    let result = format.choose(|| serde_json::json!({ "script": script }), || script.clone());
    CommandOutput { status: Status::Pass, result, diagnostics: Vec::new(), remarks: String::new() }
}

fn run() -> Status {
    let arguments = match CommandLine::try_parse() {
        Ok(arguments) => arguments,
        Err(error) => return usage(&error),
    };
    // The specification outlives the command, since every diagnostic points into its sources.
    let mut spec = Spec::default();
    let outcome = match logging::start() {
        Ok(()) => dispatch(&arguments, &mut spec),
        Err(error) => Err(error.into()),
    };
    outcome.unwrap_or_else(CommandOutput::from).print(&spec.sources, arguments.format)
}

/// Prints the help, the version or the error that clap has come to. A command line that cannot be
/// read still gets JSON if it asked for JSON.
fn usage(error: &clap::Error) -> Status {
    let words: Vec<_> = std::env::args_os().collect();
    let asks_for_json = words.iter().any(|word| word == "--format=json")
        || words.windows(2).any(|pair| pair[0] == "--format" && pair[1] == "json");
    if error.use_stderr() && asks_for_json {
        let message = error.to_string();
        let first_line = message.lines().next().unwrap_or_default().trim_start_matches("error: ");
        let diagnostic = bad_input(first_line, "see `pertinent --help`");
        return CommandOutput::from(InputErrors::from(diagnostic))
            .print(&Default::default(), Format::Json);
    }
    _ = error.print();
    if error.use_stderr() { Status::Error } else { Status::Pass }
}

fn main() -> ExitCode {
    // This executable is also the supervisor of each contained program.
    if let Some(status) = pertinent_drive::supervise_if_asked() {
        return status;
    }

    // The main thread's stack is too small for deep terms, but will do if no larger one can be had.
    let status = match std::thread::Builder::new().stack_size(STACK).spawn(run) {
        Ok(worker) => worker.join().unwrap_or(Status::Error),
        Err(_) => run(),
    };
    ExitCode::from(status as u8)
}
