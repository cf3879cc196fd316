//! Parameters, shapes and samples that are refused, and odd ones that are not.

use super::*;
use loss_core::ndarray::{Array2, Array3, arr0, array};
use loss_core::{InstructionSet, Reduction, Shared};

loss! {
    #[no_tests]
    Root(pred, target) {
        require target >= 0;
        if pred > 0 { (sqrt(pred) - target).powi(2) } else { target * target - pred }
    }

    #[no_tests]
    Entropy(pred, target) {
        allow domain;
        target * ln(target) - target * pred
    }

    #[no_tests]
    Hinge(pred, target) {
        max(0, 1 - pred * target)
    }

    #[no_tests]
    SoftCrossEntropy(logits: [_], target: [_]) {
        -sum(target * log_softmax(logits))
    }
}

const NAN: f64 = f64::NAN;
const INFINITY: f64 = f64::INFINITY;

#[test]
fn a_bad_parameter_quotes_its_requirement() {
    refused(Huber::new(-1.0), ErrorKind::Parameter, &["delta > 0", "-1.0"]);
    refused(Huber::default().with_delta(NAN), ErrorKind::Parameter, &["`delta` is NaN"]);
}

#[test]
fn an_f32_call_checks_the_parameters_after_rounding() {
    let huber = Huber::new(1e-60).unwrap();
    assert_eq!(huber.batch(&[1.0_f64], &[0]).value(), Ok(1e-60));
    refused(huber.batch(&[1.0_f32], &[0]).value(), ErrorKind::Parameter, &["delta > 0", "f32"]);
    assert!(huber.value(1.0_f32, 0).is_nan());
}

#[test]
fn shapes_that_differ_are_both_named() {
    let (huber, three) = (Huber::default(), [1.0, 2.0, 4.0]);
    let shape = ErrorKind::Shape;
    refused(huber.batch(&three, &[1, 2]).value(), shape, &["`pred`", "[3]", "`target`", "[2]"]);
    refused(huber.batch(&array![[1.0], [2.0], [4.0]], &three).value(), shape, &["[3, 1]", "[3]"]);
    refused(huber.batch(&three, &[1]).value(), shape, &["[3]", "[1]"]);
    refused(huber.batch(&three, &arr0(1)).value(), shape, &["[3]", "[]"]);
    refused(huber.batch(&three, &three).weights(&[1]).value(), shape, &["`weights`", "[1]", "[3]"]);
    refused(huber.batch(&three, Shared(&three)).value(), shape, &["shared", "one number"]);
    refused(huber.batch(&three, &three).backward(&[1, 1]), shape, &["`upstream`", "[2]"]);
    refused(Gaussian.batch((&three, &[0.0]), &three).value(), shape, &["`mean`", "`log_var`"]);
}

#[test]
fn rows_must_fit_each_other_and_their_labels() {
    let (logits, shape) = (Array3::<f64>::zeros((2, 3, 4)), ErrorKind::Shape);
    let labels = Array2::<u8>::zeros((3, 2));
    refused(CrossEntropy.batch(&logits, &labels).value(), shape, &["[2, 3, 4]", "[3, 2]"]);
    refused(Distance.batch(&[[0.0; 3]], &[[0; 2]]).value(), shape, &["[1, 3]", "[1, 2]"]);
    refused(Plane.batch(&[[0.0; 3]], &[[0; 2]]).value(), shape, &["[1, 3]", "length 2"]);
    refused(CrossEntropy.batch(&[[0.0; 0]], &[0]).value(), shape, &["empty"]);
    refused(CrossEntropy.batch(Shared(0.0), &[0]).value(), shape, &["last axis"]);
    assert!(Distance.value([1.0_f64, 2.0], [1.0]).is_nan());
}

#[test]
fn an_f32_row_too_long_to_index_is_refused_at_once() {
    let zero = arr0(0.0_f32);
    let logits = zero.broadcast((1, (1 << 24) + 1)).unwrap();
    refused(CrossEntropy.batch(logits, &[0]).value(), ErrorKind::Shape, &["16777217", "f64"]);
}

#[test]
fn a_buffer_must_fit_its_result() {
    let pred = array![[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]];
    let (batch, shape) = (Absolute.batch(&pred, Shared(0)), ErrorKind::Shape);
    refused(batch.gradient_into(&mut vec![0.0; 5]), shape, &["[2, 3]", "[5]"]);
    refused(batch.gradient_into(&mut Array2::zeros((3, 2))), shape, &["[2, 3]", "[3, 2]"]);
    refused(batch.per_sample_into(&mut [0.0; 7]), shape, &["[2, 3]", "[7]"]);
    refused(batch.gradient_into((&mut [0.0; 6], &mut [0.0; 6])), shape, &["one buffer per"]);
}

#[test]
fn errors_come_in_the_order_of_the_contract() {
    let (tiny, huber) = (Huber::new(1e-60).unwrap(), Huber::default());
    let pred = [f32::NAN, 0.0];
    refused(tiny.batch(&pred, &[0]).weights(&[1, -1]).value(), ErrorKind::Parameter, &[]);
    refused(huber.batch(&pred, &[0]).weights(&[1, -1]).value(), ErrorKind::Shape, &[]);
    for reduction in [Reduction::Mean, Reduction::Sum, Reduction::SumOver(-1.0)] {
        let batch = huber.batch(&pred, &[0, 0]).weights(&[1, -1]).reduction(reduction);
        refused(batch.value(), ErrorKind::Weight, &["sample 1"]);
        refused(batch.gradient(), ErrorKind::Weight, &["sample 1"]);
    }
}

#[test]
fn a_bad_sample_is_named_with_its_inputs_and_its_cause() {
    let sample = ErrorKind::Sample;
    let error = refused(Poisson.batch(&[1.0, -2.5], &[3, 4]).gradient(), sample, &[]);
    assert_eq!(
        error.to_string(),
        "Poisson: sample 1 (rate = -2.5, count = 4): it breaks the requirement `rate > 0`"
    );
    assert_eq!((error.sample(), error.is_bad_number()), (Some(1), true));
    refused(Poisson.batch(&[1.0], &[-1]).value(), sample, &["count >= 0"]);
    refused(Censored.batch(&[1.0], &[NAN], &[true]).hessian(), sample, &["`time` is NaN"]);
    refused(Censored.batch(&[1.0], &[1], &[2]).value(), sample, &["`observed` is 2"]);
    refused(Censored.batch(&[1.0_f32], &[1], &[1e-60]).value(), sample, &["`observed`"]);
    let pred = array![[0.0, 0.0], [NAN, 0.0]];
    refused(Absolute.batch(&pred, Shared(0)).per_sample(), sample, &["sample 2 at [1, 0]"]);
}

#[test]
fn an_index_must_be_a_whole_number_inside_its_row() {
    for len in [3, 200] {
        let logits = Array2::<f32>::zeros((2, len));
        for label in [-100.0, -1.0, len as f64, 0.5, 1.000_000_000_1, 1e30, INFINITY, NAN] {
            let result = CrossEntropy.batch(&logits, &[0.0, label]).value();
            refused(result, ErrorKind::Sample, &["sample 1", "`label`"]);
        }
        let result = CrossEntropy.batch(&logits, &[0, u64::MAX]).value();
        refused(result, ErrorKind::Sample, &["out of range"]);
    }
}

#[test]
fn a_fault_is_found_in_any_lane_and_any_element() {
    for instructions in InstructionSet::available() {
        for at in 0..35 {
            let mut pred = [2.0_f32; 35];
            pred[at] = f32::NAN;
            let result = Hinge.batch(&pred, Shared(1)).instruction_set(instructions).value();
            assert_eq!(refused(result, ErrorKind::Sample, &["NaN"]).sample(), Some(at));
        }
        for (len, at) in [(5, 4), (203, 0), (203, 100), (203, 202)] {
            for (bad, cause) in [(f32::NAN, "of `target` is NaN"), (-101.0, "target >= -100")] {
                let pred = Array2::<f32>::zeros((3, len));
                let mut target = pred.clone();
                target[[1, at]] = bad;
                let result = Distance.batch(&pred, &target).instruction_set(instructions).value();
                refused(result, ErrorKind::Sample, &["sample 1", cause]);
            }
        }
    }
}

#[test]
fn the_first_bad_sample_is_first_in_row_major_order() {
    let mut pred = Array2::<f32>::zeros((90, 70)).reversed_axes();
    (pred[[60, 2]], pred[[3, 80]]) = (f32::NAN, f32::NAN);
    refused(Absolute.batch(&pred, Shared(0)).value(), ErrorKind::Sample, &["[3, 80]"]);
}

#[test]
fn one_sample_methods_give_nan_for_a_bad_sample() {
    assert!(Hinge.value(NAN, 1).is_nan() && Hinge.gradient(1.0_f64, NAN).is_nan());
    assert!(Poisson.value(1.0_f32, -1).is_nan() && Poisson.hessian(-1.0_f32, 1).is_nan());
    assert!(CrossEntropy.value([0.0_f64, 1.0], 2).is_nan());
    assert!(CrossEntropy.gradient([0.0_f64, 1.0], -1).iter().all(|g| g.is_nan()));
}

#[test]
fn a_branch_that_is_not_taken_has_no_effect() {
    let batch = Root.batch(&[-4.0, 4.0], &[1, 1]).reduction(Reduction::Sum);
    assert_eq!(batch.value_and_gradient(), Ok((6.0, array![-1.0, 0.5])));
}

#[test]
fn a_zero_factor_cancels_an_infinite_cofactor() {
    assert_eq!(Entropy.batch(&[2.0, 2.0], &[0, 1]).per_sample(), Ok(array![0.0, -2.0]));
    refused(Entropy.batch(&[2.0], &[-1]).value(), ErrorKind::NotFinite, &["the loss is NaN"]);
}

#[test]
fn a_masked_logit_adds_nothing_unless_the_target_is_on_it() {
    for len in [3, 200] {
        let mut logits = Array2::from_elem((1, len), -INFINITY);
        (logits[[0, 0]], logits[[0, 2]]) = (1.0, 1.0);
        let mut target = Array2::<f64>::zeros((1, len));
        target[[0, 2]] = 1.0;
        let (value, gradient) =
            SoftCrossEntropy.batch(&logits, &target).value_and_gradient().unwrap();
        let mut expected = vec![0.0; len];
        (expected[0], expected[2]) = (0.5, -0.5);
        assert_close(&[value], &[std::f64::consts::LN_2], 1e-15);
        assert_close(&gradient, &expected, 1e-15);
        let result = CrossEntropy.batch(&logits, &[1]).gradient();
        refused(result, ErrorKind::NotFinite, &["sample 0", "the loss is infinite"]);
    }
    assert_eq!(Hinge.batch(&[INFINITY], &[1]).value(), Ok(0.0));
}

#[test]
fn ok_holds_only_finite_numbers() {
    let infinite = ErrorKind::NotFinite;
    refused(Absolute.batch(&[0.0, INFINITY], &[0, 0]).gradient(), infinite, &["sample 1"]);

    let steep = Poisson.batch(&[1.0_f32, 1e-25], &[1, 1]);
    assert!(steep.gradient().is_ok());
    refused(steep.hessian(), infinite, &["sample 1", "Hessian by `rate`"]);
    let heavy = steep.weights(&[1.0, 1e20]).reduction(Reduction::Sum);
    refused(heavy.gradient(), infinite, &["sample 1", "overflows once weighted"]);

    let large = Absolute.batch(&[2e38_f32, 3e38], &[0, 0]).reduction(Reduction::Sum);
    refused(large.value(), infinite, &["sample 1", "sum"]);
    assert_eq!(large.gradient(), Ok(array![1.0, 1.0]));
    assert_eq!(large.per_sample(), Ok(array![2e38, 3e38]));

    let shared = Absolute.batch(Shared(1.0_f32), &[0, 0]).weights(&[2e38, 2e38]);
    refused(shared.reduction(Reduction::Sum).gradient(), infinite, &["gradient by `pred`"]);
}

loss_core::loss! {
    /// The largest element passes over a NaN, and the only sum lies in a branch.
    #[no_tests]
    Peak(pred: [_], target: [_]) {
        allow jump;
        let top = row_max(pred);
        if top > 100 { sum(exp(pred) * target) } else { top }
    }

    #[no_tests]
    First(pred: [_], label: usize) {
        pred[label]
    }
}

#[test]
fn a_nan_is_found_at_every_place_of_a_row() {
    for instructions in loss_core::InstructionSet::available() {
        for len in [3, 64, 77] {
            for place in 0..len {
                let plain = Array2::from_elem((3, len), 0.5_f32);
                let mut bad = plain.clone();
                bad[(1, place)] = f32::NAN;
                let labels = [0, 0, 0];
                let results = [
                    CrossEntropy.batch(&bad, &labels).instruction_set(instructions).value(),
                    First.batch(&bad, &labels).instruction_set(instructions).value(),
                    Peak.batch(&bad, &plain).instruction_set(instructions).value(),
                    Peak.batch(&plain, &bad).instruction_set(instructions).value(),
                ];
                let samples = results.map(|result| result.map_err(|error| error.sample()));
                assert_eq!(samples, [Err(Some(1)); 4], "{place} of {len} on {instructions}");
            }
        }
    }
}

#[test]
fn finite_gradients_may_add_up_to_more_than_the_largest_float() {
    let (pred, target) = (vec![1.0_f32; 100], vec![0.0_f32; 100]);
    let gradient = Absolute.batch(&pred, &target).backward(&vec![1e38_f32; 100]).unwrap();
    assert_eq!(gradient.to_vec(), [1e38; 100]);
}
