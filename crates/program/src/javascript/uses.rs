//! Reads what JavaScript code does with its object.
//!
//! Every `this` in a member is taken for the object, even inside a nested `function`. Any use of
//! the object that is not recognised counts as passing it to other code.

use super::syntax::{index_name, is_target, member_name};
use super::{FRONTEND, JavaScript};
use crate::frontend::Syntax;
use crate::model::{BodySummary, CLASS, SELF, UseKind, UseReceiver};
use crate::names::among;
use crate::tree::SyntaxNode;

/// The name of the method that iteration calls.
pub const ITERATOR: &str = "[Symbol.iterator]";

const DEPENDS_ON_CLASS: &str = "depends on the class of the object";

/// Reads the source of a binding's call.
pub fn read_call(source: &str) -> Option<BodySummary> {
    let tree = FRONTEND.parse(source.to_owned())?;
    let mut body = BodySummary::default();
    visit(tree.root(), &mut body);
    Some(body)
}

/// Adds what the code of a node does to `body`.
pub fn visit(node: SyntaxNode, body: &mut BodySummary) {
    match node.kind() {
        "expression_statement" if is_rebinding(node) => {}
        // These come before the tests below, which go by text that a statement may share with its
        // expression.
        "program" | "expression_statement" => visit_children(node, body),
        _ if is_class_of_this(node) => match node.field_name() {
            "constructor" | "function" => body.creates = true,
            _ => body.mark_opaque(DEPENDS_ON_CLASS),
        },
        _ if is_this(node) => visit_this(node.with_parentheses(), body),
        "member_expression" | "subscript_expression" => visit_member(node, body),
        "identifier" if among("eval Function Reflect", node.text()) => {
            body.mark_opaque(format!("uses `{}`", node.text()));
        }
        // In these two, the value may be another object of the class.
        "identifier" if is_iterated(node) => {
            body.add_use(UseReceiver::Other, ITERATOR, UseKind::Call(None));
        }
        "shorthand_property_identifier_pattern" => {
            body.add_use(UseReceiver::Other, node.text(), UseKind::Share);
        }
        _ => visit_children(node, body),
    }
}

fn visit_children(node: SyntaxNode, body: &mut BodySummary) {
    for child in node.children() {
        visit(child, body);
    }
}

/// Whether a node is `this`, or a binding's `$self`.
fn is_this(node: SyntaxNode) -> bool {
    node.is("this") || (node.is("identifier") && node.text() == SELF)
}

/// Whether a node is `this.constructor`, `new.target`, or a binding's `$class`.
fn is_class_of_this(node: SyntaxNode) -> bool {
    node.text() == CLASS
        || node.text() == "new.target"
        || (node.text_of("property") == "constructor" && node.field("object").is_some_and(is_this))
}

/// Whether a statement is `this.m = this.m.bind(this)`, after which `m` is still the method.
fn is_rebinding(statement: SyntaxNode) -> bool {
    let Some(assignment) = statement.last_child() else { return false };
    assignment.text_of("right").strip_suffix(".bind(this)") == Some(assignment.text_of("left"))
}

/// Reads `object.name` or `object[index]`.
fn visit_member(node: SyntaxNode, body: &mut BodySummary) {
    let Some(object) = node.field("object") else { return };
    let receiver = if object.is("super") {
        UseReceiver::Super
    } else if is_this(object) || is_class_of_this(object) {
        UseReceiver::This
    } else {
        visit(object, body);
        UseReceiver::Other
    };

    let is_called = node.role() == ("call_expression", "function");
    let name = match node.field("index") {
        Some(index) => {
            visit(index, body);
            index_name(index)
        }
        None => Some(node.text_of("property").to_owned()),
    };
    let Some(name) = name else {
        // On another object, a computed name that is not called is most likely an array's index.
        if receiver != UseReceiver::Other || (is_called && object.is("identifier")) {
            body.mark_opaque("uses a member whose name is computed");
        }
        return;
    };

    let inspects_class = is_class_of_this(object) && among("name prototype", &name);
    if receiver == UseReceiver::This && (name == "__proto__" || inspects_class) {
        body.mark_opaque(DEPENDS_ON_CLASS);
    }
    if is_target(node) {
        body.add_use(receiver.clone(), &name, UseKind::Write);
        if node.parent_kind() == "assignment_expression" {
            return;
        }
    }
    let kind = if is_called {
        UseKind::Call(None)
    } else if JavaScript.is_only_read(node) {
        UseKind::Read
    } else {
        UseKind::Share
    };
    body.add_use(receiver, &name, kind);
}

/// Reads a use of the object itself as a value.
fn visit_this(node: SyntaxNode, body: &mut BodySummary) {
    let Some(parent) = node.parent() else { return };
    match node.role() {
        ("return_statement" | "expression_statement", _) => {}
        ("binary_expression", _) if among("=== !==", parent.text_of("operator")) => {}
        // In a static method, `this` is the class.
        ("new_expression", "constructor") => body.creates = true,
        ("variable_declarator", "value") => match parent.field_of_kind("name", "object_pattern") {
            Some(pattern) => visit_destructuring(pattern, body),
            None => body.mark_escape(),
        },
        _ if is_iterated(node) => body.add_use(UseReceiver::This, ITERATOR, UseKind::Call(None)),
        _ if function_given(node).is_some_and(binds_method_of_this) => {}
        _ => body.mark_escape(),
    }
}

/// Reads the pattern of `const { a, b } = this`.
fn visit_destructuring(pattern: SyntaxNode, body: &mut BodySummary) {
    for entry in pattern.children() {
        let key = entry.field("key").or(entry.field("left")).unwrap_or(entry);
        match member_name(key) {
            Some(name) if !entry.is("rest_pattern") => {
                body.add_use(UseReceiver::This, &name, UseKind::Share);
            }
            _ => body.mark_escape(),
        }
    }
}

/// The function that an expression is the first argument of.
fn function_given(expression: SyntaxNode) -> Option<SyntaxNode> {
    let list = expression.parent()?;
    if !list.is("arguments") || list.first_child() != Some(expression) {
        return None;
    }
    list.parent()?.field("function")
}

/// Whether a function is `this.method.bind`. The method is followed anyway, so handing the object
/// to it hides nothing.
fn binds_method_of_this(function: SyntaxNode) -> bool {
    let Some(method) = function.field("object") else { return false };
    function.text_of("property") == "bind"
        && method.field("object").is_some_and(is_this)
        && method.text_of("property") != "constructor"
}

/// Whether the language calls [`ITERATOR`] on an expression.
fn is_iterated(expression: SyntaxNode) -> bool {
    let Some(parent) = expression.parent() else { return false };
    match expression.role() {
        ("for_in_statement", "right") => {
            parent.text_of("operator") == "of" && !parent.has_part("await")
        }
        ("spread_element", _) => parent.parent_kind() != "object",
        ("yield_expression", _) => parent.has_part("*"),
        _ => function_given(expression).is_some_and(|function| function.text() == "Array.from"),
    }
}
