//! The interface through which a language spells values and statements.
//!
//! Reports and exported tests show calls as source in the program's language. The code that builds
//! them knows no language: it asks a [`Dialect`] for each piece.

use serde_json::Value as Json;

use super::Literals;
use super::text::separated;
use crate::protocol::{Description, Fact};
use crate::template::Piece;
use crate::{Binding, BoundClass, BoundMethod, Datum, ValueForm};

/// How a language spells things.
pub trait Dialect: Sync {
    /// What starts a comment that runs to the end of its line.
    fn comment(&self) -> &'static str {
        "//"
    }

    /// The words that cannot name a variable, with spaces between them.
    fn reserved(&self) -> &'static str;

    /// What `$class` stands for in a call, once the imports are made.
    fn class_name(&self, binding: &Binding, class: &BoundClass) -> String;

    /// The lines that bring into scope everything that the binding's calls can name.
    fn imports(&self, binding: &Binding) -> Vec<String>;

    /// An expression that builds a value.
    fn value(&self, binding: &Binding, datum: &Datum) -> String;

    /// Spells the values of a class that is explored. `None` if the driver cannot explore.
    fn literals(&self) -> Option<&'static dyn Literals> {
        None
    }

    /// The literal for a sentinel, which is a returned value that means a refusal.
    fn sentinel(&self, sentinel: &Json) -> String;

    /// A list of arguments that are passed by name, from the name and the source of each.
    fn keywords(&self, arguments: Vec<(&str, String)>) -> String {
        separated(arguments, |(name, value)| format!("{name}={value}"))
    }

    /// The finished call of a method, from its template with the placeholders filled.
    fn call(&self, _method: &BoundMethod, filled: String) -> String {
        filled
    }

    /// Whole statements that evaluate an expression and drop its value.
    fn statement(&self, expression: &Expression) -> String;

    /// Whole statements that keep the value of an expression in a new variable.
    fn declaration(&self, name: &str, expression: &Expression) -> String;

    /// An expression for one part of `whole`, which is a variable or a part of a variable.
    fn part(&self, whole: &str, form: ValueForm, part: ValuePart) -> String;

    /// A whole number in a type that a test can compute with, whatever type the program uses.
    /// `None` if the language has no such type.
    fn whole(&self, _number: WholeNumber) -> Option<String> {
        None
    }

    /// A call to suggest for a method that has no member of its name, such as an operator. The
    /// method has `count` parameters, of which the first `inputs` must be given.
    fn suggestion(
        &self,
        _name: &str,
        _inputs: usize,
        _count: usize,
        _description: &Description,
    ) -> Option<String> {
        None
    }
}

/// Source that has a value. A call that the user wrote may be several statements, of which the
/// last gives the value.
#[derive(Clone, Debug)]
pub struct Expression<'b> {
    pub source: String,
    /// `None` if the specification has no result here, or if the value is a new object.
    pub form: Option<ValueForm<'b>>,
    /// The method that is called. `None` for a variable or a part of one.
    pub method: Option<&'b BoundMethod>,
}

impl Expression<'_> {
    /// Is this a call, and has the driver noted this fact about the type that the call returns?
    pub fn returns(&self, fact: Fact) -> bool {
        self.method
            .and_then(|method| method.natives.result.as_ref())
            .is_some_and(|native| native.is(fact))
    }
}

/// One step from a value to a value inside it.
#[derive(Clone, Copy, Debug)]
pub enum ValuePart {
    /// The item of an option that has one.
    Present,
    /// The item at a position in a list, a set or a bag.
    Item(usize),
    /// The key of the entry at a position in a map.
    Key(usize),
    /// The value of the entry at a position in a map.
    Value(usize),
    /// The component at a position in a tuple or a record.
    Component(usize),
}

/// A whole number that an exported test computes with.
#[derive(Clone, Copy)]
pub enum WholeNumber<'w> {
    Literal(i64),
    /// The number that a variable holds, in whatever type the program returned it.
    Variable(&'w str),
}

/// Puts `new` before a call that makes a stub. In every other call, the driver has added `new`
/// where the language needs it, but no driver sees the source that makes a stub.
pub fn constructed(method: &BoundMethod, filled: String) -> String {
    if method.stubbed && method.template.mentions(&Piece::Class) {
        format!("new {filled}")
    } else {
        filled
    }
}
