//! A finite abstraction of values. An outline stands for the value that it was made from, and for many more, so
//! what cannot happen to it cannot happen to that value.

use pertinent_spec::{Comparison, FunctionId, Shape, SortId, Value};

use super::{Sym, Symbolic, SymbolicEngine};
use crate::{Domain, Run, Stop};

/// How much of a value its outline keeps.
#[derive(Clone, Debug)]
pub struct Grain {
    /// Generators inside one another.
    pub depth: usize,
    /// Known numbers below this size are kept.
    pub exact: u128,
    /// Of any other number, where it lies among these, which ascend.
    pub marks: Vec<i128>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Outline {
    Exact(Value),
    /// Any number strictly between two others.
    Between(SortId, Option<i128>, Option<i128>),
    Node(FunctionId, Vec<Outline>),
    Any(SortId),
}

impl SymbolicEngine<'_> {
    /// The outline of a value, with a path for each that it can have.
    pub fn outline(&mut self, grain: &Grain, sort: SortId, value: &Sym) -> Run<Outline> {
        self.outline_at(grain, sort, &self.domain.store.expand(value), 0)
    }

    fn is(&mut self, number: &Sym, comparison: Comparison, mark: i128) -> Run<bool> {
        Symbolic::compare(self, comparison, number, &Sym::Ground(Value::number(mark)))
    }

    fn outline_at(
        &mut self,
        grain: &Grain,
        sort: SortId,
        value: &Sym,
        depth: usize,
    ) -> Run<Outline> {
        let spec = self.spec;
        if spec.sorts[sort].is_numeric() {
            let mut below = None;
            match value {
                _ if depth > 1 => return Ok(Outline::Any(sort)),
                Sym::Ground(own)
                    if own.as_i128().is_some_and(|own| own.unsigned_abs() < grain.exact) =>
                {
                    return Ok(Outline::Exact(own.clone()));
                }
                _ => {}
            }
            for &mark in &grain.marks {
                if self.is(value, Comparison::Less, mark)? {
                    return Ok(Outline::Between(sort, below, Some(mark)));
                } else if self.is(value, Comparison::AtMost, mark)? {
                    return Ok(Outline::Exact(Value::number(mark)));
                }
                below = Some(mark);
            }
            return Ok(Outline::Between(sort, below, None));
        }
        if let Sym::Ground(own @ (Value::Atom(_) | Value::Object(_))) = value {
            return Ok(Outline::Exact(own.clone()));
        }
        match Symbolic::generator(value).filter(|_| depth < grain.depth) {
            Some(generator) => {
                let parts = spec.functions[generator].arguments.iter().enumerate();
                let parts = parts.map(|(at, &part)| {
                    self.outline_at(grain, part, &Symbolic::argument(value, at), depth + 1)
                });
                Ok(Outline::Node(generator, parts.collect::<Run<_>>()?))
            }
            // A fresh value holds only objects that a test can name.
            None if spec
                .sorts_within(&[sort])
                .iter()
                .any(|&own| matches!(spec.sorts[own].shape, Shape::Object(_))) =>
            {
                Err(Box::new(Stop::Cut))
            }
            None => Ok(Outline::Any(sort)),
        }
    }

    /// A value that stands for all that have an outline.
    pub fn fill(&mut self, outline: &Outline) -> Run<Sym> {
        match outline {
            Outline::Exact(value) => Ok(Sym::Ground(value.clone())),
            Outline::Any(sort) => self.fresh(*sort),
            &Outline::Between(sort, below, above) => {
                let number = self.fresh(sort)?;
                for (comparison, mark) in [(Comparison::Greater, below), (Comparison::Less, above)]
                {
                    let holds = mark.map_or(Ok(true), |mark| self.is(&number, comparison, mark))?;
                    self.require(holds)?;
                }
                Ok(number)
            }
            Outline::Node(generator, parts) => Ok(Sym::construct(
                *generator,
                parts.iter().map(|part| self.fill(part)).collect::<Run<_>>()?,
            )),
        }
    }
}
