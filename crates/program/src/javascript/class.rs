//! Reads the body of a JavaScript class.

use super::body::{ITERATOR, is_function, key, visit};
use crate::forwarding;
use crate::model::{Access, Base, Class, Forwarding, Kind, Member, Parameter, Receiver};
use crate::tree::Node;

pub fn read(node: Node, name: &str) -> Class {
    let mut class = Class { name: name.into(), ..Class::default() };
    let base = node.part("class_heritage").and_then(|it| it.children().pop());
    class.bases.extend(base.map(|it| Base { name: it.text().into(), interface: false }));
    let decorated = |node: Node| node.part("decorator").is_some();
    if decorated(node)
        || node.parent().is_some_and(decorated)
        || node.children_of("body").into_iter().any(decorated)
    {
        class.doubt = Some("has a decorator".into());
    }
    for definition in node.children_of("body") {
        match definition
            .field("name")
            .or(definition.field("property"))
            .map_or(Some(String::new()), key)
        {
            Some(name) => class.members.push(member(definition, &name)),
            None => class.doubt = Some("has a member whose name is computed".into()),
        }
    }
    class
}

fn member(node: Node, name: &str) -> Member {
    let kind = match node.kind() {
        "class_static_block" => Kind::Initialiser,
        "field_definition" if node.field("value").is_some_and(is_function) => Kind::Method,
        "field_definition" => Kind::Field,
        _ if name == "constructor" => Kind::Constructor,
        _ if node.part("get").or(node.part("static get")).is_some() => Kind::Getter,
        _ if node.part("set").is_some() => Kind::Setter,
        _ => Kind::Method,
    };
    let mut member = Member::at(node, name, kind);
    member.bound = name.starts_with('#');
    // The class, the object and its prototype each have names of their own.
    if node.part("static").or(node.part("static get")).is_some() {
        member.signature = "static".into();
    } else if node.kind() == "field_definition" {
        member.signature = "own".into();
    }
    member.parameters = node.children_of("parameters").into_iter().map(parameter).collect();
    let statements =
        node.field("value").map_or_else(|| node.children_of("body"), |value| vec![value]);
    for (index, statement) in statements.iter().enumerate() {
        let call = statement.children().pop().filter(|it| it.text_of("function") == "super");
        if let Some(call) = call.filter(|_| statement.kind() == "expression_statement") {
            let arguments = call.children_of("arguments");
            member.forwarding = forwarding::read(
                &member.parameters,
                &statements,
                index,
                Receiver::Super,
                &arguments,
            );
            if matches!(member.forwarding, Forwarding::Parameters { .. }) {
                continue;
            }
        }
        visit(*statement, &mut member.body);
        if kind == Kind::Constructor && statement.kind() == "return_statement" {
            member.body.give_up("returns another object");
        }
        if name == ITERATOR && statement.text().starts_with("return this") {
            member.body.add(Receiver::This, "next", Access::Call(None));
        }
    }
    node.field("parameters").into_iter().for_each(|part| visit(part, &mut member.body));
    member
}

fn parameter(node: Node) -> Parameter {
    Parameter {
        name: node.field("left").unwrap_or(node).text().trim_start_matches('.').into(),
        default: node.field("right").map(|value| value.text().into()),
        variadic: node.kind() == "rest_pattern",
    }
}
