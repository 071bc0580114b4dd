//! Makes a test of a parent into a test of its child, and evaluates it there.

use pertinent_analysis::{Creation, Diff};
use pertinent_semantics::{Call, Event, FormulaTest, Model, Picker, State};
use pertinent_spec::{ClassId, MethodId, MethodKind, ObjectId, Spec, Synchronisation, Value, deep};
use pertinent_syntax::formula::Formula;
use rustc_hash::{FxHashMap, FxHashSet};

/// Values to try for the further parameters of a child's creation method.
const TRIES: usize = 30;

/// Why a test has no form for the child.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Obstacle {
    /// It calls a method that the child has no counterpart of.
    Lacks(MethodId),
    /// No object of the child fits in it.
    NoPlace,
    /// It makes a call that has no contract in the child, or that the specification has no answer for.
    Undefined,
}

/// The truth of a formula, unless it is unknown or no test may make one of its calls.
pub(crate) fn verdict(model: &Model, formula: &Formula<Event>) -> Option<bool> {
    let start = model.engine().start().ok()?;
    is_admissible(model, start.clone(), formula)
        .then(|| model.holds_in_some(start, formula).ok())?
}

fn is_admissible(model: &Model, mut states: Vec<State>, formula: &Formula<Event>) -> bool {
    for call in formula.events.iter().flat_map(Event::calls) {
        let mut next = FxHashSet::default();
        for state in &states {
            let Some(outcome) =
                model.perform(state, call).ok().filter(|outcome| outcome.admissible)
            else {
                return false;
            };
            next.extend(outcome.firings.into_iter().map(|firing| firing.state));
        }
        states = next.into_iter().collect();
    }
    formula.branches().iter().all(|branch| deep(|| is_admissible(model, states.clone(), branch)))
}

/// The test with the parent's objects made the child's, and with the verdict that it then has. An object that is
/// passed where the child's type does not fit stays the parent's.
pub(crate) fn transfer(
    model: &Model,
    diff: &Diff,
    test: &FormulaTest,
    picker: &mut Picker,
) -> Result<FormulaTest, Obstacle> {
    let formula = on_child(model, diff, test, picker)?;
    let expected = verdict(model, &formula).ok_or(Obstacle::Undefined)?;
    Ok(FormulaTest {
        annotations: test.annotations.clone(),
        ..FormulaTest::new(formula, expected, test.names.clone())
    })
}

/// The formula of [`transfer`], whether or not it has a verdict.
pub(crate) fn on_child(
    model: &Model,
    diff: &Diff,
    test: &FormulaTest,
    picker: &mut Picker,
) -> Result<Formula<Event>, Obstacle> {
    match translated(model, diff, test, &FxHashSet::default(), picker) {
        Err(Obstacle::NoPlace) => {
            let passed = test.calls().flat_map(|call| call.objects().skip(1)).collect();
            translated(model, diff, test, &passed, picker)
        }
        other => other,
    }
}

/// The static object that a class is, if it is an `Object` module.
fn only_object(spec: &Spec, class: ClassId) -> Option<ObjectId> {
    spec.objects
        .ids()
        .find(|&object| spec.objects[object].class == class && spec.classes[class].singleton)
}

fn translated(
    model: &Model,
    diff: &Diff,
    test: &FormulaTest,
    staying: &FxHashSet<ObjectId>,
    picker: &mut Picker,
) -> Result<Formula<Event>, Obstacle> {
    let spec = model.spec;
    let mut classes: FxHashMap<ObjectId, ClassId> =
        spec.objects.ids().map(|own| (own, spec.objects[own].class)).collect();
    let only = only_object(spec, diff.parent).zip(only_object(spec, diff.child));
    let mut rename = |object| only.filter(|&(old, _)| old == object).map_or(object, |(_, new)| new);
    let mut calls_child = false;
    let mut translate =
        |call: &Call| {
            let mut call = Call {
                object: rename(call.object),
                ..call.map(|_, value| value.map_objects(&mut rename))
            };
            let own = &spec.methods[call.method];
            let creates = own.kind == MethodKind::Creation;
            let moves = if creates {
                !staying.contains(&call.object)
            } else {
                classes.get(&call.object) == Some(&diff.child)
            };
            if own.class == diff.parent && moves {
                call.method = diff.counterpart(call.method).ok_or(Obstacle::Lacks(call.method))?;
                calls_child = true;
            }
            let method = &spec.methods[call.method];
            if creates {
                classes.insert(call.object, method.class);
            }
            if let Some(creation) = diff.creations.iter().find(|own| {
                own.child == call.method && call.arguments.len() < method.parameters.len()
            }) {
                call.arguments =
                    completed(model, creation, &call, picker).ok_or(Obstacle::Undefined)?;
            }
            for (object, declared) in method
                .parameters
                .iter()
                .zip(&call.arguments)
                .flat_map(|(&sort, value)| spec.objects_in(sort, value))
            {
                let class = *classes.entry(object).or_insert(declared);
                if !spec.is_subsort(spec.classes[class].sort, spec.classes[declared].sort) {
                    return Err(Obstacle::NoPlace);
                }
            }
            Ok(call)
        };
    let formula =
        test.formula.try_map(&mut |event| Synchronisation::try_map(event, &mut translate))?;
    if calls_child { Ok(formula) } else { Err(Obstacle::NoPlace) }
}

/// The arguments of a creation, with values for the child's further parameters that it accepts if any are found.
fn completed(
    model: &Model,
    creation: &Creation,
    call: &Call,
    picker: &mut Picker,
) -> Option<Vec<Value>> {
    let further = &model.spec.methods[creation.child].parameters[call.arguments.len()..];
    let (start, mut last) = (model.engine().start().ok()?.into_iter().next()?, None);
    for _ in 0..TRIES {
        let values = further
            .iter()
            .map(|&sort| picker.value(model, sort, 1, &[]))
            .collect::<Option<Vec<Value>>>()?;
        let full = Call { arguments: [&call.arguments[..], &values].concat(), ..*call };
        let outcome = model.perform(&start, &full).ok()?;
        last = Some(full.arguments);
        if outcome.admissible && !outcome.firings.is_empty() {
            break;
        }
    }
    last
}
