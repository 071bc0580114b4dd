//! Syntax trees that carry their text.
//!
//! A tree is only handed out if it has no errors and is shallow enough to recurse over.

use std::ops::Range;

use crate::Language;

const MAX_DEPTH: u32 = 400;
const MAX_BYTES: usize = 4 << 20;

pub struct Tree<'a> {
    tree: tree_sitter::Tree,
    source: &'a str,
}

impl<'a> Tree<'a> {
    pub fn parse(language: Language, source: &'a str) -> Option<Tree<'a>> {
        if source.len() > MAX_BYTES {
            return None;
        }
        let grammar = match language {
            Language::Python => tree_sitter_python::LANGUAGE,
            Language::Java => tree_sitter_java::LANGUAGE,
            Language::JavaScript => tree_sitter_javascript::LANGUAGE,
        };
        let mut parser = tree_sitter::Parser::new();
        parser.set_language(&grammar.into()).ok()?;
        let tree = parser.parse(source, None)?;
        (!tree.root_node().has_error() && is_shallow(&tree)).then_some(Tree { tree, source })
    }

    pub fn root(&self) -> Node<'_> {
        Node { node: self.tree.root_node(), source: self.source }
    }
}

fn is_shallow(tree: &tree_sitter::Tree) -> bool {
    let (mut cursor, mut depth) = (tree.walk(), 0);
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

#[derive(Clone, Copy, PartialEq)]
pub struct Node<'a> {
    node: tree_sitter::Node<'a>,
    source: &'a str,
}

impl<'a> Node<'a> {
    pub fn kind(self) -> &'a str {
        self.node.kind()
    }

    pub fn range(self) -> Range<usize> {
        self.node.byte_range()
    }

    pub fn text(self) -> &'a str {
        self.source.get(self.range()).unwrap_or_default()
    }

    pub fn line(self) -> usize {
        self.node.start_position().row + 1
    }

    pub fn field(self, name: &str) -> Option<Node<'a>> {
        self.node.child_by_field_name(name).map(|node| Node { node, ..self })
    }

    /// All the nodes that fill a field.
    pub fn fields(self, name: &str) -> Vec<Node<'a>> {
        self.node
            .children_by_field_name(name, &mut self.node.walk())
            .map(|node| Node { node, ..self })
            .collect()
    }

    /// The text of a field, which is empty if there is no such field.
    pub fn text_of(self, field: &str) -> &'a str {
        self.field(field).map_or("", Node::text)
    }

    pub fn parent(self) -> Option<Node<'a>> {
        self.node.parent().map(|node| Node { node, ..self })
    }

    /// This node, its parent, and so on.
    pub fn upwards(self) -> impl Iterator<Item = Node<'a>> {
        std::iter::successors(Some(self), |node| node.parent())
    }

    /// The white space before it, if nothing else is on its line.
    pub fn indentation(self) -> Option<&'a str> {
        let before = self.source[..self.range().start].rsplit('\n').next().unwrap_or_default();
        before.trim_start_matches('\u{feff}').trim().is_empty().then_some(before)
    }

    /// The children with punctuation and keywords, but no comments.
    pub fn parts(self) -> Vec<Node<'a>> {
        let mut cursor = self.node.walk();
        self.node
            .children(&mut cursor)
            .filter(|node| !node.is_extra())
            .map(|node| Node { node, ..self })
            .collect()
    }

    pub fn children(self) -> Vec<Node<'a>> {
        self.parts().into_iter().filter(|part| part.node.is_named()).collect()
    }

    pub fn children_of(self, field: &str) -> Vec<Node<'a>> {
        self.field(field).map(Node::children).unwrap_or_default()
    }

    pub fn part(self, kind: &str) -> Option<Node<'a>> {
        self.parts().into_iter().find(|part| part.kind() == kind)
    }

    /// This node and the named ones under it, in the order of the text.
    pub fn descendants(self) -> Vec<Node<'a>> {
        let (mut found, mut pending) = (Vec::new(), vec![self]);
        while let Some(node) = pending.pop() {
            found.push(node);
            pending.extend(node.children().into_iter().rev());
        }
        found
    }

    /// The parent's kind, and the field of it that this node fills, out of those that readers ask about.
    pub fn role(self) -> (&'a str, &'a str) {
        let Some(parent) = self.parent() else { return ("", "") };
        let fields = [
            "function",
            "object",
            "left",
            "right",
            "value",
            "condition",
            "constructor",
            "name",
            "array",
        ];
        (
            parent.kind(),
            fields.into_iter().find(|field| parent.field(field) == Some(self)).unwrap_or(""),
        )
    }

    /// The outermost parentheses around this node, or the node itself.
    pub fn with_parentheses(self) -> Node<'a> {
        self.parent()
            .filter(|parent| parent.kind() == "parenthesized_expression")
            .map_or(self, Node::with_parentheses)
    }

    /// The text between the quotes of a string in which nothing is interpolated.
    pub fn literal(self) -> Option<&'a str> {
        let plain = matches!(self.kind(), "string" | "string_literal" | "template_string")
            && !self
                .children()
                .iter()
                .any(|part| matches!(part.kind(), "interpolation" | "template_substitution"));
        plain.then(|| {
            self.text().trim_start_matches(char::is_alphabetic).trim_matches(['"', '\'', '`'])
        })
    }
}

/// `c` of `a.b.c`.
pub fn last_name(dotted: &str) -> &str {
    dotted.rsplit('.').next().unwrap_or(dotted)
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '$')
        .filter(|word| !word.is_empty())
}

/// Whether a list of words with spaces between them has this one.
pub fn among(list: &str, word: &str) -> bool {
    list.contains(word) && list.split(' ').any(|entry| entry == word)
}
