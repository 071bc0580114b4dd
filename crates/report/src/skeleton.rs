//! The first specification of an explored class, and its `pertinent.toml`: real signatures, and no axioms yet.

use std::collections::BTreeSet;
use std::fmt::Write;

use pertinent_binding::Target;
use pertinent_binding::convention::{applied, line};
use pertinent_binding::source::text::{pascal_case, separated, snake_case};
use pertinent_explore::{Operation, Protocol, Role, Survey, Type, Usage};
use serde_json::json;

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

/// The sort of a type. Where nothing says what a collection holds, it is taken to be numbers.
fn sort(of: &Type, own: &str, is_item: bool) -> Option<String> {
    let item = |part: &Type| sort(part, own, true);
    Some(match of {
        Type::Integer { .. } => "integer".to_owned(),
        Type::Any { .. } if is_item => "integer".to_owned(),
        Type::Float => "decimal".to_owned(),
        Type::Boolean => "boolean".to_owned(),
        Type::String => "string".to_owned(),
        Type::Character => "character".to_owned(),
        Type::List { item: part } => format!("list ({})", item(part)?),
        Type::Set { item: part } => format!("set ({})", item(part)?),
        Type::Map { key, value } => format!("map ({}, {})", item(key)?, item(value)?),
        Type::Tuple { items } if items.len() > 1 => {
            format!("({})", items.iter().map(item).collect::<Option<Vec<_>>>()?.join(", "))
        }
        Type::Object { r#type: 0 } => own.to_owned(),
        Type::One { of } => of.iter().find_map(|part| sort(part, own, is_item))?,
        _ => return None,
    })
}

/// What the method was seen to accept most readily, and of several such the plainest.
fn accepted(usage: &Usage, parameter: usize, own: &str) -> Option<String> {
    let tried = usage.guesses.iter().filter(|((at, _), (_, accepted))| *at == parameter && *accepted > 0);
    let ranked = tried.filter_map(|((_, guess), (tried, accepted))| {
        Some((std::cmp::Reverse(4 * accepted / (tried + 1)), guess, sort(guess, own, true)?))
    });
    ranked.min().map(|(.., sort)| sort)
}

/// `Some(None)` if it gives nothing, and `None` if what it gives has no sort.
fn result(operation: &Operation, usage: &Usage, own: &str) -> Option<Option<String>> {
    let seen = usage.results.iter().filter(|(of, _)| **of != Type::Null);
    // Integers are what an open parameter is declared to take, so they are what comes back.
    let seen = seen.max_by_key(|&(of, count)| (matches!(of, Type::Integer { .. }), count)).map(|(of, _)| of);
    match (&operation.result, seen) {
        _ if !operation.has_receiver() => Some(None),
        (None, _) | (Some(Type::Any { .. }), None) | (_, Some(Type::Object { r#type: 0 })) => Some(None),
        (Some(declared), seen) => sort(declared, own, false).or_else(|| sort(seen?, own, false)).map(Some),
    }
}

fn name_of(operation: &Operation) -> Option<String> {
    let name = match (operation.name.strip_prefix("__").and_then(|own| own.strip_suffix("__")), operation.role) {
        _ if operation
            .protocol
            .is_some_and(|own| !matches!(own, Protocol::Length | Protocol::Size | Protocol::Items)) =>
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
    let words = snake_case(&name).split('_').filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    let is_taken = ["and", "or", "not", "if", "then", "else", "destroy"].contains(&words.as_str());
    words.starts_with(char::is_alphabetic).then(|| if is_taken { format!("do-{words}") } else { words })
}

/// `Err` has the name of one that has a value with no sort.
fn method<'s>(operation: &'s Operation, usage: &'s Usage, own: &str) -> Option<Result<Method<'s>, &'s str>> {
    let is_factory = operation.role == Role::Static && usage.results.contains_key(&Type::Object { r#type: 0 });
    let name = name_of(operation).filter(|_| operation.owner == 0 && (operation.role != Role::Static || is_factory))?;
    let mut call = operation.call.clone();
    let mut positions: Vec<usize> =
        (0..operation.parameters.len()).filter(|&at| !operation.parameters[at].optional).collect();
    // What has no signature needs as many arguments as it was ever seen to return with.
    if let Some((&least @ 1.., _)) =
        usage.arities.first_key_value().filter(|_| positions.is_empty() && call.ends_with("()"))
    {
        (call, positions) = (applied(&call[..call.len() - 2], least, None), (0..least).collect());
    }
    let input = |&at: &usize| {
        let parameter = &operation.parameters[at];
        let is_open = matches!(parameter.r#type, Type::Any { .. });
        let sort = sort(&parameter.r#type, own, false).or_else(|| accepted(usage, at, own));
        Some((parameter.name.as_str(), sort.or(is_open.then(|| "integer".to_owned()))?))
    };
    let Some((inputs, result)) = positions.iter().map(input).collect::<Option<_>>().zip(result(operation, usage, own))
    else {
        return Some(Err(&operation.name));
    };
    let call = call.replace("iter($self)", "list($self)");
    Some(Ok(Method { name, operation, inputs, result, call, refusals: usage.refusals.iter().collect() }))
}

impl Method<'_> {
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
        let parameters = self.inputs.iter().map(|(name, _)| *name).chain(self.result.as_ref().map(|_| "the result"));
        notes.extend((!sorts.is_empty()).then(|| separated(parameters, str::to_owned)));
        notes.extend(
            (!self.refusals.is_empty())
                .then(|| format!("refuses with {}", separated(&self.refusals, |own| own.to_string()))),
        );
        (format!("{}{profile};", self.name), notes.join("; ").replace(char::is_control, " "))
    }

    fn event(&self, prefix: &str) -> String {
        let variables = separated(1..=self.sorts().len(), |at| {
            if self.sorts().len() == 1 { prefix.to_owned() } else { format!("{prefix}{at}") }
        });
        if variables.is_empty() { self.name.clone() } else { format!("{} ({variables})", self.name) }
    }
}

/// An axiom that says an observer shows a place, or else that a method is always allowed.
fn example(methods: &[Method]) -> String {
    let lasting = || methods.iter().filter(|own| own.operation.has_receiver());
    let observer =
        lasting().filter(|own| own.inputs.is_empty() && own.result.is_some()).min_by_key(|own| own.refusals.len());
    let (place, axiom) = match (observer, lasting().next().or(methods.first())) {
        (Some(own), _) => (own.result.as_deref().unwrap_or_default(), format!("{} : ?state x;", own.event("x"))),
        (None, first) => (
            "integer",
            format!("{} : state n -> state n + 1;", first.map_or("method".to_owned(), |own| own.event("x"))),
        ),
    };
    format!(
        "  ;; A place holds a part of the state. An axiom says when a call is allowed, and what it does:\n  ;;   condition => method (arguments) : place before -> place after;\n  ;; `?place` only reads. A call that no axiom allows must be refused. For example:\n  ;; Places state : {place};\n  ;; Axioms {axiom}\n"
    )
}

fn config(target: &Target, implementation: &str, class: &str, methods: &[Method]) -> String {
    let list = |items: Vec<&String>| format!("[{}]", separated(items, |item| json!(item).to_string()));
    let mut out = format!("[target]\nlanguage = \"{}\"\n", target.language.name());
    for (key, items) in [("path", &target.path), ("dependencies", &target.dependencies)] {
        let items: Vec<&String> = items.iter().map(|own| &own.value).collect();
        _ = if items.is_empty() || items == ["."] { Ok(()) } else { writeln!(out, "{key} = {}", list(items)) };
    }
    target.executable.iter().for_each(|own| _ = writeln!(out, "executable = {}", json!(own.value)));
    let refusals: BTreeSet<&String> = methods.iter().flat_map(|own| own.refusals.iter().copied()).collect();
    _ = writeln!(
        out,
        "\n[bind.{class}]\nimplementation = {}\nrefuses = {}",
        json!(implementation),
        list(refusals.into_iter().collect())
    );
    let is_conventional = |own: &&Method| {
        let callee = match own.operation.role {
            Role::Create => "$class".to_owned(),
            _ => format!("$self.{}", own.operation.name),
        };
        let is_plain = own.call.trim_start_matches("new ") == applied(&callee, own.inputs.len(), None)
            && own.inputs.len() == own.operation.parameters.len();
        (is_plain || own.call == callee)
            && (own.name == "create" || snake_case(&own.operation.name) == own.name.replace('-', "_"))
    };
    for (at, own) in methods.iter().filter(|own| !is_conventional(own)).enumerate() {
        _ = writeln!(
            out,
            "{}{}",
            if at == 0 { format!("\n[bind.{class}.calls]\n") } else { String::new() },
            line(&own.name, &own.call.replace('\\', r"\\").replace('"', "\\\""))
        );
    }
    out
}

/// The class has its own name, unless that `is_taken` by the language or its library.
pub fn skeleton(survey: &Survey, usage: &[Usage], target: &Target, implementation: &str, is_taken: bool) -> Skeleton {
    let stem = snake_case(survey.short_name(0)).trim_matches('_').to_owned();
    let is_free = stem.starts_with(char::is_alphabetic) && !is_taken;
    let words = if is_free { stem.clone() } else { format!("my_{stem}") };
    let (class, own) = (pascal_case(&words), words.replace('_', "-"));
    let (mut methods, mut left_out) = (Vec::<Method>::new(), BTreeSet::new());
    for found in survey.operations.iter().zip(usage).filter_map(|(operation, usage)| method(operation, usage, &own)) {
        match found {
            Ok(mut method) => {
                let names =
                    std::iter::once(method.name.clone()).chain((2..).map(|count| format!("{}{count}", method.name)));
                method.name =
                    { names }.find(|name| methods.iter().all(|other| other.name != *name)).unwrap_or_default();
                methods.push(method);
            }
            Err(name) => _ = left_out.insert(name),
        }
    }
    let mut out = format!(
        ";; What {} should do. A method is tested once it has an axiom.\n\nClass {class};\nInterface\n  Type {own};\n",
        implementation.replace(char::is_control, " ")
    );
    let width =
        methods.iter().map(|own| own.declaration().0.chars().count()).filter(|&width| width < 50).max().unwrap_or(0);
    for (heading, has_receiver) in [("Creation", false), ("Methods", true)] {
        for (at, method) in methods.iter().filter(|own| own.operation.has_receiver() == has_receiver).enumerate() {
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
    _ = write!(out, "Body\n{}End {class};\n", example(&methods));
    let config = config(target, implementation, &class, &methods);
    Skeleton { stem, specification: out, config, methods: methods.into_iter().map(|own| own.name).collect() }
}
