//! Weights, reductions and the accuracy of sums.

use super::*;
use loss_core::ndarray::{Array2, arr0, array};
use loss_core::{InstructionSet, Reduction, Shared};

loss! {
    #[no_tests]
    Squared(pred, target) {
        0.5 * (pred - target).powi(2)
    }
}

#[test]
fn a_bad_weight_names_its_sample() {
    for instructions in InstructionSet::available() {
        for (bad, shown) in [(-1e-300, "-1e-300"), (f64::NAN, "NaN"), (f64::INFINITY, "inf")] {
            for at in [0, 17, 66] {
                let mut weights = [1.0; 68];
                (weights[at], weights[67]) = (bad, bad);
                let batch = Absolute.batch(&[0.0_f32; 68], Shared(0)).weights(&weights);
                let batch = batch.instruction_set(instructions);
                let error = refused(batch.value(), ErrorKind::Weight, &[shown]);
                assert_eq!(error.sample(), Some(at));
                assert_eq!(batch.total_weight(), Err(error));
            }
        }
    }
}

/// So many weights are surveyed block by block, unless a mean needs their total first.
const MANY: usize = (1 << 18) + 5;

#[test]
fn a_bad_weight_among_many_is_named_before_a_bad_sample() {
    for (first, bad) in [(1.0, -1e-300), (1.0, -2.0), (f32::NAN, f64::INFINITY)] {
        let (mut pred, mut weights) = (vec![1.0; MANY], vec![0.5; MANY]);
        (pred[0], weights[MANY - 1]) = (first, bad);
        let batch = Absolute.batch(&pred, Shared(0)).weights(&weights).reduction(Reduction::Sum);
        assert_eq!(refused(batch.value(), ErrorKind::Weight, &[]).sample(), Some(MANY - 1));
    }
}

#[test]
fn many_weights_count_where_no_derivative_needs_their_total() {
    let pred: Vec<f32> = (0..MANY).map(|i| (i % 7) as f32).collect();
    let mut weights: Vec<f64> = (0..MANY).map(|i| (i % 4) as f64).collect();
    let total: f64 = weights.iter().sum();
    let sum: f64 = pred.iter().zip(&weights).map(|(&x, w)| 0.5 * f64::from(x * x) * w).sum();
    let batch = Squared.batch(&pred, Shared(0)).weights(&weights);
    let (value, gradient) =
        batch.clone().reduction(Reduction::SumOver(8.0)).value_and_gradient().unwrap();
    assert_eq!((value, gradient[10]), ((sum / 8.0) as f32, 2.0 * 3.0 / 8.0));
    let endless = batch.clone().reduction(Reduction::SumOver(f64::INFINITY));
    refused(endless.value(), ErrorKind::Reduction, &["SumOver"]);

    let [mut gradient, mut curvature] = [(); 2].map(|()| vec![0.0; MANY]);
    assert_eq!(batch.newton_into(&mut gradient, &mut curvature), Ok((sum / total) as f32));
    assert_eq!((gradient[10], curvature[10]), (2.0 * 3.0, 2.0));

    // As an `f32` it would be 0.
    weights[4] = 1e-60;
    assert_eq!(Squared.batch(&pred, Shared(0)).weights(&weights).per_sample().unwrap()[4], 8.0);
}

#[test]
fn a_sample_of_weight_zero_is_absent_whatever_it_holds() {
    for instructions in InstructionSet::available() {
        let batch = Poisson.batch(&[f64::NAN, 1.0, -1.0, f64::INFINITY], &[1, 3, -1, 0]);
        let batch = batch.weights(&[0.0, 2.0, -0.0, 0.0]).instruction_set(instructions);
        assert_eq!(batch.value_and_gradient(), Ok((1.0, array![0.0, -2.0, 0.0, 0.0])));
        assert_eq!(batch.hessian(), Ok(array![0.0, 3.0, 0.0, 0.0]));
        assert_eq!(batch.per_sample(), Ok(array![0.0, 1.0, 0.0, 0.0]));
        assert_eq!(batch.backward(&[f64::NAN, -1.0, 1.0, 1.0]), Ok(array![0.0, 2.0, 0.0, 0.0]));

        for len in [4, 128] {
            let mut logits = Array2::<f32>::zeros((3, len));
            logits.row_mut(0).fill(f32::NAN);
            let batch = CrossEntropy.batch(&logits, &[-100, 1, 1]).weights(&[false, true, true]);
            let mut gradient = Array2::from_elem((3, len), 7.0);
            let value = batch.instruction_set(instructions).gradient_into(&mut gradient).unwrap();
            assert_close(&[value], &[(len as f64).ln()], 1e-6);
            assert!(gradient.row(0).iter().all(|&g| g == 0.0));
        }
    }
}

#[test]
fn a_batch_without_weight_gives_zeros() {
    for reduction in
        [Reduction::Mean, Reduction::Sum, Reduction::SumOver(0.0), Reduction::SumOver(1e-320)]
    {
        let batch = Absolute.batch(&[f32::NAN, 1.0], &[0, 0]).weights(&[0, 0]).reduction(reduction);
        assert_eq!(batch.value_and_gradient(), Ok((0.0, array![0.0, 0.0])));
        let empty = Absolute.batch(&[0.0_f32; 0], &[0; 0]).reduction(reduction);
        assert_eq!(empty.value_and_gradient(), Ok((0.0, array![])));
        let shared = Absolute.batch(Shared(1.0), &[0; 0]).reduction(reduction);
        assert_eq!(shared.value_and_gradient(), Ok((0.0, arr0(0.0))));
    }
    let logits = Array2::<f64>::zeros((0, 300));
    assert_eq!(CrossEntropy.batch(&logits, &[0; 0]).gradient(), Ok(logits.clone()));
}

#[test]
fn the_reductions_divide_as_stated() {
    let batch = Huber::default().batch(&[0.3, -1.4, 2.2], &[0, 0, 0]).weights(&[1.0, 2.0, 0.5]);
    assert_eq!(batch.total_weight(), Ok(3.5));
    for (reduction, total) in
        [(Reduction::Mean, 3.5), (Reduction::Sum, 1.0), (Reduction::SumOver(7.0), 7.0)]
    {
        let batch = batch.clone().reduction(reduction);
        let (value, gradient) = batch.value_and_gradient().unwrap();
        assert_close(&[value], &[(0.045 + 1.8 + 0.85) / total], 1e-15);
        assert_close(&gradient, &[0.3 / total, -2.0 / total, 0.5 / total], 1e-15);
        assert_close(&batch.hessian().unwrap(), &[1.0 / total, 0.0, 0.0], 1e-15);
    }
}

#[test]
fn sum_over_needs_a_finite_positive_total() {
    for total in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        let batch = Absolute.batch(&[1.0], &[0]).reduction(Reduction::SumOver(total));
        assert!(!refused(batch.value(), ErrorKind::Reduction, &["SumOver"]).is_bad_number());
    }
}

#[test]
fn one_sample_has_exactly_its_own_loss_under_mean() {
    let huber = Huber::default();
    for weight in [5e-324, 1e-60, 1e-40, 0.1, 1.0, 41.0, 49.0, 1e39, 1e300, f64::MAX] {
        let single = huber.batch(&[0.7_f32], &[0]).weights(Shared(weight)).value_and_gradient();
        assert_eq!(single, Ok((0.5 * 0.7 * 0.7, array![0.7])), "{weight}");
        let weights = [0.0, weight];
        let double = huber.batch(&[9.0_f64, 0.7], &[0, 0]).weights(&weights).value_and_gradient();
        assert_eq!(double, Ok((0.5 * 0.7 * 0.7, array![0.0, 0.7])), "{weight}");
    }
}

#[test]
fn mean_ignores_the_scale_of_the_weights() {
    let gradient = [0.25, -0.5, 0.25];
    for scale in [5e-324, 1e-310, 1e-60, 1e-44, 1e-30, 1e30, 1.6e38, 1e300, 8e307] {
        let weights = [scale, 2.0 * scale, scale];
        for size in [1e-25, 1.0, 1e25] {
            let pred = [size, -2.0 * size, 3.0 * size];
            let (value, slopes) =
                Absolute.batch(&pred, Shared(0)).weights(&weights).value_and_gradient().unwrap();
            assert_close(
                slopes.iter().chain([&value]),
                &[&gradient[..], &[2.0 * size]].concat(),
                1e-15,
            );
            let (pred, weights) = (pred.map(|x| x as f32), &weights);
            let (value, slopes) =
                Absolute.batch(&pred, Shared(0)).weights(weights).value_and_gradient().unwrap();
            assert_close(
                slopes.iter().chain([&value]),
                &[&gradient[..], &[2.0 * size]].concat(),
                3e-7,
            );
        }
    }
    for scale in [1e-45_f32, 1.6e38] {
        let weights = [scale, 2.0 * scale, scale];
        let batch = Absolute.batch(&[1.0_f32, -2.0, 3.0], Shared(0)).weights(&weights);
        assert_eq!(batch.value_and_gradient(), Ok((2.0, array![0.25, -0.5, 0.25])));
    }
}

#[test]
fn a_mean_is_finite_where_its_sum_is_not() {
    assert_eq!(Absolute.batch(&[f32::MAX; 100], Shared(0)).value(), Ok(f32::MAX));
    assert_close(
        &[Absolute.batch(&[f64::MAX; 100], Shared(0)).value().unwrap()],
        &[f64::MAX],
        1e-15,
    );
    let heavy = Absolute.batch(&[1.0; 2], Shared(0)).weights(Shared(f64::MAX));
    refused(heavy.total_weight(), ErrorKind::NotFinite, &["total weight"]);
}

#[test]
fn a_tiny_weight_still_counts() {
    let batch = Absolute.batch(&[1.0, f32::NAN], &[0, 0]).weights(&[1e300, 1e-300]);
    refused(batch.value(), ErrorKind::Sample, &["sample 1"]);
    let batch = Absolute.batch(&[0.0_f32, 1e38, 0.0], Shared(0)).weights(&[0.5, 1e-60, 0.5]);
    assert_close(&[batch.value().unwrap()], &[1e-22], 2e-7);
    assert_eq!(batch.per_sample(), Ok(array![0.0, 1e38, 0.0]));
    let batch = Poisson.batch(&[1.0_f32, 1e-30, 1.0], Shared(1)).weights(&[1e20, 1e-30, 1e20]);
    assert_close(&batch.gradient().unwrap(), &[0.0, -0.5e-20, 0.0], 3e-7);
}

#[test]
fn a_long_batch_does_not_drift() {
    // Unoptimised, the full length would take a minute.
    let count = if cfg!(debug_assertions) { 1 << 20 } else { 100_000_000 };
    let (pred, weight) = (arr0(0.3_f32), arr0(0.7_f32));
    let batch = Absolute.batch(pred.broadcast(count).unwrap(), Shared(0));
    let batch = batch.weights(weight.broadcast(count).unwrap()).reduction(Reduction::Sum);
    let exact = f64::from(0.3_f32) * f64::from(0.7_f32) * count as f64;
    assert_close(&[batch.value().unwrap()], &[exact], f64::from(f32::EPSILON));
}

#[test]
fn sums_are_right_to_an_ulp_on_every_instruction_set() {
    let mut rng = fastrand::Rng::with_seed(5);
    let integers: Vec<u64> = (0..20_001).map(|_| rng.u64(..1 << 53) >> rng.u32(..20)).collect();
    let weights: Vec<u8> = integers.iter().map(|_| rng.u8(..)).collect();
    let exact = |round: fn(u64) -> u128| -> f64 {
        integers.iter().zip(&weights).map(|(&x, &w)| round(x) * u128::from(w)).sum::<u128>() as f64
    };
    let doubles: Vec<f64> = integers.iter().map(|&x| x as f64).collect();
    let singles: Vec<f32> = integers.iter().map(|&x| x as f32).collect();
    for instructions in InstructionSet::available() {
        let double =
            Absolute.batch(&doubles, Shared(0)).weights(&weights).reduction(Reduction::Sum);
        assert_close(
            &[double.instruction_set(instructions).value().unwrap()],
            &[exact(u128::from)],
            f64::EPSILON,
        );
        let single =
            Absolute.batch(&singles, Shared(0)).weights(&weights).reduction(Reduction::Sum);
        let value = single.instruction_set(instructions).value().unwrap();
        assert_close(&[value], &[exact(|x| x as f32 as u128)], f32::EPSILON.into());
    }
}

#[test]
fn long_rows_and_shared_gradients_do_not_drift() {
    let (row, tolerance) = (vec![0.3_f32; 100_003], 2.0 * f64::from(f32::EPSILON));
    let (zeros, term) = (vec![0.0; row.len()], f64::from(0.3_f32));
    let exact = [0.5 * term * term * row.len() as f64];
    assert_close(&[Distance.value(&row, &zeros)], &exact, tolerance);
    assert_close(&[Distance.batch(&row, &zeros).value().unwrap()], &exact, tolerance);
    let shared = Huber::default().batch(Shared(0.3_f32), &zeros).reduction(Reduction::Sum);
    assert_close(&shared.gradient().unwrap(), &[term * row.len() as f64], tolerance);
}
