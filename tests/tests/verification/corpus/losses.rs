//! The declarations, and right code for each as a careful person would write it.

use super::{Batch, Specimen};
use loss_core::{Reduction, loss};

loss! {
    #[no_tests]
    pub Huber(pred, target) {
        param delta = 1.0;
        require delta > 0;
        let r = pred - target;
        if abs(r) <= delta { 0.5 * r * r } else { delta * (abs(r) - 0.5 * delta) }
    }

    #[no_tests]
    pub Squared(pred, target) { (pred - target).powi(2) }

    #[no_tests]
    pub HalfSquared(pred, target) { 0.5 * (pred - target).powi(2) }

    #[no_tests]
    pub Tiny(pred, target) { 1e-6 * (pred - target).powi(2) }

    #[no_tests]
    pub Absolute(pred, target) { abs(pred - target) }

    #[no_tests]
    pub Pinball(pred, target) {
        param tau = 0.75;
        require tau > 0 && tau < 1;
        if target > pred { tau * (target - pred) } else { (1 - tau) * (pred - target) }
    }

    #[no_tests]
    pub AsymmetricMse(pred, target) {
        param under_weight = 3.0;
        require under_weight >= 1;
        let cost = if pred < target { under_weight } else { 1 };
        cost * (pred - target).powi(2)
    }

    #[no_tests]
    pub Hinge(pred, label) {
        require label == 1 || label == -1;
        max(0, 1 - label * pred)
    }

    #[no_tests]
    pub Logistic(logit, label) {
        require label >= 0 && label <= 1;
        label * softplus(-logit) + (1 - label) * softplus(logit)
    }

    #[no_tests]
    pub LogCosh(pred, target) { ln(cosh(pred - target)) }

    #[no_tests]
    pub Poisson(log_rate, count) {
        require count >= 0;
        exp(log_rate) - count * log_rate
    }

    #[no_tests]
    pub Tukey(pred, target) {
        param c = 4.685;
        require c > 0;
        let u = (pred - target) / c;
        c * c / 6 * if abs(u) < 1 { 1 - (1 - u * u).powi(3) } else { 1 }
    }

    #[no_tests]
    pub GaussianNll((mean, log_var), target) {
        0.5 * (log_var + (target - mean).powi(2) * exp(-log_var))
    }

    #[no_tests]
    pub CrossEntropy(logits: [_], label: usize) { logsumexp(logits) - logits[label] }

    #[no_tests]
    pub Smoothed(logits: [_], label: usize) {
        param eps = 0.25;
        require eps >= 0 && eps <= 1;
        logsumexp(logits) - (1 - eps) * logits[label] - eps * mean(logits)
    }

    #[no_tests]
    pub Distance(pred: [_], target: [_]) { norm(pred - target) }
}

/// Right code for every loss.
pub fn correct() -> Vec<Specimen> {
    let scalar =
        [huber(), squared(), half_squared_sum(), tiny(), absolute(), pinball(), asymmetric()];
    let more = [hinge(), logistic(), log_cosh(), poisson(), tukey(), gaussian(), squared_f32()];
    scalar.into_iter().chain(more).chain([cross_entropy(), smoothed(), distance()]).collect()
}

pub fn huber_terms(pred: f64, target: f64, parameters: &[f64]) -> [f64; 3] {
    let (r, delta) = (pred - target, parameters[0]);
    if r.abs() <= delta {
        [0.5 * r * r, r, 1.0]
    } else {
        [delta * (r.abs() - 0.5 * delta), delta * r.signum(), 0.0]
    }
}

pub fn huber() -> Specimen {
    Specimen::scalar(Huber::default(), huber_terms)
}

pub fn squared() -> Specimen {
    Specimen::scalar(Squared, |p, y, _| [(p - y).powi(2), 2.0 * (p - y), 2.0])
}

pub fn half_squared_sum() -> Specimen {
    let mean = Specimen::scalar(HalfSquared, |p, y, _| [0.5 * (p - y).powi(2), p - y, 1.0]);
    Specimen { reduction: Reduction::Sum, shares: [|at| at.weight; 3], ..mean }
}

pub fn tiny() -> Specimen {
    Specimen::scalar(Tiny, |p, y, _| [1e-6 * (p - y).powi(2), 2e-6 * (p - y), 2e-6])
}

/// Its slope at the kink is 1, where generated code has 0.
pub fn absolute() -> Specimen {
    Specimen::scalar(Absolute, |p, y, _| [(p - y).abs(), (p - y).signum(), 0.0])
}

pub fn pinball() -> Specimen {
    Specimen::scalar(Pinball::default(), |p, y, tau| {
        let slope = f64::from(p >= y) - tau[0];
        [slope * (p - y), slope, 0.0]
    })
}

pub fn asymmetric() -> Specimen {
    Specimen::scalar(AsymmetricMse::default(), |p, y, under| {
        let cost = if p < y { under[0] } else { 1.0 };
        [cost * (p - y).powi(2), 2.0 * cost * (p - y), 2.0 * cost]
    })
}

pub fn hinge() -> Specimen {
    Specimen::scalar(Hinge, |p, y, _| if y * p <= 1.0 { [1.0 - y * p, -y, 0.0] } else { [0.0; 3] })
}

pub fn sigmoid(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}

pub fn logistic() -> Specimen {
    Specimen::scalar(Logistic, |p, y, _| {
        [
            p.max(0.0) - p * y + (-p.abs()).exp().ln_1p(),
            sigmoid(p) - y,
            sigmoid(p) * (1.0 - sigmoid(p)),
        ]
    })
}

pub fn log_cosh() -> Specimen {
    Specimen::scalar(LogCosh, |p, y, _| {
        let r = p - y;
        [r.abs() + (-2.0 * r.abs()).exp().ln_1p() - 2f64.ln(), r.tanh(), 1.0 - r.tanh().powi(2)]
    })
}

pub fn poisson() -> Specimen {
    Specimen::scalar(Poisson, |p, y, _| [p.exp() - y * p, p.exp() - y, p.exp()])
}

pub fn tukey() -> Specimen {
    Specimen::scalar(Tukey::default(), |p, y, c| {
        let (r, cap) = (p - y, c[0] * c[0] / 6.0);
        let v = (r / c[0]).powi(2);
        if v < 1.0 {
            [cap * (1.0 - (1.0 - v).powi(3)), r * (1.0 - v).powi(2), (1.0 - v) * (1.0 - 5.0 * v)]
        } else {
            [cap, 0.0, 0.0]
        }
    })
}

pub fn gaussian() -> Specimen {
    Specimen::of(GaussianNll, |x, _| {
        let (r, precision) = (x[0] - x[2], (-x[1]).exp());
        let pull = r * precision;
        [
            vec![0.5 * (x[1] + r * pull)],
            vec![pull, 0.5 * (1.0 - r * pull)],
            vec![precision, 0.5 * r * pull],
        ]
    })
}

/// Cross-entropy against a target that puts `spread` on every class and `peak` more on the label.
pub fn softmax_terms(x: &[f64], peak: f64, spread: f64) -> [Vec<f64>; 3] {
    let (logits, label) = (&x[..x.len() - 1], x[x.len() - 1] as usize);
    let top = logits.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let log_sum = logits.iter().map(|z| (z - top).exp()).sum::<f64>().ln();
    let mass = peak + spread * logits.len() as f64;
    let mut terms = [vec![0.0], Vec::new(), Vec::new()];
    for (class, z) in logits.iter().enumerate() {
        let target = spread + if class == label { peak } else { 0.0 };
        let probability = (z - top - log_sum).exp();
        terms[0][0] -= target * (z - top - log_sum);
        terms[1].push(mass * probability - target);
        terms[2].push(mass * probability * (1.0 - probability));
    }
    terms
}

pub fn cross_entropy() -> Specimen {
    Specimen::of(CrossEntropy, |x, _| softmax_terms(x, 1.0, 0.0))
}

pub fn smoothed() -> Specimen {
    Specimen::of(Smoothed::default(), |x, eps| {
        softmax_terms(x, 1.0 - eps[0], eps[0] / (x.len() - 1) as f64)
    })
}

pub fn distance() -> Specimen {
    Specimen::of(Distance, |x, _| {
        let (pred, target) = x.split_at(x.len() / 2);
        let r: Vec<f64> = pred.iter().zip(target).map(|(p, y)| p - y).collect();
        let norm = r.iter().fold(0.0, |norm, r| r.hypot(norm));
        let over_norm = |x: f64| if norm == 0.0 { 0.0 } else { x / norm };
        let rest = |i: usize| {
            (0..r.len()).filter(|&j| j != i).map(|j| over_norm(r[j]).powi(2)).sum::<f64>()
        };
        [
            vec![norm],
            r.iter().map(|&r| over_norm(r)).collect(),
            (0..r.len()).map(|i| over_norm(rest(i))).collect(),
        ]
    })
}

/// Squared error in `f32`. `add` takes the sum so far and a term.
pub fn squared_value_f32(batch: Batch<'_>, add: fn(f64, f64) -> f64) -> Vec<f64> {
    let (mut sum, mut total) = (0.0, 0.0);
    for (i, &weight) in batch.weights.iter().enumerate().filter(|(_, weight)| **weight > 0.0) {
        let r = batch.arguments[0][i] as f32 - batch.arguments[1][i] as f32;
        sum = add(sum, f64::from(weight as f32 * r * r));
        total += weight;
    }
    vec![if total > 0.0 { f64::from((sum / total) as f32) } else { 0.0 }]
}

pub fn squared_f32() -> Specimen {
    let mut specimen = Specimen::scalar(Squared, |p, y, _| {
        [f64::NAN, f64::from(2.0 * (p as f32 - y as f32)), 2.0]
    });
    specimen.whole[0] = Some(|batch| squared_value_f32(batch, |sum, term| sum + term));
    Specimen { name: "Squared in f32".into(), in_f32: true, ..specimen }
}
