//! Reads what Python code does with its object. Operators and built-in functions count as calls of
//! the special methods that they run.
//!
//! Any use of the object that is not recognised counts as passing it to other code.

use super::special_methods::{MethodChain, implied_calls};
use super::syntax::is_target;
use super::{FRONTEND, Python};
use crate::frontend::Syntax;
use crate::model::{BodySummary, CLASS, MemberUse, SELF, UseKind, UseReceiver};
use crate::names::{among, last_name};
use crate::tree::SyntaxNode;

/// The names through which code can reach any member. `super` is here for when it is not simply
/// followed by a member.
const REFLECTIVE_FUNCTIONS: &str = "eval exec locals super getattr setattr attrgetter methodcaller";

/// The attributes of an object or its class through which code can do what the model does not show.
const REFLECTIVE_ATTRIBUTES: &str =
    "__dict__ __name__ __qualname__ __mro__ __getattribute__ __setattr__ __new__ __init__";

/// Reads the source of a binding's call.
pub fn read_call(source: &str) -> Option<BodySummary> {
    let tree = FRONTEND.parse(source.to_owned())?;
    let mut reader = UseReader::new(SELF, false, "");
    reader.visit(tree.root());
    Some(reader.body)
}

pub struct UseReader<'a> {
    /// What the code calls its object. It is empty if the code has none.
    pub self_name: &'a str,
    /// Whether `self_name` stands for the class, as in a class method.
    self_is_class: bool,
    /// The dotted name of the class that the code is in. It is empty for a binding's call.
    class: &'a str,
    pub body: BodySummary,
    /// Whether the code has `return self`.
    pub returns_self: bool,
}

impl<'a> UseReader<'a> {
    pub fn new(self_name: &'a str, self_is_class: bool, class: &'a str) -> UseReader<'a> {
        UseReader {
            self_name,
            self_is_class,
            class,
            body: BodySummary::default(),
            returns_self: false,
        }
    }

    pub fn visit_all<'n>(&mut self, nodes: impl IntoIterator<Item = SyntaxNode<'n>>) {
        for node in nodes {
            self.visit(node);
        }
    }

    pub fn visit(&mut self, node: SyntaxNode) {
        if self.is_class_of_self(node) {
            if is_called(node) {
                self.body.creates = true;
            } else {
                self.body.mark_opaque("depends on the class of the object");
            }
            return;
        }
        match node.kind() {
            "attribute" => self.visit_attribute(node),
            "identifier" => self.visit_identifier(node),
            "keyword_argument" => self.visit_all(node.field("value")),
            "type" => {}
            _ => self.visit_all(node.children()),
        }
    }

    /// Whether a node is `cls`, `self.__class__`, `type(self)`, or a binding's `$class`.
    fn is_class_of_self(&self, node: SyntaxNode) -> bool {
        match node.kind() {
            "identifier" => {
                node.text() == CLASS || (self.self_is_class && node.text() == self.self_name)
            }
            "attribute" => {
                node.text_of("attribute") == "__class__" && node.text_of("object") == self.self_name
            }
            "call" => {
                node.text_of("function") == "type"
                    && node.text_of("arguments").trim_matches(['(', ')']) == self.self_name
            }
            _ => false,
        }
    }

    fn visit_identifier(&mut self, identifier: SyntaxNode) {
        let name = identifier.text();
        if name == self.self_name {
            self.visit_self(identifier.with_parentheses());
        } else if among(REFLECTIVE_FUNCTIONS, name) {
            self.body.mark_opaque(format!("uses `{name}`"));
        } else if !is_counter(identifier)
            && let Some(calls) = implied_calls(identifier)
        {
            // Any variable may hold another object of the class.
            self.add_implied_calls(&UseReceiver::Other, calls);
        }
    }

    /// Reads a use of the object itself as a value.
    fn visit_self(&mut self, node: SyntaxNode) {
        if node.parent_kind() == "return_statement" {
            self.returns_self = true;
        } else if let Some(calls) = implied_calls(node) {
            self.add_implied_calls(&UseReceiver::This, calls);
        } else if !is_explicit_receiver(node) {
            self.body.mark_escape();
        }
    }

    fn visit_attribute(&mut self, node: SyntaxNode) {
        let Some(object) = node.field("object") else { return };
        let name = Python.lookup_name(node.text_of("attribute"), self.class);
        let receiver = self.visit_receiver(node, object, &name);

        if is_target(node) {
            self.body.add_use(receiver.clone(), &name, UseKind::Write);
            if node.parent_kind() != "augmented_assignment" {
                return;
            }
        }
        let kind = if is_called(node) {
            UseKind::Call(None)
        } else if Python.is_only_read(node) {
            UseKind::Read
        } else {
            UseKind::Share
        };
        self.body.add_use(receiver, &name, kind);
    }

    /// Reads the `object` of an attribute of this name, and says which object that is.
    fn visit_receiver(
        &mut self,
        attribute: SyntaxNode,
        object: SyntaxNode,
        name: &str,
    ) -> UseReceiver {
        if object.text() == self.self_name || self.is_class_of_self(object) {
            if among(REFLECTIVE_ATTRIBUTES, name) {
                self.body.mark_opaque(format!("uses `{name}`"));
            }
            return UseReceiver::This;
        }

        if Python.is_super(object) {
            let given_class = object.field("arguments").and_then(SyntaxNode::first_child);
            if given_class.is_some_and(|class| class.text() != last_name(self.class)) {
                self.body.mark_opaque("gives `super` another class");
            }
            return UseReceiver::Super;
        }

        if looks_like_class(object)
            && is_called(attribute)
            && let Some(call) = attribute.parent()
            && let Some(first_argument) = call.children_of("arguments").first()
            && first_argument.text() == self.self_name
        {
            return UseReceiver::Class(object.text().into());
        }
        self.visit(object);
        UseReceiver::Other
    }

    fn add_implied_calls(&mut self, receiver: &UseReceiver, calls: Vec<MethodChain>) {
        for MethodChain { name, fallbacks } in calls {
            let kind = UseKind::Call(None);
            self.body.uses.push(MemberUse { receiver: receiver.clone(), name, kind, fallbacks });
        }
    }
}

fn is_called(node: SyntaxNode) -> bool {
    node.role() == ("call", "function")
}

/// Whether a name is in a statement such as `count += 1`. If that counted as a call of `__iadd__`,
/// it would reach most of a collection's code.
fn is_counter(identifier: SyntaxNode) -> bool {
    identifier.parent().is_some_and(|parent| {
        parent.is("augmented_assignment") && parent.field_of_kind("right", "integer").is_some()
    })
}

/// Whether a node is the `self` of `Base.method(self, ..)`.
fn is_explicit_receiver(node: SyntaxNode) -> bool {
    let Some(list) = node.parent() else { return false };
    if !list.is("argument_list") || list.first_child() != Some(node) {
        return false;
    }
    let function = list.parent().and_then(|call| call.field("function"));
    function.and_then(|function| function.field("object")).is_some_and(looks_like_class)
}

/// Whether a node is a dotted name whose last part starts with a capital.
fn looks_like_class(node: SyntaxNode) -> bool {
    node.is("identifier attribute")
        && last_name(node.text()).trim_start_matches('_').starts_with(char::is_uppercase)
}
