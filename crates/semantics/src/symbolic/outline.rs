//! A finite abstraction of values.
//!
//! An *outline* stands for the value that it was made from, and for many more, so what cannot
//! happen to the outline cannot happen to that value. A search over outlines of states therefore
//! ends, and can prove that something is unreachable.

use pertinent_spec::{Comparison, FunctionId, SortId, SortShape, Value};

use super::{Sym, Symbolic, SymbolicEngine};
use crate::{Domain, Run, Stop};

/// How much of a value its outline keeps.
#[derive(Clone, Debug)]
pub struct OutlineDetail {
    /// How many generators inside one another are kept.
    pub depth: usize,
    /// A known number whose magnitude is below this is kept exactly.
    pub exact: u128,
    /// Thresholds, in ascending order. Of any other number, the outline keeps only where it lies
    /// among them.
    pub thresholds: Vec<i128>,
}

/// A set of values.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ValueOutline {
    Exact(Value),
    /// Any number of a sort that is strictly between two others. `None` leaves that side open.
    Between(SortId, Option<i128>, Option<i128>),
    /// A generator, with an outline for each argument.
    Node(FunctionId, Vec<ValueOutline>),
    Any(SortId),
}

impl SymbolicEngine<'_> {
    /// The outline of a value. The path forks for each outline that the value can have.
    pub fn outline(
        &mut self,
        grain: &OutlineDetail,
        sort: SortId,
        value: &Sym,
    ) -> Run<ValueOutline> {
        self.outline_at(grain, sort, &self.domain.store.expand(value), 0)
    }

    fn compare_with(&mut self, number: &Sym, comparison: Comparison, threshold: i128) -> Run<bool> {
        Symbolic::compare(self, comparison, number, &Sym::Ground(Value::number(threshold)))
    }

    /// The outline of a value that lies inside `depth` generators.
    fn outline_at(
        &mut self,
        grain: &OutlineDetail,
        sort: SortId,
        value: &Sym,
        depth: usize,
    ) -> Run<ValueOutline> {
        let spec = self.spec;
        if spec.sorts[sort].is_numeric() {
            // Each number that is kept multiplies the outlines, so deep numbers are not kept.
            if depth > 1 {
                return Ok(ValueOutline::Any(sort));
            }
            return self.outline_number(grain, sort, value);
        }
        if let Sym::Ground(leaf @ (Value::Atom(_) | Value::Object(_))) = value {
            return Ok(ValueOutline::Exact(leaf.clone()));
        }

        if depth < grain.depth
            && let Some(generator) = Symbolic::generator(value)
        {
            let mut parts = Vec::new();
            for (index, &part_sort) in spec.functions[generator].arguments.iter().enumerate() {
                let part = Symbolic::argument(value, index);
                parts.push(self.outline_at(grain, part_sort, &part, depth + 1)?);
            }
            return Ok(ValueOutline::Node(generator, parts));
        }

        // A fresh value holds only objects that a test can name, so `Any` would stand for too few.
        let is_object = |&inner: &SortId| matches!(spec.sorts[inner].shape, SortShape::Object(_));
        if spec.sorts_within(&[sort]).iter().any(is_object) {
            return Err(Box::new(Stop::Cut));
        }
        Ok(ValueOutline::Any(sort))
    }

    fn outline_number(
        &mut self,
        grain: &OutlineDetail,
        sort: SortId,
        number: &Sym,
    ) -> Run<ValueOutline> {
        if let Sym::Ground(known) = number
            && known.as_i128().is_some_and(|known| known.unsigned_abs() < grain.exact)
        {
            return Ok(ValueOutline::Exact(known.clone()));
        }

        let mut below = None;
        for &threshold in &grain.thresholds {
            if self.compare_with(number, Comparison::Less, threshold)? {
                return Ok(ValueOutline::Between(sort, below, Some(threshold)));
            }
            if self.compare_with(number, Comparison::AtMost, threshold)? {
                return Ok(ValueOutline::Exact(Value::number(threshold)));
            }
            below = Some(threshold);
        }
        Ok(ValueOutline::Between(sort, below, None))
    }

    /// A symbolic value that stands for all the values that have an outline.
    pub fn fill(&mut self, outline: &ValueOutline) -> Run<Sym> {
        match outline {
            ValueOutline::Exact(value) => Ok(Sym::Ground(value.clone())),
            ValueOutline::Any(sort) => self.fresh(*sort),
            &ValueOutline::Between(sort, below, above) => {
                let number = self.fresh(sort)?;
                let bounds = [(Comparison::Greater, below), (Comparison::Less, above)];
                for (comparison, threshold) in bounds {
                    if let Some(threshold) = threshold {
                        let holds = self.compare_with(&number, comparison, threshold)?;
                        self.require(holds)?;
                    }
                }
                Ok(number)
            }
            ValueOutline::Node(generator, parts) => {
                let arguments = parts.iter().map(|part| self.fill(part)).collect::<Run<_>>()?;
                Ok(Sym::construct(*generator, arguments))
            }
        }
    }
}
