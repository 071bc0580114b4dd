//! A type for each *shape*, and the conversion of numbers.
//!
//! A shape is the form of a value in the protocol. Generated code spells one as a value, such as
//! `List(Integer)`, and traits then convert between it and the program's Rust types.

use std::fmt::Display;
use std::marker::PhantomData;

use crate::outcome::Stop;
use crate::{Json, Outcome};

pub struct Integer;
pub struct Decimal;
pub struct Boolean;
pub struct Text;
pub struct Character;
pub struct Unit;
/// A value that only the program can make, such as a generated id.
pub struct Captured;
/// A list, set or bag.
pub struct List<S>(pub S);
pub struct Map<K, V>(pub K, pub V);
pub struct Optional<S>(pub S);
/// A tuple, with a tuple of the shapes of its parts.
pub struct Tuple<P>(pub P);
/// A struct, with the shape of the tuple of its fields and a function that makes it from those.
pub struct Record<S, P, T>(pub S, pub fn(P) -> T);
/// An enumeration, with each name and what makes its variant.
pub struct Variants<T, const N: usize>(pub [(&'static str, Variant<T>); N]);
/// A number of a type that the binding names, which crosses the wire as its digits.
pub struct Digits<T>(pub PhantomData<T>);

type Variant<T> = fn() -> T;

/// A larger integer is sent as a hexadecimal string, since many JSON readers would round it.
const LARGEST_JSON_INTEGER: u64 = 1 << 53;

/// The decimal digits of a number on the wire.
pub(crate) fn digits(wire: &Json) -> Outcome<String> {
    let text = wire.text();
    let Some((sign, hexadecimal)) = text.split_once("0x") else { return Ok(text.to_owned()) };

    match u128::from_str_radix(hexadecimal, 16) {
        Ok(magnitude) => Ok(format!("{sign}{magnitude}")),
        Err(_) => Err(Stop::Impossible(format!("{text} has more than 128 bits"))),
    }
}

/// The JSON of an integer.
pub(crate) fn whole(number: impl Display) -> Json {
    let digits = number.to_string();
    let (sign, magnitude) = match digits.strip_prefix('-') {
        Some(magnitude) => ("-", magnitude),
        None => ("", digits.as_str()),
    };

    match magnitude.parse::<u128>() {
        Ok(small) if small <= u128::from(LARGEST_JSON_INTEGER) => Json::Number(digits),
        Ok(large) => Json::Text(format!("{sign}{large:#x}")),
        Err(_) => Json::Text(digits),
    }
}

/// A type of the standard library that holds numbers.
pub trait Number: Display + std::str::FromStr {
    /// Adds the type's bounds or tolerance to the JSON that describes the type.
    fn limits(native: Json) -> Json;
}

macro_rules! whole {
    ($($kind:ty),*) => {$(
        impl Number for $kind {
            fn limits(native: Json) -> Json {
                let (min, max) = (<$kind>::MIN, <$kind>::MAX);
                native.with("min", Json::string(min)).with("max", Json::string(max))
            }
        }
    )*};
}

macro_rules! float {
    ($($kind:ty: $tolerance:literal),*) => {$(
        impl Number for $kind {
            fn limits(native: Json) -> Json {
                native.with("tolerance", Json::number($tolerance))
            }
        }
    )*};
}

/// Passes the integer types to a macro.
macro_rules! for_integers {
    ($each:ident) => {
        $each!(i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize);
        $each!(
            std::num::NonZeroU8,
            std::num::NonZeroU16,
            std::num::NonZeroU32,
            std::num::NonZeroU64
        );
        $each!(std::num::NonZeroUsize);
    };
}
pub(crate) use for_integers;

for_integers!(whole);
float!(f32: 1e-4, f64: 1e-9);
