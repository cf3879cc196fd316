//! The forms that a kernel's loop takes: stages that run ahead, short cuts, and stores that bypass
//! the cache.

use super::*;
use loss_core::{InstructionSet, Reduction};

loss! {
    /// More functions wait for each other than there are stages, and two stages need `z`.
    #[no_tests]
    Chain(pred, target) {
        let z = (pred - target) * exp(-target);
        z * atan(ln(2 + sin(z)))
    }

    /// Its argument has a stage, and the gradient needs the cosine.
    #[no_tests]
    Wave(pred, target) {
        sin(0.25 * (pred - target).powi(2))
    }

    /// Its second form, for squares that overflow, stands between two stages.
    #[no_tests]
    Wide(pred, target) {
        ln(1 + (pred * exp(target)).powi(2))
    }

    /// This and the next have functions that run in halves, side by side.
    #[no_tests]
    Logarithms(pred, target) {
        require pred > 0;
        ln(pred + 2) + softplus(pred - target)
    }

    #[no_tests]
    Angle(pred, target) {
        param power = 0.45;
        require power > 0;
        atan(pred - target) + ((pred - target).powi(2) + 1).powf(power)
    }
}

/// Compares a loss, for each of `counts`, with its value and slope `by_hand`.
fn check(loss: &dyn loss_core::Loss, far: f32, by_hand: impl Fn(f64, f64) -> [f64; 2]) {
    for count in [1, 8, 16, 17, 32, 48, 64, 95, 160, 300, 555, 5000] {
        let (mut pred, target) = (numbers(count, 1.0, 1.3, 1), numbers(count, 0.0, 0.3, 2));
        pred[count / 2] *= far;
        let (weights, upstream) = (numbers(count, 0.5, 2.0, 3), numbers(count, -2.0, -1.0, 4));
        let times = |factors: &[f32], order: usize| -> Vec<f64> {
            let exact = |i: usize| by_hand(pred[i].into(), target[i].into())[order];
            (0..count).map(|i| f64::from(factors[i]) * exact(i)).collect()
        };
        for set in InstructionSet::available() {
            let columns = [&pred, &target].map(|x| loss_core::Column::from_slice(x, &[count]));
            let batch = loss_core::DynBatch::<f32>::new(loss, columns.map(Result::unwrap));
            let batch = batch.weights(&weights).reduction(Reduction::Sum).instruction_set(set);
            let (value, gradient) = batch.value_and_gradient().unwrap();
            assert_close(&[value], &[times(&weights, 0).iter().sum()], 2e-6);
            assert_close(&gradient[0], &times(&weights, 1), 2e-6);
            assert_close(&batch.per_sample().unwrap(), &times(&vec![1.0; count], 0), 2e-6);
            assert_close(&batch.backward(&upstream).unwrap()[0], &times(&upstream, 1), 2e-6);
        }
    }
}

#[test]
fn each_sample_gets_its_own_results_from_every_stage() {
    check(&Chain, 1.0, |pred, target| {
        let z = (pred - target) * (-target).exp();
        let log = (2.0 + z.sin()).ln();
        let by_z = log.atan() + z * z.cos() / (2.0 + z.sin()) / (1.0 + log * log);
        [z * log.atan(), by_z * (-target).exp()]
    });
    check(&Wave, 1.0, |pred, target| {
        let r = pred - target;
        [(0.25 * r * r).sin(), 0.5 * r * (0.25 * r * r).cos()]
    });
    check(&Wide, 1e25, |pred, target| {
        let square = (pred * target.exp()).powi(2);
        [square.ln_1p(), 2.0 * square / pred / (1.0 + square)]
    });
}

#[test]
fn the_halves_of_a_function_meet_on_the_same_sample() {
    check(&Logarithms, 40.0, |pred, target| {
        let odds = (pred - target).exp();
        [(pred + 2.0).ln() + odds.ln_1p(), 1.0 / (pred + 2.0) + odds / (1.0 + odds)]
    });
    // Once they are rounded to `f32`, only the first and the last have halves.
    for power in [0.45, 1.5, 2.0, 2.25, 1.0 + 1e-9, 1.999] {
        check(&Angle::new(power).unwrap(), 40.0, |pred, target| {
            let (r, power) = (pred - target, f64::from(power as f32));
            let base = r * r + 1.0;
            [r.atan() + base.powf(power), 1.0 / base + 2.0 * power * r * base.powf(power - 1.0)]
        });
    }
}

#[test]
fn a_gradient_too_large_for_the_cache_is_written_whole_wherever_it_starts() {
    let count = (1 << 20) + 27;
    let pred: Vec<f64> = (0..count).map(|i| f64::from(i % 1001) - 500.0).collect();
    let batch = Absolute.batch(&pred, loss_core::Shared(0.5)).reduction(Reduction::Sum);
    for start in [0, 1] {
        let mut room = vec![7.0; pred.len() + 2];
        let (before, rest) = room.split_at_mut(start);
        let (gradient, after) = rest.split_at_mut(pred.len());
        let value = batch.gradient_into(&mut *gradient);
        assert_eq!(value, Ok(pred.iter().map(|x| (x - 0.5).abs()).sum()));
        assert!(gradient.iter().zip(&pred).all(|(&slope, x)| slope == (x - 0.5).signum()));
        assert!(before.iter().chain(&*after).all(|&x| x == 7.0));
    }
}

loss! {
    /// A target of 0 hides its logit, so the kernel tests the softmax's sum for NaN.
    #[no_tests]
    Soft(logits: [_], target: [_]) {
        require target >= 0;
        -sum(target * log_softmax(logits))
    }
}

#[test]
fn a_nan_that_only_a_sum_shows_is_refused() {
    for (len, input) in [(3, 0), (3, 1), (70, 0), (70, 1)] {
        for place in [0, len - 1] {
            let mut rows = [(); 2].map(|()| ndarray::Array2::<f32>::zeros((5, len)));
            rows[input][[3, place]] = f32::NAN;
            let error =
                refused(Soft.batch(&rows[0], &rows[1]).value(), ErrorKind::Sample, &["NaN"]);
            assert_eq!(error.sample(), Some(3));
        }
    }
}

loss! {
    #[no_tests]
    Guarded(z: [_], y: [_]) {
        allow jump;
        let total = sum(z);
        if total == 0 { 0 } else { sum((z / total - y).powi(2)) }
    }

    #[no_tests]
    Unseen(z: [_], seen: bool) {
        allow jump;
        allow domain;
        let total = logsumexp(sqrt(z));
        if seen && total > 1 { total } else { 0 }
    }

    #[no_tests]
    Tempered(z: [_], y: [_], t) {
        allow domain;
        sum(if t > 0 { -y * log_softmax(z / t) } else { 0 })
    }

    #[no_tests]
    Gaps(z: [_], w: [_], cost: [_]) {
        sum(cost * (softmax(z) - softmax(w)))
    }

    #[no_tests]
    Capped(z: [_], q: [_]) {
        require q >= 0;
        allow clamp;
        allow domain;
        min(sum(log_softmax(z) * ln(q)), 100)
    }
}

#[test]
fn a_total_stays_inside_a_sum_where_it_matters() {
    assert_eq!(Tempered.value([0.0, 2.0], [1.0, 0.0], 0.0), 0.0);
    let gap = (1.0 - 1.0_f64.exp()) / (2.0 + 1.0_f64.exp());
    assert_close(&[Gaps.value([0.0, 0.0, 1.0], [0.0, 1.0, 0.0], [1e17, 1.0, 0.0])], &[gap], 1e-15);
    assert_eq!(Capped.value([1.0, 0.0], [0.0, 1.0]), 100.0);
}

#[test]
fn a_sum_in_a_branch_that_is_not_taken_may_be_nan() {
    assert_eq!(Guarded.value([0.0, 0.0], [0.5, 0.5]), 0.0);
    assert_eq!(Unseen.value([-1.0, 4.0], false), 0.0);
}

loss! {
    /// It has a short cut for vectors of hard labels under a power of 2.
    #[no_tests]
    Focal(logit, label) {
        param gamma = 2.0;
        require gamma >= 0;
        require label >= 0 && label <= 1;
        let right = label * sigmoid(logit) + (1 - label) * (1 - sigmoid(logit));
        -(1 - right).powf(gamma) * ln(right)
    }
}

#[test]
fn a_rare_sample_changes_no_bit_of_its_neighbours() {
    let logits = numbers(200, -8.0, 8.0, 1);
    let hard: Vec<f32> = numbers(200, 0.0, 1.0, 2).iter().map(|x| x.round()).collect();
    let mut mixed = hard.clone();
    mixed.iter_mut().step_by(5).for_each(|label| *label = 0.25);
    for (gamma, set) in [2.0, 1.5]
        .into_iter()
        .flat_map(|gamma| InstructionSet::available().into_iter().map(move |set| (gamma, set)))
    {
        let loss = Focal::new(gamma).unwrap();
        let [alone, among] = [&hard, &mixed].map(|labels| {
            let batch = loss.batch(&logits, labels).reduction(Reduction::Sum).instruction_set(set);
            let by_hand = logits.iter().zip(labels).map(|(&logit, &label)| {
                let (p, label) = (1.0 / (1.0 + f64::from(-logit).exp()), f64::from(label));
                let right = label * p + (1.0 - label) * (1.0 - p);
                -(1.0 - right).powf(gamma) * right.ln()
            });
            let values = batch.per_sample().unwrap();
            assert_close(&values, &by_hand.collect::<Vec<_>>(), 3e-6);
            (values, batch.gradient().unwrap())
        });
        for i in (0..200).filter(|i| i % 5 != 0) {
            assert_eq!((alone.0[i], alone.1[i]), (among.0[i], among.1[i]));
        }
    }
}

loss! {
    /// The short cut needs a step of a block that only a parameter opens.
    #[no_tests]
    Optional(p, y) {
        param extra = 1.0;
        require p > 0 && y > 0;
        let log = ln(p / y);
        log * log + (if extra > 0 { log + ln_gamma(y) } else { 0 })
    }

    /// A term of parameters tests the exponent too.
    #[no_tests]
    Biased(logit, label) {
        param gamma = 2.0;
        param bias = 0.0;
        require gamma >= 0;
        require label >= 0 && label <= 1;
        let right = label * sigmoid(logit) + (1 - label) * (1 - sigmoid(logit));
        -(1 - right).powf(gamma) * ln(right) * sigmoid(bias).powf(gamma)
    }
}

#[test]
fn the_short_cut_has_what_the_parameters_decide() {
    let ln_2 = 2.0_f64.ln();
    let optional = |extra| Optional::new(extra).unwrap().batch(&[6.0], &[3.0]).value().unwrap();
    assert_close(&[optional(0.0), optional(1.0)], &[ln_2 * ln_2, ln_2 * (ln_2 + 2.0)], 1e-14);
    assert_close(&[Biased::default().batch(&[0.0], &[1]).value().unwrap()], &[ln_2 / 16.0], 1e-14);
}
