//! C++: the driver is a program that includes the user's headers, and is linked with their sources.

mod calls;
mod messages;
mod program;
mod shapes;
mod sources;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use pertinent_binding::{Binding, Target};
use pertinent_drive::toolchain::compiled::{
    Compiler, Complaint, Listing, Plan, Snippet, Trial, Wanted,
};
use pertinent_drive::toolchain::store::{Store, fingerprint, unpack};
use pertinent_drive::toolchain::tools;
use pertinent_drive::toolchain::{Advice, Errors};
use pertinent_syntax::Span;
use rayon::prelude::*;

use sources::Paths;

const INSTALL: &str =
    "install g++ or clang++, or name the compiler with `executable` under [target]";
const MAIN: &str = "pertinent-driver.cpp";
const OBJECT: &str = "unit.o";

const RUNTIME: &[(&str, &str)] = crate::embedded!("cpp":
    "compounds.hpp", "driver.hpp", "numbers.hpp", "objects.hpp", "scalars.hpp", "session.cpp", "session.hpp",
    "types.hpp", "wire.cpp", "wire.hpp",
);

pub(super) struct Cxx {
    compiler: PathBuf,
    /// What it says of itself.
    version: String,
    flags: Vec<String>,
    project: PathBuf,
    paths: Paths,
    span: Span,
    /// The folder of the runtime's sources.
    runtime: PathBuf,
    /// What the driver is linked with.
    linked: Vec<OsString>,
}

fn words_of(variable: &str) -> Vec<String> {
    std::env::var(variable).unwrap_or_default().split_whitespace().map(str::to_owned).collect()
}

impl Cxx {
    pub(super) fn find(target: &Target, folder: &Path) -> Result<Self, Errors> {
        let (named, mut own) = (target.executable.as_ref(), words_of("CXX").into_iter());
        let usual = || {
            ["g++", "clang++"]
                .into_iter()
                .find(|name| which::which(name).is_ok())
                .unwrap_or("g++")
                .into()
        };
        let compiler = named
            .map(|name| tools::program(name, folder))
            .or_else(|| own.next().map(PathBuf::from));
        let compiler = tools::locate(
            &compiler.unwrap_or_else(usual),
            named.map_or(target.span, |name| name.span),
            INSTALL,
        )?;
        let mut flags: Vec<String> = own.filter(|_| named.is_none()).collect();
        let version =
            tools::output(Command::new(&compiler).args(&flags).arg("--version"), target.span)?
                .stdout;
        let version = String::from_utf8_lossy(&version).into_owned();
        let errors = if version.contains("clang") { "-ferror-limit=0" } else { "-fmax-errors=0" };
        flags.extend(["-std=c++17", "-pthread", "-D_GLIBCXX_ASSERTIONS"].map(str::to_owned));
        flags.extend(words_of("CXXFLAGS"));
        flags.extend(
            ["-w", "-fdiagnostics-color=never", "-ftemplate-backtrace-limit=0", errors]
                .map(str::to_owned),
        );
        let runtime =
            Store::of_user(folder, "cpp").folder(RUNTIME, |own| unpack(own, RUNTIME).map(drop))?;
        let (paths, project) = (Paths::of(target, folder), folder.to_owned());
        Ok(Cxx {
            compiler,
            version,
            flags,
            project,
            paths,
            span: target.span,
            runtime,
            linked: Vec::new(),
        })
    }

    fn run(&self, add: impl FnOnce(&mut Command) -> &mut Command) -> Result<Output, Errors> {
        let mut command = Command::new(&self.compiler);
        command.args(&self.flags).current_dir(&self.project).env("LC_ALL", "C");
        self.paths.folders.iter().for_each(|folder| _ = command.arg("-I").arg(folder));
        tools::output(add(&mut command), self.span)
    }

    /// The files, other than the system's, that a source is made of. One that is missing shows when it is compiled.
    fn parts(&self, source: &Path) -> Result<Vec<PathBuf>, Errors> {
        let rule = self.run(|command| command.args(["-MM", "-MG"]).arg(source))?.stdout;
        Ok(sources::prerequisites(&String::from_utf8_lossy(&rule))
            .iter()
            .map(|part| self.project.join(part))
            .collect())
    }

    fn fingerprint(&self, files: &[PathBuf]) -> u64 {
        let contents: Vec<_> = files.iter().map(|file| (file, std::fs::read(file).ok())).collect();
        fingerprint((&self.version, &self.flags, contents))
    }

    /// The object file for a source that is made of some parts.
    fn object(&self, store: &Store, source: &Path, parts: &[PathBuf]) -> Result<PathBuf, Errors> {
        let folder = store.folder((source, self.fingerprint(parts)), |folder| {
            // The driver has the only `main`.
            let own_main = format!("-Dmain=main_{}", fingerprint(source));
            let output = self.run(|command| {
                command.args(["-c", &own_main]).arg(source).arg("-o").arg(folder.join(OBJECT))
            })?;
            messages::read(&output, &self.project)
                .first()
                .map_or(Ok(()), |first| Err(vec![first.of_program(self.span)]))
        })?;
        Ok(folder.join(OBJECT))
    }
}

impl Compiler for Cxx {
    fn advice(&self) -> Advice {
        Advice {
            install: INSTALL,
            naming: "write `header.hpp#Class`, with the header's folder under `path`",
            search_keys: None,
        }
    }

    fn candidates(&self, wanted: &Wanted) -> Vec<String> {
        calls::candidates(wanted)
    }

    fn choices(&self, snippet: &Snippet) -> Vec<usize> {
        calls::choices(snippet)
    }

    fn exceptions(&self, binding: &Binding, name: &str) -> Vec<String> {
        calls::exceptions(binding, name)
    }

    /// Compiles the sources that are listed, and that of each header that is used, and so on from those.
    fn prepare(&mut self, plan: &Plan) -> Result<u64, Errors> {
        let (own, shared) =
            (Store::of_project(&self.project, "objects"), Store::of_user(&self.project, "cpp"));
        let includes = program::includes(plan).text;
        let folder =
            own.folder(&includes, |folder| unpack(folder, &[(MAIN, &includes)]).map(drop))?;
        let mut units = vec![(folder.join(MAIN), Vec::new())];
        units.extend(self.paths.sources.iter().map(|source| (source.clone(), Vec::new())));
        let mut next = 0;
        while let Some((source, _)) = units.get(next) {
            let parts = self.parts(source)?;
            for source in parts.iter().filter_map(|header| self.paths.source_of(header, &parts)) {
                units.extend(
                    units.iter().all(|(known, _)| *known != source).then_some((source, Vec::new())),
                );
            }
            (units[next].1, next) = (parts, next + 1);
        }
        let (_, headers) = units.remove(0);
        let runtime =
            ["session.cpp", "wire.cpp"].map(|name| (&shared, self.runtime.join(name), Vec::new()));
        let units: Vec<_> =
            units.into_iter().map(|(source, parts)| (&own, source, parts)).chain(runtime).collect();
        let objects: Vec<_> = units
            .par_iter()
            .map(|(store, source, parts)| self.object(store, source, parts))
            .collect();
        let objects = objects.into_iter().collect::<Result<Vec<_>, _>>()?;
        self.linked =
            objects.into_iter().chain(self.paths.libraries.clone()).map(OsString::from).collect();
        self.linked.extend(self.paths.run_paths().chain(words_of("LDFLAGS")).map(OsString::from));
        Ok(self.fingerprint(&[headers, self.paths.libraries.clone()].concat()))
    }

    fn linked(&self) -> &[OsString] {
        &self.linked
    }

    fn probe(&self, plan: &Plan, trials: &[&Trial]) -> Listing {
        program::probe(plan, trials, &self.runtime)
    }

    fn program(&self, plan: &Plan) -> Listing {
        program::program(plan, &self.runtime)
    }

    fn compile(
        &self,
        source: &str,
        folder: &Path,
        executable: Option<&Path>,
    ) -> Result<Vec<Complaint>, Errors> {
        let main = unpack(folder, &[(MAIN, source)])?;
        let output = self.run(|command| match executable {
            Some(executable) => command.args(main).args(&self.linked).arg("-o").arg(executable),
            None => command.arg("-fsyntax-only").args(main),
        })?;
        Ok(messages::read(&output, &self.project))
    }
}
