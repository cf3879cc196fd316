//! What a formula sees of the lanes.

use super::rows::At;
use super::{EARLY, Lanewise};
use crate::formula::{Formula, Sample};
use crate::kernel::{self, GRADIENTS, HESSIANS};
use crate::lanes::{Adding, Larger};
use crate::maths::{Halves, MOST_PARTS};
use crate::memory::{load, store};
use crate::{Float, Hardware, Mask, Real, sum};

impl<T: Formula, F: Float, V: Hardware<Element = F>, const ORDER: u8, const ALONG: bool> Sample
    for Lanewise<T, V, ORDER, ALONG>
{
    type Lanes = V;
    type At = At<V>;
    const GRADIENT: bool = ORDER >= kernel::GRADIENT;
    const HESSIAN: bool = ORDER >= kernel::HESSIAN;
    const CURVATURE: bool = ORDER == kernel::CURVATURE;
    const EARLY: bool = ORDER >= EARLY;
    // Old CPUs are not worth the time to compile it.
    const SHORT_CUT: bool = V::FUSED;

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
    fn early<const STAGE: u8>(&self, slot: usize, function: impl FnOnce() -> Real<V>) -> Real<V> {
        assert!(slot < T::EARLY && usize::from(STAGE) < T::STAGES);
        if const { ORDER == EARLY + STAGE } {
            self.hand_on(slot, [function()])[0]
        } else if const { Self::EARLY && ORDER < EARLY + STAGE } {
            // Only later stages read it.
            self.ramp
        } else {
            // SAFETY: its own stage has made the same calls.
            unsafe { self.handed_on::<1>(slot)[0] }
        }
    }

    #[cfg_attr(optimised, inline(always))]
    fn halved<const STAGE: u8, const PARTS: usize>(
        &self,
        slot: usize,
        function: impl Halves<PARTS>,
        argument: impl FnOnce() -> Real<V>,
    ) -> Real<V> {
        assert!(PARTS <= MOST_PARTS && usize::from(STAGE) + 1 < T::STAGES);
        if const { ORDER == EARLY + STAGE } {
            self.hand_on(slot + 1, function.start(argument()))[0]
        } else if const { ORDER == EARLY + STAGE + 1 } {
            // SAFETY: the stage before has made the same calls.
            self.hand_on(slot, [function.finish(unsafe { self.handed_on(slot + 1) })])[0]
        } else if const { Self::EARLY && ORDER < EARLY + STAGE } {
            self.ramp
        } else {
            // SAFETY: as in `early`.
            unsafe { self.handed_on::<1>(slot)[0] }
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
        unsafe { load(self.token, self.row_place(Self::row_argument(row), at)) }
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
            let rows = self.block.streams[Self::row_argument(row)];
            // SAFETY: the stream is that of a row.
            return unsafe { self.group.pick(rows, self.block.row_len, index) };
        }
        let (mut picked, mut position, mut walk) = (index, self.splat(0.0), self.walk());
        for step in 0..self.steps() {
            picked = index.eq(position).select(self.element(row, walk.take(step)), picked);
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
    fn sum<const M: usize, const N: usize>(
        &mut self,
        given: [Real<V>; M],
        mut terms: impl FnMut(&mut Self, At<V>, [Real<V>; M]) -> [Real<V>; N],
    ) -> [Real<V>; N] {
        let own_lanes = match self.overlap() {
            0 => None,
            overlap => Some(self.ramp.lt((V::LEN - overlap) as isize as f64)),
        };
        let sums = self.reduce::<Adding, M, N>(
            given,
            #[cfg_attr(optimised, inline(always))]
            |this, given| {
                let mut walk = this.walk();
                sum::along(
                    this.splat(0.0),
                    this.steps(),
                    own_lanes,
                    #[cfg_attr(optimised, inline(always))]
                    |step| {
                        this.fetch_rows();
                        let at = walk.take(step);
                        this.check_rows(at);
                        terms(this, at, given)
                    },
                )
            },
        );
        self.is_first_sum = false;
        sums
    }

    #[cfg_attr(optimised, inline(always))]
    fn max<const M: usize, const N: usize>(
        &mut self,
        given: [Real<V>; M],
        mut terms: impl FnMut(&mut Self, At<V>, [Real<V>; M]) -> [Real<V>; N],
    ) -> [Real<V>; N] {
        self.reduce::<Larger, M, N>(
            given,
            #[cfg_attr(optimised, inline(always))]
            |this, given| {
                let mut walk = this.walk();
                sum::largest(
                    this.splat(0.0),
                    this.steps(),
                    #[cfg_attr(optimised, inline(always))]
                    |step| {
                        let at = walk.take(step);
                        this.check_rows(at);
                        terms(this, at, given)
                    },
                )
            },
        )
    }

    #[cfg_attr(optimised, inline(always))]
    fn each<const M: usize>(
        &mut self,
        given: [Real<V>; M],
        mut visit: impl FnMut(&mut Self, At<V>, [Real<V>; M]),
    ) {
        let stride = if ALONG { V::LEN } else { 1 };
        let second = self.ramp + (stride - self.overlap()) as isize as f64;
        self.take_turns(
            given,
            #[cfg_attr(optimised, inline(always))]
            |this, given| {
                let mut walk = this.walk();
                let (mut position, mut next) = (this.ramp, second);
                for step in 0..this.steps() {
                    visit(this, At { position: Some(position), ..walk.take(step) }, given);
                    (position, next) = (next, next + stride as f64);
                }
            },
        );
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
