//! Functions whose steps are too long a chain for one stage of a kernel.

use super::{ln, power, trigonometric};
use crate::lanes::Bits;
use crate::{Lanes, Real};

/// The most numbers that the first half of a function hands to the second.
pub(crate) const MOST_PARTS: usize = 3;

/// A function in two halves, which together take the very steps of the whole.
pub trait Halves<const PARTS: usize>: Copy {
    fn whole<L: Lanes>(self, x: Real<L>) -> Real<L>;
    fn start<L: Bits>(self, x: Real<L>) -> [Real<L>; PARTS];
    fn finish<L: Bits>(self, parts: [Real<L>; PARTS]) -> Real<L>;
}

macro_rules! halves {
    ($($name:ident: $whole:ident, $parts:literal, $start:path, $finish:path;)*) => {$(
        #[doc = concat!("[`Real::", stringify!($whole), "`] in halves.")]
        #[derive(Clone, Copy, Debug)]
        pub struct $name;

        impl Halves<$parts> for $name {
            #[cfg_attr(optimised, inline(always))]
            fn whole<L: Lanes>(self, x: Real<L>) -> Real<L> {
                x.$whole()
            }

            #[cfg_attr(optimised, inline(always))]
            fn start<L: Bits>(self, x: Real<L>) -> [Real<L>; $parts] {
                L::enter(x.0, #[cfg_attr(optimised, inline(always))] move || $start(x))
            }

            #[cfg_attr(optimised, inline(always))]
            fn finish<L: Bits>(self, parts: [Real<L>; $parts]) -> Real<L> {
                L::enter(parts[0].0, #[cfg_attr(optimised, inline(always))] move || $finish(parts))
            }
        }
    )*};
}

halves! {
    Ln: ln, 3, ln::start, ln::finish;
    Ln1p: ln_1p, 3, ln::start_1p, ln::finish_1p;
    Ln1pUnit: ln_1p_unit, 2, ln::start_unit, ln::finish_unit;
    Atan: atan, 2, trigonometric::start_atan, trigonometric::finish_atan;
}

/// [`Real::powf`] in halves, for this exponent. Unless that is modest, the first does it all.
#[derive(Clone, Copy, Debug)]
pub struct Powf(pub f64);

impl Halves<2> for Powf {
    #[cfg_attr(optimised, inline(always))]
    fn whole<L: Lanes>(self, x: Real<L>) -> Real<L> {
        x.powf(self.0)
    }

    #[cfg_attr(optimised, inline(always))]
    fn start<L: Bits>(self, x: Real<L>) -> [Real<L>; 2] {
        if !power::is_modest::<L>(self.0) {
            return [x.powf(self.0); 2];
        }
        let y = x.splat(self.0);
        L::enter(
            x.0,
            #[cfg_attr(optimised, inline(always))]
            move || power::start_modest(x, y),
        )
    }

    #[cfg_attr(optimised, inline(always))]
    fn finish<L: Bits>(self, parts: [Real<L>; 2]) -> Real<L> {
        if !power::is_modest::<L>(self.0) {
            return parts[0];
        }
        let y = parts[0].splat(self.0);
        L::enter(
            y.0,
            #[cfg_attr(optimised, inline(always))]
            move || power::finish_modest(parts, y),
        )
    }
}
