//! The operators on what a class hides, overrides and takes from its parent: HVD, HVI, OMD, OMM, OMR, SKR and PCD.

use super::Maker;
use crate::java::has;
use crate::outline::{Field, Invocation, Method, Outline, Role};
use crate::tree::{Node, among, words};

/// The call of an ancestor's version of a method, if a statement is just that.
fn upward_call<'a>(
    outline: &Outline,
    method: &Method,
    statement: Node<'a>,
) -> Option<Invocation<'a>> {
    let call = Invocation::of(
        *statement.children().first().filter(|_| statement.kind() == "expression_statement")?,
    )?;
    let is_upward = call.is_on_super() || outline.named_ancestor(method, &call).is_some();
    (is_upward && call.name.text() == method.name).then_some(call)
}

fn delete_field(maker: &mut Maker, field: &Field) {
    let listed: Vec<Node> = field
        .declaration
        .children()
        .into_iter()
        .filter(|it| it.kind() == "variable_declarator")
        .collect();
    let range = match listed.iter().position(|it| it.text_of("name") == field.variable.name) {
        Some(0) if listed.len() > 1 => listed[0].range().start..listed[1].range().start,
        Some(at @ 1..) => listed[at - 1].range().end..listed[at].range().end,
        _ => {
            maker.delete("HVD", field.declaration);
            return;
        }
    };
    maker.edit("HVD", vec![(range, String::new())]);
}

/// Could any code of a class mean a field of this name, and not a method or a variable of its own?
fn names_field(outline: &Outline, class: usize, name: &str) -> bool {
    let own = &outline.classes[class];
    own.node
        .descendants()
        .into_iter()
        .filter(|it| it.kind() == "identifier" && it.text() == name)
        .any(|node| {
            let at = node.range().start;
            match node.role() {
                ("method_invocation" | "method_declaration", "name") => false,
                ("field_access", "") => true,
                _ => !outline
                    .methods
                    .iter()
                    .any(|it| it.file == own.file && it.variable(name, at).is_some()),
            }
        })
}

pub fn of_class(maker: &mut Maker, class: usize) {
    let (outline, own) = (maker.outline, &maker.outline.classes[class]);
    let inherited = |name: &str| {
        outline.field(outline.ancestors(class), name).filter(|&at| !outline.fields[at].is_private)
    };
    for field in own.fields.iter().map(|&at| &outline.fields[at]) {
        let name = field.variable.name;
        if inherited(name).is_some()
            && (outline.is_java() || (field.is_static && !name.starts_with("__")))
        {
            delete_field(maker, field);
            maker.redeclares(class, name, false);
        }
    }
    let Some(body) = own.node.field("body").filter(|_| own.node.kind() == "class_declaration")
    else {
        return;
    };
    for &at in
        outline.ancestors(class).iter().flat_map(|&ancestor| &outline.classes[ancestor].fields)
    {
        let (field, name) = (&outline.fields[at], outline.fields[at].variable.name);
        if field.is_private || field.is_static || outline.field(&own.lineage, name) != Some(at) {
            continue;
        }
        let access =
            ["public ", "protected "].into_iter().find(|word| has(field.declaration, word.trim()));
        let separator =
            body.children().first().map_or(" ".to_owned(), |&first| maker.separator(first));
        let declaration = format!(
            "{separator}{}{} {name};",
            access.unwrap_or_default(),
            field.declaration.text_of("type")
        );
        let start = body.range().start + 1;
        maker.edit("HVI", vec![(start..start, declaration)]);
        let mut family = (0..outline.classes.len()).filter(|&other| outline.is_a(other, class));
        let is_named = family.any(|other| names_field(outline, other, name));
        let mut accesses = outline.units.iter().flat_map(|unit| {
            let (source, access) = (&unit.text.source, format!(".{name}"));
            let goes_on = |at: usize| {
                source[at..].starts_with(|c: char| c.is_alphanumeric() || "_(".contains(c))
            };
            let found = source.match_indices(&access).filter(|(at, _)| !goes_on(at + access.len()));
            found.map(|(at, _)| &source[..at]).collect::<Vec<_>>()
        });
        maker.redeclares(
            class,
            name,
            !is_named
                && access != Some("public ")
                && accesses.all(|before| before.ends_with("this")),
        );
    }
}

fn move_upward_call(maker: &mut Maker, method: &Method) {
    let mut statements = method.statements();
    statements
        .pop_if(|last| among("return_statement raise_statement throw_statement", last.kind()));
    let Some(at) =
        statements.iter().position(|&it| upward_call(maker.outline, method, it).is_some())
    else {
        return;
    };
    let (call, separator, last) =
        (statements[at], maker.separator(statements[at]), statements[statements.len() - 1]);
    if at > 0 {
        let (start, gap) =
            (statements[0].range().start, statements[at - 1].range().end..call.range().end);
        maker.edit(
            "OMM",
            vec![(start..start, format!("{}{separator}", call.text())), (gap, String::new())],
        );
    }
    if call != last {
        let (end, gap) = (last.range().end, call.range().start..statements[at + 1].range().start);
        maker.edit(
            "OMM",
            vec![(gap, String::new()), (end..end, format!("{separator}{}", call.text()))],
        );
    }
}

/// Has a class call a copy of one of its methods, which no subclass overrides.
fn rename(maker: &mut Maker, at: usize, class: usize) -> Option<()> {
    let (outline, method) = (maker.outline, &maker.outline.methods[at]);
    outline
        .namesakes
        .get(method.name)?
        .iter()
        .find(|&&other| outline.overridden(other) == Some(at))?;
    let (name, mut edits) = (format!("{}_renamed", method.name), Vec::new());
    for (_, caller) in outline.methods_of(class).filter(|(other, _)| *other != at) {
        let calls = caller
            .body
            .map(Node::descendants)
            .unwrap_or_default()
            .into_iter()
            .filter_map(Invocation::of);
        let is_meant = |call: &Invocation| {
            call.is_on_this(caller)
                && outline.callees(&[class], call.name.text(), call.arguments.len()).contains(&at)
        };
        edits.extend(calls.filter(is_meant).map(|call| (call.name.range(), name.clone())));
    }
    edits.first()?;
    let (source, whole) = (&outline.units[method.file].text.source, method.node.range());
    let old = method.node.field("definition").unwrap_or(method.node).field("name")?.range();
    let start = method.node.part("modifiers").map_or(whole.start, |it| it.range().end);
    let (before, after) = (source[start..old.start].trim_start(), &source[old.end..whole.end]);
    let copy = format!(
        "{}{}{before}{name}{after}",
        maker.separator(method.node),
        if outline.is_java() { "private " } else { "" }
    );
    edits.push((whole.end..whole.end, copy));
    maker.edit("OMR", edits);
    Some(())
}

pub fn of_method(maker: &mut Maker, at: usize) {
    let (outline, method) = (maker.outline, &maker.outline.methods[at]);
    let (Some(class), Some(body)) = (method.class, method.body) else { return };
    let is_marked = method
        .node
        .part("modifiers")
        .is_some_and(|it| words(it.text()).any(|word| word == "Override"));
    let calls_up = || {
        body.descendants()
            .into_iter()
            .filter_map(Invocation::of)
            .any(|call| call.is_on_super() && call.name.text() == method.name)
    };
    let is_of_object = outline.is_java() && among("equals hashCode toString", method.name);
    let overrides = outline.overridden(at).map_or_else(
        || is_marked || is_of_object || calls_up(),
        |it| outline.methods[it].body.is_some(),
    );
    if overrides && matches!(method.role, Role::Method | Role::Constructor) {
        maker.delete("OMD", method.node);
        maker.redeclares(class, method.name, false);
    }
    move_upward_call(maker, method);
    if method.role == Role::Method {
        rename(maker, at, class);
    }
}

pub fn visit(maker: &mut Maker, method: &Method, node: Node) {
    let (outline, Some(class)) = (maker.outline, method.class) else { return };
    let is_chained =
        node.kind() == "explicit_constructor_invocation" && node.text_of("constructor") == "super";
    if (is_chained && !node.children_of("arguments").is_empty())
        || (method.role == Role::Constructor && upward_call(outline, method, node).is_some())
    {
        maker.delete("PCD", node);
    }
    let Some(object) =
        node.field("object").filter(|it| it.kind() == "super" || it.text_of("function") == "super")
    else {
        return;
    };
    let name = ["name", "field", "attribute"].map(|field| node.text_of(field)).concat();
    let is_own = match node.kind() {
        "field_access" => outline.field(&[class], &name).is_some(),
        _ => outline
            .methods_of(class)
            .any(|(_, own)| own.name == name && own.role != Role::Constructor),
    };
    if is_own && !method.this.is_empty() {
        maker.replace("SKR", object, method.this);
    }
}
