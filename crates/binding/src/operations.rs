//! Binds data types: which sort and which operations the program implements, and the call for each.
//!
//! In the call of an operation, `$1`, `$2` and so on are all its arguments.

mod keys;

use pertinent_spec::{
    ClassId, DataType, Function, FunctionId, MethodId, MethodKind, MethodMeaning, ModuleId, SortId,
    Spec,
};
use pertinent_syntax::{Code, Diagnostic, listing};

use crate::convention::{line, spellings};
use crate::protocol::{Description, MemberKind};
use crate::{CallConfig, ClassConfig, Config, Language, Located, Template};

/// The module of a name, if that is no class.
pub fn data_module(spec: &Spec, name: &str) -> Option<ModuleId> {
    spec.module_named(name).filter(|&module| spec.modules[module].class.is_none())
}

impl Config {
    /// The tables of data types, each with the operations that its keys can name.
    fn tables<'c>(
        &'c self,
        spec: &'c Spec,
    ) -> impl Iterator<Item = (&'c ClassConfig, Vec<FunctionId>)> {
        self.bind.iter().filter_map(|own| {
            let data_type = spec.classes[spec.class_named(&own.name.value)?].data_type?;
            Some((own, spec.operations_in_reach(data_type.module)))
        })
    }

    fn operation<'c>(&'c self, spec: &'c Spec, function: FunctionId) -> Option<&'c CallConfig> {
        self.tables(spec).find_map(|(own, among)| {
            keys::closest(
                spec,
                own.calls.iter().map(|call| (call.name.value.as_str(), call)),
                function,
                &among,
            )
        })
    }

    pub fn gives_call(&self, spec: &Spec, function: FunctionId) -> bool {
        self.operation(spec, function).is_some_and(|own| own.call.is_some())
    }

    /// The entry under `calls` for a method.
    pub(crate) fn call<'c>(
        &'c self,
        spec: &'c Spec,
        method: MethodId,
        config: &'c ClassConfig,
    ) -> Option<&'c CallConfig> {
        let own = &spec.methods[method];
        match own.meaning {
            MethodMeaning::Operation(function) => self.operation(spec, function),
            _ => [crate::convention::key(own), own.name.clone()]
                .iter()
                .find_map(|key| config.calls.iter().find(|call| call.name.value == *key)),
        }
    }

    /// The sort that a table binds to its implementation, with its module.
    fn data_type(&self, spec: &Spec, config: &ClassConfig) -> Result<Option<DataType>, Diagnostic> {
        let named = |name: &str, sort: &SortId| spec.sorts[*sort].name == name;
        let Some(module) = data_module(spec, &config.name.value) else {
            let sort = spec.sorts.ids().find(|sort| {
                named(&config.name.value, sort) && spec.in_project(spec.sorts[*sort].span)
            });
            let sort = sort.filter(|_| spec.class_named(&config.name.value).is_none());
            return Ok(
                sort.map(|sort| DataType { module: spec.sorts[sort].module, sort: Some(sort) })
            );
        };
        let functions = spec.operations_in_reach(module);
        let sorts = || functions.iter().map(|&function| spec.functions[function].result);
        let sort = match config.sort.as_deref() {
            Some([]) => None,
            Some([Located { value: name, span }, ..]) => {
                Some(sorts().find(|sort| named(name, sort)).ok_or_else(|| {
                    let error = Diagnostic::new(
                        Code::Config,
                        *span,
                        format!("no operation of `{}` gives a `{name}`", config.name.value),
                    );
                    error
                        .help("name the sort whose values the implementation has")
                        .suggest(name, sorts().map(|sort| &spec.sorts[sort].name))
                })?)
            }
            None => {
                let is_built = |&&function: &&FunctionId| {
                    spec.functions[function].generator
                        && config.calls.iter().any(|call| {
                            keys::named(spec, &call.name.value, &functions).contains(&function)
                        })
                };
                functions
                    .iter()
                    .rfind(is_built)
                    .map(|&function| spec.functions[function].result)
                    .or(spec.sort_of_interest(module))
            }
        };
        Ok(Some(DataType { module, sort }))
    }

    /// Adds to the specification a class for each data type that is bound, or else for each of the `unbound` modules.
    pub fn declare_data_types(
        &self,
        spec: &mut Spec,
        unbound: &[ModuleId],
    ) -> Result<(), Diagnostic> {
        let mut classes: Vec<ClassId> = Vec::new();
        for config in &self.bind {
            let is_new = spec.class_named(&config.name.value).is_none();
            classes.extend(
                self.data_type(spec, config)?
                    .filter(|_| is_new)
                    .map(|own| spec.add_data_type(&config.name.value, own)),
            );
        }
        for &module in unbound {
            let (name, sort) = (spec.modules[module].name.clone(), spec.sort_of_interest(module));
            classes.push(spec.add_data_type(&name, DataType { module, sort }));
        }
        for (class, DataType { module, sort }) in classes
            .iter()
            .filter_map(|&class| Some((class, spec.classes[class].data_type?)))
            .collect::<Vec<_>>()
        {
            let mut sorts = Vec::new();
            for function in spec.operations_in_reach(module) {
                let (own, is_listed) =
                    (&spec.functions[function], self.operation(spec, function).is_some());
                let profile = || own.arguments.iter().copied().chain([own.result]);
                let is_left_out = self.tables(spec).any(|(config, among)| {
                    config
                        .without
                        .iter()
                        .any(|key| keys::named(spec, &key.value, &among).contains(&function))
                });
                let is_usual = profile().any(|sort| spec.class_for(sort).is_some())
                    || (sort.is_none() && own.module == module && !own.generator);
                let is_crossed = own.generator && spec.class_for(own.result).is_none();
                if (is_listed || (is_usual && !own.is_named("=")))
                    && !is_left_out
                    && !is_crossed
                    && spec.method_for(function).is_none()
                {
                    sorts.extend(profile());
                    spec.add_operation(function, class);
                }
            }
            spec.number_loose_sorts(&sorts);
        }
        Ok(())
    }
}

/// The errors for keys of a data type's table that name no operation of it, or several.
pub(crate) fn check_names(
    spec: &Spec,
    whole: &Config,
    config: &ClassConfig,
    data_type: DataType,
) -> Vec<Diagnostic> {
    let (among, mut errors) = (spec.operations_in_reach(data_type.module), Vec::new());
    let own = || {
        among
            .iter()
            .map(|&function| &spec.functions[function])
            .filter(|own| spec.in_project(own.span))
            .map(Function::name)
    };
    for Located { value: key, span } in
        config.calls.iter().map(|call| &call.name).chain(&config.without)
    {
        let mut named = keys::named(spec, key, &among);
        if named.is_empty() && key != pertinent_spec::SAME_AS {
            let error = Diagnostic::new(
                Code::Config,
                *span,
                format!("`{}` has no operation `{key}`", config.name.value),
            );
            errors.push(error.help(format!("it has {}", listing(own()))).suggest(key, own()));
        }
        named.retain(|&function| {
            spec.method_for(function).is_some()
                && whole.operation(spec, function).is_some_and(|call| call.name.span == *span)
        });
        if named.len() > 1 {
            let error = Diagnostic::new(
                Code::Config,
                *span,
                format!("`{key}` names {} operations", named.len()),
            );
            errors.push(error.help(format!(
                "give each its own key: {}",
                listing(named.iter().map(|&own| keys::full(spec, own)))
            )));
        }
    }
    errors
}

/// How a language compares two objects, if it has one way that every class answers to.
pub(crate) fn comparison(meaning: MethodMeaning, language: Language) -> Option<&'static str> {
    match meaning {
        MethodMeaning::Equality => language.equality_call,
        MethodMeaning::Hash => language.equal_hashes_call,
        _ => None,
    }
}

/// What tells an operation from all others, among the calls of a [`Description`].
pub fn key(function: FunctionId) -> String {
    format!("#{}", function.0)
}

/// The call of an operation, from source that has `$self` for its receiver and numbers its other arguments.
pub fn from_method(spec: &Spec, function: FunctionId, source: &str) -> String {
    let parsed = Template::parse(source, spec.functions[function].arguments.len()).ok();
    let Some((template, receiver)) =
        parsed.zip(spec.receiver_of(function)).filter(|_| source.contains("$self"))
    else {
        return source.to_owned();
    };
    template.rewritten(&format!("${}", receiver + 1), |at| {
        format!("${}", at + 1 + usize::from(at >= receiver))
    })
}

/// The call of an operation that `pertinent.toml` gives none: a method of its first argument of an implemented sort, or
/// else a function of the implementation, or for a generator its constructor.
pub(crate) fn by_convention(
    spec: &Spec,
    function: FunctionId,
    config: &ClassConfig,
    language: Language,
    description: &Description,
) -> Result<String, Diagnostic> {
    if let Some(call) = description.calls.get(&key(function)) {
        return Ok(call.clone());
    }
    let (own, receiver) = (&spec.functions[function], spec.receiver_of(function));
    let name = own.name();
    let spelt =
        if name.starts_with(char::is_alphabetic) { spellings(&name, language) } else { Vec::new() };
    let member = spelt.iter().find_map(|spelling| description.members.get_key_value(spelling));
    let guess =
        spelt.first().filter(|_| description.open).map(|spelling| (spelling, MemberKind::Method));
    let passed = |left_out: Option<usize>| {
        (0..own.arguments.len())
            .filter(|&at| Some(at) != left_out)
            .map(|at| format!("${}", at + 1))
            .collect::<Vec<_>>()
            .join(", ")
    };
    let creates = spec.class_for(own.result).is_some();
    let is_function = |kind| kind == MemberKind::Static || description.instance;
    Ok(match (member.map(|(name, own)| (name, own.kind)).or(guess), receiver) {
        (_, None) if creates && member.is_none() && !description.instance => {
            format!("$class({})", passed(None))
        }
        (Some((member, MemberKind::Property)), None) if own.arguments.is_empty() => {
            format!("$class.{member}")
        }
        (Some((member, kind)), _) if is_function(kind) || receiver.is_none() => {
            format!("$class.{member}({})", passed(None))
        }
        (Some((member, MemberKind::Property)), Some(at)) if own.arguments.len() == 1 => {
            format!("${}.{member}", at + 1)
        }
        (Some((member, _)), Some(at)) => format!("${}.{member}({})", at + 1, passed(receiver)),
        _ => {
            let example = receiver.map_or(format!("$class.name({})", passed(None)), |at| {
                format!("${}.name({})", at + 1, passed(receiver))
            });
            let public = description.members.keys().filter(|member| !member.starts_with('_'));
            let message =
                format!("`{}` has nothing for the operation `{name}`", config.implementation.value);
            let help = format!(
                "give the call under [bind.{}.calls], as in `{}`; or list it under `without`",
                config.name.value,
                line(&name, &example)
            );
            let error = Diagnostic::new(Code::Binding, config.implementation.span, message)
                .label(format!("it has {}", listing(public)));
            return Err(error.related(own.span, "the operation is declared here").help(help));
        }
    })
}

/// The call of an operation as its method has it. If it changes its argument in place, that is its value.
pub(crate) fn as_method(
    spec: &Spec,
    id: MethodId,
    function: FunctionId,
    source: Template,
    config: &Config,
) -> Template {
    let (method, language) =
        (&spec.methods[id], config.target.as_ref().map(|target| target.language));
    let receiver =
        spec.receiver_of(function).map_or("$self".to_owned(), |at| format!("${}", at + 1));
    let with_receiver = spec.receiver_of(function).filter(|_| method.kind != MethodKind::Creation);
    let text = source.rewritten(if with_receiver.is_some() { "$self" } else { &receiver }, |at| {
        match with_receiver {
            Some(own) if own == at => "$self".to_owned(),
            Some(own) if own < at => format!("${at}"),
            _ => format!("${}", at + 1),
        }
    });
    let is_probed = config.in_place.is_open && spec.may_change_argument(function);
    let is_one_expression = !text.contains([';', '\n']) && !text.contains("await");
    let text = match language.and_then(|language| language.in_place_probe) {
        _ if config.in_place.known.contains(&id) => {
            format!("{}; {receiver}", text.trim_end().trim_end_matches(';'))
        }
        Some(probe) if is_probed && is_one_expression => format!("({probe})({text}, {receiver})"),
        _ => text,
    };
    Template::parse(&text, method.parameters.len()).unwrap_or(source)
}
