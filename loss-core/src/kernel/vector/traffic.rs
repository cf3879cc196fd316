//! What a kernel does about a batch that is too large for the cache.

use super::{Lanewise, has_few_inputs};
use crate::formula::Formula;
use crate::kernel::signature::{self, Scalar};
use crate::kernel::{Block, GRADIENT, GRADIENTS, WEIGHTS};
use crate::memory::{UNCACHED_ALIGNMENT, prefetch};
use crate::{Float, Hardware};

/// How many bytes ahead the streams are prefetched.
const AHEAD: usize = 4096;
const CACHE_LINE: usize = 64;
/// Memory sets the pace of a formula up to this cost. Uncached stores slow a costlier one down.
const CHEAP: usize = 35;

/// Whether a kernel gets a second loop, which writes its gradients past the cache.
pub(super) const fn may_bypass_cache<T: Formula>(order: u8) -> bool {
    cfg!(target_arch = "x86_64") && order == GRADIENT && has_few_inputs::<T>() && T::COST <= CHEAP
}

/// Whether a block asks for that loop, and its gradients are aligned for it.
#[inline]
pub(super) fn bypasses_cache<T: Formula, F>(block: &Block<F>) -> bool {
    let is_aligned = |scalar: &Scalar| {
        let first = block.streams[GRADIENTS + scalar.argument].at(scalar.element, 0);
        first.addr().is_multiple_of(UNCACHED_ALIGNMENT)
    };
    let scalars = &signature::of::<T>().scalars;
    block.bypasses_cache
        && scalars.items[..scalars.len].iter().filter(|x| is_predicted::<T>(x)).all(is_aligned)
}

#[inline(always)]
fn is_predicted<T: Formula>(scalar: &Scalar) -> bool {
    scalar.argument < T::DECLARATION.predictions.len()
}

impl<T: Formula, F: Float, V: Hardware<Element = F>, const ORDER: u8, const ALONG: bool>
    Lanewise<T, V, ORDER, ALONG>
{
    /// Asks for the inputs, the weights and the gradients of later samples.
    #[cfg_attr(optimised, inline(always))]
    pub(super) fn fetch_ahead(&self) {
        if const { has_few_inputs::<T>() } && self.block.looks_ahead {
            for scalar in &Self::SIGNATURE.scalars.items[..Self::SIGNATURE.scalars.len] {
                self.fetch_stream(scalar.argument, scalar.element);
                if ORDER >= GRADIENT && is_predicted::<T>(scalar) && !self.block.bypasses_cache {
                    self.fetch_stream(GRADIENTS + scalar.argument, scalar.element);
                }
            }
            self.fetch_stream(WEIGHTS, 0);
        }
    }

    #[cfg_attr(optimised, inline(always))]
    fn fetch_stream(&self, stream: usize, element: usize) {
        Self::fetch(self.place(stream, element, 0).wrapping_byte_add(AHEAD));
    }

    /// Asks for the rows that come next, while a sum keeps the CPU busy.
    #[cfg_attr(optimised, inline(always))]
    pub(super) fn fetch_rows(&mut self) {
        if let (true, Some(starts)) = (self.is_first_sum, &self.block.upcoming) {
            for start in &starts[..starts.len().min(Self::SIGNATURE.rows.len + 1)] {
                Self::fetch(start.wrapping_add(self.fetched));
            }
            self.fetched += V::LEN;
        }
    }

    /// Asks for a vector.
    #[cfg_attr(optimised, inline(always))]
    fn fetch(place: *const F) {
        for line in 0..size_of::<V>().div_ceil(CACHE_LINE) {
            prefetch(place.wrapping_byte_add(line * CACHE_LINE));
        }
    }
}
