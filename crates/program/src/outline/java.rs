//! Reads Java's declarations into an outline. What an anonymous or local class declares counts as local variables.

use super::{Field, Method, Outline, Role, Variable};
use crate::java::{DECLARATIONS, has};
use crate::tree::{Node, among};

const SCOPES: &str = "block constructor_body switch_block for_statement enhanced_for_statement catch_clause \
    try_with_resources_statement lambda_expression class_body method_declaration";

pub fn read<'a>(node: Node<'a>, file: usize, class: Option<usize>, outline: &mut Outline<'a>) {
    for member in node.children() {
        match (member.kind(), class) {
            ("enum_body_declarations", _) => read(member, file, class, outline),
            (kind, _) if among(DECLARATIONS, kind) => {
                let is_abstract = kind == "interface_declaration" || has(member, "abstract");
                let inner = outline.add_class(file, class, member, is_abstract);
                member
                    .field("body")
                    .into_iter()
                    .for_each(|body| read(body, file, Some(inner), outline));
            }
            (
                "method_declaration"
                | "constructor_declaration"
                | "compact_constructor_declaration",
                Some(_),
            ) => {
                outline.add_method(method(member, file, class));
            }
            (kind @ ("field_declaration" | "constant_declaration"), Some(class)) => {
                for variable in declared(member, node.range()) {
                    let [is_static, is_final] = ["static", "final"]
                        .map(|word| has(member, word) || kind == "constant_declaration");
                    let is_private = has(member, "private");
                    outline.add_field(Field {
                        class,
                        variable,
                        declaration: member,
                        is_static,
                        is_private,
                        is_final,
                    });
                }
            }
            _ => {}
        }
    }
}

/// The variables that a node itself declares.
fn declared(node: Node<'_>, scope: std::ops::Range<usize>) -> Vec<Variable<'_>> {
    let declarators =
        || node.children().into_iter().filter(|it| it.kind() == "variable_declarator");
    let (names, declared): (Vec<_>, _) = match node.kind() {
        "field_declaration" | "constant_declaration" | "local_variable_declaration" => (
            declarators().map(|it| (it.field("name"), it.field("value"))).collect(),
            node.field("type"),
        ),
        "spread_parameter" => (declarators().map(|it| (it.field("name"), None)).collect(), None),
        "formal_parameter"
        | "catch_formal_parameter"
        | "enhanced_for_statement"
        | "resource"
        | "instanceof_expression" => {
            (vec![(node.field("name"), None)], node.field("type").or(node.field("right")))
        }
        "type_pattern" | "record_pattern_component" => {
            (vec![(node.part("identifier"), None)], None)
        }
        "inferred_parameters" => {
            (node.children().into_iter().map(|it| (Some(it), None)).collect(), None)
        }
        "lambda_expression" => {
            (vec![(node.field("parameters").filter(|it| it.kind() == "identifier"), None)], None)
        }
        _ => return Vec::new(),
    };
    let variable = |(name, value): (Option<_>, _)| {
        Some(Variable { name: Node::text(name?), declared, value, scope: scope.clone() })
    };
    names.into_iter().filter_map(variable).collect()
}

fn method(node: Node<'_>, file: usize, class: Option<usize>) -> Method<'_> {
    let (body, listed) = (node.field("body"), node.children_of("parameters"));
    let local = |inner| {
        let scope = Node::upwards(inner).find(|it| among(SCOPES, it.kind())).unwrap_or(node);
        let start = if scope.kind() == "class_body" { scope } else { inner }.range().start;
        declared(inner, start..scope.range().end)
    };
    let declares = |it: &Node| !declared(*it, 0..0).is_empty();
    let role = match node.kind() {
        "method_declaration" if has(node, "static") => Role::Function,
        "method_declaration" => Role::Method,
        _ => Role::Constructor,
    };
    Method {
        file,
        class,
        name: node.text_of("name"),
        role,
        node,
        body,
        this: "this",
        parameters: listed.iter().flat_map(|&it| declared(it, node.range())).collect(),
        locals: body
            .map(Node::descendants)
            .unwrap_or_default()
            .into_iter()
            .filter(declares)
            .flat_map(local)
            .collect(),
        is_variadic: listed.iter().any(|it| it.kind() == "spread_parameter"),
        is_private: has(node, "private"),
    }
}
