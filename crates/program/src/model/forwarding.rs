//! Decides whether a constructor passes its parameters on to the inherited constructor unchanged.
//! If it does, the inherited fields start as they would in the parent class.
//!
//! Blind spot: a mutable argument that a helper changes after the inherited constructor has kept
//! it.

use super::{FormalParameter, UseReceiver};
use crate::frontend::Syntax;
use crate::tree::SyntaxNode;

/// How a constructor calls the inherited constructor.
#[derive(Clone, Default)]
pub enum Forwarding {
    /// Not at all, not always, or with other arguments than its parameters.
    #[default]
    Irregular,
    /// With its first parameters, unchanged.
    Plain(PlainCall),
    /// The constructor is generated from the declared fields, inherited fields included.
    Generated,
}

/// A call of an inherited constructor whose arguments are the caller's first parameters.
#[derive(Clone)]
pub struct PlainCall {
    pub receiver: UseReceiver,
    /// How many parameters are passed on.
    pub count: usize,
    /// The position and the keyword of each argument that is passed by keyword.
    pub keywords: Vec<(usize, String)>,
    /// Whether the calling constructor has further statements.
    pub does_more: bool,
}

/// A statement of a constructor that calls an inherited constructor.
pub struct InheritedCall<'a> {
    pub statement: SyntaxNode<'a>,
    pub receiver: UseReceiver,
    /// The arguments, without the object itself.
    pub arguments: Vec<SyntaxNode<'a>>,
}

impl Forwarding {
    /// Classifies `call`, which is among the `statements` of a constructor with these `parameters`.
    pub fn of(
        syntax: &dyn Syntax,
        parameters: &[FormalParameter],
        statements: &[SyntaxNode],
        call: &InheritedCall,
    ) -> Forwarding {
        let Some(passed) = parameters.get(..call.arguments.len()) else {
            return Forwarding::Irregular;
        };

        let mut keywords = Vec::new();
        for (position, (&argument, parameter)) in call.arguments.iter().zip(passed).enumerate() {
            let mut value = argument;
            if let Some(named) = syntax.keyword_argument(argument) {
                keywords.push((position, named.keyword.to_owned()));
                value = named.value;
            }
            // `*args` and `...args` pass on the parameter `args`.
            if value.text().trim_start_matches(['*', '.']) != parameter.variable.name {
                return Forwarding::Irregular;
            }
        }

        if interferes(syntax, passed, statements, call.statement) {
            return Forwarding::Irregular;
        }
        Forwarding::Plain(PlainCall {
            receiver: call.receiver.clone(),
            count: passed.len(),
            keywords,
            does_more: statements.len() > 1,
        })
    }
}

/// Whether a constructor's other statements may skip the call, or change what it is `passed`.
fn interferes(
    syntax: &dyn Syntax,
    passed: &[FormalParameter],
    statements: &[SyntaxNode],
    call: SyntaxNode,
) -> bool {
    let is_passed = |node: SyntaxNode| {
        node.is("identifier")
            && passed.iter().any(|parameter| parameter.variable.name == node.text())
    };
    let interferes_before = |node: SyntaxNode| {
        node.is("return_statement") || (is_passed(node) && !syntax.is_only_read(node))
    };
    // The inherited constructor may have kept the value, so a later change inside it matters too.
    let interferes_after = |node: SyntaxNode| is_passed(node) && syntax.is_accessed_into(node);

    statements.iter().filter(|&&statement| statement != call).any(|statement| {
        let mut nodes = statement.descendants().into_iter();
        if statement.start() < call.start() {
            nodes.any(interferes_before)
        } else {
            nodes.any(interferes_after)
        }
    })
}
