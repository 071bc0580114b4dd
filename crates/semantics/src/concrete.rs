//! Ground values as a domain, and the concrete step.

use dashu_int::IBig;
use dashu_int::ops::BitTest;
use pertinent_spec::schedule::RuleStep;
use pertinent_spec::{
    ClassId, Comparison, FunctionId, ObjectId, Primitive, SortId, Term, Value, decimal,
};

use crate::engine::{Bindings, limit};
use crate::{
    Call, Domain, Engine, Firing, Model, Outcome, Run, State, Unfolding, is_anonymous, limits,
    symbolic,
};

pub struct Concrete;

/// New objects in one result that are matched with names in every order. More are matched in written order.
const PERMUTED: usize = 5;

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
        // Solving costs far more than a step does.
        engine.fuel = engine.fuel.saturating_sub(200 * (1 + solutions.len() as u64));
        Ok(solutions)
    }
}

#[inline]
pub(crate) fn compare(comparison: Comparison, left: &Value, right: &Value) -> bool {
    comparison.accepts(match (left, right) {
        (Value::Small(left), Value::Small(right)) => left.cmp(right),
        _ => left.as_number().cmp(&right.as_number()),
    })
}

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
    let (left, right) =
        (left.as_number().unwrap_or_default(), right.as_number().unwrap_or_default());
    let floor = |left: &IBig, right: &IBig| {
        left / right - IBig::from(left % right != IBig::ZERO && left.sign() != right.sign())
    };
    let result = match operation {
        Primitive::Add => left + right,
        Primitive::Subtract => left - right,
        Primitive::Multiply => left * right,
        Primitive::Divide { .. } => floor(&left, &right),
        Primitive::Product => floor(&(left * right), &IBig::from(decimal::ONE)),
        Primitive::Ratio => floor(&(left * IBig::from(decimal::ONE)), &right),
        _ => &left - floor(&left, &right) * &right,
    };
    *fuel = fuel.saturating_sub(result.bit_len() as u64 / 512);
    if result.bit_len() > limits::NUMBER_BITS {
        return Err(limit("bits in a number", limits::NUMBER_BITS as u64, Default::default()));
    }
    Ok(Value::number(result))
}

impl<'m> Model<'m> {
    /// An engine with the fuel for one event.
    pub fn engine(&'m self) -> Engine<'m, Concrete> {
        Engine::new(self, Concrete, limits::EVENT_STEPS)
    }

    /// An engine for terms that may ask for the classes of a state's objects.
    pub fn engine_in(&'m self, state: Option<&State>) -> Engine<'m, Concrete> {
        Engine { classes: state.into_iter().flat_map(State::objects).collect(), ..self.engine() }
    }

    /// The value of a term on its own, which may nest more deeply than one in an event.
    pub fn normal_form(&'m self, term: &Term, steps: u64) -> Run<Value> {
        let mut engine = Engine::new(self, Concrete, steps);
        engine.room.nesting = limits::TERM_RECURSION;
        engine.evaluate(term, &[])
    }

    /// The outcome of a call whose arguments are all given. One that mentions objects which the state does not
    /// know is a result, and gives their names to the objects that the call hands out.
    pub fn perform(&'m self, state: &State, call: &Call) -> Run<Outcome> {
        self.perform_unfolding(state, call, None)
    }

    /// As [`Model::perform`]. With an unfolding, it also probes, and so records the cases that apply.
    pub fn perform_unfolding(
        &'m self,
        state: &State,
        call: &Call,
        unfolding: Option<&'m Unfolding>,
    ) -> Run<Outcome> {
        let mut engine = self.engine();
        (engine.probing, engine.unfolding, engine.leaning.ignored) =
            (unfolding.is_some(), unfolding, true);
        let is_new = |value: &Value| {
            value.holds_objects()
                && value
                    .objects()
                    .iter()
                    .any(|&object| !state.knows(object) && object != call.object)
        };
        let open = call.map(|_, value| Some(value.clone()).filter(|value| !is_new(value)));
        let mut outcome = engine.step(state, &open)?;
        if open.arguments.iter().any(Option::is_none) {
            for firing in std::mem::take(&mut outcome.firings) {
                outcome.complete &= self.capture(state, call, &firing, &mut outcome.firings)?;
            }
        }
        Ok(outcome)
    }

    /// Adds each renaming of a firing that gives it the call's arguments. Returns whether all were tried.
    fn capture(
        &'m self,
        state: &State,
        call: &Call,
        firing: &Firing,
        out: &mut Vec<Firing>,
    ) -> Run<bool> {
        let distinct = |values: &[Value], wanted: &dyn Fn(ObjectId) -> bool| {
            let mut seen = rustc_hash::FxHashSet::default();
            values
                .iter()
                .flat_map(Value::objects)
                .filter(|&object| wanted(object) && seen.insert(object))
                .collect::<Vec<_>>()
        };
        let names =
            distinct(&call.arguments, &|object| !state.knows(object) && object != call.object);
        let unnamed = distinct(&firing.arguments, &is_anonymous);
        if names.len() != unnamed.len() {
            return Ok(true);
        }
        let before = out.len();
        for order in
            if names.len() <= PERMUTED { permutations(&names) } else { vec![names.clone()] }
        {
            let mut rename = |object| {
                unnamed.iter().position(|&other| other == object).map_or(object, |at| order[at])
            };
            let mut agrees = true;
            for ((actual, written), &sort) in firing
                .arguments
                .iter()
                .zip(&call.arguments)
                .zip(&self.spec.methods[call.method].parameters)
            {
                agrees &= self.engine().same(sort, &actual.map_objects(&mut rename), written)?;
            }
            if agrees {
                out.push(Firing {
                    state: firing.state.renamed(&mut rename),
                    arguments: call.arguments.clone(),
                    fired: firing.fired.clone(),
                });
            }
        }
        Ok(names.len() <= PERMUTED || out.len() > before)
    }
}

fn permutations(items: &[ObjectId]) -> Vec<Vec<ObjectId>> {
    items.iter().fold(vec![Vec::new()], |orders, &item| {
        let inserted =
            |order: &Vec<ObjectId>, at: usize| [&order[..at], &[item], &order[at..]].concat();
        orders
            .iter()
            .flat_map(|order| (0..=order.len()).rev().map(move |at| inserted(order, at)))
            .collect()
    })
}
