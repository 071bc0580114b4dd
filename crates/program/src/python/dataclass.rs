//! The constructor that `@dataclass` writes for a class: which fields it sets, and which arguments
//! it needs.

use super::syntax::{Decorators, decorator_expressions};
use crate::hierarchy::{ClassRef, FieldRef, Lineage};
use crate::names::{among, bare_type, last_name};
use crate::tree::SyntaxNode;

/// A field of a dataclass, as the generated constructor treats it.
pub struct DataclassField<'h> {
    pub field: FieldRef<'h>,
    /// Whether the constructor gives the object's field a value.
    pub is_set: bool,
    /// Whether the field is a parameter with no default.
    pub is_required: bool,
    pub is_keyword_only: bool,
}

fn is_dataclass(class: ClassRef) -> bool {
    Decorators::of(class.node()).has("dataclass")
}

/// The text of a keyword argument of a call.
fn keyword_value<'a>(call: SyntaxNode<'a>, keyword: &str) -> Option<&'a str> {
    let mut arguments = call.children_of("arguments").into_iter();
    Some(arguments.find(|argument| argument.text_of("name") == keyword)?.text_of("value"))
}

/// The text of a keyword argument of a class's decorator.
fn class_option<'h>(class: ClassRef<'h>, keyword: &str) -> Option<&'h str> {
    decorator_expressions(class.node()).into_iter().find_map(|call| keyword_value(call, keyword))
}

/// The call `field(..)`, if that is the value of a class attribute.
fn specifier(field: FieldRef<'_>) -> Option<SyntaxNode<'_>> {
    field.value().filter(|value| last_name(value.text_of("function")) == "field")
}

/// The first class of a lineage that has a constructor, if that constructor is generated.
pub fn constructor_supplier(lineage: Lineage<'_>) -> Option<ClassRef<'_>> {
    for class in lineage.classes() {
        if class.methods().any(|method| method.is_constructor()) {
            return None;
        }
        if is_dataclass(class) && class_option(class, "init") != Some("False") {
            return Some(class);
        }
    }
    None
}

/// Whether the class keeps a value for an attribute. A dataclass takes away a `field(..)` that has
/// no `default`.
pub fn has_class_value(field: FieldRef) -> bool {
    match specifier(field) {
        Some(call) if is_dataclass(field.class) => keyword_value(call, "default").is_some(),
        _ => field.is_static,
    }
}

/// The fields of a dataclass in their order, the inherited fields first.
pub fn fields(class: ClassRef<'_>) -> Vec<DataclassField<'_>> {
    let mut fields: Vec<DataclassField> = Vec::new();
    for dataclass in class.lineage().classes().rev().filter(|&ancestor| is_dataclass(ancestor)) {
        for declared in declared_fields(dataclass) {
            // A field that is declared again keeps its place.
            match fields.iter_mut().find(|known| known.field.name() == declared.field.name()) {
                Some(inherited) => *inherited = declared,
                None => fields.push(declared),
            }
        }
    }
    fields
}

/// The fields that one dataclass itself declares.
fn declared_fields(class: ClassRef<'_>) -> Vec<DataclassField<'_>> {
    let mut defaults_to_keyword = class_option(class, "kw_only") == Some("True");
    let mut fields = Vec::new();
    for field in class.fields() {
        let Some(written_type) = field.variable().type_text() else { continue };
        let annotation = last_name(bare_type(written_type));
        // `_: KW_ONLY` applies to all the fields after it.
        defaults_to_keyword |= annotation == "KW_ONLY";
        if among("ClassVar KW_ONLY", annotation) {
            continue;
        }

        let option = |keyword| keyword_value(specifier(field)?, keyword);
        let has_default = has_class_value(field) || option("default_factory").is_some();
        let is_parameter = option("init") != Some("False");
        fields.push(DataclassField {
            field,
            is_set: annotation != "InitVar" && (is_parameter || has_default),
            is_required: is_parameter && !has_default,
            is_keyword_only: option("kw_only").map_or(defaults_to_keyword, |value| value == "True"),
        });
    }
    fields
}
