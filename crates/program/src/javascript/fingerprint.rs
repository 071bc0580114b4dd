//! What fingerprints need to know about JavaScript: which functions run only when something names
//! them, and which code can reach a function without naming it.

use super::JavaScript;
use super::syntax::FUNCTION_DECLARATIONS;
use crate::fingerprint::{Callbacks, FingerprintRules};
use crate::model::SELF;
use crate::names::{among, words};
use crate::tree::SyntaxNode;

/// The methods that the language and its library call without the program naming them.
const IMPLICITLY_CALLED: &str =
    "constructor toString valueOf toJSON then next return throw handleEvent";

impl FingerprintRules for JavaScript {
    fn named_function<'a>(&self, node: SyntaxNode<'a>) -> Option<&'a str> {
        let holds_function =
            || node.field_of_kind("value", "arrow_function function_expression").is_some();
        let name = match node.kind() {
            // A default export is imported under any name.
            kind if among(FUNCTION_DECLARATIONS, kind) && !node.parent()?.has_part("default") => {
                node.field("name")?
            }
            "variable_declarator" if holds_function() => node.field("name")?,
            // A decorator may keep the function, and so may whatever gets an object literal.
            "method_definition" | "field_definition" if node.has_part("decorator") => return None,
            "method_definition" if node.parent_kind() == "class_body" => node.field("name")?,
            "field_definition" if holds_function() => node.field("property")?,
            _ => return None,
        };
        let is_plain =
            name.kind().ends_with("identifier") && !among(IMPLICITLY_CALLED, name.text());
        is_plain.then_some(name.text())
    }

    fn is_class(&self, node: SyntaxNode) -> bool {
        node.is("class_declaration class")
    }

    fn is_idle(&self, node: SyntaxNode) -> bool {
        let grandparent = || node.parent()?.parent();
        match node.kind() {
            "named_imports" | "export_clause" => {
                node.descendants().iter().all(|inner| inner.field("alias").is_none())
            }
            // This is the `name` of `module.exports = { name }`.
            "shorthand_property_identifier" => grandparent()
                .is_some_and(|assignment| assignment.text_of("left") == "module.exports"),
            // This is the `name` of `const { name } = require(..)`.
            "shorthand_property_identifier_pattern" => {
                let value = grandparent().and_then(|declarator| declarator.field("value"));
                value.is_some_and(|call| call.text_of("function") == "require")
            }
            _ => false,
        }
    }

    fn reflective_names(&self) -> &'static str {
        "eval Function Reflect Proxy getOwnPropertyNames getOwnPropertyDescriptors"
    }

    fn is_reflective(&self, node: SyntaxNode) -> bool {
        match node.kind() {
            "identifier" | "property_identifier" => among(self.reflective_names(), node.text()),
            "subscript_expression" => has_computed_name(node) && may_select_method(node),
            _ => false,
        }
    }

    fn is_reflective_call(&self, call: &str) -> bool {
        call.contains(&format!("{SELF}["))
            || words(call).any(|word| among(self.reflective_names(), word))
    }

    /// `Error` is in Java's table, which counts here too.
    fn callbacks(&self) -> &'static [Callbacks] {
        &[]
    }
}

/// Whether the index of `object[index]` is neither a literal nor a well-known symbol.
fn has_computed_name(subscript: SyntaxNode) -> bool {
    subscript.field("index").is_some_and(|index| {
        index.string_value().is_none()
            && !index.is("number")
            && !index.text().starts_with("Symbol.")
    })
}

/// Whether `object[index]` may be a method, and not just an element of an array or a table: the
/// object is one that has methods, or the result is called.
fn may_select_method(subscript: SyntaxNode) -> bool {
    let object = subscript.text_of("object");
    among("this super", object)
        || object.ends_with("prototype")
        || object.ends_with("constructor")
        || subscript.field_name() == "function"
        || among("call apply bind", subscript.parent_text_of("property"))
}
