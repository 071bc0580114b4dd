//! Tells the types that the compiler inferred for a call, without making it.
//!
//! The generated program repeats each call in a branch that never runs, and ties a [`Type`] to each value there.

use std::any::type_name;
use std::marker::PhantomData;

use crate::results::Got;
use crate::{Json, Outcome};

pub struct Type<T>(PhantomData<T>);

impl<T> Default for Type<T> {
    fn default() -> Self {
        Type(PhantomData)
    }
}

impl<T> Type<T> {
    pub fn tie(&self, _: &T) {}

    /// A result with no value, whose reading describes its type.
    pub fn result(&self) -> Got<T> {
        Got::new(None)
    }
}

/// A value of any type, for code that never runs.
pub fn never<T>() -> T {
    unreachable!()
}

/// The natives of one definition. `passing` is for the receiver, then for each parameter.
pub fn natives(parameters: Vec<Json>, passing: &[&str], result: Outcome) -> Outcome {
    let passing = Json::Array(passing.iter().map(Json::string).collect());
    Ok(Json::object([
        ("parameters", Json::Array(parameters)),
        ("passing", passing),
        ("result", result?),
    ]))
}

pub(crate) fn named<T: ?Sized>() -> Json {
    Json::object([("name", Json::string(type_name::<T>()))])
}

pub(crate) fn with_parts<T>(parts: Vec<Json>) -> Json {
    named::<T>().with("parts", Json::Array(parts))
}
