//! The mutation operators that confuse a Java object with its contents. EOA exchanges a copy and a
//! reference, and EOC exchanges `equals` and `==`.

use crate::frontend::Syntax;
use crate::hierarchy::MethodRef;
use crate::java::Java;
use crate::mutants::{Mutator, copies};
use crate::names::{among, bare_type, last_name};
use crate::tree::SyntaxNode;

/// EOA: puts the original in the place of a value that is a copy of it.
pub fn leave_out_copy<'h>(mutator: &mut Mutator, method: MethodRef<'h>, value: SyntaxNode<'h>) {
    // The result of `clone` usually has a cast.
    let mut copy = value;
    while copy.is("cast_expression")
        && let Some(operand) = copy.field("value")
    {
        copy = operand;
    }
    if let Some(original) = copies::copied_by_call(method, copy) {
        mutator.replace("EOA", value, original.text());
    }
}

/// EOA: puts a copy in the place of a value that is a variable, if its type has a way to make one.
pub fn take_copy<'h>(mutator: &mut Mutator, method: MethodRef<'h>, value: SyntaxNode<'h>) {
    let Some(variable) = method.variable(value) else { return };
    let Some(written_type) = copies::written_type(method, variable) else { return };
    let type_name = last_name(bare_type(written_type));
    let has_clone = || {
        written_type.ends_with("[]")
            || among(copies::CONTAINERS, type_name)
            || copies::has_method(method, variable, "clone")
    };

    let original = value.text();
    let copy = match type_name {
        "List" | "Collection" => format!("new java.util.ArrayList<>({original})"),
        "Set" | "Map" => format!("new java.util.LinkedHash{type_name}<>({original})"),
        _ if has_clone() => format!("({written_type}) {original}.clone()"),
        _ => return,
    };
    mutator.replace("EOA", value, copy);
}

/// EOC: turns `a.equals(b)` or `Objects.equals(a, b)` into `a == b`.
pub fn compare_by_identity(mutator: &mut Mutator, method: MethodRef, node: SyntaxNode) {
    let Some(call) = Java.invocation(node) else { return };
    if call.name.text() != "equals" || method.calls_super(&call) {
        return;
    }
    let (left, right) = match call.arguments[..] {
        [right] => (call.receiver.map_or("this", SyntaxNode::text), right.text()),
        [left, right] => (left.text(), right.text()),
        _ => return,
    };
    // Without the cast, `==` would not compile for unrelated types.
    mutator.replace("EOC", node, format!("((Object) ({left}) == ({right}))"));
}

/// EOC: turns `a == b` or `a != b` into a call of `equals`, if both operands are objects.
pub fn compare_by_equality<'h>(
    mutator: &mut Mutator,
    method: MethodRef<'h>,
    comparison: SyntaxNode<'h>,
) {
    let [left, symbol, right] = comparison.parts()[..] else { return };
    let not = match symbol.kind() {
        "==" => "",
        "!=" => "!",
        _ => return,
    };
    if !copies::is_exempt_comparison(method, [left, right], "null_literal true false")
        && may_equal_another(method, left)
        && may_equal_another(method, right)
    {
        let call = format!("{not}java.util.Objects.equals({}, {})", left.text(), right.text());
        mutator.replace("EOC", comparison, call);
    }
}

/// Whether an operand is known to be an object that may equal another object.
fn may_equal_another<'h>(method: MethodRef<'h>, operand: SyntaxNode<'h>) -> bool {
    let Some(variable) = method.variable(operand) else { return operand.is("this") };
    match method.class_of(variable) {
        Some(class) => !class.node().is("enum_declaration"),
        None => {
            variable.type_node().is_some_and(|written| written.is("type_identifier generic_type"))
        }
    }
}
