//! Correct losses in their textbook forms, with true claims. None may get an error or a warning.

use crate::{analysis, each};
use loss_formula::Curvature::{self, Doubtful, Hessian, Missing};

#[rustfmt::skip]
pub const LOSSES: &[(&str, Curvature)] = &[
    ("Squared(p, y) { claim smooth, convex, nonnegative, estimates(mean); (p - y).powi(2) }", Hessian),
    ("Absolute(p, y) { claim convex, nonnegative, estimates(quantile(0.5)); abs(p - y) }", Missing),
    ("RootSquare(p, y) { claim convex, nonnegative; sqrt((p - y) * (p - y)) }", Missing),
    ("Huber(p, y) { param delta = 1.0; require delta > 0; claim smooth, convex, nonnegative; let r = p - y;
        if abs(r) <= delta { 0.5 * r * r } else { delta * (abs(r) - 0.5 * delta) } }", Missing),
    ("SmoothL1(p, y) { param beta = 1.0; require beta >= 0; claim convex, nonnegative; let r = abs(p - y);
        if r < beta { 0.5 * r * r / beta } else { r - 0.5 * beta } }", Missing),
    ("PseudoHuber(p, y) { param d = 1.0; require d > 0; claim smooth, convex, nonnegative;
        d * d * (sqrt(1 + ((p - y) / d).powi(2)) - 1) }", Hessian),
    ("Charbonnier(p, y) { param eps = 1e-3; let r = p - y; sqrt(r * r + eps) }", Doubtful),
    ("LogCosh(p, y) { claim smooth, convex, nonnegative; ln(cosh(p - y)) }", Hessian),
    ("StableLogCosh(p, y) { claim smooth, convex, nonnegative; let r = abs(p - y); r + ln_1p(exp(-2 * r)) - LN_2 }", Hessian),
    ("Asymmetric(p, y) { param w = 2.0; require w >= 1; claim smooth, convex, nonnegative;
        (if p < y { w } else { 1 }) * (p - y).powi(2) }", Hessian),
    ("Pinball(p, y) { param tau = 0.5; require 0 < tau && tau < 1; claim convex, nonnegative, estimates(quantile(tau));
        if y > p { tau * (y - p) } else { (1 - tau) * (p - y) } }", Missing),
    ("Quantiles(p: [_], y, tau: [_]) { require 0 < tau && tau < 1; claim convex, nonnegative, estimates(quantile(tau));
        let r = y - p; mean(max(tau * r, (tau - 1) * r)) }", Missing),
    ("QuantileHuber(p, y) { param tau = 0.5; param k = 1.0; require 0 < tau && tau < 1 && k > 0; claim smooth, convex, nonnegative;
        let r = y - p; let h = if abs(r) <= k { 0.5 * r * r } else { k * (abs(r) - 0.5 * k) };
        abs(tau - if r < 0 { 1 } else { 0 }) * h / k }", Missing),
    ("Insensitive(p, y) { param eps = 0.1; require eps >= 0; claim convex, nonnegative; max(abs(p - y) - eps, 0) }", Missing),
    ("Fair(p, y) { param c = 1.0; require c > 0; claim smooth, convex, nonnegative; let a = abs(p - y) / c; c * c * (a - ln(1 + a)) }", Hessian),
    ("Cauchy(p, y) { param c = 1.0; require c > 0; claim smooth, nonnegative; 0.5 * c * c * ln(1 + ((p - y) / c).powi(2)) }", Missing),
    ("Welsch(p, y) { param c = 1.0; require c > 0; claim smooth, nonnegative; 1 - exp(-((p - y) / c).powi(2)) }", Missing),
    ("Tukey(p, y) { param c = 4.685; require c > 0; claim smooth, nonnegative; let r = p - y;
        if abs(r) <= c { c * c / 6 * (1 - (1 - (r / c).powi(2)).powi(3)) } else { c * c / 6 } }", Missing),
    ("TukeyByMin(p, y) { param c = 4.685; require c > 0; claim smooth; let u = min(abs(p - y) / c, 1); 1 - (1 - u * u).powi(3) }", Missing),
    ("Barron(p, y) { param a = 1.0; param c = 1.0; require c > 0; claim smooth, nonnegative; let z = ((p - y) / c).powi(2);
        if a == 2 { 0.5 * z } else if a == 0 { ln(0.5 * z + 1) }
        else { abs(a - 2) / a * ((z / abs(a - 2) + 1).powf(a / 2) - 1) } }", Doubtful),
    ("Wing(p, y) { param w = 10.0; param e = 2.0; require w > 0 && e > 0; claim nonnegative; let r = abs(p - y);
        if r < w { w * ln(1 + r / e) } else { r - w + w * ln(1 + w / e) } }", Missing),
    ("Linex(p, y) { param a = 1.0; require a != 0; claim smooth, convex, nonnegative; exp(a * (p - y)) - a * (p - y) - 1 }", Hessian),
    ("SquaredLog(p, y) { require p > -1 && y > -1; claim smooth, nonnegative; (ln(1 + p) - ln(1 + y)).powi(2) }", Missing),
    ("Mape(p, y) { require y != 0; claim convex, nonnegative; abs((p - y) / y) }", Missing),
    ("Smape(p, y) { claim nonnegative; 2 * abs(p - y) / (abs(p) + abs(y)) }", Missing),
    ("Poisson(p, y) { require y >= 0; claim smooth, convex, nonnegative, estimates(mean, exp(p)); y * ln(y) - y * p - y + exp(p) }", Hessian),
    ("PoissonDeviance(m, y) { require m > 0 && y >= 0; claim convex, nonnegative, estimates(mean); 2 * (y * ln(y / m) - y + m) }", Doubtful),
    ("Gamma(p, y) { require y > 0; claim convex, nonnegative, estimates(mean, exp(p)); y / exp(p) - ln(y / exp(p)) - 1 }", Hessian),
    ("Tweedie(p, y) { param rho = 1.5; require 1 <= rho && rho <= 2; require y >= 0; require y > 0 || rho < 2; claim convex, estimates(mean, exp(p));
        let m = exp(p); if rho == 1 { m - y * p } else if rho == 2 { y / m + p }
        else { -y * m.powf(1 - rho) / (1 - rho) + m.powf(2 - rho) / (2 - rho) } }", Hessian),
    ("NegativeBinomial(p, y) { param phi = 1.0; require phi > 0 && y >= 0; claim convex, nonnegative, estimates(mean, exp(p)); let m = exp(p);
        -(ln_gamma(y + phi) - ln_gamma(phi) - ln_gamma(y + 1) + phi * ln(phi / (phi + m)) + y * ln(m / (phi + m))) }", Hessian),
    ("Gaussian((m, s), y) { claim smooth, estimates(mean); 0.5 * (s + (y - m).powi(2) / exp(s) + ln(2 * PI)) }", Hessian),
    ("Laplace((m, b), y) { require b > 0; ln(2 * b) + abs(y - m) / b }", Missing),
    ("Student((m, s), y) { param nu = 4.0; require nu > 0; claim smooth; let z = (y - m) / exp(s);
        ln_gamma(nu / 2) - ln_gamma((nu + 1) / 2) + 0.5 * ln(nu * PI) + s + (nu + 1) / 2 * ln(1 + z * z / nu) }", Missing),
    ("Crps((m, s), y) { require s > 0; claim smooth, convex, nonnegative; let z = (y - m) / s;
        s * (z * (2 * normal_cdf(z) - 1) + 2 * exp(-z * z / 2) / sqrt(2 * PI) - 1 / sqrt(PI)) }", Hessian),
    ("Ziln((l, m, s), y) { require y >= 0 && s > 0;
        if y > 0 { -ln(sigmoid(l)) + ln(y * s * sqrt(2 * PI)) + (ln(y) - m).powi(2) / (2 * s * s) } else { -ln(1 - sigmoid(l)) } }", Missing),
    ("Aft(p, lower, upper) { param s = 1.0; require s > 0 && 0 <= lower && lower <= upper && upper > 0; claim smooth, convex;
        let a = (ln(lower) - p) / s; let b = (ln(upper) - p) / s;
        if lower == upper { a * a / 2 + ln(s * lower * sqrt(2 * PI)) } else { -ln(normal_cdf(b) - normal_cdf(a)) } }", Hessian),
    ("Weibull(p, t, observed: bool) { param s = 1.0; require s > 0 && t > 0; claim smooth, convex; let z = (ln(t) - p) / s;
        if observed { exp(z) - z + ln(s * t) } else { -ln(1 - (1 - exp(-exp(z)))) } }", Hessian),
    ("Logistic(p, y) { require 0 <= y && y <= 1; claim smooth, convex, nonnegative, estimates(mean, sigmoid(p));
        -y * ln(sigmoid(p)) - (1 - y) * ln(1 - sigmoid(p)) }", Hessian),
    ("StableLogistic(p, y) { require 0 <= y && y <= 1; claim smooth, convex, nonnegative; max(p, 0) - p * y + ln_1p(exp(-abs(p))) }", Hessian),
    ("SpelledLogistic(p, y: bool) { claim estimates(mean, 1 / (1 + exp(-p))); let s = 1 / (1 + exp(-p)); -ln(if y { s } else { 1 - s }) }", Hessian),
    ("OnProbabilities(p, y) { require 0 <= p && p <= 1 && 0 <= y && y <= 1; claim convex, nonnegative, estimates(mean);
        -y * ln(p) - (1 - y) * ln(1 - p) }", Hessian),
    ("Focal(p, y) { param g = 2.0; require g >= 0 && 0 <= y && y <= 1; claim smooth, nonnegative;
        let q = y * sigmoid(p) + (1 - y) * (1 - sigmoid(p)); -(1 - q).powf(g) * ln(q) }", Missing),
    ("Hinge(p, y) { require y == 1 || y == -1; claim convex, nonnegative; max(0, 1 - y * p) }", Missing),
    ("SquaredHinge(p, y) { require abs(y) == 1; claim smooth, convex, nonnegative; max(0, 1 - y * p).powi(2) }", Hessian),
    ("ModifiedHuber(p, y) { require y * y == 1; claim smooth, convex, nonnegative; let m = y * p;
        if m >= -1 { max(0, 1 - m).powi(2) } else { -4 * m } }", Missing),
    ("Exponential(p, y) { require y == 1 || y == -1; claim smooth, convex, nonnegative; exp(-y * p) }", Hessian),
    ("CrossEntropy(z: [_], label: usize) { claim smooth, convex, nonnegative, estimates(mean, softmax(z)); ln(sum(exp(z))) - z[label] }", Hessian),
    ("Smoothed(z: [_], label: usize, w: [_]) { param e = 0.1; require 0 <= e && e <= 1 && w >= 0; claim convex, nonnegative;
        let l = -w * log_softmax(z); (1 - e) * l[label] + e * mean(l) }", Hessian),
    ("SoftLabels(z: [_], y: [_]) { require y >= 0 && abs(sum(y) - 1) < 1e-6; claim convex, nonnegative, estimates(mean, softmax(z)); -sum(y * ln(softmax(z))) }", Hessian),
    ("SoftmaxFocal(z: [_], label: usize) { param g = 2.0; require g >= 0; claim nonnegative; let q = softmax(z)[label]; -(1 - q).powf(g) * ln(q) }", Doubtful),
    ("Kl(p: [_], y: [_]) { require p >= 0 && y >= 0 && sum(p) == 1 && sum(y) == 1; claim convex, nonnegative; sum(y * ln(y / p)) }", Hessian),
    ("Distillation(z: [_], teacher: [_]) { param t = 2.0; require t > 0; claim smooth, convex, nonnegative;
        let q = softmax(teacher / t); t * t * sum(q * (ln(q) - ln(softmax(z / t)))) }", Hessian),
    ("MultiHinge(z: [_], label: usize) { claim convex, nonnegative; sum(max(0, 1 + z - z[label])) - 1 }", Missing),
    ("Cosine(p: [_], y: [_]) { claim nonnegative; 1 - dot(p, y) / (norm(p) * norm(y)) }", Missing),
    ("Contrastive((a: [_], b: [_]), same: bool) { param m = 1.0; require m > 0; claim nonnegative; let d = norm(a - b);
        if same { d * d } else { max(0, m - d).powi(2) } }", Missing),
    ("Triplet((a: [_], p: [_], n: [_])) { param m = 1.0; require m >= 0; claim nonnegative; max(0, norm(a - p) - norm(a - n) + m) }", Missing),
    ("Dice(p: [_], y: [_]) { require 0 <= p && p <= 1 && 0 <= y && y <= 1; claim nonnegative; 1 - 2 * sum(p * y) / (sum(p) + sum(y)) }", Missing),
    ("Giou([x1, y1, x2, y2], [a1, b1, a2, b2]) { require x2 > x1 && y2 > y1 && a2 > a1 && b2 > b1; claim nonnegative;
        let both = max(0, min(x2, a2) - max(x1, a1)) * max(0, min(y2, b2) - max(y1, b1));
        let either = (x2 - x1) * (y2 - y1) + (a2 - a1) * (b2 - b1) - both;
        let hull = (max(x2, a2) - min(x1, a1)) * (max(y2, b2) - min(y1, b1));
        1 - both / either + (hull - either) / hull }", Missing),
    ("Iou([x1, y1, x2, y2], [a1, b1, a2, b2]) { require x2 >= x1 && y2 >= y1 && a2 > a1 && b2 > b1;
        let both = max(0, min(x2, a2) - max(x1, a1)) * max(0, min(y2, b2) - max(y1, b1));
        1 - both / ((x2 - x1) * (y2 - y1) + (a2 - a1) * (b2 - b1) - both) }", Missing),
    ("Dpo((w, l), rw, rl) { param beta = 0.1; require beta > 0; claim smooth, convex, nonnegative; -ln(sigmoid(beta * ((w - rw) - (l - rl)))) }", Hessian),
    ("Ppo(p, old, advantage) { param e = 0.2; require 0 < e && e < 1; let ratio = exp(p - old);
        -min(ratio * advantage, clamp(ratio, 1 - e, 1 + e) * advantage) }", Missing),
    ("ClippedValue(v, old, y) { param e = 0.2; require e > 0; max((v - y).powi(2), (old + clamp(v - old, -e, e) - y).powi(2)) }", Hessian),
    ("Reweighted(p, y) { claim smooth, convex, nonnegative; let r = p - y; detach(if abs(r) > 1 { 1 / abs(r) } else { 2 }) * r * r }", Hessian),
];

#[test]
fn correct_losses_get_no_error_and_no_warning() {
    each(LOSSES, |(text, _)| {
        let problems = analysis(text).problems;
        (!problems.is_empty()).then(|| format!("{text}\n    {problems:?}"))
    });
}

#[test]
fn the_hessian_serves_boosters_only_where_it_is_positive() {
    each(LOSSES, |(text, expected)| {
        let found = analysis(text).curvature;
        (found != *expected).then(|| format!("{}: {found:?}", &text[..16]))
    });
    let declared = "L(p, y) { curvature 1; abs(p - y) }";
    assert_eq!(analysis(declared).curvature, Curvature::Declared);
}
