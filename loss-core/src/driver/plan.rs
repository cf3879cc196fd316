//! How each input and output of a call reaches the kernel.

use super::segments::Segments;
use super::{Job, Purpose};
use crate::kernel::{FACTORS, GRADIENTS, HESSIANS, STREAMS, VALUES, WEIGHTS};
use crate::memory::{Axis, MAX_LANES, Place};
use crate::{Float, Kind, sum};
use arrayvec::ArrayVec;

/// Shorter rows that lie across memory stay so, with a sample in each lane.
const LONG_ROW: usize = 64;
/// The rows of a group should fit in this many bytes, so that they stay in a near cache from one pass
/// to the next.
const GROUP_BYTES: usize = 32 << 10;
/// The copies of a block should fit in this many bytes, so that they stay in the first cache.
const STAGE_BYTES: usize = 16 << 10;
/// Arrays up to this size are not worth prefetching.
const CACHED_BYTES: usize = 512 << 10;
/// About a core's second cache. A longer row would be evicted before its turn.
const LONGEST_PREFETCH: usize = 1 << 20;
/// With arrays of this size, the start of a gradient has left the last cache by the end of the call.
const UNCACHED_BYTES: usize = 8 << 20;
/// The most samples in a block of the careful sweep.
pub(super) const CAREFUL_BLOCK: usize = 128;
/// Scratch and partial sums may take this much, or 1/256 of the batch's size if that is more.
const SPARE_BYTES: usize = 4 << 20;
/// More columns than this in one set of the first cache would evict each other.
const DIRECT_COLUMNS: usize = 8;
/// Addresses this far apart share a set.
const CACHE_PERIOD: usize = 4096;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Route {
    /// The kernel works on the caller's memory. Only a last, partial vector is copied.
    Direct,
    /// Each block is copied to or from scratch.
    Staged,
    /// A shared input, copied once.
    Constant,
    /// A derivative by a shared prediction, summed from scratch.
    Summed,
    /// It lives in scratch alone.
    Scratch,
}

/// One stream of the kernel.
#[derive(Clone, Copy)]
pub(super) struct Slot<'a> {
    pub stream: usize,
    /// Absent only on the route [`Route::Scratch`].
    pub place: Option<Place<'a>>,
    pub route: Route,
    /// Elements per sample.
    pub width: usize,
    /// Whether the numbers are indices or bools.
    pub is_exact: bool,
    /// Where its copy starts in scratch, and the pitch there.
    pub offset: usize,
    pub pitch: usize,
}

impl Slot<'_> {
    #[inline]
    pub fn is_output(&self) -> bool {
        (GRADIENTS..=VALUES).contains(&self.stream)
    }
}

pub(super) struct Plan<'a> {
    pub slots: ArrayVec<Slot<'a>, STREAMS>,
    pub along: bool,
    /// If `along`, how many samples the kernel takes through each pass together.
    pub group: usize,
    /// Whether the kernel prefetches.
    pub looks_ahead: bool,
    /// Whether it may write gradients past the cache.
    pub bypasses_cache: bool,
    /// A block is a multiple of this many samples.
    pub granule: usize,
    /// The most samples in a block.
    pub block: usize,
    /// A segment is a multiple of this many samples.
    band: usize,
    /// Scratch starts with a vector of ones and one of zeros. The kept rows start here.
    pub kept: usize,
    pub scratch_len: usize,
    /// The elements in all the derivatives that are summed.
    pub summed: usize,
    pub segments: Segments,
    pub most_threads: usize,
}

impl<'a> Plan<'a> {
    /// An empty plan. It is filled in place, being too large to move in a small call.
    #[inline]
    pub fn new() -> Self {
        Self {
            slots: ArrayVec::new(),
            along: false,
            group: 1,
            looks_ahead: false,
            bypasses_cache: false,
            granule: 1,
            block: 1,
            band: 1,
            kept: 0,
            scratch_len: 0,
            summed: 0,
            segments: Segments::new(0, 1, 1),
            most_threads: 1,
        }
    }

    /// The careful sweep weighs the results itself, so it gets them all in scratch.
    pub fn lay_out<F: Float>(&mut self, job: &'a Job<'a, F>, careful: bool) {
        let lanes = job.inputs.instructions.lanes::<F>();
        let row_len = job.geometry.row_len;
        let row_bytes = row_len * size_of::<F>();
        // Along a row, the kernel's vector may be two registers.
        let vector = 2 * lanes;
        let mut rows = job.inputs.arguments().filter(|(_, kind, _)| *kind == Kind::Row);
        let lies_across = rows.next().is_some_and(|(.., row)| row.place(true).is_column_major());
        self.along = row_len >= vector && !(lies_across && row_len < LONG_ROW);
        if self.along {
            self.group = 1
                << (GROUP_BYTES / row_bytes)
                    .min(job.geometry.count.next_power_of_two())
                    .clamp(1, vector)
                    .ilog2();
        }
        self.granule = if self.along { 1 } else { lanes };
        self.band = if self.along { self.group } else { 2 * MAX_LANES };
        self.add_slots(job, careful);
        self.size_block::<F>(job.geometry.count, lanes, careful);

        let mut len = 2 * MAX_LANES;
        let mut width = 0;
        for slot in &mut self.slots {
            let samples = match slot.route {
                Route::Direct if self.along => 0,
                Route::Direct => lanes,
                Route::Constant if self.along => 1,
                _ => self.block,
            };
            slot.offset = len;
            slot.pitch = match (self.along, slot.route) {
                (true, Route::Constant) => 0,
                (true, _) => slot.width,
                (false, _) if slot.stream >= WEIGHTS => 1,
                (false, _) => samples,
            };
            len += (samples * slot.width).next_multiple_of(MAX_LANES);
            self.summed += if slot.route == Route::Summed { slot.width } else { 0 };
            width = width.max(slot.width);
        }
        let kept_row = if self.along {
            self.group * row_len.next_multiple_of(vector)
        } else {
            row_len * lanes
        };
        self.kept = len;
        self.scratch_len = len + job.kernel.kept() * kept_row;

        let count = job.geometry.count;
        let bytes = count.saturating_mul(row_bytes.max(size_of::<F>()));
        self.looks_ahead = row_bytes <= LONGEST_PREFETCH && bytes > CACHED_BYTES;
        let mut outputs = self.slots.iter().filter(|slot| slot.is_output());
        self.bypasses_cache =
            bytes >= UNCACHED_BYTES && outputs.all(|slot| slot.route == Route::Direct);
        let spare = SPARE_BYTES.max(count.saturating_mul(width) / 128 * size_of::<F>());
        let most_segments = match self.summed {
            0 => usize::MAX,
            summed => (spare / (summed * size_of::<sum::Sum>())).max(2),
        };
        self.segments = Segments::new(count, width, most_segments).multiple_of(self.band);
        self.most_threads = match self.scratch_len * size_of::<F>() {
            ..=0x10000 => usize::MAX,
            bytes => (spare / bytes).max(2),
        };
    }

    fn add_slots<F: Float>(&mut self, job: &'a Job<'a, F>, careful: bool) {
        let (along, row_len, is_single) =
            (self.along, job.geometry.row_len, job.geometry.count == 1);
        let mut add = |stream: usize, kind: Kind, place: Option<Place<'a>>, is_shared: bool| {
            let is_output = (GRADIENTS..=VALUES).contains(&stream);
            let route = match &place {
                None => Route::Scratch,
                Some(_) if is_shared && is_output => Route::Summed,
                Some(_) if careful && is_output => Route::Staged,
                Some(place) if is_direct::<F>(place, along, is_single) => Route::Direct,
                Some(_) if is_shared => Route::Constant,
                Some(_) => Route::Staged,
            };
            let (width, is_exact) = (kind.width(row_len), matches!(kind, Kind::Bool | Kind::Index));
            self.slots.push(Slot { stream, place, route, width, is_exact, offset: 0, pitch: 0 });
        };
        for (argument, (_, kind, column)) in job.inputs.arguments().enumerate() {
            add(argument, kind, Some(column.place(kind.is_row())), column.is_shared());
        }
        // A kernel with the Hessian has the gradient too.
        let orders = if job.hessian.is_some() { 2 } else { usize::from(job.gradient.is_some()) };
        for (first, buffers) in
            [(GRADIENTS, job.gradient), (HESSIANS, job.hessian)].into_iter().take(orders)
        {
            for (prediction, column) in job.inputs.predictions.iter().enumerate() {
                let (_, kind) = job.inputs.declaration.predictions[prediction];
                let place = buffers.map(|buffers| buffers[prediction].place(kind.is_row()));
                add(first + prediction, kind, place, column.is_shared());
            }
        }
        if careful || job.values.is_some() {
            add(VALUES, Kind::Real, job.values.map(|values| values.place(false)), false);
        }
        if careful {
            return add(WEIGHTS, Kind::Real, None, false);
        }
        if let Some(weights) = job.inputs.weights {
            add(WEIGHTS, Kind::Real, Some(weights.place(false)), false);
        }
        if let Purpose::Backward(upstream) = job.purpose {
            add(FACTORS, Kind::Real, Some(upstream.place(false)), upstream.is_shared());
        }
    }

    fn size_block<F: Float>(&mut self, count: usize, lanes: usize, careful: bool) {
        let copied = |slot: &&Slot<'_>| {
            slot.route != Route::Direct && !(self.along && slot.route == Route::Constant)
        };
        let width: usize = self.slots.iter().filter(copied).map(|slot| slot.width).sum();
        let mut block = sum::STEPS * self.granule;
        let mut places = self.slots.iter().filter_map(|slot| slot.place.as_ref());
        let is_transposed = places.any(Place::is_column_major);
        // Columns need longer blocks, so that each gives several cache lines at a time.
        let room = if is_transposed && !self.along { 2 * STAGE_BYTES } else { STAGE_BYTES };
        if let Some(fitting) = (room / size_of::<F>()).checked_div(width) {
            // Long rows that lie across memory are fetched several at a time, to use whole cache lines.
            let fewest = match self.along {
                true if is_transposed => {
                    let affordable = (SPARE_BYTES / 4 / size_of::<F>() / width).max(count / 128);
                    MAX_LANES.min(affordable).max(1)
                }
                true => 1,
                false => lanes,
            };
            let unit = if self.along { self.group } else { 2 * self.granule };
            block = block.min(fitting & !(unit - 1)).max(fewest).max(self.group);
        }
        // Likewise numbers that lie across memory: enough runs of them to be transposed together.
        let periods = self.slots.iter().filter_map(|slot| slot.place.as_ref()?.period());
        let band = periods.max().unwrap_or(0).saturating_mul(MAX_LANES);
        if !self.along && band > 0 && band <= SPARE_BYTES / size_of::<F>() / width.max(1) {
            self.band = band;
            block = band * (block / band).max(1);
        }
        if careful {
            block = block.min(CAREFUL_BLOCK);
        }
        self.block = block.min((count.max(1) + self.granule - 1) & !(self.granule - 1));
    }
}

/// Whether the kernel can address a place as it lies.
#[inline]
fn is_direct<F: Float>(place: &Place<'_>, along: bool, is_single: bool) -> bool {
    let Some(step) = place.step() else { return false };
    place.primitive == F::PRIMITIVE
        && if along {
            place.row.len == 1 || place.row.stride == 1
        } else {
            (step == 1 || is_single)
                && (place.row.len <= DIRECT_COLUMNS || is_spread::<F>(place.row))
        }
}

/// Whether the columns fall into different sets of the cache, as they do not a power of two apart.
fn is_spread<F>(row: Axis) -> bool {
    let (mut sets, stride) =
        ([0_u8; CACHE_PERIOD / 64], row.stride.unsigned_abs() * size_of::<F>());
    row.len < LONG_ROW
        && (0..row.len).all(|column| {
            let set = &mut sets[column.wrapping_mul(stride) % CACHE_PERIOD / 64];
            *set += 1;
            usize::from(*set) <= DIRECT_COLUMNS / 2
        })
}
