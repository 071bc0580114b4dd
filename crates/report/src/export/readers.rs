//! What the exported files for Rust and C++ share.
//!
//! A test in those languages compares only *plain* values, such as vectors and tuples of numbers,
//! since the program's own types may have no equality or another one. So a result of any other type
//! first goes through a *reader*, which makes it plain. A reader is written once, for all the
//! results that need the same code.

use pertinent_binding::source::text::snake_case;

use super::{TestAction, helpers};

pub struct ResultReader {
    pub name: String,
    /// The code that reads a result, in whatever form the framework wants.
    pub source: String,
}

/// The readers of one file.
#[derive(Default)]
pub struct Readers {
    pub all: Vec<ResultReader>,
    /// The binding's template for the latest call, after which a new reader is named.
    latest_call: String,
}

impl Readers {
    /// Notes the call that an action makes, if any. Each action must be noted before it is written.
    pub fn note_call(&mut self, action: &TestAction) {
        if let TestAction::Keep { value: call, .. } | TestAction::Expect { actual: call, .. } =
            action
            && let Some(method) = call.method
        {
            self.latest_call = method.template.to_string();
        }
    }

    /// The name of the reader that has this source. If there is none, one is added with a name such
    /// as `items_result`.
    pub fn name_for(&mut self, source: String) -> String {
        if let Some(reader) = self.all.iter().find(|reader| reader.source == source) {
            return reader.name.clone();
        }

        let stem = format!("{}_result", snake_case(self.latest_member().unwrap_or("plain")));
        let mut name = stem.clone();
        let mut number = 1;
        while self.all.iter().any(|reader| reader.name == name) {
            number += 1;
            name = format!("{stem}{number}");
        }
        self.all.push(ResultReader { name: name.clone(), source });
        name
    }

    /// The member that follows `$self.` or `$self->` in the latest call.
    fn latest_member(&self) -> Option<&str> {
        let (_, after_receiver) = self.latest_call.split_once("$self")?;
        let member = after_receiver
            .trim_start_matches(['.', '-', '>'])
            .split(|character: char| !character.is_ascii_alphanumeric() && character != '_')
            .next()?;
        member.starts_with(char::is_alphabetic).then_some(member)
    }
}

/// The helpers that some tests need, each after a blank line. The helpers' file declares the
/// tolerance as `0.0`, and the copy gets the real one.
pub fn helpers_with_tolerance(all_helpers: &str, tests: &str, tolerance: f64) -> String {
    let all_helpers = all_helpers.replace(" = 0.0;", &format!(" = {tolerance:e};"));
    helpers::needed_text(&all_helpers, tests)
}

/// A number with no zeros at the end of its fraction, as the helper `digits_of` gives it.
pub fn without_trailing_zeros(digits: &str) -> &str {
    if digits.contains('.') { digits.trim_end_matches('0').trim_end_matches('.') } else { digits }
}
