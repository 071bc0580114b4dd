//! Starts a driver that the user has written. There is nothing to find or to build.

use std::path::{Path, PathBuf};
use std::process::Command;

use pertinent_binding::TargetConfig;
use pertinent_binding::protocol::Frame;
use pertinent_drive::toolchain::{Advice, Launch, LaunchSettings, Toolchain, tools};

pub(super) struct CommandToolchain {
    program: PathBuf,
    arguments: Vec<String>,
    search_path: Vec<PathBuf>,
}

impl CommandToolchain {
    pub(super) fn new(target: &TargetConfig, project: &Path) -> Self {
        let mut words = target.command.iter();
        CommandToolchain {
            program: words.next().map(|name| tools::program(name, project)).unwrap_or_default(),
            arguments: words.map(|argument| argument.value.clone()).collect(),
            search_path: tools::search_path(target, project),
        }
    }
}

impl Toolchain for CommandToolchain {
    fn advice(&self) -> Advice {
        Advice {
            install: "`command` under [target] lists a program that speaks the driver protocol, \
                      then its arguments",
            naming: "write a name that the driver knows",
            search_keys: None,
        }
    }

    fn launch(&self, _settings: &LaunchSettings) -> Launch {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments);
        Launch { command, path: self.search_path.clone() }
    }

    fn take_crash_stack(&self, printed: &mut String) -> Vec<Frame> {
        // The user's driver may well be written in Python.
        crate::python::take_crash_stack(printed)
    }
}
