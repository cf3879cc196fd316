//! Bad numbers give NaN, and every other fault gives an error.

use crate::everywhere;
use crate::results::{Censored, Scaled, squares};
use crate::rig::{Case, Path, Rig, Type, array, variable};
use loss_catalog::{CrossEntropy, Huber, SoftCrossEntropy, SquaredError};
use loss_core::Reduction;

const NAN: f64 = f64::NAN;

everywhere! {
    a_bad_sample_spoils_the_batch_and_check_names_it
    a_bad_weight_spoils_the_batch_and_check_names_it
    an_overflow_spoils_the_batch
    per_sample_only_the_bad_samples_are_nan
    faults_of_shape_are_errors
    faults_of_settings_are_errors
    a_total_of_zero_never_gives_a_plausible_number
    tracked_data_are_refused
}

#[track_caller]
fn assert_spoiled<H: Rig>(path: Path, case: &Case, words: &[&str]) {
    let outcome = case.run::<H>(path);
    let gradients: Vec<_> = case.predictions.iter().map(|it| vec![NAN; it.numbers.len()]).collect();
    outcome.assert(&[NAN], &gradients.iter().map(Vec::as_slice).collect::<Vec<_>>());
    let message = H::check(case, path).unwrap_err();
    assert!(words.iter().all(|word| message.contains(word)), "{message}");
}

#[track_caller]
fn assert_refused<H: Rig>(path: Path, case: &Case, words: &[&str]) {
    let message = H::run(case, path).unwrap_err();
    assert!(words.iter().all(|word| message.contains(word)), "{message}");
}

fn a_bad_sample_spoils_the_batch_and_check_names_it<H: Rig>(path: Path) {
    assert_eq!(H::check(&squares(), path), Ok(()));
    let spoils = |case: Case, cause| assert_spoiled::<H>(path, &case, &["sample 1", cause]);
    let (pred, logits) = (variable(&[1.0, 2.0]), variable(&[0.0; 4]).shaped(&[2, 2]));

    let predictions = [variable(&[1.0, NAN]), variable(&[1.0]).shared()];
    spoils(Case::new(Scaled, &predictions, &[array(&[0.0, 0.0])]), "`pred` is NaN");
    let censored = |time, flag| {
        let data = [array(&[1.0, time]), array(&[1.0, flag])];
        Case::new(Censored, std::slice::from_ref(&pred), &data)
    };
    spoils(censored(NAN, 0.0), "`time` is NaN");
    spoils(censored(1.0, 2.0), "0 or 1");
    spoils(censored(f64::INFINITY, 1.0), "infinite");

    let logits = [logits];
    for (label, element) in [(2.0, Type::Integer), (-100.0, Type::Integer), (0.5, Type::F64)] {
        spoils(Case::new(CrossEntropy, &logits, &[array(&[0.0, label]).of(element)]), "`label`");
    }
    let target = array(&[0.5, 0.5, 1.5, -0.5]).shaped(&[2, 2]);
    spoils(Case::new(SoftCrossEntropy, &logits, &[target]), "target >= 0");

    let diverged = Case::new(SquaredError, &[variable(&[NAN; 2])], &[array(&[0.0; 2])]);
    assert_spoiled::<H>(path, &diverged, &["sample 0"]);
}

fn a_bad_weight_spoils_the_batch_and_check_names_it<H: Rig>(path: Path) {
    for weight in [-1.0, NAN, f64::INFINITY] {
        for reduction in [Reduction::Mean, Reduction::Sum] {
            let case = squares().weights(array(&[1.0, 0.0, weight])).reduction(reduction);
            assert_spoiled::<H>(path, &case, &["sample 2", "weight"]);
        }
    }
}

fn an_overflow_spoils_the_batch<H: Rig>(path: Path) {
    let sum = |case: Case| case.reduction(Reduction::Sum);
    let of_values = Case::new(SquaredError, &[variable(&[1e154; 2])], &[array(&[0.0; 2])]);
    assert_spoiled::<H>(path, &sum(of_values), &["overflows"]);

    let predictions = [variable(&[1e154; 2]), variable(&[1e-10]).shared()];
    let of_shared_slopes = Case::new(Scaled, &predictions, &[array(&[0.0; 2])]);
    assert_spoiled::<H>(path, &sum(of_shared_slopes), &["overflows"]);

    let of_a_slope = Case::new(SquaredError, &[variable(&[0.75, 0.0])], &[array(&[0.0; 2])]);
    assert_spoiled::<H>(path, &sum(of_a_slope).weights(array(&[1.5e308, 1.0])), &["overflows"]);
}

fn per_sample_only_the_bad_samples_are_nan<H: Rig>(path: Path) {
    let case = Case::new(SquaredError, &[variable(&[1.0, NAN, 3.0, NAN])], &[array(&[0.0; 4])]);
    let case = case.weights(array(&[1.0, 1.0, -1.0, 0.0])).per_sample();
    case.run::<H>(path).assert(&[1.0, NAN, NAN, 0.0], &[&[2.0, NAN, NAN, 0.0]]);
}

fn faults_of_shape_are_errors<H: Rig>(path: Path) {
    let refuses = |case: Case, words: &[&str]| {
        assert_refused::<H>(path, &case, words);
        assert_refused::<H>(path, &case.per_sample(), words);
    };
    let (pred, target) = ([variable(&[1.0, NAN])], [array(&[0.0, 0.0])]);
    let column = array(&[0.0, 0.0]).shaped(&[2, 1]);
    refuses(Case::new(SquaredError, &pred, &[column]), &["`pred`", "`target`", "shapes differ"]);
    refuses(squares().weights(array(&[1.0])), &["`weights`", "shapes differ"]);
    refuses(Case::new(SquaredError, &pred, &[array(&[0.0, 0.0]).shared()]), &["one number"]);
    refuses(Case::new(SquaredError, &pred, &[]), &["[target] as data, but got 0"]);
    refuses(Case::new(Scaled, &pred, &target), &["[pred, scale] as predictions, but got 1"]);
    let whole = [array(&[1.0, 2.0]).of(Type::Integer)];
    refuses(Case::new(SquaredError, &whole, &target), &["`pred` must hold floats"]);
}

fn faults_of_settings_are_errors<H: Rig>(path: Path) {
    let (pred, target) = ([variable(&[NAN]).of(Type::F32)], [array(&[0.0])]);
    let zero_in_single = Case::new(Huber::new(1e-60).unwrap(), &pred, &target);
    assert_refused::<H>(path, &zero_in_single, &["delta > 0"]);

    for total in [-1.0, NAN, f64::INFINITY] {
        let case = squares().weights(array(&[NAN; 3])).reduction(Reduction::SumOver(total));
        assert_refused::<H>(path, &case, &["SumOver"]);
    }
}

fn a_total_of_zero_never_gives_a_plausible_number<H: Rig>(path: Path) {
    let case = squares().weights(array(&[0.0, 1.0, 0.0])).reduction(Reduction::SumOver(0.0));
    match path {
        Path::Kernel => assert_refused::<H>(path, &case, &["SumOver"]),
        // Only the device knows whether a sample has weight.
        Path::Operations => assert_spoiled::<H>(path, &case, &["SumOver"]),
    }
}

fn tracked_data_are_refused<H: Rig>(path: Path) {
    let case = Case::new(SquaredError, &[variable(&[1.0])], &[variable(&[0.0])]);
    assert_refused::<H>(path, &case, &["`target` is tracked"]);
    assert_refused::<H>(path, &squares().weights(variable(&[1.0; 3])), &["`weights` is tracked"]);
}
