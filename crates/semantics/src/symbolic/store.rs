//! Symbolic values, and the path condition that constrains them.

use std::sync::Arc;

use pertinent_solver::{Answer, Constraint, FUEL, Interval, Linear, Relation, extend, solve};
use pertinent_spec::{ClassId, FunctionId, ObjectId, SortId, Value, deep};

use crate::{Model, Picker, Range};

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Sym {
    Ground(Value),
    /// A linear form that has at least one variable.
    Number(Arc<Linear>),
    /// A value of a sort with generators. The store may know more of it by now.
    Unknown(u32),
    /// A generator with an argument that is not ground.
    Node(Arc<Node>),
}

#[derive(Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Node {
    /// How many nodes it has, written out.
    pub(super) size: u32,
    pub generator: FunctionId,
    pub arguments: Vec<Sym>,
}

impl Sym {
    pub(super) fn size(&self) -> u32 {
        if let Sym::Node(node) = self { node.size } else { 1 }
    }

    pub(super) fn construct(generator: FunctionId, arguments: Vec<Sym>) -> Sym {
        let ground = arguments.iter().map(|argument| {
            if let Sym::Ground(value) = argument { Some(value.clone()) } else { None }
        });
        match ground.collect::<Option<Vec<Value>>>() {
            Some(values) => Sym::Ground(Value::construct(generator, values)),
            None => Sym::Node(Arc::new(Node {
                size: arguments.iter().map(Sym::size).fold(1, u32::saturating_add),
                generator,
                arguments,
            })),
        }
    }

    pub fn linear(&self) -> Option<Linear> {
        match self {
            Sym::Ground(value) => value.as_i128().map(Linear::constant),
            Sym::Number(linear) => Some(Linear::clone(linear)),
            _ => None,
        }
    }

    pub fn of_linear(linear: Linear) -> Sym {
        linear.as_constant().map_or_else(
            || Sym::Number(Arc::new(linear)),
            |number| Sym::Ground(Value::number(number)),
        )
    }
}

#[derive(Clone, Debug)]
pub(super) struct Unknown {
    pub sort: SortId,
    /// How many narrowings it took to come about.
    pub depth: u32,
    pub value: Option<Sym>,
}

/// A path condition, which is always satisfiable as far as its numbers go.
#[derive(Clone, Debug, Default)]
pub struct Store {
    pub(super) unknowns: Vec<Unknown>,
    /// Pairs that differ, of which one side is an unknown with no value yet.
    pub(super) different: Vec<(SortId, Sym, Sym)>,
    pub(super) constraints: Vec<Arc<Constraint>>,
    /// A model of the constraints.
    pub(super) numbers: Vec<i128>,
    /// For each numeric variable, the sort whose steps it counts, if there is one.
    pub(super) sorts: Vec<Option<SortId>>,
    /// The comparisons on the path as the specification made them, if they are being kept.
    pub facts: Option<Vec<Arc<Fact>>>,
}

/// How two numbers compare on a path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fact {
    pub left: Linear,
    pub right: Linear,
    /// Whether the left may be less than, equal to and greater than the right.
    pub orders: [bool; 3],
    /// The sort of its sides, if they are fractions.
    pub fractions: Option<SortId>,
    pub step: i128,
    /// A test can rely on it when its sides are equal.
    pub sharp: bool,
    /// It follows from what the path had decided before.
    pub implied: bool,
}

impl Fact {
    /// The differences between its sides that lie nearest to where it would fail.
    pub fn nearest(&self) -> Vec<i128> {
        let [less, equal, greater] = self.orders;
        let beside = [(less, -self.step), (greater, self.step)]
            .into_iter()
            .filter_map(|(may, step)| may.then_some(step));
        if equal && self.sharp { beside.take(1).map(|_| 0).collect() } else { beside.collect() }
    }
}

/// Tries at values that keep every pair different.
const TRIES: usize = 8;

impl Store {
    /// The value with the unknowns at its top replaced, as far as they are known.
    pub(super) fn resolve<'a>(&'a self, mut value: &'a Sym) -> &'a Sym {
        while let Sym::Unknown(id) = value
            && let Some(known) = &self.unknowns[*id as usize].value
        {
            value = known;
        }
        value
    }

    /// The value with all that is known filled in.
    pub fn expand(&self, value: &Sym) -> Sym {
        match self.resolve(value) {
            Sym::Node(node) if !self.unknowns.is_empty() => deep(|| {
                Sym::construct(
                    node.generator,
                    node.arguments.iter().map(|argument| self.expand(argument)).collect(),
                )
            }),
            other => other.clone(),
        }
    }

    pub(super) fn mentions(&self, value: &Sym, id: u32) -> bool {
        match self.resolve(value) {
            Sym::Unknown(other) => *other == id,
            Sym::Node(node) => {
                deep(|| node.arguments.iter().any(|argument| self.mentions(argument, id)))
            }
            _ => false,
        }
    }

    pub fn keeping_facts() -> Store {
        Store { facts: Some(Vec::new()), ..Store::default() }
    }

    /// This store with the sides of a fact `difference` apart, if they can be and are not already.
    pub fn beside(&self, fact: &Fact, difference: i128) -> Option<Store> {
        let elsewhere = Constraint {
            expr: fact.left.minus(&fact.right)?.shifted(-difference)?,
            relation: Relation::NonZero,
        };
        let (left, right) = (Sym::of_linear(fact.left.clone()), Sym::of_linear(fact.right.clone()));
        let is_free =
            extend(&self.constraints, &self.numbers, &elsewhere, FUEL) != Answer::Infeasible;
        self.with_difference(&left, &right, difference).ok().filter(|_| is_free)
    }

    /// The sort whose steps a numeric variable counts.
    pub fn sort_of(&self, variable: u32) -> Option<SortId> {
        self.sorts[variable as usize]
    }

    /// The pairs that differ without being numbers.
    pub fn differences(&self) -> &[(SortId, Sym, Sym)] {
        &self.different
    }

    /// Notes how two numbers compare. What is known of the same two already is narrowed, not repeated.
    pub(super) fn learn(&mut self, fact: Fact) {
        let Some(facts) = &mut self.facts else { return };
        let orders = |known: &Fact| match () {
            () if (&known.left, &known.right) == (&fact.left, &fact.right) => Some(fact.orders),
            () if (&known.right, &known.left) == (&fact.left, &fact.right) => {
                Some([2, 1, 0].map(|at| fact.orders[at]))
            }
            () => None,
        };
        match facts
            .iter()
            .enumerate()
            .rev()
            .take(16)
            .find_map(|(at, known)| Some((at, orders(known)?)))
        {
            Some(_) if fact.implied => {}
            Some((at, orders)) => {
                let known = Arc::make_mut(&mut facts[at]);
                (known.orders, known.implied) =
                    ([0, 1, 2].map(|at| known.orders[at] && orders[at]), false);
            }
            None => facts.push(Arc::new(fact)),
        }
    }

    /// How much has been decided, as a measure of the cost of solving.
    pub fn decisions(&self) -> usize {
        self.constraints.len()
            + self.different.len()
            + self.unknowns.iter().filter(|unknown| unknown.value.is_some()).count()
    }

    /// This store with `left - right = difference` added, if the solver finds that it can hold.
    pub fn with_difference(
        &self,
        left: &Sym,
        right: &Sym,
        difference: i128,
    ) -> Result<Store, Answer> {
        let expr = left
            .linear()
            .zip(right.linear())
            .and_then(|(left, right)| left.minus(&right)?.shifted(difference.checked_neg()?));
        let constraint =
            Constraint { expr: expr.ok_or(Answer::Unknown)?, relation: Relation::Zero };
        match extend(&self.constraints, &self.numbers, &constraint, FUEL) {
            Answer::Model(numbers) => {
                let constraints =
                    self.constraints.iter().cloned().chain([Arc::new(constraint)]).collect();
                Ok(Store { numbers, constraints, ..self.clone() })
            }
            other => Err(other),
        }
    }

    /// Ground values for some symbolic ones that satisfy the store, with what is free left to `picker`.
    pub fn ground(
        &self,
        model: &Model,
        values: &[Sym],
        picker: &mut Picker,
        objects: &[(ObjectId, ClassId)],
    ) -> Option<Vec<Value>> {
        (0..TRIES).find_map(|tries| {
            let mut choose =
                |variable: u32, Interval { min, max }| match self.sorts[variable as usize] {
                    Some(sort) => picker.steps(model, sort, Range { min, max }, false),
                    None => picker.number(Range { min, max }),
                };
            let numbers = match solve(&self.constraints, self.numbers.len(), FUEL, &mut choose) {
                Answer::Model(numbers) => numbers,
                _ => self.numbers.clone(),
            };
            let mut filling = Filling {
                store: self,
                model,
                picker,
                objects,
                numbers,
                size: 2 + tries / 2,
                unknowns: vec![None; self.unknowns.len()],
            };
            let ground =
                values.iter().map(|value| filling.value(value)).collect::<Option<Vec<Value>>>()?;
            self.different
                .iter()
                .all(|(_, left, right)| filling.value(left) != filling.value(right))
                .then_some(ground)
        })
    }
}

struct Filling<'a> {
    store: &'a Store,
    model: &'a Model<'a>,
    picker: &'a mut Picker,
    objects: &'a [(ObjectId, ClassId)],
    numbers: Vec<i128>,
    size: usize,
    unknowns: Vec<Option<Value>>,
}

impl Filling<'_> {
    fn value(&mut self, value: &Sym) -> Option<Value> {
        match self.store.resolve(value) {
            Sym::Ground(value) => Some(value.clone()),
            Sym::Number(linear) => linear.value(&self.numbers).map(Value::number),
            Sym::Node(node) => {
                let arguments = deep(|| {
                    node.arguments
                        .iter()
                        .map(|argument| self.value(argument))
                        .collect::<Option<Vec<_>>>()
                })?;
                Some(Value::construct(node.generator, arguments))
            }
            &Sym::Unknown(id) => {
                let (at, unknown) = (id as usize, &self.store.unknowns[id as usize]);
                if self.unknowns[at].is_none() {
                    let size = self.picker.below(self.size + 1) + usize::from(unknown.depth == 0);
                    self.unknowns[at] =
                        self.picker.value(self.model, unknown.sort, size, self.objects);
                }
                self.unknowns[at].clone()
            }
        }
    }
}
