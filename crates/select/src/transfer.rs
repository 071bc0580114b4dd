//! Makes a test of a parent class into a test of its child, and evaluates it there.
//!
//! The objects of the parent become objects of the child, and their calls go to the counterparts
//! that a [`Diff`] gives. The arguments and results stay as they are, so the verdict may change.

use pertinent_analysis::Diff;
use pertinent_semantics::{Call, Event, FormulaTest, Model, Picker, State};
use pertinent_spec::{ClassId, MethodId, MethodKind, ObjectId, Spec, Synchronisation, Value, deep};
use pertinent_syntax::formula::Formula;
use rustc_hash::{FxHashMap, FxHashSet};

/// The tries at values that a child's creation method accepts for its further parameters. That is
/// plenty for a condition such as `n > 0`, and few enough to spend on every test.
const TRIES: usize = 30;

/// Why a test has no form for the child.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Obstacle {
    /// It calls a method that the child has no counterpart of.
    NoCounterpart(MethodId),
    /// No object of the child fits in it.
    ChildDoesNotFit,
    /// It makes a call that has no contract in the child, or that the specification has no answer
    /// for.
    Undefined,
}

/// The test on the child, with the verdict that it has there.
pub(crate) fn transfer(
    model: &Model,
    diff: &Diff,
    test: &FormulaTest,
    picker: &mut Picker,
) -> Result<FormulaTest, Obstacle> {
    let formula = formula_on_child(model, diff, test, picker)?;
    let expected = verdict(model, &formula).ok_or(Obstacle::Undefined)?;
    let mut transferred = FormulaTest::new(formula, expected, test.names.clone());
    transferred.annotations = test.annotations.clone();
    Ok(transferred)
}

/// The formula of a test on the child, whether or not it has a verdict there. If an object is
/// passed where the child's type does not fit, all the objects that are passed stay the parent's.
pub(crate) fn formula_on_child(
    model: &Model,
    diff: &Diff,
    test: &FormulaTest,
    picker: &mut Picker,
) -> Result<Formula<Event>, Obstacle> {
    let all_moved = Translator::new(model, diff, FxHashSet::default()).formula(test, picker);
    if !matches!(all_moved, Err(Obstacle::ChildDoesNotFit)) {
        return all_moved;
    }
    // The first object of a call is its receiver.
    let passed = test.calls().flat_map(|call| call.objects().skip(1)).collect();
    Translator::new(model, diff, passed).formula(test, picker)
}

/// The truth of a formula, unless it is unknown or no test may make one of its calls.
pub(crate) fn verdict(model: &Model, formula: &Formula<Event>) -> Option<bool> {
    let start = model.engine().start().ok()?;
    if !is_admissible(model, start.clone(), formula) {
        return None;
    }
    model.holds_in_some(start, formula).ok()
}

/// May a test make each call of a formula, in every state that can come before the call?
fn is_admissible(model: &Model, mut states: Vec<State>, formula: &Formula<Event>) -> bool {
    for call in formula.events.iter().flat_map(Event::calls) {
        let mut states_after = FxHashSet::default();
        for state in &states {
            let Ok(outcome) = model.perform(state, call) else { return false };
            if !outcome.admissible {
                return false;
            }
            states_after.extend(outcome.firings.into_iter().map(|firing| firing.state));
        }
        states = states_after.into_iter().collect();
    }
    formula.branches().iter().all(|branch| deep(|| is_admissible(model, states.clone(), branch)))
}

/// Translates the calls of one test, in their order.
struct Translator<'a> {
    model: &'a Model<'a>,
    diff: &'a Diff,
    /// The objects that stay of the parent's class.
    staying: FxHashSet<ObjectId>,
    /// The one object of the parent and that of the child, if both are `Object` modules.
    singletons: Option<(ObjectId, ObjectId)>,
    /// The class that each object so far has in the translated test.
    classes: FxHashMap<ObjectId, ClassId>,
    has_called_child: bool,
}

impl<'a> Translator<'a> {
    fn new(model: &'a Model<'a>, diff: &'a Diff, staying: FxHashSet<ObjectId>) -> Self {
        let spec = model.spec;
        let singletons = singleton_of(spec, diff.parent).zip(singleton_of(spec, diff.child));
        let classes =
            spec.objects.ids().map(|object| (object, spec.objects[object].class)).collect();
        Translator { model, diff, staying, singletons, classes, has_called_child: false }
    }

    fn formula(
        mut self,
        test: &FormulaTest,
        picker: &mut Picker,
    ) -> Result<Formula<Event>, Obstacle> {
        let mut translate = |call: &Call| self.call(call, picker);
        let formula =
            test.formula.try_map(&mut |event| Synchronisation::try_map(event, &mut translate))?;
        if self.has_called_child { Ok(formula) } else { Err(Obstacle::ChildDoesNotFit) }
    }

    fn call(&mut self, original: &Call, picker: &mut Picker) -> Result<Call, Obstacle> {
        let spec = self.model.spec;
        let mut call = self.with_child_singleton(original);
        let creates = spec.methods[call.method].kind == MethodKind::Creation;
        let is_on_child = if creates {
            !self.staying.contains(&call.object)
        } else {
            self.classes.get(&call.object) == Some(&self.diff.child)
        };
        if is_on_child && spec.methods[call.method].class == self.diff.parent {
            let counterpart = self.diff.counterpart(call.method);
            call.method = counterpart.ok_or(Obstacle::NoCounterpart(call.method))?;
            self.has_called_child = true;
        }

        let method = &spec.methods[call.method];
        if creates {
            self.classes.insert(call.object, method.class);
        }
        if call.arguments.len() < method.parameters.len()
            && self.diff.creations.iter().any(|creation| creation.child == call.method)
        {
            call = with_further_arguments(self.model, &call, picker).ok_or(Obstacle::Undefined)?;
        }

        // Each object that is passed must still be of the type that its parameter declares.
        for (&sort, value) in method.parameters.iter().zip(&call.arguments) {
            for (object, declared) in spec.objects_in(sort, value) {
                let class = *self.classes.entry(object).or_insert(declared);
                if !spec.is_subsort(spec.classes[class].sort, spec.classes[declared].sort) {
                    return Err(Obstacle::ChildDoesNotFit);
                }
            }
        }
        Ok(call)
    }

    /// The call with the child's one object wherever it had the parent's.
    fn with_child_singleton(&self, call: &Call) -> Call {
        let mut rename = |object| match self.singletons {
            Some((of_parent, of_child)) if object == of_parent => of_child,
            _ => object,
        };
        Call { object: rename(call.object), ..call.map(|_, value| value.map_objects(&mut rename)) }
    }
}

/// The one object of a class that is an `Object` module.
fn singleton_of(spec: &Spec, class: ClassId) -> Option<ObjectId> {
    if !spec.classes[class].singleton {
        return None;
    }
    spec.objects.ids().find(|&object| spec.objects[object].class == class)
}

/// A creation of the child, with values for the parameters that the parent's creation lacks. They
/// are values that it accepts, if any such are found.
fn with_further_arguments(model: &Model, call: &Call, picker: &mut Picker) -> Option<Call> {
    let further_sorts = &model.spec.methods[call.method].parameters[call.arguments.len()..];
    let start = model.engine().start().ok()?.into_iter().next()?;
    let mut completed = call.clone();
    for _ in 0..TRIES {
        let further = further_sorts.iter().map(|&sort| picker.value(model, sort, 1, &[]));
        let further = further.collect::<Option<Vec<Value>>>()?;
        completed.arguments = [&call.arguments[..], &further].concat();
        let outcome = model.perform(&start, &completed).ok()?;
        if outcome.admissible && !outcome.firings.is_empty() {
            break;
        }
    }
    Some(completed)
}
