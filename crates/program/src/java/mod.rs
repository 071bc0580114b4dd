//! Reads Java's classes and imports into the model.
//!
//! Types are not worked out, so the overloads that take the same number of arguments count as one.

mod body;

pub use body::call;

use crate::forwarding;
use crate::model::{
    Access, Base, Class, Forwarding, Import, Kind, Member, Module, Parameter, Receiver,
};
use crate::tree::{Node, among, last_name};
use body::Reader;

pub const DECLARATIONS: &str =
    "class_declaration interface_declaration enum_declaration record_declaration";

pub fn read(root: Node) -> Module {
    let mut module = Module::default();
    for node in root.children() {
        let name = || {
            node.children()
                .into_iter()
                .find(|it| it.kind().ends_with("identifier"))
                .map_or("", Node::text)
        };
        match node.kind() {
            "package_declaration" => module.package = name().into(),
            "import_declaration" => {
                let local = if node.part("asterisk").is_some() { "*" } else { last_name(name()) };
                module.imports.push(Import::new(local, name(), None));
            }
            kind if among(DECLARATIONS, kind) => class(node, "", &mut module.classes),
            _ => {}
        }
    }
    let loaders = "forName loadClass ServiceLoader ResourceBundle";
    module.imports_anything =
        root.descendants().iter().any(|it| it.kind() == "identifier" && among(loaders, it.text()));
    module
}

/// A type without its arguments.
fn erased(node: Node) -> String {
    let mut depth = 0;
    let outside = |c: &char| {
        depth += i32::from(*c == '<') - i32::from(*c == '>');
        depth == 0 && *c != '>' && !c.is_whitespace()
    };
    node.text().chars().filter(outside).collect()
}

pub fn modifiers(node: Node<'_>) -> Vec<Node<'_>> {
    node.part("modifiers").map(Node::parts).unwrap_or_default()
}

pub fn has(node: Node, names: &str) -> bool {
    modifiers(node).iter().any(|it| among(names, it.kind()))
}

/// An annotation that a processor or framework may act on.
pub fn active_annotation(node: Node<'_>) -> Option<&str> {
    let inert = "Override SuppressWarnings Deprecated FunctionalInterface SafeVarargs Nullable NonNull Nonnull NotNull";
    modifiers(node)
        .into_iter()
        .filter_map(|it| it.field("name"))
        .map(Node::text)
        .find(|it| !among(inert, last_name(it)))
}

fn class(node: Node, outer: &str, classes: &mut Vec<Class>) {
    let name = format!("{outer}{}", node.text_of("name"));
    let mut class =
        Class { name, interface: node.kind() == "interface_declaration", ..Class::default() };
    class.doubt = active_annotation(node).map(|name| format!("has the annotation `{name}`"));
    class.bases.extend(
        node.children_of("superclass").pop().map(|it| Base { name: erased(it), interface: false }),
    );
    let interfaces = node
        .field("interfaces")
        .or(node.part("extends_interfaces"))
        .and_then(|it| it.part("type_list"));
    for interface in interfaces.map(Node::children).unwrap_or_default() {
        class.bases.push(Base { name: erased(interface), interface: true });
    }
    let mut declarations = node.children_of("body");
    declarations.extend(
        node.field("body")
            .and_then(|it| it.part("enum_body_declarations"))
            .into_iter()
            .flat_map(Node::children),
    );
    for declaration in declarations {
        match declaration.kind() {
            "method_declaration" => class.members.push(method(declaration)),
            "constructor_declaration" | "compact_constructor_declaration" => {
                class.members.push(constructor(declaration))
            }
            "field_declaration" | "constant_declaration" => {
                for variable in declaration
                    .children()
                    .into_iter()
                    .filter(|it| it.kind() == "variable_declarator")
                {
                    let body = Reader::new(&[]).read(variable.field("value"));
                    let starts_blank = variable.field("value").is_none();
                    class.members.push(Member {
                        body,
                        starts_blank,
                        ..Member::at(variable, variable.text_of("name"), Kind::Field)
                    });
                }
            }
            "block" | "static_initializer" => {
                let body = Reader::new(&[]).read([declaration]);
                class
                    .members
                    .push(Member { body, ..Member::at(declaration, "", Kind::Initialiser) });
            }
            kind if among(DECLARATIONS, kind) => {
                if kind == "class_declaration" && !has(declaration, "static") {
                    let name = format!("new {}", declaration.text_of("name"));
                    let body = Reader::new(&[]).read_inner(declaration);
                    class.members.push(Member {
                        body,
                        bound: true,
                        ..Member::at(declaration, &name, Kind::Method)
                    });
                }
                self::class(declaration, &format!("{}.", class.name), classes);
            }
            _ => {}
        }
    }
    for component in node.children_of("parameters") {
        let name = component.text_of("name");
        let mut accessor = Member::at(component, name, Kind::Method);
        accessor.body.add(Receiver::This, name, Access::Share);
        class.members.extend([accessor, Member::at(component, name, Kind::Field)]);
    }
    if !class.interface && !class.members.iter().any(|member| member.kind == Kind::Constructor) {
        class.members.push(Member {
            forwarding: implicit_super(false),
            ..Member::at(node, "", Kind::Constructor)
        });
    }
    classes.push(class);
}

fn parameters(node: Node) -> Vec<Parameter> {
    let parameter = |node: Node| Parameter {
        name: node.part("variable_declarator").unwrap_or(node).text_of("name").into(),
        default: None,
        variadic: node.kind() == "spread_parameter",
    };
    node.children_of("parameters")
        .into_iter()
        .filter(|it| it.kind() != "receiver_parameter")
        .map(parameter)
        .collect()
}

fn method(node: Node) -> Member {
    let parameters = parameters(node);
    let types: Vec<_> = node
        .children_of("parameters")
        .into_iter()
        .map(|it| erased(it.field("type").unwrap_or(it)))
        .collect();
    let mut body = Reader::new(&parameters).read(node.field("body"));
    if has(node, "native") {
        body.give_up("is native");
    }
    Member {
        signature: types.join(","),
        bound: has(node, "private static"),
        is_abstract: node.field("body").is_none() && !has(node, "native"),
        parameters,
        body,
        ..Member::at(node, node.text_of("name"), Kind::Method)
    }
}

fn constructor(node: Node) -> Member {
    let (parameters, statements) = (parameters(node), node.children_of("body"));
    let forwarding =
        match statements.iter().position(|it| it.kind() == "explicit_constructor_invocation") {
            None => implicit_super(!statements.is_empty()),
            Some(index) if statements[index].text_of("constructor") == "super" => forwarding::read(
                &parameters,
                &statements,
                index,
                Receiver::Super,
                &statements[index].children_of("arguments"),
            ),
            Some(_) => Forwarding::Other,
        };
    let body = Reader::new(&parameters).read(statements);
    Member { parameters, body, forwarding, ..Member::at(node, "", Kind::Constructor) }
}

fn implicit_super(does_more: bool) -> Forwarding {
    Forwarding::Parameters { to: Receiver::Super, count: 0, keywords: Vec::new(), does_more }
}
