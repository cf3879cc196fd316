//! The corpus of seeded defects.

use crate::corpus::{Batch, Specimen, correct, defects};
use loss_verify::{Quantity, Severity, Stream};
use std::collections::BTreeSet;

#[test]
fn right_code_passes() {
    for specimen in correct() {
        let register = specimen.audit(0);
        assert!(register.passed(), "{}: {register}", specimen.name);
    }
}

#[test]
fn every_defect_is_caught_and_named_once_in_a_stream() {
    let specimens = defects();
    let losses: BTreeSet<_> =
        specimens.iter().map(|specimen| specimen.loss.declaration().name).collect();
    assert!(specimens.len() >= 60 && losses.len() >= 10);
    for specimen in specimens {
        let register = specimen.audit(0);
        assert!(specimen.is_named_by(&register), "{}: {register}", specimen.name);
        for stream in Stream::ALL {
            let findings =
                register.findings_in(stream).filter(|finding| finding.severity > Severity::Minor);
            assert!(findings.count() <= specimen.causes.len(), "{}: {register}", specimen.name);
        }
    }
}

fn seeded(name: &str) -> Specimen {
    defects().into_iter().find(|specimen| specimen.name == name).unwrap()
}

#[test]
fn the_corpus_reproduces_the_figures_of_the_bug_reports() {
    let huber = seeded("Huber: derivatives negated");
    for (pred, gradient, hessian) in [(1.0, 1.5, -1.0), (8.0, -2.0, 0.0)] {
        let batch =
            Batch { arguments: &[vec![pred], vec![2.5]], weights: &[1.0], parameters: &[2.0] };
        assert_eq!(huber.evaluate(Quantity::Gradient, batch), [gradient]);
        assert_eq!(huber.evaluate(Quantity::Hessian, batch), [hessian]);
    }

    let batch =
        Batch { arguments: &[vec![1.0, 0.0, -1.0], vec![0.0]], weights: &[1.0], parameters: &[] };
    assert_eq!(
        seeded("CrossEntropy: Hessian left at zero").evaluate(Quantity::Hessian, batch),
        [0.0; 3]
    );

    let unweighted = seeded("HalfSquared: derivatives unweighted");
    let arguments = &[vec![1.0, 3.0, 4.0], vec![0.0, 1.0, 1.0]];
    let batch = Batch { arguments, weights: &[1.0, 2.0, 5.0], parameters: &[] };
    assert_eq!(unweighted.evaluate(Quantity::Gradient, batch), [1.0, 2.0, 3.0]);
    assert_eq!(unweighted.evaluate(Quantity::Hessian, batch), [1.0; 3]);

    let n = 1 << 21;
    let batch =
        Batch { arguments: &[vec![0.3; n], vec![0.0; n]], weights: &vec![1.0; n], parameters: &[] };
    let drifting = seeded("Squared in f32: summed left to right");
    assert_eq!(drifting.evaluate(Quantity::Value, batch), [0.09239570796489716]);
}

#[test]
fn a_softmax_over_the_wrong_axis_is_called_that() {
    let register = seeded("CrossEntropy: softmax across the batch").audit(0);
    assert!(
        register.findings()[0].summary.contains("softmax probably runs across the samples"),
        "{register}"
    );
}

#[test]
fn a_wrong_piece_is_named_with_the_smallest_input() {
    let register = seeded("Huber: discontinuous").audit(0);
    let finding = &register.findings()[0];
    assert!(finding.summary.contains("where `abs(r) <= delta` is false"), "{finding}");
    let inputs: Vec<&[f64]> = finding.inputs.iter().map(|column| &column.values[..]).collect();
    assert_eq!(inputs, [[2.0], [0.0], [1.0]]);
    assert_eq!((&finding.observed[..], &finding.expected[..]), (&[1.0][..], &[1.5][..]));
}
