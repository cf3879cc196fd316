//! The stretches of a batch that threads take. They depend only on its shape.

use std::ops::Range;

/// The fewest elements in a segment, which repay its set-up even on the cheapest loss.
pub(super) const SMALLEST: usize = 8192;
const MOST: usize = 256;

/// A batch cut into stretches of samples.
#[derive(Clone, Copy)]
pub(super) struct Segments {
    samples: usize,
    len: usize,
    pub elements: usize,
    /// How many times cheaper an element is than one of the cheapest loss.
    pub cheapness: usize,
}

impl Segments {
    /// At most `most` segments, for samples of `width` elements.
    #[inline]
    pub fn new(samples: usize, width: usize, most: usize) -> Self {
        let elements = samples.saturating_mul(width);
        if elements <= SMALLEST {
            return Self { samples, len: samples, elements, cheapness: 1 };
        }
        let len = SMALLEST.div_ceil(width).max(samples.div_ceil(most.clamp(1, MOST)));
        Self { samples, len, elements, cheapness: 1 }
    }

    /// So that only the last segment ends inside a vector.
    #[inline]
    pub fn multiple_of(self, samples: usize) -> Self {
        if self.len >= self.samples {
            self
        } else {
            Self { len: self.len.next_multiple_of(samples), ..self }
        }
    }

    /// For work that is `factor` times cheaper than any loss.
    #[inline]
    pub fn coarser(self, factor: usize) -> Self {
        Self { len: self.len * factor, cheapness: factor, ..self }
    }

    /// At least 1.
    #[inline]
    pub fn count(self) -> usize {
        if self.samples <= self.len { 1 } else { self.samples.div_ceil(self.len) }
    }

    #[inline]
    pub fn range(self, segment: usize) -> Range<usize> {
        segment * self.len..self.samples.min((segment + 1) * self.len)
    }
}
