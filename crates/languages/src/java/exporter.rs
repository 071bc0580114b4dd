//! A file for JUnit 5.

use pertinent_binding::source::text::{camel_case, separated, split_last, utf16_escaped};
use pertinent_binding::source::{Dialect, Expression};
use pertinent_binding::{Crossing, Datum, Kind, Stub};
use pertinent_report::export::braced::{Braced, comment, function_body, has_value, is_collection};
use pertinent_report::export::{Answer, Case, Export, Lines, Row, Step, copies};
use serde_json::Value as Json;

use crate::java::dialect::notes;
use crate::java::dialect::{self as java, Java, raw_type, simple_name, string};

const HELPERS: [&str; 4] = [
    include_str!("../../../../drivers/java/Exported.java"),
    include_str!("../../../../drivers/java/Values.java"),
    include_str!("../../../../drivers/java/Accessors.java"),
    include_str!("../../../../drivers/java/Isolated.java"),
];

/// What the tests themselves may name, beside what the helpers import.
const JUPITER: [&str; 4] = ["AfterEach", "BeforeEach", "DisplayName", "Test"];
const ASSERTIONS: [&str; 5] =
    ["assertEquals", "assertNotSame", "assertNull", "assertSame", "assertThrows"];

struct Writer<'e>(&'e Export<'e>);

pub(super) fn write(export: &Export) -> String {
    let (writer, binding, mut lines) = (Writer(export), export.binding, Lines::new("    "));
    let (mut imports, declarations): (Vec<String>, Vec<String>) =
        Java.imports(binding).into_iter().partition(|line| line.starts_with("import "));
    lines.depth = 1;
    if !declarations.is_empty() {
        lines.add(format!("\n{}", declarations.join("\n")));
    }
    if export.is_invented {
        let register = writer.class("org.junit.jupiter.api.extension.RegisterExtension");
        let reloaded = binding
            .notes
            .reloaded
            .as_ref()
            .map_or("null".to_owned(), |name| format!("{name}.class"));
        lines.add(format!(
            "\n@{register}\nstatic final SeparateStatics SEPARATE_STATICS = new SeparateStatics({reloaded});"
        ));
    }
    // Every test has the same fixtures. Those that come after a static object's need its variable.
    let shared = binding.before.iter().take_while(|statement| statement.object.is_none()).count();
    for case in export.cases.iter().take(1) {
        writer.method(&mut lines, "@BeforeEach", "setUp", &case.setup[..shared]);
        writer.method(&mut lines, "@AfterEach", "tearDown", &case.teardown);
    }
    export.cases.iter().for_each(|case| writer.case(&mut lines, case, shared));

    let mut members = HELPERS
        .map(|text| {
            text.split_once(" {\n").map_or("", |(_, rest)| rest).trim_end().trim_end_matches('}')
        })
        .join("\n");
    members = members.replace("Values.", "").replace("Accessors.", "");
    let offered = HELPERS
        .iter()
        .flat_map(|text| text.lines())
        .filter(|line| line.starts_with("import "))
        .map(str::to_owned);
    let jupiter = JUPITER.map(|name| format!("import org.junit.jupiter.api.{name};"));
    let assertions =
        ASSERTIONS.map(|name| format!("import static org.junit.jupiter.api.Assertions.{name};"));
    for line in offered.chain(jupiter).chain(assertions) {
        let full = line.trim_end_matches(';').rsplit(' ').next().unwrap_or_default();
        if java::class(binding, full) == full {
            members = qualified(&members, full);
        } else {
            imports.push(line);
        }
    }
    let copied = copies::needed(&members, 4, &lines.text);
    let body = copied.iter().fold(lines.text, |body, own| format!("{body}\n{own}\n"));

    let (used, package) =
        (copies::names(&body), binding.notes.package.as_deref().unwrap_or_default());
    imports.retain(|line| {
        let (holder, name) = line.trim_end_matches(';').rsplit_once('.').unwrap_or_default();
        (name == "*" || used.contains(name)) && holder.strip_prefix("import ") != Some(package)
    });
    imports.sort();
    imports.dedup();
    let (statics, classes): (Vec<String>, Vec<String>) =
        imports.into_iter().partition(|line| line.starts_with("import static"));
    let header: Vec<String> = export.header.iter().map(|line| comment(line)).collect();
    let package = Vec::from_iter((!package.is_empty()).then(|| format!("package {package};")));
    let head: Vec<String> = [header, package, statics, classes]
        .iter()
        .filter(|own| !own.is_empty())
        .map(|own| own.join("\n"))
        .collect();
    let stem: String =
        export.stem.chars().map(|c| if c.is_alphanumeric() { c } else { '_' }).collect();
    let name = if stem.starts_with(char::is_alphabetic) { stem } else { format!("Test{stem}") };
    // The compiler may be told any encoding.
    let ascii = |c: char| if c.is_ascii() { c.to_string() } else { utf16_escaped(c) };
    format!("{}\n\nclass {name} {{{body}}}\n", head.join("\n\n")).chars().map(ascii).collect()
}

/// Source with a class's full name in place of its simple one, for which the program has another use.
fn qualified(source: &str, full: &str) -> String {
    let pieces = source.split_inclusive(|c: char| !c.is_alphanumeric());
    let (name, mut after_dot) = (simple_name(full), false);
    let spelt = |piece: &str| {
        let is_it = !after_dot && piece.trim_end_matches(|c: char| !c.is_alphanumeric()) == name;
        after_dot = piece.ends_with('.');
        if is_it { piece.replacen(name, full, 1) } else { piece.to_owned() }
    };
    pieces.map(spelt).collect()
}

fn gives_boolean(call: &Expression) -> bool {
    notes(call).value_type.as_deref() == Some("boolean")
}

/// Can it stand as a statement? An explored call has no notes, but only a cast or a field's value cannot.
fn is_statement(call: &Expression) -> bool {
    let source = &call.source;
    let is_cast = source.starts_with('(') && !source.starts_with("((");
    let is_plain = || !is_cast && (source.ends_with(')') || source.contains(" = "));
    call.method.map_or_else(is_plain, |_| notes(call).is_statement != Some(false))
}

impl Writer<'_> {
    fn class(&self, full: &'static str) -> &'static str {
        java::class(self.0.binding, full)
    }

    fn exception(&self, name: &str) -> String {
        format!("{}.class", self.0.binding.notes.exceptions.get(name).map_or(name, String::as_str))
    }

    fn method(&self, lines: &mut Lines, annotations: &str, name: &str, statements: &[String]) {
        if !statements.is_empty() {
            let open = format!("\n{annotations}\nvoid {name}() throws Throwable {{");
            lines.block(open, "}", |lines| lines.add(statements.join("\n").trim_end()));
        }
    }

    fn case(&self, lines: &mut Lines, case: &Case, shared: usize) {
        let mut body = Lines::new("    ");
        case.setup[shared..].iter().for_each(|statement| body.add(statement));
        case.steps.iter().for_each(|step| self.step(&mut body, step));
        if case.steps.iter().all(|step| matches!(step, Step::Note(_))) {
            body.add("assumeTrue(false, \"no call of this test can be judged here\");");
        }
        let test = self.class("org.junit.jupiter.api.Test");
        let annotations = format!("@{test}\n@DisplayName({})", string(&case.about));
        self.method(lines, &annotations, &camel_case(&case.name), &[body.text]);
    }

    fn refusal(&self, sentinel: &Json) -> String {
        if sentinel.is_null() || sentinel.is_object() {
            "nothing()".to_owned()
        } else {
            Java.sentinel(sentinel)
        }
    }
}

impl Braced for Writer<'_> {
    fn leaf(&self, datum: &Datum) -> String {
        match &datum.kind {
            Kind::Integer(digits) => java::number(self.0.binding, digits, ""),
            Kind::Decimal(digits) => format!("near(\"{digits}\", {:e})", self.0.tolerance),
            Kind::Character(own) => format!("character({})", string(&own.to_string())),
            Kind::Text(text) => string(text),
            Kind::Name(name, _) => format!("named({})", string(name)),
            Kind::Absent => "nothing()".to_owned(),
            _ => Java.value(self.0.binding, datum),
        }
    }

    fn record(&self, fields: &[String], parts: Vec<String>) -> String {
        let fields = separated(fields, |field| string(field));
        format!("recordOf({}.of({fields}), {})", self.class("java.util.List"), parts.join(", "))
    }

    fn list(&self, items: String) -> String {
        format!("inOrder({items})")
    }

    fn sides(&self, actual: &str, expected: &str) -> String {
        format!("{expected}, {actual}")
    }

    fn settled(&self, expression: &Expression, last: &str) -> String {
        if expression.method.is_some_and(|method| method.stubbed) {
            let (stub, rest) = last.split_once('.').unwrap_or_default();
            let arguments = rest.split_once('(').map_or(")", |(_, arguments)| arguments);
            let gap = if arguments == ")" {
                ""
            } else if arguments == "null)" {
                ", (Object) "
            } else {
                ", "
            };
            return format!(
                "askStub({stub}, {}{gap}{arguments}",
                string(&notes(expression).stub_method)
            );
        }
        let future = last
            .strip_suffix(".get()")
            .filter(|_| expression.method.is_some_and(|own| own.natives.awaited));
        future.map_or(last.to_owned(), |future| format!("await({future})"))
    }

    fn run(&self, call: &Expression, value: &str) -> String {
        if is_statement(call) { format!("{value};") } else { format!("ignore({value});") }
    }

    fn variable(&self, expression: &Expression, value: &str, _: bool) -> (String, String) {
        if notes(expression).is_read_once && is_collection(expression) {
            return (
                format!("{}<Object>", self.class("java.util.List")),
                format!("itemsOf({value})"),
            );
        }
        java::kept(expression, value)
    }

    fn unrefused(&self, call: &Expression, value: &str, sentinels: &[Json]) -> String {
        match sentinels {
            [Json::Bool(false)] if gives_boolean(call) => format!("assertTrue({value});"),
            [only] => format!("assertDiffers({}, {value});", self.refusal(only)),
            _ => format!(
                "assertDiffers(oneOf({}), {value});",
                separated(sentinels, |own| self.refusal(own))
            ),
        }
    }

    fn expect(&self, expression: &Expression, actual: &str, allowed: &[Datum]) -> String {
        let [only] = allowed else {
            return format!(
                "assertMatches(oneOf({}), {actual});",
                separated(allowed, |own| self.expected(own))
            );
        };
        let content = if let Kind::Present(item) = &only.kind { item } else { only };
        let (raw, value) = (raw_type(only.form), Java.value(self.0.binding, content));
        // Equality judges as the oracle does only where the declared type leaves one way to have each value.
        let is_bare = only
            .form
            .native
            .is_some_and(|native| notes(expression).value_type.as_ref() == Some(&native.name));
        let is_one_of =
            |types: &[&str]| types.iter().any(|own| simple_name(raw).eq_ignore_ascii_case(own));
        match &content.kind {
            _ if !is_bare || raw == "java.lang.Object" || raw.starts_with("java.util.Optional") => {
                None
            }
            Kind::Boolean(true) if raw == "boolean" => Some(format!("assertTrue({actual});")),
            Kind::Boolean(false) if raw == "boolean" => Some(format!("assertFalse({actual});")),
            Kind::Absent => Some(format!("assertNull({actual});")),
            Kind::Integer(_) if is_one_of(&["int", "integer", "long"]) => {
                Some(format!("assertEquals({value}, {actual});"))
            }
            Kind::Text(_) if raw == "java.lang.String" => {
                Some(format!("assertEquals({value}, {actual});"))
            }
            Kind::Name(..) if !value.starts_with('"') => {
                Some(format!("assertEquals({value}, {actual});"))
            }
            Kind::Variable(_) if matches!(content.form.crossing, Crossing::Object(_)) => {
                Some(format!("assertSame({value}, {actual});"))
            }
            _ => None,
        }
        .unwrap_or_else(|| format!("assertMatches({}, {actual});", self.expected(only)))
    }

    fn refuse(
        &self,
        call: &Expression,
        value: &str,
        exceptions: &[String],
        sentinels: &[Json],
    ) -> String {
        // A lazy result refuses only as it is read.
        let is_read = is_collection(call) && sentinels.is_empty();
        let read = format!("itemsOf({value})");
        let value = if is_read { read.as_str() } else { value };

        match (exceptions, sentinels) {
            ([only], []) if !has_value(call) || is_statement(call) => {
                let before = split_last(&call.source, &[]).0;
                let is_expression =
                    before.is_empty() && (call.method.is_none() || notes(call).is_expression);
                let body = if is_expression {
                    value.to_owned()
                } else {
                    format!("{{ {before}{value}; }}")
                };
                format!("assertThrows({}, () -> {body});", self.exception(only))
            }
            ([], [Json::Bool(false)])
                if gives_boolean(call) && function_body(call, value, "") == value =>
            {
                format!("assertFalse({value});")
            }
            ([], [only]) if function_body(call, value, "") == value => {
                format!("assertMatches({}, {value});", self.refusal(only))
            }
            _ => {
                let values: String =
                    sentinels.iter().map(|own| format!(", {}", self.refusal(own))).collect();
                let (body, list) =
                    (function_body(call, value, " return null;"), self.class("java.util.List"));
                format!(
                    "assertRefused(() -> {body}, {list}.of({}){values});",
                    separated(exceptions, |own| self.exception(own))
                )
            }
        }
    }

    fn equal(&self, actual: &str, expected: &str) -> String {
        format!("assertEquals({expected}, {actual});")
    }

    fn differ(&self, value: &str, other: &str, by_identity: bool) -> String {
        if by_identity {
            format!("assertNotSame({other}, {value});")
        } else {
            format!("assertDiffers(equalTo({other}), {value});")
        }
    }

    fn stub(&self, lines: &mut Lines, name: &str, stub: &Stub, rows: &[Row]) {
        let binding = self.0.binding;
        let notes = |method: usize| &binding.methods[&stub.methods[method]].natives.notes;
        let row = |row: &Row| {
            let answer = match &row.answer {
                Answer::Return(result) => {
                    format!(
                        "() -> {}",
                        result.as_ref().map_or("null".into(), |own| Java.value(binding, own))
                    )
                }
                Answer::Sentinel(Json::Number(number)) => {
                    let result = binding.methods[&stub.methods[row.method]].natives.result.as_ref();
                    let raw = result.map_or("", |native| &native.notes.spelling.class);
                    format!("() -> {}", java::number(binding, &number.to_string(), raw))
                }
                Answer::Sentinel(sentinel) => format!("() -> {}", Java.sentinel(sentinel)),
                Answer::Raise(name) => {
                    format!(
                        "throwing({})",
                        self.exception(name.as_deref().unwrap_or("RuntimeException"))
                    )
                }
            };
            let (list, arguments) =
                (self.class("java.util.List"), separated(&row.arguments, |own| self.expected(own)));
            let method = string(&notes(row.method).stub_method);
            format!(
                ",\n    new StubRow({}, {method}, {list}.of({arguments}), {}, {answer})",
                row.state, row.next
            )
        };
        let interface = stub
            .methods
            .first()
            .and_then(|_| notes(0).stub_interface.as_deref())
            .unwrap_or("Cloneable");
        let raw = interface.split('<').next().unwrap_or(interface);
        lines.add(format!(
            "{interface} {name} = tableStub({raw}.class{});",
            rows.iter().map(row).collect::<String>()
        ));
    }
}
