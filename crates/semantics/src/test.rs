//! Tests, as data and as text.
//!
//! The test of a class is a ground *formula* over events, such as `<s.push(1)> not <s.pop(2)> T`,
//! with the truth that it must have. The test of a data type is an instance of an axiom. Objects
//! are numbered with the specification's static objects first, and then those that the test names.

use std::fmt::Write;

use pertinent_spec::{
    ClassId, MethodId, MethodKind, ObjectId, OpenFormula, Request, SortShape, Spec,
    Synchronisation, Value, Variable,
};
use pertinent_syntax::formula::{Formula, Then};
use pertinent_syntax::suite::Annotations;
use pertinent_syntax::{Code, Diagnostic};

use crate::instance::Instance;
use crate::{Model, Run};

/// A call of a method on an object. A method's results are among its arguments.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Call<V = Value> {
    pub object: ObjectId,
    pub method: MethodId,
    pub arguments: Vec<V>,
}

impl<V> Call<V> {
    /// The same call with each argument converted. `convert` also receives the argument's position.
    pub fn map<W>(&self, mut convert: impl FnMut(usize, &V) -> W) -> Call<W> {
        let arguments = self.arguments.iter().enumerate();
        let arguments = arguments.map(|(index, argument)| convert(index, argument)).collect();
        Call { object: self.object, method: self.method, arguments }
    }
}

impl Call {
    /// The call as a formula has it. `names` are those of the test's objects. With `shows_class`, a
    /// creation says which class it creates.
    pub fn show(&self, spec: &Spec, names: &[String], shows_class: bool) -> String {
        let method = &spec.methods[self.method];
        let mut out = spec.object_name(self.object, names);
        if shows_class && method.kind == MethodKind::Creation {
            _ = write!(out, ":{}", spec.classes[method.class].name);
        }
        _ = write!(out, ".{}", method.name);
        if self.arguments.is_empty() {
            return out;
        }

        for (index, (argument, &sort)) in self.arguments.iter().zip(&method.parameters).enumerate()
        {
            out.push_str(if index == 0 { "(" } else { ", " });
            spec.write_value(&mut out, sort, argument, &|object| spec.object_name(object, names));
        }
        out.push(')');
        out
    }

    /// The receiver, then the objects in the arguments.
    pub fn objects(&self) -> impl Iterator<Item = ObjectId> {
        let holding = self.arguments.iter().filter(|value| value.holds_objects());
        std::iter::once(self.object).chain(holding.flat_map(Value::objects))
    }
}

/// One call, or several that are joined by `..`, `//` or `+`.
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

    /// The things that the selection counts as covered because of this test.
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

    /// Whether the test has the verdict that the specification gives it.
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
    /// The goal that the test's annotation describes, if that is one of a class's goals.
    pub goal: Option<crate::Goal>,
    /// Whether each call happens, in written order. It is known only if each call can go just the
    /// written way, even with its results left open. It saves evaluating the calls of a run that
    /// goes that way.
    pub foreseen: Option<Vec<bool>>,
    /// The subdomains, transitions or other things that the selection counts as covered because of
    /// this test.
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

    /// The test that makes `calls` in turn, each marked with whether it can happen. A call that
    /// cannot becomes a negated conjunct, so that the calls after it check that it changed nothing.
    pub fn of_calls(calls: Vec<(Call, bool)>, names: Vec<String>) -> FormulaTest {
        // If only the last call is refused, a plain sequence that is false says the same.
        let first_refused = calls.iter().position(|(_, fires)| !fires);
        if first_refused.is_none_or(|index| index + 1 == calls.len()) {
            let events = calls.into_iter().map(|(call, _)| Synchronisation::Call(call)).collect();
            return FormulaTest::new(Formula::sequence(events), first_refused.is_none(), names);
        }

        // The formula is built from its end. Each round takes some calls that happen, and the
        // refused calls that follow them.
        let mut remaining = calls;
        let mut formula = Formula::sequence(Vec::new());
        while !remaining.is_empty() {
            let refused = take_last_events(&mut remaining, false);
            if !refused.is_empty() {
                formula = with_refusals(refused, formula);
            }
            formula.events = take_last_events(&mut remaining, true);
        }
        FormulaTest::new(formula, true, names)
    }

    /// Evaluates the arguments of a formula whose only variables are objects. The outer error is a
    /// mistake in the formula, and the inner one is an argument with no value.
    pub fn ground(
        model: &Model,
        open: &OpenFormula,
        expected: bool,
    ) -> Result<Run<FormulaTest>, Diagnostic> {
        let spec = model.spec;
        for variable in &open.variables {
            if !matches!(spec.sorts[variable.sort].shape, SortShape::Object(_)) {
                return Err(not_a_value(spec, variable));
            }
        }
        check_objects_exist(spec, open)?;

        let objects: Vec<Option<Value>> = (0..open.variables.len())
            .map(|index| Some(Value::Object(ObjectId((spec.objects.count() + index) as u32))))
            .collect();
        let mut ground_call = |request: &Request| {
            let mut engine = model.engine();
            let object = engine.evaluate(&request.receiver, &objects)?.objects()[0];
            let arguments = engine.evaluate_all(&request.arguments, &objects)?;
            Ok(Call { object, method: request.method, arguments })
        };
        let formula = open.formula.try_map(&mut |event| event.try_map(&mut ground_call));
        let names = open.variables.iter().map(|variable| variable.name.clone()).collect();
        Ok(formula.map(|formula| FormulaTest::new(formula, expected, names)))
    }

    /// Whether the test has the verdict that the specification gives it.
    pub fn conforms(&self, model: &Model) -> Run<bool> {
        Ok(model.satisfies(&self.formula)? == self.expected)
    }

    /// Every call of the formula, in written order.
    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        self.formula.all_events().into_iter().flat_map(Synchronisation::calls)
    }

    /// The formula as a suite file has it.
    pub fn formula_text(&self, spec: &Spec) -> String {
        let mut out = String::new();
        self.formula
            .write(&mut out, &mut |event, out| out.push_str(&self.event_text(spec, event, true)));
        out
    }

    /// One event of the formula. With `shows_class`, a creation says which class it creates.
    pub fn event_text(&self, spec: &Spec, event: &Event, shows_class: bool) -> String {
        match event {
            Synchronisation::Call(call) => call.show(spec, &self.names, shows_class),
            Synchronisation::Join(operator, parts) => {
                let parts: Vec<String> =
                    parts.iter().map(|part| self.event_text(spec, part, shows_class)).collect();
                format!("({})", parts.join(&format!(" {} ", operator.symbol())))
            }
        }
    }
}

/// Removes the last `calls` for as long as they are marked with `fires`, and returns them in order.
fn take_last_events(calls: &mut Vec<(Call, bool)>, fires: bool) -> Vec<Event> {
    let count = calls.iter().rev().take_while(|(_, marked)| *marked == fires).count();
    calls.drain(calls.len() - count..).map(|(call, _)| Synchronisation::Call(call)).collect()
}

/// The formula that says that none of the `refused` events can happen, and that `rest` holds. It
/// starts with no event.
fn with_refusals(refused: Vec<Event>, rest: Formula<Event>) -> Formula<Event> {
    let mut conjuncts: Vec<Formula<Event>> =
        refused.into_iter().map(|event| Formula::sequence(vec![event]).negated()).collect();
    if rest != Formula::sequence(Vec::new()) {
        conjuncts.push(rest);
    }
    if conjuncts.len() == 1 {
        return conjuncts.remove(0);
    }
    Formula { events: Vec::new(), then: Then::And(conjuncts) }
}

/// The error for a name that stands where a test needs a value.
fn not_a_value(spec: &Spec, variable: &Variable) -> Diagnostic {
    let written = spec.sources.slice(variable.span);
    let message = format!("`{written}` is no value of `{}`", spec.sorts[variable.sort].name);
    let constants = spec.generators(variable.sort).map(|id| spec.functions[id].name());
    Diagnostic::new(Code::UnknownName, variable.span, message)
        .help("a test has no variables; write a value")
        .suggest(&variable.name, constants)
}

/// Refuses a call on a name that nothing has created or handed out. Such a call would be false for
/// a reason that nobody means.
fn check_objects_exist(spec: &Spec, open: &OpenFormula) -> Result<(), Diagnostic> {
    let mut is_introduced = vec![false; open.variables.len()];
    for request in open.formula.all_events().into_iter().flat_map(Synchronisation::calls) {
        if let Some(receiver) = request.receiver.variables().next() {
            is_introduced[receiver] |= spec.methods[request.method].kind == MethodKind::Creation;
            if !is_introduced[receiver] {
                return Err(not_created(spec, open, request, &open.variables[receiver].name));
            }
        }
        for variable in request.arguments.iter().flat_map(|argument| argument.variables()) {
            is_introduced[variable] = true;
        }
    }
    Ok(())
}

/// The error for a `request` whose receiver, `name`, does not exist yet.
fn not_created(spec: &Spec, open: &OpenFormula, request: &Request, name: &str) -> Diagnostic {
    let class = &spec.classes[spec.methods[request.method].class];
    let mut methods = class.methods.iter().map(|&method| &spec.methods[method]);
    let creation = methods.find(|method| method.kind == MethodKind::Creation);
    let creation_name = creation.map_or("create", |method| &method.name);

    let statics = spec.objects.iter().map(|object| &object.name);
    let known_names = statics.chain(open.variables.iter().map(|variable| &variable.name));
    let message = format!("`{name}` is used before it is created");
    Diagnostic::new(Code::UnknownName, request.receiver.span, message)
        .help(format!("start with `<{name}:{}.{creation_name}..>`", class.name))
        .suggest(name, known_names)
}

/// Gives the objects of a test their identities and names: `p` for a `PhoneCard`, then `p2`.
#[derive(Clone, Debug, Default)]
pub struct Namer {
    /// The names of the objects after the static ones.
    pub names: Vec<String>,
}

impl Namer {
    /// The identity that the next object will have.
    pub fn next(&self, spec: &Spec) -> ObjectId {
        ObjectId((spec.objects.count() + self.names.len()) as u32)
    }

    /// Names a new object of `class`, and returns its identity.
    pub fn name(&mut self, spec: &Spec, class: ClassId) -> ObjectId {
        let first_letter = spec.classes[class].name.chars().find(|letter| letter.is_alphabetic());
        let initial =
            first_letter.map(|letter| letter.to_lowercase().to_string()).unwrap_or_default();

        let mut name = initial.clone();
        let mut count = 1;
        while self.names.contains(&name) || spec.declares(&name) {
            count += 1;
            name = format!("{initial}{count}");
        }

        let id = self.next(spec);
        self.names.push(name);
        id
    }
}
