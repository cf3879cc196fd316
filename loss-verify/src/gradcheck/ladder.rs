//! Difference quotients at a ladder of steps, and their extrapolation to step 0.

use crate::Precision;
use std::collections::VecDeque;

/// From one step to the next: the golden ratio squared. Steps in a simple ratio would round alike
/// and fall on the same phase of anything periodic, and so agree for no good reason.
const RATIO: f64 = 2.618_033_988_749_895;
/// The most quotients in one extrapolation.
const ORDERS: usize = 6;

/// Which neighbours of the point a quotient uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Side {
    Left,
    Right,
    Both,
}

/// The function at a signed distance from the point.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sample {
    /// The distance after rounding, so that rounding the input costs nothing.
    pub offset: f64,
    pub value: f64,
}

/// The function one step to the left and one to the right.
#[derive(Clone, Copy, Debug)]
pub(super) struct Rung {
    pub step: f64,
    pub samples: [Sample; 2],
}

/// The quotients that an estimate was extrapolated from.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stencil {
    pub side: Side,
    pub longest: f64,
    pub quotients: usize,
}

/// An estimate of the slope.
#[derive(Clone, Copy, Debug)]
pub(super) struct Reading {
    pub slope: f64,
    /// Truncation and noise together.
    pub error: f64,
    /// The part of the error that noise accounts for.
    pub noise: f64,
    pub stencil: Stencil,
}

impl Reading {
    /// Error bars are estimates, so a disagreement counts only beyond this many of them.
    pub const MARGIN: f64 = 2.0;

    pub fn differs_from(&self, other: &Self) -> bool {
        (self.slope - other.slope).abs() > Self::MARGIN * (self.error + other.error)
    }
}

/// An entry of Neville's table, with a bound on what noise has put into it.
#[derive(Clone, Copy)]
struct Entry {
    slope: f64,
    noise: f64,
}

/// A function of one variable, sampled on both sides of a point.
pub(super) struct Ladder<'a> {
    function: &'a mut dyn FnMut(f64) -> f64,
    precision: Precision,
    pub at: f64,
    pub value: f64,
    /// The longest step comes first.
    pub rungs: VecDeque<Rung>,
    /// The relative rounding of the function's arithmetic, which can be coarser than its type's.
    pub epsilon: f64,
    /// A measured bound on the error of each value, beyond what `epsilon` explains.
    pub noise: f64,
}

impl<'a> Ladder<'a> {
    pub fn new(
        function: &'a mut dyn FnMut(f64) -> f64,
        at: f64,
        value: f64,
        precision: Precision,
        step: f64,
    ) -> Self {
        let epsilon = precision.epsilon();
        let mut ladder =
            Self { function, precision, at, value, rungs: VecDeque::new(), epsilon, noise: 0.0 };
        let rung = ladder.rung(step);
        ladder.rungs.push_back(rung);
        ladder
    }

    pub fn sample(&mut self, offset: f64) -> Sample {
        let x = self.precision.round(self.at + offset);
        let value = if x.is_finite() { (self.function)(x) } else { f64::NAN };
        Sample { offset: x - self.at, value }
    }

    fn rung(&mut self, step: f64) -> Rung {
        // The step away from 0 rounds the coarser. Its mirror image is exact.
        let exact = (self.precision.round(self.at + step.copysign(self.at)) - self.at).abs();
        let exact = if exact.is_finite() { exact } else { step };
        Rung { step, samples: [self.sample(-exact), self.sample(exact)] }
    }

    pub fn longest(&self) -> &Rung {
        &self.rungs[0]
    }

    pub fn shortest(&self) -> &Rung {
        &self.rungs[self.rungs.len() - 1]
    }

    /// The shortest step that the function's arithmetic can tell from 0.
    pub fn resolution(&self) -> f64 {
        (2.0 * self.epsilon * self.at.abs()).max(self.precision.min_positive())
    }

    /// Adds a shorter step, if there is one.
    pub fn descend(&mut self) -> bool {
        let step = self.shortest().step / RATIO;
        let possible = step >= self.resolution();
        if possible {
            let rung = self.rung(step);
            self.rungs.push_back(rung);
        }
        possible
    }

    /// Adds a longer step, if there is one up to `limit` and the last had a side in the domain.
    pub fn ascend(&mut self, limit: f64) -> bool {
        let step = self.longest().step * RATIO;
        let possible = step.is_finite()
            && step <= limit
            && self.longest().samples.iter().any(|sample| sample.value.is_finite());
        if possible {
            let rung = self.rung(step);
            self.rungs.push_front(rung);
        }
        possible
    }

    /// A bound on the error of a value: its own rounding, that of the input, and measured noise.
    pub fn noise_at(&self, value: f64, slope: f64) -> f64 {
        let smallest = self.precision.min_positive() * self.precision.epsilon();
        self.epsilon * value.abs()
            + (0.5 * self.epsilon * self.at * slope).abs()
            + self.noise
            + smallest
    }

    /// The changes in the function over the steps up to `reach`, where they are finite.
    pub fn changes(&self, reach: f64) -> impl Iterator<Item = Sample> {
        let samples =
            self.rungs.iter().filter(move |rung| rung.step <= reach).flat_map(|rung| rung.samples);
        let changes = samples.map(|sample| Sample { value: sample.value - self.value, ..sample });
        changes.filter(|change| change.value.is_finite())
    }

    /// Row `k` holds the extrapolations whose shortest step is rung `k`. NaN marks a missing entry.
    fn table(&self, side: Side) -> Vec<[Entry; ORDERS]> {
        let centre = Sample { offset: 0.0, value: self.value };
        let width = |k: usize| self.rungs[k].samples[usize::from(side != Side::Left)].offset;
        let mut table: Vec<[Entry; ORDERS]> = Vec::with_capacity(self.rungs.len());
        for (k, &Rung { samples: [left, right], .. }) in self.rungs.iter().enumerate() {
            let (low, high) = match side {
                Side::Left => (left, centre),
                Side::Right => (centre, right),
                Side::Both => (left, right),
            };
            let run = high.offset - low.offset;
            let slope = (high.value - low.value) / run;
            let mut row = [Entry { slope: f64::NAN, noise: f64::NAN }; ORDERS];
            row[0] = Entry {
                slope,
                noise: (self.noise_at(low.value, slope) + self.noise_at(high.value, slope)) / run,
            };
            for order in 1..ORDERS.min(k + 1) {
                // A central quotient's error has only even powers of the step.
                let ratio = width(k - order) / width(k);
                let gain = 1.0 / (if side == Side::Both { ratio * ratio } else { ratio } - 1.0);
                let (short, long) = (row[order - 1], table[k - 1][order - 1]);
                row[order] = Entry {
                    slope: short.slope + gain * (short.slope - long.slope),
                    noise: short.noise + gain * (short.noise + long.noise),
                };
            }
            table.push(row);
        }
        table
    }

    /// The best estimate at each step, the shortest first. Each is held against the estimates of
    /// the same order one rung up and one rung down, since one agreement can be chance.
    pub fn readings(&self, side: Side) -> Vec<Reading> {
        let table = self.table(side);
        let mut readings = Vec::new();
        for k in (1..table.len().saturating_sub(1)).rev() {
            let mut best: Option<Reading> = None;
            for (order, entry) in table[k].iter().enumerate().take(k) {
                let up = (entry.slope - table[k - 1][order].slope).abs();
                let down = (entry.slope - table[k + 1][order].slope).abs();
                let error = (0.5 * up).max(1.5 * down) + entry.noise;
                if (up + down + error).is_finite() && best.is_none_or(|best| error < best.error) {
                    let stencil =
                        Stencil { side, longest: self.rungs[k - order].step, quotients: order + 1 };
                    best = Some(Reading { slope: entry.slope, error, noise: entry.noise, stencil });
                }
            }
            readings.extend(best);
        }
        readings
    }

    /// The best estimate of the slope at the point.
    ///
    /// Longer steps drown noise, until they meet a kink or a bend. Past that the quotients may settle
    /// again, on a slope that belongs to somewhere else, so the search stops at the first sign of it.
    pub fn reading(&self, side: Side) -> Option<Reading> {
        let mut readings = self.readings(side).into_iter();
        let mut best = readings.next()?;
        for reading in readings {
            if reading.error > 3.0 * best.error.min(2.0 * reading.noise)
                || reading.differs_from(&best)
            {
                break;
            }
            if reading.error < best.error {
                best = reading;
            }
        }
        Some(best)
    }
}

impl Stencil {
    /// One quotient so short that a jump at 1 dwarfs any slope.
    pub fn across_jump(precision: Precision) -> Self {
        Self { side: Side::Both, longest: 64.0 * precision.epsilon(), quotients: 1 }
    }

    /// The same extrapolation, of another function.
    pub fn apply(
        self,
        function: &mut dyn FnMut(f64) -> f64,
        at: f64,
        value: f64,
        precision: Precision,
    ) -> f64 {
        let mut ladder = Ladder::new(function, at, value, precision, self.longest);
        while ladder.rungs.len() < self.quotients && ladder.descend() {}
        let last = ladder.rungs.len() - 1;
        ladder.table(self.side)[last][last].slope
    }
}
