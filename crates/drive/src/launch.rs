//! The command that starts the driver of a language.

use std::path::{Path, PathBuf};
use std::process::Command;

use pertinent_binding::{Language, Target};

const PYTHON_DRIVER: &str = include_str!("../../../drivers/python/driver.py");

/// Takes the current folder off the import path first, so that no file of the project can pose as a module
/// that the driver needs.
const PYTHON_START: &str =
    "import sys; sys.path[:] = [p for p in sys.path if p]; exec(compile(sys.argv.pop(), '<pertinent driver>', 'exec'))";

pub(crate) fn command(target: &Target, folder: &Path) -> Command {
    let Language::Python = target.language;
    let mut command = Command::new(python(target, folder));
    command.args(["-B", "-c", PYTHON_START, PYTHON_DRIVER]).current_dir(folder);
    // The order of a set of strings would otherwise change from run to run.
    if std::env::var_os("PYTHONHASHSEED").is_none() {
        command.env("PYTHONHASHSEED", "0");
    }
    command
}

/// The configured interpreter, else that of the active or the project's virtual environment, else the usual one.
fn python(target: &Target, folder: &Path) -> PathBuf {
    if let Some(interpreter) = &target.interpreter {
        let is_path = Path::new(&interpreter.value).components().nth(1).is_some();
        return if is_path { folder.join(&interpreter.value) } else { PathBuf::from(&interpreter.value) };
    }
    let (inside, usual) = if cfg!(windows) { ("Scripts/python.exe", "python") } else { ("bin/python", "python3") };
    let environments = std::env::var_os("VIRTUAL_ENV")
        .map(PathBuf::from)
        .into_iter()
        .chain([folder.join(".venv"), folder.join("venv")]);
    environments
        .map(|environment| environment.join(inside))
        .find(|python| python.is_file())
        .unwrap_or_else(|| PathBuf::from(usual))
}
