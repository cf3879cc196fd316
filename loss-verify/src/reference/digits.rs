//! Rounded numbers of any precision: `f64` digits where they suffice, else dashu-float.

use std::ops::{Add, Div, Mul, Neg, Sub};

use dashu_float::round::mode::HalfEven;
use dashu_float::{Context, FBig};

use super::wide::Wide;

pub(super) type Long = FBig<HalfEven>;

/// The precision of [`Digits::Short`].
pub(super) const SHORT_BITS: usize = 53;

/// A finite number. An operation rounds once, to the larger precision of its operands.
#[derive(Clone, Debug)]
pub(super) enum Digits {
    Short(Wide),
    Long(Long),
}

impl Digits {
    /// A finite `f64`, exactly.
    pub fn new(x: f64, bits: usize) -> Self {
        let short = Self::Short(Wide::new(x));
        if bits == SHORT_BITS { short } else { short.with_bits(bits) }
    }

    /// A finite `f64` at this number's precision.
    pub fn like(&self, x: f64) -> Self {
        Self::new(x, self.bits())
    }

    pub fn pi(bits: usize) -> Self {
        match bits {
            SHORT_BITS => Self::new(std::f64::consts::PI, bits),
            _ => Self::Long(Long::pi(bits)),
        }
    }

    pub fn bits(&self) -> usize {
        match self {
            Self::Short(_) => SHORT_BITS,
            Self::Long(x) => x.precision(),
        }
    }

    /// The number at a precision above [`SHORT_BITS`].
    pub fn with_bits(&self, bits: usize) -> Self {
        Self::Long(self.long().with_precision(bits).value())
    }

    fn long(&self) -> Long {
        match self {
            Self::Long(x) => x.clone(),
            Self::Short(x) => {
                let (mantissa, exponent) = x.parts();
                let exact = Long::try_from(mantissa).expect("a wide number is finite");
                Long::from_repr((exact << exponent as isize).into_repr(), Context::new(SHORT_BITS))
            }
        }
    }

    /// The number to 53 bits.
    pub fn wide(&self) -> Wide {
        match self {
            Self::Short(x) => *x,
            Self::Long(x) => {
                let (significand, exponent) = (x.repr().significand(), x.repr().exponent());
                let (_, words) = significand.as_sign_words();
                let dropped =
                    words.len().saturating_sub(4) * 8 * words.first().map_or(0, size_of_val);
                Wide::scaled(
                    (significand >> dropped).to_f64().value(),
                    exponent as i64 + dropped as i64,
                )
            }
        }
    }

    pub fn is_zero(&self) -> bool {
        match self {
            Self::Short(x) => x.is_zero(),
            Self::Long(x) => x.repr().significand().is_zero(),
        }
    }

    /// The largest relative error of one rounding.
    pub fn roundoff(&self) -> Wide {
        match self {
            Self::Short(_) => Wide::new(f64::EPSILON / 2.0),
            Self::Long(x) => Wide::scaled(1.0, -(x.precision() as i64)),
        }
    }
}

macro_rules! operators {
    ($($name:ident $method:ident,)*) => {$(
        impl $name for &Digits {
            type Output = Digits;

            fn $method(self, other: Self) -> Digits {
                match (self, other) {
                    (Digits::Short(a), Digits::Short(b)) => Digits::Short($name::$method(*a, *b)),
                    (Digits::Long(a), Digits::Long(b)) => Digits::Long($name::$method(a, b)),
                    (a, b) => Digits::Long($name::$method(a.long(), b.long())),
                }
            }
        }

        impl $name<&Digits> for Digits {
            type Output = Digits;

            fn $method(self, other: &Digits) -> Digits {
                $name::$method(&self, other)
            }
        }

        impl $name<f64> for &Digits {
            type Output = Digits;

            fn $method(self, other: f64) -> Digits {
                $name::$method(self, &self.like(other))
            }
        }

        impl $name<f64> for Digits {
            type Output = Digits;

            fn $method(self, other: f64) -> Digits {
                $name::$method(&self, other)
            }
        }
    )*};
}

operators! {
    Add add,
    Sub sub,
    Mul mul,
    Div div,
}

impl Neg for &Digits {
    type Output = Digits;

    fn neg(self) -> Digits {
        match self {
            Digits::Short(x) => Digits::Short(-*x),
            Digits::Long(x) => Digits::Long(-x),
        }
    }
}
