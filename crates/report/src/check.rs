//! What `check` has understood of a specification and its binding, as text and as JSON.
//!
//! For each class it gives the kinds of its methods, the sorts that were inferred, its *firewall*
//! (the classes that a change to it can affect), its `Subtype` claims, and the call for each
//! method.

use std::fmt::Write;

use pertinent_analysis::{classify, firewall};
use pertinent_binding::Binding;
use pertinent_select::CheckedClaim;
use pertinent_spec::{ClassId, MethodId, MethodMeaning, Spec};
use serde_json::{Map, Value as Json, json};

use crate::{counted, joined_up_to};

/// How many names one line of the text lists. JSON has them all.
const SHOWN_NAMES: usize = 24;

fn method_names(spec: &Spec, methods: &[MethodId]) -> Vec<String> {
    methods.iter().map(|&method| spec.methods[method].name.clone()).collect()
}

pub(crate) fn class_names(spec: &Spec, classes: &[ClassId]) -> Vec<String> {
    classes.iter().map(|&class| spec.classes[class].name.clone()).collect()
}

/// What is known of a `Subtype` claim, in words.
fn claim_text(checked: &CheckedClaim) -> String {
    let Some(compared) = &checked.compared else { return "not tested".to_owned() };

    if compared.refutation().is_some() {
        "refuted".to_owned()
    } else if compared.breach.is_some() {
        "only if its exceptions are subclasses of the other's".to_owned()
    } else if compared.is_exhaustive {
        "no sequence of calls tells them apart".to_owned()
    } else {
        let calls = counted(compared.depth, "call");
        let tests = counted(checked.tests, "planned test");
        format!("no sequence of up to {calls} tells them apart, nor do {tests}")
    }
}

fn claim_json(spec: &Spec, checked: &CheckedClaim) -> Json {
    let status = match &checked.compared {
        None => "untested",
        Some(compared) if compared.refutation().is_some() => "refuted",
        Some(compared) if compared.is_exhaustive && compared.breach.is_none() => "proved",
        Some(_) => "unrefuted",
    };
    // The test that tells the classes apart comes in two forms, for the supertype and the subtype.
    let difference_json = |side: usize| {
        let test = &checked.difference()?[side];
        Some(json!({ "formula": test.formula_text(spec), "truth": test.expected }))
    };

    json!({
        "subtype": spec.classes[checked.claim.subtype].name,
        "supertype": spec.classes[checked.claim.supertype].name,
        "status": status,
        "depth": checked.compared.as_ref().map_or(0, |compared| compared.depth),
        "tests": checked.tests,
        "on_supertype": difference_json(0),
        "on_subtype": difference_json(1),
    })
}

/// The variables of a class whose sorts were inferred, as `name : sort`.
fn inferred_variables(spec: &Spec, class: ClassId) -> Vec<String> {
    let methods = &spec.classes[class].methods;
    let axioms = methods.iter().flat_map(|&method| &spec.methods[method].axioms);

    let mut inferred = Vec::new();
    for variable in axioms.flat_map(|&axiom| &spec.axioms[axiom].variables) {
        if !variable.declared && !variable.name.starts_with('_') {
            inferred.push(format!("{} : {}", variable.name, spec.sorts[variable.sort].name));
        }
    }
    inferred.sort();
    inferred.dedup();
    inferred
}

/// How the program is called for one method.
struct BoundCall<'s> {
    method_name: &'s str,
    /// Source with `$1`, `$2` and so on for the parameters.
    source: String,
    /// The parameters that the call returns, written in the same way.
    results: Vec<String>,
}

/// The call for each method of a class that is bound.
fn bound_calls<'s>(
    spec: &'s Spec,
    binding: Option<&Binding>,
    class: ClassId,
) -> Vec<BoundCall<'s>> {
    let Some(binding) = binding else { return Vec::new() };
    spec.callable(class).filter_map(|method| bound_call(spec, binding, method)).collect()
}

fn bound_call<'s>(spec: &'s Spec, binding: &Binding, method: MethodId) -> Option<BoundCall<'s>> {
    let bound = binding.methods.get(&method)?;
    let method_name = &spec.methods[method].name;
    let placeholder = |position: usize| format!("${}", position + 1);

    // The operation of a data type is shown with its arguments numbered as they are written. The
    // receiver is one of those, so the inputs after it move up by one.
    if let MethodMeaning::Operation(function) = spec.methods[method].meaning {
        let receiver = if bound.returned.is_some() { spec.receiver_of(function) } else { None };
        let input = |position: usize| match receiver {
            Some(receiver) if receiver <= position => placeholder(position + 1),
            _ => placeholder(position),
        };
        let source = bound.template.fill("$class", &placeholder(receiver.unwrap_or(0)), input);
        return Some(BoundCall { method_name, source, results: Vec::new() });
    }

    let results = (0..bound.results.len()).filter(|&position| bound.results[position]);
    let results = results.map(placeholder).collect();
    Some(BoundCall { method_name, source: bound.template.to_string(), results })
}

/// The public methods of the program's class that the specification lacks.
fn unspecified_methods(spec: &Spec, binding: Option<&Binding>, class: ClassId) -> Vec<String> {
    binding.map(|binding| binding.unspecified(spec, class)).unwrap_or_default()
}

/// A paragraph for each class and data type, and then the order in which to test the classes.
pub fn check_text(spec: &Spec, binding: Option<&Binding>, claims: &[CheckedClaim]) -> String {
    let firewall_of = firewall(spec);
    let mut out = String::new();

    for class in spec.concrete_classes().chain(spec.data_types()) {
        let declaration = &spec.classes[class];
        if declaration.data_type.is_some() {
            _ = writeln!(out, "data type {}", declaration.name);
        } else {
            let keyword = if declaration.singleton { "object" } else { "class" };
            _ = writeln!(out, "{keyword} {}", declaration.name);
            write_method_kinds(&mut out, spec, class);
        }

        write_names(&mut out, "inferred", &inferred_variables(spec, class));
        write_names(&mut out, "firewall", &class_names(spec, &firewall_of(class)));
        for checked in claims.iter().filter(|checked| checked.claim.subtype == class) {
            let supertype = &spec.classes[checked.claim.supertype].name;
            write_row(&mut out, "subtype of", &format!("{supertype}: {}", claim_text(checked)));
        }
        write_calls(&mut out, &bound_calls(spec, binding, class));
        write_names(&mut out, "not specified", &unspecified_methods(spec, binding, class));
        out.push('\n');
    }

    // The order matters only if some class depends on another.
    let order: Vec<ClassId> = spec.concrete_classes().collect();
    if order.iter().any(|&class| !firewall_of(class).is_empty()) {
        let names = joined_up_to(&class_names(spec, &order), SHOWN_NAMES);
        _ = writeln!(out, "order of testing: {names}\n");
    }
    out
}

fn write_row(out: &mut String, title: &str, text: &str) {
    _ = writeln!(out, "  {title:<13} {text}");
}

/// Writes a row of names, unless there are none.
fn write_names(out: &mut String, title: &str, names: &[String]) {
    if !names.is_empty() {
        write_row(out, title, &joined_up_to(names, SHOWN_NAMES));
    }
}

fn write_method_kinds(out: &mut String, spec: &Spec, class: ClassId) {
    let kinds = classify(spec, class);
    write_names(out, "constructors", &method_names(spec, &kinds.constructors));
    write_names(out, "mutators", &method_names(spec, &kinds.mutators));
    write_names(out, "observers", &method_names(spec, &kinds.observers));
    write_names(out, "refused", &method_names(spec, &kinds.refused));

    let mut groups = Vec::new();
    for group in &kinds.groups {
        groups.push(format!("{{{}}}", joined_up_to(&method_names(spec, group), SHOWN_NAMES)));
    }
    write_names(out, "groups", &groups);
}

/// Writes one row for each call, with the calls lined up after the names of their methods.
fn write_calls(out: &mut String, calls: &[BoundCall]) {
    let width = calls.iter().map(|call| call.method_name.chars().count()).max().unwrap_or(0);
    for (index, BoundCall { method_name, source, results }) in calls.iter().enumerate() {
        let mut text = format!("{method_name:<width$}  {source}");
        if !results.is_empty() {
            _ = write!(text, "  returns {}", results.join(", "));
        }
        write_row(out, if index == 0 { "calls" } else { "" }, &text);
    }
}

pub fn check_json(spec: &Spec, binding: Option<&Binding>, claims: &[CheckedClaim]) -> Json {
    let firewall_of = firewall(spec);
    let order: Vec<ClassId> = spec.concrete_classes().collect();

    let mut classes = Map::new();
    for &class in &order {
        let details = class_json(spec, binding, class, &firewall_of(class));
        classes.insert(spec.classes[class].name.clone(), details);
    }

    json!({
        "modules": spec.module_names().collect::<Vec<_>>(),
        "order": class_names(spec, &order),
        "classes": classes,
        "subtypes": claims.iter().map(|checked| claim_json(spec, checked)).collect::<Json>(),
    })
}

fn class_json(
    spec: &Spec,
    binding: Option<&Binding>,
    class: ClassId,
    firewall: &[ClassId],
) -> Json {
    let kinds = classify(spec, class);
    let groups: Vec<_> = kinds.groups.iter().map(|group| method_names(spec, group)).collect();
    let mut calls = Vec::new();
    for BoundCall { method_name, source, results } in bound_calls(spec, binding, class) {
        calls.push(json!({ "method": method_name, "call": source, "results": results }));
    }

    json!({
        "constructors": method_names(spec, &kinds.constructors),
        "mutators": method_names(spec, &kinds.mutators),
        "observers": method_names(spec, &kinds.observers),
        "refused": method_names(spec, &kinds.refused),
        "unspecified": unspecified_methods(spec, binding, class),
        "groups": groups,
        "inferred": inferred_variables(spec, class),
        "firewall": class_names(spec, firewall),
        "calls": calls,
    })
}
