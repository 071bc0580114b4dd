//! Reads Python's definitions into an outline. Classes inside functions are part of those.

use super::{Field, Method, Outline, Role, Variable};
use crate::python::{decorators, is_main_block, is_target};
use crate::tree::{Node, among, last_name};

/// Is a name with these underscores its class's own?
pub fn is_mangled(name: &str) -> bool {
    name.starts_with("__") && !name.ends_with("__")
}

pub fn read<'a>(node: Node<'a>, file: usize, class: Option<usize>, outline: &mut Outline<'a>) {
    for statement in node.children() {
        let definition = statement.field("definition").unwrap_or(statement);
        match (definition.kind(), class) {
            ("class_definition", _) => {
                let is_protocol = definition
                    .children_of("superclasses")
                    .iter()
                    .any(|it| last_name(super::bare(it.text())) == "Protocol");
                let inner = outline.add_class(file, class, statement, is_protocol);
                definition
                    .field("body")
                    .into_iter()
                    .for_each(|body| read(body, file, Some(inner), outline));
            }
            ("function_definition", _)
                if decorators(statement).iter().any(|it| last_name(it) == "overload") => {}
            ("function_definition", _) => outline.add_method(method(statement, file, class)),
            ("assignment", Some(class)) => {
                let (variable, is_private) =
                    (assigned(statement, node), is_mangled(statement.text_of("left")));
                let is_static = variable.value.is_some();
                outline.add_field(Field {
                    class,
                    variable,
                    declaration: node,
                    is_static,
                    is_private,
                    is_final: false,
                });
            }
            _ if is_main_block(statement) => {}
            _ => read(statement, file, class, outline),
        }
    }
}

fn assigned<'a>(assignment: Node<'a>, scope: Node) -> Variable<'a> {
    let [declared, value] = ["type", "right"].map(|field| assignment.field(field));
    Variable { name: assignment.text_of("left"), declared, value, scope: scope.range() }
}

fn method(statement: Node<'_>, file: usize, class: Option<usize>) -> Method<'_> {
    let node = statement.field("definition").unwrap_or(statement);
    let has = |names: &str| decorators(statement).iter().any(|it| among(names, last_name(it)));
    let (name, mut listed) = (node.text_of("name"), node.children_of("parameters"));
    let is_variadic = listed.iter().any(|it| it.text().starts_with('*') && it.text() != "*");
    listed.retain(|it| !it.text().starts_with(['*', '/']));
    let parameter = |it| {
        let name = Node::descendants(it).into_iter().find(|own| own.kind() == "identifier")?.text();
        Some(Variable {
            name,
            declared: it.field("type"),
            value: it.field("value"),
            scope: node.range(),
        })
    };
    let mut parameters: Vec<Variable> = listed.into_iter().filter_map(parameter).collect();
    let takes_owner = class.is_some() && !has("staticmethod") && !parameters.is_empty();
    let this = if takes_owner { parameters.remove(0).name } else { "" };
    let role = match name {
        _ if !takes_owner
            || has("classmethod")
            || among("__new__ __init_subclass__ __class_getitem__", name) =>
        {
            Role::Function
        }
        "__init__" => Role::Constructor,
        _ if has("property cached_property getter") => Role::Getter,
        _ if has("setter deleter") => Role::Setter,
        _ => Role::Method,
    };
    let mut locals: Vec<Variable> = Vec::new();
    for target in
        node.descendants().into_iter().filter(|&it| it.kind() == "identifier" && is_target(it))
    {
        let plain =
            Variable { name: target.text(), declared: None, value: None, scope: node.range() };
        let own = target
            .parent()
            .filter(|it| it.kind() == "assignment")
            .map_or(plain, |it| assigned(it, node));
        match locals.iter_mut().find(|known| known.name == own.name) {
            // What is assigned twice has no one value.
            Some(known) => known.value = None,
            None if parameters.iter().any(|known| known.name == own.name) => {}
            None => locals.push(own),
        }
    }
    let (body, is_private) = (
        node.field("body").filter(|_| !has("abstractmethod")),
        name.starts_with('_') && !name.ends_with("__"),
    );
    Method {
        file,
        class,
        name,
        role,
        node: statement,
        body,
        this,
        parameters,
        locals,
        is_variadic,
        is_private,
    }
}
