//! Spells GoogleTest's assertions, among them those that a call is refused or that it is not.
//!
//! A call can refuse by an exception, or by returning a *sentinel* such as `false` or a null
//! pointer. A sentinel that the call's type cannot have is left out of the assertion, which would
//! otherwise not compile.

use pertinent_binding::Binding;
use pertinent_binding::protocol::{Fact, Native};
use pertinent_binding::source::text::separated;
use pertinent_binding::source::{Dialect, Expression};
use serde_json::Value as Json;

use crate::cpp::dialect::{Cpp, awaited, operand, plain_name, string};

pub(super) fn assert_true(condition: &str) -> String {
    match without_negation(condition) {
        Some(negated) => assert_false(negated),
        None => format!("ASSERT_TRUE({});", macro_argument(condition)),
    }
}

pub(super) fn assert_false(condition: &str) -> String {
    match without_negation(condition) {
        Some(negated) => assert_true(negated),
        None => format!("ASSERT_FALSE({});", macro_argument(condition)),
    }
}

pub(super) fn assert_equal(actual: &str, expected: &str) -> String {
    match expected {
        "true" => assert_true(actual),
        "false" => assert_false(actual),
        _ => format!("ASSERT_EQ({}, {});", macro_argument(actual), macro_argument(expected)),
    }
}

/// What follows the `!` of a condition, if the `!` applies to all of that.
fn without_negation(condition: &str) -> Option<&str> {
    condition.strip_prefix('!').filter(|rest| operand(rest) == *rest)
}

/// Source as one argument of a macro. Only parentheses hide a comma from the preprocessor.
fn macro_argument(source: &str) -> String {
    if may_have_bare_comma(source) { format!("({source})") } else { source.to_owned() }
}

fn may_have_bare_comma(source: &str) -> bool {
    // A literal may hold parentheses that spoil the count. That matters only if there are braces or
    // angle brackets too, since only in those can a comma be outside all parentheses.
    let is_count_unsure = source.contains(['"', '\'']) && source.contains(['{', '<']);

    let mut depth = 0;
    for character in source.chars() {
        match character {
            '(' => depth += 1,
            ')' => depth -= 1,
            ',' if depth <= 0 || is_count_unsure => return true,
            _ => {}
        }
    }
    false
}

/// Asserts that a call throws one of some exceptions, or returns one of some sentinels.
pub(super) fn assert_refused(
    binding: &Binding,
    call: &Expression,
    exceptions: &[String],
    sentinels: &[Json],
) -> String {
    let types =
        separated(exceptions, |name| binding.exception_names.get(name).unwrap_or(name).clone());
    if let Some(is_sentinel) = is_any_sentinel(call, &awaited(call), sentinels) {
        return if exceptions.is_empty() {
            assert_true(&is_sentinel)
        } else {
            assert_true(&format!("throws_or<{types}>([&] {{ return {is_sentinel}; }})"))
        };
    }

    let statement = Cpp.statement(call);
    let without_semicolon = statement.trim_end_matches(';');
    let fits_macro = !may_have_bare_comma(without_semicolon) && !types.contains(',');
    match exceptions {
        [] => format!("{statement}\nFAIL() << \"the specification refuses this call\";"),
        [_] if fits_macro => format!("ASSERT_THROW({without_semicolon}, {types});"),
        _ => assert_true(&format!("throws_or<{types}>([&] {{ {statement} return false; }})")),
    }
}

/// Asserts that `value`, which a call has given, is no sentinel of its method, if it could be one.
pub(super) fn assert_no_sentinel(call: &Expression, value: &str) -> Option<String> {
    let is_sentinel = is_any_sentinel(call, value, &call.method?.sentinels)?;
    Some(assert_false(&is_sentinel))
}

/// The condition that `value`, which a call has given, is one of some sentinels. There is none if
/// the call's type has no such value.
fn is_any_sentinel(call: &Expression, value: &str, sentinels: &[Json]) -> Option<String> {
    let result_type = call.method?.natives.result.as_ref()?;
    let conditions_on = |value: &str| -> Vec<String> {
        sentinels.iter().filter_map(|sentinel| is_sentinel(value, result_type, sentinel)).collect()
    };

    let conditions = conditions_on(value);
    if conditions.is_empty() {
        None
    } else if conditions.len() == 1 || value == "value" {
        Some(conditions.join(" || "))
    } else {
        // The value is compared several times, and a call must be made only once.
        let condition = conditions_on("value").join(" || ");
        Some(format!("[](const auto& value) {{ return {condition}; }}({value})"))
    }
}

/// The condition that a value of some type is a sentinel, if the type has that sentinel.
fn is_sentinel(value: &str, value_type: &Native, sentinel: &Json) -> Option<String> {
    match sentinel {
        Json::Null if value_type.is(Fact::Nullable) => Some(format!("!{}", operand(value))),
        Json::Bool(false) if value_type.is(Fact::Boolean) => Some(format!("!{}", operand(value))),
        Json::Bool(true) if value_type.is(Fact::Boolean) => Some(operand(value)),
        // The cast makes `-1` the largest value of an unsigned type, as `npos` is.
        Json::Number(number) if value_type.is(Fact::Number) => {
            let type_name = plain_name(&value_type.name);
            Some(format!("{} == static_cast<{type_name}>({number})", operand(value)))
        }
        Json::String(text) if value_type.is(Fact::String) => {
            Some(format!("std::string({value}) == {}", string(text)))
        }
        _ => None,
    }
}
