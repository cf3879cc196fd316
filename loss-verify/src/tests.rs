//! The bodies of the tests that `loss!` generates.
//!
//! Each covers `f32` and `f64` and the one-sample and batch calls. It panics with the inputs, the
//! observed and the expected value if it finds anything above [`Severity::Minor`], and also if it
//! could judge nothing.

use crate::code::Code;
use crate::examination::{Examination, SEED, examine};
use crate::{Register, Severity};
use loss_core::Loss;

/// On every boundary between pieces and to both sides of it, at several values of the parameters.
#[track_caller]
pub fn boundary(loss: &dyn Loss) {
    run(loss, |examination| examination.boundaries());
}

/// A sample of weight 0 is absent, and a batch without weight gives 0.
#[track_caller]
pub fn zero_weight(loss: &dyn Loss) {
    run(loss, |examination| examination.zero_weight());
}

/// One sample gives its own loss whatever its weight, and a bad one is refused.
#[track_caller]
pub fn single_sample(loss: &dyn Loss) {
    run(loss, |examination| examination.single_sample());
}

/// An empty batch gives 0.
#[track_caller]
pub fn empty_batch(loss: &dyn Loss) {
    run(loss, |examination| examination.empty_batch());
}

/// Predictions far from the data give the right result wherever that is finite.
#[track_caller]
pub fn large_residual(loss: &dyn Loss) {
    run(loss, |examination| examination.large_residuals());
}

/// The gradient is the slope of the value, and the Hessian that of the gradient.
#[track_caller]
pub fn finite_differences(loss: &dyn Loss) {
    run(loss, |examination| examination.finite_differences());
}

/// Ordinary and extreme inputs give what the formula as written gives in high precision.
#[track_caller]
pub fn reference(loss: &dyn Loss) {
    run(loss, |examination| {
        examination.ordinary_inputs();
        examination.extreme_inputs();
    });
}

/// The `case` at this position is right, and the code agrees with it.
#[track_caller]
pub fn case(loss: &dyn Loss, index: usize) {
    run(loss, |examination| examination.case(index));
}

/// The claim at this position holds.
#[track_caller]
pub fn claim(loss: &dyn Loss, index: usize) {
    run(loss, |examination| examination.claim(index));
}

#[track_caller]
fn run(loss: &dyn Loss, check: impl FnOnce(&Examination<'_>)) {
    let register = examine(loss, "generated code", &Code::generated(loss), SEED, check);
    if let Some(report) = objections(&register) {
        panic!("{} fails:\n\n{report}\n", register.run().loss);
    }
}

/// What makes a test fail. A test runs one check, so the other streams are empty.
fn objections(register: &Register) -> Option<String> {
    let findings = register.findings().iter().filter(|finding| finding.severity > Severity::Minor);
    let doubts = register.coverage().iter().filter(|check| check.inconclusive > 0);
    let doubts = doubts
        .map(|check| format!("{} is inconclusive: {}", check.check, check.reasons.join("; ")));
    let objections: Vec<String> = findings.map(ToString::to_string).chain(doubts).collect();
    if !objections.is_empty() {
        return Some(objections.join("\n\n"));
    }
    let judged_nothing = register.coverage().iter().all(|check| check.passed == 0);
    judged_nothing.then(|| "no input was found on which it could be judged".into())
}

#[cfg(test)]
mod sabotage;

loss_core::loss! {
    /// What generated tests name in place of a loss that is declared inside a function, where
    /// they must compile although Rust never runs them.
    #[doc(hidden)]
    #[no_tests]
    pub OutOfReach(pred) { pred }
}
