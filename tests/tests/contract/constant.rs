//! The constant prediction that minimises a batch.

use super::*;
use loss_core::Shared;
use loss_core::ndarray::ArrayD;

loss! {
    #[no_tests]
    Quantiles(pred: [_], target, levels: [_]) {
        sum(if target > pred { levels * (target - pred) } else { (1 - levels) * (pred - target) })
    }

    #[no_tests]
    Probability(p, y) {
        require p > 0 && p < 1;
        -y * ln(p) - (1 - y) * ln(1 - p)
    }

    #[no_tests]
    Laplace((centre, scale), target) {
        require scale > 0;
        ln(scale) + abs(target - centre) / scale
    }

    #[no_tests]
    Slope(pred, target) {
        pred * target
    }
}

const SCALES: [f64; 3] = [1e-6, 1.0, 1e9];
const TARGETS: [f64; 5] = [1.0, 2.0, 3.5, 7.0, 31.5];

fn flat<F: Copy>(best: Result<Vec<ArrayD<F>>, Error>) -> Vec<F> {
    best.unwrap().iter().flatten().copied().collect()
}

#[test]
fn a_kink_is_found_exactly_at_any_scale() {
    for scale in SCALES {
        let target = TARGETS.map(|y| -y * scale);
        let batch = Absolute.batch(Shared(0.0), &target);
        assert_eq!(flat(batch.best_constant()), [target[2]]);
        assert_eq!(flat(batch.weights(&[1, 1, 1, 4, 1]).best_constant()), [target[3]]);
    }
    let many: Vec<f32> = numbers(301, -5.0, 1e3, 7);
    let mut sorted = many.clone();
    sorted.sort_by(f32::total_cmp);
    assert_eq!(flat(Absolute.batch(Shared(0.0_f32), &many).best_constant()), [sorted[150]]);
}

#[test]
fn a_restricted_domain_is_found_and_kept() {
    for scale in SCALES {
        let count = TARGETS.map(|y| y * scale);
        assert_close(
            &flat(Poisson.batch(Shared(0.0), &count).best_constant()),
            &[9.0 * scale],
            1e-12,
        );
    }
    let best = Probability.batch(Shared(0.0), &[1, 0, 0, 0, 0]).best_constant();
    assert_close(&flat(best), &[0.2], 1e-12);
    let edge = flat(Probability.batch(Shared(0.0_f32), &[1, 1]).best_constant())[0];
    assert!(0.999 < edge && edge < 1.0, "{edge}");
}

#[test]
fn a_loss_that_is_not_convex_gets_its_lowest_basin() {
    let target = [0.0, 0.1, 1e6 - 0.5, 1e6, 1e6 + 0.5, 5e6];
    assert_close(&flat(Cauchy.batch(Shared(0.0), &target).best_constant()), &[1e6], 1e-10);
}

#[test]
fn several_predictions_are_found_together() {
    for scale in SCALES {
        let (target, zeros) = (TARGETS.map(|y| y * scale), (Shared(0.0), Shared(0.0)));
        let log_variance = (130.7 * scale * scale).ln();
        let best = flat(Gaussian.batch(zeros, &target).best_constant());
        assert_close(&best, &[9.0 * scale, log_variance], 1e-8);
        let best = flat(Laplace.batch(zeros, &target).best_constant());
        assert_close(&best, &[3.5 * scale, 7.1 * scale], 1e-8);
    }
}

#[test]
fn softmax_starts_from_the_frequencies_of_the_classes() {
    let batch = CrossEntropy.batch(Shared([0.0; 4]), &[0, 1, 3, -100]).weights(&[1, 9, 990, 0]);
    let logits: Vec<f64> = flat(batch.best_constant());
    let total: f64 = logits.iter().map(|x| x.exp()).sum();
    let shares = [0, 1, 3].map(|class| logits[class].exp() / total);
    assert_close(&shares, &[0.001, 0.009, 0.99], 1e-8);
    assert!(logits.iter().all(|x| x.abs() < 800.0), "{logits:?}");
}

#[test]
fn a_row_of_kinks_gets_its_quantiles() {
    let target: Vec<f64> = (0..20).map(|i| f64::from(i * i + 1) * 1e4).collect();
    let levels: Vec<f64> = (0..20).map(|i| (f64::from(i) + 0.5) / 20.0).collect();
    let best = Quantiles.batch(Shared([0.0; 20]), &target, Shared(&levels)).best_constant();
    assert_close(&flat(best), &target, 1e-9);
}

#[test]
fn a_batch_without_a_minimum_says_why() {
    refused(Slope.batch(Shared(0.0), &[1]).best_constant(), ErrorKind::NoMinimum, &["Slope"]);
    let result = Poisson.batch(Shared(0.0), &[1, 2, -3]).best_constant();
    refused(result, ErrorKind::Sample, &["sample 2", "count >= 0"]);
    let result = Poisson.batch(Shared(0.0), &[1]).weights(&[-1]).best_constant();
    refused(result, ErrorKind::Weight, &["sample 0"]);
    assert_eq!(flat(Absolute.batch(Shared(1.0), &[0; 0]).best_constant()), [0.0]);
}
