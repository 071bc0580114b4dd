//! Lowers Python to the effects that the analysis of data flow follows: accesses to the object's
//! fields, calls, and the control flow between them.

use super::syntax::{is_mangled, is_target};
use super::{Python, dataclass};
use crate::flow::{
    AccessKind, AccessTime, CallTarget, Effect, FieldSlot, FlowBuilder, FlowRules, KnownValue,
    TryBlocks, is_changing_method,
};
use crate::frontend::Syntax;
use crate::hierarchy::{ClassRef, Lineage, MethodRef};
use crate::names::among;
use crate::tree::SyntaxNode;

const COMPREHENSIONS: &str =
    "list_comprehension set_comprehension dictionary_comprehension generator_expression";

/// The built-in functions that only look at an object.
const INSPECTING_FUNCTIONS: &str = "isinstance type id super";

/// The methods that the built-in types have. Calls of only these say nothing of an object's class.
const BUILT_IN_METHODS: &str = "add append clear close copy count discard extend format get index \
    insert items join keys pop read remove reverse setdefault sort split strip update values write";

type Effects<'h> = Vec<Effect<'h>>;

impl FlowRules for Python {
    fn lower<'h>(&self, builder: &mut FlowBuilder<'_, 'h>, node: SyntaxNode<'h>) -> Effects<'h> {
        match node.kind() {
            // This code runs at another time, and what it then does to the object is not known.
            "function_definition" | "class_definition" | "decorated_definition" | "lambda" => {
                vec![Effect::Escape]
            }
            "type" | "assert_statement" => Vec::new(),
            "if_statement" => lower_if(builder, node, &node.fields("alternative")),
            "conditional_expression" => lower_conditional(builder, node),
            "boolean_operator" => builder.lower_short_circuit(node),
            "while_statement" | "for_statement" => lower_loop(builder, node),
            kind if among(COMPREHENSIONS, kind) => lower_comprehension(builder, node),
            "match_statement" => lower_match(builder, node),
            "try_statement" => vec![lower_try(builder, node)],
            "break_statement" => vec![Effect::Break],
            "continue_statement" => vec![Effect::Continue],
            "return_statement" => builder.lower_jump(node, Effect::Return),
            "raise_statement" => builder.lower_jump(node, Effect::Throw),
            "attribute" => match self.field_slot(builder, node) {
                Some(slot) => lower_field(builder, node, slot),
                None => builder.lower(node.field("object")),
            },
            "call" => match self.invocation(node) {
                Some(call) => builder.lower_invocation(node, &call),
                None => builder.lower(node.children()),
            },
            "assignment" => lower_assignment(builder, node),
            "keyword_argument" => builder.lower(node.field("value")),
            // `f"{self.x=}"` prints its source, so a probe in it would change the string.
            "interpolation" if node.has_part("=") => Vec::new(),
            "identifier" => Vec::from_iter(lower_identifier(builder, node)),
            _ => builder.lower(node.children()),
        }
    }

    fn lower_constructor<'h>(
        &self,
        builder: &mut FlowBuilder<'_, 'h>,
        class: ClassRef<'h>,
        _initialisers: &[Effect<'h>],
    ) -> Effects<'h> {
        match builder.method {
            Some(written) => builder.lower(written.body()),
            None if self.implicit_constructor(class.lineage()) == Some(class) => {
                lower_dataclass_constructor(builder, class)
            }
            None => Vec::new(),
        }
    }

    fn field_slot<'h>(
        &self,
        builder: &FlowBuilder<'_, 'h>,
        node: SyntaxNode<'h>,
    ) -> Option<FieldSlot<'h>> {
        let class = builder.class?;
        if !node.is("attribute") || node.text_of("object") != builder.self_name()? {
            return None;
        }
        Some(slot_in(class, node.text_of("attribute")))
    }

    fn is_deferred(&self, node: SyntaxNode) -> bool {
        node.is(COMPREHENSIONS)
    }

    fn implicit_constructor<'h>(&self, lineage: Lineage<'h>) -> Option<ClassRef<'h>> {
        dataclass::constructor_supplier(lineage)
    }

    /// Goes by the first constructor of the lineage that assigns to the field.
    fn undeclared_field<'h>(
        &self,
        method: MethodRef<'h>,
        expression: SyntaxNode<'h>,
    ) -> Option<KnownValue<'h>> {
        let sets_field =
            |node: &SyntaxNode| node.is("assignment") && node.text_of("left") == expression.text();
        let mut constructors =
            method.class?.lineage().methods().filter(|candidate| candidate.is_constructor());
        constructors.find_map(|constructor| {
            let assignment = constructor.body_nodes().into_iter().find(sets_field)?;
            Some(assigned_value(constructor, assignment))
        })
    }

    fn suggests_project_class(&self, method_name: &str) -> bool {
        !among(BUILT_IN_METHODS, method_name)
    }
}

/// The field that the code of a class means by a name. Only a mangled name belongs to one class.
fn slot_in<'h>(class: ClassRef<'h>, name: &'h str) -> FieldSlot<'h> {
    FieldSlot { owner: is_mangled(name).then_some(class), name }
}

/// What an assignment in a method says about the value. Its type may be written on the assignment,
/// or on the variable that is assigned.
fn assigned_value<'h>(method: MethodRef<'h>, assignment: SyntaxNode<'h>) -> KnownValue<'h> {
    let value = assignment.field("right");
    let annotation = assignment.field("type").map(SyntaxNode::text);
    let written_type = annotation.or_else(|| method.variable(value?)?.type_text());
    let class = match written_type {
        Some(written) => method.class_named(written),
        None => value.and_then(|value| method.class_created_by(value)),
    };
    KnownValue { class, has_declared_type: written_type.is_some(), first_value: value }
}

fn lower_dataclass_constructor<'h>(
    builder: &mut FlowBuilder<'_, 'h>,
    class: ClassRef<'h>,
) -> Effects<'h> {
    let mut effects = Vec::new();
    for generated in dataclass::fields(class).into_iter().filter(|generated| generated.is_set) {
        let field = generated.field;
        effects.push(builder.access_in(
            field.class,
            slot_in(field.class, field.name()),
            AccessKind::Definition,
            field.node(),
            AccessTime::Generated,
        ));
    }

    // The constructor calls this hook only if the class has it.
    let hook = "__post_init__";
    let lineage = class.lineage();
    if lineage.has_foreign_code() || !lineage.callees(None, hook, 0).is_empty() {
        effects.push(builder.call(CallTarget::This, hook, 0, class.node()));
    }
    effects
}

/// Lowers an `if` or an `elif`. `later_clauses` are the `elif` and `else` clauses that follow it.
fn lower_if<'h>(
    builder: &mut FlowBuilder<'_, 'h>,
    clause: SyntaxNode<'h>,
    later_clauses: &[SyntaxNode<'h>],
) -> Effects<'h> {
    let mut effects = builder.lower(clause.field("condition"));
    let taken = builder.lower(clause.field("consequence"));
    let not_taken = match later_clauses {
        [next, rest @ ..] if next.is("elif_clause") => lower_if(builder, *next, rest),
        _ => builder.lower(later_clauses.iter().copied()),
    };
    effects.push(Effect::Either(vec![taken, not_taken]));
    effects
}

fn lower_conditional<'h>(builder: &mut FlowBuilder<'_, 'h>, node: SyntaxNode<'h>) -> Effects<'h> {
    let [if_true, condition, if_false] = node.children()[..] else {
        return builder.lower(node.children());
    };
    let mut effects = builder.lower([condition]);
    effects.push(Effect::Either(vec![builder.lower([if_true]), builder.lower([if_false])]));
    effects
}

fn lower_loop<'h>(builder: &mut FlowBuilder<'_, 'h>, node: SyntaxNode<'h>) -> Effects<'h> {
    let mut effects = builder.lower(node.field("right"));

    let mut round = builder.lower(node.field("condition"));
    let is_endless = among("True 1", node.text_of("condition").trim_matches(['(', ')']));
    if !is_endless {
        // The `else` clause runs when the loop ends by itself.
        let mut exit = builder.lower(node.field("alternative"));
        exit.push(Effect::Break);
        round.push(Effect::maybe(exit));
    }
    round.extend(builder.lower(node.field("left")));
    round.extend(builder.lower(node.field("body")));

    effects.push(Effect::breakable_loop(round, Vec::new()));
    effects
}

/// Only the source of the first `for` is sure to be evaluated.
fn lower_comprehension<'h>(builder: &mut FlowBuilder<'_, 'h>, node: SyntaxNode<'h>) -> Effects<'h> {
    let [element, first_clause, later_clauses @ ..] = &node.children()[..] else {
        return Vec::new();
    };
    let mut effects = builder.lower(first_clause.field("right"));
    effects.push(Effect::maybe(builder.lower(later_clauses.iter().chain([element]).copied())));
    effects
}

fn lower_match<'h>(builder: &mut FlowBuilder<'_, 'h>, node: SyntaxNode<'h>) -> Effects<'h> {
    let mut effects = builder.lower(node.field("subject"));

    let mut branches = Vec::new();
    let mut has_wildcard = false;
    for case in node.children_of("body").into_iter().rev() {
        let parts = case.children();
        has_wildcard |= parts.iter().any(|part| part.text() == "_");
        branches.push(builder.lower(parts.into_iter().filter(|part| !part.is("case_pattern"))));
    }
    if !has_wildcard {
        branches.push(Vec::new());
    }

    effects.push(Effect::Either(branches));
    effects
}

fn lower_try<'h>(builder: &mut FlowBuilder<'_, 'h>, node: SyntaxNode<'h>) -> Effect<'h> {
    let body = builder.lower(node.field("body"));
    let on_success = builder.lower(node.part("else_clause"));
    let clauses = node.children_of_kind("except_clause except_group_clause");
    let handlers = clauses.iter().map(|clause| builder.lower(clause.part("block"))).collect();
    let finally = builder.lower(node.part("finally_clause"));
    Effect::Try(TryBlocks { body, on_success, handlers, finally })
}

/// The value is evaluated before the target. A mere annotation evaluates neither.
fn lower_assignment<'h>(builder: &mut FlowBuilder<'_, 'h>, node: SyntaxNode<'h>) -> Effects<'h> {
    let Some(value) = node.field("right") else { return Vec::new() };
    let mut effects = builder.lower([value]);
    effects.extend(builder.lower(node.field("left")));
    effects
}

/// Lowers `node`, which is the field `slot` of the object.
fn lower_field<'h>(
    builder: &mut FlowBuilder<'_, 'h>,
    node: SyntaxNode<'h>,
    slot: FieldSlot<'h>,
) -> Effects<'h> {
    // A change to `self.rows[i].cells` counts as a change to the field `rows`.
    let mut path = node;
    while Python.is_accessed_into(path)
        && let Some(longer) = path.parent()
    {
        path = longer;
    }
    // `self.add(..)` is a method of the object, and no field.
    let is_changed_in_place = path != node
        && path.role() == ("call", "function")
        && is_changing_method(path.text_of("attribute"));
    let is_assigned = is_target(node);

    let mut effects = Vec::new();
    if !is_assigned || node.parent_kind() == "augmented_assignment" {
        effects.extend(builder.access(slot, AccessKind::Use, node, AccessTime::WithReceiver));
    }
    if is_changed_in_place || is_target(path) {
        effects.extend(builder.access(
            slot,
            AccessKind::Definition,
            node,
            AccessTime::WithReceiver,
        ));
    }
    if is_assigned {
        effects.push(Effect::Rebind(slot.name));
    }
    if slot.name == "__dict__" {
        effects.push(Effect::Escape);
    }
    effects
}

fn lower_identifier<'h>(
    builder: &mut FlowBuilder<'_, 'h>,
    node: SyntaxNode<'h>,
) -> Option<Effect<'h>> {
    if Some(node.text()) == builder.self_name() {
        return lower_self(builder, node);
    }
    (builder.is_local(node) && is_target(node)).then_some(Effect::Rebind(node.text()))
}

/// What comes of using the object itself as a value.
fn lower_self<'h>(builder: &mut FlowBuilder<'_, 'h>, node: SyntaxNode<'h>) -> Option<Effect<'h>> {
    let parent = node.parent()?;
    let special_method = match node.role() {
        ("subscript", "value") if parent.parent_kind() == "delete_statement" => "__delitem__",
        ("subscript", "value") if is_target(parent) => "__setitem__",
        ("subscript", "value") => "__getitem__",
        ("for_statement" | "for_in_clause", "right") => "__iter__",
        ("comparison_operator", _) if is_searched(parent, node) => "__contains__",
        ("argument_list", _) => match parent.parent_text_of("function") {
            "iter" => "__iter__",
            "len" => "__len__",
            function if among(INSPECTING_FUNCTIONS, function) => return None,
            _ => return Some(Effect::Escape),
        },
        ("return_statement", _) => return None,
        _ => return Some(Effect::Escape),
    };
    Some(builder.call(CallTarget::This, special_method, 0, parent))
}

/// Whether an operand is the container of a comparison with `in` or `not in`.
fn is_searched(comparison: SyntaxNode, operand: SyntaxNode) -> bool {
    let parts = comparison.parts();
    parts.last() == Some(&operand) && parts.iter().any(|part| part.kind().ends_with("in"))
}
