//! Rust: the driver is a binary of a package that depends on the user's crates.

mod calls;
mod messages;
mod package;
mod program;
mod shapes;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

use pertinent_binding::Target;
use pertinent_drive::toolchain::compiled::{
    Compiler, Complaint, Listing, Plan, Snippet, Trial, Wanted,
};
use pertinent_drive::toolchain::set_up_error;
use pertinent_drive::toolchain::store::{fingerprint, unpack, unwritable};
use pertinent_drive::toolchain::{Advice, Errors, tools};
use pertinent_syntax::Span;

use messages::Build;

const INSTALL: &str =
    "install Rust 1.78 or later with its cargo, or name cargo with `executable` under [target]";

pub(super) struct Cargo {
    cargo: PathBuf,
    /// The generated package.
    package: PathBuf,
    span: Span,
    /// Where a crate that cannot be had is named.
    dependencies: Span,
}

impl Cargo {
    pub(super) fn find(target: &Target, folder: &Path) -> Result<Self, Errors> {
        let named = target.executable.as_ref();
        let cargo = named.map_or("cargo".into(), |name| tools::program(name, folder));
        Ok(Cargo {
            cargo: tools::locate(&cargo, named.map_or(target.span, |name| name.span), INSTALL)?,
            package: package::write(target, folder)?,
            span: target.span,
            dependencies: target.dependencies.first().map_or(target.span, |first| first.span),
        })
    }

    /// Builds the package's library, or the source of its binary. Then `with` has the package to itself.
    fn build<T>(
        &self,
        main: Option<&str>,
        with: impl FnOnce(Build) -> Result<T, Errors>,
    ) -> Result<T, Errors> {
        let lock = self.package.join("lock");
        let _lock = File::create(&lock)
            .and_then(|file| file.lock().map(|()| file))
            .map_err(|error| unwritable(&lock, &error))?;
        main.map(|main| unpack(&self.package, &[(package::MAIN, main)])).transpose()?;
        let mut command = Command::new(&self.cargo);
        command.args([
            "build",
            "--quiet",
            "--color=never",
            "--message-format=json",
            "--target-dir=target",
        ]);
        command.arg(if main.is_some() { "--bins" } else { "--lib" }).current_dir(&self.package);
        let output = tools::output(&mut command, self.span)?;
        let build = messages::read(&output.stdout, &self.package);
        if !output.status.success() && build.complaints.is_empty() {
            let error = set_up_error(
                self.dependencies,
                format!("cargo failed: {}", messages::cause(&output.stderr)),
            );
            return Err(vec![error.help(
                "check `path` and `dependencies` under [target], and that `cargo build` works",
            )]);
        }
        with(build)
    }
}

impl Compiler for Cargo {
    fn advice(&self) -> Advice {
        Advice {
            install: INSTALL,
            naming: "write `crate_name::Type` for a public type of a library that is under `path` or `dependencies`",
            search_keys: None,
        }
    }

    fn candidates(&self, wanted: &Wanted) -> Vec<String> {
        calls::candidates(wanted)
    }

    fn choices(&self, snippet: &Snippet) -> Vec<usize> {
        calls::choices(snippet)
    }

    /// Cargo rebuilds the package's library whenever anything that it depends on has changed.
    fn on_success(&self, call: &str, value: &str) -> Option<String> {
        Some(format!("{call}.map(|_| {value})"))
    }

    fn prepare(&mut self, _: &Plan) -> Result<u64, Errors> {
        self.build(None, |build| {
            if !build.complaints.is_empty() {
                return Err(build
                    .complaints
                    .iter()
                    .take(3)
                    .map(|complaint| complaint.of_program(self.span))
                    .collect());
            }
            Ok(fingerprint(
                build
                    .files
                    .iter()
                    .map(|file| (file, file.metadata().and_then(|own| own.modified()).ok()))
                    .collect::<Vec<_>>(),
            ))
        })
    }

    fn probe(&self, plan: &Plan, trials: &[&Trial]) -> Listing {
        program::probe(plan, trials)
    }

    fn program(&self, plan: &Plan) -> Listing {
        program::program(plan)
    }

    fn compile(
        &self,
        source: &str,
        _: &Path,
        executable: Option<&Path>,
    ) -> Result<Vec<Complaint>, Errors> {
        self.build(Some(source), |build| {
            if let (Some(built), Some(kept)) = (&build.executable, executable) {
                std::fs::copy(built, kept).map_err(|error| unwritable(kept, &error))?;
            }
            Ok(build.complaints)
        })
    }
}
