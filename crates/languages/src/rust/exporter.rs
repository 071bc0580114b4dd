//! A file for `cargo test`.

mod values;

use pertinent_binding::protocol::Fact;
use pertinent_binding::source::text::separated;
use pertinent_binding::source::{Dialect, Expression};
use pertinent_binding::{Crossing, Datum, Form, Kind};
use pertinent_report::export::readers::{Readers, helpers};
use pertinent_report::export::{Case, Export, Lines, Step, copies};
use serde_json::Value as Json;

use crate::rust::dialect::{
    Rust, awaited, is_owned_object, operand, string, unqualified, unwrapped,
};

const HELPERS: &str = include_str!("../../../../drivers/rust/exported.rs");

struct Writer<'e> {
    export: &'e Export<'e>,
    readers: Readers,
    /// The variables of this test whose results have been read.
    plain: Vec<String>,
}

pub(super) fn write(export: &Export) -> String {
    let (mut writer, mut tests) =
        (Writer { export, readers: Readers::default(), plain: Vec::new() }, Lines::new("    "));
    export.cases.iter().for_each(|case| writer.case(&mut tests, case));
    let reader = |(name, source): &(String, String)| {
        format!(
            "\nmacro_rules! {name} {{\n    ($result:expr) => {{\n        {source}\n    }};\n}}\n"
        )
    };
    let body = writer.readers.all.iter().map(reader).collect::<String>() + &tests.text;
    let all = [HELPERS.trim_end().to_owned()]
        .into_iter()
        .chain(values::namers(export.binding))
        .collect::<Vec<_>>()
        .join("\n\n");
    let body = helpers(&all, &body, export.tolerance) + &body;

    let mut head = Lines::new("");
    export.header.iter().for_each(|line| head.add(format!("// {line}")));
    if !export.target.dependencies.is_empty() {
        head.add(format!(
            "// Its package must depend on {}.",
            separated(&export.target.dependencies, |own| own.value.clone())
        ));
    }
    head.add("#![allow(unused, unreachable_patterns, clippy::all)]\n");
    Rust.imports(export.binding).iter().for_each(|line| head.add(line));
    head.text + &body
}

/// The condition that a value is one of the sentinels other than `None`, if it can be.
fn is_sentinel(call: &Expression, value: &str, sentinels: &[Json]) -> Option<String> {
    let native = call.method?.natives.result.as_ref().filter(|native| native.is(Fact::Literal))?;
    let name = unqualified(&native.name);
    let plain = format!("{}{}", "*".repeat(name.matches('&').count()), operand(value));
    let test = |sentinel: &Json| match (sentinel, name.trim_start_matches('&')) {
        (Json::Bool(false), "bool") => Some(format!("!{plain}")),
        (Json::Bool(true), "bool") => Some(plain.clone()),
        (Json::String(text), "str" | "String" | "char") => {
            Some(format!("{}.to_string() == {}", operand(value), string(text)))
        }
        (Json::Number(number), own) if own.starts_with(['i', 'u']) => {
            Some(format!("{plain} as i128 == {number}"))
        }
        _ => None,
    };
    let tests: Vec<String> = sentinels.iter().filter_map(test).collect();
    match tests.len() {
        0 => None,
        2.. if value != "value" => {
            Some(format!("match {value} {{ value => {} }}", is_sentinel(call, "value", sentinels)?))
        }
        _ => Some(tests.join(" || ")),
    }
}

fn negated(condition: &str) -> String {
    match condition.strip_prefix('!') {
        Some(rest) if operand(rest) == rest => rest.to_owned(),
        _ => format!("!{}", operand(condition)),
    }
}

/// The condition that a call refuses by what it returns, if it can.
fn refuses(call: &Expression, exceptions: &[String], sentinels: &[Json]) -> Option<String> {
    let (source, is_result, is_option) =
        (operand(&awaited(call)), call.returns(Fact::Result), call.returns(Fact::Option));
    let names: Vec<String> = exceptions
        .iter()
        .filter(|&name| name != "panic")
        .map(|name| string(&unqualified(name)))
        .collect();
    let is_listed = match names.join(", ") {
        _ if !is_result || names.is_empty() => None,
        _ if exceptions.iter().any(|name| name == "Err") => Some("true".to_owned()),
        names if call.returns(Fact::Mute) => {
            Some(format!("mentions(std::any::type_name_of_val(&error), &[{names}])"))
        }
        names => Some(format!("is_named(&error, &[{names}])")),
    };
    let is_none = is_option && sentinels.contains(&Json::Null);
    let ok = |pattern: &str| if is_result { format!("Ok({pattern})") } else { pattern.to_owned() };
    Some(match (is_listed, is_none, is_sentinel(call, "value", sentinels)) {
        (None, false, None) => return None,
        (Some(test), false, None) if test == "true" => format!("{source}.is_err()"),
        (Some(test), false, None) => format!("{source}.is_err_and(|error| {test})"),
        (None, true, None) if !is_result => format!("{source}.is_none()"),
        (None, _, Some(_)) if !is_result && !is_option => {
            is_sentinel(call, &awaited(call), sentinels)?
        }
        (error, _, value) => {
            let error = error.map(|test| format!("Err(error) => {test}, "));
            let none = is_none.then(|| format!("{} => true, ", ok("None")));
            let value = value.map(|test| {
                format!("{} => {test}, ", ok(if is_option { "Some(value)" } else { "value" }))
            });
            format!(
                "match {source} {{ {}_ => false }}",
                [error, none, value].into_iter().flatten().collect::<String>()
            )
        }
    })
}

fn refusal(call: &Expression, exceptions: &[String], sentinels: &[Json]) -> String {
    match (refuses(call, exceptions, sentinels), exceptions.iter().any(|name| name == "panic")) {
        (Some(test), true) => format!("assert!(panics_or(|| {test}));"),
        (Some(test), false) => format!("assert!({test});"),
        (None, true) => format!("assert!(panics(|| _ = {}));", awaited(call)),
        (None, false) => {
            format!("{}\npanic!(\"the specification refuses this call\");", Rust.statement(call))
        }
    }
}

/// The condition that two variables hold the same object or captured value.
fn same(value: &Expression, other: &str) -> String {
    match value.form.filter(|form| matches!(form.crossing, Crossing::Object(_))) {
        Some(form) => format!(
            "{} == {}",
            values::address(&value.source, form, 0),
            values::address(other, form, 0)
        ),
        None => format!("{} == {other}", value.source),
    }
}

impl Writer<'_> {
    fn read(&mut self, actual: &Expression, form: Form) -> String {
        let (source, reader) = (unwrapped(actual), values::read("$result", form));
        match () {
            () if self.plain.contains(&actual.source) => source,
            () if reader.contains(['|', '{']) => {
                format!("{}!({source})", self.readers.name(reader))
            }
            () => values::read(&source, form),
        }
    }

    fn expect(&mut self, actual: &Expression, datum: &Datum) -> Option<String> {
        let (binding, form) = (self.export.binding, datum.form);
        // Its objects have been taken out, so only the other parts are left to compare.
        if actual.method.is_none() && form.has(&is_owned_object) {
            let (Kind::Tuple(parts) | Kind::Record { parts, .. }) = &datum.kind else {
                return None;
            };
            let part = |(source, part): (String, &Datum)| {
                self.expect(&Expression { source, form: Some(part.form), method: None }, part)
            };
            return values::components(&actual.source, form)
                .into_iter()
                .zip(parts)
                .filter_map(part)
                .reduce(|all, next| all + "\n" + &next);
        }
        let (actual, expected) = match values::is_literal(form) {
            true => (unwrapped(actual), Rust.value(binding, datum)),
            false => (self.read(actual, form), values::expected(datum, true)),
        };
        Some(match expected.as_str() {
            "true" => format!("assert!({actual});"),
            "false" => format!("assert!({});", negated(&actual)),
            "vec![]" => format!("assert_eq!({}.len(), 0);", operand(&actual)),
            // A captured value need not have `Debug`.
            _ if form.has(&|part| matches!(part.crossing, Crossing::Captured)) => {
                format!("assert!({actual} == {expected});")
            }
            _ => format!("assert_eq!({actual}, {expected});"),
        })
    }

    fn step(&mut self, step: &Step, next: Option<&Step>) -> Option<String> {
        self.readers.follow(step);
        let stop = |condition: String| format!("if {condition} {{\n    return;\n}}");
        let unrefused = |call: &Expression, value: &str| {
            Some(format!(
                "assert!({});",
                negated(&is_sentinel(call, value, &call.method?.sentinels)?)
            ))
        };
        Some(match step {
            Step::Note(text) => format!("// {text}"),
            Step::Run(call) => unrefused(call, &unwrapped(call)).unwrap_or_else(|| {
                match call.returns(Fact::Result) || call.returns(Fact::Option) {
                    true => unwrapped(call) + ";",
                    false => Rust.statement(call),
                }
            }),
            Step::Keep { name, value } => match next {
                Some(Step::Expect { allowed, .. }) if allowed.len() > 1 => {
                    let read = self.read(value, allowed[0].form);
                    self.plain.push(name.clone());
                    format!("let {name} = {read};")
                }
                _ => [Some(Rust.declaration(name, value)), unrefused(value, name)]
                    .into_iter()
                    .flatten()
                    .collect::<Vec<_>>()
                    .join("\n"),
            },
            Step::Expect { actual, allowed } => match &allowed[..] {
                [only] => self.expect(actual, only)?,
                _ => {
                    let allowed = separated(allowed, |own| values::expected(own, false));
                    format!(
                        "assert!([{allowed}].iter().any(|allowed| {} == *allowed));",
                        actual.source
                    )
                }
            },
            Step::Agree { left, right } | Step::Is { actual: left, expected: right } => {
                format!("assert_eq!({left}, {right});")
            }
            Step::Refuse { call, exceptions, sentinels } => refusal(call, exceptions, sentinels),
            // An object that the result owns is no other.
            Step::Differ { value, .. } | Step::StopIfAmong { value, .. }
                if value.form.is_some_and(is_owned_object) =>
            {
                return None;
            }
            Step::Differ { value, others } => others
                .iter()
                .map(|other| format!("assert!({});", same(value, other).replace("==", "!=")))
                .collect::<Vec<_>>()
                .join("\n"),
            Step::StopIfAmong { value, others } => {
                stop(others.iter().map(|other| same(value, other)).collect::<Vec<_>>().join(" || "))
            }
            Step::StopUnless { actual, value } => {
                stop(format!("{} != {}", actual.source, values::expected(value, false)))
            }
            Step::Stub { .. } => unreachable!("Rust has no stubs"),
        })
    }

    fn case(&mut self, lines: &mut Lines, case: &Case) {
        self.plain.clear();
        let steps = case
            .steps
            .iter()
            .enumerate()
            .filter_map(|(at, step)| self.step(step, case.steps.get(at + 1)));
        let steps = steps.collect::<Vec<_>>().join("\n");
        lines.add(format!("\n// {}\n#[test]", case.about));
        if copies::names(&steps).is_empty() {
            lines.add("#[ignore = \"no call of this test can be judged here\"]");
        }
        lines.block(format!("fn {}() {{", case.name), "}", |lines| {
            if !case.setup.is_empty() || !case.teardown.is_empty() {
                lines.add("let _turn = run_alone();");
            }
            case.setup.iter().for_each(|statement| lines.add(statement));
            if case.teardown.is_empty() {
                return lines.add(&steps);
            }
            lines.block(
                "let _outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {",
                "}));",
                |lines| lines.add(&steps),
            );
            case.teardown.iter().for_each(|statement| lines.add(statement));
            lines.add("_outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic));");
        });
    }
}
