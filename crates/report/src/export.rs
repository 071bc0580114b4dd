//! Tests as plain source, which needs nothing of ours to run.
//!
//! [`cases`] turns tests into [`Step`]s that make the oracle's judgements, in no language. A [`Framework`] writes them.

pub mod braced;
pub mod copies;
mod equations;
mod names;
mod omissions;
pub mod readers;
mod regressions;
mod steps;
mod stubs;

use std::path::PathBuf;

use pertinent_binding::source::Expression;
use pertinent_binding::{Binding, Datum, Stub, Target};
use serde_json::Value as Json;

pub use omissions::omissions_text;
pub use regressions::regression_cases;
pub use steps::{Cases, Run, cases};

#[derive(Debug)]
pub enum Step<'b> {
    /// Why the test ends before its plan does. It goes in a comment.
    Note(String),
    /// A call with no result. It must not raise, nor return one of its method's sentinels.
    Run(Expression<'b>),
    /// A new variable. If the value is a call, that must not raise, nor return one of its method's sentinels.
    Keep { name: String, value: Expression<'b> },
    /// It must be one of the allowed values, compared as a driver and the oracle would: collections by their
    /// items, sets, bags and maps in any order, objects by identity, decimals within [`Export::tolerance`].
    /// Several are allowed only if `actual` is a variable.
    Expect { actual: Expression<'b>, allowed: Vec<Datum<'b>> },
    /// Two expressions that a driver has spelt must be equal, as the runner compares them.
    Is { actual: String, expected: String },
    /// Two variables must hold the same number, truth, name or text.
    Agree { left: String, right: String },
    /// The call must raise one of the exceptions, or a subclass, or return one of the sentinels. There may be none.
    Refuse { call: Expression<'b>, exceptions: Vec<String>, sentinels: Vec<Json> },
    /// The variable, which holds an object or a captured value, must not be the same as any of these variables.
    Differ { value: Expression<'b>, others: Vec<String> },
    /// The test ends and passes if the variable is the same as one of these: the rest was planned for a new value.
    StopIfAmong { value: Expression<'b>, others: Vec<String> },
    /// The test ends and passes unless the variable has this value: the rest was planned for it.
    StopUnless { actual: Expression<'b>, value: Datum<'b> },
    /// A new variable for a stub that starts in state 0. A call that has no row makes the test skip itself.
    Stub { name: String, stub: &'b Stub, rows: Vec<Row<'b>> },
}

/// What a stub does with one call in one state.
#[derive(Debug)]
pub struct Row<'b> {
    pub state: usize,
    /// Its position among the methods of the stub's definition.
    pub method: usize,
    pub arguments: Vec<Datum<'b>>,
    pub next: usize,
    pub answer: Answer<'b>,
}

#[derive(Debug)]
pub enum Answer<'b> {
    Return(Option<Datum<'b>>),
    Sentinel(Json),
    /// `None` is the language's plainest exception.
    Raise(Option<String>),
}

#[derive(Debug)]
pub struct Case<'b> {
    /// Unique in its file: lower-case ASCII words joined by `_`, starting with a letter.
    pub name: String,
    /// The name in the specification of the class that it is about.
    pub class: String,
    /// What it checks, in the specification's terms, on one line. It may hold any printable character.
    pub about: String,
    /// Whole statements, each perhaps of several lines. Tear-down must run even if the test fails.
    pub setup: Vec<String>,
    pub steps: Vec<Step<'b>>,
    pub teardown: Vec<String>,
}

pub struct Export<'b> {
    pub binding: &'b Binding,
    pub target: &'b Target,
    /// Lines for a comment at the top, with no control characters.
    pub header: Vec<String>,
    /// The file's name without its extension.
    pub stem: String,
    /// The way from the file's folder to that of `pertinent.toml`, which is empty if they are the same.
    pub project: PathBuf,
    /// The file's path from the folder of `pertinent.toml`.
    pub file: PathBuf,
    /// How far a decimal may be from the expected one: this much, or this fraction of it if that is more.
    pub tolerance: f64,
    /// Its arguments are invented, and may name files. So it runs in a new folder, where the language can go to one.
    pub is_invented: bool,
    pub cases: Vec<Case<'b>>,
}

/// A kind of test file.
pub struct Framework {
    /// As `--to` takes it.
    pub name: &'static str,
    pub write: fn(&Export) -> String,
}

/// Lines of source, each at the depth that was current when it was added.
pub struct Lines {
    pub text: String,
    pub depth: usize,
    indent: &'static str,
}

impl Lines {
    pub fn new(indent: &'static str) -> Self {
        Lines { text: String::new(), depth: 0, indent }
    }

    /// Adds each line of a text. An empty text is a blank line.
    pub fn add(&mut self, text: impl AsRef<str>) {
        for line in text.as_ref().split('\n') {
            self.text.extend(std::iter::repeat_n(
                self.indent,
                if line.is_empty() { 0 } else { self.depth },
            ));
            self.text.extend([line, "\n"]);
        }
    }

    /// Adds an opening line, what `body` adds one level deeper, and a closing line unless that is empty.
    pub fn block(&mut self, open: impl AsRef<str>, close: &str, body: impl FnOnce(&mut Self)) {
        self.add(open);
        self.depth += 1;
        body(self);
        self.depth -= 1;
        if !close.is_empty() {
            self.add(close);
        }
    }
}
