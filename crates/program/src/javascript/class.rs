//! Reads JavaScript's classes and functions into the model.

use std::sync::OnceLock;

use super::JavaScript;
use super::syntax::{FUNCTION_EXPRESSIONS, member_name};
use super::uses::{self, ITERATOR};
use crate::frontend::Syntax;
use crate::hierarchy::MethodRef;
use crate::model::forwarding::{Forwarding, InheritedCall};
use crate::model::{
    Base, ClassMember, Declaration, FieldDeclaration, FormalParameter, FunctionDeclaration,
    MemberKind, ParameterKind, SourceClass, SourceVariable, UseKind, UseReceiver, Visibility,
};
use crate::tree::SyntaxNode;

/// The kinds of node at whose end a `let` or a `const` in them goes out of scope.
const SCOPES: &str = "statement_block for_statement switch_body";

/// Reads the declaration of a class or a class expression, which is to go by `name`.
pub fn read(node: SyntaxNode, name: &str) -> SourceClass {
    let mut class = SourceClass::new(node, name.into());
    if let Some(base) = node.part("class_heritage").and_then(SyntaxNode::last_child) {
        class.bases.push(Base { name: base.text().into(), is_interface: false });
    }

    // A decorator before `export` belongs to the statement around the class.
    let definitions = node.children_of("body");
    let is_decorated = |node: SyntaxNode| node.has_part("decorator");
    if is_decorated(node)
        || node.parent().is_some_and(is_decorated)
        || definitions.iter().copied().any(is_decorated)
    {
        class.doubt = Some("has a decorator".into());
    }

    for definition in definitions {
        // A static block has no key, and gets an empty name.
        let key = definition.field("name").or(definition.field("property"));
        match key.map_or(Some(String::new()), member_name) {
            Some(name) => class.members.push(read_member(definition, &name)),
            None => class.doubt = Some("has a member whose name is computed".into()),
        }
    }
    class
}

/// Reads a function that is declared at the top level. It has no object, so what it does is not
/// summarised.
pub fn read_function(node: SyntaxNode) -> ClassMember {
    let mut member = ClassMember::new(node, node.text_of("name"), MemberKind::Method);
    member.parameters = parameters(node);
    member.declaration = function_declaration(node);
    member
}

fn read_member(node: SyntaxNode, name: &str) -> ClassMember {
    let is_field = node.is("field_definition");
    let mut member = ClassMember::new(node, name, kind(node, name));
    member.is_bound = name.starts_with('#');
    // The class, the object and its prototype each hold their members apart, so a member hides only
    // members that are held in the same place.
    if is_static(node) {
        member.signature = "static".into();
    } else if is_field {
        member.signature = "instance".into();
    }
    member.parameters = parameters(node);
    member.declaration =
        if is_field { field_declaration(node) } else { function_declaration(node) };

    match node.field("value") {
        Some(value) => read_statements(&[value], &mut member),
        None => read_statements(&node.children_of("body"), &mut member),
    }
    // The defaults of parameters can use the object too.
    if let Some(parameters) = node.field("parameters") {
        uses::visit(parameters, &mut member.body);
    }
    member
}

fn kind(node: SyntaxNode, name: &str) -> MemberKind {
    match node.kind() {
        "class_static_block" => MemberKind::Initialiser,
        "field_definition" if node.field_of_kind("value", FUNCTION_EXPRESSIONS).is_some() => {
            MemberKind::Method
        }
        "field_definition" => MemberKind::Field,
        _ if name == "constructor" => MemberKind::Constructor,
        _ if node.has_part("get") || node.has_part("static get") => MemberKind::Getter,
        _ if node.has_part("set") => MemberKind::Setter,
        _ => MemberKind::Method,
    }
}

/// The grammar makes one token of `static get` if a line ends after it.
fn is_static(member: SyntaxNode) -> bool {
    member.has_part("static") || member.has_part("static get")
}

fn read_statements(statements: &[SyntaxNode], member: &mut ClassMember) {
    for &statement in statements {
        if let Some(call) = super_call(statement) {
            member.forwarding = Forwarding::of(&JavaScript, &member.parameters, statements, &call);
            // The arguments are then only parameters.
            if matches!(member.forwarding, Forwarding::Plain(_)) {
                continue;
            }
        }

        uses::visit(statement, &mut member.body);
        if member.kind == MemberKind::Constructor && statement.is("return_statement") {
            member.body.mark_opaque("returns another object");
        }
        // Whoever iterates over the object then calls `next` on the object itself.
        if member.name == ITERATOR && statement.text().starts_with("return this") {
            member.body.add_use(UseReceiver::This, "next", UseKind::Call(None));
        }
    }
}

/// Recognises the statement `super(..)`.
fn super_call(statement: SyntaxNode) -> Option<InheritedCall> {
    if !statement.is("expression_statement") {
        return None;
    }
    let call = statement.last_child()?;
    JavaScript.constructor_chain(call)?;
    let arguments = call.children_of("arguments");
    Some(InheritedCall { statement, receiver: UseReceiver::Super, arguments })
}

/// The written form of a method or a function. A static block has none.
fn function_declaration(node: SyntaxNode) -> Declaration {
    let Some(name) = node.field("name") else { return Declaration::Implied };
    let is_method = node.is("method_definition");
    let is_private = name.is("private_property_identifier");
    let has_object = is_method && !is_static(node);

    Declaration::Function(FunctionDeclaration {
        span: node.span(),
        name: name.span(),
        body: node.field("body").map(SyntaxNode::span),
        self_name: if is_method { "this".into() } else { String::new() },
        result_type: String::new(),
        is_static: !has_object,
        is_virtual: has_object && !is_private,
        visibility: if is_private { Visibility::Private } else { Visibility::Open },
        locals: OnceLock::new(),
    })
}

fn field_declaration(node: SyntaxNode) -> Declaration {
    let name = node.text_of("property");
    Declaration::Field(FieldDeclaration {
        span: node.span(),
        variable: SourceVariable::new(name, None, node.field("value"), node.range()),
        is_static: is_static(node),
        is_private: name.starts_with('#'),
        is_final: false,
    })
}

/// A parameter that is a pattern, such as `{ x, y }`, has the text of the pattern as its name.
fn parameters(function: SyntaxNode) -> Vec<FormalParameter> {
    let parameter = |node: SyntaxNode| {
        let name = node.field("left").unwrap_or(node).text().trim_start_matches('.');
        let kind =
            if node.is("rest_pattern") { ParameterKind::Rest } else { ParameterKind::Single };
        FormalParameter {
            variable: SourceVariable::new(name, None, node.field("right"), function.range()),
            kind,
        }
    };
    function.children_of("parameters").into_iter().map(parameter).collect()
}

/// The variables that a function declares by plain names. A `var` is taken to last only until the
/// end of its block.
pub fn read_locals(method: MethodRef) -> Vec<SourceVariable> {
    let mut locals = Vec::new();
    for node in method.body_nodes() {
        if node.is("variable_declarator")
            && let Some(name) = node.field_of_kind("name", "identifier")
            && let Some(scope) = node.upwards().find(|outer| outer.is(SCOPES))
        {
            let value = node.field("value");
            locals.push(SourceVariable::new(name.text(), None, value, node.end()..scope.end()));
        }
    }
    locals
}
