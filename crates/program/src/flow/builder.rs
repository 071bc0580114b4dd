//! Helps a language to lower its code to [`Effect`]s. The builder numbers the accesses and calls,
//! and lowers the constructs that are alike in all languages.

use super::{
    AccessKind, AccessTime, CallSite, CallTarget, Effect, FieldAccess, FieldSlot, FlowRules, Flows,
};
use crate::frontend::CallSyntax;
use crate::hierarchy::{ClassRef, MethodRef};
use crate::names::among;
use crate::tree::SyntaxNode;

/// The methods of the usual containers that change them.
const CHANGING_METHODS: &str = "add addAll addFirst addLast append appendleft clear compute \
    computeIfAbsent computeIfPresent decrementAndGet discard extend extendleft getAndIncrement \
    incrementAndGet insert merge move_to_end offer offerFirst offerLast poll pollFirst pollLast \
    pop popitem popleft push put putAll putIfAbsent remove removeAll removeFirst removeIf \
    removeLast retainAll reverse rotate set setLength setdefault sort update";

/// Whether a method of this name is taken to change the container that it is called on.
pub fn is_changing_method(name: &str) -> bool {
    among(CHANGING_METHODS, name)
}

/// Lowers the code of one method, or the code of a class that is in no method.
pub struct FlowBuilder<'f, 'h> {
    flows: &'f mut Flows<'h>,
    pub class: Option<ClassRef<'h>>,
    pub method: Option<MethodRef<'h>>,
}

impl<'f, 'h> FlowBuilder<'f, 'h> {
    pub(super) fn for_class(flows: &'f mut Flows<'h>, class: ClassRef<'h>) -> Self {
        FlowBuilder { flows, class: Some(class), method: None }
    }

    pub(super) fn for_method(flows: &'f mut Flows<'h>, method: MethodRef<'h>) -> Self {
        FlowBuilder { flows, class: method.class, method: Some(method) }
    }

    fn rules(&self) -> &'static dyn FlowRules {
        self.flows.language.flow
    }

    /// The effects of some nodes, one after the other.
    pub fn lower(&mut self, nodes: impl IntoIterator<Item = SyntaxNode<'h>>) -> Vec<Effect<'h>> {
        let rules = self.rules();
        let mut effects = Vec::new();
        for node in nodes {
            effects.extend(rules.lower(self, node));
        }
        effects
    }

    /// The effects of a node's children, followed by a jump such as [`Effect::Return`].
    pub fn lower_jump(&mut self, statement: SyntaxNode<'h>, jump: Effect<'h>) -> Vec<Effect<'h>> {
        let mut effects = self.lower(statement.children());
        effects.push(jump);
        effects
    }

    /// The effects of a logical operation, whose right operand may not be evaluated.
    pub fn lower_short_circuit(&mut self, operation: SyntaxNode<'h>) -> Vec<Effect<'h>> {
        let mut effects = self.lower(operation.field("left"));
        effects.push(Effect::maybe(self.lower(operation.field("right"))));
        effects
    }

    /// Records an access that the code of `class` makes.
    pub fn access_in(
        &mut self,
        class: ClassRef<'h>,
        slot: FieldSlot<'h>,
        kind: AccessKind,
        node: SyntaxNode<'h>,
        time: AccessTime<'h>,
    ) -> Effect<'h> {
        let id = self.flows.accesses.len();
        let method = self.method;
        self.flows.accesses.push(FieldAccess { slot, kind, class, method, node, time });
        Effect::Access(id)
    }

    /// Records an access that the code being lowered makes. Code outside a class makes none.
    pub fn access(
        &mut self,
        slot: FieldSlot<'h>,
        kind: AccessKind,
        node: SyntaxNode<'h>,
        time: AccessTime<'h>,
    ) -> Option<Effect<'h>> {
        Some(self.access_in(self.class?, slot, kind, node, time))
    }

    /// Records a call that the code being lowered makes.
    pub fn call(
        &mut self,
        target: CallTarget<'h>,
        name: &'h str,
        argument_count: usize,
        node: SyntaxNode<'h>,
    ) -> Effect<'h> {
        let id = self.flows.calls.len();
        let FlowBuilder { class, method, .. } = *self;
        self.flows.calls.push(CallSite { target, name, argument_count, class, method, node });
        Effect::Call(id)
    }

    /// What the code calls its object, or `None` if it has no object.
    pub fn self_name(&self) -> Option<&'h str> {
        match self.method {
            Some(method) if method.is_static => None,
            Some(method) => Some(method.self_name()),
            // Only an initialiser is outside a method.
            None => Some("this"),
        }
    }

    /// Whether a node is an identifier that names a parameter or a local variable.
    pub fn is_local(&self, node: SyntaxNode) -> bool {
        let Some(method) = self.method else { return false };
        node.is("identifier") && method.local_variable(node.text(), node.start()).is_some()
    }

    /// The name of the local variable or the field that an expression is, if it is either.
    pub fn variable_name(&self, expression: SyntaxNode<'h>) -> Option<&'h str> {
        if self.is_local(expression) {
            return Some(expression.text());
        }
        Some(self.rules().field_slot(self, expression)?.name)
    }

    /// The effects of `node`, which is a call with these parts.
    pub fn lower_invocation(
        &mut self,
        node: SyntaxNode<'h>,
        call: &CallSyntax<'h>,
    ) -> Vec<Effect<'h>> {
        let target = self.target_of(node, call);

        // The code's object is not evaluated as a value where it only receives the call.
        let mut effects = Vec::new();
        let mut arguments = &call.arguments[..];
        match target {
            None | Some(CallTarget::Variable(_)) => effects = self.lower(call.receiver),
            Some(CallTarget::Ancestor(_)) => arguments = &arguments[1..],
            Some(_) => {}
        }
        effects.extend(self.lower(arguments.iter().copied()));

        if let Some(target) = target {
            effects.push(self.call(target, call.name.text(), call.arguments.len(), node));
        }
        effects
    }

    /// The target of a call, or `None` if the call is not followed.
    fn target_of(&self, node: SyntaxNode<'h>, call: &CallSyntax<'h>) -> Option<CallTarget<'h>> {
        let frontend = self.flows.index.frontend();
        let Some(receiver) = call.receiver else {
            let is_on_object = frontend.objects.has_implicit_this && self.self_name().is_some();
            return is_on_object.then_some(CallTarget::This);
        };

        if frontend.syntax.is_super(receiver) {
            return self.class_given_to_super(receiver).or(self.class).map(CallTarget::Super);
        }
        if let Some(ancestor) = self.method.and_then(|method| method.explicit_ancestor(call)) {
            return Some(CallTarget::Ancestor(ancestor));
        }
        if Some(receiver.text()) == self.self_name() {
            return Some(CallTarget::This);
        }
        if node.upwards().any(|enclosing| self.rules().is_deferred(enclosing)) {
            return None;
        }
        self.variable_name(receiver).map(CallTarget::Variable)
    }

    /// The class `Base` of a receiver that has the form `super(Base, self)`.
    fn class_given_to_super(&self, receiver: SyntaxNode) -> Option<ClassRef<'h>> {
        let first_argument = receiver.field("arguments")?.first_child()?;
        self.method?.class_named(first_argument.text())
    }
}
