//! What the driver hands to a kernel.

use super::signature::{MAX_ARGUMENTS, MAX_PREDICTIONS};
use crate::memory::Stream;

/// Positions in [`Block::streams`]. The arguments come first.
pub(crate) const GRADIENTS: usize = MAX_ARGUMENTS;
pub(crate) const HESSIANS: usize = GRADIENTS + MAX_PREDICTIONS;
/// The losses, unweighted. This stream is null if they are not wanted.
pub(crate) const VALUES: usize = HESSIANS + MAX_PREDICTIONS;
/// A sample is absent where its weight is 0.
pub(crate) const WEIGHTS: usize = VALUES + 1;
/// Derivatives are multiplied by these, or by the weights if this stream is null, and by
/// [`Block::scale`].
pub(crate) const FACTORS: usize = WEIGHTS + 1;
pub(crate) const STREAMS: usize = FACTORS + 1;

/// Packed rows that will be needed soon, for the kernel to prefetch: an element of each for every
/// element of its own rows. They may lie anywhere.
pub(crate) type Upcoming<F> = [*const F; 4];

/// Some samples in the kernel's float type.
///
/// Element `j` of sample `s` lies at `s * pitch + j` if the lanes run `along` the rows, and
/// otherwise at `j * pitch + s`. Its weight and its factor lie at `s * pitch` in both cases, so
/// that a pitch of 0 repeats one vector. Unless `along`, that pitch is 0 or 1.
///
/// Whoever makes a block promises that all those places can be read, or for outputs written, in
/// every stream that the kernel's signature and order use.
#[derive(Clone, Copy)]
pub struct Block<F> {
    /// A whole number of vectors, unless `along`.
    pub(crate) samples: usize,
    /// At least two registers if `along`.
    pub(crate) row_len: usize,
    pub(crate) along: bool,
    /// If `along`, the most samples that may share the lanes.
    pub(crate) group: usize,
    pub(crate) scale: F,
    /// For each kept row, of each sample of a group, a vector per step along it.
    pub(crate) kept: *mut F,
    /// Whether the batch is too large for the cache, so that prefetching pays.
    pub(crate) looks_ahead: bool,
    /// Whether the gradients are so large that they should go straight to memory.
    pub(crate) bypasses_cache: bool,
    pub(crate) upcoming: Option<Upcoming<F>>,
    pub(crate) streams: [Stream<F>; STREAMS],
}
