//! Each operation of a batch, and the calls on one sample.

use super::{Trial, header, row};
use crate::data::Data;
use crate::subjects::as_rows;
use crate::timing::{best, figure};
use loss_catalog::{BinaryCrossEntropy, CrossEntropy, Focal, Huber, Tweedie};
use std::hint::black_box;

const ELEMENTS: usize = 65_536;

/// The times of the batch's operations, and then of `value`, `gradient` and `hessian` on `$sample`.
macro_rules! line {
    ($loss:ident, $row_len:literal, $batch:expr, $sample:expr, $output:expr) => {
        line!(f32, $loss, $row_len, $batch, $sample, $output);
        line!(f64, $loss, $row_len, $batch, $sample, $output);
    };
    ($float:ty, $loss:ident, $row_len:literal, $batch:expr, $sample:expr, $output:expr) => {{
        let trial = Trial::<$float>::new(stringify!($loss), ELEMENTS, $row_len);
        let (loss, data) = (black_box(<$loss as Default>::default()), &trial.data);
        let (pred, target) = $batch(data);
        let batch = loss.batch(pred, target).weights(&data.weights);
        let [mut first, mut second] = [(); 2].map(|()| data.buffers().remove(0));
        let (mut values, upstream) = (data.weights.clone(), data.weights.clone());
        macro_rules! each_sample {
            ($method:ident) => {
                best(|| {
                    for i in 0..data.weights.len() {
                        let (pred, target) = $sample(data, i);
                        black_box(loss.$method(pred, target));
                    }
                })
            };
        }
        let valid = "the data are valid";
        let times = [
            best(|| batch.gradient_into($output(data, &mut first)).expect(valid)),
            best(|| batch.value_and_gradient().expect(valid)),
            best(|| batch.value().expect(valid)),
            best(|| batch.hessian_into($output(data, &mut first)).expect(valid)),
            best(|| batch.per_sample_into(&mut values).expect(valid)),
            best(|| batch.backward_into(&upstream, $output(data, &mut first)).expect(valid)),
            best(|| {
                let (gradient, curvature) = ($output(data, &mut first), $output(data, &mut second));
                batch.newton_into(gradient, curvature).expect(valid)
            }),
            each_sample!(value),
            each_sample!(gradient),
            each_sample!(hessian),
        ];
        row(&trial.label(), times.map(|time| figure(time / ELEMENTS as f64)));
    }};
}

pub fn print() {
    header(&[
        "Loss",
        "`gradient_into`",
        "`value_and_gradient`",
        "`value`",
        "`hessian_into`",
        "`per_sample_into`",
        "`backward_into`",
        "`newton_into`",
        "One `value`",
        "One `gradient`",
        "One `hessian`",
    ]);
    line!(Huber, 1, columns, numbers, flat);
    line!(Tweedie, 1, columns, numbers, flat);
    line!(BinaryCrossEntropy, 1, columns, numbers, flat);
    line!(Focal, 1, columns, numbers, flat);
    line!(CrossEntropy, 32, |data| (Data::rows(data, 0), labels(data)), labelled_row, as_rows);
}

fn columns<F>(data: &Data<F>) -> (&[F], &[F]) {
    (&data.columns[0], &data.columns[1])
}

fn labels<F>(data: &Data<F>) -> &[i64] {
    &data.labels
}

fn numbers<F: Copy>(data: &Data<F>, sample: usize) -> (F, F) {
    (data.columns[0][sample], data.columns[1][sample])
}

fn labelled_row<F>(data: &Data<F>, sample: usize) -> (&[F], i64) {
    (&data.columns[0][sample * data.row_len..][..data.row_len], data.labels[sample])
}

fn flat<'a, F>(_data: &Data<F>, buffer: &'a mut [F]) -> &'a mut [F] {
    buffer
}
