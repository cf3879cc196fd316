//! sinh and cosh.

use super::format::by_type;
use super::rarely;
use crate::{Lanes, Real};

impl<L: Lanes> Real<L> {
    /// The hyperbolic sine.
    #[cfg_attr(optimised, inline(always))]
    pub fn sinh(self) -> Self {
        let size = self.abs();
        let grown = size.exp_m1();
        unless_huge(size, 0.5 * (grown + grown / (grown + 1.0))).copysign(self)
    }

    /// The hyperbolic cosine.
    #[cfg_attr(optimised, inline(always))]
    pub fn cosh(self) -> Self {
        let size = self.abs();
        let grown = size.exp();
        unless_huge(size, grown.mul_add(0.5, 0.5 / grown))
    }
}

/// `ordinary`, or eˣ/2 where eˣ overflows and half of it may not.
#[cfg_attr(optimised, inline(always))]
fn unless_huge<L: Lanes>(x: Real<L>, ordinary: Real<L>) -> Real<L> {
    const HALF_E_SQUARED: f64 = 3.694_528_049_465_325;
    let huge = x.gt(by_type::<L>(88.0, 709.0));
    if !huge.any() {
        return ordinary;
    }
    huge.select(
        rarely(
            x,
            #[cfg_attr(optimised, inline(always))]
            move || (x - 2.0).exp() * HALF_E_SQUARED,
        ),
        ordinary,
    )
}
