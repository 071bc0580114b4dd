//! What fingerprints need to know about Python: which functions run only when something names
//! them, and which code can reach a function without naming it.

use std::path::Path;

use super::Python;
use super::syntax::{Decorators, definition, is_main_block, is_special};
use crate::fingerprint::{Callbacks, FingerprintRules};
use crate::names::among;
use crate::tree::SyntaxNode;

impl FingerprintRules for Python {
    fn named_function<'a>(&self, node: SyntaxNode<'a>) -> Option<&'a str> {
        let function = definition(node);
        if !function.is("function_definition") {
            return None;
        }
        // Python calls special methods unasked, and a decorator may keep the function.
        let name = function.text_of("name");
        if is_special(name) || Decorators::of(node).first_unknown().is_some() {
            return None;
        }
        // The defaults of parameters are computed when the file is loaded.
        if function.field("parameters")?.descendants().iter().any(|inner| inner.is("call")) {
            return None;
        }
        Some(self.mentioned_name(name))
    }

    fn is_class(&self, node: SyntaxNode) -> bool {
        node.is("class_definition")
    }

    fn hands_over_functions(&self, node: SyntaxNode) -> bool {
        // The decorator of a class is allowed for by making the class open to libraries.
        node.is("decorated_definition function_definition")
            && !node.text_of("definition").starts_with("class")
    }

    fn is_idle(&self, node: SyntaxNode) -> bool {
        match node.kind() {
            "import_from_statement" => {
                node.descendants().iter().all(|inner| inner.field("alias").is_none())
            }
            "assignment" => node.text_of("left") == "__all__",
            _ => is_main_block(node),
        }
    }

    fn has_uncovered_text(&self, node: SyntaxNode) -> bool {
        node.is("string_content format_specifier interpolation")
    }

    /// `_Account__secret` names the function that is written `__secret`.
    fn mentioned_name<'a>(&self, identifier: &'a str) -> &'a str {
        let may_be_mangled = identifier.starts_with('_')
            && !identifier.starts_with("__")
            && !identifier.ends_with("__");
        match identifier.find("__") {
            Some(start) if may_be_mangled => &identifier[start..],
            _ => identifier,
        }
    }

    fn reflective_names(&self) -> &'static str {
        "getattr eval exec globals locals vars __dict__ __getattribute__ attrgetter methodcaller \
         getmembers"
    }

    fn is_reflective(&self, node: SyntaxNode) -> bool {
        node.is("identifier")
            && among(self.reflective_names(), node.text())
            && !is_getattr_of_literal(node)
    }

    fn abstract_marker(&self) -> Option<&'static str> {
        Some("abstractmethod")
    }

    fn callbacks(&self) -> &'static [Callbacks] {
        &[
            Callbacks {
                bases: "list tuple set frozenset deque ValueError KeyError IndexError RuntimeError \
                        NamedTuple",
                methods: "",
            },
            Callbacks { bases: "dict defaultdict OrderedDict", methods: "keys items" },
        ]
    }

    /// The abstract collections call a subclass only from the methods in their source.
    fn has_only_visible_callbacks(&self, path: &Path) -> bool {
        path.ends_with("_collections_abc.py")
    }
}

/// Whether an identifier is the `getattr` of `getattr(x, "name")`. The string then mentions the
/// name.
fn is_getattr_of_literal(identifier: SyntaxNode) -> bool {
    let Some(call) = identifier.parent() else { return false };
    let arguments = call.children_of("arguments");
    identifier.text() == "getattr"
        && arguments.get(1).is_some_and(|name| name.string_value().is_some())
}
