//! ln(x) = e·ln(2) + ln(1 + f), and ln(1 + f) = 2·atanh(s) at s = f / (2 + f).

use super::coefficients::{LN, LN_WIDE};
use super::format::Format;
use super::polynomial::Table;
use crate::lanes::Bits;
use crate::{Lanes, Real};
use std::f64::consts::LN_2;

/// The mantissa in [0.75, 1.5) and the exponent, which is -∞ at 0, ∞ at ∞, and NaN below 0.
#[cfg_attr(optimised, inline(always))]
pub fn decompose<L: Bits>(x: Real<L>) -> (Real<L>, Real<L>) {
    if L::NATIVE_EXPONENTS
        && let Some((mantissa, exponent)) = L::native_decompose(x.0)
    {
        return (Real(mantissa), Real(exponent));
    }
    let (large, finite) = (x.ge(L::LEAST_NORMAL), x.lt(f64::INFINITY));
    if !(!(large & finite)).any() {
        return decompose_normal(x);
    }
    let (mantissa, exponent) = decompose_normal(x * large.select(1.0, L::WHOLE));
    let exponent = exponent - large.select(0.0, f64::from(L::FRACTION_BITS));
    let edge = x.eq(0.0).select(f64::NEG_INFINITY, x.gt(0.0).select(x, f64::NAN));
    (mantissa, (x.gt(0.0) & finite).select(exponent, edge))
}

#[cfg_attr(optimised, inline(always))]
fn decompose_normal<L: Bits>(x: Real<L>) -> (Real<L>, Real<L>) {
    let (one, least) = (x.splat(1.0).0, x.splat(0.75).0);
    // A mantissa of 1.5 or more carries into the exponent.
    let carried = L::add_bits(x.0, L::sub_bits(one, least));
    let fraction = L::and_bits(carried, x.splat(L::LEAST_NORMAL * (1.0 - L::SPACING)).0);
    let biased = L::xor_bits(L::shift_right(carried, L::FRACTION_BITS), x.splat(L::WHOLE).0);
    (Real(L::add_bits(fraction, least)), Real(biased) - (L::WHOLE + L::BIAS))
}

/// The s of the series for ln(1 + f).
#[cfg_attr(optimised, inline(always))]
fn ratio<L: Lanes>(f: Real<L>) -> Real<L> {
    f / (f + 2.0)
}

/// As 2s = f - s·f, the leading term is exact, and the rounding of s only touches a correction.
#[cfg_attr(optimised, inline(always))]
fn series<L: Lanes, const S: usize, const D: usize>(
    f: Real<L>,
    s: Real<L>,
    table: &Table<S, D>,
) -> Real<L> {
    let z = s * s;
    s.mul_add(z.mul_add(table.at(z), -f), f)
}

/// The e, f and s of ln(x).
#[cfg_attr(optimised, inline(always))]
pub fn start<L: Bits>(x: Real<L>) -> [Real<L>; 3] {
    let (mantissa, exponent) = decompose(x);
    [exponent, mantissa - 1.0, ratio(mantissa - 1.0)]
}

#[cfg_attr(optimised, inline(always))]
pub fn finish<L: Lanes>([exponent, f, s]: [Real<L>; 3]) -> Real<L> {
    exponent.mul_add(LN_2, series(f, s, &LN))
}

/// The logarithm of a mantissa from [`decompose`].
#[cfg_attr(optimised, inline(always))]
pub fn of_mantissa<L: Bits>(mantissa: Real<L>) -> Real<L> {
    series(mantissa - 1.0, ratio(mantissa - 1.0), &LN)
}

/// The e, f and s of ln(1 + x). The sign of e is that of x, also where either is 0.
#[cfg_attr(optimised, inline(always))]
pub fn start_1p<L: Bits>(x: Real<L>) -> [Real<L>; 3] {
    let (mantissa, exponent) = decompose(x + 1.0);
    // Away from 0 the rounding of 1 + x costs at most 1.4 ulp, and undoing it a division.
    let f = exponent.eq(0.0).select(x, mantissa - 1.0);
    [exponent.copysign(x), f, ratio(f)]
}

#[cfg_attr(optimised, inline(always))]
pub fn finish_1p<L: Lanes>(parts: [Real<L>; 3]) -> Real<L> {
    finish(parts).copysign(parts[0])
}

/// ln(1 + x) for x in [-0.5, 1].
#[cfg_attr(optimised, inline(always))]
pub fn ln_1p_near_zero<L: Lanes>(x: Real<L>) -> Real<L> {
    series(x, ratio(x), &LN_WIDE)
}

/// The f and s of ln(1 + x), for x in [0, 1]. Far tails come here, so where the correction is below
/// rounding it is made 0: its steps would underflow, which CPUs are slow at.
#[cfg_attr(optimised, inline(always))]
pub fn start_unit<L: Lanes>(x: Real<L>) -> [Real<L>; 2] {
    // Adding -0 keeps the sign of either zero.
    [x, x.gt(0.25 * L::SPACING).select(x, -0.0) / (x + 2.0)]
}

#[cfg_attr(optimised, inline(always))]
pub fn finish_unit<L: Lanes>([f, s]: [Real<L>; 2]) -> Real<L> {
    series(f, s, &LN_WIDE)
}
