//! The `pertinent.toml` of a skeleton. It gives a call only where the naming convention would not.

use std::collections::BTreeSet;
use std::fmt::Write;

use pertinent_binding::Target;
use pertinent_binding::convention::{applied, line};
use pertinent_binding::source::text::separated;
use pertinent_explore::Role;
use serde_json::json;

use super::Method;

pub(super) fn config(
    target: &Target,
    implementation: &str,
    class: &str,
    methods: &[Method],
) -> String {
    let list =
        |items: Vec<&String>| format!("[{}]", separated(items, |item| json!(item).to_string()));
    let mut out = format!("[target]\nlanguage = \"{}\"\n", target.language.name());
    for (key, items) in [("path", &target.path), ("dependencies", &target.dependencies)] {
        let items: Vec<&String> = items.iter().map(|own| &own.value).collect();
        _ = if items.is_empty() || items == ["."] {
            Ok(())
        } else {
            writeln!(out, "{key} = {}", list(items))
        };
    }
    target.executable.iter().for_each(|own| _ = writeln!(out, "executable = {}", json!(own.value)));
    let refusals: BTreeSet<&String> =
        methods.iter().flat_map(|own| own.refusals.iter().copied()).collect();
    _ = writeln!(
        out,
        "\n[bind.{class}]\nimplementation = {}\nrefuses = {}",
        json!(implementation),
        list(refusals.into_iter().collect())
    );
    let is_conventional = |own: &&Method| {
        let callee = match own.operation.role {
            Role::Create => "$class".to_owned(),
            _ => format!("$self.{}", own.operation.name),
        };
        let is_plain = own.call.trim_start_matches("new ") == applied(&callee, own.inputs.len())
            && own.inputs.len() == own.operation.parameters.len();
        (is_plain || own.call == callee) && own.has_its_own_name()
    };
    for (at, own) in methods.iter().filter(|own| !is_conventional(own)).enumerate() {
        _ = writeln!(
            out,
            "{}{}",
            if at == 0 { format!("\n[bind.{class}.calls]\n") } else { String::new() },
            line(&own.name, &own.call.replace('\\', r"\\").replace('"', "\\\""))
        );
    }
    out
}
