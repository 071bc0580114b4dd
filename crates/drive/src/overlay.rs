//! Drivers that load the program with other source for some of its files, which stay as they are on the disk.

use std::path::{Path, PathBuf};
use std::time::Duration;

use pertinent_binding::Target;
use pertinent_binding::protocol::{Loaded, Request, SourceFile};
use pertinent_syntax::Diagnostic;
use serde_json::Value as Json;

use crate::connection::{Connection, SET_UP};
use crate::toolchain::{Errors, Surroundings, Toolchain, toolchain};

/// A driver that has imported nothing yet, and the first error if the files do not compile. `used` is one that may
/// serve again.
pub(crate) fn load(
    (toolchain, target, folder): (&dyn Toolchain, &Target, &Path),
    used: Option<Connection>,
    files: &[SourceFile],
) -> Result<(Connection, Option<String>), Diagnostic> {
    let unloaded = used
        .filter(|used| used.can("unload"))
        .and_then(|mut used| used.ask::<Json>(&Request::Unload, None, "", "").ok().map(|_| used));
    let mut connection = unloaded.map_or_else(|| Connection::start(toolchain, target, folder, Duration::ZERO), Ok)?;
    connection.patience = SET_UP;
    let Loaded { uncompiled } = connection.ask(&Request::Load { files }, None, "", toolchain.advice().install)?;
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
    connection: Option<Connection>,
}

impl<'a> Compiler<'a> {
    /// `folder` is absolute.
    pub fn find(target: &'a Target, folder: &Path) -> Result<Self, Errors> {
        Ok(Compiler { target, toolchain: toolchain(target, folder)?, folder: folder.to_owned() })
    }

    pub fn surroundings(&self) -> Option<Surroundings> {
        self.toolchain.surroundings()
    }

    pub fn checker(&'a self) -> Checker<'a> {
        Checker { compiler: self, connection: None }
    }
}

impl Checker<'_> {
    /// The first error, if there is one.
    pub fn check(&mut self, files: &[SourceFile]) -> Result<Option<String>, Diagnostic> {
        let Compiler { target, toolchain, folder } = self.compiler;
        let (connection, error) = load((&**toolchain, target, folder), self.connection.take(), files)?;
        self.connection = Some(connection);
        Ok(error)
    }
}
