//! Tests: ground formulas with their expected truth, as data and as text.

use std::fmt::Write;

use pertinent_spec::{
    ClassId, MethodId, MethodKind, ObjectId, OpenFormula, Shape, Spec, Synchronisation, Value,
};
use pertinent_syntax::formula::{Formula, Then};
use pertinent_syntax::suite::Annotations;
use pertinent_syntax::{Code, Diagnostic};

use crate::instance::Instance;
use crate::{Model, Run};

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Call<V = Value> {
    pub object: ObjectId,
    pub method: MethodId,
    pub arguments: Vec<V>,
}

impl<V> Call<V> {
    /// The same call with each argument, which comes with its position, changed.
    pub fn map<W>(&self, mut f: impl FnMut(usize, &V) -> W) -> Call<W> {
        let arguments =
            self.arguments.iter().enumerate().map(|(at, argument)| f(at, argument)).collect();
        Call { object: self.object, method: self.method, arguments }
    }
}

impl Call {
    /// The call as a formula has it. With `class`, a creation says the class.
    pub fn show(&self, spec: &Spec, names: &[String], class: bool) -> String {
        let method = &spec.methods[self.method];
        let mut out = spec.object_name(self.object, names);
        if class && method.kind == MethodKind::Creation {
            _ = write!(out, ":{}", spec.classes[method.class].name);
        }
        _ = write!(out, ".{}", method.name);
        for (at, (argument, &sort)) in self.arguments.iter().zip(&method.parameters).enumerate() {
            out.push_str(if at == 0 { "(" } else { ", " });
            spec.write_value(&mut out, sort, argument, &|object| spec.object_name(object, names));
        }
        out.push_str(if self.arguments.is_empty() { "" } else { ")" });
        out
    }

    /// The receiver, then the objects in the arguments.
    pub fn objects(&self) -> impl Iterator<Item = ObjectId> {
        std::iter::once(self.object).chain(
            self.arguments.iter().filter(|value| value.holds_objects()).flat_map(Value::objects),
        )
    }
}

pub type Event = Synchronisation<Call>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Test {
    pub formula: Formula<Event>,
    pub expected: bool,
    /// The names of the objects after the static ones.
    pub names: Vec<String>,
    pub annotations: Annotations,
    /// The goal that its annotation describes, if that is one of a class's.
    pub goal: Option<crate::Goal>,
    /// Whether each call happens, in written order, if each is known to go only the written way when the results
    /// that its axioms determine are left open. It saves evaluating the calls of a run that goes that way.
    pub foreseen: Option<Vec<bool>>,
    /// The subdomains, transitions or other things that its selection counts as covered because of this test.
    pub tallied: Vec<String>,
    /// For a test of a data type, whose formula is `T`.
    pub instance: Option<Box<Instance>>,
}

impl Test {
    pub fn new(formula: Formula<Event>, expected: bool, names: Vec<String>) -> Test {
        Test {
            formula,
            expected,
            names,
            annotations: Vec::new(),
            goal: None,
            foreseen: None,
            tallied: Vec::new(),
            instance: None,
        }
    }

    pub fn of_instance(instance: Instance) -> Test {
        Test {
            instance: Some(Box::new(instance)),
            ..Test::new(Formula::sequence(Vec::new()), true, Vec::new())
        }
    }

    /// The method of each event, or of each operation that the program is to perform.
    pub fn methods(&self, spec: &Spec) -> Vec<MethodId> {
        let operations = self.instance.iter().flat_map(|instance| instance.operations(spec));
        self.calls()
            .map(|call| call.method)
            .chain(operations.filter_map(|function| spec.method_for(function)))
            .collect()
    }

    /// The test that makes calls in turn, each marked with whether it can happen. One that cannot is a branch
    /// of its own, so that the calls after it check that it changed nothing.
    pub fn of_calls(calls: Vec<(Call, bool)>, names: Vec<String>) -> Test {
        let only_last_is_refused =
            calls.iter().position(|(_, fires)| !fires).is_some_and(|at| at + 1 == calls.len());
        let (mut formula, mut refused) = (Formula::sequence(Vec::new()), Vec::new());
        let close = |formula: &mut Formula<Event>, refused: &mut Vec<Formula<Event>>| {
            let mut rest = std::mem::replace(formula, Formula::sequence(Vec::new()));
            rest.events.reverse();
            refused.reverse();
            refused.extend(Some(rest).filter(|rest| *rest != Formula::sequence(Vec::new())));
            *formula = if refused.len() == 1 {
                refused.remove(0)
            } else {
                Formula { events: Vec::new(), then: Then::And(std::mem::take(refused)) }
            };
        };
        for (call, fires) in calls.into_iter().rev() {
            let event = Synchronisation::Call(call);
            if fires || only_last_is_refused {
                if !refused.is_empty() {
                    close(&mut formula, &mut refused);
                }
                formula.events.push(event);
            } else {
                refused.push(Formula::sequence(vec![event]).negated());
            }
        }
        if !refused.is_empty() {
            close(&mut formula, &mut refused);
        }
        formula.events.reverse();
        Test::new(formula, !only_last_is_refused, names)
    }

    /// Evaluates the arguments of a formula whose only variables are objects.
    pub fn ground(
        model: &Model,
        open: &OpenFormula,
        expected: bool,
    ) -> Result<Run<Test>, Diagnostic> {
        let spec = model.spec;
        if let Some(variable) = open
            .variables
            .iter()
            .find(|variable| !matches!(spec.sorts[variable.sort].shape, Shape::Object(_)))
        {
            let constants =
                spec.generators(variable.sort).map(|generator| spec.functions[generator].name());
            return Err(Diagnostic::new(
                Code::UnknownName,
                variable.span,
                format!(
                    "`{}` is no value of `{}`",
                    spec.sources.slice(variable.span),
                    spec.sorts[variable.sort].name
                ),
            )
            .help("a test has no variables; write a value")
            .suggest(&variable.name, constants));
        }
        check_objects_exist(spec, open)?;
        let objects: Vec<Option<Value>> = (0..open.variables.len())
            .map(|at| Some(Value::Object(ObjectId((spec.objects.count() + at) as u32))))
            .collect();
        let formula = open.formula.try_map(&mut |event| {
            event.try_map(&mut |request| {
                let mut engine = model.engine();
                let object = engine.evaluate(&request.receiver, &objects)?.objects()[0];
                Ok(Call {
                    object,
                    method: request.method,
                    arguments: engine.evaluate_all(&request.arguments, &objects)?,
                })
            })
        });
        let names = open.variables.iter().map(|variable| variable.name.clone()).collect();
        Ok(formula.map(|formula| Test::new(formula, expected, names)))
    }

    /// Does it have the verdict that the specification gives it?
    pub fn conforms(&self, model: &Model) -> Run<bool> {
        let truth = self
            .instance
            .as_ref()
            .map_or_else(|| model.satisfies(&self.formula), |own| Ok(own.is_true(model)));
        Ok(truth? == self.expected)
    }

    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        self.formula.all_events().into_iter().flat_map(Synchronisation::calls)
    }

    pub fn formula_text(&self, spec: &Spec) -> String {
        if let Some(instance) = &self.instance {
            return instance.text(spec);
        }
        let mut out = String::new();
        self.formula
            .write(&mut out, &mut |event, out| out.push_str(&self.event_text(spec, event, true)));
        out
    }

    pub fn event_text(&self, spec: &Spec, event: &Event, class: bool) -> String {
        match event {
            Synchronisation::Call(call) => call.show(spec, &self.names, class),
            Synchronisation::Join(operator, parts) => {
                let parts: Vec<String> =
                    parts.iter().map(|part| self.event_text(spec, part, class)).collect();
                format!("({})", parts.join(&format!(" {} ", operator.symbol())))
            }
        }
    }
}

/// A call on a name that nothing creates or hands out would be false for a reason that nobody means.
fn check_objects_exist(spec: &Spec, open: &OpenFormula) -> Result<(), Diagnostic> {
    let mut introduced = vec![false; open.variables.len()];
    for request in open.formula.all_events().into_iter().flat_map(Synchronisation::calls) {
        let method = &spec.methods[request.method];
        if let Some(variable) = request.receiver.variables().next() {
            introduced[variable] |= method.kind == MethodKind::Creation;
            if !introduced[variable] {
                let (name, class) = (&open.variables[variable].name, &spec.classes[method.class]);
                let creation = class
                    .methods
                    .iter()
                    .map(|&method| &spec.methods[method])
                    .find(|method| method.kind == MethodKind::Creation);
                let statics = spec.objects.iter().map(|object| &object.name);
                return Err(Diagnostic::new(
                    Code::UnknownName,
                    request.receiver.span,
                    format!("`{name}` is used before it is created"),
                )
                .help(format!(
                    "start with `<{name}:{}.{}..>`",
                    class.name,
                    creation.map_or("create", |method| &method.name)
                ))
                .suggest(
                    name,
                    statics.chain(open.variables.iter().map(|variable| &variable.name)),
                ));
            }
        }
        request
            .arguments
            .iter()
            .flat_map(|argument| argument.variables())
            .for_each(|variable| introduced[variable] = true);
    }
    Ok(())
}

/// Gives the objects of a test their identities and names: `p` for a `PhoneCard`, then `p2`.
#[derive(Clone, Debug, Default)]
pub struct Namer {
    pub names: Vec<String>,
}

impl Namer {
    pub fn next(&self, spec: &Spec) -> ObjectId {
        ObjectId((spec.objects.count() + self.names.len()) as u32)
    }

    pub fn name(&mut self, spec: &Spec, class: ClassId) -> ObjectId {
        let initial: String = spec.classes[class]
            .name
            .chars()
            .filter(|c| c.is_alphabetic())
            .take(1)
            .flat_map(char::to_lowercase)
            .collect();
        let is_free = |name: &String| !self.names.contains(name) && !spec.declares(name);
        let name = (1..)
            .map(|count| if count == 1 { initial.clone() } else { format!("{initial}{count}") })
            .find(is_free);
        let id = self.next(spec);
        self.names.extend(name);
        id
    }
}
