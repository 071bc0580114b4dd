//! The mutation operators on how Java's members are declared: AMC, HVD, HVI, SMV and VID.

use crate::edit::Edit;
use crate::hierarchy::{ClassRef, ExtentIndex, FieldRef};
use crate::java::syntax::{is_literal, modifier};
use crate::mutants::{Mutant, Mutator};
use crate::names::among;
use crate::tree::SyntaxNode;

/// The usual ways of writing the values that a field has anyway.
const DEFAULT_VALUES: &str = "null false 0 0L 0.0 0f 0.0f 0d";

/// Puts `new` in the place of the declaration's modifier that is among `keywords`, or adds it if
/// there is no such modifier. `new` is empty, or ends in a space.
fn replace_modifier<'m>(
    mutator: &'m mut Mutator,
    operator: &'static str,
    declaration: SyntaxNode,
    keywords: &str,
    new: &str,
) -> &'m mut Mutant {
    let source = mutator.source;
    let next_token_after = |node: SyntaxNode| source.len() - node.text_after().trim_start().len();

    let edit = if let Some(old) = modifier(declaration, keywords) {
        Edit::replace(old.start()..next_token_after(old), new)
    } else if let Some(modifiers) = declaration.part("modifiers") {
        Edit::insert(next_token_after(modifiers), new)
    } else {
        Edit::insert(declaration.start(), new)
    };
    mutator.edit(operator, vec![edit])
}

/// AMC: gives the declaration of a member each access. Only a plain class allows them all.
pub fn change_access(mutator: &mut Mutator, class: ClassRef, declaration: SyntaxNode, name: &str) {
    if !class.node().is("class_declaration") {
        return;
    }
    for access in ["public ", "protected ", "", "private "] {
        replace_modifier(mutator, "AMC", declaration, "public protected private", access)
            .redeclares(class, name);
    }
}

/// SMV: makes a field gain or lose `static`.
pub fn toggle_static(mutator: &mut Mutator, field: FieldRef) {
    // Sharing a final field matters only if its value can be changed in place.
    let is_mutable = |value: SyntaxNode| !is_literal(value) && !value.is("unary_expression");
    if !field.is_final || (!field.is_static && field.value().is_some_and(is_mutable)) {
        let new = if field.is_static { "" } else { "static " };
        replace_modifier(mutator, "SMV", field.node(), "static", new)
            .redeclares(field.class, field.name());
    }
}

/// VID: deletes the initial value of a field that is not a constant.
pub fn delete_initial_value(mutator: &mut Mutator, field: FieldRef) {
    let Some(value) = field.value() else { return };
    let Some(declarator) = value.parent() else { return };
    if among(DEFAULT_VALUES, value.text()) || (field.is_final && field.is_static) {
        return;
    }

    let kept = declarator.field("dimensions").or(declarator.field("name")).unwrap_or(value);
    let mut edits = vec![Edit::delete(kept.end()..value.end())];
    // A final field must have a value.
    if let Some(keyword) = modifier(field.node(), "final") {
        edits.push(Edit::delete(keyword.range()));
    }
    mutator.edit("VID", edits).redeclares(field.class, field.name());
}

/// HVD: deletes a field, and keeps any further fields that the same statement declares.
pub fn delete_hiding_field(mutator: &mut Mutator, field: FieldRef) {
    let declarators = field.node().children_of_kind("variable_declarator");
    let position = declarators.iter().position(|node| node.text_of("name") == field.name());

    // The comma on one side of the declarator goes with it.
    let mutant = match position {
        Some(0) if declarators.len() > 1 => {
            let range = declarators[0].start()..declarators[1].start();
            mutator.edit("HVD", vec![Edit::delete(range)])
        }
        Some(position @ 1..) => {
            let range = declarators[position - 1].end()..declarators[position].end();
            mutator.edit("HVD", vec![Edit::delete(range)])
        }
        _ => mutator.delete("HVD", field.node()),
    };
    mutant.redeclares(field.class, field.name());
}

/// HVI: declares each field that a class inherits again, at the start of its body.
pub fn insert_hiding_fields<'h>(mutator: &mut Mutator<'h>, class: ClassRef<'h>) {
    let declaration = class.node();
    let Some(body) = declaration.field("body") else { return };
    if !declaration.is("class_declaration") {
        return;
    }

    for field in class.ancestors().classes().flat_map(ClassRef::fields) {
        let name = field.name();
        if field.is_private || field.is_static || class.lineage().field(name) != Some(field) {
            continue;
        }

        let separator = body.first_child().map_or(" ".to_owned(), |first| mutator.separator(first));
        let access = modifier(field.node(), "public protected").map(SyntaxNode::text);
        let prefix = access.map(|keyword| format!("{keyword} ")).unwrap_or_default();
        let text = format!("{separator}{prefix}{} {name};", field.node().text_of("type"));
        let is_idle = access != Some("public")
            && !class.subtypes().any(|subtype| mentions_field(mutator.index, subtype, name))
            && !is_accessed_from_outside(mutator.index, name);

        let after_brace = body.start() + 1;
        let mutant = mutator.edit("HVI", vec![Edit::insert(after_brace, text)]);
        mutant.redeclares(class, name).is_idle = is_idle;
    }
}

/// Whether any code of a class could mean a field by a name, and not a method or a local variable.
fn mentions_field(index: &ExtentIndex, class: ClassRef, name: &str) -> bool {
    let methods = index.methods_in(class.file_position());
    let may_mean_field = |identifier: SyntaxNode| match identifier.role() {
        ("method_invocation" | "method_declaration", "name") => false,
        // This is the name after the dot.
        ("field_access", "") => true,
        _ => methods.iter().all(|method| method.local_variable(name, identifier.start()).is_none()),
    };
    let nodes = class.node().descendants().into_iter();
    nodes.filter(|node| node.is("identifier") && node.text() == name).any(may_mean_field)
}

/// Whether any file has `.name` as a field, after anything but `this`. Only the text is searched.
fn is_accessed_from_outside(index: &ExtentIndex, name: &str) -> bool {
    let access = format!(".{name}");
    index.texts.iter().any(|text| {
        text.source.match_indices(&access).any(|(start, _)| {
            let after = &text.source[start + access.len()..];
            let is_longer_name_or_call =
                after.starts_with(|c: char| c.is_alphanumeric() || c == '_' || c == '(');
            !is_longer_name_or_call && !text.source[..start].ends_with("this")
        })
    })
}
