//! Java and Python source with its syntax kept, for the analyses that point to places or rewrite them.
//!
//! Classes are resolved as in the rest of this crate. A type is known only where it is written down, or where a
//! variable is assigned a new object.

mod java;
mod python;
mod scope;

use std::collections::HashMap;
use std::ops::Range;

use crate::Language;
use crate::lineage::{Ancestor, Lineages};
use crate::resolve::{Resolver, classes};
use crate::sources::Sources;
use crate::tree::{Node, Tree, among, last_name};
pub use python::is_mangled;
pub use scope::{Edit, Extent, Scope, Text, edited};

/// A line of the source.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    /// A position in [`Extent::texts`].
    pub file: usize,
    pub line: usize,
}

pub struct Unit<'a> {
    pub text: &'a Text,
    pub root: Node<'a>,
}

pub struct Class<'a> {
    pub file: usize,
    /// Dotted, if it is nested.
    pub name: String,
    pub node: Node<'a>,
    /// Itself, then its ancestors that have source, in the order in which members are looked for.
    pub lineage: Vec<usize>,
    /// The other ancestors.
    pub foreign: Vec<String>,
    pub is_abstract: bool,
    /// In Python, it stands for any class that has its methods.
    pub is_protocol: bool,
    pub methods: Vec<usize>,
    pub fields: Vec<usize>,
}

#[derive(Clone)]
pub struct Variable<'a> {
    pub name: &'a str,
    pub declared: Option<Node<'a>>,
    pub value: Option<Node<'a>>,
    /// Where the name means it.
    pub scope: Range<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Method,
    Constructor,
    Getter,
    Setter,
    /// It has no object.
    Function,
}

pub struct Method<'a> {
    pub file: usize,
    pub class: Option<usize>,
    pub name: &'a str,
    pub role: Role,
    /// With its annotations or decorators.
    pub node: Node<'a>,
    /// `None` if it is abstract.
    pub body: Option<Node<'a>>,
    /// What it calls its object, which is no parameter.
    pub this: &'a str,
    pub parameters: Vec<Variable<'a>>,
    pub locals: Vec<Variable<'a>>,
    pub is_variadic: bool,
    /// Other classes are not meant to call it.
    pub is_private: bool,
}

/// In Python, only a class attribute is declared.
pub struct Field<'a> {
    pub class: usize,
    pub variable: Variable<'a>,
    /// It may declare other fields too.
    pub declaration: Node<'a>,
    pub is_static: bool,
    pub is_private: bool,
    pub is_final: bool,
}

pub struct Outline<'a> {
    pub language: Language,
    sources: &'a Sources,
    pub units: Vec<Unit<'a>>,
    pub classes: Vec<Class<'a>>,
    pub methods: Vec<Method<'a>>,
    pub fields: Vec<Field<'a>>,
    by_name: HashMap<(&'a std::path::Path, String), usize>,
    /// The methods and functions of each name. A constructor has its class's.
    pub namesakes: HashMap<&'a str, Vec<usize>>,
}

/// A type without its arguments, quotes or `Optional`.
pub fn bare(written: &str) -> &str {
    let text = written.trim_matches(['"', '\'']).trim_start_matches("Optional[").trim_end_matches("| None");
    text.split(['<', '[', ']']).next().filter(|_| !written.ends_with("[]")).unwrap_or(written).trim()
}

impl<'a> Unit<'a> {
    /// In Java only.
    pub fn package(&self) -> &'a str {
        self.root.part("package_declaration").and_then(|it| it.children().pop()).map_or("", Node::text)
    }
}

impl<'a> Method<'a> {
    /// The parameter or local variable that a name means at a position.
    pub fn variable(&self, name: &str, at: usize) -> Option<&Variable<'a>> {
        self.variables(at).find(|own| own.name == name)
    }

    /// Innermost first.
    pub fn variables(&self, at: usize) -> impl Iterator<Item = &Variable<'a>> {
        self.parameters.iter().chain(&self.locals).rev().filter(move |own| own.scope.contains(&at))
    }

    pub fn types(&self) -> Vec<&'a str> {
        self.parameters.iter().map(|own| own.declared.map_or("", |it| bare(it.text()))).collect()
    }

    pub fn statements(&self) -> Vec<Node<'a>> {
        let all = self.body.map(Node::children).unwrap_or_default();
        all.into_iter()
            .filter(|it| !it.children().first().is_some_and(|own| own.kind() == "string" && own.text() == it.text()))
            .collect()
    }
}

impl<'a> Outline<'a> {
    pub(crate) fn with<T>(sources: &Sources, extent: &Extent, job: impl FnOnce(&Outline) -> T) -> T {
        // An extent has only texts that can be parsed.
        let trees: Vec<_> = extent.texts.iter().filter_map(|it| Tree::parse(sources.language, &it.source)).collect();
        let units = extent.texts.iter().zip(&trees).map(|(text, tree)| Unit { text, root: tree.root() }).collect();
        let (language, (classes, methods, fields, by_name, namesakes)) = (sources.language, Default::default());
        let mut outline = Outline { language, sources, units, classes, methods, fields, by_name, namesakes };
        for file in 0..outline.units.len() {
            let read = if language == Language::Java { java::read } else { python::read };
            read(outline.units[file].root, file, None, &mut outline);
        }
        outline.link();
        job(&outline)
    }

    fn add_class(&mut self, file: usize, outer: Option<usize>, node: Node<'a>, is_abstract: bool) -> usize {
        let own = node.field("definition").unwrap_or(node).text_of("name");
        let name = outer.map_or(own.to_owned(), |outer| format!("{}.{own}", self.classes[outer].name));
        let (at, (foreign, methods, fields)) = (self.classes.len(), Default::default());
        let is_protocol = is_abstract && !self.is_java();
        self.by_name.insert((&self.units[file].text.path, name.clone()), at);
        self.classes.push(Class {
            file,
            name,
            node,
            lineage: vec![at],
            foreign,
            is_abstract,
            is_protocol,
            methods,
            fields,
        });
        at
    }

    fn add_method(&mut self, method: Method<'a>) {
        let (at, class) = (self.methods.len(), method.class.map(|class| &mut self.classes[class]));
        let made = class.as_ref().filter(|_| method.role == Role::Constructor).map(|class| class.node);
        let name = made.map_or(method.name, |node| node.field("definition").unwrap_or(node).text_of("name"));
        self.namesakes.entry(name).or_default().push(at);
        class.into_iter().for_each(|class| class.methods.push(at));
        self.methods.push(method);
    }

    fn add_field(&mut self, field: Field<'a>) {
        self.classes[field.class].fields.push(self.fields.len());
        self.fields.push(field);
    }

    fn link(&mut self) {
        let mut lineages = Lineages::default();
        for at in 0..self.classes.len() {
            let own = &self.classes[at];
            let found = self
                .sources
                .file(&self.units[own.file].text.path)
                .and_then(|file| classes(&file).find(|it| it.name == own.name));
            let ancestors = found.and_then(|class| lineages.work_out(self.sources, &class, 0)).unwrap_or_default();
            for ancestor in ancestors.into_iter().skip(1) {
                let (known, name) = match ancestor {
                    Ancestor::Source(it) => {
                        (self.by_name.get(&(&it.file.path, it.name.clone())).copied(), it.name.clone())
                    }
                    Ancestor::Foreign { name, .. } => (None, name),
                };
                match known {
                    Some(known) => self.classes[at].lineage.push(known),
                    None => self.classes[at].foreign.push(name),
                }
            }
        }
        // In Python, a class is abstract by what it leaves undefined.
        for at in (0..self.classes.len()).filter(|_| self.language == Language::Python).collect::<Vec<_>>() {
            self.classes[at].is_abstract |= self.visible(at).iter().any(|&own| self.methods[own].body.is_none());
        }
    }

    pub fn is_java(&self) -> bool {
        self.language == Language::Java
    }

    pub fn is_wanted(&self, file: usize, node: Node) -> bool {
        self.units[file].text.is_wanted(node.range().start)
    }

    /// The name of the innermost method or class at a position.
    pub fn member_at(&self, file: usize, at: usize) -> String {
        let holds = |own: usize, node: Node| own == file && node.range().contains(&at);
        let class = || self.classes.iter().rfind(|it| holds(it.file, it.node)).map(|it| it.name.clone());
        self.methods
            .iter()
            .position(|it| holds(it.file, it.node))
            .map(|it| self.qualified(it))
            .or_else(class)
            .unwrap_or_default()
    }

    /// The class in a call such as `Base.method(self)`.
    pub fn named_ancestor(&self, method: &Method, call: &Invocation) -> Option<usize> {
        let receiver = call
            .receiver
            .filter(|_| !self.is_java() && call.arguments.first().is_some_and(|it| it.text() == method.this))?;
        self.class_named(method.file, method.class, receiver.text())
            .filter(|&it| method.class.is_some_and(|own| self.is_a(own, it)))
    }

    pub fn short_name(&self, class: usize) -> &str {
        last_name(&self.classes[class].name)
    }

    /// `Class.method`
    pub fn qualified(&self, method: usize) -> String {
        let own = &self.methods[method];
        own.class.map_or(own.name.to_owned(), |class| format!("{}.{}", self.classes[class].name, own.name))
    }

    /// The class that a type stands for, where it is written in a file and maybe in a class.
    pub fn class_named(&self, file: usize, inside: Option<usize>, written: &str) -> Option<usize> {
        let (unit, name) = (&self.units[file], bare(written));
        let scope = inside.map_or(String::new(), |class| format!("{}.", self.classes[class].name));
        let nested = |(at, _)| self.by_name.get(&(&unit.text.path, format!("{}.{name}", &scope[..at])));
        scope.rmatch_indices('.').find_map(nested).copied().or_else(|| {
            let found = Resolver::new(self.sources).in_file(&self.sources.file(&unit.text.path)?, name)?;
            self.by_name.get(&(&found.file.path, found.name.clone())).copied()
        })
    }

    pub fn ancestors(&self, class: usize) -> &[usize] {
        &self.classes[class].lineage[1..]
    }

    /// Does it inherit code that has no source here?
    pub fn has_foreign_code(&self, class: usize) -> bool {
        self.classes[class]
            .foreign
            .iter()
            .any(|name| !among("object Object ABC Generic Protocol", last_name(bare(name))))
    }

    pub fn is_a(&self, class: usize, ancestor: usize) -> bool {
        self.classes[class].lineage.contains(&ancestor)
    }

    /// A class and its descendants, if they can have objects.
    pub fn family(&self, class: usize) -> Vec<usize> {
        (0..self.classes.len()).filter(|&own| self.is_a(own, class) && !self.classes[own].is_abstract).collect()
    }

    pub fn methods_of(&self, class: usize) -> impl Iterator<Item = (usize, &Method<'a>)> {
        self.classes[class].methods.iter().map(|&at| (at, &self.methods[at]))
    }

    /// Would one take the place of the other in a subclass?
    pub fn is_like(&self, own: &Method, other: &Method) -> bool {
        // A short name in capitals is a type variable, which a subclass may fill in.
        let fits = |(own, other): (&&str, &&str)| {
            last_name(own) == last_name(other)
                || [own, other].iter().any(|it| it.len() <= 2 && **it == it.to_uppercase())
        };
        let is_bound = |it: &Method| {
            if self.is_java() { it.is_private || it.role != Role::Method } else { python::is_mangled(it.name) }
        };
        own.name == other.name
            && (own.role == Role::Setter) == (other.role == Role::Setter)
            && !is_bound(own)
            && !is_bound(other)
            && (!self.is_java()
                || (own.parameters.len() == other.parameters.len() && own.types().iter().zip(&other.types()).all(fits)))
    }

    /// The nearest method of an ancestor whose place this one takes.
    pub fn overridden(&self, method: usize) -> Option<usize> {
        let own = &self.methods[method];
        let mut inherited = self.ancestors(own.class?).iter().flat_map(|&class| self.methods_of(class));
        inherited.find(|(_, other)| self.is_like(own, other)).map(|(at, _)| at)
    }

    /// In Python, does a class attribute take the place of an inherited method?
    fn is_shadowed(&self, lineage: &[usize], method: &Method) -> bool {
        let below = lineage.split(|&it| Some(it) == method.class).next().unwrap_or_default();
        !self.is_java() && self.field(below, method.name).is_some_and(|at| self.fields[at].is_static)
    }

    /// The methods that an object of a class has, its own first.
    pub fn visible(&self, class: usize) -> Vec<usize> {
        let mut found: Vec<usize> = Vec::new();
        for (at, own) in self.classes[class].lineage.iter().flat_map(|&class| self.methods_of(class)) {
            let is_hidden =
                |&other: &usize| self.methods[other].class != own.class && self.is_like(&self.methods[other], own);
            let is_inherited = own.class == Some(class) || own.role != Role::Constructor || !self.is_java();
            let is_shadowed = self.is_shadowed(&self.classes[class].lineage, own);
            found.extend((is_inherited && !is_shadowed && !found.iter().any(is_hidden)).then_some(at));
        }
        found
    }

    /// The methods that a call may mean, among those of some classes in order. Overloads that take as many
    /// arguments are not told apart.
    pub fn callees(&self, lineage: &[usize], name: &str, arguments: usize) -> Vec<usize> {
        let mut found: Vec<usize> = Vec::new();
        for (at, own) in lineage.iter().flat_map(|&class| self.methods_of(class)) {
            let count = own.parameters.len();
            let fits = !self.is_java() || count == arguments || (own.is_variadic && arguments + 1 >= count);
            let is_hidden = |&other: &usize| {
                self.methods[other].class != own.class && (!self.is_java() || self.is_like(&self.methods[other], own))
            };
            found.extend(
                (own.name == name && fits && !self.is_shadowed(lineage, own) && !found.iter().any(is_hidden))
                    .then_some(at),
            );
        }
        found
    }

    pub fn field(&self, lineage: &[usize], name: &str) -> Option<usize> {
        lineage
            .iter()
            .flat_map(|&class| &self.classes[class].fields)
            .copied()
            .find(|&at| self.fields[at].variable.name == name)
    }

    /// The variable or field that an expression in a method names.
    pub fn variable<'o>(&'o self, method: &'o Method<'a>, node: Node) -> Option<&'o Variable<'a>> {
        let field = |name| Some(&self.fields[self.field(&self.classes[method.class?].lineage, name)?].variable);
        match node.kind() {
            "identifier" => method
                .variable(node.text(), node.range().start)
                .or_else(|| field(node.text()).filter(|_| self.is_java())),
            "field_access" if node.text_of("object") == "this" => field(node.text_of("field")),
            "attribute" if node.text_of("object") == method.this => field(node.text_of("attribute")),
            _ => None,
        }
    }

    /// The class that a variable of a method is declared to have, or else is given a new object of.
    pub fn class_of(&self, method: &Method, variable: &Variable) -> Option<usize> {
        let declared = variable.declared.map(Node::text).filter(|it| *it != "var");
        self.class_named(method.file, method.class, declared.or_else(|| created(variable.value?))?)
    }
}

/// The name of the class that an expression may make an object of.
pub fn created(value: Node<'_>) -> Option<&str> {
    match value.kind() {
        "object_creation_expression" if value.part("class_body").is_none() => Some(value.text_of("type")),
        "call" => Some(value.text_of("function")),
        _ => None,
    }
}

/// A call of a method, in either language.
pub struct Invocation<'a> {
    pub receiver: Option<Node<'a>>,
    pub name: Node<'a>,
    pub arguments: Vec<Node<'a>>,
}

impl<'a> Invocation<'a> {
    pub fn of(node: Node<'a>) -> Option<Self> {
        let (receiver, name) = match (node.kind(), node.field("function")) {
            ("method_invocation", _) => (node.field("object"), node.field("name")?),
            ("call", Some(function)) if function.kind() == "attribute" => {
                (function.field("object"), function.field("attribute")?)
            }
            ("call", Some(function)) if function.kind() == "identifier" => (None, function),
            _ => return None,
        };
        let list = node.field("arguments")?;
        Some(Invocation {
            receiver,
            name,
            arguments: if list.kind() == "argument_list" { list.children() } else { vec![list] },
        })
    }

    pub fn is_on_super(&self) -> bool {
        self.receiver
            .is_some_and(|it| it.kind() == "super" || (it.kind() == "call" && it.text_of("function") == "super"))
    }

    pub fn is_on_this(&self, method: &Method) -> bool {
        self.receiver.map_or(method.this == "this", |it| it.text() == method.this)
    }
}
