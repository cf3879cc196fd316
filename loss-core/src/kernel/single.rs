//! A formula on one sample, which every lane holds.

use super::signature::{self, is_valid};
use crate::formula::{Formula, Sample};
use crate::{Float, Hardware, Mask, Real, sum};

/// Rows up to about this length keep their intermediate results on the stack.
const KEPT_ON_STACK: usize = 64;

/// Where one order of derivative goes. What has no place here is dropped.
pub struct Derivatives<'a, F> {
    pub(crate) scalars: &'a mut [F],
    pub(crate) rows: &'a mut [Vec<F>],
}

impl<F: Float> Derivatives<'_, F> {
    #[inline]
    pub(crate) fn none() -> Self {
        Self { scalars: &mut [], rows: &mut [] }
    }

    #[inline]
    fn spoil(&mut self) {
        self.scalars.fill(F::nearest(f64::NAN));
        self.rows.iter_mut().for_each(|row| row.fill(F::nearest(f64::NAN)));
    }
}

/// Why a sample has no loss.
#[derive(Clone, Copy)]
pub enum Invalid {
    /// An input is NaN or not of its kind, or the rows' lengths are not allowed.
    Input,
    /// The first requirement that it breaks.
    Requirement(usize),
}

/// The loss of one sample. Unless that is a number, the outputs are filled with NaN.
#[inline]
pub(crate) fn single<T: Formula, F: Float, V: Hardware<Element = F>, const ORDER: u8>(
    token: V::Token,
    constants: T::Constants,
    scalars: &[F],
    rows: &[&[F]],
    mut outputs: [Derivatives<'_, F>; 2],
) -> Result<F, Invalid> {
    let row_len = rows.first().map_or(0, |row| row.len());
    let mut result = Err(Invalid::Input);
    if inputs_are_valid(signature::of::<T>(), scalars, rows, row_len) {
        let (mut stack, mut heap);
        let kept: &mut [F] = if T::KEPT == 0 {
            &mut []
        } else if T::KEPT * row_len <= KEPT_ON_STACK {
            stack = [F::nearest(0.0); KEPT_ON_STACK];
            &mut stack
        } else {
            heap = vec![F::nearest(0.0); T::KEPT * row_len];
            &mut heap
        };
        let (value, broken, outputs) = (F::nearest(f64::NAN), usize::MAX, &mut outputs);
        let mut sample =
            Single::<F, V, ORDER> { token, scalars, rows, row_len, kept, outputs, value, broken };
        T::evaluate(constants, &mut sample);
        result = match sample.broken {
            usize::MAX => Ok(sample.value),
            broken => Err(Invalid::Requirement(broken)),
        };
    }
    if !result.is_ok_and(|value| !F::exact(value).is_nan()) {
        outputs.iter_mut().for_each(Derivatives::spoil);
    }
    result
}

#[inline(always)]
fn inputs_are_valid<F: Float>(
    signature: &signature::Signature,
    scalars: &[F],
    rows: &[&[F]],
    row_len: usize,
) -> bool {
    let bound = if rows.is_empty() { f64::INFINITY } else { row_len as f64 };
    let mut valid =
        rows.is_empty() || (row_len > 0 && !(signature.has_index && bound > 2.0 * F::INTEGRAL));
    for (scalar, &x) in signature.scalars.items.iter().zip(scalars) {
        valid &= is_valid(scalar.kind, Real(x), Real(F::nearest(bound))).any();
    }
    valid
        && rows.iter().all(|row| row.len() == row_len && !row.iter().any(|&x| F::exact(x).is_nan()))
}

struct Single<'a, 'o, F, V: Hardware, const ORDER: u8> {
    token: V::Token,
    scalars: &'a [F],
    rows: &'a [&'a [F]],
    row_len: usize,
    kept: &'a mut [F],
    outputs: &'a mut [Derivatives<'o, F>; 2],
    value: F,
    broken: usize,
}

impl<F: Float, V: Hardware<Element = F>, const ORDER: u8> Single<'_, '_, F, V, ORDER> {
    #[inline(always)]
    fn put(&mut self, output: usize, scalar: usize, value: Real<V>) {
        if let Some(place) = self.outputs[output].scalars.get_mut(scalar) {
            *place = V::lane(value, 0);
        }
    }

    #[inline(always)]
    fn put_element(&mut self, output: usize, row: usize, at: usize, value: Real<V>) {
        if let Some(place) = self.outputs[output].rows.get_mut(row).and_then(|row| row.get_mut(at))
        {
            *place = V::lane(value, 0);
        }
    }
}

impl<F: Float, V: Hardware<Element = F>, const ORDER: u8> Sample for Single<'_, '_, F, V, ORDER> {
    type Lanes = V;
    type At = usize;
    const GRADIENT: bool = ORDER >= super::GRADIENT;
    const HESSIAN: bool = ORDER >= super::HESSIAN;
    const CURVATURE: bool = ORDER == super::CURVATURE;

    #[inline(always)]
    fn splat(&self, value: f64) -> Real<V> {
        V::fill(self.token, F::nearest(value))
    }

    #[inline(always)]
    fn scalars<const N: usize>(&self) -> [Real<V>; N] {
        std::array::from_fn(|scalar| V::fill(self.token, self.scalars[scalar]))
    }

    #[inline(always)]
    fn require(&mut self, requirement: usize, holds: Mask<V>) {
        if !holds.any() {
            self.broken = Ord::min(self.broken, requirement);
        }
    }

    #[inline(always)]
    fn value(&mut self, value: Real<V>) {
        self.value = V::lane(value, 0);
    }

    #[inline(always)]
    fn gradient(&mut self, scalar: usize, value: Real<V>) {
        if Self::GRADIENT {
            self.put(0, scalar, value);
        }
    }

    #[inline(always)]
    fn hessian(&mut self, scalar: usize, value: Real<V>) {
        if Self::HESSIAN {
            self.put(1, scalar, value);
        }
    }

    #[inline(always)]
    fn row_len(&self) -> Real<V> {
        self.splat(self.row_len as f64)
    }

    #[inline(always)]
    fn element(&self, row: usize, at: usize) -> Real<V> {
        V::fill(self.token, self.rows[row][at])
    }

    #[inline(always)]
    fn position(&self, at: usize) -> Real<V> {
        self.splat(at as f64)
    }

    #[inline(always)]
    fn pick(&self, row: usize, index: Real<V>) -> Real<V> {
        self.element(row, (F::exact(V::lane(index, 0)) as usize).min(self.row_len - 1))
    }

    #[inline(always)]
    fn keep(&mut self, slot: usize, at: usize, value: Real<V>) {
        self.kept[slot * self.row_len + at] = V::lane(value, 0);
    }

    #[inline(always)]
    fn kept(&self, slot: usize, at: usize) -> Real<V> {
        V::fill(self.token, self.kept[slot * self.row_len + at])
    }

    #[inline(always)]
    fn sum<const M: usize, const N: usize>(
        &mut self,
        given: [Real<V>; M],
        mut terms: impl FnMut(&mut Self, usize, [Real<V>; M]) -> [Real<V>; N],
    ) -> [Real<V>; N] {
        sum::along(self.splat(0.0), self.row_len, None, |at| terms(self, at, given))
    }

    #[inline(always)]
    fn max<const M: usize, const N: usize>(
        &mut self,
        given: [Real<V>; M],
        mut terms: impl FnMut(&mut Self, usize, [Real<V>; M]) -> [Real<V>; N],
    ) -> [Real<V>; N] {
        sum::largest(self.splat(0.0), self.row_len, |at| terms(self, at, given))
    }

    #[inline(always)]
    fn each<const M: usize>(
        &mut self,
        given: [Real<V>; M],
        mut visit: impl FnMut(&mut Self, usize, [Real<V>; M]),
    ) {
        for at in 0..self.row_len {
            visit(self, at, given);
        }
    }

    #[inline(always)]
    fn row_gradient(&mut self, row: usize, at: usize, value: Real<V>) {
        self.put_element(0, row, at, value);
    }

    #[inline(always)]
    fn row_hessian(&mut self, row: usize, at: usize, value: Real<V>) {
        self.put_element(1, row, at, value);
    }
}

/// As [`single`], for the one-sample methods. On x86 the optimiser turns selections of scalars into
/// branches that are mispredicted, so an optimised build runs them in the baseline's vectors.
#[inline]
pub(crate) fn quick_single<T: Formula, F: Float, const ORDER: u8>(
    constants: T::Constants,
    scalars: &[F],
    rows: &[&[F]],
    outputs: [Derivatives<'_, F>; 2],
) -> Result<F, Invalid> {
    #[cfg(all(target_arch = "x86_64", optimised))]
    if let Some(token) = fearless_simd::Level::baseline().as_sse2() {
        return single::<T, F, crate::Vector<F, _>, ORDER>(
            token, constants, scalars, rows, outputs,
        );
    }
    single::<T, F, F, ORDER>((), constants, scalars, rows, outputs)
}
