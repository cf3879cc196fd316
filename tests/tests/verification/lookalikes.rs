//! Defects that resemble another one, or that no single sample shows.

use crate::corpus::losses::CrossEntropy;
use loss_core::{Loss, Reduction, loss};
use loss_verify::{Audit, Cause, Severity, Stream, verify};

loss! {
    #[no_tests]
    Plain(pred, target) { (pred - target).powi(2) }

    #[no_tests]
    LinearFarOut(pred, target) {
        let r = pred - target;
        if r > 5000 { 10000 * r - 25000000 } else { r * r }
    }

    #[no_tests]
    LogLoss(p, y) {
        require p > 0 && p < 1 && y >= 0 && y <= 1;
        -y * ln(p) - (1 - y) * ln(1 - p)
    }

    #[no_tests]
    MultiLabel(scores: [_], present: [_]) {
        require present == 0 || present == 1;
        ln(1 + sum((1 - present) * exp(scores))) + ln(1 + sum(present * exp(-scores)))
    }

    #[no_tests]
    NPair(scores: [_], label: usize) { ln(1 + sum(exp(scores - scores[label]))) }

    #[no_tests]
    ThreeTerms(pred, target) { ln(exp(pred - target) + exp(-2 * pred) + 1) }
}

type Term = fn(f64, f64) -> f64;

fn summed(loss: &dyn Loss, value: Term, gradient: Term) -> Audit<'static> {
    let each = |term: Term, pred: &[f64], target: &[f64]| -> Vec<f64> {
        pred.iter().zip(target).map(|(&p, &y)| term(p, y)).collect()
    };
    Audit::of(loss)
        .unweighted()
        .reduction(Reduction::Sum)
        .value(move |pred, target, _| each(value, pred, target).iter().sum())
        .gradient(move |pred, target, _| each(gradient, pred, target))
}

#[track_caller]
fn assert_named(audit: Audit<'_>, cause: Cause) {
    let register = audit.run();
    let findings = register.findings_in(Stream::Edge).filter(|f| f.severity > Severity::Minor);
    assert_eq!(findings.map(|finding| finding.cause).collect::<Vec<_>>(), [cause], "{register}");
}

const SQUARE: Term = |p, y| (p - y).powi(2);
const SLOPE: Term = |p, y| 2.0 * (p - y);

#[test]
fn a_piece_missing_from_a_symmetric_formula_is_no_swap() {
    assert_named(summed(&LinearFarOut, SQUARE, SLOPE), Cause::WrongPiece);
}

#[test]
fn a_wrong_range_is_no_overflow() {
    let slope: Term = |p, y| if (20.0..1000.0).contains(&(y - p)) { p - y } else { SLOPE(p, y) };
    assert_named(summed(&Plain, SQUARE, slope), Cause::WrongPiece);
}

#[test]
fn a_clipped_probability_is_one_defect() {
    let value: Term = |p, y| -y * p.max(1e-7).ln() - (1.0 - y) * (-p).ln_1p();
    let slope: Term = |p, y| (p - y) / (p * (1.0 - p));
    assert_named(summed(&LogLoss, value, slope), Cause::LostAccuracy);
}

#[test]
fn a_dropped_remainder_is_no_drift() {
    for block in [8, 256] {
        let audit = summed(&Plain, SQUARE, SLOPE).gradient(move |pred, target, _| {
            let done = if pred.len() > block { pred.len() / block * block } else { pred.len() };
            (0..pred.len())
                .map(|i| if i < done { SLOPE(pred[i], target[i]) } else { 0.0 })
                .collect()
        });
        assert_named(audit, Cause::UnequalShares);
    }
}

#[test]
fn a_softmax_shifted_by_the_maximum_of_the_batch_is_caught() {
    let audit = Audit::of(&CrossEntropy).unweighted().reduction(Reduction::Sum);
    let audit = audit.value(|logits, labels, _| {
        let top = logits.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let rows = logits.chunks((logits.len() / labels.len().max(1)).max(1));
        let term = |(row, &label): (&[f64], &f64)| {
            row.iter().map(|z| (z - top).exp()).sum::<f64>().ln() + (top - row[label as usize])
        };
        rows.zip(labels).map(term).sum()
    });
    assert_named(audit, Cause::WrongAxis);
}

#[test]
fn the_logarithm_of_one_plus_a_sum_of_exponentials_verifies() {
    for loss in [&MultiLabel as &dyn Loss, &NPair, &ThreeTerms] {
        let register = verify(loss);
        assert!(register.passed(), "{register}");
    }
    // With no label present, the second sum is exactly 0.
    let gradient = MultiLabel.gradient(&[0.0_f64], &[0.0]);
    assert_eq!(gradient, [0.5]);
}
