//! Reads JavaScript's classes, imports, exports and patches into the model, for ES modules and CommonJS.
//!
//! Blind spots: classes made inside functions, and constructor functions with prototypes, are not read as classes.

mod body;
mod class;
pub mod modules;

pub use body::call;

use crate::model::{Import, Module, Patch, exported};
use crate::tree::{Node, among};

pub fn read(root: Node) -> Module {
    let mut module = Module::default();
    root.children().into_iter().for_each(|node| statement(node, &mut module));
    for node in root.descendants() {
        match node.kind() {
            "call_expression" => call_anywhere(node, &mut module),
            "identifier" | "property_identifier" => module.imports_anything |= hides_loader(node),
            "member_expression" | "subscript_expression" if body::is_target(node) => {
                let member = node
                    .field("property")
                    .map(Node::text)
                    .filter(|it| !among("prototype __proto__", it));
                patch(node.field("object"), member, &mut module);
            }
            _ => {}
        }
    }
    module
}

/// Does a name give a way to load modules other than a plain call of the file's own `require`?
fn hides_loader(name: Node) -> bool {
    let Some(parent) = name.parent() else { return false };
    match (name.text(), name.role()) {
        (
            "require",
            ("call_expression", "function")
            | ("variable_declarator", "name")
            | ("unary_expression", _),
        ) => false,
        ("require", ("member_expression", "object")) => {
            !among("main resolve cache", parent.text_of("property"))
        }
        ("require", _) => true,
        ("createRequire", ("import_specifier", _)) => parent.field("alias").is_some(),
        ("createRequire", _) => !name.upwards().take(4).any(|it| {
            it.text_of("name") == "require"
                && it.text_of("value").ends_with("createRequire(import.meta.url)")
        }),
        _ => false,
    }
}

fn patch(target: Option<Node>, member: Option<&str>, module: &mut Module) {
    if let Some(target) =
        target.filter(|it| matches!(it.kind(), "identifier" | "member_expression"))
    {
        let class = target.text().trim_end_matches(".prototype").into();
        module.patches.push(Patch { class, member: member.map(Into::into), line: target.line() });
    }
}

fn call_anywhere(node: Node, module: &mut Module) {
    let (function, arguments) = (node.text_of("function"), node.children_of("arguments"));
    match function {
        "require" | "import" => match arguments.first().and_then(|it| it.literal()) {
            Some(name) => module.imports.push(Import::new("", name, None)),
            None => module.imports_anything = true,
        },
        "Object.defineProperty" => {
            patch(arguments.first().copied(), arguments.get(1).and_then(|it| it.literal()), module)
        }
        _ if among(
            "Object.assign Object.defineProperties Object.setPrototypeOf Reflect.set Reflect.defineProperty",
            function,
        ) =>
        {
            patch(arguments.first().copied(), None, module);
        }
        _ => arguments
            .into_iter()
            .filter(|it| it.text().ends_with(".prototype"))
            .for_each(|it| patch(Some(it), None, module)),
    }
}

fn statement(node: Node, module: &mut Module) {
    let source = node.field("source").and_then(Node::literal);
    match node.kind() {
        "class_declaration" => module.classes.push(class::read(node, node.text_of("name"))),
        "import_statement" => import(node, source.unwrap_or_default(), module),
        "export_statement" => export(node, source, module),
        "lexical_declaration" | "variable_declaration" | "expression_statement" => {
            node.children().into_iter().for_each(|inner| statement(inner, module));
        }
        "variable_declarator" => {
            if let (Some(name), Some(value)) = (node.field("name"), node.field("value")) {
                if name.kind() == "object_pattern" {
                    destructure(name, value, module)
                } else {
                    bind(name.text(), value, module)
                }
            }
        }
        "assignment_expression" => {
            let (left, Some(value)) = (node.text_of("left"), node.field("right")) else { return };
            match left.trim_start_matches("module.").strip_prefix("exports") {
                Some("") => export_all(value, module),
                Some(name) if name.starts_with('.') => bind(&exported(&name[1..]), value, module),
                _ => bind(left, value, module),
            }
        }
        // A class that is handed to a function for no result is probably being changed by it.
        "call_expression"
            if !["Object.", "console."].iter().any(|it| node.text().starts_with(it)) =>
        {
            node.children_of("arguments")
                .into_iter()
                .for_each(|argument| patch(Some(argument), None, module));
        }
        _ => {}
    }
}

fn required(node: Node<'_>) -> Option<&str> {
    node.children_of("arguments")
        .first()?
        .literal()
        .filter(|_| node.text_of("function") == "require")
}

fn bind(name: &str, value: Node, module: &mut Module) {
    if value.kind() == "class" {
        let own = value.field("name").filter(|_| name.contains(' ')).map_or(name, Node::text);
        module.classes.push(class::read(value, own));
        module.aliases.extend((own != name).then(|| (name.into(), own.into())));
    } else if let Some(source) = required(value) {
        module.imports.push(Import::new(name, source, None));
    } else if let Some(source) = value.field("object").and_then(required) {
        module.imports.push(Import::new(name, source, Some(value.text_of("property"))));
    } else {
        module.aliases.push((name.into(), value.text().into()));
    }
}

fn destructure(pattern: Node, value: Node, module: &mut Module) {
    for entry in pattern.children() {
        let (key, local) = (
            entry.field("key").unwrap_or(entry).text(),
            entry.field("value").unwrap_or(entry).text(),
        );
        match required(value) {
            Some(source) => module.imports.push(Import::new(local, source, Some(key))),
            None => module.aliases.push((local.into(), format!("{}.{key}", value.text()))),
        }
    }
}

fn export_all(value: Node, module: &mut Module) {
    if value.kind() != "object" {
        module.imports.extend(required(value).map(|source| Import::new("*", source, None)));
        return bind(&exported("default"), value, module);
    }
    for entry in value.children() {
        bind(
            &exported(entry.field("key").unwrap_or(entry).text()),
            entry.field("value").unwrap_or(entry),
            module,
        );
    }
}

fn import(node: Node, source: &str, module: &mut Module) {
    module.imports.push(Import::new("", source, None));
    for clause in node.part("import_clause").map(Node::children).unwrap_or_default() {
        match clause.kind() {
            "identifier" => {
                module.imports.push(Import::new(clause.text(), source, Some("default")))
            }
            "namespace_import" => module
                .imports
                .extend(clause.children().pop().map(|it| Import::new(it.text(), source, None))),
            _ => {
                for entry in clause.children() {
                    let name = entry.text_of("name");
                    module.imports.push(Import::new(
                        entry.field("alias").map_or(name, Node::text),
                        source,
                        Some(name),
                    ));
                }
            }
        }
    }
}

fn export(node: Node, source: Option<&str>, module: &mut Module) {
    if let Some(declaration) = node.field("declaration") {
        statement(declaration, module);
        for name in [declaration]
            .into_iter()
            .chain(declaration.children())
            .filter_map(|it| it.field("name"))
        {
            let export = if node.part("default").is_some() { "default" } else { name.text() };
            module.aliases.push((exported(export), name.text().into()));
        }
    } else if let Some(value) = node.field("value") {
        bind(&exported("default"), value, module);
    } else if let Some(clause) = node.part("export_clause") {
        for entry in clause.children() {
            let name = entry.text_of("name");
            let export = exported(entry.field("alias").map_or(name, Node::text));
            match source {
                Some(source) => module.imports.push(Import::new(&export, source, Some(name))),
                None => module.aliases.push((export, name.into())),
            }
        }
    } else if let Some(source) = source {
        let name = node.part("namespace_export").and_then(|it| it.children().pop());
        module.imports.push(Import::new(
            &name.map_or("*".into(), |it| exported(it.text())),
            source,
            None,
        ));
    }
}
