//! Holds the answer to a whole batch against the reference, which knows single samples.

use crate::Quantity;
use crate::code::{Answer, Terms};
use crate::reference::{self, Exact, Figure, Outcome, Precision, Reference, Rule, Verdict};
use crate::trial::{LARGE, Trial, coordinate, coordinates, magnitude};
use loss_formula::{Formula, Point};
use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

/// The most that plain summation may cost hand-written code, relative to the sum. It is what
/// 16,000 additions can lose in `f32`.
const MOST_DRIFT: f64 = 1e-3;

/// How an answer compares with the reference.
#[derive(Clone, Debug)]
pub(crate) enum Judgement {
    Pass,
    /// Nothing is promised here, for this reason.
    Skipped(&'static str),
    Miss(Miss),
}

/// A wrong answer.
#[derive(Clone, Debug)]
pub(crate) struct Miss {
    /// The right answer. It is NaN where the call should fail.
    pub expected: Vec<f64>,
    /// The largest error beyond [`slack`], as an error in one sample.
    pub excess: f64,
}

/// The relative error up to which hand-written code is imprecise rather than wrong. It may use
/// another form of the formula than the declaration, with other rounding errors.
pub(crate) fn slack(precision: Precision) -> f64 {
    match precision {
        Precision::Single => 3e-5,
        Precision::Double => 1e-9,
    }
}

/// The reference's name for one number of a quantity.
pub(crate) fn entry(quantity: Quantity, coordinate: usize) -> reference::Quantity {
    match quantity {
        Quantity::Value => reference::Quantity::Value,
        Quantity::Gradient => reference::Quantity::Gradient(coordinate),
        Quantity::Hessian => reference::Quantity::Hessian(coordinate),
    }
}

/// A float type, and the bits of the parameters and of a sample.
type Key = (Precision, Vec<u64>);

/// The reference, with every sample that it has evaluated.
pub(crate) struct Oracle<'a> {
    pub formula: &'a Formula,
    reference: &'a Reference<'a>,
    known: RefCell<HashMap<Key, Rc<Exact<'a>>>>,
}

impl<'a> Oracle<'a> {
    const OUT_OF_RANGE: &'static str = "the inputs or the true result are too large for the rule";
    const UNSETTLED: &'static str = "the reference's highest precision does not settle it";

    pub fn new(formula: &'a Formula, reference: &'a Reference<'a>) -> Self {
        Self { formula, reference, known: RefCell::default() }
    }

    pub fn at(&self, parameters: &[f64], point: &Point, precision: Precision) -> Rc<Exact<'a>> {
        let bits = parameters.iter().chain(point.iter().flatten()).map(|x| x.to_bits()).collect();
        let mut known = self.known.borrow_mut();
        let exact = known.entry((precision, bits));
        exact.or_insert_with(|| Rc::new(self.reference.at(parameters, point, precision))).clone()
    }

    /// How many numbers one sample contributes to a quantity.
    pub fn width(&self, quantity: Quantity, point: &Point) -> usize {
        if quantity == Quantity::Value { 1 } else { coordinates(self.formula, point) }
    }

    /// One sample's figures, where each has just one right value.
    pub fn figures(
        &self,
        quantity: Quantity,
        parameters: &[f64],
        point: &Point,
        precision: Precision,
    ) -> Option<Vec<Figure>> {
        let exact = self.at(parameters, point, precision);
        let figure = |position| exact.figure(entry(quantity, position), Rule::Default);
        (0..self.width(quantity, point)).map(figure).collect()
    }

    /// Whether the loss of every sample that has weight is a number that the float type holds.
    pub fn is_finite(&self, trial: &Trial, precision: Precision) -> bool {
        let outcome = |point| self.at(&trial.parameters, point, precision).outcome();
        trial.present().all(|point| outcome(point) == Outcome::Finite)
    }

    pub fn judge(
        &self,
        terms: Terms,
        rule: Rule,
        quantity: Quantity,
        trial: &Trial,
        answer: &Answer,
    ) -> Judgement {
        let at = |point| self.at(&trial.parameters, point, terms.precision);
        if let Answer::Error(_) = answer {
            let declared = match trial.len() {
                0 => terms.refuses_empty_batch,
                _ => terms.refuses_zero_weight && trial.present().next().is_none(),
            };
            if declared {
                return Judgement::Pass;
            }
            // One figure that may be NaN, or the value, is reason enough for a call to fail.
            for point in trial.present() {
                let entries = (0..self.width(quantity, point)).map(|at| entry(quantity, at));
                for entry in entries.chain([reference::Quantity::Value]) {
                    match at(point).judge(entry, f64::NAN, rule) {
                        Verdict::Pass => return Judgement::Pass,
                        Verdict::Skipped => return Judgement::Skipped(Self::OUT_OF_RANGE),
                        Verdict::Inconclusive => return Judgement::Skipped(Self::UNSETTLED),
                        Verdict::Fail(_) => {}
                    }
                }
            }
        }
        let is_finite =
            answer.numbers().is_none_or(|numbers| numbers.iter().all(|x| x.is_finite()));
        let overflows = |point| self.overflows(&at(point), point, rule);
        if (!is_finite || matches!(answer, Answer::Error(_))) && trial.present().any(overflows) {
            return Judgement::Skipped(Self::OUT_OF_RANGE);
        }
        let judgement = if quantity == Quantity::Value && !trial.is_single() {
            self.judge_sum(terms, rule, trial, answer.numbers().map_or(f64::NAN, |value| value[0]))
        } else {
            self.judge_each(terms, rule, quantity, trial, answer.numbers())
        };
        match judgement {
            Judgement::Pass | Judgement::Skipped(_) if answer.numbers().is_none() => {
                Judgement::Miss(Miss { expected: Vec::new(), excess: f64::INFINITY })
            }
            judgement => judgement,
        }
    }

    /// Whether large inputs take a true derivative out of range. The other figures then need numbers
    /// that the float type does not hold: `r * r * exp(95)` cannot be had in `f32` even where `r` is 0.
    fn overflows(&self, exact: &Exact<'_>, point: &Point, rule: Rule) -> bool {
        let positions = 0..coordinates(self.formula, point);
        let mut entries = positions.flat_map(|at| {
            [Quantity::Gradient, Quantity::Hessian].map(|quantity| entry(quantity, at))
        });
        magnitude(point) >= LARGE
            && entries.any(|entry| exact.judge(entry, f64::NAN, rule) == Verdict::Skipped)
    }

    fn judge_sum(&self, terms: Terms, rule: Rule, trial: &Trial, observed: f64) -> Judgement {
        let (mut sum, mut size, mut tolerance, mut mass) = (0.0, 0.0, 0.0, 0.0);
        let shares = trial.shares(terms.reduction, terms.precision);
        for (point, share) in trial.samples.iter().zip(shares).filter(|(_, share)| *share != 0.0) {
            let exact = self.at(&trial.parameters, point, terms.precision);
            if matches!(exact.outcome(), Outcome::Undefined | Outcome::Infinite) {
                let miss = Miss { expected: vec![f64::NAN], excess: f64::INFINITY };
                return if observed.is_finite() { Judgement::Miss(miss) } else { Judgement::Pass };
            }
            let Some(figure) = exact.figure(reference::Quantity::Value, rule) else {
                return Judgement::Skipped(Self::OUT_OF_RANGE);
            };
            let share = share * trial.repeats as f64;
            sum += share * figure.value;
            size += share * figure.value.abs();
            tolerance += share * figure.tolerance;
            mass += share;
        }
        let error = distance(observed, sum);
        if error <= tolerance + drift(terms, trial) * size {
            return Judgement::Pass;
        }
        let excess = (error - slack(terms.precision) * size) / mass;
        Judgement::Miss(Miss { expected: vec![sum], excess })
    }

    /// Judges numbers that each belong to one sample.
    fn judge_each(
        &self,
        terms: Terms,
        rule: Rule,
        quantity: Quantity,
        trial: &Trial,
        observed: Option<&[f64]>,
    ) -> Judgement {
        let width = trial.samples.first().map_or(0, |point| self.width(quantity, point));
        let unknown = vec![f64::NAN; width * trial.samples.len()];
        let observed = observed.unwrap_or(&unknown);
        let shares = trial.shares(terms.reduction, terms.precision);
        let mut miss = Miss { expected: observed.to_vec(), excess: f64::NEG_INFINITY };
        let (mut skipped, mut passed) = (None, observed.is_empty());
        for (sample, (point, share)) in trial.samples.iter().zip(shares).enumerate() {
            let places = sample * width..(sample + 1) * width;
            let own: Vec<f64> = observed[places.clone()].iter().map(|x| x / share).collect();
            let verdicts = if share == 0.0 {
                let zero = Verdict::Fail(Figure { value: 0.0, tolerance: 0.0 });
                let verdict = |&x: &f64| if x == 0.0 { Verdict::Pass } else { zero };
                observed[places.clone()].iter().map(verdict).collect()
            } else {
                self.judge_sample(terms, rule, quantity, &trial.parameters, point, &own)
            };
            for ((place, verdict), own) in places.zip(verdicts).zip(own) {
                match verdict {
                    Verdict::Pass => passed = true,
                    Verdict::Skipped => skipped = Some(Self::OUT_OF_RANGE),
                    Verdict::Inconclusive => skipped = Some(Self::UNSETTLED),
                    Verdict::Fail(Figure { value, tolerance }) => {
                        let error = distance(own, value);
                        if error < tolerance + drift(terms, trial) * value.abs() && !terms.generated
                        {
                            passed = true;
                        } else {
                            miss.expected[place] = share * value + 0.0;
                            let excess = error - slack(terms.precision) * value.abs();
                            miss.excess =
                                miss.excess.max(if error.is_finite() { excess } else { error });
                        }
                    }
                }
            }
        }
        match skipped {
            _ if miss.excess > f64::NEG_INFINITY => Judgement::Miss(miss),
            Some(reason) if !passed => Judgement::Skipped(reason),
            _ => Judgement::Pass,
        }
    }

    fn judge_sample(
        &self,
        terms: Terms,
        rule: Rule,
        quantity: Quantity,
        parameters: &[f64],
        point: &Point,
        observed: &[f64],
    ) -> Vec<Verdict> {
        let exact = self.at(parameters, point, terms.precision);
        let judge = |(position, &observed): (usize, &f64)| {
            let verdict = exact.judge(entry(quantity, position), observed, rule);
            let free = !terms.generated && quantity != Quantity::Value;
            if !(free && matches!(verdict, Verdict::Fail(_)) && exact.is_near_boundary()) {
                return verdict;
            }
            // Which derivative to take at a kink is our convention. Any between the sides is right.
            match self.sides(quantity, position, parameters, point, terms.precision) {
                Some([low, high])
                    if low.value - low.tolerance <= observed
                        && observed <= high.value + high.tolerance =>
                {
                    Verdict::Pass
                }
                None if observed.is_finite() => Verdict::Skipped,
                _ => verdict,
            }
        };
        let mut verdicts: Vec<Verdict> = observed.iter().enumerate().map(judge).collect();
        if terms.generated
            && quantity == Quantity::Gradient
            && observed.len() > 1
            && exact.is_near_boundary()
            && let Some((position, verdict @ Verdict::Fail(_))) =
                exact.judge_gradient(observed, rule)
        {
            verdicts[position] = verdict;
        }
        verdicts
    }

    /// The lowest and the highest limit of a figure as a point on a boundary is approached.
    pub fn sides(
        &self,
        quantity: Quantity,
        position: usize,
        parameters: &[f64],
        point: &Point,
        precision: Precision,
    ) -> Option<[Figure; 2]> {
        let count = coordinates(self.formula, point);
        // Well clear of rounding, and well short of the next boundary.
        let step = magnitude(point).max(1.0) * precision.unit().powf(2.0 / 3.0);
        let parameters: Vec<f64> = parameters.iter().map(|&x| precision.round(x)).collect();
        // The slant leaves the boundaries that a move along one coordinate stays on.
        let moved = |distance: f64, slant: f64| {
            let mut moved = point.clone();
            moved.iter_mut().flatten().for_each(|x| *x = precision.round(*x));
            for other in 0..count {
                let part =
                    if other == position { 1.0 } else { slant / (other as f64 + 2.0).sqrt() };
                *coordinate(&mut moved, other) += distance * part;
            }
            let exact = self.at(&parameters, &moved, Precision::Double);
            // A step can leave the range of the default rule.
            let figure = |rule| exact.figure(entry(quantity, position), rule);
            figure(Rule::Default).or_else(|| figure(Rule::Accurate))
        };
        let slants: &[f64] = if count == 1 { &[0.0] } else { &[0.0, 0.125, -0.125, 8.0, -8.0] };
        let directions = slants.iter().flat_map(|&slant| [(step, slant), (-step, slant)]);
        let limits = directions.filter_map(|(step, slant)| {
            let (near, far) = (moved(step, slant)?.value, moved(2.0 * step, slant)?.value);
            let tolerance = 4.0 * (far - near).abs() + slack(precision) * near.abs();
            Some(Figure { value: 2.0 * near - far, tolerance })
        });
        limits.map(|limit| [limit; 2]).reduce(|[low, high], [limit, _]| {
            [
                if limit.value < low.value { limit } else { low },
                if limit.value > high.value { limit } else { high },
            ]
        })
    }
}

/// What adding up a batch may cost, relative to the sum of the magnitudes.
fn drift(terms: Terms, trial: &Trial) -> f64 {
    let additions = if terms.generated { trial.samples.len() } else { trial.len() };
    (2.0 * additions as f64 * terms.precision.unit()).min(MOST_DRIFT)
}

/// Infinite unless both are finite.
fn distance(a: f64, b: f64) -> f64 {
    let distance = (a - b).abs();
    if distance.is_nan() { f64::INFINITY } else { distance }
}
