//! The tolerances, and the subexpression at fault.

use approx::assert_relative_eq;
use loss_verify::reference::Quantity::{Gradient, Value};
use loss_verify::reference::{Precision, Rule, Verdict};

use crate::{accepted, at};

/// The tolerance of the value in `f32`, in units of `32u`.
fn tolerance(body: &str, p: f64, y: f64, rule: Rule) -> f64 {
    at(&format!("(p, y) {{ {body} }}"), &[&[p], &[y]], Precision::Single, |_, exact| {
        let figure = exact.figure(Value, rule).unwrap();
        let verdict =
            |share: f64| exact.judge(Value, figure.value + share * figure.tolerance, rule);
        assert_eq!([-0.99, 0.99].map(verdict), [Verdict::Pass; 2]);
        assert!(matches!([-1.01, 1.01].map(verdict), [Verdict::Fail(_), Verdict::Fail(_)]));
        figure.tolerance * f64::from(1 << 19)
    })
}

#[test]
fn tolerances_are_those_of_the_rules() {
    // f = 4, S = 5·4 + 3·4, E = 2·2 + 2·2 + 4.
    assert_relative_eq!(
        tolerance("(p - y) * (p - y)", 5.0, 3.0, Rule::Default),
        48.0,
        epsilon = 1e-6
    );
    assert_relative_eq!(
        tolerance("(p - y) * (p - y)", 5.0, 3.0, Rule::Accurate),
        36.0,
        epsilon = 1e-6
    );
    // f = 2, S = 3·0.5 + 1·1.5, E = (4 + 2·2)/2 + 2.
    assert_relative_eq!(
        tolerance("(p + y) / (p - y)", 3.0, 1.0, Rule::Default),
        2.0 + 3.0 + 6.0,
        epsilon = 1e-6
    );
}

#[test]
fn a_label_of_one_is_exact_under_claim_accurate() {
    assert_relative_eq!(
        tolerance("(p - y) * (p - y)", 3.0, 1.0, Rule::Accurate),
        16.0,
        epsilon = 1e-6
    );
}

#[test]
fn a_gradient_that_is_off_by_a_hundred_thousandth_fails() {
    at("(p, y) { exp(p) - y * p }", &[&[2.0], &[3.0]], Precision::Double, |_, exact| {
        let gradient = 2.0f64.exp() - 3.0;
        assert_eq!(exact.judge(Gradient(0), gradient, Rule::Default), Verdict::Pass);
        assert!(matches!(
            exact.judge(Gradient(0), gradient * 1.00001, Rule::Default),
            Verdict::Fail(_)
        ));
    });
}

#[test]
fn a_power_of_a_rounded_zero_may_be_a_power_of_the_rounding() {
    for body in ["powi(1 - p / y, 2)", "(1 - p / y) * (1 - p / y)"] {
        let by_reciprocal = (1.0 - 49.0 * 49.0f64.recip()).powi(2);
        let found = accepted(
            &format!("(p, y) {{ {body} }}"),
            &[&[49.0], &[49.0]],
            Value,
            &[by_reciprocal, 1e-28],
        );
        assert!(by_reciprocal > 0.0 && found == [by_reciprocal], "{found:?}");
    }
}

#[test]
fn each_rule_has_its_range() {
    let verdicts = |p: f64| {
        at("(p) { p * p * p }", &[&[p]], Precision::Single, |_, exact| {
            [Rule::Default, Rule::Accurate].map(|rule| exact.judge(Value, 0.0, rule))
        })
    };
    assert!(matches!(verdicts(1e6), [Verdict::Fail(_), Verdict::Fail(_)]));
    assert!(matches!(verdicts(1e7), [Verdict::Skipped, Verdict::Fail(_)]));
    assert_eq!(verdicts(1e12), [Verdict::Skipped; 2]);
    let large_input = at("(p) { p }", &[&[2e9]], Precision::Double, |_, exact| {
        exact.judge(Value, 0.0, Rule::Default)
    });
    assert_eq!(large_input, Verdict::Skipped);
}

#[test]
fn the_culprit_is_where_digits_cancel_or_a_step_overflows() {
    let blame = |body: &str, p: f64| {
        at(&format!("(p) {{ {body} }}"), &[&[p]], Precision::Single, |formula, exact| {
            (exact.culprit(Value).map(|node| formula.text(node)), exact.breaks_down(Value))
        })
    };
    assert_eq!(blame("3 * (exp(p) - 1) * p", 1e-4), (Some("exp(p) - 1".into()), false));
    assert_eq!(blame("2 * ln(1 - sigmoid(p))", 41.0), (Some("1 - sigmoid(p)".into()), true));
    assert_eq!(blame("2 * ln(cosh(p))", 95.0), (Some("cosh(p)".into()), true));
    assert_eq!(blame("2 * ln(exp(p))", -200.0), (Some("exp(p)".into()), true));
    assert_eq!(blame("2 * exp(p) + 1", 0.3), (None, false));
}
