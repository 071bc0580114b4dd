//! Describes the types that the compiler has inferred for a call, without making the call.
//!
//! The protocol calls such a description a *native*. The generated program repeats each call in a
//! branch that never runs, and ties a [`Type`] to the result there.

use std::any::type_name;
use std::marker::PhantomData;

use crate::results::Got;
use crate::{Json, Outcome};

/// Carries an inferred type out of the branch that never runs.
pub struct Type<T>(PhantomData<T>);

impl<T> Default for Type<T> {
    fn default() -> Self {
        Type(PhantomData)
    }
}

impl<T> Type<T> {
    /// Makes the compiler infer `T` from a value. It does nothing when it runs.
    pub fn tie(&self, _: &T) {}

    /// A result with no value. Reading it gives the native of `T`.
    pub fn result(&self) -> Got<T> {
        Got::new(None)
    }
}

/// A value of any type, for code that never runs.
pub fn never<T>() -> T {
    unreachable!()
}

/// The natives of one call. `passing` says how it takes its receiver, then each parameter.
pub fn natives(parameters: Vec<Json>, passing: &[&str], result: Outcome) -> Outcome {
    let passing = Json::Array(passing.iter().map(Json::string).collect());
    Ok(Json::object([
        ("parameters", Json::Array(parameters)),
        ("passing", passing),
        ("result", result?),
    ]))
}

/// The native that has only the name of a type.
pub(crate) fn named<T: ?Sized>() -> Json {
    Json::object([("name", Json::string(type_name::<T>()))])
}

/// The native of a type whose items or fields have the natives `parts`.
pub(crate) fn with_parts<T>(parts: Vec<Json>) -> Json {
    named::<T>().with("parts", Json::Array(parts))
}
