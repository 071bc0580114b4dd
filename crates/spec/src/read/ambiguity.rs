//! Words the error for a phrase that has two readings of the same cost.
//!
//! Both readings are shown with as little added as tells them apart: brackets if their trees
//! differ, else sorts, else the modules that declare their functions.

use pertinent_syntax::{Code, Diagnostic, listing};

use super::attempt::ReadAttempt;
use super::mixfix::{MixfixParser, NodeId, NodeKind, Tie};
use crate::{Head, deep};

/// What is added to the tokens of a reading to show it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Detail {
    /// Brackets around each compound operand.
    Brackets,
    /// Brackets around every operand, and the sort of each term.
    Sorts,
}

impl MixfixParser<'_> {
    pub(super) fn explain_ambiguity(&self, tie: Tie) -> ReadAttempt {
        let nodes = [tie.kept, tie.rival];
        let bracketed = nodes.map(|node| self.show(node, Detail::Brackets));
        let has_one_shape = bracketed[0] == bracketed[1];

        let mut readings = bracketed;
        if has_one_shape {
            readings = nodes.map(|node| self.show(node, Detail::Sorts));
        }
        if readings[0] == readings[1] {
            readings = nodes.map(|node| {
                format!("{} of {}", self.show(node, Detail::Brackets), self.owner_of(node))
            });
        }

        let new_variable = self
            .variable_nodes(tie.kept)
            .into_iter()
            .map(|variable| variable.range.start)
            .find(|&position| self.may_be_new_variable(position));
        let error = if has_one_shape && let Some(position) = new_variable {
            let alternatives = listing(&readings).replace("` and `", "` or `");
            self.unknown_sort_of_variable(position)
                .label(format!("it could be read as {alternatives}"))
        } else {
            let message = format!("this can be read as `{}` or as `{}`", readings[0], readings[1]);
            let help = if has_one_shape {
                "give a variable of the sort that is meant, or rename one of the operations"
            } else {
                "add brackets to say which"
            };
            Diagnostic::new(Code::Ambiguous, self.span_of(self.nodes[tie.kept].range), message)
                .help(help)
        };

        // The sort of a new variable, or a default, may still break the tie.
        if new_variable.is_some() || !self.applies_defaults {
            ReadAttempt::Undecided(error)
        } else {
            ReadAttempt::Failed(error)
        }
    }

    /// The name of the module that declares what is outermost in a node.
    fn owner_of(&self, node: NodeId) -> &str {
        let spec = self.spec;
        let node = &self.nodes[node];
        let module = match node.kind {
            NodeKind::Term(Head::Apply(function)) => spec.functions[function].module,
            NodeKind::Term(Head::Equal(sort) | Head::Differ(sort)) => spec.sorts[sort].module,
            _ => spec.sorts[node.sort].module,
        };
        &spec.modules[module].name
    }

    /// The tokens of a node, with some detail of how they were read.
    fn show(&self, node: NodeId, detail: Detail) -> String {
        let node = &self.nodes[node];
        let texts = |start: usize, end: usize| {
            self.tokens[start..end].iter().map(|token| token.text.clone())
        };

        let mut words = Vec::new();
        let mut position = node.range.start;
        for &child in &node.children {
            let range = self.nodes[child].range;
            words.extend(texts(position, range.start.max(position)));
            words.push(deep(|| self.show_operand(child, detail)));
            position = range.end;
        }
        words.extend(texts(position, node.range.end));
        let text = words.join(" ").replace("( ", "(").replace(" )", ")").replace(" ,", ",");

        // A row has no sort, and that of a comparison says nothing.
        let has_telling_sort = !matches!(
            node.kind,
            NodeKind::Row(_) | NodeKind::Term(Head::Equal(_) | Head::Differ(_))
        );
        if detail == Detail::Sorts && has_telling_sort {
            format!("{text} : {}", self.spec.sorts[node.sort].name)
        } else {
            text
        }
    }

    /// Shows a node as an operand, in brackets unless it needs none or has them already.
    fn show_operand(&self, node: NodeId, detail: Detail) -> String {
        let text = self.show(node, detail);
        let range = self.nodes[node].range;
        let is_one_word = self.nodes[node].children.is_empty() && detail == Detail::Brackets;
        let has_brackets = range.start > 0 && self.group_ends[range.start - 1] == range.end + 1;
        if is_one_word || has_brackets { text } else { format!("({text})") }
    }
}
