//! The finished binding: for each method of the specification, the call that stands for it.
//!
//! A method of the specification has parameters and no result. Its call passes some of those
//! parameters, the *inputs*, and returns the others, the *results*. A class is *bound* to an
//! implementation in the program, or else has a *stub*, whose calls the specification answers. A
//! *fixture* is source that runs before or after each test.

use std::collections::BTreeMap;

use pertinent_spec::{ClassId, FunctionId, MethodId, ObjectId, Spec, Value};
use pertinent_syntax::Span;
use rustc_hash::FxHashMap;
use serde_json::Value as Json;

use crate::config::ValueConfig;
use crate::protocol::{Definition, Description, Native, Natives, ProgramNotes};
use crate::source::Dialect;
use crate::{Config, Crossing, Language, Located, Template, ValueForm, convention, folded};

/// How the classes of a specification map to one program. [`Binding::resolve`] makes it.
#[derive(Clone, Debug)]
pub struct Binding {
    pub language: Language,
    pub classes: Vec<BoundClass>,
    pub stubs: Vec<Stub>,
    /// The methods of the bound classes and of the stubs.
    pub methods: FxHashMap<MethodId, BoundMethod>,
    /// The fixtures that run before each test, in order.
    pub before: Vec<Fixture>,
    /// The fixtures that run after each test, in order.
    pub after: Vec<Fixture>,
    /// All the source that a driver must define. A call is made by its position here.
    pub definitions: Vec<Located<Definition>>,
    /// The names of the exceptions that the program must have, sorted and without repeats.
    pub exceptions: Vec<Located<String>>,
    /// The names by which source can import exceptions, where the driver knows better ones.
    pub exception_names: BTreeMap<String, String>,
    /// The static objects that nothing resets. If there are any, each test needs a new process.
    pub unreset: Vec<ObjectId>,
    /// What the driver has said of each implementation, enumeration and record type.
    pub descriptions: BTreeMap<String, Description>,
    /// The modules that `imports` lists under `[target]`.
    pub imports: Vec<String>,
    /// What the driver has said for its language's dialect and exporter.
    pub notes: ProgramNotes,
}

/// A class that has an implementation in the program.
#[derive(Clone, Debug)]
pub struct BoundClass {
    pub class: ClassId,
    pub implementation: String,
    /// Where the implementation is named.
    pub span: Span,
    /// The implementation with its type arguments.
    pub type_name: Option<String>,
    /// This is false for a module of functions.
    pub has_objects: bool,
    pub methods: Vec<MethodId>,
}

/// A class whose calls the specification answers, in place of real code.
#[derive(Clone, Debug)]
pub struct Stub {
    pub class: ClassId,
    /// The methods that the program can call, in the order that the definition has them.
    pub methods: Vec<MethodId>,
    /// The stub's position among the binding's definitions.
    pub definition: usize,
}

/// Source that runs before or after each test.
#[derive(Clone, Debug)]
pub struct Fixture {
    pub template: Template,
    /// The class whose table has the fixture, and which `$class` stands for.
    pub class: ClassId,
    pub span: Span,
    /// `None` for a `setup` or a `teardown`.
    pub object: Option<FixtureObject>,
    /// The fixture's position among the binding's definitions.
    pub definition: usize,
}

/// The static object that a fixture is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FixtureObject {
    /// The fixture is an expression whose value is the object.
    Given(ObjectId),
    /// The fixture puts the object back into its initial state.
    Reset(ObjectId),
}

/// The call that stands for one method.
#[derive(Clone, Debug)]
pub struct BoundMethod {
    /// The call's source. Its placeholders count all the method's parameters, results included.
    pub template: Template,
    /// Which parameters are results was not inferred: the user wrote the call, or the method has
    /// a built-in meaning.
    pub explicit: bool,
    /// Where the call is written, or else where the implementation is named.
    pub span: Span,
    /// For each parameter, whether it is a result.
    pub results: Vec<bool>,
    /// For each parameter, how its values are represented in the program.
    pub crossings: Vec<Crossing>,
    /// How the returned value is represented: as the one result, or as a tuple of several.
    pub returned: Option<Crossing>,
    /// The program's types in the call, once the driver has told them.
    pub natives: Natives,
    /// The method belongs to a stub, so the program need not have it.
    pub stubbed: bool,
    /// The exceptions that mean a refusal.
    pub exceptions: Vec<String>,
    /// The returned values that mean a refusal.
    pub sentinels: Vec<Json>,
    /// A refused call leaves its object as it was.
    pub atomic: bool,
    /// The call's position among the binding's definitions.
    pub definition: usize,
}

/// The generator of a tuple of several results. No specification has a function with this number.
pub(crate) const RESULT_TUPLE: FunctionId = FunctionId(u32::MAX);

impl FixtureObject {
    pub fn id(self) -> ObjectId {
        match self {
            FixtureObject::Given(object) | FixtureObject::Reset(object) => object,
        }
    }
}

impl Fixture {
    /// Is the fixture an expression whose value is a static object?
    pub fn gives_object(&self) -> bool {
        matches!(self.object, Some(FixtureObject::Given(_)))
    }
}

impl BoundMethod {
    /// The results as the one value that [`BoundMethod::returned`] represents.
    pub fn joined(&self, results: &[Value]) -> Value {
        match results {
            [only] => only.clone(),
            _ => Value::construct(RESULT_TUPLE, results.to_vec()),
        }
    }

    /// The JSON that a stub returns for some results.
    pub fn encode(&self, spec: &Spec, results: &[Value]) -> Json {
        match &self.returned {
            Some(crossing) => crossing.encode(spec, &self.joined(results)),
            None => Json::Null,
        }
    }

    /// The results in a value that a driver reports, or `None` if their sorts lack such values.
    pub fn decode(&self, json: &Json) -> Option<Vec<Value>> {
        let Some(crossing) = &self.returned else { return Some(Vec::new()) };
        let value = crossing.decode(json)?;
        match value.as_construction() {
            Some((RESULT_TUPLE, results)) => Some(results.to_vec()),
            _ => Some(vec![value]),
        }
    }

    /// The arguments of a call that the program has made on a stub, with `None` for each result.
    /// Gives `None` if an input is missing or is no value of its sort.
    pub fn decode_inputs(&self, inputs: &[Json]) -> Option<Vec<Option<Value>>> {
        let mut inputs = inputs.iter();
        let mut arguments = Vec::with_capacity(self.crossings.len());
        for (crossing, &is_result) in self.crossings.iter().zip(&self.results) {
            if is_result {
                arguments.push(None);
            } else {
                arguments.push(Some(crossing.decode(inputs.next()?)?));
            }
        }
        Some(arguments)
    }

    /// How many parameters come before the first result.
    pub(crate) fn leading_inputs(&self) -> usize {
        self.results.iter().take_while(|&&is_result| !is_result).count()
    }

    /// The program's type for a parameter, whether that is passed or returned.
    pub fn native(&self, parameter: usize) -> Option<&Native> {
        let count_results = |flags: &[bool]| flags.iter().filter(|&&is_result| is_result).count();
        let earlier_results = count_results(&self.results[..parameter]);
        if !self.results[parameter] {
            return self.natives.parameters.get(parameter - earlier_results)?.as_ref();
        }
        let returned = self.natives.result.as_ref()?;
        let is_tuple = count_results(&self.results) > 1;
        if is_tuple { returned.parts.get(earlier_results) } else { Some(returned) }
    }

    /// The form of each parameter.
    pub fn forms(&self) -> impl Iterator<Item = ValueForm<'_>> {
        let crossings = self.crossings.iter().enumerate();
        crossings.map(|(position, crossing)| ValueForm::new(crossing, self.native(position)))
    }
}

impl Binding {
    /// A binding of no classes.
    pub fn empty(language: Language) -> Binding {
        Binding {
            language,
            classes: Vec::new(),
            stubs: Vec::new(),
            methods: FxHashMap::default(),
            before: Vec::new(),
            after: Vec::new(),
            definitions: Vec::new(),
            exceptions: Vec::new(),
            exception_names: BTreeMap::new(),
            unreset: Vec::new(),
            descriptions: BTreeMap::new(),
            imports: Vec::new(),
            notes: ProgramNotes::default(),
        }
    }

    pub fn dialect(&self) -> &'static dyn Dialect {
        self.language.dialect
    }

    /// The fixtures that run before a test, and then those that run after it.
    pub fn fixtures(&self) -> impl Iterator<Item = &Fixture> {
        self.before.iter().chain(&self.after)
    }

    /// The words in the source of all fixtures and calls, which no variable of a test may hide.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        let fixtures = self.fixtures().map(|fixture| &fixture.template);
        let calls = self.methods.values().map(|method| &method.template);
        fixtures.chain(calls).flat_map(Template::words)
    }

    /// The member of an enumeration that stands for a constant of the specification, if the driver
    /// has described the enumeration. A public member is preferred.
    pub fn member(&self, enumeration: &str, constant: &str) -> Option<&str> {
        let members = self.descriptions.get(enumeration)?.members.keys().map(String::as_str);
        let matching =
            members.filter(|member| folded(without_k_prefix(member)) == folded(constant));
        matching.min_by_key(|member| member.starts_with('_'))
    }

    /// The optional capabilities that a driver must have, each with a place that needs it.
    pub fn needs(&self) -> Vec<(&'static str, Span)> {
        let mut needs = Vec::new();
        let capturing = self
            .methods
            .values()
            .filter(|method| method.forms().any(ValueForm::has_captured_value));
        if let Some(span) = capturing.map(|method| method.span).min() {
            needs.push(("captured", span));
        }
        if let Some(stub) = self.stubs.first() {
            needs.push(("stubs", self.definitions[stub.definition].span));
        }
        needs
    }

    /// Takes in a driver's answer to `define`: what it has found out about each definition, and
    /// the name by which source can import each exception.
    pub fn learn(&mut self, natives: &[Option<Natives>], exception_names: Vec<Option<String>>) {
        let natives_of = |definition: usize| natives.get(definition)?.as_ref();

        for method in self.methods.values_mut().filter(|method| !method.stubbed) {
            method.natives = natives_of(method.definition).cloned().unwrap_or_default();
            method.template.respell(method.natives.source.as_deref(), &method.results);
        }
        for fixture in self.before.iter_mut().chain(&mut self.after) {
            if let Some(natives) = natives_of(fixture.definition) {
                fixture.template.respell(natives.source.as_deref(), &[]);
            }
        }
        for stub in &self.stubs {
            let Some(stub_natives) = natives_of(stub.definition) else { continue };
            for (id, method_natives) in stub.methods.iter().zip(&stub_natives.methods) {
                if let Some(method) = self.methods.get_mut(id) {
                    method.natives = method_natives.clone().unwrap_or_default();
                }
            }
        }

        let pairs = self.exceptions.iter().zip(exception_names);
        self.exception_names = pairs
            .filter_map(|(name, importable)| Some((name.value.clone(), importable?)))
            .collect();
    }

    /// The program's enumerations and record types that the calls use, each with the place of the
    /// entry under `[values]` that names it, if one does.
    pub fn types(&self, config: &Config) -> BTreeMap<String, Option<Span>> {
        let crossings = self.methods.values().flat_map(|method| &method.crossings);
        let mut types = BTreeMap::new();
        for name in crossings.flat_map(Crossing::types) {
            let names_type = |entry: &&ValueConfig| {
                entry.enumeration.as_ref() == Some(name) || entry.type_name.as_ref() == Some(name)
            };
            let entry = config.values.iter().find(names_type);
            types.insert(name.clone(), entry.map(|entry| entry.name.span));
        }
        types
    }

    /// The line of `pertinent.toml` that would give a method a call with all its parameters.
    pub fn example_line(&self, spec: &Spec, id: MethodId) -> String {
        let method = &spec.methods[id];
        let call = self.methods[&id].template.to_string();
        let callee = call.split('(').next().unwrap_or(&call);
        convention::line(&method.name, &convention::applied(callee, method.parameters.len()))
    }
}

/// Takes the `k` off a constant that is spelt as in `kOpen`, which is a common style in C++.
fn without_k_prefix(member: &str) -> &str {
    match member.strip_prefix('k') {
        Some(rest) if rest.starts_with(char::is_uppercase) => rest,
        _ => member,
    }
}
