//! Judges one claimed derivative.

use super::ladder::{Ladder, Reading, Side, Stencil};
use super::{Comparison, Reason, noise};
use crate::{Precision, Verdict};

/// The first step, as a share of the input. It stays on the same side of 0.
const FIRST_STEP: f64 = 1.0 / 16.0;
/// How much shorter than the first a step can be. Only at 0 does rounding not stop it sooner.
const DEPTH: f64 = 1e-24;
/// How far past the input's own size a step can go, where the function is too large to show less.
const FAR: f64 = 1e6;
/// By default, a pass needs agreement to this many tolerances, error bars included.
const RESOLUTION: f64 = 100.0;

/// The relative error at which a derivative fails, by default.
pub(super) fn default_tolerance(precision: Precision) -> f64 {
    match precision {
        Precision::Single => 1e-4,
        Precision::Double => 1e-6,
    }
}

/// What a derivative is held to.
#[derive(Clone, Copy, Debug)]
pub(super) struct Standard {
    pub precision: Precision,
    /// The relative error that is accepted, if the caller has chosen one.
    pub relative: Option<f64>,
    /// The absolute error that is accepted.
    pub absolute: f64,
    /// The size of the whole gradient. A much smaller component can fail by its own size, but
    /// needs confirming only to this one.
    pub norm: f64,
    /// What the relative error is a share of, if not the derivative itself.
    pub unit: Option<f64>,
}

/// Holds a claimed derivative against the function, which gives NaN outside its domain.
pub(crate) fn check_derivative(
    function: &mut dyn FnMut(f64) -> f64,
    at: f64,
    claimed: f64,
    precision: Precision,
) -> Comparison {
    let value = function(at);
    let standard = Standard { precision, relative: None, absolute: 0.0, norm: 0.0, unit: None };
    compare(function, at, value, claimed, standard).0
}

/// The comparison, and the quotients behind its estimate.
pub(super) fn compare(
    function: &mut dyn FnMut(f64) -> f64,
    at: f64,
    value: f64,
    claimed: f64,
    standard: Standard,
) -> (Comparison, Option<Stencil>) {
    if !at.is_finite() || !value.is_finite() {
        let reason =
            if at.is_finite() { Reason::ValueNotFinite(value) } else { Reason::InputNotFinite(at) };
        return (Comparison::without_estimate(Verdict::Inconclusive, claimed, reason), None);
    }
    let is_tiny = standard.precision.round(at * standard.precision.epsilon()) == 0.0;
    let first = FIRST_STEP * if is_tiny { 1.0 } else { at.abs() };
    let ladder = Ladder::new(function, at, value, standard.precision, first);
    let mut trial =
        Trial { ladder, claimed, standard, reach: at.abs().max(1.0), is_disputed: false };
    let (comparison, reading) = match trial.confirm() {
        Some(reading) => (trial.conclude(Verdict::Pass, Reason::Agrees, &reading), Some(reading)),
        None => trial.investigate(first * DEPTH),
    };
    (comparison, reading.map(|reading| reading.stencil))
}

struct Trial<'a> {
    ladder: Ladder<'a>,
    claimed: f64,
    standard: Standard,
    /// The distance within which the function is taken to say something about the point.
    reach: f64,
    /// Whether some step has given another slope than the claimed one.
    is_disputed: bool,
}

impl Trial<'_> {
    /// The precision of the function's arithmetic, whatever its signature says.
    fn arithmetic(&self) -> Precision {
        if self.ladder.epsilon >= Precision::Single.epsilon() {
            Precision::Single
        } else {
            Precision::Double
        }
    }

    fn tolerance(&self) -> f64 {
        self.standard.relative.unwrap_or(default_tolerance(self.arithmetic()))
    }

    /// The agreement that needs no closer look.
    fn goal(&self) -> f64 {
        let size = if self.claimed == 0.0 { 1e-3 * self.standard.norm } else { self.claimed.abs() };
        0.5 * self.tolerance() * self.standard.unit.unwrap_or(size)
    }

    /// The short way, which a right derivative of a smooth function takes in about a dozen calls.
    fn confirm(&mut self) -> Option<Reading> {
        if !self.claimed.is_finite() {
            return None;
        }
        // Flatness over a tiny step is only rounding.
        while self.claimed == 0.0 && self.ladder.ascend(FIRST_STEP * self.reach) {}
        while !self.is_disputed && self.ladder.descend() {
            if let Some(reading) = self.confirmation(false) {
                return Some(reading);
            }
            let noise =
                self.ladder.noise_at(self.ladder.value, self.claimed) / self.ladder.shortest().step;
            let count = self.ladder.rungs.len();
            if count >= 16 || count >= 3 && noise > self.goal() {
                break;
            }
        }
        while !self.is_disputed && self.ladder.ascend(self.reach) {
            // From a tiny input it is hundreds of rungs to a step that shows anything.
            let noise =
                self.ladder.noise_at(self.ladder.value, self.claimed) / self.ladder.longest().step;
            if noise <= self.goal()
                && let Some(reading) = self.confirmation(true)
            {
                return Some(reading);
            }
        }
        None
    }

    /// A central estimate that meets the goal, where neither side alone says otherwise.
    fn confirmation(&mut self, is_ascending: bool) -> Option<Reading> {
        let latest = |side| {
            if is_ascending {
                self.ladder.reading(side)
            } else {
                self.ladder.readings(side).first().copied()
            }
        };
        let central = latest(Side::Both)?;
        let difference = (central.slope - self.claimed).abs();
        let is_close = difference + central.error <= self.goal();
        let side_agrees = |side| {
            latest(side).is_some_and(|reading: Reading| {
                !reading.differs_from(&central) && reading.error <= 1e3 * self.goal()
            })
        };
        let is_confirmed = is_close && side_agrees(Side::Left) && side_agrees(Side::Right);
        self.is_disputed |= difference > 30.0 * central.error + self.goal();
        is_confirmed.then_some(central)
    }

    /// The long way: every step that rounding allows, and a measurement of the noise.
    fn investigate(&mut self, shortest: f64) -> (Comparison, Option<Reading>) {
        while self.ladder.ascend(self.reach) {}
        while !self.is_flat_for(4)
            && self.ladder.shortest().step > shortest
            && self.ladder.descend()
        {}
        let literal = self.judge();
        let is_plain = if literal.0.reason.is_kink() {
            self.has_sharp_kink()
        } else {
            !self.is_disputed && literal.0.error < self.claimed.abs()
        };
        if literal.0.verdict == Verdict::Pass && is_plain {
            return literal;
        }
        let is_flat = self.is_flat_for(2);
        let stair = if is_flat && self.claimed != 0.0 { self.stair() } else { 0.0 };
        self.measure_noise(stair);
        let mut outcome = self.judge();
        let is_unseen = if self.claimed == 0.0 {
            self.standard.norm == 0.0
        } else {
            outcome.0.error > self.claimed.abs()
        };
        if outcome.0.verdict == Verdict::Inconclusive || is_unseen {
            while self.ladder.ascend(FAR * self.reach) {}
            outcome = self.judge();
        }
        // A ripple that is really there cannot be told from a saw that rounding has made, nor the
        // stairs of `round` from those of a cancellation.
        let is_ambiguous = match outcome.0.verdict {
            Verdict::Fail => literal.0.verdict == Verdict::Pass && !is_flat,
            _ => stair > 1e-3 * self.ladder.value.abs().max(1.0),
        };
        if is_ambiguous {
            outcome.0 = Comparison {
                verdict: Verdict::Inconclusive,
                reason: Reason::DependsOnStep,
                ..outcome.0
            };
        }
        outcome
    }

    fn has_sharp_kink(&self) -> bool {
        let sides = self.ladder.reading(Side::Left).zip(self.ladder.reading(Side::Right));
        sides.is_some_and(|(left, right)| {
            left.error + right.error <= 1e-2 * (left.slope - right.slope).abs()
        })
    }

    /// How much a function that is flat around the point may have lost to rounding.
    fn stair(&mut self) -> f64 {
        while self.ladder.changes(f64::INFINITY).all(|change| change.value == 0.0)
            && self.ladder.ascend(FAR * self.reach)
        {}
        // One that never moves may be saturated in `f32`, or be a difference of two numbers near 1.
        let unseen = self.ladder.epsilon.max(Precision::Single.epsilon() * self.ladder.value.abs());
        let Some(stair) = noise::first_stair(&mut self.ladder) else { return unseen };
        if stair.rounds_to_f32 {
            self.ladder.epsilon = Precision::Single.epsilon();
        }
        stair.height
    }

    /// Whether this many of the shortest steps leave the function exactly as it is.
    fn is_flat_for(&self, rungs: usize) -> bool {
        let samples = || self.ladder.rungs.iter().rev().take(rungs).flat_map(|rung| rung.samples);
        let is_still = |value: f64| value == self.ladder.value;
        self.ladder.rungs.len() >= rungs
            && samples().all(|sample| is_still(sample.value) || sample.value.is_nan())
            && samples().any(|sample| is_still(sample.value))
    }

    fn measure_noise(&mut self, stair: f64) {
        let (ladder, single) = (&mut self.ladder, Precision::Single.epsilon());
        let mut values =
            ladder.rungs.iter().flat_map(|rung| rung.samples).map(|sample| sample.value);
        if values.all(|value| value.is_nan() || Precision::Single.round(value) == value) {
            ladder.epsilon = single;
        }
        ladder.noise = noise::survey(ladder, self.reach);
        ladder.noise = ladder.noise.max(stair);
        let slope = ladder.reading(Side::Both).map_or(0.0, |reading| reading.slope);
        let share = ladder.noise / (ladder.value.abs() + (ladder.at * slope).abs());
        if (single / 100.0..single * 100.0).contains(&share) {
            ladder.epsilon = single;
        }
        while ladder.rungs.len() > 1 && ladder.shortest().step < ladder.resolution() {
            ladder.rungs.pop_back();
        }
    }

    /// A change in the function that stays as the step shrinks, and that this slope cannot make in
    /// a few ulps.
    fn jump(&self, slope: f64) -> Option<f64> {
        let ladder = &self.ladder;
        let third = ladder.rungs.get(ladder.rungs.len().checked_sub(3)?)?;
        ladder.shortest().samples.iter().zip(third.samples).find_map(|(near, far)| {
            let gap = near.value - ladder.value;
            let drift = (far.value - near.value).abs();
            let slope = slope.max(drift / (far.offset - near.offset).abs());
            (gap.abs() > 4.0 * drift + 32.0 * ladder.noise_at(ladder.value, slope))
                .then_some(gap * near.offset.signum())
        })
    }

    /// How far from an estimate a right derivative can be, through its own rounding.
    fn allowance(&self, reading: &Reading) -> f64 {
        let claimed = self.claimed;
        let digits = f64::MANTISSA_DIGITS.saturating_sub(claimed.to_bits().trailing_zeros()).max(1);
        let is_single = digits >= 12 && Precision::Single.round(claimed) == claimed;
        let epsilon = if is_single { Precision::Single.epsilon() } else { self.ladder.epsilon };
        // Rounding the input moves the derivative by the curvature times an ulp.
        let rung = self.ladder.rungs.iter().find(|rung| rung.step <= reading.stencil.longest);
        let bends = rung.into_iter().flat_map(|rung| rung.samples).map(|sample| {
            (2.0 * ((sample.value - self.ladder.value) / sample.offset - reading.slope)
                / sample.offset)
                .abs()
        });
        let curvature = bends.reduce(f64::min).filter(|bend| bend.is_finite()).unwrap_or(0.0);
        // A difference of two numbers near 1, such as `sigmoid(x) - 1`, keeps their last digit.
        let last_digit = claimed.abs() / f64::from(digits - 1).exp2();
        let cancellation = if last_digit <= 4.0 * epsilon { 2.0 * last_digit } else { 0.0 };
        self.tolerance() * self.standard.unit.unwrap_or(reading.slope.abs())
            + 2.0 * epsilon * (self.standard.norm + self.ladder.at.abs() * curvature)
            + cancellation
            + self.standard.absolute
    }

    fn admits(&self, reading: &Reading) -> bool {
        (reading.slope - self.claimed).abs()
            <= Reading::MARGIN * reading.error + self.allowance(reading)
    }

    fn judge(&self) -> (Comparison, Option<Reading>) {
        let [left, right, central] =
            [Side::Left, Side::Right, Side::Both].map(|side| self.ladder.reading(side));
        let by_error = |a: &Reading, b: &Reading| a.error.total_cmp(&b.error);
        let Some(side) = left.into_iter().chain(right).min_by(by_error) else {
            let verdict = if self.claimed.is_nan() { Verdict::Fail } else { Verdict::Inconclusive };
            let reason = if self.claimed.is_nan() {
                Reason::GradientNotFinite
            } else {
                Reason::NoNeighbours
            };
            return (Comparison::without_estimate(verdict, self.claimed, reason), None);
        };
        if let Some(size) = self.jump(side.slope.abs().max(self.claimed.abs())) {
            return (self.conclude(Verdict::Fail, Reason::Jump(size), &side), None);
        }
        if !self.claimed.is_finite() {
            // An infinite slope never settles, and an infinite derivative is right there.
            let has_settled = |side: Reading| {
                side.error <= 1e-2 * side.slope.abs() || side.error <= 2.0 * side.noise
            };
            let comparison =
                if self.claimed.is_nan() || left.into_iter().chain(right).all(has_settled) {
                    self.conclude(Verdict::Fail, Reason::GradientNotFinite, &side)
                } else {
                    self.conclude(Verdict::Inconclusive, Reason::Unresolved, &side)
                };
            return (comparison, None);
        }
        if let (Some(left), Some(right)) = (left, right)
            && left.differs_from(&right)
        {
            return self.judge_kink(left, right);
        }
        let central = central.filter(|central| !central.differs_from(&side));
        let witnesses = match (left, right, central) {
            // Where both sides reach about as far, the function is smooth and the central estimate
            // the sharpest. A kink too slight to show would put it between two right answers.
            (Some(left), Some(right), Some(central))
                if left.error.max(right.error) <= 8.0 * side.error =>
            {
                let error = central.error + 0.25 * (left.slope - right.slope).abs();
                [Some(Reading { error, ..central }), None, None]
            }
            // A side that ends early may have met something that the other passes over.
            _ => [left, right, central.filter(|central| central.error < side.error)],
        };
        let best = witnesses.into_iter().flatten().min_by(by_error).unwrap_or(side);
        let admitting =
            witnesses.into_iter().flatten().filter(|witness| self.admits(witness)).min_by(by_error);
        let comparison = match admitting {
            Some(reading) => self.accept(
                &reading,
                if left.is_some() && right.is_some() {
                    Reason::Agrees
                } else {
                    Reason::AgreesInside
                },
            ),
            None => self.reject(&best, Reason::Differs),
        };
        (comparison, Some(best))
    }

    fn judge_kink(&self, left: Reading, right: Reading) -> (Comparison, Option<Reading>) {
        let distance = |reading: &Reading| (reading.slope - self.claimed).abs();
        let nearer = if distance(&left) <= distance(&right) { left } else { right };
        let slopes = [left.slope, right.slope];
        let is_between = (self.claimed > left.slope) != (self.claimed > right.slope);
        let comparison = if !is_between && !self.admits(&left) && !self.admits(&right) {
            self.reject(&nearer, Reason::OutsideKink(slopes))
        } else if self.is_blurred((left.slope - right.slope) / 16.0) {
            self.undecided(&Reading { error: distance(&left).max(distance(&right)), ..nearer })
        } else if is_between {
            // The error bars matter only where they reach the claim.
            let error = (nearer.error - distance(&nearer)).max(0.0);
            self.accept(
                &Reading { slope: self.claimed, error, ..nearer },
                Reason::WithinKink(slopes),
            )
        } else {
            self.accept(&nearer, Reason::WithinKink(slopes))
        };
        (comparison, Some(nearer))
    }

    /// Whether a stretch whose slope differs by this much could hide in the noise, and be wide.
    fn is_blurred(&self, difference: f64) -> bool {
        self.ladder.noise_at(self.ladder.value, 0.0) > difference.abs() * self.reach / 64.0
    }

    fn reject(&self, reading: &Reading, reason: Reason) -> Comparison {
        let difference = (reading.slope - self.claimed).abs();
        // A function that hardly moves may have a cusp that is all under its last digit.
        let is_level = reading.slope.abs() < 4.0 * reading.error;
        let widened = Reading { error: reading.error.max(difference), ..*reading };
        if is_level && (difference < 32.0 * reading.error || self.is_blurred(difference)) {
            self.undecided(&widened)
        } else if self.is_blurred(difference) {
            self.conclude(Verdict::Inconclusive, Reason::Unresolved, &widened)
        } else {
            self.conclude(Verdict::Fail, reason, reading)
        }
    }

    /// No step has settled it, but a component that is nothing beside the others is right as far as
    /// the gradient goes.
    fn undecided(&self, reading: &Reading) -> Comparison {
        let comparison = self.conclude(Verdict::Pass, Reason::Agrees, reading);
        if comparison.bound() <= self.resolution() * self.standard.norm + self.standard.absolute {
            comparison
        } else {
            Comparison { verdict: Verdict::Inconclusive, reason: Reason::Unresolved, ..comparison }
        }
    }

    fn resolution(&self) -> f64 {
        self.tolerance() * if self.standard.relative.is_some() { 2.0 } else { RESOLUTION }
    }

    /// Agreement within wide error bars shows nothing.
    fn accept(&self, reading: &Reading, reason: Reason) -> Comparison {
        let mut comparison = self.conclude(Verdict::Pass, reason, reading);
        if self.claimed.abs() <= Reading::MARGIN * reading.error + self.allowance(reading) {
            // Where the slope is 0, the only scale is that of the slopes over the steps that measured
            // it. At the 0 of a power such as |x|^1.5, the steps run out before they meet any noise.
            let span = if reading.error > 1e6 * reading.noise { 1e12 } else { 8.0 };
            comparison.scale =
                comparison.scale.max(self.steepest_within(span * reading.stencil.longest));
        }
        if self.claimed == 0.0 && reading.slope == 0.0 && self.is_flat_for(2) {
            // The function is flat, and so is the claim.
            return Comparison { error: 0.0, ..comparison };
        }
        // However well long steps agree, the slope at the point can differ by what the noise hides:
        // about half its bound, over the reach on both sides.
        comparison.error =
            comparison.error.max(0.25 * self.ladder.noise_at(self.ladder.value, 0.0) / self.reach);
        // Beside a minimum, no estimate can beat what a few ulps of the input do to the slope.
        let ulps = (self.steepest_within(1e3 * self.ladder.resolution())
            - 2.0 * self.claimed.abs())
            / 100.0;
        let is_sharp = comparison.error
            <= (self.resolution() * comparison.scale).max(ulps) + self.standard.absolute;
        let is_inside =
            (reading.slope - self.claimed).abs() <= reading.error + self.allowance(reading);
        if is_sharp && is_inside {
            comparison
        } else {
            Comparison { verdict: Verdict::Inconclusive, reason: Reason::Unresolved, ..comparison }
        }
    }

    /// The steepest secant from the point, less what noise could have put into it.
    fn steepest_within(&self, distance: f64) -> f64 {
        let noise = 2.0 * self.ladder.noise_at(self.ladder.value, 0.0);
        let changes = self.ladder.changes(distance.min(self.reach));
        changes.map(|change| (change.value.abs() - noise) / change.offset.abs()).fold(0.0, f64::max)
    }

    fn conclude(&self, verdict: Verdict, reason: Reason, reading: &Reading) -> Comparison {
        let scale = self.claimed.abs().max(self.standard.norm);
        Comparison {
            verdict,
            claimed: self.claimed,
            estimate: reading.slope,
            error: reading.error,
            reason,
            scale,
        }
    }
}
