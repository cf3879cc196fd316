//! The two float formats, and exact arithmetic in them.

use crate::lanes::Arithmetic;
use crate::{Lanes, Real};

/// The one of two constants that belongs to the float in `L`.
#[cfg_attr(optimised, inline(always))]
pub const fn by_type<L: Arithmetic>(single: f64, double: f64) -> f64 {
    if L::SINGLE { single } else { double }
}

/// The limits of the float in a lane.
pub trait Format: Arithmetic {
    /// The bits of the mantissa that are stored.
    const FRACTION_BITS: u32 = if Self::SINGLE { 23 } else { 52 };
    const BIAS: f64 = by_type::<Self>(127.0, 1023.0);
    /// The least power of two from which on floats are 1 apart.
    const WHOLE: f64 = (1_u64 << Self::FRACTION_BITS) as f64;
    /// Adding this rounds a small number to an integer, which the lowest bits of the sum then hold.
    const ROUNDER: f64 = 1.5 * Self::WHOLE;
    const SPACING: f64 = 1.0 / Self::WHOLE;
    const LEAST_NORMAL: f64 = by_type::<Self>(f32::MIN_POSITIVE as f64, f64::MIN_POSITIVE);
}

impl<L: Arithmetic> Format for L {}

/// `a * b - product` exactly, where `product` is `a * b` rounded and nothing overflows.
#[cfg_attr(optimised, inline(always))]
pub fn product_error<L: Lanes>(a: Real<L>, b: Real<L>, product: Real<L>) -> Real<L> {
    if L::FUSED {
        return a.mul_add(b, -product);
    }
    // Dekker's product: halves of mantissas multiply exactly.
    let ((a_high, a_low), (b_high, b_low)) = (halves(a), halves(b));
    (a_high * b_high - product) + a_high * b_low + a_low * b_high + a_low * b_low
}

/// Veltkamp's split.
#[cfg_attr(optimised, inline(always))]
fn halves<L: Lanes>(x: Real<L>) -> (Real<L>, Real<L>) {
    let spread = x * by_type::<L>(4097.0, 134_217_729.0);
    let high = spread - (spread - x);
    (high, x - high)
}
