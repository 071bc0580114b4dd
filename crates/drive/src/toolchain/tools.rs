//! What the toolchains share: the paths of a project, and the programs that they find and run.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use pertinent_binding::{Located, Target};
use pertinent_syntax::Span;

use super::Errors;
use crate::connection::set_up_error;

/// The entries of `path`, made absolute.
pub fn search_path(target: &Target, folder: &Path) -> Vec<PathBuf> {
    target.path.iter().map(|path| folder.join(&path.value)).collect()
}

/// A program that `pertinent.toml` names: by its path from the project's folder, or by a name to look up.
pub fn program(name: &Located<String>, folder: &Path) -> PathBuf {
    let is_path = Path::new(&name.value).components().nth(1).is_some();
    if is_path { folder.join(&name.value) } else { PathBuf::from(&name.value) }
}

/// The file that a program's name or path stands for, or the error that it is missing.
pub fn locate(program: &Path, span: Span, help: &str) -> Result<PathBuf, Errors> {
    which::which(program).map_err(|_| {
        vec![set_up_error(span, format!("cannot find `{}`", program.display())).help(help)]
    })
}

/// What a runtime prints for some arguments, if its name leads to a version manager's stand-in: to a script, or to a
/// program whose name does not start with `stem`. It is asked in the project's folder, which may choose the version.
pub fn ask_version_manager(
    runtime: &Path,
    stem: &str,
    arguments: &[&str],
    folder: &Path,
) -> Option<String> {
    let file = which::which(runtime).ok()?.canonicalize().ok()?;
    let mut start = [0; 2];
    let is_script = File::open(&file).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == *b"#!";
    if !is_script && file.file_name()?.to_string_lossy().starts_with(stem) {
        return None;
    }
    let output = Command::new(runtime).args(arguments).current_dir(folder).output().ok()?;
    let printed = if output.stdout.is_empty() { output.stderr } else { output.stdout };
    output.status.success().then(|| String::from_utf8_lossy(&printed).into_owned())
}

/// A command for a runtime that cannot move a descriptor itself. A shell moves the channel out of the program's
/// reach, and gives its two descriptors as last arguments.
pub fn with_channel_moved(program: &Path) -> Command {
    if cfg!(windows) {
        return Command::new(program);
    }
    let mut command = Command::new("/bin/sh");
    command.args(["-c", r#"exec "$0" "$@" 3 4 3<&0 4>&1 </dev/null >&2"#]).arg(program);
    command
}

/// Runs a build tool to its end.
pub fn output(command: &mut Command, span: Span) -> Result<Output, Errors> {
    command.output().map_err(|error| {
        vec![set_up_error(
            span,
            format!("cannot start `{}`: {error}", command.get_program().display()),
        )]
    })
}

/// Runs a build tool to its end. If it fails, `explain` makes the errors from all that it printed.
pub fn run(
    command: &mut Command,
    span: Span,
    explain: impl FnOnce(&str) -> Errors,
) -> Result<(), Errors> {
    let output = output(command, span)?;
    let printed = [output.stdout, output.stderr].concat();
    if output.status.success() { Ok(()) } else { Err(explain(&String::from_utf8_lossy(&printed))) }
}
