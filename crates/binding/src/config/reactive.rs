//! The table `[reactive]` of `pertinent.toml`: how to read a transition system in an `.aut` file,
//! and the program to run against it.

use std::time::Duration;

use super::Located;
use super::reader::{ConfigReader, TomlValue};

#[derive(Clone, Debug, Default)]
pub struct ReactiveConfig {
    /// The program, and then its arguments.
    pub command: Vec<Located<String>>,
    /// The file that says which labels are inputs and which are outputs.
    pub io: Option<Located<String>>,
    /// The labels of internal actions.
    pub internal: Option<Vec<String>>,
    /// How long the program must be silent before it counts as having no output to give.
    pub quiescence: Option<Duration>,
}

impl ConfigReader {
    pub(super) fn reactive(&mut self, table: &TomlValue) -> ReactiveConfig {
        let [command, io, internal, quiescence, writes] =
            self.keys(table, ["command", "io", "internal", "quiescence", "writes"]);
        self.add_writes(writes);
        ReactiveConfig {
            command: self.strings_or_none(command),
            io: self.optional_string(io),
            internal: internal.map(|labels| self.bare_strings(labels)),
            quiescence: quiescence.and_then(|seconds| self.quiescence(seconds)),
        }
    }

    fn quiescence(&mut self, value: &TomlValue) -> Option<Duration> {
        if let Ok(seconds) = self.numeral(value)?.value.parse()
            && let Ok(duration) = Duration::try_from_secs_f64(seconds)
            && !duration.is_zero()
        {
            return Some(duration);
        }
        let help = "write a number of seconds above 0";
        self.error(self.span(value), "this is no `quiescence`", help);
        None
    }
}
