//! Calls and values as Python source, for people to read.

use std::fmt::Write;

use pertinent_semantics::Call;
use pertinent_spec::{ClassId, MethodKind, ObjectId, Role, Spec, Value};
use serde_json::Value as Json;

use crate::protocol::Description;
use crate::{Binding, Crossing, Statement};

const RESERVED: [&str; 44] = [
    "and",
    "as",
    "assert",
    "async",
    "await",
    "break",
    "class",
    "continue",
    "def",
    "del",
    "elif",
    "else",
    "except",
    "finally",
    "for",
    "from",
    "global",
    "if",
    "import",
    "in",
    "is",
    "lambda",
    "nonlocal",
    "not",
    "or",
    "pass",
    "raise",
    "return",
    "try",
    "while",
    "with",
    "yield",
    "dict",
    "list",
    "set",
    "frozenset",
    "tuple",
    "len",
    "iter",
    "next",
    "range",
    "sorted",
    "str",
    "int",
];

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
        other => other.to_string(),
    }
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

    pub fn class_name(&self, class: ClassId) -> &'a str {
        let bound = self.binding.classes.iter().find(|bound| bound.class == class);
        bound.and_then(|bound| bound.implementation.rsplit(['.', ':']).next()).unwrap_or(&self.spec.classes[class].name)
    }

    fn name(&mut self, object: ObjectId, class: Option<ClassId>) -> String {
        if let Some((_, name)) = self.names.iter().find(|(other, _)| *other == object) {
            return name.clone();
        }
        let own = self.spec.objects.get(object).map(|object| object.name.as_str());
        let stem = snake_case(own.or(class.map(|class| self.spec.classes[class].name.as_str())).unwrap_or("result"));
        let hides = |name: &str| {
            RESERVED.contains(&name)
                || (own.is_none() && self.binding.classes.iter().any(|bound| self.class_name(bound.class) == name))
        };
        let is_free = |name: &String| !hides(name) && self.names.iter().all(|(_, taken)| taken != name);
        let name = std::iter::once(stem.clone())
            .chain((1..).map(|count| format!("{stem}{}", count + usize::from(!hides(&stem)))))
            .find(is_free)
            .unwrap_or(stem.clone());
        self.names.push((object, name.clone()));
        name
    }

    pub fn statement(&mut self, statement: &Statement) -> String {
        let receiver = statement.object.map(|(object, _)| self.name(object, None)).unwrap_or_default();
        let source = statement.template.fill(self.class_name(statement.class), &receiver, |_| String::new());
        if statement.object.is_some_and(|(_, yields)| yields) && source != receiver {
            format!("{receiver} = {source}")
        } else {
            source
        }
    }

    /// One call. `results` are what it returned, whose new objects it is to keep.
    pub fn call(&mut self, call: &Call<Option<Value>>, results: &[Value]) -> String {
        let (method, bound) = (&self.spec.methods[call.method], &self.binding.methods[&call.method]);
        let (class, receiver) = (self.class_name(method.class), self.name(call.object, Some(method.class)));
        let source = bound.template.fill(class, &receiver, |at| {
            call.arguments[at].as_ref().map(|value| self.value(&bound.crossings[at], value, false)).unwrap_or_default()
        });
        let is_new =
            |value: &Value| value.objects().iter().any(|object| self.names.iter().all(|(named, _)| named != object));
        if method.kind == MethodKind::Creation {
            format!("{receiver} = {source}")
        } else if results.iter().any(is_new) {
            let sorts =
                method.parameters.iter().zip(&bound.results).filter(|(_, result)| **result).map(|(&sort, _)| sort);
            let targets: Vec<String> =
                results.iter().zip(sorts).map(|(value, sort)| self.target(sort, value)).collect();
            format!("{} = {source}", targets.join(", "))
        } else {
            source
        }
    }

    /// The left side of an assignment that names the objects in a value.
    fn target(&mut self, sort: pertinent_spec::SortId, value: &Value) -> String {
        let spec = self.spec;
        let parts: Vec<(pertinent_spec::SortId, &Value)> =
            match (value, spec.sorts[sort].shape, value.as_construction()) {
                (&Value::Object(object), pertinent_spec::Shape::Object(class), _) => {
                    return self.name(object, Some(class));
                }
                _ if !value.holds_objects() => return "_".to_owned(),
                (_, pertinent_spec::Shape::Chain(chain), _) => {
                    chain.items(value).into_iter().map(|item| (spec.item_sorts(chain)[0], &item[0])).collect()
                }
                (_, _, Some((generator, [only]))) => return self.target(spec.functions[generator].arguments[0], only),
                (_, _, parts) => parts
                    .into_iter()
                    .flat_map(|(generator, parts)| spec.functions[generator].arguments.iter().copied().zip(parts))
                    .collect(),
            };
        format!("[{}]", parts.into_iter().map(|(sort, part)| self.target(sort, part)).collect::<Vec<_>>().join(", "))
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
            (Crossing::Object, &Value::Object(object)) if pertinent_semantics::is_anonymous(object) => {
                "a new object".to_owned()
            }
            (Crossing::Object, &Value::Object(object)) => self.name(object, None),
            (Crossing::Names { enumeration: Some(enumeration), .. }, _) => {
                format!(
                    "{enumeration}.{}",
                    snake_case(crossing.encode(self.spec, value).as_str().unwrap_or_default()).to_uppercase()
                )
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
                let items = parts.iter().zip(arguments).map(|(part, value)| self.value(part, value, hashed));
                let callee = type_name.as_deref().unwrap_or("dict");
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
