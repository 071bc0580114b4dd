//! What each language needs before its driver can start: tools to find, and code to compile.

mod command;
mod compiled;
mod cpp;
mod java;
mod node;
mod python;
mod rust;

mod store;
pub(crate) mod tools;

use std::path::{Path, PathBuf};
use std::process::Command;

use pertinent_binding::protocol::Description;
use pertinent_binding::{Binding, Config, Language, Target};
use pertinent_semantics::Model;
use pertinent_spec::ClassId;
use pertinent_syntax::Diagnostic;

use crate::containment::Enclosure;
use compiled::Compiled;

pub(crate) type Errors = Vec<Diagnostic>;

/// How to start a driver. Its enclosure gives it a working folder.
pub(crate) struct Launch {
    pub command: Command,
    /// What `hello` tells it to load code from.
    pub path: Vec<PathBuf>,
}

/// Next steps for errors, in a language's own terms.
pub(crate) struct Advice {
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
    fn of(inputs: impl std::hash::Hash) -> Option<Self> {
        Some(Surroundings { stamp: store::fingerprint(inputs), libraries: Vec::new() })
    }
}

/// The methods are called in their order here, and `launch` then as often as a process is needed.
pub(crate) trait Toolchain: Send + Sync {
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

    fn launch(&self, enclosure: &Enclosure) -> Launch;

    /// For a driver that is given invented arguments.
    fn launch_exploring(&self, enclosure: &Enclosure) -> Launch {
        self.launch(enclosure)
    }

    /// `None` if they are not known.
    fn surroundings(&self) -> Option<Surroundings> {
        None
    }
}

/// The toolchain for a project in `folder`, which is absolute.
pub(crate) fn toolchain(target: &Target, folder: &Path) -> Result<Box<dyn Toolchain>, Errors> {
    Ok(match target.language {
        Language::Python => Box::new(python::Python::find(target, folder)?),
        Language::Command => Box::new(command::Own::new(target, folder)),

        Language::Java => Box::new(java::Java::build(target, folder)?),
        Language::Node => Box::new(node::Node::find(target, folder)?),

        Language::Rust => {
            Box::new(Compiled::new(rust::Cargo::find(target, folder)?, target, folder))
        }
        Language::Cpp => Box::new(Compiled::new(cpp::Cxx::find(target, folder)?, target, folder)),
    })
}
