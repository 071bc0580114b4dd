//! Finds a Python interpreter, and starts the driver in it.
//!
//! The driver's modules are written to the user's cache, where the interpreter also keeps their
//! bytecode. The driver finds everything else about the program by reflection.

use std::env;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use pertinent_binding::TargetConfig;
use pertinent_binding::protocol::{Frame, SourcePosition};
use pertinent_drive::ReplicaFolders;
use pertinent_drive::toolchain::store::{NamedText, Store};
use pertinent_drive::toolchain::{
    Advice, Errors, Launch, LaunchSettings, Surroundings, Toolchain, tools,
};

const DRIVER: &[NamedText] = crate::embedded!("python":
    "anatomy.py", "boot.py", "busy.py", "calls.py", "catalogue.py", "collaborators.py",
    "digests.py", "driver.py", "faults.py", "guesses.py", "hints.py", "isolation.py", "lookup.py",
    "natives.py", "operations.py", "overlay.py", "play.py", "raising.py", "reflection.py",
    "shaped.py", "shapes.py", "snippets.py", "stubs.py", "survey.py", "views.py",
);

/// How the report of the module `faulthandler` begins, when the interpreter crashes.
const CRASH_HEADING: &str = "Fatal Python error: ";
/// The name that the driver gives to the file of the binding's source.
const BINDING_FILE: &str = "<binding>";

pub(super) struct PythonToolchain {
    interpreter: PathBuf,
    /// The folder of the driver's modules.
    driver: PathBuf,
    project: PathBuf,
    search_path: Vec<PathBuf>,
}

impl PythonToolchain {
    pub(super) fn find(target: &TargetConfig, project: &Path) -> Result<Self, Errors> {
        let named = tools::named_executable(target, project);
        Ok(PythonToolchain {
            interpreter: named.unwrap_or_else(|| default_interpreter(project)),
            driver: Store::of_user(project, "python").folder_with(DRIVER)?,
            project: project.to_owned(),
            search_path: tools::search_path(target, project),
        })
    }
}

/// The interpreter of the active virtual environment, or of the project's, or else the system's.
fn default_interpreter(project: &Path) -> PathBuf {
    let within_environment = if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" };
    let system_name = if cfg!(windows) { "python" } else { "python3" };
    let active = env::var_os("VIRTUAL_ENV").map(PathBuf::from);
    let environments = active.into_iter().chain([project.join(".venv"), project.join("venv")]);
    let mut interpreters = environments.map(|environment| environment.join(within_environment));
    interpreters.find(|interpreter| interpreter.is_file()).unwrap_or(system_name.into())
}

impl Toolchain for PythonToolchain {
    fn advice(&self) -> Advice {
        Advice {
            install: "install Python 3.9 or later, or name it with `executable` under [target]",
            naming: "write `module.Class`",
            search_keys: Some("`path` and `executable`"),
        }
    }

    fn caches(&self) -> Vec<PathBuf> {
        match env::var_os("PYTHONPYCACHEPREFIX").map(PathBuf::from) {
            Some(chosen) if chosen.is_absolute() => vec![chosen],
            _ => vec![self.driver.join("__pycache__")],
        }
    }

    fn bypass_version_manager(&mut self, project: &Path) {
        let question = ["-S", "-c", "import sys; print(sys.executable)"];
        if let Some(real) = tools::ask_version_manager(&self.interpreter, "py", &question, project)
        {
            self.interpreter = real.trim().into();
        }
    }

    fn launch(&self, settings: &LaunchSettings) -> Launch {
        let mut command = Command::new(&self.interpreter);
        command.arg(self.driver.join("boot.py"));
        if settings.is_for_exploring {
            command.arg("explore");
        }
        // The order of a set of strings would otherwise change from run to run.
        if env::var_os("PYTHONHASHSEED").is_none() {
            command.env("PYTHONHASHSEED", "0");
        }
        // A program with a private home folder must still find what `pip install --user` installed.
        if settings.home.is_some()
            && env::var_os("PYTHONUSERBASE").is_none()
            && let Some(real_home) = env::home_dir()
        {
            command.env("PYTHONUSERBASE", real_home.join(".local"));
        }
        Launch { command, path: self.search_path.clone() }
    }

    fn take_crash_stack(&self, printed: &mut String) -> Vec<Frame> {
        take_crash_stack(printed)
    }

    fn surroundings(&self) -> Option<Surroundings> {
        // The first entry of the path is the project's folder, where a file might hide `json`.
        let question =
            "import sys; del sys.path[0]; import json; print(json.dumps([sys.version, sys.path]))";
        let mut command = Command::new(&self.interpreter);
        command.args(["-c", question]).current_dir(&self.project);
        let answer = tools::try_output(&mut command).ok()?;
        let (version, libraries): (String, Vec<PathBuf>) =
            serde_json::from_slice(&answer.stdout).ok()?;
        Some(Surroundings { libraries, ..Surroundings::of(version) })
    }
}

/// Takes the stack that Python writes as it dies out of what was printed, and gives the program's
/// frames, the outermost first. The line that says why it died stays.
pub(crate) fn take_crash_stack(printed: &mut String) -> Vec<Frame> {
    let Some(heading) = printed.rfind(CRASH_HEADING) else { return Vec::new() };
    let Some(heading_length) = printed[heading..].find('\n') else { return Vec::new() };
    let stack = printed.split_off(heading + heading_length + 1);

    // Python lists the innermost frame first. Those from the binding outwards are the driver's.
    let frames = stack.lines().filter_map(parse_frame);
    let mut frames: Vec<Frame> =
        frames.take_while(|frame| frame.place.file != BINDING_FILE).collect();
    frames.reverse();
    frames
}

/// Parses a line such as `  File "pile.py", line 7 in push`.
fn parse_frame(text: &str) -> Option<Frame> {
    let (file, rest) = text.strip_prefix("  File \"")?.rsplit_once("\", line ")?;
    let (line, function) = rest.split_once(" in ")?;
    let place = SourcePosition { file: file.to_owned(), line: line.parse().ok()? };
    Some(Frame { place, function: Some(function.to_owned()) })
}

/// Has any Python that a user's test command starts load the replica's version of the project.
pub(super) fn prepare_test_command(
    command: &mut Command,
    folders: &ReplicaFolders,
) -> io::Result<()> {
    // Compiling the tests again for each mutant can take longer than running them. So bytecode is
    // cached even if the user has turned that off, in a folder that is thrown away.
    if env::var_os("PYTHONDONTWRITEBYTECODE").is_some()
        && let Some(temporary) = folders.temporary_folder
    {
        command.env_remove("PYTHONDONTWRITEBYTECODE");
        command.env("PYTHONPYCACHEPREFIX", temporary.join(".bytecode"));
    }

    // The project's folders come first, so that an installed copy of the project is not found.
    let mut search_path = folders.roots.to_vec();
    if let Some(inherited) = env::var_os("PYTHONPATH").filter(|path| !path.is_empty()) {
        search_path.extend(env::split_paths(&inherited));
    }
    command.env("PYTHONPATH", env::join_paths(search_path).map_err(io::Error::other)?);
    Ok(())
}
