//! Describes and names each exported test, from what the test was selected for.

use pertinent_binding::source::text::snake_case;
use pertinent_oracle::RehearsedCall;
use pertinent_semantics::Test;
use pertinent_spec::{MethodKind, Spec};
use pertinent_syntax::suite::Annotation;
use rustc_hash::FxHashSet;

/// The most characters in a name before its number, so that it about fits a line of source.
const LONGEST_NAME: usize = 90;
/// How many methods the description of a plain sequence of calls names.
const NAMED_METHODS: usize = 4;

/// The words that stand in a name for phrases and symbols of a description. They are replaced in
/// this order, so a symbol comes before any shorter symbol that it contains.
const REPLACEMENTS: [(&str, &str); 15] = [
    (" with its left side one below its right", " just below"),
    (" with its left side one above its right", " just above"),
    (" with both sides equal", " on the boundary"),
    (": only ", " when only "),
    (": ", " with "),
    (">=", " at least "),
    ("<=", " at most "),
    ("!=", " is not "),
    (">", " over "),
    ("<", " under "),
    ("=", " is "),
    ("+", " plus "),
    (" -", " minus "),
    ("*", " times "),
    ("&", " and "),
];

/// The names in one file so far. They are kept without underscores, since a language that joins
/// words by case would make one name of `a_1` and `a1`.
#[derive(Default)]
pub(super) struct TakenNames(FxHashSet<String>);

/// What a run of a test checks, on one line.
pub(super) fn about(spec: &Spec, test: &Test, run: &[RehearsedCall]) -> String {
    let annotations = || test.annotations().iter();
    let selected_for = annotations()
        .find_map(Annotation::as_goal)
        .or_else(|| annotations().find_map(Annotation::as_subdomain))
        .or_else(|| annotations().find_map(Annotation::as_purpose));

    if let Some(case) = selected_for {
        one_line(case)
    } else if let Some(instance) = test.instance() {
        one_line(&instance.text(spec))
    } else {
        one_line(&describe_calls(spec, run))
    }
}

fn describe_calls(spec: &Spec, run: &[RehearsedCall]) -> String {
    let mut names: Vec<&str> = Vec::new();
    for method in run.iter().map(|rehearsed| &spec.methods[rehearsed.call.method]) {
        if method.kind != MethodKind::Creation && !names.contains(&method.name.as_str()) {
            names.push(&method.name);
        }
    }
    names.truncate(NAMED_METHODS);

    let methods = if names.is_empty() { "creation".to_owned() } else { names.join(", ") };
    let ends_in_refusal = run.last().is_some_and(|rehearsed| rehearsed.results.is_none());
    let ending = if ends_in_refusal { ", the last refused" } else { "" };
    format!("sequence of {} calls with {methods}{ending}", run.len())
}

/// A text with one space for each stretch of white space and control characters.
pub(super) fn one_line(text: &str) -> String {
    let is_separator = |character: char| character.is_control() || character.is_whitespace();
    let words: Vec<&str> = text.split(is_separator).filter(|word| !word.is_empty()).collect();
    words.join(" ")
}

/// An identifier for the test of `class` that `about` describes, with a number if it needs one.
pub(super) fn unique_name(about: &str, class: &str, taken: &mut TakenNames) -> String {
    let without_class = about.strip_prefix(class).and_then(|rest| rest.strip_prefix('.'));
    let stem = identifier(without_class.unwrap_or(about));

    let mut name = stem.clone();
    let mut number = 1;
    while !taken.0.insert(name.replace('_', "")) {
        number += 1;
        name = format!("{stem}_{number}");
    }
    name
}

/// A description as lower-case ASCII words joined by `_`.
fn identifier(description: &str) -> String {
    let mut text = description.to_owned();
    for (symbol, words) in REPLACEMENTS {
        text = text.replace(symbol, words);
    }

    let mut name = String::new();
    for word in snake_case(&text).split(|character: char| !character.is_ascii_alphanumeric()) {
        if word.is_empty() || name.len() + word.len() >= LONGEST_NAME {
            continue;
        }
        if !name.is_empty() {
            name.push('_');
        }
        name.push_str(word);
    }

    // A name must start with a letter, and a single word might be a keyword.
    if name.starts_with(|character: char| character.is_ascii_alphabetic()) && name.contains('_') {
        name
    } else if name.is_empty() {
        "case".to_owned()
    } else {
        format!("case_{name}")
    }
}
