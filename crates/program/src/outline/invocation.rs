//! Calls and creations, which the two grammars spell differently.

use super::Method;
use crate::tree::Node;

/// The name of the class that an expression may make an object of.
pub fn created(value: Node<'_>) -> Option<&str> {
    match value.kind() {
        "object_creation_expression" if value.part("class_body").is_none() => {
            Some(value.text_of("type"))
        }
        "call" => Some(value.text_of("function")),
        _ => None,
    }
}

/// A call of a method, in either language.
pub struct Invocation<'a> {
    pub receiver: Option<Node<'a>>,
    pub name: Node<'a>,
    pub arguments: Vec<Node<'a>>,
}

impl<'a> Invocation<'a> {
    pub fn of(node: Node<'a>) -> Option<Self> {
        let (receiver, name) = match (node.kind(), node.field("function")) {
            ("method_invocation", _) => (node.field("object"), node.field("name")?),
            ("call", Some(function)) if function.kind() == "attribute" => {
                (function.field("object"), function.field("attribute")?)
            }
            ("call", Some(function)) if function.kind() == "identifier" => (None, function),
            _ => return None,
        };
        let list = node.field("arguments")?;
        Some(Invocation {
            receiver,
            name,
            arguments: if list.kind() == "argument_list" { list.children() } else { vec![list] },
        })
    }

    pub fn is_on_super(&self) -> bool {
        self.receiver.is_some_and(|it| {
            it.kind() == "super" || (it.kind() == "call" && it.text_of("function") == "super")
        })
    }

    pub fn is_on_this(&self, method: &Method) -> bool {
        self.receiver.map_or(method.this == "this", |it| it.text() == method.this)
    }
}
