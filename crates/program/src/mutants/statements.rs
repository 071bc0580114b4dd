//! The method-level operators, and which code is mutated at all.

use super::Maker;
use crate::outline::Invocation;
use crate::python::is_main_block;
use crate::tree::{Node, among, last_name};

/// What has no bearing on behaviour, or only on the words of an error.
const INERT: &str = "type decorator annotation marker_annotation assert_statement import_statement import_from_statement \
    import_declaration type_alias_statement switch_label case_pattern interpolation";

/// An operator of the language, the mutation operator for it, and what that puts in its place.
const EXCHANGES: [(&str, &str, &[&str]); 27] = [
    ("+", "AOR", &["-"]),
    ("-", "AOR", &["+"]),
    ("*", "AOR", &["+"]),
    ("/", "AOR", &["*"]),
    ("//", "AOR", &["*"]),
    ("%", "AOR", &["*"]),
    ("**", "AOR", &["*"]),
    ("++", "AOR", &["--"]),
    ("--", "AOR", &["++"]),
    ("&", "BOR", &["|"]),
    ("|", "BOR", &["&"]),
    ("^", "BOR", &["&"]),
    ("<<", "BOR", &[">>"]),
    (">>", "BOR", &["<<"]),
    (">>>", "BOR", &["<<"]),
    ("<", "ROR", &["<=", ">="]),
    ("<=", "ROR", &["<", ">"]),
    (">", "ROR", &[">=", "<="]),
    (">=", "ROR", &[">", "<"]),
    ("==", "ROR", &["!="]),
    ("!=", "ROR", &["=="]),
    ("in", "ROR", &["not in"]),
    ("is", "ROR", &["is not"]),
    ("and", "LCR", &["or"]),
    ("or", "LCR", &["and"]),
    ("&&", "LCR", &["||"]),
    ("||", "LCR", &["&&"]),
];

fn is_logging(node: Node) -> bool {
    Invocation::of(node).is_some_and(|call| match call.receiver {
        Some(receiver) => {
            among(
                "log logger logging warnings out err",
                last_name(receiver.text()).to_lowercase().trim_matches('_'),
            ) && !among("append add write", call.name.text())
        }
        None => call.name.text() == "print",
    })
}

fn is_inert(node: Node) -> bool {
    let inner =
        node.children().into_iter().next().filter(|_| node.kind() == "expression_statement");
    let name = node.field("left").or(node.field("name")).map_or("", Node::text);
    among(INERT, node.kind())
        || is_main_block(node)
        || last_name(node.text_of("condition")) == "TYPE_CHECKING"
        || name == "serialVersionUID"
        || (node.kind() == "assignment" && node.field("right").is_none())
        || inner.is_some_and(|it| {
            let is_special =
                it.text_of("left").starts_with("__") && it.text_of("left").ends_with("__");
            is_special
                || is_inert(it)
                || is_logging(it)
                || among("string concatenated_string ellipsis", it.kind())
        })
}

/// The nodes that may be mutated, out of this one and those under it.
pub fn mutable(node: Node) -> Vec<Node> {
    let (mut found, mut pending) = (Vec::new(), vec![node]);
    while let Some(node) = pending.pop() {
        if !is_inert(node) {
            found.push(node);
            pending.extend(
                node.children()
                    .into_iter()
                    .rev()
                    .filter(|_| !among("raise_statement throw_statement", node.kind())),
            );
        }
    }
    found
}

fn is_text(node: Node) -> bool {
    among("string string_literal concatenated_string", node.kind())
        || (node.kind().starts_with("binary_") && node.children().into_iter().any(is_text))
}

fn operators(maker: &mut Maker, node: Node) {
    let is_compound = among("augmented_assignment assignment_expression", node.kind());
    for sign in node.parts().into_iter().filter(|part| !node.children().contains(part)) {
        let plain = if is_compound { sign.kind().trim_end_matches('=') } else { sign.kind() };
        if let Some(positive) = plain.strip_prefix("not ").or(plain.strip_suffix(" not")) {
            maker.replace("ROR", sign, positive);
        }
        let is_joining = among("+ % *", plain) && node.children().into_iter().any(is_text);
        for (_, operator, others) in
            EXCHANGES.iter().filter(|(own, ..)| *own == plain && !is_joining)
        {
            // `a+-b` must not become `a--b`.
            let is_tight = maker.outline.units[maker.file].text.source[sign.range().end..]
                .starts_with(['+', '-']);
            for other in *others {
                maker.replace(
                    operator,
                    sign,
                    [*other, if is_compound { "=" } else { "" }, if is_tight { " " } else { "" }]
                        .concat(),
                );
            }
        }
        if is_compound && !plain.is_empty() {
            maker.replace("AOR", sign, "=");
        }
    }
}

fn constant(maker: &mut Maker, node: Node) {
    let text = node.text().replace('_', "");
    let digits = text.trim_end_matches(['l', 'L', 'f', 'F', 'd', 'D']);
    let suffix = &text[digits.len()..];
    match (digits.parse::<i128>(), digits.parse::<f64>()) {
        (Ok(whole), _) => {
            maker.replace("CON", node, format!("{}{suffix}", whole.saturating_add(1)));
            if whole > 0 {
                maker.replace("CON", node, format!("{}{suffix}", whole - 1));
            }
        }
        (_, Ok(real)) if real + 1.0 > real => {
            _ = maker.replace("CON", node, format!("{:?}{suffix}", real + 1.0))
        }
        _ => {}
    }
}

fn result(maker: &mut Maker, statement: Node, value: Node) {
    if among("true false none null_literal", value.kind()) || value.text() == "NotImplemented" {
        return;
    }
    let method =
        statement.upwards().find(|it| among("method_declaration lambda_expression", it.kind()));
    let other = match method.and_then(|it| it.field("type")).map(Node::kind) {
        None if maker.outline.is_java() => return,
        None => "None".to_owned(),
        Some("boolean_type") if among("binary_expression unary_expression", value.kind()) => {
            "true".to_owned()
        }
        Some("boolean_type") => format!("!({})", value.text()),
        Some("integral_type" | "floating_point_type") => "0".to_owned(),
        Some(_) => "null".to_owned(),
    };
    maker.replace("RET", value, other);
}

pub fn visit(maker: &mut Maker, node: Node) {
    let (is_java, first) = (maker.outline.is_java(), node.children().into_iter().next());
    let in_method =
        || node.upwards().any(|it| among("function_definition class_body enum_body", it.kind()));
    if let Some(condition) = node.field("condition") {
        let inner = condition
            .children()
            .into_iter()
            .next()
            .filter(|_| condition.kind() == "parenthesized_expression");
        let inner = inner.unwrap_or(condition);
        // The other operators negate these.
        let is_compared = inner.kind() == "comparison_operator"
            || among("< <= > >= == != !", inner.text_of("operator"));
        if !is_compared
            && !among("not_operator true false", inner.kind())
            && node.kind() != "switch_expression"
        {
            maker.replace(
                "NEG",
                inner,
                format!("{}({})", if is_java { "!" } else { "not " }, inner.text()),
            );
        }
    }
    match (node.kind(), first) {
        (
            "binary_expression" | "binary_operator" | "boolean_operator" | "comparison_operator",
            _,
        )
        | ("augmented_assignment" | "assignment_expression" | "update_expression", _) => {
            operators(maker, node)
        }
        ("not_operator", Some(inner)) => _ = maker.replace("NEG", node, inner.text()),
        ("unary_expression" | "unary_operator", Some(inner)) if node.text_of("operator") != "+" => {
            let operator = match node.text_of("operator") {
                "!" => "NEG",
                "~" => "BOR",
                _ => "AOR",
            };
            // `return-x` must not become `returnx`.
            let is_tight = maker.outline.units[maker.file].text.source[..node.range().start]
                .ends_with(char::is_alphabetic);
            maker.replace(operator, node, [if is_tight { " " } else { "" }, inner.text()].concat());
        }
        ("call" | "method_invocation", _) => {
            if let Some(name) =
                Invocation::of(node).map(|call| call.name).filter(|it| among("min max", it.text()))
            {
                maker.replace("AOR", name, if name.text() == "min" { "max" } else { "min" });
            }
        }
        ("integer" | "float" | "decimal_integer_literal" | "decimal_floating_point_literal", _) => {
            constant(maker, node)
        }
        ("true", _) => _ = maker.replace("CON", node, if is_java { "false" } else { "False" }),
        ("false", _) => _ = maker.replace("CON", node, if is_java { "true" } else { "True" }),
        ("string" | "string_literal", _) if node.text().starts_with(['"', '\'']) => {
            let users = "return_statement assignment assignment_expression variable_declarator comparison_operator";
            if node.parent().is_some_and(|it| among(users, it.kind())) {
                maker.replace(
                    "CON",
                    node,
                    if node.literal() == Some("") { "\"?\"" } else { "\"\"" },
                );
            }
        }
        ("return_statement", Some(value)) => result(maker, node, value),
        // Without its first value, a local variable would only be undefined.
        ("expression_statement", Some(inner))
            if inner.kind() == "assignment"
                && inner
                    .field("left")
                    .is_some_and(|it| !among("attribute subscript", it.kind())) => {}
        (
            "expression_statement" | "raise_statement" | "throw_statement" | "delete_statement",
            _,
        )
        | ("return_statement" | "break_statement" | "continue_statement", _)
            if in_method() =>
        {
            _ = maker.delete("SDL", node)
        }
        _ => {}
    }
}
