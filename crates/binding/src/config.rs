//! Reads `pertinent.toml`. Every key keeps its place, and an unknown one is an error.

mod implementations;
mod plans;
mod reactive;

use std::collections::BTreeMap;
use std::path::PathBuf;

use pertinent_analysis::{Offer, reached_methods, types_within};
use pertinent_spec::{ClassId, HASHES_AS, MethodKind, ObjectId, SAME_AS, Spec, decimal};
use pertinent_syntax::{Code, Diagnostic, FileId, Sources, Span, listing};
use serde_json::Value as Json;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::{Access, Language, protocol};
use implementations::Alternative;
pub use plans::{Plan, SUBTYPES, SYNTHESES};
pub use reactive::Reactive;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Located<T> {
    pub value: T,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Target {
    pub language: Language,
    /// Where the language is named.
    pub span: Span,
    pub path: Vec<Located<String>>,
    pub imports: Vec<Located<String>>,
    /// Crates and Maven artifacts.
    pub dependencies: Vec<Located<String>>,
    /// The interpreter or compiler.
    pub executable: Option<Located<String>>,
    /// For the language `command`: the driver and its arguments.
    pub command: Vec<Located<String>>,
}

/// A way in which the program refuses a call.
#[derive(Clone, Debug, PartialEq)]
pub enum Refusal {
    Exception(String),
    Value(Json),
}

#[derive(Clone, Debug, Default)]
pub struct CallConfig {
    pub name: Located<String>,
    pub call: Option<Located<String>>,
    pub refuses: Option<Vec<Located<Refusal>>>,
}

#[derive(Clone, Debug, Default)]
pub struct ClassConfig {
    pub name: Located<String>,
    /// It may be empty for a stub.
    pub implementation: Located<String>,
    /// The implementation with its type arguments.
    pub type_name: Option<Located<String>>,
    pub alternatives: Vec<Alternative>,
    /// The specification plays the class.
    pub stub: bool,
    /// The methods of the stub give something to wait for.
    pub awaited: bool,
    pub refuses: Vec<Located<Refusal>>,
    pub setup: Option<Located<String>>,
    pub teardown: Option<Located<String>>,
    pub reset: Option<Located<String>>,
    /// A refused call leaves its object as it was.
    pub atomic: bool,
    /// The expression for each of the class's static objects.
    pub objects: BTreeMap<String, Located<String>>,
    pub calls: Vec<CallConfig>,
    /// For a data type: the sort that the implementation has the values of, if it is named. An empty list says none.
    pub sort: Option<Vec<Located<String>>>,
    /// For a data type: the operations that the program does not have.
    pub without: Vec<Located<String>>,
}

/// The operations that change an argument and return nothing, which no file says.
#[derive(Clone, Debug, Default)]
pub struct InPlace {
    pub known: Vec<pertinent_spec::MethodId>,
    /// Others are being looked for, so "nothing" is to be reported where it is returned.
    pub is_open: bool,
}

#[derive(Clone, Debug, Default)]
pub struct ValueConfig {
    pub name: Located<String>,
    /// As numerals.
    pub min: Option<Located<String>>,
    pub max: Option<Located<String>>,
    /// Places after the point.
    pub scale: Option<u32>,
    pub tolerance: Option<f64>,
    pub enumeration: Option<String>,
    pub fields: Option<Vec<String>>,
    pub type_name: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Config {
    pub spec: Option<Vec<Located<String>>>,
    pub target: Option<Target>,
    pub bind: Vec<ClassConfig>,
    pub values: Vec<ValueConfig>,
    pub plans: Vec<Plan>,
    pub reactive: Reactive,
    pub access: Access,
    pub in_place: InPlace,
    /// Tests pass objects of every subtype, so a compiler must be asked about each.
    pub all_subtypes: bool,
}

type Item<'i> = Spanned<DeValue<'i>>;

struct Reader {
    languages: Vec<Language>,
    file: FileId,
    errors: Vec<Diagnostic>,
    /// The keys that were suggested in place of the unknown keys of the table that was read last.
    misspelt: Vec<String>,
    /// The entries of `writes` so far, which two tables take.
    writes: Vec<PathBuf>,
}

impl Config {
    pub fn parse(
        sources: &Sources,
        file: FileId,
        languages: Vec<Language>,
    ) -> Result<Config, Vec<Diagnostic>> {
        let root = DeTable::parse(sources.text(file))
            .map_err(|error| vec![malformed(sources, file, &error)])?;
        let mut reader = Reader {
            languages,
            file,
            errors: Vec::new(),
            misspelt: Vec::new(),
            writes: Vec::new(),
        };
        let root = Spanned::new(0..0, DeValue::Table(root.into_inner()));
        let [spec, target, bind, values, plans, reactive] =
            reader.keys(&root, ["spec", "target", "bind", "values", "plans", "reactive"]);
        let names_language = target.is_some_and(|table| !has_only_writes(table));
        let config = Config {
            spec: spec.map(|spec| reader.strings(spec)),
            target: target.and_then(|target| reader.target(target)),
            bind: reader
                .entries(bind)
                .into_iter()
                .map(|(name, class)| reader.class(name, class))
                .collect(),
            values: reader
                .entries(values)
                .into_iter()
                .map(|(name, value)| reader.value(name, value))
                .collect(),
            plans: reader
                .entries(plans)
                .into_iter()
                .map(|(name, plan)| reader.plan(name, plan))
                .collect(),
            reactive: reactive.map(|table| reader.reactive(table)).unwrap_or_default(),
            access: Access {
                writes: std::mem::take(&mut reader.writes),
                table: target.map(|_| "target").or(reactive.map(|_| "reactive")),
                ..Access::default()
            },
            in_place: InPlace::default(),
            all_subtypes: false,
        };
        if let Some(class) = config.bind.first().filter(|_| !names_language) {
            reader.error(
                class.name.span,
                "a binding needs a target",
                format!("add `[target]` with `language = \"{}\"`", reader.languages[0].name),
            );
        }
        reader.errors.sort_by_key(|error| error.span);
        if reader.errors.is_empty() { Ok(config) } else { Err(reader.errors) }
    }

    pub fn class(&self, spec: &Spec, class: ClassId) -> Option<&ClassConfig> {
        self.bind.iter().find(|config| config.name.value == spec.classes[class].name)
    }

    /// Is there a way to get at a static object in the program?
    pub fn binds_object(&self, spec: &Spec, object: ObjectId) -> bool {
        let object = &spec.objects[object];
        self.class(spec, object.class).is_some_and(|class| {
            spec.classes[object.class].singleton || class.objects.contains_key(&object.name)
        })
    }

    /// The classes that are bound to real code, or if none is, all.
    pub fn implemented(&self, spec: &Spec) -> Vec<ClassId> {
        let is_real = |&class: &ClassId| {
            self.bind.is_empty() || self.class(spec, class).is_some_and(|own| !own.stub)
        };
        spec.concrete_classes().chain(spec.data_types()).filter(is_real).collect()
    }

    /// What is bound, with a stub for each type that it takes and no bound class has. If nothing is bound, everything.
    pub fn offer(&self, spec: &Spec) -> Offer {
        let (everything, mut offer) = (Offer::everything(spec), Offer::everything(spec));
        offer.all_subtypes = self.all_subtypes;
        if self.bind.is_empty() {
            return offer;
        }
        offer.classes.retain(|&class| self.class(spec, class).is_some());
        offer.objects.retain(|&object| self.binds_object(spec, object));
        let mut at = 0;
        while let Some(&class) = offer
            .classes
            .get(at)
            .filter(|_| self.target.as_ref().is_some_and(|target| target.language.has_stubs))
        {
            let parameters: Vec<_> = spec
                .callable(class)
                .flat_map(|method| spec.methods[method].parameters.clone())
                .collect();
            for sort in types_within(spec, &parameters) {
                if offer.classes_for(spec, sort).is_empty() {
                    offer.classes.extend(everything.classes_for(spec, sort));
                }
            }
            at += 1;
        }
        // A stub cannot stand for an object that real code makes.
        let real = self.implemented(spec);
        let made = reached_methods(spec, real.iter().flat_map(|&class| spec.callable(class)));
        let is_made = |class: &ClassId| {
            made.iter()
                .map(|&method| &spec.methods[method])
                .any(|own| own.class == *class && own.kind == MethodKind::Creation)
        };
        offer.classes.retain(|class| real.contains(class) || !is_made(class));
        offer.classes.extend(spec.data_types().filter(|&class| self.class(spec, class).is_some()));
        offer.classes.sort();
        offer
    }

    /// The errors for names of classes, methods and objects that the specification lacks.
    pub fn check_names(&self, spec: &Spec) -> Vec<Diagnostic> {
        let unknown = |name: &str, span: Span, message: String, known: Vec<&String>| {
            Diagnostic::new(Code::Config, span, message)
                .help(format!("it has {}", listing(&known)))
                .suggest(name, known)
        };
        let mut errors = Vec::new();
        for config in &self.bind {
            let Located { value: name, span } = &config.name;
            if let Some(data_type) =
                spec.class_named(name).and_then(|class| spec.classes[class].data_type)
            {
                errors.extend(crate::operations::check_names(spec, self, config, data_type));
                continue;
            }
            let misplaced = config.sort.iter().flatten().chain(&config.without).next();
            errors.extend(misplaced.map(|key| {
                Diagnostic::new(Code::Config, key.span, "`sort` and `without` are for a data type")
                    .help("delete this")
            }));
            let Some(class) = spec.class_named(name).filter(|&class| spec.classes[class].concrete)
            else {
                let modules = spec
                    .modules
                    .iter()
                    .filter(|own| own.in_project && own.class.is_none())
                    .map(|own| &own.name);
                let classes = spec
                    .concrete_classes()
                    .map(|class| &spec.classes[class].name)
                    .chain(modules)
                    .collect();
                errors.push(unknown(
                    name,
                    *span,
                    format!("the specification has no class `{name}` that can have objects"),
                    classes,
                ));
                continue;
            };
            let methods: Vec<&String> = spec.classes[class]
                .methods
                .iter()
                .map(|&method| &spec.methods[method])
                .filter(|method| method.public)
                .map(|method| &method.name)
                .collect();
            for Located { value: key, span } in config.calls.iter().map(|call| &call.name) {
                let overloads = |&method: &pertinent_spec::MethodId| {
                    *key == format!(
                        "{}/{}",
                        spec.methods[method].name,
                        spec.methods[method].parameters.len()
                    )
                };
                if !methods.contains(&key)
                    && ![SAME_AS, HASHES_AS].contains(&key.as_str())
                    && !spec.classes[class].methods.iter().any(overloads)
                {
                    errors.push(unknown(
                        key,
                        *span,
                        format!("`{name}` has no method `{key}`"),
                        methods.clone(),
                    ));
                }
            }
            let objects: Vec<&String> = spec
                .objects
                .iter()
                .filter(|object| object.class == class)
                .map(|object| &object.name)
                .collect();
            for (object, expression) in
                config.objects.iter().filter(|(object, _)| !objects.contains(object))
            {
                errors.push(unknown(
                    object,
                    expression.span,
                    format!("`{name}` has no static object `{object}`"),
                    objects.clone(),
                ));
            }
        }
        errors
    }
}

/// Such a `[target]` needs no language, since it also serves a reactive program and the user's own tests.
fn has_only_writes(table: &Item) -> bool {
    table.get_ref().as_table().is_some_and(|keys| keys.len() == 1 && keys.contains_key("writes"))
}

fn malformed(sources: &Sources, file: FileId, error: &toml::de::Error) -> Diagnostic {
    let text = sources.text(file);
    let boundary = |at: usize| {
        (0..=at.min(text.len())).rev().find(|&at| text.is_char_boundary(at)).unwrap_or(0)
    };
    let span = Span::new(
        file,
        error.span().map_or(0..0, |range| boundary(range.start)..boundary(range.end)),
    );
    let line = sources.slice(sources.lines_of(span));
    let help = match line {
        _ if line.contains(['“', '”', '‘', '’', '„']) => {
            "this line has typographic quotes; TOML needs plain ones, \" or '"
        }
        _ if line.contains(['−', '–', '—']) => {
            "this line has a typographic dash; TOML needs a plain `-`"
        }
        _ if line.contains(['\u{a0}', '\u{200b}', '\u{202f}', '\u{feff}']) => {
            "this line has a no-break or invisible space; type it again"
        }
        _ if line.contains('\0') => {
            "the file may be UTF-16 with no byte order mark; save it as UTF-8"
        }
        _ if line.contains(char::REPLACEMENT_CHARACTER) => {
            "the file is not valid UTF-8; save it as UTF-8"
        }
        _ if line.contains('\\') => "a backslash starts an escape; write paths with `/`",
        _ => "each line is `key = \"value\"`, `key = [\"value\"]` or a `[table]`",
    };
    Diagnostic::new(Code::Config, span, error.message().trim()).help(help)
}

impl Reader {
    fn span<T>(&self, item: &Spanned<T>) -> Span {
        Span::new(self.file, item.span())
    }

    fn error(&mut self, span: Span, message: impl Into<String>, help: impl Into<String>) {
        self.errors.push(Diagnostic::new(Code::Config, span, message).help(help));
    }

    fn expected<T>(
        &mut self,
        item: &Item,
        found: Option<T>,
        what: &str,
        example: &str,
    ) -> Option<T> {
        if found.is_none() {
            self.error(
                self.span(item),
                format!("expected {what}, found {}", item.get_ref().type_str()),
                format!("write it as in `{example}`"),
            );
        }
        found
    }

    /// The entries of a table, in written order.
    fn entries<'a, 'i>(
        &mut self,
        table: Option<&'a Item<'i>>,
    ) -> Vec<(Located<String>, &'a Item<'i>)> {
        let table = table.and_then(|item| {
            self.expected(item, item.get_ref().as_table(), "a table", "{ key = \"value\" }")
        });
        let mut entries: Vec<_> = table
            .into_iter()
            .flatten()
            .map(|(key, item)| {
                (Located { value: key.get_ref().to_string(), span: self.span(key) }, item)
            })
            .collect();
        entries.sort_by_key(|(key, _)| key.span);
        entries
    }

    fn keys<'a, 'i, const N: usize>(
        &mut self,
        table: &'a Item<'i>,
        known: [&str; N],
    ) -> [Option<&'a Item<'i>>; N] {
        let mut found = [None; N];
        self.misspelt.clear();
        for (key, item) in self.entries(Some(table)) {
            match known.iter().position(|known| *known == key.value) {
                Some(at) => found[at] = Some(item),
                None => {
                    let error = Diagnostic::new(
                        Code::Config,
                        key.span,
                        format!("unknown key `{}`", key.value),
                    );
                    let help = format!("the keys here are {}", listing(known));
                    self.errors.push(error.help(help).suggest(&key.value, known));
                    self.misspelt.extend(pertinent_syntax::closest(&key.value, known));
                }
            }
        }
        found
    }

    fn string(&mut self, item: &Item) -> Option<Located<String>> {
        let value =
            self.expected(item, item.get_ref().as_str(), "a string", "\"text\"")?.to_owned();
        if value.contains(char::REPLACEMENT_CHARACTER) {
            self.error(
                self.span(item),
                "this is not valid UTF-8",
                "the file is in another encoding; save it as UTF-8",
            );
        }
        Some(Located { value, span: self.span(item) })
    }

    /// The items of an array. Anything else is a list of one.
    fn items<'a, 'i>(item: &'a Item<'i>) -> Vec<&'a Item<'i>> {
        item.get_ref().as_array().map_or(vec![item], |items| items.iter().collect())
    }

    fn strings(&mut self, item: &Item) -> Vec<Located<String>> {
        Self::items(item).into_iter().filter_map(|item| self.string(item)).collect()
    }

    /// A number may be in quotes, since TOML itself promises only 64 bits.
    fn integer(&mut self, item: &Item) -> Option<i128> {
        let number = match item.get_ref() {
            DeValue::Integer(integer) => {
                i128::from_str_radix(integer.as_str(), integer.radix()).ok()
            }
            other => other.as_str().and_then(|text| text.parse().ok()),
        };
        self.expected(item, number, "a whole number", "100")
    }

    /// A number that may have a fraction.
    fn numeral(&mut self, item: &Item) -> Option<Located<String>> {
        let text = match item.get_ref() {
            DeValue::Integer(_) => Some(self.integer(item)?.to_string()),
            DeValue::Float(float) => Some(float.as_str().to_owned()),
            other => other.as_str().map(str::to_owned),
        };
        let value = self.expected(
            item,
            text.filter(|text| decimal::parse(text, 0).is_some()),
            "a number",
            "100",
        )?;
        Some(Located { value, span: self.span(item) })
    }

    fn required(
        &mut self,
        item: Option<&Item>,
        table: Span,
        key: &str,
        example: &str,
    ) -> Option<Located<String>> {
        // A misspelt key has its own error.
        if item.is_none() && !self.misspelt.iter().any(|meant| meant == key) {
            self.error(
                table,
                format!("`{key}` is missing"),
                format!("add `{key} = \"{example}\"`"),
            );
        }
        self.string(item?)
    }

    fn add_writes(&mut self, list: Option<&Item>) {
        for Located { value: path, span } in list.map(|list| self.strings(list)).unwrap_or_default()
        {
            if path.trim().is_empty() || path.contains(['*', '$', '\0']) {
                let help = "name each file or folder in full; a folder stands for all that it holds, and `~` for your home";
                self.error(
                    span,
                    "an entry of `writes` is a path, with no pattern or variable",
                    help,
                );
            }
            self.writes.push(path.into());
        }
    }

    fn target(&mut self, table: &Item) -> Option<Target> {
        let [language, path, imports, dependencies, executable, command, writes] = self.keys(
            table,
            ["language", "path", "imports", "dependencies", "executable", "command", "writes"],
        );
        self.add_writes(writes);
        if has_only_writes(table) {
            return None;
        }
        let Located { value: name, span } =
            self.required(language, self.span(table), "language", self.languages[0].name)?;
        let Some(language) =
            self.languages.iter().copied().find(|language| language.is_called(&name))
        else {
            let error =
                Diagnostic::new(Code::Config, span, format!("there is no driver for `{name}`"));
            let names = self.languages.iter().map(|language| language.name);
            let help = format!("the languages are {}", listing(names.clone()));
            self.errors.push(error.help(help).suggest(&name, names));
            return None;
        };
        let target = Target {
            language,
            span,
            path: path
                .map_or(vec![Located { value: ".".to_owned(), span }], |path| self.strings(path)),
            imports: imports.map(|imports| self.strings(imports)).unwrap_or_default(),
            dependencies: dependencies
                .map(|dependencies| self.dependencies(dependencies))
                .unwrap_or_default(),
            executable: executable.and_then(|executable| self.string(executable)),
            command: command.map(|command| self.strings(command)).unwrap_or_default(),
        };
        if let Some(first) = target.dependencies.first().filter(|_| !language.takes_dependencies) {
            let help = "install them with the language's own package manager";
            let able =
                self.languages.iter().copied().filter(|language| language.takes_dependencies);
            self.error(
                first.span,
                format!("only {} take `dependencies`", crate::titles(able, "and")),
                help,
            );
        }
        match (language.takes_command, target.command.first()) {
            (true, None) => self.error(
                span,
                "`command` is missing",
                "add `command = [\"./driver\", \"argument\"]`",
            ),
            (false, Some(first)) => {
                self.error(
                    first.span,
                    "`command` needs `language = \"command\"`",
                    "to name a tool, use `executable`",
                );
            }
            _ => {}
        }
        Some(target)
    }

    /// A list of names with their versions, or a table of versions by name.
    fn dependencies(&mut self, item: &Item) -> Vec<Located<String>> {
        if item.get_ref().as_table().is_none() {
            return self.strings(item);
        }
        let entries = self.entries(Some(item));
        let joined = |(name, version): (Located<String>, &Item)| {
            let separator = if name.value.contains(':') { ':' } else { '@' };
            Some(Located {
                value: format!("{}{separator}{}", name.value, self.string(version)?.value),
                ..name
            })
        };
        entries.into_iter().filter_map(joined).collect()
    }

    fn flag(&mut self, item: Option<&Item>) -> Option<bool> {
        self.expected(item?, item?.get_ref().as_bool(), "a boolean", "false")
    }

    fn refusals(&mut self, item: &Item) -> Vec<Located<Refusal>> {
        let refusal = |item: &Item| {
            let value = match item.get_ref() {
                DeValue::Boolean(truth) => Refusal::Value(Json::Bool(*truth)),
                DeValue::Table(_) => {
                    let [value] = self.keys(item, ["value"]);
                    let value = self.expected(item, value, "a `value`", "{ value = -1 }")?;
                    Refusal::Value(match value.get_ref() {
                        DeValue::String(text) => Json::from(text.as_ref()),
                        DeValue::Boolean(truth) => Json::Bool(*truth),
                        _ => Json::from(self.integer(value).and_then(|number| {
                            self.expected(
                                value,
                                i64::try_from(number).ok(),
                                "a smaller number",
                                "-1",
                            )
                        })?),
                    })
                }
                _ => match self.expected(
                    item,
                    item.get_ref().as_str(),
                    "an exception or a value",
                    "[\"KeyError\", \"None\", { value = -1 }]",
                )? {
                    "false" | "False" => Refusal::Value(Json::Bool(false)),
                    "None" | "null" | "nullopt" | "nullptr" => Refusal::Value(Json::Null),
                    "undefined" => Refusal::Value(protocol::undefined()),
                    name => Refusal::Exception(name.to_owned()),
                },
            };
            Some(Located { value, span: self.span(item) })
        };
        Self::items(item).into_iter().filter_map(refusal).collect()
    }

    fn class(&mut self, name: Located<String>, table: &Item) -> ClassConfig {
        if table.get_ref().as_table().is_none() {
            self.error(
                name.span,
                "expected a table for each class",
                "write `[bind.ClassName]`, with `implementation` under it",
            );
            return ClassConfig::default();
        }
        let [
            implementation,
            type_name,
            refuses,
            setup,
            teardown,
            reset,
            atomic,
            objects,
            calls,
            stub,
            awaited,
            sort,
            without,
        ] = self.keys(
            table,
            [
                "implementation",
                "type",
                "refuses",
                "setup",
                "teardown",
                "reset",
                "atomic",
                "objects",
                "calls",
                "stub",
                "async",
                "sort",
                "without",
            ],
        );
        let stub = self.flag(stub).unwrap_or(false);
        if implementation.is_none() && !stub {
            self.required(None, name.span, "implementation", "module.Class");
        }
        let mut alternatives =
            implementation.map(|names| self.implementations(names, type_name)).unwrap_or_default();
        let first = if alternatives.is_empty() {
            let implementation = Located { value: String::new(), span: name.span };
            Alternative { implementation, type_name: type_name.and_then(|name| self.string(name)) }
        } else {
            alternatives.remove(0)
        };
        if let Some(second) = alternatives.first().filter(|_| stub) {
            self.error(second.implementation.span, "a stub stands for one type", "list only one");
        }
        if let Some(awaited) = awaited.filter(|_| !stub) {
            self.error(
                self.span(awaited),
                "`async` is for a stub",
                "delete it: a call is awaited if it can be",
            );
        }
        ClassConfig {
            implementation: first.implementation,
            type_name: first.type_name,
            alternatives,
            stub,
            sort: sort.map(|sort| self.strings(sort)),
            without: without.map(|names| self.strings(names)).unwrap_or_default(),
            awaited: self.flag(awaited).unwrap_or(false),
            refuses: refuses.map(|refuses| self.refusals(refuses)).unwrap_or_default(),
            setup: setup.and_then(|setup| self.string(setup)),
            teardown: teardown.and_then(|teardown| self.string(teardown)),
            reset: reset.and_then(|reset| self.string(reset)),
            atomic: self.flag(atomic).unwrap_or(true),
            objects: self
                .entries(objects)
                .into_iter()
                .filter_map(|(name, item)| Some((name.value, self.string(item)?)))
                .collect(),
            calls: self
                .entries(calls)
                .into_iter()
                .map(|(name, item)| self.call(name, item))
                .collect(),
            name,
        }
    }

    fn call(&mut self, name: Located<String>, item: &Item) -> CallConfig {
        let [call, refuses] = if item.get_ref().as_table().is_some() {
            self.keys(item, ["call", "refuses"])
        } else {
            [Some(item), None]
        };
        CallConfig {
            name,
            call: call.and_then(|call| self.string(call)),
            refuses: refuses.map(|refuses| self.refusals(refuses)),
        }
    }

    fn value(&mut self, name: Located<String>, table: &Item) -> ValueConfig {
        let [min, max, enumeration, fields, type_name, scale, tolerance] =
            self.keys(table, ["min", "max", "enum", "fields", "type", "scale", "tolerance"]);
        ValueConfig {
            name,
            min: min.and_then(|min| self.numeral(min)),
            max: max.and_then(|max| self.numeral(max)),
            scale: scale.and_then(|item| {
                let places = u32::try_from(self.integer(item)?).ok().filter(|&places| places <= decimal::PLACES);
                if places.is_none() {
                    let help = format!(
                        "it counts the places after the point, up to {}: hundredths are `scale = 2`",
                        decimal::PLACES
                    );
                    self.error(self.span(item), "this is no `scale`", help);
                }
                places
            }),
            tolerance: tolerance.and_then(|item| {
                let tolerance = self.numeral(item)?.value.parse().ok().filter(|own| (0.0..1.0).contains(own));
                if tolerance.is_none() {
                    self.error(
                        self.span(item),
                        "this is no `tolerance`",
                        "write a number from 0 to below 1, such as `1e-6`",
                    );
                }
                tolerance
            }),
            enumeration: enumeration.and_then(|name| self.string(name)).map(|name| name.value),
            fields: fields.map(|fields| self.strings(fields).into_iter().map(|field| field.value).collect()),
            type_name: type_name.and_then(|name| self.string(name)).map(|name| name.value),
        }
    }
}
