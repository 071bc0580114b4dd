//! Calls and values as Python source, for people to read.

use std::fmt::Write;

use pertinent_semantics::Call;
use pertinent_spec::{ClassId, MethodKind, ObjectId, Role, Spec, Value};
use serde_json::Value as Json;

use crate::crossing::folded;
use crate::protocol::Description;
use crate::{Binding, Crossing, Statement, Template};

/// Keywords, and the built-in names that values are written with.
const RESERVED: &str = "and as assert async await break class continue def del elif else except finally for from \
    global if import in is lambda nonlocal not or pass raise return try while with yield dict set frozenset result";

pub(crate) fn snake_case(name: &str) -> String {
    let characters: Vec<char> = name.chars().collect();
    let mut snake = String::new();
    for (at, &character) in characters.iter().enumerate() {
        let after = |test: fn(char) -> bool| at > 0 && test(characters[at - 1]);
        let ends_acronym = after(char::is_uppercase) && characters.get(at + 1).is_some_and(|next| next.is_lowercase());
        if character.is_uppercase() && (after(char::is_lowercase) || ends_acronym) {
            snake.push('_');
        }
        snake.extend(if character.is_alphanumeric() { character } else { '_' }.to_lowercase());
    }
    snake
}

/// The operator that a missing method probably means, if the class has it.
pub(crate) fn operator_for(name: &str, inputs: usize, count: usize, description: &Description) -> Option<String> {
    let (special, source) = match (name, inputs, count) {
        ("size" | "len" | "length" | "count", 0, 1) => ("__len__", "len($self)"),
        ("contains" | "has" | "member", 1, 2) => ("__contains__", "$1 in $self"),
        ("get" | "at" | "lookup", _, 2) => ("__getitem__", "$self[$1]"),
        ("put" | "set" | "store", 2, 2) => ("__setitem__", "$self[$1] = $2"),
        ("delete" | "del" | "remove", _, 1) => ("__delitem__", "del $self[$1]"),
        ("items" | "iter" | "elements" | "to_list", 0, 1) => ("__iter__", "list($self)"),
        _ => return None,
    };
    description.members.contains_key(special).then(|| source.to_owned())
}

fn string(text: &str) -> String {
    let mut quoted = String::from('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => quoted.extend(['\\', character]),
            '\n' => quoted.push_str("\\n"),
            _ if matches!(character, ' '..='~') || character.is_alphanumeric() => quoted.push(character),
            '\0'..='\u{ffff}' => _ = write!(quoted, "\\u{:04x}", character as u32),
            _ => _ = write!(quoted, "\\U{:08x}", character as u32),
        }
    }
    quoted + "\""
}

pub(crate) fn literal(json: &Json) -> String {
    match json {
        Json::Null => "None".to_owned(),
        Json::Bool(truth) => if *truth { "True" } else { "False" }.to_owned(),
        Json::String(text) => string(text),
        Json::Array(items) => format!("[{}]", items.iter().map(literal).collect::<Vec<_>>().join(", ")),
        other => other.to_string(),
    }
}

fn wire_parts<'c>(crossings: impl IntoIterator<Item = &'c Crossing>, wire: &Json) -> Vec<String> {
    crossings.into_iter().zip(wire.as_array().into_iter().flatten()).map(|(part, item)| wire_text(part, item)).collect()
}

fn wire_text(crossing: &Crossing, wire: &Json) -> String {
    let items = || wire.as_array().into_iter().flatten();
    match (crossing, wire) {
        (Crossing::Integer { .. }, Json::String(digits)) => digits.clone(),
        (Crossing::Wrapper(_, inner), _) => wire_text(inner, wire),
        (Crossing::Option { item, .. }, _) => wire_parts([&**item], wire).pop().unwrap_or("None".to_owned()),
        (Crossing::Record { parts, .. }, _) => format!("({})", wire_parts(parts, wire).join(", ")),
        (Crossing::Collection { role: Role::Map, parts, .. }, _) => {
            format!("{{{}}}", items().map(|pair| wire_parts(parts, pair).join(": ")).collect::<Vec<_>>().join(", "))
        }
        (Crossing::Collection { parts, .. }, _) => format!("[{}]", wire_parts(parts.iter().cycle(), wire).join(", ")),
        _ => literal(wire),
    }
}

/// `target = source`, where the value of several statements is that of the last.
fn assignment(target: &str, source: &str) -> String {
    let (mut depth, mut quote, mut escaped, mut start) = (0, None, false, 0);
    for (at, character) in source.char_indices() {
        match (character, quote) {
            _ if escaped => escaped = false,
            ('\\', _) => escaped = true,
            (_, Some(open)) => quote = quote.filter(|_| character != open),
            ('"' | '\'', _) => quote = Some(character),
            ('(' | '[' | '{', _) => depth += 1,
            (')' | ']' | '}', _) => depth -= 1,
            (';' | '\n', _) if depth == 0 => start = source.len() - source[at + 1..].trim_start().len(),
            _ => {}
        }
    }
    format!("{}{target} = {}", &source[..start], &source[start..])
}

/// Source without the indentation that all its lines share, nor blank lines around it.
fn dedented(source: &str) -> String {
    let lines = || source.lines().filter(|line| !line.trim().is_empty());
    let margin = lines().map(|line| line.len() - line.trim_start_matches([' ', '\t']).len()).min().unwrap_or(0);
    lines().map(|line| line[margin..].trim_end()).collect::<Vec<_>>().join("\n").trim_end_matches(';').to_owned()
}

/// Writes the calls of one test, and names each object after its class as it turns up.
pub struct Source<'a> {
    spec: &'a Spec,
    binding: &'a Binding,
    names: Vec<(ObjectId, String)>,
}

impl<'a> Source<'a> {
    pub fn new(spec: &'a Spec, binding: &'a Binding) -> Self {
        Source { spec, binding, names: Vec::new() }
    }

    pub fn literal(json: &Json) -> String {
        literal(json)
    }

    /// Results that have their shape but are no values of their sorts, such as a negative natural.
    pub fn misfit(crossings: &[&Crossing], wire: &Json) -> String {
        match crossings {
            [only] => wire_text(only, wire),
            _ => format!("({})", wire_parts(crossings.iter().copied(), wire).join(", ")),
        }
    }

    /// A dotted name without its module.
    fn short_name(&self, dotted: &'a str) -> &'a str {
        let module = self.binding.descriptions.get(dotted).and_then(|description| description.module.as_ref());
        module.and_then(|module| dotted.get(module.len() + 1..)).unwrap_or(dotted)
    }

    pub fn class_name(&self, class: ClassId) -> &'a str {
        let bound = self.binding.classes.iter().find(|bound| bound.class == class);
        bound.map_or(&self.spec.classes[class].name, |bound| self.short_name(&bound.implementation))
    }

    fn type_name(&self, dotted: &str) -> &'a str {
        self.binding.descriptions.get_key_value(dotted).map_or("", |(dotted, _)| self.short_name(dotted))
    }

    /// The words that the binding's own source uses.
    fn words(&self) -> impl Iterator<Item = &'a str> {
        let statements = self.binding.before.iter().chain(&self.binding.after).map(|statement| &statement.template);
        statements.chain(self.binding.methods.values().map(|method| &method.template)).flat_map(Template::words)
    }

    /// The statements that bring into scope all that calls can name.
    pub fn imports(&self) -> Vec<String> {
        let mut lines: Vec<String> = self.binding.imports.iter().map(|module| format!("import {module}")).collect();
        for (dotted, description) in &self.binding.descriptions {
            let is_named = |module: &str| self.words().any(|word| module.split('.').next() == Some(word));
            let (module, name) = (description.module.as_deref(), self.short_name(dotted).split('.').next());
            lines.extend(module.zip(name).map(|(module, name)| format!("from {module} import {name}")));
            let whole = module
                .filter(|module| is_named(module))
                .or(Some(dotted.as_str()).filter(|_| module.is_none() && description.instance));
            lines.extend(whole.map(|module| format!("import {module}")));
        }
        lines.sort_by_key(|line| (line.starts_with("from"), line.clone()));
        lines.dedup();
        lines
    }

    fn name(&mut self, object: ObjectId, class: Option<ClassId>) -> String {
        if let Some((_, name)) = self.names.iter().find(|(other, _)| *other == object) {
            return name.clone();
        }
        let own = self.spec.objects.get(object).map(|object| object.name.as_str());
        let stem = snake_case(own.or(class.map(|class| self.spec.classes[class].name.as_str())).unwrap_or("other"));
        let hides = |name: &str| {
            let is_imported = |dotted: &'a String| self.short_name(dotted).split('.').next() == Some(name);
            RESERVED.split(' ').chain(self.words()).any(|word| word == name)
                || (own.is_none() && self.binding.descriptions.keys().any(is_imported))
        };
        let is_free = |name: &String| !hides(name) && self.names.iter().all(|(_, taken)| taken != name);
        let name = std::iter::once(stem.clone())
            .chain((1..).map(|count| format!("{stem}{}", count + usize::from(!hides(&stem)))))
            .find(is_free)
            .unwrap_or(stem.clone());
        self.names.push((object, name.clone()));
        name
    }

    /// `None` for an object that has its name already.
    pub fn statement(&mut self, statement: &Statement) -> Option<String> {
        let receiver = statement.object.map(|(object, _)| self.name(object, None)).unwrap_or_default();
        let source = dedented(&statement.template.fill(self.class_name(statement.class), &receiver, |_| String::new()));
        if statement.object.is_some_and(|(_, yields)| yields) {
            (source != receiver).then(|| assignment(&receiver, &source))
        } else {
            Some(source)
        }
    }

    /// One call. `results` are what it returned, whose new objects it is to keep.
    pub fn call(&mut self, call: &Call<Option<Value>>, results: &[Value]) -> String {
        let (method, bound) = (&self.spec.methods[call.method], &self.binding.methods[&call.method]);
        let (class, receiver) = (self.class_name(method.class), self.name(call.object, Some(method.class)));
        let source = bound.template.fill(class, &receiver, |at| {
            call.arguments[at].as_ref().map(|value| self.value(&bound.crossings[at], value, false)).unwrap_or_default()
        });
        let source = dedented(&source);
        let is_new =
            |value: &Value| value.objects().iter().any(|object| self.names.iter().all(|(named, _)| named != object));
        if method.kind == MethodKind::Creation {
            assignment(&receiver, &source)
        } else if results.iter().any(is_new) {
            let crossings = bound.crossings.iter().zip(&bound.results).filter(|(_, result)| **result);
            let parts: Vec<(&Crossing, &Value)> = crossings.map(|(crossing, _)| crossing).zip(results).collect();
            let mut later = Vec::new();
            let targets: Vec<String> =
                parts.into_iter().map(|(part, value)| self.target(part, value, &mut later)).collect();
            [assignment(&targets.join(", "), &source)].into_iter().chain(later).collect::<Vec<_>>().join("; ")
        } else {
            source
        }
    }

    /// The left side of an assignment that names the objects in a value. What cannot be unpacked in place gets
    /// a variable, and an assignment for `later`.
    fn target(&mut self, crossing: &Crossing, value: &Value, later: &mut Vec<String>) -> String {
        let arguments = value.as_construction().map_or(&[][..], |(_, arguments)| arguments);
        let (variable, at) = (format!("result{}", "_".repeat(later.len())), later.len());
        let unpacked = match (crossing, value) {
            (Crossing::Object(implementation), &Value::Object(object)) => {
                let bound =
                    self.binding.classes.iter().find(|bound| Some(&bound.implementation) == implementation.as_ref());
                return self.name(object, bound.map(|bound| bound.class));
            }
            _ if !value.holds_objects() => return "_".to_owned(),
            (Crossing::Option { item: inner, .. } | Crossing::Wrapper(_, inner), _) => {
                return self.target(inner, &arguments[0], later);
            }
            (Crossing::Collection { role: Role::Map, .. }, _) => Some(format!("dict({variable}).items()")),
            (Crossing::Record { fields: Some(fields), type_name, .. }, _) => {
                let access = |field: &String| {
                    if type_name.is_some() {
                        format!("{variable}.{field}")
                    } else {
                        format!("{variable}[{}]", string(field))
                    }
                };
                Some(format!("[{}]", fields.iter().map(access).collect::<Vec<_>>().join(", ")))
            }
            _ => None,
        };
        later.extend(unpacked.clone());
        let mut each = |parts: &[Crossing], values: &[Value]| -> Vec<String> {
            parts.iter().zip(values).map(|(part, value)| self.target(part, value, later)).collect()
        };
        let items: Vec<String> = match crossing {
            Crossing::Collection { chain, parts, .. } => {
                let item = |targets: Vec<String>| {
                    if targets.len() > 1 { format!("({})", targets.join(", ")) } else { targets.concat() }
                };
                chain.items(value).into_iter().map(|values| item(each(parts, values))).collect()
            }
            Crossing::Record { parts, .. } => each(parts, arguments),
            _ => Vec::new(),
        };
        let pattern = format!("[{}]", items.join(", "));
        let Some(unpacked) = unpacked else { return pattern };
        later[at] = format!("{pattern} = {unpacked}");
        variable
    }

    /// The results of a call as the program would return them.
    pub fn results<'v>(
        &mut self,
        method: pertinent_spec::MethodId,
        values: impl IntoIterator<Item = &'v Value>,
    ) -> String {
        let bound = &self.binding.methods[&method];
        let crossings = bound.crossings.iter().zip(&bound.results).filter(|(_, result)| **result);
        let parts: Vec<String> =
            crossings.zip(values).map(|((crossing, _), value)| self.value(crossing, value, false)).collect();
        if parts.len() > 1 { format!("({})", parts.join(", ")) } else { parts.concat() }
    }

    /// `hashed` asks for a form that can be a key.
    fn value(&mut self, crossing: &Crossing, value: &Value, hashed: bool) -> String {
        let arguments = value.as_construction().map_or(&[][..], |(_, arguments)| arguments);
        let tuple = |items: Vec<String>| format!("({}{})", items.join(", "), if items.len() == 1 { "," } else { "" });
        match (crossing, value) {
            (Crossing::Integer { .. }, _) => value.as_number().unwrap_or_default().to_string(),
            (Crossing::Object(_), &Value::Object(object)) if pertinent_semantics::is_anonymous(object) => {
                "a new object".to_owned()
            }
            (Crossing::Object(_), &Value::Object(object)) => self.name(object, None),
            (Crossing::Names { enumeration: Some(enumeration), .. }, _) => {
                let name = folded(crossing.encode(self.spec, value).as_str().unwrap_or_default());
                let members = self.binding.descriptions.get(enumeration).into_iter().flat_map(|own| own.members.keys());
                let member =
                    members.filter(|member| folded(member) == name).min_by_key(|member| member.starts_with('_'));
                format!("{}.{}", self.type_name(enumeration), member.unwrap_or(&name))
            }
            (Crossing::Option { item: inner, .. } | Crossing::Wrapper(_, inner), _) => {
                arguments.first().map_or("None".to_owned(), |item| self.value(inner, item, hashed))
            }
            (Crossing::Collection { role, chain, parts }, _) => {
                let keyed = matches!(role, Role::Set | Role::Map);
                let mut item = |item: &[Value]| {
                    parts
                        .iter()
                        .zip(item)
                        .enumerate()
                        .map(|(at, (part, value))| self.value(part, value, hashed || (keyed && at == 0)))
                        .collect::<Vec<_>>()
                        .join(": ")
                };
                let items: Vec<String> = chain.items(value).into_iter().map(&mut item).collect();
                match role {
                    Role::Set if hashed => format!("frozenset([{}])", items.join(", ")),
                    Role::Set if items.is_empty() => "set()".to_owned(),
                    Role::Set | Role::Map => format!("{{{}}}", items.join(", ")),
                    _ if hashed => tuple(items),
                    _ => format!("[{}]", items.join(", ")),
                }
            }
            (Crossing::Record { parts, fields, type_name, .. }, _) => {
                let callee = type_name.as_deref().map_or("dict", |name| self.type_name(name));
                let items = parts.iter().zip(arguments).map(|(part, value)| self.value(part, value, hashed));
                match fields {
                    Some(fields) => format!(
                        "{callee}({})",
                        fields
                            .iter()
                            .zip(items)
                            .map(|(field, item)| format!("{field}={item}"))
                            .collect::<Vec<_>>()
                            .join(", ")
                    ),
                    None if type_name.is_some() => format!("{callee}({})", items.collect::<Vec<_>>().join(", ")),
                    None => tuple(items.collect()),
                }
            }
            _ => literal(&crossing.encode(self.spec, value)),
        }
    }
}
