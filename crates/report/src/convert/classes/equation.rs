//! The wording of a failing test of a data type.
//!
//! Such a test is an instance of an axiom, or a term with its normal form. It fails either because
//! a call did not give the value that the axioms owe it, or because the claim as a whole was false.

use std::fmt::Write;

use pertinent_binding::CallSpeller;
use pertinent_oracle::{FailedObservation, Failure, Fault, LabelledSpan};
use pertinent_semantics::instance::undefined_in;
use pertinent_spec::{Head, MethodId, Spec, Term, Value};

use super::ClassRun;

/// What follows the data type's name in the headline, if a claim was false. The fault of a single
/// call gets the same headline as on a class.
pub(super) fn headline(observed: &FailedObservation, fault: Fault) -> Option<&'static str> {
    if fault != Fault::WrongResult || observed.owed.is_some() {
        None
    } else if observed.instance.origin.is_some() {
        Some("breaks an axiom")
    } else {
        Some("gives a term another value than its axioms do")
    }
}

/// The axiom that the test is an instance of, if any, labelled with the values of its variables.
pub(super) fn reasons(
    spec: &Spec,
    FailedObservation { instance, .. }: &FailedObservation,
) -> Vec<LabelledSpan> {
    let Some(span) = instance.origin else { return Vec::new() };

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
    vec![LabelledSpan { span, label }]
}

impl ClassRun<'_> {
    /// What was expected of a data type, as the end of a sentence that starts with "expected it".
    pub(super) fn expected_of_data_type(
        &self,
        failure: &Failure,
        observed: &FailedObservation,
        source: &mut CallSpeller,
    ) -> String {
        let spec = self.model.spec;
        let observations = observed.instance.observations(spec);
        let (Some(claim), Some(last)) = (observations.first(), failure.trace.made.last()) else {
            return String::new();
        };

        if let Some(owed) = &observed.owed {
            self.expected_value(owed, last.call.method, source)
        } else if let Some(term) = undefined_in(spec, claim) {
            self.expected_refusal(term, last.call.method)
        } else {
            expected_claim(spec, claim, &observed.sides)
        }
    }

    /// An observable value is spelt in the program's language, and any other value as a term.
    fn expected_value(&self, owed: &Term, method: MethodId, source: &mut CallSpeller) -> String {
        let spec = self.model.spec;
        match &owed.head {
            Head::Constant(value) if spec.class_for(owed.sort).is_none() => {
                let spelt = self.spell_results(source, method, std::slice::from_ref(value));
                format!("to return {spelt}")
            }
            _ => format!("to give {}", spec.show_term(owed)),
        }
    }

    fn expected_refusal(&self, undefined_term: &Term, method: MethodId) -> String {
        let exceptions = &self.binding.methods[&method].exceptions;
        let refusal = if exceptions.is_empty() {
            "to refuse in a way that `refuses` lists".to_owned()
        } else {
            format!("to raise {}", exceptions.join(" or "))
        };
        format!("{refusal}, since {} has no value", self.model.spec.show_term(undefined_term))
    }
}

/// The claim, and a line with what the program gave for each side that is not a constant.
fn expected_claim(spec: &Spec, claim: &Term, side_values: &[Option<Value>]) -> String {
    let mut side_lines = String::new();
    for (side, value) in claim.arguments.iter().zip(side_values) {
        if matches!(side.head, Head::Constant(_)) {
            continue;
        }
        let value = match value {
            Some(value) => spec.show(side.sort, value),
            None => "no value".to_owned(),
        };
        _ = write!(side_lines, "\n    {} gave {value}", spec.show_term(side));
    }

    let claim = spec.show_term(claim);
    if side_lines.is_empty() {
        format!("to satisfy {claim}")
    } else {
        format!("to satisfy {claim}, but{side_lines}")
    }
}
