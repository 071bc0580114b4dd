//! Integer division and multiplication that round as stated and cannot panic.
//!
//! Most operands fit 64 bits, where the hardware is several times faster, so each function tries that first.
//! A divisor that is not positive gives `None`.

pub(crate) fn product(a: i128, b: i128) -> Option<i128> {
    match (i64::try_from(a), i64::try_from(b)) {
        (Ok(a), Ok(b)) => Some(i128::from(a) * i128::from(b)),
        _ => a.checked_mul(b),
    }
}

pub(crate) fn floor(n: i128, divisor: i128) -> Option<i128> {
    match (i64::try_from(n), i64::try_from(divisor)) {
        _ if divisor <= 0 => None,
        _ if divisor == 1 => Some(n),
        (Ok(n), Ok(divisor)) => Some(n.div_euclid(divisor).into()),
        _ => Some(n.div_euclid(divisor)),
    }
}

/// The integer nearest to `n / divisor`, for a divisor of either sign.
pub(crate) fn nearest(n: i128, divisor: i128) -> Option<i128> {
    let size = divisor.checked_abs()?;
    floor(n.checked_add(size / 2)?, size)?.checked_mul(divisor.signum())
}

pub(crate) fn gcd(mut a: u128, mut b: u128) -> u128 {
    if a == 1 || b == 1 {
        return 1;
    }
    while b != 0 {
        let rest = match (u64::try_from(a), u64::try_from(b)) {
            (Ok(a), Ok(b)) => (a % b).into(),
            _ => a % b,
        };
        (a, b) = (b, rest);
    }
    a
}
