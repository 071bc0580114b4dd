//! Recognises constructs in Java's syntax trees.

use super::Java;
use crate::frontend::{CallSyntax, ConstructorChain, Syntax};
use crate::names::{among, last_name};
use crate::tree::SyntaxNode;

/// The kinds of node that declare a type.
pub const TYPE_DECLARATIONS: &str =
    "class_declaration interface_declaration enum_declaration record_declaration";

pub const PRIMITIVE_TYPES: &str = "integral_type floating_point_type boolean_type";

/// The kinds of node that the grammar may put between a variable and the `++` or `=` on it. It
/// takes `(int) x++` for `((int) x)++`.
pub const TRANSPARENT_TO_STORES: &str = "cast_expression unary_expression parenthesized_expression";

/// The annotations that make no code run.
const INERT_ANNOTATIONS: &str = "Override SuppressWarnings Deprecated FunctionalInterface \
    SafeVarargs Nullable NonNull Nonnull NotNull";

impl Syntax for Java {
    fn invocation<'a>(&self, node: SyntaxNode<'a>) -> Option<CallSyntax<'a>> {
        if !node.is("method_invocation") {
            return None;
        }
        Some(CallSyntax {
            receiver: node.field("object"),
            name: node.field("name")?,
            arguments: node.children_of("arguments"),
        })
    }

    fn created_class<'a>(&self, expression: SyntaxNode<'a>) -> Option<SyntaxNode<'a>> {
        // With a body, the object is of an anonymous class.
        if !expression.is("object_creation_expression") || expression.has_part("class_body") {
            return None;
        }
        expression.field("type")
    }

    fn constructor_chain(&self, node: SyntaxNode) -> Option<ConstructorChain> {
        match node.field("constructor")?.kind() {
            "super" => Some(ConstructorChain::Parent),
            _ => Some(ConstructorChain::SameClass),
        }
    }

    fn defined_name<'a>(&self, statement: SyntaxNode<'a>) -> Option<&'a str> {
        Some(statement.field("name")?.text())
    }

    fn is_only_read(&self, expression: SyntaxNode) -> bool {
        let expression = expression.with_parentheses();
        match expression.role() {
            ("unary_expression", _) | (_, "condition") => true,
            ("binary_expression", _) => !among("|| &&", expression.parent_text_of("operator")),
            ("assignment_expression", "right") => expression.parent_text_of("left").contains('.'),
            _ => false,
        }
    }

    fn is_accessed_into(&self, expression: SyntaxNode) -> bool {
        matches!(expression.field_name(), "object" | "array")
    }
}

/// The keywords and annotations before a declaration.
fn modifiers(declaration: SyntaxNode) -> Vec<SyntaxNode> {
    declaration.part("modifiers").map(SyntaxNode::parts).unwrap_or_default()
}

/// The first modifier of a declaration that is in `keywords`, which has spaces between its entries.
pub fn modifier<'a>(declaration: SyntaxNode<'a>, keywords: &str) -> Option<SyntaxNode<'a>> {
    modifiers(declaration).into_iter().find(|modifier| modifier.is(keywords))
}

pub fn has_modifier(declaration: SyntaxNode, keywords: &str) -> bool {
    modifier(declaration, keywords).is_some()
}

/// The first annotation of a declaration that a processor or a framework may act on.
pub fn active_annotation(declaration: SyntaxNode<'_>) -> Option<&str> {
    let names = modifiers(declaration).into_iter().filter_map(|modifier| modifier.field("name"));
    names.map(SyntaxNode::text).find(|name| !among(INERT_ANNOTATIONS, last_name(name)))
}

/// The declarations in the body of a type. In an enum, those follow the constants.
pub fn member_declarations(type_declaration: SyntaxNode) -> Vec<SyntaxNode> {
    let mut declarations = type_declaration.children_of("body");
    if let Some(rest) = declarations.pop_if(|last| last.is("enum_body_declarations")) {
        declarations.extend(rest.children());
    }
    declarations
}

/// The text of a type without its arguments or any white space.
pub fn erased_type(node: SyntaxNode) -> String {
    let mut erased = String::new();
    let mut depth = 0;
    for character in node.text().chars() {
        match character {
            '<' => depth += 1,
            '>' => depth -= 1,
            _ if depth == 0 && !character.is_whitespace() => erased.push(character),
            _ => {}
        }
    }
    erased
}

pub fn is_literal(expression: SyntaxNode) -> bool {
    expression.kind().ends_with("_literal") || expression.is("true false")
}

/// The assignment, `++` or `--` that stores to an expression, if any does.
pub fn store_to(expression: SyntaxNode) -> Option<SyntaxNode> {
    let operand =
        expression.upwards().find(|node| !among(TRANSPARENT_TO_STORES, node.parent_kind()))?;
    match operand.role() {
        ("assignment_expression", "left") | ("update_expression", _) => operand.parent(),
        _ => None,
    }
}
