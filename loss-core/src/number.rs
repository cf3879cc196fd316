//! The types of the numbers in a batch.

use crate::driver::{self, Request};
use crate::kernel::Kernel;
use crate::{Element, Error, Loss, Order};
use std::ops::Neg;

/// A type that data and weights may have: a primitive number or `bool`, and with the `half`
/// feature `f16` or `bf16`. This trait is sealed.
pub trait Number: Stored {
    /// The nearest float. `true` is 1.
    #[inline(always)]
    fn to_float<F: Float>(self) -> F {
        F::convert(self)
    }

    /// The same number as a float, or NaN if the float cannot hold it.
    #[inline(always)]
    fn to_index<F: Float>(self) -> F {
        let float = F::convert(self);
        if F::exact(float) == self.as_double() { float } else { F::nearest(f64::NAN) }
    }
}

/// The type of a prediction, in which the loss is computed: `f32` or `f64`. This trait is sealed.
pub trait Float: Number + Computed + Neg<Output = Self> {}

/// How the elements of a column are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Primitive {
    Bool,
    U8,
    U16,
    U32,
    U64,
    U128,
    I8,
    I16,
    I32,
    I64,
    I128,
    #[cfg(feature = "half")]
    F16,
    #[cfg(feature = "half")]
    Bf16,
    F32,
    F64,
}

impl Primitive {
    const fn unsigned(bits: u32) -> Self {
        [Self::U8, Self::U16, Self::U32, Self::U64, Self::U128][bits.ilog2() as usize - 3]
    }

    const fn signed(bits: u32) -> Self {
        [Self::I8, Self::I16, Self::I32, Self::I64, Self::I128][bits.ilog2() as usize - 3]
    }

    /// Whether an `f32` holds every value of this type.
    #[inline]
    pub(crate) fn fits_single(self) -> bool {
        use Primitive::{F64, I32, I64, I128, U32, U64, U128};
        !matches!(self, U32 | U64 | U128 | I32 | I64 | I128 | F64)
    }

    /// A value of this type, written as its owner would write it.
    pub(crate) fn show(self, value: f64) -> String {
        match self {
            Self::Bool => (value != 0.0).to_string(),
            Self::F64 => format!("{value:?}"),
            _ if self != Self::F32 && value.fract() == 0.0 => value.to_string(),
            _ => format!("{:?}", value as f32),
        }
    }
}

/// The part of [`Number`] that other crates cannot name.
pub trait Stored: Copy + Send + Sync + 'static {
    const PRIMITIVE: Primitive;
    fn as_single(self) -> f32;
    fn as_double(self) -> f64;
}

macro_rules! numbers {
    ($($type:ty => $primitive:expr, |$it:ident| $number:expr;)*) => {$(
        impl Number for $type {}

        impl Stored for $type {
            const PRIMITIVE: Primitive = $primitive;

            #[inline(always)]
            fn as_single(self) -> f32 {
                let $it = self;
                $number as f32
            }

            #[inline(always)]
            fn as_double(self) -> f64 {
                let $it = self;
                $number as f64
            }
        }
    )*};
    ($sign:ident: $($type:ty)*) => {
        numbers! { $($type => Primitive::$sign(<$type>::BITS), |integer| integer;)* }
    };
}

numbers!(unsigned: u8 u16 u32 u64 u128 usize);
numbers!(signed: i8 i16 i32 i64 i128 isize);
numbers! {
    bool => Primitive::Bool, |flag| u8::from(flag);
    f32 => Primitive::F32, |float| float;
    f64 => Primitive::F64, |float| float;
}
#[cfg(feature = "half")]
numbers! {
    half::f16 => Primitive::F16, |float| float.to_f32();
    half::bf16 => Primitive::Bf16, |float| float.to_f32();
}

/// The part of [`Float`] that other crates cannot name.
///
/// `drive` is not generic, so the driver is compiled once, here, and not in each user's crate.
pub trait Computed: Element {
    const SMALLEST_NORMAL: f64;
    const LARGEST: f64;
    /// From here up, every float is an integer.
    const INTEGRAL: f64;

    fn convert(number: impl Stored) -> Self;
    fn drive(kernel: &dyn Kernel<Self>, request: Request<'_, '_, Self>) -> Result<Self, Error>;
    fn with_kernel(
        loss: &dyn Loss,
        order: Order,
        then: &mut dyn FnMut(&dyn Kernel<Self>),
    ) -> Result<(), Error>;
}

macro_rules! floats {
    ($($float:ident, $convert:ident, $with_kernel:ident;)*) => {$(
        impl Float for $float {}

        impl Computed for $float {
            const SMALLEST_NORMAL: f64 = $float::MIN_POSITIVE as f64;
            const LARGEST: f64 = $float::MAX as f64;
            const INTEGRAL: f64 = 1.0 / $float::EPSILON as f64;

            #[inline(always)]
            fn convert(number: impl Stored) -> Self {
                number.$convert()
            }

            #[inline(never)]
            fn drive(
                kernel: &dyn Kernel<Self>,
                request: Request<'_, '_, Self>,
            ) -> Result<Self, Error> {
                driver::drive(kernel, request)
            }

            #[inline]
            fn with_kernel(
                loss: &dyn Loss,
                order: Order,
                then: &mut dyn FnMut(&dyn Kernel<Self>),
            ) -> Result<(), Error> {
                loss.$with_kernel(order, then)
            }
        }
    )*};
}

floats! {
    f32, as_single, with_single_kernel;
    f64, as_double, with_double_kernel;
}
