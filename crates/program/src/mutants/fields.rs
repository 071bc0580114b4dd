//! What the languages share of the operators on how fields are named and first set: TKD, JDC, and
//! the tests that VID and SMV need.

use super::Mutator;
use crate::hierarchy::MethodRef;
use crate::names::among;
use crate::tree::SyntaxNode;

/// A node of a method that names a field of the method's object: `this.name`.
pub struct FieldMention<'h> {
    pub node: SyntaxNode<'h>,
    pub name: &'h str,
    method: MethodRef<'h>,
}

impl<'h> FieldMention<'h> {
    /// `None` if the node is no member of the object, or is a method that is being called.
    pub fn of(method: MethodRef<'h>, node: SyntaxNode<'h>) -> Option<FieldMention<'h>> {
        let name = method.member_of_self(node)?;
        if node.field_name() == "function" {
            return None;
        }
        Some(FieldMention { node, name, method })
    }

    /// TKD: takes the field for the local variable of the same name, if there is such a variable.
    pub fn take_for_local(&self, mutator: &mut Mutator) {
        if self.method.local_variable(self.name, self.node.start()).is_some() {
            mutator.replace("TKD", self.node, self.name);
        }
    }

    /// The value, if the mention is where a constructor assigns to the field.
    pub fn initial_value(&self) -> Option<SyntaxNode<'h>> {
        let assignment = self.method.frontend().kinds.assignment;
        if !self.method.is_constructor() || self.node.role() != (assignment, "left") {
            return None;
        }
        self.node.parent()?.field("right")
    }
}

/// JDC: deletes a class's only constructor, if that takes no arguments. `idle_statements` are those
/// that the language's default constructor amounts to, with spaces between them.
pub fn delete_only_constructor(mutator: &mut Mutator, method: MethodRef, idle_statements: &str) {
    let Some(class) = method.class else { return };
    if !method.is_constructor() || !method.member.parameters.is_empty() {
        return;
    }
    let constructor_count = class.methods().filter(|sibling| sibling.is_constructor()).count();
    let is_idle = |statement: &SyntaxNode| among(idle_statements, statement.text());
    if constructor_count == 1 && !method.statements().iter().all(is_idle) {
        mutator.delete("JDC", method.node());
    }
}
