//! The error function and the normal distribution.

use super::coefficients::{ERF, ERFC, MILLS, NORMAL};
use super::format::{by_type, product_error};
use super::polynomial::rational;
use crate::{Lanes, Real};

impl<L: Lanes> Real<L> {
    /// The error function.
    #[cfg_attr(optimised, inline(always))]
    pub fn erf(self) -> Self {
        let size = self.abs();
        let near = self.mul_add(ERF.at(self * self), self);
        let far = size.gt(1.0);
        if !far.any() {
            return near;
        }
        far.select((1.0 - erfc_nonnegative(size)).copysign(self), near)
    }

    /// 1 - erf(x), accurate in the tail.
    #[cfg_attr(optimised, inline(always))]
    pub fn erfc(self) -> Self {
        let tail = erfc_nonnegative(self.abs());
        self.lt(0.0).select(2.0 - tail, tail)
    }

    /// The standard normal distribution function, accurate in the lower tail.
    #[cfg_attr(optimised, inline(always))]
    pub fn normal_cdf(self) -> Self {
        let x = normal_distance(self);
        let half = x.mul_add(0.25 + rational(&NORMAL, x), 1.0) + x;
        let tail = gaussian(x, 0.5) / (half + half);
        self.gt(0.0).select(1.0 - tail, tail)
    }

    /// The standard normal density.
    #[cfg_attr(optimised, inline(always))]
    pub fn normal_pdf(self) -> Self {
        const PEAK: f64 = 0.398_942_280_401_432_7;
        gaussian(normal_distance(self), 0.5) * PEAK
    }

    /// pdf(x) / (1 - cdf(x)) - x for x ≥ 0: how far the normal hazard lies above its asymptote.
    #[cfg_attr(optimised, inline(always))]
    pub fn mills_excess(self) -> Self {
        const ROOT_HALF_PI: f64 = 1.253_314_137_315_500_3;
        // From here on the correction, about 2/x, is lost beside x.
        let x = self.at_most(by_type::<L>(2e4, 1e9));
        1.0 / (self + x.mul_add(rational(&MILLS, x), ROOT_HALF_PI))
    }
}

/// |x|, clamped to where the density is 0.
#[cfg_attr(optimised, inline(always))]
fn normal_distance<L: Lanes>(x: Real<L>) -> Real<L> {
    x.abs().at_most(by_type::<L>(14.5, 39.0))
}

/// The rational function only corrects a line whose larger part is exact, which damps its rounding.
#[cfg_attr(optimised, inline(always))]
fn erfc_nonnegative<L: Lanes>(x: Real<L>) -> Real<L> {
    let x = x.at_most(by_type::<L>(10.5, 27.5));
    gaussian(x, 1.0) / x.mul_add(2.0, x.mul_add(rational(&ERFC, x) - 0.25, 1.0))
}

/// exp(-rate·x²) for a rate that is a power of two. A rounded square would cost up to x² ulp.
#[cfg_attr(optimised, inline(always))]
fn gaussian<L: Lanes>(x: Real<L>, rate: f64) -> Real<L> {
    let scaled = x * -rate;
    let exponent = scaled * x;
    Real(L::exp_of_sum(exponent.0, product_error(scaled, x, exponent).0))
}
