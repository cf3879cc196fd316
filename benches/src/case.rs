//! One loss at one size: the Rust side of the comparison with the peers.

use crate::data::{Data, Float, write_raw};
use crate::subjects::Subject;
use crate::{loops, timing};
use loss_core::InstructionSet;
use serde_json::json;
use std::io::{self, Write};

/// Prints a line of JSON with the value and the nanoseconds per element. With `arrays`, there follow
/// the columns, the labels, the weights and the gradients, for the other peers to work on.
pub fn run<F: Float>(
    subject: &Subject<F>,
    elements: usize,
    row_len: usize,
    arrays: bool,
) -> io::Result<()> {
    let data = Data::<F>::draw(subject.signature, elements, row_len);
    let (mut gradients, mut scratch) = (data.buffers(), data.buffers());
    let value = (subject.generated)(&data, &mut gradients);

    let mut times = serde_json::Map::new();
    let mut time = |name: &str, is_loss: bool, call: &dyn Fn(&mut [Vec<F>]) -> F| {
        scratch.iter_mut().for_each(|buffer| buffer.fill(F::nan()));
        let other = call(&mut scratch);
        let agrees = agree(&[other], &[value])
            && scratch.iter().zip(&gradients).all(|(other, gradient)| agree(other, gradient));
        assert!(agrees || !is_loss, "{}: {name} disagrees with loss!", subject.name);
        let time = timing::best(|| call(&mut scratch)) / data.elements() as f64;
        times.insert(name.into(), time.into());
    };
    time("Stream", false, &|out| loops::stream(&data, out));
    time("loss!", true, &|out| (subject.generated)(&data, out));
    if let Some(avx2) = InstructionSet::available().into_iter().find(|set| set.name() == "AVX2") {
        time("AVX2", true, &|out| (subject.generated_on)(avx2, &data, out));
    }
    time("Rust", true, &|out| (subject.plain)(&data, out));

    let mut out = io::stdout().lock();
    writeln!(out, "{}", json!({ "value": value.wide(), "times": times }))?;
    if arrays {
        data.columns.iter().try_for_each(|column| write_raw(&mut out, column))?;
        write_raw(&mut out, &data.labels)?;
        write_raw(&mut out, &data.weights)?;
        gradients.iter().try_for_each(|gradient| write_raw(&mut out, gradient))?;
    }
    Ok(())
}

/// Whether they differ by at most the root of the float's precision, relative to the largest element.
fn agree<F: Float>(observed: &[F], expected: &[F]) -> bool {
    let tolerance =
        F::epsilon().sqrt() * expected.iter().fold(F::zero(), |top, x| top.max(x.abs()));
    observed.iter().zip(expected).all(|(&a, &b)| (a - b).abs() <= tolerance)
}
