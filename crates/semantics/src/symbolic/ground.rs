//! Picks ground values that satisfy a path condition.
//!
//! The solver finds the numbers. Unknowns of other sorts are picked at random, and are picked again
//! if two values that must differ come out the same. So grounding can fail on a feasible path.

use pertinent_solver::{Answer, FUEL, Interval, solve};
use pertinent_spec::{ClassId, ObjectId, Value, deep};

use super::{Store, Sym};
use crate::{Model, Picker, Range};

/// How many times values are picked. Later tries allow larger values, which seldom coincide.
const TRIES: usize = 8;

impl Store {
    /// Ground values for some symbolic `values` that satisfy the store. What is free is left to
    /// `picker`, and any object that it picks is one of `objects`.
    pub fn ground(
        &self,
        model: &Model,
        values: &[Sym],
        picker: &mut Picker,
        objects: &[(ObjectId, ClassId)],
    ) -> Option<Vec<Value>> {
        for tries in 0..TRIES {
            let numbers = self.pick_numbers(model, picker);
            let mut assignment = Assignment {
                store: self,
                model,
                picker,
                objects,
                numbers,
                max_size: 2 + tries / 2,
                unknowns: vec![None; self.unknowns.len()],
            };
            let ground: Option<Vec<Value>> =
                values.iter().map(|value| assignment.value(value)).collect();
            if ground.is_some() && assignment.keeps_pairs_apart() {
                return ground;
            }
        }
        None
    }

    /// A value for each numeric variable. If the solver gives up, the store's model serves.
    fn pick_numbers(&self, model: &Model, picker: &mut Picker) -> Vec<i128> {
        let mut choose = |variable: u32, Interval { min, max }| match self.sort_of(variable) {
            Some(sort) => picker.steps(model, sort, Range { min, max }, false),
            None => picker.number(Range { min, max }),
        };
        match solve(&self.constraints, self.numbers.len(), FUEL, &mut choose) {
            Answer::Model(numbers) => numbers,
            _ => self.numbers.clone(),
        }
    }
}

/// One try at values for a store's variables and unknowns.
struct Assignment<'a> {
    store: &'a Store,
    model: &'a Model<'a>,
    picker: &'a mut Picker,
    objects: &'a [(ObjectId, ClassId)],
    numbers: Vec<i128>,
    /// Roughly the greatest size of a picked value.
    max_size: usize,
    /// The value of each unknown, which is picked when it is first needed.
    unknowns: Vec<Option<Value>>,
}

impl Assignment<'_> {
    fn keeps_pairs_apart(&mut self) -> bool {
        self.store.different.iter().all(|(_, left, right)| self.value(left) != self.value(right))
    }

    fn value(&mut self, value: &Sym) -> Option<Value> {
        match self.store.resolve(value) {
            Sym::Ground(value) => Some(value.clone()),
            Sym::Number(linear) => linear.value(&self.numbers).map(Value::number),
            Sym::Node(node) => {
                let arguments: Option<Vec<Value>> =
                    deep(|| node.arguments.iter().map(|argument| self.value(argument)).collect());
                Some(Value::construct(node.generator, arguments?))
            }
            Sym::Unknown(id) => self.unknown(*id as usize),
        }
    }

    fn unknown(&mut self, index: usize) -> Option<Value> {
        if self.unknowns[index].is_none() {
            let unknown = &self.store.unknowns[index];
            // A whole value gets some content, but a part of one may be empty.
            let min_size = if unknown.depth == 0 { 1 } else { 0 };
            let size = min_size + self.picker.below(self.max_size + 1);
            self.unknowns[index] = self.picker.value(self.model, unknown.sort, size, self.objects);
        }
        self.unknowns[index].clone()
    }
}
