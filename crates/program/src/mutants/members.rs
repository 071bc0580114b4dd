//! The operators on how members are declared and first set: AMC, TKD, SMV, VID and JDC.

use super::Maker;
use crate::java::has;
use crate::outline::{Method, Role};
use crate::tree::{Node, among};

const ACCESS: [&str; 4] = ["public ", "protected ", "", "private "];

/// Puts a modifier, or nothing, in the place of the one of a kind that a declaration has, or else adds it.
fn modify(maker: &mut Maker, operator: &'static str, declaration: Node, kinds: &[&str], new: &str) {
    let (modifiers, source) =
        (declaration.part("modifiers"), &maker.outline.units[maker.file].text.source);
    let old = modifiers.and_then(|it| kinds.iter().find_map(|word| it.part(word.trim())));
    let next = |end: usize| source.len() - source[end..].trim_start().len();
    let start = modifiers.map_or(declaration.range().start, |it| next(it.range().end));
    let range = old.map_or(start..start, |it| it.range().start..next(it.range().end));
    maker.edit(operator, vec![(range, new.to_owned())]);
}

fn change_access(maker: &mut Maker, declaration: Node, class: usize, name: &str) {
    for access in
        ACCESS.iter().filter(|_| maker.outline.classes[class].node.kind() == "class_declaration")
    {
        modify(maker, "AMC", declaration, &ACCESS, access);
        maker.redeclares(class, name, false);
    }
}

/// Can objects that share this value not affect each other through it?
fn is_constant(value: Node) -> bool {
    value.kind().ends_with("_literal")
        || among(
            "true false none integer float string unary_operator unary_expression",
            value.kind(),
        )
}

pub fn of_class(maker: &mut Maker, class: usize) {
    let outline = maker.outline;
    for field in outline.classes[class].fields.iter().map(|&at| &outline.fields[at]) {
        let (name, value) = (field.variable.name, field.variable.value);
        if !outline.is_java() {
            if let Some(value) = value.filter(|it| !name.ends_with("__") && it.kind() != "false") {
                maker.replace("VID", value, "None");
            }
            continue;
        }
        change_access(maker, field.declaration, class, name);
        if !field.is_final || (!field.is_static && value.is_some_and(|it| !is_constant(it))) {
            modify(
                maker,
                "SMV",
                field.declaration,
                &["static"],
                if field.is_static { "" } else { "static " },
            );
            maker.redeclares(class, name, false);
        }
        let is_default = |it: &Node| among("null false 0 0L 0.0 0f 0.0f 0d", it.text());
        if let Some(value) =
            value.filter(|it| !(is_default(it) || (field.is_final && field.is_static)))
        {
            let named = value
                .parent()
                .and_then(|it| it.field("dimensions").or(it.field("name")))
                .unwrap_or(value);
            let mut edits = vec![(named.range().end..value.range().end, String::new())];
            // A final field must have a value.
            edits.extend(
                field
                    .declaration
                    .part("modifiers")
                    .and_then(|it| it.part("final"))
                    .map(|it| (it.range(), String::new())),
            );
            maker.edit("VID", edits);
            maker.redeclares(class, name, false);
        }
    }
}

pub fn of_method(maker: &mut Maker, at: usize) {
    let (outline, method) = (maker.outline, &maker.outline.methods[at]);
    let Some(class) = method.class else { return };
    if outline.is_java() && !has(method.node, "abstract") {
        change_access(maker, method.node, class, method.name);
    }
    let is_alone =
        outline.methods_of(class).all(|(other, own)| other == at || own.role != Role::Constructor);
    let is_idle = |it: &Node| among("pass super();", it.text());
    if method.role == Role::Constructor
        && is_alone
        && method.parameters.is_empty()
        && !method.is_variadic
        && !method.statements().iter().all(is_idle)
    {
        maker.delete("JDC", method.node);
    }
}

pub fn visit(maker: &mut Maker, method: &Method, node: Node) {
    let name = node
        .field("field")
        .or(node.field("attribute"))
        .filter(|_| node.text_of("object") == method.this);
    let Some(name) = name.map(Node::text).filter(|_| node.role().1 != "function") else { return };
    if method.variable(name, node.range().start).is_some() {
        maker.replace("TKD", node, name);
    }
    let is_first = method.role == Role::Constructor && node.role() == ("assignment", "left");
    if let Some(value) = node.parent().and_then(|it| it.field("right")).filter(|_| is_first) {
        // It would pass for `False` almost anywhere.
        if value.kind() != "false" {
            maker.replace("VID", value, "None");
        }
        if !is_constant(value) {
            maker.replace("SMV", node, format!("type({}).{name}", method.this));
        }
    }
}
