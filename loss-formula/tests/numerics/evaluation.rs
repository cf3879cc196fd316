use crate::formula;
use loss_formula::{Function, Jet};

fn at(body: &str, p: f64, y: f64) -> Jet {
    let loss = formula(&format!("L(p, y) {{ {body} }}"));
    loss.evaluate_along(&[], &vec![vec![p], vec![y]], &vec![vec![1.0], vec![0.0]]).loss()
}

#[test]
fn every_function_has_the_derivatives_that_differences_show() {
    for &function in Function::ALL.iter().filter(|&&function| function != Function::Detach) {
        let name = function.name();
        let body = match (function, function.takes_rows(), function.arity()) {
            (Function::Powi, ..) => "powi(p[0] * p[1], 3)".to_owned(),
            (_, true, 1) if function.reduces() => format!("p[0] * {name}(p * p)"),
            (_, true, 1) => format!("{name}(p * p)[1]"),
            (_, true, _) => format!("{name}(p, p * p)"),
            (_, _, 1) => format!("p[0] * {name}(p[0] / p[1])"),
            (_, _, 2) => format!("{name}(p[0] * p[0], p[1] * p[1])"),
            _ => format!("{name}(p[0] * p[0], 0, p[1])"),
        };
        let loss = formula(&format!("L(p: [_]) {{ {body} }}"));
        let point = |t: f64| vec![vec![0.7 + t, 1.3 - 0.5 * t]];
        let jet = loss.evaluate_along(&[], &point(0.0), &vec![vec![1.0, -0.5]]).loss();
        let step = 1e-4;
        let [low, high] = [-step, step].map(|t| loss.evaluate(&[], &point(t)).loss().value);
        assert!((jet.first - (high - low) / (2.0 * step)).abs() < 1e-6, "{body}: {jet:?}");
        assert!(
            (jet.second - (high - 2.0 * jet.value + low) / (step * step)).abs() < 1e-5,
            "{body}: {jet:?}"
        );
    }
}

#[test]
fn a_zero_factor_of_data_cancels_an_infinity_but_not_an_undefined_value() {
    assert_eq!(at("p + y * ln(y)", 2.0, 0.0).value, 2.0);
    assert_eq!(at("(1 - y) * p * ln(1 - y)", 2.0, 1.0).value, 0.0);
    assert_eq!(at("y * (ln(y) - p)", f64::NEG_INFINITY, 0.0).value, 0.0);
    assert!(at("y * ln(p)", -1.0, 0.0).value.is_nan());
    assert!(at("p * ln(y)", 0.0, 0.0).value.is_nan());
    let entropy = formula("L(z: [_]) { -sum(softmax(z) * log_softmax(z)) }");
    let masked = entropy.evaluate(&[], &vec![vec![1.0, f64::NEG_INFINITY, 1.0]]).loss();
    assert!((masked.value - std::f64::consts::LN_2).abs() < 1e-15);
}

#[test]
fn nan_passes_through_choices_but_not_out_of_a_branch_not_taken() {
    for body in
        ["max(ln(p), y)", "min(y, ln(p))", "clamp(y, ln(p), 9)", "if ln(p) > y { p } else { y }"]
    {
        assert!(at(body, -1.0, 0.0).value.is_nan(), "{body}");
    }
    let jet = at("if p > 0 && ln(p) > y { sqrt(p) } else { p * p }", -3.0, 0.0);
    assert_eq!((jet.value, jet.first, jet.second), (9.0, -6.0, 2.0));
}

#[test]
fn the_error_bound_covers_cancellation() {
    // exp(p) - 1 has the value of exp_m1(p), which has no cancellation.
    for p in [1e-12, 1e-7, 0.3] {
        let jet = at("exp(p) - 1 + y", p, 0.0);
        let bound = jet.error * f64::EPSILON / 2.0;
        assert!((jet.value - p.exp_m1()).abs() <= 2.0 * bound && bound < 3e-16, "{jet:?}");
    }
}

#[test]
fn a_sample_is_valid_only_inside_its_domain() {
    let loss =
        formula("L(z: [_], k: usize) { param t = 1.0; require t > 0; require z < 9; z[k] * t }");
    let evaluate = |z: f64, k: f64| loss.evaluate(&[1.0], &vec![vec![0.0, z], vec![k]]);
    assert!(evaluate(1.0, 1.0).is_valid());
    assert!(!evaluate(1.0, 2.0).is_valid() && !evaluate(f64::NAN, 0.0).is_valid());
    assert_eq!(evaluate(9.0, 0.0).broken(), Some(1));
    assert_eq!([1.0, 0.0].map(|t| loss.broken_by(&[t])), [None, Some(0)]);
}
