//! The values that a program has given in place of the values that a test has written.
//!
//! Only *atoms* are substituted: the numbers and texts that a program can make up. A structure of
//! atoms is substituted part by part. A written number that equals a ticket may well be an amount,
//! so a call has several *readings*, with more or fewer of its inputs substituted.

use pertinent_semantics::{Call, Model};
use pertinent_spec::{SortId, SortRole, Spec, Value, deep};
use rustc_hash::FxHashMap;

use super::is_input;

/// How many inputs of one call are varied. Each doubles the readings that the judge must evaluate.
const VARIED_INPUTS: usize = 3;
/// How many of the program's latest choices a written number may move with. Each adds readings that
/// the judge must evaluate.
const REMEMBERED_CHOICES: usize = 2;

#[derive(Default)]
pub(super) struct Substitution {
    /// What the program has given for each written atom.
    actual_atoms: FxHashMap<(SortId, Value), Value>,
    /// The numbers that the program has chosen, the latest first.
    chosen_numbers: Vec<ChosenNumber>,
}

#[derive(Clone, Copy)]
struct ChosenNumber {
    sort: SortId,
    written: i128,
    actual: i128,
}

impl ChosenNumber {
    /// A number moved as far as the program's choice is from the written one.
    fn shift(self, number: i128) -> Option<i128> {
        number.checked_add(self.actual.checked_sub(self.written)?)
    }
}

fn is_atom(spec: &Spec, sort: SortId) -> bool {
    spec.sorts[sort].is_numeric() || spec.sorts[sort].role == Some(SortRole::Text)
}

impl Substitution {
    /// Pairs the arguments of a written call with those of the call as it went. `has_choice` says
    /// whether the program was free to choose them.
    pub fn learn(&mut self, spec: &Spec, written: &Call, actual: &Call, has_choice: bool) {
        let sorts = &spec.methods[actual.method].parameters;
        self.learn_values(spec, sorts, &written.arguments, &actual.arguments, has_choice);
    }

    fn learn_values(
        &mut self,
        spec: &Spec,
        sorts: &[SortId],
        written_values: &[Value],
        actual_values: &[Value],
        has_choice: bool,
    ) {
        for ((written, actual), &sort) in written_values.iter().zip(actual_values).zip(sorts) {
            if is_atom(spec, sort) {
                self.learn_atom(sort, written, actual, has_choice);
            } else if let Some((generator, written_parts)) = written.as_construction()
                && let Some((actual_generator, actual_parts)) = actual.as_construction()
                && generator == actual_generator
            {
                let sorts = &spec.functions[generator].arguments;
                deep(|| self.learn_values(spec, sorts, written_parts, actual_parts, has_choice));
            }
        }
    }

    fn learn_atom(&mut self, sort: SortId, written: &Value, actual: &Value, has_choice: bool) {
        // A choice replaces an earlier pairing. A value that merely follows from a choice does not.
        let key = (sort, written.clone());
        if written != actual && (has_choice || !self.actual_atoms.contains_key(&key)) {
            self.actual_atoms.insert(key, actual.clone());
        }

        if has_choice && let (Some(written), Some(actual)) = (written.as_i128(), actual.as_i128()) {
            self.chosen_numbers.insert(0, ChosenNumber { sort, written, actual });
            self.chosen_numbers.truncate(REMEMBERED_CHOICES);
        }
    }

    /// A written value with the program's atoms in it.
    fn apply(&self, spec: &Spec, sort: SortId, written: &Value) -> Value {
        if is_atom(spec, sort) {
            return self.actual_atoms.get(&(sort, written.clone())).unwrap_or(written).clone();
        }
        let Some((generator, parts)) = written.as_construction() else { return written.clone() };

        // Two items of a set, or keys of a map, might become one. And a generator that has
        // equations might give a value that is not in its normal form.
        let is_keyed = matches!(spec.sorts[sort].role, Some(SortRole::Set | SortRole::Map));
        let function = &spec.functions[generator];
        if is_keyed || parts.is_empty() || !function.equations.is_empty() {
            return written.clone();
        }

        let parts = parts.iter().zip(&function.arguments);
        let parts = parts.map(|(part, &sort)| deep(|| self.apply(spec, sort, part)));
        Value::construct(generator, parts.collect::<Vec<_>>())
    }

    /// The call with all its inputs substituted, and then with more and more of them as written.
    pub fn readings(&self, spec: &Spec, written: &Call, is_result: &[bool]) -> Vec<Call> {
        let sorts = &spec.methods[written.method].parameters;
        let substituted = written.map(|position, value| self.apply(spec, sorts[position], value));
        let changed_inputs = (0..sorts.len()).filter(|&position| {
            is_input(is_result, position)
                && substituted.arguments[position] != written.arguments[position]
        });

        let mut readings = vec![substituted.clone()];
        for position in changed_inputs.take(VARIED_INPUTS) {
            for mut reading in readings.clone() {
                reading.arguments[position] = written.arguments[position].clone();
                readings.push(reading);
            }
        }
        readings
    }

    /// Readings in which one input has moved as far as a number that the program has chosen.
    pub fn shifted_readings(&self, model: &Model, written: &Call, is_result: &[bool]) -> Vec<Call> {
        let sorts = &model.spec.methods[written.method].parameters;
        let mut readings = Vec::new();
        for chosen in self.chosen_numbers.iter().filter(|chosen| chosen.written != chosen.actual) {
            let inputs = (0..sorts.len()).filter(|&position| {
                sorts[position] == chosen.sort && is_input(is_result, position)
            });

            for position in inputs.take(VARIED_INPUTS) {
                if let Some(number) = written.arguments[position].as_i128()
                    && let Some(shifted) = chosen.shift(number)
                    && model.range(chosen.sort).contains(shifted)
                {
                    let mut reading = written.clone();
                    reading.arguments[position] = Value::number(shifted);
                    readings.push(reading);
                }
            }
        }
        readings
    }
}
