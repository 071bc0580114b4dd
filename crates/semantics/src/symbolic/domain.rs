//! The symbolic domain, which answers each decision of a run from a trail.
//!
//! A decision has numbered *sides*. A run replays the sides of its trail. Past the end of the trail
//! it takes one side of each decision, and queues a longer trail for each of the others.

use pertinent_spec::schedule::RuleStep;
use pertinent_spec::{
    ClassId, Comparison, FunctionId, ObjectId, Primitive, SortId, SortShape, Value,
};

use super::store::{Store, Sym};
use crate::engine::Bindings;
use crate::{Concrete, Domain, Engine, Run, Stop};

/// The most nodes in one symbolic value. Parts are shared, so a few steps could otherwise build a
/// value that takes exponential time to compare.
const MAX_SIZE: u32 = 5_000;
/// The most decisions in one run. A recursion over a symbolic number would otherwise never end.
const MAX_DECISIONS: usize = 2_000;
/// How many constraints of the starting store are copied for one unit of work.
const CONSTRAINTS_PER_WORK: u64 = 8;

/// The start of a path, which a run replays.
pub(super) struct Trail {
    /// The side taken at each decision.
    pub sides: Vec<u32>,
    /// A model of the numeric constraints that those decisions make.
    pub numbers: Vec<i128>,
}

/// The state of one symbolic run.
pub struct Symbolic {
    /// The path condition so far.
    pub store: Store,
    /// The objects that a fresh value of a class type can be.
    pub objects: Vec<(ObjectId, ClassId)>,
    /// Whether fresh numbers range over their whole sort, and not only over what a test may use.
    pub unbounded: bool,
    /// Whether places hold any token.
    pub(super) ignores_tokens: bool,
    /// Whether synchronisations give any result, and any object may exist.
    pub(super) ignores_calls: bool,
    /// The side of each decision: first those to replay, and then those that this run has added.
    pub(super) sides: Vec<u32>,
    /// How many decisions this run has made.
    decisions: usize,
    /// See [`super::ExplorationBounds::narrowing`].
    pub(super) max_narrowing: u32,
    /// The trails for the sides that this run did not take.
    pub(super) alternatives: Vec<Trail>,
    /// Whether every feasible side of each decision has been taken or queued.
    pub(super) is_exhaustive: bool,
    pub(super) work: u64,
    pub(super) solver_fuel: u64,
}

impl Symbolic {
    pub(super) fn replaying(store: &Store, trail: Trail, max_narrowing: u32) -> Self {
        Symbolic {
            store: Store { numbers: trail.numbers, ..store.clone() },
            objects: Vec::new(),
            unbounded: false,
            ignores_tokens: false,
            ignores_calls: false,
            sides: trail.sides,
            decisions: 0,
            max_narrowing,
            alternatives: Vec::new(),
            is_exhaustive: true,
            work: store.constraints.len() as u64 / CONSTRAINTS_PER_WORK,
            solver_fuel: 0,
        }
    }

    /// Starts a decision, and gives its side if the trail reaches that far. If it does not, the
    /// caller must add the side that it takes to `sides`.
    pub(super) fn replayed_side(&mut self) -> Run<Option<u32>> {
        if self.decisions >= MAX_DECISIONS {
            return Err(Box::new(Stop::Cut));
        }
        let side = self.sides.get(self.decisions).copied();
        self.decisions += 1;
        self.work += 1;
        Ok(side)
    }

    /// Queues a run that takes `side` at the current decision, with `numbers` as its model.
    pub(super) fn queue(&mut self, side: u32, numbers: Vec<i128>) {
        let sides = self.sides.iter().copied().chain([side]).collect();
        self.alternatives.push(Trail { sides, numbers });
    }

    /// Takes each of `count` sides, in one run or another, and gives the side of this run.
    pub fn fork(&mut self, count: usize) -> Run<usize> {
        match count {
            0 => return Err(Box::new(Stop::Infeasible)),
            1 => return Ok(0),
            _ => {}
        }
        if let Some(side) = self.replayed_side()? {
            return Ok(side as usize);
        }
        for side in 1..count {
            self.queue(side as u32, self.store.numbers.clone());
        }
        self.sides.push(0);
        Ok(0)
    }
}

impl Engine<'_, Symbolic> {
    /// Ends this path unless the condition holds on it.
    pub fn require(&self, condition: bool) -> Run<()> {
        if condition { Ok(()) } else { Err(Box::new(Stop::Infeasible)) }
    }

    /// The value with the unknowns at its top replaced, as far as they are known.
    fn resolved(&self, value: &Sym) -> Sym {
        self.domain.store.resolve(value).clone()
    }
}

impl Domain for Symbolic {
    type Value = Sym;

    fn constant(value: &Value) -> Sym {
        Sym::Ground(value.clone())
    }

    fn construct(generator: FunctionId, arguments: impl IntoIterator<Item = Sym>) -> Run<Sym> {
        let value = Sym::construct(generator, arguments.into_iter().collect());
        if value.size() > MAX_SIZE { Err(Box::new(Stop::Cut)) } else { Ok(value) }
    }

    fn as_ground(value: &Sym) -> Option<&Value> {
        if let Sym::Ground(value) = value { Some(value) } else { None }
    }

    fn as_ground_mut(value: &mut Sym) -> Option<&mut Value> {
        if let Sym::Ground(value) = value { Some(value) } else { None }
    }

    fn reveal(engine: &mut Engine<Self>, value: &Sym) -> Run<Option<Sym>> {
        if !matches!(value, Sym::Unknown(_)) {
            return Ok(None);
        }
        while let &Sym::Unknown(id) = engine.domain.store.resolve(value) {
            engine.narrow(id)?;
        }
        Ok(Some(engine.resolved(value)))
    }

    fn generator(value: &Sym) -> Option<FunctionId> {
        match value {
            Sym::Ground(value) => Concrete::generator(value),
            Sym::Node(node) => Some(node.generator),
            _ => None,
        }
    }

    fn argument(value: &Sym, index: usize) -> Sym {
        match value {
            Sym::Ground(value) => Sym::Ground(Concrete::argument(value, index)),
            Sym::Node(node) => node.arguments[index].clone(),
            _ => value.clone(),
        }
    }

    fn arithmetic(
        engine: &mut Engine<Self>,
        operation: Primitive,
        left: &Sym,
        right: &Sym,
    ) -> Run<Sym> {
        engine.calculate_linear(operation, &engine.resolved(left), &engine.resolved(right))
    }

    fn compare(
        engine: &mut Engine<Self>,
        comparison: Comparison,
        left: &Sym,
        right: &Sym,
    ) -> Run<bool> {
        engine.compare_linear(comparison, &engine.resolved(left), &engine.resolved(right))
    }

    fn identical(
        engine: &mut Engine<Self>,
        sort: SortId,
        left: &Sym,
        right: &Sym,
    ) -> Run<Option<bool>> {
        let left = engine.resolved(left);
        let right = engine.resolved(right);
        if left == right {
            return Ok(Some(true));
        }
        match (&left, &right) {
            (Sym::Ground(_), Sym::Ground(_)) => Ok(Some(false)),
            _ if left.is_number() && right.is_number() => {
                engine.compare_linear(Comparison::Equal, &left, &right).map(Some)
            }
            (Sym::Unknown(_), _) | (_, Sym::Unknown(_)) => engine.unify(sort, left, right),
            _ => Ok(None),
        }
    }

    fn choose(
        engine: &mut Engine<Self>,
        variables: &[(usize, SortId)],
        steps: &[RuleStep],
        _: &Bindings<Sym>,
        objects: Vec<(ObjectId, ClassId)>,
    ) -> Run<Vec<Vec<Sym>>> {
        // Where these values fail, others may not: the path says too little to claim a refusal.
        let sorts = || variables.iter().map(|&(_, sort)| sort);
        let is_object = |sort| matches!(engine.spec.sorts[sort].shape, SortShape::Object(_));
        engine.partial |= !steps.is_empty() || sorts().any(is_object);

        if engine.domain.ignores_calls {
            return Ok(vec![engine.fresh_values(sorts())?]);
        }
        // An axiom may choose any object of the state, and not only those that a test can name.
        let nameable = std::mem::replace(&mut engine.domain.objects, objects);
        let values = engine.fresh_values(sorts());
        engine.domain.objects = nameable;
        Ok(vec![values?])
    }

    fn has_any_object(engine: &Engine<Self>) -> bool {
        engine.domain.ignores_calls
    }

    fn any_token(engine: &mut Engine<Self>, sort: SortId) -> Run<Option<Sym>> {
        if !engine.domain.ignores_tokens {
            return Ok(None);
        }
        engine.fresh(sort).map(Some)
    }

    fn any_results(engine: &mut Engine<Self>, sorts: &[SortId]) -> Run<Option<Vec<Sym>>> {
        if !engine.domain.ignores_calls {
            return Ok(None);
        }
        engine.fresh_values(sorts.iter().copied()).map(Some)
    }
}
