//! Spells the assertions that a Rust call is refused, or that it is not.
//!
//! A call can refuse by a panic, by an `Err`, by `None`, or by a *sentinel* such as `false` or
//! `-1`. The binding lists the first two as exceptions: `panic`, `Err` for any error, or the name
//! of an error's type or variant. A way that the call's type rules out is left out of the
//! assertion, which would otherwise not compile.

use pertinent_binding::protocol::Fact;
use pertinent_binding::source::{Dialect, Expression};
use serde_json::Value as Json;

use super::negated;
use crate::rust::dialect::{Rust, awaited, operand, string, unqualified};

/// Asserts that a call refuses in one of the listed ways.
pub(super) fn assert_refused(
    call: &Expression,
    exceptions: &[String],
    sentinels: &[Json],
) -> String {
    let may_panic = exceptions.iter().any(|name| name == "panic");
    match returns_refusal(call, exceptions, sentinels) {
        Some(condition) if may_panic => format!("assert!(panics_or(|| {condition}));"),
        Some(condition) => format!("assert!({condition});"),
        None if may_panic => format!("assert!(panics(|| _ = {}));", awaited(call)),
        None => {
            format!("{}\npanic!(\"the specification refuses this call\");", Rust.statement(call))
        }
    }
}

/// Asserts that `value`, which a call has given, is no sentinel of its method, if it could be one.
pub(super) fn assert_no_sentinel(call: &Expression, value: &str) -> Option<String> {
    let is_sentinel = is_any_sentinel(call, value, &call.method?.sentinels)?;
    Some(format!("assert!({});", negated(&is_sentinel)))
}

/// The condition that a call refuses by what it returns, if it can do so.
fn returns_refusal(call: &Expression, exceptions: &[String], sentinels: &[Json]) -> Option<String> {
    let source = operand(&awaited(call));
    let is_result = call.returns(Fact::Result);
    let is_option = call.returns(Fact::Option);

    let error_condition = is_listed_error(call, exceptions);
    let refuses_by_none = is_option && sentinels.contains(&Json::Null);
    let value_condition = is_any_sentinel(call, "value", sentinels);

    // A single way to refuse has a short form.
    match (error_condition.as_deref(), refuses_by_none, &value_condition) {
        (None, false, None) => return None,
        (Some("true"), false, None) => return Some(format!("{source}.is_err()")),
        (Some(condition), false, None) => {
            return Some(format!("{source}.is_err_and(|error| {condition})"));
        }
        (None, true, None) if !is_result => return Some(format!("{source}.is_none()")),
        (None, _, Some(_)) if !is_result && !is_option => {
            return is_any_sentinel(call, &awaited(call), sentinels);
        }
        _ => {}
    }

    let on_success =
        |pattern: &str| if is_result { format!("Ok({pattern})") } else { pattern.to_owned() };
    let mut arms = Vec::new();
    if let Some(condition) = error_condition {
        arms.push(format!("Err(error) => {condition}"));
    }
    if refuses_by_none {
        arms.push(format!("{} => true", on_success("None")));
    }
    if let Some(condition) = value_condition {
        let pattern = if is_option { "Some(value)" } else { "value" };
        arms.push(format!("{} => {condition}", on_success(pattern)));
    }
    Some(format!("match {source} {{ {}, _ => false }}", arms.join(", ")))
}

/// The condition that the variable `error` holds one of the listed errors, if a call can give one.
fn is_listed_error(call: &Expression, exceptions: &[String]) -> Option<String> {
    let errors: Vec<&String> = exceptions.iter().filter(|name| *name != "panic").collect();
    if errors.is_empty() || !call.returns(Fact::Result) {
        return None;
    }
    if errors.iter().any(|name| *name == "Err") {
        return Some("true".to_owned());
    }

    let names: Vec<String> = errors.iter().map(|name| string(&unqualified(name))).collect();
    let names = names.join(", ");
    // An error that cannot be printed is known only by the name of its type.
    Some(if call.returns(Fact::Mute) {
        format!("mentions(std::any::type_name_of_val(&error), &[{names}])")
    } else {
        format!("is_named(&error, &[{names}])")
    })
}

/// The condition that `value`, which a call has given, is one of the sentinels other than `None`.
/// There is none if the call's type has no such value.
fn is_any_sentinel(call: &Expression, value: &str, sentinels: &[Json]) -> Option<String> {
    let result_type = call.method?.natives.result.as_ref()?;
    if !result_type.is(Fact::Literal) {
        return None;
    }
    let type_name = unqualified(&result_type.name);
    let conditions_on = |value: &str| -> Vec<String> {
        sentinels.iter().filter_map(|sentinel| is_sentinel(value, &type_name, sentinel)).collect()
    };

    let conditions = conditions_on(value);
    if conditions.is_empty() {
        None
    } else if conditions.len() == 1 || value == "value" {
        Some(conditions.join(" || "))
    } else {
        // The value is compared several times, and a call must be made only once.
        Some(format!("match {value} {{ value => {} }}", conditions_on("value").join(" || ")))
    }
}

/// The condition that a value of some type is a sentinel, if the type has that sentinel.
fn is_sentinel(value: &str, type_name: &str, sentinel: &Json) -> Option<String> {
    let value = operand(value);
    let dereferenced = format!("{}{value}", "*".repeat(type_name.matches('&').count()));
    match (sentinel, type_name.trim_start_matches('&')) {
        (Json::Bool(false), "bool") => Some(format!("!{dereferenced}")),
        (Json::Bool(true), "bool") => Some(dereferenced),
        (Json::String(text), "str" | "String" | "char") => {
            Some(format!("{value}.to_string() == {}", string(text)))
        }
        (Json::Number(number), integer_type) if integer_type.starts_with(['i', 'u']) => {
            Some(format!("{dereferenced} as i128 == {number}"))
        }
        _ => None,
    }
}
