//! The numbers and conditions that generated formulas are written in.

use crate::Lanes;
use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};

/// A real number in each lane.
///
/// One formula written on `Real<L>` serves `f32`, `f64`, every vector width and the recording of a
/// program. Literals and parameters stay `f64`: see [`Operand`].
///
/// ```
/// use loss_core::{Lanes, Real};
///
/// fn huber<L: Lanes>(r: Real<L>, delta: f64) -> Real<L> {
///     r.abs().le(delta).select(0.5 * r * r, delta * (r.abs() - 0.5 * delta))
/// }
///
/// assert_eq!(huber(Real::new(3.0_f32), 1.0).get(), 2.5);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Real<L>(pub(crate) L);

/// A condition in each lane.
#[derive(Clone, Copy)]
pub struct Mask<L: Lanes>(pub(crate) L::Mask);

/// A [`Real`], or an `f64` that stands for its nearest float in every lane.
pub trait Operand<L: Lanes>: Copy {
    /// Whether this is an `f64`.
    const UNIFORM: bool;

    /// The operand in lanes like those of `like`.
    fn beside(self, like: Real<L>) -> Real<L>;
    /// The operand in lanes like those of `mask`.
    fn under(self, mask: Mask<L>) -> Real<L>;
    /// The number in every lane if [`Operand::UNIFORM`], and otherwise NaN.
    fn uniform(self) -> f64;
}

impl<L: Lanes> Operand<L> for Real<L> {
    const UNIFORM: bool = false;

    #[cfg_attr(optimised, inline(always))]
    fn beside(self, _like: Self) -> Self {
        self
    }

    #[cfg_attr(optimised, inline(always))]
    fn under(self, _mask: Mask<L>) -> Self {
        self
    }

    #[cfg_attr(optimised, inline(always))]
    fn uniform(self) -> f64 {
        f64::NAN
    }
}

impl<L: Lanes> Operand<L> for f64 {
    const UNIFORM: bool = true;

    #[cfg_attr(optimised, inline(always))]
    fn beside(self, like: Real<L>) -> Real<L> {
        Real(L::splat(like.0, self))
    }

    #[cfg_attr(optimised, inline(always))]
    fn under(self, mask: Mask<L>) -> Real<L> {
        Real(L::splat_beside(mask.0, self))
    }

    #[cfg_attr(optimised, inline(always))]
    fn uniform(self) -> f64 {
        if L::SINGLE { f64::from(self as f32) } else { self }
    }
}

impl<L: Lanes> Real<L> {
    /// Wraps lanes, such as one `f32` or `f64`.
    #[cfg_attr(optimised, inline(always))]
    pub fn new(lanes: L) -> Self {
        Self(lanes)
    }

    /// The lanes.
    #[cfg_attr(optimised, inline(always))]
    pub fn get(self) -> L {
        self.0
    }

    /// `value` in every lane.
    #[cfg_attr(optimised, inline(always))]
    pub fn splat(self, value: f64) -> Self {
        Self(L::splat(self.0, value))
    }

    /// Where `self < other`.
    #[cfg_attr(optimised, inline(always))]
    pub fn lt(self, other: impl Operand<L>) -> Mask<L> {
        Mask(L::less(self.0, other.beside(self).0))
    }

    /// Where `self <= other`.
    #[cfg_attr(optimised, inline(always))]
    pub fn le(self, other: impl Operand<L>) -> Mask<L> {
        Mask(L::less_or_equal(self.0, other.beside(self).0))
    }

    /// Where `self > other`.
    #[cfg_attr(optimised, inline(always))]
    pub fn gt(self, other: impl Operand<L>) -> Mask<L> {
        Mask(L::less(other.beside(self).0, self.0))
    }

    /// Where `self >= other`.
    #[cfg_attr(optimised, inline(always))]
    pub fn ge(self, other: impl Operand<L>) -> Mask<L> {
        Mask(L::less_or_equal(other.beside(self).0, self.0))
    }

    /// Where `self == other`.
    #[cfg_attr(optimised, inline(always))]
    pub fn eq(self, other: impl Operand<L>) -> Mask<L> {
        Mask(L::equal(self.0, other.beside(self).0))
    }

    /// Where `self != other`, which holds if either is NaN.
    #[cfg_attr(optimised, inline(always))]
    pub fn ne(self, other: impl Operand<L>) -> Mask<L> {
        Mask(L::unequal(self.0, other.beside(self).0))
    }

    /// Where `self` is NaN.
    #[cfg_attr(optimised, inline(always))]
    pub fn is_nan(self) -> Mask<L> {
        Mask(L::unequal(self.0, self.0))
    }

    /// The absolute value.
    #[cfg_attr(optimised, inline(always))]
    pub fn abs(self) -> Self {
        Self(L::abs(self.0))
    }

    /// The square root.
    #[cfg_attr(optimised, inline(always))]
    pub fn sqrt(self) -> Self {
        Self(L::sqrt(self.0))
    }

    /// The magnitude of `self` with the sign of `sign`.
    #[cfg_attr(optimised, inline(always))]
    pub fn copysign(self, sign: Self) -> Self {
        Self(L::copysign(self.0, sign.0))
    }

    /// -1, 0 or 1. NaN passes.
    #[cfg_attr(optimised, inline(always))]
    pub fn signum(self) -> Self {
        let size = self.abs();
        size.gt(0.0).select(self.splat(1.0).copysign(self), size)
    }

    /// The smaller. NaN passes from either side. Against a literal this is one instruction.
    #[cfg_attr(optimised, inline(always))]
    pub fn min<O: Operand<L>>(self, other: O) -> Self {
        self.unless_nan(other).at_most(other)
    }

    /// The larger. NaN passes from either side. Against a literal this is one instruction.
    #[cfg_attr(optimised, inline(always))]
    pub fn max<O: Operand<L>>(self, other: O) -> Self {
        self.unless_nan(other).at_least(other)
    }

    /// The smaller, in one instruction. NaN passes from `self`, and need not from `bound`.
    #[cfg_attr(optimised, inline(always))]
    pub fn at_most(self, bound: impl Operand<L>) -> Self {
        Self(L::at_most(self.0, bound.beside(self).0))
    }

    /// The larger, in one instruction. NaN passes from `self`, and need not from `bound`.
    #[cfg_attr(optimised, inline(always))]
    pub fn at_least(self, bound: impl Operand<L>) -> Self {
        Self(L::at_least(self.0, bound.beside(self).0))
    }

    /// NaN where `other` is, and otherwise `self`.
    #[cfg_attr(optimised, inline(always))]
    fn unless_nan<O: Operand<L>>(self, other: O) -> Self {
        let lanes = other.beside(self);
        if !O::UNIFORM {
            lanes.is_nan().select(lanes, self)
        } else if other.uniform().is_nan() {
            lanes
        } else {
            self
        }
    }

    /// `self * factor + term`, rounded once where the hardware can and twice elsewhere.
    #[cfg_attr(optimised, inline(always))]
    pub fn mul_add(self, factor: impl Operand<L>, term: impl Operand<L>) -> Self {
        Self(L::mul_add(self.0, factor.beside(self).0, term.beside(self).0))
    }

    /// `factor * self`, and exactly 0 where `factor` is 0, whatever `self` is.
    #[cfg_attr(optimised, inline(always))]
    pub fn scaled_by<O: Operand<L>>(self, factor: O) -> Self {
        let lanes = factor.beside(self);
        if !O::UNIFORM {
            lanes.ne(0.0).select(lanes * self, 0.0)
        } else if factor.uniform() == 0.0 {
            self.splat(0.0)
        } else {
            lanes * self
        }
    }
}

impl<L: Lanes> Mask<L> {
    /// `set` where the condition holds, and `clear` elsewhere.
    #[cfg_attr(optimised, inline(always))]
    pub fn select(self, set: impl Operand<L>, clear: impl Operand<L>) -> Real<L> {
        Real(L::select(self.0, set.under(self).0, clear.under(self).0))
    }

    /// Whether the condition may hold in some lane. While a program is recorded, it always may.
    #[cfg_attr(optimised, inline(always))]
    pub fn any(self) -> bool {
        L::any(self.0)
    }
}

macro_rules! operator {
    ($trait:ident, $name:ident) => {
        impl<L: Lanes> $trait for Real<L> {
            type Output = Self;

            #[cfg_attr(optimised, inline(always))]
            fn $name(self, other: Self) -> Self {
                Self(L::$name(self.0, other.0))
            }
        }

        impl<L: Lanes> $trait<f64> for Real<L> {
            type Output = Self;

            #[cfg_attr(optimised, inline(always))]
            fn $name(self, other: f64) -> Self {
                Self(L::$name(self.0, L::splat(self.0, other)))
            }
        }

        impl<L: Lanes> $trait<Real<L>> for f64 {
            type Output = Real<L>;

            #[cfg_attr(optimised, inline(always))]
            fn $name(self, other: Real<L>) -> Real<L> {
                Real(L::$name(L::splat(other.0, self), other.0))
            }
        }
    };
}

operator!(Add, add);
operator!(Sub, sub);
operator!(Mul, mul);
operator!(Div, div);

impl<L: Lanes> Neg for Real<L> {
    type Output = Self;

    #[cfg_attr(optimised, inline(always))]
    fn neg(self) -> Self {
        Self(L::neg(self.0))
    }
}

impl<L: Lanes> BitAnd for Mask<L> {
    type Output = Self;

    #[cfg_attr(optimised, inline(always))]
    fn bitand(self, other: Self) -> Self {
        Self(L::and(self.0, other.0))
    }
}

impl<L: Lanes> BitOr for Mask<L> {
    type Output = Self;

    #[cfg_attr(optimised, inline(always))]
    fn bitor(self, other: Self) -> Self {
        Self(L::or(self.0, other.0))
    }
}

impl<L: Lanes> Not for Mask<L> {
    type Output = Self;

    #[cfg_attr(optimised, inline(always))]
    fn not(self) -> Self {
        Self(L::not(self.0))
    }
}
