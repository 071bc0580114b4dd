//! What the languages share of the operators on what a class hides, overrides and takes from its
//! parent: HVD, OMD, OMM, OMR, SKR and PCD.
//!
//! An *upward call* is a statement that only calls an ancestor's version of the method it is in.

use super::Mutator;
use crate::edit::Edit;
use crate::hierarchy::{FieldRef, MethodRef};
use crate::model::MemberKind;
use crate::tree::SyntaxNode;

/// Whether a field has the name of a field that its class inherits. HVD deletes such fields.
pub fn hides_inherited_field(field: FieldRef) -> bool {
    field.class.ancestors().field(field.name()).is_some_and(|inherited| !inherited.is_private)
}

/// Whether a node of a method is an upward call.
pub fn is_upward_call(method: MethodRef, statement: SyntaxNode) -> bool {
    if !statement.is("expression_statement") {
        return false;
    }
    let syntax = method.frontend().syntax;
    let Some(call) = statement.first_child().and_then(|child| syntax.invocation(child)) else {
        return false;
    };
    call.name.text() == method.name()
        && (method.calls_super(&call) || method.explicit_ancestor(&call).is_some())
}

/// OMD: deletes a method that overrides a method with code. `is_marked` says that the language has
/// a sign of this, which is relied on if no overridden method is found in the project.
pub fn delete_override(mutator: &mut Mutator, method: MethodRef, is_marked: bool) {
    let Some(class) = method.class else { return };
    if !method.has_body() || !(method.is(MemberKind::Method) || method.is_constructor()) {
        return;
    }

    let calls_inherited = || {
        let mut calls = method.invocations();
        calls.any(|call| method.calls_super(&call) && call.name.text() == method.name())
    };
    let overrides_code = match method.overridden() {
        Some(overridden) => overridden.has_body(),
        None => is_marked || calls_inherited(),
    };
    if overrides_code {
        mutator.delete("OMD", method.node()).redeclares(class, method.name());
    }
}

/// OMM: moves a method's upward call to the start of the method, and to its end.
pub fn move_upward_call(mutator: &mut Mutator, method: MethodRef) {
    if method.class.is_none() {
        return;
    }
    // The call must stay before a final `return` or throw, or it would never run.
    let mut statements = method.statements();
    statements.pop_if(|last| last.is("return_statement") || last.is(mutator.frontend.kinds.throw));
    let Some(position) = statements.iter().position(|&node| is_upward_call(method, node)) else {
        return;
    };
    let call = statements[position];
    let separator = mutator.separator(call);

    let earlier = &statements[..position];
    if let (Some(first), Some(previous)) = (earlier.first(), earlier.last()) {
        let edits = vec![
            Edit::insert(first.start(), format!("{}{separator}", call.text())),
            Edit::delete(previous.end()..call.end()),
        ];
        mutator.edit("OMM", edits);
    }

    let later = &statements[position + 1..];
    if let (Some(next), Some(last)) = (later.first(), later.last()) {
        let edits = vec![
            Edit::delete(call.start()..next.start()),
            Edit::insert(last.end(), format!("{separator}{}", call.text())),
        ];
        mutator.edit("OMM", edits);
    }
}

/// OMR: has a class call a renamed copy of a method that a subclass overrides, so that its calls no
/// longer reach the override. `copy_head` gives the text that comes before the copy's name.
pub fn rename_overridden<'h>(
    mutator: &mut Mutator<'h>,
    method: MethodRef<'h>,
    copy_head: fn(MethodRef) -> String,
) {
    let Some(class) = method.class else { return };
    if !method.has_body() || !method.is(MemberKind::Method) {
        return;
    }
    let namesakes = mutator.index.methods_named(method.name());
    if !namesakes.iter().any(|namesake| namesake.overridden() == Some(method)) {
        return;
    }

    let new_name = format!("{}_renamed", method.name());
    let mut edits = Vec::new();
    for caller in class.methods().filter(|&caller| caller != method) {
        for call in caller.invocations().filter(|call| caller.calls_self(call)) {
            let callees =
                class.lineage().callees(Some(class), call.name.text(), call.arguments.len());
            if callees.contains(&method) {
                edits.push(Edit::replace(call.name.range(), &new_name));
            }
        }
    }
    if edits.is_empty() {
        return;
    }

    let separator = mutator.separator(method.node());
    let tail = &mutator.source[method.name_node().end()..method.span.end];
    let copy = format!("{separator}{}{new_name}{tail}", copy_head(method));
    edits.push(Edit::insert(method.span.end, copy));
    mutator.edit("OMR", edits);
}

/// The text of a method before its name. With this, a copy is declared just as the original is.
pub fn text_before_name(method: MethodRef) -> String {
    method.name_node().text_before()[method.span.start..].to_owned()
}

/// SKR: puts the object in the place of `super`, if `node` takes a member from that and the class
/// itself has a method of the name. `name_field` is the field of the node that holds the name.
pub fn remove_super(mutator: &mut Mutator, method: MethodRef, node: SyntaxNode, name_field: &str) {
    let Some(class) = method.class else { return };
    let Some(object) = node.field("object") else { return };
    if !mutator.frontend.syntax.is_super(object) || method.self_name().is_empty() {
        return;
    }
    let name = node.text_of(name_field);
    if class.methods().any(|sibling| sibling.name() == name && !sibling.is_constructor()) {
        mutator.replace("SKR", object, method.self_name());
    }
}
