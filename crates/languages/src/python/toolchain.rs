//! Python: the driver's modules are kept in a store, where the interpreter caches their bytecode.

use std::path::{Path, PathBuf};
use std::process::Command;

use pertinent_binding::Target;
use pertinent_drive::toolchain::store::{Store, unpack};
use pertinent_drive::toolchain::{
    Advice, Errors, Launch, LaunchSettings, Surroundings, Toolchain, tools,
};

const DRIVER: &[(&str, &str)] = crate::embedded!("python":
    "boot.py", "lookup.py", "reflection.py", "shapes.py", "snippets.py", "raising.py", "natives.py", "stubs.py",
    "calls.py", "driver.py", "hints.py", "survey.py", "views.py", "play.py", "overlay.py", "collaborators.py",
    "isolation.py", "busy.py",
);

pub(super) struct Python {
    interpreter: PathBuf,
    driver: PathBuf,
    folder: PathBuf,
    path: Vec<PathBuf>,
}

impl Python {
    /// The configured interpreter, else that of the active or the project's virtual environment, else the usual one.
    pub(super) fn find(target: &Target, folder: &Path) -> Result<Self, Errors> {
        let (inside, usual) = if cfg!(windows) {
            ("Scripts/python.exe", "python")
        } else {
            ("bin/python", "python3")
        };
        let active = std::env::var_os("VIRTUAL_ENV").map(PathBuf::from);
        let environments = active.into_iter().chain([folder.join(".venv"), folder.join("venv")]);
        let found = environments
            .map(|environment| environment.join(inside))
            .find(|python| python.is_file());
        let named = target.executable.as_ref().map(|name| tools::program(name, folder));
        let driver = Store::of_user(folder, "python")
            .folder(DRIVER, |draft| unpack(draft, DRIVER).map(drop))?;
        Ok(Python {
            interpreter: named.or(found).unwrap_or(usual.into()),
            driver,
            folder: folder.to_owned(),
            path: tools::search_path(target, folder),
        })
    }
}

impl Toolchain for Python {
    fn advice(&self) -> Advice {
        Advice {
            install: "install Python 3.9 or later, or name it with `executable` under [target]",
            naming: "write `module.Class`",
            search_keys: Some("`path` and `executable`"),
        }
    }

    fn caches(&self) -> Vec<PathBuf> {
        let elsewhere = std::env::var_os("PYTHONPYCACHEPREFIX")
            .map(PathBuf::from)
            .filter(|folder| folder.is_absolute());
        vec![elsewhere.unwrap_or_else(|| self.driver.join("__pycache__"))]
    }

    fn bypass_version_manager(&mut self, folder: &Path) {
        let question = ["-S", "-c", "import sys; print(sys.executable)"];
        if let Some(interpreter) =
            tools::ask_version_manager(&self.interpreter, "py", &question, folder)
        {
            self.interpreter = interpreter.trim().into();
        }
    }

    fn launch(&self, settings: &LaunchSettings) -> Launch {
        let mut command = Command::new(&self.interpreter);
        command
            .arg(self.driver.join("boot.py"))
            .args(settings.is_for_exploring.then_some("explore"));
        // The order of a set of strings would otherwise change from run to run.
        if std::env::var_os("PYTHONHASHSEED").is_none() {
            command.env("PYTHONHASHSEED", "0");
        }
        // What was installed with `pip install --user` stays within reach of a program with a private home folder.
        if settings.home.is_some()
            && std::env::var_os("PYTHONUSERBASE").is_none()
            && let Some(home) = std::env::home_dir()
        {
            command.env("PYTHONUSERBASE", home.join(".local"));
        }
        Launch { command, path: self.path.clone() }
    }

    fn surroundings(&self) -> Option<Surroundings> {
        let question =
            "import sys; del sys.path[0]; import json; print(json.dumps([sys.version, sys.path]))";
        let answer = Command::new(&self.interpreter)
            .args(["-c", question])
            .current_dir(&self.folder)
            .output()
            .ok()?;
        let (version, libraries): (String, Vec<PathBuf>) =
            serde_json::from_slice(&answer.stdout).ok()?;
        Some(Surroundings { libraries, ..Surroundings::of(version)? })
    }
}
