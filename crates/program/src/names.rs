//! Small operations on names as they are written in source.
//!
//! A *word list* is a string of words with single spaces between them. The crate keeps its long
//! tables of names in that form.

/// Whether a word list has this word.
pub fn among(list: &str, word: &str) -> bool {
    // The search for a substring is quicker, and settles most cases.
    list.contains(word) && list.split(' ').any(|entry| entry == word)
}

/// The runs of characters in a text that could be identifiers.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '$')
        .filter(|word| !word.is_empty())
}

/// The last part of a dotted name: `c` of `a.b.c`.
pub fn last_name(dotted: &str) -> &str {
    dotted.rsplit('.').next().unwrap_or(dotted)
}

/// The first part of a dotted name and the rest: `a` and `b.c` of `a.b.c`. The rest may be empty.
pub fn split_first(dotted: &str) -> (&str, &str) {
    dotted.split_once('.').unwrap_or((dotted, ""))
}

/// Joins two dotted names, either of which may be empty.
pub fn join_dotted(first: &str, rest: &str) -> String {
    [first, rest].join(".").trim_matches('.').into()
}

/// A written type without its arguments, its quotes, or the marks that make it optional: `Box` of
/// `Box<T>`, of `"Box"` and of `Optional[Box]`. An array type is kept whole.
pub fn bare_type(written: &str) -> &str {
    if written.ends_with("[]") {
        return written.trim();
    }
    let unquoted = written.trim_matches(['"', '\'']);
    let required = unquoted.trim_start_matches("Optional[").trim_end_matches("| None");
    required.split(['<', '[', ']']).next().unwrap_or(required).trim()
}
