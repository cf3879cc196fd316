//! Each loss as a careful person would write it in plain Rust: derived by hand, with shared terms,
//! its parameters as constants, and the maths of `std` and `libm`.

use crate::data::{Data, Float};
use crate::loops::{Row, largest, over_rows, over_samples, sum};
use std::f64::consts::{FRAC_1_SQRT_2, LN_2, PI, TAU};

/// Writes the gradients of the weighted mean, and returns it.
pub type Loop<F> = fn(&Data<F>, &mut [Vec<F>]) -> F;

macro_rules! loops {
    ($frame:ident: $(fn $name:ident($sample:pat) $body:block)*) => {$(
        pub fn $name<F: Float>(data: &Data<F>, gradients: &mut [Vec<F>]) -> F {
            $frame(data, gradients, #[inline(always)] |$sample| $body)
        }
    )*};
}

/// ln(1 + eˣ) and the sigmoid, from one exponential.
#[inline(always)]
fn softplus_and_sigmoid<F: Float>(x: F) -> (F, F) {
    let e = (-x.abs()).exp();
    (x.max(F::zero()) + e.ln_1p(), if x < F::zero() { e } else { F::one() } / (F::one() + e))
}

/// Writes exp(row - largest), and returns the largest and the sum.
#[inline(always)]
fn exponentials<F: Float>(row: &[F], out: &mut [F]) -> (F, F) {
    let top = largest(row);
    out.iter_mut().zip(row).for_each(|(out, &x)| *out = (x - top).exp());
    (top, sum([&*out], |[e]| e))
}

/// Turns [`exponentials`] into `factor` times the gradient of cross-entropy.
#[inline(always)]
fn toward_label<F: Float>(exponentials: &mut [F], total: F, label: usize, factor: F) {
    let share = factor / total;
    exponentials.iter_mut().for_each(|e| *e *= share);
    exponentials[label] -= factor;
}

loops! {
    over_samples:

    fn huber([p, y]) {
        let r = p - y;
        let slope = num_traits::clamp(r, -F::one(), F::one());
        (slope * (r - F::of(0.5) * slope), [slope])
    }

    fn pinball([p, y]) {
        let slope = F::of(if p < y { -0.5 } else { 0.5 });
        (slope * (p - y), [slope])
    }

    fn pseudo_huber([p, y]) {
        let r = p - y;
        let root = (F::one() + r * r).sqrt();
        (root - F::one(), [r / root])
    }

    fn log_cosh([p, y]) {
        let r = p - y;
        let e = (F::of(-2.0) * r.abs()).exp();
        (r.abs() + e.ln_1p() - F::of(LN_2), [((F::one() - e) / (F::one() + e)).copysign(r)])
    }

    fn cauchy([p, y]) {
        let r = p - y;
        (F::of(0.5) * (r * r).ln_1p(), [r / (F::one() + r * r)])
    }

    fn poisson([p, y]) {
        let mean = p.exp();
        (mean - y * p, [mean - y])
    }

    fn tweedie([p, y]) {
        let (a, b) = ((F::of(0.5) * p).exp(), y * (F::of(-0.5) * p).exp());
        (F::of(2.0) * (a + b), [a - b])
    }

    fn negative_binomial([p, y]) {
        // The last term is ln Γ(2.5).
        let constant = libm::lgamma(y.wide() + 1.0) - libm::lgamma(y.wide() + 2.5)
            + (0.75 * PI.sqrt()).ln();
        let (odds, trials) = (p - F::of(2.5_f64.ln()), y + F::of(2.5));
        let (softplus, share) = softplus_and_sigmoid(odds);
        (F::of(constant) + trials * softplus - y * odds, [trials * share - y])
    }

    fn gaussian_nll([mean, log_var, y]) {
        let (r, half) = (mean - y, F::of(0.5));
        let slope = r * (-log_var).exp();
        (half * (F::of(TAU.ln()) + log_var + r * slope), [slope, half - half * r * slope])
    }

    fn binary_cross_entropy([p, y]) {
        let (softplus, sigmoid) = softplus_and_sigmoid(p);
        (softplus - y * p, [sigmoid - y])
    }

    fn focal([p, y]) {
        let ((softplus, s), one, two) = (softplus_and_sigmoid(p), F::one(), F::of(2.0));
        let (entropy, wrong) = (softplus - y * p, y + s * (one - two * y));
        let factor = (F::of(0.75) - F::of(0.5) * y) * wrong;
        let slope = two * (one - two * y) * s * (one - s) * entropy + wrong * (s - y);
        (factor * wrong * entropy, [factor * slope])
    }

    fn squared_hinge([p, y]) {
        let shortfall = num_traits::clamp_min(F::one() - y * p, F::zero());
        (shortfall * shortfall, [F::of(-2.0) * y * shortfall])
    }

    fn welsch([p, y]) {
        let r = p - y;
        let e = (F::of(-0.125) * r * r).exp();
        (F::one() - e, [F::of(0.25) * r * e])
    }

    fn gumbel([location, log_scale, y]) {
        let inverse = (-log_scale).exp();
        let z = (y - location) * inverse;
        let e = (-z).exp();
        (log_scale + z + e, [(e - F::one()) * inverse, F::one() + (e - F::one()) * z])
    }

    fn probit([p, y]) {
        let z = y * p;
        let cdf = F::of(0.5 * libm::erfc(-FRAC_1_SQRT_2 * z.wide()));
        (-cdf.ln(), [-y * (F::of(-0.5) * z * z).exp() / (F::of(TAU.sqrt()) * cdf)])
    }

    fn poly_one([p, y]) {
        let ((entropy, wrong), two) = (softplus_and_sigmoid(-y * p), F::of(2.0));
        (entropy + two * wrong, [-y * wrong * (F::one() + two * (F::one() - wrong))])
    }

    fn generalised_charbonnier([p, y]) {
        let r = p - y;
        let base = r * r + F::of(0.01);
        let power = base.powf(F::of(0.45));
        (power, [F::of(0.9) * r * power / base])
    }

    fn logistic_nll([location, log_scale, y]) {
        let (inverse, two) = ((-log_scale).exp(), F::of(2.0));
        let z = (y - location) * inverse;
        let (softplus, sigmoid) = softplus_and_sigmoid(-z);
        let slope = two * sigmoid - F::one();
        (log_scale + z + two * softplus, [slope * inverse, F::one() + slope * z])
    }

    fn complementary_log_log([p, y]) {
        let rate = p.exp();
        let (miss, rest) = ((-rate).exp(), (F::one() - y) * rate);
        (rest - y * (F::one() - miss).ln(), [rest - y * rate * miss / (F::one() - miss)])
    }

    fn tangent([p, y]) {
        let gap = F::of(2.0) * (y * p).atan() - F::one();
        (gap * gap, [F::of(4.0) * gap * y / (F::one() + p * p)])
    }

    fn inverse_gaussian([p, y]) {
        let inverse = (-p).exp();
        let gap = y * inverse - F::one();
        (gap * gap / y, [F::of(-2.0) * gap * inverse])
    }

    fn von_mises([p, y]) {
        let ((sin, cos), two) = ((p - y).sin_cos(), F::of(2.0));
        (two - two * cos, [two * sin])
    }

    fn smooth_pinball([p, y]) {
        let (softplus, sigmoid) = softplus_and_sigmoid(F::of(5.0) * (p - y));
        (F::of(0.9) * (y - p) + F::of(0.2) * softplus, [sigmoid - F::of(0.9)])
    }

    fn savage([p, y]) {
        let wrong = (F::one() + (F::of(2.0) * y * p).exp()).recip();
        (wrong * wrong, [F::of(-4.0) * y * wrong * wrong * (F::one() - wrong)])
    }

    fn weibull([p, y]) {
        let z = F::of(1.5) * (y.ln() - p);
        let hazard = z.exp();
        (hazard - z, [F::of(1.5) * (F::one() - hazard)])
    }

    fn cauchy_nll([location, log_scale, y]) {
        let inverse = (-log_scale).exp();
        let z = (y - location) * inverse;
        let slope = F::of(-2.0) * z / (F::one() + z * z);
        (log_scale + (z * z).ln_1p(), [slope * inverse, F::one() + slope * z])
    }

    fn tanh_margin([p, y]) {
        let t = (y * p).tanh();
        (F::one() - t, [y * (t * t - F::one())])
    }

    fn asymmetric_focal([p, y]) {
        let (softplus, sigmoid) = softplus_and_sigmoid(p);
        let (negative, miss) = ((F::one() - y) * sigmoid.powi(4), F::one() - sigmoid);
        let slope = negative * (F::of(4.0) * miss * softplus + sigmoid) - y * miss;
        (y * (softplus - p) + negative * softplus, [slope])
    }

    fn log_logistic([p, y]) {
        let (shape, two) = (F::of(2.5), F::of(2.0));
        let z = shape * (y.ln() - p);
        let (softplus, sigmoid) = softplus_and_sigmoid(z);
        (two * softplus - z, [shape * (F::one() - two * sigmoid)])
    }

    fn truncated_poisson([p, y]) {
        let (rate, count) = (p.exp(), y + F::one());
        let seen = F::one() - (-rate).exp();
        (rate - count * p + seen.ln(), [rate / seen - count])
    }

    fn arctangent([p, y]) {
        let square = F::of(0.25) * (p - y) * (p - y);
        (square.atan(), [F::of(0.5) * (p - y) / (F::one() + square * square)])
    }

    fn sigmoid_power([p, y]) {
        let wrong = (F::one() + (y * p).exp()).recip();
        let value = wrong.powf(F::of(1.3));
        (value, [F::of(1.3) * y * value * (wrong - F::one())])
    }
}

loops! {
    over_rows:

    fn cross_entropy(Row { pred, label, factor, gradient, .. }) {
        let (top, total) = exponentials(pred, gradient);
        toward_label(gradient, total, label, factor);
        top - pred[label] + total.ln()
    }

    fn kl_divergence(Row { pred, target, factor, gradient, .. }) {
        let (top, total) = exponentials(pred, gradient);
        let (offset, share) = (top + total.ln(), sum([target], |[y]| y) / total);
        gradient.iter_mut().zip(target).for_each(|(g, &y)| *g = factor * (*g * share - y));
        sum([pred, target], |[p, y]| if y > F::zero() { y * (y.ln() - p + offset) } else { y })
    }

    fn cosine(Row { pred, target, factor, gradient, .. }) {
        let (square, dot) = (sum([pred], |[p]| p * p), sum([pred, target], |[p, y]| p * y));
        let inverse = (square * sum([target], |[y]| y * y)).sqrt().recip();
        let (along, toward) = (factor * inverse * dot / square, factor * inverse);
        for ((g, &p), &y) in gradient.iter_mut().zip(pred).zip(target) {
            *g = along * p - toward * y;
        }
        F::one() - dot * inverse
    }

    fn generalised_cross_entropy(Row { pred, label, factor, gradient, .. }) {
        let (_, total) = exponentials(pred, gradient);
        let power = (gradient[label] / total).powf(F::of(0.7));
        toward_label(gradient, total, label, factor * power);
        (F::one() - power) / F::of(0.7)
    }

    fn brier(Row { pred, label, factor, gradient, .. }) {
        let (share, two) = (exponentials(pred, gradient).1.recip(), F::of(2.0));
        let (squares, right) = (sum([&*gradient], |[e]| e * e) * share * share, gradient[label] * share);
        gradient.iter_mut().for_each(|g| *g = two * factor * share * *g * (*g * share - squares + right));
        gradient[label] -= two * factor * right;
        squares - two * right + F::one()
    }

    fn hellinger(Row { pred, target, factor, gradient, .. }) {
        let share = exponentials(pred, gradient).1.recip();
        let overlap = sum([&*gradient, target], |[e, y]| (e * share * y).sqrt());
        for (g, &y) in gradient.iter_mut().zip(target) {
            *g = F::of(0.5) * factor * (*g * share * overlap - (*g * share * y).sqrt());
        }
        F::one() - overlap
    }

    fn confidence_penalty(Row { pred, label, factor, gradient, .. }) {
        let ((top, total), strength) = (exponentials(pred, gradient), F::of(0.1));
        let (mean, share) = (sum([&*gradient, pred], |[e, p]| e * p) / total, factor / total);
        for (g, &p) in gradient.iter_mut().zip(pred) {
            *g *= share * (F::one() + strength * (p - mean));
        }
        gradient[label] -= factor;
        let offset = top + total.ln();
        offset - pred[label] + strength * (mean - offset)
    }

    fn spherical(Row { pred, label, factor, gradient, .. }) {
        exponentials(pred, gradient);
        let squares = sum([&*gradient], |[e]| e * e);
        let score = gradient[label] / squares.sqrt();
        let share = factor * score / squares;
        gradient.iter_mut().for_each(|g| *g = share * *g * *g);
        gradient[label] -= factor * score;
        F::one() - score
    }
}
