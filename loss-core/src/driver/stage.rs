//! One thread's scratch, and the blocks that it runs through the kernel.
#![allow(unsafe_code)]

use super::Job;
use super::plan::{Plan, Route, Slot};
use crate::Float;
use crate::kernel::{Block, STREAMS, Upcoming, WEIGHTS};
use crate::memory::{MAX_LANES, Stream, Transfer};
use crate::sum::{STEPS, Sum};
use std::mem::MaybeUninit;

/// Scratch up to this size lies on the stack, so that a call on short rows allocates nothing.
const STACK_BYTES: usize = 40 << 10;
const SMALL_STACK_BYTES: usize = 2 << 10;

#[repr(align(64))]
struct CacheLine(#[expect(dead_code, reason = "only its memory is used")] [u8; 64]);

pub(super) struct Stage<'a, F> {
    pub job: &'a Job<'a, F>,
    pub plan: &'a Plan<'a>,
    scratch: *mut F,
    block: Block<F>,
    /// The samples that are loaded, without padding.
    pub first: usize,
    pub count: usize,
}

/// Lends `work` a stage. The kernel multiplies derivatives by `scale`.
#[inline]
pub(super) fn with_stage<'a, F: Float>(
    job: &'a Job<'a, F>,
    plan: &'a Plan<'a>,
    scale: F,
    work: impl FnOnce(&mut Stage<'a, F>),
) {
    let mut work = Some(work);
    let start = &mut |scratch: &mut [MaybeUninit<CacheLine>]| {
        let scratch = scratch.as_mut_ptr().cast::<F>();
        let (row_len, along, kept) =
            (job.geometry.row_len, plan.along, scratch.wrapping_add(plan.kept));
        let block = Block {
            samples: 0,
            row_len,
            along,
            group: plan.group,
            scale,
            kept,
            looks_ahead: plan.looks_ahead,
            bypasses_cache: plan.bypasses_cache,
            upcoming: None,
            streams: [Stream::NULL; STREAMS],
        };
        let mut stage = Stage { job, plan, scratch, block, first: 0, count: 0 };
        stage.load_constants();
        if let Some(work) = work.take() {
            work(&mut stage);
        }
    };
    match plan.scratch_len * size_of::<F>() {
        ..=SMALL_STACK_BYTES => on_stack::<{ SMALL_STACK_BYTES / 64 }>(start),
        bytes if bytes <= STACK_BYTES => on_stack::<{ STACK_BYTES / 64 }>(start),
        bytes => {
            // glibc often cannot reuse a freed aligned block, so each call would fault in new pages.
            let mut room = Box::<[u8]>::new_uninit_slice(bytes.next_multiple_of(64) + 64);
            // SAFETY: both types take any bytes.
            start(unsafe { room.align_to_mut() }.1);
        }
    }
}

/// A frame of its own, so that a small call does not pay to probe a large one.
#[inline(never)]
fn on_stack<const LINES: usize>(work: &mut dyn FnMut(&mut [MaybeUninit<CacheLine>])) {
    work(&mut [const { MaybeUninit::uninit() }; LINES]);
}

impl<'a, F: Float> Stage<'a, F> {
    fn load_constants(&mut self) {
        let (one, zero) = (F::nearest(1.0), F::nearest(0.0));
        // SAFETY: the plan keeps the start of scratch for these.
        unsafe {
            self.scratch.cast::<[[F; MAX_LANES]; 2]>().write([[one; MAX_LANES], [zero; MAX_LANES]])
        };
        for slot in self.plan.slots.iter().filter(|slot| slot.route == Route::Constant) {
            let count = if self.plan.along { 1 } else { self.plan.block };
            if let Some(place) = &slot.place {
                let transfer = Transfer { first: 0, count, ..self.transfer(slot) };
                // SAFETY: a shared place repeats its sample, and the plan has room for `count`.
                unsafe { place.read(transfer, slot.is_exact) };
            }
        }
    }

    #[inline]
    fn copy_of(&self, slot: &Slot<'_>) -> Stream<F> {
        Stream { origin: self.scratch.wrapping_add(slot.offset), pitch: slot.pitch as isize }
    }

    #[inline]
    fn transfer(&self, slot: &Slot<'_>) -> Transfer<F> {
        let (instructions, by_sample) = (self.job.inputs.instructions, self.plan.along);
        Transfer {
            instructions,
            first: self.first,
            count: self.count,
            stream: self.copy_of(slot),
            by_sample,
        }
    }

    #[inline]
    fn is_copied(&self, slot: &Slot<'_>) -> bool {
        slot.route == Route::Staged
            || (slot.route == Route::Direct && self.count < self.block.samples)
    }

    /// Makes the next block out of the samples `first..end`: whole vectors, or else a padded one.
    pub fn load(&mut self, first: usize, end: usize) {
        assert!(first < end && end <= self.job.geometry.count);
        let Plan { along, granule, block, .. } = *self.plan;
        let whole = block.min(end - first) & !(granule - 1);
        self.first = first;
        self.count = if whole > 0 { whole } else { end - first };
        self.block.samples = whole.max(granule);
        let padding = self.block.samples - self.count;

        let ones = if padding == 0 { 0 } else { MAX_LANES - self.count };
        self.block.streams[WEIGHTS] = Stream { origin: self.scratch.wrapping_add(ones), pitch: 0 };
        for slot in &self.plan.slots {
            self.block.streams[slot.stream] = match &slot.place {
                Some(place) if slot.route == Route::Direct && padding == 0 => {
                    let is_by_sample = along || slot.stream >= WEIGHTS;
                    let pitch =
                        if is_by_sample { place.step().unwrap_or(0) } else { place.row.stride };
                    Stream { origin: place.address(first), pitch }
                }
                Some(place) if self.is_copied(slot) && !slot.is_output() => {
                    // SAFETY: the samples exist, and the plan has room for a block of them.
                    unsafe { place.read(self.transfer(slot), slot.is_exact) };
                    if padding > 0 {
                        self.pad(slot);
                    }
                    self.copy_of(slot)
                }
                _ => self.copy_of(slot),
            };
        }
        if self.plan.looks_ahead {
            self.block.upcoming = self.upcoming();
        }
    }

    /// The hardware prefetches nothing while the kernel works on rows that are in the cache. So the
    /// kernel asks for the inputs that follow, and for its own outputs.
    fn upcoming(&self) -> Option<Upcoming<F>> {
        let next = self.first + if self.plan.along { self.plan.group } else { self.count };
        let mut rows = self.plan.slots.iter().filter_map(|slot| {
            let place = slot.place.as_ref().filter(|place| place.is_packed::<F>())?;
            Some(place.address::<F>(if slot.is_output() { self.first } else { next }).cast_const())
        });
        let mut upcoming = [rows.next()?; _];
        upcoming[1..].iter_mut().zip(rows).for_each(|(start, row)| *start = row);
        Some(upcoming)
    }

    /// Spare lanes get weight 0. They repeat a real sample, which keeps them off slow paths.
    fn pad(&self, slot: &Slot<'_>) {
        let copy = self.copy_of(slot);
        for element in 0..slot.width {
            // SAFETY: each line of the copy has room for a vector, and starts with a sample.
            unsafe {
                let filler = if slot.stream == WEIGHTS {
                    F::nearest(0.0)
                } else {
                    copy.at(element, 0).read()
                };
                let spare = copy.at(element, self.count).cast::<MaybeUninit<F>>();
                std::slice::from_raw_parts_mut(spare, self.block.samples - self.count)
                    .fill(MaybeUninit::new(filler));
            }
        }
    }

    /// Gives the kernel weight 1 where `weights` are not 0. It needs the plan of the careful sweep.
    pub fn mark_present(&mut self, weights: &[f64]) {
        let slot = self
            .plan
            .slots
            .last()
            .filter(|slot| slot.stream == WEIGHTS && slot.route == Route::Scratch);
        let marks = self.copy_of(slot.expect("the careful plan ends with the weights"));
        for sample in 0..self.block.samples {
            let is_present = weights.get(sample).is_some_and(|&weight| weight != 0.0);
            // SAFETY: the plan has room for a block.
            unsafe { marks.at(0, sample).write(F::convert(is_present)) };
        }
    }

    /// Runs the kernel on the loaded block.
    #[inline]
    pub fn run(&mut self) -> (Sum, Results<'_, 'a, F>) {
        let (kernel, instructions) = (self.job.kernel, self.job.inputs.instructions);
        let most = STEPS * self.plan.granule;
        if self.block.samples <= most {
            return (kernel.run(instructions, &self.block), Results(self));
        }
        // Only samples across the lanes come in blocks longer than the kernel can sum.
        let (mut part, mut total) = (self.block, Sum::default());
        for first in (0..self.block.samples).step_by(most) {
            part.samples = most.min(self.block.samples - first);
            for (index, (part, whole)) in
                part.streams.iter_mut().zip(self.block.streams).enumerate()
            {
                if !whole.is_null() {
                    part.origin =
                        if index >= WEIGHTS { whole.at(first, 0) } else { whole.at(0, first) };
                }
            }
            total.merge(kernel.run(instructions, &part));
        }
        (total, Results(self))
    }
}

/// A stage whose outputs the kernel has written.
pub(super) struct Results<'s, 'a, F>(&'s mut Stage<'a, F>);

impl<'a, F: Float> Results<'_, 'a, F> {
    #[inline]
    pub fn stage(&self) -> &Stage<'a, F> {
        self.0
    }

    /// The lines of an output: one per sample where lanes run along rows, else one per element.
    pub fn lines(&self, slot: &Slot<'_>) -> impl ExactSizeIterator<Item = &[F]> {
        assert!(slot.is_output());
        let (stream, count) = (self.0.block.streams[slot.stream], self.0.count);
        let (lines, len) =
            if self.0.plan.along { (count, slot.width) } else { (slot.width, count) };
        // SAFETY: the kernel has written them.
        (0..lines).map(move |line| unsafe { std::slice::from_raw_parts(stream.at(line, 0), len) })
    }

    /// All of an output, if its lines are adjacent.
    pub fn packed(&self, slot: &Slot<'_>) -> Option<&[F]> {
        let (first, lines) = (self.lines(slot).next()?, self.lines(slot).len());
        let stream = self.0.block.streams[slot.stream];
        // SAFETY: as in `lines`.
        (stream.pitch == first.len() as isize)
            .then(|| unsafe { std::slice::from_raw_parts(stream.origin, lines * first.len()) })
    }

    /// One element of an output, for the `sample`th of the block.
    #[inline]
    pub fn element(&mut self, slot: &Slot<'_>, sample: usize, element: usize) -> &mut F {
        assert!(slot.is_output() && sample < self.0.count && element < slot.width);
        let stream = self.0.block.streams[slot.stream];
        let place =
            if self.0.plan.along { stream.at(sample, element) } else { stream.at(element, sample) };
        // SAFETY: the kernel has written it, and this thread alone has these samples.
        unsafe { &mut *place }
    }

    /// Copies the outputs that are in scratch to the caller.
    pub fn store(self) {
        let stage = &*self.0;
        for slot in stage.plan.slots.iter().filter(|slot| slot.is_output() && stage.is_copied(slot))
        {
            if let Some(place) = &slot.place {
                // SAFETY: an output's place is a buffer, and this thread alone has these samples.
                unsafe { place.write(stage.transfer(slot)) };
            }
        }
    }
}

/// Writes the derivative by a shared prediction. The sweep must be over.
pub(super) fn store_summed<F: Float>(slot: &Slot<'_>, element: usize, value: F) {
    assert!(slot.route == Route::Summed && element < slot.width);
    if let Some(place) = &slot.place {
        // SAFETY: the place is a buffer of one sample, which no other thread touches.
        unsafe { place.address::<F>(0).offset(element as isize * place.row.stride).write(value) };
    }
}
