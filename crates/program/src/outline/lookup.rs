//! What a name means in an outline: a class, a method, a field or a variable.

use super::{Invocation, Method, Outline, Role, Variable, bare, created, python};
use crate::resolve::Resolver;
use crate::tree::{Node, among, last_name};

impl<'a> Outline<'a> {
    /// The class in a call such as `Base.method(self)`.
    pub fn named_ancestor(&self, method: &Method, call: &Invocation) -> Option<usize> {
        let receiver = call.receiver.filter(|_| {
            !self.is_java() && call.arguments.first().is_some_and(|it| it.text() == method.this)
        })?;
        self.class_named(method.file, method.class, receiver.text())
            .filter(|&it| method.class.is_some_and(|own| self.is_a(own, it)))
    }

    /// The class that a type stands for, where it is written in a file and maybe in a class.
    pub fn class_named(&self, file: usize, inside: Option<usize>, written: &str) -> Option<usize> {
        let (unit, name) = (&self.units[file], bare(written));
        let scope = inside.map_or(String::new(), |class| format!("{}.", self.classes[class].name));
        let nested =
            |(at, _)| self.by_name.get(&(&unit.text.path, format!("{}.{name}", &scope[..at])));
        scope.rmatch_indices('.').find_map(nested).copied().or_else(|| {
            let found =
                Resolver::new(self.sources).in_file(&self.sources.file(&unit.text.path)?, name)?;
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
        (0..self.classes.len())
            .filter(|&own| self.is_a(own, class) && !self.classes[own].is_abstract)
            .collect()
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
            if self.is_java() {
                it.is_private || it.role != Role::Method
            } else {
                python::is_mangled(it.name)
            }
        };
        own.name == other.name
            && (own.role == Role::Setter) == (other.role == Role::Setter)
            && !is_bound(own)
            && !is_bound(other)
            && (!self.is_java()
                || (own.parameters.len() == other.parameters.len()
                    && own.types().iter().zip(&other.types()).all(fits)))
    }

    /// The nearest method of an ancestor whose place this one takes.
    pub fn overridden(&self, method: usize) -> Option<usize> {
        let own = &self.methods[method];
        let mut inherited =
            self.ancestors(own.class?).iter().flat_map(|&class| self.methods_of(class));
        inherited.find(|(_, other)| self.is_like(own, other)).map(|(at, _)| at)
    }

    /// In Python, does a class attribute take the place of an inherited method?
    fn is_shadowed(&self, lineage: &[usize], method: &Method) -> bool {
        let below = lineage.split(|&it| Some(it) == method.class).next().unwrap_or_default();
        !self.is_java()
            && self.field(below, method.name).is_some_and(|at| self.fields[at].is_static)
    }

    /// The methods that an object of a class has, its own first.
    pub fn visible(&self, class: usize) -> Vec<usize> {
        let mut found: Vec<usize> = Vec::new();
        for (at, own) in
            self.classes[class].lineage.iter().flat_map(|&class| self.methods_of(class))
        {
            let is_hidden = |&other: &usize| {
                self.methods[other].class != own.class && self.is_like(&self.methods[other], own)
            };
            let is_inherited =
                own.class == Some(class) || own.role != Role::Constructor || !self.is_java();
            let is_shadowed = self.is_shadowed(&self.classes[class].lineage, own);
            found.extend(
                (is_inherited && !is_shadowed && !found.iter().any(is_hidden)).then_some(at),
            );
        }
        found
    }

    /// The methods that a call may mean, among those of some classes in order. Overloads that take as many
    /// arguments are not told apart.
    pub fn callees(&self, lineage: &[usize], name: &str, arguments: usize) -> Vec<usize> {
        let mut found: Vec<usize> = Vec::new();
        for (at, own) in lineage.iter().flat_map(|&class| self.methods_of(class)) {
            let count = own.parameters.len();
            // An override may take an array where the inherited method takes any number of arguments.
            let is_variadic = || {
                std::iter::successors(Some(at), |&it| self.overridden(it))
                    .any(|it| self.methods[it].is_variadic)
            };
            let fits = own.name == name
                && (!self.is_java()
                    || count == arguments
                    || (arguments + 1 >= count && is_variadic()));
            let is_hidden = |&other: &usize| {
                self.methods[other].class != own.class
                    && (!self.is_java() || self.is_like(&self.methods[other], own))
            };
            found.extend(
                (fits && !self.is_shadowed(lineage, own) && !found.iter().any(is_hidden))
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
        let field = |name| {
            Some(&self.fields[self.field(&self.classes[method.class?].lineage, name)?].variable)
        };
        match node.kind() {
            "identifier" => method
                .variable(node.text(), node.range().start)
                .or_else(|| field(node.text()).filter(|_| self.is_java())),
            "field_access" if node.text_of("object") == "this" => field(node.text_of("field")),
            "attribute" if node.text_of("object") == method.this => {
                field(node.text_of("attribute"))
            }
            _ => None,
        }
    }

    /// The class that a variable of a method is declared to have, or else is given a new object of.
    pub fn class_of(&self, method: &Method, variable: &Variable) -> Option<usize> {
        let declared = variable.declared.map(Node::text).filter(|it| *it != "var");
        self.class_named(method.file, method.class, declared.or_else(|| created(variable.value?))?)
    }
}
