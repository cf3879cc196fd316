//! The generated tests can fail: each catches the fault that it is there for.

use super::objections;
use crate::code::{Code, QUANTITIES};
use crate::examination::{Examination, SEED, examine};
use crate::reference::Precision;
use crate::{Call, Quantity};

loss_core::loss! {
    #[no_tests]
    Huber(pred, target) {
        param delta = 1.0;
        require delta > 0;
        case pred = [1, 2], target = [0, 0], weights = [1, 1] => value = 1.0;
        let r = pred - target;
        if abs(r) <= delta { 0.5 * r * r } else { delta * (abs(r) - 0.5 * delta) }
    }
}

/// Takes the quantity, the call and one number of the right answer.
type Fault = fn(Quantity, &Call<'_>, f64) -> f64;

/// The report of a check that passes on generated code, once a fault is put into the forms chosen.
fn report(check: fn(&Examination<'_>), is_chosen: fn(&Code<'_>) -> bool, fault: Fault) -> String {
    let huber = Huber::default();
    let mut codes = Code::generated(&huber);
    assert_eq!(objections(&examine(&huber, "intact", &codes, SEED, check)), None);
    for code in codes.iter_mut().filter(|code| is_chosen(code)) {
        for (quantity, slot) in QUANTITIES.into_iter().zip(&mut code.functions) {
            let right = slot.take().unwrap();
            *slot = Some(Box::new(move |call: &Call<'_>| {
                Ok(right(call)?.into_iter().map(|x| fault(quantity, call, x)).collect())
            }));
        }
    }
    objections(&examine(&huber, "faulty", &codes, SEED, check)).expect("the check misses the fault")
}

#[track_caller]
fn assert_reports(report: &str, cause: &str) {
    for part in [cause, "observed", "expected"] {
        assert!(report.contains(part), "no {part:?} in:\n{report}");
    }
}

fn residual(call: &Call<'_>) -> f64 {
    call.argument("pred")[0] - call.argument("target")[0]
}

#[test]
fn single_sample_catches_a_division_by_n() {
    let over_n: Fault = |_, call, x| x * call.weights().iter().sum::<f64>() / call.len() as f64;
    assert_reports(&report(|e| e.single_sample(), |_| true, over_n), "divided by N");
}

#[test]
fn finite_differences_catch_a_flipped_sign() {
    let flipped: Fault = |quantity, _, x| if quantity == Quantity::Gradient { -x } else { x };
    assert_reports(&report(|e| e.finite_differences(), |_| true, flipped), "sign flipped");
}

#[test]
fn zero_weight_catches_nan() {
    let nan: Fault =
        |_, call, x| if call.weights().iter().all(|&w| w == 0.0) { f64::NAN } else { x };
    assert_reports(&report(|e| e.zero_weight(), |_| true, nan), "NaN at zero weight");
}

#[test]
fn empty_batch_catches_nan() {
    let nan: Fault = |_, call, x| if call.is_empty() { f64::NAN } else { x };
    assert_reports(&report(|e| e.empty_batch(), |_| true, nan), "NaN on an empty batch");
}

#[test]
fn boundary_catches_a_fault_in_one_sample_f32_calls_at_another_delta() {
    let twice: Fault = |_, call, x| {
        let delta = call.parameter("delta");
        if delta != 1.0 && residual(call).abs() == delta { 2.0 * x } else { x }
    };
    let one_form =
        |code: &Code<'_>| code.terms.precision == Precision::Single && !code.terms.takes_batches;
    assert_reports(&report(|e| e.boundaries(), one_form, twice), "boundary counted twice");
}

#[test]
fn large_residual_catches_an_overflow() {
    let overflow: Fault = |_, call, x| if residual(call).abs() > 1e5 { f64::INFINITY } else { x };
    assert_reports(&report(|e| e.large_residuals(), |_| true, overflow), "overflow");
}

#[test]
fn reference_catches_a_factor_of_one_part_in_a_hundred_thousand() {
    let report = report(|e| e.ordinary_inputs(), |_| true, |_, _, x| 1.00001 * x);
    assert_reports(&report, "1.00001 times");
}

#[test]
fn a_right_case_blames_the_code() {
    let report = report(|e| e.case(0), |_| true, |_, _, x| 0.75 * x);
    assert_reports(&report, "constant factor");
    assert!(!report.contains("case is at fault"), "{report}");
}

#[test]
fn a_check_that_judges_nothing_fails() {
    let huber = Huber::default();
    assert!(
        objections(&examine(&huber, "intact", &Code::generated(&huber), SEED, |_| {})).is_some()
    );
}
