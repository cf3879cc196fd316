//! A formula on a block, with a sample in each lane.
//!
//! One pass loads the inputs, checks them, and weighs and stores the results. It only notes that
//! something failed; the driver then finds out what.
//!
//! Short rows come transposed, so that a pass over them keeps a sample in each lane. Longer ones are
//! read as they lie: a pass takes the lanes' samples in turn, and runs the lanes `ALONG` each one's rows.
#![allow(unsafe_code)]

mod group;
mod pass;
mod rows;
mod sample;
mod traffic;

pub(super) use pass::run;

use super::signature::{self, Signature, is_valid};
use super::{Block, FACTORS, GRADIENTS, VALUES, WEIGHTS};
use crate::formula::{Formula, Sample};
use crate::lanes::Adding;
use crate::memory::{load, store, store_uncached};
use crate::{Float, Hardware, Kind, Mask, Real};
use group::Group;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

/// How many vectors a stage runs ahead of the next.
const LEAD: usize = 2;
/// The limits of [`Formula::STAGES`] and [`Formula::EARLY`].
const MOST_STAGES: usize = 3;
const MOST_EARLY: usize = 12;
/// How many vectors' early results there is room for.
const IN_FLIGHT: usize = (MOST_STAGES * LEAD + 1).next_power_of_two();
/// In place of an order, for the first early stage. The others follow it.
const EARLY: u8 = 0x80;

/// Whether it has so few inputs that one register of each leaves a CPU too few loads in flight.
const fn has_few_inputs<T: Formula>() -> bool {
    signature::of::<T>().rows.len == 0 && signature::of::<T>().scalars.len <= 4
}

struct Lanewise<T, V: Hardware, const ORDER: u8, const ALONG: bool> {
    /// A copy, so that the optimiser sees that no store changes it.
    block: Block<V::Element>,
    token: V::Token,
    /// The first sample in the lanes.
    sample: usize,
    /// The first in their second register, if they have two and do not run along the rows.
    second: usize,
    /// The slots of early results, which vectors take in turn.
    early: *mut MaybeUninit<Real<V>>,
    /// 0, 1, 2, … along the lanes.
    ramp: Real<V>,
    present: Mask<V>,
    /// If `ALONG`, the samples in the lanes, and the lane of the one that a pass is at.
    group: Group,
    turn: usize,
    /// How far the upcoming rows have been asked for.
    fetched: usize,
    /// Unless a pass lies in a branch, the optimiser knows at each use whether there is a mask here,
    /// and what the next two are.
    valid: Option<Mask<V>>,
    is_first_pass: bool,
    is_first_sum: bool,
    factor: Real<V>,
    value: Real<V>,
    /// The sum of the outputs so far, which is not finite once one of them is not. If it merely
    /// overflows, the careful sweep finishes the call.
    poison: Real<V::Register>,
    formula: PhantomData<T>,
}

impl<T: Formula, F: Float, V: Hardware<Element = F>, const ORDER: u8, const ALONG: bool>
    Lanewise<T, V, ORDER, ALONG>
{
    const SIGNATURE: &'static Signature = signature::of::<T>();

    #[cfg_attr(optimised, inline(always))]
    fn new(token: V::Token, block: &Block<F>, sample: usize, second: usize) -> Self {
        let zero = V::fill(token, F::nearest(0.0));
        Self {
            block: Block { group: block.group.min(V::LEN), ..*block },
            token,
            sample,
            second,
            early: std::ptr::null_mut(),
            ramp: if ALONG { V::from_fn(token, |lane| F::nearest(lane as f64)) } else { zero },
            present: zero.eq(zero),
            group: Group { first: 0, count: 0, present: 0 },
            turn: 0,
            fetched: 0,
            valid: None,
            is_first_pass: true,
            is_first_sum: true,
            factor: zero,
            value: zero,
            poison: Hardware::fill(token, F::nearest(0.0)),
            formula: PhantomData,
        }
    }

    /// Starts on the samples in the lanes, and returns their weights.
    #[cfg_attr(optimised, inline(always))]
    fn weigh(&mut self) -> Real<V> {
        if ALONG {
            let count = self.block.group.min(self.block.samples - self.sample);
            self.group = Group { first: self.sample, count, present: 0 };
        }
        let weight = self.read(WEIGHTS, 0);
        if ORDER >= super::GRADIENT {
            let mut factor = weight;
            if !self.block.streams[FACTORS].is_null() {
                unlikely();
                factor = self.read(FACTORS, 0);
            }
            self.factor = factor * V::fill(self.token, self.block.scale);
        }
        self.present = weight.ne(0.0);
        if ALONG {
            self.group.present = V::bitmask(self.present) & self.group.all();
            self.present = V::mask_from(self.token, self.group.present);
        }
        weight
    }

    #[cfg_attr(optimised, inline(always))]
    fn advance(&mut self) {
        self.sample = self.sample.wrapping_add(if ALONG { self.block.group } else { V::LEN });
    }

    #[cfg_attr(optimised, inline(always))]
    fn check_scalars(&mut self) {
        let Signature { scalars, rows, .. } = Self::SIGNATURE;
        let bound = if rows.len > 0 { self.row_len() } else { self.splat(f64::INFINITY) };
        (self.valid, self.is_first_pass, self.is_first_sum) = (None, true, true);
        self.fetched = self.sample * self.block.row_len;
        for scalar in 0..scalars.len {
            let kind = scalars.items[scalar].kind;
            if !T::SHOWS_NAN || matches!(kind, Kind::Bool | Kind::Index) {
                self.require(0, is_valid(kind, self.scalar(scalar), bound));
            }
        }
    }

    /// Ends the samples in the lanes, and returns their losses.
    #[cfg_attr(optimised, inline(always))]
    fn finish(&mut self) -> Real<V> {
        if const { !T::SHOWS_NAN && Self::SIGNATURE.rows.len > 0 } && self.is_first_pass {
            self.check_rows_apart();
        }
        let value = match self.valid {
            Some(valid) => valid.select(self.value, f64::NAN),
            None => self.value,
        };
        if !self.block.streams[VALUES].is_null() {
            if ORDER > super::VALUE {
                unlikely();
            }
            self.write(VALUES, 0, self.present.select(value, 0.0));
        }
        value
    }

    #[cfg_attr(optimised, inline(always))]
    fn scalar(&self, scalar: usize) -> Real<V> {
        assert!(scalar < Self::SIGNATURE.scalars.len);
        let scalar = &Self::SIGNATURE.scalars.items[scalar];
        self.read(scalar.argument, scalar.element)
    }

    /// Where the register that starts at `lane` has an element of its samples, unless `ALONG`.
    #[cfg_attr(optimised, inline(always))]
    fn place(&self, stream: usize, element: usize, lane: usize) -> *mut F {
        let sample = if lane == 0 { self.sample } else { self.second };
        let lines = self.block.streams[stream];
        match stream {
            // The pitch is 0 or 1, and a mask is cheaper than a product.
            WEIGHTS | FACTORS => lines.at(0, sample & lines.pitch.wrapping_neg() as usize),
            _ => lines.at(element, sample),
        }
    }

    /// An element of each sample in the lanes.
    #[cfg_attr(optimised, inline(always))]
    fn read(&self, stream: usize, element: usize) -> Real<V> {
        // SAFETY: the block vouches for the samples in the lanes.
        unsafe {
            if ALONG {
                self.group.read(self.token, self.block.streams[stream], element)
            } else {
                V::from_registers(
                    #[cfg_attr(optimised, inline(always))]
                    |lane| load(self.token, self.place(stream, element, lane)),
                )
            }
        }
    }

    #[cfg_attr(optimised, inline(always))]
    fn write(&self, stream: usize, element: usize, value: Real<V>) {
        // SAFETY: as in `read`.
        unsafe {
            if ALONG {
                self.group.write(self.block.streams[stream], element, value)
            } else {
                V::each_register(
                    value,
                    #[cfg_attr(optimised, inline(always))]
                    |register, lane| store(register, self.place(stream, element, lane)),
                )
            }
        }
    }

    /// The `N` slots of early results from `first` on, for the samples in the lanes.
    #[cfg_attr(optimised, inline(always))]
    fn slots<const N: usize>(&self, first: usize) -> *mut [Real<V>; N] {
        assert!(first + N <= T::EARLY);
        self.early.wrapping_add(self.sample / V::LEN % IN_FLIGHT * T::EARLY + first).cast()
    }

    #[cfg_attr(optimised, inline(always))]
    fn hand_on<const N: usize>(&self, first: usize, results: [Real<V>; N]) -> [Real<V>; N] {
        // SAFETY: the samples in the lanes have room for each slot.
        unsafe { self.slots(first).write(results) };
        results
    }

    /// # Safety
    /// An earlier stage has filled the slots for these samples.
    #[cfg_attr(optimised, inline(always))]
    unsafe fn handed_on<const N: usize>(&self, first: usize) -> [Real<V>; N] {
        // SAFETY: the caller's promise.
        unsafe { self.slots(first).read() }
    }

    /// The stream for a derivative by an argument, from the first of its order.
    #[cfg_attr(optimised, inline(always))]
    fn output(first: usize, argument: usize) -> usize {
        let order = if first == GRADIENTS { super::GRADIENT } else { super::HESSIAN };
        assert!(ORDER >= order && argument < T::DECLARATION.predictions.len());
        first + argument
    }

    /// A derivative as it is stored. Without `present`, all lanes are.
    #[cfg_attr(optimised, inline(always))]
    fn weighted(&mut self, derivative: Real<V>, present: Option<Mask<V>>) -> Real<V> {
        let mut weighted = derivative * self.factor;
        if let Some(present) = present {
            weighted = present.select(weighted, 0.0);
        }
        self.poison = self.poison + V::fold::<Adding>(weighted);
        weighted
    }

    #[cfg_attr(optimised, inline(always))]
    fn put(&mut self, first: usize, scalar: usize, derivative: Real<V>) {
        assert!(scalar < Self::SIGNATURE.scalars.len);
        let scalar = &Self::SIGNATURE.scalars.items[scalar];
        let weighted = self.weighted(derivative, Some(self.present));
        let stream = Self::output(first, scalar.argument);
        if const { traffic::may_bypass_cache::<T>(ORDER) } && self.block.bypasses_cache {
            // SAFETY: the block vouches for the place, and the pass for its alignment and the flush.
            return V::each_register(
                weighted,
                #[cfg_attr(optimised, inline(always))]
                |register, lane| unsafe {
                    store_uncached(register, self.place(stream, scalar.element, lane))
                },
            );
        }
        self.write(stream, scalar.element, weighted);
    }
}

/// Moves a branch out of the loop's way.
#[cold]
#[inline]
fn unlikely() {}
