//! Worked examples, claims, and ordinary inputs against the reference.

use super::stream_of;
use crate::code::{Answer, QUANTITIES, Terms};
use crate::examination::Examination;
use crate::examinee::Failure;
use crate::oracle::Judgement;
use crate::reference::Rule;
use crate::report::Figure;
use crate::trial::{Trial, WEIGHTS};
use crate::{Cause, Finding, Quantity, Severity, Stream, claims};
use loss_formula::{Case, ClaimKind, Expected, Verdict};

impl Examination<'_> {
    /// Samples on every piece, alone and in weighted batches.
    pub fn ordinary_inputs(&self) {
        for quantity in
            QUANTITIES.into_iter().filter(|&quantity| self.examinees[0].code.gives(quantity))
        {
            let (stream, check) =
                (stream_of(quantity), &format!("{quantity} against the reference"));
            self.require(stream, check, || {
                for (examinee, probes) in self.settings() {
                    for point in probes.ordinary() {
                        self.hold(
                            stream,
                            check,
                            examinee,
                            quantity,
                            &Trial::single(&probes.parameters, point),
                        );
                    }
                }
            });
            let check = &format!("{quantity} of batches against the reference");
            for (examinee, probes) in
                self.settings().filter(|(examinee, _)| examinee.terms.takes_batches)
            {
                // An odd and an even size, and one that is the row length, which hides a transpose's shape.
                for (len, weights) in [(3, &WEIGHTS[..]), (5, &[1.0]), (4, &[3.0, 0.25, 1.5, 7.0])]
                {
                    let samples = examinee.plain_samples(probes, len);
                    if !samples.is_empty() {
                        let trial =
                            Trial::new(&probes.parameters, &samples, examinee.weights(weights));
                        self.hold(stream, check, examinee, quantity, &trial);
                    }
                }
            }
        }
    }

    /// Recomputes a case from the reference, and then holds the code to the reference.
    pub fn case(&self, index: usize) {
        let case = &self.formula.cases[index];
        let check = &format!("case {}", index + 1);
        let trial =
            Trial::new(&case.parameters, &case.samples, case.weights.as_deref().unwrap_or(&[1.0]));
        let expectations =
            [case.value.map(|value| vec![value]), case.gradient.clone(), case.hessian.clone()];
        for (quantity, expected) in QUANTITIES.into_iter().zip(expectations) {
            let Some(expected) = expected else { continue };
            self.recompute(check, case, quantity, &trial, &expected);
            for examinee in &self.examinees {
                self.hold(Stream::Analytical, check, examinee, quantity, &trial);
            }
        }
    }

    fn recompute(
        &self,
        check: &str,
        case: &Case,
        quantity: Quantity,
        trial: &Trial,
        expected: &[Expected],
    ) {
        let stated: Vec<f64> = expected.iter().map(|expected| expected.value).collect();
        let answer = Answer::Numbers(stated.clone());
        let judge = |rule| self.oracle.judge(Terms::GENERATED, rule, quantity, trial, &answer);
        let judgement = match judge(Rule::Default) {
            Judgement::Skipped(_) => judge(Rule::Accurate),
            judgement => judgement,
        };
        let right = match judgement {
            Judgement::Pass => return self.pass(Stream::Analytical, check),
            Judgement::Skipped(reason) => {
                return self.inconclusive(Stream::Analytical, check, reason);
            }
            Judgement::Miss(miss) => miss.expected,
        };
        let rounds_to = |(expected, right): &(&Expected, &f64)| {
            (expected.value - **right).abs() <= expected.rounding
        };
        let Some((wrong, exact)) = expected.iter().zip(&right).find(|pair| !rounds_to(pair)) else {
            return self.pass(Stream::Analytical, check);
        };
        let summary = format!(
            "The case expects {} in the {quantity}, but the formula, evaluated in high precision, gives {}. \
             The code is not at fault: correct the case, or the formula if the case says what was meant.",
            Figure::rounded(wrong.value, 17),
            Figure::rounded(*exact, 17),
        );
        let finding = Finding::new(Stream::Analytical, Severity::Major, Cause::WrongCase, summary)
            .about(&case.text)
            .at(self.formula, &case.parameters, &case.samples, case.weights.as_deref())
            .showing(quantity, &right, &stated);
        self.fail(check, finding);
    }

    pub fn claim(&self, index: usize) {
        let claim = &self.formula.claims[index];
        let check = &format!("claim {}", claim.text);
        let broken = |summary| {
            Finding::new(Stream::Analytical, Severity::Major, Cause::BrokenClaim, summary)
                .about(&claim.text)
        };
        if claim.kind == ClaimKind::Accurate {
            return self.require(Stream::Analytical, check, || {
                self.accuracy(check, &|summary, _| broken(summary))
            });
        }
        match claims::check(self.loss, self.formula, index, self.seed) {
            Verdict::Holds { .. } => self.pass(Stream::Analytical, check),
            Verdict::Undecided(reason) => self.inconclusive(Stream::Analytical, check, &reason),
            Verdict::Refuted(example) => {
                self.fail(
                    check,
                    broken(example.message).at(
                        self.formula,
                        &example.parameters,
                        &example.points,
                        None,
                    ),
                );
            }
        }
    }

    /// Notes, as Minor, what stands between a loss and `claim accurate`.
    pub fn accuracy_unclaimed(&self) {
        if self.formula.claims.iter().all(|claim| claim.kind != ClaimKind::Accurate) {
            self.accuracy("accuracy", &|summary, culprit| {
                Finding::new(Stream::Analytical, Severity::Minor, Cause::LostAccuracy, summary)
                    .about(culprit)
            });
        }
    }

    /// `finding` takes a summary and the subexpression at fault.
    fn accuracy(&self, check: &str, finding: &dyn Fn(String, String) -> Finding) {
        for (examinee, probes) in self.settings() {
            let beside = probes.boundaries().iter().flat_map(|boundary| &boundary.beside);
            for point in probes.ordinary().iter().chain(probes.extreme()).chain(beside) {
                let trial = Trial::single(&probes.parameters, point);
                for quantity in QUANTITIES {
                    match examinee.judge(Rule::Accurate, quantity, &trial) {
                        (_, Judgement::Pass) => self.pass(Stream::Analytical, check),
                        (_, Judgement::Skipped(reason)) => {
                            self.skip(Stream::Analytical, check, reason)
                        }
                        (answer, Judgement::Miss(miss)) => {
                            let failure = Failure { quantity, trial: trial.clone(), answer, miss };
                            let summary = format!(
                                "The {quantity} is less accurate than the rounding of its inputs allows.{}",
                                examinee.blame(&failure)
                            );
                            let finding =
                                finding(summary, examinee.culprit(&failure).unwrap_or_default());
                            self.fail(check, examinee.witnessed(finding, &failure));
                        }
                    }
                }
            }
        }
    }
}
