//! Integer division and multiplication that round as stated and cannot panic.
//!
//! Most operands fit 64 bits, where the hardware is several times faster, so each function tries
//! that first.

/// `a * b`, or `None` on overflow.
pub(crate) fn product(a: i128, b: i128) -> Option<i128> {
    match (i64::try_from(a), i64::try_from(b)) {
        (Ok(a), Ok(b)) => Some(i128::from(a) * i128::from(b)),
        _ => a.checked_mul(b),
    }
}

/// `dividend / divisor` rounded down, or `None` if the divisor is not positive.
pub(crate) fn floor(dividend: i128, divisor: i128) -> Option<i128> {
    if divisor <= 0 {
        return None;
    }
    if divisor == 1 {
        return Some(dividend);
    }
    match (i64::try_from(dividend), i64::try_from(divisor)) {
        (Ok(dividend), Ok(divisor)) => Some(dividend.div_euclid(divisor).into()),
        _ => Some(dividend.div_euclid(divisor)),
    }
}

/// The integer nearest to `dividend / divisor`, for a divisor of either sign.
pub(crate) fn nearest(dividend: i128, divisor: i128) -> Option<i128> {
    let magnitude = divisor.checked_abs()?;
    let quotient = floor(dividend.checked_add(magnitude / 2)?, magnitude)?;
    quotient.checked_mul(divisor.signum())
}

/// The greatest common divisor, by Euclid's algorithm.
pub(crate) fn gcd(mut a: u128, mut b: u128) -> u128 {
    if a == 1 || b == 1 {
        return 1;
    }
    while b != 0 {
        let remainder = match (u64::try_from(a), u64::try_from(b)) {
            (Ok(a), Ok(b)) => (a % b).into(),
            _ => a % b,
        };
        (a, b) = (b, remainder);
    }
    a
}
