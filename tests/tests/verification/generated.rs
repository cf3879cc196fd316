//! The generated tests raise no false alarm on awkward losses, and `verify` reports what is wrong.

use loss_core::{Loss, loss};
use loss_verify::{Cause, Severity, Stream, verify};

loss! {
    Huber(pred, target) {
        param delta = 1.0;
        require delta > 0;
        claim smooth, convex, nonnegative, accurate;
        case pred = [1, 2], target = [0, 0], weights = [1, 1] => value = 1.0;
        case pred = [0.3, -1.4, 2.2], target = [0, 0, 0], weights = [1, 2, 0.5] => gradient = [0.0857143, -0.571429, 0.142857];
        let r = pred - target;
        if abs(r) <= delta { 0.5 * r * r } else { delta * (abs(r) - 0.5 * delta) }
    }

    NoData(x) { abs(x) + x.powi(4) }

    ZeroOne(pred, label: bool) {
        allow jump;
        if (pred > 0 && label) || (pred <= 0 && !label) { 0 } else { 1 + 0.1 * abs(pred) }
    }

    Narrow(pred, target) {
        require pred > 0.999 && pred < 1.001;
        require target == 0 || target == 1 || target == 7;
        (pred - target).powi(2)
    }

    OnSimplex(p: [_], q: [_]) {
        require p > 0 && q >= 0;
        require abs(sum(p) - 1) < 1e-4;
        -sum(q * ln(p))
    }

    Reweighted(pred, target) {
        let r = pred - target;
        r * r / (1 + detach(r * r))
    }

    Laplace((mean, log_scale), target) { log_scale + abs(target - mean) * exp(-log_scale) }

    Censored(pred, time, observed: bool) {
        require time > 0;
        let z = ln(time) - pred;
        if observed { exp(z) - z } else { exp(z) }
    }

    MultiHinge(scores: [_], label: usize) { sum(max(0, 1 + scores - scores[label])) - 1 }

    Chebyshev([x, y], [a, b]) { max(abs(x - a), abs(y - b)) }

    #[no_tests]
    Miscounted(pred, target) {
        case pred = [1, 2], target = [0, 0], weights = [1, 1] => value = 0.75;
        let r = pred - target;
        if abs(r) <= 1 { 0.5 * r * r } else { abs(r) - 0.5 }
    }

    #[no_tests]
    Cancelling(pred, target) { 2 * (pred - target) - 2 * sin(pred - target) + (pred - target).powi(4) }

    #[no_tests]
    Boastful(pred) {
        claim accurate;
        pred - sin(pred)
    }
}

#[test]
fn verify_passes_right_losses_behind_the_trait() {
    let losses: [&dyn Loss; 3] = [&Huber::new(2.5).unwrap(), &Reweighted, &Laplace];
    for loss in losses {
        let register = verify(loss);
        assert!(register.passed() && register.is_complete(), "{register}");
    }
}

#[test]
fn huber_has_no_finding_and_is_probed_on_its_boundary_at_several_deltas() {
    let register = verify(&Huber::default());
    assert_eq!(register.findings(), []);
    assert!(register.run().parameter_sets.len() >= 3);
    let on_boundary = |check: &&loss_verify::Coverage| check.check == "boundary of abs(r) <= delta";
    assert!(
        register.coverage().iter().find(on_boundary).is_some_and(|check| check.passed > 0),
        "{register:#}"
    );
}

#[test]
#[should_panic(
    expected = "The case expects 0.75 in the value, but the formula, evaluated in high precision, gives 1."
)]
fn a_wrong_case_fails_with_both_numbers() {
    loss_verify::tests::case(&Miscounted, 0);
}

#[test]
fn a_wrong_case_is_blamed_on_the_case_alone() {
    let register = verify(&Miscounted);
    let [finding] = register.findings() else { panic!("{register}") };
    assert_eq!((finding.stream, finding.cause), (Stream::Analytical, Cause::WrongCase));
    assert!(!register.passed());
}

#[test]
fn lost_digits_are_minor_and_name_the_subexpression() {
    let register = verify(&Cancelling);
    assert!(register.passed(), "{register}");
    let is_named = |finding: &loss_verify::Finding| {
        finding.severity == Severity::Minor && finding.subject.contains("sin(")
    };
    assert!(register.findings().iter().any(is_named), "{register}");
}

#[test]
#[should_panic(expected = "`pred - sin(pred)`")]
fn lost_digits_break_a_claim_of_accuracy() {
    loss_verify::tests::claim(&Boastful, 0);
}
