//! The operators on which method is called, and with what: AOC and ANC on the arguments, EAM and
//! EMM on the name. They apply only to calls that may mean a method of the project.

use super::{MAX_ALTERNATIVES, Mutator};
use crate::edit::Edit;
use crate::frontend::{CallSyntax, ConstructorChain};
use crate::hierarchy::{ClassRef, ExtentIndex, MethodRef};
use crate::model::MemberKind;
use crate::names::{bare_type, last_name};
use crate::tree::SyntaxNode;

/// Applies the four operators, if a node of `caller` is a call or a creation.
pub fn mutate_call<'h>(mutator: &mut Mutator<'h>, caller: MethodRef<'h>, node: SyntaxNode<'h>) {
    let Some(list) = node.field_of_kind("arguments", mutator.frontend.kinds.argument_list) else {
        return;
    };
    let call = mutator.frontend.syntax.invocation(node);
    let callees = match &call {
        Some(call) => possible_methods(mutator.index, caller, call),
        None => possible_constructors(mutator.index, caller, node).to_vec(),
    };
    if callees.is_empty() {
        return;
    }

    // In `Base.method(self, ..)`, the arguments do not line up with the parameters.
    if call.as_ref().is_none_or(|call| caller.explicit_ancestor(call).is_none()) {
        swap_arguments(mutator, list, &callees);
        drop_arguments(mutator, list, &callees);
    }

    let Some(call) = call else { return };
    let takes_arguments = |callee: &&MethodRef| callee.parameter_count() == call.arguments.len();
    if let Some(&callee) = callees.iter().find(takes_arguments) {
        call_similar_method(mutator, caller, call.name, callee);
    }
}

/// The methods of the project that a call may mean, with all their overloads.
fn possible_methods<'h>(
    index: &ExtentIndex<'h>,
    caller: MethodRef<'h>,
    call: &CallSyntax<'h>,
) -> Vec<MethodRef<'h>> {
    let name = call.name.text();
    let methods_of = |class: ClassRef<'h>| {
        let mut methods = class.visible_methods();
        methods.retain(|method| method.name() == name);
        methods
    };

    let variable = call.receiver.and_then(|receiver| caller.variable(receiver));
    if let Some(class) = variable.and_then(|variable| caller.class_of(variable)) {
        return methods_of(class);
    }
    if let Some(class) = caller.class {
        if caller.calls_super(call) {
            return class.parent().map(methods_of).unwrap_or_default();
        }
        if caller.calls_self(call) {
            return methods_of(class);
        }
    }
    // The receiver has a written type, and that is no class of the project.
    if variable.is_some_and(|variable| variable.explicit_type().is_some()) {
        return Vec::new();
    }

    // Only the name is left to go by. A call with no receiver means a function or a class.
    let mut namesakes = index.methods_named(name).to_vec();
    if call.receiver.is_none() {
        namesakes.retain(|method| method.class.is_none() || method.is_constructor());
    }
    namesakes
}

/// The constructors that a creation may mean, or a call such as `super(..)`.
fn possible_constructors<'i, 'h>(
    index: &'i ExtentIndex<'h>,
    caller: MethodRef<'h>,
    node: SyntaxNode,
) -> &'i [MethodRef<'h>] {
    let syntax = index.frontend().syntax;
    if let Some(class_name) = syntax.created_class(node) {
        return index.methods_named(last_name(bare_type(class_name.text())));
    }
    let class = match syntax.constructor_chain(node) {
        Some(ConstructorChain::SameClass) => caller.class,
        Some(ConstructorChain::Parent) => caller.class.and_then(ClassRef::parent),
        None => None,
    };
    class.map_or(&[], |class| index.methods_named(class.short_name()))
}

/// AOC: exchanges each two positional arguments that stand side by side.
fn swap_arguments(mutator: &mut Mutator, list: SyntaxNode, callees: &[MethodRef]) {
    // Where there are overloads, the point of this operator is to select another of them.
    if mutator.frontend.objects.has_overloads && !differ_in_parameters(callees) {
        return;
    }
    let non_positional = mutator.frontend.kinds.non_positional_argument;
    for pair in list.children().windows(2) {
        let &[first, second] = pair else { continue };
        if !first.is(non_positional) && !second.is(non_positional) {
            let edits = vec![
                Edit::replace(first.range(), second.text()),
                Edit::replace(second.range(), first.text()),
            ];
            mutator.edit("AOC", edits);
        }
    }
}

/// Whether some methods do not all have the same types of parameters.
pub fn differ_in_parameters(methods: &[MethodRef]) -> bool {
    let Some((first, rest)) = methods.split_first() else { return false };
    let first_types = first.parameter_types();
    rest.iter().any(|method| method.parameter_types() != first_types)
}

/// ANC: drops each argument that some callee can do without.
fn drop_arguments(mutator: &mut Mutator, list: SyntaxNode, callees: &[MethodRef]) {
    let arguments = list.children();
    for position in 0..arguments.len() {
        if callees.iter().any(|&callee| is_optional(callee, &arguments, position)) {
            let mut kept: Vec<&str> = arguments.iter().map(|argument| argument.text()).collect();
            kept.remove(position);
            mutator.replace("ANC", list, format!("({})", kept.join(", ")));
        }
    }
}

/// Whether a call without the argument at a position would be legal, and mean something else.
fn is_optional(callee: MethodRef, arguments: &[SyntaxNode], position: usize) -> bool {
    let frontend = callee.frontend();
    if frontend.objects.has_overloads {
        return callee.parameter_count() + 1 == arguments.len();
    }

    let argument = arguments[position];
    let is_positional = |node: &SyntaxNode| !node.is(frontend.kinds.non_positional_argument);
    let (parameter, value) = if let Some(named) = frontend.syntax.keyword_argument(argument) {
        (callee.parameters().find(|parameter| parameter.name() == named.keyword), named.value)
    } else if arguments.iter().rposition(is_positional) == Some(position) {
        (callee.parameters().nth(position), argument)
    } else {
        // Dropping it would move a later argument to another parameter.
        return false;
    };
    let default = parameter.and_then(|parameter| parameter.value_text());
    default.is_some_and(|default| default != value.text())
}

/// The operator for calls of a method: EAM if it seems only to read a field, and EMM if it seems
/// only to set a field. The name may show that, or a body of one statement.
fn accessor_operator(method: MethodRef) -> Option<&'static str> {
    if !method.is(MemberKind::Method) {
        return None;
    }
    let has_prefix = |prefix: &str| {
        let rest = method.name().strip_prefix(prefix);
        rest.is_some_and(|rest| rest.starts_with(|c: char| c == '_' || c.is_uppercase()))
    };
    let only_expression = || match method.statements()[..] {
        [statement] => statement.first_child(),
        _ => None,
    };
    let kinds = &method.frontend().kinds;
    let is_field =
        |expression: SyntaxNode| expression.is("identifier") || expression.is(kinds.member_access);
    let is_assignment = |expression: SyntaxNode| expression.is(kinds.assignment);

    match method.parameter_count() {
        0 if has_prefix("get") || has_prefix("is") || only_expression().is_some_and(is_field) => {
            Some("EAM")
        }
        1 if has_prefix("set") || only_expression().is_some_and(is_assignment) => Some("EMM"),
        _ => None,
    }
}

/// EAM and EMM: puts another accessor or modifier of the same types in the place of `name`.
fn call_similar_method(
    mutator: &mut Mutator,
    caller: MethodRef,
    name: SyntaxNode,
    callee: MethodRef,
) {
    let Some(class) = callee.class else { return };
    let Some(operator) = accessor_operator(callee) else { return };

    // The caller is left out, because it would only call itself for ever.
    let is_similar = |candidate: &MethodRef| {
        candidate.name() != callee.name()
            && candidate.name() != caller.name()
            && candidate.result_type == callee.result_type
            && candidate.parameter_types() == callee.parameter_types()
            && accessor_operator(*candidate) == Some(operator)
    };
    for similar in class.visible_methods().into_iter().filter(is_similar).take(MAX_ALTERNATIVES) {
        mutator.replace(operator, name, similar.name());
    }
}
