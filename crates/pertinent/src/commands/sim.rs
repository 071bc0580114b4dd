//! `pertinent sim`

mod simulation;

use std::io::{BufRead, IsTerminal, Write};
use std::path::{Path, PathBuf};

use pertinent_report::provenance::WRITTEN;
use pertinent_report::render;
use pertinent_session::Refusal;
use pertinent_session::files::{self, shown};
use pertinent_session::project::Project;
use pertinent_spec::Spec;
use pertinent_syntax::{Code, Diagnostic};

use crate::destination::Destination;
use crate::output::{self, Format, Outcome, Printed, Status};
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
pub struct Arguments {
    /// A folder, a pertinent.toml or one specification file
    #[arg(default_value = ".")]
    pub path: PathBuf,
    /// The class of objects whose class is not written
    #[arg(long, value_name = "CLASS")]
    focus: Vec<String>,
}

/// Adds a test to a suite, which need not exist yet.
fn save(simulation: &Simulation, spec: &Spec, path: &Path) -> Result<String, Diagnostic> {
    let refusal =
        |message: &str, help: &str| Err(Diagnostic::new(Code::Input, None, message).help(help));
    if !files::has_extension(path, "hml") {
        return refusal("the name of a suite ends in `.hml`", "write `save steps.hml`");
    }
    let Some(test) = simulation.test() else {
        return refusal("there is no step to save", "make a call first");
    };
    if !simulation.is_certain(spec, &test) {
        let help = "undo it, or first make a call whose result shows which way was taken";
        return refusal("a refused call could happen after another way of an earlier one", help);
    }
    let destination = Destination::edited(path);
    destination.check(&spec.sources)?;
    if !files::link_target(path).is_ok_and(|target| files::has_extension(&target, "hml")) {
        return refusal(
            &format!("`{}` is a link to a file that is no suite", shown(path)),
            "save to another file",
        );
    }
    let earlier = text_of_suite(path)?;
    let text = if earlier.trim().is_empty() {
        format!(";; {WRITTEN}\n{}", pertinent_report::suite_text(spec, &[test.into()]))
    } else {
        let line_end = if earlier.contains("\r\n") { "\r\n" } else { "\n" };
        format!(
            "{}{line_end}{}, {}{line_end}",
            earlier.trim_end(),
            test.formula_text(spec),
            test.expected
        )
    };
    destination.write(&spec.sources, &text).map(|()| format!("saved a test in {}\n", shown(path)))
}

/// The text of a suite exactly as it is stored, which is empty if there is no such file yet.
fn text_of_suite(path: &Path) -> Result<String, Diagnostic> {
    if !path.is_file() {
        return Ok(String::new());
    }
    std::fs::read_to_string(path).map_err(|error| {
        Diagnostic::new(Code::Input, None, format!("cannot add to `{}`: {error}", shown(path)))
            .help("save to another file, or to a suite in UTF-8")
    })
}

fn obey(simulation: &mut Simulation, spec: &mut Spec, line: &str) -> Result<String, Diagnostic> {
    let (word, rest) =
        line.split_once(char::is_whitespace).map_or((line, ""), |(word, rest)| (word, rest.trim()));
    match (word.to_lowercase().as_str(), rest) {
        ("help" | "?", "") => Ok(HELP.to_owned()),
        ("state", "") => Ok(simulation.state(spec)),
        ("steps", "") => Ok(simulation.steps(spec)),
        ("undo", "") => simulation.undo(spec),
        ("way", number) => simulation.take_way(spec, number.parse().unwrap_or(0)),
        ("save", path) => save(simulation, spec, Path::new(path.trim_matches(['"', '\'']))),
        ("why", call) => simulation.why(spec, call),
        _ if line.contains('.') => simulation.call(spec, line),
        _ => Err(Diagnostic::new(Code::Input, None, format!("`{line}` is no call and no command"))
            .help("a call is written `object.method(arguments)`; `help` lists the commands")),
    }
}

/// At a terminal, a mistake is only reported. In a script, it also sets the exit status.
pub fn run(arguments: &Arguments, spec: &mut Spec, format: Format) -> Result<Outcome, Refusal> {
    if format == Format::Json {
        return Err(Diagnostic::new(Code::Input, None, "`sim` is a dialogue, and has no JSON")
            .help("`eval` gives the truth of a formula")
            .into());
    }
    let project = Project::load(&arguments.path, spec, true)?;
    let mut simulation = Simulation::start(&project, spec, &arguments.focus)?;
    let (is_typed, mut out, mut status) =
        (std::io::stdin().is_terminal(), std::io::stdout(), Status::Pass);
    let prompt = if is_typed { "> " } else { "" };
    _ = write!(
        out,
        "{}{}{prompt}",
        simulation.state(spec),
        if is_typed { "`help` lists the commands\n" } else { "" }
    );
    _ = out.flush();
    for bytes in std::io::stdin().lock().split(b'\n').map_while(Result::ok) {
        let text = encoding_rs::UTF_8.decode(&bytes).0;
        let line = text.trim();
        if ["quit", "exit", "q"].contains(&line) {
            break;
        }
        if !line.is_empty() && !line.starts_with(";;") {
            _ = if is_typed { Ok(()) } else { writeln!(out, "> {line}") };
            match obey(&mut simulation, spec, line) {
                Ok(answer) => _ = write!(out, "{answer}"),
                Err(error) => {
                    _ = writeln!(
                        std::io::stderr(),
                        "{}",
                        render(&spec.sources, &error, output::style(&std::io::stderr()))
                    );
                    status = if is_typed { status } else { Status::Error };
                }
            }
        }
        if write!(out, "{prompt}").and_then(|()| out.flush()).is_err() {
            break;
        }
    }
    Ok(Outcome {
        status,
        result: Printed::Text(String::new()),
        diagnostics: Vec::new(),
        remarks: String::new(),
    })
}
