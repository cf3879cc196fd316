//! The loop over a block's samples, and the choice of its form.

use super::{EARLY, IN_FLIGHT, LEAD, Lanewise, MOST_EARLY, MOST_STAGES, has_few_inputs, traffic};
use crate::formula::{Formula, Sample};
use crate::instruction_set::Vectorised;
use crate::kernel::{Block, GRADIENT, signature};
use crate::lanes::{Adding, Pair};
use crate::memory::flush_uncached;
use crate::sum::{Running, Sum};
use crate::{Float, Hardware, InstructionSet};
use std::mem::MaybeUninit;

/// How many registers of losses are added plainly before the sum is compensated.
const RUN: usize = 4;

/// The kernel's sum for a block.
#[inline]
pub(in crate::kernel) fn run<T: Formula, F: Float, const ORDER: u8, const ALONG: bool>(
    instructions: InstructionSet,
    constants: T::Constants,
    block: &Block<F>,
) -> Sum {
    let lanes = instructions.lanes::<F>();
    let pass = |start, end, gap| {
        instructions.run(Pass::<T, F, ORDER, ALONG> { constants, block, start, end, gap })
    };
    if ALONG || !is_paired::<T>(ORDER, false, lanes * size_of::<F>()) {
        return pass(0, block.samples, lanes);
    }
    let paired = block.samples & !(2 * lanes - 1);
    // Both registers take the last samples, which spares a second copy of the formula.
    let last = || pass(paired, block.samples, 0).halved();
    if paired == 0 {
        return last();
    }
    let mut total = pass(0, paired, lanes);
    if paired < block.samples {
        total.merge(last());
    }
    total
}

/// Whether a kernel takes two registers of this size at a time, so that each fills the other's
/// waits. That doubles its time to compile, so it is kept for where it gains most.
const fn is_paired<T: Formula>(order: u8, along: bool, bytes: usize) -> bool {
    let is_rare = order > GRADIENT || bytes == 16 && cfg!(target_arch = "x86_64");
    // A long formula has enough steps that do not wait.
    let waits = has_few_inputs::<T>() && T::COST <= 400 && bytes >= 32;
    !is_rare && (along || waits)
}

/// The samples `start..end` of a block.
struct Pass<'a, T: Formula, F, const ORDER: u8, const ALONG: bool> {
    /// A copy, so that the optimiser sees that no store changes it.
    constants: T::Constants,
    block: &'a Block<F>,
    start: usize,
    end: usize,
    /// How many samples lie between the first lanes of two registers.
    gap: usize,
}

impl<T: Formula, F: Float, const ORDER: u8, const ALONG: bool> Vectorised<F>
    for Pass<'_, T, F, ORDER, ALONG>
{
    type Output = Sum;

    #[cfg_attr(optimised, inline(always))]
    fn run<V: Hardware<Element = F>>(self, token: V::Token) -> Sum {
        if const { is_paired::<T>(ORDER, ALONG, size_of::<V>()) } {
            // Without a gap, the second register would touch what the first has stored.
            if const { traffic::may_bypass_cache::<T>(ORDER) }
                && self.gap > 0
                && traffic::bypasses_cache::<T, F>(self.block)
            {
                let total = self.sweep::<Pair<V>>(token, true);
                flush_uncached();
                return total;
            }
            self.sweep::<Pair<V>>(token, false)
        } else {
            self.sweep::<V>(token, false)
        }
    }
}

impl<T: Formula, F: Float, const ORDER: u8, const ALONG: bool> Pass<'_, T, F, ORDER, ALONG> {
    #[cfg_attr(optimised, inline(always))]
    fn sweep<V: Hardware<Element = F>>(self, token: V::Token, bypasses_cache: bool) -> Sum {
        const { assert!(T::EARLY <= MOST_EARLY && T::STAGES <= MOST_STAGES) };
        const { assert!(T::EARLY == 0 || signature::of::<T>().rows.len == 0) };
        let Self { constants, block, start, end, gap } = self;
        let mut room = [const { MaybeUninit::uninit() }; IN_FLIGHT * MOST_EARLY];
        let mut lanes = Lanewise::<T, V, ORDER, ALONG>::new(token, block, start, start);
        lanes.early = room.as_mut_ptr();
        lanes.block.bypasses_cache = bypasses_cache;
        let zero = lanes.splat(0.0);
        let (mut total, mut run) = (Running::new(token), zero);
        let lead = LEAD * V::LEN;
        lanes.sample = start.wrapping_sub(T::STAGES * lead);
        while (lanes.sample as isize) < end as isize {
            // This is their sum. Of a sum, the optimiser would make a second pointer into each stream.
            lanes.second = lanes.sample ^ gap;
            if const { T::STAGES > 0 } {
                self.stage::<V, EARLY>(&lanes, T::STAGES * lead);
            }
            if const { T::STAGES > 1 } {
                self.stage::<V, { EARLY + 1 }>(&lanes, (T::STAGES - 1) * lead);
            }
            if const { T::STAGES > 2 } {
                self.stage::<V, { EARLY + 2 }>(&lanes, lead);
            }
            if const { T::STAGES > 0 } && (lanes.sample as isize) < start as isize {
                lanes.advance();
                continue;
            }
            let weight = lanes.weigh();
            if ALONG {
                lanes.group.clear_absent(block, T::DECLARATION, ORDER);
            }
            if !ALONG || lanes.present.any() {
                lanes.check_scalars();
                T::evaluate(constants, &mut lanes);
                let value = lanes.finish();
                run = lanes.present.select(weight.mul_add(value, run), run);
            }
            lanes.fetch_ahead();
            lanes.advance();
            if ALONG || lanes.sample.is_multiple_of(RUN * V::Register::LEN) {
                total.add(V::fold::<Adding>(run));
                run = zero;
            }
        }
        total.add(V::fold::<Adding>(run));
        if (lanes.poison * 0.0).is_nan().any() {
            super::unlikely();
            return Sum::NAN;
        }
        total.total()
    }

    /// Runs an early stage on the samples that lie `ahead` of those in the lanes, if there are any.
    #[cfg_attr(optimised, inline(always))]
    fn stage<V: Hardware<Element = F>, const STAGE: u8>(
        &self,
        lanes: &Lanewise<T, V, ORDER, ALONG>,
        ahead: usize,
    ) {
        let sample = lanes.sample.wrapping_add(ahead);
        if (STAGE == EARLY || sample as isize >= self.start as isize) && sample < self.end {
            let second = lanes.second.wrapping_add(ahead);
            let mut stage =
                Lanewise::<T, V, STAGE, false>::new(lanes.token, &lanes.block, sample, second);
            stage.early = lanes.early;
            T::evaluate(self.constants, &mut stage);
        }
    }
}
