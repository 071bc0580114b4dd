//! Splits constraints into groups that share no variable, which can be decided apart.
//!
//! Constraints without variables belong to no group; the caller judges them.

use crate::{Constraint, Var};

pub(crate) struct Component<'a> {
    /// Sorted. The search numbers each variable by its position here.
    pub(crate) vars: Vec<Var>,
    pub(crate) constraints: Vec<&'a Constraint>,
}

/// The components not yet taken.
pub(crate) struct Links<'a> {
    constraints: Vec<Option<&'a Constraint>>,
    /// Each variable with the index of a constraint that holds it, sorted.
    uses: Vec<(Var, usize)>,
    seen: Vec<bool>,
}

impl<'a> Links<'a> {
    /// Every variable of `constraints` is below `variables`.
    pub(crate) fn new(constraints: &[&'a Constraint], variables: usize) -> Self {
        let mut uses = Vec::with_capacity(2 * constraints.len());
        for (index, constraint) in constraints.iter().enumerate() {
            uses.extend(constraint.expr.terms().iter().map(|term| (term.0, index)));
        }
        uses.sort_unstable();
        Self {
            constraints: constraints.iter().copied().map(Some).collect(),
            uses,
            seen: vec![false; variables],
        }
    }

    /// The component of `start`, unless it was taken before.
    pub(crate) fn take(&mut self, start: Var) -> Option<Component<'a>> {
        if std::mem::replace(&mut self.seen[start as usize], true) {
            return None;
        }
        let mut component = Component { vars: vec![start], constraints: Vec::new() };
        let mut next = 0;
        while let Some(&var) = component.vars.get(next) {
            next += 1;
            let first = self.uses.partition_point(|entry| entry.0 < var);
            for &(_, index) in self.uses[first..].iter().take_while(|entry| entry.0 == var) {
                let Some(constraint) = self.constraints[index].take() else { continue };
                component.constraints.push(constraint);
                for &(other, _) in constraint.expr.terms() {
                    if !std::mem::replace(&mut self.seen[other as usize], true) {
                        component.vars.push(other);
                    }
                }
            }
        }
        component.vars.sort_unstable();
        Some(component)
    }
}
