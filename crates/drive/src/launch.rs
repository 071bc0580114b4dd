//! The command that starts the driver of a language.

use std::path::{Path, PathBuf};
use std::process::Command;

use pertinent_binding::{Language, Target};

const PYTHON_BOOT: &str = include_str!("../../../drivers/python/boot.py");

/// Each after those that it imports.
const PYTHON_MODULES: [(&str, &str); 6] = [
    ("lookup", include_str!("../../../drivers/python/lookup.py")),
    ("reflection", include_str!("../../../drivers/python/reflection.py")),
    ("shapes", include_str!("../../../drivers/python/shapes.py")),
    ("snippets", include_str!("../../../drivers/python/snippets.py")),
    ("raising", include_str!("../../../drivers/python/raising.py")),
    ("driver", include_str!("../../../drivers/python/driver.py")),
];

/// The line that the command reads before the protocol starts.
pub(crate) fn preamble(target: &Target) -> Vec<u8> {
    let Language::Python = target.language;
    serde_json::json!(PYTHON_MODULES).to_string().into_bytes()
}

pub(crate) fn command(target: &Target, folder: &Path) -> Command {
    let Language::Python = target.language;
    let mut command = Command::new(python(target, folder));
    command.args(["-B", "-c", PYTHON_BOOT]).current_dir(folder);
    // The order of a set of strings would otherwise change from run to run.
    if std::env::var_os("PYTHONHASHSEED").is_none() {
        command.env("PYTHONHASHSEED", "0");
    }
    command
}

/// The configured interpreter, else that of the active or the project's virtual environment, else the usual one.
fn python(target: &Target, folder: &Path) -> PathBuf {
    if let Some(executable) = &target.executable {
        let is_path = Path::new(&executable.value).components().nth(1).is_some();
        return if is_path { folder.join(&executable.value) } else { PathBuf::from(&executable.value) };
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
