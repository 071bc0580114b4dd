//! Edits to source text. Mutants and probes are both made of them.

use std::ops::Range;

/// A range of bytes in a text, and what takes its place.
pub struct Edit {
    pub range: Range<usize>,
    pub replacement: String,
}

impl Edit {
    pub fn replace(range: Range<usize>, replacement: impl Into<String>) -> Edit {
        Edit { range, replacement: replacement.into() }
    }

    pub fn insert(position: usize, text: impl Into<String>) -> Edit {
        Edit::replace(position..position, text)
    }

    pub fn delete(range: Range<usize>) -> Edit {
        Edit::replace(range, "")
    }
}

/// The part of `source` in the range `within`, after edits that lie inside it and do not overlap.
/// Insertions at one position keep their order.
pub fn apply_edits(source: &str, within: Range<usize>, mut edits: Vec<Edit>) -> String {
    edits.sort_by_key(|edit| (edit.range.start, edit.range.end));

    let mut result = String::new();
    let mut copied_to = within.start;
    for Edit { range, replacement } in edits {
        result.push_str(&source[copied_to..range.start.max(copied_to)]);
        result.push_str(&replacement);
        copied_to = copied_to.max(range.end);
    }
    result.push_str(&source[copied_to..within.end]);
    result
}
