//! POSIX regular expressions for whole labels.
//!
//! POSIX has a basic notation, in which `?` and `(` are plain letters, and an extended one. Files
//! do not say which they mean. So a label matches if either reading matches it, or if it equals the
//! expression letter for letter.

use regex_lite::Regex;

/// The characters that are operators after a backslash in the basic notation, and without one in
/// the extended.
const OPPOSITE_ESCAPES: &str = "(){}|+?";

#[derive(Clone, Debug)]
pub struct LabelRegex {
    text: String,
    /// The readings of the text that are valid.
    readings: Vec<Regex>,
}

impl LabelRegex {
    pub fn new(text: &str) -> LabelRegex {
        let as_basic = basic_to_extended(text);
        // A `?` at the start has nothing to repeat, so it is the mark of an input.
        let as_extended = match text.strip_prefix('?') {
            Some(rest) => format!(r"\?{rest}"),
            None => text.to_owned(),
        };

        let mut readings = Vec::from_iter(for_whole_label(&as_basic));
        if as_extended != as_basic {
            readings.extend(for_whole_label(&as_extended));
        }
        LabelRegex { text: text.to_owned(), readings }
    }

    pub fn is_valid(&self) -> bool {
        !self.readings.is_empty()
    }

    pub fn matches(&self, label: &str) -> bool {
        self.text == label || self.readings.iter().any(|regex| regex.is_match(label))
    }
}

/// Compiles an expression so that it must match all of a label.
fn for_whole_label(expression: &str) -> Option<Regex> {
    // It is tried alone first, since the group around it would make `a)(b` look valid.
    Regex::new(expression).ok()?;
    Regex::new(&format!("^(?:{expression})$")).ok()
}

/// Rewrites an expression from the basic notation to the extended.
fn basic_to_extended(basic: &str) -> String {
    let mut extended = String::new();
    // Inside square brackets the two notations agree.
    let mut bracket_depth = 0usize;
    let mut chars = basic.chars();
    while let Some(c) = chars.next() {
        let differs = |c: char| bracket_depth == 0 && OPPOSITE_ESCAPES.contains(c);
        if c == '\\' {
            let escaped = chars.next();
            if !escaped.is_some_and(differs) {
                extended.push('\\');
            }
            extended.extend(escaped);
            continue;
        }

        if differs(c) {
            extended.push('\\');
        }
        extended.push(c);
        match c {
            '[' => bracket_depth += 1,
            ']' => bracket_depth = bracket_depth.saturating_sub(1),
            _ => {}
        }
    }
    extended
}
