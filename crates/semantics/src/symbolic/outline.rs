//! A finite abstraction of values. An outline stands for the value that it was made from, and for many more, so
//! what cannot happen to it cannot happen to that value.

use std::cmp::Ordering;

use pertinent_spec::{Comparison, FunctionId, Shape, SortId, Value};

use super::{Sym, Symbolic, SymbolicEngine};
use crate::{Domain, Run, Stop};

/// Numbers up to this size are kept, and generators up to this depth.
const EXACT: u128 = 8;
const DEPTH: usize = 6;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Outline {
    Exact(Value),
    /// Any number on one side of 0.
    Sign(SortId, Ordering),
    Node(FunctionId, Vec<Outline>),
    Any(SortId),
}

impl SymbolicEngine<'_> {
    /// The outline of a value, with a path for each sign that it can have.
    pub fn outline(&mut self, sort: SortId, value: &Sym) -> Run<Outline> {
        self.outline_at(sort, &self.domain.store.expand(value), 0)
    }

    fn outline_at(&mut self, sort: SortId, value: &Sym, depth: usize) -> Run<Outline> {
        let (spec, zero) = (self.spec, Sym::Ground(Value::number(0)));
        if spec.sorts[sort].is_numeric() {
            return Ok(match value {
                _ if depth > 1 => Outline::Any(sort),
                Sym::Ground(own) if own.as_i128().is_some_and(|own| own.unsigned_abs() <= EXACT) => {
                    Outline::Exact(own.clone())
                }
                _ if Symbolic::compare(self, Comparison::Greater, value, &zero)? => {
                    Outline::Sign(sort, Ordering::Greater)
                }
                _ if Symbolic::compare(self, Comparison::Less, value, &zero)? => Outline::Sign(sort, Ordering::Less),
                _ => Outline::Exact(Value::number(0)),
            });
        }
        if let Sym::Ground(own @ (Value::Atom(_) | Value::Object(_))) = value {
            return Ok(Outline::Exact(own.clone()));
        }
        match Symbolic::generator(value).filter(|_| depth < DEPTH) {
            Some(generator) => {
                let parts = spec.functions[generator].arguments.iter().enumerate();
                let parts = parts.map(|(at, &part)| self.outline_at(part, &Symbolic::argument(value, at), depth + 1));
                Ok(Outline::Node(generator, parts.collect::<Run<_>>()?))
            }
            // A fresh value holds only objects that a test can name.
            None if spec.sorts_within(&[sort]).iter().any(|&own| matches!(spec.sorts[own].shape, Shape::Object(_))) => {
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
            Outline::Sign(sort, side) => {
                let (number, zero) = (self.fresh(*sort)?, Sym::Ground(Value::number(0)));
                let comparison = if side.is_gt() { Comparison::Greater } else { Comparison::Less };
                let holds = Symbolic::compare(self, comparison, &number, &zero)?;
                self.require(holds).map(|()| number)
            }
            Outline::Node(generator, parts) => {
                Ok(Sym::construct(*generator, parts.iter().map(|part| self.fill(part)).collect::<Run<_>>()?))
            }
        }
    }
}
