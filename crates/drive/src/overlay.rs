//! Drivers that load the program with other source for some of its files, which stay as they are on the disk.

use std::path::{Path, PathBuf};
use std::time::Duration;

use pertinent_binding::Target;
use pertinent_binding::protocol::{Loaded, Request, SourceFile};
use pertinent_syntax::Diagnostic;
use serde_json::Value as Json;

use crate::connection::{Connection, SET_UP, Starter};
use crate::containment::Containment;
use crate::toolchain::{Errors, FindToolchain, Surroundings, Toolchain};

/// A driver that has imported nothing yet, and the first error if the files do not compile. `used` is one that may
/// serve again.
pub(crate) fn load(
    starter: Starter,
    used: Option<Connection>,
    files: &[SourceFile],
) -> Result<(Connection, Option<String>), Diagnostic> {
    let unloaded = used
        .filter(|used| used.can("unload"))
        .and_then(|mut used| used.ask::<Json>(&Request::Unload, None, "", "").ok().map(|_| used));
    let mut connection = unloaded.map_or_else(|| starter.start(Duration::ZERO), Ok)?;
    connection.patience = SET_UP;
    let mut files = files.to_vec();
    for version in files.iter_mut().filter(|version| !version.file.is_empty()) {
        version.file = connection.path_inside(version.file.as_ref()).to_string_lossy().into_owned();
    }
    let request = Request::Load { files: &files };
    let Loaded { uncompiled } =
        connection.ask(&request, None, "", starter.toolchain.advice().install)?;
    Ok((connection, uncompiled))
}

/// The tools for a project that need have no binding.
pub struct Compiler<'a> {
    target: &'a Target,
    toolchain: Box<dyn Toolchain>,
    folder: PathBuf,
}

/// Says whether versions of some files compile.
pub struct Checker<'a> {
    compiler: &'a Compiler<'a>,
    containment: Containment,
    connection: Option<Connection>,
}

impl<'a> Compiler<'a> {
    /// `folder` is absolute.
    pub fn find(
        target: &'a Target,
        find_toolchain: FindToolchain,
        folder: &Path,
    ) -> Result<Self, Errors> {
        Ok(Compiler {
            target,
            toolchain: find_toolchain(target, folder)?,
            folder: folder.to_owned(),
        })
    }

    pub fn surroundings(&self) -> Option<Surroundings> {
        self.toolchain.surroundings()
    }

    pub fn checker(&'a self, containment: &Containment) -> Checker<'a> {
        let containment = containment.clone().with_caches(&self.toolchain.caches());
        Checker { compiler: self, containment, connection: None }
    }
}

impl Checker<'_> {
    /// The first error, if there is one.
    pub fn check(&mut self, files: &[SourceFile]) -> Result<Option<String>, Diagnostic> {
        let Compiler { target, toolchain, folder } = self.compiler;
        let starter =
            Starter { toolchain: &**toolchain, target, folder, containment: &self.containment };
        let (connection, error) = load(starter, self.connection.take(), files)?;
        self.connection = Some(connection);
        Ok(error)
    }
}
