//! Recognises constructs in JavaScript's syntax trees.

use super::JavaScript;
use crate::frontend::{CallSyntax, ConstructorChain, Syntax};
use crate::names::{among, last_name};
use crate::tree::SyntaxNode;

/// The kinds of expression whose value is a function.
pub const FUNCTION_EXPRESSIONS: &str = "arrow_function function_expression generator_function";

pub const FUNCTION_DECLARATIONS: &str = "function_declaration generator_function_declaration";

impl Syntax for JavaScript {
    fn invocation<'a>(&self, node: SyntaxNode<'a>) -> Option<CallSyntax<'a>> {
        if !node.is("call_expression") {
            return None;
        }
        let function = node.field("function")?;
        let (receiver, name) = match function.kind() {
            "member_expression" => (function.field("object"), function.field("property")?),
            "identifier" => (None, function),
            _ => return None,
        };
        // A tagged template has a string in the place of the arguments.
        let arguments = node.field_of_kind("arguments", "arguments")?.children();
        Some(CallSyntax { receiver, name, arguments })
    }

    fn created_class<'a>(&self, expression: SyntaxNode<'a>) -> Option<SyntaxNode<'a>> {
        if expression.is("new_expression") { expression.field("constructor") } else { None }
    }

    fn constructor_chain(&self, node: SyntaxNode) -> Option<ConstructorChain> {
        (node.text_of("function") == "super").then_some(ConstructorChain::Parent)
    }

    fn defined_name<'a>(&self, statement: SyntaxNode<'a>) -> Option<&'a str> {
        match statement.kind() {
            "export_statement" if statement.field("value").is_some() => Some("default"),
            "export_statement" => self.defined_name(statement.field("declaration")?),
            "lexical_declaration" | "variable_declaration" => {
                Some(statement.first_child()?.text_of("name"))
            }
            // This is `exports.name = ..` or its like.
            "expression_statement" => {
                Some(last_name(statement.part("assignment_expression")?.text_of("left")))
            }
            _ => Some(statement.field("name")?.text()),
        }
    }

    fn is_only_read(&self, expression: SyntaxNode) -> bool {
        let expression = expression.with_parentheses();
        match expression.role() {
            ("unary_expression" | "template_substitution", _) | (_, "condition") => true,
            // The logical operators give one of their operands.
            ("binary_expression", _) => !among("|| && ??", expression.parent_text_of("operator")),
            ("assignment_expression", "right") => expression.parent_text_of("left").contains('.'),
            _ => false,
        }
    }

    fn is_accessed_into(&self, expression: SyntaxNode) -> bool {
        expression.field_name() == "object"
    }
}

/// The name of a member as a class or an object literal declares it. `None` if it is computed.
pub fn member_name(key: SyntaxNode) -> Option<String> {
    if key.is("computed_property_name") {
        return index_name(key.last_child()?);
    }
    Some(key.string_value().unwrap_or(key.text()).into())
}

/// The name of the member that an expression in square brackets selects, if it is a string or a
/// well-known symbol. A symbol keeps its brackets: `[Symbol.iterator]`.
pub fn index_name(index: SyntaxNode) -> Option<String> {
    if let Some(name) = index.string_value() {
        return Some(name.into());
    }
    (index.text_of("object") == "Symbol").then(|| format!("[{}]", index.text()))
}

/// Whether an expression is assigned to or deleted.
pub fn is_target(expression: SyntaxNode) -> bool {
    match expression.role() {
        ("assignment_expression" | "augmented_assignment_expression", "left")
        | ("for_in_statement" | "assignment_pattern", "left")
        | ("update_expression" | "array_pattern" | "rest_pattern", _)
        | ("pair_pattern", "value") => true,
        ("unary_expression", _) => expression.parent_text_of("operator") == "delete",
        _ => false,
    }
}
