//! Warns about a specification that is well formed, but probably not what its author meant.
//!
//! Each warning rests on a proof, a witness or a plain pattern of tokens. Where a bounded search
//! finds nothing, nothing is said.

mod cases;
mod firing;
mod overlaps;
mod shadows;
mod tokens;

use pertinent_semantics::Model;
use pertinent_syntax::{Diagnostic, Span};

use crate::TestScope;

/// The warnings for the project's text, in the order of that text. With `thorough`, it also
/// searches the states of each class for axioms that overlap.
pub fn lint(model: &Model, thorough: bool) -> Vec<Diagnostic> {
    let spec = model.spec;
    let mut warnings = Vec::new();
    cases::missing_cases(model, &mut warnings);
    shadows::shadowed_equations(spec, &mut warnings);

    let scope = TestScope::everything(spec);
    for class in spec.concrete_classes() {
        tokens::lost_and_extra_tokens(spec, class, &mut warnings);
        firing::idle_axioms(model, class, &mut warnings);
        if thorough {
            overlaps::overlapping_axioms(model, class, &scope, &mut warnings);
        }
    }

    // An heir repeats the axioms of its parent, and so their warnings.
    warnings.sort_by_key(|warning| (warning.span, warning.code.name()));
    warnings.dedup_by_key(|warning| (warning.span, warning.code));
    warnings
}

/// Is some text written in the module or class with this header, and not inherited? What is
/// inherited keeps its span in the parent, which comes earlier or is in another file.
fn is_written_under(header: Span, text: Span) -> bool {
    text.file == header.file && header.start < text.start
}
