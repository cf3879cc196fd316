//! Awkward layouts, types and values, each beside the plain case.

use super::{Trial, header, row};
use crate::data::{Data, Float};
use crate::timing::{best, figure};
use loss_catalog::{BinaryCrossEntropy, CrossEntropy, Huber, KlDivergence, Pinball, Tweedie};
use loss_core::ndarray::{Array2, ArrayView1, ArrayView2, ShapeBuilder, s};
use loss_core::{Column, Input};

const SIDE: usize = 256;
const ELEMENTS: usize = SIDE * SIDE;
const ROW_LEN: usize = 32;

const SITUATIONS: [&str; 10] = [
    "Strided",
    "All transposed",
    "Prediction transposed",
    "Other float",
    "Integers",
    "Ties",
    "Half absent",
    "Tails 20",
    "Tails 100",
    "Tails 1000",
];

/// The arguments of one call. Rows are the last axis of `gradient`.
struct Call<'a, F> {
    pred: ArrayView2<'a, F>,
    target: Column<'a>,
    weights: Column<'a>,
    gradient: &'a mut Array2<F>,
}

macro_rules! lines {
    ($($loss:ident $row_len:tt $tails:tt),*) => {$(
        lines!(@ $loss, f32, $row_len, $tails);
        lines!(@ $loss, f64, $row_len, $tails);
    )*};
    (@ $loss:ident, $float:ty, $row_len:expr, $tails:expr) => {
        line(&Trial::<$float>::new(stringify!($loss), ELEMENTS, $row_len), $tails, &|call| {
            let batch = <$loss as Default>::default().batch(call.pred, call.target.clone());
            let batch = batch.weights(call.weights.clone());
            batch.gradient_into(&mut *call.gradient).expect("the data are valid")
        });
    };
}

pub fn print() {
    header(&[&["Loss", "Plain, ns"], &SITUATIONS[..]].concat());
    // Tweedie overflows further out.
    lines!(Huber 1 3, Pinball 1 3, Tweedie 1 2, BinaryCrossEntropy 1 3);
    lines!(CrossEntropy ROW_LEN 3, KlDivergence ROW_LEN 3);
}

type Run<'r, F> = &'r dyn Fn(&mut Call<'_, F>) -> F;

fn line<F: Float>(trial: &Trial<F>, tails: usize, run: Run<'_, F>) {
    let data = &trial.data;
    let plain = time(data, Form::Plain, run);
    let changed = |change: &dyn Fn(&mut Data<F>, &mut fastrand::Rng)| {
        let mut data = data.clone();
        change(&mut data, &mut fastrand::Rng::with_seed(1));
        time(&data, Form::Plain, run)
    };
    let forms = [Form::Strided, Form::Transposed, Form::Crossed, Form::OtherFloat, Form::Integers];
    let mut times: Vec<f64> = forms.map(|form| time(data, form, run)).into();
    // Half the predictions meet their target, or in a row the same large logit.
    times.push(changed(&|data, rng| {
        for i in (0..ELEMENTS).filter(|_| rng.bool()) {
            data.columns[0][i] = if data.row_len > 1 { F::of(8.0) } else { data.columns[1][i] };
        }
    }));
    times.push(changed(&|data, rng| {
        data.weights.iter_mut().filter(|_| rng.bool()).for_each(|weight| *weight = F::zero());
    }));
    for &reach in &[20.0, 100.0, 1000.0][..tails] {
        times.push(changed(&|data, rng| {
            data.columns[0].fill_with(|| F::of(reach * (2.0 * rng.f64() - 1.0)));
        }));
    }
    let mut cells: Vec<_> = times.iter().map(|time| format!("{:.2}", time / plain)).collect();
    cells.resize(SITUATIONS.len(), String::new());
    row(&trial.label(), [figure(plain)].into_iter().chain(cells));
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Plain,
    /// The prediction is every other element of an array.
    Strided,
    /// Every array is in column-major order.
    Transposed,
    /// The prediction and its gradient are in column-major order.
    Crossed,
    /// The target and the weights are of the other float type.
    OtherFloat,
    /// The target is `i32` and the weights are `u8`.
    Integers,
}

fn time<F: Float>(data: &Data<F>, form: Form, run: Run<'_, F>) -> f64 {
    let has_rows = data.row_len > 1;
    let shape = if has_rows { data.rows(0).dim() } else { (SIDE, SIDE) };
    let matrix = |column: &[F], by_column: bool| {
        let mut matrix = Array2::from_elem(shape.set_f(by_column), F::zero());
        matrix.iter_mut().zip(column).for_each(|(element, &x)| *element = x);
        matrix
    };
    let (all, own) = (form == Form::Transposed, matches!(form, Form::Transposed | Form::Crossed));
    let (pred, mut gradient) = (matrix(&data.columns[0], own), matrix(&data.columns[0], own));
    let spread = Array2::from_shape_fn((shape.0, 2 * shape.1), |(i, j)| pred[(i, j / 2)]);

    let target = matrix(data.columns.get(1).map_or(&[], Vec::as_slice), all);
    let weights = match has_rows {
        true => ArrayView1::from(&data.weights).to_owned().into_dyn(),
        false => matrix(&data.weights, all).into_dyn(),
    };
    let singles = (target.mapv(|x| x.wide() as f32), weights.mapv(|x| x.wide() as f32));
    let doubles = (target.mapv(F::wide), weights.mapv(F::wide));
    let integers = (target.mapv(|x| x.wide().ceil() as i32), weights.mapv(|x| x.wide() as u8 + 1));
    let (target, weights) = match form {
        Form::OtherFloat if F::NAME == "f32" => (doubles.0.into_column(), doubles.1.into_column()),
        Form::OtherFloat => (singles.0.into_column(), singles.1.into_column()),
        Form::Integers => (integers.0.into_column(), integers.1.into_column()),
        _ => (target.into_column(), weights.into_column()),
    };
    let mut call = Call {
        pred: if form == Form::Strided { spread.slice(s![.., ..;2]) } else { pred.view() },
        target: if data.labels.is_empty() { target } else { data.labels.into_column() },
        weights,
        gradient: &mut gradient,
    };
    best(|| run(&mut call)) / ELEMENTS as f64
}
