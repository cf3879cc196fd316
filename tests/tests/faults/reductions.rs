//! Weights, reductions, shapes and axes.

use loss_core::{DynBatch, Input, Loss, Reduction, loss};
use ndarray::array;

use crate::{Checked, Right, assert_matches, matches};

loss! {
    Squared(p, y) {
        (p - y).powi(2)
    }

    HalfSquared(p, y) {
        (p - y).powi(2) / 2
    }

    CrossEntropy(p: [_], y: usize) {
        -log_softmax(p)[y]
    }

    CrossEntropyByHand(p: [_], y: usize) {
        ln(sum(exp(p))) - p[y]
    }

    Smoothed(p: [_], y: usize) {
        param eps = 0.25;
        require eps >= 0 && eps <= 1;
        -((1 - eps) * log_softmax(p)[y] + sum(eps / len(p) * log_softmax(p)))
    }
}

const P: [f64; 3] = [1.0, 3.0, 4.0];
const Y: [u8; 3] = [0, 1, 1];

fn batch<'a, F: Checked>(
    loss: &'a dyn Loss,
    p: impl Input<'a>,
    y: impl Input<'a>,
) -> DynBatch<'a, F> {
    DynBatch::new(loss, [p.into_column(), y.into_column()])
}

#[test]
fn a_nan_target_of_weight_zero_is_absent() {
    let right = Right { value: &[0.625], gradient: &[0.5, 0.0, 1.0], hessian: &[1.0, 0.0, 1.0] };
    let batch = batch::<f32>(&Squared, &[1.0f32, 2.0, 4.0], &[0.5, f32::NAN, 3.0]);
    right.assert_reduced(&batch.weights(&[1, 0, 1]));
}

#[test]
fn a_total_weight_of_zero_gives_zero() {
    let right = Right { value: &[0.0], gradient: &[0.0, 0.0, 0.0], hessian: &[0.0, 0.0, 0.0] };
    right.assert_reduced(&batch::<f64>(&Squared, &P, &Y).weights(&[0, 0, 0]));
}

#[test]
fn a_batch_of_ignored_labels_gives_zero() {
    let right =
        Right { value: &[0.0], gradient: &[0.0, 0.0, 0.0, 0.0], hessian: &[0.0, 0.0, 0.0, 0.0] };
    let (p, y) = (array![[1.0f32, 2.0], [0.0, 3.0]], [-1, -1]);
    right.assert_reduced(&batch::<f32>(&CrossEntropy, &p, &y).weights(&y.map(|y| y != -1)));
}

#[test]
fn the_mean_divides_by_the_total_weight() {
    let right = Right { value: &[6.75], gradient: &[0.25, 1.0, 3.75], hessian: &[0.25, 0.5, 1.25] };
    let weighted = || batch::<f64>(&Squared, &P, &Y).weights(&[1, 2, 5]);
    right.assert_reduced(&weighted());
    assert_matches("sum over N", weighted().reduction(Reduction::SumOver(3.0)).value(), &[18.0]);
}

#[test]
fn the_parts_of_a_split_batch_add_up_to_its_mean() {
    let right = Right {
        value: &[4.666666666666667],
        gradient: &[0.6666666666666666, 1.3333333333333333, 2.0],
        hessian: &[0.6666666666666666, 0.6666666666666666, 0.6666666666666666],
    };
    let parts = [0..1, 1..3].map(|part| {
        batch::<f64>(&Squared, &P[part.clone()], &Y[part]).reduction(Reduction::SumOver(3.0))
    });
    let value: f64 = parts.iter().map(|part| part.value().unwrap()).sum();
    assert_matches("value", [value], right.value);
    assert_matches(
        "gradient",
        parts.iter().flat_map(|part| part.gradient().unwrap().remove(0)),
        right.gradient,
    );
    assert_matches(
        "Hessian",
        parts.iter().flat_map(|part| part.hessian().unwrap().remove(0)),
        right.hessian,
    );
}

#[test]
fn derivatives_carry_the_weights() {
    let right = Right { value: &[27.0], gradient: &[1.0, 4.0, 15.0], hessian: &[1.0, 2.0, 5.0] };
    right.assert_reduced(
        &batch::<f64>(&HalfSquared, &P, &Y).weights(&[1, 2, 5]).reduction(Reduction::Sum),
    );
}

#[test]
fn a_long_f32_sum_does_not_drift() {
    let (p, y) = (vec![0.3f32; 1 << 21], vec![0.0f32; 1 << 21]);
    let batch = Squared.batch(&p, &y);
    let (value, gradient) = batch.value_and_gradient().unwrap();
    assert_matches("value", [value], &[0.09000000715255752]);
    assert!(gradient.into_iter().all(|x| matches(x, 2.8610230629055877e-7)));
    assert!(batch.hessian().unwrap().into_iter().all(|x| matches(x, 9.5367431640625e-7)));
}

#[test]
fn a_column_is_not_broadcast_against_a_vector() {
    let (p, y) = (array![[1.0], [2.0], [4.0]], array![1.0, 2.0, 4.0]);
    let error = Squared.batch(&p, &y).value().unwrap_err().to_string();
    assert!(error.contains("[3, 1]") && error.contains("[3]"), "{error}");
}

#[test]
fn softmax_has_a_hessian() {
    let right = Right {
        value: &[0.4076059644443803],
        gradient: &[-0.3347590442251781, 0.24472847105479764, 0.09003057317038046],
        hessian: &[0.22269542653462335, 0.1848364465099787, 0.08192506906499322],
    };
    right.assert_reduced(&batch::<f64>(&CrossEntropyByHand, &array![[1.0, 0.0, -1.0]], &[0]));
}

#[test]
fn softmax_runs_along_the_classes() {
    let right = Right {
        value: &[1.2887259920003329],
        gradient: &[
            -0.16737952211258905,
            0.04501528658519023,
            0.12236423552739882,
            0.021005033067033024,
            0.42189736724066973,
            -0.4429024003077028,
        ],
        hessian: &[
            0.11134771326731167,
            0.04096253453249661,
            0.09241822325498936,
            0.020122610238738722,
            0.06590259027145265,
            0.0505773279110536,
        ],
    };
    let p = array![[2.0, 0.0, 1.0], [0.0, 3.0, 1.0]];
    right.assert_reduced(&batch::<f64>(&CrossEntropy, &p, &[0, 2]));
}

#[test]
fn label_smoothing_counts_the_classes() {
    let right = Right {
        value: &[1.3720593253336664],
        gradient: &[
            -0.08404618877925572,
            0.0033486199185235625,
            0.08069756886073216,
            -0.02066163359963364,
            0.38023070057400304,
            -0.3595690669743694,
        ],
        hessian: &[
            0.11134771326731167,
            0.04096253453249661,
            0.09241822325498936,
            0.020122610238738722,
            0.06590259027145265,
            0.0505773279110536,
        ],
    };
    let p = array![[2.0, 0.0, 1.0], [0.0, 3.0, 1.0]];
    right.assert_reduced(&batch::<f64>(&Smoothed::default(), &p, &[0, 2]));
}
