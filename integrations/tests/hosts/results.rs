//! Values and gradients, against figures worked by hand.

use crate::everywhere;
use crate::rig::{Array, Case, Path, Rig, Type, array, variable};
use loss_catalog::{CrossEntropy, SquaredError};
use loss_core::Reduction;
use std::f64::consts::LN_2;

const NAN: f64 = f64::NAN;
const INFINITY: f64 = f64::INFINITY;

loss_core::loss! {
    #[no_tests]
    pub Scaled((pred, scale), target) { scale * (pred - target).powi(2) }

    #[no_tests]
    pub Censored(pred, time, observed: bool) { if observed { pred * time } else { pred } }

    /// Every kind of prediction at once. Its gradient by `row` is the same all along the row.
    #[no_tests]
    pub Mixed((row: [_], bias, [a, b]), label: usize) { sum(row) + bias * row[label] + a * b }

    #[no_tests]
    pub Flat(row: [_]) { 2 * sum(row) }
}

everywhere! {
    each_reduction_weighs_the_samples
    upstream_scales_a_reduced_gradient
    upstream_weighs_each_sample
    a_sample_of_weight_zero_is_absent_whatever_it_holds
    a_masked_logit_gets_gradient_zero
    several_predictions_get_a_gradient_each
    a_shared_prediction_gets_its_gradient_summed
    rows_numbers_and_fixed_rows_mix
    data_may_be_integers_and_bools
    the_layout_does_not_matter
    half_floats_are_computed_in_single
    a_loss_scale_comes_before_the_rounding_to_half
    a_batch_without_weight_gives_zero
    the_mean_ignores_the_scale_of_the_weights
    a_total_need_not_fit_the_float
    micro_batches_add_up_to_the_whole
    untracked_predictions_give_an_untracked_result
}

/// Losses of 1, 4 and 9, with slopes of 2, -4 and 6.
pub fn squares() -> Case {
    Case::new(SquaredError, &[variable(&[1.0, 0.0, 5.0])], &[array(&[0.0, 2.0, 2.0])])
}

fn each_reduction_weighs_the_samples<H: Rig>(path: Path) {
    squares().run::<H>(path).assert(&[14.0 / 3.0], &[&[2.0 / 3.0, -4.0 / 3.0, 2.0]]);
    let over = squares().reduction(Reduction::SumOver(8.0));
    over.run::<H>(path).assert(&[1.75], &[&[0.25, -0.5, 0.75]]);

    let weighted = || squares().weights(array(&[2.0, 1.0, 1.0]));
    weighted().run::<H>(path).assert(&[3.75], &[&[1.0, -1.0, 1.5]]);
    weighted().reduction(Reduction::Sum).run::<H>(path).assert(&[15.0], &[&[4.0, -4.0, 6.0]]);
    let over = weighted().reduction(Reduction::SumOver(10.0));
    over.run::<H>(path).assert(&[1.5], &[&[0.4, -0.4, 0.6]]);

    let alike = squares().weights(array(&[2.0]).shared()).reduction(Reduction::Sum);
    alike.run::<H>(path).assert(&[28.0], &[&[4.0, -8.0, 12.0]]);
}

fn upstream_scales_a_reduced_gradient<H: Rig>(path: Path) {
    let case = squares().reduction(Reduction::Sum).upstream(&[-0.5]);
    case.run::<H>(path).assert(&[14.0], &[&[-1.0, 2.0, -3.0]]);
}

fn upstream_weighs_each_sample<H: Rig>(path: Path) {
    let case = squares().per_sample().upstream(&[3.0, -1.0, 0.0]);
    case.run::<H>(path).assert(&[1.0, 4.0, 9.0], &[&[6.0, 4.0, 0.0]]);

    let case = case.weights(array(&[7.0, 0.0, 0.5])).upstream(&[3.0, INFINITY, -1.0]);
    case.run::<H>(path).assert(&[1.0, 0.0, 9.0], &[&[6.0, 0.0, -6.0]]);
}

fn a_sample_of_weight_zero_is_absent_whatever_it_holds<H: Rig>(path: Path) {
    let logits = variable(&[0.0, 0.0, NAN, INFINITY, 1.0, 2.0, 3.0, 3.0]).shaped(&[2, 2, 2]);
    let labels = array(&[1.0, 0.0, -100.0, 0.0]).shaped(&[2, 2]).of(Type::Integer);
    let weights = array(&[1.0, 0.0, 0.0, 1.0]).shaped(&[2, 2]).of(Type::Bool);
    let case = Case::new(CrossEntropy, &[logits], &[labels]).weights(weights);
    case.run::<H>(path).assert(&[LN_2], &[&[0.25, -0.25, 0.0, 0.0, 0.0, 0.0, -0.25, 0.25]]);

    let outcome = case.per_sample().run::<H>(path);
    outcome.assert(&[LN_2, 0.0, 0.0, LN_2], &[&[0.5, -0.5, 0.0, 0.0, 0.0, 0.0, -0.5, 0.5]]);
    assert_eq!(outcome.value.shape, [2, 2]);
}

fn a_masked_logit_gets_gradient_zero<H: Rig>(path: Path) {
    let logits = variable(&[1.0, -INFINITY, 1.0]).shaped(&[1, 3]);
    let case = Case::new(CrossEntropy, &[logits], &[array(&[2.0]).of(Type::Integer)]);
    case.run::<H>(path).assert(&[LN_2], &[&[0.5, 0.0, -0.5]]);
    case.per_sample().run::<H>(path).assert(&[LN_2], &[&[0.5, 0.0, -0.5]]);
}

fn several_predictions_get_a_gradient_each<H: Rig>(path: Path) {
    let case = |pred, scale| Case::new(Scaled, &[pred, scale], &[array(&[0.0, 1.0])]);
    let (pred, scale) = ([1.0, 4.0], [2.0, 0.5]);
    let both = case(variable(&pred), variable(&scale));
    both.clone().upstream(&[2.0]).run::<H>(path).assert(&[3.25], &[&[4.0, 3.0], &[1.0, 9.0]]);
    let each = both.per_sample().upstream(&[1.0, -2.0]);
    each.run::<H>(path).assert(&[2.0, 4.5], &[&[4.0, -6.0], &[1.0, -18.0]]);

    case(variable(&pred), array(&scale)).run::<H>(path).assert(&[3.25], &[&[2.0, 1.5]]);
    case(array(&pred), variable(&scale)).run::<H>(path).assert(&[3.25], &[&[0.5, 4.5]]);

    let mixed = case(variable(&pred).of(Type::F16), variable(&scale)).run::<H>(path);
    mixed.assert(&[3.25], &[&[2.0, 1.5], &[0.5, 4.5]]);
    assert_eq!((mixed.value.element, mixed.gradients[0].element), (Type::F64, Type::F16));
}

fn a_shared_prediction_gets_its_gradient_summed<H: Rig>(path: Path) {
    for shape in [&[][..], &[1]] {
        let predictions = [variable(&[1.0, NAN, 4.0]), variable(&[2.0]).shaped(shape).shared()];
        let case = Case::new(Scaled, &predictions, &[array(&[1.0]).shaped(shape).shared()]);
        let case = case.weights(array(&[1.0, 0.0, 3.0]));
        case.run::<H>(path).assert(&[13.5], &[&[0.0, 0.0, 9.0], &[6.75]]);
        let each = case.per_sample().upstream(&[5.0, 1.0, -2.0]);
        each.run::<H>(path).assert(&[0.0, 0.0, 18.0], &[&[0.0, 0.0, -24.0], &[-18.0]]);
    }

    let labels = array(&[0.0, 1.0, 1.0, 1.0]).of(Type::Integer);
    let case = Case::new(CrossEntropy, &[variable(&[0.0, 0.0]).shared()], &[labels]);
    case.run::<H>(path).assert(&[LN_2], &[&[0.25, -0.25]]);
    let each = case.per_sample().upstream(&[8.0, 1.0, 1.0, 2.0]);
    each.run::<H>(path).assert(&[LN_2; 4], &[&[-2.0, 2.0]]);
}

fn mixed(layout: fn(Array) -> Array) -> Case {
    let row = variable(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]).shaped(&[2, 3]);
    let pair = variable(&[2.0, 3.0, -1.0, 7.0]).shaped(&[2, 2]);
    let predictions = [row, variable(&[10.0, 20.0]), pair].map(layout);
    let case = Case::new(Mixed, &predictions, &[layout(array(&[2.0, 0.0]).of(Type::Integer))]);
    case.weights(layout(array(&[1.0, 2.0]))).reduction(Reduction::Sum)
}

fn assert_mixed<H: Rig>(path: Path, case: Case) {
    let gradients: [&[f64]; 3] =
        [&[1.0, 1.0, 11.0, 42.0, 2.0, 2.0], &[3.0, 8.0], &[3.0, 2.0, 14.0, -2.0]];
    case.run::<H>(path).assert(&[218.0], &gradients);
    case.per_sample().upstream(&[1.0, 2.0]).run::<H>(path).assert(&[42.0, 88.0], &gradients);
}

fn rows_numbers_and_fixed_rows_mix<H: Rig>(path: Path) {
    assert_mixed::<H>(path, mixed(|array| array));
    let flat = Case::new(Flat, &[variable(&[1.0, 2.0, 3.0, 4.0]).shaped(&[2, 2])], &[]);
    flat.run::<H>(path).assert(&[10.0], &[&[1.0; 4]]);

    let single_row = Case::new(Flat, &[variable(&[1.0, 2.0])], &[]);
    single_row.run::<H>(path).assert(&[6.0], &[&[2.0; 2]]);
    single_row.per_sample().run::<H>(path).assert(&[6.0], &[&[2.0; 2]]);
}

fn data_may_be_integers_and_bools<H: Rig>(path: Path) {
    for flag in [Type::Bool, Type::Integer, Type::F32] {
        let data = [array(&[3.0, 5.0]).of(Type::Integer), array(&[1.0, 0.0]).of(flag)];
        let case = Case::new(Censored, &[variable(&[2.0, 4.0]).of(Type::F32)], &data);
        case.run::<H>(path).assert(&[5.0], &[&[1.5, 0.5]]);
    }
}

fn the_layout_does_not_matter<H: Rig>(path: Path) {
    assert_mixed::<H>(path, mixed(Array::scattered));

    let grid = |array: Array| array.shaped(&[2, 3]).of(Type::F32);
    let pred = grid(variable(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0])).scattered();
    let case = Case::new(SquaredError, &[pred], &[grid(array(&[0.0, 0.0, 0.0, 1.0, 1.0, 1.0]))]);
    let case =
        case.weights(grid(array(&[1.0, 0.0, 1.0, 1.0, 1.0, 1.0])).of(Type::Bool).scattered());
    let each = case.per_sample().run::<H>(path);
    each.assert(&[1.0, 0.0, 9.0, 9.0, 16.0, 25.0], &[&[2.0, 0.0, 6.0, 6.0, 8.0, 10.0]]);
}

fn half_floats_are_computed_in_single<H: Rig>(path: Path) {
    for half in [Type::F16, Type::Bf16] {
        // The first square overflows f16, and neither half can hold the sum.
        let (pred, target) = (variable(&[512.0, 1.5]).of(half), array(&[0.0, 1.0]).of(half));
        let case = Case::new(SquaredError, &[pred], &[target]).reduction(Reduction::Sum);
        let outcome = case.run::<H>(path);
        assert_eq!(outcome.value.numbers, [262_144.25]);
        assert_eq!(outcome.gradients[0].numbers, [1024.0, 1.0]);
        assert_eq!((outcome.value.element, outcome.gradients[0].element), (Type::F32, half));
    }
}

fn a_loss_scale_comes_before_the_rounding_to_half<H: Rig>(path: Path) {
    let tiny = 0.5_f64.powi(30);
    let case = Case::new(SquaredError, &[variable(&[1.0]).of(Type::F16)], &[array(&[0.0])]);
    let case = case.reduction(Reduction::SumOver(1.0 / tiny)).upstream(&[65_536.0]);
    case.run::<H>(path).assert(&[tiny], &[&[2.0 * 65_536.0 * tiny]]);
}

fn a_batch_without_weight_gives_zero<H: Rig>(path: Path) {
    for reduction in [Reduction::Mean, Reduction::Sum, Reduction::SumOver(0.0)] {
        let weightless = squares().weights(array(&[0.0; 3])).reduction(reduction);
        weightless.run::<H>(path).assert(&[0.0], &[&[0.0; 3]]);
    }
    let empty = Case::new(Scaled, &[variable(&[]), variable(&[NAN]).shared()], &[array(&[])]);
    empty.run::<H>(path).assert(&[0.0], &[&[], &[0.0]]);
    empty.per_sample().run::<H>(path).assert(&[], &[&[], &[0.0]]);
}

fn the_mean_ignores_the_scale_of_the_weights<H: Rig>(path: Path) {
    for (float, unit) in [(Type::F32, 1.5e38), (Type::F32, 1e-37), (Type::F64, 8e307)] {
        let mut case = squares().weights(array(&[2.0 * unit, unit, unit]).of(float));
        case.predictions[0].element = float;
        case.run::<H>(path).assert(&[3.75], &[&[1.0, -1.0, 1.5]]);
    }
}

fn a_total_need_not_fit_the_float<H: Rig>(path: Path) {
    let mut case = squares().weights(array(&[2e38; 3])).reduction(Reduction::SumOver(8e38));
    case.predictions[0].element = Type::F32;
    case.run::<H>(path).assert(&[3.5], &[&[0.5, -1.0, 1.5]]);
}

fn micro_batches_add_up_to_the_whole<H: Rig>(path: Path) {
    let pred: Vec<_> = (0..23).map(|i| f64::from(i).sin()).collect();
    let weights: Vec<_> = (0..23).map(|i| f64::from(i % 4)).collect();
    let part = |range: std::ops::Range<usize>| {
        let predictions = [variable(&pred[range.clone()]), variable(&[0.7]).shared()];
        Case::new(Scaled, &predictions, &[array(&[0.25]).shared()]).weights(array(&weights[range]))
    };
    let (mut value, mut by_pred, mut by_scale) = (0.0, Vec::new(), 0.0);
    for range in [0..1, 1..4, 4..4, 4..16, 16..23] {
        let part = part(range).reduction(Reduction::SumOver(weights.iter().sum())).run::<H>(path);
        value += part.value.numbers[0];
        by_pred.extend(&part.gradients[0].numbers);
        by_scale += part.gradients[1].numbers[0];
    }
    part(0..23).run::<H>(path).assert(&[value], &[&by_pred, &[by_scale]]);
}

fn untracked_predictions_give_an_untracked_result<H: Rig>(path: Path) {
    loss_core::loss! {
        #[no_tests]
        Root(pred) { require pred >= 0; sqrt(pred) }
    }
    // The slope at 0 is infinite, so the value would be NaN if a gradient were computed.
    let outcome = Case::new(Root, &[array(&[0.0, 4.0])], &[]).run::<H>(path);
    outcome.assert(&[1.0], &[]);
    assert!(!outcome.value.is_tracked);
    Case::new(Root, &[variable(&[0.0, 4.0])], &[]).run::<H>(path).assert(&[NAN], &[&[NAN; 2]]);
}
