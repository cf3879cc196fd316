//! Mistyped formulas, and what their authors meant.

use loss_core::loss;
use loss_verify::tests::case;

use crate::{Right, objection};

loss! {
    DoubledHuber(p, y) {
        param delta = 2.0;
        require delta > 0;
        let r = p - y;
        if abs(r) <= delta { r.powi(2) } else { delta * (2 * abs(r) - delta) }
    }

    Pinball(p, y) {
        param tau = 0.75;
        require tau > 0 && tau < 1;
        claim estimates(quantile(tau));
        if y > p { tau * (y - p) } else { (1 - tau) * (p - y) }
    }

    Tversky(p: [_], y: [_]) {
        param beta = 0.75;
        require beta >= 0 && beta <= 1;
        require p >= 0 && p <= 1 && y >= 0 && y <= 1;
        case p = [0.75, 0.5, 0.5], y = [1, 0, 0] => value = 0.2;
        let tp = sum(p * y);
        let fp = sum(p * (1 - y));
        let misses = sum((1 - p) * y);
        1 - (tp + 1) / (tp + (1 - beta) * fp + beta * misses + 1)
    }

    #[no_tests]
    SwappedTversky(p: [_], y: [_]) {
        param beta = 0.75;
        require beta >= 0 && beta <= 1;
        require p >= 0 && p <= 1 && y >= 0 && y <= 1;
        case p = [0.75, 0.5, 0.5], y = [1, 0, 0] => value = 0.2;
        let tp = sum(p * y);
        let fp = sum(p * (1 - y));
        let misses = sum((1 - p) * y);
        1 - (tp + 1) / (tp + beta * fp + (1 - beta) * misses + 1)
    }
}

#[test]
fn huber_with_the_right_constant_has_no_jump() {
    let right = Right { value: &[3.515625, 4.5], gradient: &[3.75, 4.0], hessian: &[2.0, 0.0] };
    right.assert_each::<f64>(&DoubledHuber::default(), [&[1.875, 2.125], &[0.0, 0.0]]);
}

#[test]
fn pinball_has_gradient_zero_at_a_tie() {
    let right = Right { value: &[0.0], gradient: &[0.0], hessian: &[] };
    right.assert_each::<f64>(&Pinball::default(), [&[3.0], &[3.0]]);
}

#[test]
fn pinball_charges_tau_for_predicting_too_little() {
    let right = Right { value: &[0.5, 1.5], gradient: &[0.25, -0.75], hessian: &[0.0, 0.0] };
    right.assert_each::<f64>(&Pinball::default(), [&[5.0, 1.0], &[3.0, 3.0]]);
}

#[test]
fn only_the_quantile_claim_exposes_swapped_sides() {
    let swapped = "Swapped(p, y) {
        param tau = 0.75;
        require tau > 0 && tau < 1;
        claim convex, nonnegative, estimates(quantile(tau));
        if y > p { (1 - tau) * (y - p) } else { tau * (p - y) }
    }";
    let problems = loss_formula::analyse(&swapped.parse().unwrap()).problems;
    let [problem] = &problems[..] else { panic!("{problems:?}") };
    assert!(problem.is_error && problem.message.contains("quantile(tau)"), "{problem:?}");
}

#[test]
fn tversky_puts_beta_on_the_misses() {
    let right = Right {
        value: &[0.2],
        gradient: &[-0.3657142857142857, 0.09142857142857143, 0.09142857142857143],
        hessian: &[0.08359183673469388, -0.02089795918367347, -0.02089795918367347],
    };
    right.assert_rows::<f64>(&Tversky::default(), [&[0.75, 0.5, 0.5], &[1.0, 0.0, 0.0]]);
}

#[test]
fn a_case_exposes_swapped_tversky_weights() {
    // 1 - 1.75 / (1.75 + 0.75 + 0.0625)
    let report = objection(|| case(&SwappedTversky::default(), 0)).unwrap();
    assert!(report.contains("0.31707") && report.contains("0.2"), "{report}");
}

#[test]
fn the_hinge_refuses_labels_of_zero() {
    let error = loss_catalog::Hinge.batch(&[2.0, -3.0], &[0.0, 0.0]).value().unwrap_err();
    assert_eq!(error.sample(), Some(0));
    assert!(error.to_string().contains("label == -1 || label == 1"), "{error}");
}
