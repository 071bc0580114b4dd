//! How a child differs from its parent, and what became of the parent's tests.

use std::fmt::Write;

use pertinent_analysis::{Change, Diff, MethodDiff, firewall};
use pertinent_select::Increment;
use pertinent_spec::Spec;
use serde_json::{Map, Value as Json, json};

use crate::check::class_names;
use crate::counted;
use crate::result::{self, DroppedTest};

const SIDES: [&str; 3] = ["interface", "semantics", "implementation"];
/// Reasons for dropping tests that are listed in text.
const LISTED: usize = 8;

fn sides(method: &MethodDiff) -> [&Change; 3] {
    [&method.interface, &method.semantics, &method.implementation]
}

fn word(change: &Change) -> &'static str {
    match change {
        Change::Removed => "removed",
        Change::Kept => "kept",
        Change::Modified(_) => "modified",
        Change::Added => "added",
    }
}

/// Why a method is modified on each side, and why it may start from another state.
fn reasons(spec: &Spec, method: &MethodDiff) -> Vec<(&'static str, String)> {
    let modified = |(side, change): (_, &Change)| {
        if let Change::Modified(why) = change { Some((side, why.clone())) } else { None }
    };
    let restarted = method
        .restarted
        .map(|place| format!("reads `{}`, which starts otherwise", spec.places[place].name));
    let unsettled = method.unsettled.clone().filter(|_| method.implementation == Change::Kept);
    let state = restarted.or(unsettled).map(|why| ("state", why));
    SIDES.into_iter().zip(sides(method)).filter_map(modified).chain(state).collect()
}

pub fn diff_text(spec: &Spec, diff: &Diff) -> String {
    let (mut out, names) = (String::new(), diff.methods.iter().map(|own| own.name.chars().count()));
    let width = names.max().unwrap_or(0).max("method".len());
    let mut row = |name: &str, [interface, semantics, implementation]: [&str; 3]| {
        _ = writeln!(out, "{name:<width$}  {interface:<9}  {semantics:<9}  {implementation}");
    };
    row("method", SIDES);
    diff.methods.iter().for_each(|method| row(&method.name, sides(method).map(word)));
    let mut notes: Vec<String> = diff
        .methods
        .iter()
        .flat_map(|method| {
            reasons(spec, method)
                .into_iter()
                .map(|(side, why)| format!("{}, {side}: {why}", method.name))
        })
        .collect();
    notes.extend(
        diff.untested
            .iter()
            .map(|why| format!("{why}, so its tests are reused for kept methods too")),
    );
    let affected = class_names(spec, &firewall(spec)(diff.child)).join(", ");
    notes.extend(
        (!affected.is_empty() && diff.child != diff.parent).then(|| {
            format!("a change to {} can affect {affected}", spec.classes[diff.child].name)
        }),
    );
    notes
        .iter()
        .enumerate()
        .for_each(|(at, note)| _ = writeln!(out, "{}{note}", if at == 0 { "\n" } else { "" }));
    out
}

pub fn diff_json(spec: &Spec, diff: &Diff) -> Json {
    let mut object =
        json!({ "parent": spec.classes[diff.parent].name, "child": spec.classes[diff.child].name });
    for (at, side) in SIDES.into_iter().enumerate() {
        let with = |wanted: &str| {
            let methods = diff.methods.iter().filter(|own| word(sides(own)[at]) == wanted);
            (wanted.to_owned(), methods.map(|own| own.name.as_str()).collect())
        };
        object[side] = Json::Object(
            ["removed", "kept", "modified", "added"].into_iter().map(with).collect::<Map<_, _>>(),
        );
    }
    let reasons = diff.methods.iter().flat_map(|method| {
        reasons(spec, method)
            .into_iter()
            .map(|(side, why)| json!({ "method": method.name, "side": side, "reason": why }))
    });
    object["reasons"] = reasons.collect();
    object["firewall"] = json!(class_names(spec, &firewall(spec)(diff.child)));
    object
}

pub fn increments_text(spec: &Spec, increments: &[Increment]) -> String {
    let mut out = String::new();
    for Increment { parent, child, reused, new, dropped } in increments {
        let [parent, child] = [parent, child].map(|&class| &spec.classes[class].name);
        let inherited = counted(reused + dropped.len(), "test");
        _ = writeln!(
            out,
            "{child}: {reused} reused and {} dropped of {parent}'s {inherited}, and {new} new",
            dropped.len()
        );
        let mut reasons: Vec<(&String, usize)> = Vec::new();
        for (_, why) in dropped {
            match reasons.iter_mut().find(|(known, _)| *known == why) {
                Some((_, count)) => *count += 1,
                None => reasons.push((why, 1)),
            }
        }
        reasons
            .iter()
            .take(LISTED)
            .for_each(|(why, count)| _ = writeln!(out, "  {count} dropped: {why}"));
    }
    out
}

/// With `formulas`, it lists the dropped tests.
pub(crate) fn increments(
    spec: &Spec,
    increments: &[Increment],
    formulas: bool,
) -> Vec<result::IncrementRecord> {
    let convert = |increment: &Increment| {
        let dropped_tests = increment.dropped.iter().map(|(test, reason)| DroppedTest {
            formula: test.formula_text(spec),
            expected: test.expected,
            reason: reason.clone(),
        });
        result::IncrementRecord {
            parent: spec.classes[increment.parent].name.to_string(),
            child: spec.classes[increment.child].name.to_string(),
            reused: increment.reused,
            new: increment.new,
            dropped: increment.dropped.len(),
            dropped_tests: formulas.then(|| dropped_tests.collect()),
        }
    };
    increments.iter().map(convert).collect()
}
