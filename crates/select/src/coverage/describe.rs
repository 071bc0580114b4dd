//! Puts axioms and goals into words. Suite files store these texts, and find their goals again by
//! them.

use pertinent_spec::{AxiomId, MethodKind, Spec, Value};
use pertinent_syntax::Span;

use crate::goals::Goal;

/// Names an axiom by its method, and by its label or its number if it needs one. With `qualified`,
/// the name starts with the class.
pub(crate) fn axiom_name(spec: &Spec, id: AxiomId, qualified: bool) -> String {
    let axiom = &spec.axioms[id];
    let method = &spec.methods[axiom.method];
    let name = if qualified {
        format!("{}.{}", spec.classes[method.class].name, method.name)
    } else {
        method.name.clone()
    };
    if let Some(label) = &axiom.label {
        return format!("{name} ({label})");
    }

    let Some(index) = method.cases().iter().position(|&case| case == id) else { return name };
    if method.only_refuses() && method.refusals.len() > 1 {
        format!("{name} (refusal {})", index + 1)
    } else if method.axioms.len() > 1 {
        format!("{name} (axiom {})", index + 1)
    } else {
        name
    }
}

pub(crate) fn describe_goal(spec: &Spec, goal: Goal) -> String {
    let name = |axiom| axiom_name(spec, axiom, true);
    let method_of = |axiom: AxiomId| &spec.methods[spec.axioms[axiom].method];
    match goal {
        Goal::Fires(axiom) if method_of(axiom).kind == MethodKind::Transition => {
            format!("{} fires", name(axiom))
        }
        Goal::Fires(axiom) => format!("{} succeeds", name(axiom)),
        Goal::Misses(refusal, _) if goal.is_whole_case(spec) => {
            format!("{} is refused", name(refusal))
        }
        Goal::Misses(axiom, guard) => {
            format!("{}: only `{}` fails", name(axiom), spec.sources.excerpt(guard))
        }
        Goal::Boundary { axiom: None, site, difference } => {
            describe_boundary(spec, site, difference)
        }
        Goal::Boundary { axiom: Some(axiom), site, difference }
        | Goal::Deciding { axiom, site, difference, .. } => {
            format!("{}: {}", name(axiom), describe_boundary(spec, site, difference))
        }
        Goal::End { axiom, parameter, value } => {
            let value = spec.show(method_of(axiom).parameters[parameter], &Value::number(value));
            format!("{}: argument {} is {value}, the end of its range", name(axiom), parameter + 1)
        }
        Goal::Case { axiom, site, truth } => {
            let negation = if truth { "" } else { " goes the other way" };
            format!("{}: `{}`{negation}", name(axiom), spec.sources.excerpt(site))
        }
    }
}

fn describe_boundary(spec: &Spec, site: Span, difference: i8) -> String {
    let sides = match difference {
        ..0 => "its left side one below its right",
        0 => "both sides equal",
        1.. => "its left side one above its right",
    };
    format!("`{}` with {sides}", spec.sources.excerpt(site))
}
