//! Decides whether two values are equal.
//!
//! Values are *identical* if they are built from the same generators and numbers. A sort's `=` can
//! be wider: the sort may declare it by equations, as sets do, or have parts of such a sort. If the
//! sort leaves its `=` open, values that are not identical give no answer.

use pertinent_spec::{Comparison, Equality, FunctionId, SortId, SortRole, SortShape, Value, deep};
use pertinent_syntax::Span;

use crate::{DecisionMark, Domain, Engine, Run, Stop};

/// Which equality a repeated variable or a constant in a pattern stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sameness {
    /// Identity, which holds on the left of an equation, since that may be defining `=` itself.
    Identity,
    /// The sort's `=`.
    Equality,
}

impl<D: Domain> Engine<'_, D> {
    /// Whether two values are equal by their sort's `=`.
    pub fn same(&mut self, sort: SortId, left: &D::Value, right: &D::Value) -> Run<bool> {
        self.equal(sort, left, right, Sameness::Equality)
    }

    /// Decides and records the `=` that is written at `site`.
    #[inline]
    pub(crate) fn equation(
        &mut self,
        sort: SortId,
        site: Span,
        left: D::Value,
        right: D::Value,
    ) -> Run<bool> {
        let truth = match self.spec.sorts[sort].equality {
            Equality::Declared(equality) => self.declared_equal(equality, &left, &right)?,
            _ => self.equal_at(sort, site, &left, &right)?,
        };
        if self.spec.sorts[sort].is_numeric() {
            self.mark(site, || DecisionMark::Compared { site, sort, left, right });
        } else {
            self.mark(site, || DecisionMark::Case { site, truth });
        }
        Ok(truth)
    }

    /// The sort's `=`, where the text at `site` asks for it. Fractions need the site, since a
    /// program may compute them only roughly there.
    #[inline]
    pub(crate) fn equal_at(
        &mut self,
        sort: SortId,
        site: Span,
        left: &D::Value,
        right: &D::Value,
    ) -> Run<bool> {
        if self.model.precision(sort).is_some() {
            return self.compare_at(sort, site, Comparison::Equal, left, right);
        }
        self.equal(sort, left, right, Sameness::Equality)
    }

    /// Whether two values are the same, in the sense of `sameness`.
    pub(crate) fn equal(
        &mut self,
        sort: SortId,
        left: &D::Value,
        right: &D::Value,
        sameness: Sameness,
    ) -> Run<bool> {
        if left == right {
            return Ok(true);
        }
        match (self.spec.sorts[sort].equality, sameness) {
            (Equality::Declared(equality), Sameness::Equality) => {
                self.declared_equal(equality, left, right)
            }
            (Equality::ByParts, Sameness::Equality) => {
                self.equal_by_parts(sort, left, right, sameness)
            }
            (Equality::Open, Sameness::Equality) => {
                let identical = self.equal(sort, left, right, Sameness::Identity)?;
                if identical { Ok(true) } else { Err(self.undecided(sort, left, right)) }
            }
            _ => match D::identical(self, sort, left, right)? {
                Some(identical) => Ok(identical),
                None => self.equal_by_parts(sort, left, right, sameness),
            },
        }
    }

    /// Whether two values have one generator, and parts that are the same.
    fn equal_by_parts(
        &mut self,
        sort: SortId,
        left: &D::Value,
        right: &D::Value,
        sameness: Sameness,
    ) -> Run<bool> {
        let left = D::reveal(self, left)?.unwrap_or_else(|| left.clone());
        let right = D::reveal(self, right)?.unwrap_or_else(|| right.clone());
        let (left_generator, right_generator) = match (D::generator(&left), D::generator(&right)) {
            (Some(on_left), Some(on_right)) => (on_left, on_right),
            (None, None) => return Ok(D::identical(self, sort, &left, &right)? == Some(true)),
            _ => return Ok(false),
        };

        // If both values are of one subsort, that subsort's `=` decides.
        let generator = &self.spec.functions[left_generator];
        let subsort = generator.result;
        if subsort != sort && subsort == self.spec.functions[right_generator].result {
            return self.equal(subsort, &left, &right, sameness);
        }
        if left_generator != right_generator {
            return Ok(false);
        }

        for (index, &part_sort) in generator.arguments.iter().enumerate() {
            let left_part = D::argument(&left, index);
            let right_part = D::argument(&right, index);
            if !deep(|| self.equal(part_sort, &left_part, &right_part, sameness))? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Applies `equality`, the function that a sort declares as its `=`.
    fn declared_equal(
        &mut self,
        equality: FunctionId,
        left: &D::Value,
        right: &D::Value,
    ) -> Run<bool> {
        let function = &self.spec.functions[equality];

        // Unfolding must see the equations apply, so it takes no shortcut.
        if self.unfolding.is_none()
            && let (Some(left), Some(right)) = (D::as_ground(left), D::as_ground(right))
            && let Some(are_equal) = self.equal_in_any_order(function.arguments[0], left, right)
        {
            return Ok(are_equal);
        }

        self.depth += 1;
        let answer = self.apply(equality, vec![left.clone(), right.clone()], function.span);
        self.depth -= 1;
        self.is_true(&answer?)
    }

    /// The library's `=` on ground sets, bags and maps, where sorting settles it. The equations of
    /// that `=` take quadratic time.
    fn equal_in_any_order(&self, sort: SortId, left: &Value, right: &Value) -> Option<bool> {
        let collection = &self.spec.sorts[sort];
        let SortShape::Chain(chain) = collection.shape else { return None };
        if !matches!(collection.role, Some(SortRole::Set | SortRole::Bag | SortRole::Map)) {
            return None;
        }

        let [mut left, mut right] = [left, right].map(|value| chain.items(value));
        left.sort_unstable();
        right.sort_unstable();
        if left == right {
            return Some(true);
        }

        // Items that are not identical may still be equal, unless their `=` is exact identity.
        let has_plain_equality = |&item_sort: &SortId| {
            self.spec.sorts[item_sort].equality == Equality::Identity
                && self.model.precision(item_sort).is_none()
        };
        if self.spec.item_sorts(chain).iter().all(has_plain_equality) { Some(false) } else { None }
    }

    /// The stop for an `=` that the sort leaves open.
    #[cold]
    fn undecided(&self, sort: SortId, left: &D::Value, right: &D::Value) -> Box<Stop> {
        let spell = |side: &D::Value| match D::as_ground(side) {
            Some(value) => self.spec.operand(sort, value).0,
            None => "..".to_owned(),
        };
        let application = format!("{} = {}", spell(left), spell(right));
        Box::new(Stop::Stuck { application, span: self.spec.sorts[sort].span })
    }
}
