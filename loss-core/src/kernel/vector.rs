//! A formula on a block, with a sample in each lane or with the lanes along one sample's rows.
//!
//! One pass loads the inputs, checks them, and weighs and stores the results. It only notes that
//! something failed; the driver then finds out what.
#![allow(unsafe_code)]

mod sample;

use super::signature::{self, Signature, is_valid};
use super::{Block, FACTORS, GRADIENTS, HESSIANS, VALUES, WEIGHTS};
use crate::formula::{Formula, Sample};
use crate::instruction_set::Vectorised;
use crate::memory::{load, prefetch, store};
use crate::sum::{Running, Sum};
use crate::{Declaration, Float, Hardware, Kind, Mask, Real};
use std::marker::PhantomData;
use std::mem::MaybeUninit;

/// How many bytes ahead the streams are prefetched.
const AHEAD: usize = 3072;
/// How many losses are added plainly in each lane before the sum is compensated.
const RUN: usize = 4;
/// How many vectors are computed early at a time.
const EARLY_ROOM: usize = 32;
/// In place of an order, for the loop that computes them.
const EARLY: u8 = u8::MAX;

pub(super) struct Pass<'a, T: Formula, F, const ORDER: u8, const ALONG: bool>(
    /// A copy, so that the optimiser sees that no store changes it.
    pub T::Constants,
    pub &'a Block<F>,
);

impl<T: Formula, F: Float, const ORDER: u8, const ALONG: bool> Vectorised<F>
    for Pass<'_, T, F, ORDER, ALONG>
{
    type Output = Sum;

    #[cfg_attr(optimised, inline(always))]
    fn run<V: Hardware<Element = F>>(self, token: V::Token) -> Sum {
        const { assert!(T::EARLY <= EARLY_ROOM) };
        let constants = self.0;
        let mut room = [const { MaybeUninit::uninit() }; EARLY_ROOM];
        let mut lanes = Lanewise::<T, V, ORDER, ALONG>::new(token, self.1);
        let zero = lanes.splat(0.0);
        let (mut total, mut run, mut early_end) = (Running::<V>::new(token), zero, 0);
        while lanes.sample < lanes.block.samples {
            if const { T::EARLY > 0 } && lanes.sample >= early_end {
                early_end = lanes.block.samples.min(lanes.sample + EARLY_ROOM / T::EARLY * V::LEN);
                let mut first = Lanewise::<T, V, EARLY, false>::new(token, self.1);
                (first.sample, first.early) = (lanes.sample, room.as_mut_ptr());
                lanes.early = first.early;
                while first.sample < early_end {
                    T::evaluate(constants, &mut first);
                    lanes.fetch_others(first.sample);
                    first.advance();
                }
            }
            let weight = lanes.weigh();
            if ALONG && !lanes.present.any() {
                clear(self.1, T::DECLARATION, ORDER, lanes.sample);
            } else {
                lanes.check_scalars();
                T::evaluate(constants, &mut lanes);
                run = lanes.present.select(weight.mul_add(lanes.finish(), run), run);
            }
            lanes.fetch_inputs();
            if T::EARLY == 0 {
                lanes.fetch_others(lanes.sample);
            }
            lanes.advance();
            if ALONG || lanes.sample.is_multiple_of(RUN * V::LEN) {
                total.add(run);
                run = zero;
            }
        }
        total.add(run);
        let mut total = if ALONG { total.first() } else { total.total() };
        if (lanes.poison * 0.0).is_nan().any() {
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
    /// The slots of their early results.
    early: *mut MaybeUninit<Real<V>>,
    /// 0, 1, 2, … along the lanes.
    ramp: Real<V>,
    present: Mask<V>,
    /// Unless a pass lies in a branch, the optimiser knows at each use whether there is a mask here,
    /// and what the next two are.
    valid: Option<Mask<V>>,
    is_first_pass: bool,
    is_first_sum: bool,
    factor: Real<V>,
    value: Real<V>,
    /// The sum of the outputs so far, which is not finite once one of them is not. If it merely
    /// overflows, the careful sweep finishes the call.
    poison: Real<V>,
    formula: PhantomData<T>,
}

/// A step along the rows.
#[derive(Clone, Copy)]
struct At<V> {
    step: usize,
    /// The element in the first lane. The first vector of a long row overlaps the next, so that no
    /// lane leaves the row.
    element: usize,
    /// The elements' indices, if the loop counts them.
    position: Option<Real<V>>,
}

impl<T: Formula, F: Float, V: Hardware<Element = F>, const ORDER: u8, const ALONG: bool>
    Lanewise<T, V, ORDER, ALONG>
{
    const SIGNATURE: &'static Signature = signature::of::<T>();

    #[cfg_attr(optimised, inline(always))]
    fn new(token: V::Token, block: &Block<F>) -> Self {
        let zero = V::fill(token, F::nearest(0.0));
        Self {
            block: *block,
            token,
            sample: 0,
            early: std::ptr::null_mut(),
            ramp: if ALONG { V::from_fn(token, |lane| F::nearest(lane as f64)) } else { zero },
            present: zero.eq(zero),
            valid: None,
            is_first_pass: true,
            is_first_sum: true,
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
    fn advance(&mut self) {
        self.sample += if ALONG { 1 } else { V::LEN };
        self.early = self.early.wrapping_add(T::EARLY);
    }

    #[cfg_attr(optimised, inline(always))]
    fn check_scalars(&mut self) {
        let Signature { scalars, rows, .. } = Self::SIGNATURE;
        let bound = if rows.len > 0 { self.row_len() } else { self.splat(f64::INFINITY) };
        (self.valid, self.is_first_pass, self.is_first_sum) = (None, true, true);
        for scalar in 0..scalars.len {
            let kind = scalars.items[scalar].kind;
            if !T::SHOWS_NAN || matches!(kind, Kind::Bool | Kind::Index) {
                self.require(0, is_valid(kind, self.scalar(scalar), bound));
            }
        }
    }

    /// Looks for NaN in the rows, as part of the first pass over them.
    #[cfg_attr(optimised, inline(always))]
    fn check_rows(&mut self, at: At<V>) {
        if !T::SHOWS_NAN && self.is_first_pass {
            for row in 0..Self::SIGNATURE.rows.len {
                let x = self.element(row, at);
                self.require(0, x.eq(x));
            }
        }
    }

    /// Sets up [`Self::check_rows`], so that the loop has no case without a mask.
    #[cfg_attr(optimised, inline(always))]
    fn start_pass(&mut self) {
        if !T::SHOWS_NAN && self.valid.is_none() {
            self.valid = Some(self.ramp.eq(self.ramp));
        }
    }

    /// Asks for the rows that come next, while a sum keeps the CPU busy.
    #[cfg_attr(optimised, inline(always))]
    fn fetch_rows(&self, step: usize) {
        if let (true, Some(upcoming)) = (self.is_first_sum, &self.block.upcoming) {
            for start in &upcoming[..upcoming.len().min(Self::SIGNATURE.rows.len + 1)] {
                prefetch(start.wrapping_add(self.sample * self.block.row_len + step * V::LEN));
            }
        }
    }

    /// A long formula leaves the CPU too few loads in flight to keep memory busy by itself.
    const LOOKS_AHEAD: bool = Self::SIGNATURE.rows.len == 0 && Self::SIGNATURE.scalars.len <= 4;

    /// Asks for inputs beyond those that the early loop has read.
    #[cfg_attr(optimised, inline(always))]
    fn fetch_inputs(&self) {
        if Self::LOOKS_AHEAD {
            let ahead = AHEAD + EARLY_ROOM.checked_div(T::EARLY).unwrap_or(0) * size_of::<V>();
            for scalar in &Self::SIGNATURE.scalars.items[..Self::SIGNATURE.scalars.len] {
                prefetch(self.place(scalar.argument, scalar.element).wrapping_byte_add(ahead));
            }
        }
    }

    /// Asks for the weights and the gradients beyond a sample. It falls to the early loop if there
    /// is one, so that memory is at work during both.
    #[cfg_attr(optimised, inline(always))]
    fn fetch_others(&self, sample: usize) {
        if Self::LOOKS_AHEAD {
            for scalar in &Self::SIGNATURE.scalars.items[..Self::SIGNATURE.scalars.len] {
                if ORDER >= super::GRADIENT && scalar.argument < T::DECLARATION.predictions.len() {
                    let gradients = self.block.streams[GRADIENTS + scalar.argument];
                    prefetch(gradients.at(scalar.element, sample).wrapping_byte_add(AHEAD));
                }
            }
            prefetch(self.block.streams[WEIGHTS].at(sample, 0).wrapping_byte_add(AHEAD));
        }
    }

    /// Ends the samples in the lanes, and returns their losses.
    #[cfg_attr(optimised, inline(always))]
    fn finish(&mut self) -> Real<V> {
        if const { !T::SHOWS_NAN && Self::SIGNATURE.rows.len > 0 } && self.is_first_pass {
            self.start_pass();
            for step in 0..self.steps() {
                self.check_rows(self.at(step));
            }
        }
        let value = match self.valid {
            Some(valid) if !ALONG => valid.select(self.value, f64::NAN),
            Some(valid) if (!valid).any() => self.splat(f64::NAN),
            _ => self.value,
        };
        if !self.block.streams[VALUES].is_null() {
            self.write_scalar(self.place(VALUES, 0), self.present.select(value, 0.0));
        }
        value
    }

    #[cfg_attr(optimised, inline(always))]
    fn steps(&self) -> usize {
        if ALONG { self.block.row_len.div_ceil(V::LEN) } else { self.block.row_len }
    }

    #[cfg_attr(optimised, inline(always))]
    fn overlap(&self) -> usize {
        if ALONG { self.block.row_len.wrapping_neg() % V::LEN } else { 0 }
    }

    #[cfg_attr(optimised, inline(always))]
    fn at(&self, step: usize) -> At<V> {
        let element = if ALONG { (step * V::LEN).saturating_sub(self.overlap()) } else { step };
        At { step, element, position: None }
    }

    #[cfg_attr(optimised, inline(always))]
    fn place(&self, stream: usize, element: usize) -> *mut F {
        let stream = self.block.streams[stream];
        if ALONG { stream.at(self.sample, element) } else { stream.at(element, self.sample) }
    }

    #[cfg_attr(optimised, inline(always))]
    fn kept_place(&self, slot: usize, at: At<V>) -> *mut F {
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
        self.poison = self.poison + weighted;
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
    fn put_element(&mut self, first: usize, row: usize, at: At<V>, derivative: Real<V>) {
        let place = self.place(Self::output(first, Self::row_argument(row)), at.element);
        // SAFETY: the stream is an output of this order, and an `At` lies inside the rows.
        unsafe { store(self.weighted(derivative), place) }
    }
}
