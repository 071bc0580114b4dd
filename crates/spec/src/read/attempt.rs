//! One attempt to read a phrase, and what can be learnt from it about the sorts of new variables.
//!
//! A phrase becomes terms only when all its variables are known. Until then an attempt reports the
//! variables whose sorts are certain, and the caller tries again with those.

use pertinent_syntax::{Code, Diagnostic, TokenKind};

use super::mixfix::{FUEL, MixfixParser, NodeId, NodeKind, ParseNode, Reading, Tie};
use super::ranges::TokenRange;
use super::{Expected, ReadTerms};
use crate::Variable;

/// What one attempt at a phrase gave.
pub(super) enum ReadAttempt {
    Read(ReadTerms),
    /// The phrase fixes the sorts of these variables, and should be tried again with them.
    Learnt(Vec<Variable>),
    /// The phrase may be read once other variables are known. If they never are, this is the error.
    Undecided(Diagnostic),
    Failed(Diagnostic),
}

impl MixfixParser<'_> {
    pub(super) fn attempt(&mut self, expected: &Expected) -> ReadAttempt {
        let reading = self.read_as(expected);
        if self.fuel == 0 {
            let message = format!(
                "this term is too long or too ambiguous to read within the limit of {FUEL} steps"
            );
            let error = Diagnostic::new(Code::Limit, self.span, message);
            return ReadAttempt::Failed(
                error.help("add brackets, or name a part with an operation"),
            );
        }

        let learnt = match reading {
            Some(reading) => self.new_variables(reading),
            None => self.learn_from_parts(expected),
        };
        if !learnt.is_empty() {
            return ReadAttempt::Learnt(learnt);
        }

        let Some(reading) = reading else { return self.explain_failure(expected) };
        if let Some(tie) = reading.tie {
            return self.explain_ambiguity(tie);
        }
        match self.build_terms(reading.node) {
            Ok(terms) => ReadAttempt::Read(terms),
            Err(error) => ReadAttempt::Failed(error),
        }
    }

    /// The new variables of the first part of an unreadable phrase that can be read alone. They may
    /// be what an `=` between two variables elsewhere in the phrase waits for.
    fn learn_from_parts(&mut self, expected: &Expected) -> Vec<Variable> {
        for part in self.independent_parts(expected) {
            if let Some(reading) = self.read_any(part)
                && reading.tie.is_none()
            {
                let learnt = self.new_variables(reading);
                if !learnt.is_empty() {
                    return learnt;
                }
            }
        }
        Vec::new()
    }

    /// The ranges that are terms however the rest is read: the left side of an equation, and each
    /// call `name (..)`.
    fn independent_parts(&self, expected: &Expected) -> Vec<TokenRange> {
        let mut parts = Vec::new();

        let whole = self.unwrapped(self.whole());
        if matches!(expected, Expected::Equation | Expected::Claim)
            && let Some(sign) = self.positions_of(whole, "=").next()
        {
            parts.push(whole.before(sign));
        }

        for bracket in 1..self.tokens.len() {
            let name = bracket - 1;
            if self.tokens[bracket].is("(")
                && self.tokens[name].kind == TokenKind::Word
                && !self.functions_at[name].is_empty()
            {
                parts.push(TokenRange::new(name, self.group_ends[bracket]));
            }
        }
        parts
    }

    /// The nodes of a parse tree that are variables, in written order.
    pub(super) fn variable_nodes(&self, root: NodeId) -> Vec<&ParseNode> {
        let mut variables = Vec::new();
        let mut pending = vec![root];
        while let Some(id) = pending.pop() {
            let node = &self.nodes[id];
            if matches!(node.kind, NodeKind::Variable) {
                variables.push(node);
            }
            pending.extend(node.children.iter().rev());
        }
        variables
    }

    /// The variables of a reading that are not known yet, and whose sorts are certain.
    fn new_variables(&self, reading: Reading) -> Vec<Variable> {
        let rival_variables = match reading.tie {
            Some(tie) => self.variable_nodes(tie.rival),
            None => Vec::new(),
        };

        let mut learnt: Vec<Variable> = Vec::new();
        for node in self.variable_nodes(reading.node) {
            let token = &self.tokens[node.range.start];
            let declared = self.spec.scope(self.module).variables.contains_key(&token.text);
            let is_certain = declared
                || reading.tie.is_none_or(|tie| self.survives_tie(node, tie, &rival_variables));
            let is_known =
                self.variables.iter().chain(&learnt).any(|variable| variable.name == token.text);
            if is_certain && !is_known {
                learnt.push(Variable {
                    name: token.text.clone(),
                    sort: node.sort,
                    declared,
                    span: token.span,
                });
            }
        }
        learnt
    }

    /// Whether the sort of a variable's node can be trusted although its reading has a tie.
    fn survives_tie(&self, variable: &ParseNode, tie: Tie, rival_variables: &[&ParseNode]) -> bool {
        // A reading records only one of its ties, so nothing is trusted while there is still hope
        // that other phrases will settle them.
        if !self.applies_defaults {
            return false;
        }
        let is_disputed = self.nodes[tie.kept].range.positions().contains(&variable.range.start);
        !is_disputed
            || rival_variables
                .iter()
                .any(|rival| rival.range == variable.range && rival.sort == variable.sort)
    }
}
