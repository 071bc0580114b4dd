//! What exploring adds to the calls and answers of `run`.
//!
//! A class that is explored has no specification, so there are no definitions that could give the
//! shapes of arguments and results in advance. Each value therefore carries its shape with it, as
//! a [`ShapedValue`]. A driver sends only such data, and a dialect spells the literals.

use std::fmt;

use dashu_int::IBig;
use serde::{Deserialize, Serialize, Serializer};

use super::InvocationOutcome;

/// The answer to one call of `play`: an [`InvocationOutcome`] with more keys beside it.
#[derive(Clone, Debug, Deserialize)]
pub struct PlayAnswer {
    /// A returned value is the result's *view*, which is equal for equal results of any two
    /// classes. An error means that the call could not be made.
    #[serde(flatten)]
    pub outcome: InvocationOutcome,
    /// If the result is an object of a surveyed type, the position of that type.
    pub r#type: Option<usize>,
    /// If an earlier call has given this very object, the first handle that it has.
    pub same: Option<usize>,
    /// How many of the program's branches the call was the first to take.
    #[serde(default)]
    pub reached: usize,
    /// It is there if the request has `describe`, and the driver could build the arguments.
    pub description: Option<Box<CallDescription>>,
}

/// All that it takes to write an explored call, and an assertion about it, as source.
#[derive(Clone, Debug, Deserialize)]
pub struct CallDescription {
    /// The call as a template, with `$self`, `$1` and so on, and `$$` for a dollar sign.
    pub source: String,
    /// The values of `$1` and so on, as the driver has built them.
    pub arguments: Vec<ShapedValue>,
    /// The call has no value that a test could keep.
    pub statement: bool,
    /// A template for the call with whatever reads its result, if that equals a literal.
    pub actual: Option<String>,
    /// The value of `actual`, or without that, the result as far as it can be shown.
    pub result: Option<ShapedValue>,
    /// The result as the language's runtime prints it, on one line.
    pub text: Option<String>,
}

/// The line that follows the answers to the calls of `play`.
#[derive(Clone, Debug, Deserialize)]
pub struct PlayEnd {
    /// One for each handle under `look`. An empty handle has none.
    pub states: Vec<Option<ObjectState>>,
    /// A thread or a timer has work in hand that the end of the test would not cancel.
    #[serde(default)]
    pub busy: bool,
}

/// What a driver sees inside an object.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct ObjectState {
    /// It changes with all that the object holds. There is none if some of that cannot be seen.
    pub digest: Option<String>,
    /// The object holds a number that is not equal to itself.
    pub nan: bool,
    /// The object has too many parts to be read after every call.
    pub large: bool,
}

/// What an exception of an explored call says went wrong.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ExceptionKind {
    /// "Nothing" was dereferenced, by the runtime and not by a check of the program's.
    Null,
    /// A value had the wrong type or form, or there were too many or too few arguments.
    Type,
    /// The operation is not offered, as for the hash of what is unhashable.
    Unsupported,
    /// The stack or the memory ran out.
    Resource,
    /// The code names a variable or a member of its own that does not exist.
    Slip,
    /// Anything else, which is most likely a refusal.
    #[default]
    #[serde(other)]
    Other,
}

/// A value together with its shape, as in `{"shape": "list", "value": [..]}`.
#[derive(Clone, Debug, Deserialize)]
pub struct ShapedValue {
    #[serde(flatten)]
    pub content: ShapedContent,
    /// The program's own type for the value, as a test names it.
    pub r#type: Option<String>,
    /// A type that the value must be cast to, so that a compiler picks the same overload.
    pub cast: Option<String>,
    /// The names of a record's components.
    #[serde(default)]
    pub fields: Vec<WireText>,
    /// A collection has more items than were sent.
    #[serde(default)]
    pub more: bool,
}

/// A shape, and a value in that shape's wire form.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "shape", content = "value", rename_all = "snake_case")]
pub enum ShapedContent {
    Unit,
    Boolean(bool),
    Integer(WireInteger),
    /// The digits, which may have an exponent, or a word such as `NaN`.
    Decimal(String),
    Character(WireText),
    String(WireText),
    /// A member of the enumeration that `type` names, or with no type, the source of a constant.
    Name(String),
    List(Vec<ShapedValue>),
    Set(Vec<ShapedValue>),
    Map(Vec<(ShapedValue, ShapedValue)>),
    /// It has no item, or one.
    Option(Vec<ShapedValue>),
    Tuple(Vec<ShapedValue>),
    Record(Vec<ShapedValue>),
    /// The handle of an earlier call's result.
    Object(usize),

    // The shapes from here on occur only in exploring.
    Bytes(Vec<u8>),
    /// The start, the stop and the step.
    Slice(Vec<ShapedValue>),
    /// In a request, a constant of the survey: the position of its type, and its own in that type.
    Constant(usize, usize),
    /// In a request, the place of an optional argument that is left out.
    Omitted,
    /// In an answer, a part of a result that was not read.
    Opaque,
}

impl From<ShapedContent> for ShapedValue {
    fn from(content: ShapedContent) -> Self {
        ShapedValue { content, r#type: None, cast: None, fields: Vec::new(), more: false }
    }
}

/// A request leaves the program's types to the driver, so it has only the content. Where JSON
/// shows the shape by itself, the value is sent bare, which makes most calls short.
impl Serialize for ShapedValue {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.content {
            ShapedContent::Unit => serializer.serialize_unit(),
            ShapedContent::Boolean(truth) => truth.serialize(serializer),
            ShapedContent::Integer(WireInteger::Small(number)) => number.serialize(serializer),
            ShapedContent::String(WireText::WellFormed(text)) => text.serialize(serializer),
            content => content.serialize(serializer),
        }
    }
}

/// An integer of any size. It is displayed in decimal digits.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged)]
pub enum WireInteger {
    Small(i64),
    /// One that JSON would round, as in `-0x20000000000001`.
    Hexadecimal(String),
}

impl fmt::Display for WireInteger {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            WireInteger::Small(number) => number.fmt(formatter),
            WireInteger::Hexadecimal(digits) => match IBig::from_str_with_radix_prefix(digits) {
                Ok((number, _radix)) => number.fmt(formatter),
                Err(_) => digits.fmt(formatter),
            },
        }
    }
}

/// A text of the program's, which need not be valid Unicode.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged)]
pub enum WireText {
    WellFormed(String),
    /// It has half of a surrogate pair, which a JSON string cannot hold.
    CodePoints(Vec<u32>),
}

impl WireText {
    pub fn code_points(&self) -> Vec<u32> {
        match self {
            WireText::WellFormed(text) => text.chars().map(u32::from).collect(),
            WireText::CodePoints(codes) => codes.clone(),
        }
    }
}
