//! Recognises constructs in Python's syntax trees.

use std::borrow::Cow;

use super::Python;
use crate::frontend::{CallSyntax, KeywordArgument, Syntax};
use crate::names::{among, last_name};
use crate::tree::SyntaxNode;

/// The decorators that neither call other members nor keep the function for other code to call.
const PLAIN_DECORATORS: &str = "property cached_property setter getter deleter staticmethod \
    classmethod abstractmethod override final overload cache lru_cache contextmanager \
    asynccontextmanager";

impl Syntax for Python {
    fn invocation<'a>(&self, node: SyntaxNode<'a>) -> Option<CallSyntax<'a>> {
        if !node.is("call") {
            return None;
        }
        let function = node.field("function")?;
        let (receiver, name) = match function.kind() {
            "attribute" => (function.field("object"), function.field("attribute")?),
            "identifier" => (None, function),
            _ => return None,
        };
        // A generator expression can stand in the place of the list, as the only argument.
        let list = node.field("arguments")?;
        let arguments = if list.is("argument_list") { list.children() } else { vec![list] };
        Some(CallSyntax { receiver, name, arguments })
    }

    /// Any call may create an object.
    fn created_class<'a>(&self, expression: SyntaxNode<'a>) -> Option<SyntaxNode<'a>> {
        if expression.is("call") { expression.field("function") } else { None }
    }

    fn keyword_argument<'a>(&self, argument: SyntaxNode<'a>) -> Option<KeywordArgument<'a>> {
        if !argument.is("keyword_argument") {
            return None;
        }
        Some(KeywordArgument { keyword: argument.text_of("name"), value: argument.field("value")? })
    }

    fn is_super(&self, node: SyntaxNode) -> bool {
        node.text_of("function") == "super"
    }

    fn defined_name<'a>(&self, statement: SyntaxNode<'a>) -> Option<&'a str> {
        let inner = statement.part("assignment").unwrap_or(definition(statement));
        Some(inner.field("name").or(inner.field("left"))?.text())
    }

    fn is_only_read(&self, expression: SyntaxNode) -> bool {
        let expression = expression.with_parentheses();
        match expression.role() {
            ("binary_operator" | "comparison_operator" | "not_operator" | "unary_operator", _)
            | ("interpolation", _)
            | (_, "condition") => true,
            ("assignment", "right") => expression.parent_text_of("left").contains('.'),
            _ => false,
        }
    }

    fn is_accessed_into(&self, expression: SyntaxNode) -> bool {
        matches!(expression.role(), ("attribute", "object") | ("subscript", "value"))
    }

    /// Python turns `__secret` into `_Account__secret` in the code of `Account`.
    fn lookup_name<'a>(&self, name: &'a str, class: &str) -> Cow<'a, str> {
        if is_mangled(name) && !class.is_empty() {
            return Cow::Owned(format!("_{}{name}", last_name(class).trim_start_matches('_')));
        }
        Cow::Borrowed(name)
    }
}

/// Whether Python mangles a name inside a class, and so keeps it private to that class.
pub fn is_mangled(name: &str) -> bool {
    name.starts_with("__") && !name.ends_with("__")
}

/// Whether a name has the form `__special__`.
pub fn is_special(name: &str) -> bool {
    name.starts_with("__") && name.ends_with("__")
}

/// The `def` or `class` under a statement's decorators, or the statement itself if it has none.
pub fn definition(statement: SyntaxNode) -> SyntaxNode {
    statement.field("definition").unwrap_or(statement)
}

/// The expressions that follow each `@` of a statement.
pub fn decorator_expressions(statement: SyntaxNode) -> Vec<SyntaxNode> {
    statement.children_of_kind("decorator").into_iter().filter_map(SyntaxNode::last_child).collect()
}

/// The dotted names of a statement's decorators, without their arguments.
pub struct Decorators<'a>(pub Vec<&'a str>);

impl<'a> Decorators<'a> {
    pub fn of(statement: SyntaxNode<'a>) -> Decorators<'a> {
        let name =
            |expression: SyntaxNode<'a>| expression.field("function").unwrap_or(expression).text();
        Decorators(decorator_expressions(statement).into_iter().map(name).collect())
    }

    /// Whether the last name of any decorator is in `names`, which has spaces between its entries.
    pub fn has(&self, names: &str) -> bool {
        self.0.iter().any(|decorator| among(names, last_name(decorator)))
    }

    /// The first decorator that may do anything with the function.
    pub fn first_unknown(&self) -> Option<&'a str> {
        self.0.iter().copied().find(|decorator| !among(PLAIN_DECORATORS, last_name(decorator)))
    }
}

/// Whether a node is the block that runs only when the file is a script.
pub fn is_main_block(node: SyntaxNode) -> bool {
    node.is("if_statement")
        && node.field("alternative").is_none()
        && node.text_of("condition").replace('\'', "\"") == "__name__ == \"__main__\""
}

/// Whether an expression is assigned to or deleted.
pub fn is_target(expression: SyntaxNode) -> bool {
    let Some(parent) = expression.parent() else { return false };
    match parent.kind() {
        "assignment" | "augmented_assignment" | "for_statement" | "for_in_clause" => {
            parent.field("left") == Some(expression)
        }
        "delete_statement" | "as_pattern_target" => true,
        "pattern_list" | "tuple_pattern" | "list_pattern" | "list_splat_pattern" => true,
        "expression_list" | "parenthesized_expression" => is_target(parent),
        _ => false,
    }
}
