//! Which mutation operators apply to Java, and where. `docs/structure.md` describes each.
//!
//! The modules here have the operators that only Java has, or that it spells differently.

mod declarations;
mod objects;
mod overloads;
mod types;

use super::Java;
use super::syntax::has_modifier;
use crate::frontend::{ConstructorChain, Syntax};
use crate::hierarchy::{ClassRef, MethodRef, VariableRef};
use crate::mutants::fields::FieldMention;
use crate::mutants::{MutationRules, Mutator, calls, creation, fields, inheritance, statements};
use crate::names::{among, words};
use crate::tree::SyntaxNode;

/// The kinds of node that have no bearing on behaviour, or that must stay constant.
const INERT_KINDS: &str =
    "annotation marker_annotation assert_statement import_declaration switch_label";

impl MutationRules for Java {
    fn mutate_class<'h>(&self, mutator: &mut Mutator<'h>, class: ClassRef<'h>) {
        for field in class.fields().filter(|&field| inheritance::hides_inherited_field(field)) {
            declarations::delete_hiding_field(mutator, field);
        }
        declarations::insert_hiding_fields(mutator, class);
        for field in class.fields() {
            declarations::change_access(mutator, class, field.node(), field.name());
            declarations::toggle_static(mutator, field);
            declarations::delete_initial_value(mutator, field);
        }
    }

    fn mutate_method<'h>(&self, mutator: &mut Mutator<'h>, method: MethodRef<'h>) {
        let Some(class) = method.class else { return };
        inheritance::delete_override(mutator, method, is_marked_as_override(method));
        inheritance::move_upward_call(mutator, method);
        inheritance::rename_overridden(mutator, method, private_head);
        if !has_modifier(method.node(), "abstract") {
            declarations::change_access(mutator, class, method.node(), method.name());
        }
        fields::delete_only_constructor(mutator, method, "super();");
        types::change_declared_types(mutator, class, method);
        overloads::mutate(mutator, class, method);
    }

    fn mutate_in_method<'h>(
        &self,
        mutator: &mut Mutator<'h>,
        method: MethodRef<'h>,
        node: SyntaxNode<'h>,
    ) {
        match node.kind() {
            "explicit_constructor_invocation" => {
                // Without arguments, Java would only put the same call back.
                let calls_parent = self.constructor_chain(node) == Some(ConstructorChain::Parent);
                if calls_parent && !node.children_of("arguments").is_empty() {
                    mutator.delete("PCD", node);
                }
                calls::mutate_call(mutator, method, node);
            }
            "field_access" => mutate_field_access(mutator, method, node),
            "method_invocation" => {
                inheritance::remove_super(mutator, method, node, "name");
                calls::mutate_call(mutator, method, node);
                objects::compare_by_identity(mutator, method, node);
            }
            "object_creation_expression" => {
                creation::create_relative(mutator, method, node);
                calls::mutate_call(mutator, method, node);
            }
            "binary_expression" => objects::compare_by_equality(mutator, method, node),
            "assignment_expression" | "variable_declarator" => {
                let target = node.field("left").or(node.field("name"));
                let value = node.field("right").or(node.field("value"));
                if let (Some(target), Some(value)) = (target, value) {
                    types::assign_another_variable(mutator, method, target, value);
                    objects::leave_out_copy(mutator, method, value);
                    objects::take_copy(mutator, method, value);
                }
            }
            "return_statement" => {
                if let Some(value) = node.first_child() {
                    objects::leave_out_copy(mutator, method, value);
                }
            }
            _ => {}
        }
    }

    fn mutate_node(&self, mutator: &mut Mutator, node: SyntaxNode) {
        // The grammar calls the value of a `switch` its condition.
        if !node.is("switch_expression") {
            let is_negated_elsewhere =
                |condition: SyntaxNode| among("< <= > >= == != !", condition.text_of("operator"));
            statements::negate_condition(mutator, node, "!", is_negated_elsewhere);
        }

        match node.kind() {
            "binary_expression" | "update_expression" => {
                statements::exchange_symbols(mutator, node, &[]);
            }
            "assignment_expression" => statements::exchange_compound_symbol(mutator, node, &[]),
            "unary_expression" => statements::drop_unary_symbol(mutator, node),
            "method_invocation" => statements::exchange_min_and_max(mutator, node),
            "decimal_integer_literal" | "decimal_floating_point_literal" => {
                statements::change_number(mutator, node);
            }
            "true" | "false" => {
                mutator.replace("CON", node, if node.is("true") { "false" } else { "true" });
            }
            "string_literal" => {
                let parents = "return_statement assignment_expression variable_declarator";
                statements::change_string(mutator, node, parents);
            }
            "return_statement" => match node.first_child() {
                Some(value) => change_result(mutator, value),
                None => delete_statement(mutator, node),
            },
            "expression_statement"
            | "throw_statement"
            | "break_statement"
            | "continue_statement" => delete_statement(mutator, node),
            _ => {}
        }
    }

    fn is_inert(&self, node: SyntaxNode) -> bool {
        match node.kind() {
            "expression_statement" => {
                node.first_child().is_some_and(|call| statements::is_logging(self, call))
            }
            "variable_declarator" => node.text_of("name") == "serialVersionUID",
            kind => among(INERT_KINDS, kind),
        }
    }

    /// The branch of an `if` or the body of a loop must stay a statement.
    fn placeholder(&self, deleted: SyntaxNode) -> &'static str {
        let parent_kind = deleted.parent_kind();
        if parent_kind == "block" || parent_kind.contains("_body") { "" } else { "{}" }
    }

    fn inline_separator(&self) -> &'static str {
        " "
    }

    fn is_integer(&self, variable: VariableRef) -> bool {
        variable.type_node().is_some_and(|declared| declared.is("integral_type"))
    }
}

/// Whether a method has `@Override`, or the name of a method of `Object`.
fn is_marked_as_override(method: MethodRef) -> bool {
    let modifiers = method.node().part("modifiers").map_or("", SyntaxNode::text);
    words(modifiers).any(|word| word == "Override")
        || among("equals hashCode toString", method.name())
}

/// The text before the name of a method, with `private` in the place of its modifiers.
fn private_head(method: MethodRef) -> String {
    let start = method.node().part("modifiers").map_or(method.span.start, SyntaxNode::end);
    format!("private {}", method.name_node().text_before()[start..].trim_start())
}

/// Applies SKR to `super.name` if the class has a field of that name too, and TKD to `this.name`.
fn mutate_field_access<'h>(mutator: &mut Mutator, method: MethodRef<'h>, node: SyntaxNode<'h>) {
    if let Some(object) = node.field_of_kind("object", "super")
        && let Some(class) = method.class
        && class.declared_field(node.text_of("field")).is_some()
    {
        mutator.replace("SKR", object, "this");
    }
    if let Some(mention) = FieldMention::of(method, node) {
        mention.take_for_local(mutator);
    }
}

/// RET: puts another value of the method's type in the place of a result.
fn change_result(mutator: &mut Mutator, value: SyntaxNode) {
    if value.is("true false null_literal") {
        return;
    }
    // A lambda has no written type to go by.
    let function =
        value.upwards().skip(1).find(|outer| outer.is("method_declaration lambda_expression"));
    let Some(result_type) = function.and_then(|function| function.field("type")) else { return };

    let replacement = match result_type.kind() {
        // Other operators already negate such an expression, or its parts.
        "boolean_type" if value.is("binary_expression unary_expression") => "true".to_owned(),
        "boolean_type" => format!("!({})", value.text()),
        "integral_type" | "floating_point_type" => "0".to_owned(),
        _ => "null".to_owned(),
    };
    mutator.replace("RET", value, replacement);
}

/// SDL: deletes a statement of a class or an enum.
fn delete_statement(mutator: &mut Mutator, statement: SyntaxNode) {
    if statement.upwards().any(|enclosing| enclosing.is("class_body enum_body")) {
        mutator.delete("SDL", statement);
    }
}
