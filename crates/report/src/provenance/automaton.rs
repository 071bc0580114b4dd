//! Recognises the `.aut` files that pertinent writes. The format lists the transitions of an
//! automaton. It has no comments, and so no place for the mark that says who wrote a file.
//!
//! People write specifications in the same format, so the layout alone is not enough. The labels
//! must also show a test case or the states of a class. When pertinent writes out the states of a
//! transition system, the file looks like any specification, and is not taken for ours.

use std::io::BufRead;

use pertinent_reactive::case::PASS;

/// How each of the files starts.
pub(super) const START: &str = "des (0, ";

struct Transition<'t> {
    from: usize,
    label: &'t str,
    to: usize,
}

/// The count of transitions in a header that is spaced exactly as pertinent spaces it.
fn counted_transitions(header: &str) -> Option<usize> {
    let (transitions, _states) = header.strip_prefix(START)?.strip_suffix(')')?.split_once(", ")?;
    transitions.parse().ok()
}

/// A transition that is spaced and quoted exactly as pertinent writes it.
fn transition(line: &str) -> Option<Transition<'_>> {
    let (from, rest) = line.strip_prefix('(')?.strip_suffix(')')?.split_once(", \"")?;
    let (label, to) = rest.rsplit_once("\", ")?;
    Some(Transition { from: from.parse().ok()?, label, to: to.parse().ok()? })
}

/// Whether a label is written as `object.method`, with any arguments after that.
fn is_call(label: &str) -> bool {
    label.split_once('.').is_some_and(|(object, method)| {
        !object.is_empty()
            && object.chars().all(char::is_alphanumeric)
            && method.starts_with(char::is_alphabetic)
    })
}

/// Other tools say in their test cases which way a label goes, and list the failures.
fn is_of_another_tool(label: &str) -> bool {
    label.ends_with("; INPUT") || label.ends_with("; OUTPUT") || label == ":FAIL:"
}

/// Whether a whole file is a test case or the state space of a class, as pertinent writes them.
pub(super) fn is_ours(file: impl BufRead) -> bool {
    let mut lines = file.lines().map(Result::unwrap_or_default);
    let Some(counted) = lines.next().and_then(|header| counted_transitions(&header)) else {
        return false;
    };

    let mut found = 0;
    let mut last_source = 0;
    let mut is_test_case = false;
    let mut is_class = true;
    for line in lines {
        let Some(Transition { from, label, to }) = transition(&line) else { return false };
        // Our transitions are sorted by the state that they leave.
        if from < last_source || is_of_another_tool(label) {
            return false;
        }
        found += 1;
        last_source = from;

        // A test case marks each state that passes with a loop.
        is_test_case |= label == PASS && from == to;
        // No call leads back to the state in which there is no object.
        is_class &= is_call(label) && to != 0;
    }
    found == counted && (is_test_case || is_class)
}
