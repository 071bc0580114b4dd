//! The part of a dialect that spells the values of an explored class.
//!
//! With a specification, a value has a sort and a binding, and is spelt from a `Datum`. Exploring
//! has neither, so its values are spelt from the shaped values that a driver has sent.

use crate::protocol::{ProgramNotes, ShapedValue, WireText};

/// How a language spells shaped values.
pub trait Literals: Sync {
    /// An expression that builds an argument just as the driver has built it.
    fn argument(&self, value: &ShapedValue, scope: LiteralScope) -> String;

    /// A literal that a test runner finds equal to a result. `None` if it is too long to assert.
    fn expected(&self, value: &ShapedValue, scope: LiteralScope) -> Option<String>;

    /// A result for people to read, on one short line. `printed` is the driver's own text for it.
    fn shown(&self, value: &ShapedValue, printed: Option<&str>, scope: LiteralScope) -> String;
}

/// The names that a literal can use.
#[derive(Clone, Copy)]
pub struct LiteralScope<'s> {
    /// The variable for each handle.
    pub variables: &'s [String],
    /// What the driver has said of the imports.
    pub notes: &'s ProgramNotes,
}

impl LiteralScope<'_> {
    pub fn variable(self, handle: usize) -> String {
        self.variables.get(handle).cloned().unwrap_or_default()
    }
}

/// A text as a JSON string, which is also a literal of Python and of JavaScript. Only control
/// characters and halves of surrogate pairs are escaped by number.
pub fn json_quoted(text: &WireText) -> String {
    let mut literal = String::from('"');
    for code in text.code_points() {
        match char::from_u32(code) {
            Some('"') => literal.push_str("\\\""),
            Some('\\') => literal.push_str("\\\\"),
            Some('\n') => literal.push_str("\\n"),
            Some('\r') => literal.push_str("\\r"),
            Some('\t') => literal.push_str("\\t"),
            Some('\u{8}') => literal.push_str("\\b"),
            Some('\u{c}') => literal.push_str("\\f"),
            Some(character @ ' '..) => literal.push(character),
            _ => literal.push_str(&format!("\\u{code:04x}")),
        }
    }
    literal.push('"');
    literal
}
