//! The contract on a boundary between pieces, through the macro and the real kernels.

use approx::assert_relative_eq;
use loss_core::{Reduction, loss};
use ndarray::array;

loss! {
    Huber(pred, target) {
        param delta = 1.0;
        require delta > 0;
        claim smooth, convex, nonnegative;
        let r = pred - target;
        if abs(r) <= delta { 0.5 * r * r } else { delta * (abs(r) - 0.5 * delta) }
    }

    Pinball(pred, target) {
        param tau = 0.75;
        require 0 < tau && tau < 1;
        claim convex, estimates(quantile(tau));
        if target > pred { tau * (target - pred) } else { (1 - tau) * (pred - target) }
    }

    Logistic(p, y) {
        require 0 <= y && y <= 1;
        claim smooth, estimates(mean, sigmoid(p));
        max(p, 0) - p * y + ln_1p(exp(-abs(p)))
    }

    #[no_tests]
    OnePointPiece(p, y) { if p == y { 0 } else { 3 * (p - y) } }

    #[no_tests]
    KinkByIf(p, left, right) { if p < 0 { left * p } else { right * p } }

    #[no_tests]
    KinkByAbs(p, left, right) { 0.5 * (right + left) * p + 0.5 * (right - left) * abs(p) }

    #[no_tests]
    KinkByMinAndMax(p, left, right) { left * min(p, 0) + right * max(p, 0) }

    #[no_tests]
    KinkByClamp(p, left, right) { left * p + (right - left) * clamp(p, 0, INFINITY) }

    #[no_tests]
    KinkBySignum(p, left, right) { 0.5 * p * (right + left + (right - left) * signum(p)) }

    #[no_tests]
    TakesRight(p) { allow jump; if p >= 0 { 1 + 2 * p } else { -3 * p } }

    #[no_tests]
    TakesLeft(p) { allow jump; if p > 0 { 1 + 2 * p } else { 3 * p } }

    #[no_tests]
    AtTheEdge(p) { require p >= 0; 2 * abs(p) }

    #[no_tests]
    Largest(p: [_]) { row_max(p) }

    #[no_tests]
    Distance(p: [_], y: [_]) { norm(p - y) }

    #[no_tests]
    SpelledDistance(p: [_], y: [_]) { let r = p - y; sqrt(sum(r * r)) }

    #[no_tests]
    Ridge((a, b)) { max(2 * a + b, -a - 3 * b) }
}

#[test]
fn the_gradient_is_the_true_one_where_the_sides_agree() {
    let huber = Huber::new(2.0).unwrap();
    assert_eq!([2.0, -2.0, 0.0].map(|r| huber.gradient(r, 0.0)), [2.0, -2.0, 0.0]);
    // σ(0) - y, although `max` and `abs` each have a kink at 0.
    assert_eq!([0.0, 1.0, 0.25].map(|y| Logistic.gradient(0.0, y)), [0.5, -0.5, 0.25]);
    assert_eq!(Logistic.hessian(0.0_f32, 1.0), 0.25);
}

#[test]
fn a_piece_of_one_point_takes_the_slope_of_its_neighbours() {
    assert_eq!((OnePointPiece.value(1.5, 1.5), OnePointPiece.gradient(1.5, 1.5)), (0.0, 3.0));
}

/// The slopes to the left and right of a kink, and the gradient that the contract gives it.
const KINKS: [[f64; 3]; 8] = [
    [-1.0, 2.0, 0.0],
    [0.0, 2.0, 0.0],
    [-2.0, 0.0, 0.0],
    [1.0, 3.0, 1.0],
    [-3.0, -1.0, -1.0],
    [3.0, -1.0, 3.0],
    [1.0, -3.0, -3.0],
    [2.0, -2.0, -2.0],
];

#[test]
fn a_kink_takes_the_slope_that_falls_faster_however_it_is_spelled() {
    let [left, right, expected] = [0, 1, 2].map(|column| KINKS.map(|kink| kink[column]));
    macro_rules! check {
        ($($loss:ident),*) => {$(
            assert_eq!(KINKS.map(|[a, b, _]| $loss.gradient(0.0, a, b)), expected, stringify!($loss));
            let batch = $loss.batch(&[0.0_f32; 8], &left, &right).reduction(Reduction::Sum);
            assert_eq!(batch.gradient().unwrap().to_vec(), expected.map(|g| g as f32), stringify!($loss));
        )*};
    }
    check!(KinkByIf, KinkByAbs, KinkByMinAndMax, KinkByClamp, KinkBySignum);
    assert_eq!(Pinball::default().gradient(3.0, 3.0), 0.0);
}

#[test]
fn a_jump_takes_the_value_and_the_slope_of_the_selected_piece() {
    assert_eq!((TakesRight.value(0.0), TakesRight.gradient(0.0)), (1.0, 2.0));
    assert_eq!((TakesLeft.value(0.0), TakesLeft.gradient(0.0)), (0.0, 3.0));
}

#[test]
fn the_edge_of_the_domain_takes_the_inside_slope() {
    assert_eq!(AtTheEdge.gradient(0.0), 2.0);
}

#[test]
fn the_hessian_is_that_of_one_side() {
    for r in [1.0, -1.0] {
        assert!([0.0, 1.0].contains(&Huber::default().hessian(r, 0.0)));
    }
}

#[test]
fn row_max_shares_among_ties() {
    let gradient = Largest.batch(&array![[2.0, 1.0, 2.0]]).gradient().unwrap();
    assert_eq!(gradient, array![[0.5, 0.0, 0.5]]);
}

#[test]
fn a_norm_has_gradient_zero_at_zero() {
    let rows = array![[1.0_f32, -2.0]];
    assert_eq!(Distance.batch(&rows, &rows).gradient().unwrap(), array![[0.0, 0.0]]);
    assert_eq!(SpelledDistance.batch(&rows, &rows).gradient().unwrap(), array![[0.0, 0.0]]);
}

#[test]
fn a_kink_in_several_predictions_takes_a_subgradient() {
    // The subgradients are the segment from (-1, -3) to (2, 1).
    let (by_a, by_b): (f64, f64) = Ridge.gradient((4.0, -3.0));
    let share = (by_a + 1.0) / 3.0;
    assert!((0.0..=1.0).contains(&share));
    assert_relative_eq!(by_b, -3.0 + 4.0 * share, epsilon = 1e-15);
}

loss! {
    /// It estimates the median. Only a joint minimum shows that, and the macro seeks none.
    #[no_tests]
    Laplace((mean, log_scale), target) {
        claim estimates(mean);
        log_scale + abs(target - mean) * exp(-log_scale)
    }
}

#[test]
#[should_panic(expected = "the claim `estimates(mean)` is false")]
fn a_claim_that_the_macro_cannot_settle_fails_its_generated_test() {
    loss_verify::tests::claim(&Laplace, 0);
}

loss! {
    #[no_tests]
    NeverAbove(z: [_], y) {
        allow jump;
        if sum(z) - y > sum(z) - y { 1 } else { sum(z) }
    }

    #[no_tests]
    Ranking(near: [_], far: [_]) {
        max(norm(near) - norm(near - far) + 1, 0)
    }
}

#[test]
fn a_comparison_of_a_term_with_itself_is_no_boundary() {
    assert_eq!(NeverAbove.gradient([2.0, -1.0], -0.5), [1.0, 1.0]);
}

#[test]
fn a_hinge_on_rows_has_half_its_slope_on_the_kink_and_none_beyond() {
    let gradient = |far| Ranking.gradient([1.0], [far]);
    assert_eq!([2.0, 3.0, 4.0, f64::INFINITY].map(gradient), [[2.0], [1.0], [0.0], [0.0]]);
}
