//! The instructions that go through the domain, which may record a decision or a mark for each.

use pertinent_spec::Value;

use super::operands::pop;
use crate::code::{Code, Compute, Match};
use crate::{Domain, Engine, Run, Stop};

impl<D: Domain> Engine<'_, D> {
    #[inline]
    pub(super) fn passes(
        &mut self,
        test: &Match,
        values: &mut Vec<D::Value>,
        base: usize,
    ) -> Run<bool> {
        let value = match *test {
            Match::Open { slot, generator, parts } => {
                let slot = base + slot as usize;
                if let Some(revealed) = D::reveal(self, &values[slot])? {
                    values[slot] = revealed;
                }
                if D::generator(&values[slot]) != Some(generator) {
                    return Ok(false);
                }
                for at in 0..parts {
                    values.push(D::argument(&values[slot], at));
                }
                return Ok(true);
            }
            Match::Same { slot, sort, site, sameness } => {
                let expected = pop(values);
                return self.is_expected(
                    sort,
                    site,
                    &values[base + slot as usize],
                    &expected,
                    sameness,
                );
            }
            Match::Require => return self.is_true(&pop(values)),
            Match::Offset { slot, subtracted, least } => {
                let offset = pop(values);
                self.without_offset(&values[base + slot as usize], &offset, subtracted, least)?
            }
            Match::Within { slot, sort } => self.within(&values[base + slot as usize], sort)?,
        };
        Ok(value.map(|value| values.push(value)).is_some())
    }

    #[inline]
    pub(super) fn compute(
        &mut self,
        what: &Compute,
        code: &Code,
        values: &mut Vec<D::Value>,
        base: usize,
    ) -> Run<()> {
        let value = match *what {
            Compute::Unbound => return Err(Box::new(Stop::Unbound)),
            Compute::Truth { negated } => {
                let truth = self.is_true(&pop(values))?;
                self.boolean(truth != negated)
            }
            Compute::Equal { sort, site, negated } => {
                let (right, left) = (pop(values), pop(values));
                let truth = self.equation(sort, site, left, right)?;
                self.boolean(truth != negated)
            }
            Compute::Calculate(primitive, ref term) => {
                let right = (term.arguments.len() > 1).then(|| pop(values));
                let value = self.calculate(primitive, term, pop(values), right)?;
                if let Some(large @ Value::Big(_)) = D::as_ground(&value) {
                    self.take_room(large.weight(), code, values)?;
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
