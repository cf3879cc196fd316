//! eˣ = 2ⁿ·eʳ, with n the integer nearest to x / ln(2).
//!
//! Arguments are clamped to where the result saturates, so tails and infinities take no branch.

use super::coefficients::{EXP, LN_2};
use super::format::{Format, by_type};
use crate::lanes::Bits;
use crate::{Lanes, Real};
use std::f64::consts::LOG2_E;

/// n, and a float whose lowest bits hold n + `offset`.
#[cfg_attr(optimised, inline(always))]
fn octave<L: Bits>(x: Real<L>, offset: f64) -> (Real<L>, Real<L>) {
    let bits = x.mul_add(LOG2_E, L::ROUNDER + offset);
    (bits - (L::ROUNDER + offset), bits)
}

#[cfg_attr(optimised, inline(always))]
fn remainder<L: Bits>(x: Real<L>, n: Real<L>) -> Real<L> {
    n.mul_add(-LN_2.get::<L>(1), n.mul_add(-LN_2.get::<L>(0), x))
}

/// eʳ - 1 for |r| ≤ 0.348.
#[cfg_attr(optimised, inline(always))]
pub fn exp_m1_near_zero<L: Lanes>(r: Real<L>) -> Real<L> {
    (r * r).mul_add(EXP.at(r), r)
}

/// The float whose biased exponent is in the lowest bits of `bits`.
#[cfg_attr(optimised, inline(always))]
fn power_of_two<L: Bits>(bits: L) -> Real<L> {
    Real(L::shift_left(bits, L::FRACTION_BITS))
}

/// `x`·2ⁿ, given an [`octave`] at twice the bias.
#[cfg_attr(optimised, inline(always))]
fn scale<L: Bits>(x: Real<L>, n: Real<L>, bits: Real<L>) -> Real<L> {
    if L::NATIVE_EXPONENTS
        && let Some(scaled) = L::native_scale(x.0, n.0)
    {
        return Real(scaled);
    }
    // Two factors reach the subnormals and infinity, where one would not be a normal number.
    let half = L::shift_right(bits.0, 1);
    x * power_of_two(half) * power_of_two(L::sub_bits(bits.0, half))
}

#[cfg_attr(optimised, inline(always))]
pub fn exp<L: Bits>(x: Real<L>) -> Real<L> {
    let x = x.at_least(by_type::<L>(-104.0, -746.0)).at_most(by_type::<L>(89.0, 710.0));
    let (n, bits) = octave(x, 2.0 * L::BIAS);
    scale(exp_m1_near_zero(remainder(x, n)) + 1.0, n, bits)
}

#[cfg_attr(optimised, inline(always))]
pub fn exp_nonpositive<L: Bits>(x: Real<L>) -> Real<L> {
    let x = x.at_least(by_type::<L>(-104.0, -746.0));
    let (n, bits) = octave(x, L::BIAS + 64.0);
    let q = exp_m1_near_zero(remainder(x, n));
    if L::NATIVE_EXPONENTS
        && let Some(scaled) = L::native_scale((q + 1.0).0, n.0)
    {
        return Real(scaled);
    }
    // 2ⁿ⁺⁶⁴ is a normal number for every n.
    const DOWN: f64 = 1.0 / (1_u128 << 64) as f64;
    q.mul_add(DOWN, DOWN) * power_of_two(bits.0)
}

/// exp(high + low), for |high| up to 120 in `f32` and 800 in `f64`, and |low| up to 1/4.
#[cfg_attr(optimised, inline(always))]
pub fn exp_of_sum<L: Bits>(high: Real<L>, low: Real<L>) -> Real<L> {
    let (n, bits) = octave(high + low, 2.0 * L::BIAS);
    let r = n.mul_add(-LN_2.get::<L>(0), high) + n.mul_add(-LN_2.get::<L>(1), low);
    scale(exp_m1_near_zero(r) + 1.0, n, bits)
}

#[cfg_attr(optimised, inline(always))]
pub fn exp_m1<L: Bits>(x: Real<L>) -> Real<L> {
    let clamped = x.at_least(-40.0).at_most(by_type::<L>(89.0, 710.0));
    // 2ⁿ may overflow where the result does not, so this finds half of it.
    let (n, bits) = octave(clamped, L::BIAS - 1.0);
    let power = power_of_two(bits.0);
    let half = power.mul_add(exp_m1_near_zero(remainder(clamped, n)), power - 0.5);
    x.abs().lt(0.25 * L::SPACING).select(x, half + half)
}

#[cfg_attr(optimised, inline(always))]
pub fn tanh<L: Bits>(x: Real<L>) -> Real<L> {
    let exponent = (x.abs() * -2.0).at_least(-40.0);
    let (n, bits) = octave(exponent, L::BIAS);
    let (power, q) = (power_of_two(bits.0), exp_m1_near_zero(remainder(exponent, n)));
    (power.mul_add(q, power - 1.0) / power.mul_add(q, power + 1.0)).copysign(x)
}
