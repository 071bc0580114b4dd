//! Finds Node.js, and starts the driver in it.
//!
//! The driver's modules are written inside the project, and not to the user's cache, so that they
//! find the packages that the project has installed.

use std::path::{Path, PathBuf};

use pertinent_binding::TargetConfig;
use pertinent_drive::toolchain::store::{NamedText, Store, stamp};
use pertinent_drive::toolchain::{
    Advice, Errors, Launch, LaunchSettings, Surroundings, Toolchain, tools,
};

const DRIVER: &[NamedText] = crate::embedded!("node":
    "anatomy.mjs", "arguments.mjs", "catalogue.mjs", "channel.mjs", "driver.mjs", "faults.mjs",
    "guesses.mjs", "hints.mjs", "jsdoc.mjs", "limits.mjs", "main.mjs", "modules.mjs",
    "operations.mjs", "performer.mjs", "play.mjs", "privates.mjs", "raising.mjs", "reflection.mjs",
    "shaped.mjs", "shapes.mjs", "snippets.mjs", "sources.mjs", "states.mjs", "statics.mjs",
    "stubs.mjs", "survey.mjs", "synchrony.mjs", "tokens.mjs", "values.mjs", "views.mjs",
    "waiter.mjs",
);

const INSTALL_ADVICE: &str =
    "install Node 20 or later, or name it with `executable` under [target]";

pub(super) struct NodeToolchain {
    node: PathBuf,
    /// The folder of the driver's modules.
    driver: PathBuf,
    search_path: Vec<PathBuf>,
}

impl NodeToolchain {
    pub(super) fn find(target: &TargetConfig, project: &Path) -> Result<Self, Errors> {
        let node = tools::named_executable(target, project).unwrap_or("node".into());
        Ok(NodeToolchain {
            node: tools::locate(&node, tools::executable_span(target), INSTALL_ADVICE)?,
            driver: Store::of_project(project, "node").folder_with(DRIVER)?,
            search_path: tools::search_path(target, project),
        })
    }
}

impl Toolchain for NodeToolchain {
    fn advice(&self) -> Advice {
        Advice {
            install: INSTALL_ADVICE,
            naming: "write `./file.mjs#Class`, `package#Class`, \
                     or a module alone for its default export",
            search_keys: None,
        }
    }

    fn bypass_version_manager(&mut self, project: &Path) {
        let question = ["-p", "process.execPath"];
        if let Some(real) = tools::ask_version_manager(&self.node, "node", &question, project) {
            self.node = real.trim().into();
        }
    }

    fn launch(&self, _settings: &LaunchSettings) -> Launch {
        let mut command = tools::with_channel_moved(&self.node);
        command.arg(self.driver.join("main.mjs"));
        Launch { command, path: self.search_path.clone() }
    }

    fn surroundings(&self) -> Option<Surroundings> {
        Some(Surroundings::of(stamp(&self.node)))
    }
}
