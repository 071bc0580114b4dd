//! Loads the program with an *overlay*: other source for some of its files, such as a mutant.
//!
//! The driver holds the overlay in memory, and the files stay as they are on the disk. Loading also
//! tells whether the overlay compiles, which is all that a [`CompileChecker`] wants to know.

use std::path::{Path, PathBuf};
use std::time::Duration;

use pertinent_binding::TargetConfig;
use pertinent_binding::protocol::{Loaded, Request, SourceFile};
use pertinent_syntax::Diagnostic;
use serde_json::Value as Json;

use crate::connection::{Connection, SET_UP_TIME, Starter};
use crate::containment::Containment;
use crate::errors::Errors;
use crate::toolchain::{FindToolchain, Surroundings, Toolchain};

/// A driver that has been given an overlay, and has imported nothing yet.
pub(crate) struct LoadedOverlay {
    pub connection: Connection,
    /// The compiler's first error, if the overlay does not compile.
    pub compile_error: Option<String>,
}

/// Gives an overlay to the `reusable` driver if that can be cleared, and otherwise to a new one.
pub(crate) fn load(
    starter: Starter,
    reusable: Option<Connection>,
    files: &[SourceFile],
) -> Result<LoadedOverlay, Diagnostic> {
    let mut connection = match reusable.and_then(unload) {
        Some(cleared) => cleared,
        None => starter.start(Duration::ZERO)?,
    };
    connection.patience = SET_UP_TIME;

    // In its enclosure, the driver may know the project by another path. Generated source has none.
    let mut files = files.to_vec();
    for version in files.iter_mut().filter(|version| !version.file.is_empty()) {
        version.file = connection.path_inside(version.file.as_ref()).to_string_lossy().into_owned();
    }
    let help = starter.toolchain.advice().install;
    let loaded: Loaded = connection.ask(&Request::Load { files: &files }, None, "", help)?;
    Ok(LoadedOverlay { connection, compile_error: loaded.uncompiled })
}

/// Returns a driver to the state that it started in. If it cannot do that, it is ended.
fn unload(mut connection: Connection) -> Option<Connection> {
    if !connection.can("unload") {
        return None;
    }
    connection.ask::<Json>(&Request::Unload, None, "", "").ok()?;
    Some(connection)
}

/// The language's tools for a project, which needs no specification and no binding.
pub struct ProjectTools<'a> {
    target: &'a TargetConfig,
    toolchain: Box<dyn Toolchain>,
    folder: PathBuf,
}

impl<'a> ProjectTools<'a> {
    /// Finds the tools for the project in `folder`, which is absolute.
    pub fn find(
        target: &'a TargetConfig,
        find_toolchain: FindToolchain,
        folder: &Path,
    ) -> Result<Self, Errors> {
        let toolchain = find_toolchain(target, folder)?;
        Ok(ProjectTools { target, toolchain, folder: folder.to_owned() })
    }

    /// The tools and libraries that the program runs on, if those can be told.
    pub fn surroundings(&self) -> Option<Surroundings> {
        self.toolchain.surroundings()
    }

    pub fn checker(&'a self, containment: &Containment) -> CompileChecker<'a> {
        let containment = containment.clone().with_caches(&self.toolchain.caches());
        CompileChecker { compiler: self, containment, connection: None }
    }
}

/// Says whether overlays compile. It keeps one driver process for all of them where it can.
pub struct CompileChecker<'a> {
    compiler: &'a ProjectTools<'a>,
    containment: Containment,
    connection: Option<Connection>,
}

impl CompileChecker<'_> {
    /// The compiler's first error, if the program does not compile with these files.
    pub fn check(&mut self, files: &[SourceFile]) -> Result<Option<String>, Diagnostic> {
        let ProjectTools { target, toolchain, folder } = self.compiler;
        let starter =
            Starter { toolchain: &**toolchain, target, folder, containment: &self.containment };
        let loaded = load(starter, self.connection.take(), files)?;
        self.connection = Some(loaded.connection);
        Ok(loaded.compile_error)
    }
}
