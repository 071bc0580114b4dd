//! What Python code does with its object, with operators and built-ins spelt as the special methods that they call.
//!
//! Any use of the object that is not recognised counts as passing it to other code.

use crate::forwarding::is_only_read;
use crate::model::{Access, Body, CLASS, Receiver, SELF, Use};
use crate::tree::{Node, among, last_name};

const ITERATE: &str = "__iter__ __getitem__";
const TRUTH: &str = "__bool__ __len__";
const FORMAT: &str = "__format__ __str__ __repr__";

pub fn call(root: Node) -> Body {
    let mut reader = Reader::new(SELF, false, "");
    reader.visit(root);
    reader.body
}

pub fn mangle(name: &str, class: &str) -> String {
    if name.starts_with("__") && !name.ends_with("__") && !class.is_empty() {
        return format!("_{}{name}", last_name(class).trim_start_matches('_'));
    }
    name.into()
}

/// Whether an expression is assigned to or deleted.
pub fn is_target(node: Node) -> bool {
    match node.role() {
        ("assignment" | "augmented_assignment" | "for_statement" | "for_in_clause", "left") => true,
        (
            "delete_statement" | "as_pattern_target" | "pattern_list" | "tuple_pattern"
            | "list_pattern",
            _,
        ) => true,
        ("list_splat_pattern", _) => true,
        ("expression_list" | "parenthesized_expression", _) => node.parent().is_some_and(is_target),
        _ => false,
    }
}

pub struct Reader<'a> {
    this: &'a str,
    this_is_class: bool,
    class: &'a str,
    pub body: Body,
    pub returns_itself: bool,
}

impl<'a> Reader<'a> {
    pub fn new(this: &'a str, this_is_class: bool, class: &'a str) -> Reader<'a> {
        Reader { this, this_is_class, class, body: Body::default(), returns_itself: false }
    }

    pub fn visit(&mut self, node: Node) {
        if self.is_class(node) {
            self.body.creates |= node.role() == ("call", "function");
            if node.role() != ("call", "function") {
                self.body.give_up("depends on the class of the object");
            }
            return;
        }
        match node.kind() {
            "attribute" => self.attribute(node),
            "keyword_argument" => {
                node.field("value").into_iter().for_each(|value| self.visit(value))
            }
            "type" => {}
            "identifier" if node.text() == self.this => self.itself(node.with_parentheses()),
            "identifier" if among("eval exec locals super", node.text()) => {
                self.body.give_up(format!("uses `{}`", node.text()));
            }
            "identifier" if among("getattr setattr attrgetter methodcaller", node.text()) => {
                self.body.give_up(format!("uses `{}`", node.text()));
            }
            // A counter that goes up would otherwise reach `__iadd__`, and through it most of a collection.
            "identifier"
                if node.role().0 == "augmented_assignment"
                    && node
                        .parent()
                        .and_then(|it| it.field("right"))
                        .is_some_and(|it| it.kind() == "integer") => {}
            "identifier" => {
                self.special(Receiver::Other, &special_methods(node).unwrap_or_default())
            }
            _ => node.children().into_iter().for_each(|child| self.visit(child)),
        }
    }

    fn is_class(&self, node: Node) -> bool {
        match node.kind() {
            "identifier" => node.text() == CLASS || self.this_is_class && node.text() == self.this,
            "attribute" => {
                node.text_of("attribute") == "__class__" && node.text_of("object") == self.this
            }
            "call" => {
                node.text_of("function") == "type"
                    && node.text_of("arguments").trim_matches(['(', ')']) == self.this
            }
            _ => false,
        }
    }

    fn attribute(&mut self, node: Node) {
        let Some(object) = node.field("object") else { return };
        let name = mangle(node.text_of("attribute"), self.class);
        let call = node.parent().filter(|_| node.role() == ("call", "function"));
        let first_argument = call.and_then(|call| call.children_of("arguments").first().copied());
        let receiver = if object.text() == self.this || self.is_class(object) {
            if among(
                "__dict__ __name__ __qualname__ __mro__ __getattribute__ __setattr__ __new__ __init__",
                &name,
            ) {
                self.body.give_up(format!("uses `{name}`"));
            }
            Receiver::This
        } else if object.text_of("function") == "super" {
            if object
                .children_of("arguments")
                .first()
                .is_some_and(|it| it.text() != last_name(self.class))
            {
                self.body.give_up("gives `super` another class");
            }
            Receiver::Super
        } else if first_argument.is_some_and(|it| it.text() == self.this) && is_class_name(object) {
            Receiver::Class(object.text().into())
        } else {
            self.visit(object);
            Receiver::Other
        };
        if is_target(node) {
            self.body.add(receiver.clone(), &name, Access::Write);
            if node.role().0 != "augmented_assignment" {
                return;
            }
        }
        let read = if is_only_read(node) { Access::Read } else { Access::Share };
        self.body.add(receiver, &name, if call.is_some() { Access::Call(None) } else { read });
    }

    fn itself(&mut self, node: Node) {
        let call =
            node.parent().filter(|it| it.kind() == "argument_list" && it.children()[0] == node);
        let owner = call
            .and_then(Node::parent)
            .and_then(|it| it.field("function"))
            .and_then(|it| it.field("object"));
        if node.role().0 == "return_statement" {
            self.returns_itself = true;
        } else if let Some(methods) = special_methods(node) {
            self.special(Receiver::This, &methods);
        } else if !owner.is_some_and(is_class_name) {
            self.body.escape();
        }
    }

    /// `methods` are separated by commas, and each is followed by its fallbacks.
    fn special(&mut self, receiver: Receiver, methods: &str) {
        for chain in methods.split(',') {
            let mut names = chain.split_whitespace().map(String::from);
            let Some(name) = names.next() else { continue };
            let (receiver, fallbacks) = (receiver.clone(), names.collect());
            self.body.uses.push(Use { receiver, name, access: Access::Call(None), fallbacks });
        }
    }
}

fn is_class_name(node: Node) -> bool {
    matches!(node.kind(), "identifier" | "attribute")
        && last_name(node.text()).trim_start_matches('_').starts_with(char::is_uppercase)
}

/// The special methods that are called on an expression by where it stands, if nothing else is done with it.
fn special_methods(node: Node) -> Option<String> {
    let parent = node.parent()?;
    let methods = match node.role() {
        ("subscript", "value") => match parent.role().0 {
            "delete_statement" => "__delitem__",
            "augmented_assignment" if is_target(parent) => "__getitem__, __setitem__",
            _ if is_target(parent) => "__setitem__",
            _ => "__getitem__",
        },
        ("call", "function") => "__call__",
        ("for_statement" | "for_in_clause", "right") if parent.part("async").is_some() => {
            "__aiter__, __anext__"
        }
        ("for_statement" | "for_in_clause", "right") | ("list_splat", _) => ITERATE,
        (_, "condition") | ("not_operator" | "assert_statement" | "if_clause", _) => TRUTH,
        ("boolean_operator", _) if is_only_read(parent) => TRUTH,
        ("interpolation", _) => "__format__, __str__, __repr__",
        ("expression_statement", _) => "",
        ("unary_operator", _) => match parent.text_of("operator") {
            "-" => "__neg__",
            "+" => "__pos__",
            _ => "__invert__",
        },
        ("binary_operator" | "augmented_assignment", side) => {
            let operators = "+ add - sub * mul / truediv // floordiv % mod ** pow @ matmul & and | or ^ xor << lshift >> rshift";
            let symbol = parent.text_of("operator").trim_end_matches('=');
            let name = operators.split(' ').skip_while(|it| *it != symbol).nth(1)?;
            return match (parent.kind(), side) {
                ("binary_operator", "left") => Some(format!("__{name}__")),
                (_, "left") => Some(format!("__i{name}__ __{name}__")),
                _ => None,
            };
        }
        ("comparison_operator", _) => match (&parent.parts()[..], parent.text_of("operators")) {
            ([_, _, _], "is" | "is not") => "",
            ([_, _, right], "in" | "not in") if *right == node => {
                "__contains__ __iter__ __getitem__"
            }
            ([_, _, _], "==") => "__eq__",
            ([_, _, _], "!=") => "__ne__ __eq__",
            ([_, _, _], "<" | ">") => "__lt__, __gt__",
            ([_, _, _], "<=" | ">=") => "__le__, __ge__",
            _ => return None,
        },
        ("argument_list", _) if parent.children()[0] == node => {
            match parent.parent()?.text_of("function") {
                "len" => "__len__",
                "bool" => TRUTH,
                "str" => "__str__ __repr__",
                "format" => FORMAT,
                "repr" => "__repr__",
                "hash" => "__hash__",
                "next" => "__next__",
                "abs" => "__abs__",
                "int" => "__int__ __index__",
                "float" => "__float__ __index__",
                "reversed" => "__reversed__ __getitem__, __reversed__ __len__",
                "id" => "",
                "min" | "max" if parent.children().len() == 1 => ITERATE,
                name if among(
                    "iter list tuple set frozenset sorted sum any all enumerate zip",
                    name,
                ) =>
                {
                    ITERATE
                }
                _ => return None,
            }
        }
        _ => return None,
    };
    Some(methods.into())
}
