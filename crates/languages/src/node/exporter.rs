//! A file for `node:test`, as an ES module.

use pertinent_binding::source::text::{separated, split_last};
use pertinent_binding::source::{Dialect, Expression};
use pertinent_binding::{Crossing, Datum, Kind, Stub};
use pertinent_report::export::braced::{Braced, comment, function_body, is_collection};
use pertinent_report::export::{Answer, Case, Export, Lines, Row, Step, copies};
use serde_json::Value as Json;

use crate::node::dialect::{self as node, Node, object, string};

const HELPERS: [&str; 3] = [
    include_str!("../../../../drivers/node/exported.mjs"),
    include_str!("../../../../drivers/node/values.mjs"),
    include_str!("../../../../drivers/node/statics.mjs"),
];

struct Writer<'e>(&'e Export<'e>);

/// The definitions of a module, without `export` and their types.
fn untyped(module: &str) -> String {
    let mut pieces = module.split("/** @");
    let text: String = pieces
        .next()
        .into_iter()
        .chain(pieces.map(|own| own.split_once("*/").map_or(own, |(_, rest)| &rest[1..])))
        .collect();
    text.replace("\nexport ", "\n")
}

const SCRATCH: &str = r#"
// The arguments are invented, and may name files.
{
  const [fs, os] = await Promise.all([import("node:fs"), import("node:os")]);
  const folder = fs.mkdtempSync(`${os.tmpdir()}/explored-`);
  process.chdir(folder);
  process.on("exit", () => fs.rmSync(folder, { recursive: true, force: true }));
}"#;

pub(super) fn write(export: &Export) -> String {
    let (writer, mut tests) = (Writer(export), Lines::new("  "));
    if export.is_invented {
        tests.add(format!(
            "\nconst exploredClasses = [{}];",
            export.binding.notes.classes.join(", ")
        ));
    }
    export.cases.iter().for_each(|case| writer.case(&mut tests, case));
    let helpers = HELPERS.map(untyped).join("\n");
    // Tests run as they are declared, so what they use must come first.
    let copied: String =
        copies::needed(&helpers, 0, &tests.text).iter().map(|own| format!("\n{own}\n")).collect();
    let (used, used_by_copies) = (copies::names(&tests.text), copies::names(&copied));

    let mut lines: Vec<String> = export.header.iter().map(|line| comment(line)).collect();
    lines.push(String::new());
    let standard = [
        ("assert", "assert", "assert/strict"),
        ("test", "{ test }", "test"),
        ("inspect", "{ inspect }", "util"),
        ("createHook", "{ createHook }", "async_hooks"),
    ];
    for (name, bound, module) in standard {
        let is_used = used.contains(name) || used_by_copies.contains(name);
        lines.extend(is_used.then(|| format!("import {bound} from \"node:{module}\";")));
    }
    let file = |module: &str| {
        let way = export.project.to_string_lossy().replace('\\', "/");
        let path = if way.is_empty() {
            module.to_owned()
        } else {
            format!("{way}/{}", module.trim_start_matches("./"))
        };
        let path = path.replace('%', "%25").replace('#', "%23").replace('?', "%3F");
        if path.starts_with("./") || path.starts_with("../") { path } else { format!("./{path}") }
    };
    let own = node::imports(export.binding, |name| used.contains(name), file);
    lines.extend((!own.is_empty()).then(|| format!("\n{}", own.join("\n"))));
    lines.extend(export.is_invented.then(|| SCRATCH.to_owned()));
    format!("{}\n{copied}{}", lines.join("\n"), tests.text)
}

fn awaits(source: &str) -> bool {
    copies::names(source).contains("await")
}

/// A call whose result is read at once, since an iterator runs the program's code and can be read only once.
fn read(call: &Expression, value: &str) -> String {
    let is_unread =
        is_collection(call) && call.method.is_some() && !value.starts_with("await collected(");
    if is_unread { format!("await collected({value})") } else { value.to_owned() }
}

impl Writer<'_> {
    fn kind(&self, exception: &str) -> String {
        self.0.binding.notes.exceptions.get(exception).cloned().unwrap_or_else(|| string(exception))
    }

    fn case(&self, lines: &mut Lines, case: &Case) {
        let mut body = Lines::new("  ");
        if self.0.is_invented {
            body.add("context.after(isolateTest(exploredClasses));");
        }
        case.setup.iter().for_each(|statement| body.add(statement));
        let steps = |lines: &mut Lines| case.steps.iter().for_each(|step| self.step(lines, step));
        if case.teardown.is_empty() {
            steps(&mut body);
        } else {
            body.block("try {", "", steps);
            body.block("} finally {", "}", |lines| {
                case.teardown.iter().for_each(|statement| lines.add(statement))
            });
        }
        if case.steps.iter().all(|step| matches!(step, Step::Note(_))) {
            body.add("context.skip(\"no call of this test can be judged here\");");
        }
        let keyword = if awaits(&body.text) { "async " } else { "" };
        let context = if copies::names(&body.text).contains("context") { "context" } else { "" };
        let title = string(&format!("{}: {}", case.class, case.name.replace('_', " ")));
        lines.add(format!("\n{}", comment(&case.about)));
        lines.block(format!("test({title}, {keyword}({context}) => {{"), "});", |lines| {
            lines.add(body.text.trim_end())
        });
    }
}

impl Braced for Writer<'_> {
    fn leaf(&self, datum: &Datum) -> String {
        match &datum.kind {
            Kind::Decimal(digits) => format!("near({digits}, {:e})", self.0.tolerance),
            Kind::Name(name, None) => format!("named({})", string(name)),
            Kind::Name(..) => format!("sameAs({})", Node.value(self.0.binding, datum)),
            _ => Node.value(self.0.binding, datum),
        }
    }

    fn record(&self, fields: &[String], parts: Vec<String>) -> String {
        format!("recordOf({})", object(fields.iter().zip(parts)))
    }

    fn list(&self, items: String) -> String {
        format!("[{items}]")
    }

    fn sides(&self, actual: &str, expected: &str) -> String {
        format!("{actual}, {expected}")
    }

    fn settled(&self, expression: &Expression, last: &str) -> String {
        let is_whole = split_last(last.trim_start_matches("new "), &[' ']).0.is_empty();
        let waited = match last {
            _ if !expression.method.is_some_and(|method| method.natives.awaited) => {
                return last.to_owned();
            }
            _ if last.starts_with("await ") => last.to_owned(),
            _ if is_whole => format!("await {last}"),
            _ => format!("await ({last})"),
        };
        if is_collection(expression) { format!("await collected({waited})") } else { waited }
    }

    fn run(&self, _: &Expression, value: &str) -> String {
        format!("{value};")
    }

    fn variable(&self, expression: &Expression, value: &str, is_split: bool) -> (String, String) {
        (if is_split { "let" } else { "const" }.to_owned(), read(expression, value))
    }

    fn unrefused(&self, _: &Expression, value: &str, sentinels: &[Json]) -> String {
        match sentinels {
            [only] => format!("assert.notEqual({value}, {});", Node.sentinel(only)),
            _ => format!(
                "assert.ok(![{}].includes({value}));",
                separated(sentinels, |own| Node.sentinel(own))
            ),
        }
    }

    fn expect(&self, _: &Expression, actual: &str, allowed: &[Datum]) -> String {
        // Strict equality would tell 0 from -0, and 1 from 1n.
        let is_plain = |datum: &Datum| {
            use Crossing::{Boolean, Character, Names, Object, Text};
            matches!(
                datum.form.crossing,
                Boolean(_) | Character | Text(_) | Object(_) | Names { enumeration: Some(_), .. }
            )
        };
        match allowed {
            [only] if is_plain(only) => {
                format!("assert.equal({actual}, {});", Node.value(self.0.binding, only))
            }
            _ => format!(
                "assertMatches({actual}, {});",
                separated(allowed, |own| self.expected(own))
            ),
        }
    }

    fn refuse(
        &self,
        call: &Expression,
        value: &str,
        exceptions: &[String],
        sentinels: &[Json],
    ) -> String {
        let body = function_body(call, &read(call, value), "");
        let function = format!("{}() => {body}", if awaits(&body) { "async " } else { "" });
        let kinds: Vec<String> = exceptions.iter().map(|name| self.kind(name)).collect();
        match (&kinds[..], sentinels) {
            ([], [only]) if body == value => {
                format!("assert.equal({value}, {});", Node.sentinel(only))
            }
            ([only], []) if !only.starts_with('"') && awaits(&body) => {
                format!("await assert.rejects({function}, {only});")
            }
            ([only], []) if !only.starts_with('"') => format!("assert.throws({function}, {only});"),
            (_, []) => format!("await assertRefused({function}, [{}]);", kinds.join(", ")),
            _ => {
                let values = separated(sentinels, |own| Node.sentinel(own));
                format!("await assertRefused({function}, [{}], [{values}]);", kinds.join(", "))
            }
        }
    }

    fn equal(&self, actual: &str, expected: &str) -> String {
        format!("assert.deepEqual({actual}, {expected});")
    }

    fn differ(&self, value: &str, other: &str, by_identity: bool) -> String {
        if by_identity {
            format!("assert.notEqual({value}, {other});")
        } else {
            format!("assert.ok(!areEqual({value}, {other}));")
        }
    }

    fn stub(&self, lines: &mut Lines, name: &str, stub: &Stub, rows: &[Row]) {
        let (binding, definition) =
            (self.0.binding, &self.0.binding.definitions[stub.definition].value);
        let row = |row: &Row| {
            let answer = match &row.answer {
                Answer::Return(None) => "() => {}".to_owned(),
                Answer::Return(Some(result)) => match Node.value(binding, result) {
                    keyed if keyed.starts_with('{') => format!("() => ({keyed})"),
                    other => format!("() => {other}"),
                },
                Answer::Sentinel(sentinel) => format!("() => {}", Node.sentinel(sentinel)),
                Answer::Raise(name) => {
                    format!(
                        "throwing({})",
                        name.as_ref().map_or("Error".into(), |name| self.kind(name))
                    )
                }
            };
            let (method, arguments) = (
                &definition.methods[row.method].names[0],
                separated(&row.arguments, |own| self.expected(own)),
            );
            format!("[{}, {}, [{arguments}], {}, {answer}],", row.state, string(method), row.next)
        };
        let waits = definition
            .methods
            .iter()
            .any(|method| method.awaited)
            .then(|| ("waits", "true".to_owned()));
        let class = Some(&definition.implementation).filter(|class| !class.is_empty());
        let options: Vec<_> = waits
            .into_iter()
            .chain(class.map(|class| ("like", node::expression(binding, class).to_owned())))
            .collect();
        let close =
            if options.is_empty() { "]);".to_owned() } else { format!("], {});", object(options)) };
        let methods = separated(&definition.methods, |method| string(&method.names[0]));
        lines.block(format!("const {name} = tableStub(context, [{methods}], ["), &close, |lines| {
            rows.iter().for_each(|own| lines.add(row(own)));
        });
    }
}
