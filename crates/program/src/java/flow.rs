//! Lowers Java to the effects that the analysis of data flow follows: accesses to the object's
//! fields, calls, and the control flow between them.
//!
//! Blind spot: a `break` or a `continue` with a label is taken to leave only the innermost loop.

use std::iter::successors;

use super::Java;
use super::syntax::{
    PRIMITIVE_TYPES, TRANSPARENT_TO_STORES, TYPE_DECLARATIONS, member_declarations, store_to,
};
use crate::flow::{
    AccessKind, AccessTime, CallTarget, Effect, FieldSlot, FlowBuilder, FlowRules, TryBlocks,
    is_changing_method,
};
use crate::frontend::{ConstructorChain, Syntax};
use crate::hierarchy::{ClassRef, FieldRef, Lineage};
use crate::names::{among, bare_type, last_name};
use crate::tree::SyntaxNode;

/// The kinds of node that keep an expression from being a constant.
const NON_CONSTANT_KINDS: &str = "method_invocation object_creation_expression array_initializer \
    array_creation_expression array_access this null_literal assignment_expression \
    update_expression switch_expression";

/// The library classes whose methods, such as `add`, give a new value and change nothing.
const IMMUTABLE_CLASSES: &str = "String BigDecimal BigInteger";

type Effects<'h> = Vec<Effect<'h>>;

impl FlowRules for Java {
    fn lower<'h>(&self, builder: &mut FlowBuilder<'_, 'h>, node: SyntaxNode<'h>) -> Effects<'h> {
        if let Some(slot) = self.field_slot(builder, node) {
            return lower_field(builder, node, slot);
        }
        if let Some(call) = self.invocation(node) {
            return builder.lower_invocation(node, &call);
        }

        match node.kind() {
            // This code runs on another object, and what it does to this object is not known.
            kind if kind == "class_body" || among(TYPE_DECLARATIONS, kind) => vec![Effect::Escape],
            "assert_statement" | "annotation" | "marker_annotation" => Vec::new(),
            "if_statement" | "ternary_expression" => lower_choice(builder, node),
            "binary_expression" if among("&& ||", node.text_of("operator")) => {
                builder.lower_short_circuit(node)
            }
            "while_statement" | "do_statement" | "for_statement" => lower_loop(builder, node),
            "enhanced_for_statement" => lower_for_each(builder, node),
            "switch_expression" => lower_switch(builder, node),
            "try_statement" | "try_with_resources_statement" => vec![lower_try(builder, node)],
            "lambda_expression" => {
                // The lambda may run here, and its final `return` leaves only the lambda.
                let mut body = builder.lower(node.field("body"));
                body.pop_if(|last| matches!(last, Effect::Return));
                vec![Effect::maybe(body)]
            }
            "break_statement" => vec![Effect::Break],
            "continue_statement" => vec![Effect::Continue],
            "yield_statement" => builder.lower_jump(node, Effect::Break),
            "return_statement" => builder.lower_jump(node, Effect::Return),
            "throw_statement" => builder.lower_jump(node, Effect::Throw),
            "assignment_expression" | "update_expression" => lower_store(builder, node),
            "variable_declarator" => {
                let mut effects = builder.lower(node.field("value"));
                effects.push(Effect::Rebind(node.text_of("name")));
                effects
            }
            // In these three, the identifier that is left out is no variable.
            "field_access" => builder.lower(node.field("object")),
            "method_reference" => builder.lower(node.first_child()),
            "labeled_statement" => builder.lower(node.last_child()),
            "this" if builder.self_name().is_some() && lets_object_escape(node) => {
                vec![Effect::Escape]
            }
            _ => builder.lower(node.children()),
        }
    }

    /// The declarations of fields and the blocks of a class, in the order of the text.
    fn lower_initialisers<'h>(
        &self,
        builder: &mut FlowBuilder<'_, 'h>,
        class: ClassRef<'h>,
    ) -> Effects<'h> {
        let mut effects = Vec::new();
        for declaration in member_declarations(class.node()) {
            if declaration.is("block") {
                effects.extend(builder.lower([declaration]));
            }
            for field in class.fields() {
                if field.span.start == declaration.start() && !field.is_static {
                    effects.extend(lower_field_declaration(builder, field, declaration));
                }
            }
        }
        effects
    }

    /// A constructor first calls another. The initialisers then run, unless that other constructor
    /// is of the same class and has run them.
    fn lower_constructor<'h>(
        &self,
        builder: &mut FlowBuilder<'_, 'h>,
        class: ClassRef<'h>,
        initialisers: &[Effect<'h>],
    ) -> Effects<'h> {
        let declaration = builder.method.map_or_else(|| class.node(), |written| written.node());
        let mut statements = builder.method.map(|written| written.statements()).unwrap_or_default();
        let position =
            statements.iter().position(|node| node.is("explicit_constructor_invocation"));
        let explicit_call = position.map(|position| statements.remove(position));

        let arguments = explicit_call.map(|call| call.children_of("arguments")).unwrap_or_default();
        let chain = explicit_call.and_then(|call| self.constructor_chain(call));
        let stays_in_class = chain == Some(ConstructorChain::SameClass);
        let next_class = if stays_in_class { Some(class) } else { superclass(class) };

        let mut effects = builder.lower(arguments.iter().copied());
        if let Some(next_class) = next_class {
            let target = CallTarget::Constructor(next_class);
            let node = explicit_call.unwrap_or(declaration);
            effects.push(builder.call(target, "", arguments.len(), node));
        }
        if !stays_in_class {
            effects.extend_from_slice(initialisers);
        }
        effects.extend(builder.lower(statements));
        effects
    }

    fn field_slot<'h>(
        &self,
        builder: &FlowBuilder<'_, 'h>,
        node: SyntaxNode<'h>,
    ) -> Option<FieldSlot<'h>> {
        let class = builder.class?;
        // A static method has no object.
        builder.self_name()?;

        let field = match (node.kind(), node.text_of("object")) {
            ("field_access", "this") => class.lineage().field(node.text_of("field"))?,
            ("field_access", "super") => class.ancestors().field(node.text_of("field"))?,
            ("identifier", _) => {
                let field = class.lineage().field(node.text())?;
                if builder.is_local(node) || node.field_name() == "name" {
                    return None;
                }
                field
            }
            _ => return None,
        };
        (!field.is_static).then_some(FieldSlot { owner: Some(field.class), name: field.name() })
    }

    fn is_deferred(&self, node: SyntaxNode) -> bool {
        node.is("lambda_expression")
    }

    fn implicit_constructor<'h>(&self, lineage: Lineage<'h>) -> Option<ClassRef<'h>> {
        let class = lineage.classes().next()?;
        class.methods().all(|method| !method.is_constructor()).then_some(class)
    }

    /// Whether the field may be what Java calls a constant variable. The names in its value are
    /// taken for constants too.
    fn is_inlined(&self, field: FieldRef) -> bool {
        let has_constant_type = |written: SyntaxNode| {
            written.is(PRIMITIVE_TYPES) || last_name(written.text()) == "String"
        };
        let is_constant =
            |value: SyntaxNode| value.descendants().iter().all(|node| !node.is(NON_CONSTANT_KINDS));
        field.is_final
            && field.variable().type_node().is_some_and(has_constant_type)
            && field.value().is_some_and(is_constant)
    }
}

/// The nearest ancestor with source that is no interface.
fn superclass(class: ClassRef<'_>) -> Option<ClassRef<'_>> {
    class.ancestors().classes().find(|ancestor| ancestor.node().is("class_declaration"))
}

/// Whether a use of `this` as a value may hand the object to code that is not followed.
fn lets_object_escape(this: SyntaxNode) -> bool {
    match this.parent_kind() {
        "return_statement" | "field_access" => false,
        "binary_expression" => !among("== !=", this.parent_text_of("operator")),
        _ => true,
    }
}

fn lower_choice<'h>(builder: &mut FlowBuilder<'_, 'h>, node: SyntaxNode<'h>) -> Effects<'h> {
    let mut effects = builder.lower(node.field("condition"));
    let taken = builder.lower(node.field("consequence"));
    let not_taken = builder.lower(node.field("alternative"));
    effects.push(Effect::Either(vec![taken, not_taken]));
    effects
}

/// Lowers a `while`, a `do` or a plain `for`.
fn lower_loop<'h>(builder: &mut FlowBuilder<'_, 'h>, node: SyntaxNode<'h>) -> Effects<'h> {
    let mut effects = builder.lower(node.fields("init"));

    let condition = node.field("condition");
    let mut test = builder.lower(condition);
    if condition.is_some_and(|condition| condition.text().trim_matches(['(', ')']) != "true") {
        test.push(Effect::maybe(vec![Effect::Break]));
    }
    let body = builder.lower(node.field("body"));
    let update = builder.lower(node.fields("update"));

    effects.push(if node.is("do_statement") {
        Effect::breakable_loop(body, test)
    } else {
        Effect::breakable_loop([test, body].concat(), update)
    });
    effects
}

fn lower_for_each<'h>(builder: &mut FlowBuilder<'_, 'h>, node: SyntaxNode<'h>) -> Effects<'h> {
    let mut effects = builder.lower(node.field("value"));
    let mut round = vec![Effect::maybe(vec![Effect::Break]), Effect::Rebind(node.text_of("name"))];
    round.extend(builder.lower(node.field("body")));
    effects.push(Effect::breakable_loop(round, Vec::new()));
    effects
}

fn lower_switch<'h>(builder: &mut FlowBuilder<'_, 'h>, node: SyntaxNode<'h>) -> Effects<'h> {
    let mut effects = builder.lower(node.field("condition"));

    // The cases are lowered from the last, since a case that falls through needs the next.
    let mut branches: Vec<Effects> = Vec::new();
    let mut has_default = false;
    for case in node.children_of("body").into_iter().rev() {
        let parts = case.children();
        has_default |= parts.iter().any(|part| part.text() == "default");
        let mut branch = builder.lower(parts.into_iter().filter(|part| !part.is("switch_label")));

        let falls_through =
            case.is("switch_block_statement_group") && !branch.last().is_some_and(Effect::is_jump);
        if falls_through && let Some(next) = branches.last() {
            branch.extend_from_slice(next);
        }
        branches.push(branch);
    }
    if !has_default {
        branches.push(Vec::new());
    }

    effects.push(Effect::Breakable(vec![Effect::Either(branches)]));
    effects
}

fn lower_try<'h>(builder: &mut FlowBuilder<'_, 'h>, node: SyntaxNode<'h>) -> Effect<'h> {
    let body = builder.lower(node.children_of_kind("resource_specification block"));
    let clauses = node.children_of_kind("catch_clause");
    let handlers = clauses.iter().map(|clause| builder.lower(clause.part("block"))).collect();
    let finally = builder.lower(node.part("finally_clause"));
    Effect::Try(TryBlocks { body, on_success: Vec::new(), handlers, finally })
}

fn lower_field_declaration<'h>(
    builder: &mut FlowBuilder<'_, 'h>,
    field: FieldRef<'h>,
    declaration: SyntaxNode<'h>,
) -> Effects<'h> {
    let value = field.value();
    let mut effects = builder.lower(value);

    let slot = FieldSlot { owner: Some(field.class), name: field.name() };
    let node = value.or(declaration.field("declarator")).unwrap_or(declaration);
    let time = AccessTime::Declared { declaration, is_blank: value.is_none() };
    effects.extend(builder.access(slot, AccessKind::Definition, node, time));
    effects
}

/// Lowers `node`, which is the field `slot` of the object. An assignment to it is left to
/// [`lower_store`], since that happens only once the new value has been worked out.
fn lower_field<'h>(
    builder: &mut FlowBuilder<'_, 'h>,
    node: SyntaxNode<'h>,
    slot: FieldSlot<'h>,
) -> Effects<'h> {
    let mut effects = Vec::new();
    let is_replaced = store_to(node).is_some_and(|store| store.text_of("operator") == "=");
    if !is_replaced {
        effects.extend(builder.access(slot, AccessKind::Use, node, AccessTime::WithReceiver));
    }
    if is_receiver_of_change(node) && slot.declaration().is_some_and(may_hold_container) {
        effects.extend(builder.access(
            slot,
            AccessKind::Definition,
            node,
            AccessTime::WithReceiver,
        ));
    }
    effects
}

/// Whether a method such as `add` is called on a field or on a part of it: `rows[i].cells.add(x)`.
fn is_receiver_of_change(field: SyntaxNode) -> bool {
    let mut path = field;
    while let Some(parent) = path.parent() {
        match path.role() {
            ("array_access", "array") | ("field_access", "object") => path = parent,
            ("method_invocation", "object") => return is_changing_method(parent.text_of("name")),
            _ => break,
        }
    }
    false
}

/// Whether a field may hold a library's container. An object of the project is not taken for a
/// container, since its `add` may do anything.
fn may_hold_container(field: FieldRef) -> bool {
    let written = field.variable().type_text().unwrap_or_default();
    field.class.class_named(written).is_none()
        && !among(IMMUTABLE_CLASSES, last_name(bare_type(written)))
}

/// Lowers an assignment, a `++` or a `--`.
fn lower_store<'h>(builder: &mut FlowBuilder<'_, 'h>, store: SyntaxNode<'h>) -> Effects<'h> {
    let mut effects = builder.lower(store.children());
    let Some(target) = store.first_child() else { return effects };

    // A store to `rows[i].size` counts as a definition of the field `rows`.
    let containers = successors(Some(target), |place| match place.kind() {
        "array_access" | "field_access" => place.first_child(),
        kind if among(TRANSPARENT_TO_STORES, kind) => place.last_child(),
        _ => None,
    });
    for place in containers {
        if let Some(slot) = Java.field_slot(builder, place) {
            let time = AccessTime::After(store);
            effects.extend(builder.access(slot, AccessKind::Definition, place, time));
            break;
        }
    }

    effects.extend(builder.variable_name(target).map(Effect::Rebind));
    effects
}
