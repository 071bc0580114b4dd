//! Reads a Python class into the model, with the members that well-known decorators generate.

use super::syntax::{Decorators, definition, is_mangled};
use super::{Python, function};
use crate::frontend::Syntax;
use crate::model::forwarding::Forwarding;
use crate::model::{
    Base, Class, Declaration, FieldDeclaration, Member, MemberKind, Receiver, UseKind, Variable,
};
use crate::names::{bare_type, last_name};
use crate::tree::Node;

const ORDERING_METHODS: &str = "__lt__ __le__ __gt__ __ge__";
const DATACLASS_METHODS: &str = "__eq__ __repr__ __hash__";

/// Adds the class that a statement defines to `classes`, and then the classes that are nested in
/// it. `prefix` is the dotted name of the enclosing class with a final dot, or is empty.
pub fn read(statement: Node, prefix: &str, classes: &mut Vec<Class>) {
    let node = definition(statement);
    let mut class = Class::new(statement, format!("{prefix}{}", node.text_of("name")));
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
fn read_base(argument: Node, class: &mut Class) {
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
fn read_statement(statement: Node, class: &mut Class, nested: &mut Vec<Class>) {
    let node = definition(statement);
    match node.kind() {
        "function_definition" => class.members.push(function::read_method(statement, &class.name)),
        "class_definition" => {
            class.members.push(Member::new(node, node.text_of("name"), MemberKind::Field));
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
fn read_attributes(assignment: Node, class: &mut Class) {
    // In `a = b = value`, the second assignment is the right side of the first.
    let mut targets = Vec::new();
    let mut value = Some(assignment);
    while let Some(link) = value.filter(|node| node.is("assignment augmented_assignment")) {
        targets.extend(link.field("left").map(Node::descendants).unwrap_or_default());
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

fn plain_attribute(assignment: Node, name: &str) -> Member {
    let mut member = Member::new(assignment, name, MemberKind::Field);
    if name == "__init__" {
        member.kind = MemberKind::Constructor;
        member.body.mark_opaque("is defined elsewhere");
    }
    member
}

fn field_declaration(assignment: Node) -> FieldDeclaration {
    let statement = assignment.parent().unwrap_or(assignment);
    let name = assignment.text_of("left");
    let value = assignment.field("right");
    FieldDeclaration {
        span: statement.span(),
        variable: Variable::new(name, assignment.field("type"), value, statement.range()),
        // A mere annotation puts nothing on the class.
        is_static: value.is_some(),
        is_private: is_mangled(name),
        is_final: false,
    }
}

/// The members called `name` that a class gets from an attribute whose value is a lambda, a call of
/// `property`, or the name of a method. Any other value gives none.
fn methods_in(value: Node, name: &str, class: &Class) -> Vec<Member> {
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
        accessors.extend(members.into_iter().map(|member| Member { kind, ..member }));
    }
    accessors
}

/// Copies, under a new name, of the methods called `original` that a class has so far.
fn copies_of(original: &str, new_name: &str, class: &Class) -> Vec<Member> {
    let original = Python.lookup_name(original, &class.name);
    let copy = |member: &Member| Member {
        name: new_name.into(),
        declaration: Declaration::Implied,
        ..member.clone()
    };
    let members = class.members.iter();
    members.filter(|member| member.name == original && member.is_callable()).map(copy).collect()
}

fn apply_decorators(statement: Node, class: &mut Class) {
    for decorator in Decorators::of(statement).0 {
        match last_name(decorator) {
            "dataclass" => apply_dataclass(statement, class),
            "total_ordering" => generate_methods(statement, ORDERING_METHODS, class),
            "final" | "runtime_checkable" | "unique" => {}
            _ => class.doubt = Some(format!("has the decorator `{decorator}`")),
        }
    }
}

fn apply_dataclass(statement: Node, class: &mut Class) {
    if !class.has_constructor() {
        let mut constructor = Member::new(statement, "__init__", MemberKind::Constructor);
        constructor.forwarding = Forwarding::Generated;
        for field in class.members.iter().filter(|member| member.kind == MemberKind::Field) {
            constructor.body.add_use(Receiver::This, &field.name, UseKind::Write);
        }
        constructor.body.add_use(Receiver::This, "__post_init__", UseKind::Call(None));
        class.members.push(constructor);
    }

    generate_methods(statement, DATACLASS_METHODS, class);
    if statement.part("decorator").is_some_and(|decorator| decorator.text().contains("order")) {
        generate_methods(statement, ORDERING_METHODS, class);
    }
}

/// Adds each of some methods that the class does not define. Their code cannot be followed.
fn generate_methods(statement: Node, names: &str, class: &mut Class) {
    for name in names.split(' ') {
        if !class.has_member(name) {
            let mut member = Member::new(statement, name, MemberKind::Method);
            member.body.mark_opaque("is generated by a decorator");
            class.members.push(member);
        }
    }
}
