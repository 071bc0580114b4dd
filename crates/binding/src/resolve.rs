//! Settles, for each bound method, its call, its results and its refusals, and what the driver must define.

use std::collections::BTreeMap;

use pertinent_analysis::{can_refuse, least_tokens, statics_behind};
use pertinent_semantics::Model;
use pertinent_spec::schedule::{Argument, RuleStep};
use pertinent_spec::{
    AxiomId, ClassId, FunctionId, MethodId, MethodKind, MethodMeaning, ObjectId, Spec, Value,
};
use pertinent_syntax::{Code, Diagnostic, Span};
use rustc_hash::FxHashMap;
use serde_json::Value as Json;

use crate::config::ValueConfig;
use crate::protocol::{
    Declared, Definition, Description, Natives, ProgramNotes, Role, StubMethod, is_nothing,
};
use crate::template::Piece;
use crate::{
    ClassConfig, Config, Crossing, Form, Language, Located, Refusal, Template, convention,
    operations,
};

#[derive(Clone, Debug)]
pub struct BoundMethod {
    pub template: Template,
    /// The user wrote the call.
    pub explicit: bool,
    pub span: Span,
    /// For each parameter.
    pub results: Vec<bool>,
    pub crossings: Vec<Crossing>,
    /// Of what the program returns: the result, or a tuple of several.
    pub returned: Option<Crossing>,
    pub natives: Natives,
    /// The specification plays this method, and the program never has to.
    pub stubbed: bool,
    pub exceptions: Vec<String>,
    pub sentinels: Vec<Json>,
    pub atomic: bool,
    /// Its position among the binding's definitions.
    pub definition: usize,
}

/// The generator of a tuple of results, which is no value of any sort.
const SEVERAL: FunctionId = FunctionId(u32::MAX);

impl BoundMethod {
    /// The results as one value that crosses as [`BoundMethod::returned`].
    pub fn joined(&self, results: &[Value]) -> Value {
        if let [only] = results {
            only.clone()
        } else {
            Value::construct(SEVERAL, results.to_vec())
        }
    }

    /// The results in what a driver reports, or `None` if their sorts have no such values.
    pub fn decode(&self, json: &Json) -> Option<Vec<Value>> {
        let Some(crossing) = &self.returned else { return Some(Vec::new()) };
        let value = crossing.decode(json)?;
        Some(if let Some((SEVERAL, parts)) = value.as_construction() {
            parts.to_vec()
        } else {
            vec![value]
        })
    }

    /// The arguments in what a driver reports of a call of a stub, with the results left open.
    pub fn decode_inputs(&self, inputs: &[Json]) -> Option<Vec<Option<Value>>> {
        let mut inputs = inputs.iter();
        let argument = |(crossing, &result): (&Crossing, &bool)| {
            if result { Some(None) } else { crossing.decode(inputs.next()?).map(Some) }
        };
        self.crossings.iter().zip(&self.results).map(argument).collect()
    }

    pub fn encode(&self, spec: &Spec, results: &[Value]) -> Json {
        self.returned
            .as_ref()
            .map_or(Json::Null, |crossing| crossing.encode(spec, &self.joined(results)))
    }

    /// Of each parameter.
    pub fn forms(&self) -> impl Iterator<Item = Form<'_>> {
        self.crossings.iter().enumerate().map(|(at, crossing)| Form::new(crossing, self.native(at)))
    }
}

/// Source that runs before or after each test.
#[derive(Clone, Debug)]
pub struct Statement {
    pub template: Template,
    pub class: ClassId,
    pub span: Span,
    /// The static object that it is about, and whether it yields that object.
    pub object: Option<(ObjectId, bool)>,
    pub definition: usize,
}

#[derive(Clone, Debug)]
pub struct BoundClass {
    pub class: ClassId,
    pub implementation: String,
    /// Where the implementation is named.
    pub span: Span,
    /// The implementation with its type arguments.
    pub type_name: Option<String>,
    /// A module of functions has none.
    pub has_objects: bool,
    pub methods: Vec<MethodId>,
}

/// A class that its specification plays.
#[derive(Clone, Debug)]
pub struct Stub {
    pub class: ClassId,
    /// Those that the program can call, in the order of the definition's.
    pub methods: Vec<MethodId>,
    pub definition: usize,
}

#[derive(Clone, Debug)]
pub struct Binding {
    pub language: Language,
    pub classes: Vec<BoundClass>,
    pub stubs: Vec<Stub>,
    pub methods: FxHashMap<MethodId, BoundMethod>,
    pub before: Vec<Statement>,
    pub after: Vec<Statement>,
    pub definitions: Vec<Located<Definition>>,
    /// The names of exceptions that the program must have.
    pub exceptions: Vec<Located<String>>,
    /// The names by which source can import exceptions, where the driver knows better ones.
    pub exception_names: BTreeMap<String, String>,
    /// Static objects that nothing resets, so that each test needs a new process.
    pub unreset: Vec<ObjectId>,
    /// What the driver has said of each implementation, enumeration and record type.
    pub descriptions: BTreeMap<String, Description>,
    pub imports: Vec<String>,
    /// What the driver has said for its language's dialect.
    pub notes: ProgramNotes,
}

struct Resolver<'a> {
    model: &'a Model<'a>,
    config: &'a Config,
    least: Vec<usize>,
    declared: BTreeMap<String, Declared>,
    binding: Binding,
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

    /// Binds the described classes, each of which has an entry in `config`, and has the `stubs` played.
    pub fn resolve(
        model: &Model,
        config: &Config,
        language: Language,
        described: &[(ClassId, Description)],
        stubs: &[ClassId],
    ) -> Result<Binding, Vec<Diagnostic>> {
        let spec = model.spec;
        let declared =
            described.iter().flat_map(|(_, description)| description.types.clone()).collect();
        let binding = Binding::empty(language);
        let mut resolver = Resolver { model, config, declared, least: least_tokens(spec), binding };
        let mut errors = Vec::new();
        for (class, description) in described {
            let Some(own) = config.class(spec, *class) else { continue };
            errors.extend(resolver.fixtures(*class, own, description).err());
            let destroys = |&method: &MethodId| {
                spec.methods[method].implicit
                    && own.calls.iter().any(|call| call.name.value == "destroy")
                    && spec.methods[method].kind == MethodKind::Destruction
            };
            let compares = |&method: &MethodId| {
                let meaning = spec.methods[method].meaning;
                matches!(meaning, MethodMeaning::Equality | MethodMeaning::Hash)
                    && (config.call(spec, method, own).is_some()
                        || operations::comparison(meaning, language).is_some())
            };
            let further = spec.classes[*class]
                .methods
                .iter()
                .copied()
                .filter(|method| destroys(method) || compares(method));
            let methods: Vec<MethodId> = spec.callable(*class).chain(further).collect();
            for &method in &methods {
                // An operation that gives a value of one sort may be a method of another.
                let owner =
                    described.iter().find(|(other, _)| Some(*other) == spec.owner_of(method));
                let owner = owner.and_then(|(other, description)| {
                    Some((config.class(spec, *other)?, description))
                });
                errors.extend(
                    resolver.method(method, own, owner.unwrap_or((own, description))).err(),
                );
            }
            resolver
                .binding
                .descriptions
                .insert(own.implementation.value.clone(), description.clone());
            resolver.binding.classes.push(BoundClass {
                class: *class,
                implementation: own.implementation.value.clone(),
                span: own.implementation.span,
                type_name: own.type_name.clone().map(|name| name.value),
                has_objects: spec.classes[*class].data_type.is_none_or(|own| own.sort.is_some()),
                methods,
            });
        }
        errors.extend(stubs.iter().filter_map(|&class| resolver.stub(class).err()));
        let mut binding = resolver.binding;
        binding.after.reverse();
        binding.imports = config
            .target
            .iter()
            .flat_map(|target| &target.imports)
            .map(|module| module.value.clone())
            .collect();
        let is_renewed = |object: ObjectId| {
            binding.before.iter().any(|statement| statement.object == Some((object, false)))
        };
        let behind = statics_behind(spec, binding.methods.keys().copied());
        let named = binding
            .before
            .iter()
            .filter_map(|statement| statement.object)
            .map(|(object, _)| object);
        let mut unreset: Vec<ObjectId> =
            behind.into_iter().chain(named).filter(|&object| !is_renewed(object)).collect();
        unreset.sort();
        unreset.dedup();
        binding.unreset = unreset;
        binding.exceptions.sort_by(|a, b| a.value.cmp(&b.value));
        binding.exceptions.dedup_by(|a, b| a.value == b.value);
        if errors.is_empty() { Ok(binding) } else { Err(errors) }
    }

    /// The optional capabilities that a driver must have, each with a place that needs it.
    pub fn needs(&self) -> Vec<(&'static str, Span)> {
        let with = |test: fn(Form) -> bool| {
            self.methods
                .values()
                .filter(|method| method.forms().any(|form| form.has(&test)))
                .map(|method| method.span)
                .min()
        };
        let needs = [
            ("captured", with(|form| matches!(form.crossing, Crossing::Captured))),
            ("stubs", self.stubs.first().map(|stub| self.definitions[stub.definition].span)),
        ];
        needs.into_iter().filter_map(|(capability, span)| Some((capability, span?))).collect()
    }

    /// Takes in what a driver has said of the definitions.
    pub fn learn(&mut self, natives: &[Option<Natives>], exceptions: Vec<Option<String>>) {
        for method in self.methods.values_mut().filter(|method| !method.stubbed) {
            method.natives = natives.get(method.definition).cloned().flatten().unwrap_or_default();
            method.template.respell(method.natives.source.as_deref(), &method.results);
        }
        for statement in self.before.iter_mut().chain(&mut self.after) {
            let own = natives.get(statement.definition).and_then(Option::as_ref);
            statement.template.respell(own.and_then(|own| own.source.as_deref()), &[]);
        }
        for stub in &self.stubs {
            let told =
                natives.get(stub.definition).into_iter().flatten().flat_map(|own| &own.methods);
            for (&method, own) in stub.methods.iter().zip(told) {
                self.methods
                    .entry(method)
                    .and_modify(|bound| bound.natives = own.clone().unwrap_or_default());
            }
        }
        let named = self.exceptions.iter().zip(exceptions);
        self.exception_names =
            named.filter_map(|(name, full)| Some((name.value.clone(), full?))).collect();
    }

    /// The program's enumerations and record types that values cross as, each with its entry under `[values]`.
    pub fn types(&self, config: &Config) -> BTreeMap<String, Option<Span>> {
        let entry = |name: &String| {
            let names = |value: &&ValueConfig| {
                [&value.enumeration, &value.type_name].into_iter().flatten().any(|own| own == name)
            };
            (name.clone(), config.values.iter().find(names).map(|value| value.name.span))
        };
        self.methods
            .values()
            .flat_map(|method| &method.crossings)
            .flat_map(Crossing::types)
            .map(entry)
            .collect()
    }

    /// The line of `pertinent.toml` that gives a method a call with all its parameters.
    pub fn example_line(&self, spec: &Spec, id: MethodId) -> String {
        let (method, call) = (&spec.methods[id], self.methods[&id].template.to_string());
        let all: Vec<String> =
            (1..=method.parameters.len()).map(|number| format!("${number}")).collect();
        convention::line(
            &method.name,
            &format!("{}({})", call.split('(').next().unwrap_or(&call), all.join(", ")),
        )
    }
}

impl Definition {
    /// With no parameters and no result.
    pub fn new(role: Role, source: String, config: &ClassConfig) -> Definition {
        Definition {
            role,
            source,
            implementation: config.implementation.value.clone(),
            r#type: config.type_name.clone().map(|name| name.value),
            parameters: Vec::new(),
            result: None,
            sentinels: Vec::new(),
            methods: Vec::new(),
        }
    }
}

fn parse(source: &Located<String>, parameters: usize) -> Result<Template, Diagnostic> {
    Template::parse(&source.value, parameters).map_err(|unknown| {
        let range = match parameters {
            0 => "no parameters".to_owned(),
            1 => "the parameter `$1`".to_owned(),
            _ => format!("the parameters `$1` to `${parameters}`"),
        };
        Diagnostic::new(Code::Binding, source.span, format!("`{unknown}` stands for nothing here"))
            .help(format!("there are `$self`, `$class` and {range}"))
    })
}

impl Resolver<'_> {
    fn define(&mut self, definition: Definition, span: Span) -> usize {
        self.binding.definitions.push(Located { value: definition, span });
        self.binding.definitions.len() - 1
    }

    fn statement(
        &mut self,
        class: ClassId,
        config: &ClassConfig,
        source: &Located<String>,
        object: Option<(ObjectId, bool)>,
        role: Role,
    ) -> Result<Statement, Diagnostic> {
        let template = parse(source, 0)?;
        if template.mentions(&Piece::Receiver) && object.is_none_or(|(_, yields)| yields) {
            return Err(Diagnostic::new(
                Code::Binding,
                source.span,
                "`$self` stands for nothing here",
            )
            .help("this runs outside any object; `reset` and `calls` have `$self`"));
        }
        let definition = Definition::new(role, template.to_string(), config);
        Ok(Statement {
            template,
            class,
            span: source.span,
            object,
            definition: self.define(definition, source.span),
        })
    }

    fn fixtures(
        &mut self,
        class: ClassId,
        config: &ClassConfig,
        description: &Description,
    ) -> Result<(), Diagnostic> {
        let spec = self.model.spec;
        let mut before: Vec<_> = config.setup.iter().map(|setup| (setup.clone(), None)).collect();
        for object in spec.objects.ids().filter(|&object| spec.objects[object].class == class) {
            let usual = if description.instance { "$class" } else { "$class()" };
            let itself = Located {
                value: description
                    .calls
                    .get(&spec.objects[object].name)
                    .map_or(usual, String::as_str)
                    .to_owned(),
                span: config.implementation.span,
            };
            let explicit = config.objects.get(&spec.objects[object].name).cloned();
            let others = spec
                .concrete_classes()
                .filter(|&other| other != class && self.config.class(spec, other).is_some());
            let is_made =
                explicit.is_none() && spec.classes[class].singleton && !description.instance;
            if is_made
                && statics_behind(spec, others.flat_map(|other| spec.callable(other)))
                    .contains(&object)
            {
                let (name, implementation) = (&spec.objects[object].name, &config.implementation);
                let message = format!(
                    "other classes use `{name}`, but calling `{}` may make another one",
                    implementation.value
                );
                return Err(Diagnostic::new(Code::Binding, implementation.span, message).help(format!(
                    "name the object that they use; or, if that call gives it, add `objects.{name} = \"$class()\"`"
                )));
            }
            let expression = explicit.or(spec.classes[class].singleton.then_some(itself));
            // With no way to the object, a `reset` that does without `$self` can still clear it.
            let reset = config
                .reset
                .clone()
                .filter(|reset| expression.is_some() || !reset.value.contains("$self"));
            before.extend(expression.map(|expression| (expression, Some((object, true)))));
            before.extend(reset.map(|reset| (reset, Some((object, false)))));
        }
        if let Some(reset) =
            config.reset.as_ref().filter(|_| before.iter().all(|(_, object)| object.is_none()))
        {
            return Err(Diagnostic::new(
                Code::Binding,
                reset.span,
                format!("`{}` has no bound static object to reset", config.name.value),
            )
            .help(
                "name the object under `objects`; for a statement before each test, use `setup`",
            ));
        }
        for (source, object) in before {
            let role = object
                .map_or(Role::Setup, |(_, yields)| if yields { Role::Create } else { Role::Call });
            let statement = self.statement(class, config, &source, object, role)?;
            self.binding.before.push(statement);
        }
        if let Some(teardown) = &config.teardown {
            let statement = self.statement(class, config, teardown, None, Role::Teardown)?;
            self.binding.after.push(statement);
        }
        Ok(())
    }

    /// How many arguments clients give a method before they take a result, if that is more than its axioms need.
    /// A stub has no signature to say so.
    fn passed_by_clients(&self, id: MethodId) -> Option<usize> {
        let (model, spec) = (self.model, self.model.spec);
        let rules = spec.axioms.ids().flat_map(|axiom| {
            let client = spec.axioms[axiom].method;
            let bound = self.binding.methods.get(&client);
            let inputs = bound.map_or(model.inputs(client), |own| {
                own.results.iter().take_while(|&&out| !out).count()
            });
            model.rules(axiom, (1 << inputs) - 1)
        });
        let passed = rules.flat_map(|rule| &rule.steps).filter_map(|step| match step {
            RuleStep::Call(call) if call.method == id => {
                // A constant may as well be the result that the client waits for.
                let varies =
                    |own: &&Argument| matches!(own, Argument::Input(term) if term.variables().next().is_some());
                let has_result = call.arguments.iter().any(|own| matches!(own, Argument::Output(_)));
                has_result.then(|| call.arguments.iter().take_while(varies).count())
            }
            _ => None,
        });
        passed.min().filter(|&inputs| inputs > model.inputs(id))
    }

    fn stub(&mut self, class: ClassId) -> Result<(), Diagnostic> {
        let (spec, language) = (self.model.spec, self.binding.language);
        let own = &spec.classes[class];
        let implementation = Located { value: String::new(), span: own.span };
        let unbound =
            ClassConfig { stub: true, atomic: true, implementation, ..ClassConfig::default() };
        let config = self.config.class(spec, class).unwrap_or(&unbound);
        if !language.has_stubs {
            let error = Diagnostic::new(
                Code::Binding,
                config.implementation.span,
                "there are no stubs in this language",
            );
            return Err(
                error.help("give the class an `implementation`, such as a fake of your own")
            );
        }
        let (first, mut methods, mut played) =
            (self.binding.definitions.len(), Vec::new(), Vec::new());
        for id in spec.callable(class) {
            let callee =
                format!("$self.{}", convention::spellings(&spec.methods[id].name, language)[0]);
            let call =
                self.passed_by_clients(id).map(|inputs| convention::applied(&callee, inputs));
            let calls =
                call.map(|call| (convention::key(&spec.methods[id]), call)).into_iter().collect();
            self.method(
                id,
                config,
                (config, &Description { open: true, calls, ..Description::default() }),
            )?;
            let defined = self.binding.definitions.pop().map(|definition| definition.value);
            self.binding.methods.entry(id).and_modify(|bound| bound.definition = first);
            if let Some(Definition { parameters, result, role: Role::Call, .. }) = defined {
                let bound = &self.binding.methods[&id];
                let is_made = |form: Form| matches!(form.crossing, Crossing::Captured);
                let hands_out = bound
                    .returned
                    .as_ref()
                    .is_some_and(|returned| Form::new(returned, None).has(&is_made));
                let makes = |&axiom: &AxiomId| {
                    (0..spec.axioms[axiom].variables.len()).any(|at| spec.generates(axiom, at))
                };
                if hands_out && spec.methods[id].axioms.iter().any(makes) {
                    let message = format!(
                        "the stub of `{}` would have to make up a value of an opaque sort",
                        own.name
                    );
                    let help = "give the sort values, as in `Sort id = natural`, or bind the class to real code";
                    return Err(
                        Diagnostic::new(Code::Binding, spec.methods[id].span, message).help(help)
                    );
                }
                let called = self.binding.methods[&id].template.member().map(str::to_owned);
                let mut names = convention::spellings(&spec.methods[id].name, language);
                names.retain(|name| Some(name) != called.as_ref());
                names.splice(..0, called);
                played.push(StubMethod { names, parameters, result, awaited: config.awaited });
                methods.push(id);
            }
        }
        let definition =
            Definition { methods: played, ..Definition::new(Role::Stub, String::new(), config) };
        let definition = self.define(definition, config.implementation.span);
        self.binding.stubs.push(Stub { class, methods, definition });
        Ok(())
    }

    /// `owner` is the class that the program has the method in.
    fn method(
        &mut self,
        id: MethodId,
        config: &ClassConfig,
        (owner, description): (&ClassConfig, &Description),
    ) -> Result<(), Diagnostic> {
        let (model, spec, method) = (self.model, self.model.spec, &self.model.spec.methods[id]);
        let count = method.parameters.len();
        let (own, language) = (self.config.call(spec, id, config), self.binding.language);
        let explicit = own.and_then(|own| own.call.clone());
        let source = match explicit.clone() {
            Some(source) => source,
            None => {
                let value = match method.meaning {
                    MethodMeaning::Axioms => {
                        convention::call(model, id, config, language, description)?
                    }
                    MethodMeaning::Operation(function) => {
                        operations::by_convention(spec, function, owner, language, description)?
                    }
                    meaning => {
                        operations::comparison(meaning, language).unwrap_or_default().to_owned()
                    }
                };
                Located { value, span: config.implementation.span }
            }
        };
        let error = |span: Span, message: String| {
            Diagnostic::new(Code::Binding, span, message)
                .related(method.span, "the method is declared here")
        };
        let template = match method.meaning {
            MethodMeaning::Operation(function) => {
                let written = parse(&source, spec.functions[function].arguments.len())?;
                operations::as_method(spec, id, function, written, self.config)
            }
            _ => parse(&source, count)?,
        };
        let is_result = |at| {
            if method.meaning == MethodMeaning::Axioms {
                !template.mentions(&Piece::Parameter(at))
            } else {
                at >= model.inputs(id)
            }
        };
        let results: Vec<bool> = (0..count).map(is_result).collect();
        let creates = method.kind == MethodKind::Creation;
        if creates && (results.contains(&true) || template.mentions(&Piece::Receiver)) {
            return Err(error(
                source.span,
                format!(
                    "`{}` creates the object, so its call takes every parameter and has no `$self`",
                    method.name
                ),
            )
            .help("write it as in `$class($1, size=$2)`"));
        }
        let crossing = |&sort| {
            Crossing::of(spec, self.config, &self.declared, sort, &mut Vec::new()).map_err(|sort| {
                error(spec.sorts[sort].span, format!("values of `{}` have no form in the program", spec.sorts[sort].name))
                    .help("a sort crosses if it is a number, constants alone, a list, an option, or one generator, and does not otherwise contain itself")
            })
        };
        let crossings =
            method.parameters.iter().map(crossing).collect::<Result<Vec<Crossing>, _>>()?;
        let of_kind = |result: bool| {
            crossings
                .iter()
                .zip(&results)
                .filter(move |(_, own)| **own == result)
                .map(|(crossing, _)| crossing)
        };
        let mut parts: Vec<Crossing> = of_kind(true).cloned().collect();
        let returned = match parts.len() {
            0 | 1 => parts.pop(),
            _ => {
                Some(Crossing::Record { generator: SEVERAL, parts, fields: None, type_name: None })
            }
        };

        let refuses = own.and_then(|own| own.refuses.as_ref()).unwrap_or(&owner.refuses);
        let (mut exceptions, mut sentinels) = (Vec::new(), Vec::new());
        let given = results.iter().enumerate().map(|(at, result)| u64::from(!result) << at).sum();
        for Located { value: refusal, span } in refuses {
            match refusal {
                Refusal::Exception(name) => {
                    exceptions.push(name.clone());
                    self.binding.exceptions.push(Located { value: name.clone(), span: *span });
                }
                Refusal::Value(_)
                    if method.only_refuses() || !can_refuse(model, &self.least, id, given) => {}
                // With no result in the specification, Python's `None` and JavaScript's `undefined` are what
                // success looks like too.
                Refusal::Value(literal)
                    if returned.as_ref().is_some_and(|returned| returned.can_be(literal))
                        || (returned.is_none()
                            && is_nothing(literal)
                            && language.every_call_has_value
                            && !creates
                            && own.is_none_or(|own| own.refuses.is_none())) =>
                {
                    let (name, usual) = (&method.name, language.example_exception);
                    return Err(error(
                        *span,
                        format!(
                            "`{}` cannot tell a refusal of `{name}` from its success",
                            language.dialect().sentinel(literal)
                        ),
                    )
                    .help(format!(
                        "under [bind.{}.calls], give it its own list, as in `{name} = {{ refuses = [\"{usual}\"] }}`",
                        config.name.value
                    )));
                }
                Refusal::Value(literal) => sentinels.push(literal.clone()),
            }
        }
        if self.config.in_place.is_open
            && creates
            && matches!(method.meaning, MethodMeaning::Operation(_))
        {
            sentinels.push((language.nothing)());
        }
        let named = method.refusals.iter().map(|&refusal| &spec.axioms[refusal]);
        self.binding.exceptions.extend(named.filter_map(|refusal| {
            Some(Located { value: refusal.raises.clone()?, span: refusal.span })
        }));

        let renumbered =
            template.renumbered(|at| 1 + results[..at].iter().filter(|result| !**result).count());
        let definition = Definition {
            parameters: of_kind(false).map(Crossing::shape).collect(),
            result: returned.as_ref().map(Crossing::shape),
            sentinels: sentinels.clone(),
            ..Definition::new(if creates { Role::Create } else { Role::Call }, renumbered, config)
        };
        let (definition, span, explicit) = (
            self.define(definition, source.span),
            source.span,
            explicit.is_some() || method.meaning != MethodMeaning::Axioms,
        );
        let bound = BoundMethod {
            template,
            explicit,
            span,
            results,
            crossings,
            returned,
            natives: Natives::default(),
            stubbed: config.stub,
            exceptions,
            sentinels,
            atomic: config.atomic,
            definition,
        };
        self.binding.methods.insert(id, bound);
        Ok(())
    }
}
