//! Reads the body of a Python class, and adds the members that well-known decorators generate.

use super::body::{Reader, mangle};
use crate::forwarding;
use crate::model::{Access, Base, Class, Forwarding, Kind, Member, Parameter, Receiver};
use crate::tree::{Node, among, last_name};

/// Decorators that neither call other members nor keep the function for others to call.
pub const PLAIN_DECORATORS: &str = "property cached_property setter getter deleter staticmethod classmethod \
    abstractmethod override final overload cache lru_cache contextmanager asynccontextmanager";
const ORDER: &str = "__lt__ __le__ __gt__ __ge__";

/// The names of a definition's decorators, without their arguments.
pub fn decorators(node: Node<'_>) -> Vec<&str> {
    let decorators = node.children().into_iter().filter(|it| it.kind() == "decorator");
    decorators
        .filter_map(|it| it.children().pop())
        .map(|it| it.field("function").unwrap_or(it).text())
        .collect()
}

pub fn read(statement: Node, outer: &str, classes: &mut Vec<Class>) {
    let node = statement.field("definition").unwrap_or(statement);
    let mut class = Class { name: format!("{outer}{}", node.text_of("name")), ..Class::default() };
    for base in node.children_of("superclasses") {
        if base.kind() != "keyword_argument" {
            let name = if base.kind() == "subscript" { base.text_of("value") } else { base.text() };
            class.bases.push(Base { name: name.into(), interface: false });
        } else if last_name(base.text_of("value")) != "ABCMeta" {
            class.doubt = Some(format!("is declared with `{}`", base.text()));
        }
    }
    for member in node.children_of("body") {
        read_member(member, &mut class, classes);
    }
    for decorator in decorators(statement) {
        match last_name(decorator) {
            "dataclass" => dataclass(statement, &mut class),
            "total_ordering" => generate(statement, ORDER, &mut class),
            "final" | "runtime_checkable" | "unique" => {}
            _ => class.doubt = Some(format!("has the decorator `{decorator}`")),
        }
    }
    if class.members.iter().any(|member| member.name == "__init_subclass__") {
        class.doubt = Some("has `__init_subclass__`".into());
    }
    classes.push(class);
}

fn read_member(statement: Node, class: &mut Class, classes: &mut Vec<Class>) {
    let node = statement.field("definition").unwrap_or(statement);
    match node.kind() {
        "function_definition" => {
            class.members.push(function(statement, node.text_of("name"), &class.name))
        }
        "class_definition" => {
            class.members.push(Member::at(node, node.text_of("name"), Kind::Field));
            read(statement, &format!("{}.", class.name), classes);
        }
        "assignment" | "augmented_assignment" => attribute(node, class),
        "call"
        | "delete_statement"
        | "for_statement"
        | "import_statement"
        | "import_from_statement" => {
            class.doubt = Some("runs statements in its body".into());
        }
        _ => node.children().into_iter().for_each(|inner| read_member(inner, class, classes)),
    }
}

fn attribute(node: Node, class: &mut Class) {
    let mut targets = Vec::new();
    let mut value = Some(node);
    while let Some(assignment) = value.filter(|it| it.kind().ends_with("assignment")) {
        targets.extend(assignment.field("left").map(Node::descendants).unwrap_or_default());
        value = assignment.field("right");
    }
    for target in
        targets.into_iter().filter(|it| it.kind() == "identifier" && it.text() != "__slots__")
    {
        let name = mangle(target.text(), &class.name);
        let copies = |of: Node, kind: Option<Kind>| -> Vec<Member> {
            let of = mangle(of.field("value").unwrap_or(of).text(), &class.name);
            let originals = class.members.iter().filter(|it| it.name == of && it.is_code());
            originals
                .map(|it| Member {
                    name: name.clone(),
                    kind: kind.unwrap_or(it.kind),
                    ..it.clone()
                })
                .collect()
        };
        let mut members = match value {
            Some(value) if value.kind() == "lambda" => vec![function(value, &name, &class.name)],
            Some(value) if value.text_of("function") == "property" => {
                let mut accessors = Vec::new();
                for (position, argument) in value.children_of("arguments").into_iter().enumerate() {
                    let gets = argument
                        .field("name")
                        .map_or(position == 0, |keyword| keyword.text() == "fget");
                    let kind = if gets { Kind::Getter } else { Kind::Setter };
                    let mut found = copies(argument, Some(kind));
                    if found.is_empty() {
                        found.push(Member { kind, ..function(argument, &name, &class.name) });
                    }
                    accessors.extend(found);
                }
                accessors
            }
            Some(value) if value.kind() == "identifier" => copies(value, None),
            _ => Vec::new(),
        };
        if members.is_empty() {
            let mut field = Member::at(node, &name, Kind::Field);
            if name == "__init__" {
                field.kind = Kind::Constructor;
                field.body.give_up("is defined elsewhere");
            }
            members.push(field);
        }
        class.members.extend(members);
    }
}

fn function(statement: Node, name: &str, class: &str) -> Member {
    let node = statement.field("definition").unwrap_or(statement);
    let mut member = Member::at(statement, &mangle(name, class), Kind::Method);
    let decorators = decorators(statement);
    let has = |names: &str| decorators.iter().any(|it| among(names, last_name(it)));
    member.is_abstract = has("abstractmethod");
    member.kind = match name {
        "__init__" => Kind::Constructor,
        "__new__" => Kind::Initialiser,
        _ if has("property cached_property getter") => Kind::Getter,
        _ if has("setter deleter") => Kind::Setter,
        _ => Kind::Method,
    };
    // `@Base.size.setter` replaces one half of a property, and inherits the other.
    if let Some(half) = decorators.iter().find(|it| it.matches('.').count() > 1) {
        member.signature = last_name(half).into();
    }
    member.parameters = node.children_of("parameters").into_iter().filter_map(parameter).collect();
    let receives =
        !has("staticmethod") && member.parameters.first().is_some_and(|first| !first.variadic);
    let this = if receives { member.parameters.remove(0).name } else { String::new() };
    let mut reader = Reader::new(&this, has("classmethod"), class);
    if !receives && !has("staticmethod") || name == "__new__" {
        reader.body.escape();
    }
    if let Some(other) = decorators.iter().find(|it| !among(PLAIN_DECORATORS, last_name(it))) {
        reader.body.give_up(format!("has the decorator `{other}`"));
    }
    let mut statements = if node.kind() == "lambda" {
        node.field("body").into_iter().collect()
    } else {
        node.children_of("body")
    };
    statements.retain(|it| {
        it.kind() != "expression_statement" || it.children().iter().any(|it| it.literal().is_none())
    });
    for (index, statement) in statements.iter().enumerate() {
        match inherited_constructor(*statement, &this) {
            Some((to, arguments)) if member.kind == Kind::Constructor => {
                member.forwarding =
                    forwarding::read(&member.parameters, &statements, index, to, &arguments);
                arguments.into_iter().for_each(|argument| reader.visit(argument));
            }
            _ => reader.visit(*statement),
        }
    }
    if name == "__iter__" && reader.returns_itself {
        reader.body.add(Receiver::This, "__next__", Access::Call(None));
    }
    Member { body: reader.body, ..member }
}

fn parameter(node: Node) -> Option<Parameter> {
    let name = node.descendants().into_iter().find(|it| it.kind() == "identifier")?.text().into();
    let default = node.field("value").map(|value| value.text().into());
    Some(Parameter { name, default, variadic: node.text().starts_with('*') })
}

fn inherited_constructor<'a>(statement: Node<'a>, this: &str) -> Option<(Receiver, Vec<Node<'a>>)> {
    let call = statement.children().pop().filter(|_| statement.kind() == "expression_statement")?;
    let object = call
        .field("function")
        .filter(|it| it.text_of("attribute") == "__init__")?
        .field("object")?;
    let mut arguments = call.children_of("arguments");
    if object.text_of("function") == "super" {
        return Some((Receiver::Super, arguments));
    }
    (arguments.first()?.text() == this)
        .then(|| (Receiver::Class(object.text().into()), arguments.split_off(1)))
}

fn dataclass(node: Node, class: &mut Class) {
    if !class.members.iter().any(|member| member.kind == Kind::Constructor) {
        let mut constructor = Member::at(node, "__init__", Kind::Constructor);
        constructor.forwarding = Forwarding::Generated;
        for field in class.members.iter().filter(|member| member.kind == Kind::Field) {
            constructor.body.add(Receiver::This, &field.name, Access::Write);
        }
        constructor.body.add(Receiver::This, "__post_init__", Access::Call(None));
        class.members.push(constructor);
    }
    generate(node, "__eq__ __repr__ __hash__", class);
    if node.part("decorator").is_some_and(|it| it.text().contains("order")) {
        generate(node, ORDER, class);
    }
}

fn generate(node: Node, names: &str, class: &mut Class) {
    for name in names.split(' ') {
        if !class.members.iter().any(|member| member.name == name) {
            let mut member = Member::at(node, name, Kind::Method);
            member.body.give_up("is generated by a decorator");
            class.members.push(member);
        }
    }
}
