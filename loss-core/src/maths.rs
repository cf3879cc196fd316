//! The functions of the language, written once for all lanes.
//!
//! Each is within 4 ulp over its whole range unless it says otherwise, with or without fused
//! multiply-add. Rare ranges lie behind [`Mask::any`](crate::Mask::any), and are always merged by a
//! selection, so that a lane's result does not depend on the other lanes.
//!
//! Those of [`Elementary`] read a float's bits, and are single steps of a recorded program. All
//! others are built from them and from arithmetic, and so are recorded step by step.

mod coefficients;
mod exp;
mod format;
mod gamma;
mod halves;
mod hyperbolic;
mod ln;
mod normal;
mod polynomial;
mod power;
mod rising;
#[cfg(test)]
pub(crate) mod tests;
mod trigonometric;

pub use exp::exp_m1_near_zero;
pub use format::{Format, product_error};
pub(crate) use halves::MOST_PARTS;
pub use halves::{Atan, Halves, Ln, Ln1p, Ln1pUnit, Powf};
pub use ln::ln_1p_near_zero;
pub use power::with_special_cases;
pub use trigonometric::atan;

use crate::lanes::{Arithmetic, Bits};
use crate::{Lanes, Real};

/// The functions that tensor libraries have, and that vectors compute from the bits.
pub trait Elementary: Arithmetic {
    /// Whether `any` looks at the lanes, so that a shortcut behind it saves work.
    const BRANCHES: bool;

    fn exp(x: Self) -> Self;
    fn exp_nonpositive(x: Self) -> Self;
    /// exp(high + low), for `low` of about an ulp of `high`, and `high` in [-120, 0] for `f32` or
    /// [-800, 0] for `f64`.
    fn exp_of_sum(high: Self, low: Self) -> Self;
    fn exp_m1(x: Self) -> Self;
    fn exp_beside_m1(x: Self) -> Self;
    fn tanh(x: Self) -> Self;
    fn ln(x: Self) -> Self;
    fn ln_1p(x: Self) -> Self;
    fn ln_1p_unit(x: Self) -> Self;
    fn powf(x: Self, y: Self) -> Self;
    /// For a fraction `y` of a size from 1e-6 to 2.
    fn powf_modest(x: Self, y: Self) -> Self;
    fn sin(x: Self) -> Self;
    fn cos(x: Self) -> Self;
    fn atan(x: Self) -> Self;
}

/// Functions that the optimiser compiles once for each kind of lanes, and inlines when they are
/// small. Forced inlining would copy them unoptimised into every kernel, at twice the time to build.
macro_rules! precompiled {
    ($($name:ident($first:ident $(, $other:ident)?) = $body:expr;)*) => {$(
        #[cfg_attr(optimised, inline(always))]
        fn $name($first: L $(, $other: L)?) -> L {
            let ($first, $($other)?) = (Real($first), $(Real($other))?);
            L::enter($first.0, #[cfg_attr(optimised, inline(always))] move || $body.0)
        }
    )*};
}

impl<L: Bits> Elementary for L {
    const BRANCHES: bool = true;

    precompiled! {
        exp(x) = exp::exp(x);
        exp_nonpositive(x) = exp::exp_nonpositive(x);
        exp_of_sum(high, low) = exp::exp_of_sum::<L, false>(high, low);
        exp_m1(x) = exp::exp_and_m1(x).1;
        exp_beside_m1(x) = exp::exp_and_m1(x).0;
        tanh(x) = exp::tanh(x);
        ln(x) = ln::finish(ln::start(x));
        ln_1p(x) = ln::finish_1p(ln::start_1p(x));
        ln_1p_unit(x) = ln::finish_unit(ln::start_unit(x));
        powf(x, y) = power::powf(x, y);
        powf_modest(x, y) = power::finish_modest(power::start_modest(x, y), y);
        sin(x) = trigonometric::sin(x);
        cos(x) = trigonometric::cos(x);
        atan(x) = trigonometric::atan(x);
    }
}

macro_rules! methods {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[cfg_attr(optimised, inline(always))]
        pub fn $name(self) -> Self {
            Self(L::$name(self.0))
        }
    )*};
}

impl<L: Lanes> Real<L> {
    methods! {
        /// eˣ, within about 1 ulp.
        exp;
        /// eˣ for x ≤ 0, -∞ or NaN, in fewer steps. Any other x gives any number.
        exp_nonpositive;
        /// eˣ - 1.
        exp_m1;
        /// eˣ, in few further steps where [`exp_m1`](Self::exp_m1) of the same number is needed too.
        exp_beside_m1;
        /// The hyperbolic tangent.
        tanh;
        /// The natural logarithm.
        ln;
        /// ln(1 + x).
        ln_1p;
        /// ln(1 + x) for x in [0, 1] or NaN, within about 1.5 ulp. Any other x gives any number.
        ln_1p_unit;
        /// The sine.
        sin;
        /// The cosine.
        cos;
        /// The arctangent.
        atan;
    }
}

/// Runs `work` out of line, so that a rare range takes no room in the loop that meets it.
#[cold]
#[inline(never)]
fn rarely<L: Lanes>(like: Real<L>, work: impl FnOnce() -> Real<L>) -> Real<L> {
    L::enter(like.0, work)
}
