//! Builds the driver for a C++ program with GCC or Clang.
//!
//! C++ has no reflection, so the driver is generated for the binding. It includes the user's
//! headers, and is linked with their sources and with the driver's *runtime*, which is the same for
//! every binding and lies under `drivers/cpp`. No build file is read: the sources to compile are
//! found from the headers. Each object file is kept until anything that went into it changes.

mod calls;
mod messages;
mod program;
mod shapes;
mod sources;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use pertinent_binding::{Binding, TargetConfig};
use pertinent_drive::toolchain::compiled::{
    CompileError, Compiler, CompilerTrial, DriverPlan, GeneratedSource, Snippet, WantedCall,
};
use pertinent_drive::toolchain::store::{NamedText, Store, fingerprint, write_files};
use pertinent_drive::toolchain::{Advice, Errors, tools};
use pertinent_syntax::Span;
use rayon::prelude::*;

use sources::SearchPath;

const INSTALL_ADVICE: &str =
    "install g++ or clang++, or name the compiler with `executable` under [target]";
/// The name of the generated source file.
const MAIN: &str = "pertinent-driver.cpp";
/// The name of each object file, in the folder that is kept for it.
const OBJECT: &str = "unit.o";

const RUNTIME: &[NamedText] = crate::embedded!("cpp":
    "compounds.hpp", "driver.hpp", "numbers.hpp", "objects.hpp", "scalars.hpp", "session.cpp",
    "session.hpp", "types.hpp", "wire.cpp", "wire.hpp",
);

pub(super) struct CppCompiler {
    compiler: PathBuf,
    /// What the compiler prints for `--version`.
    version: String,
    flags: Vec<String>,
    project: PathBuf,
    search_path: SearchPath,
    /// Where the language is named.
    span: Span,
    /// The folder of the runtime's sources.
    runtime: PathBuf,
    /// The files and flags that the driver is linked with, once they are prepared.
    linked: Vec<OsString>,
}

/// A source file to compile.
struct TranslationUnit {
    source: PathBuf,
    /// The files whose contents decide whether it must be compiled again.
    inputs: Vec<PathBuf>,
}

impl CppCompiler {
    pub(super) fn find(target: &TargetConfig, project: &Path) -> Result<Self, Errors> {
        let (compiler, mut flags) = match tools::named_executable(target, project) {
            Some(named) => (named, Vec::new()),
            None => default_compiler(),
        };
        let compiler = tools::locate(&compiler, tools::executable_span(target), INSTALL_ADVICE)?;
        let answer =
            tools::output(Command::new(&compiler).args(&flags).arg("--version"), target.span)?;
        let version = String::from_utf8_lossy(&answer.stdout).into_owned();

        // The user's flags may override these defaults.
        flags.extend(["-std=c++17", "-pthread", "-D_GLIBCXX_ASSERTIONS"].map(String::from));
        flags.extend(words_in_variable("CXXFLAGS"));
        // These come last, since every error must be printed in full, and in a form that is known.
        let no_error_limit =
            if version.contains("clang") { "-ferror-limit=0" } else { "-fmax-errors=0" };
        let for_messages =
            ["-w", "-fdiagnostics-color=never", "-ftemplate-backtrace-limit=0", no_error_limit];
        flags.extend(for_messages.map(String::from));

        Ok(CppCompiler {
            compiler,
            version,
            flags,
            project: project.to_owned(),
            runtime: Store::of_user(project, "cpp").folder_with(RUNTIME)?,
            search_path: SearchPath::of(target, project),
            span: target.span,
            linked: Vec::new(),
        })
    }

    /// The compiler with its flags, and with no files yet.
    fn command(&self) -> Command {
        let mut command = Command::new(&self.compiler);
        // The compiler's messages are parsed, so they must be in English, with plain quotes.
        command.args(&self.flags).current_dir(&self.project).env("LC_ALL", "C");
        for folder in &self.search_path.folders {
            command.arg("-I").arg(folder);
        }
        command
    }

    /// Runs the compiler, and gives its errors.
    fn errors_from(&self, command: &mut Command) -> Result<Vec<CompileError>, Errors> {
        Ok(messages::read_errors(&tools::output(command, self.span)?, &self.project))
    }

    /// A source and all that it includes, apart from the system's headers. A header that is missing
    /// is not an error until the source is compiled.
    fn inputs_of(&self, source: &Path) -> Result<Vec<PathBuf>, Errors> {
        let output = tools::output(self.command().args(["-MM", "-MG"]).arg(source), self.span)?;
        let files = sources::prerequisites(&String::from_utf8_lossy(&output.stdout));
        Ok(files.iter().map(|file| self.project.join(file)).collect())
    }

    /// The units for `main` and for the listed sources, in that order. After them comes the source
    /// that goes with each header that any unit includes.
    fn discover_units(&self, main: PathBuf) -> Result<Vec<TranslationUnit>, Errors> {
        let mut sources = vec![main];
        sources.extend(self.search_path.sources.iter().cloned());
        let mut units = Vec::new();
        // The list of sources grows as it is read.
        while let Some(source) = sources.get(units.len()).cloned() {
            let inputs = self.inputs_of(&source)?;
            for header in &inputs {
                if let Some(companion) = self.search_path.source_for(header, &inputs)
                    && !sources.contains(&companion)
                {
                    sources.push(companion);
                }
            }
            units.push(TranslationUnit { source, inputs });
        }
        Ok(units)
    }

    /// A hash of the compiler, its flags, and the contents of some files.
    fn fingerprint(&self, files: &[PathBuf]) -> u64 {
        let contents: Vec<_> = files.iter().map(|file| (file, std::fs::read(file).ok())).collect();
        fingerprint((&self.version, &self.flags, contents))
    }

    /// The object file for a unit, which is compiled unless the store has it.
    fn object_file(&self, store: &Store, unit: &TranslationUnit) -> Result<PathBuf, Errors> {
        let folder = store.folder((&unit.source, self.fingerprint(&unit.inputs)), |draft| {
            // The driver must have the only `main`, so any in the user's source is renamed.
            let rename_main = format!("-Dmain=main_{}", fingerprint(&unit.source));
            let mut command = self.command();
            command.args(["-c", &rename_main]).arg(&unit.source).arg("-o").arg(draft.join(OBJECT));
            match self.errors_from(&mut command)?.first() {
                Some(error) => Err(vec![error.in_program(self.span)]),
                None => Ok(()),
            }
        })?;
        Ok(folder.join(OBJECT))
    }
}

impl Compiler for CppCompiler {
    fn advice(&self) -> Advice {
        Advice {
            install: INSTALL_ADVICE,
            naming: "write `header.hpp#Class`, with the header's folder under `path`",
            search_keys: None,
        }
    }

    fn candidates(&self, wanted: &WantedCall) -> Vec<String> {
        calls::candidates(wanted)
    }

    fn passing_counts(&self, snippet: &Snippet) -> Vec<usize> {
        calls::passing_counts(snippet)
    }

    fn exception_names(&self, binding: &Binding, name: &str) -> Vec<String> {
        calls::exception_names(binding, name)
    }

    /// Compiles the user's sources and the runtime, in parallel.
    fn prepare(&mut self, plan: &DriverPlan) -> Result<u64, Errors> {
        let project_store = Store::of_project(&self.project, "objects");
        let user_store = Store::of_user(&self.project, "cpp");

        // A file with only the driver's includes shows which headers the driver will use.
        let includes = program::includes(plan).text;
        let main = project_store.folder_with(&[(MAIN, &includes)])?.join(MAIN);
        let mut units = self.discover_units(main)?;
        let headers = units.remove(0).inputs;

        let mut jobs: Vec<_> = units.into_iter().map(|unit| (&project_store, unit)).collect();
        // The runtime's folder is named after its contents, so its units need no other inputs.
        for (name, _) in RUNTIME.iter().filter(|(name, _)| name.ends_with(".cpp")) {
            let unit = TranslationUnit { source: self.runtime.join(name), inputs: Vec::new() };
            jobs.push((&user_store, unit));
        }
        // All the results are gathered first, so that the same error is reported in every run.
        let results: Vec<_> =
            jobs.par_iter().map(|(store, unit)| self.object_file(store, unit)).collect();
        let objects = results.into_iter().collect::<Result<Vec<_>, _>>()?;

        let libraries = &self.search_path.libraries;
        let link_flags = self.search_path.run_path_flags().chain(words_in_variable("LDFLAGS"));
        let files = objects.iter().chain(libraries).map(OsString::from);
        self.linked = files.chain(link_flags.map(OsString::from)).collect();
        Ok(self.fingerprint(&[headers, libraries.clone()].concat()))
    }

    fn linked(&self) -> &[OsString] {
        &self.linked
    }

    fn trial_source(&self, plan: &DriverPlan, trials: &[&CompilerTrial]) -> GeneratedSource {
        program::trial_source(plan, trials, &self.runtime)
    }

    fn driver_source(&self, plan: &DriverPlan) -> GeneratedSource {
        program::driver_source(plan, &self.runtime)
    }

    fn compile(
        &self,
        source: &str,
        folder: &Path,
        executable: Option<&Path>,
    ) -> Result<Vec<CompileError>, Errors> {
        let main = write_files(folder, &[(MAIN, source)])?;
        let mut command = self.command();
        match executable {
            Some(executable) => command.args(main).args(&self.linked).arg("-o").arg(executable),
            None => command.arg("-fsyntax-only").args(main),
        };
        self.errors_from(&mut command)
    }
}

/// The compiler that the variable `CXX` names, with the arguments that follow it there, or else the
/// first usual compiler that is installed.
fn default_compiler() -> (PathBuf, Vec<String>) {
    if let [program, arguments @ ..] = &words_in_variable("CXX")[..] {
        return (program.into(), arguments.to_vec());
    }
    let installed = ["g++", "clang++"].into_iter().find(|name| which::which(name).is_ok());
    (installed.unwrap_or("g++").into(), Vec::new())
}

fn words_in_variable(name: &str) -> Vec<String> {
    std::env::var(name).unwrap_or_default().split_whitespace().map(String::from).collect()
}
