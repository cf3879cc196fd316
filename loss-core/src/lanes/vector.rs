//! One register of the widest kind that an instruction set has.

use super::{Arithmetic, Bits, Element, Hardware, functions, one_register};
use crate::{Mask, Real};
use fearless_simd::{ExtractToken, Select, Simd, SimdBase, SimdFloat, SimdMask};

const X86: bool = cfg!(any(target_arch = "x86", target_arch = "x86_64"));
const ARM: bool = cfg!(target_arch = "aarch64");

/// A native vector of `F` under the instruction set `S`.
#[derive(Clone, Copy, Debug)]
pub struct Vector<F: Element, S: Simd>(pub F::Native<S>);

impl<F: Element, S: Simd> Vector<F, S> {
    /// Whether `min` and `max` return their second operand when it is NaN.
    const KEEPS_NAN: bool = X86 || ARM;
}

impl<F: Element, S: Simd> Arithmetic for Vector<F, S> {
    type Mask = <F::Native<S> as SimdBase<S>>::Mask;
    const SINGLE: bool = F::SINGLE;
    // On x86, the levels with FMA are those with registers of 256 bits or more.
    const FUSED: bool = ARM || X86 && size_of::<Self>() >= 32;

    functions! {
        fn splat(like: Self, value: f64) -> Self =
            Self(SimdBase::splat(like.0.token(), F::nearest(value)));
        fn add(a: Self, b: Self) -> Self = Self(a.0 + b.0);
        fn sub(a: Self, b: Self) -> Self = Self(a.0 - b.0);
        fn mul(a: Self, b: Self) -> Self = Self(a.0 * b.0);
        fn div(a: Self, b: Self) -> Self = Self(a.0 / b.0);
        fn mul_add(a: Self, b: Self, c: Self) -> Self =
            Self(if Self::FUSED { a.0.mul_add(b.0, c.0) } else { a.0 * b.0 + c.0 });
        fn neg(a: Self) -> Self = Self(-a.0);
        fn abs(a: Self) -> Self = Self(a.0.abs());
        fn sqrt(a: Self) -> Self = Self(a.0.sqrt());
        fn copysign(a: Self, sign: Self) -> Self = Self(a.0.copysign(sign.0));
        fn at_most(a: Self, bound: Self) -> Self = if Self::KEEPS_NAN {
            Self(bound.0.min(a.0))
        } else {
            Self::select(Self::less(bound, a), bound, a)
        };
        fn at_least(a: Self, bound: Self) -> Self = if Self::KEEPS_NAN {
            Self(bound.0.max(a.0))
        } else {
            Self::select(Self::less(a, bound), bound, a)
        };
        fn less(a: Self, b: Self) -> Self::Mask = a.0.simd_lt(b.0);
        fn less_or_equal(a: Self, b: Self) -> Self::Mask = a.0.simd_le(b.0);
        fn equal(a: Self, b: Self) -> Self::Mask = a.0.simd_eq(b.0);
        fn unequal(a: Self, b: Self) -> Self::Mask = a.0.simd_ne(b.0);
        fn and(a: Self::Mask, b: Self::Mask) -> Self::Mask = a & b;
        fn or(a: Self::Mask, b: Self::Mask) -> Self::Mask = a | b;
        fn not(a: Self::Mask) -> Self::Mask = !a;
        fn any(mask: Self::Mask) -> bool = mask.any_true();
        fn select(mask: Self::Mask, set: Self, clear: Self) -> Self =
            Self(mask.select(set.0, clear.0));
        fn splat_beside(mask: Self::Mask, value: f64) -> Self =
            Self(SimdBase::splat(mask.token(), F::nearest(value)));
    }

    #[cfg_attr(optimised, inline(always))]
    fn enter<R>(like: Self, work: impl FnOnce() -> R) -> R {
        like.0.token().vectorize(work)
    }
}

impl<F: Element, S: Simd> Bits for Vector<F, S> {
    const NATIVE_EXPONENTS: bool = X86 && size_of::<Self>() == 64;

    functions! {
        fn and_bits(a: Self, b: Self) -> Self =
            Self(SimdFloat::from_bits(a.0.to_bits() & b.0.to_bits()));
        fn xor_bits(a: Self, b: Self) -> Self =
            Self(SimdFloat::from_bits(a.0.to_bits() ^ b.0.to_bits()));
        fn add_bits(a: Self, b: Self) -> Self =
            Self(SimdFloat::from_bits(a.0.to_bits() + b.0.to_bits()));
        fn sub_bits(a: Self, b: Self) -> Self =
            Self(SimdFloat::from_bits(a.0.to_bits() - b.0.to_bits()));
        fn shift_left(a: Self, by: u32) -> Self = Self(SimdFloat::from_bits(a.0.to_bits() << by));
        fn shift_right(a: Self, by: u32) -> Self = Self(SimdFloat::from_bits(a.0.to_bits() >> by));
    }

    #[cfg_attr(optimised, inline(always))]
    fn patch(mask: Self::Mask, mut rest: Self, a: Self, b: Self, f: fn(f64, f64) -> f64) -> Self {
        patch_lanes(mask.to_bitmask(), rest.0.as_mut_slice(), a.0.as_slice(), b.0.as_slice(), f);
        rest
    }

    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    #[cfg_attr(optimised, inline(always))]
    fn native_scale(a: Self, n: Self) -> Option<Self> {
        if Self::NATIVE_EXPONENTS { super::avx512::scale(a, n) } else { None }
    }

    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    #[cfg_attr(optimised, inline(always))]
    fn native_bound(a: Self, bound: Self) -> Option<Self> {
        if Self::NATIVE_EXPONENTS { super::avx512::bound(a, bound) } else { None }
    }

    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    #[cfg_attr(optimised, inline(always))]
    fn native_lookup(table: &[f64; 16], index: Self) -> Option<Self> {
        if Self::NATIVE_EXPONENTS { super::avx512::lookup(table, index) } else { None }
    }

    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    #[cfg_attr(optimised, inline(always))]
    fn native_decompose(a: Self) -> Option<(Self, Self)> {
        if Self::NATIVE_EXPONENTS { super::avx512::decompose(a) } else { None }
    }
}

#[cold]
#[inline(never)]
fn patch_lanes<F: Element>(mask: u64, rest: &mut [F], a: &[F], b: &[F], f: fn(f64, f64) -> f64) {
    for (i, lane) in rest.iter_mut().enumerate() {
        *lane = F::patch(F::mask_from((), mask >> i).0, *lane, a[i], b[i], f);
    }
}

impl<F: Element, S: Simd> Hardware for Vector<F, S> {
    type Element = F;
    type Token = S;
    type Wide = F::WideVector<S>;
    const LEN: usize = <F::Native<S> as SimdBase<S>>::LEN;

    one_register!();

    #[cfg_attr(optimised, inline(always))]
    fn within<R>(token: S, work: impl FnOnce() -> R) -> R {
        token.vectorize(work)
    }

    functions! {
        fn token(a: Real<Self>) -> S = a.0.0.token();
        fn fill(token: S, value: F) -> Real<Self> = Real(Self(SimdBase::splat(token, value)));
        fn from_fn(token: S, lane: impl FnMut(usize) -> F) -> Real<Self> =
            Real(Self(SimdBase::from_fn(token, lane)));
        fn load(token: S, from: &[F]) -> Real<Self> =
            Real(Self(SimdBase::from_slice(token, &from[..Self::LEN])));
        fn store(a: Real<Self>, to: &mut [F]) -> () = a.0.0.store_slice(&mut to[..Self::LEN]);
        fn lane(a: Real<Self>, index: usize) -> F = a.0.0[index];
        fn reduce_sum(a: Real<Self>) -> F = a.0.0.reduce_sum();
        fn reduce_max(a: Real<Self>) -> F = a.0.0.reduce_max();
        fn widen(a: Real<Self>) -> Real<Self::Wide> = Real(F::widen_vector(a.0));
        fn narrow(a: Real<Self::Wide>) -> Real<Self> = Real(F::narrow_vector(a.0));
        fn bitmask(mask: Mask<Self>) -> u64 = mask.0.to_bitmask();
        fn mask_from(token: S, bits: u64) -> Mask<Self> =
            Mask(SimdMask::from_bitmask(token, bits & ((1 << Self::LEN) - 1)));
    }

    #[cfg_attr(optimised, inline(always))]
    fn load_partial(token: S, from: &[F], padding: F) -> Real<Self> {
        let len = from.len().min(Self::LEN);
        let mut lanes = Self::fill(token, padding);
        lanes.0.0.as_mut_slice()[..len].copy_from_slice(&from[..len]);
        lanes
    }

    #[cfg_attr(optimised, inline(always))]
    fn store_partial(a: Real<Self>, to: &mut [F]) {
        let len = to.len().min(Self::LEN);
        to[..len].copy_from_slice(&a.0.0.as_slice()[..len]);
    }

    #[cfg_attr(optimised, inline(always))]
    fn interleave(a: Real<Self>, b: Real<Self>) -> (Real<Self>, Real<Self>) {
        let (low, high) = a.0.0.interleave(b.0.0);
        (Real(Self(low)), Real(Self(high)))
    }

    #[cfg_attr(optimised, inline(always))]
    fn deinterleave(a: Real<Self>, b: Real<Self>) -> (Real<Self>, Real<Self>) {
        let (even, odd) = a.0.0.deinterleave(b.0.0);
        (Real(Self(even)), Real(Self(odd)))
    }
}
