//! Finds a JDK, compiles the driver and the program's sources, and starts the driver.
//!
//! Both sets of classes are kept until their sources change. The binding's calls are not compiled
//! here: the driver does that itself, since it needs the compiler's view of their types.

mod maven;
mod sources;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use pertinent_binding::TargetConfig;
use pertinent_drive::toolchain::store::{NamedText, Store, fingerprint, stamp, write_files};
use pertinent_drive::toolchain::{
    Advice, Errors, Launch, LaunchSettings, Surroundings, Toolchain, set_up_error, tools,
};
use pertinent_syntax::Span;

use sources::JavaSources;

const DRIVER: &[NamedText] = crate::embedded!("java":
    "Accessors.java", "Arguments.java", "Cache.java", "Catalog.java", "Channel.java",
    "ClassPath.java", "Collaborators.java", "Compiler.java", "Constants.java", "Decoder.java",
    "Description.java", "Digest.java", "Driver.java", "Encoder.java", "Exceptions.java",
    "Explorer.java", "Faults.java", "Fitting.java", "Generator.java", "Handles.java",
    "Implementation.java", "Inference.java", "JavaType.java", "Json.java", "Kinds.java",
    "Library.java", "Literals.java", "Main.java", "Members.java", "Mirrors.java", "Natives.java",
    "Numbers.java", "Operation.java", "Overlay.java", "Overloads.java", "Player.java",
    "Protocols.java", "Rehearsals.java", "Reloader.java", "Results.java", "Scope.java",
    "SetUpError.java", "Shaped.java", "Snippet.java", "Spelling.java", "Stub.java", "Threads.java",
    "TypedShape.java", "Values.java", "View.java", "ViewReader.java",
);

const INSTALL_ADVICE: &str = "install a JDK, 17 or later; \
    name its `java` with `executable` under [target], or set JAVA_HOME";

/// A process lives for seconds, which is too short for the optimising compiler or a concurrent
/// collector to pay.
const SHORT_LIVED_OPTIONS: [&str; 3] =
    ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData"];

/// The heap is a quarter of this memory, so a huge invented size fails quickly and does not fill
/// the machine. An `-Xmx` that the user has set still takes precedence.
const SMALL_MEMORY_OPTION: &str = "-XX:MaxRAM=1g";

pub(super) struct JavaToolchain {
    java: PathBuf,
    class_path: OsString,
    /// The folder of the program's compiled classes, to which the driver adds the binding's.
    classes: PathBuf,
    /// A hash that changes with the JDK, and with the jars and classes that have no source here.
    binaries_fingerprint: u64,
    jars: Vec<PathBuf>,
}

/// The two programs of one JDK.
struct Jdk {
    java: PathBuf,
    javac: PathBuf,
    /// Where to point an error about the JDK.
    span: Span,
}

impl JavaToolchain {
    pub(super) fn build(target: &TargetConfig, project: &Path) -> Result<Self, Errors> {
        let jdk = Jdk::find(target, project)?;
        let driver = Store::of_user(project, "java-driver")
            .folder((DRIVER, stamp(&jdk.javac)), |draft| jdk.compile_driver(draft))?;

        let mut sources = JavaSources::find(&tools::search_path(target, project));
        sources.libraries.extend(maven::resolve(&target.dependencies, project)?);
        let libraries = class_path(&sources.libraries, jdk.span)?;
        let compile_program = |draft: &Path| {
            if sources.files.is_empty() {
                return Ok(());
            }
            // The driver reads the names of parameters. An empty source path keeps the compiler
            // from finding sources that were not chosen.
            let options =
                ["-g", "-parameters", "-sourcepath", "", "-cp", &libraries.to_string_lossy()];
            let span = target.path.first().map_or(target.span, |path| path.span);
            let mut command = jdk.javac_command(draft, &options, &sources.files)?;
            tools::run(&mut command, span, |printed| sources::errors(printed, project, span))
        };
        let classes = Store::of_project(project, "java")
            .folder((&driver, sources.fingerprint()), compile_program)?;

        let entries =
            [&classes].into_iter().chain(&sources.libraries).chain(&sources.roots).chain([&driver]);
        Ok(JavaToolchain {
            class_path: class_path(entries, jdk.span)?,
            binaries_fingerprint: fingerprint((stamp(&jdk.javac), sources.binaries_fingerprint())),
            jars: sources.jars().cloned().collect(),
            java: jdk.java,
            classes,
        })
    }

    fn launch_with(&self, settings: &LaunchSettings, options: &[&str]) -> Launch {
        let mut command = tools::with_channel_moved(&self.java);
        // Java takes neither of these folders from the environment.
        if let Some(folder) = settings.temporary_folder {
            command.arg(format!("-Djava.io.tmpdir={}", folder.display()));
        }
        if let Some(folder) = settings.home {
            command.arg(format!("-Duser.home={}", folder.display()));
        }
        command.args(SHORT_LIVED_OPTIONS).args(options);
        // Assertions are enabled, as they are under the usual test runners.
        command.args(["-ea", "-cp"]).arg(&self.class_path);
        command.arg("pertinent.driver.Main").arg(&self.classes);
        Launch { command, path: Vec::new() }
    }
}

impl Toolchain for JavaToolchain {
    fn advice(&self) -> Advice {
        Advice {
            install: INSTALL_ADVICE,
            naming: "write `package.Class`",
            search_keys: Some("`path` and `dependencies`"),
        }
    }

    fn caches(&self) -> Vec<PathBuf> {
        vec![self.classes.clone()]
    }

    fn bypass_version_manager(&mut self, project: &Path) {
        let question = ["-XshowSettings:properties", "-version"];
        if let Some(answer) = tools::ask_version_manager(&self.java, "java", &question, project)
            && let Some(home) =
                answer.lines().find_map(|line| line.trim().strip_prefix("java.home = "))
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
            return self.launch_with(settings, &[SMALL_MEMORY_OPTION]);
        }
        // Each further variant sees another machine, so that a result which comes from the machine
        // differs between them, and is not asserted.
        let processors = format!("-XX:ActiveProcessorCount={}", (variant - 2) * 3 + 1);
        let memory = format!("-XX:MaxRAM={}m", 1024 + 64 * variant);
        let user = format!("-Duser.name=user{}", "x".repeat(variant));
        self.launch_with(settings, &[&processors, &memory, &user])
    }

    fn surroundings(&self) -> Option<Surroundings> {
        Some(Surroundings { stamp: self.binaries_fingerprint, libraries: self.jars.clone() })
    }
}

impl Jdk {
    /// The JDK that `executable` names, or else that of `JAVA_HOME`, or else that on the path.
    fn find(target: &TargetConfig, project: &Path) -> Result<Jdk, Errors> {
        let default = match std::env::var_os("JAVA_HOME") {
            Some(home) if !home.is_empty() => Path::new(&home).join("bin/java"),
            _ => PathBuf::from("java"),
        };
        let span = tools::executable_span(target);
        let java = tools::named_executable(target, project).unwrap_or(default);
        let java = tools::locate(&java, span, INSTALL_ADVICE)?;

        // The compiler must be that of the same JDK, which the link in a shared folder need not be.
        let sibling = java.canonicalize().unwrap_or(java.clone()).with_file_name("javac");
        let javac = if sibling.exists() { &sibling } else { Path::new("javac") };
        Ok(Jdk { java, javac: tools::locate(javac, span, INSTALL_ADVICE)?, span })
    }

    fn compile_driver(&self, folder: &Path) -> Result<(), Errors> {
        // Inline concatenation saves the driver from linking each `+` on strings as it starts.
        let options = ["--release", "17", "-XDstringConcat=inline"];
        let files = write_files(folder, DRIVER)?;
        let mut command = self.javac_command(folder, &options, &files)?;
        tools::run(&mut command, self.span, |printed| {
            let message = format!("`{}` cannot compile the driver", self.javac.display());
            let first_line = printed.lines().next().unwrap_or_default();
            vec![set_up_error(self.span, message).label(first_line).help(INSTALL_ADVICE)]
        })
    }

    /// The command that compiles some files into the folder `output`.
    fn javac_command(
        &self,
        output: &Path,
        options: &[&str],
        files: &[PathBuf],
    ) -> Result<Command, Errors> {
        // Arguments go through a file, since a project may have more sources than a command holds.
        let line = |word: &str| format!("\"{}\"\n", word.replace('\\', r"\\").replace('"', "\\\""));
        let mut arguments: String = options.iter().map(|option| line(option)).collect();
        arguments.extend(files.iter().map(|file| line(&file.to_string_lossy())));
        write_files(output, &[("arguments", &arguments)])?;

        let mut command = Command::new(&self.javac);
        command.current_dir(output).args(SHORT_LIVED_OPTIONS.map(|option| format!("-J{option}")));
        // The compiler's messages are parsed, so they must be in English.
        command.arg("-J-Duser.language=en");
        command.args(["-encoding", "UTF-8", "-nowarn", "-d", ".", "@arguments"]);
        Ok(command)
    }
}

fn class_path<'p>(
    entries: impl IntoIterator<Item = &'p PathBuf>,
    span: Span,
) -> Result<OsString, Errors> {
    std::env::join_paths(entries).map_err(|error| {
        let message = format!("Java cannot have this class path: {error}");
        vec![set_up_error(span, message).help("rename that folder")]
    })
}
