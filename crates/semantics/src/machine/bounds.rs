//! Stops an evaluation that takes too many steps, nests too deeply or holds too much memory.
//!
//! Memory is measured in *parts* of values. They are counted only when enough have been built to
//! pass the limit, so an evaluation may pass it by a quarter. The count misses what is held outside
//! the running machine, as around a `Def` or a sort's declared `=`.

use pertinent_spec::Value;

use crate::code::FunctionCode;
use crate::{Domain, Engine, Run, Stop, limits};

/// How many slots of the stack, or arguments of a generator, take the memory of one part.
const SLOTS_IN_A_PART: usize = 4;

/// Tracks the memory that an evaluation may still take.
pub(crate) struct MemoryMeter {
    /// The limit on [`Engine::depth`].
    pub max_depth: usize,
    /// How many runs of the machine are under way inside one another.
    runs: usize,
    /// How many parts may be built before the next count.
    until_count: isize,
}

impl Default for MemoryMeter {
    fn default() -> Self {
        MemoryMeter { max_depth: limits::RECURSION, runs: 0, until_count: limits::PARTS as isize }
    }
}

impl MemoryMeter {
    /// Notes that a run begins, and returns the limit on depth to restore at its end.
    pub(super) fn start_run(&mut self) -> usize {
        let max_depth = self.max_depth;
        self.runs += 1;
        // A run takes far more memory than a call, so runs never get a higher limit.
        if self.runs > limits::RECURSION {
            self.max_depth = limits::RECURSION;
        }
        max_depth
    }

    pub(super) fn end_run(&mut self, max_depth: usize) {
        self.runs -= 1;
        self.max_depth = max_depth;
    }

    #[inline(always)]
    pub(super) fn note_built(&mut self, parts: usize) {
        self.until_count -= parts as isize;
    }
}

impl<D: Domain> Engine<'_, D> {
    /// Takes the fuel for the equation at position `case`, or for one of its conditions. Conditions
    /// must pay too, since they can recur without ever applying an equation.
    #[inline(always)]
    pub(super) fn charge_step(&mut self, code: &FunctionCode, case: usize) -> Run<()> {
        if self.fuel == 0 || self.depth > self.memory.max_depth {
            return Err(self.passed_limit(code, case));
        }
        self.fuel -= 1;
        Ok(())
    }

    /// Says which limit stops an equation: that on steps, or else that on depth.
    #[cold]
    #[inline(never)]
    fn passed_limit(&mut self, code: &FunctionCode, case: usize) -> Box<Stop> {
        let function = &self.spec.functions[code.function];
        let equation = &function.equations[case];
        let name = || equation.label.clone().unwrap_or_else(|| function.name());
        if let Err(out_of_fuel) = self.spend(|| (name(), equation.span)) {
            return out_of_fuel;
        }
        Stop::limit("nested operations", self.memory.max_depth as u64, name(), equation.span)
    }

    /// Spends once more all that has been spent since the fuel was `meter`, and resets the meter.
    /// Returns false, and spends nothing, if too little is left.
    #[inline(always)]
    pub(super) fn pay_again(&mut self, meter: &mut D::Value) -> bool {
        let Some(Value::Small(before)) = D::as_ground_mut(meter) else { return false };
        let cost = before.cast_unsigned() - self.fuel;
        let Some(left) = self.fuel.checked_sub(cost) else { return false };
        *before = self.fuel.cast_signed();
        self.fuel = left;
        true
    }

    /// Accounts for a new application of a generator that has `arity` arguments.
    #[inline(always)]
    pub(super) fn charge_node(
        &mut self,
        arity: usize,
        code: &FunctionCode,
        values: &[D::Value],
    ) -> Run<()> {
        self.charge_memory(1 + arity / SLOTS_IN_A_PART, code, values)
    }

    /// Accounts for a new value that has so many parts.
    #[inline(always)]
    pub(super) fn charge_memory(
        &mut self,
        parts: usize,
        code: &FunctionCode,
        values: &[D::Value],
    ) -> Run<()> {
        self.memory.note_built(parts);
        if self.memory.until_count < 0 { self.count_memory(code, values) } else { Ok(()) }
    }

    /// Checks memory before a call, since a recursion can pile up values that it has not built.
    #[inline(always)]
    pub(super) fn check_height(&mut self, code: &FunctionCode, values: &[D::Value]) -> Run<()> {
        let is_due = values.len() / SLOTS_IN_A_PART > limits::PARTS || self.memory.until_count < 0;
        if is_due { self.count_memory(code, values) } else { Ok(()) }
    }

    /// Counts the parts that the stack holds, and stops if they are too many.
    #[cold]
    #[inline(never)]
    fn count_memory(&mut self, code: &FunctionCode, values: &[D::Value]) -> Run<()> {
        let held = values.len() / SLOTS_IN_A_PART
            + Value::footprint(values.iter().filter_map(D::as_ground));
        let Some(free) = limits::PARTS.checked_sub(held) else {
            let function = &self.spec.functions[code.function];
            let what = "parts of values in memory";
            return Err(Stop::limit(what, limits::PARTS as u64, function.name(), function.span));
        };

        // Without a floor, an evaluation just under the limit would count at every step.
        self.memory.until_count = free.max(limits::PARTS / 4) as isize;
        Ok(())
    }
}
