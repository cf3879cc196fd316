//! The two float types, as sets of numbers inside `f64`.

/// A float type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Precision {
    /// `f32`
    Single,
    /// `f64`
    Double,
}

impl std::fmt::Display for Precision {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(if *self == Self::Single { "f32" } else { "f64" })
    }
}

impl Precision {
    /// The nearest number of this type.
    pub fn round(self, x: f64) -> f64 {
        match self {
            Self::Single => f64::from(x as f32),
            Self::Double => x,
        }
    }

    /// The unit roundoff: half the distance from 1 to the next number.
    pub fn unit(self) -> f64 {
        match self {
            Self::Single => f64::from(f32::EPSILON) / 2.0,
            Self::Double => f64::EPSILON / 2.0,
        }
    }

    /// The largest finite number.
    pub fn largest(self) -> f64 {
        match self {
            Self::Single => f64::from(f32::MAX),
            Self::Double => f64::MAX,
        }
    }

    /// The smallest positive normal number.
    pub fn min_positive(self) -> f64 {
        match self {
            Self::Single => f64::from(f32::MIN_POSITIVE),
            Self::Double => f64::MIN_POSITIVE,
        }
    }

    /// The distance from 1 to the next number.
    pub fn epsilon(self) -> f64 {
        2.0 * self.unit()
    }

    /// The position of a number among all those of this type, with both zeros at 0.
    pub(crate) fn rank(self, x: f64) -> i128 {
        let size = match self {
            Self::Single => i128::from((x as f32).abs().to_bits()),
            Self::Double => i128::from(x.abs().to_bits()),
        };
        if x < 0.0 { -size } else { size }
    }

    pub(crate) fn at_rank(self, rank: i128) -> f64 {
        let size = match self {
            Self::Single => f64::from(f32::from_bits(rank.unsigned_abs() as u32)),
            Self::Double => f64::from_bits(rank.unsigned_abs() as u64),
        };
        if rank < 0 { -size } else { size }
    }

    /// The smallest step that leaves `x`. At 0 it is one whose square does not underflow.
    pub(crate) fn step(self, x: f64) -> f64 {
        match self {
            _ if x != 0.0 => self.at_rank(self.rank(x.abs()) + 1) - x.abs(),
            Self::Single => libm::scalbn(1.0, -50),
            Self::Double => libm::scalbn(1.0, -200),
        }
    }
}

/// Rounds to this many significant bits. Sums of such numbers are exact, and they print briefly.
pub(crate) fn shorten(x: f64, bits: i32) -> f64 {
    let (fraction, exponent) = libm::frexp(x);
    libm::scalbn(libm::scalbn(fraction, bits).round(), exponent - bits)
}
