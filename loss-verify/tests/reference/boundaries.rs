//! What is right on a boundary between pieces, and within rounding of one.

use loss_verify::reference::Quantity::{Gradient, Hessian, Value};
use loss_verify::reference::{Precision, Rule, Verdict};

use crate::{accepted, at};

const SLOPES: [f64; 9] = [-3.0, -2.0, -1.0, -0.5, 0.0, 0.5, 1.0, 2.0, 3.0];

/// The gradients that are accepted at 0.
#[track_caller]
fn slopes(body: &str) -> Vec<f64> {
    accepted(&format!("(p) {{ {body} }}"), &[&[0.0]], Gradient(0), &SLOPES)
}

#[test]
fn the_value_is_the_selected_pieces() {
    assert_eq!(accepted("(p) { if p < 0 { p } else { p + 1 } }", &[&[0.0]], Value, &SLOPES), [1.0]);
    assert_eq!(
        accepted("(p) { if p <= 0 { p } else { p + 1 } }", &[&[0.0]], Value, &SLOPES),
        [0.0]
    );
    assert_eq!(accepted("(p) { signum(p) + p }", &[&[0.0]], Value, &SLOPES), [0.0]);
}

#[test]
fn all_conditions_move_to_one_side_together() {
    assert_eq!(slopes("max(p, 0) + ln_1p(exp(-abs(p)))"), [0.5]);
    assert_eq!(slopes("signum(p) * abs(p)"), [1.0]);
}

#[test]
fn a_single_point_takes_its_neighbours_slope() {
    assert_eq!(slopes("if p == 0 { 0 } else { 2 * p }"), [2.0]);
}

#[test]
fn a_kink_has_the_slope_of_the_side_that_falls_faster() {
    assert_eq!(slopes("abs(p)"), [0.0]);
    assert_eq!(slopes("max(p, 0)"), [0.0]);
    assert_eq!(slopes("max(p, 2 * p)"), [1.0]);
    assert_eq!(slopes("max(-p, -2 * p)"), [-1.0]);
    assert_eq!(slopes("min(2 * p, -p)"), [2.0]);
    assert_eq!(slopes("min(p, -3 * p)"), [-3.0]);
    assert_eq!(slopes("-abs(p)"), [-1.0]);
}

#[test]
fn a_jump_has_the_selected_pieces_slope() {
    assert_eq!(slopes("if p < 0 { p } else { 2 * p + 1 }"), [2.0]);
    assert_eq!(slopes("if p <= 0 { p } else { 2 * p + 1 }"), [1.0]);
}

#[test]
fn the_edge_of_the_domain_has_the_inside_slope() {
    assert_eq!(slopes("require p >= 0; abs(p)"), [1.0]);
    assert_eq!(slopes("require p <= 0; abs(p)"), [-1.0]);
}

#[test]
fn a_condition_on_data_is_no_boundary() {
    assert_eq!(
        accepted("(p, y) { if y >= 0 { p } else { -p } }", &[&[0.0], &[0.0]], Gradient(0), &SLOPES),
        [1.0]
    );
}

#[test]
fn the_hessian_is_either_sides() {
    let huber = "(p) { if abs(p) <= 1 { p * p / 2 } else { abs(p) - 0.5 } }";
    assert_eq!(accepted(huber, &[&[1.0]], Hessian(0), &SLOPES), [0.0, 1.0]);
    assert_eq!(accepted(huber, &[&[1.0f64.next_down()]], Hessian(0), &SLOPES), [1.0]);
    at(huber, &[&[1.0]], Precision::Double, |_, exact| {
        assert!(exact.is_near_boundary() && !exact.grazes_boundary());
        assert_eq!(exact.figure(Gradient(0), Rule::Default).map(|figure| figure.value), Some(1.0));
        assert_eq!(exact.figure(Hessian(0), Rule::Default), None);
    });
}

#[test]
fn within_rounding_of_a_boundary_either_piece_is_right() {
    let declaration = "(p) { abs(3 * p - 1) }";
    assert_eq!(accepted(declaration, &[&[1.0 / 3.0]], Gradient(0), &SLOPES), [-3.0, 0.0, 3.0]);
    assert_eq!(accepted(declaration, &[&[1.0 / 3.0 + 1e-14]], Gradient(0), &SLOPES), [3.0]);
}

#[test]
fn a_grazed_boundary_reports_a_selected_piece_that_misses_the_true_slope() {
    let body = "if p * p > 0 { p } else { 0 }";
    assert_eq!(slopes(body), [1.0]);
    assert!(at(&format!("(p) {{ {body} }}"), &[&[0.0]], Precision::Double, |_, exact| exact
        .grazes_boundary()));
}

#[test]
fn a_norm_has_gradient_zero_at_zero() {
    assert_eq!(slopes("sqrt(p * p)"), [0.0]);
    for body in ["norm(z)", "sqrt(sum(z * z))"] {
        let verdicts = at(
            &format!("(z: [_]) {{ claim convex; {body} }}"),
            &[&[0.0, 0.0]],
            Precision::Double,
            |_, exact| {
                [[0.0, 0.0], [f64::NAN, 0.0], [1.0, 1.0]]
                    .map(|gradient| exact.judge_gradient(&gradient, Rule::Default).unwrap().1)
            },
        );
        assert!(
            matches!(verdicts, [Verdict::Pass, Verdict::Fail(_), Verdict::Fail(_)]),
            "{verdicts:?}"
        );
    }
}

#[test]
fn a_kink_in_several_predictions_needs_a_true_subgradient() {
    at(
        "(z: [_]) { claim convex; row_max(z) }",
        &[&[2.0, 2.0, 1.0]],
        Precision::Double,
        |_, exact| {
            let verdict =
                |gradient: [f64; 3]| exact.judge_gradient(&gradient, Rule::Default).unwrap().1;
            for right in [[0.5, 0.5, 0.0], [1.0, 0.0, 0.0], [0.25, 0.75, 0.0]] {
                assert_eq!(verdict(right), Verdict::Pass, "{right:?}");
            }
            for wrong in [[1.0, 1.0, 0.0], [0.0, 0.0, 0.0], [0.5, 0.25, 0.25], [1.5, -0.5, 0.0]] {
                assert!(matches!(verdict(wrong), Verdict::Fail(_)), "{wrong:?}");
            }
        },
    );
}
