//! Operational profiles: `--weight`, and `weights` in a plan.

use pertinent_binding::Located;
use pertinent_spec::{ClassId, MethodId, MethodKind, Spec};
use pertinent_syntax::{Diagnostic, listing};

use super::invalid;

const HEAVIEST: usize = 1_000;

/// The weight of each method that is named, those of the flags last.
pub(super) fn weights(
    spec: &Spec,
    classes: &[ClassId],
    planned: &[(Located<String>, usize)],
    flags: &[String],
) -> Result<Vec<(MethodId, usize)>, Diagnostic> {
    let planned =
        planned.iter().map(|(name, weight)| (name.value.as_str(), Some(*weight), Some(name.span)));
    let flags = flags.iter().flat_map(|flag| flag.split(',')).map(|flag| {
        let (name, weight) = flag.split_once('=').unwrap_or((flag, ""));
        (name.trim(), weight.trim().parse().ok(), None)
    });
    let methods = classes.iter().flat_map(|&class| spec.callable(class));
    let methods: Vec<MethodId> =
        methods.filter(|&own| spec.methods[own].kind != MethodKind::Creation).collect();
    let mut weights = Vec::new();
    for (name, weight, span) in planned.chain(flags) {
        let weight = weight.filter(|&weight| weight <= HEAVIEST).ok_or_else(|| {
            invalid(
                span,
                format!("`{name}` needs a weight from 0 to {HEAVIEST}"),
                format!("write it as in `{name}=10`"),
            )
        })?;
        let named = methods
            .iter()
            .filter(|&&own| spec.methods[own].name == name || spec.method_name(own) == name);
        let (known, names) = (weights.len(), || methods.iter().map(|&own| &spec.methods[own].name));
        weights.extend(named.map(|&own| (own, weight)));
        if weights.len() == known {
            let help = format!("walks call {}", listing(names()));
            return Err(invalid(span, format!("there is no method `{name}` to weight"), help)
                .suggest(name, names()));
        }
    }
    Ok(weights)
}
