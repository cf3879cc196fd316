//! Defects in how samples are weighted and put together.

use super::{Defect, rounded};
use crate::examinee::{Examinee, Failure};
use crate::oracle::Judgement;
use crate::probes::batchable;
use crate::reference::Rule;
use crate::trial::{LARGE, Trial, WEIGHTS, magnitude};
use crate::{Cause, Quantity, Severity};
use loss_core::Reduction;
use loss_formula::{Function, Op, Point};

/// Causes that spoil most batches, also those on which they cannot be recognised.
const MISWEIGHTINGS: [Cause; 6] = [
    Cause::DividedByN,
    Cause::NormalisationMissing,
    Cause::ExtraNormalisation,
    Cause::WeightsIgnored,
    Cause::WeightsAppliedTwice,
    Cause::UnequalShares,
];

/// A way to weight a batch: sample `i` counts `wᵢ^power / divisor`.
#[derive(Clone, Copy, PartialEq)]
struct Weighting {
    power: i32,
    divisor: Divisor,
}

#[derive(Clone, Copy, PartialEq)]
enum Divisor {
    TotalWeight,
    Count,
    CountWithWeight,
    Nothing,
    TotalSquaredWeight,
    TotalWeightAndCount,
    TotalWeightTwice,
}

impl Divisor {
    const ALL: [(Self, &str); 7] = [
        (Self::TotalWeight, " / Σw"),
        (Self::Count, " / N"),
        (Self::CountWithWeight, " / (the number of nonzero weights)"),
        (Self::Nothing, ""),
        (Self::TotalSquaredWeight, " / Σw²"),
        (Self::TotalWeightAndCount, " / (N·Σw)"),
        (Self::TotalWeightTwice, " / (Σw)²"),
    ];

    fn of(self, trial: &Trial) -> f64 {
        let sum = |term: fn(f64) -> f64| {
            trial.weights.iter().copied().map(term).sum::<f64>() * trial.repeats as f64
        };
        match self {
            Self::TotalWeight => sum(|w| w),
            Self::Count => trial.len() as f64,
            Self::CountWithWeight => sum(|w| f64::from(w != 0.0)),
            Self::Nothing => 1.0,
            Self::TotalSquaredWeight => sum(|w| w * w),
            Self::TotalWeightAndCount => sum(|w| w) * trial.len() as f64,
            Self::TotalWeightTwice => sum(|w| w).powi(2),
        }
    }
}

impl Weighting {
    fn shares(self, trial: &Trial) -> Vec<f64> {
        let divisor = self.divisor.of(trial);
        trial.weights.iter().map(|weight| weight.powi(self.power) / divisor).collect()
    }

    fn cause(self, reduction: Reduction) -> Option<Cause> {
        Some(match (self.power, self.divisor, reduction == Reduction::Mean) {
            (0, ..) => Cause::WeightsIgnored,
            (2, ..) | (_, Divisor::TotalSquaredWeight, _) => Cause::WeightsAppliedTwice,
            (_, Divisor::TotalWeight, true) | (_, Divisor::Nothing, false) => return None,
            (_, Divisor::Count | Divisor::CountWithWeight, true) => Cause::DividedByN,
            (_, Divisor::Nothing, true) => Cause::NormalisationMissing,
            _ => Cause::ExtraNormalisation,
        })
    }
}

impl Examinee<'_> {
    /// Whether a batch's answer differs from the code's own single answers, rightly reduced.
    pub(super) fn misreduces(&self, failure: &Failure) -> bool {
        let Failure { quantity, trial, answer, .. } = failure;
        let own = self.reduce_own(*quantity, trial, &self.right_shares(trial));
        own.is_some_and(|own| answer.numbers().is_none_or(|observed| !self.matches(observed, &own)))
    }

    pub(super) fn classify_reduction(&self, failure: &Failure) -> Defect {
        let Failure { quantity, trial, .. } = failure;
        let defect = |cause, severity, summary: &str| {
            Defect::new(cause, severity, format!("The {quantity} {summary}"))
        };
        let severity = self.severity_of(trial);
        if trial.len() == 0 {
            return match failure.is_not_finite() {
                true => defect(
                    Cause::NanOnEmptyBatch,
                    severity,
                    "of an empty batch is not finite. It should be 0.",
                ),
                false => defect(Cause::Unexplained, Severity::Major, "of an empty batch is not 0.")
                    .about("empty batch"),
            };
        }
        let has_weight = trial.present().next().is_some();
        if failure.is_not_finite() && trial.weights.contains(&0.0) {
            let summary = match has_weight {
                true => {
                    "is not finite when a sample has weight 0. Such a sample should be absent, whatever it holds."
                }
                false => "is not finite when the total weight is zero. It should be 0.",
            };
            return defect(Cause::NanAtZeroWeight, severity, summary);
        }
        if let Some(defect) = self.mixing(*quantity).clone().or_else(|| self.misweighting(failure))
        {
            return defect;
        }
        if !self.is_slight(failure) && self.is_spoilt_by_large_samples(failure) {
            let summary = "is right for each sample alone, and wrong once a large one shares the batch: a maximum or a scale is probably taken across the samples.";
            return defect(Cause::WrongAxis, severity, summary);
        }
        if failure.is_not_finite() {
            return defect(
                Cause::NotFinite,
                severity,
                "is not finite for a batch, though it is for each of its samples.",
            );
        }
        if self.is_slight(failure) {
            return Self::slight(*quantity);
        }
        let telling = Trial::new(&trial.parameters, &self.telling_samples(*quantity), &[1.0]);
        let is_right_when_short = || {
            let short = self.failure(*quantity, &Trial { repeats: 1, ..trial.clone() });
            short.is_none_or(|short| !self.misreduces(&short))
        };
        if [trial, &telling].into_iter().any(|trial| self.depends_on_order(*quantity, trial)) {
            let summary = "depends on the order of the samples, as when one is left out or the means of unequal parts are averaged.";
            defect(Cause::UnequalShares, Severity::Major, summary)
        } else if trial.repeats > 1 && is_right_when_short() {
            if self.is_beyond_drift(failure) {
                let summary = "is wrong for some samples of a long batch, as when the last part of a block is left out.";
                return defect(Cause::UnequalShares, Severity::Major, summary);
            }
            defect(
                Cause::Drift,
                Severity::Major,
                "is right for a short batch and off for a long one.",
            )
        } else if !has_weight {
            defect(Cause::Unexplained, Severity::Major, "is not 0 when the total weight is zero.")
                .about("zero weight")
        } else if let Some(defect) = self.known(*quantity, &MISWEIGHTINGS) {
            defect
        } else {
            let summary =
                "of a batch is not the weighted reduction of what the code gives for each sample.";
            defect(Cause::Unexplained, Severity::Critical, summary).about("reduction")
        }
    }

    /// Whether a batch holds large samples, and ordinary ones in their place are reduced rightly.
    fn is_spoilt_by_large_samples(&self, failure: &Failure) -> bool {
        let Failure { quantity, trial, .. } = failure;
        let is_right_when_ordinary = || {
            let samples = self.plain_samples(self.main(), trial.samples.len());
            let ordinary = Trial { samples, ..trial.clone() };
            ordinary.len() == trial.len()
                && self.failure(*quantity, &ordinary).is_none()
                && !self.depends_on_order(*quantity, trial)
        };
        !self.terms.generated
            && trial.samples.len() > 1
            && trial.repeats == 1
            && trial.present().any(|point| magnitude(point) >= LARGE)
            && is_right_when_ordinary()
    }

    /// Whether rounding cannot be what spoils a long batch: samples are known to count unequally, or
    /// a derivative, whose only sum is the total weight, has lost half its size somewhere.
    fn is_beyond_drift(&self, failure: &Failure) -> bool {
        let mut pairs = failure.observed().iter().zip(&failure.miss.expected);
        self.known(failure.quantity, &[Cause::UnequalShares]).is_some()
            || failure.quantity != Quantity::Value
                && pairs.any(|(a, b)| (a - b).abs() > 0.5 * b.abs())
    }

    /// A defect with one of these causes that a quantity has already shown.
    fn known(&self, quantity: Quantity, causes: &[Cause]) -> Option<Defect> {
        let findings = self.notes.findings.borrow();
        let mut known = findings.iter().filter(|(_, finding)| finding.quantity == Some(quantity));
        known.find(|(defect, _)| causes.contains(&defect.cause)).map(|(defect, _)| defect.clone())
    }

    /// A wrong mean that comes right once the weights are large.
    pub(super) fn guarded_total(&self, failure: &Failure) -> Option<Defect> {
        let Failure { quantity, trial, .. } = failure;
        // A power of two changes no rounding.
        let weights = trial.weights.iter().map(|weight| weight * 2f64.powi(40)).collect();
        let heavy = Trial { weights, ..trial.clone() };
        let applies = self.terms.reduction == Reduction::Mean
            && self.takes(&heavy)
            && !failure.is_not_finite();
        (applies && matches!(self.judge(Rule::Default, *quantity, &heavy).1, Judgement::Pass)).then(|| {
            let summary = format!("The {quantity} is right for large weights only, as when the total weight is clamped or has a constant added.");
            let severity = if self.is_slight(failure) { Severity::Minor } else { Severity::Major };
            Defect::new(Cause::WeightScale, severity, summary)
        })
    }

    /// A defect that makes a sample's result depend on the rest of the batch.
    pub(super) fn mixing(&self, quantity: Quantity) -> &Option<Defect> {
        self.notes.mixing[quantity as usize].get_or_init(|| {
            let samples = self.telling_samples(quantity);
            let has_rows = self.formula.has_rows();
            let summary = if !self.terms.takes_batches {
                return None;
            } else if samples.windows(4).any(|four| self.interact(quantity, four) == Some(true)) {
                format!("One sample's part of the {quantity} depends on the other samples: {}.", self.suspect_reduction())
            } else if has_rows && self.depends_on_count(quantity, &samples) == Some(true) {
                format!("One sample's part of the {quantity} changes with the number of samples: a row's length is probably read from the batch axis.")
            } else {
                return None;
            };
            Some(Defect::new(Cause::WrongAxis, Severity::Critical, summary))
        })
    }

    fn suspect_reduction(&self) -> &'static str {
        let calls = |functions: &[Function]| {
            self.formula.nodes.iter().any(
                |node| matches!(&node.op, Op::Call(function, _) if functions.contains(function)),
            )
        };
        if calls(&[Function::Softmax, Function::LogSoftmax, Function::LogSumExp]) {
            "the softmax probably runs across the samples and not along the row"
        } else if self.formula.nodes.iter().any(|node| node.is_row) {
            "a sum along the row probably runs across the samples"
        } else {
            "the batch is probably reduced too early, or prediction and target broadcast against each other"
        }
    }

    /// Whatever its weighting, a sum of terms of one sample each has no mixed difference.
    fn interact(&self, quantity: Quantity, four: &[Point]) -> Option<bool> {
        let pair = |a: usize, b: usize| {
            let trial =
                Trial::new(&self.main().parameters, &[four[a].clone(), four[b].clone()], &[1.0]);
            self.answer(quantity, &trial).finite()
        };
        let (ac, bd, ad, bc) = (pair(0, 2)?, pair(1, 3)?, pair(0, 3)?, pair(1, 2)?);
        let size = [&ac, &bd, &ad, &bc].into_iter().flatten().map(|x| x.abs()).sum::<f64>();
        // The margin is for code that works in f32 behind an f64 signature.
        Some((0..ac.len()).any(|i| (ac[i] + bd[i] - ad[i] - bc[i]).abs() > 1e-4 * size))
    }

    /// Whatever the weighting, repeating a sample changes every sample's result by one factor.
    fn depends_on_count(&self, quantity: Quantity, samples: &[Point]) -> Option<bool> {
        let mut pairs = Vec::new();
        for point in samples {
            let once = Trial::single(&self.main().parameters, point);
            let twice = Trial { repeats: 2, ..once.clone() };
            pairs.extend(
                self.answer(quantity, &once)
                    .finite()?
                    .into_iter()
                    .zip(self.answer(quantity, &twice).finite()?),
            );
        }
        let &(a, b) = pairs.iter().max_by(|x, y| x.0.abs().total_cmp(&y.0.abs()))?;
        Some(pairs.iter().any(|(c, d)| (a * d - b * c).abs() > 1e-4 * (a * b).abs()))
    }

    fn depends_on_order(&self, quantity: Quantity, trial: &Trial) -> bool {
        let mut turned = trial.clone();
        turned.samples.rotate_left(1);
        turned.weights.rotate_left(1);
        let answers =
            self.answer(quantity, trial).finite().zip(self.answer(quantity, &turned).finite());
        trial.repeats == 1
            && trial.len() > 1
            && answers.is_some_and(|(before, mut after)| {
                let width = after.len() / trial.samples.len();
                after.rotate_right(width);
                let size = before.iter().map(|x| x.abs()).sum();
                before.iter().zip(after).any(|(&a, b)| !self.resemble(a, b, size))
            })
    }

    /// The weighting that explains both this failure and a batch on which all weightings differ.
    fn misweighting(&self, failure: &Failure) -> Option<Defect> {
        let Failure { quantity, trial, .. } = failure;
        let samples: Vec<Point> =
            self.telling_samples(*quantity).into_iter().take(WEIGHTS.len()).collect();
        let telling = Trial::new(&self.main().parameters, &samples, self.weights(&WEIGHTS));
        let observed = self.answer(*quantity, &telling).finite()?;
        let fits = |weighting: Weighting, trial: &Trial, observed: &[f64]| {
            let shares = weighting.shares(trial);
            self.reduce_own(*quantity, trial, &shares)
                .is_some_and(|own| self.matches(observed, &own))
        };
        let weightings = [1, 0, 2].into_iter().flat_map(|power| {
            Divisor::ALL.map(|(divisor, text)| (Weighting { power, divisor }, text))
        });
        let (weighting, divisor) = weightings.into_iter().find(|&(weighting, _)| {
            fits(weighting, &telling, &observed) && fits(weighting, trial, failure.observed())
        })?;
        let cause = weighting.cause(self.terms.reduction)?;
        let term = ["ℓ", "w·ℓ", "w²·ℓ"][weighting.power as usize];
        let right =
            if self.terms.reduction == Reduction::Mean { "Σ w·ℓ / Σw" } else { "Σ w·ℓ" };
        let mut summary =
            format!("The {quantity} follows Σ {term}{divisor} where it should follow {right}.");
        let scale = |trial: &Trial| {
            let right = if self.terms.reduction == Reduction::Mean {
                Divisor::TotalWeight
            } else {
                Divisor::Nothing
            };
            (right.of(trial), weighting.divisor.of(trial))
        };
        let factor = (weighting.power == 1).then(|| {
            let (above, below) = scale(&telling);
            summary += &format!(
                " For weights {:?} that is a scale error of {above}/{below} = {}.",
                telling.weights,
                rounded(above / below)
            );
            let (above, below) = scale(trial);
            above / below
        });
        Some(Defect { factor, fewest: 2, ..Defect::new(cause, Severity::Critical, summary) })
    }

    /// Ordinary samples, first those for which the code gives something other than 0.
    fn telling_samples(&self, quantity: Quantity) -> Vec<Point> {
        let main = self.main();
        let mut samples = batchable(main.ordinary());
        samples.sort_by_cached_key(|point| {
            let own = self.answer(quantity, &Trial::single(&main.parameters, point)).finite();
            own.map_or(2, |own| u8::from(own.iter().all(|&x| x == 0.0)))
        });
        samples.iter().cycle().take(6).cloned().collect()
    }

    fn right_shares(&self, trial: &Trial) -> Vec<f64> {
        trial.shares(self.terms.reduction, self.terms.precision)
    }

    /// The code's own single answers, weighted. Each number comes with the size of its terms.
    fn reduce_own(
        &self,
        quantity: Quantity,
        trial: &Trial,
        shares: &[f64],
    ) -> Option<Vec<(f64, f64)>> {
        let mut terms = Vec::new();
        for (point, &share) in trial.samples.iter().zip(shares) {
            let own = match share == 0.0 {
                true => vec![0.0; self.oracle.width(quantity, point)],
                false => {
                    self.answer(quantity, &Trial::single(&trial.parameters, point)).finite()?
                }
            };
            terms.extend(own.into_iter().map(|x| (share * x, (share * x).abs())));
        }
        if quantity != Quantity::Value {
            return Some(terms);
        }
        let rounds = trial.repeats as f64;
        Some(vec![
            terms
                .iter()
                .fold((0.0, 0.0), |sum, term| (sum.0 + rounds * term.0, sum.1 + rounds * term.1)),
        ])
    }

    fn matches(&self, observed: &[f64], own: &[(f64, f64)]) -> bool {
        observed.len() == own.len()
            && observed.iter().zip(own).all(|(&a, &(b, size))| self.resemble(a, b, size))
    }
}
