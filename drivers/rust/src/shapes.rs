//! The shapes of the protocol as types, and the program's numbers for each.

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
pub struct Captured;
/// A list, set or bag.
pub struct List<S>(pub S);
pub struct Map<K, V>(pub K, pub V);
pub struct Optional<S>(pub S);
pub struct Tuple<P>(pub P);
/// A record, which a function makes from the tuple of its fields.
pub struct Record<S, P, T>(pub S, pub fn(P) -> T);
/// An enumeration, with each name and what makes its variant.
pub struct Variants<T, const N: usize>(pub [(&'static str, Variant<T>); N]);
/// A number of the program's own type, which crosses as its digits.
pub struct Digits<T>(pub PhantomData<T>);

type Variant<T> = fn() -> T;

const EXACT: u64 = 1 << 53;

/// The decimal digits of a number on the wire.
pub(crate) fn digits(wire: &Json) -> Outcome<String> {
    let Some((sign, hexadecimal)) = wire.text().split_once("0x") else {
        return Ok(wire.text().to_owned());
    };
    let magnitude = u128::from_str_radix(hexadecimal, 16);
    Ok(format!(
        "{sign}{}",
        magnitude
            .map_err(|_| Stop::Impossible(format!("{} has more than 128 bits", wire.text())))?
    ))
}

pub(crate) fn whole(number: impl Display) -> Json {
    let digits = number.to_string();
    let (sign, magnitude) = digits.split_at(usize::from(digits.starts_with('-')));
    match magnitude.parse::<u128>() {
        Ok(small) if small <= u128::from(EXACT) => Json::Number(digits),
        Ok(large) => Json::Text(format!("{sign}{large:#x}")),
        Err(_) => Json::Text(digits),
    }
}

/// A type of the standard library that holds numbers.
pub trait Number: Display + std::str::FromStr {
    /// Adds its limits to its native.
    fn limits(native: Json) -> Json;
}

macro_rules! whole {
    ($($kind:ty),*) => {$(
        impl Number for $kind {
            fn limits(native: Json) -> Json {
                native.with("min", Json::string(<$kind>::MIN)).with("max", Json::string(<$kind>::MAX))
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
