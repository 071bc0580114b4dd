//! Decimal fractions, as whole numbers of a small unit.

use dashu_int::IBig;
use dashu_int::ops::{Abs, DivEuclid};

/// The places after the point that a `decimal` has.
pub const PLACES: u32 = 18;
pub const ONE: i128 = 10i128.pow(PLACES);

/// Exponents beyond this are past any float.
const EXPONENT: i64 = 5_000;

/// A number of units of `10^-places`, with a point and with no zeros after it that are not needed.
pub fn show(units: &IBig, places: u32) -> String {
    let digits = format!("{:0>width$}", units.abs().to_string(), width = places as usize + 1);
    let (whole, fraction) = digits.split_at(digits.len() - places as usize);
    format!(
        "{}{whole}.{:0<1}",
        if *units < IBig::ZERO { "-" } else { "" },
        fraction.trim_end_matches('0')
    )
}

/// The nearest number of units of `10^-places` to a text such as `-0.04` or `1e-7`.
pub fn parse(text: &str, places: u32) -> Option<IBig> {
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits: IBig = format!("{whole}{fraction}").parse().ok()?;
    let exponent = exponent.parse::<i64>().ok().filter(|exponent| exponent.abs() <= EXPONENT)?;
    let shift = exponent + i64::from(places) - fraction.len() as i64;
    let power = IBig::from(10).pow(shift.unsigned_abs() as usize);
    Some(if shift >= 0 {
        digits * power
    } else {
        (digits + &power / IBig::from(2)).div_euclid(power)
    })
}
