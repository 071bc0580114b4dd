//! What the languages share of the operators that confuse an object with its contents. EOA
//! exchanges a copy and a reference, and EOC exchanges equality and identity.

use crate::hierarchy::{MethodRef, VariableRef};
use crate::names::{among, bare_type, last_name};
use crate::tree::SyntaxNode;

/// The usual containers, each of which copies another container that it is made from. The names
/// count in every language, since projects give them to their classes too.
pub const CONTAINERS: &str = "list dict set bytearray deque ArrayList LinkedList ArrayDeque \
    HashSet LinkedHashSet TreeSet HashMap LinkedHashMap TreeMap";

/// The usual names of a method that compares its object with another.
pub const EQUALITY_METHODS: &str = "equals __eq__";

/// What an expression in a method copies, if it has a form such as `items.copy()`, `copy(items)`
/// or `list(items)`.
pub fn copied_by_call<'h>(
    method: MethodRef<'h>,
    expression: SyntaxNode<'h>,
) -> Option<SyntaxNode<'h>> {
    let frontend = method.frontend();
    let call = frontend.syntax.invocation(expression);
    let name = match &call {
        Some(call) => call.name.text(),
        None => last_name(bare_type(frontend.syntax.created_class(expression)?.text())),
    };

    match expression.children_of("arguments")[..] {
        // A bare `super` is no value.
        [] if among("clone copy", name) => call?.receiver.filter(|receiver| !receiver.is("super")),
        [argument] if among(CONTAINERS, name) || among("copy deepcopy copyOf", name) => {
            let is_variable =
                argument.is("identifier") || argument.is(frontend.kinds.member_access);
            // A number is the capacity of the new container.
            let is_capacity = method
                .variable(argument)
                .is_some_and(|variable| frontend.mutation.is_integer(variable));
            (is_variable && !is_capacity).then_some(argument)
        }
        _ => None,
    }
}

/// The type of a variable as it is written, in its declaration or in the creation of its value.
pub fn written_type<'h>(method: MethodRef, variable: VariableRef<'h>) -> Option<&'h str> {
    if let Some(declared) = variable.type_text() {
        return Some(declared);
    }
    Some(method.frontend().syntax.created_class(variable.value()?)?.text())
}

/// Whether a variable of `user` has a class of the project with a method that takes no arguments.
pub fn has_method(user: MethodRef, variable: VariableRef, name: &str) -> bool {
    user.class_of(variable).is_some_and(|class| !class.lineage().callees(None, name, 0).is_empty())
}

/// Whether EOC leaves alone a comparison of two operands in a method.
pub fn is_exempt_comparison(
    method: MethodRef,
    operands: [SyntaxNode; 2],
    constant_kinds: &str,
) -> bool {
    // Inside the equality method, the change would only make that call itself.
    let would_recurse = among(EQUALITY_METHODS, method.name())
        && operands.iter().any(|operand| operand.text() == method.self_name());
    would_recurse || operands.iter().any(|operand| operand.is(constant_kinds))
}
