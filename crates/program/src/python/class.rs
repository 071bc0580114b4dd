//! Reads a Python class into the model, with the members that well-known decorators generate.

use super::syntax::{Decorators, definition, is_mangled};
use super::{Python, function};
use crate::frontend::Syntax;
use crate::model::forwarding::Forwarding;
use crate::model::{
    Base, ClassMember, Declaration, FieldDeclaration, MemberKind, SourceClass, SourceVariable,
    UseKind, UseReceiver,
};
use crate::names::{bare_type, last_name};
use crate::tree::SyntaxNode;

const ORDERING_METHODS: &str = "__lt__ __le__ __gt__ __ge__";
const DATACLASS_METHODS: &str = "__eq__ __repr__ __hash__";

/// Adds the class that a statement defines to `classes`, and then the classes that are nested in
/// it. `prefix` is the dotted name of the enclosing class with a final dot, or is empty.
pub fn read(statement: SyntaxNode, prefix: &str, classes: &mut Vec<SourceClass>) {
    let node = definition(statement);
    let mut class = SourceClass::new(statement, format!("{prefix}{}", node.text_of("name")));
    let mut nested = Vec::new();

    for argument in node.children_of("superclasses") {
        read_base(argument, &mut class);
    }
    for inner in node.children_of("body") {
        read_statement(inner, &mut class, &mut nested);
    }
    apply_decorators(statement, &mut class);
    if class.has_member("__init_subclass__") {
        class.doubt = Some("has `__init_subclass__`".into());
    }

    classes.push(class);
    classes.append(&mut nested);
}

/// Reads one of the arguments after the name of a class.
fn read_base(argument: SyntaxNode, class: &mut SourceClass) {
    if argument.is("keyword_argument") {
        // Any other metaclass, or an option for a parent, can do anything to the class.
        if last_name(argument.text_of("value")) != "ABCMeta" {
            class.doubt = Some(format!("is declared with `{}`", argument.text()));
        }
        return;
    }

    let name = if argument.is("subscript") { argument.text_of("value") } else { argument.text() };
    class.bases.push(Base { name: name.into(), is_interface: false });
    if last_name(bare_type(argument.text())) == "Protocol" {
        class.is_structural = true;
        class.is_declared_abstract = true;
    }
}

/// Reads a statement of a class's body, or a part of such a statement.
fn read_statement(statement: SyntaxNode, class: &mut SourceClass, nested: &mut Vec<SourceClass>) {
    let node = definition(statement);
    match node.kind() {
        "function_definition" => class.members.push(function::read_method(statement, &class.name)),
        "class_definition" => {
            class.members.push(ClassMember::new(node, node.text_of("name"), MemberKind::Field));
            read(statement, &format!("{}.", class.name), nested);
        }
        "assignment" | "augmented_assignment" => read_attributes(node, class),
        _ => {
            if node.is("call delete_statement for_statement import_statement import_from_statement")
            {
                class.doubt = Some("runs statements in its body".into());
            }
            for inner in node.children() {
                read_statement(inner, class, nested);
            }
        }
    }
}

/// Adds the members that an assignment in a class's body defines.
fn read_attributes(assignment: SyntaxNode, class: &mut SourceClass) {
    // In `a = b = value`, the second assignment is the right side of the first.
    let mut targets = Vec::new();
    let mut value = Some(assignment);
    while let Some(link) = value.filter(|node| node.is("assignment augmented_assignment")) {
        targets.extend(link.field("left").map(SyntaxNode::descendants).unwrap_or_default());
        value = link.field("right");
    }
    targets.retain(|target| target.is("identifier") && target.text() != "__slots__");

    let first_new = class.members.len();
    for target in targets {
        let name = Python.lookup_name(target.text(), &class.name);
        let mut members = value.map(|value| methods_in(value, &name, class)).unwrap_or_default();
        if members.is_empty() {
            members.push(plain_attribute(assignment, &name));
        }
        class.members.extend(members);
    }

    // The statement is one declaration, however many members it gives rise to.
    if assignment.is("assignment")
        && let Some(first) = class.members.get_mut(first_new)
    {
        first.declaration = Declaration::Field(field_declaration(assignment));
    }
}

fn plain_attribute(assignment: SyntaxNode, name: &str) -> ClassMember {
    let mut member = ClassMember::new(assignment, name, MemberKind::Field);
    if name == "__init__" {
        member.kind = MemberKind::Constructor;
        member.body.mark_opaque("is defined elsewhere");
    }
    member
}

fn field_declaration(assignment: SyntaxNode) -> FieldDeclaration {
    let statement = assignment.parent().unwrap_or(assignment);
    let name = assignment.text_of("left");
    let value = assignment.field("right");
    FieldDeclaration {
        span: statement.span(),
        variable: SourceVariable::new(name, assignment.field("type"), value, statement.range()),
        // A mere annotation puts nothing on the class.
        is_static: value.is_some(),
        is_private: is_mangled(name),
        is_final: false,
    }
}

/// The members called `name` that a class gets from an attribute whose value is a lambda, a call of
/// `property`, or the name of a method. Any other value gives none.
fn methods_in(value: SyntaxNode, name: &str, class: &SourceClass) -> Vec<ClassMember> {
    if value.is("lambda") {
        return vec![function::read_code(value, name, &class.name)];
    }
    if value.is("identifier") {
        return copies_of(value.text(), name, class);
    }
    if value.text_of("function") != "property" {
        return Vec::new();
    }

    let mut accessors = Vec::new();
    for (position, argument) in value.children_of("arguments").into_iter().enumerate() {
        let is_getter = match argument.field("name") {
            Some(keyword) => keyword.text() == "fget",
            None => position == 0,
        };
        let kind = if is_getter { MemberKind::Getter } else { MemberKind::Setter };

        let original = argument.field("value").unwrap_or(argument);
        let mut members = copies_of(original.text(), name, class);
        if members.is_empty() {
            members.push(function::read_code(argument, name, &class.name));
        }
        accessors.extend(members.into_iter().map(|member| ClassMember { kind, ..member }));
    }
    accessors
}

/// Copies, under a new name, of the methods called `original` that a class has so far.
fn copies_of(original: &str, new_name: &str, class: &SourceClass) -> Vec<ClassMember> {
    let original = Python.lookup_name(original, &class.name);
    let copy = |member: &ClassMember| ClassMember {
        name: new_name.into(),
        declaration: Declaration::Implied,
        ..member.clone()
    };
    let members = class.members.iter();
    members.filter(|member| member.name == original && member.is_callable()).map(copy).collect()
}

fn apply_decorators(statement: SyntaxNode, class: &mut SourceClass) {
    for decorator in Decorators::of(statement).0 {
        match last_name(decorator) {
            "dataclass" => apply_dataclass(statement, class),
            "total_ordering" => generate_methods(statement, ORDERING_METHODS, class),
            "final" | "runtime_checkable" | "unique" => {}
            _ => class.doubt = Some(format!("has the decorator `{decorator}`")),
        }
    }
}

fn apply_dataclass(statement: SyntaxNode, class: &mut SourceClass) {
    if !class.has_constructor() {
        let mut constructor = ClassMember::new(statement, "__init__", MemberKind::Constructor);
        constructor.forwarding = Forwarding::Generated;
        for field in class.members.iter().filter(|member| member.kind == MemberKind::Field) {
            constructor.body.add_use(UseReceiver::This, &field.name, UseKind::Write);
        }
        constructor.body.add_use(UseReceiver::This, "__post_init__", UseKind::Call(None));
        class.members.push(constructor);
    }

    generate_methods(statement, DATACLASS_METHODS, class);
    if statement.part("decorator").is_some_and(|decorator| decorator.text().contains("order")) {
        generate_methods(statement, ORDERING_METHODS, class);
    }
}

/// Adds each of some methods that the class does not define. Their code cannot be followed.
fn generate_methods(statement: SyntaxNode, names: &str, class: &mut SourceClass) {
    for name in names.split(' ') {
        if !class.has_member(name) {
            let mut member = ClassMember::new(statement, name, MemberKind::Method);
            member.body.mark_opaque("is generated by a decorator");
            class.members.push(member);
        }
    }
}
