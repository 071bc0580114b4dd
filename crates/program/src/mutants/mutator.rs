//! Walks one file, hands each class, method and node to the language's rules, and gathers the
//! mutants that they make.

use super::Mutant;
use crate::edit::{Edit, apply_edits};
use crate::frontend::Frontend;
use crate::hierarchy::{ClassRef, ExtentIndex, MethodRef, VariableRef};
use crate::tree::SyntaxNode;

/// How many mutants an operator makes at one place by naming another class, method or variable. A
/// wide hierarchy would otherwise give many that say the same, and each costs a run of the tests.
pub const MAX_ALTERNATIVES: usize = 3;

/// How a language is mutated.
///
/// Mutants that start at the same byte stay in the order in which they are made, and `--shard`
/// counts in that order. So the order of the operators within each method here matters.
pub trait MutationRules: Sync {
    /// Applies the operators that change the fields of a class.
    fn mutate_class<'h>(&self, mutator: &mut Mutator<'h>, class: ClassRef<'h>);

    /// Applies the operators that change a method as a whole.
    fn mutate_method<'h>(&self, mutator: &mut Mutator<'h>, method: MethodRef<'h>);

    /// Applies the operators that change a node of a method's body, and need to know the method.
    fn mutate_in_method<'h>(
        &self,
        mutator: &mut Mutator<'h>,
        method: MethodRef<'h>,
        node: SyntaxNode<'h>,
    );

    /// Applies the operators that change a statement or an expression anywhere in a file.
    fn mutate_node(&self, mutator: &mut Mutator, node: SyntaxNode);

    /// Whether a node and all under it have no bearing on behaviour, and so are left alone.
    fn is_inert(&self, node: SyntaxNode) -> bool;

    /// What must stand in the place of a statement or a member that is deleted.
    fn placeholder(&self, deleted: SyntaxNode) -> &'static str;

    /// What separates two statements on one line.
    fn inline_separator(&self) -> &'static str;

    /// Whether a variable is declared to hold a whole number.
    fn is_integer(&self, _variable: VariableRef) -> bool {
        false
    }
}

/// Gathers the mutants of one file.
pub struct Mutator<'h> {
    pub index: &'h ExtentIndex<'h>,
    pub frontend: &'static Frontend,
    /// The text of the file.
    pub source: &'h str,
    file: usize,
    mutants: Vec<Mutant>,
}

impl<'h> Mutator<'h> {
    /// Every mutant of the file at a position, with no identifier or member yet. Some may repeat
    /// another mutant, change nothing, or lie outside the subject.
    pub(super) fn mutate_file(index: &'h ExtentIndex<'h>, file: usize) -> Vec<Mutant> {
        let frontend = index.frontend();
        let rules = frontend.mutation;
        let tree = &index.texts[file].file.tree;
        let mut mutator =
            Mutator { index, frontend, source: tree.source(), file, mutants: Vec::new() };

        for class in index.hierarchy.classes_in(file) {
            rules.mutate_class(&mut mutator, class);
        }
        for &method in index.methods_in(file) {
            rules.mutate_method(&mut mutator, method);
            let Some(body) = method.body() else { continue };
            for node in mutable_nodes(frontend, body) {
                rules.mutate_in_method(&mut mutator, method, node);
            }
        }
        for node in mutable_nodes(frontend, tree.root()) {
            rules.mutate_node(&mut mutator, node);
        }
        mutator.mutants
    }

    /// Adds a mutant that makes all these edits.
    pub fn edit(&mut self, operator: &'static str, edits: Vec<Edit>) -> &mut Mutant {
        let start = edits.iter().map(|edit| edit.range.start).min().unwrap_or(0);
        let end = edits.iter().map(|edit| edit.range.end).max().unwrap_or(0);
        self.mutants.push_mut(Mutant {
            id: String::new(),
            operator,
            file: self.file,
            member: String::new(),
            range: start..end,
            replacement: apply_edits(self.source, start..end, edits),
            redeclared: Vec::new(),
            is_idle: false,
        })
    }

    /// Adds a mutant that puts a text in the place of a node.
    pub fn replace(
        &mut self,
        operator: &'static str,
        node: SyntaxNode,
        text: impl Into<String>,
    ) -> &mut Mutant {
        self.edit(operator, vec![Edit::replace(node.range(), text)])
    }

    /// Adds a mutant that deletes a statement or a member.
    pub fn delete(&mut self, operator: &'static str, node: SyntaxNode) -> &mut Mutant {
        self.replace(operator, node, self.frontend.mutation.placeholder(node))
    }

    /// What separates two statements or members that are laid out as `node` is.
    pub fn separator(&self, node: SyntaxNode) -> String {
        let Some(indentation) = node.indentation() else {
            return self.frontend.mutation.inline_separator().to_owned();
        };
        let line_end = if self.source.contains("\r\n") { "\r\n" } else { "\n" };
        format!("{line_end}{indentation}")
    }
}

/// The nodes that may be mutated, out of `root` and those under it, in the order of the text.
fn mutable_nodes<'a>(frontend: &Frontend, root: SyntaxNode<'a>) -> Vec<SyntaxNode<'a>> {
    let mut found = Vec::new();
    let mut pending = vec![root];
    while let Some(node) = pending.pop() {
        if frontend.mutation.is_inert(node) {
            continue;
        }
        found.push(node);
        // What is inside a throw bears only on the words of the error.
        if !node.is(frontend.kinds.throw) {
            pending.extend(node.children().into_iter().rev());
        }
    }
    found
}
