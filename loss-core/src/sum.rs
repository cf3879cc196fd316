//! Sums that do not drift.

use crate::lanes::Adding;
use crate::{Element, Hardware, Mask, Real};

/// A sum in about twice the precision of `f64`. An infinity or NaN stays.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sum {
    high: f64,
    low: f64,
}

impl Sum {
    pub(crate) const NAN: Self = Self { high: f64::NAN, low: 0.0 };

    /// Knuth's two-sum, which needs no order of magnitudes.
    #[inline(always)]
    pub(crate) fn add(&mut self, term: f64) {
        let high = self.high + term;
        let taken = high - self.high;
        self.low += (self.high - (high - taken)) + (term - taken);
        self.high = high;
    }

    #[inline]
    pub(crate) fn merge(&mut self, other: Self) {
        self.add(other.high);
        self.low += other.low;
    }

    #[inline]
    pub(crate) fn halved(self) -> Self {
        Self { high: 0.5 * self.high, low: 0.5 * self.low }
    }

    #[inline]
    pub(crate) fn get(self) -> f64 {
        // An infinity leaves NaN as its error.
        if self.low.is_nan() { self.high } else { self.high + self.low }
    }
}

/// A sum in each lane, with the rounding errors added up beside it. An infinity turns to NaN.
///
/// The error of an addition is recovered exactly while the sum outweighs the term, and otherwise
/// to within a rounding of the term. The errors' own sum is off by at most `n²u²` of the total,
/// which is under `u / 16` in `f32` for [`STEPS`] additions.
#[derive(Clone, Copy)]
pub(crate) struct Running<V> {
    sum: Real<V>,
    errors: Real<V>,
}

/// How many additions a [`Running`] sum may take.
pub(crate) const STEPS: usize = 1024;

impl<V: Hardware> Running<V> {
    #[cfg_attr(optimised, inline(always))]
    pub fn new(token: V::Token) -> Self {
        let zero = V::fill(token, V::Element::nearest(0.0));
        Self { sum: zero, errors: zero }
    }

    #[cfg_attr(optimised, inline(always))]
    pub fn add(&mut self, term: Real<V>) {
        let sum = self.sum + term;
        self.errors = self.errors + (term + (self.sum - sum));
        self.sum = sum;
    }

    /// The sum of all lanes.
    #[cfg_attr(optimised, inline(always))]
    pub fn total(self) -> Sum {
        if V::SINGLE {
            let high = V::Wide::reduce_sum(V::widen(self.sum) + V::widen(self.errors));
            return Sum { high, low: 0.0 };
        }
        // A butterfly of two-sums leaves the total in every lane.
        let (mut high, mut low) = (self.sum, self.errors);
        for _ in 0..V::LEN.ilog2() {
            let ((a, b), lows) = (V::interleave(high, high), V::interleave(low, low));
            high = a + b;
            let taken = high - a;
            low = (lows.0 + lows.1) + ((a - (high - taken)) + (b - taken));
        }
        Sum { high: Element::exact(V::lane(high, 0)), low: Element::exact(V::lane(low, 0)) }
    }
}

/// How many terms of a row are added plainly before the sum is compensated.
const PLAIN: usize = 8;

/// Sums `terms(0..steps)` in each lane: plainly in short runs, and the runs by Kahan's method.
/// Infinities and NaN pass through. With `first`, only those lanes of the first step count.
/// The registers of a vector may be added to each other.
#[cfg_attr(optimised, inline(always))]
pub(crate) fn along<V: Hardware, const N: usize>(
    zero: Real<V>,
    steps: usize,
    first: Option<Mask<V>>,
    mut terms: impl FnMut(usize) -> [Real<V>; N],
) -> [Real<V>; N] {
    let none = V::Register::fill(V::token(zero), V::Element::nearest(0.0));
    let (mut sums, mut runs) = ([none; N], [zero; N]);
    // One flat loop, since a short row would pay more to enter a second than to run it.
    for step in 0..steps {
        let terms = terms(step);
        for i in 0..N {
            runs[i] = runs[i] + terms[i];
        }
        if let (0, Some(counts)) = (step, first) {
            seldom();
            for run in &mut runs {
                *run = counts.select(*run, zero);
            }
        }
        if step % PLAIN == PLAIN - 1 {
            for i in 0..N {
                let run = V::fold::<Adding>(runs[i]);
                let sum = sums[i] + run;
                let error = run + (sums[i] - sum);
                runs[i] = in_first_register(error.abs().lt(f64::INFINITY).select(error, none));
                sums[i] = sum;
            }
        }
    }
    if steps >= PLAIN {
        seldom();
        for i in 0..N {
            runs[i] = in_first_register(sums[i] + V::fold::<Adding>(runs[i]));
        }
    }
    runs
}

/// The vector whose other registers are 0.
#[cfg_attr(optimised, inline(always))]
fn in_first_register<V: Hardware>(first: Real<V::Register>) -> Real<V> {
    V::from_registers(
        #[cfg_attr(optimised, inline(always))]
        move |lane| if lane == 0 { first } else { first.splat(0.0) },
    )
}

/// Keeps the optimiser from turning a branch into selections that every step would pay for.
#[inline(always)]
fn seldom() {
    std::hint::black_box(());
}

/// The largest of `terms(0..steps)` in each lane. A NaN is passed over.
#[cfg_attr(optimised, inline(always))]
pub(crate) fn largest<V: Hardware, const N: usize>(
    zero: Real<V>,
    steps: usize,
    mut terms: impl FnMut(usize) -> [Real<V>; N],
) -> [Real<V>; N] {
    let mut largest = [zero.splat(f64::NEG_INFINITY); N];
    for step in 0..steps {
        seldom();
        let terms = terms(step);
        for i in 0..N {
            largest[i] = largest[i].at_least(terms[i]);
        }
    }
    largest
}
