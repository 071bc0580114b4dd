//! The instructions that go through the domain, which may record a decision or a mark for each.
//!
//! In each function, `values` is the stack and `base` is where the running frame starts in it.

use pertinent_spec::Value;

use super::operands::pop;
use crate::code::{Compute, FunctionCode, Match};
use crate::{Domain, Engine, Run, Stop};

impl<D: Domain> Engine<'_, D> {
    /// Performs a [`Match`], and returns whether it succeeded.
    #[inline]
    pub(super) fn passes(
        &mut self,
        test: &Match,
        values: &mut Vec<D::Value>,
        base: usize,
    ) -> Run<bool> {
        let inner = match *test {
            Match::Open { slot, generator, parts } => {
                let slot = base + slot as usize;
                if let Some(revealed) = D::reveal(self, &values[slot])? {
                    values[slot] = revealed;
                }
                if D::generator(&values[slot]) != Some(generator) {
                    return Ok(false);
                }
                for index in 0..parts {
                    values.push(D::argument(&values[slot], index));
                }
                return Ok(true);
            }
            Match::Same { slot, sort, site, sameness } => {
                let expected = pop(values);
                let value = &values[base + slot as usize];
                return self.is_expected(sort, site, value, &expected, sameness);
            }
            Match::Require => return self.is_true(&pop(values)),
            Match::Offset { slot, subtracted, least } => {
                let offset = pop(values);
                self.without_offset(&values[base + slot as usize], &offset, subtracted, least)?
            }
            Match::Within { slot, sort } => self.within(&values[base + slot as usize], sort)?,
        };
        let Some(inner) = inner else { return Ok(false) };
        values.push(inner);
        Ok(true)
    }

    /// Performs a [`Compute`] of the function whose code is `code`.
    #[inline]
    pub(super) fn compute(
        &mut self,
        compute: &Compute,
        code: &FunctionCode,
        values: &mut Vec<D::Value>,
        base: usize,
    ) -> Run<()> {
        let value = match *compute {
            Compute::Unbound => return Err(Box::new(Stop::Unbound)),
            Compute::Truth { negated } => {
                let truth = self.is_true(&pop(values))?;
                self.boolean(truth != negated)
            }
            Compute::Equal { sort, site, negated } => {
                let right = pop(values);
                let left = pop(values);
                let truth = self.equation(sort, site, left, right)?;
                self.boolean(truth != negated)
            }
            Compute::Calculate(primitive, ref term) => {
                let right = if term.arguments.len() > 1 { Some(pop(values)) } else { None };
                let value = self.calculate(primitive, term, pop(values), right)?;
                if let Some(large @ Value::Big(_)) = D::as_ground(&value) {
                    self.charge_memory(large.weight(), code, values)?;
                }
                value
            }
            Compute::Defined(ref term, ref variables) => {
                let bindings: Vec<_> = variables
                    .iter()
                    .map(|operand| Some(self.fetch(values, base, operand.as_ref()?)))
                    .collect();
                self.evaluate(term, &bindings)?
            }
        };
        values.push(value);
        Ok(())
    }
}
