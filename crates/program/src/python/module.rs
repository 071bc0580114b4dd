//! Reads a Python file into the model: its classes, functions, aliases, imports and patches. A
//! *patch* is code outside a class that may change the class.

use super::syntax::{definition, is_main_block, is_target};
use super::{class, function};
use crate::model::SourceModule;
use crate::names::{among, last_name, split_first};
use crate::tree::SyntaxNode;

/// The functions that are not taken to change a class that is handed to them. The calls of
/// `setattr` and `delattr` are read more exactly elsewhere in this file.
const NON_PATCHING_FUNCTIONS: &str = "print isinstance issubclass setattr delattr register";

/// The functions that import a module by its name.
const IMPORTERS: &str = "import_module __import__";

/// The further functions that can load any code.
const LOADERS: &str = "spec_from_file_location run_path run_module exec";

pub fn read(root: SyntaxNode) -> SourceModule {
    let mut module = SourceModule::default();
    read_top_level(root, &mut module);
    // Imports and patches count wherever they are, even inside a function.
    for node in root.descendants() {
        read_import(node, &mut module);
        read_patch(node, &mut module);
    }
    module
}

/// Reads what runs when the file is imported. This includes both branches of an `if` or a `try`.
fn read_top_level(parent: SyntaxNode, module: &mut SourceModule) {
    for node in parent.children() {
        match definition(node).kind() {
            "class_definition" => class::read(node, "", &mut module.classes),
            "function_definition" => module.functions.push(function::read_top_level(node)),
            "assignment" if node.field("right").is_some() => {
                module.add_alias(node.text_of("left"), node.text_of("right"));
            }
            // A class that is handed to a function for no result is probably being changed by it.
            "call" if !among(NON_PATCHING_FUNCTIONS, last_name(node.text_of("function"))) => {
                for argument in node.children_of("arguments") {
                    module.add_patch(argument.text(), None, argument.line());
                }
            }
            _ if is_main_block(node) => {}
            _ => read_top_level(node, module),
        }
    }
}

fn read_import(node: SyntaxNode, module: &mut SourceModule) {
    match node.kind() {
        "import_statement" => {
            for (name, alias) in node.children().into_iter().map(name_and_alias) {
                module.add_import(alias.unwrap_or(""), name, None);
                // `import a.b` loads `a.b`, but binds `a`.
                if alias.is_none() {
                    let (package, _) = split_first(name);
                    module.add_import(package, package, None);
                }
            }
        }
        "import_from_statement" => {
            // The first child is the module.
            for (name, alias) in node.children().into_iter().skip(1).map(name_and_alias) {
                let taken = if name == "*" { None } else { Some(name) };
                module.add_import(alias.unwrap_or(name), node.text_of("module_name"), taken);
            }
        }
        "attribute" if among("sys.path sys.meta_path site.addsitedir", node.text()) => {
            module.redirects_imports = true;
        }
        "identifier" if among(IMPORTERS, node.text()) => {
            module.imports_anything |= is_given_another_name(node);
        }
        "call" => read_loading_call(node, module),
        _ => {}
    }
}

/// The two names of `name as alias`, or the one name of a plain entry of an import.
fn name_and_alias(entry: SyntaxNode<'_>) -> (&str, Option<&str>) {
    (entry.field("name").unwrap_or(entry).text(), entry.field("alias").map(SyntaxNode::text))
}

/// Whether a mention of one of the [`IMPORTERS`] is more than a call or a plain import of it. Under
/// another name, its calls would go unnoticed.
fn is_given_another_name(identifier: SyntaxNode) -> bool {
    let dotted = identifier.parent().filter(|parent| parent.is("attribute dotted_name"));
    let mention = dotted.unwrap_or(identifier);
    !matches!(mention.role(), ("call", "function") | ("import_from_statement", _))
}

fn read_loading_call(call: SyntaxNode, module: &mut SourceModule) {
    let function = last_name(call.text_of("function"));
    if among(IMPORTERS, function) {
        match call.children_of("arguments").first().and_then(|name| name.string_value()) {
            Some(name) if !name.starts_with('.') => module.add_import("", name, None),
            _ => module.imports_anything = true,
        }
    } else if among(LOADERS, function) {
        module.imports_anything = true;
    }
}

/// Reads `Class.member = ..`, `setattr(Class, ..)` and their like.
fn read_patch(node: SyntaxNode, module: &mut SourceModule) {
    let (class, member) = match node.kind() {
        "attribute" if is_target(node) => (node.text_of("object"), Some(node.text_of("attribute"))),
        "call" if among("setattr delattr", node.text_of("function")) => {
            let [class, name, ..] = node.children_of("arguments")[..] else { return };
            (class.text(), name.string_value())
        }
        _ => return,
    };
    if !among("self cls", class) {
        // New bases can change any member.
        let member = member.filter(|name| *name != "__bases__");
        module.add_patch(class, member, node.line());
    }
}
