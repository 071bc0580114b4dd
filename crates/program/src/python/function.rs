//! Reads Python's functions and methods into the model.

use std::sync::OnceLock;

use super::Python;
use super::syntax::{Decorators, definition, is_mangled, is_target};
use super::uses::UseReader;
use crate::frontend::Syntax;
use crate::hierarchy::MethodRef;
use crate::model::forwarding::{Forwarding, InheritedCall};
use crate::model::{
    ClassMember, Declaration, FormalParameter, FunctionDeclaration, MemberKind, ParameterKind,
    SourceVariable, UseKind, UseReceiver, Visibility,
};
use crate::names::{among, last_name};
use crate::tree::SyntaxNode;

/// The methods that get the class and not an object, without any decorator.
const IMPLICIT_CLASS_METHODS: &str = "__new__ __init_subclass__ __class_getitem__";

/// Reads a `def` that is in no class. It has no object, so what it does is not summarised.
pub fn read_top_level(statement: SyntaxNode) -> ClassMember {
    let node = definition(statement);
    let mut member = ClassMember::new(statement, node.text_of("name"), MemberKind::Method);
    member.parameters = parameters(node);
    member.declaration = declaration(statement, None);
    member
}

/// Reads a `def` in the body of the class with this dotted name.
pub fn read_method(statement: SyntaxNode, class: &str) -> ClassMember {
    let node = definition(statement);
    let mut member = read_code(statement, node.text_of("name"), class);
    let self_name = take_self(&mut parameters(node), &Decorators::of(statement));
    member.declaration = declaration(statement, self_name);
    member
}

/// The member that a `def` or a lambda gives a class under `name`, without its declaration. Any
/// other node gives a member whose code cannot be followed.
pub fn read_code(statement: SyntaxNode, name: &str, class: &str) -> ClassMember {
    let node = definition(statement);
    let decorators = Decorators::of(statement);
    let mut member =
        ClassMember::new(statement, &Python.lookup_name(name, class), kind(name, &decorators));
    member.is_abstract = decorators.has("abstractmethod");
    // `@Base.size.setter` replaces one half of a property. Its signature keeps it from hiding the
    // other half, which is inherited.
    if let Some(half) = decorators.0.iter().find(|decorator| decorator.matches('.').count() > 1) {
        member.signature = last_name(half).into();
    }
    member.parameters = parameters(node);
    let self_name = take_self(&mut member.parameters, &decorators);

    let mut reader =
        UseReader::new(self_name.as_deref().unwrap_or(""), decorators.has("classmethod"), class);
    // Code that has the object under no name of its first parameter cannot be followed.
    if (self_name.is_none() && !decorators.has("staticmethod")) || name == "__new__" {
        reader.body.mark_escape();
    }
    if let Some(decorator) = decorators.first_unknown() {
        reader.body.mark_opaque(format!("has the decorator `{decorator}`"));
    }

    let statements = running_statements(node);
    for &statement in &statements {
        if member.kind == MemberKind::Constructor
            && let Some(call) = inherited_constructor_call(statement, reader.self_name)
        {
            member.forwarding = Forwarding::of(&Python, &member.parameters, &statements, &call);
            reader.visit_all(call.arguments);
        } else {
            reader.visit(statement);
        }
    }
    // Whoever iterates over the object then calls `__next__` on the object itself.
    if name == "__iter__" && reader.returns_self {
        reader.body.add_use(UseReceiver::This, "__next__", UseKind::Call(None));
    }

    member.body = reader.body;
    member
}

fn kind(name: &str, decorators: &Decorators) -> MemberKind {
    match name {
        "__init__" => MemberKind::Constructor,
        "__new__" => MemberKind::Initialiser,
        _ if decorators.has("property cached_property getter") => MemberKind::Getter,
        _ if decorators.has("setter deleter") => MemberKind::Setter,
        _ => MemberKind::Method,
    }
}

/// The written form of a `def`. `self_name` is the parameter that gets its object or class, if any.
fn declaration(statement: SyntaxNode, self_name: Option<String>) -> Declaration {
    let node = definition(statement);
    let decorators = Decorators::of(statement);
    let Some(name_node) = node.field("name") else { return Declaration::Implied };
    // An overload only gives a type to the function that follows it.
    if decorators.has("overload") {
        return Declaration::Implied;
    }

    let name = name_node.text();
    let is_private = name.starts_with('_') && !name.ends_with("__");
    let body = if decorators.has("abstractmethod") { None } else { node.field("body") };
    Declaration::Function(FunctionDeclaration {
        span: statement.span(),
        name: name_node.span(),
        body: body.map(SyntaxNode::span),
        is_static: self_name.is_none()
            || decorators.has("classmethod")
            || among(IMPLICIT_CLASS_METHODS, name),
        self_name: self_name.unwrap_or_default(),
        // This is empty under a decorator, which may change the result.
        result_type: statement.text_of("return_type").into(),
        is_virtual: !is_mangled(name),
        visibility: if is_private { Visibility::Private } else { Visibility::Open },
        locals: OnceLock::new(),
    })
}

/// All the parameters of a `def` or a lambda.
fn parameters(function: SyntaxNode) -> Vec<FormalParameter> {
    let mut parameters = Vec::new();
    for node in function.children_of("parameters") {
        // The separators `*` and `/` have no name.
        let Some(name) = node.descendants().into_iter().find(|inner| inner.is("identifier")) else {
            continue;
        };
        let variable = SourceVariable::new(
            name.text(),
            node.field("type"),
            node.field("value"),
            function.range(),
        );
        let kind =
            if node.text().starts_with('*') { ParameterKind::Rest } else { ParameterKind::Single };
        parameters.push(FormalParameter { variable, kind });
    }
    parameters
}

/// Removes the parameter of a method that gets its object or class, and gives its name.
fn take_self(parameters: &mut Vec<FormalParameter>, decorators: &Decorators) -> Option<String> {
    if decorators.has("staticmethod") || parameters.first()?.kind == ParameterKind::Rest {
        return None;
    }
    Some(parameters.remove(0).variable.name)
}

/// The statements of a `def` without docstrings, or the expression of a lambda.
fn running_statements(function: SyntaxNode) -> Vec<SyntaxNode> {
    if function.is("lambda") {
        return Vec::from_iter(function.field("body"));
    }
    let is_docstring = |statement: &SyntaxNode| {
        statement.is("expression_statement")
            && statement.children().iter().all(|child| child.string_value().is_some())
    };
    let mut statements = function.children_of("body");
    statements.retain(|statement| !is_docstring(statement));
    statements
}

/// Recognises the statements `super().__init__(..)` and `Base.__init__(self, ..)`.
fn inherited_constructor_call<'a>(
    statement: SyntaxNode<'a>,
    self_name: &str,
) -> Option<InheritedCall<'a>> {
    if !statement.is("expression_statement") {
        return None;
    }
    let call = statement.last_child()?;
    let function = call.field("function")?;
    if function.text_of("attribute") != "__init__" {
        return None;
    }

    let object = function.field("object")?;
    let mut arguments = call.children_of("arguments");
    let receiver = if Python.is_super(object) {
        UseReceiver::Super
    } else if arguments.first()?.text() == self_name {
        arguments.remove(0);
        UseReceiver::Class(object.text().into())
    } else {
        return None;
    };
    Some(InheritedCall { statement, receiver, arguments })
}

/// The names that a function assigns to, apart from its parameters. Those of the functions and
/// classes inside it count too.
pub fn read_locals(method: MethodRef) -> Vec<SourceVariable> {
    let function = definition(method.node());
    let mut locals: Vec<SourceVariable> = Vec::new();
    for target in function.descendants() {
        if !target.is("identifier") || !is_target(target) {
            continue;
        }
        let name = target.text();
        if let Some(known) = locals.iter_mut().find(|local| local.name == name) {
            // What is assigned twice has no one value.
            known.value = None;
        } else if method.parameters().all(|parameter| parameter.name() != name) {
            let assignment = target.parent().filter(|parent| parent.is("assignment"));
            let declared_type = assignment.and_then(|assignment| assignment.field("type"));
            let value = assignment.and_then(|assignment| assignment.field("right"));
            locals.push(SourceVariable::new(name, declared_type, value, function.range()));
        }
    }
    locals
}
