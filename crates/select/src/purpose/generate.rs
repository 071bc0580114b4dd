//! Purposes that together meet a coverage criterion on classes.

use pertinent_spec::{AxiomId, ClassId, MethodId, MethodKind, Spec};
use pertinent_syntax::purpose::{is_name, quoted};

const CRITERIA: &str = "`methods`, `axioms`, `refusals`, `transitions` or `switch=N`";
/// Purposes for one class.
const MOST: usize = 10_000;

/// The purposes of a criterion as texts, some of which may be inconsistent. An error is what to do instead.
pub fn generate(spec: &Spec, focus: &[ClassId], criterion: &str) -> Result<Vec<String>, String> {
    let method = |id: MethodId| {
        let is_shared = spec.methods.iter().any(|other| {
            other.name == spec.methods[id].name
                && other.class != spec.methods[id].class
                && spec.classes[other.class].concrete
        });
        let name = if is_shared { spec.method_name(id) } else { spec.methods[id].name.clone() };
        let count = spec.methods[id].parameters.len();
        let is_overloaded = spec
            .callable(spec.methods[id].class)
            .any(|other| other != id && spec.methods[other].name == spec.methods[id].name);
        let arguments = if is_overloaded {
            format!("({})", vec!["_"; count].join(", "))
        } else {
            String::new()
        };
        (if is_name(&name) { name } else { quoted(&name) }, arguments)
    };
    let axiom = |id: AxiomId| {
        let (own, (name, arguments)) = (&spec.axioms[id], method(spec.axioms[id].method));
        let all = &spec.methods[own.method].axioms;
        match own.label.as_ref().filter(|label| is_name(label)) {
            _ if all.len() == 1 => format!("{name}{arguments}"),
            Some(label) => format!("{name}#{label}{arguments}"),
            None => format!(
                "{name}#{}{arguments}",
                all.iter().take_while(|&&other| other != id).count() + 1
            ),
        }
    };
    let length = match criterion.strip_prefix("switch=").map(str::parse::<u8>) {
        Some(Ok(count)) => usize::from(count) + 1,
        _ if ["methods", "refusals", "axioms", "transitions"].contains(&criterion) => 1,
        _ => return Err(format!("for a class, expected {CRITERIA}")),
    };
    let mut purposes = Vec::new();
    for &class in focus.iter().filter(|&&class| spec.classes[class].data_type.is_none()) {
        if matches!(criterion, "methods" | "refusals") {
            let prefix = if criterion == "refusals" { "refused " } else { "" };
            let methods = spec
                .callable(class)
                .filter(|&id| criterion == "refusals" || !spec.methods[id].only_refuses());
            purposes.extend(
                methods.map(method).map(|(name, arguments)| format!("{prefix}{name}{arguments}")),
            );
            continue;
        }
        let axioms = |creations: bool| {
            let methods = spec.callable(class).map(|method| &spec.methods[method]);
            let methods = methods.filter(move |own| creations || own.kind != MethodKind::Creation);
            methods.flat_map(|own| &own.axioms).map(|&own| axiom(own))
        };
        let mut sequences: Vec<String> = axioms(true).collect();
        for _ in 1..length {
            let longer = sequences
                .iter()
                .flat_map(|start| axioms(false).map(move |next| format!("{start} . {next}")));
            sequences = longer.take(MOST + 1).collect();
            if sequences.len() > MOST {
                return Err(format!(
                    "`{}` has more than {MOST} such purposes; use a smaller `switch`",
                    spec.classes[class].name
                ));
            }
        }
        purposes.append(&mut sequences);
    }
    Ok(purposes)
}
