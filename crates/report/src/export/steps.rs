//! Rehearsed calls as the steps of exported tests.
//!
//! A test cannot follow the program as the oracle does. Where the specification leaves a choice, it asserts the
//! allowed set and goes on only if the choice was the planned one. Where that set cannot be written out, it ends.

use pertinent_binding::source::Expression;
use pertinent_binding::{Binding, Crossing, Source};
use pertinent_oracle::Rehearsed;
use pertinent_semantics::{Call, Model, Test, is_anonymous};
use pertinent_spec::{ClassId, MethodKind, ObjectId, Role, Value};
use rustc_hash::FxHashSet;

use super::{Case, Step, equations, names, stubs};

/// Allowed results that are written out.
const LISTED: usize = 64;

/// One run of a test on new objects.
pub struct Run<'t> {
    pub test: &'t Test,
    pub calls: Vec<Rehearsed>,
    /// What the test and the real program asked of stubs, in order.
    pub stub_calls: Vec<Call<Option<Value>>>,
}

struct Writer<'b> {
    model: &'b Model<'b>,
    binding: &'b Binding,
    source: Source<'b>,
    /// The objects and captured values that have variables.
    held: Vec<(ObjectId, ClassId)>,
    steps: Vec<Step<'b>>,
}

/// Some runs as exported tests.
pub struct Cases<'b> {
    pub cases: Vec<Case<'b>>,
    /// How many of them end early.
    pub cut_short: usize,
    /// For each run, how many of its first calls are made and checked whatever the program chooses.
    pub sure_calls: Vec<usize>,
}

pub fn cases<'b>(model: &'b Model<'b>, binding: &'b Binding, runs: &[Run]) -> Cases<'b> {
    let (spec, mut taken, mut cases, mut cut_short) =
        (model.spec, FxHashSet::default(), Vec::new(), 0);
    let mut sure_calls = vec![0; runs.len()];
    for (run, sure_calls) in runs.iter().zip(&mut sure_calls) {
        if run.calls.is_empty() && run.test.instance().is_none() {
            continue;
        }
        let mut source = Source::new(spec, binding);
        let setup =
            binding.before.iter().filter_map(|statement| source.statement(statement)).collect();
        let mut writer = Writer { model, binding, source, held: Vec::new(), steps: Vec::new() };
        let written = match &run.test.instance() {
            Some(instance) => {
                let (source, steps, objects) =
                    (&mut writer.source, &mut writer.steps, spec.objects.count() as u32);
                equations::Writer { model, binding, source, steps, objects }.add(instance)
            }
            None => writer.add_all(run, sure_calls),
        };
        if let Err(why) = written {
            writer
                .steps
                .push(Step::Note(names::one_line(&format!("The rest is left out, since {why}."))));
            cut_short += 1;
        }
        let is_idle =
            |step: &Step| matches!(step, Step::StopUnless { .. } | Step::StopIfAmong { .. });
        writer.steps.truncate(
            writer.steps.iter().rposition(|step| !is_idle(step)).map_or(0, |last| last + 1),
        );
        let teardown = binding
            .after
            .iter()
            .filter_map(|statement| writer.source.statement(statement))
            .collect();
        let real = run
            .calls
            .iter()
            .map(|made| made.call.method)
            .filter(|method| !binding.methods[method].stubbed);
        let class = real.map(|method| spec.methods[method].class).max().or(run
            .test
            .instance()
            .as_ref()
            .map(|instance| instance.class));
        let (class, about) = (
            class.map_or("", |class| &spec.classes[class].name),
            names::about(spec, run.test, &run.calls),
        );
        let (name, steps) = (names::name(&about, class, &mut taken), writer.steps);
        cases.push(Case { name, class: class.to_owned(), about, setup, steps, teardown });
    }
    Cases { cases, cut_short, sure_calls }
}

impl<'b> Writer<'b> {
    /// It counts the calls up to the first choice that may end the test.
    fn add_all(&mut self, run: &Run, sure_calls: &mut usize) -> Result<(), String> {
        let mut is_sure = true;
        for made in &run.calls {
            let earlier_steps = self.steps.len();
            self.add(made, &run.stub_calls)?;
            *sure_calls += usize::from(is_sure);
            is_sure &= !self.steps[earlier_steps..]
                .iter()
                .any(|step| matches!(step, Step::StopUnless { .. }));
        }
        Ok(())
    }

    /// An error says why the test cannot go on.
    fn add(&mut self, made: &Rehearsed, stub_calls: &[Call<Option<Value>>]) -> Result<(), String> {
        let (spec, allowed, id) = (self.model.spec, &made.allowed, made.call.method);
        let (bound, method, name) =
            (&self.binding.methods[&id], &spec.methods[id], spec.method_name(id));
        if !allowed.complete {
            return Err(format!("`{name}` has more allowed results than can be listed"));
        }
        let Some(results) = &made.results else {
            let mut exceptions: Vec<String> = allowed
                .refusals
                .iter()
                .filter_map(|&refusal| spec.axioms[refusal].raises.clone())
                .collect();
            exceptions.extend(bound.exceptions.iter().filter(|_| allowed.as_listed).cloned());
            exceptions.sort();
            exceptions.dedup();
            let sentinels = if allowed.as_listed { bound.sentinels.clone() } else { Vec::new() };
            if !bound.stubbed {
                self.steps.push(Step::Refuse {
                    call: self.source.call(&made.call),
                    exceptions,
                    sentinels,
                });
            }
            return Ok(());
        };
        if !allowed.refusing.is_empty() {
            return Err(format!("`{name}` may succeed or be refused here"));
        }
        let call = self.source.call(&made.call);
        if method.kind == MethodKind::Creation {
            let name = self.source.name(made.call.object, None);
            self.held.push((made.call.object, method.class));
            self.steps.push(
                match self.binding.stubs.iter().find(|stub| stub.class == method.class) {
                    Some(stub) => {
                        let rows = stubs::rows(
                            self.model,
                            self.binding,
                            &mut self.source,
                            stub,
                            made.call.object,
                            stub_calls,
                        );
                        Step::Stub { name, stub, rows }
                    }
                    None => Step::Keep { name, value: call },
                },
            );
        } else if results.is_empty() {
            self.steps.push(Step::Run(call));
        } else {
            return self.expect(made, call, results).map_err(|why| format!("`{name}` {why}"));
        }
        Ok(())
    }

    fn expect(
        &mut self,
        made: &Rehearsed,
        call: Expression<'b>,
        results: &[Value],
    ) -> Result<(), &'static str> {
        let (spec, id) = (self.model.spec, made.call.method);
        let is_open = |at: &usize| made.call.arguments[*at].is_none();
        let open = || (0..made.call.arguments.len()).filter(is_open);
        let mut allowed: Vec<Vec<Value>> = made
            .allowed
            .firings
            .iter()
            .map(|firing| open().map(|at| firing.arguments[at].clone()).collect())
            .collect();
        allowed.sort();
        allowed.dedup();
        let mut new: Vec<(ObjectId, ClassId)> = Vec::new();
        for object in open()
            .zip(results)
            .flat_map(|(at, value)| spec.objects_in(spec.methods[id].parameters[at], value))
        {
            new.extend(
                (self.source.known(object.0).is_none() && !new.contains(&object)).then_some(object),
            );
        }
        if !new.is_empty() {
            return self.capture(made, call, results, &new, &allowed);
        }
        if allowed.len() > LISTED
            || allowed
                .iter()
                .flatten()
                .flat_map(Value::objects)
                .any(|object| self.source.known(object).is_none())
        {
            return Err("has more allowed results than can be listed");
        }
        let allowed: Vec<_> =
            allowed.iter().filter_map(|results| self.source.results(id, results)).collect();
        if allowed.len() == 1 {
            self.steps.push(Step::Expect { actual: call, allowed });
            return Ok(());
        }
        let name = self.source.variable("result");
        let actual = Expression { source: name.clone(), form: call.form, method: None };
        self.steps.extend([
            Step::Keep { name, value: call },
            Step::Expect { actual: actual.clone(), allowed },
        ]);
        self.steps.extend(
            self.source.results(id, results).map(|value| Step::StopUnless { actual, value }),
        );
        Ok(())
    }

    /// The steps for results that hold `new` objects or values.
    fn capture(
        &mut self,
        made: &Rehearsed,
        call: Expression<'b>,
        results: &[Value],
        new: &[(ObjectId, ClassId)],
        allowed: &[Vec<Value>],
    ) -> Result<(), &'static str> {
        let replaced = |results: &[Value], replace: &dyn Fn(ObjectId) -> ObjectId| -> Vec<Value> {
            results.iter().map(|value| value.map_objects(&mut |object| replace(object))).collect()
        };
        // The allowed results, with the test's name for the one new object that each may hold.
        let named = |object: ObjectId| if is_anonymous(object) { new[0].0 } else { object };
        let mut others: Vec<Vec<Value>> =
            allowed.iter().map(|results| replaced(results, &named)).collect();
        others.retain(|other| new.len() == 1 && other != results);
        let mut reusable = Vec::new();
        for &(known, _) in self.held.iter().filter(|(_, class)| *class == new[0].1) {
            let reused =
                replaced(results, &|object| if object == new[0].0 { known } else { object });
            reusable.extend(others.contains(&reused).then_some(known));
            others.retain(|other| *other != reused);
        }
        let is_unordered = |form: pertinent_binding::Form| {
            matches!(
                form.crossing,
                Crossing::Collection { role: Role::Set | Role::Bag | Role::Map, .. }
            )
        };
        let is_lone = new.len() == 1 && results.iter().flat_map(Value::objects).count() == 1;
        if !others.is_empty()
            || (new.len() > 1 && allowed.len() > 1)
            || (!is_lone && call.form.is_some_and(|form| form.has(&is_unordered)))
        {
            return Err("hands out new values that a test cannot tell apart");
        }
        let captures = self.source.captures(made.call.method, &call, results);
        let mut checks = Vec::new();
        if let [(whole, _), _, ..] = &captures[..] {
            let actual = Expression { source: whole.clone(), form: call.form, method: None };
            checks.push(Step::Expect {
                actual,
                allowed: self.source.results(made.call.method, results).into_iter().collect(),
            });
        }
        for &(object, class) in new {
            let Some((name, kept)) =
                captures.iter().find(|(name, _)| Some(name) == self.source.known(object))
            else {
                continue;
            };
            let value = Expression { source: name.clone(), form: kept.form, method: None };
            let alike = |may_be: bool| -> Vec<String> {
                let held = self
                    .held
                    .iter()
                    .filter(|(other, own)| *own == class && reusable.contains(other) == may_be);
                held.filter_map(|&(other, _)| self.source.known(other).cloned()).collect()
            };
            checks.extend(
                Some(alike(false))
                    .filter(|others| !others.is_empty())
                    .map(|others| Step::Differ { value: value.clone(), others }),
            );
            checks.extend(
                Some(alike(true))
                    .filter(|others| !others.is_empty())
                    .map(|others| Step::StopIfAmong { value, others }),
            );
            self.held.push((object, class));
        }
        self.steps.extend(
            captures.into_iter().map(|(name, value)| Step::Keep { name, value }).chain(checks),
        );
        Ok(())
    }
}
