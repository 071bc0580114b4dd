//! Node: the driver's modules are written inside the project, so that they find the packages that it has installed.

use std::path::{Path, PathBuf};

use pertinent_binding::Target;
use pertinent_drive::toolchain::store::{Store, stamp, unpack};
use pertinent_drive::toolchain::tools;
use pertinent_drive::toolchain::{Advice, Errors, Launch, LaunchSettings, Surroundings, Toolchain};

const DRIVER: &[(&str, &str)] = crate::embedded!("node":
    "channel.mjs", "driver.mjs", "main.mjs", "modules.mjs", "raising.mjs", "reflection.mjs", "shapes.mjs",
    "snippets.mjs", "stubs.mjs", "synchrony.mjs", "tokens.mjs", "values.mjs", "waiter.mjs",
    "performer.mjs",
    "anatomy.mjs", "catalogue.mjs", "faults.mjs", "hints.mjs", "limits.mjs", "operations.mjs", "play.mjs",
    "privates.mjs", "sources.mjs", "states.mjs", "survey.mjs", "views.mjs", "statics.mjs",
);

const INSTALL: &str = "install Node 20 or later, or name it with `executable` under [target]";

pub(super) struct Node {
    node: PathBuf,
    driver: PathBuf,
    path: Vec<PathBuf>,
}

impl Node {
    pub(super) fn find(target: &Target, folder: &Path) -> Result<Self, Errors> {
        let node = match &target.executable {
            Some(name) => tools::locate(&tools::program(name, folder), name.span, INSTALL)?,
            None => tools::locate(Path::new("node"), target.span, INSTALL)?,
        };
        if let Some(package) = target.dependencies.first() {
            let error = pertinent_drive::toolchain::set_up_error(
                package.span,
                "Node's packages are not listed here".to_owned(),
            );
            return Err(vec![error.help("list them in package.json, and install them as usual")]);
        }
        let driver = Store::of_project(folder, "node")
            .folder(DRIVER, |draft| unpack(draft, DRIVER).map(drop))?;
        Ok(Node { node, driver, path: tools::search_path(target, folder) })
    }
}

impl Toolchain for Node {
    fn advice(&self) -> Advice {
        Advice {
            install: INSTALL,
            naming: "write `./file.mjs#Class`, `package#Class`, or a module alone for its default export",
            search_keys: None,
        }
    }

    fn bypass_version_manager(&mut self, folder: &Path) {
        if let Some(node) =
            tools::ask_version_manager(&self.node, "node", &["-p", "process.execPath"], folder)
        {
            self.node = node.trim().into();
        }
    }

    fn launch(&self, _: &LaunchSettings) -> Launch {
        let mut command = tools::with_channel_moved(&self.node);
        command.arg(self.driver.join("main.mjs"));
        Launch { command, path: self.path.clone() }
    }

    fn surroundings(&self) -> Option<Surroundings> {
        Surroundings::of(stamp(&self.node))
    }
}
