//! What a formula sees of the lanes.

use super::{At, EARLY, Lanewise};
use crate::formula::{Formula, Sample};
use crate::kernel::{self, GRADIENTS, HESSIANS};
use crate::memory::{load, store};
use crate::{Float, Hardware, Mask, Real, sum};
use std::mem::MaybeUninit;

impl<T: Formula, F: Float, V: Hardware<Element = F>, const ORDER: u8, const ALONG: bool> Sample
    for Lanewise<T, V, ORDER, ALONG>
{
    type Lanes = V;
    type At = At<V>;
    const GRADIENT: bool = ORDER >= kernel::GRADIENT;
    const HESSIAN: bool = ORDER >= kernel::HESSIAN;
    const CURVATURE: bool = ORDER == kernel::CURVATURE;
    const EARLY: bool = ORDER == EARLY;

    #[cfg_attr(optimised, inline(always))]
    fn splat(&self, value: f64) -> Real<V> {
        V::fill(self.token, F::nearest(value))
    }

    #[cfg_attr(optimised, inline(always))]
    fn scalars<const N: usize>(&self) -> [Real<V>; N] {
        let mut scalars = [self.ramp; N];
        for (scalar, lanes) in scalars.iter_mut().enumerate() {
            *lanes = self.scalar(scalar);
        }
        scalars
    }

    #[cfg_attr(optimised, inline(always))]
    fn early(&self, slot: usize, function: impl FnOnce() -> Real<V>) -> Real<V> {
        assert!(slot < T::EARLY);
        if Self::EARLY {
            let value = function();
            // SAFETY: the samples in the lanes have room for each slot.
            unsafe { self.early.add(slot).write(MaybeUninit::new(value)) };
            value
        } else {
            // SAFETY: likewise, and the early loop has made the same calls.
            unsafe { self.early.add(slot).read().assume_init() }
        }
    }

    #[cfg_attr(optimised, inline(always))]
    fn require(&mut self, _requirement: usize, holds: Mask<V>) {
        self.valid = Some(if let Some(valid) = self.valid { valid & holds } else { holds });
    }

    #[cfg_attr(optimised, inline(always))]
    fn value(&mut self, value: Real<V>) {
        self.value = value;
    }

    #[cfg_attr(optimised, inline(always))]
    fn gradient(&mut self, scalar: usize, value: Real<V>) {
        if Self::GRADIENT {
            self.put(GRADIENTS, scalar, value);
        }
    }

    #[cfg_attr(optimised, inline(always))]
    fn hessian(&mut self, scalar: usize, value: Real<V>) {
        if Self::HESSIAN {
            self.put(HESSIANS, scalar, value);
        }
    }

    #[cfg_attr(optimised, inline(always))]
    fn row_len(&self) -> Real<V> {
        self.splat(self.block.row_len as isize as f64)
    }

    #[cfg_attr(optimised, inline(always))]
    fn element(&self, row: usize, at: At<V>) -> Real<V> {
        // SAFETY: the stream is that of a row, and an `At` lies inside the rows.
        unsafe { load(self.token, self.place(Self::row_argument(row), at.element)) }
    }

    #[cfg_attr(optimised, inline(always))]
    fn position(&self, at: At<V>) -> Real<V> {
        if let Some(position) = at.position {
            return position;
        }
        let first = V::fill(self.token, F::convert(at.element as isize));
        if ALONG { first + self.ramp } else { first }
    }

    #[cfg_attr(optimised, inline(always))]
    fn pick(&self, row: usize, index: Real<V>) -> Real<V> {
        if ALONG {
            let element = (F::exact(V::lane(index, 0)) as usize).min(self.block.row_len - 1);
            return self.read_scalar(self.place(Self::row_argument(row), element));
        }
        let (mut picked, mut position) = (index, self.splat(0.0));
        for step in 0..self.steps() {
            picked = index.eq(position).select(self.element(row, self.at(step)), picked);
            position = position + 1.0;
        }
        picked
    }

    #[cfg_attr(optimised, inline(always))]
    fn keep(&mut self, slot: usize, at: At<V>, value: Real<V>) {
        // SAFETY: the block has a vector for each slot and step.
        unsafe { store(value, self.kept_place(slot, at)) }
    }

    #[cfg_attr(optimised, inline(always))]
    fn kept(&self, slot: usize, at: At<V>) -> Real<V> {
        // SAFETY: as in `keep`. A formula reads only what it has kept.
        unsafe { load(self.token, self.kept_place(slot, at)) }
    }

    #[cfg_attr(optimised, inline(always))]
    fn sum<const N: usize>(
        &mut self,
        mut terms: impl FnMut(&mut Self, At<V>) -> [Real<V>; N],
    ) -> [Real<V>; N] {
        let own_lanes = match self.overlap() {
            0 => None,
            overlap => Some(self.ramp.lt((V::LEN - overlap) as isize as f64)),
        };
        self.start_pass();
        let mut sums = sum::along(
            self.splat(0.0),
            self.steps(),
            own_lanes,
            #[cfg_attr(optimised, inline(always))]
            |step| {
                self.fetch_rows(step);
                self.check_rows(self.at(step));
                terms(self, self.at(step))
            },
        );
        (self.is_first_pass, self.is_first_sum) = (false, false);
        if ALONG {
            for sum in &mut sums {
                *sum = V::fill(self.token, V::reduce_sum(*sum));
            }
        }
        sums
    }

    #[cfg_attr(optimised, inline(always))]
    fn max<const N: usize>(
        &mut self,
        mut terms: impl FnMut(&mut Self, At<V>) -> [Real<V>; N],
    ) -> [Real<V>; N] {
        self.start_pass();
        let mut maxima = sum::largest(
            self.splat(0.0),
            self.steps(),
            #[cfg_attr(optimised, inline(always))]
            |step| {
                self.check_rows(self.at(step));
                terms(self, self.at(step))
            },
        );
        self.is_first_pass = false;
        if ALONG {
            for max in &mut maxima {
                *max = V::fill(self.token, V::reduce_max(*max));
            }
        }
        maxima
    }

    #[cfg_attr(optimised, inline(always))]
    fn each(&mut self, mut visit: impl FnMut(&mut Self, At<V>)) {
        let stride = if ALONG { V::LEN } else { 1 };
        let mut position = self.ramp;
        let mut next = position + (stride - self.overlap()) as isize as f64;
        for step in 0..self.steps() {
            visit(self, At { position: Some(position), ..self.at(step) });
            (position, next) = (next, next + stride as f64);
        }
    }

    #[cfg_attr(optimised, inline(always))]
    fn row_gradient(&mut self, row: usize, at: At<V>, value: Real<V>) {
        self.put_element(GRADIENTS, row, at, value);
    }

    #[cfg_attr(optimised, inline(always))]
    fn row_hessian(&mut self, row: usize, at: At<V>, value: Real<V>) {
        self.put_element(HESSIANS, row, at, value);
    }
}
