//! Python: the driver's source goes to the interpreter on its standard input.

use std::path::{Path, PathBuf};
use std::process::Command;

use pertinent_binding::Target;

use super::{Advice, Launch, Toolchain, tools};

const BOOT: &str = include_str!("../../../../drivers/python/boot.py");

/// Each after those that it imports.
const MODULES: [(&str, &str); 8] = [
    ("lookup", include_str!("../../../../drivers/python/lookup.py")),
    ("reflection", include_str!("../../../../drivers/python/reflection.py")),
    ("shapes", include_str!("../../../../drivers/python/shapes.py")),
    ("snippets", include_str!("../../../../drivers/python/snippets.py")),
    ("raising", include_str!("../../../../drivers/python/raising.py")),
    ("natives", include_str!("../../../../drivers/python/natives.py")),
    ("stubs", include_str!("../../../../drivers/python/stubs.py")),
    ("driver", include_str!("../../../../drivers/python/driver.py")),
];

pub(super) struct Python {
    interpreter: PathBuf,
    path: Vec<PathBuf>,
}

impl Python {
    /// The configured interpreter, else that of the active or the project's virtual environment, else the usual one.
    pub(super) fn find(target: &Target, folder: &Path) -> Self {
        let (inside, usual) = if cfg!(windows) { ("Scripts/python.exe", "python") } else { ("bin/python", "python3") };
        let active = std::env::var_os("VIRTUAL_ENV").map(PathBuf::from);
        let environments = active.into_iter().chain([folder.join(".venv"), folder.join("venv")]);
        let found = environments.map(|environment| environment.join(inside)).find(|python| python.is_file());
        let named = target.executable.as_ref().map(|name| tools::program(name, folder));
        Python { interpreter: named.or(found).unwrap_or(usual.into()), path: tools::search_path(target, folder) }
    }
}

impl Toolchain for Python {
    fn advice(&self) -> Advice {
        Advice {
            install: "install Python 3.9 or later, or name it with `executable` under [target]",
            implementation: "write `module.Class`, and check `path` and `executable` under [target]",
        }
    }

    fn launch(&self) -> Launch {
        let mut command = Command::new(&self.interpreter);
        command.args(["-B", "-c", BOOT]);
        // The order of a set of strings would otherwise change from run to run.
        if std::env::var_os("PYTHONHASHSEED").is_none() {
            command.env("PYTHONHASHSEED", "0");
        }
        Launch { command, preamble: Some(serde_json::json!(MODULES).to_string().into_bytes()), path: self.path.clone() }
    }
}
