//! An `f64` with an exponent wide enough for `exp(1e9)`.

use std::cmp::Ordering;
use std::f64::consts::LN_2;
use std::ops::{Add, Div, Mul, Neg, Sub};

const BLOCK_BITS: i64 = 512;
const BLOCK: f64 = f64::from_bits((1023 + 512) << 52);
const HIGH: f64 = f64::from_bits((1023 + 256) << 52);
const LOW: f64 = 1.0 / HIGH;

/// ln 2 - `LN_2`.
const LN_2_REST: f64 = 2.319_046_813_846_299_6e-17;

/// The largest binary exponent in use. It leaves room below what dashu-float can hold.
pub(super) const MAX_EXPONENT: f64 = (isize::MAX >> 12) as f64;

/// The finite number `mantissa · 2^(512·blocks)`. Each operation rounds once, as `f64` does.
///
/// The mantissa is 0 or within `2^±256`, so that ordinary numbers never need scaling.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Wide {
    mantissa: f64,
    blocks: i64,
}

impl Wide {
    pub const ZERO: Self = Self { mantissa: 0.0, blocks: 0 };
    pub const ONE: Self = Self { mantissa: 1.0, blocks: 0 };

    #[inline(always)]
    pub fn new(x: f64) -> Self {
        Self::normal(x, 0)
    }

    #[inline(always)]
    #[expect(clippy::manual_range_contains, reason = "unoptimised, `contains` is several calls")]
    fn normal(mantissa: f64, blocks: i64) -> Self {
        let size = if mantissa < 0.0 { -mantissa } else { mantissa };
        if size >= HIGH || size < LOW {
            Self::rescaled(mantissa, blocks)
        } else {
            Self { mantissa, blocks }
        }
    }

    fn rescaled(mantissa: f64, blocks: i64) -> Self {
        if mantissa == 0.0 {
            return Self::ZERO;
        }
        // Error bounds may be raised to powers without limit: they saturate.
        let blocks = blocks.clamp(-(1 << 48), 1 << 48);
        if mantissa.abs() < LOW {
            Self::normal(mantissa * BLOCK, blocks - 1)
        } else {
            Self::normal(mantissa.clamp(f64::MIN, f64::MAX) / BLOCK, blocks + 1)
        }
    }

    /// `x · 2^exponent`
    pub fn scaled(x: f64, exponent: i64) -> Self {
        let rest = libm::scalbn(1.0, exponent.rem_euclid(BLOCK_BITS) as i32);
        Self::new(x) * Self::normal(rest, exponent.div_euclid(BLOCK_BITS))
    }

    /// `(x, exponent)` as [`Self::scaled`] takes them.
    pub fn parts(self) -> (f64, i64) {
        (self.mantissa, self.blocks * BLOCK_BITS)
    }

    /// The nearest `f64`, which may be 0 or infinite.
    pub fn to_f64(self) -> f64 {
        match self.blocks {
            0 => self.mantissa,
            blocks => libm::scalbn(self.mantissa, (blocks.clamp(-4, 4) * BLOCK_BITS) as i32),
        }
    }

    #[inline(always)]
    pub fn is_zero(self) -> bool {
        self.mantissa == 0.0
    }

    /// Whether the exponent is beyond [`MAX_EXPONENT`] in either direction.
    #[inline(always)]
    pub fn is_extreme(self) -> bool {
        self.blocks != 0 && self.blocks.abs() as f64 * BLOCK_BITS as f64 > MAX_EXPONENT
    }

    #[inline(always)]
    pub fn abs(self) -> Self {
        if self.mantissa < 0.0 { -self } else { self }
    }

    pub fn max(self, other: Self) -> Self {
        if self < other { other } else { self }
    }

    pub fn sqrt(self) -> Self {
        let odd = if self.blocks % 2 == 0 { 1.0 } else { BLOCK };
        Self::normal((self.mantissa * odd).sqrt(), self.blocks.div_euclid(2))
    }

    /// The logarithm of a positive number.
    pub fn ln(self) -> f64 {
        libm::log(self.mantissa) + (self.blocks * BLOCK_BITS) as f64 * LN_2
    }

    /// The exponential, which saturates where it would be extreme.
    pub fn exp(self) -> Self {
        let x = self.to_f64().clamp(-MAX_EXPONENT, MAX_EXPONENT);
        if x.abs() < 700.0 {
            return Self::new(libm::exp(x));
        }
        let exponent = (x / LN_2).round();
        let rest = (-exponent).mul_add(LN_2, x) - exponent * LN_2_REST;
        Self::scaled(libm::exp(rest), exponent as i64)
    }
}

impl Neg for Wide {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self { mantissa: -self.mantissa, blocks: self.blocks }
    }
}

impl Add for Wide {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        if other.is_zero() {
            return self;
        }
        if self.is_zero() {
            return other;
        }
        match self.blocks - other.blocks {
            0 => Self::normal(self.mantissa + other.mantissa, self.blocks),
            1 => Self::normal(self.mantissa + other.mantissa / BLOCK, self.blocks),
            -1 => Self::normal(self.mantissa / BLOCK + other.mantissa, other.blocks),
            2.. => self,
            _ => other,
        }
    }
}

impl Sub for Wide {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl Mul for Wide {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        if self.is_zero() || other.is_zero() {
            return Self::ZERO;
        }
        Self::normal(self.mantissa * other.mantissa, self.blocks + other.blocks)
    }
}

impl Mul<f64> for Wide {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: f64) -> Self {
        self * Self::new(other)
    }
}

impl Div for Wide {
    type Output = Self;

    /// Only bounds are ever divided by 0, and they saturate.
    fn div(self, other: Self) -> Self {
        if other.is_zero() {
            return self * Self::scaled(1.0, 1 << 56);
        }
        Self::normal(self.mantissa / other.mantissa, self.blocks - other.blocks)
    }
}

impl PartialOrd for Wide {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        let difference = if self.blocks == other.blocks {
            self.mantissa - other.mantissa
        } else {
            (*self - *other).mantissa
        };
        Some(if difference < 0.0 {
            Ordering::Less
        } else if difference > 0.0 {
            Ordering::Greater
        } else {
            Ordering::Equal
        })
    }
}
