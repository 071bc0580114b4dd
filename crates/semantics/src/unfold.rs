//! Unfolding: opens a condition, which is otherwise one atom, into the cases of its definition.
//!
//! An operation opens into its equations, together with the `if`, `and` and `or` written in them.
//! `>=` and `<=` open, where they hold, into the strict comparison and equality. Opening changes no
//! value: it leaves a [`DecisionMark::Opened`] that says which case applied.

use pertinent_spec::{Comparison, FunctionId, Term};
use pertinent_syntax::Span;

use crate::{DecisionMark, Domain, Engine, Run};

/// How far operations are opened.
#[derive(Clone, Debug, Default)]
pub struct Unfolding {
    /// How many operations inside one another are opened.
    pub depth: usize,
    /// Operations with a separate depth, which counts only the applications of that operation
    /// inside one another. A later entry overrides an earlier one.
    pub operations: Vec<(FunctionId, usize)>,
}

impl Unfolding {
    pub fn opens_anything(&self) -> bool {
        self.depth > 0 || self.operations.iter().any(|&(_, depth)| depth > 0)
    }
}

/// An application of an operation that is under way.
#[derive(Clone, Copy)]
pub(crate) struct Application {
    function: FunctionId,
    pub is_opened: bool,
}

impl<D: Domain> Engine<'_, D> {
    /// Whether an application of `function` that began now would be opened.
    fn opens(&self, function: FunctionId) -> bool {
        let Some(unfolding) = self.unfolding else { return false };
        match unfolding.operations.iter().rfind(|&&(named, _)| named == function) {
            Some(&(_, depth)) => {
                let enclosing = self.applying.iter().filter(|outer| outer.function == function);
                enclosing.take(depth).count() < depth
            }
            None => self.applying.len() < unfolding.depth,
        }
    }

    /// Notes that an application begins.
    #[inline]
    pub(crate) fn enter(&mut self, function: FunctionId) {
        if self.unfolding.is_some() {
            self.applying.push(Application { function, is_opened: self.opens(function) });
        }
    }

    /// Records the `truth` of the condition of an `if` or a connective, if it is in opened text.
    #[inline]
    pub(crate) fn open_branch(&mut self, site: Span, truth: bool) {
        let Some(unfolding) = self.unfolding else { return };
        let is_opened = match self.applying.last() {
            Some(application) => application.is_opened,
            None => unfolding.depth > 0,
        };
        if is_opened {
            let case = if truth { 0 } else { 1 };
            self.marks.push(DecisionMark::Opened { site, case, cases: 2 });
        }
    }

    /// Records whether a `>=` or `<=` that holds is strict, if the comparison is opened.
    pub(crate) fn open_comparison(
        &mut self,
        term: &Term,
        comparison: Comparison,
        left: &D::Value,
        right: &D::Value,
    ) -> Run<()> {
        if matches!(comparison, Comparison::AtLeast | Comparison::AtMost)
            && term.function().is_some_and(|function| self.opens(function))
        {
            let case = if D::compare(self, Comparison::Equal, left, right)? { 1 } else { 0 };
            self.marks.push(DecisionMark::Opened { site: term.span, case, cases: 2 });
        }
        Ok(())
    }
}
