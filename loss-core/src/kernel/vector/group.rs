//! The samples whose rows are read as they lie, and the moves between their rows and their lanes.
//!
//! What runs once for a whole group is kept out of line, so that each kernel stays quick to compile.

use crate::kernel::{Block, GRADIENTS, HESSIANS, VALUES};
use crate::lanes::Join;
use crate::memory::{MAX_LANES, Stream, load, store};
use crate::{Declaration, Element, Float, Hardware, Real};
use std::mem::MaybeUninit;

/// The lanes of the widest vector that runs along rows.
pub(super) const MOST: usize = 2 * MAX_LANES;

/// Adjacent samples of a block, one for each of the first lanes.
#[derive(Clone, Copy)]
pub(super) struct Group {
    pub first: usize,
    pub count: usize,
    /// A bit for each that has weight.
    pub present: u64,
}

/// The numbers in a vector's lanes.
pub(super) struct Numbers<F>(MaybeUninit<[F; MOST]>);

impl<F: Element> Numbers<F> {
    pub const BLANK: Self = Self(MaybeUninit::uninit());

    #[cfg_attr(optimised, inline(always))]
    pub fn set<V: Hardware<Element = F>>(&mut self, lanes: Real<V>) {
        const { assert!(V::LEN <= MOST) };
        // SAFETY: there is room.
        unsafe { store(lanes, self.at(0)) }
    }

    #[cfg_attr(optimised, inline(always))]
    pub fn at(&mut self, lane: usize) -> *mut F {
        self.0.as_mut_ptr().cast::<F>().wrapping_add(lane)
    }
}

impl Group {
    /// A bit for each sample.
    #[inline(always)]
    pub fn all(self) -> u64 {
        (1 << self.count) - 1
    }

    /// An element of each sample. Spare lanes repeat the first, which keeps them off slow paths.
    ///
    /// # Safety
    /// The stream has that element for the group's samples.
    #[cfg_attr(optimised, inline(always))]
    pub unsafe fn read<V: Hardware>(
        self,
        token: V::Token,
        stream: Stream<V::Element>,
        element: usize,
    ) -> Real<V> {
        let (mut from, mut numbers) = (stream.at(self.first, element), Numbers::BLANK);
        // SAFETY: the caller's promise. `gather` leaves a whole vector.
        unsafe {
            if stream.pitch != 1 || self.count < V::LEN {
                gather::<V>(token, Stream { origin: from, ..stream }, self.count, &mut numbers);
                from = numbers.at(0);
            }
            load(token, from)
        }
    }

    /// # Safety
    /// The stream has room for that element of the group's samples.
    #[cfg_attr(optimised, inline(always))]
    pub unsafe fn write<V: Hardware>(
        self,
        stream: Stream<V::Element>,
        element: usize,
        lanes: Real<V>,
    ) {
        let to = Stream { origin: stream.at(self.first, element), ..stream };
        // SAFETY: the caller's promise.
        unsafe {
            if stream.pitch == 1 && self.count == V::LEN {
                return store(lanes, to.origin);
            }
            let mut numbers = Numbers::BLANK;
            numbers.set(lanes);
            copy(Stream { origin: numbers.at(0), pitch: 1 }, to, self.count);
        }
    }

    /// The element of each sample's row at its index, or at any other if that is out of range.
    ///
    /// # Safety
    /// The stream has rows of `len` for the group's samples.
    #[cfg_attr(optimised, inline(always))]
    pub unsafe fn pick<V: Hardware>(
        self,
        rows: Stream<V::Element>,
        len: usize,
        index: Real<V>,
    ) -> Real<V> {
        #[inline(never)]
        unsafe fn replace<F: Element>(group: Group, rows: Stream<F>, len: usize, numbers: *mut F) {
            for lane in 0..group.count {
                // SAFETY: the caller's promise.
                unsafe {
                    let index = (F::exact(numbers.add(lane).read()) as isize as usize).min(len - 1);
                    numbers.add(lane).write(rows.at(group.first + lane, index).read());
                }
            }
        }
        let mut numbers = Numbers::BLANK;
        numbers.set(index);
        // SAFETY: the caller's promise. Spare lanes keep their index.
        unsafe {
            replace(self, rows, len, numbers.at(0));
            load(V::token(index), numbers.at(0))
        }
    }

    /// Joins the lanes of each sample's register into that sample's lane. The other lanes repeat a
    /// present sample.
    ///
    /// # Safety
    /// Some sample is present, and each that is has its register.
    #[cfg_attr(optimised, inline(always))]
    pub unsafe fn totals<V: Hardware, J: Join>(
        self,
        token: V::Token,
        registers: &mut [MaybeUninit<Real<V::Register>>; MOST],
    ) -> Real<V> {
        let mut numbers = Numbers::BLANK;
        // SAFETY: the caller's promise. `join_lanes` leaves a whole vector.
        unsafe {
            join_lanes::<V, J>(token, self.count, self.present, registers, &mut numbers);
            load(token, numbers.at(0))
        }
    }

    /// Zeroes the outputs of the absent samples, which passes skip.
    #[cfg_attr(optimised, inline(always))]
    pub fn clear_absent<F: Float>(self, block: &Block<F>, declaration: &Declaration, order: u8) {
        if self.present != self.all() {
            self.clear(block, declaration, order);
        }
    }

    #[inline(never)]
    fn clear<F: Float>(self, block: &Block<F>, declaration: &Declaration, order: u8) {
        for lane in lanes_of(!self.present & self.all()) {
            let clear = |stream: usize, len: usize| {
                // SAFETY: the block has these outputs for this sample, and zero bits are the float 0.
                unsafe { block.streams[stream].at(self.first + lane, 0).write_bytes(0, len) }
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
    }
}

/// The lanes whose bits are set.
#[inline(always)]
pub(super) fn lanes_of(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(
        #[inline(always)]
        move || {
            let lane = (bits != 0).then_some(bits.trailing_zeros() as usize % MOST);
            bits &= bits.wrapping_sub(1);
            lane
        },
    )
}

/// Copies the first number of each of `count` lines.
#[inline(never)]
unsafe fn copy<F: Copy>(from: Stream<F>, to: Stream<F>, count: usize) {
    for line in 0..count {
        // SAFETY: the caller's promise.
        unsafe { to.at(line, 0).write(from.at(line, 0).read()) }
    }
}

#[inline(never)]
unsafe fn gather<V: Hardware>(
    token: V::Token,
    from: Stream<V::Element>,
    count: usize,
    to: &mut Numbers<V::Element>,
) {
    // SAFETY: the caller's promise.
    unsafe {
        V::within(
            token,
            #[inline(always)]
            || to.set(V::fill(token, from.origin.read())),
        );
        if from.pitch != 0 {
            copy(from, Stream { origin: to.at(0), pitch: 1 }, count);
        }
    }
}

/// Each round halves the registers and the lanes that a sample has in them, so it takes three
/// instructions a sample where a reduction of its own would take eight.
#[inline(never)]
unsafe fn join_lanes<V: Hardware, J: Join>(
    token: V::Token,
    count: usize,
    present: u64,
    registers: &mut [MaybeUninit<Real<V::Register>>; MOST],
    to: &mut Numbers<V::Element>,
) {
    V::within(
        token,
        #[inline(always)]
        move || {
            let len = const { V::Register::LEN };
            let missing = !present & ((1 << count.next_multiple_of(len)) - 1);
            let stand_in = registers[present.trailing_zeros() as usize % MOST];
            for lane in lanes_of(missing) {
                registers[lane] = stand_in;
            }
            let mut totals = Hardware::fill(token, Element::nearest(0.0));
            for first in (0..V::LEN).step_by(len) {
                if first < count {
                    let mut round = [totals; MAX_LANES];
                    for i in 0..len {
                        // SAFETY: the caller's promise, and the others have a stand-in.
                        round[i] = unsafe { registers[first + i].assume_init() };
                    }
                    for halvings in 1..=len.ilog2() {
                        for i in 0..MAX_LANES / 2 {
                            if i < len >> halvings {
                                let (even, odd) =
                                    Hardware::deinterleave(round[2 * i], round[2 * i + 1]);
                                round[i] = J::join(even, odd);
                            }
                        }
                    }
                    totals = round[0];
                }
                // SAFETY: there is room for a vector.
                unsafe { store(totals, to.at(first)) };
            }
        },
    );
}
