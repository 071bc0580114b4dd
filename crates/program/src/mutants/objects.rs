//! The operators that confuse an object with its contents: EOA and EOC.

use super::Maker;
use crate::outline::{Invocation, Method, Outline, bare, created};
use crate::tree::{Node, among, last_name};

const COLLECTIONS: &str = "list dict set bytearray deque ArrayList LinkedList ArrayDeque HashSet LinkedHashSet TreeSet HashMap LinkedHashMap TreeMap";

/// What an expression makes a copy of.
fn original<'a>(outline: &Outline, method: &Method, value: Node<'a>) -> Option<Node<'a>> {
    let (call, arguments) = (Invocation::of(value), value.children_of("arguments"));
    let name = call
        .as_ref()
        .map(|it| it.name.text())
        .or(created(value).map(|it| last_name(bare(it))))
        .unwrap_or_default();
    match arguments[..] {
        _ if value.kind() == "cast_expression" => original(outline, method, value.field("value")?),
        _ if value.kind() == "subscript" && value.text_of("subscript") == ":" => {
            value.field("value")
        }
        [] if among("clone copy", name) => call?.receiver.filter(|it| it.kind() != "super"),
        [only] if among(COLLECTIONS, name) || among("copy deepcopy copyOf", name) => {
            let is_number = outline
                .variable(method, only)
                .and_then(|it| it.declared)
                .is_some_and(|it| it.kind() == "integral_type");
            (among("identifier attribute field_access", only.kind()) && !is_number).then_some(only)
        }
        _ => None,
    }
}

/// Source for a copy of a variable's value, if its type has a way to make one.
fn copy(outline: &Outline, method: &Method, value: Node) -> Option<String> {
    let (variable, text) = (outline.variable(method, value)?, value.text());
    let has = |name| {
        outline.class_of(method, variable).is_some_and(|class| {
            !outline.callees(&outline.classes[class].lineage, name, 0).is_empty()
        })
    };
    let written = variable.declared.map(Node::text).or(variable.value.and_then(created))?;
    let name = last_name(bare(written));
    Some(match name {
        _ if !outline.is_java() => (has("copy") || among(COLLECTIONS, &name.to_lowercase()))
            .then(|| format!("{text}.copy()"))?,
        "List" | "Collection" => format!("new java.util.ArrayList<>({text})"),
        "Set" | "Map" => format!("new java.util.LinkedHash{name}<>({text})"),
        _ if has("clone") || written.ends_with("[]") || among(COLLECTIONS, name) => {
            format!("({written}) {text}.clone()")
        }
        _ => return None,
    })
}

/// Is it known to be an object that may equal another?
fn is_object(outline: &Outline, method: &Method, node: Node) -> bool {
    let Some(variable) = outline.variable(method, node) else { return node.text() == method.this };
    match outline.class_of(method, variable) {
        Some(class) => {
            outline.classes[class]
                .lineage
                .iter()
                .flat_map(|&it| outline.methods_of(it))
                .any(|(_, it)| among("equals __eq__", it.name))
                || (outline.is_java() && outline.classes[class].node.kind() != "enum_declaration")
        }
        None => variable.declared.is_some_and(|it| {
            among("type_identifier generic_type", it.kind())
                || among("list dict set tuple", bare(it.text()))
        }),
    }
}

fn compare_otherwise(maker: &mut Maker, method: &Method, node: Node) -> Option<()> {
    let outline = maker.outline;
    if let Some(call) = Invocation::of(node)
        .filter(|it| outline.is_java() && it.name.text() == "equals" && !it.is_on_super())
    {
        let (left, right) = match call.arguments[..] {
            [right] => (call.receiver.map_or("this", Node::text), right),
            [left, right] => (left.text(), right),
            _ => return None,
        };
        maker.replace("EOC", node, format!("((Object) ({left}) == ({}))", right.text()));
    }
    let [left, sign, right] = node.parts()[..] else { return None };
    let objects = [left, right].into_iter().filter(|&it| is_object(outline, method, it)).count();
    // Inside `equals`, the change would only make it call itself.
    if among("equals __eq__", method.name)
        && [left, right].iter().any(|it| it.text() == method.this)
        || [left, right].iter().any(|it| among("none null_literal true false", it.kind()))
    {
        return None;
    }
    match (node.kind(), sign.kind()) {
        ("binary_expression", "==" | "!=") if objects == 2 => {
            let not = if sign.kind() == "==" { "" } else { "!" };
            maker.replace(
                "EOC",
                node,
                format!("{not}java.util.Objects.equals({}, {})", left.text(), right.text()),
            )
        }
        ("comparison_operator", "==") if objects > 0 => maker.replace("EOC", sign, " is "),
        ("comparison_operator", "!=") if objects > 0 => maker.replace("EOC", sign, " is not "),
        ("comparison_operator", "is") if objects > 0 => maker.replace("EOC", sign, "=="),
        ("comparison_operator", "is not") if objects > 0 => maker.replace("EOC", sign, "!="),
        _ => return None,
    };
    Some(())
}

pub fn visit(maker: &mut Maker, method: &Method, node: Node) {
    compare_otherwise(maker, method, node);
    let value = match node.kind() {
        "assignment" | "assignment_expression" => node.field("right"),
        "variable_declarator" => node.field("value"),
        "return_statement" => node.children().first().copied(),
        _ => None,
    };
    let Some(value) = value else { return };
    let copied =
        || copy(maker.outline, method, value).filter(|_| node.kind() != "return_statement");
    if let Some(other) =
        original(maker.outline, method, value).map(|it| it.text().to_owned()).or_else(copied)
    {
        maker.replace("EOA", value, other);
    }
}
