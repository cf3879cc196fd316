//! ln Γ and its first two derivatives: rational functions below [`TAIL`], Stirling's series above.

use super::coefficients::{
    DIGAMMA, DIGAMMA_ROOT, DIGAMMA_TAIL, LN_GAMMA, LN_GAMMA_TAIL, TRIGAMMA, TRIGAMMA_TAIL,
};
use super::polynomial::rational;
use crate::{Lanes, Real};

/// Where the asymptotic forms start.
pub const TAIL: f64 = 4.0;

impl<L: Lanes> Real<L> {
    /// ln Γ(x) for x ≥ 0, and NaN below.
    #[cfg_attr(optimised, inline(always))]
    pub fn ln_gamma(self) -> Self {
        const LN_4_LESS_1: f64 = 0.386_294_361_119_890_63;
        const HALF_LN_2_PI_LESS_HALF: f64 = 0.418_938_533_204_672_7;
        let x = self;
        let (tiny, large) = (x.lt(0.5), x.ge(TAIL));
        // One logarithm serves both ends. That of x/4 leaves ln(x) - 1 without cancellation.
        let ln = if (tiny | large).any() { large.select(0.25 * x, x).ln() } else { x };
        let mut result = x;
        if (!large).any() {
            // The roots at 1 and 2 are factors. Below 1/2, Γ(x) = Γ(x + 1) / x.
            let (first, second) = (x - tiny.select(0.0, 1.0), x - tiny.select(1.0, 2.0));
            let roots = if L::FUSED { first.mul_add(first, -first) } else { first * second };
            let t = first + 0.5;
            let divisor = first.mul_add(0.5, rational(&LN_GAMMA, t)) + 1.75;
            result = roots / divisor + tiny.select(-ln, 0.0);
        }
        if large.any() {
            let (w, half_less) = (1.0 / x, x - 0.5);
            let series = w.mul_add(LN_GAMMA_TAIL.at(w * w), HALF_LN_2_PI_LESS_HALF);
            let stirling = half_less.mul_add(ln, half_less.mul_add(LN_4_LESS_1, series));
            result = large.select(stirling, result);
        }
        result
    }

    /// ψ(x), the derivative of ln Γ, for x ≥ 0, and NaN below.
    #[cfg_attr(optimised, inline(always))]
    pub fn digamma(self) -> Self {
        let (x, large) = (nonnegative(self), self.ge(TAIL));
        let mut result = x;
        if (!large).any() {
            let from_root = x - DIGAMMA_ROOT.get::<L>(0) - DIGAMMA_ROOT.get::<L>(1);
            let correction = x.mul_add(0.25, rational(&DIGAMMA, x));
            result = from_root.mul_add(correction, from_root) / x;
        }
        if large.any() {
            let w = 1.0 / x;
            let stirling = w.mul_add(w.mul_add(DIGAMMA_TAIL.at(w * w), -0.5), x.ln());
            result = large.select(stirling, result);
        }
        result
    }

    /// ψ'(x), the second derivative of ln Γ, for x ≥ 0, and NaN below.
    #[cfg_attr(optimised, inline(always))]
    pub fn trigamma(self) -> Self {
        let (x, large) = (nonnegative(self), self.ge(TAIL));
        // x²·ψ'(x) - x - 1/2
        let mut excess = x;
        if (!large).any() {
            excess = rational(&TRIGAMMA, x);
        }
        if large.any() {
            let w = 1.0 / x;
            excess = large.select(w * TRIGAMMA_TAIL.at(w * w), excess);
        }
        ((excess + 0.5) / x + 1.0) / x
    }
}

/// NaN below 0, and 0 for -0.
#[cfg_attr(optimised, inline(always))]
pub fn nonnegative<L: Lanes>(x: Real<L>) -> Real<L> {
    x.lt(0.0).select(f64::NAN, x.abs())
}
