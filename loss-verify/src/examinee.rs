//! Some code together with what it is held against, and what is known so far about its defects.

use crate::Quantity;
use crate::code::{Answer, Code, Terms};
use crate::diagnosis::Notes;
use crate::oracle::{Judgement, Miss, Oracle};
use crate::probes::{Probes, batchable};
use crate::reference::{Outcome, Rule};
use crate::trial::{LARGE, Trial, magnitude};
use loss_formula::{Formula, InputKind, Point};

pub(crate) struct Examinee<'a> {
    pub code: &'a Code<'a>,
    pub terms: Terms,
    pub formula: &'a Formula,
    pub oracle: &'a Oracle<'a>,
    /// One for each setting of the parameters that the code takes, the main one first.
    pub probes: &'a [Probes<'a>],
    pub notes: Notes,
}

impl<'a> Examinee<'a> {
    pub fn new(code: &'a Code<'a>, oracle: &'a Oracle<'a>, probes: &'a [Probes<'a>]) -> Self {
        let (terms, formula) = (code.terms, oracle.formula);
        let probes = if terms.takes_parameters { probes } else { &probes[..1] };
        Self { code, terms, formula, oracle, probes, notes: Notes::default() }
    }

    pub fn main(&self) -> &'a Probes<'a> {
        &self.probes[0]
    }

    /// Whether the code has a way to be given this trial.
    pub fn takes(&self, trial: &Trial) -> bool {
        let rounded = trial.parameters.iter().map(|&x| self.terms.precision.round(x));
        (self.terms.takes_batches || trial.is_single())
            && (self.terms.takes_weights || trial.weights.iter().all(|&weight| weight == 1.0))
            && (self.terms.takes_parameters || rounded.eq(self.main().parameters.iter().copied()))
    }

    /// The weights, if the code takes any.
    pub fn weights<'w>(&self, weights: &'w [f64]) -> &'w [f64] {
        if self.terms.takes_weights { weights } else { &[1.0] }
    }

    /// Ordinary samples that can share a batch, and that lie on no boundary.
    pub fn plain_samples(&self, probes: &Probes<'_>, count: usize) -> Vec<Point> {
        let is_plain = |point: &Point| {
            let exact = self.oracle.at(&probes.parameters, point, self.terms.precision);
            !exact.is_near_boundary()
                && exact.figure(crate::reference::Quantity::Value, Rule::Default).is_some()
        };
        let plain: Vec<Point> =
            batchable(probes.ordinary()).into_iter().filter(is_plain).take(count).collect();
        // In a discrete domain every sample may lie on a boundary, and there may be few.
        let samples = if plain.is_empty() { batchable(probes.ordinary()) } else { plain };
        samples.iter().cycle().take(count).cloned().collect()
    }

    pub fn answer(&self, quantity: Quantity, trial: &Trial) -> Answer {
        self.code.answer(self.formula, quantity, trial)
    }

    /// Calls the code and judges its answer. Hand-written code is not called where there is no loss.
    pub fn judge(&self, rule: Rule, quantity: Quantity, trial: &Trial) -> (Answer, Judgement) {
        if !self.terms.generated && !self.oracle.is_finite(trial, self.terms.precision) {
            let reason = "the formula has no finite value there";
            return (Answer::Error(reason.into()), Judgement::Skipped(reason));
        }
        let answer = self.answer(quantity, trial);
        let judgement = self.oracle.judge(self.terms, rule, quantity, trial, &answer);
        let is_excused = !self.terms.generated
            && matches!(judgement, Judgement::Miss(_))
            && answer.numbers().is_some_and(|numbers| numbers.iter().any(|x| x.is_nan()))
            && trial.present().any(|point| self.zero_hides_overflow(&trial.parameters, point));
        if is_excused {
            return (answer, Judgement::Skipped("only a zero in the data keeps the loss finite"));
        }
        (answer, judgement)
    }

    /// Whether the loss overflows once the zeros in the data are ones, as `y * exp(5000)`
    /// does. Only our own contract lets the zero cancel that.
    fn zero_hides_overflow(&self, parameters: &[f64], point: &Point) -> bool {
        let mut raised = point.clone();
        let data = self.formula.inputs.iter().zip(&mut raised);
        for (input, numbers) in data.skip(self.formula.prediction_inputs().len()) {
            if matches!(input.kind, InputKind::Real | InputKind::Row) {
                numbers.iter_mut().filter(|x| **x == 0.0).for_each(|x| *x = 1.0);
            }
        }
        let exact = self.oracle.at(parameters, &raised, self.terms.precision);
        raised != *point
            && magnitude(point) >= LARGE
            && !matches!(exact.outcome(), Outcome::Undefined)
            && exact.figure(crate::reference::Quantity::Value, Rule::Default).is_none()
    }

    /// The answer, if the default rule finds it wrong.
    pub fn failure(&self, quantity: Quantity, trial: &Trial) -> Option<Failure> {
        match self.judge(Rule::Default, quantity, trial) {
            (answer, Judgement::Miss(miss)) => {
                Some(Failure { quantity, trial: trial.clone(), answer, miss })
            }
            _ => None,
        }
    }
}

/// A call whose answer is wrong.
#[derive(Clone, Debug)]
pub(crate) struct Failure {
    pub quantity: Quantity,
    pub trial: Trial,
    pub answer: Answer,
    pub miss: Miss,
}

impl Failure {
    pub fn observed(&self) -> &[f64] {
        self.answer.numbers().unwrap_or_default()
    }

    /// Whether the code gave NaN, an infinity or no number at all.
    pub fn is_not_finite(&self) -> bool {
        self.answer.numbers().is_none_or(|numbers| numbers.iter().any(|x| !x.is_finite()))
    }
}
