//! `f32` and `f64` as one lane.

use super::{Arithmetic, Bits, Hardware, Pair, Vector, functions, one_register};
use crate::{Mask, Real};
use fearless_simd::{Simd, SimdFloatElement, SimdNarrow, SimdWiden};

/// The float in a lane: `f32` or `f64`.
pub trait Element: SimdFloatElement + Hardware<Element = Self, Token = (), Wide = f64> {
    /// As many lanes of `f64` as a vector of this float has.
    type WideVector<S: Simd>: Hardware<Element = f64, Token = S>;

    /// The nearest float.
    fn nearest(value: f64) -> Self;
    /// The same number.
    fn exact(value: Self) -> f64;
    /// [`Hardware::widen`] for a vector.
    fn widen_vector<S: Simd>(a: Vector<Self, S>) -> Self::WideVector<S>;
    /// [`Hardware::narrow`] for a vector.
    fn narrow_vector<S: Simd>(a: Self::WideVector<S>) -> Vector<Self, S>;
}

impl Element for f32 {
    type WideVector<S: Simd> = Pair<Vector<f64, S>>;

    #[cfg_attr(optimised, inline(always))]
    fn nearest(value: f64) -> f32 {
        value as f32
    }

    #[cfg_attr(optimised, inline(always))]
    fn exact(value: f32) -> f64 {
        value.into()
    }

    #[cfg_attr(optimised, inline(always))]
    fn widen_vector<S: Simd>(a: Vector<f32, S>) -> Self::WideVector<S> {
        let (low, high) = a.0.widen();
        Pair(Vector(low), Vector(high))
    }

    #[cfg_attr(optimised, inline(always))]
    fn narrow_vector<S: Simd>(a: Self::WideVector<S>) -> Vector<f32, S> {
        Vector(a.0.0.narrow(a.1.0))
    }
}

impl Element for f64 {
    type WideVector<S: Simd> = Vector<f64, S>;

    #[cfg_attr(optimised, inline(always))]
    fn nearest(value: f64) -> f64 {
        value
    }

    #[cfg_attr(optimised, inline(always))]
    fn exact(value: f64) -> f64 {
        value
    }

    #[cfg_attr(optimised, inline(always))]
    fn widen_vector<S: Simd>(a: Vector<f64, S>) -> Vector<f64, S> {
        a
    }

    #[cfg_attr(optimised, inline(always))]
    fn narrow_vector<S: Simd>(a: Vector<f64, S>) -> Vector<f64, S> {
        a
    }
}

macro_rules! one_lane {
    ($float:ident) => {
        impl Arithmetic for $float {
            type Mask = bool;
            const SINGLE: bool = size_of::<$float>() == 4;
            // Elsewhere the standard `mul_add` is a call into the C library.
            const FUSED: bool = cfg!(any(target_feature = "fma", target_arch = "aarch64"));

            functions! {
                fn splat(_like: Self, value: f64) -> Self = Self::nearest(value);
                fn add(a: Self, b: Self) -> Self = a + b;
                fn sub(a: Self, b: Self) -> Self = a - b;
                fn mul(a: Self, b: Self) -> Self = a * b;
                fn div(a: Self, b: Self) -> Self = a / b;
                fn mul_add(a: Self, b: Self, c: Self) -> Self =
                    if Self::FUSED { a.mul_add(b, c) } else { a * b + c };
                fn neg(a: Self) -> Self = -a;
                fn abs(a: Self) -> Self = a.abs();
                fn sqrt(a: Self) -> Self = a.sqrt();
                fn copysign(a: Self, sign: Self) -> Self = a.copysign(sign);
                fn at_most(a: Self, bound: Self) -> Self = if bound < a { bound } else { a };
                fn at_least(a: Self, bound: Self) -> Self = if bound > a { bound } else { a };
                fn less(a: Self, b: Self) -> bool = a < b;
                fn less_or_equal(a: Self, b: Self) -> bool = a <= b;
                fn equal(a: Self, b: Self) -> bool = a == b;
                fn unequal(a: Self, b: Self) -> bool = a != b;
                fn and(a: bool, b: bool) -> bool = a & b;
                fn or(a: bool, b: bool) -> bool = a | b;
                fn not(a: bool) -> bool = !a;
                fn any(mask: bool) -> bool = mask;
                fn select(mask: bool, set: Self, clear: Self) -> Self =
                    if mask { set } else { clear };
                fn splat_beside(_mask: bool, value: f64) -> Self = Self::nearest(value);
            }
        }

        impl Bits for $float {
            functions! {
                fn and_bits(a: Self, b: Self) -> Self = Self::from_bits(a.to_bits() & b.to_bits());
                fn xor_bits(a: Self, b: Self) -> Self = Self::from_bits(a.to_bits() ^ b.to_bits());
                fn add_bits(a: Self, b: Self) -> Self =
                    Self::from_bits(a.to_bits().wrapping_add(b.to_bits()));
                fn sub_bits(a: Self, b: Self) -> Self =
                    Self::from_bits(a.to_bits().wrapping_sub(b.to_bits()));
                fn shift_left(a: Self, by: u32) -> Self = Self::from_bits(a.to_bits() << by);
                fn shift_right(a: Self, by: u32) -> Self = Self::from_bits(a.to_bits() >> by);
                fn patch(mask: bool, rest: Self, a: Self, b: Self, f: fn(f64, f64) -> f64) -> Self =
                    if mask { Self::nearest(f(Self::exact(a), Self::exact(b))) } else { rest };
            }
        }

        impl Hardware for $float {
            type Element = Self;
            type Token = ();
            type Wide = f64;
            const LEN: usize = 1;

            one_register!();

            #[cfg_attr(optimised, inline(always))]
            fn within<R>(_token: (), work: impl FnOnce() -> R) -> R {
                work()
            }

            functions! {
                fn token(_a: Real<Self>) -> () = ();
                fn fill(_token: (), value: Self) -> Real<Self> = Real(value);
                fn load(_token: (), from: &[Self]) -> Real<Self> = Real(from[0]);
                fn load_partial(_token: (), from: &[Self], padding: Self) -> Real<Self> =
                    Real(*from.first().unwrap_or(&padding));
                fn store(a: Real<Self>, to: &mut [Self]) -> () = to[0] = a.0;
                fn store_partial(a: Real<Self>, to: &mut [Self]) -> () =
                    if let Some(first) = to.first_mut() { *first = a.0 };
                fn lane(a: Real<Self>, _index: usize) -> Self = a.0;
                fn interleave(a: Real<Self>, b: Real<Self>) -> (Real<Self>, Real<Self>) = (a, b);
                fn deinterleave(a: Real<Self>, b: Real<Self>) -> (Real<Self>, Real<Self>) = (a, b);
                fn reduce_sum(a: Real<Self>) -> Self = a.0;
                fn reduce_max(a: Real<Self>) -> Self = a.0;
                fn widen(a: Real<Self>) -> Real<f64> = Real(Self::exact(a.0));
                fn narrow(a: Real<f64>) -> Real<Self> = Real(Self::nearest(a.0));
                fn bitmask(mask: Mask<Self>) -> u64 = mask.0.into();
                fn mask_from(_token: (), bits: u64) -> Mask<Self> = Mask(bits & 1 == 1);
            }

            #[cfg_attr(optimised, inline(always))]
            fn from_fn(_token: (), mut lane: impl FnMut(usize) -> Self) -> Real<Self> {
                Real(lane(0))
            }
        }
    };
}

one_lane!(f32);
one_lane!(f64);
