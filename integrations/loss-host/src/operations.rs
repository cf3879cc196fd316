//! A batch as tensor operations: its program, with weights, validity and the reduction around it.

mod validity;
mod weights;

use crate::batch::Geometry;
use crate::device::Compound;
use crate::{Argument, Batch, Derivative, Device, Evaluated, Output};
use loss_core::program::{Backend, Binary, Extent, Inputs, Source};
use loss_core::{Declaration, Kind, Program, Reduction};
use validity::Validity;

type Done<D, T> = Result<T, <D as Backend>::Error>;
type Tensor<D> = <D as Backend>::Tensor;

/// The derivative of each sample's loss by one prediction, as count × width.
struct Slopes<'a, T> {
    tensor: T,
    width: usize,
    prediction: &'a Argument<T>,
}

/// The samples' own results. Those of bad and of absent samples are arbitrary.
struct Samples<'a, D: Device> {
    values: D::Tensor,
    /// The gradient by each prediction and then the Hessian, as far as the program has them.
    slopes: Vec<Slopes<'a, D::Tensor>>,
    validity: Validity<D>,
    /// As count × 1.
    weights: Option<D::Tensor>,
}

pub(crate) fn run<D: Device>(
    device: &mut D,
    declaration: &Declaration,
    program: &Program,
    batch: &Batch<D::Tensor>,
    geometry: &Geometry,
) -> Done<D, Evaluated<D::Tensor>> {
    let predictions = &batch.arguments[..declaration.predictions.len()];
    let (value, mut gradient) = if geometry.count == 0 {
        let orders = [program.gradient(), program.hessian()].into_iter();
        let wanted = orders.filter(|order| !order.is_empty()).flat_map(|_| predictions);
        nothing(device, wanted, batch.output, geometry)?
    } else {
        let samples = replay(device, declaration, program, batch, geometry)?;
        match batch.output {
            Output::Reduced(reduction) => reduce(device, samples, reduction, geometry.count)?,
            Output::PerSample => hand_out(device, samples, batch, geometry)?,
        }
    };
    let hessian = gradient.split_off(gradient.len().min(predictions.len()));
    Ok(Evaluated { value, gradient, hessian })
}

type Results<D> = (Tensor<D>, Vec<Derivative<Tensor<D>>>);

/// The results of an empty batch. Devices differ in what they make of empty reductions.
fn nothing<'a, D: Device<Tensor: 'a>>(
    device: &mut D,
    predictions: impl Iterator<Item = &'a Argument<D::Tensor>>,
    output: Output,
    geometry: &Geometry,
) -> Done<D, Results<D>> {
    let is_reduced = output != Output::PerSample;
    let value = device.filled(0.0, if is_reduced { &[] } else { &geometry.samples })?;
    let derivatives = predictions.map(|Argument { shape, .. }| {
        let total = Derivative::of_total(device.filled(0.0, shape)?, shape);
        Ok(if is_reduced { total } else { Derivative { outputs: 0, is_total: false, ..total } })
    });
    Ok((value, derivatives.collect::<Result<_, _>>()?))
}

fn replay<'a, D: Device>(
    device: &mut D,
    declaration: &Declaration,
    program: &Program,
    batch: &'a Batch<D::Tensor>,
    &Geometry { count, row_len, .. }: &Geometry,
) -> Done<D, Samples<'a, D>> {
    let mut validity = Validity::new();
    let (mut scalars, mut rows) = (Vec::new(), Vec::new());
    for (argument, (_, kind)) in batch.arguments.iter().zip(declaration.arguments()) {
        let tensor = argument.flattened(device, count, kind.width(row_len))?;
        validity.require_kind(device, &tensor, kind, row_len)?;
        match kind {
            Kind::Row => rows.push(tensor),
            Kind::Fixed(len) => {
                for index in 0..len {
                    scalars.push(device.column(&tensor, index)?);
                }
            }
            Kind::Real | Kind::Bool | Kind::Index => scalars.push(tensor),
        }
    }
    let weights = batch.weights.as_ref().map(|weights| {
        let weights = weights.flattened(device, count, 1)?;
        validity.require_weights(device, &weights)?;
        device.expand(&weights, &[count, 1])
    });
    let weights = weights.transpose()?;

    let replayed = program.replay(device, &Inputs { scalars: &scalars, rows: &rows, row_len })?;
    for (&(_, step), (_, holds)) in program.requirements().iter().zip(replayed.requirements) {
        let width = if program.extent(step) == Extent::Row { row_len } else { 1 };
        validity.require(device, holds, width)?;
    }
    let values = device.expand(&replayed.value, &[count, 1])?;
    validity.require_finite(device, &values, 1)?;

    let mut slopes = Vec::new();
    for order in [replayed.gradient, replayed.hessian].iter().filter(|order| !order.is_empty()) {
        let mut by_scalar = order.iter().filter(|(source, _)| matches!(source, Source::Scalar(_)));
        let mut by_row = order.iter().filter(|(source, _)| matches!(source, Source::Row(_)));
        for (prediction, &(_, kind)) in batch.arguments.iter().zip(declaration.predictions) {
            let width = kind.width(row_len);
            let parts: Result<Vec<_>, _> = if kind == Kind::Row {
                by_row.by_ref().take(1).map(|(_, a)| device.expand(a, &[count, width])).collect()
            } else {
                by_scalar.by_ref().take(width).map(|(_, a)| device.expand(a, &[count, 1])).collect()
            };
            let tensor = match &parts?[..] {
                [whole] => whole.clone(),
                columns => device.join(columns)?,
            };
            slopes.push(Slopes { tensor, width, prediction });
        }
    }
    Ok(Samples { values, slopes, validity, weights })
}

/// Whatever is not finite reaches a total, and a bad total then spoils every result.
fn reduce<D: Device>(
    device: &mut D,
    Samples { values, slopes, mut validity, weights }: Samples<'_, D>,
    reduction: Reduction,
    count: usize,
) -> Done<D, Results<D>> {
    let shares = weights::shares(device, weights.as_ref(), reduction, count)?;
    let presence = weights.map(|weights| device.is_nonzero(&weights)).transpose()?;
    let mut overall = Validity::new();
    let mut weighted = Vec::with_capacity(slopes.len());
    for Slopes { tensor, width, prediction } in slopes {
        let tensor = device.binary(Binary::Mul, &tensor, &shares)?;
        let mut tensor = without_absent(device, presence.as_ref(), tensor)?;
        if prediction.is_shared {
            tensor = device.total(&tensor)?;
            overall.require_finite(device, &tensor, width)?;
        } else {
            validity.require_finite(device, &tensor, width)?;
        }
        weighted.push((tensor, &prediction.shape));
    }
    let spoiler = validity.spoiler(device)?;
    let values = device.binary(Binary::Add, &values, &spoiler)?;
    let terms = device.binary(Binary::Mul, &values, &shares)?;
    let terms = without_absent(device, presence.as_ref(), terms)?;
    let value = device.total(&terms)?;
    overall.require_finite(device, &value, 1)?;

    let spoiler = overall.spoiler(device)?;
    let mut finish = |tensor, shape: &[usize]| {
        let spoiled = device.binary(Binary::Add, &tensor, &spoiler)?;
        device.reshape(&spoiled, shape)
    };
    let value = finish(value, &[])?;
    let derivatives = weighted
        .into_iter()
        .map(|(tensor, shape)| Ok(Derivative::of_total(finish(tensor, shape)?, shape)));
    Ok((value, derivatives.collect::<Result<_, _>>()?))
}

fn hand_out<D: Device>(
    device: &mut D,
    Samples { values, slopes, mut validity, weights }: Samples<'_, D>,
    batch: &Batch<D::Tensor>,
    geometry: &Geometry,
) -> Done<D, Results<D>> {
    for Slopes { tensor, width, .. } in &slopes {
        validity.require_finite(device, tensor, *width)?;
    }
    let spoiler = validity.spoiler(device)?;
    let presence = weights.map(|weights| device.is_nonzero(&weights)).transpose()?;
    let mut finish = |tensor, shape: &[usize]| {
        let spoiled = device.binary(Binary::Add, &tensor, &spoiler)?;
        let masked = without_absent(device, presence.as_ref(), spoiled)?;
        device.reshape(&masked, shape)
    };
    let value = finish(values, &geometry.samples)?;
    let derivatives = slopes.into_iter().map(|Slopes { tensor, width, prediction }| {
        let (outputs, shape) = (geometry.count, prediction.shape.clone());
        let slopes = finish(tensor, &[outputs, width])?;
        Ok(Derivative {
            slopes,
            outputs,
            width,
            shape,
            is_total: false,
            weights: batch.weights.clone(),
        })
    });
    Ok((value, derivatives.collect::<Result<_, _>>()?))
}

/// Selects, since a product with weight 0 would let NaN through.
fn without_absent<D: Device>(
    device: &mut D,
    presence: Option<&D::Mask>,
    tensor: D::Tensor,
) -> Done<D, D::Tensor> {
    match presence {
        Some(is_present) => device.keep(is_present, &tensor, 0.0),
        None => Ok(tensor),
    }
}
