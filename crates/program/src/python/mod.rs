//! Reads Python's classes, imports and patches into the model.
//!
//! Blind spots: classes made inside functions, and descriptors, which are taken for plain class attributes.

mod body;
mod class;
pub mod modules;

pub use body::{call, is_target};
pub use class::{PLAIN_DECORATORS, decorators};

use crate::model::{Import, Module, Patch};
use crate::tree::{Node, among, last_name};

pub fn read(root: Node) -> Module {
    let mut module = Module::default();
    statements(root, &mut module);
    for node in root.descendants() {
        import(node, &mut module);
        patch(node, &mut module);
    }
    module
}

/// Whether this is the block that only runs when the file is a script.
pub fn is_main_block(node: Node) -> bool {
    node.kind() == "if_statement"
        && node.field("alternative").is_none()
        && node.text_of("condition").replace('\'', "\"") == "__name__ == \"__main__\""
}

fn statements(node: Node, module: &mut Module) {
    for statement in node.children() {
        match statement.field("definition").unwrap_or(statement).kind() {
            "class_definition" => class::read(statement, "", &mut module.classes),
            "function_definition" => {}
            "assignment" if statement.field("right").is_some() => {
                module
                    .aliases
                    .push((statement.text_of("left").into(), statement.text_of("right").into()));
            }
            // A class that is handed to a function for no result is probably being changed by it.
            "call"
                if !among(
                    "print isinstance issubclass setattr delattr register",
                    last_name(statement.text_of("function")),
                ) =>
            {
                let classes = statement.children_of("arguments").into_iter();
                module.patches.extend(classes.map(|it| Patch {
                    class: it.text().into(),
                    member: None,
                    line: it.line(),
                }));
            }
            _ if is_main_block(statement) => {}
            _ => statements(statement, module),
        }
    }
}

fn import(node: Node, module: &mut Module) {
    fn name_and_alias(node: Node<'_>) -> (&str, Option<&str>) {
        (node.field("name").unwrap_or(node).text(), node.field("alias").map(Node::text))
    }
    match node.kind() {
        "import_statement" => {
            for (name, alias) in node.children().into_iter().map(name_and_alias) {
                let first = name.split('.').next().unwrap_or(name);
                module.imports.push(Import::new(alias.unwrap_or(""), name, None));
                module.imports.extend(alias.is_none().then(|| Import::new(first, first, None)));
            }
        }
        "import_from_statement" => {
            for (name, alias) in node.children().into_iter().skip(1).map(name_and_alias) {
                let taken = (name != "*").then_some(name);
                module.imports.push(Import::new(
                    alias.unwrap_or(name),
                    node.text_of("module_name"),
                    taken,
                ));
            }
        }
        "attribute" if among("sys.path sys.meta_path site.addsitedir", node.text()) => {
            module.redirects_imports = true
        }
        // Under another name, it could load anything.
        "identifier" if among("import_module __import__", node.text()) => {
            let whole = node
                .parent()
                .filter(|it| among("attribute dotted_name", it.kind()))
                .unwrap_or(node);
            module.imports_anything |=
                !matches!(whole.role(), ("call", "function") | ("import_from_statement", _));
        }
        "call" => {
            let function = last_name(node.text_of("function"));
            let name = node.children_of("arguments").first().and_then(|it| it.literal());
            match (function, name) {
                ("import_module" | "__import__", Some(name)) if !name.starts_with('.') => {
                    module.imports.push(Import::new("", name, None));
                }
                _ => {
                    let loaders =
                        "import_module __import__ spec_from_file_location run_path run_module exec";
                    module.imports_anything |= among(loaders, function);
                }
            }
        }
        _ => {}
    }
}

fn patch(node: Node, module: &mut Module) {
    let mut add = |class: &str, member: Option<&str>| {
        if !among("self cls", class) {
            let member = member.filter(|name| *name != "__bases__").map(Into::into);
            module.patches.push(Patch { class: class.into(), member, line: node.line() });
        }
    };
    match node.kind() {
        "attribute" if body::is_target(node) => {
            add(node.text_of("object"), Some(node.text_of("attribute")))
        }
        "call" if among("setattr delattr", node.text_of("function")) => {
            if let [class, name, ..] = node.children_of("arguments")[..] {
                add(class.text(), name.literal());
            }
        }
        _ => {}
    }
}
