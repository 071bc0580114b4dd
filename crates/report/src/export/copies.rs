//! The helpers that an exported file gets a copy of: those that its tests use, and those that these use.

use rustc_hash::FxHashSet;

/// The names that source with C's comments and quotes uses, other than those of members and keys.
pub fn names(source: &str) -> FxHashSet<&str> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_' || c == '$';
    let (mut found, mut rest, mut previous) = (FxHashSet::default(), source, "");
    while let Some(first) = rest.chars().next() {
        let length = match first {
            _ if rest.starts_with("//") => rest.find('\n'),
            _ if rest.starts_with("/*") => rest.find("*/"),
            _ if rest.starts_with("...") => Some(3),
            '"' | '\'' => end_of_quote(rest, first),
            _ if is_word(first) => rest.find(|c| !is_word(c)),
            _ => Some(first.len_utf8()),
        };
        let token;
        (token, rest) = rest.split_at(length.unwrap_or(rest.len()));
        let is_key = rest.starts_with(": ") && ["{", ","].contains(&previous);
        found.extend((is_word(first) && previous != "." && !is_key).then_some(token));
        previous = if first.is_whitespace() { previous } else { token };
    }
    found
}

fn end_of_quote(source: &str, quote: char) -> Option<usize> {
    let mut characters = source.char_indices().skip(1);
    while let Some((at, character)) = characters.next() {
        match character {
            '\\' => _ = characters.next(),
            _ if character == quote || character == '\n' => return Some(at + 1),
            _ => {}
        }
    }
    None
}

/// The name that a definition gives.
fn defined(definition: &str) -> Option<&str> {
    let is_preface =
        |line: &str| line.starts_with(['/', '*', '#', '@']) || line.starts_with("template ");
    let line = definition.lines().map(str::trim).find(|line| !is_preface(line))?;
    if let Some(rest) = line.strip_prefix("fn ").or(line.strip_prefix("struct ")) {
        return rest.split(['<', '(', ' ']).next();
    }
    let words = line.split(['(', '=', '{', ';']).next()?.split_whitespace();
    words.take_while(|word| !["extends", "implements"].contains(word)).last()
}

/// Those of the definitions in `source` that the tests need, in their order. Each starts after a blank line, and is
/// indented by `margin`.
pub fn needed<'s>(source: &'s str, margin: usize, tests: &str) -> Vec<&'s str> {
    let is_start = |&at: &usize| source[at..].find(|c| c != ' ') == Some(margin);
    let starts = source.match_indices("\n\n").map(|(at, _)| at + 2).filter(is_start);
    let bounds: Vec<usize> = [0].into_iter().chain(starts).chain([source.len()]).collect();
    let definitions: Vec<&str> = bounds.windows(2).map(|ends| &source[ends[0]..ends[1]]).collect();
    let (mut used, mut is_needed) = (names(tests), vec![false; definitions.len()]);
    while let Some(at) = (0..definitions.len()).find(|&at| {
        !is_needed[at] && defined(definitions[at]).is_some_and(|own| used.contains(own))
    }) {
        is_needed[at] = true;
        used.extend(names(definitions[at]));
    }
    definitions
        .iter()
        .zip(is_needed)
        .filter(|(_, is_needed)| *is_needed)
        .map(|(own, _)| own.trim_end())
        .collect()
}
