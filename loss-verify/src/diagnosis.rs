//! From a wrong answer to a finding that names its likely cause.
//!
//! A defect lies either in the formula of one sample or in how samples are put together. The first
//! kind is studied on single samples of weight 1. The second is studied against the code's own
//! answers for those single samples, so neither kind hides the other.

mod pattern;
mod pieces;
mod reduction;
mod sample;
mod smallest;

use crate::code::Answer;
use crate::examinee::{Examinee, Failure};
use crate::oracle::slack;
use crate::report::Figure;
use crate::trial::Trial;
use crate::{Cause, Finding, Quantity, Severity, Stream};
use std::cell::{OnceCell, RefCell};

/// A named cause of wrong answers.
#[derive(Clone, Debug)]
pub(crate) struct Defect {
    cause: Cause,
    severity: Severity,
    subject: String,
    summary: String,
    /// Observed over expected, if that is the same for every input.
    factor: Option<f64>,
    /// The fewest samples that tell it from other defects.
    fewest: usize,
}

impl Defect {
    fn new(cause: Cause, severity: Severity, summary: String) -> Self {
        Self { cause, severity, subject: String::new(), summary, factor: None, fewest: 1 }
    }

    fn about(self, subject: impl Into<String>) -> Self {
        Self { subject: subject.into(), ..self }
    }

    fn is(&self, other: &Self) -> bool {
        (self.cause, self.severity, &self.subject) == (other.cause, other.severity, &other.subject)
    }
}

/// What diagnosis has worked out about some code, by quantity. Right code needs none of it.
#[derive(Default)]
pub(crate) struct Notes {
    scale: [OnceCell<f64>; 3],
    survey: [OnceCell<pattern::Survey>; 3],
    mixing: [OnceCell<Option<Defect>>; 3],
    tail: [OnceCell<sample::Tail>; 3],
    unrepeatable: [OnceCell<bool>; 3],
    findings: RefCell<Vec<(Defect, Finding)>>,
}

impl Examinee<'_> {
    /// The defects behind a wrong answer, each with the smallest input that shows it.
    pub fn diagnose(&self, stream: Stream, failure: &Failure) -> Vec<Finding> {
        let Failure { quantity, trial, .. } = failure;
        let mut suspects = Vec::new();
        if !trial.is_single() {
            let singles = trial.present().map(|point| Trial::single(&trial.parameters, point));
            suspects.extend(singles.filter_map(|single| self.failure(*quantity, &single)));
        }
        if suspects.is_empty() || self.misreduces(failure) {
            suspects.push(failure.clone());
        }
        let mut findings: Vec<Finding> = Vec::new();
        for suspect in suspects {
            let finding = Finding { stream, ..self.finding(suspect) };
            if !findings
                .iter()
                .any(|known| (known.cause, &known.subject) == (finding.cause, &finding.subject))
            {
                findings.push(finding);
            }
        }
        findings
    }

    /// Whether a quantity is wrong on some ordinary sample.
    pub fn is_known_wrong(&self, quantity: Quantity) -> bool {
        self.survey(quantity).defect.is_some()
    }

    /// Adds the call and its answer to a finding.
    pub fn witnessed(&self, finding: Finding, failure: &Failure) -> Finding {
        let Failure { quantity, trial, miss, .. } = failure;
        let weights = Some(trial.weights.as_slice())
            .filter(|_| self.terms.takes_batches && self.terms.takes_weights);
        finding
            .at(self.formula, &trial.parameters, &trial.samples, weights)
            .showing(*quantity, failure.observed(), &miss.expected)
            .in_precision(self.terms.precision)
    }

    fn finding(&self, failure: Failure) -> Finding {
        let defect = self.classify(&failure);
        let known = |(known, finding): &&(Defect, Finding)| {
            known.is(&defect) && finding.quantity == Some(failure.quantity)
        };
        if let Some((_, finding)) = self.notes.findings.borrow().iter().find(known) {
            return finding.clone();
        }
        let is_single = failure.trial.is_single();
        let failure = smallest::shrink(self.formula, failure, defect.fewest, |quantity, trial| {
            let failure = self.takes(trial).then(|| self.failure(quantity, trial))??;
            let same_kind =
                is_single == trial.is_single() && (is_single || self.misreduces(&failure));
            (same_kind && self.classify(&failure).is(&defect)).then_some(failure)
        });
        let Defect { cause, severity, subject, mut summary, factor, .. } = self.classify(&failure);
        if failure.trial.repeats > 1 {
            summary +=
                &format!(" The batch is these samples {} times over.", failure.trial.repeats);
        }
        let finding = Finding { factor, ..Finding::new(Stream::Edge, severity, cause, summary) };
        let finding = self.witnessed(finding.about(subject), &failure);
        self.notes.findings.borrow_mut().push((defect, finding.clone()));
        finding
    }

    fn classify(&self, failure: &Failure) -> Defect {
        let quantity = failure.quantity;
        let (cause, summary) = match &failure.answer {
            Answer::Panic(message) => (Cause::Panic, format!("The {quantity} panics: {message}")),
            Answer::WrongLength { observed, expected } => (
                Cause::WrongShape,
                format!(
                    "The {quantity} has {observed} numbers where the prediction has {expected}."
                ),
            ),
            // Generated code reports a result that is not finite as an error.
            Answer::Error(message) if !self.terms.generated => {
                let hint = match failure.trial.len() {
                    0 => " If that is its specification, declare `refuses_empty_batch`.",
                    _ if failure.trial.present().next().is_none() => {
                        " If that is its specification, declare `refuses_zero_weight`."
                    }
                    _ => "",
                };
                (Cause::UnexpectedError, format!("The {quantity} fails with {message:?}.{hint}"))
            }
            _ if failure.miss.expected.iter().any(|x| !x.is_finite())
                && !failure.is_not_finite() =>
            {
                (
                    Cause::BadInputAccepted,
                    format!("The {quantity} is a finite number where the formula has none."),
                )
            }
            _ => {
                let named = self.unrepeatable(quantity).or_else(|| self.guarded_total(failure));
                let mut defect = if let Some(defect) = named {
                    defect
                } else if failure.trial.is_single() {
                    self.classify_sample(failure)
                } else {
                    self.classify_reduction(failure)
                };
                if let Answer::Error(message) = &failure.answer {
                    defect.summary += &format!(" The call fails with {message:?}.");
                }
                return defect;
            }
        };
        Defect::new(cause, self.severity_of(&failure.trial), summary)
    }

    /// Whether two calls on one ordinary sample differ by more than the order of a sum accounts for.
    fn unrepeatable(&self, quantity: Quantity) -> Option<Defect> {
        let main = self.main();
        let differs = |point| {
            let trial = Trial::single(&main.parameters, point);
            let [first, second] = [(); 2].map(|()| self.answer(quantity, &trial).finite());
            first.zip(second).is_some_and(|(first, second)| {
                let size = first.iter().map(|x| x.abs()).sum();
                first.iter().zip(second).any(|(&a, b)| !self.resemble(a, b, size))
            })
        };
        let note = &self.notes.unrepeatable[quantity as usize];
        note.get_or_init(|| main.ordinary().iter().take(8).any(differs)).then(|| {
            let summary = format!(
                "The {quantity} differs between two calls on one input, as when a sum or a buffer is not cleared."
            );
            Defect::new(Cause::NotRepeatable, Severity::Critical, summary)
        })
    }

    /// Only our own contract promises that a sample without weight may hold anything.
    fn severity_of(&self, trial: &Trial) -> Severity {
        let holds_nan = trial.samples.iter().flatten().flatten().any(|x| x.is_nan());
        if holds_nan && !self.terms.generated { Severity::Minor } else { Severity::Critical }
    }

    /// The median magnitude of a quantity on ordinary samples, zeros aside.
    fn scale(&self, quantity: Quantity) -> f64 {
        *self.notes.scale[quantity as usize].get_or_init(|| {
            let main = self.main();
            let figures = |point| {
                self.oracle.figures(quantity, &main.parameters, point, self.terms.precision)
            };
            let figures = main.ordinary().iter().filter_map(figures).flatten();
            let mut sizes: Vec<f64> =
                figures.map(|figure| figure.value.abs()).filter(|&size| size > 0.0).collect();
            sizes.sort_by(f64::total_cmp);
            sizes.get(sizes.len() / 2).copied().unwrap_or(0.0)
        })
    }

    /// The rounding error of numbers as large as the quantity usually is.
    pub fn noise(&self, quantity: Quantity) -> f64 {
        256.0 * self.terms.precision.unit() * self.scale(quantity)
    }

    /// Whether hand-written code is off by no more than another form of the formula can round to.
    pub fn is_slight(&self, failure: &Failure) -> bool {
        !self.terms.generated && failure.miss.excess <= self.noise(failure.quantity)
    }

    fn slight(quantity: Quantity) -> Defect {
        let summary = format!(
            "The {quantity} has fewer correct digits than the formula as declared would give, \
             though the error is small beside the usual size of the {quantity}."
        );
        Defect::new(Cause::LostAccuracy, Severity::Minor, summary)
    }

    /// Whether two numbers are equal as far as a diagnosis cares, among terms of this size.
    fn resemble(&self, a: f64, b: f64, size: f64) -> bool {
        (a - b).abs() <= 4.0 * slack(self.terms.precision) * size
    }
}

/// A number for a sentence.
fn rounded(x: f64) -> Figure {
    Figure::rounded(x, 7)
}
