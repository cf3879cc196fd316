//! Worked examples.

use crate::formula;
use loss_formula::{Case, Expected};

fn case(signature: &str, case: &str, value: &str) -> Case {
    formula(&format!("L({signature}) {{ case {case}; param a = 1; param b = 2; {value} }}"))
        .cases
        .remove(0)
}

fn values(expected: Option<Vec<Expected>>) -> Vec<f64> {
    expected.unwrap().iter().map(|number| number.value).collect()
}

#[test]
fn a_number_beside_lists_is_repeated() {
    let case = case(
        "p, y, c: bool",
        "p = [1, 2], y = ln(1), c = [true, 0], b = 5, weights = [1; 2] => gradient = [1, -2] / 4",
        "p",
    );
    assert_eq!(case.samples, [[[1.0], [0.0], [1.0]], [[2.0], [0.0], [0.0]]]);
    assert_eq!((case.parameters, case.weights), (vec![1.0, 5.0], Some(vec![1.0, 1.0])));
    assert_eq!(values(case.gradient), [0.25, -0.5]);
}

#[test]
fn a_list_is_one_row_and_a_list_of_lists_a_batch() {
    let one = case("z: [_], k: usize", "z = [1, 2], k = 1 => hessian = [3, 4]", "z[k]");
    assert_eq!(one.samples, [[vec![1.0, 2.0], vec![1.0]]]);
    assert_eq!(values(one.hessian), [3.0, 4.0]);
    let two = case("z: [_], k: usize", "z = [[1, 2], [3, -INFINITY]], k = 0 => value = 2", "z[k]");
    assert_eq!(two.samples[1], [vec![3.0, f64::NEG_INFINITY], vec![0.0]]);
}

#[test]
fn derivatives_are_ordered_by_sample_and_then_by_input() {
    let given = "m = [0, 0], x = 0, y = 0";
    for gradient in ["([1, 4], [[2, 3], [5, 6]])", "([1, 4], [2, 5], [3, 6])"] {
        let case = case("(m, [x, y])", &format!("{given} => gradient = {gradient}"), "m");
        assert_eq!(values(case.gradient), [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
    }
}

#[test]
fn an_empty_list_is_an_empty_batch() {
    assert!(case("p, y", "p = [], y = 0 => value = 0, gradient = []", "p").samples.is_empty());
}

#[test]
fn only_long_decimals_count_as_rounded() {
    for (value, rounding) in [
        ("0.75", 0.0),
        ("0.00012345", 0.0),
        ("1000000", 0.0),
        ("ln(2)", 0.0),
        ("-0.693147", 5e-7),
        ("1.23456e-10", 5e-16),
        ("0.693147 / 2", 2.5e-7),
    ] {
        let found = case("p", &format!("p = 0 => value = {value}"), "p").value.unwrap().rounding;
        assert!((found - rounding).abs() <= 1e-12 * rounding, "{value}: {found}");
    }
}
