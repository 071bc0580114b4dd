//! Calls and values as source in the program's language, for reports and for exported tests.
//!
//! [`CallSpeller`] writes the calls of one test. It names the objects, and takes results apart to
//! find the new objects in them. It knows no language, and has a [`Dialect`] spell each piece.

mod dialect;
mod literals;
pub mod text;
mod wire;

use pertinent_semantics::{Call, is_anonymous};
use pertinent_spec::{ClassId, MethodId, MethodKind, ObjectId, Spec, Value};

pub use dialect::{Dialect, Expression, ValuePart, WholeNumber, constructed};
pub use literals::{LiteralScope, Literals, json_quoted};

use crate::protocol::Native;
use crate::{Binding, Crossing, Datum, DatumKind, Fixture, ValueForm};

/// Writes the calls of one test, and names each object after its class when it first appears.
pub struct CallSpeller<'b> {
    spec: &'b Spec,
    binding: &'b Binding,
    /// The test's variables so far, in the order in which they were named.
    variables: Vec<Variable>,
    /// The names that the language or the binding's source already has a use for.
    reserved: Vec<String>,
}

struct Variable {
    name: String,
    /// `None` if the variable holds a plain value.
    object: Option<ObjectId>,
}

/// The name of a new variable, and the expression to assign to it.
type Assignment<'b> = (String, Expression<'b>);

impl<'b> CallSpeller<'b> {
    pub fn new(spec: &'b Spec, binding: &'b Binding) -> Self {
        let keywords = binding.dialect().reserved().split_whitespace();
        // An exported test names an exception by its module, which no variable may hide.
        let exception_modules =
            binding.exception_names.values().filter_map(|name| name.split(['.', ':']).next());
        let reserved = keywords.chain(binding.words()).chain(exception_modules);
        CallSpeller {
            spec,
            binding,
            variables: Vec::new(),
            reserved: reserved.map(str::to_owned).collect(),
        }
    }

    /// What `$class` stands for. A class with no implementation has a stub.
    fn class_name(&self, class: ClassId) -> String {
        match self.binding.classes.iter().find(|bound| bound.class == class) {
            Some(bound) => self.binding.dialect().class_name(self.binding, bound),
            None => format!("{}Stub", self.spec.classes[class].name),
        }
    }

    /// A new variable for a plain value, named after some words.
    pub fn variable(&mut self, words: &str) -> String {
        self.add_variable(None, words)
    }

    /// Names a new variable after some words, with a number at the end if that name is in use.
    fn add_variable(&mut self, object: Option<ObjectId>, words: &str) -> String {
        let mut stem = text::snake_case(words);
        if self.binding.language.prefers_camel_case {
            stem = text::camel_case(&stem);
        }

        // A static object may take the name of its implementation, since it may be that very thing.
        let is_static = object.is_some_and(|object| self.spec.objects.get(object).is_some());
        let class_names: Vec<String> = if is_static {
            Vec::new()
        } else {
            self.binding.classes.iter().map(|bound| self.class_name(bound.class)).collect()
        };
        let would_hide = |name: &String| {
            self.reserved.contains(name)
                || class_names.iter().any(|class| class.split('.').next() == Some(name))
        };

        // The bare stem counts as number 1, so the names run `pile`, `pile2`, or `list1`, `list2`.
        let mut number = if would_hide(&stem) { 1 } else { 2 };
        let mut name = stem.clone();
        while would_hide(&name) || self.variables.iter().any(|variable| variable.name == name) {
            name = format!("{stem}{number}");
            number += 1;
        }
        self.variables.push(Variable { name: name.clone(), object });
        name
    }

    /// The variable that holds an object, if one does so far.
    pub fn known(&self, object: ObjectId) -> Option<&String> {
        let variable = self.variables.iter().find(|variable| variable.object == Some(object))?;
        Some(&variable.name)
    }

    /// The variable that holds an object. If none does yet, a new one is named after the object if
    /// that is static, and otherwise after `class`.
    pub fn name(&mut self, object: ObjectId, class: Option<ClassId>) -> String {
        if let Some(name) = self.known(object) {
            return name.clone();
        }
        let spec = self.spec;
        let words = match (spec.objects.get(object), class) {
            (Some(static_object), _) => &static_object.name,
            (None, Some(class)) => &spec.classes[class].name,
            (None, None) => "other",
        };
        self.add_variable(Some(object), words)
    }

    /// The statements of a fixture. `None` if it would only give an object the name that the
    /// object already has in the program.
    pub fn statement(&mut self, fixture: &Fixture) -> Option<String> {
        let receiver = match fixture.object {
            Some(object) => self.name(object.id(), None),
            None => String::new(),
        };
        let class = self.class_name(fixture.class);
        let source = text::dedented(&fixture.template.fill(&class, &receiver, |_| String::new()));
        let expression = Expression { source, form: None, method: None };

        let dialect = self.binding.dialect();
        if !fixture.gives_object() {
            return Some(dialect.statement(&expression));
        }
        if expression.source == receiver || expression.source.is_empty() {
            return None;
        }
        Some(dialect.declaration(&receiver, &expression))
    }

    /// A value as the program has it, with each object in it known by its variable.
    fn datum(
        &mut self,
        crossing: &'b Crossing,
        native: Option<&'b Native>,
        value: &Value,
    ) -> Datum<'b> {
        Datum::of(self.spec, crossing, native, value, &mut |object, crossing| match crossing {
            Crossing::Captured if is_anonymous(object) => "a new value".to_owned(),
            _ if is_anonymous(object) => "a new object".to_owned(),
            _ => self.name(object, None),
        })
    }

    /// The argument at a position in a call of a method.
    pub fn argument(&mut self, method: MethodId, position: usize, value: &Value) -> Datum<'b> {
        let bound = &self.binding.methods[&method];
        self.datum(&bound.crossings[position], bound.native(position), value)
    }

    /// The results of a method as the one value that the program returns, if it has results.
    pub fn results(&mut self, method: MethodId, results: &[Value]) -> Option<Datum<'b>> {
        let bound = &self.binding.methods[&method];
        let value = bound.joined(results);
        Some(self.datum(bound.returned.as_ref()?, bound.natives.result.as_ref(), &value))
    }

    /// A call in which every argument that is passed has a value.
    pub fn call(&mut self, call: &Call<Option<Value>>) -> Expression<'b> {
        self.call_with(call, &|_| String::new())
    }

    /// A call in which `source_for` gives the source of each argument that has no value.
    pub fn call_with(
        &mut self,
        call: &Call<Option<Value>>,
        source_for: &dyn Fn(usize) -> String,
    ) -> Expression<'b> {
        let binding = self.binding;
        let dialect = binding.dialect();
        let bound = &binding.methods[&call.method];
        let class = self.spec.methods[call.method].class;

        let class_name = self.class_name(class);
        let receiver = self.name(call.object, Some(class));
        let argument_source = |position: usize| match &call.arguments[position] {
            Some(value) => dialect.value(binding, &self.argument(call.method, position, value)),
            None => source_for(position),
        };
        let filled = bound.template.fill(&class_name, &receiver, argument_source);

        let native = bound.natives.result.as_ref();
        Expression {
            source: dialect.call(bound, text::dedented(&filled)),
            form: bound.returned.as_ref().map(|crossing| ValueForm::new(crossing, native)),
            method: Some(bound),
        }
    }

    /// The assignments that keep the new objects and captured values among a call's results.
    ///
    /// The first assignment makes the call, and any others take parts of its value. There are none
    /// if nothing in the results is new.
    pub fn captures(
        &mut self,
        method: MethodId,
        call: &Expression<'b>,
        results: &[Value],
    ) -> Vec<Assignment<'b>> {
        let mut unassigned = self.name_new_objects(method, results);
        let Some(returned) = self.results(method, results) else { return Vec::new() };
        if unassigned.is_empty() {
            return Vec::new();
        }
        if let DatumKind::Variable(name) = returned.kind {
            return vec![(name, call.clone())];
        }

        let whole = self.variable("result");
        let mut assignments = vec![(whole.clone(), call.clone())];
        self.assign_parts(whole, &returned, &mut unassigned, &mut assignments);
        assignments
    }

    /// Gives a variable to each object in a method's results that has none, and returns the names.
    fn name_new_objects(&mut self, method: MethodId, results: &[Value]) -> Vec<String> {
        let spec = self.spec;
        let bound = &self.binding.methods[&method];
        let first_new = self.variables.len();

        let parameters = spec.methods[method].parameters.iter().zip(&bound.results);
        let result_sorts = parameters.filter(|(_, is_result)| **is_result).map(|(&sort, _)| sort);
        for (sort, value) in result_sorts.zip(results) {
            for (object, class) in spec.objects_in(sort, value) {
                self.name(object, Some(class));
            }
        }
        self.variables[first_new..].iter().map(|variable| variable.name.clone()).collect()
    }

    /// Assigns each of the `unassigned` variables from its first occurrence inside `datum`, which
    /// is the value of the expression `source`.
    fn assign_parts(
        &self,
        source: String,
        datum: &Datum<'b>,
        unassigned: &mut Vec<String>,
        assignments: &mut Vec<Assignment<'b>>,
    ) {
        if let DatumKind::Variable(name) = &datum.kind
            && unassigned.contains(name)
        {
            unassigned.retain(|waiting| waiting != name);
            let value = Expression { source, form: Some(datum.form), method: None };
            assignments.push((name.clone(), value));
            return;
        }
        for (part, inner) in parts_of(datum) {
            let part_source = self.binding.dialect().part(&source, datum.form, part);
            self.assign_parts(part_source, inner, unassigned, assignments);
        }
    }

    /// One call as statements on one line, which keep the new objects among its `results`.
    pub fn line(&mut self, call: &Call<Option<Value>>, results: &[Value]) -> String {
        let dialect = self.binding.dialect();
        let expression = self.call(call);
        let assignments = if self.spec.methods[call.method].kind == MethodKind::Creation {
            vec![(self.name(call.object, None), expression.clone())]
        } else {
            self.captures(call.method, &expression, results)
        };

        let declarations = assignments.iter().map(|(name, value)| dialect.declaration(name, value));
        let join = |line: String, next: String| format!("{}; {next}", line.trim_end_matches(';'));
        declarations.reduce(join).unwrap_or_else(|| dialect.statement(&expression))
    }
}

/// The values directly inside a datum, each with the way to it. A map's keys precede its values.
fn parts_of<'d, 'b>(datum: &'d Datum<'b>) -> Vec<(ValuePart, &'d Datum<'b>)> {
    let numbered = |parts: &'d [Datum<'b>], way: fn(usize) -> ValuePart| {
        parts.iter().enumerate().map(|(index, part)| (way(index), part)).collect()
    };
    match &datum.kind {
        DatumKind::Present(item) => vec![(ValuePart::Present, item)],
        DatumKind::List(items) | DatumKind::Set(items) | DatumKind::Bag(items) => {
            numbered(items, ValuePart::Item)
        }
        DatumKind::Tuple(parts) | DatumKind::Record { parts, .. } => {
            numbered(parts, ValuePart::Component)
        }
        DatumKind::Map(entries) => {
            let entries = entries.iter().enumerate();
            let keys = entries.clone().map(|(index, (key, _))| (ValuePart::Key(index), key));
            let values = entries.map(|(index, (_, value))| (ValuePart::Value(index), value));
            keys.chain(values).collect()
        }
        _ => Vec::new(),
    }
}
