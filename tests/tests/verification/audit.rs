//! The forms of `Audit`.

use crate::corpus::losses::{
    Absolute, CrossEntropy, GaussianNll, Huber, Squared, huber_terms, softmax_terms,
};
use loss_core::Reduction;
use loss_verify::{Audit, Cause, Disposition, Register, Severity, Stream, Verdict};

/// `Σ w·h / Σ w` with no guard, as in a first draft.
fn draft_value(pred: &[f64], target: &[f64], weights: &[f64]) -> f64 {
    let term = |i: usize| weights[i] * huber_terms(pred[i], target[i], &[1.0])[0];
    (0..pred.len()).map(term).sum::<f64>() / weights.iter().sum::<f64>()
}

fn draft_gradient(pred: &[f64], target: &[f64], weights: &[f64]) -> Vec<f64> {
    let total: f64 = weights.iter().sum();
    (0..pred.len()).map(|i| weights[i] * (pred[i] - target[i]).clamp(-1.0, 1.0) / total).collect()
}

fn has_weight(weights: &[f64]) -> bool {
    weights.iter().any(|&weight| weight > 0.0)
}

fn guarded() -> Audit<'static> {
    Audit::of(&Huber::default())
        .value(
            |pred, target, weights| {
                if has_weight(weights) { draft_value(pred, target, weights) } else { 0.0 }
            },
        )
        .gradient(|pred, target, weights| {
            if has_weight(weights) {
                draft_gradient(pred, target, weights)
            } else {
                vec![0.0; pred.len()]
            }
        })
}

fn causes(register: &Register) -> Vec<(Stream, Cause)> {
    let findings = register.findings().iter().filter(|finding| finding.severity > Severity::Minor);
    findings.map(|finding| (finding.stream, finding.cause)).collect()
}

#[test]
fn ordinary_right_code_passes() {
    let register = guarded().run();
    assert!(register.passed() && register.is_complete(), "{register}");
}

#[test]
fn any_slope_between_the_sides_is_right_at_a_kink() {
    let passes = |at_kink: f64| {
        let slope = move |r: f64| if r == 0.0 { at_kink } else { r.signum() };
        Audit::of(&Absolute)
            .unweighted()
            .reduction(Reduction::Sum)
            .value(|pred, target, _| pred.iter().zip(target).map(|(p, y)| (p - y).abs()).sum())
            .gradient(move |pred, target, _| {
                pred.iter().zip(target).map(|(p, y)| slope(p - y)).collect()
            })
            .input(&[1e9, -1e9], &[1e9, -1e9], &[1.0, 1.0])
            .run()
            .passed()
    };
    assert_eq!([-1.0, 0.0, 0.3, 1.0, 1.01].map(passes), [true, true, true, true, false]);
}

#[test]
fn an_unguarded_mean_fails_the_edge_stream_only() {
    let mut register =
        Audit::of(&Huber::default()).value(draft_value).gradient(draft_gradient).run();
    assert_eq!(
        Stream::ALL.map(|stream| register.verdict_of(stream)),
        [Verdict::Pass, Verdict::Pass, Verdict::Fail]
    );
    assert_eq!(
        causes(&register),
        [(Stream::Edge, Cause::NanAtZeroWeight), (Stream::Edge, Cause::NanOnEmptyBatch)]
    );
    assert!(!register.is_complete());
    for finding in register.findings().to_vec() {
        register.dispose(&finding.id, Disposition::code_change("return 0")).unwrap();
    }
    assert!(register.is_complete() && !register.passed());
}

#[test]
fn a_gradient_over_n_reports_its_scale_error() {
    let over_n = |pred: &[f64], target: &[f64], weights: &[f64]| {
        (0..pred.len())
            .map(|i| weights[i] * (pred[i] - target[i]).clamp(-1.0, 1.0) / pred.len() as f64)
            .collect()
    };
    let register = guarded().gradient(over_n).run();
    assert_eq!(register.verdict_of(Stream::Analytical), Verdict::Pass);
    let findings: Vec<_> = register.findings_in(Stream::Gradient).collect();
    let [finding] = findings[..] else { panic!("{register}") };
    assert_eq!(finding.cause, Cause::DividedByN);
    assert!(
        finding.summary.contains("[1.0, 2.0, 0.5] that is a scale error of 3.5/3"),
        "{finding}"
    );
    assert_eq!((&finding.inputs[2].values[..], finding.factor), (&[1.0, 2.0][..], Some(1.5)));
}

#[test]
fn an_error_is_a_finding_unless_it_is_declared() {
    let refusing = || {
        let check = |weights: &[f64]| if has_weight(weights) { Ok(()) } else { Err("no weight") };
        Audit::of(&Huber::default())
            .try_value(move |pred, target, weights| {
                check(weights).map(|()| draft_value(pred, target, weights))
            })
            .try_gradient(move |pred, target, weights| {
                check(weights).map(|()| draft_gradient(pred, target, weights))
            })
    };
    for partly in [refusing(), refusing().refuses_zero_weight(), refusing().refuses_empty_batch()] {
        assert_eq!(causes(&partly.run()), [(Stream::Edge, Cause::UnexpectedError)]);
    }
    assert!(refusing().refuses_zero_weight().refuses_empty_batch().run().passed());
}

#[test]
fn declaring_an_error_does_not_excuse_nan() {
    let audit = Audit::of(&Huber::default()).value(draft_value).gradient(draft_gradient);
    assert_eq!(causes(&audit.refuses_zero_weight().refuses_empty_batch().run()).len(), 2);
}

#[test]
fn a_panic_is_a_finding_with_its_message() {
    let register = guarded().value(|_, _, _| panic!("not written yet")).run();
    assert!(register.findings().iter().any(
        |finding| finding.cause == Cause::Panic && finding.summary.contains("not written yet")
    ));
    assert!(!register.passed());
}

#[test]
fn a_missing_value_or_gradient_is_inconclusive() {
    let register = Audit::of(&Huber::default()).value(|_, _, _| 0.0).run();
    assert_eq!(register.verdict_of(Stream::Gradient), Verdict::Inconclusive);
    let register = Audit::of(&Huber::default()).gradient(draft_gradient).run();
    assert_eq!(register.verdict_of(Stream::Analytical), Verdict::Inconclusive);
    assert_eq!(Audit::of(&Huber::default()).run().verdict(), Verdict::Inconclusive);
}

#[test]
fn an_added_input_finds_what_no_probe_would() {
    let trap = |pred: &[f64], target: &[f64], weights: &[f64]| match has_weight(weights) {
        true => {
            let moved = pred.iter().map(|&p| if p == 123.456 { -2.0 * p } else { p });
            draft_value(&moved.collect::<Vec<_>>(), target, weights)
        }
        false => 0.0,
    };
    assert!(guarded().value(trap).run().passed());
    let register =
        guarded().value(trap).input(&[0.3, 123.456, 1.0], &[0.0; 3], &[1.0, 2.0, 0.5]).run();
    assert_eq!(register.verdict_of(Stream::Analytical), Verdict::Fail);
    assert_eq!(register.findings()[0].inputs[0].values, [123.456]);
}

#[test]
fn a_bad_added_input_is_inconclusive_and_says_why() {
    let bad: [(&[f64], &[f64], &str); 3] = [
        (&[1.0, 2.0], &[1.0], "pred has 2 numbers where 1 weights call for 1"),
        (&[1.0], &[-1.0], "the weight -1"),
        (&[f64::NAN], &[1.0], "no finite value at pred = NaN"),
    ];
    for (pred, weights, reason) in bad {
        let register = guarded().input(pred, &[0.0], weights).run();
        assert_eq!(register.verdict(), Verdict::Inconclusive);
        assert!(register.to_string().contains(reason), "{register}");
    }
}

#[test]
fn unweighted_f32_code_is_held_to_its_own_precision() {
    let audit = |factor: f32| {
        Audit::of(&Squared)
            .unweighted()
            .value_f32(|pred, target, _| {
                let sum: f64 =
                    pred.iter().zip(target).map(|(p, y)| f64::from((p - y) * (p - y))).sum();
                (sum / pred.len().max(1) as f64) as f32
            })
            .gradient_f32(move |pred, target, _| {
                pred.iter().zip(target).map(|(p, y)| factor * (p - y) / pred.len() as f32).collect()
            })
            .run()
    };
    assert!(audit(2.0).passed());
    assert_eq!(audit(2.001).findings()[0].cause, Cause::ConstantFactor);
}

#[test]
fn rows_go_through_the_slice_form() {
    let terms = |logits: &[f64], labels: &[f64], weights: &[f64], order: usize| -> Vec<f64> {
        let (k, total) = (
            logits.len() / labels.len().max(1),
            weights.iter().sum::<f64>().max(f64::MIN_POSITIVE),
        );
        let row = |i: usize| {
            softmax_terms(&[&logits[i * k..][..k], &labels[i..=i]].concat(), 1.0, 0.0)[order]
                .clone()
        };
        (0..labels.len())
            .flat_map(|i| row(i).into_iter().map(move |term| term * (weights[i] / total)))
            .collect()
    };
    let register = Audit::of(&CrossEntropy)
        .value(|logits, labels, weights| terms(logits, labels, weights, 0).iter().sum())
        .gradient(|logits, labels, weights| terms(logits, labels, weights, 1))
        .input(&[2.0, 0.0, 1.0, 0.0, 3.0, 1.0], &[0.0, 2.0], &[1.0, 1.0])
        .run();
    assert!(register.passed(), "{register}");
}

#[test]
fn the_slice_form_refuses_several_predictions() {
    let register = Audit::of(&GaussianNll).value(|_, _, _| 0.0).run();
    assert_eq!(register.verdict(), Verdict::Inconclusive);
    assert!(register.to_string().contains("use `value_of`"), "{register}");
}

#[test]
fn a_seed_fixes_the_bytes_and_leaves_the_ids() {
    let run = |seed| {
        Audit::of(&Huber::default()).value(draft_value).gradient(draft_gradient).seed(seed).run()
    };
    let ids = |register: &Register| {
        register.findings().iter().map(|finding| finding.id.clone()).collect::<Vec<_>>()
    };
    assert_eq!(run(7).to_json(), run(7).to_json());
    assert_ne!(run(7).to_json(), run(8).to_json());
    assert_eq!(ids(&run(7)), ids(&run(8)));
}
