//! The operator ATC, which creates an object of a related class: the parent, a child or a sibling.

use super::{MAX_ALTERNATIVES, Mutator};
use crate::hierarchy::{ClassRef, MethodRef};
use crate::names::bare_type;
use crate::tree::SyntaxNode;

/// Applies ATC, if a node of a method creates an object of a class of the project.
pub fn create_relative<'h>(mutator: &mut Mutator<'h>, method: MethodRef<'h>, node: SyntaxNode) {
    let Some(class_name) = mutator.frontend.syntax.created_class(node) else { return };
    let Some(class) = method.class_named(class_name.text()) else { return };
    let argument_count = node.children_of("arguments").len();

    let substitutes = mutator.index.hierarchy.classes().filter(|&candidate| {
        are_close_relatives(class, candidate)
            && !candidate.is_abstract()
            && can_be_made_with(candidate, argument_count)
    });
    let names = substitutes.filter_map(|substitute| spell_class(method, substitute));
    for name in names.take(MAX_ALTERNATIVES) {
        mutator.replace("ATC", class_name, name + type_arguments(class_name.text()));
    }
}

/// Whether two classes are parent and child, either way round, or siblings.
fn are_close_relatives(left: ClassRef, right: ClassRef) -> bool {
    let are_siblings = left != right && left.parent().is_some() && left.parent() == right.parent();
    are_siblings || left.parent() == Some(right) || right.parent() == Some(left)
}

fn can_be_made_with(class: ClassRef, argument_count: usize) -> bool {
    let constructors = class.visible_constructors();
    if constructors.is_empty() {
        return argument_count == 0;
    }
    constructors.iter().any(|constructor| {
        let required =
            constructor.parameters().filter(|parameter| parameter.value_text().is_none());
        constructor.member.is_variadic()
            || (required.count()..=constructor.parameter_count()).contains(&argument_count)
    })
}

/// How the code of a method can name a class, if it can without a new import.
pub fn spell_class(method: MethodRef, class: ClassRef) -> Option<String> {
    // An anonymous class goes by a description, such as "export default", which is no identifier.
    if class.name.contains(' ') {
        return None;
    }
    if method.class_named(class.name()) == Some(class) {
        return Some(class.name.clone());
    }
    let package = &class.file().module.package;
    if package.is_empty() {
        return None;
    }
    Some(format!("{package}.{}", class.name))
}

/// What follows the name in a written type: the `<T>` of `Box<T>`.
pub fn type_arguments(written: &str) -> &str {
    &written[bare_type(written).len()..]
}
