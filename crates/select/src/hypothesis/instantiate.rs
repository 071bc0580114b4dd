//! Uniformity: picks one test for a subdomain, and with boundaries one more beside each of its
//! comparisons.
//!
//! A *form* is a formula whose events, its *steps*, have variables for arguments. A subdomain of it
//! has some *worlds*, each of which is one symbolic path, and a *preamble* of calls that build its
//! objects. The concrete step replays each test, to confirm that it lies in the subdomain and to
//! give its verdict.

use std::hash::BuildHasher;

use pertinent_semantics::symbolic::{Store, Sym};
use pertinent_semantics::{Call, FormulaTest, Namer, Picker, State, is_anonymous};
use pertinent_spec::{AxiomId, ClassId, ObjectId, Request, Spec, Synchronisation, Value};
use pertinent_syntax::formula::{Formula, Then};
use pertinent_syntax::suite::Annotation;
use rustc_hash::FxBuildHasher;

use super::decompose::{Choice, SubdomainLabel, World, choices, dispatched, identity};
use super::form::Form;
use super::problem::class_of;
use super::{FormContext, describe};

/// How many sets of values are tried for one world. The concrete step nearly always confirms the
/// first, and a subdomain may have other worlds to try.
const TRIES: usize = 3;
/// The most states that are followed from a call during a replay. One is enough to confirm a test.
const MAX_STATES: usize = 64;
/// The size of a value for a variable that no event which is reached has constrained.
const FREE_VALUE_SIZE: usize = 2;

/// A subdomain with all that is needed to make its tests.
pub(super) struct Subdomain<'a> {
    pub form: &'a Form,
    /// The form as text.
    pub text: &'a str,
    pub label: &'a SubdomainLabel,
    pub preamble: &'a [Call<Sym>],
    pub worlds: &'a [World],
}

/// The calls of one test.
struct GroundCalls {
    preamble: Vec<Call>,
    /// The call of each step of the form. A `reach` condition has none.
    steps: Vec<Option<Call>>,
}

/// What the concrete step made of a test's calls.
struct Replay {
    /// Whether each step of the form happens.
    happened: Vec<bool>,
    /// Whether no call could have gone another way.
    is_determined: bool,
}

impl FormContext<'_> {
    /// The tests of a subdomain. There are none if no values were found that the concrete step
    /// confirms.
    pub(super) fn instantiate(&self, subdomain: &Subdomain) -> Vec<FormulaTest> {
        let spec = self.model.spec;

        // The same choices get the same values in any form, so that minimising can tell that tests
        // overlap.
        let stream = FxBuildHasher.hash_one(describe::path(spec, subdomain.label));
        let mut picker = Picker::new(self.seed, stream);

        let (earlier, later) = subdomain.worlds.split_at(picker.below(subdomain.worlds.len()));
        let mut worlds = later.iter().chain(earlier);
        let found =
            worlds.find_map(|world| self.test_in(subdomain, world, &world.store, &mut picker));
        let Some(mut test) = found else { return Vec::new() };
        test.annotations = annotations(spec, subdomain, None);

        let mut tests = vec![test];
        if self.boundaries {
            self.add_boundary_tests(subdomain, &mut picker, &mut tests);
        }
        tests
    }

    /// Adds a test for each distinct boundary of the comparisons in the subdomain's worlds.
    fn add_boundary_tests(
        &self,
        subdomain: &Subdomain,
        picker: &mut Picker,
        tests: &mut Vec<FormulaTest>,
    ) {
        let spec = self.model.spec;
        let Subdomain { form, preamble, worlds, .. } = *subdomain;
        let mut tested = Vec::new();
        for world in worlds {
            for fact in world.store.facts.as_deref().unwrap_or_default() {
                for difference in fact.nearest() {
                    let boundary =
                        describe::boundary(spec, form, preamble, world, fact, difference);
                    if tested.contains(&boundary) {
                        continue;
                    }
                    let Some(store) = world.store.beside(fact, difference) else { continue };
                    let Some(mut test) = self.test_in(subdomain, world, &store, picker) else {
                        continue;
                    };

                    tested.push(boundary.clone());
                    if tests.iter().all(|earlier| earlier.formula != test.formula) {
                        test.annotations = annotations(spec, subdomain, Some(boundary));
                        tests.push(test);
                    }
                }
            }
        }
    }

    /// A test in one world, with values that satisfy `store`, which is the world's or a narrower
    /// one.
    fn test_in(
        &self,
        subdomain: &Subdomain,
        world: &World,
        store: &Store,
        picker: &mut Picker,
    ) -> Option<FormulaTest> {
        (0..TRIES).find_map(|_| self.try_values(subdomain, world, store, picker))
    }

    fn try_values(
        &self,
        subdomain: &Subdomain,
        world: &World,
        store: &Store,
        picker: &mut Picker,
    ) -> Option<FormulaTest> {
        let form = subdomain.form;
        picker.forget();

        // An object's identity is the position of its variable, so every variable takes up a name.
        let names = form.variables.iter().map(|variable| variable.name.clone()).collect();
        let mut namer = Namer { names };
        let calls = self.ground(subdomain, world, store, picker, &mut namer)?;
        let replay = self.replay(subdomain, &calls)?;

        let mut event_of =
            |&step: &usize| calls.steps[step].clone().map(Synchronisation::Call).ok_or(());
        let mut formula = form.formula.try_map(&mut event_of).ok()?;
        formula.events.splice(0..0, calls.preamble.into_iter().map(Synchronisation::Call));
        let expected = if replay.is_determined {
            truth(&form.formula, &replay.happened)
        } else {
            self.model.satisfies(&formula).ok()?
        };

        // The names after the last object are not needed, unless opaque values have followed them.
        if namer.names.len() == form.variables.len() {
            let mut variables = form.variables.iter();
            let last_object =
                variables.rposition(|used| class_of(self.model.spec, used.sort).is_some());
            namer.names.truncate(last_object.map_or(0, |last| last + 1));
        }
        Some(FormulaTest::new(formula, expected, namer.names))
    }

    /// Picks values that satisfy `store`, and makes the calls with them. Opaque values get their
    /// names from `namer`.
    fn ground(
        &self,
        subdomain: &Subdomain,
        world: &World,
        store: &Store,
        picker: &mut Picker,
        namer: &mut Namer,
    ) -> Option<GroundCalls> {
        let spec = self.model.spec;
        let objects: Vec<_> = world.start.objects().filter(|&(id, _)| !is_anonymous(id)).collect();

        // The values come in this order: the preamble's arguments, and then the bound variables.
        let arguments = subdomain.preamble.iter().flat_map(|call| &call.arguments);
        let wanted: Vec<Sym> = arguments.chain(world.bindings.iter().flatten()).cloned().collect();
        let values = store.ground(self.model, &wanted, picker, &objects)?;
        let mut values = name_opaque_values(spec, world, values, namer).into_iter();

        let mut preamble = Vec::new();
        for call in subdomain.preamble {
            let arguments = values.by_ref().take(call.arguments.len()).collect();
            preamble.push(Call { object: call.object, method: call.method, arguments });
        }

        let mut bindings = Vec::new();
        for (variable, symbolic) in world.bindings.iter().enumerate() {
            let solved = if symbolic.is_some() { values.next() } else { None };
            bindings.push(self.value_of_variable(
                subdomain.form,
                variable,
                solved,
                &objects,
                picker,
            ));
        }

        let mut steps = Vec::new();
        for step in &subdomain.form.steps {
            steps.push(match step.request() {
                Some(request) => Some(self.ground_call(request, &bindings)?),
                None => None,
            });
        }

        // A test cannot write an object that has no name.
        let calls = preamble.iter().chain(steps.iter().flatten());
        if calls.flat_map(Call::objects).any(is_anonymous) {
            return None;
        }
        Some(GroundCalls { preamble, steps })
    }

    /// The value that a test writes for a variable of its form. `solved` is its value in the world,
    /// if it has one there.
    fn value_of_variable(
        &self,
        form: &Form,
        index: usize,
        solved: Option<Value>,
        objects: &[(ObjectId, ClassId)],
        picker: &mut Picker,
    ) -> Option<Value> {
        let spec = self.model.spec;
        let variable = &form.variables[index];
        match solved {
            // An object that a call hands out is named after its variable.
            Some(Value::Object(object)) if is_anonymous(object) => {}
            Some(value) => return Some(value),
            None => {}
        }
        if class_of(spec, variable.sort).is_some() {
            return Some(Value::Object(identity(spec, index)));
        }
        // A declared variable stands for a token in a `reach` condition, and is in no call.
        if variable.declared {
            return None;
        }
        picker.value(self.model, variable.sort, FREE_VALUE_SIZE, objects)
    }

    fn ground_call(&self, request: &Request, bindings: &[Option<Value>]) -> Option<Call> {
        let mut engine = self.model.engine();
        let object = *engine.evaluate(&request.receiver, bindings).ok()?.objects().first()?;
        let arguments = request.arguments.iter().map(|term| engine.evaluate(term, bindings).ok());
        Some(Call { object, method: request.method, arguments: arguments.collect::<Option<_>>()? })
    }

    /// Makes the calls on the concrete step. Gives `None` unless they can make the subdomain's
    /// choices.
    fn replay(&self, subdomain: &Subdomain, calls: &GroundCalls) -> Option<Replay> {
        let mut is_determined = self.start.len() == 1;
        let mut start = self.start.clone();
        for call in &calls.preamble {
            for state in std::mem::take(&mut start) {
                let outcome = self.model.perform(&state, call).ok()?;
                start.extend(outcome.firings.into_iter().map(|firing| firing.state));
            }
            start.truncate(MAX_STATES);
            is_determined &= start.len() == 1;
        }
        if start.is_empty() {
            return None;
        }

        // The label has a run of choices for each event that is reached, unless it must fire.
        let starts_event = |choice: &Choice| matches!(choice, Choice::Event { .. });
        let mut runs = subdomain.label.chunk_by(|_, next| !starts_event(next)).peekable();

        // The states after each step. There are none if the step does not happen.
        let mut after: Vec<Vec<State>> = Vec::new();
        for (position, (step, call)) in subdomain.form.steps.iter().zip(&calls.steps).enumerate() {
            let before = step.after.map_or(&start, |previous| &after[previous]);
            let states = match call {
                Some(call) if !before.is_empty() => {
                    let wanted = runs.next_if(
                        |run| matches!(run[0], Choice::Event { step, .. } if step == position),
                    );
                    self.replay_step(position, call, before, wanted, &mut is_determined)?
                }
                _ => before.clone(),
            };
            after.push(states);
        }
        let happened = after.iter().map(|states| !states.is_empty()).collect();
        Some(Replay { happened, is_determined })
    }

    /// The states after the call of a step when it makes the `wanted` choices, or with `None` when
    /// it fires in any way. The list is empty if it is refused as wanted, and there is no list if
    /// it cannot go as wanted at all.
    fn replay_step(
        &self,
        step: usize,
        call: &Call,
        before: &[State],
        wanted: Option<&[Choice]>,
        is_determined: &mut bool,
    ) -> Option<Vec<State>> {
        let spec = self.model.spec;
        let mut after = Vec::new();
        let mut is_refused_as_wanted = false;
        for state in before {
            let outcome = self.model.perform_unfolding(state, call, self.unfolding).ok()?;
            if !outcome.admissible {
                return None;
            }
            *is_determined &= outcome.complete && outcome.firings.len() <= 1;

            let method = dispatched(spec, state, call.object, call.method);
            let is_wanted = |fired: Option<&[AxiomId]>| match wanted {
                Some(wanted) => choices(spec, step, method, &outcome, fired) == wanted,
                None => fired.is_some(),
            };
            is_refused_as_wanted |=
                outcome.complete && outcome.firings.is_empty() && is_wanted(None);
            let firings = outcome.firings.iter().filter(|firing| is_wanted(Some(&firing.fired)));
            after.extend(firings.take(MAX_STATES).map(|firing| firing.state.clone()));
        }
        if after.is_empty() && !is_refused_as_wanted { None } else { Some(after) }
    }
}

/// The annotations that say where a test of a subdomain comes from.
fn annotations(spec: &Spec, subdomain: &Subdomain, boundary: Option<String>) -> Vec<Annotation> {
    let Subdomain { form, text, label, preamble, worlds } = *subdomain;
    let mut annotations = vec![
        Annotation::Form(text.to_owned()),
        Annotation::Path(describe::path(spec, label)),
        Annotation::Subdomain(describe::subdomain(spec, form, preamble, worlds)),
    ];
    annotations.extend(boundary.map(Annotation::Boundary));
    annotations.retain(|annotation| !annotation.value().is_empty());
    annotations
}

/// The `values` with a name from `namer` for each distinct value of an opaque sort within them.
fn name_opaque_values(
    spec: &Spec,
    world: &World,
    values: Vec<Value>,
    namer: &mut Namer,
) -> Vec<Value> {
    let mut named: Vec<(ObjectId, ObjectId)> = Vec::new();
    let mut rename = |object: ObjectId| {
        if let Some(&(_, name)) = named.iter().find(|&&(known, _)| known == object) {
            return name;
        }
        let mut states = world.states.iter().flatten().chain([&world.start]);
        match states.find_map(|state| state.class_of(object)) {
            Some(class) if spec.classes[class].opaque => {
                let name = namer.name(spec, class);
                named.push((object, name));
                name
            }
            _ => object,
        }
    };
    values.into_iter().map(|value| value.map_objects(&mut rename)).collect()
}

/// The truth of a formula whose events can each go only one way.
fn truth(formula: &Formula<usize>, happened: &[bool]) -> bool {
    if !formula.events.iter().all(|&step| happened[step]) {
        return false;
    }
    match &formula.then {
        Then::True => true,
        Then::Not(inner) => !truth(inner, happened),
        Then::And(conjuncts) => conjuncts.iter().all(|conjunct| truth(conjunct, happened)),
    }
}
