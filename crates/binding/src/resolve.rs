//! Makes a [`Binding`] from `pertinent.toml` and a driver's description of each implementation.
//!
//! Each class gets its fixtures, and then a call for each method. The classes that have no
//! implementation get stubs. Each piece of source also becomes a [`Definition`] for the driver. An
//! error in one method does not stop the others from being resolved, so all are reported at once.

mod fixtures;
mod methods;
mod stubs;

use std::collections::BTreeMap;

use pertinent_analysis::{least_tokens, statics_behind};
use pertinent_semantics::Model;
use pertinent_spec::{ClassId, MethodId, MethodKind, MethodMeaning, ObjectId, Spec};
use pertinent_syntax::{Code, Diagnostic, Span};

use crate::protocol::{Declared, Definition, DefinitionRole, Description};
use crate::{Binding, BoundClass, ClassConfig, Config, FixtureObject, Language, Located, Template};

/// A binding that is being built.
struct Resolver<'a> {
    model: &'a Model<'a>,
    config: &'a Config,
    /// For each place of the specification, a number of tokens that it always holds.
    least_tokens: Vec<usize>,
    /// The enumerations and records that the signatures of all implementations declare.
    declared: BTreeMap<String, Declared>,
    binding: Binding,
}

/// A class's table in `pertinent.toml`, with the driver's description of what the table names.
#[derive(Clone, Copy)]
struct Implementation<'a> {
    table: &'a ClassConfig,
    description: &'a Description,
}

impl Binding {
    /// Binds the `described` classes, each of which has a table in `config`, and gives a stub to
    /// each class in `stubs`.
    pub fn resolve(
        model: &Model,
        config: &Config,
        language: Language,
        described: &[(ClassId, Description)],
        stubs: &[ClassId],
    ) -> Result<Binding, Vec<Diagnostic>> {
        let spec = model.spec;
        let declared = described.iter().flat_map(|(_, description)| description.types.clone());
        let mut resolver = Resolver {
            model,
            config,
            least_tokens: least_tokens(spec),
            declared: declared.collect(),
            binding: Binding::empty(language),
        };
        let implementation_of = |class: ClassId| {
            let (_, description) = described.iter().find(|(candidate, _)| *candidate == class)?;
            Some(Implementation { table: config.class(spec, class)?, description })
        };

        let mut errors = Vec::new();
        for &(class, _) in described {
            let Some(implementation) = implementation_of(class) else { continue };
            if let Err(error) = resolver.add_fixtures(class, implementation) {
                errors.push(error);
            }
            let methods = resolver.methods_to_bind(class, implementation.table);
            for &method in &methods {
                // An operation that gives a value of one sort may be a method of another.
                let owner = spec.owner_of(method).and_then(implementation_of);
                let owner = owner.unwrap_or(implementation);
                if let Err(error) = resolver.add_method(method, implementation.table, owner) {
                    errors.push(error);
                }
            }
            resolver.add_class(class, implementation, methods);
        }
        for &class in stubs {
            if let Err(error) = resolver.add_stub(class) {
                errors.push(error);
            }
        }
        if errors.is_empty() { Ok(resolver.finish()) } else { Err(errors) }
    }
}

impl Resolver<'_> {
    /// The methods that tests can call on a class. Besides those that the specification declares,
    /// they are the built-in ones for which the user or the language gives a call.
    fn methods_to_bind(&self, class: ClassId, table: &ClassConfig) -> Vec<MethodId> {
        let spec = self.model.spec;
        let mut methods: Vec<MethodId> = spec.callable(class).collect();
        for &id in &spec.classes[class].methods {
            let method = &spec.methods[id];
            let is_listed_destruction = method.implicit
                && method.kind == MethodKind::Destruction
                && table.calls.iter().any(|entry| entry.name.value == "destroy");
            let is_possible_comparison =
                matches!(method.meaning, MethodMeaning::Equality | MethodMeaning::Hash)
                    && (self.call_entry(id, table).is_some()
                        || self.usual_comparison(method.meaning).is_some());
            if is_listed_destruction || is_possible_comparison {
                methods.push(id);
            }
        }
        methods
    }

    fn add_class(
        &mut self,
        class: ClassId,
        implementation: Implementation,
        methods: Vec<MethodId>,
    ) {
        let Implementation { table, description } = implementation;
        let data_type = self.model.spec.classes[class].data_type;
        self.binding.descriptions.insert(table.implementation.value.clone(), description.clone());
        self.binding.classes.push(BoundClass {
            class,
            implementation: table.implementation.value.clone(),
            span: table.implementation.span,
            type_name: table.type_name.clone().map(|name| name.value),
            has_objects: data_type.is_none_or(|data_type| data_type.sort.is_some()),
            methods,
        });
    }

    /// Adds a definition for the driver, and returns its position.
    fn define(&mut self, definition: Definition, span: Span) -> usize {
        self.binding.definitions.push(Located { value: definition, span });
        self.binding.definitions.len() - 1
    }

    fn finish(self) -> Binding {
        let mut binding = self.binding;
        // What was set up last is torn down first.
        binding.after.reverse();
        if let Some(target) = &self.config.target {
            binding.imports = target.imports.iter().map(|module| module.value.clone()).collect();
        }
        binding.unreset = unreset_objects(self.model.spec, &binding);
        binding.exceptions.sort_by(|left, right| left.value.cmp(&right.value));
        binding.exceptions.dedup_by(|left, right| left.value == right.value);
        binding
    }
}

/// The static objects that a test can touch, and that no fixture resets.
fn unreset_objects(spec: &Spec, binding: &Binding) -> Vec<ObjectId> {
    let in_fixtures: Vec<FixtureObject> =
        binding.before.iter().filter_map(|fixture| fixture.object).collect();
    let mut objects = statics_behind(spec, binding.methods.keys().copied());
    objects.extend(in_fixtures.iter().map(|object| object.id()));
    objects.retain(|&object| !in_fixtures.contains(&FixtureObject::Reset(object)));
    objects.sort();
    objects.dedup();
    objects
}

impl Definition {
    /// A definition with no parameters and no result, for the class that `table` binds.
    pub fn new(role: DefinitionRole, source: String, table: &ClassConfig) -> Definition {
        Definition {
            role,
            source,
            implementation: table.implementation.value.clone(),
            r#type: table.type_name.clone().map(|name| name.value),
            parameters: Vec::new(),
            result: None,
            sentinels: Vec::new(),
            methods: Vec::new(),
        }
    }
}

/// Parses source that has `parameters` parameters, with an error for an unknown placeholder.
fn parse_template(source: &Located<String>, parameters: usize) -> Result<Template, Diagnostic> {
    Template::parse(&source.value, parameters).map_err(|unknown| {
        let available = match parameters {
            0 => "no parameters".to_owned(),
            1 => "the parameter `$1`".to_owned(),
            _ => format!("the parameters `$1` to `${parameters}`"),
        };
        Diagnostic::new(Code::Binding, source.span, format!("`{unknown}` stands for nothing here"))
            .help(format!("there are `$self`, `$class` and {available}"))
    })
}
