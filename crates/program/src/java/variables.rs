//! Reads the parameters and the local variables of Java's methods.
//!
//! What a lambda, an anonymous class or a local class declares counts as local variables of the
//! method around it.

use std::ops::Range;

use crate::hierarchy::MethodRef;
use crate::model::{FormalParameter, ParameterKind, SourceVariable};
use crate::tree::SyntaxNode;

/// The kinds of node at whose end the variables that are declared in them go out of scope.
pub const SCOPES: &str = "block constructor_body switch_block for_statement enhanced_for_statement \
    catch_clause try_with_resources_statement lambda_expression class_body method_declaration";

/// The parameters of a method or a constructor.
pub fn parameters(declaration: SyntaxNode) -> Vec<FormalParameter> {
    let mut parameters = Vec::new();
    for node in declaration.children_of("parameters") {
        let kind =
            if node.is("spread_parameter") { ParameterKind::Array } else { ParameterKind::Single };
        for declared in declared_by(node) {
            parameters
                .push(FormalParameter { variable: declared.in_scope(declaration.range()), kind });
        }
    }
    parameters
}

pub fn read_locals(method: MethodRef) -> Vec<SourceVariable> {
    let mut locals = Vec::new();
    for node in method.body_nodes() {
        for declared in declared_by(node) {
            let Some(scope) = node.upwards().find(|outer| outer.is(SCOPES)) else { continue };
            // A field of an anonymous class is in scope even before its declaration.
            let start = if scope.is("class_body") { scope.start() } else { node.start() };
            locals.push(declared.in_scope(start..scope.end()));
        }
    }
    locals
}

/// The parts of the declaration of one variable.
struct VariableSyntax<'a> {
    name: SyntaxNode<'a>,
    declared_type: Option<SyntaxNode<'a>>,
    value: Option<SyntaxNode<'a>>,
}

impl VariableSyntax<'_> {
    fn in_scope(self, scope: Range<usize>) -> SourceVariable {
        SourceVariable::new(self.name.text(), self.declared_type, self.value, scope)
    }
}

/// The variables that a node itself declares, without those of the nodes under it.
fn declared_by(node: SyntaxNode) -> Vec<VariableSyntax> {
    let untyped = |name| VariableSyntax { name, declared_type: None, value: None };
    match node.kind() {
        "field_declaration"
        | "constant_declaration"
        | "local_variable_declaration"
        | "spread_parameter" => {
            // The grammar gives a spread parameter no field `type`, so it has no type here.
            let declared_type = node.field("type");
            let mut declared = Vec::new();
            for declarator in node.children_of_kind("variable_declarator") {
                let value = declarator.field("value");
                let name = declarator.field("name");
                declared.extend(name.map(|name| VariableSyntax { name, declared_type, value }));
            }
            declared
        }
        "formal_parameter"
        | "catch_formal_parameter"
        | "enhanced_for_statement"
        | "resource"
        | "instanceof_expression" => {
            let Some(name) = node.field("name") else { return Vec::new() };
            let declared_type = node.field("type").or(node.field("right"));
            vec![VariableSyntax { name, declared_type, value: None }]
        }
        "type_pattern" | "record_pattern_component" => {
            Vec::from_iter(node.part("identifier").map(untyped))
        }
        "inferred_parameters" => node.children().into_iter().map(untyped).collect(),
        "lambda_expression" => {
            Vec::from_iter(node.field_of_kind("parameters", "identifier").map(untyped))
        }
        _ => Vec::new(),
    }
}
