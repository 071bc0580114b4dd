//! Exports tests as plain source, which needs nothing of ours to run.
//!
//! [`exported_tests`] turns each run into an [`ExportedTest`], whose [`TestAction`]s make the
//! oracle's judgements. The calls in them are spelt already, but the actions belong to no language.
//! A [`Framework`], of which each language has its own, then writes them as a file. The public
//! modules here hold what several frameworks share.
//!
//! A *sentinel* is a value that a method returns to refuse a call. A *captured value* is a value of
//! an opaque sort, which only the program can make, and which a test keeps in a variable.

pub mod braced;
mod calls;
mod equations;
pub mod helpers;
mod lines;
mod names;
mod omissions;
pub mod readers;
mod regressions;
mod stubs;

use std::path::PathBuf;

use pertinent_binding::source::Expression;
use pertinent_binding::{Binding, CallSpeller, Crossing, Datum, Stub, TargetConfig};
use pertinent_oracle::{OpenCall, RehearsedCall};
use pertinent_semantics::{Model, Test};
use serde_json::Value as Json;

use calls::CallWriter;
use equations::EquationWriter;
pub use lines::Lines;
use names::TakenNames;
pub use omissions::omissions_text;
pub use regressions::regression_tests;

/// A kind of test file.
pub struct Framework {
    /// The name that `--to` takes.
    pub name: &'static str,
    /// Gives the text of the file.
    pub write: fn(&Export) -> String,
}

/// Everything that one exported file is made from.
pub struct Export<'b> {
    pub binding: &'b Binding,
    pub target: &'b TargetConfig,
    /// Lines for a comment at the top, with no control characters.
    pub header: Vec<String>,
    /// The file's name without its extension.
    pub stem: String,
    /// The path from the file's folder to the folder of `pertinent.toml`. It is empty if they are
    /// the same.
    pub project: PathBuf,
    /// The file's path from the folder of `pertinent.toml`.
    pub file: PathBuf,
    /// How far a decimal may be from the expected value: this much, or this fraction of the value
    /// if that is more.
    pub tolerance: f64,
    /// The tests come from `explore`, whose arguments are invented and may name files. They then
    /// run in a new folder where the language allows it, and each is isolated from the others.
    pub is_invented: bool,
    pub tests: Vec<ExportedTest<'b>>,
}

/// One test function of an exported file.
#[derive(Debug)]
pub struct ExportedTest<'b> {
    /// Lower-case ASCII words joined by `_`, starting with a letter. It is unique in its file.
    pub name: String,
    /// The specification's name for the class that the test is about.
    pub class: String,
    /// What the test checks, in the specification's terms. It is one line, which may hold any
    /// printable character.
    pub about: String,
    /// Whole statements, each perhaps of several lines.
    pub setup: Vec<String>,
    pub actions: Vec<TestAction<'b>>,
    /// Whole statements, which must run even if the test fails.
    pub teardown: Vec<String>,
}

impl ExportedTest<'_> {
    /// Whether the test ends before its first call, and so must be marked as skipped.
    pub fn is_empty(&self) -> bool {
        self.actions.iter().all(|action| matches!(action, TestAction::Note(_)))
    }
}

/// Something that an exported test does, usually in one statement.
#[derive(Debug)]
pub enum TestAction<'b> {
    /// A comment that says why the test ends before its plan does.
    Note(String),
    /// Makes a call that has no result. It must not raise, nor return a sentinel of its method.
    Run(Expression<'b>),
    /// Declares a variable. If the value is a call, that must not raise, nor return a sentinel of
    /// its method.
    Keep { name: String, value: Expression<'b> },
    /// Asserts that `actual` is one of the allowed values. Several values are allowed only if
    /// `actual` is a variable.
    ///
    /// Values are compared as a driver and the oracle would compare them: collections by their
    /// items, sets, bags and maps in any order, objects by identity, and decimals within
    /// [`Export::tolerance`].
    Expect { actual: Expression<'b>, allowed: Vec<Datum<'b>> },
    /// Asserts that two pieces of source are equal, as the test runner compares values.
    Is { actual: String, expected: String },
    /// Asserts that two variables hold the same number, truth value, name or text.
    Agree { left: String, right: String },
    /// Asserts that a call raises one of the exceptions or a subclass of one, or returns one of the
    /// sentinels. If both lists are empty, the test can only fail.
    Refuse { call: Expression<'b>, exceptions: Vec<String>, sentinels: Vec<Json> },
    /// Asserts that a variable, which holds an object or a captured value, is not the same as any
    /// of the `others`.
    Differ { value: Expression<'b>, others: Vec<String> },
    /// Ends the test with a pass if a variable is the same as one of the `others`, since the rest
    /// of the test was planned for a new value.
    StopIfAmong { value: Expression<'b>, others: Vec<String> },
    /// Ends the test with a pass unless a variable has the value that the rest was planned for.
    StopUnless { actual: Expression<'b>, value: Datum<'b> },
    /// Declares a variable for a stub that starts in state 0. A call that has no row makes the test
    /// skip itself.
    Stub { name: String, stub: &'b Stub, rows: Vec<StubRow<'b>> },
}

/// What a stub does with one call in one state.
#[derive(Debug)]
pub struct StubRow<'b> {
    pub state: usize,
    /// The position of the method among the methods of the stub's definition.
    pub method: usize,
    pub arguments: Vec<Datum<'b>>,
    pub next_state: usize,
    pub answer: StubAnswer<'b>,
}

#[derive(Debug)]
pub enum StubAnswer<'b> {
    /// Returns this result, or nothing if the method has no result.
    Return(Option<Datum<'b>>),
    /// Refuses by returning this sentinel.
    Sentinel(Json),
    /// Raises the exception of this name, or with `None` the language's plainest exception.
    Raise(Option<String>),
}

/// Whether an expression gives an object, which is compared by identity.
pub fn gives_object(expression: &Expression) -> bool {
    expression.form.is_some_and(|form| matches!(form.crossing, Crossing::Object(_)))
}

/// One run of a test on new objects.
pub struct RehearsedRun<'t> {
    pub test: &'t Test,
    /// The calls as they go on a right program. The test of a data type has none.
    pub calls: Vec<RehearsedCall>,
    /// The calls that the test and the real program made on stubs, in order.
    pub stub_calls: Vec<OpenCall>,
}

/// Some runs as exported tests.
pub struct ExportedTests<'b> {
    pub tests: Vec<ExportedTest<'b>>,
    /// How many of the tests end before their plans do.
    pub cut_short: usize,
    /// For each run, how many of its first calls are made and checked whatever the program chooses.
    pub sure_calls: Vec<usize>,
}

/// An exported test for each run that does anything.
pub fn exported_tests<'b>(
    model: &'b Model<'b>,
    binding: &'b Binding,
    runs: &[RehearsedRun],
) -> ExportedTests<'b> {
    let mut exported =
        ExportedTests { tests: Vec::new(), cut_short: 0, sure_calls: vec![0; runs.len()] };
    let mut taken_names = TakenNames::default();

    for (run, sure_calls) in runs.iter().zip(&mut exported.sure_calls) {
        if run.calls.is_empty() && run.test.instance().is_none() {
            continue;
        }

        // A `CallSpeller` names variables as it meets them, so the parts are spelt in the order
        // they run.
        let mut source = CallSpeller::new(model.spec, binding);
        let setup = binding.before.iter().filter_map(|fixture| source.statement(fixture)).collect();
        let mut actions = Vec::new();
        let written = match run.test.instance() {
            Some(instance) => {
                EquationWriter::new(model, binding, &mut source, &mut actions).write(instance)
            }
            None => {
                CallWriter::new(model, binding, &mut source, &mut actions).write(run, sure_calls)
            }
        };
        let teardown =
            binding.after.iter().filter_map(|fixture| source.statement(fixture)).collect();

        if let Err(reason) = written {
            let note = format!("The rest is left out, since {reason}.");
            actions.push(TestAction::Note(names::one_line(&note)));
            exported.cut_short += 1;
        }
        // A stop with nothing after it has no effect.
        while let Some(TestAction::StopUnless { .. } | TestAction::StopIfAmong { .. }) =
            actions.last()
        {
            actions.pop();
        }

        let class = class_under_test(model, binding, run);
        let about = names::about(model.spec, run.test, &run.calls);
        let name = names::unique_name(&about, &class, &mut taken_names);
        exported.tests.push(ExportedTest { name, class, about, setup, actions, teardown });
    }
    exported
}

/// The name of the class that a run is about. A class comes after the classes that it uses, so that
/// is the last class whose real code the run calls.
fn class_under_test(model: &Model, binding: &Binding, run: &RehearsedRun) -> String {
    let spec = model.spec;
    let methods = run.calls.iter().map(|rehearsed| rehearsed.call.method);
    let real_methods = methods.filter(|method| !binding.methods[method].stubbed);
    let last_class = real_methods.map(|method| spec.methods[method].class).max();
    let data_type = run.test.instance().map(|instance| instance.class);

    match last_class.or(data_type) {
        Some(class) => spec.classes[class].name.clone(),
        None => String::new(),
    }
}
