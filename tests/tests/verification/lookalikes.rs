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
    Distance(pred, target) { abs(pred - target) }

    #[no_tests]
    Both((mean, log_var), target) { log_var + (target - mean).powi(2) * exp(-log_var) }

    #[no_tests]
    Deviance(pred, target) {
        require target == 0 || target == 2;
        target * (ln(target) - pred) + exp(pred)
    }

    #[no_tests]
    Tweedie(pred, target) {
        require target == 0 || target == 1;
        target * exp(-pred) + exp(pred)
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
fn a_loop_that_starts_late_is_one_defect() {
    let audit = summed(&Plain, SQUARE, SLOPE)
        .value(|pred, target, _| (1..pred.len()).map(|i| SQUARE(pred[i], target[i])).sum());
    assert_named(audit, Cause::UnequalShares);
}

#[test]
fn a_sum_that_is_never_cleared_is_no_wrong_axis() {
    let mut sum = 0.0;
    let audit = summed(&Plain, SQUARE, SLOPE).value(move |pred, target, _| {
        pred.iter().zip(target).for_each(|(&p, &y)| sum += SQUARE(p, y));
        sum
    });
    assert_named(audit, Cause::NotRepeatable);
}

#[test]
fn a_guard_in_a_divisor_costs_accuracy() {
    let slope: Term = |p, y| (p - y) / ((p - y).abs() + 1e-8);
    assert_named(summed(&Distance, |p, y| (p - y).abs(), slope), Cause::LostAccuracy);
}

#[test]
fn weights_used_as_a_mask_are_one_defect() {
    let audit = Audit::of(&Plain).value(|pred, target, weights| {
        let present = (0..pred.len()).filter(|&i| weights[i] > 0.0);
        let sum: f64 = present.clone().map(|i| SQUARE(pred[i], target[i])).sum();
        sum / present.count().max(1) as f64
    });
    assert_named(audit, Cause::WeightsIgnored);
}

#[test]
fn a_nan_from_a_valid_sample_is_not_blamed_on_its_weight() {
    let audit = Audit::of(&Deviance).reduction(Reduction::Sum).value(|p, y, weights| {
        (0..p.len()).map(|i| weights[i] * (y[i] * (y[i].ln() - p[i]) + p[i].exp())).sum()
    });
    let register = audit.run();
    let critical = register.findings().iter().filter(|f| f.severity > Severity::Minor);
    let causes: Vec<_> = critical.map(|finding| finding.cause).collect();
    assert_eq!(causes, [Cause::NotFinite; 2], "{register}");
}

#[test]
fn a_factor_on_one_of_several_predictions_names_it() {
    let audit = Audit::of(&Both).unweighted().reduction(Reduction::Sum).gradient_of(|call| {
        let [mean, log_var, target] = call.arguments() else { unreachable!() };
        let by_mean = |i: usize| 2.0 * (mean[i] - target[i]) * (-log_var[i]).exp();
        let halved = |i: usize| 0.5 - 0.25 * by_mean(i) * (mean[i] - target[i]);
        Ok((0..call.len()).map(by_mean).chain((0..call.len()).map(halved)).collect())
    });
    let register = audit.run();
    let finding = &register.findings()[0];
    assert_eq!(
        (finding.cause, &*finding.subject),
        (Cause::ConstantFactor, "log_var"),
        "{register}"
    );
}

#[test]
fn a_zero_need_not_cancel_an_overflow_in_code_written_by_hand() {
    let audit = summed(&Tweedie, |p, y| y * (-p).exp() + p.exp(), |p, y| p.exp() - y * (-p).exp());
    let register = audit.run();
    assert!(register.passed(), "{register}");
    let mut reasons = register.coverage().iter().flat_map(|coverage| &coverage.reasons);
    assert!(reasons.any(|reason| reason.contains("a zero in the data")), "{register}");
}

#[test]
fn the_logarithm_of_one_plus_a_sum_of_exponentials_verifies() {
    for loss in [&MultiLabel as &dyn Loss, &NPair, &ThreeTerms] {
        let register = verify(loss);
        assert!(register.passed(), "{register}");
    }
    // With no label present, the second sum is exactly 0.
    let gradient = MultiLabel.gradient([0.0_f64], [0.0]);
    assert_eq!(gradient, [0.5]);
}
