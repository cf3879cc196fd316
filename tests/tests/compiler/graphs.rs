//! Random formulas, derived and rewritten, against the reference.
//!
//! `LOSS_SEED` sets the first seed and `LOSS_FORMULAS` how many formulas are tried.

use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;
use loss_codegen::{Compiled, Graph};
use loss_formula::Formula;
use loss_tests::Interpreter;
use loss_verify::reference::{Precision, Reference, Rule};

use crate::grammar::Declaration;
use crate::trial::{Probe, Tally};

/// How many faults are shrunk and shown.
const SHOWN: usize = 20;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().expect("a whole number"))
}

fn try_formula(
    formula: &Formula,
    seed: u64,
    probes: usize,
    tally: &mut Tally,
) -> Result<(), String> {
    let graph = Graph::new(formula);
    let compiled = Compiled::new(&graph).map_err(|error| error.to_string())?;
    let (interpreter, reference) = (Interpreter::new(formula, &compiled), Reference::new(formula));
    let mut random = Rng::with_seed(seed);
    for round in 0..probes {
        let probe = Probe::random(formula, &mut random, [2, 3, 2, 1, 3][round % 5]);
        let Probe { parameters, point } = &probe;
        let (precision, results) = match round % 2 {
            0 => (Precision::Double, interpreter.run::<f64>(parameters, point)),
            _ => (Precision::Single, interpreter.run::<f32>(parameters, point)),
        };
        let judged =
            tally.judge(&reference.at(parameters, point, precision), &results, Rule::Default);
        judged.map_err(|fault| fault.report(formula, &probe, precision))?;
    }
    Ok(())
}

/// What is wrong with a declaration, or `None` if the parser refuses it.
fn try_declaration(
    declaration: &Declaration,
    seed: u64,
    probes: usize,
    tally: &mut Tally,
) -> Option<Result<(), String>> {
    let formula = declaration.text("Random").parse().ok()?;
    let tried = catch_unwind(AssertUnwindSafe(|| try_formula(&formula, seed, probes, tally)));
    Some(tried.unwrap_or_else(|_| Err("it panics".to_owned())))
}

fn shrink(mut declaration: Declaration, mut fault: String, seed: u64) -> String {
    let still_fails = |simpler: Declaration| {
        let fault = try_declaration(&simpler, seed, 60, &mut Tally::default())?.err()?;
        Some((simpler, fault))
    };
    loop {
        let Some(next) = declaration.simpler().find_map(still_fails) else { break };
        (declaration, fault) = next;
    }
    format!("seed {seed}: {}\n    {fault}", declaration.text("Random"))
}

#[test]
fn rare_meetings_of_rewrites_jumps_and_kinks_agree_with_the_reference() {
    let declarations = [
        "(p) { ln(-sigmoid(p) - -sigmoid(2 * p)) }",
        "(p) { ln(-sigmoid(p) - sigmoid(2 * p)) }",
        "(p) { allow jump; detach(signum(p) * (2 * p - 1)) * p }",
        "(p, y) { if p == 0.5 { 0 } else { (p - 0.5) * ln(p * y) } }",
        "(p, t) { allow jump; if p >= 0 { max(p, 0) - p * t + ln_1p(exp(-abs(p))) } else { 1 } }",
        "(z: [_]) { allow jump; sum(if z > -1 { (max(z, 0) - abs(z) / 2) * exp(z) } else { 1 }) }",
        "(z: [_], v: [_]) { allow jump; -sum(v * log_softmax(if z > 0 { 1 } else { z })) }",
        "(z: [_], label: usize) { dot(softmax(max(0, 1 + z - z[label])), z) }",
        "(z: [_]) { -sum(softmax(z) * log_softmax(z)) }",
        "(z: [_], v: [_]) { dot(softmax(z), v) + sum(softmax(z).powi(2)) }",
        "(z: [_], v: [_]) { sum(softmax(v) * (log_softmax(v) - log_softmax(z))) }",
        "(z: [_], v: [_]) { require v >= 0; sum(sqrt(softmax(z)) * sqrt(v)) }",
        "(p) { allow jump; hypot(signum(p), p) }",
        "(p) { allow jump; if p < 0 { p } else if p > 0 { 1 } else { hypot(p, p) } }",
        "((p, q)) { ln(max(p, 0.25) + exp(q)) }",
        "((p, q), y) { require p > 0; ln(exp(q) + p * exp(y)) }",
        "(z: [_], label: usize) { allow jump; if row_max(z) > z[label] { 0 } else { sum(z) } }",
        "(p) { min(p, hypot(p, p) + erf(p)) }",
        "(p, y) { hypot(3 * (p - y), 4 * (p - y)) - 5 * abs(p - y) + p }",
        "(p, v: [_]) { min(p, norm(p * v) + 1.25 * p) }",
        "(p) { allow jump; if (if p > 0 { sigmoid(1) } else { 0 }) > 0.5 { 1 } else { min(-2 * p, p) } }",
        "(p, y) { allow jump; if (if p > y { sigmoid(1) } else { 1 - sigmoid(1) }) >= 0.5 { 1 } else if p > 0 { p } else { -2 * p } }",
        "(p) { if (if p > 0 { 2 * p } else { 0.25 * p }) > p { 3 * p } else { p } }",
    ];
    let faults = declarations.into_iter().filter_map(|declaration| {
        let formula = format!("Rare{declaration}").parse().unwrap();
        try_formula(&formula, 0, 3000, &mut Tally::default())
            .err()
            .map(|fault| (declaration, fault))
    });
    assert_eq!(Vec::from_iter(faults), []);
}

#[test]
fn random_formulas_agree_with_the_reference() {
    let (first, wanted) = (setting("LOSS_SEED", 0), setting("LOSS_FORMULAS", 2000));
    let (mut tally, mut tried, mut faults) = (Tally::default(), 0, Vec::new());
    for seed in first.. {
        let declaration = Declaration::random(seed);
        let Some(result) = try_declaration(&declaration, seed, 10, &mut tally) else { continue };
        faults.extend(result.err().map(|fault| shrink(declaration, fault, seed)));
        tried += 1;
        if tried == wanted || faults.len() == SHOWN {
            break;
        }
    }
    assert!(
        faults.is_empty(),
        "{} of {tried} formulas are wrong ({tally}):\n{}",
        faults.len(),
        faults.join("\n")
    );
    tally.assert_thorough();
}
