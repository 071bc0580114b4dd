//! Warnings about a specification that is well formed and probably not what its author meant.
//!
//! Each warning rests on a proof, a witness or a plain pattern of tokens. Where a bounded search finds nothing,
//! nothing is said.

mod cases;
mod firing;
mod tokens;

use pertinent_semantics::Model;
use pertinent_syntax::Diagnostic;

/// The warnings for the project's own text, in its order. With `thorough`, it also searches the states of each class.
pub fn lint(model: &Model, thorough: bool) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    cases::missing_cases(model, &mut warnings);
    for class in model.spec.concrete_classes() {
        tokens::lost_and_extra_tokens(model.spec, class, &mut warnings);
        firing::idle_axioms(model, class, &mut warnings);
        if thorough {
            firing::overlaps(model, class, &mut warnings);
        }
    }
    // An heir repeats the axioms of its parent.
    warnings.sort_by_key(|warning| (warning.span, warning.code.name()));
    warnings.dedup_by_key(|warning| (warning.span, warning.code));
    warnings
}
