//! What each language needs before its driver can start: tools to find, and code to compile.

pub mod compiled;
pub mod store;
pub mod tools;

use std::path::{Path, PathBuf};
use std::process::Command;

use pertinent_binding::protocol::Description;
use pertinent_binding::{Binding, Config, Target};
use pertinent_semantics::Model;
use pertinent_spec::ClassId;
use pertinent_syntax::Diagnostic;

pub use crate::connection::{place, set_up_error};
use crate::containment::Enclosure;

pub type Errors = Vec<Diagnostic>;

/// How to start a driver. Its enclosure gives it a working folder.
pub struct Launch {
    pub command: Command,
    /// What `hello` tells it to load code from.
    pub path: Vec<PathBuf>,
}

/// Next steps for errors, in a language's own terms.
pub struct Advice {
    /// When the driver does not start.
    pub install: &'static str,
    /// How to name an implementation.
    pub naming: &'static str,
    /// The keys under `[target]` that say where an implementation is found, unless `naming` speaks of them.
    pub search_keys: Option<&'static str>,
}

impl Advice {
    /// When an implementation is not found.
    pub(crate) fn implementation(&self) -> String {
        match self.search_keys {
            Some(keys) => format!("{}, and check {keys} under [target]", self.naming),
            None => self.naming.to_owned(),
        }
    }
}

/// What a program runs on, apart from source that can be read.
pub struct Surroundings {
    /// It changes when the tools, the compiled libraries or a compiled program do.
    pub stamp: u64,
    /// The folders and jars in which imports are found, beyond those of `path`.
    pub libraries: Vec<PathBuf>,
}

impl Surroundings {
    pub fn of(inputs: impl std::hash::Hash) -> Option<Self> {
        Some(Surroundings { stamp: store::fingerprint(inputs), libraries: Vec::new() })
    }
}

/// The methods are called in their order here, and `launch` then as often as a process is needed.
pub trait Toolchain: Send + Sync {
    fn advice(&self) -> Advice;

    /// Describes the classes, each of which has an entry in `config`. With `None`, the driver is started and asked.
    fn describe(
        &mut self,
        _: &Model,
        _: &Config,
        _: &[ClassId],
    ) -> Result<Option<Vec<Description>>, Errors> {
        Ok(None)
    }

    /// Compiles the binding's definitions. The driver is still sent `define`.
    fn build(&mut self, _: &mut Binding) -> Result<(), Errors> {
        Ok(())
    }

    /// The folders in which the driver keeps what it compiles, for later runs.
    fn caches(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Finds the runtime itself, where its name leads to a version manager. That would not work in an empty home folder.
    fn bypass_version_manager(&mut self, _folder: &Path) {}

    fn launch(&self, settings: &LaunchSettings) -> Launch;

    /// For a driver that is given invented arguments.
    fn launch_exploring(&self, settings: &LaunchSettings) -> Launch {
        self.launch(settings)
    }

    /// `None` if they are not known.
    fn surroundings(&self) -> Option<Surroundings> {
        None
    }
}

/// Finds the toolchain for a target and its project's folder, which is absolute.
pub type FindToolchain = fn(&Target, &Path) -> Result<Box<dyn Toolchain>, Errors>;

/// What a toolchain may need to know about the enclosure that its driver will run in.
pub struct LaunchSettings<'a> {
    /// The private home folder, if the driver gets one.
    pub home: Option<&'a Path>,
    /// The private folder for temporary files, if the driver gets one.
    pub temporary_folder: Option<&'a Path>,
    /// The driver will be given invented arguments.
    pub is_for_exploring: bool,
    /// The number by which the facts of the machine are varied, or 0 for the real ones.
    pub variant: usize,
}

impl<'a> LaunchSettings<'a> {
    pub(crate) fn of(enclosure: &'a Enclosure) -> Self {
        LaunchSettings {
            home: enclosure.home(),
            temporary_folder: enclosure.temporary_folder(),
            is_for_exploring: enclosure.is_for_exploring,
            variant: enclosure.variant(),
        }
    }
}
