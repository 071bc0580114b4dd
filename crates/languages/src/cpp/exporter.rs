//! A file for GoogleTest.

mod values;

use pertinent_binding::protocol::Fact;
use pertinent_binding::source::text::{pascal_case, separated, snake_case};
use pertinent_binding::source::{Dialect, Expression};
use pertinent_binding::{Crossing, Datum, Form};
use pertinent_report::export::readers::{Readers, helpers};
use pertinent_report::export::{Case, Export, Lines, Step, copies};
use serde_json::Value as Json;

use crate::cpp::dialect::{Cpp, awaited, operand, plain_name, string};

const HELPERS: &str = include_str!("../../../../drivers/cpp/exported.hpp");

/// Standard headers, each with the names that need it.
const HEADERS: [(&str, &str); 13] = [
    ("algorithm", "is_permutation max"),
    ("cctype", "tolower"),
    ("cmath", "abs"),
    ("iomanip", "setprecision"),
    ("iterator", "next"),
    ("memory", "addressof"),
    ("optional", "optional nullopt"),
    ("sstream", "ostringstream ostream"),
    ("stdexcept", "runtime_error"),
    ("string", "string"),
    ("tuple", "tuple make_tuple tie"),
    ("type_traits", "is_polymorphic_v"),
    ("vector", "vector"),
];

struct Writer<'e> {
    export: &'e Export<'e>,
    /// The source of each is its plain type, then on a new line its expression.
    readers: Readers,
    /// The variables of this test whose results have been read, each with its plain type.
    plain: Vec<(String, String)>,
}

/// A backslash at the end of a comment would carry it on to the next line.
fn comment(text: &str) -> String {
    format!("// {text}{}", if text.ends_with(['\\', '/']) { "." } else { "" })
}

pub(super) fn write(export: &Export) -> String {
    let (mut writer, mut tests) =
        (Writer { export, readers: Readers::default(), plain: Vec::new() }, Lines::new("    "));
    export.cases.iter().for_each(|case| writer.case(&mut tests, case));
    let reader = |(name, source): &(String, String)| {
        let ((plain, source), alias) =
            (source.split_once('\n').unwrap_or_default(), pascal_case(name));
        format!(
            "\nusing {alias} = {plain};\ntemplate <class T>\n{alias} {name}(T&& result) {{\n    return {source};\n}}\n"
        )
    };
    let body = writer.readers.all.iter().map(reader).collect::<String>() + &tests.text;
    let body = helpers(HELPERS, &body, export.tolerance) + &body;

    let (used, own) = (copies::names(&body), Cpp.imports(export.binding));
    let standard =
        HEADERS.iter().filter(|(_, names)| names.split(' ').any(|name| used.contains(name)));
    let standard: Vec<String> = standard
        .map(|(header, _)| format!("#include <{header}>"))
        .filter(|line| !own.contains(line))
        .collect();
    let header = export.header.iter().map(|line| comment(line)).collect();
    let groups = [header, own, vec!["#include <gtest/gtest.h>".to_owned()], standard];
    let head: String = groups
        .iter()
        .filter(|lines: &&Vec<String>| !lines.is_empty())
        .map(|lines| lines.join("\n") + "\n\n")
        .collect();
    // A test may make an object or a call for its effect alone.
    let unused = ["variable", "but-set-variable", "result"];
    let allowed =
        unused.map(|what| format!("#pragma GCC diagnostic ignored \"-Wunused-{what}\"\n")).concat();
    format!("{head}#ifdef __GNUC__\n{allowed}#endif\n\nnamespace {{\n{body}\n}}  // namespace\n")
}

/// Source as one argument of a macro, to which only parentheses hide a comma.
fn argument(source: &str) -> String {
    let mut depth = 0;
    let is_bare = |character: char| {
        depth += i32::from(character == '(') - i32::from(character == ')');
        character == ','
            && (depth <= 0 || source.contains(['"', '\'']) && source.contains(['{', '<']))
    };
    if source.chars().any(is_bare) { format!("({source})") } else { source.to_owned() }
}

/// The condition that a call's value is one of the sentinels, if it can be.
fn is_sentinel(call: &Expression, value: &str, sentinels: &[Json]) -> Option<String> {
    let native = call.method?.natives.result.as_ref()?;
    let test = |sentinel: &Json| match sentinel {
        Json::Null if native.is(Fact::Nullable) => Some(format!("!{}", operand(value))),
        Json::Bool(truth) if native.is(Fact::Boolean) => {
            Some(format!("{}{}", if *truth { "" } else { "!" }, operand(value)))
        }
        Json::Number(number) if native.is(Fact::Number) => Some(format!(
            "{} == static_cast<{}>({number})",
            operand(value),
            plain_name(&native.name)
        )),
        Json::String(text) if native.is(Fact::String) => {
            Some(format!("std::string({value}) == {}", string(text)))
        }
        _ => None,
    };
    let tests: Vec<String> = sentinels.iter().filter_map(test).collect();
    match tests.len() {
        0 => None,
        2.. if value != "value" => Some(format!(
            "[](const auto& value) {{ return {}; }}({value})",
            is_sentinel(call, "value", sentinels)?
        )),
        _ => Some(tests.join(" || ")),
    }
}

fn assertion(condition: &str, holds: bool) -> String {
    match condition.strip_prefix('!').filter(|rest| operand(rest) == *rest) {
        Some(rest) => assertion(rest, !holds),
        None => {
            format!("ASSERT_{}({});", if holds { "TRUE" } else { "FALSE" }, argument(condition))
        }
    }
}

/// The condition that two variables hold the same object or captured value.
fn same(value: &Expression, other: &str) -> String {
    match value.form.filter(|form| matches!(form.crossing, Crossing::Object(_))) {
        Some(form) => {
            format!("{} == {}", values::address(&value.source, form), values::address(other, form))
        }
        None => format!("{} == {other}", value.source),
    }
}

impl Writer<'_> {
    fn refusal(&self, call: &Expression, exceptions: &[String], sentinels: &[Json]) -> String {
        let names = separated(exceptions, |name| {
            self.export.binding.exception_names.get(name).unwrap_or(name).clone()
        });
        let statement = Cpp.statement(call);
        let bare = statement.trim_end_matches(';');
        match (is_sentinel(call, &awaited(call), sentinels), exceptions) {
            (Some(test), []) => assertion(&test, true),
            (None, []) => {
                format!("{statement}\nFAIL() << \"the specification refuses this call\";")
            }
            (Some(test), _) => {
                assertion(&format!("throws_or<{names}>([&] {{ return {test}; }})"), true)
            }
            (None, [_]) if argument(bare) == bare && !names.contains(',') => {
                format!("ASSERT_THROW({bare}, {names});")
            }
            (None, _) => {
                assertion(&format!("throws_or<{names}>([&] {{ {statement} return false; }})"), true)
            }
        }
    }

    /// A result in its plain form, and the type of that.
    fn read(&mut self, actual: &Expression, form: Form) -> (String, String) {
        let (source, plain) = (awaited(actual), values::plain_type(form));
        if let Some(known) = self.plain.iter().find(|(name, _)| *name == source) {
            return known.clone();
        }
        // A variable has what was behind the result.
        let mut native = form.native.cloned().unwrap_or_default();
        if actual.method.is_none() {
            native.notes.facts.retain(|&fact| fact != Fact::Behind);
        }
        let form = Form { native: Some(&native), ..form };
        if form.parts().is_empty() {
            return (values::read(&source, form), plain);
        }
        let name = self.readers.name(format!("{plain}\n{}", values::read("result", form)));
        (format!("{name}({source})"), pascal_case(&name))
    }

    /// The two sides of a comparison.
    fn sides(&mut self, actual: &Expression, datum: &Datum) -> (String, String) {
        let (actual, plain) = self.read(actual, datum.form);
        (actual, values::expected(self.export.binding, datum, &plain))
    }

    fn step(&mut self, step: &Step, next: Option<&Step>) -> String {
        self.readers.follow(step);
        let stop = |condition: String| format!("if ({condition}) {{\n    return;\n}}");
        let unrefused = |call: &Expression, value: &str| {
            Some(assertion(&is_sentinel(call, value, &call.method?.sentinels)?, false))
        };
        match step {
            Step::Note(text) => comment(text),
            Step::Run(call) => {
                unrefused(call, &awaited(call)).unwrap_or_else(|| Cpp.statement(call))
            }
            Step::Keep { name, value } => match next {
                Some(Step::Expect { allowed, .. }) if allowed.len() > 1 => {
                    let (read, plain) = self.read(value, allowed[0].form);
                    self.plain.push((name.clone(), plain));
                    format!("const auto {name} = {read};")
                }
                _ => {
                    let is_whole = !value.returns(Fact::Nullable)
                        || (value.form.is_none() && !value.returns(Fact::Optional));
                    let check = unrefused(value, name).filter(|_| is_whole);
                    [Some(Cpp.declaration(name, value)), check]
                        .into_iter()
                        .flatten()
                        .collect::<Vec<_>>()
                        .join("\n")
                }
            },
            Step::Expect { actual, allowed } => {
                let all: Vec<_> = allowed.iter().map(|own| self.sides(actual, own)).collect();
                match &all[..] {
                    [(actual, expected)] if expected == "true" || expected == "false" => {
                        assertion(actual, expected == "true")
                    }
                    [(actual, expected)] => {
                        format!("ASSERT_EQ({}, {});", argument(actual), argument(expected))
                    }
                    _ => assertion(
                        &all.iter()
                            .map(|(actual, own)| format!("{actual} == {own}"))
                            .collect::<Vec<_>>()
                            .join(" || "),
                        true,
                    ),
                }
            }
            Step::Agree { left, right } | Step::Is { actual: left, expected: right } => {
                format!("ASSERT_EQ({left}, {right});")
            }
            Step::Refuse { call, exceptions, sentinels } => {
                self.refusal(call, exceptions, sentinels)
            }
            Step::Differ { value, others } => others
                .iter()
                .map(|other| assertion(&same(value, other), false))
                .collect::<Vec<_>>()
                .join("\n"),
            Step::StopIfAmong { value, others } => {
                stop(others.iter().map(|other| same(value, other)).collect::<Vec<_>>().join(" || "))
            }
            Step::StopUnless { actual, value } => {
                let (actual, expected) = self.sides(actual, value);
                stop(format!("!({actual} == {expected})"))
            }
            Step::Stub { .. } => unreachable!("C++ has no stubs"),
        }
    }

    fn case(&mut self, lines: &mut Lines, case: &Case) {
        self.plain.clear();
        let suite: String = pascal_case(&snake_case(&case.class))
            .chars()
            .filter(char::is_ascii_alphanumeric)
            .collect();
        lines.add(format!("\n{}", comment(&case.about)));
        lines.block(format!("TEST({suite}Test, {}) {{", pascal_case(&case.name)), "}", |lines| {
            case.setup.iter().for_each(|statement| lines.add(statement));
            if !case.teardown.is_empty() {
                lines.block("const Finally tear_down([&] {", "});", |lines| {
                    case.teardown.iter().for_each(|own| lines.add(own))
                });
            }
            case.steps
                .iter()
                .enumerate()
                .for_each(|(at, step)| lines.add(self.step(step, case.steps.get(at + 1))));
            if case.steps.iter().all(|step| matches!(step, Step::Note(_))) {
                lines.add("GTEST_SKIP() << \"no call of this test can be judged here\";");
            }
        });
    }
}
