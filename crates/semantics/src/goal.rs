//! What a test of a class can be selected to reach.
//!
//! A *site* is where a comparison, an `if` or an equation is written. A *step* is the distance
//! between neighbouring arguments of a sort, which is 1 unless the sort stands for fractions.

use pertinent_spec::{AxiomId, Spec};
use pertinent_syntax::Span;

/// One thing for some call to bring about. Goals sort in the order in which a budget is spent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Goal {
    /// The axiom fires.
    Fires(AxiomId),
    /// This guard of the axiom fails, and all its other guards hold. For a method that only
    /// refuses, an entry under `Refusals` describes the call, and the span is that entry's.
    Misses(AxiomId, Span),
    /// The two sides of a comparison differ by `difference` steps. If an axiom is given, the
    /// comparison is made in a try of that axiom.
    Boundary { axiom: Option<AxiomId>, site: Span, difference: i8 },
    /// An argument of the axiom has `value`, which is one end of its range.
    End { axiom: AxiomId, parameter: usize, value: i128 },
    /// A boundary is reached, and the axiom then fires or does not. Under `or`, only one of those
    /// two outcomes shows a slip in the comparison.
    Deciding { axiom: AxiomId, site: Span, difference: i8, fires: bool },
    /// In a try of the axiom, an equation applies, or an `if` or an `=` comes out as `truth`.
    Case { axiom: AxiomId, site: Span, truth: bool },
}

impl Goal {
    /// The goal of a call that one of [`pertinent_spec::Method::cases`] describes.
    pub fn of_case(spec: &Spec, case: AxiomId) -> Goal {
        let axiom = &spec.axioms[case];
        if spec.methods[axiom.method].only_refuses() {
            Goal::Misses(case, axiom.span)
        } else {
            Goal::Fires(case)
        }
    }

    /// Whether this is the goal of a method's case as a whole, and not of a part of a case.
    pub fn is_whole_case(self, spec: &Spec) -> bool {
        self.axiom().is_some_and(|case| self == Goal::of_case(spec, case))
    }

    pub fn axiom(self) -> Option<AxiomId> {
        match self {
            Goal::Boundary { axiom, .. } => axiom,
            Goal::Fires(axiom)
            | Goal::Misses(axiom, _)
            | Goal::End { axiom, .. }
            | Goal::Deciding { axiom, .. }
            | Goal::Case { axiom, .. } => Some(axiom),
        }
    }
}
