//! Syntax trees that carry their text: a thin layer over tree-sitter.
//!
//! A node has a *kind*, such as `call`. A *field* of a node is a child that the grammar labels,
//! such as its `arguments`. Comments are never among the children.
//!
//! A tree is only handed out if it has no syntax errors and is shallow enough to recurse over.

use std::iter::successors;
use std::ops::Range;

use crate::names::among;

/// How deep a tree may be. The readers recurse over trees, so this bounds their use of the stack.
/// Code that people write is far shallower.
const MAX_DEPTH: u32 = 400;

/// How large a file may be. A larger file is most likely generated, and its tree would take many
/// times its size in memory.
const MAX_BYTES: usize = 4 << 20;

/// The fields that [`SyntaxNode::role`] tells apart.
const ROLE_FIELDS: [&str; 9] =
    ["function", "object", "left", "right", "value", "condition", "constructor", "name", "array"];

/// A parsed text.
pub struct SyntaxTree {
    tree: tree_sitter::Tree,
    source: String,
}

/// Where a node is in its tree. Unlike a [`SyntaxNode`] it borrows nothing, so it can be stored
/// beside the tree. [`SyntaxTree::node`] gives the node back.
#[derive(Clone, Copy)]
pub struct NodeSpan {
    pub start: usize,
    pub end: usize,
    /// Tells apart the nodes that cover the same bytes.
    node_id: usize,
}

impl NodeSpan {
    pub fn range(self) -> Range<usize> {
        self.start..self.end
    }
}

impl SyntaxTree {
    /// `None` if the text has a syntax error, or is too large or too deep.
    pub fn parse(grammar: &tree_sitter::Language, source: String) -> Option<SyntaxTree> {
        if source.len() > MAX_BYTES {
            return None;
        }
        let mut parser = tree_sitter::Parser::new();
        parser.set_language(grammar).ok()?;
        let tree = parser.parse(&source, None)?;
        if tree.root_node().has_error() || !is_shallow(&tree) {
            return None;
        }
        Some(SyntaxTree { tree, source })
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    pub fn root(&self) -> SyntaxNode<'_> {
        SyntaxNode { node: self.tree.root_node(), source: &self.source }
    }

    pub fn text(&self, span: NodeSpan) -> &str {
        &self.source[span.range()]
    }

    /// The node of this tree that a span was taken from.
    pub fn node(&self, span: NodeSpan) -> SyntaxNode<'_> {
        let root = self.root();
        let is_meant = |node: &SyntaxNode| node.node.id() == span.node_id;

        let innermost = root.node.descendant_for_byte_range(span.start, span.end);
        if let Some(node) = innermost.and_then(|node| root.wrap(node).upwards().find(is_meant)) {
            return node;
        }

        // The search by range can miss a node that covers no bytes, such as an empty block.
        root.descendants().into_iter().find(is_meant).expect("a span is used only with its tree")
    }
}

/// Whether a tree is within [`MAX_DEPTH`]. This must not recurse, so it moves a cursor.
fn is_shallow(tree: &tree_sitter::Tree) -> bool {
    let mut cursor = tree.walk();
    let mut depth = 0;
    while depth <= MAX_DEPTH {
        if cursor.goto_first_child() {
            depth += 1;
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return true;
            }
            depth -= 1;
        }
    }
    false
}

/// A node of a [`SyntaxTree`].
#[derive(Clone, Copy)]
pub struct SyntaxNode<'a> {
    node: tree_sitter::Node<'a>,
    /// The text of the whole tree.
    source: &'a str,
}

impl PartialEq for SyntaxNode<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.node == other.node
    }
}

impl<'a> SyntaxNode<'a> {
    /// Pairs another node of the same tree with the text.
    fn wrap(self, node: tree_sitter::Node<'a>) -> SyntaxNode<'a> {
        SyntaxNode { node, source: self.source }
    }

    pub fn kind(self) -> &'a str {
        self.node.kind()
    }

    /// Whether the node's kind is in `kinds`, which has spaces between its entries.
    pub fn is(self, kinds: &str) -> bool {
        among(kinds, self.kind())
    }

    /// Whether the node is a keyword or punctuation.
    pub fn is_token(self) -> bool {
        !self.node.is_named()
    }

    pub fn start(self) -> usize {
        self.node.start_byte()
    }

    pub fn end(self) -> usize {
        self.node.end_byte()
    }

    pub fn range(self) -> Range<usize> {
        self.node.byte_range()
    }

    pub fn span(self) -> NodeSpan {
        NodeSpan { start: self.start(), end: self.end(), node_id: self.node.id() }
    }

    pub fn text(self) -> &'a str {
        self.source.get(self.range()).unwrap_or_default()
    }

    /// All the text of the file before the node.
    pub fn text_before(self) -> &'a str {
        &self.source[..self.start()]
    }

    /// All the text of the file after the node.
    pub fn text_after(self) -> &'a str {
        &self.source[self.end()..]
    }

    /// The line that the node starts on, counted from 1.
    pub fn line(self) -> usize {
        self.node.start_position().row + 1
    }

    /// The white space before the node, if nothing else is before it on its line.
    pub fn indentation(self) -> Option<&'a str> {
        let line_start = self.text_before().rsplit('\n').next().unwrap_or_default();
        let is_blank = line_start.trim_start_matches('\u{feff}').trim().is_empty();
        is_blank.then_some(line_start)
    }

    /// The first node that fills a field.
    pub fn field(self, name: &str) -> Option<SyntaxNode<'a>> {
        self.node.child_by_field_name(name).map(|child| self.wrap(child))
    }

    /// The node that fills a field, if its kind is in `kinds`.
    pub fn field_of_kind(self, name: &str, kinds: &str) -> Option<SyntaxNode<'a>> {
        self.field(name).filter(|child| child.is(kinds))
    }

    /// All the nodes that fill a field.
    pub fn fields(self, name: &str) -> Vec<SyntaxNode<'a>> {
        let mut cursor = self.node.walk();
        self.node.children_by_field_name(name, &mut cursor).map(|child| self.wrap(child)).collect()
    }

    /// The text of a field, which is empty if the node has no such field.
    pub fn text_of(self, field: &str) -> &'a str {
        self.field(field).map_or("", SyntaxNode::text)
    }

    /// The children, with keywords and punctuation.
    pub fn parts(self) -> Vec<SyntaxNode<'a>> {
        if self.node.child_count() == 0 {
            return Vec::new();
        }
        let mut cursor = self.node.walk();
        let parts = self.node.children(&mut cursor).filter(|child| !child.is_extra());
        parts.map(|child| self.wrap(child)).collect()
    }

    /// The first child of a kind, which may be a keyword or punctuation.
    pub fn part(self, kind: &str) -> Option<SyntaxNode<'a>> {
        self.parts().into_iter().find(|part| part.kind() == kind)
    }

    pub fn has_part(self, kind: &str) -> bool {
        self.part(kind).is_some()
    }

    /// The children, without keywords and punctuation.
    pub fn children(self) -> Vec<SyntaxNode<'a>> {
        let mut children = self.parts();
        children.retain(|child| !child.is_token());
        children
    }

    /// The children whose kinds are in `kinds`.
    pub fn children_of_kind(self, kinds: &str) -> Vec<SyntaxNode<'a>> {
        let mut children = self.children();
        children.retain(|child| child.is(kinds));
        children
    }

    pub fn first_child(self) -> Option<SyntaxNode<'a>> {
        self.children().first().copied()
    }

    pub fn last_child(self) -> Option<SyntaxNode<'a>> {
        self.children().pop()
    }

    /// The children of the node that fills a field, such as the statements of a `body`.
    pub fn children_of(self, field: &str) -> Vec<SyntaxNode<'a>> {
        self.field(field).map(SyntaxNode::children).unwrap_or_default()
    }

    /// This node and its children at any depth, in the order of the text.
    pub fn descendants(self) -> Vec<SyntaxNode<'a>> {
        let mut found = Vec::new();
        let mut pending = vec![self];
        while let Some(node) = pending.pop() {
            found.push(node);
            pending.extend(node.children().into_iter().rev());
        }
        found
    }

    pub fn parent(self) -> Option<SyntaxNode<'a>> {
        self.node.parent().map(|parent| self.wrap(parent))
    }

    /// The parent's kind, which is empty at the root.
    pub fn parent_kind(self) -> &'a str {
        self.parent().map_or("", SyntaxNode::kind)
    }

    /// The text of a field of the parent, which is empty if there is none.
    pub fn parent_text_of(self, field: &str) -> &'a str {
        self.parent().map_or("", |parent| parent.text_of(field))
    }

    /// This node, its parent, and so on up to the root.
    pub fn upwards(self) -> impl Iterator<Item = SyntaxNode<'a>> {
        successors(Some(self), |node| node.parent())
    }

    /// Which of the parent's [`ROLE_FIELDS`] this node fills. It is empty for any other field.
    pub fn field_name(self) -> &'a str {
        self.role().1
    }

    /// The parent's kind and this node's [`field_name`](Self::field_name), as a pair to match on:
    /// `("call", "function")` for the `f` of `f(x)`.
    pub fn role(self) -> (&'a str, &'a str) {
        let Some(parent) = self.parent() else { return ("", "") };
        let field = ROLE_FIELDS.into_iter().find(|field| parent.field(field) == Some(self));
        (parent.kind(), field.unwrap_or(""))
    }

    /// The outermost parentheses around this node, or the node itself if it has none.
    pub fn with_parentheses(self) -> SyntaxNode<'a> {
        match self.parent() {
            Some(parent) if parent.is("parenthesized_expression") => parent.with_parentheses(),
            _ => self,
        }
    }

    /// Whether the node is a string literal, in any of the grammars.
    pub fn is_string(self) -> bool {
        matches!(self.kind(), "string" | "string_literal" | "template_string")
    }

    /// The text between the quotes, if the node is a string in which nothing is interpolated.
    pub fn string_value(self) -> Option<&'a str> {
        if !self.is_string() {
            return None;
        }
        if self.children().iter().any(|part| part.is("interpolation template_substitution")) {
            return None;
        }
        let without_prefix = self.text().trim_start_matches(char::is_alphabetic);
        Some(without_prefix.trim_matches(['"', '\'', '`']))
    }
}
