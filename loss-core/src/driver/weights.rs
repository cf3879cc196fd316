//! The survey of the weights. Where derivatives need its total, it is a pass of its own.

use super::segments::Segments;
use super::threads::{self, Pace};
use super::{Geometry, Inputs, Purpose};
use crate::instruction_set::Vectorised;
use crate::memory::{MAX_LANES, Place};
use crate::sum::{self, Running, Sum};
use crate::{Error, ErrorKind, Float, Hardware, InstructionSet, Real, Reduction};
use std::ops::Range;

/// Weights that must be converted are read this many at a time.
const CHUNK: usize = 1024;
/// What one scan, or one call of a kernel, can sum on the narrowest vectors.
pub(super) const FEW: usize = 2 * sum::STEPS;
/// Surveying this many bytes of weights costs about as much as an element of the cheapest loss.
const CHEAP_BYTES: usize = 32;
/// Fewer weights than this are still in a near cache when the kernel reads them again.
const MANY: usize = 1 << 18;
/// A total that overflows is taken in units of 2 to this power, which no count of samples reaches.
const LARGE_UNIT: i32 = 64;

/// What is known of valid weights.
#[derive(Clone, Copy)]
pub(super) struct Survey {
    total: Divisor,
    /// The smallest that is not 0.
    smallest: f64,
}

/// A positive number that may lie beyond the range of `f64`.
#[derive(Clone, Copy)]
pub(super) struct Divisor {
    scaled: f64,
    exponent: i32,
}

impl Divisor {
    pub const ONE: Self = Self::new(1.0);

    const fn new(value: f64) -> Self {
        Self { scaled: value, exponent: 0 }
    }

    #[inline]
    pub fn get(self) -> f64 {
        if self.exponent == 0 { self.scaled } else { f64::INFINITY }
    }

    /// `x * weight / self`, without overflow or underflow on the way.
    #[inline]
    pub fn weigh(self, x: f64, weight: f64) -> f64 {
        let share = weight / self.get();
        if share.is_normal() {
            return x * share;
        }
        let [(x, a), (weight, b), (divisor, c)] = [x, weight, self.scaled].map(libm::frexp);
        libm::scalbn(x * (weight / divisor), a + b - c - self.exponent)
    }
}

/// The sum of the weights, or the number of samples if there are none.
pub(crate) fn total_weight(inputs: &Inputs<'_>) -> Result<f64, Error> {
    let total = Survey::of(inputs, &Geometry::of(inputs)?, Pace::Rested)?.total.get();
    if total.is_finite() {
        return Ok(total);
    }
    Err(super::overflow::<f64>(inputs.declaration, "the total weight"))
}

/// What derivatives are divided by, if many weights need no pass of their own to tell.
///
/// `value` alone gets that pass under a mean too, so that it has the same bits as beside a gradient.
#[inline]
pub(super) fn known_divisor(
    inputs: &Inputs<'_>,
    purpose: Purpose<'_>,
    count: usize,
) -> Option<Divisor> {
    let needs_total = inputs.reduction == Reduction::Mean && purpose.divides_derivatives();
    if count < MANY || inputs.weights.is_none() || needs_total {
        return None;
    }
    // Any other weights would give the derivatives the same divisor.
    Survey::of_ones(count).divisor(inputs).ok()
}

impl Survey {
    #[inline]
    pub fn of(inputs: &Inputs<'_>, geometry: &Geometry<'_>, pace: Pace) -> Result<Self, Error> {
        let Some(weights) = inputs.weights else { return Ok(Self::of_ones(geometry.count)) };
        let (place, instructions) = (weights.place(false), inputs.instructions);
        if geometry.count <= FEW
            && let Some(survey) = (weights.as_flat::<f32>())
                .and_then(|flat| Self::of_flat(instructions, flat))
                .or_else(|| Self::of_flat(instructions, weights.as_flat::<f64>()?))
        {
            return Ok(survey);
        }
        // The order matters only for naming a bad weight.
        let reordered = (weights.axes().len() > 1).then(|| weights.in_memory_order());
        let quickest = reordered.as_ref().map_or(place, |weights| weights.place(false));
        let extent = extent(instructions, &quickest, geometry.count, pace);
        if let Some(survey) = Self::of_extent(extent) {
            return Ok(survey);
        }
        let total = careful_total(inputs, geometry, &place)?;
        Ok(Self { total, smallest: extent.smallest })
    }

    #[inline]
    pub fn of_ones(count: usize) -> Self {
        Self { total: Divisor::new(count as f64), smallest: 1.0 }
    }

    /// For up to [`FEW`] weights. `None` if one is bad or they overflow.
    #[cfg_attr(optimised, inline(always))]
    pub fn of_flat<G: Float>(instructions: InstructionSet, weights: &[G]) -> Option<Self> {
        Self::of_extent(instructions.run(Scan(weights)))
    }

    #[inline]
    pub fn of_extent(Extent { total, smallest }: Extent) -> Option<Self> {
        let is_valid = total.get().is_finite() && smallest > 0.0;
        is_valid.then_some(Self { total: Divisor::new(total.get()), smallest })
    }

    #[inline]
    pub fn is_weightless(&self) -> bool {
        self.total.scaled == 0.0
    }

    /// What the reduction divides by.
    #[cfg_attr(optimised, inline(always))]
    pub fn divisor(&self, inputs: &Inputs<'_>) -> Result<Divisor, Error> {
        let is_weightless = self.is_weightless();
        match inputs.reduction {
            Reduction::Mean if !is_weightless => Ok(self.total),
            Reduction::Mean | Reduction::Sum => Ok(Divisor::ONE),
            Reduction::SumOver(total) if total > 0.0 && total.is_finite() => {
                Ok(Divisor::new(total))
            }
            Reduction::SumOver(0.0) if is_weightless => Ok(Divisor::ONE),
            Reduction::SumOver(total) => Err(Error::new(
                ErrorKind::Reduction,
                format!(
                    "{}: the total of `SumOver` is {total:?}, but must be finite and positive, or 0 \
                     when no sample has weight",
                    inputs.declaration.name
                ),
            )),
        }
    }

    /// Whether the kernel can weigh in `F`: every weight and every factor on a derivative is a
    /// normal number, and no sample needs its weight to cancel exactly because it is the only one.
    #[cfg_attr(optimised, inline(always))]
    pub fn is_ordinary<F: Float>(&self, value: Divisor, derivative: Divisor) -> bool {
        let scale = 1.0 / derivative.get();
        let in_range = |x: f64| 2.0 * F::SMALLEST_NORMAL <= x && x <= 0.5 * F::LARGEST;
        // No weight is above the total.
        let (smallest, total) = (self.smallest, self.total.get());
        let is_alone = smallest == value.get() && smallest == total && total != 1.0;
        let factors = [smallest, total, scale, smallest * scale, total * scale];
        (total == 0.0 && in_range(scale)) || (factors.into_iter().all(in_range) && !is_alone)
    }
}

/// A NaN shows in the total, and a negative weight as the smallest.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    total: Sum,
    smallest: f64,
}

impl Default for Extent {
    #[inline]
    fn default() -> Self {
        Self { total: Sum::default(), smallest: f64::INFINITY }
    }
}

impl Extent {
    /// Of the weights of some samples.
    pub fn of(instructions: InstructionSet, place: &Place<'_>, range: Range<usize>) -> Self {
        if place.primitive.fits_single() {
            segment_extent::<f32>(instructions, place, range)
        } else {
            segment_extent::<f64>(instructions, place, range)
        }
    }

    #[inline]
    pub fn merge(&mut self, other: Self) {
        self.total.merge(other.total);
        self.smallest = self.smallest.min(other.smallest);
    }
}

fn extent(instructions: InstructionSet, place: &Place<'_>, count: usize, pace: Pace) -> Extent {
    let bytes = if place.primitive.fits_single() { size_of::<f32>() } else { size_of::<f64>() };
    let mut extent = Extent::default();
    let Ok(()) = threads::spread::<_, std::convert::Infallible>(
        Segments::new(count, 1, usize::MAX).coarser(CHEAP_BYTES / bytes).multiple_of(4 * MAX_LANES),
        usize::MAX,
        pace,
        &|turns| turns.take(&mut |range| Ok(Extent::of(instructions, place, range))),
        &mut |part| extent.merge(part),
    );
    extent
}

fn segment_extent<G: Float>(
    instructions: InstructionSet,
    place: &Place<'_>,
    range: Range<usize>,
) -> Extent {
    let mut extent = Extent::default();
    if let Some(weights) = place.as_slice::<G>(range.start, range.len()) {
        // A scan adds four vectors at a step, and then up to four singly.
        for chunk in weights.chunks(4 * (sum::STEPS - 4) * instructions.lanes::<G>()) {
            extent.merge(instructions.run(Scan(chunk)));
        }
    } else if range.len() <= CHUNK / 16 {
        read_extent(instructions, place, range, &mut [G::nearest(0.0); CHUNK / 16], &mut extent);
    } else {
        read_extent(instructions, place, range, &mut [G::nearest(0.0); CHUNK], &mut extent);
    }
    extent
}

fn read_extent<G: Float>(
    instructions: InstructionSet,
    place: &Place<'_>,
    range: Range<usize>,
    room: &mut [G],
    extent: &mut Extent,
) {
    for first in range.clone().step_by(room.len()) {
        let len = room.len().min(range.end - first);
        place.read_samples(first, &mut room[..len], false);
        extent.merge(instructions.run(Scan(&room[..len])));
    }
}

struct Scan<'a, G>(&'a [G]);

impl<G: Float> Vectorised<G> for Scan<'_, G> {
    type Output = Extent;

    #[cfg_attr(optimised, inline(always))]
    fn run<V: Hardware<Element = G>>(self, token: V::Token) -> Extent {
        let zero = V::fill(token, G::nearest(0.0));
        let mut total = Running::new(token);
        let [mut smallest, mut others] = [zero.splat(f64::INFINITY); 2];
        // Four quarters at once keep the loop from waiting on its own last results, and draw more
        // from memory than one stream can.
        let quarter = self.0.len() / (4 * V::LEN) * V::LEN;
        let (quarters, rest) = self.0.split_at(4 * quarter);
        let (front, back) = quarters.split_at(2 * quarter);
        let ((a, b), (c, d)) = (front.split_at(quarter), back.split_at(quarter));
        let front = a.chunks_exact(V::LEN).zip(b.chunks_exact(V::LEN));
        let back = c.chunks_exact(V::LEN).zip(d.chunks_exact(V::LEN));
        for ((a, b), (c, d)) in front.zip(back) {
            let (a, b) = (V::load(token, a), V::load(token, b));
            let (c, d) = (V::load(token, c), V::load(token, d));
            total.add((a + b) + (c + d));
            smallest = least_nonzero(least_nonzero(smallest, a), b);
            others = least_nonzero(least_nonzero(others, c), d);
        }
        smallest = smallest.at_most(others);
        for part in rest.chunks(V::LEN) {
            let a = match part.len() == V::LEN {
                true => V::load(token, part),
                false => V::load_partial(token, part, G::nearest(0.0)),
            };
            total.add(a);
            smallest = least_nonzero(smallest, a);
        }
        Extent { total: total.total(), smallest: -G::exact(V::reduce_max(-smallest)) }
    }
}

#[cfg_attr(optimised, inline(always))]
fn least_nonzero<V: Hardware>(least: Real<V>, weight: Real<V>) -> Real<V> {
    weight.ne(0.0).select(least.at_most(weight), least)
}

/// Names the first bad weight. If there is none, the total overflowed.
#[cold]
fn careful_total(
    inputs: &Inputs<'_>,
    geometry: &Geometry<'_>,
    place: &Place<'_>,
) -> Result<Divisor, Error> {
    let unit = libm::scalbn(1.0, LARGE_UNIT);
    let (mut total, mut room) = (Sum::default(), [0.0_f64; CHUNK]);
    for first in (0..geometry.count).step_by(CHUNK) {
        let weights = &mut room[..CHUNK.min(geometry.count - first)];
        place.read_samples(first, weights, false);
        for (sample, &weight) in (first..).zip(&*weights) {
            if !(0.0..f64::INFINITY).contains(&weight) {
                let message = format!(
                    "{}: {} has the weight {}, but a weight must be finite and not negative",
                    inputs.declaration.name,
                    geometry.samples.name_of(sample),
                    place.primitive.show(weight),
                );
                return Err(Error::new(ErrorKind::Weight, message).at(sample));
            }
            total.add(weight / unit);
        }
    }
    Ok(match total.get() {
        scaled if (scaled * unit).is_finite() => Divisor::new(scaled * unit),
        scaled => Divisor { scaled, exponent: LARGE_UNIT },
    })
}
