//! A file for pytest.

use pertinent_binding::source::text::{separated, split_last};
use pertinent_binding::source::{Dialect, Expression};
use pertinent_binding::{Crossing, Datum, Form, Kind, Stub};
use pertinent_report::export::{Answer, Case, Export, Lines, Row, Step};
use serde_json::Value as Json;

use crate::python::dialect::{Python, string, tuple};

/// Definitions that a file gets if its tests use them, with blank pairs of lines between them.
const HELPERS: &str = include_str!("../../../../drivers/python/exported.py");

const SCRATCH: &str = r#"

@pytest.fixture(autouse=True, scope="module")
def scratch_folder(tmp_path_factory):
    """The arguments are invented, and may name files."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("explored"))
        yield
"#;

const ISOLATION: &str = include_str!("../../../../drivers/python/isolation.py");

const ISOLATING_FIXTURE: &str = r#"

@pytest.fixture(autouse=True)
def isolated_state():
    """Each test starts from the program as it was imported, and leaves it as it found it."""
    with _ISOLATION.one_test():
        yield
"#;

/// The end of a file of regression tests. The module is copied into a function, where its names hide none of the
/// program's.
fn isolation(export: &Export) -> String {
    let mut lines = Lines::new("    ");
    lines.block("\n\ndef _isolation(packages):", "", |lines| {
        let paragraphs =
            ISOLATION.trim_end().split("\n\n").map(|paragraph| paragraph.trim_start_matches('\n'));
        // A comment that stands alone is about the module's own file.
        for paragraph in
            paragraphs.filter(|paragraph| !paragraph.lines().all(|line| line.starts_with('#')))
        {
            lines.add(format!("{paragraph}\n"));
        }
        lines.add("return Isolation(packages)");
    });
    let packages = separated(export.binding.notes.packages.iter().map(String::as_str), string);
    lines.add(format!("\n\n_ISOLATION = _isolation([{packages}])"));
    lines.text
}

struct Writer<'e> {
    export: &'e Export<'e>,
    lines: Lines,
}

pub(super) fn write(export: &Export) -> String {
    let mut writer = Writer { export, lines: Lines::new("    ") };
    export.cases.iter().for_each(|case| writer.case(case));
    let mut body =
        if export.is_invented { [SCRATCH, ISOLATING_FIXTURE].concat() } else { String::new() }
            + &writer.lines.text;
    for helper in HELPERS.split("\n\n\n").skip(1).collect::<Vec<_>>().into_iter().rev() {
        if uses(&body, helper.split([' ', '(', ':']).nth(1).unwrap_or_default()) {
            body = format!("\n\n{}\n{body}", helper.trim_end());
        }
    }
    let header: String = export.header.iter().map(|line| format!("# {line}\n")).collect();
    let groups = imports(export, &body).into_iter().filter(|group| !group.is_empty());
    let ending = if export.is_invented { isolation(export) } else { String::new() };
    header
        + &groups.map(|group| format!("\n{}\n", group.join("\n"))).collect::<String>()
        + &body
        + &ending
}

/// Does some source have a name, other than as an attribute?
fn uses(source: &str, name: &str) -> bool {
    let dotted = source.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '.');
    dotted.into_iter().any(|dotted| dotted.split('.').next() == Some(name))
}

/// The lines that the body of a file needs before it, in groups.
fn imports(export: &Export, body: &str) -> [Vec<String>; 4] {
    let folders = export.target.path.iter().rev().filter_map(|path| {
        let folder = export.project.join(&path.value);
        let parts = folder.iter().filter(|part| *part != ".").map(|part| part.to_string_lossy());
        Some(parts.collect::<Vec<_>>().join("/")).filter(|folder| !folder.is_empty())
    });
    let path: Vec<String> = folders
        .map(|folder| {
            format!("sys.path.insert(0, str(Path(__file__).parent / {}))", string(&folder))
        })
        .collect();
    let source = path.join("\n") + body;
    let is_used = |line: &String| {
        line.rsplit(' ')
            .next()
            .and_then(|name| name.split('.').next())
            .is_some_and(|name| uses(&source, name))
    };
    let sorted = |mut lines: Vec<String>| {
        lines.sort_by_key(|line| (line.starts_with("from"), line.clone()));
        lines.dedup();
        lines
    };
    let of_helpers =
        HELPERS.lines().filter(|line| line.starts_with("import ") || line.starts_with("from "));
    let offered = of_helpers
        .chain(["import asyncio", "import sys", "from pathlib import Path"])
        .map(str::to_owned);
    let (runner, standard): (Vec<_>, Vec<_>) =
        offered.filter(is_used).partition(|line| line == "import pytest");
    let mut own = Python.imports(export.binding);
    own.retain(|line| line.starts_with("import ") || is_used(line));
    own.extend(export.binding.notes.imports.iter().filter(|line| is_used(line)).cloned());
    own.extend(
        export
            .binding
            .exception_names
            .values()
            .filter_map(|full| exception(export, full).0)
            .filter(is_used),
    );
    own.retain(|line| !standard.contains(line));
    [sorted(standard), runner, path, sorted(own)]
}

/// The import that an exception needs, and its name then. A class such as `array.array` hides its own module.
fn exception(export: &Export, full: &str) -> (Option<String>, String) {
    let Some((module, name)) = full.split_once(':') else { return (None, full.to_owned()) };
    let first = |dotted: &str| dotted.split('.').next().unwrap_or(dotted).to_owned();
    let hides = |line: &str| {
        line.starts_with("from ") && line.ends_with(&format!(" import {}", first(module)))
    };
    if Python.imports(export.binding).iter().any(|line| hides(line))
        || export.binding.notes.imports.iter().any(|line| hides(line))
    {
        (Some(format!("from {module} import {}", first(name))), name.to_owned())
    } else {
        (Some(format!("import {module}")), format!("{module}.{name}"))
    }
}

/// Is the program known to give a value that `==` compares with its literal as the oracle would?
fn is_plain(form: Form) -> bool {
    use Crossing::{Boolean, Captured, Character, Integer, Text};
    !form.has(&|form| {
        !matches!(
            form.crossing,
            Integer { .. } | Boolean(_) | Character | Text(_) | Crossing::Option { .. } | Captured
        )
    })
}

impl Writer<'_> {
    fn value(&self, datum: &Datum) -> String {
        Python.value(self.export.binding, datum)
    }

    /// An expected value, as something that is equal to all that the oracle would take for it.
    fn pattern(&self, datum: &Datum) -> String {
        let each = |items: &[Datum]| separated(items, |item| self.pattern(item));
        match (&datum.kind, datum.form.crossing) {
            (Kind::Decimal(digits), _) => {
                format!("near(\"{digits}\", {:e})", self.export.tolerance)
            }
            (Kind::Name(name, _), _) => format!("named({})", string(name)),
            (Kind::Unit, _) => "Matching(\"anything\", lambda _: True)".to_owned(),
            (Kind::Variable(name), Crossing::Object(_)) => format!("same({name})"),
            (Kind::Present(item), _) => self.pattern(item),
            (Kind::List(items), _) => format!("in_order({})", each(items)),
            (Kind::Set(items), _) => format!("in_any_order({})", each(items)),
            (Kind::Bag(items), _) => format!("bag_of({})", each(items)),
            (Kind::Map(pairs), _) => {
                let entry = |(key, value): &(Datum, Datum)| {
                    format!("({}, {})", self.pattern(key), self.pattern(value))
                };
                format!("entries({})", separated(pairs, entry))
            }
            (Kind::Record { fields: Some(fields), parts, .. }, _) => {
                let field = |(field, part): (&String, &Datum)| {
                    format!("{}: {}", string(field), self.pattern(part))
                };
                format!("record({{{}}})", separated(fields.iter().zip(parts), field))
            }
            (Kind::Tuple(parts) | Kind::Record { parts, .. }, _) => {
                format!("components({})", each(parts))
            }
            _ => self.value(datum),
        }
    }

    /// The condition that a value is, or is not, the expected one.
    fn comparison(&self, actual: &str, datum: &Datum, holds: bool) -> String {
        let (equal, same) = if holds { ("==", "is") } else { ("!=", "is not") };
        let are_plain = |items: &[Datum]| items.iter().all(|item| is_plain(item.form));
        match (&datum.kind, datum.form.crossing) {
            (Kind::Absent, _) | (Kind::Variable(_), Crossing::Object(_)) => {
                format!("{} {same} {}", operand(actual), self.value(datum))
            }
            (Kind::List(items), _) if are_plain(items) => {
                format!("list({actual}) {equal} {}", self.value(datum))
            }
            _ => format!("{} {equal} {}", operand(actual), self.pattern(datum)),
        }
    }

    /// Writes all the statements of an expression but the last, and returns that.
    fn lead<'x>(&mut self, expression: &'x Expression) -> &'x str {
        let (before, last) = split_last(&expression.source, &['\n']);
        if !before.is_empty() {
            self.lines.add(before.trim_end().trim_end_matches(';'));
        }
        last
    }

    /// The expression with what waits for its value, if the program is known to give something to wait for.
    fn awaited<'b>(expression: &Expression<'b>) -> Expression<'b> {
        let (before, last) = split_last(&expression.source, &['\n']);
        let waits = expression.method.is_some_and(|method| method.natives.awaited)
            && !last.starts_with("await ");
        Expression {
            source: format!("{before}{}{last}", if waits { "await " } else { "" }),
            ..expression.clone()
        }
    }

    fn exception(&self, name: &str) -> String {
        self.export
            .binding
            .exception_names
            .get(name)
            .map_or(name.to_owned(), |full| exception(self.export, full).1)
    }

    fn returns_any(actual: &str, sentinels: &[Json]) -> String {
        let test = |sentinel: &Json| match sentinel {
            Json::Null | Json::Bool(_) => format!("{actual} is {}", Python.sentinel(sentinel)),
            _ => format!("{actual} == {}", Python.sentinel(sentinel)),
        };
        sentinels.iter().map(test).collect::<Vec<_>>().join(" or ")
    }

    fn refuse(&mut self, call: &Expression, exceptions: &[String], sentinels: &[Json]) {
        let names: Vec<String> = exceptions.iter().map(|name| self.exception(name)).collect();
        let (open, depth) = (
            if sentinels.is_empty() { "pytest.raises" } else { "contextlib.suppress" },
            self.lines.depth,
        );
        if !names.is_empty() {
            let caught = if names.len() > 1 && sentinels.is_empty() {
                tuple(names)
            } else {
                names.join(", ")
            };
            self.lines.add(format!("with {open}({caught}):"));
            self.lines.depth += 1;
        }
        match sentinels {
            [] => self.lines.add(&call.source),
            [_] => {
                let actual = operand(self.lead(call));
                self.lines.add(format!("assert {}", Self::returns_any(&actual, sentinels)));
            }
            _ => self.lines.add(format!(
                "{}\nassert {}",
                Python.declaration("_refusal", call),
                Self::returns_any("_refusal", sentinels)
            )),
        }
        self.lines.depth = depth;
        if exceptions.is_empty() && sentinels.is_empty() {
            self.lines.add("pytest.fail(\"the specification refuses this call\")");
        }
    }

    fn stub(&mut self, name: &str, stub: &Stub, rows: &[Row]) {
        let methods = &self.export.binding.definitions[stub.definition].value.methods;
        let row = |row: &Row| {
            let answer = match &row.answer {
                Answer::Return(result) => {
                    result.as_ref().map_or("None".to_owned(), |result| self.value(result))
                }
                Answer::Sentinel(sentinel) => Python.sentinel(sentinel),
                Answer::Raise(name) => {
                    name.as_ref().map_or("RuntimeError".to_owned(), |name| self.exception(name))
                }
            };
            let (method, arguments) = (
                string(&methods[row.method].names[0]),
                separated(&row.arguments, |own| self.pattern(own)),
            );
            format!("({}, {method}, [{arguments}], {}, {answer}),", row.state, row.next)
        };
        let rows: Vec<String> = rows.iter().map(row).collect();
        let waits = if methods.iter().any(|method| method.awaited) { ", waits=True" } else { "" };
        self.lines.block(format!("{name} = Stub(["), &format!("]{waits})"), |lines| {
            rows.iter().for_each(|row| lines.add(row))
        });
    }

    fn among(value: &Expression, others: &[String]) -> String {
        let by_identity =
            value.form.is_some_and(|form| matches!(form.crossing, Crossing::Object(_)));
        tuple(
            others
                .iter()
                .map(|other| if by_identity { format!("same({other})") } else { other.clone() })
                .collect(),
        )
    }

    fn step(&mut self, step: &Step) {
        let sentinels = |call: &Expression| {
            call.method.map(|method| method.sentinels.clone()).unwrap_or_default()
        };
        let stop = |condition: String| format!("if {condition}:\n    return");
        let line = match step {
            Step::Note(text) => format!("# {text}"),
            Step::Run(call) if sentinels(call).is_empty() => Self::awaited(call).source,
            Step::Run(call) => {
                let (call, sentinels) = (Self::awaited(call), sentinels(call));
                match &sentinels[..] {
                    [only @ (Json::Null | Json::Bool(_))] => {
                        format!(
                            "assert {} is not {}",
                            operand(self.lead(&call)),
                            Python.sentinel(only)
                        )
                    }
                    _ => format!(
                        "{}\nassert not ({})",
                        Python.declaration("_outcome", &call),
                        Self::returns_any("_outcome", &sentinels)
                    ),
                }
            }
            Step::Keep { name, value } if sentinels(value).is_empty() => {
                Python.declaration(name, &Self::awaited(value))
            }
            Step::Keep { name, value } => {
                format!(
                    "{}\nassert not ({})",
                    Python.declaration(name, &Self::awaited(value)),
                    Self::returns_any(name, &sentinels(value))
                )
            }
            Step::Expect { actual, allowed } => {
                let actual = Self::awaited(actual);
                let actual = self.lead(&actual);
                match &allowed[..] {
                    [only] => format!("assert {}", self.comparison(actual, only, true)),
                    _ => format!(
                        "assert {actual} in {}",
                        tuple(allowed.iter().map(|own| self.pattern(own)).collect())
                    ),
                }
            }
            Step::Is { actual, expected } => {
                let is_unique = ["True", "False", "None"].contains(&expected.as_str());
                format!(
                    "assert {} {} {expected}",
                    operand(actual),
                    if is_unique { "is" } else { "==" }
                )
            }
            Step::Agree { left, right } => format!("assert {left} == {right}"),
            Step::Refuse { call, exceptions, sentinels } => {
                return self.refuse(&Self::awaited(call), exceptions, sentinels);
            }
            Step::Differ { value, others } => {
                format!("assert {} not in {}", value.source, Self::among(value, others))
            }
            Step::StopIfAmong { value, others } => {
                stop(format!("{} in {}", value.source, Self::among(value, others)))
            }
            Step::StopUnless { actual, value } => {
                stop(self.comparison(&actual.source, value, false))
            }
            Step::Stub { name, stub, rows } => return self.stub(name, stub, rows),
        };
        self.lines.add(line);
    }

    fn case(&mut self, case: &Case) {
        let outer = std::mem::replace(&mut self.lines, Lines::new("    "));
        case.setup.iter().for_each(|statement| self.lines.add(statement));
        if !case.teardown.is_empty() {
            self.lines.add("try:");
            self.lines.depth += 1;
        }
        case.steps.iter().for_each(|step| self.step(step));
        if case.steps.iter().all(|step| matches!(step, Step::Note(_))) {
            self.lines.add("pytest.skip(\"no call of this test can be judged here\")");
        }
        if !case.teardown.is_empty() {
            self.lines.depth -= 1;
            self.lines.block("finally:", "", |lines| {
                case.teardown.iter().for_each(|statement| lines.add(statement))
            });
        }
        let body = std::mem::replace(&mut self.lines, outer).text;
        // The plain methods of an asynchronous class may need its loop too.
        let binding = self.export.binding;
        let waits = binding.words().any(|word| word == "await")
            || binding.methods.values().any(|method| method.natives.awaited);
        self.lines.block(format!("\n\ndef test_{}():", case.name), "", |lines| {
            lines.add(format!("\"\"{}\"\"", string(&case.about)));
            if waits {
                lines.block("\nasync def run():", "\nasyncio.run(run())", |lines| {
                    lines.add(body.trim_end())
                });
            } else {
                lines.add(body.trim_end());
            }
        });
    }
}

/// An expression, in parentheses if an operator after it could bind to a part of it.
fn operand(source: &str) -> String {
    let plain = source.strip_prefix("await ").unwrap_or(source);
    if split_last(plain, &[' ', ',', '<', '>', '=']).0.is_empty() {
        source.to_owned()
    } else {
        format!("({source})")
    }
}
