//! Writes purposes that together meet a coverage criterion on classes.
//!
//! It goes by the declarations alone, so some of the purposes may be inconsistent.

use pertinent_spec::{AxiomId, ClassId, MethodId, MethodKind, Spec};
use pertinent_syntax::purpose::{is_name, quoted};

const CRITERIA: &str = "`methods`, `axioms`, `refusals`, `transitions` or `switch=N`";

/// The most purposes for one class. Their number grows exponentially with the length of the
/// sequences, and each costs a search.
const MOST_PURPOSES: usize = 10_000;

/// What gets one purpose each.
#[derive(Clone, Copy)]
enum Unit {
    Method,
    Refusal,
    /// So many axioms, one straight after another.
    AxiomSequence(usize),
}

/// The texts of the purposes for a criterion. An error is a message that says what to do instead.
pub fn generate(spec: &Spec, focus: &[ClassId], criterion: &str) -> Result<Vec<String>, String> {
    let unit = match criterion {
        "methods" => Unit::Method,
        "refusals" => Unit::Refusal,
        "axioms" | "transitions" => Unit::AxiomSequence(1),
        _ => match criterion.strip_prefix("switch=").map(str::parse::<u8>) {
            Some(Ok(switches)) => Unit::AxiomSequence(usize::from(switches) + 1),
            _ => return Err(format!("for a class, expected {CRITERIA}")),
        },
    };

    let mut purposes = Vec::new();
    for &class in focus.iter().filter(|&&class| spec.classes[class].data_type.is_none()) {
        let methods = spec.callable(class);
        match unit {
            Unit::Method => {
                let can_fire = methods.filter(|&method| !spec.methods[method].only_refuses());
                purposes.extend(can_fire.map(|method| method_pattern(spec, method, "")));
            }
            Unit::Refusal => {
                let patterns = methods.map(|method| method_pattern(spec, method, ""));
                purposes.extend(patterns.map(|pattern| format!("refused {pattern}")));
            }
            Unit::AxiomSequence(length) => purposes.extend(axiom_sequences(spec, class, length)?),
        }
    }
    Ok(purposes)
}

/// Every sequence of so many axioms of a class. Only the first may be of a creation method.
fn axiom_sequences(spec: &Spec, class: ClassId, length: usize) -> Result<Vec<String>, String> {
    let mut sequences = Vec::new();
    let mut followers = Vec::new();
    for method in spec.callable(class).map(|method| &spec.methods[method]) {
        for &axiom in &method.axioms {
            let pattern = axiom_pattern(spec, axiom);
            if method.kind != MethodKind::Creation {
                followers.push(pattern.clone());
            }
            sequences.push(pattern);
        }
    }

    for _ in 1..length {
        if sequences.len() * followers.len() > MOST_PURPOSES {
            return Err(format!(
                "`{}` has more than {MOST_PURPOSES} such purposes; use a smaller `switch`",
                spec.classes[class].name
            ));
        }
        for sequence in std::mem::take(&mut sequences) {
            sequences.extend(followers.iter().map(|next| format!("{sequence} . {next}")));
        }
    }
    Ok(sequences)
}

/// A pattern for the calls that fire one axiom. It names the axiom by its label or its number, if
/// the method has several.
fn axiom_pattern(spec: &Spec, id: AxiomId) -> String {
    let axiom = &spec.axioms[id];
    let siblings = &spec.methods[axiom.method].axioms;
    let suffix = match &axiom.label {
        _ if siblings.len() == 1 => String::new(),
        Some(label) if is_name(label) => format!("#{label}"),
        _ => format!("#{}", siblings.iter().take_while(|&&sibling| sibling != id).count() + 1),
    };
    method_pattern(spec, axiom.method, &suffix)
}

/// A pattern for the calls of one method, with a `suffix` after its name. It has the class if
/// another class has a method of that name, and a `_` for each parameter if its own class has.
fn method_pattern(spec: &Spec, id: MethodId, suffix: &str) -> String {
    let method = &spec.methods[id];
    let is_in_other_class = spec.methods.iter().any(|namesake| {
        namesake.name == method.name
            && namesake.class != method.class
            && spec.classes[namesake.class].concrete
    });
    let name = if is_in_other_class { spec.method_name(id) } else { method.name.clone() };
    let name = if is_name(&name) { name } else { quoted(&name) };

    let mut siblings = spec.callable(method.class).filter(|&sibling| sibling != id);
    if siblings.any(|sibling| spec.methods[sibling].name == method.name) {
        format!("{name}{suffix}({})", vec!["_"; method.parameters.len()].join(", "))
    } else {
        format!("{name}{suffix}")
    }
}
