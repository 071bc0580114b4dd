//! Stops an evaluation that takes too many steps, nests too deeply or holds too much.
//!
//! What it holds is counted only when enough has been built to pass the limit, so it may pass it by a quarter. The
//! count misses what is held outside the running machine, as around a `Def` or a sort's own `=`.

use pertinent_spec::Value;

use crate::code::Code;
use crate::engine::limit;
use crate::{Domain, Engine, Run, Stop, limits};

/// Slots of the stack that take the memory of one part of a value.
const SLOTS_IN_A_PART: usize = 4;

/// The memory that an evaluation may still take.
pub(crate) struct Room {
    /// The limit on [`Engine::depth`].
    pub nesting: usize,
    /// Runs of the machine inside one another.
    runs: usize,
    /// The parts to build before the next count.
    unbuilt: isize,
}

impl Default for Room {
    fn default() -> Self {
        Room { nesting: limits::RECURSION, runs: 0, unbuilt: limits::PARTS as isize }
    }
}

impl Room {
    /// Returns the limit to restore. A run takes far more memory than a call, so runs never get a higher limit.
    pub(super) fn start_run(&mut self) -> usize {
        self.runs += 1;
        let nesting = if self.runs > limits::RECURSION { limits::RECURSION } else { self.nesting };
        std::mem::replace(&mut self.nesting, nesting)
    }

    pub(super) fn end_run(&mut self, nesting: usize) {
        (self.runs, self.nesting) = (self.runs - 1, nesting);
    }

    #[inline(always)]
    pub(super) fn note(&mut self, weight: usize) {
        self.unbuilt -= weight as isize;
    }
}

impl<D: Domain> Engine<'_, D> {
    /// Takes the fuel for an equation or one of its conditions, which can recur without ever applying it.
    #[inline(always)]
    pub(super) fn take_turn(&mut self, code: &Code, case: usize) -> Run<()> {
        if self.fuel == 0 || self.depth > self.room.nesting {
            return Err(self.refuse_turn(code, case));
        }
        self.fuel -= 1;
        Ok(())
    }

    #[cold]
    #[inline(never)]
    fn refuse_turn(&mut self, code: &Code, case: usize) -> Box<Stop> {
        let function = &self.spec.functions[code.function];
        let equation = &function.equations[case];
        let rule = || (equation.label.clone().unwrap_or_else(|| function.name()), equation.span);
        self.spend(rule)
            .err()
            .unwrap_or_else(|| limit("nested operations", self.room.nesting as u64, rule()))
    }

    /// Spends once more all that has been spent since the fuel was `meter`, if there is that much.
    #[inline(always)]
    pub(super) fn pay_again(&mut self, meter: &mut D::Value) -> bool {
        let Some(Value::Small(before)) = D::as_ground_mut(meter) else { return false };
        let Some(left) = self.fuel.checked_sub(before.cast_unsigned() - self.fuel) else {
            return false;
        };
        (*before, self.fuel) = (self.fuel.cast_signed(), left);
        true
    }

    /// Accounts for a new value of this weight.
    #[inline(always)]
    pub(super) fn take_room(&mut self, weight: usize, code: &Code, values: &[D::Value]) -> Run<()> {
        self.room.note(weight);
        if self.room.unbuilt < 0 { self.count(code, values) } else { Ok(()) }
    }

    /// Before a call, since a recursion can also pile up values that it has not built.
    #[inline(always)]
    pub(super) fn check_height(&mut self, code: &Code, values: &[D::Value]) -> Run<()> {
        let is_due = values.len() / SLOTS_IN_A_PART > limits::PARTS || self.room.unbuilt < 0;
        if is_due { self.count(code, values) } else { Ok(()) }
    }

    #[cold]
    #[inline(never)]
    fn count(&mut self, code: &Code, values: &[D::Value]) -> Run<()> {
        let held = values.len() / SLOTS_IN_A_PART
            + Value::footprint(values.iter().filter_map(D::as_ground));
        let Some(free) = limits::PARTS.checked_sub(held) else {
            let function = &self.spec.functions[code.function];
            return Err(limit(
                "parts of values in memory",
                limits::PARTS as u64,
                (function.name(), function.span),
            ));
        };
        self.room.unbuilt = free.max(limits::PARTS / 4) as isize;
        Ok(())
    }
}
