//! Samples that code must refuse, may refuse, and must not refuse.

use loss_verify::reference::Outcome::{
    self, Finite, Inconclusive, Indeterminate, Infinite, Overflow, Undefined,
};
use loss_verify::reference::Quantity::{Gradient, Hessian, Value};
use loss_verify::reference::{Precision, Rule, Verdict};

use crate::{accepted, at};

const INFINITY: f64 = f64::INFINITY;

fn outcome(body: &str, p: f64, y: f64) -> Outcome {
    at(&format!("(p, y) {{ {body} }}"), &[&[p], &[y]], Precision::Single, |_, exact| {
        exact.outcome()
    })
}

#[test]
fn a_bad_sample_is_undefined() {
    assert_eq!(outcome("if p > 0 { p } else { y }", 1.0, f64::NAN), Undefined);
    assert_eq!(outcome("require y > 0; p * y", 1.0, 0.0), Undefined);
    assert_eq!(outcome("param a = 1e-60; require a > 0; a * p * y", 1.0, 1.0), Undefined);
    for body in [
        "ln(p) + y",
        "max(sqrt(p), y)",
        "if ln(p) > 0 { p } else { y }",
        "powf(p, 0.5) + y",
        "y * ln(p)",
    ] {
        assert_eq!(outcome(body, -1.0, 0.0), Undefined, "{body}");
    }
    for label in [-1.0, 0.5, 2.0] {
        let point: [&[f64]; 2] = [&[1.0, 2.0], &[label]];
        assert_eq!(
            at("(z: [_], i: usize) { z[i] }", &point, Precision::Double, |_, exact| exact
                .outcome()),
            Undefined
        );
    }
}

#[test]
fn code_must_not_give_a_number_for_what_is_none() {
    for p in [-1.0, 0.0] {
        let verdicts = at("(p) { ln(p) }", &[&[p]], Precision::Double, |_, exact| {
            [f64::NAN, 0.0].map(|observed| exact.judge(Value, observed, Rule::Default))
        });
        assert!(matches!(verdicts, [Verdict::Pass, Verdict::Fail(_)]), "{verdicts:?}");
    }
    assert_eq!(accepted("(p) { sqrt(p) }", &[&[0.0]], Gradient(0), &[0.0, INFINITY]), [INFINITY]);
}

#[test]
fn an_untaken_branch_has_no_effect() {
    assert_eq!(outcome("if p > 0 && ln(p) > y { ln(p) } else { p }", -1.0, 0.0), Finite);
}

#[test]
fn a_zero_of_the_data_cancels_an_infinity() {
    assert_eq!(outcome("y * ln(y) + p", 1.0, 0.0), Finite);
    assert_eq!(outcome("2 * (1 - y) * p * ln(1 - y)", 1.0, 1.0), Finite);
    assert_eq!(outcome("y * (ln(y) - p)", -INFINITY, 0.0), Finite);
    assert_eq!(outcome("p * ln(p) + y", 0.0, 0.0), Indeterminate);
}

#[test]
fn indeterminate_forms_are_not_checked() {
    assert_eq!(outcome("p / y", 0.0, 0.0), Indeterminate);
    assert_eq!(outcome("p - y", INFINITY, INFINITY), Indeterminate);
    assert_eq!(outcome("p / y", 1.0, 0.0), Infinite);
}

#[test]
fn the_edge_of_a_domain_within_rounding_is_not_checked_but_saturation_is() {
    assert_eq!(outcome("ln(p - 0.1) + y", 0.1, 0.0), Indeterminate);
    assert_eq!(outcome("require p > 0.1; p + y", 0.1, 0.0), Indeterminate);
    for p in [20.0, 760.0, 1e9] {
        assert_eq!(outcome("ln(1 - sigmoid(p)) + y", p, 0.0), Finite);
    }
}

#[test]
fn a_masked_logit_adds_no_term_unless_it_has_mass() {
    let logits: &[f64] = &[0.0, -INFINITY, 0.0];
    let cross_entropy = "(z: [_], y: [_]) { -sum(y * log_softmax(z)) }";
    let figures = [-0.5, 0.0, 0.25, 0.5, std::f64::consts::LN_2];
    let point = [logits, &[1.0, 0.0, 0.0]];
    let found = [Value, Gradient(0), Gradient(1), Hessian(1), Hessian(2)]
        .map(|x| accepted(cross_entropy, &point, x, &figures));
    assert_eq!(found, [[figures[4]], [-0.5], [0.0], [0.0], [0.25]]);
    assert_eq!(
        at(cross_entropy, &[logits, &[0.0, 1.0, 0.0]], Precision::Double, |_, exact| exact
            .outcome()),
        Infinite
    );

    for probability in ["softmax(z)", "exp(log_softmax(z))"] {
        let entropy = format!("(z: [_]) {{ -dot({probability}, log_softmax(z)) }}");
        assert_eq!(
            [Value, Gradient(1)].map(|x| accepted(&entropy, &[logits], x, &figures)),
            [[figures[4]], [0.0]]
        );
    }
}

#[test]
fn overflow_is_skipped_however_large() {
    assert_eq!(outcome("exp(p) + y", 80.0, 0.0), Finite);
    for p in [95.0, 1e9, 1e30] {
        assert_eq!(outcome("exp(p) + y", p, 0.0), Overflow);
        assert_eq!(outcome("exp(exp(p)) + y", p, 0.0), Overflow);
    }
    assert_eq!(outcome("exp(-exp(p)) + y", 1e9, 0.0), Finite);
}

#[test]
fn what_the_highest_precision_leaves_open_is_inconclusive() {
    assert_eq!(outcome("ln((exp(p) + y) - exp(p))", 1e6, 1.0), Inconclusive);
}
