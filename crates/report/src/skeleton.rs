//! The first specification of an explored class, and its `pertinent.toml`: real signatures, and no axioms yet.

mod config;
mod sorts;

use std::collections::BTreeSet;
use std::fmt::Write;

use pertinent_binding::source::text::{pascal_case, separated, snake_case};
use pertinent_binding::{Language, Target};
use pertinent_explore::{Operation, Protocol, Role, Survey, Type, Usage};

use config::config;
use sorts::Sorts;

pub struct Skeleton {
    /// For the specification's file.
    pub stem: String,
    pub specification: String,
    pub config: String,
    pub methods: Vec<String>,
}

/// A method as it is declared and bound.
struct Method<'s> {
    name: String,
    operation: &'s Operation,
    /// Each with its name.
    inputs: Vec<(&'s str, String)>,
    result: Option<String>,
    call: String,
    refusals: Vec<&'s String>,
}

fn name_of(operation: &Operation) -> Option<String> {
    let name = match (
        operation.name.strip_prefix("__").and_then(|own| own.strip_suffix("__")),
        operation.role,
    ) {
        _ if operation.protocol.is_some_and(|own| {
            !matches!(own, Protocol::Length | Protocol::Size | Protocol::Items)
        }) =>
        {
            return None;
        }
        (_, Role::Create) => "create".to_owned(),
        (_, Role::Write) => format!("set_{}", operation.name),
        (None, _) if operation.protocol == Some(Protocol::Items) => "items".to_owned(),
        (None, _) => operation.name.clone(),
        (Some(special), _) => {
            let known = [
                ("len", "size"),
                ("iter", "items"),
                ("contains", "contains"),
                ("getitem", "at"),
                ("setitem", "put"),
                ("delitem", "delete"),
                ("call", "call"),
            ];
            known.into_iter().find(|(own, _)| *own == special)?.1.to_owned()
        }
    };
    let words =
        snake_case(&name).split('_').filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    let is_taken = ["and", "or", "not", "if", "then", "else", "destroy"].contains(&words.as_str());
    words
        .starts_with(char::is_alphabetic)
        .then(|| if is_taken { format!("do-{words}") } else { words })
}

/// Source that passes some parameters, each by its position, its name or its key.
fn arguments(operation: &Operation, positions: &[usize], language: Language) -> String {
    let (mut values, mut named) = (Vec::new(), Vec::new());
    for (count, &at) in (1..).zip(positions) {
        let (parameter, value) = (&operation.parameters[at], format!("${count}"));
        if parameter.named || at != values.len() {
            named.push((parameter.key.as_deref().unwrap_or(&parameter.name), value));
        } else {
            values.push(value);
        }
    }
    // The object that holds the keys comes after every other parameter.
    if positions.iter().any(|&at| operation.parameters[at].key.is_some()) {
        values.resize(
            operation.parameters.iter().filter(|own| own.key.is_none()).count(),
            "undefined".to_owned(),
        );
    }
    values.extend((!named.is_empty()).then(|| language.dialect().keywords(named)));
    values.join(", ")
}

/// `Err` has the name of one that has a value with no sort.
fn method<'s>(
    operation: &'s Operation,
    usage: &'s Usage,
    sorts: &Sorts,
    language: Language,
) -> Option<Result<Method<'s>, &'s str>> {
    let is_factory =
        operation.role == Role::Static && usage.results.contains_key(&Type::Object { r#type: 0 });
    let name = name_of(operation)
        .filter(|_| operation.owner == 0 && (operation.role != Role::Static || is_factory))?;
    let mut call = operation.call.clone();
    let mut positions: Vec<usize> =
        (0..operation.parameters.len()).filter(|&at| !operation.parameters[at].optional).collect();
    // What has no signature needs as many arguments as it was ever seen to return with.
    if let Some((&least @ 1.., _)) =
        usage.arities.first_key_value().filter(|_| positions.is_empty())
        && let Some(callee) = call.strip_suffix("()").or(call.strip_suffix("({})"))
    {
        positions = (0..least).filter(|at| !usage.omitted.contains(at)).collect();
        call = format!("{callee}({})", arguments(operation, &positions, language));
    }
    let input = |&at: &usize| {
        let parameter = &operation.parameters[at];
        let is_open = matches!(parameter.r#type, Type::Any { .. });
        // That a number was not rejected says little, where the code reads the fields of an object.
        if matches!(&parameter.r#type, Type::Any { likely } if matches!(likely[..], [Type::Object { r#type: 1.. }]))
        {
            return None;
        }
        let sort = sorts.of(&parameter.r#type, false).or_else(|| sorts.accepted(usage, at));
        Some((parameter.name.as_str(), sort.or(is_open.then(|| "integer".to_owned()))?))
    };
    let Some((inputs, result)) =
        positions.iter().map(input).collect::<Option<_>>().zip(sorts.result(operation, usage))
    else {
        return Some(Err(&operation.name));
    };
    let call = call.replace("iter($self)", "list($self)");
    Some(Ok(Method {
        name,
        operation,
        inputs,
        result,
        call,
        refusals: usage.refusals.iter().collect(),
    }))
}

impl Method<'_> {
    /// If it is the only creation, the class has it with no declaration and no axiom.
    fn is_implicit(&self) -> bool {
        self.name == "create" && self.inputs.is_empty()
    }

    /// Is it named as the convention would find it in the program?
    fn has_its_own_name(&self) -> bool {
        self.name == "create" || snake_case(&self.operation.name) == self.name.replace('-', "_")
    }

    fn sorts(&self) -> Vec<&str> {
        self.inputs.iter().map(|(_, sort)| sort).chain(&self.result).map(String::as_str).collect()
    }

    fn declaration(&self) -> (String, String) {
        let (sorts, mut notes) = (self.sorts(), Vec::new());
        let profile = if sorts.is_empty() {
            String::new()
        } else {
            format!("{} : {}", " _".repeat(sorts.len()), sorts.join(", "))
        };
        let parameters = self
            .inputs
            .iter()
            .map(|(name, _)| *name)
            .chain(self.result.as_ref().map(|_| "the result"));
        notes.extend((!sorts.is_empty()).then(|| separated(parameters, str::to_owned)));
        notes.extend(
            (!self.refusals.is_empty()).then(|| {
                format!("refuses with {}", separated(&self.refusals, |own| own.to_string()))
            }),
        );
        (format!("{}{profile};", self.name), notes.join("; ").replace(char::is_control, " "))
    }

    fn event(&self, prefix: &str) -> String {
        let variables = separated(1..=self.sorts().len(), |at| {
            if self.sorts().len() == 1 { prefix.to_owned() } else { format!("{prefix}{at}") }
        });
        if variables.is_empty() {
            self.name.clone()
        } else {
            format!("{} ({variables})", self.name)
        }
    }
}

/// The first axiom that is needed: that of a creation, unless that is implicit, and else that of an observer.
fn example(methods: &[Method], is_alone: bool) -> String {
    let observers = methods.iter().filter(|own| own.inputs.is_empty() && own.result.is_some());
    let observer = observers.min_by_key(|own| {
        (!matches!(own.result.as_deref(), Some("integer" | "natural")), own.refusals.len())
    });
    let sort = observer.and_then(|own| own.result.as_deref()).unwrap_or("integer");
    let first = match sort.split(' ').next() {
        Some("boolean") => "false",
        Some("string") => "\"\"",
        Some("list") => "[]",
        Some("option") => "none",
        Some("set" | "map") => "{}",
        _ => "0",
    };
    let creation = methods
        .iter()
        .find(|own| !own.operation.has_receiver())
        .filter(|own| !is_alone || !own.is_implicit());
    let axiom = match (creation, observer) {
        (Some(own), _) if !own.refusals.is_empty() => {
            format!("condition => {} : ;", own.event("x"))
        }
        (Some(own), _) => format!("{} : ;", own.event("x")),
        (None, Some(own)) => format!("{} : ?state x;", own.event("x")),
        (None, None) => {
            format!("{} : ;", methods.last().map_or("method".to_owned(), |own| own.event("x")))
        }
    };
    let lines = [
        "A place holds a part of the state. An axiom says when a call is allowed, and what it does:",
        "  condition => method (arguments) : place before -> place after;",
        "`?place` only reads. A call that no axiom allows must be refused. To start from:",
        &format!("Places state : {sort};"),
        &format!("Initial state {first};"),
        &format!("Axioms {axiom}"),
    ];
    lines.map(|line| format!("  ;; {line}\n")).concat()
}

/// A name that several have stays with the one that the program calls by it.
fn number_namesakes(methods: &mut [Method]) {
    let mut order: Vec<&mut Method> = methods.iter_mut().collect();
    order.sort_by_key(|own| !own.has_its_own_name());
    let mut taken = BTreeSet::new();
    for method in order {
        let names = std::iter::once(method.name.clone())
            .chain((2..).map(|count| format!("{}{count}", method.name)));
        method.name = { names }.find(|name| taken.insert(name.clone())).unwrap_or_default();
    }
}

/// The class has its own name, unless that `is_taken` by the language or its library.
pub fn skeleton(
    survey: &Survey,
    usage: &[Usage],
    target: &Target,
    implementation: &str,
    is_taken: bool,
) -> Skeleton {
    let stem = snake_case(survey.short_name(0)).trim_matches('_').to_owned();
    let is_free = stem.starts_with(char::is_alphabetic) && !is_taken;
    let words = if is_free { stem.clone() } else { format!("my_{stem}") };
    let (class, own) = (pascal_case(&words), words.replace('_', "-"));
    let sorts = Sorts { survey, own: &own };
    let (mut methods, mut left_out) = (Vec::<Method>::new(), BTreeSet::new());
    let operations = survey.operations.iter().zip(usage);
    for found in operations
        .filter_map(|(operation, usage)| method(operation, usage, &sorts, target.language))
    {
        match found {
            Ok(method) => methods.push(method),
            Err(name) => _ = left_out.insert(name),
        }
    }
    number_namesakes(&mut methods);
    let mut out = format!(
        ";; What {} should do. A method is tested once it has an axiom.\n\nClass {class};\nInterface\n  Type {own};\n",
        implementation.replace(char::is_control, " ")
    );
    let used: Vec<&str> = methods.iter().flat_map(Method::sorts).collect();
    sorts.declarations(&used).iter().for_each(|line| _ = writeln!(out, "  {line}"));
    let is_alone = methods.iter().filter(|own| !own.operation.has_receiver()).count() == 1;
    let declared = || methods.iter().filter(|own| !(is_alone && own.is_implicit()));
    let width = methods
        .iter()
        .map(|own| own.declaration().0.chars().count())
        .filter(|&width| width < 50)
        .max()
        .unwrap_or(0);
    if methods.iter().all(|own| own.operation.has_receiver()) {
        // With no parameter, the class would have a `create` that the program lacks.
        out += "  Creation\n    create _ : integer;  ;; a stand-in: declare its real parameters, and give its call in pertinent.toml\n";
    }
    for (heading, has_receiver) in [("Creation", false), ("Methods", true)] {
        for (at, method) in
            declared().filter(|own| own.operation.has_receiver() == has_receiver).enumerate()
        {
            let (declaration, notes) = method.declaration();
            _ = if at == 0 { writeln!(out, "  {heading}") } else { Ok(()) };
            _ = if notes.is_empty() {
                writeln!(out, "    {declaration}")
            } else {
                writeln!(out, "    {declaration:<width$}  ;; {notes}")
            };
        }
    }
    if !left_out.is_empty() {
        _ = writeln!(
            out,
            "  ;; These take or give values that need a sort of your own: {}",
            separated(left_out, str::to_owned)
        );
    }
    _ = write!(out, "Body\n{}End {class};\n", example(&methods, is_alone));
    let config = config(target, implementation, &class, &methods);
    Skeleton {
        stem,
        specification: out,
        config,
        methods: methods.into_iter().map(|own| own.name).collect(),
    }
}
