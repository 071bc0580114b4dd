//! Calls and values as source in the program's language, for people to read and for exported tests.
//!
//! [`Source`] names the objects of a test and takes results apart. A [`Dialect`] spells what it comes to.

pub mod text;

use pertinent_semantics::{Call, is_anonymous};
use pertinent_spec::{ClassId, MethodId, MethodKind, ObjectId, Role, Spec, Value};
use serde_json::Value as Json;

use crate::protocol::{Description, Fact};
use crate::template::Piece;
use crate::{
    Binding, BoundClass, BoundMethod, Crossing, Datum, Form, Kind, Statement, Template, folded,
};

/// Source that has a value. It is several statements, of which the last gives the value, if the user wrote so.
#[derive(Clone, Debug)]
pub struct Expression<'b> {
    pub source: String,
    /// `None` if the specification has no result here, or if the value is a new object.
    pub form: Option<Form<'b>>,
    /// The method, if this is its call and not a variable or a part of one.
    pub method: Option<&'b BoundMethod>,
}

impl Expression<'_> {
    /// Is it a call, and does the driver note this of what that returns?
    pub fn returns(&self, fact: Fact) -> bool {
        self.method
            .and_then(|method| method.natives.result.as_ref())
            .is_some_and(|native| native.is(fact))
    }
}

/// A way into a value.
#[derive(Clone, Copy, Debug)]
pub enum Part {
    /// The item of an option that has one.
    Present,
    /// Of a list, set or bag, by position.
    Item(usize),
    /// Of the entry of a map at a position.
    Key(usize),
    Value(usize),
    /// Of a tuple or record.
    Component(usize),
}

/// How a language spells things.
pub trait Dialect: Sync {
    fn comment(&self) -> &'static str {
        "//"
    }

    /// The words that no variable may be, with spaces between them.
    fn reserved(&self) -> &'static str;

    /// What `$class` comes to, once the imports are made.
    fn class_name(&self, binding: &Binding, class: &BoundClass) -> String;

    /// The lines that bring into scope all that calls can name.
    fn imports(&self, binding: &Binding) -> Vec<String>;

    fn value(&self, binding: &Binding, datum: &Datum) -> String;

    /// A value that means a refusal.
    fn sentinel(&self, sentinel: &Json) -> String;

    /// Arguments that are passed by name, each with its source.
    fn keywords(&self, arguments: Vec<(&str, String)>) -> String {
        text::separated(arguments, |(name, value)| format!("{name}={value}"))
    }

    /// A method's call, from its template with the placeholders filled.
    fn call(&self, _method: &BoundMethod, filled: String) -> String {
        filled
    }

    /// Source as whole statements, with any value dropped.
    fn statement(&self, expression: &Expression) -> String;

    /// Statements that keep a value in a new variable.
    fn declaration(&self, name: &str, expression: &Expression) -> String;

    /// A part of the value of a variable, or of a part of one.
    fn part(&self, whole: &str, form: Form, part: Part) -> String;

    /// A whole number of a type that a test can compute with, whatever the program's own.
    fn whole(&self, _: Whole) -> Option<String> {
        None
    }

    /// The call that a method with no member of its name probably stands for.
    fn suggestion(
        &self,
        _name: &str,
        _inputs: usize,
        _count: usize,
        _description: &Description,
    ) -> Option<String> {
        None
    }
}

#[derive(Clone, Copy)]
pub enum Whole<'w> {
    Literal(i64),
    Variable(&'w str),
}

/// A call with `new` before it if it makes a stub, whose source no driver spells.
pub fn constructed(method: &BoundMethod, filled: String) -> String {
    if method.stubbed && method.template.mentions(&Piece::Class) {
        format!("new {filled}")
    } else {
        filled
    }
}

impl Binding {
    pub fn dialect(&self) -> &'static dyn Dialect {
        self.language.dialect()
    }

    /// The words that the binding's own source uses.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        let statements = self.before.iter().chain(&self.after).map(|statement| &statement.template);
        statements
            .chain(self.methods.values().map(|method| &method.template))
            .flat_map(Template::words)
    }

    /// The member of an enumeration for a constant, if the driver has described it.
    pub fn member(&self, enumeration: &str, constant: &str) -> Option<&str> {
        let members = self.descriptions.get(enumeration)?.members.keys().map(String::as_str);
        // C++ may spell it as in `kOpen`.
        let is_it = |member: &&str| {
            let bare = member.strip_prefix('k').filter(|rest| rest.starts_with(char::is_uppercase));
            folded(bare.unwrap_or(member)) == folded(constant)
        };
        members.filter(is_it).min_by_key(|member| member.starts_with('_'))
    }

    /// Results that have their shape but are no values of their sorts, such as a negative natural.
    pub fn show_wire(&self, crossing: &Crossing, wire: &Json) -> String {
        let items = || wire.as_array().into_iter().flatten();
        let parts = |wire: &Json| -> Vec<String> {
            let values = crossing.parts().iter().cycle().zip(wire.as_array().into_iter().flatten());
            values.map(|(part, item)| self.show_wire(part, item)).collect()
        };
        match (crossing, wire) {
            (Crossing::Integer { .. } | Crossing::Decimal { .. }, Json::String(digits)) => {
                digits.clone()
            }
            (Crossing::Wrapper(_, inner), _) => self.show_wire(inner, wire),
            (Crossing::Option { .. }, _) => {
                parts(wire).pop().unwrap_or(self.dialect().sentinel(&Json::Null))
            }
            (Crossing::Record { .. }, _) => format!("({})", parts(wire).join(", ")),
            (Crossing::Collection { role: Role::Map, .. }, _) => {
                format!(
                    "{{{}}}",
                    items().map(|pair| parts(pair).join(": ")).collect::<Vec<_>>().join(", ")
                )
            }
            (Crossing::Collection { .. }, _) => format!("[{}]", parts(wire).join(", ")),
            (_, Json::Array(_) | Json::Object(_)) => wire.to_string(),
            _ => self.dialect().sentinel(wire),
        }
    }
}

/// Writes the calls of one test, and names each object after its class as it turns up.
pub struct Source<'b> {
    spec: &'b Spec,
    binding: &'b Binding,
    /// The variables, each with the object that it holds, if it holds one.
    names: Vec<(Option<ObjectId>, String)>,
    /// Names that the binding's source or the language has a use for.
    taken: Vec<String>,
}

impl<'b> Source<'b> {
    pub fn new(spec: &'b Spec, binding: &'b Binding) -> Self {
        let words = binding.dialect().reserved().split_whitespace().chain(binding.words());
        // An exported test names an exception by its module.
        let words = words.chain(
            binding.exception_names.values().filter_map(|name| name.split(['.', ':']).next()),
        );
        Source { spec, binding, names: Vec::new(), taken: words.map(str::to_owned).collect() }
    }

    fn class_name(&self, class: ClassId) -> String {
        let bound = self.binding.classes.iter().find(|bound| bound.class == class);
        bound.map_or_else(
            || format!("{}Stub", self.spec.classes[class].name),
            |bound| self.binding.dialect().class_name(self.binding, bound),
        )
    }

    /// A new variable that is named after some words.
    pub fn variable(&mut self, words: &str) -> String {
        self.named(None, words)
    }

    fn named(&mut self, object: Option<ObjectId>, words: &str) -> String {
        let mut stem = text::snake_case(words);
        if self.binding.language.prefers_camel_case() {
            stem = text::camel_case(&stem);
        }
        let is_static = object.is_some_and(|object| self.spec.objects.get(object).is_some());
        let classes = self
            .binding
            .classes
            .iter()
            .filter(|_| !is_static)
            .map(|class| self.class_name(class.class));
        let classes: Vec<String> = classes.collect();
        let hides = |name: &String| {
            self.taken.contains(name)
                || classes.iter().any(|class| class.split('.').next() == Some(name))
        };
        let numbered = (1 + usize::from(!hides(&stem))..).map(|count| format!("{stem}{count}"));
        let is_free =
            |name: &String| !hides(name) && self.names.iter().all(|(_, other)| other != name);
        let name = std::iter::once(stem.clone()).chain(numbered).find(is_free).unwrap_or_default();
        self.names.push((object, name.clone()));
        name
    }

    /// The variable that holds an object, if one does so far.
    pub fn known(&self, object: ObjectId) -> Option<&String> {
        self.names.iter().find(|(other, _)| *other == Some(object)).map(|(_, name)| name)
    }

    pub fn name(&mut self, object: ObjectId, class: Option<ClassId>) -> String {
        let spec = self.spec;
        let words = spec
            .objects
            .get(object)
            .map(|own| &own.name)
            .or(class.map(|class| &spec.classes[class].name));
        self.known(object)
            .cloned()
            .unwrap_or_else(|| self.named(Some(object), words.map_or("other", String::as_str)))
    }

    /// Statements that run before or after a test. `None` for an object that has its name already.
    pub fn statement(&mut self, statement: &Statement) -> Option<String> {
        let receiver =
            statement.object.map(|(object, _)| self.name(object, None)).unwrap_or_default();
        let source = statement
            .template
            .fill(&self.class_name(statement.class), &receiver, |_| String::new());
        let expression = Expression { source: text::dedented(&source), form: None, method: None };
        if statement.object.is_some_and(|(_, yields)| yields) {
            let is_needed = expression.source != receiver && !expression.source.is_empty();
            is_needed.then(|| self.binding.dialect().declaration(&receiver, &expression))
        } else {
            Some(self.binding.dialect().statement(&expression))
        }
    }

    fn datum(
        &mut self,
        crossing: &'b Crossing,
        native: Option<&'b crate::protocol::Native>,
        value: &Value,
    ) -> Datum<'b> {
        Datum::of(self.spec, crossing, native, value, &mut |object, crossing| match crossing {
            Crossing::Captured if is_anonymous(object) => "a new value".to_owned(),
            _ if is_anonymous(object) => "a new object".to_owned(),
            _ => self.name(object, None),
        })
    }

    /// An argument of a method.
    pub fn argument(&mut self, method: MethodId, at: usize, value: &Value) -> Datum<'b> {
        let bound = &self.binding.methods[&method];
        self.datum(&bound.crossings[at], bound.native(at), value)
    }

    /// The results of a method as the one value that the program returns.
    pub fn results(&mut self, method: MethodId, results: &[Value]) -> Option<Datum<'b>> {
        let bound = &self.binding.methods[&method];
        let value = bound.joined(results);
        Some(self.datum(bound.returned.as_ref()?, bound.natives.result.as_ref(), &value))
    }

    pub fn call(&mut self, call: &Call<Option<Value>>) -> Expression<'b> {
        self.call_with(call, &|_| String::new())
    }

    /// A call in which `open` gives the source for each argument that has no value.
    pub fn call_with(
        &mut self,
        call: &Call<Option<Value>>,
        open: &dyn Fn(usize) -> String,
    ) -> Expression<'b> {
        let (binding, class) = (self.binding, self.spec.methods[call.method].class);
        let (bound, dialect) = (&binding.methods[&call.method], binding.dialect());
        let (class, receiver) = (self.class_name(class), self.name(call.object, Some(class)));
        let filled = bound.template.fill(&class, &receiver, |at| {
            let datum =
                call.arguments[at].as_ref().map(|value| self.argument(call.method, at, value));
            datum.map_or_else(|| open(at), |datum| dialect.value(binding, &datum))
        });
        let form = bound
            .returned
            .as_ref()
            .map(|crossing| Form::new(crossing, bound.natives.result.as_ref()));
        Expression {
            source: dialect.call(bound, text::dedented(&filled)),
            form,
            method: Some(bound),
        }
    }

    /// The variables that keep the new objects and values among the results of a call, each with what to assign
    /// to it. The first of them takes the call. There are none if nothing is new.
    pub fn captures(
        &mut self,
        method: MethodId,
        call: &Expression<'b>,
        results: &[Value],
    ) -> Vec<(String, Expression<'b>)> {
        let (spec, bound, before) = (self.spec, &self.binding.methods[&method], self.names.len());
        let sorts = spec.methods[method]
            .parameters
            .iter()
            .zip(&bound.results)
            .filter(|(_, result)| **result);
        for ((&sort, _), value) in sorts.zip(results) {
            spec.objects_in(sort, value)
                .into_iter()
                .for_each(|(object, class)| _ = self.name(object, Some(class)));
        }
        let mut new: Vec<String> =
            self.names[before..].iter().map(|(_, name)| name.clone()).collect();
        let Some(datum) = self.results(method, results).filter(|_| !new.is_empty()) else {
            return Vec::new();
        };
        if let Kind::Variable(name) = datum.kind {
            return vec![(name, call.clone())];
        }
        let mut found = vec![(self.variable("result"), call.clone())];
        self.find_new(found[0].0.clone(), &datum, &mut new, &mut found);
        found
    }

    fn find_new(
        &self,
        source: String,
        datum: &Datum<'b>,
        new: &mut Vec<String>,
        found: &mut Vec<(String, Expression<'b>)>,
    ) {
        let numbered =
            |items: &'_ [Datum<'b>], part: fn(usize) -> Part| -> Vec<(Part, Datum<'b>)> {
                items.iter().enumerate().map(|(at, item)| (part(at), item.clone())).collect()
            };
        let parts = match &datum.kind {
            Kind::Variable(name) if new.contains(name) => {
                new.retain(|other| other != name);
                return found.push((
                    name.clone(),
                    Expression { source, form: Some(datum.form), method: None },
                ));
            }
            Kind::Present(item) => vec![(Part::Present, (**item).clone())],
            Kind::List(items) | Kind::Set(items) | Kind::Bag(items) => numbered(items, Part::Item),
            Kind::Tuple(parts) | Kind::Record { parts, .. } => numbered(parts, Part::Component),
            Kind::Map(pairs) => {
                let (keys, values): (Vec<_>, Vec<_>) = pairs.iter().cloned().unzip();
                [numbered(&keys, Part::Key), numbered(&values, Part::Value)].concat()
            }
            _ => Vec::new(),
        };
        for (part, item) in parts {
            self.find_new(
                self.binding.dialect().part(&source, datum.form, part),
                &item,
                new,
                found,
            );
        }
    }

    /// One call as statements. `results` are what it returned, whose new objects it is to keep.
    pub fn line(&mut self, call: &Call<Option<Value>>, results: &[Value]) -> String {
        let (dialect, expression) = (self.binding.dialect(), self.call(call));
        let kept = if self.spec.methods[call.method].kind == MethodKind::Creation {
            vec![(self.name(call.object, None), expression.clone())]
        } else {
            self.captures(call.method, &expression, results)
        };
        let declarations = kept.iter().map(|(name, value)| dialect.declaration(name, value));
        let joined = |all: String, next: String| format!("{}; {next}", all.trim_end_matches(';'));
        declarations.reduce(joined).unwrap_or_else(|| dialect.statement(&expression))
    }
}
