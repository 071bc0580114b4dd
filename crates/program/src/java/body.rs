//! What Java code does with its object.
//!
//! A bare name that is not a local variable is taken for a member. The code of lambdas and anonymous classes counts
//! as that of the member that makes them. An inner class `Cursor` is one member, called `new Cursor`.

use super::{DECLARATIONS, erased};
use crate::forwarding::is_only_read;
use crate::model::{Access, Body, CLASS, Parameter, Receiver, SELF};
use crate::tree::{Node, among, last_name};

pub fn call(root: Node) -> Body {
    Reader { in_call: true, ..Reader::new(&[]) }.read([root])
}

pub struct Reader {
    locals: Vec<String>,
    /// Bare names in a binding's call are not members.
    in_call: bool,
    body: Body,
}

impl Reader {
    pub fn new(parameters: &[Parameter]) -> Reader {
        let locals = parameters.iter().map(|parameter| parameter.name.clone()).collect();
        Reader { locals, in_call: false, body: Body::default() }
    }

    pub fn read<'a>(mut self, nodes: impl IntoIterator<Item = Node<'a>>) -> Body {
        nodes.into_iter().for_each(|node| self.visit(node));
        self.body
    }

    pub fn read_inner(mut self, class: Node) -> Body {
        class.children_of("superclass").into_iter().for_each(|base| self.create(base));
        self.read(class.field("body"))
    }

    fn visit(&mut self, node: Node) {
        let scope = self.locals.len();
        match node.kind() {
            _ if is_this(node) => self.itself(node.with_parentheses()),
            "identifier"
                if self.in_call || self.locals.iter().any(|local| local == node.text()) =>
            {
                if node.role() == ("enhanced_for_statement", "value") {
                    self.body.add(Receiver::Other, "iterator", Access::Call(Some(0)));
                }
            }
            "identifier" => self.field(node, Receiver::This, node.text()),
            "field_access" => {
                let receiver = self.receiver(node.field("object"));
                self.field(node, receiver, node.text_of("field"));
            }
            "method_invocation" => self.invocation(node),
            "method_reference" => {
                let parts = node.parts();
                let (receiver, name) = (
                    self.receiver(parts.first().copied()),
                    parts.last().map_or("", |it| it.text()),
                );
                self.body.add(receiver, name, Access::Call(None));
                if name == "new" {
                    self.create(parts[0]);
                }
            }
            "explicit_constructor_invocation" => self.visit_all(node.children_of("arguments")),
            "object_creation_expression" => {
                node.field("type").into_iter().for_each(|class| self.create(class));
                self.visit_all(node.children());
            }
            "variable_declarator" | "formal_parameter" | "catch_formal_parameter" | "resource"
                if node.field("name").is_some() =>
            {
                self.locals.push(node.text_of("name").into());
                self.visit_all(node.field("value"));
            }
            "enhanced_for_statement" => {
                self.visit_all(node.field("value"));
                self.locals.push(node.text_of("name").into());
                self.visit_all(node.field("body"));
            }
            "method_declaration" => {
                self.visit_all(node.field("parameters").into_iter().chain(node.field("body")))
            }
            "modifiers" => {}
            _ => self.visit_all(node.children()),
        }
        let scopes = "block class_body constructor_body switch_block for_statement enhanced_for_statement catch_clause \
            lambda_expression method_declaration constructor_declaration try_with_resources_statement";
        if among(scopes, node.kind()) || among(DECLARATIONS, node.kind()) {
            self.locals.truncate(scope);
        }
    }

    fn visit_all<'a>(&mut self, nodes: impl IntoIterator<Item = Node<'a>>) {
        nodes.into_iter().for_each(|node| self.visit(node));
    }

    fn create(&mut self, class: Node) {
        let name = erased(class);
        self.body.creates |= name == CLASS;
        self.body.add(Receiver::Other, &format!("new {}", last_name(&name)), Access::Call(None));
    }

    fn receiver(&mut self, object: Option<Node>) -> Receiver {
        match object {
            None if self.in_call => Receiver::Other,
            None => Receiver::This,
            Some(object) if is_this(object) || object.text() == CLASS => Receiver::This,
            Some(object) if object.kind() == "super" => Receiver::Super,
            Some(object) => {
                self.visit(object);
                Receiver::Other
            }
        }
    }

    fn invocation(&mut self, node: Node) {
        let (name, arguments) = (node.text_of("name"), node.children_of("arguments"));
        let receiver = match node.field("object") {
            Some(object) if object.kind() != "super" && node.part("super").is_some() => {
                Receiver::Class(object.text().into())
            }
            object => self.receiver(object),
        };
        let reflection = "getMethod getDeclaredMethod getMethods getDeclaredMethods getField getDeclaredField findVirtual";
        if among(reflection, name) || name == "getClass" && receiver != Receiver::Other {
            self.body.give_up(format!("uses `{name}`"));
        }
        self.body.add(receiver, name, Access::Call(Some(arguments.len())));
        self.visit_all(arguments);
    }

    fn field(&mut self, node: Node, receiver: Receiver, name: &str) {
        let node = node.with_parentheses();
        let assigned = node.role() == ("assignment_expression", "left");
        if assigned || node.role().0 == "update_expression" {
            self.body.add(receiver.clone(), name, Access::Write);
        }
        if !assigned || node.parent().is_some_and(|it| it.text_of("operator") != "=") {
            self.body.add(
                receiver,
                name,
                if is_only_read(node) { Access::Read } else { Access::Share },
            );
        }
    }

    fn itself(&mut self, node: Node) {
        match (node.role(), node.parent().map_or("", |it| it.text_of("operator"))) {
            (("return_statement" | "synchronized_statement" | "expression_statement", _), _) => {}
            (("binary_expression", _), "==" | "!=") => {}
            (("binary_expression", _), "+") => {
                self.body.add(Receiver::This, "toString", Access::Call(Some(0)))
            }
            (("enhanced_for_statement", "value"), _) => {
                self.body.add(Receiver::This, "iterator", Access::Call(Some(0)))
            }
            _ => self.body.escape(),
        }
    }
}

fn is_this(node: Node) -> bool {
    match node.kind() {
        "this" => true,
        "identifier" => node.text() == SELF,
        "field_access" => node.text_of("field") == "this",
        _ => false,
    }
}
