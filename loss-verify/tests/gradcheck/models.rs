//! Functions whose components interact: a network with its backward pass, and Rosenbrock's valley.

use fastrand::Rng;
use loss_verify::{Check, gradcheck, gradcheck_f32};

const FEATURES: usize = 4;
const CLASSES: usize = 3;

/// Softmax cross-entropy of a network with one ReLU layer, on a fixed batch.
macro_rules! network {
    ($name:ident, $float:ty) => {
        fn $name(weights: &[$float]) -> ($float, Vec<$float>) {
            let (mut random, mut loss, mut gradient) =
                (Rng::with_seed(5), 0.0, vec![0.0; weights.len()]);
            for label in [0, 1, 2, 1] {
                let x: [$float; FEATURES] =
                    std::array::from_fn(|_| 2.0 * random.f32() as $float - 1.0);
                let units = || weights.chunks(FEATURES + CLASSES);
                let hidden: Vec<$float> = units()
                    .map(|unit| unit.iter().zip(x).map(|(w, x)| w * x).sum::<$float>().max(0.0))
                    .collect();
                let odds: [$float; CLASSES] = std::array::from_fn(|k| {
                    units()
                        .zip(&hidden)
                        .map(|(unit, h)| unit[FEATURES + k] * h)
                        .sum::<$float>()
                        .exp()
                });
                let total: $float = odds.iter().sum();
                loss -= (odds[label] / total).ln();
                for ((unit, slopes), &h) in units()
                    .zip(gradient.chunks_mut(FEATURES + CLASSES))
                    .zip(&hidden)
                    .filter(|(_, h)| **h > 0.0)
                {
                    for k in 0..CLASSES {
                        let error = odds[k] / total - if k == label { 1.0 } else { 0.0 };
                        slopes[FEATURES + k] += error * h;
                        (0..FEATURES).for_each(|i| slopes[i] += error * unit[FEATURES + k] * x[i]);
                    }
                }
            }
            (loss, gradient)
        }
    };
}

network!(double, f64);
network!(single, f32);

/// Checks in `f64`, in `f32` and in `f32` behind `f64`, with the largest component multiplied by
/// `factor`. It gives that component too.
fn check_network(units: usize, seed: u64, factor: f32) -> (usize, [Check; 3]) {
    let mut random = Rng::with_seed(seed);
    let at: Vec<f32> =
        (0..units * (FEATURES + CLASSES)).map(|_| 2.0 * random.f32() - 1.0).collect();
    let slopes = single(&at).1;
    let worst = (0..at.len()).max_by(|&a, &b| slopes[a].abs().total_cmp(&slopes[b].abs())).unwrap();
    let spoiled = |x: &[f32]| {
        let mut gradient = single(x).1;
        gradient[worst] *= factor;
        gradient
    };
    let spoiled_double = |x: &[f64]| {
        let mut gradient = double(x).1;
        gradient[worst] *= f64::from(factor);
        gradient
    };
    let narrow = |x: &[f64]| x.iter().map(|&x| x as f32).collect::<Vec<_>>();
    let widen = |x: &[f32]| x.iter().map(|&x| f64::from(x)).collect::<Vec<_>>();
    let checks = [
        gradcheck(|x| double(x).0, spoiled_double, &widen(&at)),
        gradcheck_f32(|x| single(x).0, spoiled, &at),
        gradcheck(|x| single(&narrow(x)).0.into(), |x| widen(&spoiled(&narrow(x))), &widen(&at)),
    ];
    (worst, checks)
}

#[test]
fn backpropagation_passes_and_one_wrong_weight_is_found() {
    for (units, seed) in [(3, 0), (3, 1), (3, 2), (40, 0), (40, 1)] {
        for check in check_network(units, seed, 1.0).1 {
            assert!(check.passed(), "{units} units, seed {seed}: {check}");
        }
        let (worst, checks) = check_network(units, seed, 1.01);
        for check in checks {
            assert!(
                check.failed() && check.worst().unwrap().0 == worst,
                "{units} units, seed {seed}: {check}"
            );
        }
    }
}

#[test]
fn rosenbrock_passes_at_its_minimum_beside_it_and_far_away() {
    let value = |x: &[f64]| {
        x.windows(2).map(|x| 100.0 * (x[1] - x[0] * x[0]).powi(2) + (1.0 - x[0]).powi(2)).sum()
    };
    let gradient = |x: &[f64]| {
        let mut gradient = vec![0.0; x.len()];
        for (i, x) in x.windows(2).enumerate() {
            gradient[i] -= 400.0 * x[0] * (x[1] - x[0] * x[0]) + 2.0 * (1.0 - x[0]);
            gradient[i + 1] += 200.0 * (x[1] - x[0] * x[0]);
        }
        gradient
    };
    let mut random = Rng::with_seed(2);
    for (length, distance) in [2, 10, 300]
        .into_iter()
        .flat_map(|length| [0.0, 1e-13, 1e-7, 1.0, 1e6].map(|distance| (length, distance)))
    {
        let at: Vec<f64> = (0..length).map(|_| 1.0 + distance * (random.f64() - 0.5)).collect();
        let check = gradcheck(value, gradient, &at);
        assert!(check.passed(), "{length}, {distance}: {check}");
    }
}
