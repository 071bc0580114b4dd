//! What `check` has understood of a specification and its binding.

use std::fmt::Write;

use pertinent_analysis::{classify, firewall};
use pertinent_binding::Binding;
use pertinent_select::Checked;
use pertinent_spec::{ClassId, MethodId, Spec};
use serde_json::{Map, Value as Json, json};

use crate::counted;

fn names(spec: &Spec, methods: &[MethodId]) -> Vec<String> {
    methods.iter().map(|&method| spec.methods[method].name.clone()).collect()
}

pub(crate) fn class_names(spec: &Spec, classes: &[ClassId]) -> Vec<String> {
    classes.iter().map(|&class| spec.classes[class].name.clone()).collect()
}

/// What is known of a `Subtype` claim.
fn standing(checked: &Checked) -> String {
    match &checked.compared {
        None => "not tested".to_owned(),
        Some(compared) if compared.refutation().is_some() => "refuted".to_owned(),
        Some(compared) if compared.breach.is_some() => {
            "only if its exceptions are subclasses of the other's".to_owned()
        }
        Some(compared) if compared.is_exhaustive => {
            "no sequence of calls tells them apart".to_owned()
        }
        Some(compared) => format!(
            "no sequence of up to {} tells them apart, nor do {}",
            counted(compared.depth, "call"),
            counted(checked.tests, "planned test")
        ),
    }
}

fn claim_json(spec: &Spec, checked: &Checked) -> Json {
    let [subtype, supertype] =
        [checked.claim.subtype, checked.claim.supertype].map(|class| &spec.classes[class].name);
    let status = match &checked.compared {
        None => "untested",
        Some(compared) if compared.refutation().is_some() => "refuted",
        Some(compared) if compared.is_exhaustive && compared.breach.is_none() => "proved",
        Some(_) => "unrefuted",
    };
    let side = |at: usize| {
        checked.difference().map(
            |tests| json!({ "formula": tests[at].formula_text(spec), "truth": tests[at].expected }),
        )
    };
    json!({
        "subtype": subtype,
        "supertype": supertype,
        "status": status,
        "depth": checked.compared.as_ref().map_or(0, |compared| compared.depth),
        "tests": checked.tests,
        "on_supertype": side(0),
        "on_subtype": side(1),
    })
}

/// The variables of a class whose sorts were inferred, as `name : sort`.
fn inferred(spec: &Spec, class: ClassId) -> Vec<String> {
    let axioms =
        spec.classes[class].methods.iter().flat_map(|&method| &spec.methods[method].axioms);
    let variables = axioms
        .flat_map(|&axiom| &spec.axioms[axiom].variables)
        .filter(|variable| !variable.declared && !variable.name.starts_with('_'));
    let mut all: Vec<String> = variables
        .map(|variable| format!("{} : {}", variable.name, spec.sorts[variable.sort].name))
        .collect();
    all.sort();
    all.dedup();
    all
}

/// Each bound method of a class with its parameters, and its call with what it returns.
fn calls(
    spec: &Spec,
    binding: Option<&Binding>,
    class: ClassId,
) -> Vec<(MethodId, String, Vec<String>)> {
    let call = |method| {
        let bound = binding?.methods.get(&method)?;
        if let pertinent_spec::MethodMeaning::Operation(function) = spec.methods[method].meaning {
            // Its call is shown with the arguments as they are written.
            let receiver = spec.receiver_of(function).filter(|_| bound.returned.is_some());
            let number = |at: usize| {
                format!("${}", at + 1 + usize::from(receiver.is_some_and(|own| own <= at)))
            };
            return Some((
                method,
                bound.template.fill("$class", &format!("${}", receiver.unwrap_or(0) + 1), number),
                Vec::new(),
            ));
        }
        let results = (0..bound.results.len())
            .filter(|&at| bound.results[at])
            .map(|at| format!("${}", at + 1));
        Some((method, bound.template.to_string(), results.collect()))
    };
    spec.callable(class).filter_map(call).collect()
}

fn unspecified(spec: &Spec, binding: Option<&Binding>, class: ClassId) -> Vec<String> {
    binding.map(|binding| binding.unspecified(spec, class)).unwrap_or_default()
}

pub fn check_text(spec: &Spec, binding: Option<&Binding>, claims: &[Checked]) -> String {
    const SHOWN: usize = 24;
    let brief = |names: Vec<String>| match names.len() {
        0..=SHOWN => names.join(", "),
        count => format!("{}, and {} more", names[..SHOWN].join(", "), count - SHOWN),
    };
    let (mut out, firewall) = (String::new(), firewall(spec));
    for class in spec.concrete_classes().chain(spec.data_types()) {
        let is_data = spec.classes[class].data_type.is_some();
        let kinds = if is_data { Default::default() } else { classify(spec, class) };
        _ = writeln!(
            out,
            "{} {}",
            if is_data {
                "data type"
            } else if spec.classes[class].singleton {
                "object"
            } else {
                "class"
            },
            spec.classes[class].name
        );
        let groups =
            kinds.groups.iter().map(|group| format!("{{{}}}", brief(names(spec, group)))).collect();
        let rows = [
            ("constructors", names(spec, &kinds.constructors)),
            ("mutators", names(spec, &kinds.mutators)),
            ("observers", names(spec, &kinds.observers)),
            ("refused", names(spec, &kinds.refused)),
            ("groups", groups),
            ("inferred", inferred(spec, class)),
            ("firewall", class_names(spec, &firewall(class))),
        ];
        for (title, names) in rows.into_iter().filter(|(_, names)| !names.is_empty()) {
            _ = writeln!(out, "  {title:<13} {}", brief(names));
        }
        for checked in claims.iter().filter(|checked| checked.claim.subtype == class) {
            _ = writeln!(
                out,
                "  {:<13} {}: {}",
                "subtype of",
                spec.classes[checked.claim.supertype].name,
                standing(checked)
            );
        }
        let calls = calls(spec, binding, class);
        let width = calls
            .iter()
            .map(|(method, ..)| spec.methods[*method].name.chars().count())
            .max()
            .unwrap_or(0);
        for (at, (method, call, results)) in calls.into_iter().enumerate() {
            let returns = if results.is_empty() {
                String::new()
            } else {
                format!("  returns {}", results.join(", "))
            };
            _ = writeln!(
                out,
                "  {:<13} {:<width$}  {call}{returns}",
                if at == 0 { "calls" } else { "" },
                spec.methods[method].name
            );
        }
        let unspecified = unspecified(spec, binding, class);
        if !unspecified.is_empty() {
            _ = writeln!(out, "  {:<13} {}", "not specified", brief(unspecified));
        }
        out.push('\n');
    }
    let order: Vec<ClassId> = spec.concrete_classes().collect();
    if order.iter().any(|&class| !firewall(class).is_empty()) {
        _ = writeln!(out, "order of testing: {}\n", brief(class_names(spec, &order)));
    }
    out
}

pub fn check_json(spec: &Spec, binding: Option<&Binding>, claims: &[Checked]) -> Json {
    let firewall = firewall(spec);
    let class = |class: ClassId| {
        let kinds = classify(spec, class);
        let calls = calls(spec, binding, class).into_iter().map(
            |(method, call, results)| json!({ "method": spec.methods[method].name, "call": call, "results": results }),
        );
        let details = json!({
            "constructors": names(spec, &kinds.constructors),
            "mutators": names(spec, &kinds.mutators),
            "observers": names(spec, &kinds.observers),
            "refused": names(spec, &kinds.refused),
            "unspecified": unspecified(spec, binding, class),
            "groups": kinds.groups.iter().map(|group| names(spec, group)).collect::<Vec<_>>(),
            "inferred": inferred(spec, class),
            "firewall": class_names(spec, &firewall(class)),
            "calls": calls.collect::<Json>(),
        });
        (spec.classes[class].name.clone(), details)
    };
    json!({
        "modules": spec.module_names().collect::<Vec<_>>(),
        "order": spec.concrete_classes().map(|class| &spec.classes[class].name).collect::<Vec<_>>(),
        "classes": spec.concrete_classes().map(class).collect::<Map<_, _>>(),
        "subtypes": claims.iter().map(|checked| claim_json(spec, checked)).collect::<Json>(),
    })
}
