//! Writes the `pertinent.toml` of a skeleton. It gives a method's call only where the naming
//! convention would not find that call.

use std::collections::BTreeSet;
use std::fmt::Write;

use pertinent_binding::TargetConfig;
use pertinent_binding::convention::{applied, line};
use pertinent_binding::source::text::separated;
use pertinent_explore::OperationRole;
use serde_json::json;

use super::methods::SkeletonMethod;

/// The text of a file that binds the specification's `class` to the program's `implementation`.
pub(super) fn config(
    target: &TargetConfig,
    implementation: &str,
    class: &str,
    methods: &[SkeletonMethod],
) -> String {
    let mut out = target_table(target);

    let refusals: BTreeSet<&str> =
        methods.iter().flat_map(|method| method.refusals.iter().copied()).collect();
    _ = writeln!(out, "\n[bind.{class}]");
    _ = writeln!(out, "implementation = {}", toml_string(implementation));
    _ = writeln!(out, "refuses = [{}]", separated(refusals, toml_string));

    let unconventional: Vec<_> = methods.iter().filter(|method| !is_conventional(method)).collect();
    if !unconventional.is_empty() {
        _ = writeln!(out, "\n[bind.{class}.calls]");
    }
    for method in unconventional {
        let escaped_call = method.call.replace('\\', r"\\").replace('"', "\\\"");
        _ = writeln!(out, "{}", line(&method.name, &escaped_call));
    }
    out
}

/// The `[target]` table, without the keys that have their default values.
fn target_table(target: &TargetConfig) -> String {
    let mut out = format!("[target]\nlanguage = \"{}\"\n", target.language.name());
    for (key, settings) in [("path", &target.path), ("dependencies", &target.dependencies)] {
        let values: Vec<&str> = settings.iter().map(|setting| setting.value.as_str()).collect();
        if !values.is_empty() && values != ["."] {
            _ = writeln!(out, "{key} = [{}]", separated(values, toml_string));
        }
    }
    if let Some(executable) = &target.executable {
        _ = writeln!(out, "executable = {}", toml_string(&executable.value));
    }
    out
}

/// A text in quotes. TOML reads the escapes of a JSON string as JSON does.
fn toml_string(text: &str) -> String {
    json!(text).to_string()
}

/// Whether the naming convention gives a method's call: the operation of the same name, with all
/// its parameters in order, or with no brackets if it is a property.
fn is_conventional(method: &SkeletonMethod) -> bool {
    let callee = match method.operation.role {
        OperationRole::Create => "$class".to_owned(),
        _ => format!("$self.{}", method.operation.name),
    };
    let is_plain_call = method.inputs.len() == method.operation.parameters.len()
        && method.call.trim_start_matches("new ") == applied(&callee, method.inputs.len());
    let is_property = method.call == callee;
    (is_plain_call || is_property) && method.has_conventional_name()
}
