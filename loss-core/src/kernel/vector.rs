//! A formula on a block, with a sample in each lane or with the lanes along one sample's rows.
//!
//! One pass loads the inputs, checks them, and weighs and stores the results. It only notes that
//! something failed; the driver then finds out what.
#![allow(unsafe_code)]

use super::signature::{self, Signature, is_valid};
use super::{Block, FACTORS, GRADIENTS, HESSIANS, VALUES, WEIGHTS};
use crate::formula::{Formula, Sample};
use crate::instruction_set::Vectorised;
use crate::memory::{load, prefetch, store};
use crate::sum::{self, Running, Sum};
use crate::{Declaration, Float, Hardware, Mask, Real};
use std::marker::PhantomData;

/// How many bytes ahead the streams are prefetched.
const AHEAD: usize = 1536;

pub(super) struct Pass<'a, T: Formula, F, const ORDER: u8, const ALONG: bool>(
    pub &'a T::Constants,
    pub &'a Block<F>,
);

impl<T: Formula, F: Float, const ORDER: u8, const ALONG: bool> Vectorised<F>
    for Pass<'_, T, F, ORDER, ALONG>
{
    type Output = Sum;

    #[cfg_attr(optimised, inline(always))]
    fn run<V: Hardware<Element = F>>(self, token: V::Token) -> Sum {
        let constants = *self.0;
        let mut lanes = Lanewise::<T, V, ORDER, ALONG>::new(token, self.1);
        let mut total = Running::<V>::new(token);
        while lanes.sample < lanes.block.samples {
            let weight = lanes.weigh();
            if ALONG && !lanes.present.any() {
                clear(self.1, T::DECLARATION, ORDER, lanes.sample);
            } else {
                lanes.check_inputs();
                T::evaluate(constants, &mut lanes);
                total.add_product(weight, lanes.finish());
            }
            lanes.look_ahead();
            lanes.sample += if ALONG { 1 } else { V::LEN };
        }
        let mut total = if ALONG { total.first() } else { total.total() };
        if lanes.poison.is_nan().any() {
            total.add(f64::NAN);
        }
        total
    }
}

/// Zeroes the outputs of an absent sample whose lanes run along its rows.
#[inline(never)]
fn clear<F: Float>(block: &Block<F>, declaration: &Declaration, order: u8, sample: usize) {
    let clear = |stream: usize, len: usize| {
        // SAFETY: the block has these outputs for this sample, and zero bits are the float 0.
        unsafe { block.streams[stream].at(sample, 0).write_bytes(0, len) }
    };
    for (prediction, (_, kind)) in declaration.predictions.iter().enumerate() {
        for first in [GRADIENTS, HESSIANS].into_iter().take(order.into()) {
            clear(first + prediction, kind.width(block.row_len));
        }
    }
    if !block.streams[VALUES].is_null() {
        clear(VALUES, 1);
    }
}

struct Lanewise<T, V: Hardware, const ORDER: u8, const ALONG: bool> {
    /// A copy, so that the optimiser sees that no store changes it.
    block: Block<V::Element>,
    token: V::Token,
    /// The first sample in the lanes.
    sample: usize,
    /// 0, 1, 2, … along the lanes.
    ramp: Real<V>,
    present: Mask<V>,
    valid: Mask<V>,
    factor: Real<V>,
    value: Real<V>,
    /// 0 times each output so far: NaN once one of them is not finite.
    poison: Real<V>,
    formula: PhantomData<T>,
}

/// A step along the rows.
#[derive(Clone, Copy)]
struct At {
    step: usize,
    /// The element in the first lane. The last vector of a long row overlaps the one before it, so
    /// that no lane leaves the row.
    element: usize,
}

impl<T: Formula, F: Float, V: Hardware<Element = F>, const ORDER: u8, const ALONG: bool>
    Lanewise<T, V, ORDER, ALONG>
{
    const SIGNATURE: &'static Signature = signature::of::<T>();

    #[cfg_attr(optimised, inline(always))]
    fn new(token: V::Token, block: &Block<F>) -> Self {
        let zero = V::fill(token, F::nearest(0.0));
        let all = zero.eq(zero);
        Self {
            block: *block,
            token,
            sample: 0,
            ramp: if ALONG { V::from_fn(token, |lane| F::nearest(lane as f64)) } else { zero },
            present: all,
            valid: all,
            factor: zero,
            value: zero,
            poison: zero,
            formula: PhantomData,
        }
    }

    /// Starts on the samples in the lanes, and returns their weights.
    #[cfg_attr(optimised, inline(always))]
    fn weigh(&mut self) -> Real<V> {
        let weight = self.read_scalar(self.block.streams[WEIGHTS].at(self.sample, 0));
        if ORDER >= super::GRADIENT {
            let factor = self.read_scalar(self.block.streams[FACTORS].at(self.sample, 0));
            self.factor = factor * V::fill(self.token, self.block.scale);
        }
        self.present = weight.ne(0.0);
        weight
    }

    #[cfg_attr(optimised, inline(always))]
    fn check_inputs(&mut self) {
        let Signature { scalars, rows, .. } = Self::SIGNATURE;
        let bound = if rows.len > 0 { self.row_len() } else { self.splat(f64::INFINITY) };
        self.valid = bound.eq(bound);
        for scalar in 0..scalars.len {
            self.valid =
                self.valid & is_valid(scalars.items[scalar].kind, self.scalar(scalar), bound);
        }
        if rows.len > 0 {
            for step in 0..self.steps() {
                for row in 0..rows.len {
                    let x = self.element(row, self.at(step));
                    self.valid = self.valid & x.eq(x);
                }
            }
        }
    }

    /// A long formula leaves the CPU too few loads in flight to keep memory busy by itself.
    #[cfg_attr(optimised, inline(always))]
    fn look_ahead(&self) {
        if const { !ALONG && Self::SIGNATURE.rows.len == 0 && Self::SIGNATURE.scalars.len <= 4 } {
            for scalar in &Self::SIGNATURE.scalars.items[..Self::SIGNATURE.scalars.len] {
                prefetch(self.place(scalar.argument, scalar.element).wrapping_byte_add(AHEAD));
                if ORDER >= super::GRADIENT && scalar.argument < T::DECLARATION.predictions.len() {
                    prefetch(
                        self.place(GRADIENTS + scalar.argument, scalar.element)
                            .wrapping_byte_add(AHEAD),
                    );
                }
            }
            prefetch(self.block.streams[WEIGHTS].at(self.sample, 0).wrapping_byte_add(AHEAD));
        }
    }

    /// Ends the samples in the lanes, and returns their losses.
    #[cfg_attr(optimised, inline(always))]
    fn finish(&mut self) -> Real<V> {
        let value = if !ALONG {
            self.present.select(self.valid.select(self.value, f64::NAN), 0.0)
        } else if (!self.valid).any() {
            self.splat(f64::NAN)
        } else {
            self.value
        };
        if !self.block.streams[VALUES].is_null() {
            self.write_scalar(self.place(VALUES, 0), value);
        }
        value
    }

    #[cfg_attr(optimised, inline(always))]
    fn steps(&self) -> usize {
        if ALONG { self.block.row_len.div_ceil(V::LEN) } else { self.block.row_len }
    }

    #[cfg_attr(optimised, inline(always))]
    fn at(&self, step: usize) -> At {
        let element = if ALONG { (step * V::LEN).min(self.block.row_len - V::LEN) } else { step };
        At { step, element }
    }

    #[cfg_attr(optimised, inline(always))]
    fn place(&self, stream: usize, element: usize) -> *mut F {
        let stream = self.block.streams[stream];
        if ALONG { stream.at(self.sample, element) } else { stream.at(element, self.sample) }
    }

    #[cfg_attr(optimised, inline(always))]
    fn kept_place(&self, slot: usize, at: At) -> *mut F {
        assert!(slot < T::KEPT);
        self.block.kept.wrapping_add((slot * self.steps() + at.step) * V::LEN)
    }

    #[cfg_attr(optimised, inline(always))]
    fn row_argument(row: usize) -> usize {
        assert!(row < Self::SIGNATURE.rows.len);
        Self::SIGNATURE.rows.items[row]
    }

    #[cfg_attr(optimised, inline(always))]
    fn scalar(&self, scalar: usize) -> Real<V> {
        assert!(scalar < Self::SIGNATURE.scalars.len);
        let scalar = &Self::SIGNATURE.scalars.items[scalar];
        self.read_scalar(self.place(scalar.argument, scalar.element))
    }

    #[cfg_attr(optimised, inline(always))]
    fn read_scalar(&self, place: *const F) -> Real<V> {
        // SAFETY: callers pass a place of the samples in the lanes, which the block vouches for.
        unsafe { if ALONG { V::fill(self.token, place.read()) } else { load(self.token, place) } }
    }

    #[cfg_attr(optimised, inline(always))]
    fn write_scalar(&self, place: *mut F, value: Real<V>) {
        // SAFETY: as in `read_scalar`.
        unsafe { if ALONG { place.write(V::lane(value, 0)) } else { store(value, place) } }
    }

    /// The stream for a derivative by an argument, from the first of its order.
    #[cfg_attr(optimised, inline(always))]
    fn output(first: usize, argument: usize) -> usize {
        let order = if first == GRADIENTS { super::GRADIENT } else { super::HESSIAN };
        assert!(ORDER >= order && argument < T::DECLARATION.predictions.len());
        first + argument
    }

    #[cfg_attr(optimised, inline(always))]
    fn weighted(&mut self, derivative: Real<V>) -> Real<V> {
        let weighted = derivative * self.factor;
        let weighted = if ALONG { weighted } else { self.present.select(weighted, 0.0) };
        self.poison = weighted.mul_add(0.0, self.poison);
        weighted
    }

    #[cfg_attr(optimised, inline(always))]
    fn put(&mut self, first: usize, scalar: usize, derivative: Real<V>) {
        assert!(scalar < Self::SIGNATURE.scalars.len);
        let scalar = &Self::SIGNATURE.scalars.items[scalar];
        let weighted = self.weighted(derivative);
        self.write_scalar(
            self.place(Self::output(first, scalar.argument), scalar.element),
            weighted,
        );
    }

    #[cfg_attr(optimised, inline(always))]
    fn put_element(&mut self, first: usize, row: usize, at: At, derivative: Real<V>) {
        let place = self.place(Self::output(first, Self::row_argument(row)), at.element);
        // SAFETY: the stream is an output of this order, and an `At` lies inside the rows.
        unsafe { store(self.weighted(derivative), place) }
    }
}

impl<T: Formula, F: Float, V: Hardware<Element = F>, const ORDER: u8, const ALONG: bool> Sample
    for Lanewise<T, V, ORDER, ALONG>
{
    type Lanes = V;
    type At = At;
    const GRADIENT: bool = ORDER >= super::GRADIENT;
    const HESSIAN: bool = ORDER >= super::HESSIAN;
    const CURVATURE: bool = ORDER == super::CURVATURE;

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
    fn require(&mut self, _requirement: usize, holds: Mask<V>) {
        self.valid = self.valid & holds;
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
    fn element(&self, row: usize, at: At) -> Real<V> {
        // SAFETY: the stream is that of a row, and an `At` lies inside the rows.
        unsafe { load(self.token, self.place(Self::row_argument(row), at.element)) }
    }

    #[cfg_attr(optimised, inline(always))]
    fn position(&self, at: At) -> Real<V> {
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
    fn keep(&mut self, slot: usize, at: At, value: Real<V>) {
        // SAFETY: the block has a vector for each slot and step.
        unsafe { store(value, self.kept_place(slot, at)) }
    }

    #[cfg_attr(optimised, inline(always))]
    fn kept(&self, slot: usize, at: At) -> Real<V> {
        // SAFETY: as in `keep`. A formula reads only what it has kept.
        unsafe { load(self.token, self.kept_place(slot, at)) }
    }

    #[cfg_attr(optimised, inline(always))]
    fn sum<const N: usize>(
        &mut self,
        mut terms: impl FnMut(&mut Self, At) -> [Real<V>; N],
    ) -> [Real<V>; N] {
        let mut sums = sum::along(
            self.splat(0.0),
            self.steps(),
            #[cfg_attr(optimised, inline(always))]
            |step| {
                let at = self.at(step);
                let mut terms = terms(self, at);
                if ALONG {
                    let is_new = V::mask_from(self.token, u64::MAX << (step * V::LEN - at.element));
                    for term in &mut terms {
                        *term = is_new.select(*term, 0.0);
                    }
                }
                terms
            },
        );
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
        mut terms: impl FnMut(&mut Self, At) -> [Real<V>; N],
    ) -> [Real<V>; N] {
        let mut maxima = sum::largest(
            self.splat(0.0),
            self.steps(),
            #[cfg_attr(optimised, inline(always))]
            |step| terms(self, self.at(step)),
        );
        if ALONG {
            for max in &mut maxima {
                *max = V::fill(self.token, V::reduce_max(*max));
            }
        }
        maxima
    }

    #[cfg_attr(optimised, inline(always))]
    fn each(&mut self, mut visit: impl FnMut(&mut Self, At)) {
        for step in 0..self.steps() {
            visit(self, self.at(step));
        }
    }

    #[cfg_attr(optimised, inline(always))]
    fn row_gradient(&mut self, row: usize, at: At, value: Real<V>) {
        self.put_element(GRADIENTS, row, at, value);
    }

    #[cfg_attr(optimised, inline(always))]
    fn row_hessian(&mut self, row: usize, at: At, value: Real<V>) {
        self.put_element(HESSIANS, row, at, value);
    }
}
