//! The helpers that an exported file gets a copy of: those that its tests use, and those that these use.

use rustc_hash::FxHashSet;

/// The names that source with C's comments and quotes uses, other than those of members.
pub(super) fn names(source: &str) -> FxHashSet<&str> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_' || c == '$';
    let (mut found, mut rest, mut is_member) = (FxHashSet::default(), source, false);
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
        found.extend((is_word(first) && !is_member).then_some(token));
        is_member = token == ".";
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
    let is_preface = |line: &str| line.starts_with(['/', '*', '#']) || line.starts_with("template ");
    let line = definition.lines().map(str::trim).find(|line| !is_preface(line))?;
    if let Some(rest) = line.strip_prefix("fn ").or(line.strip_prefix("struct ")) {
        return rest.split(['<', '(', ' ']).next();
    }
    let words = line.split(['(', '=', '{', ';']).next()?.split_whitespace();
    words.take_while(|word| !["extends", "implements"].contains(word)).last()
}

/// Those of the definitions that the tests need, in their order.
pub(super) fn needed<'d>(definitions: &[&'d str], tests: &str) -> Vec<&'d str> {
    let (mut used, mut is_needed) = (names(tests), vec![false; definitions.len()]);
    while let Some(at) = (0..definitions.len())
        .find(|&at| !is_needed[at] && defined(definitions[at]).is_some_and(|own| used.contains(own)))
    {
        is_needed[at] = true;
        used.extend(names(definitions[at]));
    }
    definitions.iter().zip(is_needed).filter(|(_, is_needed)| *is_needed).map(|(own, _)| own.trim_end()).collect()
}
