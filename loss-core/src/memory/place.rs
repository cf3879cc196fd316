//! An array seen as a sequence of samples, and copies between it and a stream.

use super::convert::{self, Line};
use super::copy::copy_lines;
use super::transpose::transpose;
use super::{Axis, Stream};
use crate::number::Primitive;
use crate::{Float, InstructionSet};

/// Where the samples of a column or buffer lie, in row-major order.
///
/// An array without sample axes repeats one sample for ever.
#[derive(Clone, Copy)]
pub(crate) struct Place<'a> {
    origin: *mut u8,
    pub primitive: Primitive,
    /// The sample axes that do not merge into `run`.
    outer: &'a [Axis],
    /// The longest stretch of evenly spaced samples.
    run: Axis,
    pub row: Axis,
}

// SAFETY: a place borrows a column or a buffer, both of which are `Sync`.
unsafe impl Sync for Place<'_> {}

/// A stretch of samples and their copy.
#[derive(Clone, Copy)]
pub(crate) struct Transfer<F> {
    pub instructions: InstructionSet,
    pub first: usize,
    pub count: usize,
    pub stream: Stream<F>,
    /// Whether each line of the stream is a sample, and not one element of all the samples.
    pub by_sample: bool,
}

impl<'a> Place<'a> {
    #[inline]
    pub(super) fn new(
        origin: *mut u8,
        primitive: Primitive,
        axes: &'a [Axis],
        has_row: bool,
    ) -> Self {
        let (row, mut outer) = match axes {
            [samples @ .., row] if has_row => (*row, samples),
            _ => (Axis::UNIT, axes),
        };
        let mut run = Axis { len: 1, stride: 0 };
        while let [rest @ .., axis] = outer {
            if run.len == 1 {
                run = *axis;
            } else if axis.len == 1 || axis.stride == run.stride.wrapping_mul(run.len as isize) {
                run.len *= axis.len;
            } else {
                break;
            }
            outer = rest;
        }
        Self { origin, primitive, outer, run, row }
    }

    /// The distance from each sample to the next, if it is always the same.
    #[inline]
    pub fn step(&self) -> Option<isize> {
        self.outer.is_empty().then_some(self.run.stride)
    }

    /// Whether neighbouring samples lie closer together than the elements of a row.
    #[inline]
    pub fn is_column_major(&self) -> bool {
        self.row.len > 1 && self.run.len > 1 && self.run.stride.abs() < self.row.stride.abs()
    }

    /// For numbers that lie across memory, how many samples pass before a cache line is met again.
    #[inline]
    pub fn period(&self) -> Option<usize> {
        let is_across =
            self.row.len == 1 && self.outer.last()?.stride.abs() < self.run.stride.abs();
        is_across.then_some(self.run.len)
    }

    /// Whether it holds rows of `F` without gaps.
    #[inline]
    pub fn is_packed<F: Float>(&self) -> bool {
        self.primitive == F::PRIMITIVE
            && self.row.len > 1
            && self.step() == Some(self.row.len as isize)
    }

    /// The offset of a sample, and how many from there on are evenly spaced.
    #[inline]
    fn locate(&self, sample: usize) -> (isize, usize) {
        if self.outer.is_empty() {
            return (sample as isize * self.run.stride, usize::MAX);
        }
        let (mut rest, within) = (sample / self.run.len, sample % self.run.len);
        let mut offset = within as isize * self.run.stride;
        for axis in self.outer.iter().rev() {
            offset += (rest % axis.len) as isize * axis.stride;
            rest /= axis.len;
        }
        (offset, self.run.len - within)
    }

    /// The first element of a sample, where the elements are of type `F`.
    #[inline]
    pub fn address<F>(&self, sample: usize) -> *mut F {
        self.origin.cast::<F>().wrapping_offset(self.locate(sample).0)
    }

    /// Splits a transfer into evenly spaced parts, and each part into lines of the stream.
    #[inline]
    fn parts<F>(&self, transfer: Transfer<F>) -> impl Iterator<Item = Part<F>> {
        let Transfer { first, count, stream, by_sample, .. } = transfer;
        let mut done = 0;
        std::iter::from_fn(
            #[cfg_attr(optimised, inline(always))]
            move || {
                if done == count {
                    return None;
                }
                let (offset, evenly) = self.locate(first + done);
                if let (Some(next), true) =
                    (self.outer.last(), evenly == self.run.len && self.row.len == 1)
                    && (!by_sample || stream.pitch == 1)
                    && count - done >= evenly
                {
                    // Whole runs of numbers make a matrix of their own, with a line for each run.
                    let left = next.len - (first + done) / evenly % next.len;
                    let lines =
                        Axis { len: left.min((count - done) / evenly), stride: next.stride };
                    let stream = Stream { origin: stream.at(0, done), pitch: evenly as isize };
                    done += lines.len * evenly;
                    return Some(Part { offset, lines, line: self.run, stream });
                }
                let samples = Axis { len: evenly.min(count - done), stride: self.run.stride };
                let (origin, lines, line) = if by_sample && (self.row.len > 1 || stream.pitch != 1)
                {
                    (stream.at(done, 0), samples, self.row)
                } else {
                    (stream.at(0, done), self.row, samples)
                };
                done += samples.len;
                Some(Part { offset, lines, line, stream: Stream { origin, pitch: stream.pitch } })
            },
        )
    }

    /// Copies samples to a stream. With `exact`, a number that `F` would round to an integer
    /// becomes NaN, so that it cannot pass for an index or a bool.
    ///
    /// # Safety
    /// The samples exist, and the stream has room for them.
    pub unsafe fn read<F: Float>(&self, transfer: Transfer<F>, exact: bool) {
        let instructions = transfer.instructions;
        let (convert, size) = convert::reader::<F>(self.primitive, exact);
        for Part { offset, lines, line, stream } in self.parts(transfer) {
            let from = self.origin.wrapping_offset(offset * size);
            // SAFETY: a part lies inside the samples and the stream.
            unsafe {
                if self.primitive == F::PRIMITIVE && lines.stride == 1 && lines.len > 1 {
                    let from = Stream { origin: from.cast(), pitch: line.stride };
                    transpose(instructions, from, stream, line.len, lines.len);
                    continue;
                }
                if self.primitive == F::PRIMITIVE && line.stride == 1 {
                    let from = Stream { origin: from.cast(), pitch: lines.stride };
                    copy_lines(instructions, from, stream, lines.len, line.len);
                    continue;
                }
                for index in 0..lines.len {
                    let from = from.wrapping_offset(index as isize * lines.stride * size);
                    convert(instructions, Line { from, along: line, to: stream.at(index, 0) });
                }
            }
        }
    }

    /// Copies samples from a stream.
    ///
    /// # Safety
    /// This is a buffer of `F` whose samples exist and are touched by no other thread, and the
    /// stream holds them.
    pub unsafe fn write<F: Float>(&self, transfer: Transfer<F>) {
        for Part { offset, lines, line, stream } in self.parts(transfer) {
            let origin = self.origin.cast::<F>().wrapping_offset(offset);
            // SAFETY: a part lies inside the samples and the stream.
            unsafe {
                if lines.stride == 1 && lines.len > 1 {
                    let to = Stream { origin, pitch: line.stride };
                    transpose(transfer.instructions, stream, to, lines.len, line.len);
                    continue;
                }
                if line.stride == 1 {
                    let to = Stream { origin, pitch: lines.stride };
                    copy_lines(transfer.instructions, stream, to, lines.len, line.len);
                    continue;
                }
                for index in 0..lines.len {
                    let (from, to) =
                        (stream.at(index, 0), origin.offset(index as isize * lines.stride));
                    for at in 0..line.len {
                        to.offset(at as isize * line.stride).write(from.add(at).read());
                    }
                }
            }
        }
    }

    /// Fills `to` with whole samples, from `first` on.
    ///
    /// # Panics
    /// If there are not that many.
    pub fn read_samples<F: Float>(&self, first: usize, to: &mut [F], exact: bool) {
        let count = to.len() / self.row.len;
        let repeats = self.outer.is_empty() && self.run.stride == 0;
        assert!(repeats || first + count <= self.run.len * super::Shape(self.outer).size());
        let stream = Stream { origin: to.as_mut_ptr(), pitch: self.row.len as isize };
        let instructions = InstructionSet::detect();
        // SAFETY: both bounds have just been checked.
        unsafe {
            self.read(Transfer { instructions, first, count, stream, by_sample: true }, exact)
        }
    }

    /// Some samples without a copy, if they are adjacent numbers of type `F`.
    #[inline]
    pub fn as_slice<F: Float>(&self, first: usize, count: usize) -> Option<&'a [F]> {
        let adjacent = self.step() == Some(1) && self.row.len == 1 && first + count <= self.run.len;
        // SAFETY: they are, and they exist.
        (adjacent && self.primitive == F::PRIMITIVE)
            .then(|| unsafe { std::slice::from_raw_parts(self.address(first), count) })
    }
}

/// Evenly spaced samples, from `offset` in the array. Each step of `lines` is a line of the stream.
struct Part<F> {
    offset: isize,
    lines: Axis,
    line: Axis,
    stream: Stream<F>,
}
