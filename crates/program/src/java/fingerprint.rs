//! What fingerprints need to know about Java: which methods run only when something names them,
//! and which code can reach a method without naming it.

use super::Java;
use super::syntax::{TYPE_DECLARATIONS, active_annotation};
use crate::fingerprint::{Callbacks, FingerprintRules};
use crate::names::among;
use crate::tree::SyntaxNode;

/// The methods that the language and its library call without the program naming them.
const IMPLICITLY_CALLED: &str = "toString equals hashCode clone finalize compareTo close \
    readObject writeObject readResolve writeReplace";

impl FingerprintRules for Java {
    fn named_function<'a>(&self, node: SyntaxNode<'a>) -> Option<&'a str> {
        // A framework may call a method because of its annotation.
        if !node.is("method_declaration") || active_annotation(node).is_some() {
            return None;
        }
        let name = node.text_of("name");
        (!among(IMPLICITLY_CALLED, name)).then_some(name)
    }

    fn is_class(&self, node: SyntaxNode) -> bool {
        node.is(TYPE_DECLARATIONS)
    }

    /// These nodes can have the body of an anonymous class.
    fn hands_over_functions(&self, node: SyntaxNode) -> bool {
        node.is("object_creation_expression enum_constant")
    }

    fn is_idle(&self, node: SyntaxNode) -> bool {
        node.is("import_declaration")
    }

    fn reflective_names(&self) -> &'static str {
        "getMethod getMethods getDeclaredMethod getDeclaredMethods findVirtual findStatic \
         Introspector"
    }

    fn is_reflective(&self, node: SyntaxNode) -> bool {
        node.is("identifier") && among(self.reflective_names(), node.text())
    }

    fn callbacks(&self) -> &'static [Callbacks] {
        &[
            // JavaScript has an `Error` too, and the last two names are for that.
            Callbacks {
                bases: "Error RuntimeException Exception",
                methods: "getMessage getLocalizedMessage getCause fillInStackTrace message name",
            },
            Callbacks { bases: "Iterable", methods: "iterator forEach spliterator" },
            Callbacks { bases: "Iterator", methods: "hasNext next remove forEachRemaining" },
            Callbacks { bases: "Comparator", methods: "compare reversed" },
        ]
    }
}
