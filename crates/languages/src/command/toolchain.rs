//! A driver that the user has written.

use std::path::{Path, PathBuf};
use std::process::Command;

use pertinent_binding::Target;
use pertinent_drive::toolchain::{Advice, Launch, LaunchSettings, Toolchain, tools};

pub(super) struct Own {
    program: PathBuf,
    arguments: Vec<String>,
    path: Vec<PathBuf>,
}

impl Own {
    pub(super) fn new(target: &Target, folder: &Path) -> Self {
        Own {
            program: target
                .command
                .first()
                .map(|name| tools::program(name, folder))
                .unwrap_or_default(),
            arguments: target
                .command
                .iter()
                .skip(1)
                .map(|argument| argument.value.clone())
                .collect(),
            path: tools::search_path(target, folder),
        }
    }
}

impl Toolchain for Own {
    fn advice(&self) -> Advice {
        Advice {
            install: "`command` under [target] lists a program that speaks the driver protocol, then its arguments",
            naming: "write a name that the driver knows",
            search_keys: None,
        }
    }

    fn launch(&self, _: &LaunchSettings) -> Launch {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments);
        Launch { command, path: self.path.clone() }
    }
}
