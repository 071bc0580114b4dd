//! Symbolic values, and the path condition that constrains them.
//!
//! Numbers are linear forms over the solver's variables. Any other value that is not known yet is
//! an *unknown*, to which the store may later give a value.

use std::sync::Arc;

use pertinent_solver::{Answer, Constraint, FUEL, Linear, Relation, extend};
use pertinent_spec::{FunctionId, SortId, Value, deep};

use super::ComparisonFact;

/// A symbolic value. It has a meaning only together with a [`Store`].
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Sym {
    Ground(Value),
    /// A linear form that has at least one variable.
    Number(Arc<Linear>),
    /// A value of a sort with generators, by its index in the store. The store may know more of it
    /// by now.
    Unknown(u32),
    /// A generator with an argument that is not ground.
    Node(Arc<SymNode>),
}

/// An application of a generator to symbolic values.
#[derive(Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SymNode {
    /// How many nodes it has when its shared parts are written out.
    pub(super) size: u32,
    pub generator: FunctionId,
    pub arguments: Vec<Sym>,
}

impl Sym {
    pub(super) fn size(&self) -> u32 {
        if let Sym::Node(node) = self { node.size } else { 1 }
    }

    pub(super) fn is_number(&self) -> bool {
        matches!(self, Sym::Number(_) | Sym::Ground(Value::Small(_) | Value::Big(_)))
    }

    /// Applies a generator. The result is ground if all the arguments are.
    pub(super) fn construct(generator: FunctionId, arguments: Vec<Sym>) -> Sym {
        let ground = arguments.iter().map(|argument| match argument {
            Sym::Ground(value) => Some(value.clone()),
            _ => None,
        });
        if let Some(values) = ground.collect::<Option<Vec<Value>>>() {
            return Sym::Ground(Value::construct(generator, values));
        }
        let size = arguments.iter().map(Sym::size).fold(1, u32::saturating_add);
        Sym::Node(Arc::new(SymNode { size, generator, arguments }))
    }

    /// The value as a linear form, if it is a number that the solver can hold.
    pub fn linear(&self) -> Option<Linear> {
        match self {
            Sym::Ground(value) => value.as_i128().map(Linear::constant),
            Sym::Number(linear) => Some(Linear::clone(linear)),
            _ => None,
        }
    }

    pub fn of_linear(linear: Linear) -> Sym {
        match linear.as_constant() {
            Some(number) => Sym::Ground(Value::number(number)),
            None => Sym::Number(Arc::new(linear)),
        }
    }
}

/// What a store knows of one [`Sym::Unknown`].
#[derive(Clone, Debug)]
pub(super) struct Unknown {
    pub sort: SortId,
    /// How many generators lie between it and the fresh value that it is a part of.
    pub depth: u32,
    pub value: Option<Sym>,
}

/// A path condition, which is always satisfiable as far as its numbers go.
#[derive(Clone, Debug, Default)]
pub struct Store {
    pub(super) unknowns: Vec<Unknown>,
    /// Pairs of values that differ, with their sort. One of each pair is an unknown with no value.
    pub(super) different: Vec<(SortId, Sym, Sym)>,
    pub(super) constraints: Vec<Arc<Constraint>>,
    /// A value for each numeric variable, which together satisfy the constraints.
    pub(super) numbers: Vec<i128>,
    /// For each numeric variable, the sort whose steps it counts, if there is one.
    pub(super) sorts: Vec<Option<SortId>>,
    /// The comparisons on the path as the specification made them, if they are being kept.
    pub facts: Option<Vec<Arc<ComparisonFact>>>,
}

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
                let arguments = node.arguments.iter().map(|argument| self.expand(argument));
                Sym::construct(node.generator, arguments.collect())
            }),
            resolved => resolved.clone(),
        }
    }

    /// Whether the unknown `id`, which has no value, occurs in `value`.
    pub(super) fn mentions(&self, value: &Sym, id: u32) -> bool {
        match self.resolve(value) {
            Sym::Unknown(found) => *found == id,
            Sym::Node(node) => {
                deep(|| node.arguments.iter().any(|argument| self.mentions(argument, id)))
            }
            _ => false,
        }
    }

    /// The sort whose steps a numeric variable counts.
    pub fn sort_of(&self, variable: u32) -> Option<SortId> {
        self.sorts[variable as usize]
    }

    /// The pairs of values, other than numbers, that must differ.
    pub fn differences(&self) -> &[(SortId, Sym, Sym)] {
        &self.different
    }

    /// How much has been decided, as a measure of the cost of solving.
    pub fn decisions(&self) -> usize {
        let narrowed = self.unknowns.iter().filter(|unknown| unknown.value.is_some()).count();
        self.constraints.len() + self.different.len() + narrowed
    }

    /// This store with `left - right = difference` added, or else the solver's answer, which says
    /// whether that is infeasible or unknown.
    pub fn with_difference(
        &self,
        left: &Sym,
        right: &Sym,
        difference: i128,
    ) -> Result<Store, Answer> {
        let excess = || left.linear()?.minus(&right.linear()?)?.shifted(difference.checked_neg()?);
        let Some(expr) = excess() else { return Err(Answer::Unknown) };
        let added = Constraint { expr, relation: Relation::Zero };

        match extend(&self.constraints, &self.numbers, &added, FUEL) {
            Answer::Model(numbers) => {
                let mut store = Store { numbers, ..self.clone() };
                store.constraints.push(Arc::new(added));
                Ok(store)
            }
            failure => Err(failure),
        }
    }
}
