use crate::{analysis, each, each_gives, formula, none_gives};
use loss_formula::{Op, Place, analyse};

#[test]
fn boundaries_are_classed() {
    #[rustfmt::skip]
    let table: &[(&str, &[&str])] = &[
        ("L(p, y) { param d = 1.0; require d > 0; let r = p - y; if abs(r) <= d { r * r / 2 } else { d * (abs(r) - d / 2) } }", &["`abs(r) = d`: smooth"]),
        ("L(p, y) { abs(p - y) }", &["`p - y = 0`: kink"]),
        ("L(p, y) { max(p, 0) - p * y + ln_1p(exp(-abs(p))) }", &["`p = 0`: smooth"]),
        ("L(p, y) { allow jump; if p > y { 1 } else { 0 } }", &["`p = y`: jump"]),
        ("L(p, y) { let r = p - y; signum(r) * r }", &["`r = 0`: kink"]),
        ("L(p, y) { let r = p - y; abs(r).powf(1.01) }", &["`r = 0`: smooth"]),
        ("L(p, y) { let r = p - y; abs(r) + max(p, 0).powi(2) }", &["`r = 0`: kink", "`p = 0`: smooth"]),
        ("L(p, y) { let r = p - y; if r == 0 { 1 } else { sin(r) / r } }", &["`r = 0`: smooth"]),
        ("L(p, y) { allow clamp; (clamp(p, -1, 1) - y).powi(2) }", &["`p = -1`: kink", "`p = 1`: kink"]),
        ("L(p: [_], y: [_]) { let r = p - y; norm(r) }", &["`norm(r) = 0`: kink"]),
        ("L(p: [_]) { row_max(p) }", &["`a tie in row_max(p)`: kink"]),
        ("L(p, y) { if y > 0 { (p - y).powi(2) } else { p * p + 1 } }", &[]),
    ];
    each(table, |(text, expected)| {
        let found: Vec<_> = analysis(text).boundaries.iter().map(ToString::to_string).collect();
        (found != *expected).then(|| format!("{text}\n    {found:?}"))
    });
}

#[test]
fn a_jump_is_an_error_at_its_condition_with_both_values() {
    let huber = formula(
        "L(p, y) { param d = 2.0; require d > 0; let r = p - y; if abs(r) <= d { r * r } else { 2 * d * (abs(r) - d) } }",
    );
    let problems = analyse(&huber).problems;
    assert_eq!(problems.len(), 1);
    assert_eq!(
        problems[0].message,
        "the loss jumps from 4 to 0 where `abs(r) = d`, at p = 2, y = 0, d = 2: make the pieces meet, or add `allow jump;`"
    );
    let Place::Node(id) = problems[0].place else { panic!("{problems:?}") };
    assert!(matches!(huber.node(id).op, Op::Compare(..)));
}

#[test]
fn jumps_are_found_wherever_they_hide() {
    #[rustfmt::skip]
    each_gives(true, &[
        // Only away from the default.
        ("L(p, y) { param d = 1.0; require d > 0; let r = abs(p - y); if r <= d { r * r / 2 } else { r - d / 2 } }", "jumps"),
        ("L(p, y) { param a = 1.0; param b = 1.0; require a > 0 && b > 0; if p > y { a + p - y } else { b } }", "jumps"),
        ("L(p, y) { param k = 1.0; require k > 0; if p > y { p - y + max(k - 500, 0) } else { 0 } }", "jumps"),
        ("L(p, y) { param k = 1.0; if k == 7 && p > y { 1 } else { (p - y).powi(2) } }", "jumps"),
        // Small.
        ("L(p, y) { let r = abs(p - y); if r <= 1 { r * r / 2 } else { r - 0.5 + 1e-11 } }", "0.50000000001"),
        ("L(p, y) { let r = abs(p - y); 1e-30 * if r <= 1 { r * r } else { r + 1 } }", "2e-30"),
        // Far away, narrow, or one point.
        ("L(p, y) { let r = p - y; if r > 1e6 { 0 } else { r * r } }", "r = 1"),
        ("L(p) { if abs(p - 1234.5) < 1e-6 { 0 } else { p * p } }", "jumps"),
        ("L(p) { if (p - 77).powi(2) < 1e-10 { 0 } else { p * p } }", "jumps"),
        ("L(p) { if abs(p - 1000) < 1 { p - 999 } else { 0 } }", "from 2 to 0"),
        ("L(p, y) { if p == y { 1 } else { (p - y).powi(2) } }", "but 0 beside that point"),
        ("L(p, y) { let r = p - y; if r == 0 { 1 } else { (1 - cos(r)) / (r * r) } }", "but 0.5 beside"),
        ("L(p) { require p >= 0; if p == 0 { 5 } else { p } }", "it is 5 at p = 0"),
        ("L(p) { if sigmoid(p) < 1e-12 { 0 } else { softplus(-p) } }", "jumps"),
        // On one side, or for some data.
        ("L(p, y) { let r = p - y; if abs(r) < 1 { r } else { 1 } }", "from 1 to -1"),
        ("L(p, y, seen: bool) { if seen && y > 100 && p > y { 1 } else { (p - y).powi(2) } }", "`p = y`"),
        ("L(p, y) { require y > 1e6 && y < 1e6 + 1 && p > 0; if p > y { 1 } else { 0 } }", "jumps"),
        ("L(p, y) { require 0 < p && p < 1; if p > y + 50 { 1 } else { p } }", "jumps"),
        // By other means than `if` on a slope.
        ("L(p, y) { signum(p - y) + p * p }", "jumps"),
        ("L(p, y) { allow domain; (p - y) / abs(p - y) + p * p }", "jumps"),
        ("L(p, y) { require y != 0; (p - y).powi(2) * if signum(p) == signum(y) { 1 } else { 2 } }", "jumps"),
        ("L(p, y) { if max(p - y, 0) > 0 { 1 + p } else { p } }", "jumps"),
        ("L(p, y) { let r = p - y; (if r < 0 { 2 } else { 1 }) * (r * r + 1) }", "from 2 to 1"),
        // In rows and in several predictions.
        ("L(p: [_], y: [_]) { let r = abs(p - y); sum(if r < 1 { r * r } else { r + 1 }) }", "jumps"),
        ("L(p: [_], y: [_]) { let d = norm(p - y); if d < 0.01 { 0 } else { d } }", "jumps"),
        ("L(z: [_], k: usize) { if z[k] >= row_max(z) { 0 } else { logsumexp(z) - z[k] } }", "jumps"),
        ("L(p: [_]) { require p >= 0 && abs(sum(p) - 1) < 1e-6; sum(if p > 0.4 { 1 } else { p }) }", "`p = 0.4`"),
        ("L((m, s), y) { (m - y).powi(2) + if s > 3 { 0 } else { s } }", "`s = 3`"),
    ]);
}

#[test]
fn only_certain_evidence_of_a_jump_rejects() {
    #[rustfmt::skip]
    none_gives(true, &[
        // Poles and steep pieces.
        "L(p, y) { let r = p - y; if r > 0 { 1 / r } else { -1 / r } }",
        "L(p) { require p >= 0; if p > 0 { -ln(p) } else { 100 } }",
        "L(p, y) { let r = p - y; signum(r) * abs(r).powf(0.01) }",
        "L(p, y) { let r = p - y; if r > 0 { sqrt(r) } else { 0 } }",
        "L(p, y) { let r = p - y; if r > 0 { 1e18 * r } else { 0 } }",
        "L(p, y) { let r = p - y; if r > 0 { tanh(1e20 * r) } else { 0 } }",
        "L(p, y) { let r = p - y; if r < 0 { 0 } else if r < 1e-20 { r * 1e20 } else { 1 } }",
        "L(p, y) { clamp((p - y) * 1e20, -1, 1) }",
        "L(p, y) { let r = abs(p - y); if r == 0 { 0 } else { r * ln(r) } }",
        "L(p) { require p < 0.5; if p > 0 { -1 / ln(p) } else { 0 } }",
        // Rounding and overflow.
        "L(p, y) { let r = abs(p - y); if r < 0.1 { r * r } else { 0.2 * r - 0.01 } }",
        "L(p, y) { let r = abs(p - y); if r < 1 { (r + 1e9) - 1e9 } else { r } }",
        "L(p) { if p > 40 { p } else { ln(1 + exp(p)) } }",
        "L(p) { if p > 800 { p } else { ln(1 + exp(p)) } }",
        "L(p) { if p > 36.5 { p } else { -ln(1 - sigmoid(p)) } }",
        "L(p, y) { let r = p - y; if abs(r) < 1e-4 { 0.5 - r * r / 24 } else { (1 - cos(r)) / (r * r) } }",
        // Steps that cancel each other, also where they are spelled differently.
        "L(p, y) { (if p > y { 1 } else { 0 }) + (if p - y <= 0 { 1 } else { 0 }) + p * p }",
        "L(p, y) { (if p - y > 0.3 { 1 } else { 0 }) - (if 10 * p + 100 > 10 * y + 103 { 1 } else { 0 }) + p * p }",
        "L(p) { (if p > 0 { 1 } else { 0 }) - (if sigmoid(p) > 0.5 { 1 } else { 0 }) + p * p }",
        // Not in the prediction, or not in the domain.
        "L(p, y) { if y > 0 { p * p + 1 } else { p * p } }",
        "L(p, y) { detach(signum(p - y)) * p }",
        "L(p, y) { if detach(p) > y { p } else { 1 - p } }",
        "L(p) { require p > 0; if p > -1 { p } else { 7 } }",
        "L(p) { require p != 0; if p > 0 { p } else { -p } }",
    ]);
}

#[test]
fn defaults_domains_and_predictions_must_be_usable() {
    #[rustfmt::skip]
    each_gives(true, &[
        ("L(p) { param d = 0.0; require d > 0; d * p }", "the default `d = 0` breaks `require d > 0`"),
        ("L(p) { param a = 2.0; param b = 1.0; require a < b; a * b * p }", "the defaults `a = 2` and `b = 1` break"),
        ("L(p, y) { require y > 1; require y < 0; p * y }", "`require y < 0` together with `require y > 1`"),
        ("L(p, y) { require y > 0 && y <= 0; p * y }", "empty"),
        ("L(p, y) { require y == 1 && y == -1; p * y }", "empty"),
        ("L(p, y) { require abs(y) < 0; p * y }", "empty"),
        ("L(p, y) { require y * y < -1; p * y }", "empty"),
        ("L(p, y) { require y == 0 || y == 1; require y > 2; p * y }", "empty"),
        ("L(p, a, b) { require a < b && b < p && p < a; p * a }", "empty"),
        ("L(p, a, b) { require a > 1 && b > 1 && a + b < 1; p * a }", "empty"),
        ("L(p, a: bool) { require a && !a; p }", "empty"),
        ("L(p, y) { param top = 0.0; require y > 0 && y < top; p * y }", "at the default parameters"),
        ("L(p, y) { (p - p).powi(2) + y }", "`p` cancels"),
        ("L(p, y) { let r = p - y; abs(r - p) }", "`p` cancels"),
        ("L(p: [_]) { sum(softmax(p)) }", "`p` cancels"),
    ]);
    #[rustfmt::skip]
    none_gives(true, &[
        "L(p, y) { require sin(1e9 * y) > 0.999999999 && cos(y * y) < -0.999999999; p * y }",
        "L(p: [_], y: [_]) { require y > 0.5 && sum(y) < 1; dot(p, y) }",
        "L(p, y) { param k = 0.0; k * p * y }",
        "L(p, y) { max(abs(p - y) - 1e15, 0) }",
        "L(p, y) { if y == 123.456 { p } else { 0 } }",
        "L(p, y) { (p - y) * 1e-120 * 1e-120 * 1e-120 }",
        "L(p, y) { tanh(1e9 * (p - y)) }",
        "L(p, y) { 1e-200 * (p - y).powi(2) }",
    ]);
}

#[test]
fn a_long_chain_is_analysed_the_same_way_each_time() {
    let steps: String =
        (0..200).map(|i| format!("let x{} = abs(x{i}) * 0.5 - 0.25 * x{i};", i + 1)).collect();
    let text =
        format!("L(p, y) {{ let x0 = p - y; {steps} if p > 3 {{ x200 + 1 }} else {{ x200 }} }}");
    let found = analysis(&text);
    assert!(found.problems[0].message.contains("`p = 3`"), "{:?}", found.problems);
    assert_eq!(found, analysis(&text));
}
