//! Reads what Java code does with its object.
//!
//! A bare name that is not a local variable is taken for a member. The code of lambdas and
//! anonymous classes counts as that of the member which makes them. An inner class `Cursor` is one
//! member, called `new Cursor`, and creating an object of it counts as a call of that member.

use super::syntax::{TYPE_DECLARATIONS, erased_type};
use super::variables::SCOPES;
use super::{FRONTEND, Java};
use crate::frontend::Syntax;
use crate::model::{BodySummary, CLASS, FormalParameter, SELF, UseKind, UseReceiver};
use crate::names::{among, last_name};
use crate::tree::SyntaxNode;

/// The methods through which code can reach any member.
const REFLECTIVE_METHODS: &str = "getMethod getDeclaredMethod getMethods getDeclaredMethods \
    getField getDeclaredField findVirtual";

/// The name of the member that stands for an inner class.
pub fn creation_name(class: &str) -> String {
    format!("new {class}")
}

/// Reads the source of a binding's call.
pub fn read_call(source: &str) -> Option<BodySummary> {
    let tree = FRONTEND.parse(format!("{source};"))?;
    let mut reader = UseReader { is_binding_call: true, ..UseReader::default() };
    reader.visit(tree.root());
    Some(reader.body)
}

/// Reads the code of a member that has these parameters.
pub fn read<'a>(
    parameters: &[FormalParameter],
    code: impl IntoIterator<Item = SyntaxNode<'a>>,
) -> BodySummary {
    let locals = parameters.iter().map(|parameter| parameter.variable.name.clone()).collect();
    let mut reader = UseReader { locals, ..UseReader::default() };
    reader.visit_all(code);
    reader.body
}

/// Reads all the code of an inner class, as if that were one member of the outer class.
pub fn read_inner_class(declaration: SyntaxNode) -> BodySummary {
    let mut reader = UseReader::default();
    // Its superclass may be an inner class too.
    for superclass in declaration.children_of("superclass") {
        reader.add_creation(superclass);
    }
    reader.visit_all(declaration.field("body"));
    reader.body
}

#[derive(Default)]
struct UseReader {
    /// The variables that are in scope at the node being read.
    locals: Vec<String>,
    /// Whether the code is a binding's call, in which a bare name is never a member.
    is_binding_call: bool,
    body: BodySummary,
}

impl UseReader {
    fn visit_all<'a>(&mut self, nodes: impl IntoIterator<Item = SyntaxNode<'a>>) {
        for node in nodes {
            self.visit(node);
        }
    }

    fn visit(&mut self, node: SyntaxNode) {
        let outer_count = self.locals.len();
        self.visit_by_kind(node);
        let declares_locals = self.locals.len() > outer_count;
        if declares_locals
            && (node.is(SCOPES) || node.is(TYPE_DECLARATIONS) || node.is("constructor_declaration"))
        {
            self.locals.truncate(outer_count);
        }
    }

    fn visit_by_kind(&mut self, node: SyntaxNode) {
        match node.kind() {
            _ if is_this(node) => self.visit_this(node.with_parentheses()),
            "identifier" => self.visit_identifier(node),
            "field_access" => {
                let receiver = self.visit_receiver(node.field("object"));
                self.add_field_use(node, receiver, node.text_of("field"));
            }
            "method_invocation" => self.visit_invocation(node),
            "method_reference" => self.visit_method_reference(node),
            "explicit_constructor_invocation" => self.visit_all(node.children_of("arguments")),
            "object_creation_expression" => {
                if let Some(class) = node.field("type") {
                    self.add_creation(class);
                }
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
                self.visit_all(node.field("parameters"));
                self.visit_all(node.field("body"));
            }
            "modifiers" => {}
            _ => self.visit_all(node.children()),
        }
    }

    fn visit_identifier(&mut self, identifier: SyntaxNode) {
        let name = identifier.text();
        if !self.is_binding_call && !self.locals.iter().any(|local| local == name) {
            self.add_field_use(identifier, UseReceiver::This, name);
        } else if identifier.role() == ("enhanced_for_statement", "value") {
            // The variable may hold another object of the class.
            self.body.add_use(UseReceiver::Other, "iterator", UseKind::Call(Some(0)));
        }
    }

    /// Reads a use of the object itself as a value.
    fn visit_this(&mut self, node: SyntaxNode) {
        let implied_method = match (node.role(), node.parent_text_of("operator")) {
            (("return_statement" | "synchronized_statement" | "expression_statement", _), _) => {
                return;
            }
            (("binary_expression", _), "==" | "!=") => return,
            (("binary_expression", _), "+") => "toString",
            (("enhanced_for_statement", "value"), _) => "iterator",
            _ => return self.body.mark_escape(),
        };
        self.body.add_use(UseReceiver::This, implied_method, UseKind::Call(Some(0)));
    }

    /// Reads what stands before the dot of a member, and says which object that is.
    fn visit_receiver(&mut self, object: Option<SyntaxNode>) -> UseReceiver {
        match object {
            None if self.is_binding_call => UseReceiver::Other,
            None => UseReceiver::This,
            Some(object) if is_this(object) || object.text() == CLASS => UseReceiver::This,
            Some(object) if object.is("super") => UseReceiver::Super,
            Some(object) => {
                self.visit(object);
                UseReceiver::Other
            }
        }
    }

    fn visit_invocation(&mut self, node: SyntaxNode) {
        let receiver = match node.field("object") {
            // This is `Interface.super.method()`.
            Some(object) if !object.is("super") && node.has_part("super") => {
                UseReceiver::Class(object.text().into())
            }
            object => self.visit_receiver(object),
        };

        let name = node.text_of("name");
        if among(REFLECTIVE_METHODS, name) || (name == "getClass" && receiver != UseReceiver::Other)
        {
            self.body.mark_opaque(format!("uses `{name}`"));
        }
        let arguments = node.children_of("arguments");
        self.body.add_use(receiver, name, UseKind::Call(Some(arguments.len())));
        self.visit_all(arguments);
    }

    /// A reference such as `this::close` counts as a call with any number of arguments.
    fn visit_method_reference(&mut self, node: SyntaxNode) {
        let [object, .., name] = node.parts()[..] else { return };
        let receiver = self.visit_receiver(Some(object));
        self.body.add_use(receiver, name.text(), UseKind::Call(None));
        if name.text() == "new" {
            self.add_creation(object);
        }
    }

    fn add_creation(&mut self, class: SyntaxNode) {
        let name = erased_type(class);
        self.body.creates |= name == CLASS;
        self.body.add_use(
            UseReceiver::Other,
            &creation_name(last_name(&name)),
            UseKind::Call(None),
        );
    }

    fn add_field_use(&mut self, field: SyntaxNode, receiver: UseReceiver, name: &str) {
        let field = field.with_parentheses();
        let role = field.role();
        if matches!(role, ("assignment_expression", "left") | ("update_expression", _)) {
            self.body.add_use(receiver.clone(), name, UseKind::Write);
        }
        // Anything but a plain assignment reads the field too.
        if role != ("assignment_expression", "left") || field.parent_text_of("operator") != "=" {
            let kind = if Java.is_only_read(field) { UseKind::Read } else { UseKind::Share };
            self.body.add_use(receiver, name, kind);
        }
    }
}

/// Whether a node is `this`, `Outer.this`, or a binding's `$self`.
fn is_this(node: SyntaxNode) -> bool {
    match node.kind() {
        "this" => true,
        "identifier" => node.text() == SELF,
        "field_access" => node.text_of("field") == "this",
        _ => false,
    }
}
