//! `pertinent sim` steps through a specification at a prompt, with no program. This module reads
//! the lines and saves the steps, and [`Simulation`] answers each command.

mod input;
mod simulation;

use std::io::{BufRead, IsTerminal, Write};
use std::path::{Path, PathBuf};

use pertinent_report::provenance::WRITTEN;
use pertinent_report::{render, suite_text};
use pertinent_semantics::FormulaTest;
use pertinent_session::InputErrors;
use pertinent_session::files::{self, shown};
use pertinent_session::project::Project;
use pertinent_spec::Spec;
use pertinent_syntax::Diagnostic;

use crate::destination::Destination;
use crate::output::{self, CommandOutput, Format, Printed, Status, bad_input};
use simulation::Simulation;

const HELP: &str = "  o.method(1, 2)   make a call; leave out its results, or write _ for one
  why o.method(1)  say whether it can happen, and if not why not, without making it
  state            show the tokens, and the calls that can happen
  way N            take the Nth outcome of the last call
  undo             take back the last call
  steps            list the calls so far
  save FILE        add them to a suite, as a test
  quit
";

#[derive(clap::Args)]
#[command(after_help = format!("At the prompt:\n{HELP}"))]
pub struct SimArguments {
    /// A folder, a pertinent.toml or one specification file
    #[arg(default_value = ".")]
    pub path: PathBuf,
    /// The class of objects whose class is not written
    #[arg(long, value_name = "CLASS")]
    focus: Vec<String>,
}

pub fn run(
    arguments: &SimArguments,
    spec: &mut Spec,
    format: Format,
) -> Result<CommandOutput, InputErrors> {
    if format == Format::Json {
        let help = "`eval` gives the truth of a formula";
        return Err(bad_input("`sim` is a dialogue, and has no JSON", help).into());
    }
    let project = Project::load(&arguments.path, spec, true)?;
    let mut simulation = Simulation::start(&project, spec, &arguments.focus)?;

    let is_interactive = std::io::stdin().is_terminal();
    let mut has_mistakes = false;
    // The dialogue simply ends when its output is closed.
    _ = converse(&mut simulation, spec, is_interactive, &mut has_mistakes);

    // At a terminal, a mistake is only reported. In a script, it also sets the exit status.
    let status = if has_mistakes && !is_interactive { Status::Error } else { Status::Pass };
    Ok(CommandOutput {
        status,
        result: Printed::nothing(),
        diagnostics: Vec::new(),
        remarks: String::new(),
    })
}

/// Answers each line of standard input, until that ends or the user quits.
fn converse(
    simulation: &mut Simulation,
    spec: &mut Spec,
    is_interactive: bool,
    has_mistakes: &mut bool,
) -> std::io::Result<()> {
    let mut out = std::io::stdout();
    write!(out, "{}", simulation.state(spec))?;
    if is_interactive {
        writeln!(out, "`help` lists the commands")?;
    }

    let mut lines = std::io::stdin().lock().split(b'\n');
    loop {
        if is_interactive {
            write!(out, "> ")?;
        }
        out.flush()?;
        let Some(Ok(bytes)) = lines.next() else { return Ok(()) };
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        let line = text.trim();
        if ["quit", "exit", "q"].contains(&line) {
            return Ok(());
        }
        if line.is_empty() || line.starts_with(";;") {
            continue;
        }

        // The lines of a script are echoed, so that its output reads as a session at the prompt.
        if !is_interactive {
            writeln!(out, "> {line}")?;
        }
        match answer(simulation, spec, line) {
            Ok(text) => write!(out, "{text}")?,
            Err(error) => {
                *has_mistakes = true;
                let mut errors = std::io::stderr();
                let text = render(&spec.sources, &error, output::style(&errors));
                _ = writeln!(errors, "{text}");
            }
        }
    }
}

/// Carries out one line, and returns what to print.
fn answer(simulation: &mut Simulation, spec: &mut Spec, line: &str) -> Result<String, Diagnostic> {
    let (word, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    match (word.to_lowercase().as_str(), rest.trim()) {
        ("help" | "?", "") => Ok(HELP.to_owned()),
        ("state", "") => Ok(simulation.state(spec)),
        ("steps", "") => Ok(simulation.steps(spec)),
        ("undo", "") => simulation.undo(spec),
        ("way", number) => simulation.take_way(spec, number.parse().unwrap_or(0)),
        ("save", path) => save(simulation, spec, Path::new(path.trim_matches(['"', '\'']))),
        ("why", call) => simulation.why(spec, call),
        _ if line.contains('.') => simulation.call(spec, line),
        _ => Err(bad_input(
            format!("`{line}` is no call and no command"),
            "a call is written `object.method(arguments)`; `help` lists the commands",
        )),
    }
}

/// Adds the steps so far to a suite, as one test. The suite need not exist yet.
fn save(simulation: &Simulation, spec: &Spec, path: &Path) -> Result<String, Diagnostic> {
    if !files::has_extension(path, "hml") {
        return Err(bad_input("the name of a suite ends in `.hml`", "write `save steps.hml`"));
    }
    let test = simulation.test(spec)?;

    // Whatever the file holds is kept, so its extension is all that guards it.
    let destination = Destination::edited(path);
    destination.check(&spec.sources)?;
    if !files::link_target(path).is_ok_and(|target| files::has_extension(&target, "hml")) {
        let message = format!("`{}` is a link to a file that is no suite", shown(path));
        return Err(bad_input(message, "save to another file"));
    }

    let text = with_test_added(&text_of_suite(path)?, spec, test);
    destination.write(&spec.sources, &text)?;
    Ok(format!("saved a test in {}\n", shown(path)))
}

/// The text of a suite exactly as it is stored, which is empty if there is no such file yet.
fn text_of_suite(path: &Path) -> Result<String, Diagnostic> {
    if !path.is_file() {
        return Ok(String::new());
    }
    std::fs::read_to_string(path).map_err(|error| {
        let message = format!("cannot add to `{}`: {error}", shown(path));
        bad_input(message, "save to another file, or to a suite in UTF-8")
    })
}

fn with_test_added(suite: &str, spec: &Spec, test: FormulaTest) -> String {
    if suite.trim().is_empty() {
        return format!(";; {WRITTEN}\n{}", suite_text(spec, &[test.into()]));
    }
    let line_end = if suite.contains("\r\n") { "\r\n" } else { "\n" };
    let line = format!("{}, {}", test.formula_text(spec), test.expected);
    format!("{}{line_end}{line}{line_end}", suite.trim_end())
}
