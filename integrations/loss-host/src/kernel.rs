//! A batch on the CPU, through the library's kernel.

use crate::batch::Geometry;
use crate::{Argument, Batch, Derivative, Device, Error, Evaluated, Host, Output};
use loss_core::ndarray::ArrayD;
use loss_core::{DynBatch, Float, Loss, Shared};

/// A float in which a host can be handed results.
pub(crate) trait Working: Float {
    const NAN: Self;

    fn tensor<H: Host>(numbers: Vec<Self>, shape: &[usize]) -> Result<H::Tensor, H::Error>;
}

impl Working for f32 {
    const NAN: Self = Self::NAN;

    fn tensor<H: Host>(numbers: Vec<Self>, shape: &[usize]) -> Result<H::Tensor, H::Error> {
        H::from_singles(numbers, shape)
    }
}

impl Working for f64 {
    const NAN: Self = Self::NAN;

    fn tensor<H: Host>(numbers: Vec<Self>, shape: &[usize]) -> Result<H::Tensor, H::Error> {
        H::from_doubles(numbers, shape)
    }
}

type Done<H, T> = Result<T, Error<<H as Host>::Error>>;

/// The results, or the library's error for bad numbers too.
pub(crate) fn run<H: Host, F: Working>(
    loss: &dyn Loss,
    batch: &Batch<H::Tensor>,
    wants_gradient: bool,
) -> Done<H, Evaluated<H::Tensor>> {
    if batch.output == Output::PerSample {
        return per_sample::<H, F>(loss, batch, wants_gradient);
    }
    let (value, gradient) = lend::<H, F, _>(loss, batch, |batch| {
        if wants_gradient { batch.value_and_gradient() } else { Ok((batch.value()?, Vec::new())) }
    })?;
    reduced::<H, F>(batch, value, gradient.into_iter().map(numbers))
}

/// The results of a reduced batch that holds a bad number.
pub(crate) fn spoiled<H: Host, F: Working>(
    loss: &dyn Loss,
    batch: &Batch<H::Tensor>,
    gradients: usize,
) -> Done<H, Evaluated<H::Tensor>> {
    // A bad weight is found before a bad reduction, and must not hide it.
    batch.check_settings::<F>(loss, batch.geometry(loss)?.row_len)?;
    let predictions = batch.arguments[..gradients].iter();
    reduced::<H, F>(batch, F::NAN, predictions.map(|it| vec![F::NAN; it.shape.iter().product()]))
}

fn reduced<H: Host, F: Working>(
    batch: &Batch<H::Tensor>,
    value: F,
    gradient: impl Iterator<Item = Vec<F>>,
) -> Done<H, Evaluated<H::Tensor>> {
    let gradient = gradient.zip(&batch.arguments).map(|(slopes, Argument { shape, .. })| {
        Ok(Derivative::of_total(F::tensor::<H>(slopes, shape)?, shape))
    });
    let gradient = gradient.collect::<Result<_, _>>().map_err(Error::Host)?;
    let value = F::tensor::<H>(vec![value], &[]).map_err(Error::Host)?;
    Ok(Evaluated { value, gradient, hessian: Vec::new() })
}

fn per_sample<H: Host, F: Working>(
    loss: &dyn Loss,
    batch: &Batch<H::Tensor>,
    wants_gradient: bool,
) -> Done<H, Evaluated<H::Tensor>> {
    let Geometry { samples, count, row_len } = batch.geometry(loss)?;
    let predictions = loss.declaration().predictions;
    // Upstream weighs each sample's slopes, so those of a shared prediction cannot be summed yet.
    let mut unshared = batch.clone();
    for (prediction, &(_, kind)) in unshared.arguments.iter_mut().zip(predictions) {
        if prediction.is_shared {
            let row = prediction.shape_as(kind);
            let [narrow, shape] = [&vec![1; samples.len()], &samples].map(|it| [it, row].concat());
            let mut device = H::device(&prediction.tensor, true);
            let view = device.reshape(&prediction.tensor, &narrow).map_err(Error::Host)?;
            let tensor = device.expand(&view, &shape).map_err(Error::Host)?;
            *prediction = Argument { tensor, shape, is_shared: false };
        }
    }
    let (values, slopes) = lend::<H, F, _>(loss, &unshared, |batch| {
        let values = batch.per_sample()?;
        Ok((values, if wants_gradient { batch.backward(Shared(1.0))? } else { Vec::new() }))
    })?;
    let by_prediction = slopes.into_iter().zip(&batch.arguments).zip(predictions);
    let gradient = by_prediction.map(|((slopes, prediction), (_, kind))| {
        let (width, shape) = (kind.width(row_len), prediction.shape.clone());
        let slopes = F::tensor::<H>(numbers(slopes), &[count, width])?;
        let weights = batch.weights.clone();
        Ok(Derivative { slopes, outputs: count, width, shape, is_total: false, weights })
    });
    let gradient = gradient.collect::<Result<_, _>>().map_err(Error::Host)?;
    let value = F::tensor::<H>(numbers(values), &samples).map_err(Error::Host)?;
    Ok(Evaluated { value, gradient, hessian: Vec::new() })
}

/// Runs an operation of the library on the tensors' own memory.
fn lend<H: Host, F: Working, R>(
    loss: &dyn Loss,
    batch: &Batch<H::Tensor>,
    operation: impl FnOnce(DynBatch<'_, F>) -> Result<R, loss_core::Error>,
) -> Done<H, R> {
    let parts = || batch.tensors(loss.declaration());
    let tensors: Vec<_> = parts().map(|(it, kind)| (&it.tensor, it.shape_as(kind).len())).collect();
    let result = H::with_columns(&tensors, |columns| {
        let columns = columns.into_iter().zip(parts());
        let columns =
            columns.map(|(column, (it, _))| if it.is_shared { column.shared() } else { column });
        operation(batch.of_columns(loss, columns.collect()))
    })?;
    Ok(result?)
}

/// The library's results are in row-major order, from the start of their memory.
fn numbers<F>(array: ArrayD<F>) -> Vec<F> {
    array.into_raw_vec_and_offset().0
}
