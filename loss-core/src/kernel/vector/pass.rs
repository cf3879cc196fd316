//! The loop over a block's samples, and the choice of its form.

use super::{EARLY, EARLY_ROOM, Lanewise, is_costly};
use crate::formula::{Formula, Sample};
use crate::instruction_set::Vectorised;
use crate::kernel::{Block, GRADIENT, signature};
use crate::lanes::{Adding, Pair};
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
    let mut total = if paired > 0 { pass(0, paired, lanes) } else { Sum::default() };
    if paired < block.samples {
        // Both registers take the last samples, which spares a second copy of the formula.
        total.merge(pass(paired, block.samples, 0).halved());
    }
    total
}

/// Whether a kernel takes two registers of this size at a time, so that each fills the other's
/// waits. That doubles its time to compile, so it is kept for where it gains most.
const fn is_paired<T: Formula>(order: u8, along: bool, bytes: usize) -> bool {
    let is_rare = order > GRADIENT || bytes == 16 && cfg!(target_arch = "x86_64");
    // A long formula has enough steps that do not wait.
    let waits = is_costly::<T>() && T::COST <= 400 && bytes >= 32;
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
            self.sweep::<Pair<V>>(token)
        } else {
            self.sweep::<V>(token)
        }
    }
}

impl<T: Formula, F: Float, const ORDER: u8, const ALONG: bool> Pass<'_, T, F, ORDER, ALONG> {
    #[cfg_attr(optimised, inline(always))]
    fn sweep<V: Hardware<Element = F>>(self, token: V::Token) -> Sum {
        const { assert!(T::EARLY <= EARLY_ROOM) };
        const { assert!(T::EARLY == 0 || signature::of::<T>().rows.len == 0) };
        let Self { constants, block, start, end, gap } = self;
        let mut room = [const { MaybeUninit::uninit() }; EARLY_ROOM];
        let mut lanes = Lanewise::<T, V, ORDER, ALONG>::new(token, block, start, gap);
        let zero = lanes.splat(0.0);
        let (mut total, mut run, mut early_end) = (Running::new(token), zero, 0);
        while lanes.sample < end {
            if const { T::EARLY > 0 } && lanes.sample >= early_end {
                early_end = end.min(lanes.sample + EARLY_ROOM / T::EARLY * V::LEN);
                let mut first =
                    Lanewise::<T, V, EARLY, false>::new(token, block, lanes.sample, gap);
                (first.early, lanes.early) = (room.as_mut_ptr(), room.as_mut_ptr());
                while first.sample < early_end {
                    T::evaluate(constants, &mut first);
                    lanes.fetch_others(first.sample);
                    first.advance();
                }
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
            lanes.fetch_inputs();
            if T::EARLY == 0 {
                lanes.fetch_others(lanes.sample);
            }
            lanes.advance();
            if ALONG || lanes.sample.is_multiple_of(RUN * V::Register::LEN) {
                total.add(V::fold::<Adding>(run));
                run = zero;
            }
        }
        total.add(V::fold::<Adding>(run));
        let mut total = total.total();
        if (lanes.poison * 0.0).is_nan().any() {
            total.add(f64::NAN);
        }
        total
    }
}
