//! Which mutation operators apply to Python, and where. `docs/structure.md` describes each.

use super::Python;
use super::syntax::{is_main_block, is_special};
use crate::hierarchy::{ClassRef, MethodRef};
use crate::mutants::fields::FieldMention;
use crate::mutants::statements::Exchange;
use crate::mutants::{
    MutationRules, Mutator, calls, copies, creation, fields, inheritance, statements,
};
use crate::names::{among, bare_type, last_name};
use crate::tree::SyntaxNode;

/// The kinds of node that have no bearing on behaviour, or only on the words of a message.
const INERT_KINDS: &str = "type decorator assert_statement import_statement import_from_statement \
    type_alias_statement case_pattern interpolation";

/// The exchanges of the symbols that only Python has.
const EXCHANGES: &[Exchange] = &[
    ("//", "AOR", &["*"]),
    ("in", "ROR", &["not in"]),
    ("not in", "ROR", &["in"]),
    ("is", "ROR", &["is not"]),
    ("is not", "ROR", &["is"]),
    ("and", "LCR", &["or"]),
    ("or", "LCR", &["and"]),
];

impl MutationRules for Python {
    fn mutate_class<'h>(&self, mutator: &mut Mutator<'h>, class: ClassRef<'h>) {
        for field in class.fields() {
            let is_ordinary = field.is_static && !field.name().starts_with("__");
            if is_ordinary && inheritance::hides_inherited_field(field) {
                mutator.delete("HVD", field.node());
            }
            if !field.name().ends_with("__")
                && let Some(value) = field.value()
            {
                clear_initial_value(mutator, value);
            }
        }
    }

    fn mutate_method<'h>(&self, mutator: &mut Mutator<'h>, method: MethodRef<'h>) {
        let is_marked_as_override = false;
        inheritance::delete_override(mutator, method, is_marked_as_override);
        inheritance::move_upward_call(mutator, method);
        inheritance::rename_overridden(mutator, method, inheritance::text_before_name);
        fields::delete_only_constructor(mutator, method, "pass");
    }

    fn mutate_in_method<'h>(
        &self,
        mutator: &mut Mutator<'h>,
        method: MethodRef<'h>,
        node: SyntaxNode<'h>,
    ) {
        match node.kind() {
            "expression_statement"
                if method.is_constructor() && inheritance::is_upward_call(method, node) =>
            {
                mutator.delete("PCD", node);
            }
            "attribute" => {
                inheritance::remove_super(mutator, method, node, "attribute");
                mutate_field_mention(mutator, method, node);
            }
            "call" => {
                creation::create_relative(mutator, method, node);
                calls::mutate_call(mutator, method, node);
            }
            "comparison_operator" => exchange_equality_and_identity(mutator, method, node),
            "assignment" | "return_statement" => exchange_copy_and_reference(mutator, method, node),
            _ => {}
        }
    }

    fn mutate_node(&self, mutator: &mut Mutator, node: SyntaxNode) {
        let is_negated_elsewhere =
            |condition: SyntaxNode| condition.is("comparison_operator not_operator");
        statements::negate_condition(mutator, node, "not ", is_negated_elsewhere);

        match node.kind() {
            "binary_operator" | "boolean_operator" | "comparison_operator" => {
                statements::exchange_symbols(mutator, node, EXCHANGES);
            }
            "augmented_assignment" => {
                statements::exchange_compound_symbol(mutator, node, EXCHANGES)
            }
            "unary_operator" => statements::drop_unary_symbol(mutator, node),
            "not_operator" => {
                mutator.replace("NEG", node, node.text_of("argument"));
            }
            "call" => statements::exchange_min_and_max(mutator, node),
            "integer" | "float" => statements::change_number(mutator, node),
            "true" | "false" => {
                mutator.replace("CON", node, if node.is("true") { "False" } else { "True" });
            }
            "string" => {
                let parents = "return_statement assignment comparison_operator";
                statements::change_string(mutator, node, parents);
            }
            "return_statement" => match node.first_child() {
                Some(value) => change_result(mutator, value),
                None => delete_statement(mutator, node),
            },
            "expression_statement"
            | "raise_statement"
            | "delete_statement"
            | "break_statement"
            | "continue_statement" => delete_statement(mutator, node),
            _ => {}
        }
    }

    fn is_inert(&self, node: SyntaxNode) -> bool {
        match node.kind() {
            "expression_statement" => node.first_child().is_some_and(is_inert_expression),
            "assignment" => is_annotation(node),
            kind => {
                among(INERT_KINDS, kind)
                    || is_main_block(node)
                    || last_name(node.text_of("condition")) == "TYPE_CHECKING"
            }
        }
    }

    fn placeholder(&self, _: SyntaxNode) -> &'static str {
        "pass"
    }

    fn inline_separator(&self) -> &'static str {
        "; "
    }
}

/// Whether an expression that is a whole statement is a docstring, `...`, a mere annotation, a call
/// of a logger, or an assignment to a name such as `__all__`.
fn is_inert_expression(expression: SyntaxNode) -> bool {
    expression.is("string concatenated_string ellipsis")
        || is_annotation(expression)
        || statements::is_logging(&Python, expression)
        || is_special(expression.text_of("left"))
}

/// Whether a node is `name: Type`, which the grammar takes for an assignment with no value.
fn is_annotation(node: SyntaxNode) -> bool {
    node.is("assignment") && node.field("right").is_none()
}

/// VID: makes an attribute start as `None`.
fn clear_initial_value(mutator: &mut Mutator, value: SyntaxNode) {
    // `None` would pass for `False` almost anywhere.
    if !value.is("false") {
        mutator.replace("VID", value, "None");
    }
}

/// Applies TKD, VID and SMV, if a node is an attribute of the method's object.
fn mutate_field_mention<'h>(mutator: &mut Mutator, method: MethodRef<'h>, node: SyntaxNode<'h>) {
    let Some(mention) = FieldMention::of(method, node) else { return };
    mention.take_for_local(mutator);

    let Some(value) = mention.initial_value() else { return };
    clear_initial_value(mutator, value);
    // Objects that share a constant cannot affect each other through it.
    if !value.is("true false none integer float string unary_operator") {
        mutator.replace("SMV", node, format!("type({}).{}", method.self_name(), mention.name));
    }
}

/// EOC: exchanges `==` and `is`, if an operand is known to be an object that may equal another.
fn exchange_equality_and_identity<'h>(
    mutator: &mut Mutator,
    method: MethodRef<'h>,
    comparison: SyntaxNode<'h>,
) {
    let [left, symbol, right] = comparison.parts()[..] else { return };
    // A word needs spaces around it, which a symbol may not have had.
    let replacement = match symbol.kind() {
        "==" => " is ",
        "!=" => " is not ",
        "is" => "==",
        "is not" => "!=",
        _ => return,
    };
    if !copies::is_exempt_comparison(method, [left, right], "none true false")
        && (may_equal_another(method, left) || may_equal_another(method, right))
    {
        mutator.replace("EOC", symbol, replacement);
    }
}

fn may_equal_another<'h>(method: MethodRef<'h>, operand: SyntaxNode<'h>) -> bool {
    let Some(variable) = method.variable(operand) else {
        return operand.text() == method.self_name();
    };
    if let Some(class) = method.class_of(variable) {
        let mut methods = class.lineage().methods();
        return methods.any(|candidate| among(copies::EQUALITY_METHODS, candidate.name()));
    }
    variable.type_text().is_some_and(|written| among("list dict set tuple", bare_type(written)))
}

/// EOA: makes an assignment or a `return` leave out a copy, or makes an assignment take a copy.
fn exchange_copy_and_reference<'h>(
    mutator: &mut Mutator,
    method: MethodRef<'h>,
    node: SyntaxNode<'h>,
) {
    let is_assignment = node.is("assignment");
    let value = if is_assignment { node.field("right") } else { node.first_child() };
    let Some(value) = value else { return };

    let is_full_slice = value.is("subscript") && value.text_of("subscript") == ":";
    let original =
        if is_full_slice { value.field("value") } else { copies::copied_by_call(method, value) };
    if let Some(original) = original {
        mutator.replace("EOA", value, original.text());
    } else if is_assignment && has_copy_method(method, value) {
        mutator.replace("EOA", value, format!("{}.copy()", value.text()));
    }
}

fn has_copy_method<'h>(method: MethodRef<'h>, value: SyntaxNode<'h>) -> bool {
    let Some(variable) = method.variable(value) else { return false };
    let Some(written) = copies::written_type(method, variable) else { return false };
    // In lower case, `List` and `Dict` of `typing` are the names of the containers.
    let container = last_name(bare_type(written)).to_lowercase();
    among(copies::CONTAINERS, &container) || copies::has_method(method, variable, "copy")
}

/// RET: makes a result `None`.
fn change_result(mutator: &mut Mutator, value: SyntaxNode) {
    if !value.is("true false none") && value.text() != "NotImplemented" {
        mutator.replace("RET", value, "None");
    }
}

/// SDL: deletes a statement of a function.
fn delete_statement(mutator: &mut Mutator, statement: SyntaxNode) {
    // Without its value, a local variable would only be undefined.
    let sets_local = statement.first_child().is_some_and(|inner| {
        inner.is("assignment") && inner.field_of_kind("left", "attribute subscript").is_none()
    });
    if !sets_local && statement.upwards().any(|enclosing| enclosing.is("function_definition")) {
        mutator.delete("SDL", statement);
    }
}
