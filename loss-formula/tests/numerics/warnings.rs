use crate::{each_gives, none_gives};

#[test]
fn an_unguarded_domain_is_a_warning_that_names_the_guard() {
    #[rustfmt::skip]
    each_gives(false, &[
        ("L(p, y) { p - y * ln(p) }", "add `require p > 0;`"),
        ("L(p, y) { (p - sqrt(y)).powi(2) }", "add `require y >= 0;`"),
        ("L(p, y) { abs(p - y) / y }", "the divisor, `y`, is 0 at"),
        ("L(p, y) { require y >= 0; abs(p - y) / y }", "add `require y != 0;`"),
        ("L(p, y) { abs(p - y) / abs(y) }", "the divisor"),
        ("L(p, y) { param s = 1.0; ((p - y) / s).powi(2) }", "`s`, is 0"),
        ("L(p, y) { param rho = 1.5; require rho >= 1; (p - y) / (1 - rho) }", "rho = 1"),
        ("L(p, y) { param s = 1.0; ln(s) + p * y }", "`require s > 0;`"),
        ("L(p, y) { require y >= 0; (p - ln(y)).powi(2) }", "is 0 at"),
        ("L(p, y) { ln(abs(p - y)) }", "is 0 at"),
        ("L(p, y) { (p - y).powf(1.5) }", "the base of the power"),
        ("L(p, y) { (p - y).powi(-2) }", "the base of the power"),
        ("L(p, y) { ln_1p(p) * y }", "`require p > -1;`"),
        ("L(p, y) { p * ln_gamma(y) }", "`ln_gamma`"),
        ("L(p, y) { ln(1e6 - p) * y }", "`ln`"),
        ("L(p, y) { require p > 0; -y * ln(p) - (1 - y) * ln(1 - p) }", "`1 - p`"),
        ("L(p, y) { if p > -1 { sqrt(p) * (p + 1) } else { 0 * y } }", "`sqrt`"),
        ("L(p: [_], y: [_]) { -sum(y * ln(p)) }", "`require p > 0;`"),
    ]);
}

#[test]
fn any_guard_silences_the_domain_warning() {
    #[rustfmt::skip]
    none_gives(false, &[
        "L(p, y) { allow domain; p - y * ln(p) }",
        "L(p, y) { require p > 0; p - y * ln(p) }",
        "L(p, y) { require p > y; ln(p - y) }",
        "L(p, y) { require y * y > 1; p / y }",
        "L(p, y) { require -1 < y && y < 1; p / sqrt(1 - y * y) }",
        "L(p, y) { require y > 0; p / ln(1 + y) }",
        "L(p, y) { let r = p - y; if r > 1 { 2 * sqrt(r) - 1.5 } else { r * r / 2 } }",
        "L(p, y) { if y == 0 { p } else { p / y } }",
        "L(p, y) { abs(p - y) / max(abs(y), 1e-8) }",
        "L(p, y) { param eps = 1e-8; abs(p - y) / (abs(y) + eps) }",
        "L(p, y) { y / exp(p) + y / sigmoid(p) + y / (1 - tanh(p)) + ln(1 - normal_cdf(p)) + ln(softplus(p)) }",
        "L(p, y) { (p - y).powf(2.0) }",
        "L(p: [_], y: [_]) { let c = dot(p, y) / (norm(p) * norm(y)); sqrt(1 - c * c) }",
    ]);
}

#[test]
fn a_clamp_that_hides_the_gradient_of_a_large_loss_is_a_warning() {
    #[rustfmt::skip]
    each_gives(false, &[
        ("L(p, y) { param eps = 1e-7; require 0 < eps && eps < 0.5; let s = clamp(sigmoid(p), eps, 1 - eps);
            -y * ln(s) - (1 - y) * ln(1 - s) }", "stays at 16.11"),
        ("L(p, y) { param eps = 1e-15; let s = clamp(sigmoid(p), eps, 1 - eps); -y * ln(s) - (1 - y) * ln(1 - s) }", "`clamp` hides"),
        ("L(z: [_], k: usize) { -ln(max(softmax(z)[k], 1e-12)) }", "`max` hides"),
        ("L(p, y) { min((p - y).powi(2), 100) }", "`min` hides"),
        ("L(p, y) { (clamp(p, -10, 10) - y).powi(2) }", "add `allow clamp;`"),
    ]);
    #[rustfmt::skip]
    none_gives(false, &[
        "L(p, y) { allow clamp; min((p - y).powi(2), 100) }",
        "L(p, y) { max(abs(p - y), 0.1) }",
        "L(p, y) { (p - clamp(y, -1, 1)).powi(2) }",
        "L(p, y) { let r = p - y; let c = clamp(r, -1, 1); c * (r - c / 2) }",
    ]);
}
