//! What a test of a class can be selected to reach.

use pertinent_spec::{AxiomId, Spec};
use pertinent_syntax::Span;

/// In the order in which a budget is spent on them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Goal {
    Fires(AxiomId),
    /// This guard fails, and all the axiom's others hold. For a method that only refuses, an entry under `Refusals`
    /// describes the call, and the span is that entry's.
    Misses(AxiomId, Span),
    /// The two sides of a comparison differ by this many steps, where the axiom is the one given, if one is.
    Boundary {
        axiom: Option<AxiomId>,
        site: Span,
        difference: i8,
    },
    /// An argument is at one end of its range.
    End {
        axiom: AxiomId,
        parameter: usize,
        value: i128,
    },
    /// A boundary again, now with whether the axiom fires: under `or`, only one of the two shows a slip.
    Deciding {
        axiom: AxiomId,
        site: Span,
        difference: i8,
        fires: bool,
    },
    Case {
        axiom: AxiomId,
        site: Span,
        truth: bool,
    },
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

    /// Is it the goal of a case as a whole, and not of a part of one?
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
