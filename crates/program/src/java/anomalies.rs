//! What the search for anomalies of inheritance needs to know about Java.

use super::Java;
use super::syntax::{PRIMITIVE_TYPES, is_literal, store_to};
use crate::anomalies::AnomalyRules;
use crate::flow::FlowRules;
use crate::hierarchy::FieldRef;
use crate::names::last_name;
use crate::tree::SyntaxNode;

impl AnomalyRules for Java {
    fn spell_creation(&self, class: &str, arguments: &str) -> String {
        format!("new {class}({arguments})")
    }

    fn is_assigned(&self, expression: SyntaxNode) -> bool {
        store_to(expression).is_some()
    }

    fn is_literal(&self, expression: SyntaxNode) -> bool {
        is_literal(expression)
    }

    fn is_immutable(&self, field: FieldRef) -> bool {
        let written = field.variable().type_node();
        written.is_some_and(|written| written.is(PRIMITIVE_TYPES) || written.text() == "String")
    }

    /// The compiler copies a constant to where it is used.
    fn has_value_before_construction(&self, field: FieldRef) -> bool {
        self.is_inlined(field) || (field.is_final && field.value().is_some_and(is_literal))
    }

    /// Recognises a comparison of the field with `null`.
    fn guards_against_unset(&self, node: SyntaxNode, field_name: &str) -> bool {
        if !node.is("binary_expression") {
            return false;
        }
        let operands = node.children();
        operands.iter().any(|operand| last_name(operand.text()) == field_name)
            && operands.iter().any(|operand| operand.is("null_literal"))
    }
}
