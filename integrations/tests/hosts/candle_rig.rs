//! Cases in candle.

use crate::rig::{Array, Case, Outcome, Path, Rig, Type, array};
use candle_core::{DType, Device, Result, Tensor, Var};
use loss_candle::{Batch, Criterion};
use loss_host::Argument;

pub enum Candle {}

const TYPES: [(Type, DType); 6] = [
    (Type::F16, DType::F16),
    (Type::Bf16, DType::BF16),
    (Type::F32, DType::F32),
    (Type::F64, DType::F64),
    (Type::Integer, DType::I64),
    (Type::Bool, DType::U8),
];

pub fn criterion(loss: Box<dyn loss_core::Loss>, path: Path) -> Criterion {
    let criterion = Criterion::from(loss);
    if path == Path::Kernel { criterion } else { criterion.without_kernel() }
}

fn leaf(array: &Array) -> Result<Tensor> {
    let (_, dtype) = TYPES.into_iter().find(|&(element, _)| element == array.element).unwrap();
    let tensor =
        Tensor::from_slice(&array.numbers, &*array.shape, &Device::Cpu)?.to_dtype(dtype)?;
    Ok(if array.is_tracked { Var::from_tensor(&tensor)?.into_inner() } else { tensor })
}

fn argument(array: &Array, leaf: &Tensor) -> Result<Argument<Tensor>> {
    let mut tensor = leaf.clone();
    if array.is_scattered {
        let reversed: Vec<_> = (0..tensor.rank()).rev().collect();
        let turned = tensor.permute(&*reversed)?;
        let (padding, len) = (turned.ones_like()?, turned.dim(reversed[0])?);
        let padded = Tensor::cat(&[&padding, &turned, &padding], reversed[0])?.contiguous()?;
        tensor = padded.narrow(reversed[0], len, len)?.permute(reversed)?;
        assert_ne!(tensor.layout().start_offset(), 0);
    }
    Ok(Argument { tensor, shape: array.shape.clone(), is_shared: array.is_shared })
}

/// The batch, and the leaves of its predictions.
fn batch<'a>(criterion: &'a Criterion, case: &Case) -> Result<(Batch<'a>, Vec<Tensor>)> {
    let leaves = case.predictions.iter().map(leaf).collect::<Result<Vec<_>>>()?;
    let predictions = case.predictions.iter().zip(&leaves).map(|(it, leaf)| argument(it, leaf));
    let data = case.data.iter().map(|it| argument(it, &leaf(it)?));
    let mut batch = criterion
        .batch(predictions.collect::<Result<Vec<_>>>()?, data.collect::<Result<Vec<_>>>()?)
        .reduction(case.reduction.unwrap_or_default());
    if let Some(weights) = &case.weights {
        batch = batch.weights(argument(weights, &leaf(weights)?)?);
    }
    Ok((batch, leaves))
}

fn read(tensor: &Tensor) -> Result<Array> {
    let (element, _) = TYPES.into_iter().find(|&(_, dtype)| dtype == tensor.dtype()).unwrap();
    let numbers = tensor.flatten_all()?.to_dtype(DType::F64)?.to_vec1()?;
    Ok(array(&numbers).shaped(tensor.dims()).of(element))
}

fn run(case: &Case, path: Path) -> Result<Outcome> {
    let criterion = criterion(case.loss.clone(), path);
    let (batch, leaves) = batch(&criterion, case)?;
    let result = if case.reduction.is_some() { batch.value()? } else { batch.per_sample()? };
    let value = Array { is_tracked: result.track_op(), ..read(&result)? };
    let root = match &case.upstream {
        Some(upstream) => {
            (&result * leaf(&array(upstream).shaped(&value.shape).of(value.element))?)?
        }
        None => result,
    };
    let store = root.backward()?;
    let tracked = leaves.iter().filter(|leaf| leaf.is_variable());
    let gradients = tracked.map(|leaf| read(store.get(leaf).unwrap())).collect::<Result<_>>()?;
    Ok(Outcome { value, gradients })
}

impl Rig for Candle {
    fn run(case: &Case, path: Path) -> std::result::Result<Outcome, String> {
        run(case, path).map_err(|error| error.to_string())
    }

    fn check(case: &Case, path: Path) -> std::result::Result<(), String> {
        let criterion = criterion(case.loss.clone(), path);
        batch(&criterion, case).unwrap().0.check().map_err(|error| error.to_string())
    }
}
