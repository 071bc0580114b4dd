//! The parts of the method-level operators that the languages share: AOR, BOR, ROR, LCR, NEG and
//! CON. These change one expression, and need to know nothing about the class.

use super::Mutator;
use crate::frontend::Syntax;
use crate::names::{among, last_name};
use crate::tree::SyntaxNode;

/// A symbol of the language, the mutation operator for it, and the symbols that take its place.
pub type Exchange = (&'static str, &'static str, &'static [&'static str]);

/// The exchanges that are the same in every language that has the symbol. A comparison is moved by
/// one, and negated.
const COMMON_EXCHANGES: &[Exchange] = &[
    ("+", "AOR", &["-"]),
    ("-", "AOR", &["+"]),
    ("*", "AOR", &["+"]),
    ("/", "AOR", &["*"]),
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
    ("&&", "LCR", &["||"]),
    ("||", "LCR", &["&&"]),
];

/// The usual names of loggers and of the standard streams, in lower case.
const LOGGERS: &str = "log logger logging warnings out err";

/// Whether an expression is a call that seems only to log or print.
pub fn is_logging(syntax: &dyn Syntax, expression: SyntaxNode) -> bool {
    let Some(call) = syntax.invocation(expression) else { return false };
    let Some(receiver) = call.receiver else { return call.name.text() == "print" };

    let receiver_name = last_name(receiver.text()).to_lowercase();
    // These methods suggest a collection or a buffer that is only named like a logger.
    let is_storing = among("append add write", call.name.text());
    among(LOGGERS, receiver_name.trim_matches('_')) && !is_storing
}

/// Exchanges each symbol of an operation such as `a + b` or `i++`. `extra` has the exchanges that
/// only this language has.
pub fn exchange_symbols(mutator: &mut Mutator, operation: SyntaxNode, extra: &[Exchange]) {
    for token in operation.parts().into_iter().filter(|part| part.is_token()) {
        exchange(mutator, operation, token, "", extra);
    }
}

/// Exchanges the symbol of an assignment such as `a += b`, and then makes it a plain assignment.
pub fn exchange_compound_symbol(mutator: &mut Mutator, assignment: SyntaxNode, extra: &[Exchange]) {
    for token in assignment.parts().into_iter().filter(|part| part.is_token()) {
        if token.kind() != "=" {
            exchange(mutator, assignment, token, "=", extra);
            mutator.replace("AOR", token, "=");
        }
    }
}

/// Exchanges the symbol that `token` has before `suffix`, and keeps the suffix.
fn exchange(
    mutator: &mut Mutator,
    operation: SyntaxNode,
    token: SyntaxNode,
    suffix: &str,
    extra: &[Exchange],
) {
    let symbol = token.kind().strip_suffix(suffix).unwrap_or(token.kind());
    let mut exchanges = COMMON_EXCHANGES.iter().chain(extra);
    let Some((_, operator, replacements)) = exchanges.find(|(old, ..)| *old == symbol) else {
        return;
    };
    // On strings these symbols join, format or repeat, and another symbol would only be an error.
    if among("+ % *", symbol) && operation.children().into_iter().any(is_text) {
        return;
    }

    // `a+-b` must not become `a--b`.
    let gap = if token.text_after().starts_with(['+', '-']) { " " } else { "" };
    for replacement in *replacements {
        mutator.replace(operator, token, format!("{replacement}{suffix}{gap}"));
    }
}

/// Whether an expression is a string literal, or an operation that has such a literal in it.
fn is_text(expression: SyntaxNode) -> bool {
    expression.is_string()
        || expression.is("concatenated_string")
        || (expression.kind().starts_with("binary_")
            && expression.children().into_iter().any(is_text))
}

/// Negates the condition of a node that has one, by putting `not` before it. `is_covered` accepts
/// the conditions that another operator negates already.
pub fn negate_condition(
    mutator: &mut Mutator,
    node: SyntaxNode,
    not: &str,
    is_covered: fn(SyntaxNode) -> bool,
) {
    let Some(mut condition) = node.field("condition") else { return };
    if condition.is("parenthesized_expression") {
        condition = condition.first_child().unwrap_or(condition);
    }
    // CON exchanges the two literals.
    if !condition.is("true false") && !is_covered(condition) {
        mutator.replace("NEG", condition, format!("{not}({})", condition.text()));
    }
}

/// Drops the `-`, `~` or `!` of a unary operation.
pub fn drop_unary_symbol(mutator: &mut Mutator, operation: SyntaxNode) {
    let Some(operand) = operation.first_child() else { return };
    let operator = match operation.text_of("operator") {
        "-" => "AOR",
        "~" => "BOR",
        "!" => "NEG",
        _ => return,
    };
    // `return-x` must not become `returnx`.
    let gap = if operation.text_before().ends_with(char::is_alphabetic) { " " } else { "" };
    mutator.replace(operator, operation, format!("{gap}{}", operand.text()));
}

/// Makes a call of `min` call `max`, and the other way round.
pub fn exchange_min_and_max(mutator: &mut Mutator, node: SyntaxNode) {
    let Some(call) = mutator.frontend.syntax.invocation(node) else { return };
    let opposite = match call.name.text() {
        "min" => "max",
        "max" => "min",
        _ => return,
    };
    mutator.replace("AOR", call.name, opposite);
}

/// Makes a decimal number one more, and a positive whole number also one less.
pub fn change_number(mutator: &mut Mutator, literal: SyntaxNode) {
    let text = literal.text().replace('_', "");
    let digits = text.trim_end_matches(['l', 'L', 'f', 'F', 'd', 'D']);
    let suffix = &text[digits.len()..];

    if let Ok(whole) = digits.parse::<i128>() {
        mutator.replace("CON", literal, format!("{}{suffix}", whole.saturating_add(1)));
        if whole > 0 {
            mutator.replace("CON", literal, format!("{}{suffix}", whole - 1));
        }
    } else if let Ok(real) = digits.parse::<f64>()
        && real + 1.0 > real
    {
        mutator.replace("CON", literal, format!("{:?}{suffix}", real + 1.0));
    }
}

/// Empties a plain string literal, or fills an empty one. This is done only under a node whose kind
/// is in `parents`, since a string that is an argument is most often a message.
pub fn change_string(mutator: &mut Mutator, literal: SyntaxNode, parents: &str) {
    if literal.text().starts_with(['"', '\'']) && among(parents, literal.parent_kind()) {
        let replacement = if literal.string_value() == Some("") { "\"?\"" } else { "\"\"" };
        mutator.replace("CON", literal, replacement);
    }
}
