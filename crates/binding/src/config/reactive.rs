//! The `[reactive]` table: how to read an `.aut` specification, and the program to run against it.

use std::time::Duration;

use super::{Item, Located, Reader};

#[derive(Clone, Debug, Default)]
pub struct Reactive {
    /// The program and its arguments.
    pub command: Vec<Located<String>>,
    pub io: Option<Located<String>>,
    /// The labels of internal actions.
    pub internal: Option<Vec<String>>,
    pub quiescence: Option<Duration>,
}

impl Reader {
    pub(super) fn reactive(&mut self, table: &Item) -> Reactive {
        let [command, io, internal, quiescence, writes] =
            self.keys(table, ["command", "io", "internal", "quiescence", "writes"]);
        self.add_writes(writes);
        Reactive {
            command: command.map(|command| self.strings(command)).unwrap_or_default(),
            io: io.and_then(|io| self.string(io)),
            internal: internal
                .map(|labels| self.strings(labels).into_iter().map(|label| label.value).collect()),
            quiescence: quiescence.and_then(|item| {
                let seconds = self.numeral(item)?.value.parse().ok();
                let time = seconds
                    .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
                    .filter(|time| !time.is_zero());
                if time.is_none() {
                    self.error(
                        self.span(item),
                        "this is no `quiescence`",
                        "write a number of seconds above 0",
                    );
                }
                time
            }),
        }
    }
}
