//! The macro in the places, and with the names, that users give it.
#![warn(clippy::pedantic)]
#![allow(clippy::float_cmp, reason = "the figures here are exact")]

use loss_core::loss;

macro_rules! scaled {
    ($name:ident, $pred:ident, $target:ident, $residual:expr) => {
        loss! {
            $name($pred, $target) { (2 * $residual).powi(2) }
        }
    };
}

scaled!(Doubled, pred, target, pred - target);

#[test]
fn an_expression_passed_through_macro_rules_keeps_its_grouping() {
    assert_eq!(Doubled.value(3.0, 1.0), 16.0);
    assert_eq!(Doubled.gradient(3.0, 1.0), 16.0);
}

#[test]
fn a_loss_can_be_declared_in_a_function() {
    loss! {
        Local(pred, target) { param k = 3; require k > 0; k * (pred - target).powi(2) }
    }
    assert_eq!(Local::default().value(3.0, 1.0), 12.0);
}

/// Every name here is one that generated code uses too.
#[allow(dead_code, non_snake_case)]
mod crowded {
    pub type Result<T> = std::result::Result<T, ()>;
    pub struct Float;
    pub struct S;
    pub fn Ok() {}
    pub mod formula {}

    loss_core::loss! {
        pub Error(sample, at) {
            param r#type = 2.0;
            param formula = 1.0;
            let piece = sample - at;
            let difference = r#type * piece;
            let piece = difference + formula;
            piece * piece
        }

        pub Batch(sample: [_], at: usize) {
            let top = logsumexp(sample);
            top - sample[at]
        }
    }
}

#[test]
fn the_users_names_do_not_collide_with_ours() {
    let loss = crowded::Error::default().with_type(3.0).unwrap();
    assert_eq!((loss.r#type(), loss.value(2.0, 1.0), loss.gradient(2.0, 1.0)), (3.0, 16.0, 24.0));
    assert_eq!(crowded::Batch.gradient([0.0, 0.0], 1), [0.5, -0.5]);
}

loss! {
    /// Has the derives that people add by habit.
    #[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
    pub Derived(pred, target) { param k = 3; require k > 0; k * (pred - target).powi(2) }

    #[cfg(any())]
    pub Absent(pred) { pred * pred }
}

#[test]
fn attributes_reach_the_struct_and_defaults_stay_ours() {
    assert_eq!(format!("{:?}", Derived::default()), "Derived { k: 3.0 }");
    assert!(Derived::default() < Derived::new(4.0).unwrap());
}

loss! {
    pub Pair((mean, log_var), target) { 0.5 * (log_var + (target - mean).powi(2) / exp(log_var)) }
    pub Corners([x, y], [a, b], counted: bool) { if counted { (x - a).powi(2) + 2 * (y - b).powi(2) } else { 0 } }
    pub Mixed((row: [_], shift), target: [_]) { sum((row + shift - target).powi(2)) }
}

#[test]
fn one_sample_calls_mirror_the_signature() {
    assert_eq!(Pair.gradient((1.0, 0.0), 3), (-2.0, -1.5));
    assert_eq!(Corners.gradient([1.0f32, 1.0], [0.0, 0.0], true), [2.0, 4.0]);
    assert_eq!(Corners.hessian([1.0f32, 1.0], [0.0, 0.0], false), [0.0, 0.0]);
    assert_eq!(Mixed.gradient((vec![1.0, 2.0], 1.0), [0.0, 0.0]), (vec![4.0, 6.0], 10.0));
    assert_eq!(Mixed.hessian((&[1.0, 2.0][..], 1.0), [0.0, 0.0]), (vec![2.0, 2.0], 4.0));
}
