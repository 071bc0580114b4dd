//! Reads a JavaScript file into the model: its classes, functions, imports, exports and patches. A
//! *patch* is code outside a class that may change the class.
//!
//! The model has no exports as such. An export is an alias or an import whose name is [`exported`],
//! so that it cannot be mistaken for a variable of the file.

use super::class;
use super::syntax::{FUNCTION_DECLARATIONS, is_target};
use crate::model::SourceModule;
use crate::names::among;
use crate::tree::SyntaxNode;

/// What the name of every export starts with.
pub const EXPORT_PREFIX: &str = "export ";

/// The functions that can change any member of their first argument.
const PATCHING_FUNCTIONS: &str = "Object.assign Object.defineProperties Object.setPrototypeOf \
    Reflect.set Reflect.defineProperty";

/// How many nodes there are from the `createRequire` of `require = module.createRequire(..)` up to
/// the declarator, both included.
const CREATE_REQUIRE_DEPTH: usize = 4;

/// The name under which the model has an export.
pub fn exported(name: &str) -> String {
    format!("{EXPORT_PREFIX}{name}")
}

pub fn read(root: SyntaxNode) -> SourceModule {
    let mut module = SourceModule::default();
    for statement in root.children() {
        read_top_level(statement, &mut module);
    }

    // Loading and patching count wherever they are, even inside a function.
    for node in root.descendants() {
        match node.kind() {
            "call_expression" => read_call(node, &mut module),
            "identifier" | "property_identifier" => module.imports_anything |= hides_loader(node),
            "member_expression" | "subscript_expression" if is_target(node) => {
                // A new prototype can change any member.
                let property = node.field("property").map(SyntaxNode::text);
                let member = property.filter(|name| !among("prototype __proto__", name));
                add_patch(node.field("object"), member, &mut module);
            }
            _ => {}
        }
    }
    module
}

/// Whether a name gives a way to load modules, other than a plain call of the file's `require`.
fn hides_loader(name: SyntaxNode) -> bool {
    match name.text() {
        "require" => match name.role() {
            ("call_expression", "function") | ("variable_declarator", "name") => false,
            // This is `typeof require`.
            ("unary_expression", _) => false,
            ("member_expression", "object") => {
                !among("main resolve cache", name.parent_text_of("property"))
            }
            _ => true,
        },
        "createRequire" if name.parent_kind() == "import_specifier" => {
            !name.parent_text_of("alias").is_empty()
        }
        // The usual idiom gives an ES module a `require` that is just like that of CommonJS.
        "createRequire" => !name.upwards().take(CREATE_REQUIRE_DEPTH).any(|outer| {
            outer.text_of("name") == "require"
                && outer.text_of("value").ends_with("createRequire(import.meta.url)")
        }),
        _ => false,
    }
}

/// Notes a change to `target`, if that could name a class or its prototype.
fn add_patch(target: Option<SyntaxNode>, member: Option<&str>, module: &mut SourceModule) {
    if let Some(target) = target
        && target.is("identifier member_expression")
    {
        module.add_patch(target.text().trim_end_matches(".prototype"), member, target.line());
    }
}

/// Reads what a call loads or patches.
fn read_call(call: SyntaxNode, module: &mut SourceModule) {
    let arguments = call.children_of("arguments");
    let first = arguments.first().copied();
    match call.text_of("function") {
        "require" | "import" => match first.and_then(SyntaxNode::string_value) {
            Some(source) => module.add_import("", source, None),
            None => module.imports_anything = true,
        },
        "Object.defineProperty" => {
            add_patch(first, arguments.get(1).and_then(|name| name.string_value()), module);
        }
        function if among(PATCHING_FUNCTIONS, function) => add_patch(first, None, module),
        _ => {
            for argument in arguments {
                if argument.text().ends_with(".prototype") {
                    add_patch(Some(argument), None, module);
                }
            }
        }
    }
}

/// Reads a statement at the top level of the file, or a part of such a statement.
fn read_top_level(node: SyntaxNode, module: &mut SourceModule) {
    match node.kind() {
        "class_declaration" => module.classes.push(class::read(node, node.text_of("name"))),
        kind if among(FUNCTION_DECLARATIONS, kind) => {
            module.functions.push(class::read_function(node));
        }
        "import_statement" => read_import(node, module),
        "export_statement" => read_export(node, module),
        "lexical_declaration" | "variable_declaration" | "expression_statement" => {
            for inner in node.children() {
                read_top_level(inner, module);
            }
        }
        "variable_declarator" => {
            let (Some(name), Some(value)) = (node.field("name"), node.field("value")) else {
                return;
            };
            if name.is("object_pattern") {
                bind_pattern(name, value, module);
            } else {
                bind(name.text(), value, module);
            }
        }
        "assignment_expression" => read_assignment(node, module),
        // A class that is handed to a function for no result is probably being changed by it.
        "call_expression"
            if !node.text().starts_with("Object.") && !node.text().starts_with("console.") =>
        {
            for argument in node.children_of("arguments") {
                add_patch(Some(argument), None, module);
            }
        }
        _ => {}
    }
}

/// Reads an assignment, which in CommonJS may be an export.
fn read_assignment(assignment: SyntaxNode, module: &mut SourceModule) {
    let Some(value) = assignment.field("right") else { return };
    let target = assignment.text_of("left");
    let path = target.trim_start_matches("module.");
    if path == "exports" {
        bind_all_exports(value, module);
    } else if let Some(name) = path.strip_prefix("exports.") {
        bind(&exported(name), value, module);
    } else {
        bind(target, value, module);
    }
}

/// The module that an expression loads, if it is `require("module")`.
fn required_module(expression: SyntaxNode<'_>) -> Option<&str> {
    if expression.text_of("function") != "require" {
        return None;
    }
    expression.field("arguments")?.first_child()?.string_value()
}

/// Makes a variable or an export stand for a value.
fn bind(name: &str, value: SyntaxNode, module: &mut SourceModule) {
    if value.is("class") {
        // For an export, the name that the class gives itself is better in messages.
        let class_name = match value.field("name") {
            Some(written) if name.starts_with(EXPORT_PREFIX) => written.text(),
            _ => name,
        };
        module.classes.push(class::read(value, class_name));
        if class_name != name {
            module.add_alias(name, class_name);
        }
    } else if let Some(source) = required_module(value) {
        module.add_import(name, source, None);
    } else if let Some(source) = value.field("object").and_then(required_module) {
        module.add_import(name, source, Some(value.text_of("property")));
    } else {
        module.add_alias(name, value.text());
    }
}

/// The two sides of `key: value` in an object or a pattern. A shorthand entry is both.
fn key_and_value(entry: SyntaxNode<'_>) -> (&str, SyntaxNode<'_>) {
    (entry.field("key").unwrap_or(entry).text(), entry.field("value").unwrap_or(entry))
}

/// Reads `{ key: local } = value`.
fn bind_pattern(pattern: SyntaxNode, value: SyntaxNode, module: &mut SourceModule) {
    for (key, local) in pattern.children().into_iter().map(key_and_value) {
        match required_module(value) {
            Some(source) => module.add_import(local.text(), source, Some(key)),
            None => module.add_alias(local.text(), &format!("{}.{key}", value.text())),
        }
    }
}

/// Reads `module.exports = value`.
fn bind_all_exports(value: SyntaxNode, module: &mut SourceModule) {
    if value.is("object") {
        for (key, entry_value) in value.children().into_iter().map(key_and_value) {
            bind(&exported(key), entry_value, module);
        }
        return;
    }
    if let Some(source) = required_module(value) {
        module.add_import("*", source, None);
    }
    bind(&exported("default"), value, module);
}

/// The two names of `name as alias`. Without an alias, they are the same.
fn name_and_alias(specifier: SyntaxNode<'_>) -> (&str, &str) {
    let name = specifier.text_of("name");
    (name, specifier.field("alias").map_or(name, SyntaxNode::text))
}

fn read_import(statement: SyntaxNode, module: &mut SourceModule) {
    let source = statement.field("source").and_then(SyntaxNode::string_value).unwrap_or_default();
    // The module is loaded even if nothing is taken from it.
    module.add_import("", source, None);

    let Some(clauses) = statement.part("import_clause") else { return };
    for clause in clauses.children() {
        match clause.kind() {
            "identifier" => module.add_import(clause.text(), source, Some("default")),
            "namespace_import" => {
                if let Some(local) = clause.last_child() {
                    module.add_import(local.text(), source, None);
                }
            }
            _ => {
                for (name, local) in clause.children().into_iter().map(name_and_alias) {
                    module.add_import(local, source, Some(name));
                }
            }
        }
    }
}

fn read_export(statement: SyntaxNode, module: &mut SourceModule) {
    let source = statement.field("source").and_then(SyntaxNode::string_value);
    if let Some(declaration) = statement.field("declaration") {
        read_top_level(declaration, module);
        // A class or a function has its name itself, and a `const` has it in each declarator.
        let mut named = vec![declaration];
        named.extend(declaration.children());
        for name in named.into_iter().filter_map(|node| node.field("name")).map(SyntaxNode::text) {
            let export = if statement.has_part("default") { "default" } else { name };
            module.add_alias(&exported(export), name);
        }
    } else if let Some(value) = statement.field("value") {
        bind(&exported("default"), value, module);
    } else if let Some(clause) = statement.part("export_clause") {
        for (name, export) in clause.children().into_iter().map(name_and_alias) {
            match source {
                Some(source) => module.add_import(&exported(export), source, Some(name)),
                None => module.add_alias(&exported(export), name),
            }
        }
    } else if let Some(source) = source {
        // This is `export * from ..`, or `export * as name from ..`.
        match statement.part("namespace_export").and_then(SyntaxNode::last_child) {
            Some(name) => module.add_import(&exported(name.text()), source, None),
            None => module.add_import("*", source, None),
        }
    }
}
