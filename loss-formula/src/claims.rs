//! The search for a counterexample to a claim.
//!
//! The macro runs it briefly on the formula as written. Verification runs it at length on the code
//! under test, where the formula still supplies the points and the bounds on rounding.

mod estimates;
mod shape;

use crate::evaluate::{Detach, Direction, Jet, Scope, UNIT};
use crate::sample::Survey;
use crate::{Claim, ClaimKind, Formula, Function, Op, Point, Precision, Sampler};

/// Code under test: from parameters and a sample, the loss and its gradient by each element of each
/// prediction input. It gives nothing where it fails.
pub type Subject<'a> = dyn FnMut(&[f64], &Point) -> Option<(f64, Vec<f64>)> + 'a;

/// What became of a claim.
#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    /// It survived every check.
    Holds {
        /// How many comparisons could have refuted it.
        checks: usize,
    },
    /// It is false.
    Refuted(Counterexample),
    /// Nothing could be checked, for this reason.
    Undecided(String),
}

/// Evidence against a claim, beyond any rounding error.
#[derive(Clone, Debug, PartialEq)]
pub struct Counterexample {
    /// The parameters.
    pub parameters: Vec<f64>,
    /// The samples that show it.
    pub points: Vec<Point>,
    /// One line, with the numbers and the fix.
    pub message: String,
}

/// How long the search goes on.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Effort {
    Quick,
    Thorough,
}

/// The work of a thorough check without rows, in evaluated nodes: half of it for the surveys.
/// With three lengths of row it is half as much again.
const THOROUGH_WORK: usize = 1_200_000;

/// A call of the code under test counts as this much work.
const SUBJECT_WORK: usize = 200;

/// Holds `subject` to the claim at this position in [`Formula::claims`], at each set of parameters.
///
/// `accurate` is left undecided: it takes a reference of higher precision.
pub fn check_claim(
    formula: &Formula,
    claim: usize,
    parameter_sets: &[Vec<f64>],
    seed: u64,
    subject: &mut Subject,
) -> Verdict {
    let mut sampler = Sampler::new(formula, Precision::Double, seed);
    let mut verdict = Verdict::Undecided("the requirements allow no length of row".to_owned());
    let mut lens = sampler.row_lens();
    lens.truncate(3);
    let work = THOROUGH_WORK / (1 + lens.len());
    for len in lens {
        sampler.set_row_len(len);
        let survey = |parameters: &Vec<f64>| {
            sampler.allow(work / parameter_sets.len());
            sampler.survey(parameters, 32, 8)
        };
        let surveys: Vec<_> = parameter_sets.iter().map(survey).collect();
        let trial = Trial::new(&mut sampler, Some(&mut *subject), Effort::Thorough);
        verdict = match (verdict, trial.run(&formula.claims[claim], &surveys, work)) {
            (_, refuted @ Verdict::Refuted(_)) => return refuted,
            (Verdict::Holds { checks }, Verdict::Holds { checks: more }) => {
                Verdict::Holds { checks: checks + more }
            }
            (holds @ Verdict::Holds { .. }, _) => holds,
            (_, latest) => latest,
        };
    }
    verdict
}

/// What refutes a claim: the coordinates of some samples, and what is seen there.
struct Evidence(Vec<Vec<f64>>, String);

/// One claim under examination.
pub(crate) struct Trial<'t, 'a, 's> {
    sampler: &'t mut Sampler<'a>,
    subject: Option<&'t mut Subject<'s>>,
    effort: Effort,
    detaches: bool,
    checks: usize,
}

impl<'t, 'a, 's> Trial<'t, 'a, 's> {
    pub fn new(
        sampler: &'t mut Sampler<'a>,
        subject: Option<&'t mut Subject<'s>>,
        effort: Effort,
    ) -> Self {
        let nodes = &sampler.evaluator.formula.nodes;
        let detaches = nodes.iter().any(|node| matches!(node.op, Op::Call(Function::Detach, _)));
        Self { sampler, subject, effort, detaches, checks: 0 }
    }

    pub fn run(mut self, claim: &Claim, surveys: &[Survey], work: usize) -> Verdict {
        let end = self.sampler.evaluator.work + work;
        for (done, survey) in
            surveys.iter().enumerate().filter(|(_, survey)| !survey.sites.is_empty())
        {
            let left = end.saturating_sub(self.sampler.evaluator.work);
            self.sampler.allow((left / (surveys.len() - done)).max(left / 4));
            self.sampler.set_parameters(&survey.parameters);
            let outcome = match claim.kind {
                ClaimKind::Smooth => self.smooth(survey),
                ClaimKind::Convex => self.convex(survey),
                ClaimKind::Nonnegative => self.nonnegative(survey),
                ClaimKind::Estimates { statistic, link } => self.estimates(survey, statistic, link),
                ClaimKind::Accurate => {
                    return Verdict::Undecided(
                        "it takes a reference of higher precision".to_owned(),
                    );
                }
            };
            if let Err(Evidence(samples, seen)) = outcome {
                let fix = match self.sampler.loose_parameter(&survey.parameters) {
                    Some(name) => format!("`require` a range for `{name}`"),
                    None => "narrow the domain with `require`".to_owned(),
                };
                return Verdict::Refuted(Counterexample {
                    parameters: survey.parameters.clone(),
                    points: samples.iter().map(|x| self.sampler.evaluator.point(x)).collect(),
                    message: format!(
                        "the claim `{}` is false: {seen}; correct the formula, {fix}, or drop the claim",
                        claim.text
                    ),
                });
            }
        }
        match self.checks {
            0 => Verdict::Undecided(
                "no valid sample with a finite loss was found to test it on".to_owned(),
            ),
            checks => Verdict::Holds { checks },
        }
    }

    /// The first number for a quick search, the second for a thorough one.
    fn scale(&self, quick: usize, thorough: usize) -> usize {
        if self.effort == Effort::Quick { quick } else { thorough }
    }

    /// The loss at a valid `x`, with what is under `detach` held as it is at `anchor`. The value and
    /// the slope are the subject's; the bounds on rounding come from the formula.
    fn measure(&mut self, anchor: &[f64], x: &[f64], direction: Direction) -> Option<Jet> {
        let evaluator = &mut self.sampler.evaluator;
        // Code under test cannot be asked to hold a value, so there the formula stands in for it.
        let holds = self.detaches && anchor != x;
        if holds {
            evaluator.run(Scope::Loss, anchor, Direction::None);
            evaluator.detach = Detach::Holds;
        }
        evaluator.run(Scope::Loss, x, direction);
        evaluator.detach = Detach::Stops;
        let mut loss = evaluator.loss();
        if evaluator.broken().is_some() || !(loss.value + loss.error).is_finite() {
            return None;
        }
        if let (Some(subject), false) = (&mut self.subject, holds) {
            evaluator.work += SUBJECT_WORK;
            let predictions = evaluator.predictions();
            let (value, gradient) = subject(&x[..predictions.start], &evaluator.point(x))?;
            loss.value = value;
            match direction {
                Direction::None => {}
                Direction::Axis(axis) => loss.first = *gradient.get(axis - predictions.start)?,
                Direction::Along(speeds) => {
                    loss.first =
                        gradient.iter().zip(&speeds[predictions]).map(|(g, speed)| g * speed).sum();
                }
            }
            // Verification's own floor, below which a result may be anything.
            loss.error += f64::MIN_POSITIVE.sqrt() / UNIT;
        }
        loss.value.is_finite().then_some(loss)
    }
}
