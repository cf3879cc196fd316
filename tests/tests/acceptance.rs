//! The two losses of the README, against figures worked by hand.

use approx::assert_relative_eq;
use loss_core::loss;

loss! {
    /// Quadratic near zero, linear in the tails.
    pub Huber(pred, target) {
        param delta = 1.0;
        require delta > 0;
        claim smooth, convex, nonnegative;
        case pred = [1, 2], target = [0, 0], weights = [1, 1] => value = 1.0;

        let r = pred - target;
        if abs(r) <= delta { 0.5 * r * r } else { delta * (abs(r) - 0.5 * delta) }
    }

    /// Squared error in which predicting too little costs more.
    pub AsymmetricMse(pred, target) {
        param under_weight = 2.0;
        require under_weight >= 1;

        let cost = if pred < target { under_weight } else { 1 };
        cost * (pred - target).powi(2)
    }
}

#[test]
fn huber_is_a_weighted_mean() {
    let batch = Huber::default().batch(&[1.0, 2.0], &[0.0, 0.0]).weights(&[1.0, 1.0]);
    assert_eq!(batch.value().unwrap(), 1.0);
}

#[test]
fn hubers_gradient_is_divided_by_the_total_weight() {
    let batch = Huber::default().batch(&[0.3, -1.4, 2.2], &[0.0; 3]).weights(&[1.0, 2.0, 0.5]);
    for (found, known) in batch.gradient().unwrap().into_iter().zip([0.3, -2.0, 0.5]) {
        assert_relative_eq!(found, known / 3.5, max_relative = 1e-15);
    }
}

#[test]
fn huber_is_zero_without_weight() {
    let (huber, empty) = (Huber::default(), [0.0f64; 0]);
    assert_eq!(huber.batch(&[1.0, 2.0], &[0.0, 0.0]).weights(&[0.0, 0.0]).value().unwrap(), 0.0);
    assert_eq!(huber.batch(&empty, &empty).value().unwrap(), 0.0);
}

#[test]
fn huber_is_linear_far_out() {
    assert_eq!(Huber::default().value(1e6, 0.0), 999_999.5);
}

#[test]
fn predicting_too_little_costs_more() {
    let loss = AsymmetricMse::new(3.0).unwrap();
    assert_eq!((loss.value(0.0, 1.0), loss.value(2.0, 1.0)), (3.0, 1.0));
}

#[test]
fn a_weight_below_one_is_refused() {
    let error = AsymmetricMse::new(0.5).unwrap_err().to_string();
    assert!(error.contains("under_weight >= 1"), "{error}");
}

#[test]
fn finite_differences_confirm_both_gradients() {
    let huber = |pred: &[f64]| {
        Huber::default()
            .batch(pred, &[0.0; 3])
            .weights(&[1.0, 2.0, 0.5])
            .value_and_gradient()
            .unwrap()
    };
    let check = loss_verify::gradcheck(|x| huber(x).0, |x| huber(x).1.to_vec(), &[0.3, -1.4, 2.2]);
    assert!(check.passed(), "{check}");

    let loss = AsymmetricMse::new(3.0).unwrap();
    let skewed = |pred: &[f64]| loss.batch(pred, &[1.0, 1.0]).value_and_gradient().unwrap();
    let check = loss_verify::gradcheck(|x| skewed(x).0, |x| skewed(x).1.to_vec(), &[0.25, 1.75]);
    assert!(check.passed(), "{check}");
}
