//! Turns the rehearsed calls of a test of a class into the actions of an exported test.
//!
//! An exported test cannot follow the program's choices as the oracle does. Where the specification
//! leaves a choice, the test asserts that the result is one of those allowed, and goes on only if
//! the result is the planned one. Where the allowed results cannot be written out, the test ends.

use pertinent_binding::source::Expression;
use pertinent_binding::{Binding, CallSpeller, Crossing, ValueForm};
use pertinent_oracle::{OpenCall, RehearsedCall, results_of};
use pertinent_semantics::{Model, is_anonymous};
use pertinent_spec::{ClassId, MethodId, MethodKind, ObjectId, SortRole, Value};

use super::{RehearsedRun, TestAction, stubs};

/// How many allowed results one assertion may list. A longer list could not be read.
const MOST_LISTED_RESULTS: usize = 64;

const TOO_MANY_RESULTS: &str = "has more allowed results than can be listed";
const INDISTINCT_RESULTS: &str = "hands out new values that a test cannot tell apart";

/// An object or a captured value, with its class.
type TypedObject = (ObjectId, ClassId);

/// Adds the actions for one run. An error from a method says why the test cannot go on.
pub(super) struct CallWriter<'w, 'b> {
    model: &'b Model<'b>,
    binding: &'b Binding,
    source: &'w mut CallSpeller<'b>,
    actions: &'w mut Vec<TestAction<'b>>,
    /// The objects and the captured values that the test has variables for.
    held: Vec<TypedObject>,
}

impl<'w, 'b> CallWriter<'w, 'b> {
    pub fn new(
        model: &'b Model<'b>,
        binding: &'b Binding,
        source: &'w mut CallSpeller<'b>,
        actions: &'w mut Vec<TestAction<'b>>,
    ) -> Self {
        CallWriter { model, binding, source, actions, held: Vec::new() }
    }

    /// Adds the actions for all the calls of a run. `sure_calls` counts the calls up to and
    /// including the first whose result may end the test.
    pub fn write(mut self, run: &RehearsedRun, sure_calls: &mut usize) -> Result<(), String> {
        let mut may_have_stopped = false;
        for rehearsed in &run.calls {
            let first_new_action = self.actions.len();
            self.write_call(rehearsed, &run.stub_calls).map_err(|problem| {
                format!("`{}` {problem}", self.model.spec.method_name(rehearsed.call.method))
            })?;

            if !may_have_stopped {
                *sure_calls += 1;
                let mut new_actions = self.actions[first_new_action..].iter();
                may_have_stopped =
                    new_actions.any(|action| matches!(action, TestAction::StopUnless { .. }));
            }
        }
        Ok(())
    }

    fn write_call(
        &mut self,
        rehearsed: &RehearsedCall,
        stub_calls: &[OpenCall],
    ) -> Result<(), &'static str> {
        if !rehearsed.allowed.complete {
            return Err(TOO_MANY_RESULTS);
        }
        let Some(results) = &rehearsed.results else {
            self.write_refusal(rehearsed);
            return Ok(());
        };
        if !rehearsed.allowed.refusing.is_empty() {
            return Err("may succeed or be refused here");
        }

        let call = self.source.call(&rehearsed.call);
        if self.model.spec.methods[rehearsed.call.method].kind == MethodKind::Creation {
            self.write_creation(&rehearsed.call, call, stub_calls);
        } else if results.is_empty() {
            self.actions.push(TestAction::Run(call));
        } else {
            self.write_results(rehearsed, call, results)?;
        }
        Ok(())
    }

    fn write_refusal(&mut self, RehearsedCall { call, allowed, .. }: &RehearsedCall) {
        // A stub's refusal says nothing about the program.
        let bound = &self.binding.methods[&call.method];
        if bound.stubbed {
            return;
        }

        let refusals = allowed.refusals.iter().map(|&refusal| &self.model.spec.axioms[refusal]);
        let mut exceptions: Vec<String> =
            refusals.filter_map(|refusal| refusal.raises.clone()).collect();
        let mut sentinels = Vec::new();
        if allowed.as_listed {
            exceptions.extend_from_slice(&bound.exceptions);
            sentinels.extend_from_slice(&bound.sentinels);
        }
        exceptions.sort();
        exceptions.dedup();

        let call = self.source.call(call);
        self.actions.push(TestAction::Refuse { call, exceptions, sentinels });
    }

    /// Declares a variable for a new object, or for a stub if the object's class has no code.
    fn write_creation(&mut self, call: &OpenCall, spelt: Expression<'b>, stub_calls: &[OpenCall]) {
        let class = self.model.spec.methods[call.method].class;
        let name = self.source.name(call.object, None);
        self.held.push((call.object, class));

        let Some(stub) = self.binding.stubs.iter().find(|stub| stub.class == class) else {
            self.actions.push(TestAction::Keep { name, value: spelt });
            return;
        };
        let rows =
            stubs::rows(self.model, self.binding, self.source, stub, call.object, stub_calls);
        self.actions.push(TestAction::Stub { name, stub, rows });
    }

    /// Checks the results of a call, for which the test has `planned` some values.
    fn write_results(
        &mut self,
        rehearsed: &RehearsedCall,
        call: Expression<'b>,
        planned: &[Value],
    ) -> Result<(), &'static str> {
        let method = rehearsed.call.method;
        let firings = rehearsed.allowed.firings.iter();
        let mut allowed: Vec<Vec<Value>> =
            firings.map(|firing| results_of(&rehearsed.call, &firing.arguments)).collect();
        allowed.sort();
        allowed.dedup();

        let new_objects = self.new_objects_in(&rehearsed.call, planned);
        if !new_objects.is_empty() {
            let reusable = self.reusable_objects(&new_objects, planned, &allowed)?;
            return self.write_captures(method, call, planned, &new_objects, &reusable);
        }

        let mut allowed_objects = allowed.iter().flatten().flat_map(Value::objects);
        if allowed.len() > MOST_LISTED_RESULTS
            || allowed_objects.any(|object| self.source.known(object).is_none())
        {
            return Err(TOO_MANY_RESULTS);
        }

        let allowed: Vec<_> =
            allowed.iter().filter_map(|results| self.source.results(method, results)).collect();
        if allowed.len() == 1 {
            self.actions.push(TestAction::Expect { actual: call, allowed });
            return Ok(());
        }

        // The program has a choice. Its result is kept, since it is looked at twice.
        let name = self.source.variable("result");
        let variable = Expression { source: name.clone(), form: call.form, method: None };
        self.actions.push(TestAction::Keep { name, value: call });
        self.actions.push(TestAction::Expect { actual: variable.clone(), allowed });
        if let Some(value) = self.source.results(method, planned) {
            self.actions.push(TestAction::StopUnless { actual: variable, value });
        }
        Ok(())
    }

    /// The objects and captured values in a call's results that have no variable yet, each once.
    fn new_objects_in(&self, call: &OpenCall, results: &[Value]) -> Vec<TypedObject> {
        let spec = self.model.spec;
        let parameters = spec.methods[call.method].parameters.iter().zip(&call.arguments);
        let result_sorts = parameters.filter(|(_, input)| input.is_none()).map(|(&sort, _)| sort);

        let mut new_objects = Vec::new();
        for (sort, result) in result_sorts.zip(results) {
            for (object, class) in spec.objects_in(sort, result) {
                if self.source.known(object).is_none() && !new_objects.contains(&(object, class)) {
                    new_objects.push((object, class));
                }
            }
        }
        new_objects
    }

    /// The objects that the test holds, and that the program may give in the place of the new one
    /// in the `planned` results. That is the only choice that a test can allow for in such results.
    fn reusable_objects(
        &self,
        new_objects: &[TypedObject],
        planned: &[Value],
        allowed: &[Vec<Value>],
    ) -> Result<Vec<ObjectId>, &'static str> {
        let &[(new_object, new_class)] = new_objects else {
            return if allowed.len() > 1 { Err(INDISTINCT_RESULTS) } else { Ok(Vec::new()) };
        };

        // In the allowed results, the new object does not have the test's name yet.
        let mut alternatives: Vec<Vec<Value>> = allowed
            .iter()
            .map(|results| with_object_replaced(results, is_anonymous, new_object))
            .filter(|results| results != planned)
            .collect();

        let mut reusable = Vec::new();
        for &(held, _) in self.held.iter().filter(|(_, class)| *class == new_class) {
            let with_held = with_object_replaced(planned, |object| object == new_object, held);
            if alternatives.contains(&with_held) {
                reusable.push(held);
                alternatives.retain(|results| *results != with_held);
            }
        }
        if alternatives.is_empty() { Ok(reusable) } else { Err(INDISTINCT_RESULTS) }
    }

    /// Makes a call, keeps each new object of its results in a variable, and checks the results.
    fn write_captures(
        &mut self,
        method: MethodId,
        call: Expression<'b>,
        planned: &[Value],
        new_objects: &[TypedObject],
        reusable: &[ObjectId],
    ) -> Result<(), &'static str> {
        // An object can be picked out of a set only if it is the only object there.
        let has_one_object = planned.iter().flat_map(Value::objects).count() == 1;
        if !has_one_object && call.form.is_some_and(|form| form.has(&is_unordered)) {
            return Err(INDISTINCT_RESULTS);
        }

        // With several assignments, the first keeps the whole result, whose other parts need a
        // check.
        let assignments = self.source.captures(method, &call, planned);
        let mut checks = Vec::new();
        if assignments.len() > 1 {
            let (whole, _) = &assignments[0];
            checks.push(TestAction::Expect {
                actual: Expression { source: whole.clone(), form: call.form, method: None },
                allowed: Vec::from_iter(self.source.results(method, planned)),
            });
        }

        for &(object, class) in new_objects {
            let name = self.source.known(object);
            let Some((name, value)) =
                assignments.iter().find(|(assigned, _)| Some(assigned) == name)
            else {
                continue;
            };
            let variable = Expression { source: name.clone(), form: value.form, method: None };
            checks.extend(self.newness_checks(variable, class, reusable));
            self.held.push((object, class));
        }

        for (name, value) in assignments {
            self.actions.push(TestAction::Keep { name, value });
        }
        self.actions.extend(checks);
        Ok(())
    }

    /// Checks that a variable holds none of the earlier objects of its class. If it holds one that
    /// is `reusable`, the program is right, but the rest of the test does not apply.
    fn newness_checks(
        &self,
        variable: Expression<'b>,
        class: ClassId,
        reusable: &[ObjectId],
    ) -> Vec<TestAction<'b>> {
        let mut forbidden = Vec::new();
        let mut permitted = Vec::new();
        for (held, _) in self.held.iter().filter(|(_, held_class)| *held_class == class) {
            let Some(name) = self.source.known(*held) else { continue };
            if reusable.contains(held) {
                permitted.push(name.clone());
            } else {
                forbidden.push(name.clone());
            }
        }

        let mut checks = Vec::new();
        if !forbidden.is_empty() {
            checks.push(TestAction::Differ { value: variable.clone(), others: forbidden });
        }
        if !permitted.is_empty() {
            checks.push(TestAction::StopIfAmong { value: variable, others: permitted });
        }
        checks
    }
}

fn with_object_replaced(
    results: &[Value],
    is_replaced: impl Fn(ObjectId) -> bool,
    replacement: ObjectId,
) -> Vec<Value> {
    let mut replace = |object| if is_replaced(object) { replacement } else { object };
    results.iter().map(|result| result.map_objects(&mut replace)).collect()
}

fn is_unordered(form: ValueForm) -> bool {
    matches!(
        form.crossing,
        Crossing::Collection { role: SortRole::Set | SortRole::Bag | SortRole::Map, .. }
    )
}
