//! Run-time choice of the vector instructions.

use crate::{Element, Hardware, Vector};
use fearless_simd::{Level, Simd};
use std::fmt;

/// A set of vector instructions that this CPU has.
///
/// Kernels are built for AVX-512, for AVX2 and for the target's baseline. Batches use the widest
/// that the CPU has; the others are there to be tested and timed.
#[derive(Clone, Copy)]
pub struct InstructionSet(Level);

/// Work that is written once for all vector types.
pub(crate) trait Vectorised<F: Element> {
    type Output;

    /// It must be inlined, to be compiled with the instruction set enabled.
    fn run<V: Hardware<Element = F>>(self, token: V::Token) -> Self::Output;
}

impl InstructionSet {
    /// The widest that this CPU has.
    #[inline]
    pub fn detect() -> Self {
        Self(Level::new())
    }

    /// All that this CPU has and that kernels are built for, widest first.
    pub fn available() -> Vec<Self> {
        let widest = Level::new();
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        let levels =
            [Some(widest), widest.as_avx2().map(Level::Avx2), widest.as_sse2().map(Level::Sse2)];
        #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
        let levels = [Some(widest)];
        let mut sets: Vec<Self> = levels.into_iter().flatten().map(Self).collect();
        sets.dedup();
        sets
    }

    /// `"AVX-512"`, `"AVX2"`, `"SSE2"`, `"NEON"`, `"SIMD128"` or `"scalar"`.
    pub fn name(self) -> &'static str {
        match self.bytes() {
            64 => "AVX-512",
            32 => "AVX2",
            _ if self.0.is_fallback() => "scalar",
            _ if cfg!(target_arch = "aarch64") => "NEON",
            _ if cfg!(target_family = "wasm") => "SIMD128",
            _ => "SSE2",
        }
    }

    /// How many floats a vector holds.
    #[inline]
    pub(crate) fn lanes<F>(self) -> usize {
        self.bytes() / size_of::<F>()
    }

    #[inline]
    fn bytes(self) -> usize {
        match self.0 {
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Level::Avx512(_) => 64,
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Level::Avx2(_) => 32,
            _ => 16,
        }
    }

    /// SSE4.2 runs the SSE2 code: a fourth copy of every kernel would gain little on few CPUs.
    #[inline]
    pub(crate) fn run<F: Element, W: Vectorised<F>>(self, work: W) -> W::Output {
        #[cfg(all(any(target_arch = "x86", target_arch = "x86_64"), target_feature = "sse2"))]
        match self.0 {
            Level::Avx512(token) => enter(token, work),
            Level::Avx2(token) => enter(token, work),
            level => enter(level.as_sse2().expect("the target has SSE2"), work),
        }
        #[cfg(not(all(
            any(target_arch = "x86", target_arch = "x86_64"),
            target_feature = "sse2"
        )))]
        fearless_simd::dispatch!(self.0, token => enter(token, work))
    }
}

#[inline]
fn enter<F: Element, S: Simd, W: Vectorised<F>>(token: S, work: W) -> W::Output {
    token.vectorize(
        #[inline(always)]
        || work.run::<Vector<F, S>>(token),
    )
}

impl PartialEq for InstructionSet {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl Eq for InstructionSet {}

impl fmt::Display for InstructionSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for InstructionSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
