//! Decides whether a constructor passes its own parameters on unchanged.
//!
//! Blind spot: a mutable argument that a helper changes after the inherited constructor has kept it.

use crate::model::{Forwarding, Parameter, Receiver};
use crate::tree::Node;

/// `statements` are the constructor's, of which the one at `index` is the call with these `arguments`.
pub fn read(
    parameters: &[Parameter],
    statements: &[Node],
    index: usize,
    to: Receiver,
    arguments: &[Node],
) -> Forwarding {
    let Some(passed) = parameters.get(..arguments.len()) else { return Forwarding::Other };
    let mut keywords = Vec::new();
    for (position, (argument, parameter)) in arguments.iter().zip(passed).enumerate() {
        let mut text = argument.text();
        if argument.kind() == "keyword_argument" {
            keywords.push((position, argument.text_of("name").to_owned()));
            text = argument.text_of("value");
        }
        if text.trim_start_matches(['*', '.']) != parameter.name {
            return Forwarding::Other;
        }
    }
    for (position, statement) in
        statements.iter().enumerate().filter(|(position, _)| *position != index)
    {
        let is_passed = |node: Node| {
            node.kind() == "identifier" && passed.iter().any(|p| p.name == node.text())
        };
        let interferes = |node: Node| {
            if position < index {
                node.kind() == "return_statement" || is_passed(node) && !is_only_read(node)
            } else {
                is_passed(node)
                    && matches!(node.role(), (_, "object" | "array") | ("subscript", "value"))
            }
        };
        if statement.descendants().into_iter().any(interferes) {
            return Forwarding::Other;
        }
    }
    Forwarding::Parameters { to, count: arguments.len(), keywords, does_more: statements.len() > 1 }
}

/// Whether an expression is only computed with or stored in a field, so that its value is not changed in place.
pub fn is_only_read(node: Node) -> bool {
    let node = node.with_parentheses();
    match node.role() {
        ("binary_operator" | "comparison_operator" | "not_operator" | "unary_operator", _) => true,
        ("unary_expression" | "interpolation" | "template_substitution", _) | (_, "condition") => {
            true
        }
        ("binary_expression", _) => {
            node.parent().is_some_and(|it| !matches!(it.text_of("operator"), "||" | "&&" | "??"))
        }
        ("assignment" | "assignment_expression", "right") => {
            node.parent().is_some_and(|it| it.text_of("left").contains('.'))
        }
        _ => false,
    }
}
