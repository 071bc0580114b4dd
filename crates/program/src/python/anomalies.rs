//! What the search for anomalies of inheritance needs to know about Python.

use super::syntax::is_target;
use super::{Python, dataclass};
use crate::anomalies::AnomalyRules;
use crate::hierarchy::{ClassRef, FieldRef};
use crate::tree::SyntaxNode;

impl AnomalyRules for Python {
    fn spell_creation(&self, class: &str, arguments: &str) -> String {
        format!("{class}({arguments})")
    }

    /// The required fields of a dataclass. Those that need a keyword come last.
    fn implicit_arguments(&self, class: ClassRef) -> Vec<String> {
        let mut positional = Vec::new();
        let mut by_keyword = Vec::new();
        for generated in dataclass::fields(class).iter().filter(|generated| generated.is_required) {
            let name = generated.field.name();
            if generated.is_keyword_only {
                by_keyword.push(format!("{name}={name}"));
            } else {
                positional.push(name.to_owned());
            }
        }
        [positional, by_keyword].concat()
    }

    fn is_assigned(&self, expression: SyntaxNode) -> bool {
        is_target(expression)
    }

    /// An object that lacks an attribute falls back on its class's.
    fn has_value_before_construction(&self, field: FieldRef) -> bool {
        dataclass::has_class_value(field)
    }

    fn guards_against_unset(&self, node: SyntaxNode, _field_name: &str) -> bool {
        node.is("except_clause") && node.text().contains("AttributeError")
    }
}
