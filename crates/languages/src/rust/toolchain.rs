//! Builds the driver for a Rust program with Cargo.
//!
//! Rust has no reflection, so the driver is generated for the binding. It is the binary of a
//! package that depends on the user's crates. That package's library is the driver's *runtime*,
//! which is the same for every binding, and lies under `drivers/rust`.

mod calls;
mod messages;
mod package;
mod program;
mod shapes;
mod snippet;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

use pertinent_binding::TargetConfig;
use pertinent_drive::toolchain::compiled::{
    CompileError, Compiler, CompilerTrial, DriverPlan, GeneratedSource, Snippet, WantedCall,
};
use pertinent_drive::toolchain::store::{fingerprint, unwritable, write_files};
use pertinent_drive::toolchain::{Advice, Errors, set_up_error, tools};
use pertinent_syntax::Span;

use messages::BuildReport;

const INSTALL_ADVICE: &str =
    "install Rust 1.78 or later with its cargo, or name cargo with `executable` under [target]";
/// The most errors in the user's crates that are shown. `cargo build` shows the rest better.
const MOST_ERRORS_SHOWN: usize = 3;

pub(super) struct Cargo {
    cargo: PathBuf,
    /// The folder of the generated package.
    package: PathBuf,
    /// Where the language is named.
    span: Span,
    /// Where to point the error if Cargo cannot get a crate.
    dependencies_span: Span,
}

impl Cargo {
    pub(super) fn find(target: &TargetConfig, project: &Path) -> Result<Self, Errors> {
        let cargo = tools::named_executable(target, project).unwrap_or("cargo".into());
        Ok(Cargo {
            cargo: tools::locate(&cargo, tools::executable_span(target), INSTALL_ADVICE)?,
            package: package::write(target, project)?,
            span: target.span,
            dependencies_span: target.dependencies.first().map_or(target.span, |first| first.span),
        })
    }

    /// Keeps other runs out of the package until the file is dropped. They would replace the source
    /// of its binary, or what has been built from that.
    fn lock_package(&self) -> Result<File, Errors> {
        let path = self.package.join("lock");
        let file = File::create(&path).map_err(|error| unwritable(&path, &error))?;
        file.lock().map_err(|error| unwritable(&path, &error))?;
        Ok(file)
    }

    /// Builds the targets that a flag such as `--lib` selects. Errors in the source are part of the
    /// report, so this fails only if Cargo cannot get as far as compiling.
    fn build(&self, targets_flag: &str) -> Result<BuildReport, Errors> {
        let mut command = Command::new(&self.cargo);
        command.current_dir(&self.package);
        command.args(["build", "--quiet", "--color=never", "--message-format=json"]);
        command.args(["--target-dir=target", targets_flag]);
        let output = tools::output(&mut command, self.span)?;

        let report = messages::read_report(&output.stdout, &self.package);
        if !output.status.success() && report.errors.is_empty() {
            let message = format!("cargo failed: {}", messages::cargo_failure(&output.stderr));
            let help =
                "check `path` and `dependencies` under [target], and that `cargo build` works";
            return Err(vec![set_up_error(self.dependencies_span, message).help(help)]);
        }
        Ok(report)
    }
}

impl Compiler for Cargo {
    fn advice(&self) -> Advice {
        Advice {
            install: INSTALL_ADVICE,
            naming: "write `crate_name::Type` for a public type of a library \
                     that is under `path` or `dependencies`",
            search_keys: None,
        }
    }

    fn candidates(&self, wanted: &WantedCall) -> Vec<String> {
        calls::candidates(wanted)
    }

    fn passing_counts(&self, snippet: &Snippet) -> Vec<usize> {
        calls::passing_counts(snippet)
    }

    fn on_success(&self, call: &str, value: &str) -> Option<String> {
        Some(format!("{call}.map(|_| {value})"))
    }

    fn prepare(&mut self, _plan: &DriverPlan) -> Result<u64, Errors> {
        let _lock = self.lock_package()?;
        let report = self.build("--lib")?;
        if !report.errors.is_empty() {
            let shown = report.errors.iter().take(MOST_ERRORS_SHOWN);
            return Err(shown.map(|error| error.in_program(self.span)).collect());
        }
        // Cargo rebuilds a library whenever anything that it depends on has changed, so the times
        // of the built files stand for all of the user's code.
        let modified = |file: &Path| file.metadata().and_then(|found| found.modified()).ok();
        let times: Vec<_> = report.artifacts.iter().map(|file| (file, modified(file))).collect();
        Ok(fingerprint(times))
    }

    fn trial_source(&self, plan: &DriverPlan, trials: &[&CompilerTrial]) -> GeneratedSource {
        program::trial_source(plan, trials)
    }

    fn driver_source(&self, plan: &DriverPlan) -> GeneratedSource {
        program::driver_source(plan)
    }

    fn compile(
        &self,
        source: &str,
        _folder: &Path,
        executable: Option<&Path>,
    ) -> Result<Vec<CompileError>, Errors> {
        let _lock = self.lock_package()?;
        write_files(&self.package, &[(package::MAIN, source)])?;
        let report = self.build("--bins")?;
        if let (Some(built), Some(wanted)) = (&report.executable, executable) {
            std::fs::copy(built, wanted).map_err(|error| unwritable(wanted, &error))?;
        }
        Ok(report.errors)
    }
}
