//! What each call gives, for each kind of signature.

use super::*;
use loss_core::ndarray::{Array1, Array2, Array3, arr0, array};
use loss_core::{Reduction, Shared};

loss! {
    #[no_tests]
    Power(pred, target) {
        param power = 2.0;
        require power >= 1;
        abs(pred - target).powf(power)
    }

    #[no_tests]
    Concave(pred, target) {
        curvature target;
        (pred - target).powi(2)
    }
}

#[test]
fn several_predictions_give_a_tuple() {
    let batch = Gaussian.batch((&[1.0, 0.0], &[0.0, 0.0]), &[3, 1]).reduction(Reduction::Sum);
    assert_eq!(batch.value_and_gradient(), Ok((2.5, (array![-2.0, -1.0], array![-1.5, 0.0]))));
    assert_eq!(batch.hessian(), Ok((array![1.0, 1.0], array![2.0, 0.5])));
    let (mut mean, mut log_var) = (vec![0.0; 2], Array1::zeros(2));
    assert_eq!(batch.gradient_into((&mut mean, &mut log_var)), Ok(2.5));
    assert_eq!((mean, log_var), (vec![-2.0, -1.0], array![-1.5, 0.0]));
    let mut both = ([0.0; 2], [0.0; 2]);
    assert_eq!(batch.hessian_into(&mut both), Ok(2.5));
    assert_eq!(both, ([1.0, 1.0], [2.0, 0.5]));
}

#[test]
fn a_shared_prediction_gets_its_derivatives_summed() {
    let batch = Gaussian.batch((&[1.0, 0.0], Shared(0.0)), &[3, 1]).weights(&[1, 3]);
    assert_eq!(batch.gradient(), Ok((array![-0.5, -0.75], arr0(-0.375))));
    assert_eq!(batch.hessian().unwrap().1, arr0(0.875));
    let (mut mean, mut log_var) = ([0.0; 2], 0.0);
    batch.gradient_into((&mut mean, &mut log_var)).unwrap();
    assert_eq!(log_var, -0.375);

    let plane = Plane.batch(Shared([1.0, 1.0]), &[[0, 0], [2, 5]]).reduction(Reduction::Sum);
    assert_eq!(plane.gradient(), Ok(array![0.0, -6.0]));
    for len in [3, 130] {
        let target = Array2::from_shape_fn((41, len), |(i, j)| i + j);
        let pred = vec![0.0; len];
        let expected: Vec<f64> = (0..len).map(|j| -20.0 - j as f64).collect();
        assert_close(&Distance.batch(Shared(&pred), &target).gradient().unwrap(), &expected, 1e-15);
    }
}

#[test]
fn shared_data_reach_every_sample() {
    for len in [3, 130] {
        let target: Vec<usize> = (0..len).collect();
        let pred = Array2::<f32>::zeros((37, len));
        let batch = Distance.batch(&pred, Shared(&target)).reduction(Reduction::Sum);
        assert_eq!(batch.gradient(), Ok(Array2::from_shape_fn((37, len), |(_, j)| -(j as f32))));
    }
    let alone = Absolute.batch(Shared(3.0), Shared(1)).reduction(Reduction::Sum);
    assert_eq!(alone.value(), Ok(2.0));
    assert_eq!(alone.weights(&[1, 2]).value(), Ok(6.0));
}

#[test]
fn all_axes_before_a_row_are_samples() {
    let logits = Array3::<f64>::zeros((2, 3, 4));
    let labels = array![[0, 1, 2], [3, 0, 1]];
    let batch = CrossEntropy.batch(&logits, &labels);
    let losses: Array2<f64> = batch.per_sample().unwrap();
    assert_eq!(losses.dim(), (2, 3));
    assert_close(&losses, &[4.0_f64.ln(); 6], 1e-15);
    let gradient: Array3<f64> = batch.gradient().unwrap();
    let slope = |((b, t, v), _)| (0.25 - f64::from(labels[[b, t]] == v)) / 6.0;
    assert_close(&gradient, &logits.indexed_iter().map(slope).collect::<Vec<_>>(), 1e-15);
    assert_eq!(batch.total_weight(), Ok(6.0));
}

#[test]
fn backward_takes_either_sign_and_ignores_the_size_of_weights() {
    let batch = Huber::default().batch(&[0.5, 3.0, -3.0], &[0, 0, 0]).weights(&[9.0, 1e-300, 2.0]);
    assert_eq!(batch.backward(&[-2.0, 4.0, 0.0]), Ok(array![-1.0, 4.0, 0.0]));
    assert_eq!(batch.backward(Shared(2)), Ok(array![1.0, 2.0, -2.0]));
    refused(
        batch.backward(&[1.0, f64::INFINITY, 1.0]),
        ErrorKind::Weight,
        &["sample 1", "upstream"],
    );
    let bad = Huber::default().batch(&[0.0, f64::NAN], &[0, 0]);
    refused(bad.backward(&[1, 0]), ErrorKind::Sample, &["sample 1"]);
}

#[test]
fn newton_weighs_but_never_divides() {
    let (mut gradient, mut curvature) = ([0.0; 3], [0.0; 3]);
    let batch = Poisson.batch(&[1.0, 2.0, -1.0], &[3, 4, 0]).weights(&[2, 6, 0]);
    let value = batch.newton_into(&mut gradient, &mut curvature).unwrap();
    assert_eq!((gradient, curvature), ([-4.0, -6.0, 0.0], [6.0, 6.0, 0.0]));
    assert_close(&[value], &[(2.0 + 6.0 * (2.0 - 4.0 * 2.0_f64.ln())) / 8.0], 1e-14);
}

#[test]
fn newton_uses_a_declared_curvature_and_hessian_does_not() {
    let (mut gradient, mut curvature) = ([0.0; 2], [0.0; 2]);
    let batch = Cauchy.batch(&[3.0, 0.0], &[0, 0]).reduction(Reduction::Sum);
    batch.newton_into(&mut gradient, &mut curvature).unwrap();
    assert_close(gradient.iter().chain(&curvature), &[0.3, 0.0, 0.1, 1.0], 1e-15);
    assert_close(&batch.hessian().unwrap(), &[-0.08, 1.0], 1e-15);
}

#[test]
fn newton_refuses_what_a_booster_cannot_learn_from() {
    let (g, h, kind) = (&mut [0.0; 2], &mut [0.0; 2], ErrorKind::Curvature);
    let (pred, advice) = ([0.5, 0.5], ["curvature gradient / residual;"]);
    refused(Huber::default().batch(&pred, &[0, 0]).newton_into(&mut *g, &mut *h), kind, &advice);
    refused(Concave.batch(&pred, &[1, -1]).newton_into(&mut *g, &mut *h), kind, &["sample 1"]);
    assert!(Power::default().batch(&pred, &[0, 0]).newton_into(&mut *g, &mut *h).is_ok());
    refused(Power::new(1.0).unwrap().batch(&pred, &[0, 0]).newton_into(g, h), kind, &advice);
}

#[test]
fn the_parts_of_a_split_batch_add_up_to_its_mean() {
    let (pred, weights) = ([1.0, 3.0, 4.0], [1, 2, 5]);
    let part = |range: std::ops::Range<usize>| {
        let batch = Absolute.batch(&pred[range.clone()], Shared(0)).weights(&weights[range]);
        batch.reduction(Reduction::SumOver(8.0)).value().unwrap()
    };
    assert_eq!(part(0..1) + part(1..3), 27.0 / 8.0);
}

loss! {
    /// Of its formulas, only the first has a function that a kernel computes early.
    #[no_tests]
    Family(pred, target) {
        param kind = 0.0;
        let r = pred - target;
        if kind == 0 { ln_1p(exp(r)) } else if kind == 1 { r * r } else { exp(kind * r) }
    }
}

#[test]
fn a_parameter_chooses_among_formulas_for_batches_of_any_length() {
    type ByHand = fn(f64) -> [f64; 2];
    let formulas: [ByHand; 3] = [
        |r| [r.exp().ln_1p(), 1.0 / (1.0 + (-r).exp())],
        |r| [r * r, 2.0 * r],
        |r| [(2.0 * r).exp(), 2.0 * (2.0 * r).exp()],
    ];
    for (kind, by_hand) in (0..).zip(formulas) {
        let loss = Family::new(f64::from(kind)).unwrap();
        for count in [1, 16, 32, 48, 61, 1111] {
            let (pred, weights) = (numbers(count, -3.0, 3.0, 1), numbers(count, 0.5, 2.0, 2));
            let weighted = |order: usize| -> Vec<f64> {
                let samples = pred.iter().zip(&weights);
                samples.map(|(&p, &w)| f64::from(w) * by_hand(p.into())[order]).collect()
            };
            for set in loss_core::InstructionSet::available() {
                let batch = loss.batch(&pred, Shared(0)).weights(&weights).instruction_set(set);
                let (value, gradient) =
                    batch.reduction(Reduction::Sum).value_and_gradient().unwrap();
                assert_close(&[value], &[weighted(0).iter().sum()], 1e-6);
                assert_close(&gradient, &weighted(1), 1e-6);
            }
        }
    }
}

loss! {
    /// One formula makes a requirement, and a pair of powers, depend on parameters alone.
    #[no_tests]
    Scaled(pred, given) {
        param is_fixed = 0.0;
        param fixed = 4.0;
        param k = 0.5;
        let scale = if is_fixed == 0 { given } else { fixed };
        require scale > 0;
        if is_fixed == 0 { pred * scale } else { pred * scale.powf(k) + scale.powf(k + 1) }
    }

    /// The same, without the requirement.
    #[no_tests]
    Powers(pred, given) {
        param is_fixed = 0.0;
        param fixed = 4.0;
        param k = 0.5;
        require fixed > 0 && given > 0;
        let scale = if is_fixed == 0 { given } else { fixed };
        if is_fixed == 0 { pred * scale } else { pred * scale.powf(k) + scale.powf(k + 1) }
    }
}

#[test]
fn what_a_chosen_formula_leaves_to_the_parameters_is_still_computed_and_checked() {
    let batch = |fixed| Scaled::new(1.0, fixed, 0.5)?.batch(&[3.0], &[1.0]).value();
    assert_eq!(batch(4.0), Ok(14.0));
    refused(batch(-4.0), ErrorKind::Sample, &["scale > 0"]);
    assert_eq!(Powers::new(1.0, 4.0, 0.5).unwrap().value(3.0, 1.0), 14.0);
}

loss! {
    #[no_tests]
    Affinity(logits: [_], target: [_]) {
        sum(sqrt(softmax(logits)) * target)
    }

    #[no_tests]
    Confidence(logits: [_]) {
        row_max(softmax(logits))
    }
}

#[test]
fn a_sum_over_a_softmax_keeps_the_tails_of_its_gradient() {
    // With p = sigmoid(gap), the first root's slope is √p (1 - p) / 2, and the second's -√(1 - p) p / 2.
    for gap in [0.0_f32, 0.5, -3.0, 40.0, 150.0] {
        let [p, q] = [gap, -gap].map(|x| 1.0 / (1.0 + f64::from(-x).exp()));
        let logits = [gap, 0.0, f32::NEG_INFINITY];
        let slope = -0.5 * q.sqrt() * p;
        assert_close(&Affinity.gradient(logits, [0.0, 1.0, 1.0]), &[slope, -slope, 0.0], 1e-6);
        if gap < 80.0 {
            let slope = 0.5 * p.sqrt() * q;
            assert_close(&Affinity.gradient(logits, [1.0, 0.0, 0.0]), &[slope, -slope, 0.0], 1e-6);
        }
        assert_close(&[Confidence.value(logits)], &[p.max(q)], 1e-6);
    }
    let tail = (-40.0_f64).exp();
    assert_close(&Confidence.gradient([40.0_f32, 0.0]), &[tail, -tail], 1e-6);
}

loss! {
    #[no_tests]
    LogRatio(p, y) {
        allow domain;
        ln((y + exp(p)) / exp(p))
    }

    #[no_tests]
    RootOfExcess(p, y) {
        allow domain;
        sqrt((y - exp(p)) / exp(p))
    }

    #[no_tests]
    Reweighted(p, y) {
        let r = (y - exp(p)) / exp(p);
        curvature -gradient / r;
        r * r
    }

    #[no_tests]
    Lopsided(p, y) {
        let r = (y - exp(p)) / exp(p);
        if r > 0 { r } else { -2 * r }
    }

    #[no_tests]
    Exponential(p) {
        exp(p)
    }
}

#[test]
fn a_relative_residual_stays_as_written_where_its_zero_matters() {
    assert_eq!(LogRatio.value(-100.0_f32, 1), 100.0);
    for p in numbers(50, -3.0, 3.0, 1) {
        let y = Exponential.value(p);
        assert_eq!((RootOfExcess.value(p, y), Lopsided.value(p, y)), (0.0, 0.0));
        let (pred, (mut gradient, mut curvature)) = ([p], ([0.0], [0.0]));
        let y = Exponential.batch(&pred).per_sample().unwrap();
        Reweighted.batch(&pred, &y).newton_into(&mut gradient, &mut curvature).unwrap();
        assert_close(&curvature, &[2.0], 1e-6);
    }
}
