//! Uniformity: picks one test for a subdomain, and with boundaries one more beside each of its comparisons.
//!
//! The concrete step replays each test, to confirm that it lies in the subdomain and to give its verdict.

use std::hash::BuildHasher;

use pertinent_semantics::symbolic::{Store, Sym};
use pertinent_semantics::{Call, FormulaTest, Namer, Picker, State, is_anonymous};
use pertinent_spec::{ObjectId, Synchronisation, Value};
use pertinent_syntax::formula::{Formula, Then};
use pertinent_syntax::suite::Annotation;
use rustc_hash::FxBuildHasher;

use super::Context;
use super::decompose::{Choice, Label, World, choices, identity};
use super::describe;
use super::form::{Action, Form};
use super::problem::class_of;

/// Sets of values to try for one world.
const TRIES: usize = 3;

/// A subdomain with all that is needed to make its tests.
pub(super) struct Subdomain<'a> {
    pub form: &'a Form,
    pub text: &'a str,
    pub label: &'a Label,
    pub preamble: &'a [Call<Sym>],
    pub worlds: &'a [World],
}

impl Context<'_> {
    /// The tests of a subdomain. There are none if no values were found that the concrete step confirms.
    pub(super) fn instantiate(&self, subdomain: &Subdomain) -> Vec<FormulaTest> {
        let (spec, Subdomain { form, label, preamble, worlds, .. }) = (self.model.spec, subdomain);
        // The same choices get the same values in any form, so that minimising can tell that tests overlap.
        let mut picker =
            Picker::new(self.seed, FxBuildHasher.hash_one(describe::path(spec, label)));
        let first = picker.below(worlds.len());
        let rotated = || worlds.iter().cycle().skip(first).take(worlds.len());
        let Some(test) =
            rotated().find_map(|world| self.test_in(subdomain, world, &world.store, &mut picker))
        else {
            return Vec::new();
        };
        let annotated = |test: FormulaTest, boundary: Option<String>| {
            let mut annotations = vec![
                Annotation::Form(subdomain.text.to_owned()),
                Annotation::Path(describe::path(spec, label)),
                Annotation::Subdomain(describe::subdomain(spec, form, preamble, worlds)),
            ];
            annotations.extend(boundary.map(Annotation::Boundary));
            annotations.retain(|annotation| !annotation.value().is_empty());
            FormulaTest { annotations, ..test }
        };
        let mut tests = vec![annotated(test, None)];
        let mut done = Vec::new();
        for world in worlds.iter().filter(|_| self.boundaries) {
            for fact in world.store.facts.iter().flatten() {
                for difference in fact.nearest() {
                    let boundary =
                        describe::boundary(spec, form, preamble, world, fact, difference);
                    if !done.contains(&boundary)
                        && let Some(store) = world.store.beside(fact, difference)
                        && let Some(test) = self.test_in(subdomain, world, &store, &mut picker)
                    {
                        done.push(boundary.clone());
                        if tests.iter().all(|other| other.formula != test.formula) {
                            tests.push(annotated(test, Some(boundary)));
                        }
                    }
                }
            }
        }
        tests
    }

    fn test_in(
        &self,
        subdomain: &Subdomain,
        world: &World,
        store: &Store,
        picker: &mut Picker,
    ) -> Option<FormulaTest> {
        (0..TRIES).find_map(|_| {
            picker.forget();
            let (form, spec) = (subdomain.form, self.model.spec);
            let mut namer = Namer {
                names: form.variables.iter().map(|variable| variable.name.clone()).collect(),
            };
            let (preamble, calls) = self.ground(subdomain, world, store, picker, &mut namer)?;
            let (happened, determined) = self.replay(subdomain, &preamble, &calls)?;
            let mut formula = form
                .formula
                .try_map(&mut |&step| calls[step].clone().map(Synchronisation::Call).ok_or(()))
                .ok()?;
            formula.events.splice(0..0, preamble.into_iter().map(Synchronisation::Call));
            let expected = if determined {
                truth(&form.formula, &happened)
            } else {
                self.model.satisfies(&formula).ok()?
            };
            if namer.names.len() == form.variables.len() {
                let last = form
                    .variables
                    .iter()
                    .rposition(|variable| class_of(spec, variable.sort).is_some());
                namer.names.truncate(last.map_or(0, |last| last + 1));
            }
            Some(FormulaTest::new(formula, expected, namer.names))
        })
    }

    /// The calls of the preamble, and the call of each step. Opaque values get their names from `namer`.
    fn ground(
        &self,
        subdomain: &Subdomain,
        world: &World,
        store: &Store,
        picker: &mut Picker,
        namer: &mut Namer,
    ) -> Option<(Vec<Call>, Vec<Option<Call>>)> {
        let (model, spec, form) = (self.model, self.model.spec, subdomain.form);
        let wanted: Vec<Sym> = subdomain
            .preamble
            .iter()
            .flat_map(|call| &call.arguments)
            .chain(world.bindings.iter().flatten())
            .cloned()
            .collect();
        let objects: Vec<_> =
            world.start.objects().filter(|&(object, _)| !is_anonymous(object)).collect();
        let states = || world.states.iter().flatten().chain([&world.start]);
        let mut named: Vec<(ObjectId, ObjectId)> = Vec::new();
        let mut name = |object: ObjectId| {
            let class = states()
                .find_map(|state| state.class_of(object))
                .filter(|&class| spec.classes[class].opaque);
            let known = named.iter().find(|&&(own, _)| own == object).map(|&(_, name)| name);
            let name = known.or_else(|| Some(namer.name(spec, class?))).unwrap_or(object);
            named.push((object, name));
            name
        };
        let mut values = store
            .ground(model, &wanted, picker, &objects)?
            .into_iter()
            .map(|value| value.map_objects(&mut name));
        let preamble: Vec<Call> = subdomain
            .preamble
            .iter()
            .map(|call| Call {
                object: call.object,
                method: call.method,
                arguments: values.by_ref().take(call.arguments.len()).collect(),
            })
            .collect();
        let mut bindings = Vec::new();
        for (at, (variable, bound)) in form.variables.iter().zip(&world.bindings).enumerate() {
            let solved = bound
                .as_ref()
                .and_then(|_| values.next())
                .filter(|value| !matches!(value, Value::Object(object) if is_anonymous(*object)));
            let object = class_of(spec, variable.sort).map(|_| Value::Object(identity(spec, at)));
            let free = || {
                if variable.declared {
                    None
                } else {
                    picker.value(model, variable.sort, 2, &objects)
                }
            };
            bindings.push(solved.or(object).or_else(free));
        }
        let call = |action: &Action| {
            let Action::Event { request, .. } = action else { return Some(None) };
            let mut engine = model.engine();
            let object: ObjectId =
                *engine.evaluate(&request.receiver, &bindings).ok()?.objects().first()?;
            let arguments = request
                .arguments
                .iter()
                .map(|term| engine.evaluate(term, &bindings).ok())
                .collect::<Option<_>>()?;
            Some(Some(Call { object, method: request.method, arguments }))
        };
        let calls = form.steps.iter().map(|step| call(&step.action)).collect::<Option<Vec<_>>>()?;
        let is_nameable = preamble
            .iter()
            .chain(calls.iter().flatten())
            .all(|call| !call.objects().any(is_anonymous));
        is_nameable.then_some((preamble, calls))
    }

    /// Whether each step happens and whether nothing else could, provided that the calls make the subdomain's choices.
    fn replay(
        &self,
        subdomain: &Subdomain,
        preamble: &[Call],
        calls: &[Option<Call>],
    ) -> Option<(Vec<bool>, bool)> {
        let (model, spec) = (self.model, self.model.spec);
        let (mut start, mut determined) = (self.start.clone(), self.start.len() == 1);
        for call in preamble {
            let outcomes = start
                .iter()
                .map(|state| model.perform(state, call).ok())
                .collect::<Option<Vec<_>>>()?;
            start = outcomes
                .into_iter()
                .flat_map(|outcome| outcome.firings)
                .map(|firing| firing.state)
                .take(64)
                .collect();
            determined &= start.len() == 1;
        }
        let mut expected =
            subdomain.label.chunk_by(|_, next| !matches!(next, Choice::Event { .. })).peekable();
        let mut after: Vec<Vec<State>> = Vec::new();
        for (at, (step, call)) in subdomain.form.steps.iter().zip(calls).enumerate() {
            let before = step.after.map_or(&start, |step| &after[step]);
            let Some(call) = call.as_ref().filter(|_| !before.is_empty()) else {
                after.push(before.clone());
                continue;
            };
            let wanted = expected
                .next_if(|choices| matches!(choices[0], Choice::Event { step, .. } if step == at));
            let (mut next, mut confirmed) = (Vec::new(), false);
            for state in before {
                let method = state
                    .class_of(call.object)
                    .and_then(|class| spec.dispatch(class, call.method))
                    .unwrap_or(call.method);
                let outcome = model
                    .perform_unfolding(state, call, self.unfolding)
                    .ok()
                    .filter(|outcome| outcome.admissible)?;
                let agrees = |fired| {
                    wanted.map_or(Option::is_some(&fired), |wanted| {
                        choices(spec, at, method, &outcome, fired) == wanted
                    })
                };
                determined &= outcome.complete && outcome.firings.len() <= 1;
                confirmed |= outcome.complete && outcome.firings.is_empty() && agrees(None);
                next.extend(
                    outcome
                        .firings
                        .iter()
                        .filter(|firing| agrees(Some(&firing.fired[..])))
                        .map(|firing| firing.state.clone())
                        .take(64),
                );
            }
            (confirmed || !next.is_empty()).then(|| after.push(next))?;
        }
        (!start.is_empty())
            .then(|| (after.iter().map(|states| !states.is_empty()).collect(), determined))
    }
}

/// The truth of a formula whose events can each go only one way.
fn truth(formula: &Formula<usize>, happened: &[bool]) -> bool {
    formula.events.iter().all(|&step| happened[step])
        && match &formula.then {
            Then::True => true,
            Then::Not(inner) => !truth(inner, happened),
            Then::And(branches) => branches.iter().all(|branch| truth(branch, happened)),
        }
}
