//! Unfolding: opens a condition, which is otherwise one atom, into the cases of its definition.
//!
//! An operation opens into its equations, together with the `if`, `and` and `or` written in them. `>=` and `<=`
//! open, where they hold, into the strict comparison and equality.

use pertinent_spec::{Comparison, FunctionId, Term};
use pertinent_syntax::Span;

use crate::{Domain, Engine, Mark, Run};

#[derive(Clone, Debug, Default)]
pub struct Unfolding {
    /// How many operations inside one another are opened.
    pub depth: usize,
    /// For these operations, how many of their own applications inside one another are opened instead.
    pub operations: Vec<(FunctionId, usize)>,
}

impl Unfolding {
    pub fn opens_anything(&self) -> bool {
        self.depth > 0 || self.operations.iter().any(|&(_, depth)| depth > 0)
    }
}

impl<D: Domain> Engine<'_, D> {
    fn opens(&self, function: FunctionId) -> bool {
        self.unfolding.is_some_and(|unfolding| {
            match unfolding.operations.iter().rfind(|(own, _)| *own == function) {
                Some(&(_, depth)) => {
                    self.applying.iter().filter(|(outer, _)| *outer == function).take(depth).count()
                        < depth
                }
                None => self.applying.len() < unfolding.depth,
            }
        })
    }

    /// Notes that an application begins.
    #[inline]
    pub(crate) fn enter(&mut self, function: FunctionId) {
        if self.unfolding.is_some() {
            self.applying.push((function, self.opens(function)));
        }
    }

    #[inline]
    pub(crate) fn open_branch(&mut self, site: Span, truth: bool) {
        if self.unfolding.is_some_and(|unfolding| {
            self.applying.last().map_or(unfolding.depth > 0, |&(_, opened)| opened)
        }) {
            self.marks.push(Mark::Opened { site, case: usize::from(!truth), cases: 2 });
        }
    }

    /// Splits a comparison that holds.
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
            let equal = D::compare(self, Comparison::Equal, left, right)?;
            self.marks.push(Mark::Opened { site: term.span, case: usize::from(equal), cases: 2 });
        }
        Ok(())
    }
}
