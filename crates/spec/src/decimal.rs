//! Reads and writes decimal fractions, which are held as whole numbers of a small unit.
//!
//! A value of the sort `decimal` is a number of units of `10^-18`, so the integer solver can decide
//! conditions on it.

use dashu_int::IBig;
use dashu_int::ops::{Abs, DivEuclid};

/// The places after the point that a `decimal` has.
pub const PLACES: u32 = 18;
/// The number of units in 1.
pub const ONE: i128 = 10i128.pow(PLACES);

/// The largest exponent that is read. It is past that of any float, and keeps a text such as
/// `1e999999999` from making a huge number.
const MAX_EXPONENT: i64 = 5_000;

/// Writes a number of units of `10^-places`, with at least one digit after the point and no
/// needless zeros.
pub fn show(units: &IBig, places: u32) -> String {
    let digits = format!("{:0>width$}", units.abs().to_string(), width = places as usize + 1);
    let (whole, fraction) = digits.split_at(digits.len() - places as usize);
    let fraction = fraction.trim_end_matches('0');
    let sign = if *units < IBig::ZERO { "-" } else { "" };
    format!("{sign}{whole}.{fraction:0<1}")
}

/// The nearest number of units of `10^-places` to a text such as `-0.04` or `1e-7`.
pub fn parse(text: &str, places: u32) -> Option<IBig> {
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits: IBig = format!("{whole}{fraction}").parse().ok()?;
    let exponent: i64 = exponent.parse().ok()?;
    if exponent.abs() > MAX_EXPONENT {
        return None;
    }

    let shift = exponent + i64::from(places) - fraction.len() as i64;
    let power = IBig::from(10).pow(shift.unsigned_abs() as usize);
    if shift >= 0 {
        return Some(digits * power);
    }
    // Adding half of the divisor makes the division round to the nearest unit.
    Some((digits + &power / IBig::from(2)).div_euclid(power))
}
