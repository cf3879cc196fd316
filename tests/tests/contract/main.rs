//! The contract of batches and one-sample calls, row by row.

mod bad_input;
mod constant;
mod dynamic;
mod groups;
mod layouts;
mod loops;
mod operations;
mod resources;
mod weights;

use loss_core::{Error, ErrorKind, loss};

loss! {
    #[no_tests]
    Huber(pred, target) {
        param delta = 1.0;
        require delta > 0;
        let r = pred - target;
        if abs(r) <= delta { 0.5 * r * r } else { delta * (abs(r) - 0.5 * delta) }
    }

    #[no_tests]
    Absolute(pred, target) {
        abs(pred - target)
    }

    #[no_tests]
    Poisson(rate, count) {
        require rate > 0;
        require count >= 0;
        rate - count * ln(rate)
    }

    #[no_tests]
    Censored(pred, time, observed: bool) {
        if observed { 0.5 * (pred - time).powi(2) } else { 0.5 * max(time - pred, 0).powi(2) }
    }

    #[no_tests]
    Gaussian((mean, log_var), target) {
        0.5 * (log_var + (target - mean).powi(2) / exp(log_var))
    }

    #[no_tests]
    CrossEntropy(logits: [_], label: usize) {
        -log_softmax(logits)[label]
    }

    #[no_tests]
    Distance(pred: [_], target: [_]) {
        require target >= -100;
        0.5 * sum((pred - target).powi(2))
    }

    #[no_tests]
    Plane([x, y], [a, b]) {
        0.5 * (x - a).powi(2) + (y - b).powi(2)
    }

    #[no_tests]
    Cauchy(pred, target) {
        let residual = pred - target;
        curvature gradient / residual;
        0.5 * ln_1p(residual * residual)
    }
}

/// Numbers from `low` to `high` that an `f32` holds exactly.
fn numbers(count: usize, low: f32, high: f32, seed: u64) -> Vec<f32> {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..count).map(|_| low + (high - low) * rng.f32()).collect()
}

/// Asserts that a call failed in this way, and that its message holds each of `words`.
#[track_caller]
fn refused<T: std::fmt::Debug>(result: Result<T, Error>, kind: ErrorKind, words: &[&str]) -> Error {
    let error = result.expect_err("the call should fail");
    assert_eq!(error.kind(), kind, "{error}");
    for word in words {
        assert!(error.to_string().contains(word), "`{word}` is missing from: {error}");
    }
    error
}

#[track_caller]
fn assert_close<'a, F: Into<f64> + Copy + 'a>(
    observed: impl IntoIterator<Item = &'a F>,
    expected: &[f64],
    tolerance: f64,
) {
    let observed: Vec<f64> = observed.into_iter().map(|&x| x.into()).collect();
    assert_eq!(observed.len(), expected.len());
    for (index, (observed, expected)) in observed.iter().zip(expected).enumerate() {
        let is_close = (observed - expected).abs() <= tolerance * expected.abs();
        assert!(is_close, "element {index} is {observed:e}, and should be {expected:e}");
    }
}
