//! f(a + n) - f(a) for ln Γ and its derivatives, without the cancellation of a large a or a small n.
//!
//! The recurrence of Γ moves both ends four steps up, into the range of Stirling's series, whose
//! terms are then subtracted one by one in closed form.

use super::coefficients::{DIGAMMA_TAIL, LN_GAMMA_TAIL, TRIGAMMA_TAIL};
use super::format::Format;
use super::gamma::{TAIL, nonnegative};
use super::rarely;
use crate::{Lanes, Mask, Operand, Real};

/// The two ends, in rising order.
#[derive(Clone, Copy)]
struct Span<L: Lanes> {
    start: Real<L>,
    length: Real<L>,
    /// Where the span is moved up.
    moved: Mask<L>,
    /// The ends once moved, and their reciprocals.
    low: Real<L>,
    high: Real<L>,
    over_low: Real<L>,
    over_high: Real<L>,
}

impl<L: Lanes> Span<L> {
    #[cfg_attr(optimised, inline(always))]
    fn new(a: Real<L>, n: Real<L>) -> Self {
        let (start, length) = (nonnegative(a + n.at_most(0.0)), n.abs());
        let moved = start.lt(TAIL);
        let low = start + moved.select(TAIL, 0.0);
        let high = low + length;
        Self { start, length, moved, low, high, over_low: 1.0 / low, over_high: 1.0 / high }
    }

    /// length / (low·high), by how much the reciprocal falls.
    #[cfg_attr(optimised, inline(always))]
    fn fall(self) -> Real<L> {
        share(self.length, self.high) * self.over_low
    }

    /// The difference for the span as it was given, from that in rising order.
    #[cfg_attr(optimised, inline(always))]
    fn signed(self, rise: Real<L>, n: Real<L>) -> Real<L> {
        (n.eq(0.0) & self.start.ge(0.0)).select(0.0, n.lt(0.0).select(-rise, rise))
    }

    /// The reciprocals' squares.
    #[cfg_attr(optimised, inline(always))]
    fn squares(self) -> (Real<L>, Real<L>) {
        (self.over_low * self.over_low, self.over_high * self.over_high)
    }

    /// The fall of 1/x and of 1/x² along the span, `steps` above where it was given.
    #[cfg_attr(optimised, inline(always))]
    fn falls_at(self, steps: f64) -> (Real<L>, Real<L>) {
        let low = self.start + steps;
        let high = low + self.length;
        let fall = share(self.length, high) / low;
        (fall, fall * (low / high + 1.0) / low)
    }
}

/// part / whole, and 1 where both are infinite.
#[cfg_attr(optimised, inline(always))]
fn share<L: Lanes>(part: Real<L>, whole: Real<L>) -> Real<L> {
    part.eq(f64::INFINITY).select(1.0, part / whole)
}

impl<L: Lanes> Real<L> {
    /// ln Γ(a + n) - ln Γ(a) for a > 0 and a + n > 0; exactly 0 at n = 0.
    ///
    /// The error is within 16 ulp of the larger of the result and n, unless n is subnormal.
    #[cfg_attr(optimised, inline(always))]
    pub fn ln_rising(self, n: impl Operand<L>) -> Self {
        let n = n.beside(self);
        let span = Span::new(self, n);
        let Span { start, length, moved, low, high, over_low, over_high } = span;

        // (low - 1/2)·ln(high / low) - length, by its first term where the ratio may underflow.
        let growth = length * over_low;
        let curved = (low - 0.5).mul_add(growth.ln_1p(), -length);
        let curved = growth.lt(L::SPACING * L::SPACING).select(-0.5 * growth, curved);
        let (low_square, high_square) = span.squares();
        let (value, slope) = LN_GAMMA_TAIL.secant(low_square, high_square);
        let series = (over_low * (over_low + over_high)).mul_add(slope, value);
        let mut rise = length.mul_add(high.ln(), (-growth * over_high).mul_add(series, curved));

        if moved.any() {
            // The product of (x + length) / x over the four steps, less 1, has only positive terms.
            let (mut excess, mut product) = (length, start);
            for step in [1.0, 2.0, 3.0] {
                let x = start + step;
                (excess, product) = (excess.mul_add(x + length, length * product), product * x);
            }
            rise = rise - moved.select((excess / product).ln_1p(), 0.0);
        }

        // What overflows has ends so far apart that nothing cancels.
        let overflowed = !rise.abs().lt(f64::INFINITY) & start.lt(f64::INFINITY) & length.gt(0.0);
        if overflowed.any() {
            let plain = rarely(
                self,
                #[cfg_attr(optimised, inline(always))]
                move || (start + length).ln_gamma() - start.ln_gamma(),
            );
            rise = (overflowed & (moved | length.eq(f64::INFINITY))).select(plain, rise);
        }
        span.signed(rise, n)
    }

    /// ψ(a + n) - ψ(a) for a > 0 and a + n > 0; exactly 0 at n = 0.
    ///
    /// The error is within 8 ulp, unless n is subnormal.
    #[cfg_attr(optimised, inline(always))]
    pub fn digamma_rise(self, n: impl Operand<L>) -> Self {
        let n = n.beside(self);
        let span = Span::new(self, n);
        let (low_square, high_square) = span.squares();
        let (value, slope) = DIGAMMA_TAIL.secant(low_square, high_square);
        let series = (span.over_low + span.over_high) * low_square.mul_add(slope, value);
        let mut rise = span.fall().mul_add(0.5 - series, (span.length / span.low).ln_1p());
        if span.moved.any() {
            let steps = span.falls_at(3.0).0 + span.falls_at(2.0).0 + span.falls_at(1.0).0;
            rise = span.moved.select(rise + steps + span.falls_at(0.0).0, rise);
        }
        span.signed(rise, n)
    }

    /// ψ'(a + n) - ψ'(a) for a > 0 and a + n > 0; exactly 0 at n = 0.
    ///
    /// The error is within 8 ulp, unless n is subnormal.
    #[cfg_attr(optimised, inline(always))]
    pub fn trigamma_rise(self, n: impl Operand<L>) -> Self {
        let n = n.beside(self);
        let span = Span::new(self, n);
        let (low_square, high_square) = span.squares();
        let (value, slope) = TRIGAMMA_TAIL.secant(low_square, high_square);
        let sum = span.over_low + span.over_high;
        let cubes = span.over_low.mul_add(sum, high_square);
        let series = cubes.mul_add(value, low_square * span.over_low * sum * slope);
        let fall = share(span.length, span.high) / span.low;
        let mut drop = fall.mul_add(sum.mul_add(0.5, series), fall);
        if span.moved.any() {
            let steps = span.falls_at(3.0).1 + span.falls_at(2.0).1 + span.falls_at(1.0).1;
            drop = span.moved.select(drop + steps + span.falls_at(0.0).1, drop);
        }
        span.signed(-drop, n)
    }
}
