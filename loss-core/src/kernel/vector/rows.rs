//! Passes over rows.

use super::Lanewise;
use super::group::{MOST, Numbers, lanes_of};
use crate::formula::{Formula, Sample};
use crate::lanes::Join;
use crate::memory::store;
use crate::{Float, Hardware, Real};
use std::mem::MaybeUninit;

/// A step along the rows.
#[derive(Clone, Copy)]
pub(super) struct At<V> {
    pub step: usize,
    /// The element in the first lane. The first vector of a long row overlaps the next, so that no
    /// lane leaves the row.
    pub element: usize,
    /// The elements' indices, if the loop counts them.
    pub position: Option<Real<V>>,
}

/// The elements that the steps of a pass start at.
pub(super) struct Walk {
    element: usize,
    next: usize,
    stride: usize,
}

impl Walk {
    /// The steps must be taken in order.
    #[cfg_attr(optimised, inline(always))]
    pub fn take<V>(&mut self, step: usize) -> At<V> {
        let element = if self.stride == 1 { step } else { self.element };
        (self.element, self.next) = (self.next, self.next + self.stride);
        At { step, element, position: None }
    }
}

impl<T: Formula, F: Float, V: Hardware<Element = F>, const ORDER: u8, const ALONG: bool>
    Lanewise<T, V, ORDER, ALONG>
{
    #[cfg_attr(optimised, inline(always))]
    pub(super) fn steps(&self) -> usize {
        let steps = if ALONG { self.block.row_len.div_ceil(V::LEN) } else { self.block.row_len };
        // No row is empty, and saying so spares each pass a test.
        steps.max(1)
    }

    #[cfg_attr(optimised, inline(always))]
    pub(super) fn overlap(&self) -> usize {
        if ALONG { self.block.row_len.wrapping_neg() % V::LEN } else { 0 }
    }

    #[cfg_attr(optimised, inline(always))]
    pub(super) fn walk(&self) -> Walk {
        let stride = if ALONG { V::LEN } else { 1 };
        Walk { element: 0, next: stride - self.overlap(), stride }
    }

    #[cfg_attr(optimised, inline(always))]
    pub(super) fn row_argument(row: usize) -> usize {
        assert!(row < Self::SIGNATURE.rows.len);
        Self::SIGNATURE.rows.items[row]
    }

    #[cfg_attr(optimised, inline(always))]
    pub(super) fn row_place(&self, stream: usize, at: At<V>) -> *mut F {
        let stream = self.block.streams[stream];
        if ALONG {
            stream.at(self.sample + self.turn, at.element)
        } else {
            stream.at(at.element, self.sample)
        }
    }

    #[cfg_attr(optimised, inline(always))]
    pub(super) fn kept_place(&self, slot: usize, at: At<V>) -> *mut F {
        assert!(slot < T::KEPT);
        let row = self.turn * T::KEPT + slot;
        self.block.kept.wrapping_add((row * self.steps() + at.step) * V::LEN)
    }

    /// Runs `pass` on the rows: once, or if `ALONG` for each present sample, with its own number of
    /// each that is `given`, and its own factor, in every lane.
    #[cfg_attr(optimised, inline(always))]
    pub(super) fn take_turns<const M: usize>(
        &mut self,
        mut given: [Real<V>; M],
        mut pass: impl FnMut(&mut Self, [Real<V>; M]),
    ) {
        if !ALONG {
            return pass(self, given);
        }
        let (factor, mut factors, mut numbers) = (self.factor, Numbers::BLANK, [Numbers::BLANK; M]);
        factors.set(factor);
        for i in 0..M {
            numbers[i].set(given[i]);
        }
        for turn in lanes_of(self.group.present) {
            self.turn = turn;
            // SAFETY: a present sample has a lane.
            unsafe {
                self.factor = V::fill(self.token, factors.at(self.turn).read());
                for i in 0..M {
                    given[i] = V::fill(self.token, numbers[i].at(self.turn).read());
                }
            }
            pass(self, given);
        }
        self.factor = factor;
    }

    /// Each sample's totals, where `pass` leaves partial ones in the lanes.
    #[cfg_attr(optimised, inline(always))]
    pub(super) fn reduce<J: Join, const M: usize, const N: usize>(
        &mut self,
        given: [Real<V>; M],
        mut pass: impl FnMut(&mut Self, [Real<V>; M]) -> [Real<V>; N],
    ) -> [Real<V>; N] {
        let (checks, all) = (!T::SHOWS_NAN && self.is_first_pass, self.splat(0.0).eq(0.0));
        let mut totals = [self.ramp; N];
        let mut partial = [[MaybeUninit::uninit(); MOST]; N];
        let (before, mut with_nan) = (self.valid, 0);
        self.take_turns(
            given,
            #[cfg_attr(optimised, inline(always))]
            |this, given| {
                if checks {
                    this.valid = Some(all);
                }
                let lanes = pass(this, given);
                if !ALONG {
                    totals = lanes;
                    return;
                }
                for i in 0..N {
                    partial[i][this.turn % MOST].write(V::fold::<J>(lanes[i]));
                }
                if let (true, Some(valid)) = (checks, this.valid) {
                    with_nan |= u64::from((!valid).any()) << this.turn;
                }
            },
        );
        if ALONG {
            for i in 0..N {
                // SAFETY: a formula runs only if some sample is present, and each has had its turn.
                totals[i] = unsafe { self.group.totals::<V, J>(self.token, &mut partial[i]) };
            }
        }
        if checks {
            if ALONG {
                self.valid = Some(V::mask_from(self.token, !with_nan));
            }
            if let Some(before) = before {
                self.require(0, before);
            }
        }
        self.is_first_pass = false;
        totals
    }

    /// Looks for NaN in the rows, as part of the first pass over them.
    #[cfg_attr(optimised, inline(always))]
    pub(super) fn check_rows(&mut self, at: At<V>) {
        if !T::SHOWS_NAN && self.is_first_pass {
            for row in 0..Self::SIGNATURE.rows.len {
                let x = self.element(row, at);
                self.require(0, x.eq(x));
            }
        }
    }

    /// The same, for a formula that has made no pass.
    #[cfg_attr(optimised, inline(always))]
    pub(super) fn check_rows_apart(&mut self) {
        let [] = self.max(
            [],
            #[cfg_attr(optimised, inline(always))]
            |_, _, []| [],
        );
    }

    #[cfg_attr(optimised, inline(always))]
    pub(super) fn put_element(&mut self, first: usize, row: usize, at: At<V>, derivative: Real<V>) {
        let place = self.row_place(Self::output(first, Self::row_argument(row)), at);
        let present = if ALONG { None } else { Some(self.present) };
        // SAFETY: the stream is an output of this order, and an `At` lies inside the rows.
        unsafe { store(self.weighted(derivative, present), place) }
    }
}
