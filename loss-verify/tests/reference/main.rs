//! The reference against mpmath, and its judge against the contract.

mod boundaries;
mod outcomes;
mod rules;

use loss_formula::{Formula, Point};
use loss_verify::reference::{Exact, Precision, Quantity, Reference, Rule, Verdict};

/// Runs a check on one sample of `Loss{declaration}`, at its default parameters.
fn at<T>(
    declaration: &str,
    point: &[&[f64]],
    precision: Precision,
    check: impl FnOnce(&Formula, &Exact<'_>) -> T,
) -> T {
    let formula: Formula = format!("Loss{declaration}").parse().unwrap();
    let point: Point = point.iter().map(|numbers| numbers.to_vec()).collect();
    check(&formula, &Reference::new(&formula).at(&formula.default_parameters(), &point, precision))
}

/// Those of the candidates that pass the default rule in `f64`. The others must fail it.
#[track_caller]
fn accepted(
    declaration: &str,
    point: &[&[f64]],
    quantity: Quantity,
    candidates: &[f64],
) -> Vec<f64> {
    at(declaration, point, Precision::Double, |_, exact| {
        let passes = |x: &f64| match exact.judge(quantity, *x, Rule::Default) {
            Verdict::Pass => true,
            Verdict::Fail(_) => false,
            verdict => panic!("{declaration}: {x} is {verdict:?}"),
        };
        candidates.iter().copied().filter(passes).collect()
    })
}

#[test]
fn every_function_agrees_with_mpmath() {
    let lines = include_str!("figures.txt").lines();
    let mut faults = Vec::new();
    for line in lines.clone() {
        let fields: Vec<&str> = line.split(" | ").collect();
        let [point, figures] =
            [1, 2].map(|i| fields[i].split(' ').map(|x| x.parse().unwrap()).collect::<Vec<f64>>());
        let declaration =
            format!("({}) {{ {} }}", if point.len() > 1 { "z: [_]" } else { "p" }, fields[0]);
        let derivatives = [Quantity::Gradient, Quantity::Hessian]
            .into_iter()
            .flat_map(|by| (0..point.len()).map(by));
        at(&declaration, &[&point], Precision::Double, |_, exact| {
            for (quantity, right) in [Quantity::Value].into_iter().chain(derivatives).zip(figures) {
                let figure = exact.figure(quantity, Rule::Accurate);
                let is_close = |value: f64| (value - right).abs() <= 1e-14 * right.abs() + 1e-305;
                if !figure.is_some_and(|figure| is_close(figure.value))
                    || exact.judge(quantity, right, Rule::Accurate) != Verdict::Pass
                {
                    faults.push(format!(
                        "{} at {point:?}: {quantity:?} is {figure:?}, not {right:e}",
                        fields[0]
                    ));
                }
            }
        });
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    for function in
        loss_formula::Function::ALL.iter().filter(|function| function.name() != "detach")
    {
        assert!(
            lines.clone().any(|line| line.contains(&format!("{}(", function.name()))),
            "{function:?} has no figure"
        );
    }
}

#[test]
fn detach_holds_its_argument_fixed() {
    let declaration = "(p) { detach(p * p) * p * p }";
    assert_eq!(accepted(declaration, &[&[3.0]], Quantity::Gradient(0), &[54.0, 108.0]), [54.0]);
    assert_eq!(accepted(declaration, &[&[3.0]], Quantity::Hessian(0), &[18.0, 108.0]), [18.0]);
}

#[test]
fn a_condition_under_detach_is_no_boundary() {
    assert_eq!(
        accepted(
            "(p) { detach(signum(p) + 2) * p }",
            &[&[0.0]],
            Quantity::Gradient(0),
            &[1.0, 2.0, 3.0]
        ),
        [2.0]
    );
}

#[test]
fn coordinates_count_through_the_predictions() {
    let declaration = "((a, z: [_]), y) { a * sum(z * z) * y }";
    let gradient = |i| {
        accepted(
            declaration,
            &[&[2.0], &[3.0, 5.0], &[1.0]],
            Quantity::Gradient(i),
            &[12.0, 20.0, 34.0],
        )
    };
    assert_eq!([0, 1, 2].map(gradient), [[34.0], [12.0], [20.0]]);
}

#[test]
fn a_long_chain_needs_no_deep_stack() {
    let declaration = format!("(p) {{ let x = p; {} x }}", "let x = (x + x) / 2 + 1;".repeat(3000));
    assert_eq!(accepted(&declaration, &[&[1.0]], Quantity::Value, &[3000.0, 3001.0]), [3001.0]);
    assert_eq!(accepted(&declaration, &[&[1.0]], Quantity::Gradient(0), &[0.0, 1.0]), [1.0]);
}
