//! Java and Python source with its syntax kept, for the analyses that point to places or rewrite them.
//!
//! Classes are resolved as in the rest of this crate. A type is known only where it is written down, or where a
//! variable is assigned a new object.

mod dataclass;
mod invocation;
mod java;
mod lookup;
mod python;
mod scope;

use std::collections::HashMap;
use std::ops::Range;

use crate::Language;
use crate::lineage::{Ancestor, Lineages};
use crate::resolve::classes;
use crate::sources::Sources;
use crate::tree::{Node, Tree, among, last_name};
pub use invocation::{Invocation, created};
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
    let text = written
        .trim_matches(['"', '\''])
        .trim_start_matches("Optional[")
        .trim_end_matches("| None");
    text.split(['<', '[', ']'])
        .next()
        .filter(|_| !written.ends_with("[]"))
        .unwrap_or(written)
        .trim()
}

impl<'a> Unit<'a> {
    /// In Java only.
    pub fn package(&self) -> &'a str {
        self.root
            .part("package_declaration")
            .and_then(|it| it.children().pop())
            .map_or("", Node::text)
    }
}

impl Field<'_> {
    /// Might it be what Java calls a constant variable, whose value the compiler copies to where it is used? The
    /// names in its value are taken for constants too.
    pub fn is_constant(&self) -> bool {
        let Variable { declared: Some(declared), value: Some(value), .. } = self.variable else {
            return false;
        };
        let computed = "method_invocation object_creation_expression array_initializer array_creation_expression \
            array_access this null_literal assignment_expression update_expression switch_expression";
        self.is_final
            && (among("integral_type floating_point_type boolean_type", declared.kind())
                || last_name(declared.text()) == "String")
            && !value.descendants().iter().any(|it| among(computed, it.kind()))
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
            .filter(|it| {
                !it.children()
                    .first()
                    .is_some_and(|own| own.kind() == "string" && own.text() == it.text())
            })
            .collect()
    }
}

impl<'a> Outline<'a> {
    pub(crate) fn with<T>(
        sources: &Sources,
        extent: &Extent,
        job: impl FnOnce(&Outline) -> T,
    ) -> T {
        // An extent has only texts that can be parsed.
        let trees: Vec<_> = extent
            .texts
            .iter()
            .filter_map(|it| Tree::parse(sources.language, &it.source))
            .collect();
        let units = extent
            .texts
            .iter()
            .zip(&trees)
            .map(|(text, tree)| Unit { text, root: tree.root() })
            .collect();
        let (language, (classes, methods, fields, by_name, namesakes)) =
            (sources.language, Default::default());
        let mut outline =
            Outline { language, sources, units, classes, methods, fields, by_name, namesakes };
        for file in 0..outline.units.len() {
            let read = if language == Language::Java { java::read } else { python::read };
            read(outline.units[file].root, file, None, &mut outline);
        }
        outline.link();
        job(&outline)
    }

    fn add_class(
        &mut self,
        file: usize,
        outer: Option<usize>,
        node: Node<'a>,
        is_abstract: bool,
    ) -> usize {
        let own = node.field("definition").unwrap_or(node).text_of("name");
        let name =
            outer.map_or(own.to_owned(), |outer| format!("{}.{own}", self.classes[outer].name));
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
        let made =
            class.as_ref().filter(|_| method.role == Role::Constructor).map(|class| class.node);
        let name = made
            .map_or(method.name, |node| node.field("definition").unwrap_or(node).text_of("name"));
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
            let ancestors = found
                .and_then(|class| lineages.work_out(self.sources, &class, 0))
                .unwrap_or_default();
            for ancestor in ancestors.into_iter().skip(1) {
                let (known, name) = match ancestor {
                    Ancestor::Source(it) => (
                        self.by_name.get(&(&it.file.path, it.name.clone())).copied(),
                        it.name.clone(),
                    ),
                    Ancestor::Foreign { name, .. } => (None, name),
                };
                match known {
                    Some(known) => self.classes[at].lineage.push(known),
                    None => self.classes[at].foreign.push(name),
                }
            }
        }
        // In Python, a class is abstract by what it leaves undefined.
        for at in (0..self.classes.len())
            .filter(|_| self.language == Language::Python)
            .collect::<Vec<_>>()
        {
            self.classes[at].is_abstract |=
                self.visible(at).iter().any(|&own| self.methods[own].body.is_none());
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
        let class =
            || self.classes.iter().rfind(|it| holds(it.file, it.node)).map(|it| it.name.clone());
        self.methods
            .iter()
            .position(|it| holds(it.file, it.node))
            .map(|it| self.qualified(it))
            .or_else(class)
            .unwrap_or_default()
    }

    pub fn short_name(&self, class: usize) -> &str {
        last_name(&self.classes[class].name)
    }

    /// `Class.method`
    pub fn qualified(&self, method: usize) -> String {
        let own = &self.methods[method];
        own.class.map_or(own.name.to_owned(), |class| {
            format!("{}.{}", self.classes[class].name, own.name)
        })
    }
}
