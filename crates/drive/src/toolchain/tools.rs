//! Finds and runs the programs that a toolchain needs: interpreters, compilers and build tools.
//!
//! These run outside any enclosure, since they are the user's tools and not the program under test.
//! Each run is logged at the level `debug`, under the target `protocol`.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use pertinent_binding::{Located, TargetConfig};
use pertinent_syntax::Span;
use tracing::debug;

use crate::errors::{Errors, set_up_error};
use crate::process::command_line;

/// The entries of `path` under `[target]`, made absolute.
pub fn search_path(target: &TargetConfig, project: &Path) -> Vec<PathBuf> {
    target.path.iter().map(|path| project.join(&path.value)).collect()
}

/// A program that `pertinent.toml` names. A path starts at the project's folder, and a bare name is
/// left to be looked up.
pub fn program(name: &Located<String>, project: &Path) -> PathBuf {
    let is_path = Path::new(&name.value).components().count() > 1;
    if is_path { project.join(&name.value) } else { PathBuf::from(&name.value) }
}

/// The program that `executable` under `[target]` names, if there is that key.
pub fn named_executable(target: &TargetConfig, project: &Path) -> Option<PathBuf> {
    target.executable.as_ref().map(|name| program(name, project))
}

/// Where to point an error about the language's main tool: at `executable`, or else at `language`.
pub fn executable_span(target: &TargetConfig) -> Span {
    target.executable.as_ref().map_or(target.span, |name| name.span)
}

/// The file that a program's name or path stands for, or the error that it is missing.
pub fn locate(program: &Path, span: Span, help: &str) -> Result<PathBuf, Errors> {
    which::which(program).map_err(|_| {
        vec![set_up_error(span, format!("cannot find `{}`", program.display())).help(help)]
    })
}

/// What a runtime prints for some arguments, but only if its name leads to a version manager.
///
/// A version manager is recognised as a script, or as a program whose real name does not start
/// with `name_prefix`. It is run in the project's folder, since that may choose the version.
pub fn ask_version_manager(
    runtime: &Path,
    name_prefix: &str,
    arguments: &[&str],
    project: &Path,
) -> Option<String> {
    let file = which::which(runtime).ok()?.canonicalize().ok()?;
    if !is_script(&file) && file.file_name()?.to_string_lossy().starts_with(name_prefix) {
        return None;
    }
    let output = try_output(Command::new(runtime).args(arguments).current_dir(project)).ok()?;
    if !output.status.success() {
        return None;
    }
    let printed = if output.stdout.is_empty() { output.stderr } else { output.stdout };
    Some(String::from_utf8_lossy(&printed).into_owned())
}

fn is_script(path: &Path) -> bool {
    let mut start = [0; 2];
    File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == *b"#!"
}

/// A command for a runtime that cannot move a file descriptor itself.
///
/// The protocol must not share the standard input and output with the program under test. So a
/// shell moves it to the descriptors 3 and 4, and gives those numbers as the last two arguments.
pub fn with_channel_moved(program: &Path) -> Command {
    if cfg!(windows) {
        return Command::new(program);
    }
    let mut command = Command::new("/bin/sh");
    command.args(["-c", r#"exec "$0" "$@" 3 4 3<&0 4>&1 </dev/null >&2"#]).arg(program);
    command
}

/// Runs a tool to its end, and logs that.
pub fn try_output(command: &mut Command) -> io::Result<Output> {
    debug!(target: "protocol", "running {}", command_line(command));
    let output = command.output()?;
    debug!(target: "protocol", "{} ended ({})", command.get_program().display(), output.status);
    Ok(output)
}

/// Runs a tool to its end. It is an error, at `span`, only if the tool cannot be started.
pub fn output(command: &mut Command, span: Span) -> Result<Output, Errors> {
    try_output(command).map_err(|error| {
        let message = format!("cannot start `{}`: {error}", command.get_program().display());
        vec![set_up_error(span, message)]
    })
}

/// Runs a tool to its end. If it fails, `explain` makes the errors from all that it printed.
pub fn run(
    command: &mut Command,
    span: Span,
    explain: impl FnOnce(&str) -> Errors,
) -> Result<(), Errors> {
    let output = output(command, span)?;
    if output.status.success() {
        return Ok(());
    }
    let printed = [output.stdout, output.stderr].concat();
    Err(explain(&String::from_utf8_lossy(&printed)))
}
