//! Picks the helpers that an exported file gets a copy of.
//!
//! An exported file needs nothing of ours to run, so it holds its own functions for comparing
//! values. Each language keeps those in a source file, and a file of tests gets only the
//! definitions that its tests use, directly or through other definitions.
//!
//! Nothing here parses a language. It is enough to know C's comments and quotes, and how the
//! helpers' own files are laid out.

use rustc_hash::FxHashSet;

/// The definitions in `source` that some `tests` need, in their order in `source`. A definition
/// starts after a blank line, and is indented by `margin` spaces.
pub fn needed<'s>(source: &'s str, margin: usize, tests: &str) -> Vec<&'s str> {
    let definitions = definitions(source, margin);
    let mut is_needed = vec![false; definitions.len()];
    let mut used = used_names(tests);

    let mut has_added = true;
    while has_added {
        has_added = false;
        for (definition, is_needed) in definitions.iter().zip(&mut is_needed) {
            if !*is_needed && defined_name(definition).is_some_and(|name| used.contains(name)) {
                *is_needed = true;
                has_added = true;
                used.extend(used_names(definition));
            }
        }
    }

    let needed = definitions.into_iter().zip(is_needed).filter(|&(_, is_needed)| is_needed);
    needed.map(|(definition, _)| definition.trim_end()).collect()
}

/// The needed definitions of a file whose definitions are not indented, each after a blank line.
pub fn needed_text(source: &str, tests: &str) -> String {
    needed(source, 0, tests).iter().map(|definition| format!("\n{definition}\n")).collect()
}

/// Cuts source at each blank line that is followed by a line indented by exactly `margin` spaces.
fn definitions(source: &str, margin: usize) -> Vec<&str> {
    let mut definitions = Vec::new();
    let mut start = 0;
    for (offset, blank_line) in source.match_indices("\n\n") {
        let next_line = offset + blank_line.len();
        let indentation = source[next_line..].find(|character| character != ' ');
        if indentation == Some(margin) {
            definitions.push(&source[start..next_line]);
            start = next_line;
        }
    }
    definitions.push(&source[start..]);
    definitions
}

/// The name that a definition gives.
fn defined_name(definition: &str) -> Option<&str> {
    // Comments, attributes, annotations and the head of a template come before the line that
    // counts.
    let is_preface =
        |line: &str| line.starts_with(['/', '*', '#', '@']) || line.starts_with("template ");
    let line = definition.lines().map(str::trim).find(|line| !is_preface(line))?;

    if let Some(rest) = line.strip_prefix("fn ").or(line.strip_prefix("struct ")) {
        return rest.split(['<', '(', ' ']).next();
    }

    // Otherwise the name is the last word before the parameters, the value, the body or a
    // supertype.
    let head = line.split(['(', '=', '{', ';']).next()?;
    head.split_whitespace().take_while(|word| !["extends", "implements"].contains(word)).last()
}

/// The names that some source uses, apart from those of members and of the keys of objects.
pub fn used_names(source: &str) -> FxHashSet<&str> {
    let mut names = FxHashSet::default();
    let mut rest = source;
    let mut previous_token = "";
    while let Some(first) = rest.chars().next() {
        let (token, after) = rest.split_at(token_length(rest, first).unwrap_or(rest.len()));
        let is_member = previous_token == ".";
        let is_key = after.starts_with(": ") && ["{", ","].contains(&previous_token);
        if is_name_character(first) && !is_member && !is_key {
            names.insert(token);
        }

        if !first.is_whitespace() {
            previous_token = token;
        }
        rest = after;
    }
    names
}

fn is_name_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_' || character == '$'
}

/// The length of the token that starts with the character `first`, unless it runs to the end.
fn token_length(source: &str, first: char) -> Option<usize> {
    if source.starts_with("//") {
        source.find('\n')
    } else if source.starts_with("/*") {
        source.find("*/")
    } else if source.starts_with("...") {
        // The name after a spread is no member.
        Some(3)
    } else if first == '"' || first == '\'' {
        quoted_length(source, first)
    } else if is_name_character(first) {
        source.find(|character| !is_name_character(character))
    } else {
        Some(first.len_utf8())
    }
}

/// The length of a literal. It ends with its line at the latest, as one of Rust's lifetimes has no
/// closing quote.
fn quoted_length(source: &str, quote: char) -> Option<usize> {
    let mut characters = source.char_indices().skip(1);
    while let Some((offset, character)) = characters.next() {
        if character == '\\' {
            characters.next();
        } else if character == quote || character == '\n' {
            return Some(offset + 1);
        }
    }
    None
}
