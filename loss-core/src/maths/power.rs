//! Powers and `hypot`.

use super::coefficients::{LN_2, POWER};
use super::exp::{OCTAVES, exp_of_sum, exp2_of_product};
use super::format::{Format, by_type, product_error};
use super::ln::{self, decompose};
use super::rarely;
use crate::lanes::Bits;
use crate::{Lanes, Mask, Operand, Real};

impl<L: Lanes> Real<L> {
    /// An integer power.
    #[cfg_attr(optimised, inline(always))]
    pub fn powi(self, n: i32) -> Self {
        if let Some(power) = self.small_power(n) {
            return power;
        }
        // An f32 cannot hold every exponent: the lowest bits of a long one go apart.
        let rest = if L::SINGLE && n.unsigned_abs() > 1 << 24 { n % 128 } else { 0 };
        let size = self.abs();
        let mut power = size.powf(self.splat(f64::from(n - rest)));
        if rest != 0 {
            power = power
                * rarely(
                    size,
                    #[cfg_attr(optimised, inline(always))]
                    move || size.powf(size.splat(f64::from(rest))),
                );
        }
        if n % 2 == 0 { power } else { power.copysign(self) }
    }

    /// The powers that take at most four roundings, in an order in which no step overflows early.
    #[cfg_attr(optimised, inline(always))]
    fn small_power(self, n: i32) -> Option<Self> {
        let x = self;
        Some(match n {
            -4 => 1.0 / (x * x) / (x * x),
            -3 => 1.0 / x / (x * x),
            -2 => 1.0 / x / x,
            -1 => 1.0 / x,
            0 => x.splat(1.0),
            1 => x,
            2 => x * x,
            3 => x * x * x,
            4 => (x * x) * (x * x),
            5 => (x * x) * (x * x) * x,
            _ => return None,
        })
    }

    /// A real power, with the special cases of C's `pow`.
    ///
    /// An `f64` exponent that is a small multiple of 1/2 takes only products and a square root,
    /// and any other up to 2 in size takes a shorter way too.
    #[cfg_attr(optimised, inline(always))]
    pub fn powf<O: Operand<L>>(self, exponent: O) -> Self {
        if O::UNIFORM
            && let Some(power) = self.cheap_power(exponent.uniform())
        {
            return power;
        }
        let y = exponent.beside(self).0;
        if O::UNIFORM && is_modest::<L>(exponent.uniform()) {
            return Self(L::powf_modest(self.0, y));
        }
        Self(L::powf(self.0, y))
    }

    #[cfg_attr(optimised, inline(always))]
    fn cheap_power(self, y: f64) -> Option<Self> {
        let halves = (2.0 * y) as i32;
        if f64::from(halves) != 2.0 * y {
            return None;
        }
        if halves % 2 == 0 {
            return self.small_power(halves / 2);
        }
        if !(-3..=5).contains(&halves) {
            return None;
        }
        // Unlike a square root, such a power takes -0 for 0 and -∞ for ∞.
        let x = self.eq(f64::NEG_INFINITY).select(f64::INFINITY, self + 0.0);
        let root = x.sqrt();
        Some(match halves {
            -3 => 1.0 / root / x,
            -1 => 1.0 / root,
            1 => root,
            3 => x * root,
            _ => x * root * x,
        })
    }

    /// xⁿ, given `above` = xⁿ⁺¹: one division wherever that is accurate.
    #[cfg_attr(optimised, inline(always))]
    pub fn powf_below<O: Operand<L>>(self, n: O, above: Self) -> Self {
        if O::UNIFORM
            && let Some(power) = self.cheap_power(n.uniform())
        {
            return power;
        }
        let n = n.beside(self);
        if !L::BRANCHES {
            return self.powf(n);
        }
        // `above` is also normal at a base of 0 or ∞ when n is -1, where the quotient is right.
        let size = above.abs();
        let lost = !(size.ge(L::LEAST_NORMAL) & size.lt(f64::INFINITY));
        let quotient = above / self;
        if !lost.any() {
            return quotient;
        }
        lost.select(
            rarely(
                self,
                #[cfg_attr(optimised, inline(always))]
                move || self.powf(n),
            ),
            quotient,
        )
    }

    /// √(x² + y²), without early overflow or underflow. It is ∞ if either is, as in C.
    #[cfg_attr(optimised, inline(always))]
    pub fn hypot(self, other: impl Operand<L>) -> Self {
        let (x, y) = (self, other.beside(self));
        let squares = x.mul_add(x, y * y);
        let (large, finite) = (squares.ge(L::LEAST_NORMAL * L::WHOLE), squares.lt(f64::INFINITY));
        if !(!(large & finite)).any() {
            return squares.sqrt();
        }
        // 2⁹⁰ and 2⁶⁰⁰ bring the squares of the least and of the greatest float into range.
        let up =
            by_type::<L>(f64::from_bits((1023 + 90) << 52), f64::from_bits((1023 + 600) << 52));
        let scale = large.select(finite.select(1.0, 1.0 / up), up);
        let unscale = large.select(finite.select(1.0, up), 1.0 / up);
        let infinite = x.abs().eq(f64::INFINITY) | y.abs().eq(f64::INFINITY);
        let (x, y) = (x * scale, y * scale);
        infinite.select(f64::INFINITY, x.mul_add(x, y * y).sqrt() * unscale)
    }
}

/// Whether an exponent, as `L` rounds it, has a size from 1e-6 to 2 and is no multiple of 1/2.
#[cfg_attr(optimised, inline(always))]
pub fn is_modest<L: Lanes>(y: f64) -> bool {
    let size = Operand::<L>::uniform(y).abs();
    (1e-6..2.0).contains(&size) & (size != 0.5) & (size != 1.0) & (size != 1.5)
}

/// e and t with xʸ = 2^(y·e)·exp(t), for a modest y. That takes half the steps of [`powf`]: the
/// logarithm of the mantissa is so small that its product with y needs no second float.
#[cfg_attr(optimised, inline(always))]
pub fn start_modest<L: Bits>(x: Real<L>, y: Real<L>) -> [Real<L>; 2] {
    let (mantissa, exponent) = decompose(x.eq(f64::NEG_INFINITY).select(f64::INFINITY, x));
    let (a, b) = (OCTAVES.get::<L>(0) / y, OCTAVES.get::<L>(1) / y);
    [exponent.at_least(a.at_most(b)).at_most(a.at_least(b)), y * ln::of_mantissa(mantissa)]
}

#[cfg_attr(optimised, inline(always))]
pub fn finish_modest<L: Bits>([exponent, t]: [Real<L>; 2], y: Real<L>) -> Real<L> {
    exp2_of_product(y, exponent, t)
}

/// exp(y·ln(x)), with the logarithm and the product carried in two floats each.
#[cfg_attr(optimised, inline(always))]
pub fn powf<L: Bits>(x: Real<L>, y: Real<L>) -> Real<L> {
    let (mantissa, exponent) = decompose(x.abs());
    let f = mantissa - 1.0;
    let s = f / (mantissa + 1.0);
    let (twice, z) = (s + s, s * s);
    // What the rounding of s left of f, which adds residue / (1 + s) to 2·atanh(s).
    let residue = if L::FUSED {
        (-s).mul_add(f, f - twice)
    } else {
        (f - twice) - s * f - product_error(s, f, s * f)
    };
    let small = exponent.mul_add(LN_2.get::<L>(1), residue.mul_add(z - s, residue));
    let octaves = exponent * LN_2.get::<L>(0);
    let ln_high = octaves + twice;
    let ln_low = (s * z).mul_add(POWER.at(z), (octaves - ln_high) + twice + small);

    let high = y * ln_high;
    let limit = by_type::<L>(110.0, 770.0);
    let low = high.abs().gt(limit).select(0.0, y.mul_add(ln_low, product_error(y, ln_high, high)));
    let clamped = high.at_least(-limit).at_most(by_type::<L>(100.0, 730.0));
    let power = exp_of_sum::<L, true>(clamped, low);

    // The error grows with `low`, which is under 1/4 for |y| up to 40.
    if !(!low.abs().le(0.25) | is_negative(x)).any() {
        return power;
    }
    // Negative bases and NaN are common in a branch that is not taken, so they stay in vectors.
    let (power, hard) = (with_special_cases(x, y, power), low.abs().gt(0.25));
    if hard.any() { Real(L::patch(hard.0, power.0, x.0, y.0, libm::pow)) } else { power }
}

/// C's `pow(x, y)`, given exp(y·ln|x|).
#[cfg_attr(optimised, inline(always))]
pub fn with_special_cases<L: Lanes>(x: Real<L>, y: Real<L>, power: Real<L>) -> Real<L> {
    let one = y.eq(0.0) | x.eq(1.0) | x.eq(-1.0) & !y.is_nan();
    let power = one.select(1.0, power);
    let whole = is_whole(y.abs());
    let odd = whole & !is_whole(0.5 * y.abs());
    let undefined = x.lt(0.0) & x.gt(f64::NEG_INFINITY) & !whole;
    undefined.select(f64::NAN, odd.select(power.copysign(x), power))
}

#[cfg_attr(optimised, inline(always))]
fn is_whole<L: Lanes>(size: Real<L>) -> Mask<L> {
    size.ge(L::WHOLE) | (size + L::WHOLE - L::WHOLE).eq(size)
}

/// Also at -0.
#[cfg_attr(optimised, inline(always))]
fn is_negative<L: Lanes>(x: Real<L>) -> Mask<L> {
    x.splat(1.0).copysign(x).lt(0.0)
}
