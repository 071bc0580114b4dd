//! Warnings about a specification that is well formed and probably not what its author meant.
//!
//! Each warning rests on a proof, a witness or a plain pattern of tokens. Where a bounded search finds nothing,
//! nothing is said.

mod cases;
mod firing;
mod shadows;
mod tokens;

use pertinent_semantics::Model;
use pertinent_syntax::Diagnostic;

use crate::Offer;

/// The warnings for the project's own text, in its order. With `thorough`, it also searches the states of each class.
pub fn lint(model: &Model, thorough: bool) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    cases::missing_cases(model, &mut warnings);
    shadows::shadowed_equations(model.spec, &mut warnings);
    let offer = Offer::everything(model.spec);
    for class in model.spec.concrete_classes() {
        tokens::lost_and_extra_tokens(model.spec, class, &mut warnings);
        firing::idle_axioms(model, class, &mut warnings);
        if thorough {
            firing::overlaps(model, class, &offer, &mut warnings);
        }
    }
    // An heir repeats the axioms of its parent.
    warnings.sort_by_key(|warning| (warning.span, warning.code.name()));
    warnings.dedup_by_key(|warning| (warning.span, warning.code));
    warnings
}
