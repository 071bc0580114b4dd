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

/// One test of a suite. Every strategy yields these, so running, storing and reporting are written
/// once.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Test {
    Formula(FormulaTest),
    Equation(Box<EquationTest>),
}

impl Test {
    /// A test of a data type, with no annotations.
    pub fn of_instance(instance: Instance) -> Test {
        EquationTest { instance, annotations: Vec::new(), tallied: Vec::new() }.into()
    }

    pub fn as_formula(&self) -> Option<&FormulaTest> {
        match self {
            Test::Formula(test) => Some(test),
            Test::Equation(_) => None,
        }
    }

    pub fn into_formula(self) -> Option<FormulaTest> {
        match self {
            Test::Formula(test) => Some(test),
            Test::Equation(_) => None,
        }
    }

    /// The instance of an axiom that a test of a data type checks.
    pub fn instance(&self) -> Option<&Instance> {
        match self {
            Test::Formula(_) => None,
            Test::Equation(test) => Some(&test.instance),
        }
    }

    /// The truth that a right program gives the test. An equation must always hold.
    pub fn expected(&self) -> bool {
        match self {
            Test::Formula(test) => test.expected,
            Test::Equation(_) => true,
        }
    }

    pub fn annotations(&self) -> &Annotations {
        match self {
            Test::Formula(test) => &test.annotations,
            Test::Equation(test) => &test.annotations,
        }
    }

    pub fn annotations_mut(&mut self) -> &mut Annotations {
        match self {
            Test::Formula(test) => &mut test.annotations,
            Test::Equation(test) => &mut test.annotations,
        }
    }

    /// What its selection counts as covered because of this test.
    pub fn tallied(&self) -> &[String] {
        match self {
            Test::Formula(test) => &test.tallied,
            Test::Equation(test) => &test.tallied,
        }
    }

    pub fn tallied_mut(&mut self) -> &mut Vec<String> {
        match self {
            Test::Formula(test) => &mut test.tallied,
            Test::Equation(test) => &mut test.tallied,
        }
    }

    /// The goal of a class that the test was made for.
    pub fn goal(&self) -> Option<crate::Goal> {
        self.as_formula()?.goal
    }

    /// The calls that are written in the test. An equation has terms instead.
    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        self.as_formula().into_iter().flat_map(FormulaTest::calls)
    }

    /// The method of each event, or of each operation that the program is to perform.
    pub fn methods(&self, spec: &Spec) -> Vec<MethodId> {
        match self {
            Test::Formula(test) => test.calls().map(|call| call.method).collect(),
            Test::Equation(test) => {
                let operations = test.instance.operations(spec).into_iter();
                operations.filter_map(|function| spec.method_for(function)).collect()
            }
        }
    }

    /// Does it have the verdict that the specification gives it?
    pub fn conforms(&self, model: &Model) -> Run<bool> {
        match self {
            Test::Formula(test) => test.conforms(model),
            Test::Equation(test) => Ok(test.instance.is_true(model)),
        }
    }

    /// The formula or the equation, as a suite file has it.
    pub fn formula_text(&self, spec: &Spec) -> String {
        match self {
            Test::Formula(test) => test.formula_text(spec),
            Test::Equation(test) => test.instance.text(spec),
        }
    }
}

impl From<FormulaTest> for Test {
    fn from(test: FormulaTest) -> Test {
        Test::Formula(test)
    }
}

impl From<EquationTest> for Test {
    fn from(test: EquationTest) -> Test {
        Test::Equation(Box::new(test))
    }
}

/// A test of a data type: a ground instance of an axiom, which must hold in the program.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EquationTest {
    pub instance: Instance,
    pub annotations: Annotations,
    /// The cases that its selection counts as covered because of this test.
    pub tallied: Vec<String>,
}

/// A test of a class: a ground formula over calls, with the truth that it must have.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FormulaTest {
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
}

impl FormulaTest {
    pub fn new(formula: Formula<Event>, expected: bool, names: Vec<String>) -> FormulaTest {
        FormulaTest {
            formula,
            expected,
            names,
            annotations: Vec::new(),
            goal: None,
            foreseen: None,
            tallied: Vec::new(),
        }
    }

    /// The test that makes calls in turn, each marked with whether it can happen. One that cannot is a branch
    /// of its own, so that the calls after it check that it changed nothing.
    pub fn of_calls(calls: Vec<(Call, bool)>, names: Vec<String>) -> FormulaTest {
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
        FormulaTest::new(formula, !only_last_is_refused, names)
    }

    /// Evaluates the arguments of a formula whose only variables are objects.
    pub fn ground(
        model: &Model,
        open: &OpenFormula,
        expected: bool,
    ) -> Result<Run<FormulaTest>, Diagnostic> {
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
        Ok(formula.map(|formula| FormulaTest::new(formula, expected, names)))
    }

    /// Does it have the verdict that the specification gives it?
    pub fn conforms(&self, model: &Model) -> Run<bool> {
        Ok(model.satisfies(&self.formula)? == self.expected)
    }

    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        self.formula.all_events().into_iter().flat_map(Synchronisation::calls)
    }

    pub fn formula_text(&self, spec: &Spec) -> String {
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
