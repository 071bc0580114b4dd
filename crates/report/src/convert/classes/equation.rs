//! What a failing test of a data type says: the claim, what the program made of it, and the axiom.

use pertinent_binding::Source;
use pertinent_oracle::{Failure, Fault, Observed, Reason};
use pertinent_semantics::instance::undefined_in;
use pertinent_spec::{Head, Spec};

use super::ClassRun;

/// What is said of the data type.
pub(super) fn headline(observed: &Observed, fault: Fault) -> Option<&'static str> {
    match (fault, observed.instance.origin) {
        _ if observed.owed.is_some() || fault == Fault::Crashed => None,
        (Fault::WrongResult, Some(_)) => Some("breaks an axiom"),
        (Fault::WrongResult, None) => Some("gives a term another value than its axioms do"),
        _ => None,
    }
}

pub(super) fn reasons(spec: &Spec, Observed { instance, .. }: &Observed) -> Vec<Reason> {
    let values: Vec<String> = instance
        .values
        .iter()
        .map(|(name, value)| format!("{name} = {}", spec.show_term(value)))
        .collect();
    let label = if values.is_empty() {
        "this does not hold".to_owned()
    } else {
        format!("with {}", values.join(", "))
    };
    instance.origin.into_iter().map(|span| Reason { span, label: label.clone() }).collect()
}

impl ClassRun<'_> {
    /// What was expected, as the end of a sentence that starts with "expected it".
    pub(super) fn expected_of(
        &self,
        failure: &Failure,
        observed: &Observed,
        source: &mut Source,
    ) -> String {
        let (spec, last) =
            (self.model.spec, failure.trace.made.last().map(|made| made.call.method));
        let Some((claim, last)) = observed.instance.observations(spec).into_iter().next().zip(last)
        else {
            return String::new();
        };
        if let Some(owed) = &observed.owed {
            return match &owed.head {
                Head::Constant(value) if spec.class_for(owed.sort).is_none() => {
                    format!("to return {}", self.results(source, last, std::slice::from_ref(value)))
                }
                _ => format!("to give {}", spec.show_term(owed)),
            };
        }
        if let Some(term) = undefined_in(spec, &claim) {
            let ways = self.binding.methods[&last].exceptions.join(" or ");
            let how = if ways.is_empty() {
                "to refuse in a way that `refuses` lists".to_owned()
            } else {
                format!("to raise {ways}")
            };
            return format!("{how}, since {} has no value", spec.show_term(term));
        }
        let shown = |(side, value): (&pertinent_spec::Term, &Option<pertinent_spec::Value>)| {
            let value =
                value.as_ref().map_or("no value".to_owned(), |value| spec.show(side.sort, value));
            (!matches!(side.head, Head::Constant(_)))
                .then(|| format!("\n    {} gave {value}", spec.show_term(side)))
        };
        let sides: String = claim.arguments.iter().zip(&observed.sides).filter_map(shown).collect();
        format!(
            "to satisfy {}{}{sides}",
            spec.show_term(&claim),
            if sides.is_empty() { "" } else { ", but" }
        )
    }
}
