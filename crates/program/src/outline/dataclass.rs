//! The constructor that `@dataclass` writes for a Python class.

use super::{Field, Outline, Role, bare};
use crate::python::decorators;
use crate::tree::{Node, among, last_name};

/// A field of a dataclass, as its constructor treats it.
pub struct Generated<'o, 'a> {
    pub field: &'o Field<'a>,
    /// The constructor gives the object's field a value.
    pub is_set: bool,
    /// It is a parameter with no default.
    pub is_required: bool,
    pub is_keyword: bool,
}

/// The value of a keyword in a call.
fn keyword<'a>(call: Node<'a>, name: &str) -> Option<&'a str> {
    call.children_of("arguments")
        .into_iter()
        .find(|it| it.text_of("name") == name)
        .map(|it| it.text_of("value"))
}

impl<'a> Field<'a> {
    /// The call of `field`, if that is its value.
    fn specifier(&self) -> Option<Node<'a>> {
        self.variable.value.filter(|it| last_name(it.text_of("function")) == "field")
    }

    fn annotation(&self) -> Option<&'a str> {
        self.variable.declared.map(|it| last_name(bare(it.text())))
    }
}

impl<'a> Outline<'a> {
    fn is_dataclass(&self, class: usize) -> bool {
        decorators(self.classes[class].node).iter().any(|it| last_name(it) == "dataclass")
    }

    /// An argument of a class's decorator.
    fn option(&self, class: usize, name: &str) -> Option<&'a str> {
        let decorators =
            self.classes[class].node.children().into_iter().filter(|it| it.kind() == "decorator");
        decorators.filter_map(|it| it.children().pop()).find_map(|call| keyword(call, name))
    }

    /// The dataclass whose generated constructor comes first in a lineage, if no written one does.
    pub fn generating(&self, lineage: &[usize]) -> Option<usize> {
        let mut unwritten = lineage
            .iter()
            .copied()
            .take_while(|&it| self.methods_of(it).all(|(_, own)| own.role != Role::Constructor));
        unwritten.find(|&it| self.is_dataclass(it) && self.option(it, "init") != Some("False"))
    }

    /// Does the class keep a value for the field? A dataclass takes away one that only describes it.
    pub fn has_class_value(&self, field: &Field) -> bool {
        let specifier = field.specifier().filter(|_| self.is_dataclass(field.class));
        field.is_static && specifier.is_none_or(|call| keyword(call, "default").is_some())
    }

    /// The fields of a dataclass in their order, inherited ones first.
    pub fn generated(&self, class: usize) -> Vec<Generated<'_, 'a>> {
        let mut all: Vec<Generated> = Vec::new();
        for &class in self.classes[class].lineage.iter().rev().filter(|&&it| self.is_dataclass(it))
        {
            let mut by_keyword = self.option(class, "kw_only") == Some("True");
            for field in self.classes[class].fields.iter().map(|&at| &self.fields[at]) {
                by_keyword |= field.annotation() == Some("KW_ONLY");
                let Some(annotation) =
                    field.annotation().filter(|it| !among("ClassVar KW_ONLY", it))
                else {
                    continue;
                };
                let option = |name| keyword(field.specifier()?, name);
                let has_default =
                    self.has_class_value(field) || option("default_factory").is_some();
                let is_parameter = option("init") != Some("False");
                let own = Generated {
                    field,
                    is_set: annotation != "InitVar" && (is_parameter || has_default),
                    is_required: is_parameter && !has_default,
                    is_keyword: option("kw_only").map_or(by_keyword, |it| it == "True"),
                };
                match all.iter_mut().find(|it| it.field.variable.name == field.variable.name) {
                    Some(inherited) => *inherited = own,
                    None => all.push(own),
                }
            }
        }
        all
    }
}
