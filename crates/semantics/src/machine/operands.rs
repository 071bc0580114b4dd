//! Reads operands, and moves values about the stack.
//!
//! In each function, `values` is the stack and `base` is where the running frame starts in it.
//!
//! A value is written a field at a time, and copying it whole soon after stalls the processor until
//! those writes have landed. So small numbers, which change at nearly every step, are read and
//! written as bare integers.

use dashu_int::{IBig, Sign};
use pertinent_spec::{FunctionId, Primitive, Value};

use crate::code::{Occurrence, Operand, Slot};
use crate::{Domain, Engine, Run};

#[inline(always)]
pub(super) fn pop<V>(values: &mut Vec<V>) -> V {
    values.pop().expect("compiled code pops only what it has pushed")
}

/// The key of a value in a jump table: the number of its generator, or -1 if it has none.
#[inline(always)]
pub(super) fn generator_key(value: &Value) -> i64 {
    value.generator().map_or(-1, |generator| i64::from(generator.0))
}

/// The nearest `i64` to a number.
#[inline(always)]
pub(super) fn number_key(value: &Value) -> i64 {
    match value {
        Value::Small(number) => *number,
        _ => {
            std::hint::cold_path();
            if matches!(value, Value::Big(number) if number.sign() == Sign::Positive) {
                i64::MAX
            } else {
                i64::MIN
            }
        }
    }
}

impl<D: Domain> Engine<'_, D> {
    /// Borrows a part of a ground value in the frame.
    #[inline(always)]
    pub(super) fn read(values: &[D::Value], base: usize, occurrence: Occurrence) -> &Value {
        let whole = D::as_ground(&values[base + occurrence.slot as usize]);
        occurrence.within(whole.expect("only ground values have occurrences"))
    }

    /// The value of an operand. A slot that is moved from is left holding 0.
    #[inline(always)]
    pub(super) fn fetch(
        &mut self,
        values: &mut [D::Value],
        base: usize,
        operand: &Operand,
    ) -> D::Value {
        match *operand {
            Operand::Copy(slot) => values[base + slot as usize].clone(),
            Operand::Move(slot) => {
                std::mem::replace(&mut values[base + slot as usize], D::constant(&Value::Small(0)))
            }
            Operand::Part(occurrence) => D::constant(Self::read(values, base, occurrence)),
            Operand::Constant(ref value) => D::constant(value),
            Operand::Shifted(occurrence, by) => match Self::read(values, base, occurrence) {
                Value::Small(number) if let Some(sum) = number.checked_add(by.into()) => {
                    D::constant(&Value::Small(sum))
                }
                number => self.shift_large(number, by),
            },
        }
    }

    /// Adds `by` to a number where the sum may not fit 64 bits, and pays for the size of the sum.
    #[cold]
    #[inline(never)]
    fn shift_large(&mut self, number: &Value, by: i32) -> D::Value {
        let sum = Value::number(number.as_number().unwrap_or_default() + IBig::from(by));
        self.fuel = self.fuel.saturating_sub(sum.weight().saturating_sub(1) as u64);
        self.memory.note_built(sum.weight());
        D::constant(&sum)
    }

    /// The operand, if it is a small number.
    #[inline(always)]
    fn small(values: &[D::Value], base: usize, operand: &Operand) -> Option<i64> {
        let (value, by) = if let Operand::Shifted(occurrence, by) = *operand {
            (Self::read(values, base, occurrence), by)
        } else if let Operand::Copy(slot) | Operand::Move(slot) = *operand {
            (D::as_ground(&values[base + slot as usize])?, 0)
        } else if let Operand::Part(occurrence) = *operand {
            (Self::read(values, base, occurrence), 0)
        } else if let Operand::Constant(value) = operand {
            (value, 0)
        } else {
            return None;
        };
        if let Value::Small(number) = value { number.checked_add(by.into()) } else { None }
    }

    #[inline(always)]
    fn write_small(slot: &mut D::Value, number: i64) {
        match D::as_ground_mut(slot) {
            Some(Value::Small(stored)) => *stored = number,
            _ => *slot = D::constant(&Value::Small(number)),
        }
    }

    #[inline(always)]
    pub(super) fn push_small(values: &mut Vec<D::Value>, number: i64) {
        values.extend(std::iter::once_with(|| D::constant(&Value::Small(number))));
    }

    /// Pops values until `height` are left. `truncate` is slower for a value or two.
    #[inline(always)]
    pub(super) fn pop_to(values: &mut Vec<D::Value>, height: usize) {
        while values.len() > height {
            if let Some(Value::Small(_) | Value::Atom(_)) = values.last().and_then(D::as_ground) {
                // It owns nothing, and to drop it would be to copy it.
                std::mem::forget(values.pop());
            } else {
                values.truncate(values.len() - 1);
            }
        }
    }

    #[inline(always)]
    pub(super) fn push(&mut self, values: &mut Vec<D::Value>, base: usize, operand: &Operand) {
        if let Some(number) = Self::small(values, base, operand) {
            return Self::push_small(values, number);
        }
        let value = self.fetch(values, base, operand);
        values.push(value);
    }

    /// Assigns an operand to a slot of the frame.
    #[inline(always)]
    pub(super) fn set(
        &mut self,
        values: &mut [D::Value],
        base: usize,
        slot: Slot,
        operand: &Operand,
    ) {
        match Self::small(values, base, operand) {
            Some(number) => Self::write_small(&mut values[base + slot as usize], number),
            None => values[base + slot as usize] = self.fetch(values, base, operand),
        }
    }

    /// Replaces the whole frame by the value of the operand.
    #[inline(always)]
    pub(super) fn replace_frame(
        &mut self,
        values: &mut Vec<D::Value>,
        base: usize,
        operand: &Operand,
    ) {
        if values.len() == base {
            return self.push(values, base, operand);
        }
        self.set(values, base, 0, operand);
        Self::pop_to(values, base + 1);
    }

    /// Replaces the last two values by their sum, difference or product, if all three are small
    /// numbers. Otherwise it changes nothing, and gives `None`.
    #[inline(always)]
    pub(super) fn calculate_small(values: &mut Vec<D::Value>, primitive: Primitive) -> Option<()> {
        let [.., left, right] = &mut values[..] else { return None };
        let (Value::Small(left), &Value::Small(right)) =
            (D::as_ground_mut(left)?, D::as_ground(right)?)
        else {
            return None;
        };
        *left = match primitive {
            Primitive::Add => left.checked_add(right)?,
            Primitive::Subtract => left.checked_sub(right)?,
            Primitive::Multiply => left.checked_mul(right)?,
            _ => return None,
        };
        Self::pop_to(values, values.len() - 1);
        Some(())
    }

    /// Applies `compare` to the values of two ground operands.
    #[inline(always)]
    pub(super) fn with_ground(
        &mut self,
        values: &mut [D::Value],
        base: usize,
        [left, right]: &[Operand; 2],
        compare: impl FnOnce(&Value, &Value) -> bool,
    ) -> bool {
        // A slot and a constant, which is the usual case, are compared without copying either.
        if let (&(Operand::Copy(slot) | Operand::Move(slot)), Operand::Constant(right)) =
            (left, right)
        {
            return compare(Self::read(values, base, Occurrence::whole(slot)), right);
        }

        let left = self.fetch(values, base, left);
        let right = self.fetch(values, base, right);
        match (D::as_ground(&left), D::as_ground(&right)) {
            (Some(left), Some(right)) => compare(left, right),
            _ => false,
        }
    }

    /// Applies a generator to operands. The usual arities go through arrays of a known length.
    #[inline(always)]
    pub(super) fn construct(
        &mut self,
        generator: FunctionId,
        values: &mut [D::Value],
        base: usize,
        operands: &[Operand],
    ) -> Run<D::Value> {
        match operands {
            [only] => D::construct(generator, [self.fetch(values, base, only)]),
            [left, right] => D::construct(
                generator,
                [self.fetch(values, base, left), self.fetch(values, base, right)],
            ),
            _ => D::construct(
                generator,
                operands.iter().map(|operand| self.fetch(values, base, operand)),
            ),
        }
    }
}
