//! How a child class differs from its parent, and what became of the parent's tests.
//!
//! Each method is compared on three *sides*: its interface, its semantics in the specification, and
//! its implementation in the program. An *increment* is the child's suite, counted as the parent's
//! tests that were reused or dropped, and the tests that are new.

use std::fmt::Write;

use pertinent_analysis::{Change, Diff, MethodDiff, firewall};
use pertinent_select::Increment;
use pertinent_spec::Spec;
use serde_json::{Value as Json, json};

use crate::check::class_names;
use crate::counted;
use crate::result::{DroppedTest, IncrementRecord};

const SIDES: [&str; 3] = ["interface", "semantics", "implementation"];
/// How many distinct reasons for dropping tests the text lists. JSON has one for every test.
const SHOWN_REASONS: usize = 8;

/// How a method has changed on each of the [`SIDES`].
fn changes(method: &MethodDiff) -> [&Change; 3] {
    [&method.interface, &method.semantics, &method.implementation]
}

fn change_name(change: &Change) -> &'static str {
    match change {
        Change::Removed => "removed",
        Change::Kept => "kept",
        Change::Modified(_) => "modified",
        Change::Added => "added",
    }
}

/// Why a method may behave otherwise in the child.
struct ChangeReason<'d> {
    method: &'d str,
    /// One of the [`SIDES`], or `state` if the method may meet another state than in the parent.
    side: &'static str,
    reason: String,
}

fn change_reasons<'d>(spec: &Spec, diff: &'d Diff) -> Vec<ChangeReason<'d>> {
    let mut reasons = Vec::new();
    for method in &diff.methods {
        for (side, change) in SIDES.into_iter().zip(changes(method)) {
            if let Change::Modified(reason) = change {
                reasons.push(ChangeReason { method: &method.name, side, reason: reason.clone() });
            }
        }
        if let Some(reason) = why_state_differs(spec, method) {
            reasons.push(ChangeReason { method: &method.name, side: "state", reason });
        }
    }
    reasons
}

fn why_state_differs(spec: &Spec, method: &MethodDiff) -> Option<String> {
    if let Some(place) = method.differing_initial_place {
        Some(format!("reads `{}`, which starts otherwise", spec.places[place].name))
    } else if method.implementation == Change::Kept {
        method.why_code_starts_otherwise.clone()
    } else {
        None
    }
}

/// The classes that a change to the child can affect.
fn affected_classes(spec: &Spec, diff: &Diff) -> Vec<String> {
    let firewall_of = firewall(spec);
    class_names(spec, &firewall_of(diff.child))
}

/// A table of each method's changes, and then the reasons for them.
pub fn diff_text(spec: &Spec, diff: &Diff) -> String {
    let name_widths = diff.methods.iter().map(|method| method.name.chars().count());
    let width = name_widths.fold("method".len(), usize::max);
    let row = |name: &str, [interface, semantics, implementation]: [&str; 3]| {
        format!("{name:<width$}  {interface:<9}  {semantics:<9}  {implementation}\n")
    };

    let mut out = row("method", SIDES);
    for method in &diff.methods {
        out += &row(&method.name, changes(method).map(change_name));
    }

    let mut notes = Vec::new();
    for ChangeReason { method, side, reason } in change_reasons(spec, diff) {
        notes.push(format!("{method}, {side}: {reason}"));
    }
    notes.extend(
        diff.untested
            .iter()
            .map(|reason| format!("{reason}, so its tests are reused for kept methods too")),
    );
    let affected = affected_classes(spec, diff);
    if !affected.is_empty() && diff.child != diff.parent {
        let child = &spec.classes[diff.child].name;
        notes.push(format!("a change to {child} can affect {}", affected.join(", ")));
    }

    if !notes.is_empty() {
        _ = writeln!(out, "\n{}", notes.join("\n"));
    }
    out
}

/// For each side, the methods with each kind of change, and then the reasons for the changes.
pub fn diff_json(spec: &Spec, diff: &Diff) -> Json {
    let mut object = json!({
        "parent": spec.classes[diff.parent].name,
        "child": spec.classes[diff.child].name,
    });

    for (index, side) in SIDES.into_iter().enumerate() {
        for kind in ["removed", "kept", "modified", "added"] {
            let methods =
                diff.methods.iter().filter(|method| change_name(changes(method)[index]) == kind);
            object[side][kind] = methods.map(|method| method.name.as_str()).collect();
        }
    }

    let mut reasons = Vec::new();
    for ChangeReason { method, side, reason } in change_reasons(spec, diff) {
        reasons.push(json!({ "method": method, "side": side, "reason": reason }));
    }
    object["reasons"] = json!(reasons);
    object["firewall"] = json!(affected_classes(spec, diff));
    object
}

/// A line of counts for each increment, with the reasons for which tests were dropped.
pub fn increments_text(spec: &Spec, increments: &[Increment]) -> String {
    let mut out = String::new();
    for increment in increments {
        let Increment { reused, new, .. } = increment;
        let parent = &spec.classes[increment.parent].name;
        let child = &spec.classes[increment.child].name;
        let dropped = increment.dropped.len();
        let inherited = counted(reused + dropped, "test");
        _ = writeln!(
            out,
            "{child}: {reused} reused and {dropped} dropped of {parent}'s {inherited}, \
             and {new} new"
        );

        for (reason, count) in counted_reasons(increment).into_iter().take(SHOWN_REASONS) {
            _ = writeln!(out, "  {count} dropped: {reason}");
        }
    }
    out
}

/// Each reason for dropping a test, with how many tests it applies to.
fn counted_reasons(increment: &Increment) -> Vec<(&str, usize)> {
    let mut reasons: Vec<(&str, usize)> = Vec::new();
    for (_, reason) in &increment.dropped {
        match reasons.iter_mut().find(|(known, _)| known == reason) {
            Some((_, count)) => *count += 1,
            None => reasons.push((reason, 1)),
        }
    }
    reasons
}

impl IncrementRecord {
    /// The counts of an increment.
    pub(crate) fn of(spec: &Spec, increment: &Increment) -> IncrementRecord {
        IncrementRecord {
            parent: spec.classes[increment.parent].name.to_string(),
            child: spec.classes[increment.child].name.to_string(),
            reused: increment.reused,
            new: increment.new,
            dropped: increment.dropped.len(),
            dropped_tests: None,
        }
    }

    /// The counts of an increment, and each test that was dropped.
    pub(crate) fn with_dropped_tests(spec: &Spec, increment: &Increment) -> IncrementRecord {
        let dropped_tests = increment.dropped.iter().map(|(test, reason)| DroppedTest {
            formula: test.formula_text(spec),
            expected: test.expected,
            reason: reason.clone(),
        });
        IncrementRecord {
            dropped_tests: Some(dropped_tests.collect()),
            ..IncrementRecord::of(spec, increment)
        }
    }
}
