//! Splits constraints into groups that share no variable, which can be decided apart.
//!
//! Constraints without variables belong to no group; the caller judges them.

use crate::{Constraint, Var};

/// A connected group of variables, with all the constraints that mention them.
pub(crate) struct Component<'a> {
    /// The variables, sorted. The search numbers each variable by its position here.
    pub(crate) vars: Vec<Var>,
    pub(crate) constraints: Vec<&'a Constraint>,
}

/// A set of constraints from which components are taken one at a time.
pub(crate) struct Components<'a> {
    /// Each constraint, or `None` once a component has taken it.
    constraints: Vec<Option<&'a Constraint>>,
    /// Each variable with the index of a constraint that mentions it, sorted.
    uses: Vec<(Var, usize)>,
    /// Whether a component has taken each variable.
    is_taken: Vec<bool>,
}

impl<'a> Components<'a> {
    /// Indexes `constraints`, whose variables must all be in `0..variables`.
    pub(crate) fn new(constraints: &[&'a Constraint], variables: usize) -> Self {
        let mut uses = Vec::with_capacity(2 * constraints.len());
        for (index, constraint) in constraints.iter().enumerate() {
            uses.extend(constraint.expr.terms().iter().map(|&(var, _)| (var, index)));
        }
        uses.sort_unstable();

        Self {
            constraints: constraints.iter().copied().map(Some).collect(),
            uses,
            is_taken: vec![false; variables],
        }
    }

    /// Takes the component of `start`, unless it was taken before.
    pub(crate) fn take(&mut self, start: Var) -> Option<Component<'a>> {
        if self.is_taken[start as usize] {
            return None;
        }
        self.is_taken[start as usize] = true;

        // The search is breadth first, with `component.vars` as its queue.
        let mut component = Component { vars: vec![start], constraints: Vec::new() };
        let mut next = 0;
        while let Some(&var) = component.vars.get(next) {
            next += 1;
            let first = self.uses.partition_point(|&(used, _)| used < var);
            for &(_, index) in self.uses[first..].iter().take_while(|&&(used, _)| used == var) {
                let Some(constraint) = self.constraints[index].take() else { continue };
                component.constraints.push(constraint);
                for &(neighbour, _) in constraint.expr.terms() {
                    if !self.is_taken[neighbour as usize] {
                        self.is_taken[neighbour as usize] = true;
                        component.vars.push(neighbour);
                    }
                }
            }
        }

        component.vars.sort_unstable();
        Some(component)
    }
}
