//! The mutation operators on Java's declared types. DTC and PTC declare a variable or a parameter
//! with a related class, and RTC assigns a variable of another type.
//!
//! A method call goes by the class of the object, whatever the declared type. So a new type matters
//! only where Java binds statically: for hidden fields, static methods and overloads. Without any
//! of those, the mutant is marked as idle.

use crate::frontend::Syntax;
use crate::hierarchy::{ClassRef, ExtentIndex, FieldRef, MethodRef, VariableRef};
use crate::java::Java;
use crate::mutants::calls::differ_in_parameters;
use crate::mutants::creation::{spell_class, type_arguments};
use crate::mutants::{MAX_ALTERNATIVES, Mutator};
use crate::names::last_name;
use crate::tree::SyntaxNode;

/// Another type for a variable.
struct Retyping<'h> {
    old_type: SyntaxNode<'h>,
    new_type: String,
    /// Whether the code in the variable's scope cannot tell the two types apart.
    is_idle: bool,
}

/// Applies PTC and DTC to the variables of a method of `class`.
pub fn change_declared_types<'h>(
    mutator: &mut Mutator<'h>,
    class: ClassRef<'h>,
    method: MethodRef<'h>,
) {
    let index = mutator.index;

    // New parameters may make the method override or overload otherwise.
    let has_namesakes = method.name() == "equals" || index.methods_named(method.name()).len() > 1;
    for parameter in method.parameters() {
        for retyping in retypings(index, method, parameter, method.node()) {
            let mutant = mutator.replace("PTC", retyping.old_type, retyping.new_type);
            mutant.redeclares(class, method.name()).is_idle = retyping.is_idle && !has_namesakes;
        }
    }

    for local in method.locals() {
        for retyping in retypings(index, method, local, method.node()) {
            mutator.replace("DTC", retyping.old_type, retyping.new_type).is_idle = retyping.is_idle;
        }
    }

    // The fields are done once, along with the first method. Any method resolves their types alike.
    if class.methods().next() != Some(method) {
        return;
    }
    for field in class.fields() {
        for retyping in retypings(index, method, field.variable(), class.node()) {
            let mutant = mutator.replace("DTC", retyping.old_type, retyping.new_type);
            mutant.redeclares(class, field.name()).is_idle = retyping.is_idle && field.is_private;
        }
    }
}

/// The other types for a variable that is declared with a class of the project: the parent of that
/// class, and the class of the object that the variable starts with. `scope` has all its uses.
fn retypings<'h>(
    index: &ExtentIndex,
    method: MethodRef<'h>,
    variable: VariableRef<'h>,
    scope: SyntaxNode,
) -> Vec<Retyping<'h>> {
    let Some(declared) = variable.explicit_type().and_then(|written| method.class_named(written))
    else {
        return Vec::new();
    };
    let Some(old_type) = variable.type_node() else { return Vec::new() };
    let actual =
        variable.value().and_then(|value| method.class_created_by(value)).unwrap_or(declared);

    let mut names = Vec::new();
    match declared.parent() {
        Some(parent) => names.extend(spell_class(method, parent)),
        None => names.push("Object".to_owned()),
    }
    if actual != declared {
        names.extend(spell_class(method, actual));
    }

    let is_idle = !hides_any_field(actual) && !decides_a_call(index, scope, variable.name());
    let retyping = |name: String| {
        let arguments = if name == "Object" { "" } else { type_arguments(old_type.text()) };
        Retyping { old_type, new_type: name + arguments, is_idle }
    };
    names.into_iter().map(retyping).collect()
}

fn hides_any_field(class: ClassRef) -> bool {
    class.fields().any(|field| class.ancestors().field(field.name()).is_some())
}

/// Whether the declared type of a variable could decide which method some call in `scope` means.
fn decides_a_call(index: &ExtentIndex, scope: SyntaxNode, variable: &str) -> bool {
    let is_variable = |expression: &SyntaxNode| last_name(expression.text()) == variable;
    scope.descendants().into_iter().any(|node| {
        let Some(call) = Java.invocation(node) else {
            // Any constructor may be overloaded.
            return node.children_of("arguments").iter().any(is_variable);
        };
        let namesakes = index.methods_named(call.name.text());
        if call.receiver.as_ref().is_some_and(is_variable) {
            return differ_in_parameters(namesakes)
                || namesakes.iter().any(|method| method.is_static);
        }
        // A method that is not the project's may be overloaded.
        call.arguments.iter().any(is_variable)
            && (namesakes.is_empty() || differ_in_parameters(namesakes))
    })
}

/// RTC: where the variable `value` is assigned to `target`, assigns a variable of another type that
/// fits too.
pub fn assign_another_variable<'h>(
    mutator: &mut Mutator,
    method: MethodRef<'h>,
    target: SyntaxNode<'h>,
    value: SyntaxNode<'h>,
) {
    let Some(class) = method.class else { return };
    let Some(old_type) = method.variable(value).and_then(VariableRef::type_text) else { return };
    let Some(assigned) = method.variable(target) else { return };
    let wanted_class = method.class_of(assigned);

    let has_another_class_type = |candidate: &VariableRef| {
        candidate.name() != assigned.name()
            && candidate.type_node().is_some_and(|written| {
                written.is("type_identifier scoped_type_identifier") && written.text() != old_type
            })
    };
    let fits = |candidate: &VariableRef| {
        let classes = wanted_class.zip(method.class_of(*candidate));
        assigned.type_text() == Some("Object")
            || classes.is_some_and(|(wanted, given)| given.is_a(wanted))
    };

    let in_scope =
        method.variables_at(target.start()).chain(class.fields().map(FieldRef::variable));
    for substitute in in_scope.filter(has_another_class_type).filter(fits).take(MAX_ALTERNATIVES) {
        mutator.replace("RTC", value, substitute.name());
    }
}
