//! Times typed calls into a ready buffer, as the benchmark page does, for `overhead.py`.
//!
//! The arguments are a loss, a float type and a number of calls. Standard input has a line of
//! numbers each for prediction, target and weights. It prints the value and the best nanoseconds.

use loss_catalog::{BinaryCrossEntropy, CrossEntropy, Focal, Huber, Tweedie};
use loss_core::Float;
use loss_core::ndarray::{ArrayView2, ArrayViewMut2};
use std::error::Error;
use std::hint::black_box;
use std::str::FromStr;
use std::time::{Duration, Instant};

/// `overhead.py` times for as long.
const BUDGET: Duration = Duration::from_millis(30);

type Done<T> = Result<T, Box<dyn Error>>;

fn line<T: FromStr<Err: Error + 'static>>() -> Done<Vec<T>> {
    let line = std::io::stdin().lines().next().ok_or("a line is missing")??;
    Ok(line.split_whitespace().map(str::parse).collect::<Result<_, _>>()?)
}

fn best<F: Into<f64>>(
    calls: u32,
    mut call: impl FnMut() -> Result<F, loss_core::Error>,
) -> Done<()> {
    let value: f64 = call()?.into();
    let (first, mut best) = (Instant::now(), Duration::MAX);
    while first.elapsed() < BUDGET {
        let start = Instant::now();
        for _ in 0..calls {
            black_box(call()?);
        }
        best = best.min(start.elapsed());
    }
    println!("{value} {}", best.as_secs_f64() * 1e9 / f64::from(calls));
    Ok(())
}

fn time<F: Float + Into<f64> + FromStr<Err: Error + 'static>>(loss: &str, calls: u32) -> Done<()> {
    let pred = line::<F>()?;
    let mut gradient = pred.clone();
    macro_rules! plain {
        ($loss:ty) => {{
            let (loss, target, weights) = (<$loss>::default(), line::<F>()?, line::<F>()?);
            best(calls, || {
                black_box(&loss)
                    .batch(&pred, &target)
                    .weights(&weights)
                    .gradient_into(&mut gradient)
            })
        }};
    }
    match loss {
        "Huber" => plain!(Huber),
        "BinaryCrossEntropy" => plain!(BinaryCrossEntropy),
        "Focal" => plain!(Focal),
        "Tweedie" => plain!(Tweedie),
        "CrossEntropy" => {
            let (labels, weights) = (line::<i64>()?, line::<F>()?);
            let shape = (labels.len(), pred.len() / labels.len());
            let logits = ArrayView2::from_shape(shape, &pred)?;
            let mut gradient = ArrayViewMut2::from_shape(shape, &mut gradient)?;
            best(calls, || {
                CrossEntropy
                    .batch(logits, &labels)
                    .weights(&weights)
                    .gradient_into(gradient.view_mut())
            })
        }
        _ => Err(format!("{loss} is not timed").into()),
    }
}

fn main() -> Done<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    match &arguments[..] {
        [loss, float, calls] if float == "float32" => time::<f32>(loss, calls.parse()?),
        [loss, float, calls] if float == "float64" => time::<f64>(loss, calls.parse()?),
        _ => Err("run overhead.py instead".into()),
    }
}
