//! The special methods that Python calls on a value because of where it stands, such as `__len__`
//! for the `x` of `len(x)`.
//!
//! The tables here write each call as a *chain*: the method, followed by the methods that Python
//! tries in turn if the class lacks it, with spaces between them.

use super::Python;
use super::syntax::is_target;
use crate::frontend::Syntax;
use crate::names::among;
use crate::tree::SyntaxNode;

type Chains = &'static [&'static str];

const NO_CALL: Chains = &[];
const ITERATION: Chains = &["__iter__ __getitem__"];
const TRUTH: Chains = &["__bool__ __len__"];

/// The built-in functions that only iterate over their first argument.
const ITERATING_FUNCTIONS: &str = "iter list tuple set frozenset sorted sum any all enumerate zip";

/// A special method that is called, and those that are tried in turn if the class lacks it.
pub struct MethodChain {
    pub name: String,
    pub fallbacks: Vec<String>,
}

impl MethodChain {
    fn parse(chain: &str) -> MethodChain {
        let mut names = chain.split(' ').map(String::from);
        MethodChain { name: names.next().unwrap_or_default(), fallbacks: names.collect() }
    }
}

/// The special methods that may be called on an expression. `None` if more than that may be done
/// with its value.
pub fn implied_calls(expression: SyntaxNode) -> Option<Vec<MethodChain>> {
    let parent = expression.parent()?;
    let chains: Chains = match expression.role() {
        ("binary_operator" | "augmented_assignment", "left") => {
            return Some(vec![of_arithmetic(parent)?]);
        }
        ("subscript", "value") => of_subscript(parent),
        ("call", "function") => &["__call__"],
        ("for_statement" | "for_in_clause", "right") if parent.has_part("async") => {
            &["__aiter__", "__anext__"]
        }
        ("for_statement" | "for_in_clause", "right") | ("list_splat", _) => ITERATION,
        (_, "condition") | ("not_operator" | "assert_statement" | "if_clause", _) => TRUTH,
        // `a or b` gives one of its operands, so it matters what becomes of the result.
        ("boolean_operator", _) if Python.is_only_read(parent) => TRUTH,
        ("interpolation", _) => &["__format__", "__str__", "__repr__"],
        ("expression_statement", _) => NO_CALL,
        ("unary_operator", _) => match parent.text_of("operator") {
            "-" => &["__neg__"],
            "+" => &["__pos__"],
            _ => &["__invert__"],
        },
        ("comparison_operator", _) => of_comparison(parent, expression)?,
        ("argument_list", _) if parent.first_child() == Some(expression) => of_built_in(parent)?,
        _ => return None,
    };
    Some(chains.iter().map(|chain| MethodChain::parse(chain)).collect())
}

fn of_subscript(subscript: SyntaxNode) -> Chains {
    match subscript.parent_kind() {
        "delete_statement" => &["__delitem__"],
        _ if !is_target(subscript) => &["__getitem__"],
        "augmented_assignment" => &["__getitem__", "__setitem__"],
        _ => &["__setitem__"],
    }
}

/// The call on the left operand of `a + b`, `a += b` or their like.
fn of_arithmetic(operation: SyntaxNode) -> Option<MethodChain> {
    let name = match operation.text_of("operator").trim_end_matches('=') {
        "+" => "add",
        "-" => "sub",
        "*" => "mul",
        "/" => "truediv",
        "//" => "floordiv",
        "%" => "mod",
        "**" => "pow",
        "@" => "matmul",
        "&" => "and",
        "|" => "or",
        "^" => "xor",
        "<<" => "lshift",
        ">>" => "rshift",
        _ => return None,
    };
    let plain = format!("__{name}__");
    if operation.is("augmented_assignment") {
        return Some(MethodChain { name: format!("__i{name}__"), fallbacks: vec![plain] });
    }
    Some(MethodChain { name: plain, fallbacks: Vec::new() })
}

/// The calls on an operand of a comparison. A chain such as `a < b < c` is not followed.
fn of_comparison(comparison: SyntaxNode, operand: SyntaxNode) -> Option<Chains> {
    let [_, _, right] = comparison.parts()[..] else { return None };
    // Python may swap the operands of an ordering, and call the opposite method.
    Some(match comparison.text_of("operators") {
        "is" | "is not" => NO_CALL,
        "in" | "not in" if right == operand => &["__contains__ __iter__ __getitem__"],
        "==" => &["__eq__"],
        "!=" => &["__ne__ __eq__"],
        "<" | ">" => &["__lt__", "__gt__"],
        "<=" | ">=" => &["__le__", "__ge__"],
        _ => return None,
    })
}

/// The calls on the first of some arguments, if they are those of a built-in function.
fn of_built_in(arguments: SyntaxNode) -> Option<Chains> {
    Some(match arguments.parent_text_of("function") {
        "len" => &["__len__"],
        "bool" => TRUTH,
        "str" => &["__str__ __repr__"],
        "format" => &["__format__ __str__ __repr__"],
        "repr" => &["__repr__"],
        "hash" => &["__hash__"],
        "next" => &["__next__"],
        "abs" => &["__abs__"],
        "int" => &["__int__ __index__"],
        "float" => &["__float__ __index__"],
        "reversed" => &["__reversed__ __getitem__", "__reversed__ __len__"],
        "id" => NO_CALL,
        "min" | "max" if arguments.children().len() == 1 => ITERATION,
        name if among(ITERATING_FUNCTIONS, name) => ITERATION,
        _ => return None,
    })
}
