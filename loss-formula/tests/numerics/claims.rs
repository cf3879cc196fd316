use crate::textbook::LOSSES;
use crate::{each, each_gives, formula};
use loss_formula::{Formula, Point, Precision, Sampler, Verdict, check_claim};

#[test]
fn false_claims_are_refuted_with_a_counterexample() {
    #[rustfmt::skip]
    each_gives(true, &[
        ("L(p, y) { claim smooth; abs(p - y) }", "the gradient jumps from -1 to 1 where `p - y = 0`, at p = 0, y = 0"),
        ("L(p, y) { claim smooth; sqrt(abs(p - y)) }", "the gradient"),
        ("L(p: [_], y: [_]) { claim smooth; sqrt(sum((p - y) * (p - y))) }", "the gradient jumps"),
        ("L(p, y) { param d = 1.0; require d > 0; claim smooth; let r = abs(p - y); if r < d { r * r / 2 } else { r - d + d * d / 2 } }", "smooth"),
        ("L(p, y) { claim smooth; let r = p - y; r * r + 1e-7 * abs(r - 1) }", "smooth"),
        ("L(p, y) { claim smooth; allow jump; signum(p - y) }", "the loss jumps"),
        ("L(p, y) { claim convex; ln(1 + (p - y).powi(2)) }", "the mean of its values"),
        ("L(p, y) { claim convex; ln(1 + ((p - y) / 1000).powi(2)) }", "convex"),
        ("L(p, y) { claim convex; let r = p - y; r * r - 0.001 * abs(r - 5) }", "convex"),
        ("L(p, y) { param q = 2.0; require q > 0; claim convex; abs(p - y).powf(q) }", "convex"),
        ("L((a, b), y) { claim convex; (a * b - y).powi(2) }", "convex"),
        ("L((m, s), y) { claim convex; s + (y - m).powi(2) * exp(-s) }", "convex"),
        ("L(p: [_]) { require p > 0 && sum(p) == 1; claim convex; -sum(p * ln(p)) }", "convex"),
        ("L(p, y) { require y >= 0; claim nonnegative; exp(p) - y * p }", "the loss is -"),
        ("L(p, y) { claim nonnegative; (p - y - 0.37).powi(2) - 1e-9 }", "the loss is -1e-9"),
        ("L(p, y) { param w = 1.0; claim nonnegative; w * (p - y).powi(2) }", "`require` a range for `w`"),
        ("L(p, y) { claim nonnegative; softplus(p) - y * p }", "nonnegative"),
        ("L(p, y) { claim estimates(mean); abs(p - y) }", "has the lower loss"),
        ("L(p, y) { claim estimates(quantile(0.5)); (p - y).powi(2) }", "has the lower loss"),
        ("L(p, y) { require y >= 0; claim estimates(mean); exp(p) - y * p }", "has the lower loss"),
        ("L(p, y) { require y > 0; claim estimates(mean, exp(p)); (p - ln(y)).powi(2) }", "has the lower loss"),
        ("L(p, y) { param w = 1.0; require w > 0; claim estimates(mean); (if p < y { w } else { 1 }) * (p - y).powi(2) }", "w = "),
        ("L(z: [_], k: usize) { claim estimates(mean, softmax(z)); logsumexp(2 * z) - 2 * z[k] }", "has the lower loss"),
        ("L(p: [_], y, t: [_]) { require 0 < t && t < 1; claim estimates(quantile(t)); let r = p - y; sum(max(t * r, (t - 1) * r)) }", "has the lower loss"),
        ("L(z: [_], y: [_]) { require y >= 0 && sum(y) == 1; claim estimates(mean, softmax(z)); -dot(y, log_softmax(2 * z)) }", "has the lower loss"),
    ]);
}

#[test]
fn a_pinball_loss_with_its_sides_swapped_is_exposed() {
    for tau in [0.5, 0.75, 0.1, 0.51] {
        let text = format!(
            "L(p, y) {{ param tau = {tau}; require 0 < tau && tau < 1; claim estimates(quantile(tau));
                if y > p {{ (1 - tau) * (y - p) }} else {{ tau * (p - y) }} }}"
        );
        each_gives(true, &[(&text, "`estimates(quantile(tau))` is false")]);
    }
}

/// The loss and its gradient by another formula, standing in for code under test.
fn subject(formula: &Formula) -> impl FnMut(&[f64], &Point) -> Option<(f64, Vec<f64>)> {
    |parameters, point| {
        let mut gradient = Vec::new();
        for input in 0..formula.prediction_inputs().len() {
            for element in 0..point[input].len() {
                let mut direction: Point = point.iter().map(|row| vec![0.0; row.len()]).collect();
                direction[input][element] = 1.0;
                gradient.push(formula.evaluate_along(parameters, point, &direction).loss().first);
            }
        }
        Some((formula.evaluate(parameters, point).loss().value, gradient))
    }
}

fn verdict(declared: &Formula, claim: usize, code: &Formula, seed: u64) -> Verdict {
    let sets = Sampler::new(declared, Precision::Double, seed).parameter_sets(4);
    check_claim(declared, claim, &sets, seed, &mut subject(code))
}

#[test]
fn the_thorough_check_judges_the_code_and_not_the_declaration() {
    let declared = formula(
        "L(p, y) { claim smooth, convex, nonnegative, estimates(mean); let r = p - y; if r > 0 { r * r } else { r * r + 0 } }",
    );
    let faults = ["r * r + 1e-6 * abs(r)", "ln(1 + r * r)", "r * r - 1e-9", "(r - 0.01).powi(2)"];
    for (claim, fault) in faults.into_iter().enumerate() {
        let code = formula(&format!("L(p, y) {{ let r = p - y; {fault} }}"));
        assert!(matches!(verdict(&declared, claim, &code, 1), Verdict::Refuted(_)), "{fault}");
        assert!(
            matches!(verdict(&declared, claim, &declared, 1), Verdict::Holds { .. }),
            "{fault}"
        );
    }
}

#[test]
fn an_estimate_beside_other_predictions_is_judged_at_the_joint_minimum() {
    let gaussian = "L((m, s), y) { claim estimates(mean); s + (y - m).powi(2) * exp(-s) }";
    let laplace = "L((m, s), y) { claim estimates(mean); s + abs(y - m) * exp(-s) }";
    let [gaussian, laplace] = [gaussian, laplace].map(formula);
    assert!(matches!(verdict(&gaussian, 0, &gaussian, 0), Verdict::Holds { .. }));
    assert!(matches!(verdict(&laplace, 0, &laplace, 0), Verdict::Refuted(_)));
}

#[test]
fn a_link_of_several_predictions_is_decided() {
    let gamma = formula(
        "L((k, r), y) { require k > 0 && r > 0 && y > 0; claim estimates(mean, k / r);
            ln_gamma(k) - k * ln(r) - (k - 1) * ln(y) + r * y }",
    );
    for seed in 0..4 {
        assert!(matches!(verdict(&gamma, 0, &gamma, seed), Verdict::Holds { .. }), "seed {seed}");
    }
}

#[test]
fn true_claims_survive_the_thorough_check() {
    let some: Vec<_> = LOSSES.iter().step_by(6).collect();
    each(&some, |(text, _)| {
        let loss = formula(text);
        (0..loss.claims.len()).find_map(|claim| match verdict(&loss, claim, &loss, 7) {
            Verdict::Holds { .. } => None,
            other => Some(format!("{}, {}: {other:?}", loss.name, loss.claims[claim].text)),
        })
    });
}
