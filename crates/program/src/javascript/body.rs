//! What JavaScript code does with its object.
//!
//! Every `this` in a member is taken for the object, even inside a nested `function`. Any use of it that is not
//! recognised counts as passing it to other code.

use crate::forwarding::is_only_read;
use crate::model::{Access, Body, CLASS, Receiver, SELF};
use crate::tree::{Node, among};

pub const ITERATOR: &str = "[Symbol.iterator]";

pub fn call(root: Node) -> Body {
    let mut body = Body::default();
    visit(root, &mut body);
    body
}

pub fn is_function(node: Node) -> bool {
    among("arrow_function function_expression generator_function", node.kind())
}

/// The name of a member as it is declared, unless it is computed.
pub fn key(node: Node) -> Option<String> {
    match node.kind() {
        "computed_property_name" => index(node.children().pop()?),
        _ => Some(node.literal().unwrap_or(node.text()).into()),
    }
}

fn index(node: Node) -> Option<String> {
    node.literal()
        .map(Into::into)
        .or_else(|| (node.text_of("object") == "Symbol").then(|| format!("[{}]", node.text())))
}

/// Whether an expression is assigned to or deleted.
pub fn is_target(node: Node) -> bool {
    match node.role() {
        (
            "assignment_expression"
            | "augmented_assignment_expression"
            | "for_in_statement"
            | "assignment_pattern",
            "left",
        ) => true,
        ("update_expression" | "array_pattern" | "rest_pattern", _) | ("pair_pattern", "value") => {
            true
        }
        ("unary_expression", _) => {
            node.parent().is_some_and(|it| it.text_of("operator") == "delete")
        }
        _ => false,
    }
}

fn is_this(node: Node) -> bool {
    node.kind() == "this" || node.kind() == "identifier" && node.text() == SELF
}

fn is_class(node: Node) -> bool {
    node.text() == CLASS
        || node.text() == "new.target"
        || node.text_of("property") == "constructor" && node.field("object").is_some_and(is_this)
}

pub fn visit(node: Node, body: &mut Body) {
    match node.kind() {
        "expression_statement" if is_rebinding(node) => {}
        "program" | "expression_statement" => {
            node.children().into_iter().for_each(|child| visit(child, body))
        }
        _ if is_class(node) => match node.role() {
            (_, "constructor" | "function") => body.creates = true,
            _ => body.give_up("depends on the class of the object"),
        },
        _ if is_this(node) => itself(node.with_parentheses(), body),
        "member_expression" | "subscript_expression" => member(node, body),
        "identifier" if among("eval Function Reflect", node.text()) => {
            body.give_up(format!("uses `{}`", node.text()))
        }
        "identifier" if is_iterated(node) => {
            body.add(Receiver::Other, ITERATOR, Access::Call(None))
        }
        "shorthand_property_identifier_pattern" => {
            body.add(Receiver::Other, node.text(), Access::Share)
        }
        _ => node.children().into_iter().for_each(|child| visit(child, body)),
    }
}

/// `this.m = this.m.bind(this)`, after which `m` is still the method.
fn is_rebinding(statement: Node) -> bool {
    statement
        .children()
        .pop()
        .is_some_and(|it| it.text_of("right") == format!("{}.bind(this)", it.text_of("left")))
}

fn member(node: Node, body: &mut Body) {
    let Some(object) = node.field("object") else { return };
    let called = node.role() == ("call_expression", "function");
    let receiver = match object.kind() {
        "super" => Receiver::Super,
        _ if is_this(object) || is_class(object) => Receiver::This,
        _ => {
            visit(object, body);
            Receiver::Other
        }
    };
    node.field("index").into_iter().for_each(|index| visit(index, body));
    let Some(name) = node
        .field("property")
        .map(|it| it.text().to_owned())
        .or_else(|| index(node.field("index")?))
    else {
        if receiver != Receiver::Other || called && object.kind() == "identifier" {
            body.give_up("uses a member whose name is computed");
        }
        return;
    };
    if receiver == Receiver::This
        && (name == "__proto__" || is_class(object) && among("name prototype", &name))
    {
        body.give_up("depends on the class of the object");
    }
    if is_target(node) {
        body.add(receiver.clone(), &name, Access::Write);
        if node.role().0 == "assignment_expression" {
            return;
        }
    }
    let read = if is_only_read(node) { Access::Read } else { Access::Share };
    body.add(receiver, &name, if called { Access::Call(None) } else { read });
}

/// The function that an expression is the first argument of.
fn callee(node: Node) -> Option<Node> {
    node.parent()
        .filter(|it| it.kind() == "arguments" && it.children()[0] == node)?
        .parent()?
        .field("function")
}

fn is_iterated(node: Node) -> bool {
    let Some(parent) = node.parent() else { return false };
    match node.role() {
        ("for_in_statement", "right") => {
            parent.text_of("operator") == "of" && parent.part("await").is_none()
        }
        ("spread_element", _) => parent.role().0 != "object",
        ("yield_expression", _) => parent.part("*").is_some(),
        _ => callee(node).is_some_and(|it| it.text() == "Array.from"),
    }
}

fn itself(node: Node, body: &mut Body) {
    let Some(parent) = node.parent() else { return };
    let binds_own = |callee: Node| {
        let own = |it: Node| {
            it.field("object").is_some_and(is_this) && it.text_of("property") != "constructor"
        };
        callee.text_of("property") == "bind" && callee.field("object").is_some_and(own)
    };
    let pattern = parent.field("name").filter(|it| it.kind() == "object_pattern");
    match node.role() {
        ("return_statement" | "expression_statement", _) => {}
        ("binary_expression", _) if among("=== !==", parent.text_of("operator")) => {}
        ("new_expression", "constructor") => body.creates = true,
        ("variable_declarator", "value") if pattern.is_some() => {
            for entry in pattern.into_iter().flat_map(Node::children) {
                match key(entry.field("key").or(entry.field("left")).unwrap_or(entry)) {
                    Some(name) if entry.kind() != "rest_pattern" => {
                        body.add(Receiver::This, &name, Access::Share)
                    }
                    _ => body.escape(),
                }
            }
        }
        _ if is_iterated(node) => body.add(Receiver::This, ITERATOR, Access::Call(None)),
        _ if callee(node).is_some_and(binds_own) => {}
        _ => body.escape(),
    }
}
