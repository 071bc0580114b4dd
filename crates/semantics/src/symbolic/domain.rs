//! The symbolic domain: decisions along a trail, and narrowing.

use std::ops::RangeInclusive;

use pertinent_spec::schedule::RuleStep;
use pertinent_spec::{
    AxiomId, Chain, ClassId, Comparison, FunctionId, MethodId, ObjectId, PlaceId, Primitive, Role,
    Shape, SortId, Spec, Value,
};

use super::SymbolicEngine;
use super::store::{Store, Sym, Unknown};
use crate::engine::Bindings;
use crate::rewrite::Sameness;
use crate::{Attempt, Concrete, Domain, Engine, Run, State, Stop};

/// Nodes in one symbolic value.
const SIZE: u32 = 5_000;
/// Decisions in one run. A recursion over a symbolic number would otherwise never end.
const DECISIONS: usize = 2_000;

/// The sides taken at each decision, with a model of the numeric constraints that they make.
pub(super) type Trail = (Vec<u32>, Vec<i128>);

pub struct Symbolic {
    pub store: Store,
    /// What a fresh value of a class type can be.
    pub objects: Vec<(ObjectId, ClassId)>,
    /// Fresh numbers range over their whole sort, not only over what a test may use.
    pub unbounded: bool,
    /// Places hold any token.
    ignores_tokens: bool,
    /// Synchronisations give any result, and any object may exist.
    ignores_calls: bool,
    pub(super) trail: Vec<u32>,
    position: usize,
    narrowing: u32,
    pub(super) alternatives: Vec<Trail>,
    /// No feasible side of a decision has been passed over.
    pub(super) exact: bool,
    pub(super) work: u64,
    pub(super) solving: u64,
}

impl Symbolic {
    pub(super) fn replaying(
        store: &Store,
        trail: Vec<u32>,
        numbers: Vec<i128>,
        narrowing: u32,
    ) -> Self {
        let (work, store) =
            (store.constraints.len() as u64 / 8, Store { numbers, ..store.clone() });
        Symbolic {
            store,
            objects: Vec::new(),
            unbounded: false,
            ignores_tokens: false,
            ignores_calls: false,
            trail,
            position: 0,
            narrowing,
            alternatives: Vec::new(),
            exact: true,
            work,
            solving: 0,
        }
    }

    /// The side that the trail has for the next decision, if it reaches that far.
    pub(super) fn recorded(&mut self) -> Run<Option<u32>> {
        if self.position >= DECISIONS {
            return Err(Box::new(Stop::Cut));
        }
        self.position += 1;
        self.work += 1;
        Ok(self.trail.get(self.position - 1).copied())
    }

    pub(super) fn queue(&mut self, side: u32, numbers: Vec<i128>) {
        self.alternatives.push((self.trail.iter().copied().chain([side]).collect(), numbers));
    }

    /// Takes each of `count` sides, in one run or another.
    pub fn fork(&mut self, count: usize) -> Run<usize> {
        if count <= 1 {
            return if count == 0 { Err(Box::new(Stop::Infeasible)) } else { Ok(0) };
        }
        if let Some(side) = self.recorded()? {
            return Ok(side as usize);
        }
        (1..count).for_each(|side| self.queue(side as u32, self.store.numbers.clone()));
        self.trail.push(0);
        Ok(0)
    }
}

/// Has the sort so many values that an unknown can always be kept apart from a few others?
fn is_roomy(spec: &Spec, sort: SortId, open: &mut Vec<SortId>) -> bool {
    if spec.sorts[sort].is_numeric() || open.contains(&sort) {
        return true;
    }
    let is_set = matches!(spec.sorts[sort].role, Some(Role::Set | Role::Map));
    if open.len() > 8 || is_set || matches!(spec.sorts[sort].shape, Shape::Object(_)) {
        return false;
    }
    open.push(sort);
    let roomy = spec
        .generators(sort)
        .flat_map(|generator| &spec.functions[generator].arguments)
        .any(|&part| is_roomy(spec, part, open));
    open.pop();
    roomy
}

impl<'m> SymbolicEngine<'m> {
    /// Ends this path unless the condition holds on it.
    pub fn require(&self, condition: bool) -> Run<()> {
        if condition { Ok(()) } else { Err(Box::new(Stop::Infeasible)) }
    }

    /// A value that stands for any of its sort.
    pub fn fresh(&mut self, sort: SortId) -> Run<Sym> {
        self.fresh_at(sort, 0)
    }

    fn fresh_at(&mut self, sort: SortId, depth: u32) -> Run<Sym> {
        let spec = self.spec;
        match spec.sorts[sort].shape {
            Shape::Numeric { least } => {
                let whole = crate::Range { min: least.map(i128::from), max: None };
                let range = if self.domain.unbounded { whole } else { self.model.range(sort) };
                // What a test passes is a multiple of the step, but a token or a program's choice need not be.
                self.fresh_number(sort, range, !self.domain.unbounded && !self.domain.ignores_calls)
            }
            Shape::Object(class) => {
                if self.domain.ignores_calls {
                    // Any object is one that has been met, or one more.
                    let id =
                        ObjectId((spec.objects.count() + 1 + self.domain.objects.len()) as u32);
                    self.domain.objects.push((id, class));
                    self.domain.exact &= spec.sorts[sort].subsorts.is_empty();
                }
                let fits = |&&(_, class): &&(ObjectId, ClassId)| {
                    spec.is_subsort(spec.classes[class].sort, sort)
                };
                let fitting: Vec<ObjectId> = self
                    .domain
                    .objects
                    .iter()
                    .rev()
                    .filter(fits)
                    .map(|&(object, _)| object)
                    .collect();
                Ok(Sym::Ground(Value::Object(fitting[self.domain.fork(fitting.len())?])))
            }
            _ => {
                self.domain.store.unknowns.push(Unknown { sort, depth, value: None });
                Ok(Sym::Unknown(self.domain.store.unknowns.len() as u32 - 1))
            }
        }
    }

    fn narrow(&mut self, id: u32) -> Run<()> {
        let spec = self.spec;
        let Unknown { sort, depth, .. } = self.domain.store.unknowns[id as usize];
        let mut generators: Vec<FunctionId> = spec.generators(sort).collect();
        generators.sort_by_key(|&generator| spec.functions[generator].arguments.len());
        let numeric = spec.subsorts(sort).find(|&lower| spec.sorts[lower].is_numeric());
        let value = match (spec.sorts[sort].shape, spec.sorts[sort].role) {
            _ if generators.is_empty() && numeric.is_none() => return Err(Box::new(Stop::Cut)),
            (Shape::Chain(chain), Some(Role::Set | Role::Map)) => {
                self.distinct_items(chain, depth)?
            }
            _ => match generators
                .get(self.domain.fork(generators.len() + usize::from(numeric.is_some()))?)
            {
                Some(&generator) => self.instance_of(generator, depth)?,
                None => self.fresh_at(numeric.unwrap_or(sort), depth)?,
            },
        };
        self.bind(id, value)
    }

    fn fresh_parts(&mut self, sorts: &[SortId], depth: u32) -> Run<Vec<Sym>> {
        if depth >= self.domain.narrowing && !sorts.is_empty() {
            return Err(Box::new(Stop::Cut));
        }
        sorts.iter().map(|&sort| self.fresh_at(sort, depth + 1)).collect()
    }

    fn instance_of(&mut self, generator: FunctionId, depth: u32) -> Run<Sym> {
        let arguments = self.fresh_parts(&self.spec.functions[generator].arguments, depth)?;
        // What an equation would rewrite is no normal form.
        let rewrites = self.applies(generator, arguments.clone())?;
        self.require(!rewrites)?;
        Ok(Sym::construct(generator, arguments))
    }

    /// A whole set or map at once, since each key must differ from all the others.
    fn distinct_items(&mut self, chain: Chain, depth: u32) -> Run<Sym> {
        let (sorts, mut items) = (self.spec.item_sorts(chain), Vec::<Vec<Sym>>::new());
        while self.domain.fork(2)? == 1 {
            let item = self.fresh_parts(sorts, depth + items.len() as u32)?;
            for other in &items {
                let repeats = self.same(sorts[0], &other[0], &item[0])?;
                self.require(!repeats)?;
            }
            items.push(item);
        }
        Ok(chain.fold(items, Sym::construct))
    }

    /// Gives an unknown its value, and keeps apart the pairs that waited for it.
    fn bind(&mut self, id: u32, value: Sym) -> Run<()> {
        let store = &mut self.domain.store;
        store.unknowns[id as usize].value = Some(value);
        let waiting: Vec<_> = store
            .different
            .extract_if(.., |(_, left, right)| [left, right].contains(&&mut Sym::Unknown(id)))
            .collect();
        for (sort, left, right) in waiting {
            let identical = self.equal(sort, &left, &right, Sameness::Identity)?;
            self.require(!identical)?;
        }
        Ok(())
    }

    /// Tries an axiom with any inputs, any tokens and any results of its synchronisations, probing. What
    /// cannot happen here cannot happen in any state.
    pub fn try_anywhere(&mut self, axiom: AxiomId, inputs: usize) -> Run<Vec<Attempt<Sym>>> {
        let method = self.spec.axioms[axiom].method;
        let object = self.probe_any_object(method);
        self.domain.ignores_tokens = true;
        let given = self.fresh_inputs(method, inputs)?;
        self.try_axiom(&State::default(), object, axiom, &given, false, &mut Vec::new())?;
        Ok(std::mem::take(&mut self.attempts))
    }

    /// As [`Self::try_anywhere`], for the calls that the method's assumptions allow. With `tokens`, the assumptions and
    /// the axiom see one state, in which each of these places has a number of arbitrary tokens within its range.
    pub fn try_within_contract(
        &mut self,
        axiom: AxiomId,
        inputs: usize,
        tokens: Option<&[(PlaceId, RangeInclusive<usize>)]>,
    ) -> Run<Vec<Attempt<Sym>>> {
        let spec = self.spec;
        let method = spec.axioms[axiom].method;
        let object = self.probe_any_object(method);
        self.domain.ignores_tokens = tokens.is_none();
        let given = self.fresh_inputs(method, inputs)?;
        let mut state = State::default();
        for (place, counts) in tokens.unwrap_or_default() {
            let count = counts.start() + self.domain.fork(counts.clone().count())?;
            for _ in 0..count {
                state.put(object, *place, self.fresh(spec.places[*place].sort)?);
            }
        }
        let assumptions = &spec.methods[method].assumptions;
        let is_assumed = assumptions.is_empty()
            || !self.applicable(&state, object, assumptions, &given)?.is_empty();
        self.require(is_assumed)?;
        self.try_axiom(&state, object, axiom, &given, false, &mut Vec::new())?;
        Ok(std::mem::take(&mut self.attempts))
    }

    /// Starts to probe a method, with any results of its synchronisations. Returns the object that it is called on.
    fn probe_any_object(&mut self, method: MethodId) -> ObjectId {
        let spec = self.spec;
        let this = (ObjectId(spec.objects.count() as u32), spec.methods[method].class);
        self.domain.objects = spec
            .objects
            .ids()
            .map(|object| (object, spec.objects[object].class))
            .chain([this])
            .collect();
        (self.domain.ignores_calls, self.probing) = (true, true);
        this.0
    }

    /// Adds an object whose places hold the given numbers of arbitrary tokens.
    pub fn add_any_object(
        &mut self,
        state: &mut State<Sym>,
        object: ObjectId,
        class: ClassId,
        tokens: &[usize],
    ) -> Run<()> {
        let spec = self.spec;
        state.add_object(object, class);
        for &place in &spec.classes[class].places {
            for _ in 0..tokens[place.0 as usize] {
                state.put(object, place, self.fresh(spec.places[place].sort)?);
            }
        }
        Ok(())
    }

    /// Whether a method fires on an object whose places hold the given numbers of arbitrary tokens. Its
    /// synchronisations are taken to succeed.
    pub fn fires_with_any_tokens(
        &mut self,
        method: MethodId,
        given: u64,
        tokens: &[usize],
    ) -> Run<bool> {
        let spec = self.spec;
        let (this, class) = (ObjectId(spec.objects.count() as u32), spec.methods[method].class);
        let mut state = State::default();
        (self.domain.objects, self.domain.ignores_calls) = (vec![(this, class)], true);
        self.add_any_object(&mut state, this, class, tokens)?;
        let mut arguments = self.fresh_inputs(method, usize::MAX)?;
        arguments
            .iter_mut()
            .enumerate()
            .filter(|(at, _)| given >> at & 1 == 0)
            .for_each(|(_, argument)| *argument = None);
        let mut firings = Vec::new();
        for &axiom in &spec.methods[method].axioms {
            self.try_axiom(&state, this, axiom, &arguments, false, &mut firings)?;
        }
        Ok(!firings.is_empty())
    }

    /// Fresh arguments for the first `inputs` parameters of a method, and none for the rest.
    pub fn fresh_inputs(&mut self, method: MethodId, inputs: usize) -> Run<Vec<Option<Sym>>> {
        let spec = self.spec;
        let argument = |(at, &sort): (usize, &SortId)| match &spec.sorts[sort] {
            _ if at >= inputs => Ok(None),
            own if own.is_numeric() => {
                self.fresh_number(sort, self.model.parameter_range(method, at), true).map(Some)
            }
            _ => self.fresh(sort).map(Some),
        };
        spec.methods[method].parameters.iter().enumerate().map(argument).collect()
    }
}

impl Domain for Symbolic {
    type Value = Sym;

    fn constant(value: &Value) -> Sym {
        Sym::Ground(value.clone())
    }

    fn construct(generator: FunctionId, arguments: impl IntoIterator<Item = Sym>) -> Run<Sym> {
        Some(Sym::construct(generator, arguments.into_iter().collect()))
            .filter(|value| value.size() <= SIZE)
            .ok_or_else(|| Box::new(Stop::Cut))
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
        Ok(Some(engine.domain.store.resolve(value).clone()))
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
        let (left, right) =
            (engine.domain.store.resolve(left).clone(), engine.domain.store.resolve(right).clone());
        engine.calculate_linear(operation, &left, &right)
    }

    fn compare(
        engine: &mut Engine<Self>,
        comparison: Comparison,
        left: &Sym,
        right: &Sym,
    ) -> Run<bool> {
        let (left, right) =
            (engine.domain.store.resolve(left).clone(), engine.domain.store.resolve(right).clone());
        engine.compare_linear(comparison, &left, &right)
    }

    fn identical(
        engine: &mut Engine<Self>,
        sort: SortId,
        left: &Sym,
        right: &Sym,
    ) -> Run<Option<bool>> {
        let (spec, store) = (engine.spec, &engine.domain.store);
        let (left, right) = (store.resolve(left).clone(), store.resolve(right).clone());
        let is_number = |value: &Sym| {
            matches!(value, Sym::Number(_) | Sym::Ground(Value::Small(_) | Value::Big(_)))
        };
        match (&left, &right) {
            _ if left == right => Ok(Some(true)),
            (Sym::Ground(_), Sym::Ground(_)) => Ok(Some(false)),
            _ if is_number(&left) && is_number(&right) => {
                engine.compare_linear(Comparison::Equal, &left, &right).map(Some)
            }
            (&Sym::Unknown(id), other) | (other, &Sym::Unknown(id)) => {
                let is_opaque = spec.sorts[sort].generators.is_empty();
                let is_plain = spec.sorts[sort].subsorts.is_empty()
                    && store.unknowns[id as usize].sort == sort;
                if store.mentions(other, id) {
                    return Ok(Some(false));
                }
                if !is_plain || !(is_opaque || is_roomy(spec, sort, &mut Vec::new())) {
                    return Ok(None);
                }
                let is_this_pair = |(_, a, b): &(SortId, Sym, Sym)| {
                    (a, b) == (&left, &right) || (b, a) == (&left, &right)
                };
                if store.different.iter().any(is_this_pair) {
                    return Ok(Some(false));
                }
                let identical = engine.domain.fork(2)? == 1;
                if identical {
                    engine.bind(id, other.clone())?
                } else {
                    engine.domain.store.different.push((sort, left, right))
                }
                Ok(Some(identical))
            }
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
        engine.partial |= !steps.is_empty()
            || variables
                .iter()
                .any(|&(_, sort)| matches!(engine.spec.sorts[sort].shape, Shape::Object(_)));
        let known = if engine.domain.ignores_calls {
            None
        } else {
            Some(std::mem::replace(&mut engine.domain.objects, objects))
        };
        let values =
            variables.iter().map(|&(_, sort)| engine.fresh(sort)).collect::<Run<Vec<Sym>>>();
        if let Some(known) = known {
            engine.domain.objects = known;
        }
        Ok(vec![values?])
    }

    fn has_any_object(engine: &Engine<Self>) -> bool {
        engine.domain.ignores_calls
    }

    fn any_token(engine: &mut Engine<Self>, sort: SortId) -> Run<Option<Sym>> {
        engine.domain.ignores_tokens.then(|| engine.fresh(sort)).transpose()
    }

    fn any_results(engine: &mut Engine<Self>, sorts: &[SortId]) -> Run<Option<Vec<Sym>>> {
        engine
            .domain
            .ignores_calls
            .then(|| sorts.iter().map(|&sort| engine.fresh(sort)).collect())
            .transpose()
    }
}
