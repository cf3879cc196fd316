//! sin, cos and atan.

use super::coefficients::{ATAN, COS, HALF_PI, QUARTER_PI, SIN};
use super::format::{Format, by_type};
use crate::lanes::Bits;
use crate::{Lanes, Real};
use std::f64::consts::FRAC_2_PI;

#[cfg_attr(optimised, inline(always))]
pub fn sin<L: Bits>(x: Real<L>) -> Real<L> {
    x.eq(0.0).select(x, wave::<L, false>(x, |x, _| libm::sin(x)))
}

#[cfg_attr(optimised, inline(always))]
pub fn cos<L: Bits>(x: Real<L>) -> Real<L> {
    wave::<L, true>(x, |x, _| libm::cos(x))
}

/// The sine or the cosine, from x = n·π/2 + r. `exact` takes the lanes in which r would be inexact.
#[cfg_attr(optimised, inline(always))]
fn wave<L: Bits, const COSINE: bool>(x: Real<L>, exact: fn(f64, f64) -> f64) -> Real<L> {
    let rounded = x.mul_add(FRAC_2_PI, L::ROUNDER);
    let n = rounded - L::ROUNDER;
    let r = n.mul_add(-HALF_PI.get::<L>(0), x);
    let r = n.mul_add(-HALF_PI.get::<L>(1), r);
    let r = n.mul_add(-HALF_PI.get::<L>(2), r);
    let z = r * r;
    let sine = (r * z).mul_add(SIN.at(z), r);
    let cosine = z.mul_add(z.mul_add(COS.at(z), -0.5), 1.0);

    // The lowest two bits of n, each as a sign. Both functions take the same steps, to share them.
    let sign_bit = if L::SINGLE { 31 } else { 63 };
    let (low, high) = (L::shift_left(rounded.0, sign_bit), L::shift_left(rounded.0, sign_bit - 1));
    let odd = Real(L::xor_bits(low, x.splat(1.0).0)).lt(0.0);
    let size = if COSINE { odd.select(-sine, cosine) } else { odd.select(cosine, sine) };
    let result = L::xor_bits(size.0, L::and_bits(high, x.splat(-0.0).0));

    // The first two products are exact while n has under half the bits. The third leaves an error
    // of n·2⁻⁴⁹ in f32 and n·2⁻¹⁰⁵ in f64, which must be small beside r.
    let turns = n.abs();
    let hard = turns.gt(by_type::<L>(4e3, 6e7)) | r.abs().lt(turns * by_type::<L>(5e-7, 4e-15));
    Real(if hard.any() { L::patch(hard.0, result, x.0, x.0, exact) } else { result })
}

#[cfg_attr(optimised, inline(always))]
pub fn atan<L: Lanes>(x: Real<L>) -> Real<L> {
    finish_atan(start_atan(x))
}

/// k with the sign of x, and t, for atan|x| = k·π/4 + atan(t). That t is (|x| - 1) / (|x| + 1) from
/// 1/2 to 2, and -1/|x| above.
#[cfg_attr(optimised, inline(always))]
pub fn start_atan<L: Lanes>(x: Real<L>) -> [Real<L>; 2] {
    let size = x.abs();
    let (middle, far) = (size.gt(0.5), size.gt(2.0));
    let near = middle.select(1.0, 0.0);
    let t = far.select(-1.0, size - near) / far.select(size, middle.select(size + 1.0, 1.0));
    [far.select(2.0, near).copysign(x), t]
}

#[cfg_attr(optimised, inline(always))]
pub fn finish_atan<L: Lanes>([signed, t]: [Real<L>; 2]) -> Real<L> {
    let (eighths, z) = (signed.abs(), t * t);
    let small = (t * z).mul_add(ATAN.at(z), eighths * QUARTER_PI.get::<L>(1)) + t;
    eighths.mul_add(QUARTER_PI.get::<L>(0), small).copysign(signed)
}
