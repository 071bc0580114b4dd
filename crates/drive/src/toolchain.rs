//! What a language must provide so that its driver can start: tools to find, and code to compile.
//!
//! A *driver* is the process that makes calls on the program under test. The crate `languages`
//! has a [`Toolchain`] for each language, and this module has what they share:
//!
//! - [`tools`] finds and runs interpreters and compilers;
//! - [`store`] keeps what has been built, for later runs;
//! - [`compiled`] is the whole toolchain of a language that has no reflection, given its compiler.

pub mod compiled;
pub mod store;
pub mod tools;

use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::process::Command;

use pertinent_binding::protocol::{Description, Frame};
use pertinent_binding::{Binding, Config, TargetConfig};
use pertinent_semantics::Model;
use pertinent_spec::ClassId;

use crate::containment::Enclosure;
pub use crate::errors::{Errors, set_up_error, show_place};

/// Finds the toolchain for a target and its project's folder, which is absolute.
pub type FindToolchain = fn(&TargetConfig, &Path) -> Result<Box<dyn Toolchain>, Errors>;

/// The tools of one language, for one project.
pub trait Toolchain: Send + Sync {
    fn advice(&self) -> Advice;

    /// Describes some classes, each of which has a table in the configuration. A language with
    /// reflection gives `None`, and its driver is then started and asked.
    fn describe(
        &mut self,
        _model: &Model,
        _config: &Config,
        _classes: &[ClassId],
    ) -> Result<Option<Vec<Description>>, Errors> {
        Ok(None)
    }

    /// Compiles the driver for a binding. This is called before any launch, and only if
    /// [`Toolchain::describe`] has given descriptions. The driver is still sent `define`.
    fn build(&mut self, _binding: &mut Binding) -> Result<(), Errors> {
        Ok(())
    }

    /// The folders in which the driver keeps what it compiles. Its writes there must last.
    fn caches(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Finds the real runtime, if its name leads to a version manager. A version manager would not
    /// work in the empty home folder that an explored program gets.
    fn bypass_version_manager(&mut self, _project: &Path) {}

    /// How to start a driver. This is called for each new process.
    fn launch(&self, settings: &LaunchSettings) -> Launch;

    /// How to start a driver that will be given invented arguments.
    fn launch_exploring(&self, settings: &LaunchSettings) -> Launch {
        self.launch(settings)
    }

    /// If the runtime has written the program's stack as it died, takes that out of what was
    /// `printed`. Gives the program's frames, the outermost first.
    fn take_crash_stack(&self, _printed: &mut String) -> Vec<Frame> {
        Vec::new()
    }

    /// What the program runs on, or `None` if that cannot be told.
    fn surroundings(&self) -> Option<Surroundings> {
        None
    }
}

/// How to start a driver. Its enclosure gives it a working folder.
pub struct Launch {
    pub command: Command,
    /// The folders that the request `hello` tells the driver to load code from.
    pub path: Vec<PathBuf>,
}

/// What a toolchain may need to know about the enclosure that its driver will run in.
pub struct LaunchSettings<'a> {
    /// The private home folder, if the driver gets one.
    pub home: Option<&'a Path>,
    /// The private folder for temporary files, if the driver gets one.
    pub temporary_folder: Option<&'a Path>,
    /// The driver will be given invented arguments.
    pub is_for_exploring: bool,
    /// The number by which the facts of the machine are varied, or 0 for the real ones. Varying
    /// them shows which results depend on the machine.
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

/// The next steps that errors suggest, in the terms of one language.
pub struct Advice {
    /// What to do when the driver does not start.
    pub install: &'static str,
    /// How to name an implementation.
    pub naming: &'static str,
    /// The keys under `[target]` that say where an implementation is found, unless `naming` already
    /// speaks of them.
    pub search_keys: Option<&'static str>,
}

impl Advice {
    /// What to do when an implementation is not found.
    pub(crate) fn implementation(&self) -> String {
        match self.search_keys {
            Some(keys) => format!("{}, and check {keys} under [target]", self.naming),
            None => self.naming.to_owned(),
        }
    }
}

/// What a program runs on, apart from source that can be read. An earlier verdict on a test holds
/// only while this stays the same.
pub struct Surroundings {
    /// A hash that changes when the tools, the compiled libraries or a compiled program do.
    pub stamp: u64,
    /// The folders and archives in which imports are found, beyond those of `path`.
    pub libraries: Vec<PathBuf>,
}

impl Surroundings {
    /// Surroundings with no libraries, which change whenever `inputs` do.
    pub fn of(inputs: impl Hash) -> Self {
        Surroundings { stamp: store::fingerprint(inputs), libraries: Vec::new() }
    }
}
