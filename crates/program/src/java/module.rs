//! Reads a Java file into the model: its package, its imports, and its types with their members.
//!
//! Anonymous and local classes are not read as classes. Their code counts as that of the member
//! which makes them.

use std::sync::OnceLock;

use super::syntax::{
    TYPE_DECLARATIONS, active_annotation, erased_type, has_modifier, member_declarations,
};
use super::uses::{self, creation_name};
use super::{Java, variables};
use crate::frontend::{ConstructorChain, Syntax};
use crate::model::forwarding::{Forwarding, InheritedCall, PlainCall};
use crate::model::{
    Base, ClassMember, Declaration, FieldDeclaration, FormalParameter, FunctionDeclaration,
    MemberKind, SourceClass, SourceModule, SourceVariable, UseKind, UseReceiver, Visibility,
};
use crate::names::{among, last_name};
use crate::tree::SyntaxNode;

/// The names through which a class can be loaded without being named in the source.
const LOADERS: &str = "forName loadClass ServiceLoader ResourceBundle";

pub fn read(root: SyntaxNode) -> SourceModule {
    let mut module = SourceModule::default();
    for node in root.children() {
        match node.kind() {
            "package_declaration" => module.package = dotted_name(node).into(),
            "import_declaration" => {
                let name = dotted_name(node);
                let local = if node.has_part("asterisk") { "*" } else { last_name(name) };
                module.add_import(local, name, None);
            }
            kind if among(TYPE_DECLARATIONS, kind) => read_type(node, "", &mut module.classes),
            _ => {}
        }
    }

    let is_loader = |node: &SyntaxNode| node.is("identifier") && among(LOADERS, node.text());
    module.imports_anything = root.descendants().iter().any(is_loader);
    module
}

/// The name in a `package` or an `import` declaration.
fn dotted_name(declaration: SyntaxNode<'_>) -> &str {
    let names = declaration.children_of_kind("identifier scoped_identifier");
    names.first().map_or("", |name| name.text())
}

/// Adds a type to `classes`, and then the types that are nested in it. `prefix` is the dotted name
/// of the enclosing type with a final dot, or is empty.
fn read_type(node: SyntaxNode, prefix: &str, classes: &mut Vec<SourceClass>) {
    let mut class = SourceClass::new(node, format!("{prefix}{}", node.text_of("name")));
    class.is_interface = node.is("interface_declaration");
    class.is_declared_abstract = class.is_interface || has_modifier(node, "abstract");
    class.doubt = active_annotation(node).map(|name| format!("has the annotation `{name}`"));
    class.bases = bases(node);

    let mut nested = Vec::new();
    for declaration in member_declarations(node) {
        class.members.extend(members(declaration));
        if declaration.is(TYPE_DECLARATIONS) {
            read_type(declaration, &format!("{}.", class.name), &mut nested);
        }
    }

    // Each component of a record gives it an accessor and a field.
    for component in node.children_of("parameters") {
        let name = component.text_of("name");
        let mut accessor = ClassMember::new(component, name, MemberKind::Method);
        accessor.body.add_use(UseReceiver::This, name, UseKind::Share);
        class.members.extend([accessor, ClassMember::new(component, name, MemberKind::Field)]);
    }
    if !class.is_interface && !class.has_constructor() {
        let mut default_constructor = ClassMember::new(node, "", MemberKind::Constructor);
        default_constructor.forwarding = implicit_super_call(&[]);
        class.members.push(default_constructor);
    }

    classes.push(class);
    classes.append(&mut nested);
}

fn bases(type_declaration: SyntaxNode) -> Vec<Base> {
    let mut bases = Vec::new();
    if let Some(superclass) = type_declaration.field("superclass").and_then(SyntaxNode::last_child)
    {
        bases.push(Base { name: erased_type(superclass), is_interface: false });
    }
    let clause =
        type_declaration.field("interfaces").or(type_declaration.part("extends_interfaces"));
    if let Some(list) = clause.and_then(|clause| clause.part("type_list")) {
        for interface in list.children() {
            bases.push(Base { name: erased_type(interface), is_interface: true });
        }
    }
    bases
}

/// The members that one declaration in the body of a type gives it.
fn members(declaration: SyntaxNode) -> Vec<ClassMember> {
    match declaration.kind() {
        "method_declaration" => vec![method(declaration)],
        "constructor_declaration" | "compact_constructor_declaration" => {
            vec![constructor(declaration)]
        }
        "field_declaration" | "constant_declaration" => {
            let declarators = declaration.children_of_kind("variable_declarator");
            declarators.into_iter().map(|declarator| field(declaration, declarator)).collect()
        }
        "block" | "static_initializer" => {
            let mut initialiser = ClassMember::new(declaration, "", MemberKind::Initialiser);
            initialiser.body = uses::read(&[], [declaration]);
            vec![initialiser]
        }
        // An inner class can use the outer object. All its code counts as one method of the outer
        // class, which creating an object of it calls.
        "class_declaration" if !has_modifier(declaration, "static") => {
            let name = creation_name(declaration.text_of("name"));
            let mut member = ClassMember::new(declaration, &name, MemberKind::Method);
            member.body = uses::read_inner_class(declaration);
            member.is_bound = true;
            vec![member]
        }
        _ => Vec::new(),
    }
}

fn field(declaration: SyntaxNode, declarator: SyntaxNode) -> ClassMember {
    let name = declarator.text_of("name");
    let value = declarator.field("value");
    let is_in_interface = declaration.is("constant_declaration");

    let mut member = ClassMember::new(declarator, name, MemberKind::Field);
    member.body = uses::read(&[], value);
    member.starts_blank = value.is_none();
    let scope = declaration.parent().unwrap_or(declaration).range();
    member.declaration = Declaration::Field(FieldDeclaration {
        span: declaration.span(),
        variable: SourceVariable::new(name, declaration.field("type"), value, scope),
        is_static: is_in_interface || has_modifier(declaration, "static"),
        is_private: has_modifier(declaration, "private"),
        is_final: is_in_interface || has_modifier(declaration, "final"),
    });
    member
}

fn method(node: SyntaxNode) -> ClassMember {
    let is_native = has_modifier(node, "native");
    let parameter_types: Vec<String> = node
        .children_of("parameters")
        .into_iter()
        .map(|parameter| erased_type(parameter.field("type").unwrap_or(parameter)))
        .collect();

    let mut member = ClassMember::new(node, node.text_of("name"), MemberKind::Method);
    member.signature = parameter_types.join(",");
    member.is_bound = has_modifier(node, "private static");
    member.is_abstract = node.field("body").is_none() && !is_native;
    member.parameters = variables::parameters(node);
    member.declaration = function_declaration(node);
    member.body = uses::read(&member.parameters, node.field("body"));
    if is_native {
        member.body.mark_opaque("is native");
    }
    member
}

/// A constructor's name is empty, since no use of a member can mean it.
fn constructor(node: SyntaxNode) -> ClassMember {
    let statements = node.children_of("body");
    let mut member = ClassMember::new(node, "", MemberKind::Constructor);
    member.parameters = variables::parameters(node);
    member.declaration = function_declaration(node);
    member.forwarding = forwarding(&member.parameters, &statements);
    member.body = uses::read(&member.parameters, statements);
    member
}

fn function_declaration(node: SyntaxNode) -> Declaration {
    let Some(name) = node.field("name") else { return Declaration::Implied };
    let is_method = node.is("method_declaration");
    let visibility = if has_modifier(node, "private") {
        Visibility::Private
    } else if has_modifier(node, "protected") {
        Visibility::Protected
    } else {
        Visibility::Open
    };
    let is_static = is_method && has_modifier(node, "static");

    Declaration::Function(FunctionDeclaration {
        span: node.span(),
        name: name.span(),
        body: node.field("body").map(SyntaxNode::span),
        self_name: "this".into(),
        result_type: node.text_of("type").into(),
        is_static,
        is_virtual: is_method && !is_static && visibility != Visibility::Private,
        visibility,
        locals: OnceLock::new(),
    })
}

/// How a constructor with these statements calls the constructor of its superclass.
fn forwarding(parameters: &[FormalParameter], statements: &[SyntaxNode]) -> Forwarding {
    let explicit_call = statements.iter().find(|node| node.is("explicit_constructor_invocation"));
    let Some(&statement) = explicit_call else { return implicit_super_call(statements) };
    if Java.constructor_chain(statement) != Some(ConstructorChain::Parent) {
        return Forwarding::Irregular;
    }
    let arguments = statement.children_of("arguments");
    let call = InheritedCall { statement, receiver: UseReceiver::Super, arguments };
    Forwarding::of(&Java, parameters, statements, &call)
}

/// The `super()` that Java puts before the statements of a constructor that calls no other.
fn implicit_super_call(statements: &[SyntaxNode]) -> Forwarding {
    Forwarding::Plain(PlainCall {
        receiver: UseReceiver::Super,
        count: 0,
        keywords: Vec::new(),
        does_more: !statements.is_empty(),
    })
}
