//! AVX-512's instructions on exponents. They cover subnormals, zeros and infinities, which the
//! portable code spends several instructions and a branch on.

#[cfg(target_arch = "x86")]
use std::arch::x86::*;
#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;

use super::{Element, Vector};
use fearless_simd::{Bytes, ExtractToken, Simd, SimdBase, SimdInto, kernel, u8x64, x86::Avx512};

/// NaN below 0, and a positive mantissa at -0.
const SIGN: i32 = _MM_MANT_SIGN_NAN | _MM_MANT_SIGN_ZERO;

/// Of two numbers, the smaller size with the sign of the first.
const SMALLER_SIZE: i32 = 0b0010;

/// A function of two vectors that is one instruction.
macro_rules! binary {
    ($name:ident, $on_registers:ident, $single:expr, $double:expr) => {
        kernel!(
            #[cfg_attr(optimised, inline(always))]
            fn $on_registers<const SINGLE: bool>(
                _token: Avx512,
                a: __m512i,
                b: __m512i,
            ) -> __m512i {
                if SINGLE {
                    _mm512_castps_si512($single(_mm512_castsi512_ps(a), _mm512_castsi512_ps(b)))
                } else {
                    _mm512_castpd_si512($double(_mm512_castsi512_pd(a), _mm512_castsi512_pd(b)))
                }
            }
        );

        #[cfg_attr(optimised, inline(always))]
        pub fn $name<F: Element, S: Simd>(
            a: Vector<F, S>,
            b: Vector<F, S>,
        ) -> Option<Vector<F, S>> {
            let token = a.0.token().level().as_avx512()?;
            let result = if F::SINGLE {
                $on_registers::<true>(token, register(token, a), register(token, b))
            } else {
                $on_registers::<false>(token, register(token, a), register(token, b))
            };
            Some(vector(token, a, result))
        }
    };
}

binary!(scale, scale_register, _mm512_scalef_ps, _mm512_scalef_pd);
binary!(bound, bound_register, _mm512_range_ps::<SMALLER_SIZE>, _mm512_range_pd::<SMALLER_SIZE>);

kernel!(
    #[cfg_attr(optimised, inline(always))]
    fn decompose_register<const SINGLE: bool>(_token: Avx512, a: __m512i) -> (__m512i, __m512i) {
        if SINGLE {
            let a = _mm512_castsi512_ps(a);
            let mantissa = _mm512_getmant_ps::<_MM_MANT_NORM_P75_1P5, SIGN>(a);
            let exponent = _mm512_sub_ps(_mm512_getexp_ps(a), _mm512_getexp_ps(mantissa));
            (_mm512_castps_si512(mantissa), _mm512_castps_si512(exponent))
        } else {
            let a = _mm512_castsi512_pd(a);
            let mantissa = _mm512_getmant_pd::<_MM_MANT_NORM_P75_1P5, SIGN>(a);
            let exponent = _mm512_sub_pd(_mm512_getexp_pd(a), _mm512_getexp_pd(mantissa));
            (_mm512_castpd_si512(mantissa), _mm512_castpd_si512(exponent))
        }
    }
);

kernel!(
    #[cfg_attr(optimised, inline(always))]
    fn lookup_register<const SINGLE: bool>(
        _token: Avx512,
        table: &[f64; 16],
        index: __m512i,
    ) -> __m512i {
        macro_rules! entries {
            ($set:ident $($entry:literal)*) => { $set($(table[$entry] as _),*) };
        }
        if SINGLE {
            let all = entries!(_mm512_setr_ps 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
            _mm512_castps_si512(_mm512_permutexvar_ps(index, all))
        } else {
            let low = entries!(_mm512_setr_pd 0 1 2 3 4 5 6 7);
            let high = entries!(_mm512_setr_pd 8 9 10 11 12 13 14 15);
            _mm512_castpd_si512(_mm512_permutex2var_pd(low, index, high))
        }
    }
);

#[cfg_attr(optimised, inline(always))]
fn register<F: Element, S: Simd>(token: Avx512, a: Vector<F, S>) -> __m512i {
    u8x64::from_slice(token, a.0.to_bytes().as_slice()).into()
}

#[cfg_attr(optimised, inline(always))]
fn vector<F: Element, S: Simd>(token: Avx512, like: Vector<F, S>, a: __m512i) -> Vector<F, S> {
    let bytes: u8x64<Avx512> = a.simd_into(token);
    Vector(Bytes::from_bytes(SimdBase::from_slice(like.0.token(), bytes.as_slice())))
}

#[cfg_attr(optimised, inline(always))]
pub fn lookup<F: Element, S: Simd>(table: &[f64; 16], index: Vector<F, S>) -> Option<Vector<F, S>> {
    let token = index.0.token().level().as_avx512()?;
    let entry = if F::SINGLE {
        lookup_register::<true>(token, table, register(token, index))
    } else {
        lookup_register::<false>(token, table, register(token, index))
    };
    Some(vector(token, index, entry))
}

#[cfg_attr(optimised, inline(always))]
pub fn decompose<F: Element, S: Simd>(a: Vector<F, S>) -> Option<(Vector<F, S>, Vector<F, S>)> {
    let token = a.0.token().level().as_avx512()?;
    let (mantissa, exponent) = if F::SINGLE {
        decompose_register::<true>(token, register(token, a))
    } else {
        decompose_register::<false>(token, register(token, a))
    };
    Some((vector(token, a, mantissa), vector(token, a, exponent)))
}
