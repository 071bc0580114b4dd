//! POSIX regular expressions for whole labels.
//!
//! Files do not say whether they mean the basic kind, in which `?` and `(` are letters, or the extended. So a label
//! matches if either reading matches it, or if it equals the expression letter for letter.

use regex_lite::Regex;

#[derive(Clone, Debug)]
pub struct LabelRegex {
    text: String,
    readings: Vec<Regex>,
}

/// A basic expression in the extended notation.
fn extended(basic: &str) -> String {
    const EXCHANGED: &str = "(){}|+?";
    let (mut out, mut chars, mut brackets) = (String::new(), basic.chars(), 0usize);
    while let Some(c) = chars.next() {
        match c {
            '\\' => match chars.next() {
                Some(next) if brackets == 0 && EXCHANGED.contains(next) => out.push(next),
                next => out.extend(['\\'].into_iter().chain(next)),
            },
            _ if brackets == 0 && EXCHANGED.contains(c) => out.extend(['\\', c]),
            _ => {
                brackets = (brackets + usize::from(c == '[')).saturating_sub(usize::from(c == ']'));
                out.push(c);
            }
        }
    }
    out
}

impl LabelRegex {
    pub fn new(text: &str) -> LabelRegex {
        // Alone first, since the group around it could close a bracket of its own.
        let whole = |regex: &str| {
            Regex::new(regex).and_then(|_| Regex::new(&format!("^(?:{regex})$"))).ok()
        };
        // A `?` at the start has nothing to repeat, and marks an input.
        let marked = text.strip_prefix('?').map_or(text.to_owned(), |rest| format!(r"\?{rest}"));
        let mut readings = vec![extended(text), marked];
        readings.dedup();
        LabelRegex {
            text: text.to_owned(),
            readings: readings.iter().filter_map(|regex| whole(regex)).collect(),
        }
    }

    pub fn is_valid(&self) -> bool {
        !self.readings.is_empty()
    }

    pub fn matches(&self, label: &str) -> bool {
        self.text == label || self.readings.iter().any(|regex| regex.is_match(label))
    }
}
