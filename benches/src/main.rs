//! The timings that are taken in Rust. `benches/run` calls this, and adds the peers in Python.

mod case;
mod data;
mod extra;
mod heap;
mod loops;
mod plain;
mod subjects;
mod tables;
mod timing;
mod unseen;

use data::Float;
use serde_json::json;
use std::error::Error;
use std::process::ExitCode;

const USAGE: &str = "usage: loss-benches list
       loss-benches case LOSS f32|f64 ELEMENTS ROW_LEN THREADS [--arrays]
       loss-benches table small|threads|situations|operations|scale";

type Outcome = Result<(), Box<dyn Error + Send + Sync>>;

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let outcome = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["list"] => list(),
        ["case", loss, "f32", ref rest @ ..] => case::<f32>(loss, rest),
        ["case", loss, "f64", ref rest @ ..] => case::<f64>(loss, rest),
        ["table", name] => tables::print(name).ok_or(USAGE.into()),
        _ => Err(USAGE.into()),
    };
    outcome
        .inspect_err(|error| eprintln!("{error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn list() -> Outcome {
    let describe = |subject: subjects::Subject<f32>| {
        json!({
            "name": subject.name,
            "group": subject.group,
            "columns": subject.signature.columns.len(),
            "predictions": subject.signature.predictions,
            "has_label": subject.signature.has_label,
            "row_lens": subject.row_lens,
        })
    };
    let losses: Vec<_> = subjects::all().into_iter().map(describe).collect();
    let instructions = loss_core::InstructionSet::detect().name();
    println!("{}", json!({ "instructions": instructions, "losses": losses }));
    Ok(())
}

fn case<F: Float>(loss: &str, arguments: &[&str]) -> Outcome {
    let ([elements, row_len, threads] | [elements, row_len, threads, "--arrays"]) = arguments
    else {
        return Err(USAGE.into());
    };
    let (elements, row_len) = (elements.parse()?, row_len.parse()?);
    let subject = subjects::named::<F>(loss).ok_or(format!("no loss `{loss}` is timed"))?;
    if !(1..=elements).contains(&row_len) || (subject.row_lens == [1]) != (row_len == 1) {
        return Err(format!("{loss} cannot have rows of {row_len} in {elements} elements").into());
    }
    let run = || case::run(&subject, elements, row_len, arguments.len() > 3);
    Ok(timing::with_threads(threads.parse()?, run)?)
}
