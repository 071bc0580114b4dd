//! Which mutation operators apply to JavaScript, and where.
//!
//! They are those of Python, with `undefined` for `None`, apart from SMV and EOC. A value that is
//! stored on the class cannot be read through an object, and there is no equality of contents to
//! exchange `===` with. EOA only leaves copies out, since no type says how to make a copy.

use super::JavaScript;
use super::syntax::{FUNCTION_DECLARATIONS, FUNCTION_EXPRESSIONS};
use crate::frontend::Syntax;
use crate::hierarchy::{ClassRef, MethodRef};
use crate::mutants::fields::FieldMention;
use crate::mutants::statements::Exchange;
use crate::mutants::{
    MutationRules, Mutator, calls, copies, creation, fields, inheritance, statements,
};
use crate::names::{among, split_first};
use crate::tree::SyntaxNode;

/// The exchanges of the symbols that only JavaScript has.
const EXCHANGES: &[Exchange] = &[("===", "ROR", &["!=="]), ("!==", "ROR", &["==="])];

/// The built-in functions and classes that copy their only argument.
const COPYING_FUNCTIONS: &str = "structuredClone Array.from Map Set";

impl MutationRules for JavaScript {
    fn mutate_class<'h>(&self, mutator: &mut Mutator<'h>, class: ClassRef<'h>) {
        for field in class.fields() {
            if inheritance::hides_inherited_field(field) {
                mutator.delete("HVD", field.node());
            }
            if let Some(value) = field.value() {
                clear_initial_value(mutator, value);
            }
        }
    }

    fn mutate_method<'h>(&self, mutator: &mut Mutator<'h>, method: MethodRef<'h>) {
        let is_method_of_object = among(mutator.frontend.objects.universal_members, method.name());
        inheritance::delete_override(mutator, method, is_method_of_object);
        inheritance::move_upward_call(mutator, method);
        inheritance::rename_overridden(mutator, method, inheritance::text_before_name);
        fields::delete_only_constructor(mutator, method, "super() super();");
    }

    fn mutate_in_method<'h>(
        &self,
        mutator: &mut Mutator<'h>,
        method: MethodRef<'h>,
        node: SyntaxNode<'h>,
    ) {
        match node.kind() {
            "member_expression" => {
                inheritance::remove_super(mutator, method, node, "property");
                mutate_field_mention(mutator, method, node);
            }
            "call_expression" => {
                // A constructor that does not call `super` only throws, so PCD drops the arguments.
                if self.constructor_chain(node).is_some()
                    && let Some(arguments) = node.field("arguments")
                {
                    mutator.replace("PCD", arguments, "()");
                }
                calls::mutate_call(mutator, method, node);
            }
            "new_expression" => {
                creation::create_relative(mutator, method, node);
                calls::mutate_call(mutator, method, node);
            }
            "assignment_expression" => leave_out_copy(mutator, method, node.field("right")),
            "variable_declarator" => leave_out_copy(mutator, method, node.field("value")),
            "return_statement" => leave_out_copy(mutator, method, node.first_child()),
            _ => {}
        }
    }

    fn mutate_node(&self, mutator: &mut Mutator, node: SyntaxNode) {
        // The grammar gives `for (;;)` an empty statement as its condition.
        let needs_no_negation = |condition: SyntaxNode| {
            condition.is("empty_statement")
                || among("< <= > >= == != === !== !", condition.text_of("operator"))
        };
        statements::negate_condition(mutator, node, "!", needs_no_negation);

        match node.kind() {
            "binary_expression" | "update_expression" => {
                statements::exchange_symbols(mutator, node, EXCHANGES);
            }
            "augmented_assignment_expression" => {
                statements::exchange_compound_symbol(mutator, node, &[]);
            }
            "unary_expression" => statements::drop_unary_symbol(mutator, node),
            "call_expression" => statements::exchange_min_and_max(mutator, node),
            "number" => statements::change_number(mutator, node),
            "true" | "false" => {
                mutator.replace("CON", node, if node.is("true") { "false" } else { "true" });
            }
            "string" if among("== != === !==", node.parent_text_of("operator")) => {
                statements::change_string(mutator, node, "binary_expression");
            }
            "string" => {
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
            "import_statement" | "decorator" | "template_substitution" => true,
            "expression_statement" => node.first_child().is_some_and(is_inert_expression),
            // This block runs only when the file is a script.
            "if_statement" => node.text_of("condition") == "(require.main === module)",
            _ => false,
        }
    }

    /// An empty statement fits everywhere. In code without semicolons, it also keeps the lines
    /// around it from running together.
    fn placeholder(&self, _: SyntaxNode) -> &'static str {
        ";"
    }

    fn inline_separator(&self) -> &'static str {
        "; "
    }
}

/// Whether an expression that is a whole statement is a directive such as `"use strict"`, an
/// assertion, or a call of a logger.
fn is_inert_expression(expression: SyntaxNode) -> bool {
    let (callee_root, _) = split_first(expression.text_of("function"));
    expression.is("string")
        || among("console assert", callee_root)
        || statements::is_logging(&JavaScript, expression)
}

/// VID: makes a field start as `undefined`.
fn clear_initial_value(mutator: &mut Mutator, value: SyntaxNode) {
    // `undefined` would pass for `false` or `null` almost anywhere.
    if !value.is("false null") {
        mutator.replace("VID", value, "undefined");
    }
}

/// Applies TKD and VID, if a node is a field of the method's object.
fn mutate_field_mention<'h>(mutator: &mut Mutator, method: MethodRef<'h>, node: SyntaxNode<'h>) {
    let Some(mention) = FieldMention::of(method, node) else { return };
    mention.take_for_local(mutator);
    if let Some(value) = mention.initial_value() {
        clear_initial_value(mutator, value);
    }
}

/// EOA: puts the original in the place of a value that is a copy of it.
fn leave_out_copy<'h>(mutator: &mut Mutator, method: MethodRef<'h>, value: Option<SyntaxNode<'h>>) {
    let Some(value) = value else { return };
    if let Some(original) = copied_by_idiom(value).or_else(|| copies::copied_by_call(method, value))
    {
        mutator.replace("EOA", value, original.text());
    }
}

/// The variable or member `x`, if an expression is `[...x]`, `{...x}`, `x.slice()`, or a call of
/// one of the [`COPYING_FUNCTIONS`] on it.
fn copied_by_idiom(expression: SyntaxNode) -> Option<SyntaxNode> {
    let original = if expression.is("array object") {
        let [only_entry] = expression.children()[..] else { return None };
        if !only_entry.is("spread_element") {
            return None;
        }
        only_entry.first_child()?
    } else {
        let callee = expression.field("function").or(expression.field("constructor"))?;
        match expression.children_of("arguments")[..] {
            [] if callee.text_of("property") == "slice" => callee.field("object")?,
            [argument] if among(COPYING_FUNCTIONS, callee.text()) => argument,
            _ => return None,
        }
    };
    original.is("identifier member_expression").then_some(original)
}

/// RET: makes a result `undefined`.
fn change_result(mutator: &mut Mutator, value: SyntaxNode) {
    if !value.is("true false null undefined") {
        // `return[x]` must not become `returnundefined`.
        let gap = if value.text_before().ends_with(char::is_alphabetic) { " " } else { "" };
        mutator.replace("RET", value, format!("{gap}undefined"));
    }
}

/// SDL: deletes a statement of a function or a class, other than a call of `super(..)`.
fn delete_statement(mutator: &mut Mutator, statement: SyntaxNode) {
    let calls_super =
        statement.first_child().is_some_and(|call| JavaScript.constructor_chain(call).is_some());
    let is_function = |node: SyntaxNode| {
        node.is("method_definition class_body")
            || node.is(FUNCTION_DECLARATIONS)
            || node.is(FUNCTION_EXPRESSIONS)
    };
    if !calls_super && statement.upwards().any(is_function) {
        mutator.delete("SDL", statement);
    }
}
