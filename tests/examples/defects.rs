//! Scores `Audit` on the corpus of seeded defects, or serves the corpus to other checkers.
//!
//! - `defects score SEEDS`: audits the right and the defective code under that many seeds.
//! - `defects serve`: prints the corpus as one line of JSON, then answers one request a line.
//!   Numbers travel as text, because JSON has no NaN.

#[path = "../tests/verification/corpus/mod.rs"]
mod corpus;

use corpus::{Batch, Specimen, correct, defects};
use loss_verify::{Quantity, Register, Severity, Verdict};
use rayon::prelude::*;
use serde_json::{Value, json};
use std::error::Error;
use std::process::ExitCode;

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match &arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["score", seeds] => Ok(score(seeds.parse()?)),
        ["serve"] => serve().map(|()| ExitCode::SUCCESS),
        _ => Err("usage: defects score SEEDS | defects serve".into()),
    }
}

type Test = fn(&Specimen, &Register) -> bool;

/// Counts the audits that come out as they should, and prints the others.
fn count(seeds: u64, corpus: fn() -> Vec<Specimen>, tests: &[(&str, Test)]) -> Vec<bool> {
    let outcomes: Vec<Vec<bool>> = (0..seeds)
        .into_par_iter()
        .flat_map_iter(|seed| {
            let audit = move |specimen: Specimen| {
                let register = specimen.audit(seed);
                let outcome: Vec<bool> =
                    tests.iter().map(|(_, test)| test(&specimen, &register)).collect();
                if outcome.contains(&false) {
                    eprintln!("== {}, seed {seed}\n{register}\n", specimen.name);
                }
                outcome
            };
            corpus().into_iter().map(audit)
        })
        .collect();
    let report = |(position, (label, _)): (usize, &(&str, _))| {
        let count = outcomes.iter().filter(|outcome| outcome[position]).count();
        println!("{label}: {count} of {}", outcomes.len());
        count == outcomes.len()
    };
    tests.iter().enumerate().map(report).collect()
}

fn score(seeds: u64) -> ExitCode {
    let passed = count(seeds, correct, &[("right code passed", |_, register| register.passed())]);
    let caught = count(
        seeds.min(20),
        defects,
        &[
            ("defects caught", |_, register| register.verdict() == Verdict::Fail),
            ("defects named", Specimen::is_named_by),
        ],
    );
    if passed[0] && caught[0] { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn texts(numbers: &[f64]) -> Vec<String> {
    numbers.iter().map(f64::to_string).collect()
}

fn describe(specimen: &Specimen) -> Value {
    let register = specimen.audit(0);
    let declaration = specimen.loss.declaration();
    let witness =
        register.findings().iter().find(|finding| finding.severity > Severity::Minor).map(
            |finding| {
                let columns: Vec<_> =
                    finding.inputs.iter().map(|column| texts(&column.values)).collect();
                let parameters: Vec<f64> =
                    finding.parameters.iter().map(|parameter| parameter.value).collect();
                json!({ "columns": columns, "parameters": texts(&parameters) })
            },
        );
    json!({
        "name": specimen.name,
        "loss": declaration.name,
        "predictions": declaration.predictions.len(),
        "parameters": texts(&specimen.loss.parameters()),
        "f32": specimen.in_f32,
        "defective": !specimen.causes.is_empty(),
        "rejected": !register.passed(),
        "named": specimen.is_named_by(&register),
        "witness": witness,
    })
}

fn serve() -> Result<(), Box<dyn Error>> {
    let specimens = [correct(), defects()].concat();
    println!("{}", Value::Array(specimens.iter().map(describe).collect()));
    std::panic::set_hook(Box::new(|_| {}));
    for line in std::io::stdin().lines() {
        // The specimen, the order of the derivative, and the arguments, the weights and the parameters.
        let (index, order, columns): (usize, usize, Vec<Vec<String>>) =
            serde_json::from_str(&line?)?;
        let parse = |column: &Vec<String>| column.iter().map(|text| text.parse()).collect();
        let columns: Vec<Vec<f64>> = columns.iter().map(parse).collect::<Result<_, _>>()?;
        let [arguments @ .., weights, parameters] = &columns[..] else {
            return Err("a request ends with the weights and the parameters".into());
        };
        let quantity = [Quantity::Value, Quantity::Gradient, Quantity::Hessian][order];
        let evaluate =
            || specimens[index].evaluate(quantity, Batch { arguments, weights, parameters });
        let answer = std::panic::catch_unwind(std::panic::AssertUnwindSafe(evaluate));
        println!("{}", json!(answer.ok().map(|numbers| texts(&numbers))));
    }
    Ok(())
}
