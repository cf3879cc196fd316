//! Defects that one sample of weight 1 shows.

use super::Defect;
use crate::code::Answer;
use crate::examinee::{Examinee, Failure};
use crate::oracle::{Judgement, entry};
use crate::reference::Rule;
use crate::trial::{LARGE, Trial, magnitude};
use crate::{Cause, Quantity, Severity};
use loss_formula::{InputKind, Point};

impl Examinee<'_> {
    pub(super) fn classify_sample(&self, failure: &Failure) -> Defect {
        let Failure { quantity, trial, .. } = failure;
        if let Some(defect) = self.mixing(*quantity) {
            return defect.clone();
        }
        let survey = self.survey(*quantity);
        let point = &trial.samples[0];
        let on_boundary = self.is_seam(&trial.parameters, point);
        match &survey.defect {
            Some(defect) if defect.cause == Cause::PredictionAndTargetSwapped => defect.clone(),
            _ if failure.is_not_finite() => {
                let (cause, place) =
                    match (survey.is_finite, on_boundary, magnitude(point) >= LARGE) {
                        (true, true, _) if self.is_right_beside(failure) => {
                            (Cause::NotFinite, " at a single point, such as a kink")
                        }
                        (true, _, true) => (Cause::Overflow, " for large inputs"),
                        _ => (Cause::NotFinite, ""),
                    };
                let summary = format!(
                    "The {quantity} is not finite{place}, though the true one is.{}",
                    self.blame(failure)
                );
                Defect::new(cause, Severity::Critical, summary)
            }
            Some(defect) if !on_boundary => defect.clone(),
            Some(defect) => match defect.factor {
                Some(factor) => self
                    .unscaled(failure, factor)
                    .map_or_else(|| defect.clone(), |rest| self.boundary_defect(&rest)),
                None => defect.clone(),
            },
            None if self.is_slight(failure) => Self::slight(*quantity),
            None if on_boundary && self.is_right_beside(failure) => self.boundary_defect(failure),
            None => self.extreme_defect(failure),
        }
    }

    /// Whether a sample lies on a boundary, or where hand-written code often has one of its own:
    /// at a prediction that is 0 or equals the data.
    pub(super) fn is_seam(&self, parameters: &[f64], point: &Point) -> bool {
        let is_own_seam = || {
            let (predictions, data) = point.split_at(self.formula.prediction_inputs().len());
            predictions
                .iter()
                .any(|prediction| data.contains(prediction) || prediction.iter().all(|&x| x == 0.0))
        };
        self.oracle.at(parameters, point, self.terms.precision).is_near_boundary()
            || !self.terms.generated && is_own_seam()
    }

    /// What is still wrong once a known factor is taken out.
    fn unscaled(&self, failure: &Failure, factor: f64) -> Option<Failure> {
        let answer = Answer::Numbers(failure.observed().iter().map(|x| x / factor).collect());
        let Judgement::Miss(miss) =
            self.oracle.judge(self.terms, Rule::Default, failure.quantity, &failure.trial, &answer)
        else {
            return None;
        };
        Some(Failure { answer, miss, ..failure.clone() })
            .filter(|rest| rest.miss.excess > self.noise(rest.quantity))
    }

    /// Whether the fault goes away a little to each side, as one of a seam does.
    fn is_right_beside(&self, failure: &Failure) -> bool {
        let predictions = self.formula.prediction_inputs().len();
        // A step of ordinary size would carry a tiny sample out of the region that is wrong.
        let size = Some(magnitude(&failure.trial.samples[0])).filter(|&size| size > 0.0);
        let unit = size.map_or(1.0, |size| size.min(1.0));
        [-1.0, 1.0].into_iter().all(|side| {
            let mut beside = failure.trial.clone();
            for (x, part) in beside.samples[0][..predictions].iter_mut().flatten().zip(64..) {
                *x += side * x.abs().max(unit) / f64::from(part);
            }
            self.failure(failure.quantity, &beside).is_none_or(|other| self.is_slight(&other))
        })
    }

    fn boundary_defect(&self, failure: &Failure) -> Defect {
        let Failure { quantity, trial, miss, .. } = failure;
        let wrong = || {
            failure
                .observed()
                .iter()
                .enumerate()
                .filter(|&(position, x)| *x != miss.expected[position])
        };
        let is_sum = |(position, &observed): (usize, &f64)| {
            let sides = self.oracle.sides(
                *quantity,
                position,
                &trial.parameters,
                &trial.samples[0],
                self.terms.precision,
            );
            sides.is_some_and(|[low, high]| {
                let tolerance = low.tolerance + high.tolerance;
                observed.abs() > tolerance && (observed - low.value - high.value).abs() <= tolerance
            })
        };
        let is_declared = self
            .oracle
            .at(&trial.parameters, &trial.samples[0], self.terms.precision)
            .is_near_boundary();
        let (cause, what) = if wrong().all(|(_, &x)| x == 0.0) {
            (Cause::WrongAtBoundary, "0, as if neither piece took the sample")
        } else if is_declared && wrong().all(is_sum) {
            (Cause::BoundaryCountedTwice, "the sum of both pieces")
        } else {
            (Cause::WrongAtBoundary, "wrong, though it is right on both sides")
        };
        let place = if is_declared {
            "On a boundary"
        } else {
            "Where the prediction is exactly 0 or equals the data,"
        };
        Defect::new(cause, Severity::Major, format!("{place} the {quantity} is {what}."))
    }

    /// A finite wrong answer from code that is right on ordinary samples.
    fn extreme_defect(&self, failure: &Failure) -> Defect {
        let Failure { quantity, trial, .. } = failure;
        let is_large = magnitude(&trial.samples[0]) >= LARGE;
        let (cause, what) = match self.tail(*quantity).max(Tail::of(failure)) {
            _ if is_large && self.recovers(failure) => (
                Cause::WrongPiece,
                "is wrong over a range of inputs, where the declaration starts no new piece",
            ),
            Tail::Saturated if is_large => (
                Cause::Overflow,
                "saturates for large inputs, as when an intermediate result overflows or is clamped",
            ),
            Tail::Wrong if is_large => (
                Cause::WrongPiece,
                "is wrong for large inputs, where the declaration starts no new piece",
            ),
            _ => (
                Cause::LostAccuracy,
                "loses more digits than the rounding of its inputs accounts for, through cancellation or a guard, clamp or cut-off",
            ),
        };
        Defect::new(
            cause,
            Severity::Major,
            format!("The {quantity} {what}.{}", self.blame(failure)),
        )
    }

    /// Whether a grossly wrong answer comes right farther out, as one that overflows does not.
    fn recovers(&self, failure: &Failure) -> bool {
        let mut farther = failure.trial.clone();
        for (input, numbers) in self.formula.inputs.iter().zip(&mut farther.samples[0]) {
            if matches!(input.kind, InputKind::Real | InputKind::Row) {
                numbers.iter_mut().for_each(|x| *x *= 1024.0);
            }
        }
        let (answer, judgement) = self.judge(Rule::Default, failure.quantity, &farther);
        Tail::of(failure) != Tail::Imprecise
            && matches!(judgement, Judgement::Pass)
            && answer.numbers() != failure.answer.numbers()
    }

    /// The worst that happens to a quantity for large inputs. Digits are often lost on the way to
    /// an overflow, and that is one defect.
    fn tail(&self, quantity: Quantity) -> Tail {
        *self.notes.tail[quantity as usize].get_or_init(|| {
            let trials = self.probes.iter().flat_map(|probes| {
                let large = probes.harsh().into_iter().filter(|point| magnitude(point) >= LARGE);
                large.map(|point| Trial::single(&probes.parameters, &point))
            });
            let failures = trials.filter_map(|trial| self.failure(quantity, &trial));
            let tails = failures
                .filter(|failure| !self.is_slight(failure))
                .map(|failure| Tail::of(&failure));
            tails.max().unwrap_or(Tail::Imprecise)
        })
    }

    /// The text of the subexpression that loses the digits, where the code follows the declaration.
    pub fn culprit(&self, failure: &Failure) -> Option<String> {
        let Failure { quantity, trial, miss, .. } = failure;
        let point = trial.samples.first().filter(|_| self.terms.generated)?;
        let wrong = failure.observed().iter().zip(&miss.expected).position(|(a, b)| a != b);
        let exact = self.oracle.at(&trial.parameters, point, self.terms.precision);
        exact
            .culprit(entry(*quantity, wrong.unwrap_or(0)))
            .map(|node| self.formula.definition(node))
    }

    pub fn blame(&self, failure: &Failure) -> String {
        self.culprit(failure)
            .map(|text| format!(" The subexpression at fault is `{text}`."))
            .unwrap_or_default()
    }
}

/// What goes wrong for large inputs. A later one accounts for the earlier ones.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Tail {
    Imprecise,
    Wrong,
    Saturated,
}

impl Tail {
    fn of(failure: &Failure) -> Self {
        let pairs = || {
            failure
                .observed()
                .iter()
                .zip(&failure.miss.expected)
                .filter(|(a, b)| (*a - *b).abs() > 0.05 * b.abs())
        };
        if failure.is_not_finite() {
            Self::Saturated
        } else if pairs().next().is_none() {
            Self::Imprecise
        } else if pairs().all(|(a, b)| (0.0..1.0).contains(&(a / b))) {
            Self::Saturated
        } else {
            Self::Wrong
        }
    }
}
