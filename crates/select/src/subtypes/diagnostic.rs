//! Words the error for a false `Subtype` claim, and the warnings for a doubtful one.

use pertinent_analysis::bisimulation::{Breach, Exceptions};
use pertinent_semantics::FormulaTest;
use pertinent_spec::Spec;
use pertinent_syntax::formula::Then;
use pertinent_syntax::{Code, Diagnostic, Span};

use super::CheckedClaim;

impl CheckedClaim {
    /// The error for a false claim, or the warning for one that was not tested or that rests on the
    /// program's exceptions.
    pub fn diagnostic(&self, spec: &Spec) -> Option<Diagnostic> {
        let claim = ClaimText {
            subtype: &spec.classes[self.claim.subtype].name,
            supertype: &spec.classes[self.claim.supertype].name,
            span: self.claim.span,
        };
        let Some(compared) = &self.compared else { return Some(claim.not_tested()) };
        if let Some(tests) = &compared.difference {
            return Some(claim.refuted(spec, tests));
        }

        let ([_, on_subtype], breach) = compared.breach.as_ref()?;
        let calls = on_subtype.formula_text(spec);
        Some(match breach {
            Breach::Assumes => claim.assumes_more(&calls),
            Breach::Raises(exceptions) => claim.refuses_otherwise(&calls, exceptions),
        })
    }
}

/// The names in a claim, and where it is written.
#[derive(Clone, Copy)]
struct ClaimText<'s> {
    subtype: &'s str,
    supertype: &'s str,
    span: Span,
}

impl ClaimText<'_> {
    fn not_tested(self) -> Diagnostic {
        let ClaimText { subtype, supertype, span } = self;
        let message = format!(
            "this claim is not tested: no creation method of `{subtype}` has the effect of one of \
             `{supertype}`"
        );
        let help = format!(
            "give `{subtype}` one with the same name and parameters as one of `{supertype}`"
        );
        Diagnostic::new(Code::Uncompared, span, message).help(help)
    }

    fn refuted(self, spec: &Spec, [on_supertype, on_subtype]: &[FormulaTest; 2]) -> Diagnostic {
        let ClaimText { subtype, supertype, span } = self;
        let is_plain_sequence = on_subtype.formula.then == Then::True;
        let label = if !is_plain_sequence {
            format!(
                "this is {} of `{subtype}`, and {} of `{supertype}`",
                on_subtype.expected, on_supertype.expected
            )
        } else if on_subtype.expected {
            format!("`{subtype}` allows these calls, and `{supertype}` does not")
        } else {
            format!("`{supertype}` allows these calls, and `{subtype}` does not")
        };

        let formula = on_subtype.formula_text(spec);
        let message =
            format!("`{subtype}` is no subtype of `{supertype}`: they differ on `{formula}`");
        Diagnostic::new(Code::FalseSubtype, span, message).label(label).help(
            "correct the axioms, or drop the claim; `pertinent eval` shows the truth of the \
             formula",
        )
    }

    fn assumes_more(self, calls: &str) -> Diagnostic {
        let ClaimText { subtype, supertype, span } = self;
        let message =
            format!("`{subtype}` is no subtype of `{supertype}`: it assumes more in `{calls}`");
        let label =
            format!("the last call has a contract in `{supertype}`, and none in `{subtype}`");
        let help = format!(
            "widen the `Assume` of `{subtype}` to all that `{supertype}` allows, or drop the claim"
        );
        Diagnostic::new(Code::FalseSubtype, span, message).label(label).help(help)
    }

    fn refuses_otherwise(self, calls: &str, exceptions: &[Exceptions; 2]) -> Diagnostic {
        let ClaimText { subtype, supertype, span } = self;
        let [of_supertype, of_subtype] = exceptions.each_ref().map(list_exceptions);
        let message = format!(
            "`{subtype}` may be no subtype of `{supertype}`: it refuses otherwise in `{calls}`"
        );
        let label = format!(
            "the last call raises {of_supertype} in `{supertype}`, and {of_subtype} in `{subtype}`"
        );
        Diagnostic::new(Code::Uncompared, span, message).label(label).help(
            "name the same exception under `Refusals`, unless the program makes it a subclass of \
             the other",
        )
    }
}

fn list_exceptions(exceptions: &Exceptions) -> String {
    let names = exceptions.iter().map(|exception| match exception {
        Some(name) => format!("`{name}`"),
        None => "any exception".to_owned(),
    });
    names.collect::<Vec<_>>().join(" or ")
}
