//! Ground values as a domain, and the concrete step, which is the reference for every verdict.
//!
//! An object that an axiom creates is *anonymous* until a call hands it out. The call's arguments
//! then give it a name.

use dashu_int::IBig;
use dashu_int::ops::BitTest;
use pertinent_spec::schedule::RuleStep;
use pertinent_spec::{
    ClassId, Comparison, FunctionId, ObjectId, Primitive, SortId, Term, Value, decimal,
};

use crate::engine::Bindings;
use crate::{
    Call, CallOutcome, Domain, Engine, Firing, Model, Run, State, Stop, Unfolding, is_anonymous,
    limits, symbolic,
};

/// The domain of ground values.
pub struct Concrete;

/// The most new objects in one result that are matched with names in every order. Five have 120
/// orders. More objects are matched only in written order.
const MAX_PERMUTED: usize = 5;
/// The fuel for each query of the solver, which takes far longer than a step does.
const FUEL_PER_QUERY: u64 = 200;
/// The bits of a result that cost one step, so that arithmetic on huge numbers is not free.
const BITS_PER_STEP: u64 = 512;

impl Domain for Concrete {
    type Value = Value;
    const IS_GROUND: bool = true;

    #[inline]
    fn constant(value: &Value) -> Value {
        value.clone()
    }

    #[inline(always)]
    fn construct(generator: FunctionId, arguments: impl IntoIterator<Item = Value>) -> Run<Value> {
        Ok(Value::construct(generator, arguments))
    }

    #[inline]
    fn as_ground(value: &Value) -> Option<&Value> {
        Some(value)
    }

    #[inline]
    fn as_ground_mut(value: &mut Value) -> Option<&mut Value> {
        Some(value)
    }

    #[inline]
    fn reveal(_: &mut Engine<Self>, _: &Value) -> Run<Option<Value>> {
        Ok(None)
    }

    #[inline]
    fn generator(value: &Value) -> Option<FunctionId> {
        value.generator()
    }

    #[inline]
    fn argument(value: &Value, index: usize) -> Value {
        value.argument(index).clone()
    }

    fn arithmetic(
        engine: &mut Engine<Self>,
        operation: Primitive,
        left: &Value,
        right: &Value,
    ) -> Run<Value> {
        calculate(operation, left, right, &mut engine.fuel)
    }

    fn compare(
        _: &mut Engine<Self>,
        comparison: Comparison,
        left: &Value,
        right: &Value,
    ) -> Run<bool> {
        Ok(compare(comparison, left, right))
    }

    fn identical(
        _: &mut Engine<Self>,
        _: SortId,
        left: &Value,
        right: &Value,
    ) -> Run<Option<bool>> {
        Ok(Some(left == right))
    }

    fn is_robust(
        engine: &Engine<Self>,
        state: &State,
        call: &Call<Option<Value>>,
        firings: &[Firing],
    ) -> Run<bool> {
        engine.is_robust(state, call, firings)
    }

    fn choose(
        engine: &mut Engine<Self>,
        variables: &[(usize, SortId)],
        steps: &[RuleStep],
        bindings: &Bindings<Value>,
        objects: Vec<(ObjectId, ClassId)>,
    ) -> Run<Vec<Vec<Value>>> {
        let (solutions, complete) =
            symbolic::solutions(engine.model, variables, steps, bindings, objects, engine.choices);
        engine.partial |= !complete;
        let queries = 1 + solutions.len() as u64;
        engine.fuel = engine.fuel.saturating_sub(FUEL_PER_QUERY * queries);
        Ok(solutions)
    }
}

/// Whether a comparison of two ground numbers holds.
#[inline]
pub(crate) fn compare(comparison: Comparison, left: &Value, right: &Value) -> bool {
    comparison.accepts(match (left, right) {
        (Value::Small(left), Value::Small(right)) => left.cmp(right),
        _ => left.as_number().cmp(&right.as_number()),
    })
}

/// Arithmetic on two ground numbers. See [`Domain::arithmetic`] for the operations.
pub(crate) fn calculate(
    operation: Primitive,
    left: &Value,
    right: &Value,
    fuel: &mut u64,
) -> Run<Value> {
    if let (&Value::Small(left), &Value::Small(right)) = (left, right) {
        let small = match operation {
            Primitive::Add => left.checked_add(right),
            Primitive::Subtract => left.checked_sub(right),
            Primitive::Multiply => left.checked_mul(right),
            Primitive::Divide { .. } if right > 0 => Some(left.div_euclid(right)),
            Primitive::Modulo { .. } if right > 0 => Some(left.rem_euclid(right)),
            _ => None,
        };
        if let Some(small) = small {
            return Ok(Value::Small(small));
        }
    }

    let left = left.as_number().unwrap_or_default();
    let right = right.as_number().unwrap_or_default();
    let result = match operation {
        Primitive::Add => left + right,
        Primitive::Subtract => left - right,
        Primitive::Multiply => left * right,
        Primitive::Divide { .. } => floor(&left, &right),
        // A decimal counts units, of which `decimal::ONE` make 1.
        Primitive::Product => floor(&(left * right), &IBig::from(decimal::ONE)),
        Primitive::Ratio => floor(&(left * IBig::from(decimal::ONE)), &right),
        // Only `Modulo` is left.
        _ => &left - floor(&left, &right) * &right,
    };

    *fuel = fuel.saturating_sub(result.bit_len() as u64 / BITS_PER_STEP);
    if result.bit_len() > limits::NUMBER_BITS {
        // The caller fills in the term and its span.
        let limit = limits::NUMBER_BITS as u64;
        return Err(Stop::limit("bits in a number", limit, String::new(), Default::default()));
    }
    Ok(Value::number(result))
}

/// `dividend / divisor`, rounded down.
fn floor(dividend: &IBig, divisor: &IBig) -> IBig {
    let truncated = dividend / divisor;
    let was_rounded_up = dividend.sign() != divisor.sign() && dividend % divisor != IBig::ZERO;
    if was_rounded_up { truncated - IBig::ONE } else { truncated }
}

impl<'m> Model<'m> {
    /// An engine with the fuel for one event.
    pub fn engine(&'m self) -> Engine<'m, Concrete> {
        Engine::new(self, Concrete, limits::EVENT_STEPS)
    }

    /// An engine for terms that may ask for the classes of a state's objects.
    pub fn engine_in(&'m self, state: Option<&State>) -> Engine<'m, Concrete> {
        let mut engine = self.engine();
        if let Some(state) = state {
            engine.classes.extend(state.objects());
        }
        engine
    }

    /// The value of a term that is evaluated alone, and so may nest more deeply than in an event.
    pub fn normal_form(&'m self, term: &Term, steps: u64) -> Run<Value> {
        let mut engine = Engine::new(self, Concrete, steps);
        engine.memory.max_depth = limits::TERM_RECURSION;
        engine.evaluate(term, &[])
    }

    /// The outcome of a call whose arguments are all given. An argument that mentions objects which
    /// the state does not know is a result, and names the objects that the call hands out.
    pub fn perform(&'m self, state: &State, call: &Call) -> Run<CallOutcome> {
        self.perform_unfolding(state, call, None)
    }

    /// As [`Model::perform`]. With an unfolding it also probes, and records the cases that apply.
    pub fn perform_unfolding(
        &'m self,
        state: &State,
        call: &Call,
        unfolding: Option<&'m Unfolding>,
    ) -> Run<CallOutcome> {
        let mut engine = self.engine();
        engine.probing = unfolding.is_some();
        engine.unfolding = unfolding;
        engine.near.ignored = true;

        let without_results = call.map(|_, value| {
            let is_result = value.holds_objects()
                && value.objects().iter().any(|&object| is_new_name(state, call, object));
            if is_result { None } else { Some(value.clone()) }
        });
        let mut outcome = engine.step(state, &without_results)?;

        if without_results.arguments.iter().any(Option::is_none) {
            for firing in std::mem::take(&mut outcome.firings) {
                outcome.complete &=
                    self.name_results(state, call, &firing, &mut outcome.firings)?;
            }
        }
        Ok(outcome)
    }

    /// Adds to `named` each renaming of the firing's anonymous objects that gives it the call's
    /// arguments. Returns false if none was found and some were not tried.
    fn name_results(
        &'m self,
        state: &State,
        call: &Call,
        firing: &Firing,
        named: &mut Vec<Firing>,
    ) -> Run<bool> {
        let names = distinct_objects(&call.arguments, |object| is_new_name(state, call, object));
        let anonymous = distinct_objects(&firing.arguments, is_anonymous);
        if names.len() != anonymous.len() {
            return Ok(true);
        }

        let tries_all = names.len() <= MAX_PERMUTED;
        let orders = if tries_all { permutations(&names) } else { vec![names] };
        let sorts = &self.spec.methods[call.method].parameters;
        let mut found_any = false;
        for order in orders {
            let mut rename = |object| match anonymous.iter().position(|&id| id == object) {
                Some(index) => order[index],
                None => object,
            };

            let mut agrees = true;
            let arguments = firing.arguments.iter().zip(&call.arguments);
            for ((actual, written), &sort) in arguments.zip(sorts) {
                agrees &= self.engine().same(sort, &actual.map_objects(&mut rename), written)?;
            }
            if agrees {
                found_any = true;
                named.push(Firing {
                    state: firing.state.renamed(&mut rename),
                    arguments: call.arguments.clone(),
                    fired: firing.fired.clone(),
                });
            }
        }
        Ok(tries_all || found_any)
    }
}

/// Whether an object in a call's arguments is neither in the state nor the call's receiver.
fn is_new_name(state: &State, call: &Call, object: ObjectId) -> bool {
    !state.knows(object) && object != call.object
}

/// The wanted objects in some values, each once, in written order.
fn distinct_objects(values: &[Value], is_wanted: impl Fn(ObjectId) -> bool) -> Vec<ObjectId> {
    let mut seen = rustc_hash::FxHashSet::default();
    let objects = values.iter().flat_map(Value::objects);
    objects.filter(|&object| is_wanted(object) && seen.insert(object)).collect()
}

/// Every order of some objects, starting with the given order.
fn permutations(objects: &[ObjectId]) -> Vec<Vec<ObjectId>> {
    let mut orders = vec![Vec::new()];
    for &object in objects {
        for order in std::mem::take(&mut orders) {
            for position in (0..=order.len()).rev() {
                orders.push([&order[..position], &[object], &order[position..]].concat());
            }
        }
    }
    orders
}
