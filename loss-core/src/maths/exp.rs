//! eˣ = 2ⁿ·eʳ, with n the integer nearest to x / ln(2).
//!
//! Arguments are clamped to where the result saturates, or an instruction saturates it, so tails
//! and infinities take no branch.

use super::coefficients::{EXP, EXP_FINE, EXP_M1_FINE, LN_2, SIXTEENTHS, SIXTEENTHS_LOST};
use super::format::{Format, by_type, product_error};
use super::polynomial::Table;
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

/// Below 2 to minus this power, results round to 0.
///
/// As the offset of an [`octave`] it makes [`power_of_two`] normal for every greater n, and exactly 0
/// at this one. So far tails are a product with 0, and not an underflow, which CPUs are slow at.
#[cfg_attr(optimised, inline(always))]
const fn depth<L: Bits>() -> f64 {
    by_type::<L>(152.0, 1077.0)
}

/// The least argument worth telling apart, whose n is minus [`depth`].
#[cfg_attr(optimised, inline(always))]
const fn floor<L: Bits>() -> f64 {
    -depth::<L>() * std::f64::consts::LN_2
}

/// (1 + q)·2ⁿ, from an [`octave`] at [`depth`]. `GROWS` says whether n may be positive.
#[cfg_attr(optimised, inline(always))]
fn scale<L: Bits, const GROWS: bool>(q: Real<L>, n: Real<L>, bits: Real<L>) -> Real<L> {
    if L::NATIVE_EXPONENTS
        && let Some(scaled) = L::native_scale((q + 1.0).0, n.0)
    {
        return Real(scaled);
    }
    // 2 to the power of the bias less the depth.
    let down = 0.25 * L::SPACING;
    let lowered = q.mul_add(down, down);
    if !GROWS {
        return lowered * power_of_two(bits.0);
    }
    // No one factor spans all results. A positive n goes straight into the other's exponent.
    let nonpositive = bits.at_most(L::ROUNDER + depth::<L>()).0;
    let positive = L::shift_left(L::sub_bits(bits.0, nonpositive), L::FRACTION_BITS);
    Real(L::add_bits(lowered.0, positive)) * power_of_two(nonpositive)
}

/// eˣ with n a multiple of 1/16, whose power an instruction looks up. That halves the polynomial.
#[cfg_attr(optimised, inline(always))]
fn by_table<L: Bits>(x: Real<L>) -> Option<Real<L>> {
    let (n, bits) = sixteenth(x);
    from_table(bounded(remainder(x, n))?, n, bits)
}

/// That n, and a float whose lowest bits hold 16n.
#[cfg_attr(optimised, inline(always))]
fn sixteenth<L: Bits>(x: Real<L>) -> (Real<L>, Real<L>) {
    let bits = x.mul_add(LOG2_E, L::ROUNDER / 16.0);
    (bits - L::ROUNDER / 16.0, bits)
}

#[cfg_attr(optimised, inline(always))]
fn look_up<L: Bits>(table: &Table<16, 16>, bits: Real<L>) -> Option<Real<L>> {
    L::native_lookup(if L::SINGLE { &table.single } else { &table.double }, bits.0).map(Real)
}

/// For the remainder of an x that was not clamped. Where that means nothing, any small number serves: the
/// instruction that scales by 2ⁿ then gives 0, ∞ or NaN.
#[cfg_attr(optimised, inline(always))]
fn bounded<L: Bits>(r: Real<L>) -> Option<Real<L>> {
    L::native_bound(r.0, r.splat(0.5).0).map(Real)
}

/// eʳ·2ⁿ, where the lowest of `bits` hold 16n.
#[cfg_attr(optimised, inline(always))]
fn from_table<L: Bits>(r: Real<L>, n: Real<L>, bits: Real<L>) -> Option<Real<L>> {
    let power = look_up(&SIXTEENTHS, bits)?;
    let scaled = power.mul_add((r * r).mul_add(EXP_FINE.at(r), r), power);
    L::native_scale(scaled.0, n.0).map(Real)
}

#[cfg_attr(optimised, inline(always))]
pub fn exp<L: Bits>(x: Real<L>) -> Real<L> {
    if L::NATIVE_EXPONENTS
        && let Some(power) = by_table(x)
    {
        return power;
    }
    let x = x.at_least(floor::<L>()).at_most(by_type::<L>(89.0, 710.0));
    let (n, bits) = octave(x, depth::<L>());
    scale::<L, true>(exp_m1_near_zero(remainder(x, n)), n, bits)
}

#[cfg_attr(optimised, inline(always))]
pub fn exp_nonpositive<L: Bits>(x: Real<L>) -> Real<L> {
    if L::NATIVE_EXPONENTS
        && let Some(power) = by_table(x)
    {
        return power;
    }
    let x = x.at_least(floor::<L>());
    let (n, bits) = octave(x, depth::<L>());
    scale::<L, false>(exp_m1_near_zero(remainder(x, n)), n, bits)
}

/// exp(high + low), for |low| up to 1/4, and `high` in [-120, 100] for `f32` or [-800, 730] for `f64`.
#[cfg_attr(optimised, inline(always))]
pub fn exp_of_sum<L: Bits, const GROWS: bool>(high: Real<L>, low: Real<L>) -> Real<L> {
    let (n, bits) = octave(high + low, depth::<L>());
    let r = n.mul_add(-LN_2.get::<L>(0), high) + n.mul_add(-LN_2.get::<L>(1), low);
    scale::<L, GROWS>(exp_m1_near_zero(r), n, bits.at_least(L::ROUNDER))
}

/// 2 to the power `a * b`, times eᵗ, for |t| up to 1 and `a * b` within [`OCTAVES`]. The product is
/// not rounded.
#[cfg_attr(optimised, inline(always))]
pub fn exp2_of_product<L: Bits>(a: Real<L>, b: Real<L>, t: Real<L>) -> Real<L> {
    let product = a * b;
    let octaves = t.mul_add(LOG2_E, product);
    let rounder = if L::NATIVE_EXPONENTS { L::ROUNDER / 16.0 } else { L::ROUNDER + depth::<L>() };
    let bits = octaves + rounder;
    let n = bits - rounder;
    let rest =
        if L::FUSED { a.mul_add(b, -n) } else { (product - n) + product_error(a, b, product) };
    let r = rest.mul_add(std::f64::consts::LN_2, t);
    if L::NATIVE_EXPONENTS
        && let Some(power) = from_table(r, n, bits)
    {
        return power;
    }
    scale::<L, true>(exp_m1_near_zero(r), n, bits.at_least(L::ROUNDER))
}

/// Powers of two below the first round to 0, and those above the second overflow.
pub const OCTAVES: Table<2, 2> = Table { single: [-155.0, 131.0], double: [-1080.0, 1027.0] };

/// eˣ and eˣ - 1 from one polynomial. The optimiser joins two calls that each take one of them.
#[cfg_attr(optimised, inline(always))]
pub fn exp_and_m1<L: Bits>(x: Real<L>) -> (Real<L>, Real<L>) {
    if L::NATIVE_EXPONENTS
        && let Some(both) = native_exp_and_m1(x)
    {
        return both;
    }
    let clamped = x.at_least(floor::<L>()).at_most(by_type::<L>(89.0, 710.0));
    let (n, bits) = octave(clamped, depth::<L>());
    let q = exp_m1_near_zero(remainder(clamped, n));
    // 2ⁿ may overflow where the result does not, so this finds half of it.
    let power = power_of_two((n.at_least(-60.0) + (L::ROUNDER + L::BIAS - 1.0)).0);
    let half = power.mul_add(q, power - 0.5);
    (scale::<L, true>(q, n, bits), x.abs().lt(0.25 * L::SPACING).select(x, half + half))
}

/// From eˣ = p·(1 + q), where q makes up for the rounding of p, which p - 1 would magnify.
#[cfg_attr(optimised, inline(always))]
fn native_exp_and_m1<L: Bits>(x: Real<L>) -> Option<(Real<L>, Real<L>)> {
    let (n, bits) = sixteenth(x);
    let low = n.mul_add(-LN_2.get::<L>(1), look_up(&SIXTEENTHS_LOST, bits)?);
    let r = bounded(n.mul_add(-LN_2.get::<L>(0), x) + low)?;
    let (entry, q) = (look_up(&SIXTEENTHS, bits)?, (r * r).mul_add(EXP_M1_FINE.at(r), r));
    let power = Real(L::native_scale(entry.0, n.0)?);
    let (whole, less_one) = (power.mul_add(q, power), power.mul_add(q, power - 1.0).copysign(x));
    // The power may overflow where the result does not.
    let is_large = x.gt(by_type::<L>(88.0, 709.0));
    if !is_large.any() {
        return Some((whole, less_one));
    }
    let large = Real(L::native_scale(entry.mul_add(q, entry).0, n.0)?);
    Some((is_large.select(large, whole), is_large.select(large, less_one)))
}

#[cfg_attr(optimised, inline(always))]
pub fn tanh<L: Bits>(x: Real<L>) -> Real<L> {
    let exponent = (x.abs() * -2.0).at_least(-40.0);
    let (n, bits) = octave(exponent, L::BIAS);
    let (power, q) = (power_of_two(bits.0), exp_m1_near_zero(remainder(exponent, n)));
    (power.mul_add(q, power - 1.0) / power.mul_add(q, power + 1.0)).copysign(x)
}
