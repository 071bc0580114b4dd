//! Java: the driver and the program's sources are compiled here. The driver compiles the binding's calls itself,
//! since it needs the compiler's view of their types.

mod maven;
mod sources;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use pertinent_binding::Target;
use pertinent_drive::toolchain::set_up_error;
use pertinent_drive::toolchain::store::{Store, fingerprint, stamp, unpack};
use pertinent_drive::toolchain::tools;
use pertinent_drive::toolchain::{Advice, Errors, Launch, LaunchSettings, Surroundings, Toolchain};
use pertinent_syntax::Span;

use sources::Sources;

const DRIVER: &[(&str, &str)] = crate::embedded!("java":
    "Accessors.java", "Arguments.java", "Cache.java", "Catalog.java", "Channel.java", "ClassPath.java", "Compiler.java",
    "Constants.java", "Decoder.java", "Description.java", "Digest.java", "Driver.java", "Encoder.java",
    "Exceptions.java", "Explorer.java", "Fitting.java", "TypedShape.java", "Generator.java", "Handles.java", "Inference.java",
    "JavaType.java", "Json.java", "Kinds.java", "Library.java", "Literals.java", "Main.java", "Members.java",
    "Mirrors.java", "Natives.java", "Numbers.java", "Operation.java", "Overloads.java", "Implementation.java", "Protocols.java",
    "Scope.java", "SetUpError.java", "Slots.java", "Snippet.java", "Spelling.java", "Stub.java", "Values.java",
    "View.java", "Overlay.java", "Collaborators.java", "Rehearsals.java", "Reloader.java", "Threads.java",
);

const INSTALL: &str = "install a JDK, 17 or later; name its `java` with `executable` under [target], or set JAVA_HOME";

/// A process lives for seconds, which is too short for the optimising compiler or a concurrent collector to pay.
const SHORT_LIVED: [&str; 3] = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData"];

/// The heap is a quarter of this, so an invented size soon runs out of memory. The user's own `-Xmx` still counts.
const SMALL_HEAP: &str = "-XX:MaxRAM=1g";

pub(super) struct Java {
    java: PathBuf,
    class_path: OsString,
    /// The program's compiled classes, to which the driver adds those of the binding.
    classes: PathBuf,
    /// Of the JDK, and of the jars and classes that have no source here.
    compiled: u64,
    jars: Vec<PathBuf>,
}

fn joined<'p>(
    paths: impl IntoIterator<Item = &'p PathBuf>,
    span: Span,
) -> Result<OsString, Errors> {
    std::env::join_paths(paths).map_err(|error| {
        vec![
            set_up_error(span, format!("Java cannot have this class path: {error}"))
                .help("rename that folder"),
        ]
    })
}

/// Arguments go through a file, since a project may have more sources than a command line holds.
fn javac(
    javac: &Path,
    output: &Path,
    options: &[&str],
    files: &[PathBuf],
) -> Result<Command, Errors> {
    let words = options
        .iter()
        .map(|&option| option.into())
        .chain(files.iter().map(|file| file.to_string_lossy()));
    let quoted =
        words.map(|word| format!("\"{}\"\n", word.replace('\\', r"\\").replace('"', "\\\"")));
    unpack(output, &[("arguments", &quoted.collect::<String>())])?;
    let mut command = Command::new(javac);
    command.current_dir(output).args(SHORT_LIVED.map(|option| format!("-J{option}")));
    command.args([
        "-J-Duser.language=en",
        "-encoding",
        "UTF-8",
        "-nowarn",
        "-d",
        ".",
        "@arguments",
    ]);
    Ok(command)
}

impl Java {
    pub(super) fn build(target: &Target, folder: &Path) -> Result<Self, Errors> {
        let home = std::env::var_os("JAVA_HOME").filter(|home| !home.is_empty());
        let usual = home.map_or("java".into(), |home| Path::new(&home).join("bin/java"));
        let named = target.executable.as_ref();
        let span = named.map_or(target.span, |name| name.span);
        let java = tools::locate(
            &named.map_or(usual, |name| tools::program(name, folder)),
            span,
            INSTALL,
        )?;
        // The compiler must be that of the same JDK, which a link in a shared folder does not promise.
        let real = java.canonicalize().unwrap_or(java.clone()).with_file_name("javac");
        let compiler =
            tools::locate(if real.exists() { &real } else { Path::new("javac") }, span, INSTALL)?;

        let driver =
            Store::of_user(folder, "java-driver").folder((DRIVER, stamp(&compiler)), |draft| {
                let options = ["--release", "17", "-XDstringConcat=inline"];
                tools::run(
                    &mut javac(&compiler, draft, &options, &unpack(draft, DRIVER)?)?,
                    span,
                    |printed| {
                        let message = format!("`{}` cannot compile the driver", compiler.display());
                        vec![
                            set_up_error(span, message)
                                .label(printed.lines().next().unwrap_or_default())
                                .help(INSTALL),
                        ]
                    },
                )
            })?;
        let mut sources = Sources::find(&tools::search_path(target, folder));
        sources.libraries.extend(maven::resolve(&target.dependencies, folder)?);
        let libraries = joined(&sources.libraries, span)?;
        let classes = Store::of_project(folder, "java").folder(
            (&driver, sources.fingerprint()),
            |draft| {
                if sources.files.is_empty() {
                    return Ok(());
                }
                let options =
                    ["-g", "-parameters", "-sourcepath", "", "-cp", &libraries.to_string_lossy()];
                let span = target.path.first().map_or(target.span, |path| path.span);
                let mut command = javac(&compiler, draft, &options, &sources.files)?;
                tools::run(&mut command, span, |printed| sources::errors(printed, folder, span))
            },
        )?;
        let all =
            [&classes].into_iter().chain(&sources.libraries).chain(&sources.roots).chain([&driver]);
        let compiled = fingerprint((stamp(&compiler), sources.compiled()));
        let jars = sources.libraries.iter().filter(|library| library.is_file()).cloned().collect();
        Ok(Java { java, class_path: joined(all, span)?, classes, compiled, jars })
    }

    fn launch_with(&self, settings: &LaunchSettings, options: &[&str]) -> Launch {
        let mut command = tools::with_channel_moved(&self.java);
        // Java takes neither folder from the environment.
        for (property, folder) in
            [("java.io.tmpdir", settings.temporary_folder), ("user.home", settings.home)]
        {
            command.args(folder.map(|folder| format!("-D{property}={}", folder.display())));
        }
        // Test runners enable assertions too.
        command.args(SHORT_LIVED).args(options).args(["-ea", "-cp"]).arg(&self.class_path);
        command.arg("pertinent.driver.Main").arg(&self.classes);
        Launch { command, path: Vec::new() }
    }
}

impl Toolchain for Java {
    fn advice(&self) -> Advice {
        Advice {
            install: INSTALL,
            naming: "write `package.Class`",
            search_keys: Some("`path` and `dependencies`"),
        }
    }

    fn caches(&self) -> Vec<PathBuf> {
        vec![self.classes.clone()]
    }

    fn bypass_version_manager(&mut self, folder: &Path) {
        let settings = tools::ask_version_manager(
            &self.java,
            "java",
            &["-XshowSettings:properties", "-version"],
            folder,
        );
        if let Some(home) = settings
            .unwrap_or_default()
            .lines()
            .find_map(|line| line.trim().strip_prefix("java.home = "))
        {
            self.java = Path::new(home).join("bin/java");
        }
    }

    fn launch(&self, settings: &LaunchSettings) -> Launch {
        self.launch_with(settings, &[])
    }

    fn launch_exploring(&self, settings: &LaunchSettings) -> Launch {
        let variant = settings.variant;
        if variant < 2 {
            return self.launch_with(settings, &[SMALL_HEAP]);
        }
        // A result that comes from the machine then differs between rehearsals.
        let processors = format!("-XX:ActiveProcessorCount={}", (variant - 2) * 3 + 1);
        let memory = format!("-XX:MaxRAM={}m", 1024 + 64 * variant);
        self.launch_with(
            settings,
            &[&processors, &memory, &format!("-Duser.name=user{}", "x".repeat(variant))],
        )
    }

    fn surroundings(&self) -> Option<Surroundings> {
        Some(Surroundings { stamp: self.compiled, libraries: self.jars.clone() })
    }
}
