//! Cases in burn.

use crate::rig::{Array, Case, Outcome, Path, Rig, Type, array};
use burn::backend::DispatchTensor;
use burn::tensor::{DType, Device, IntDType, Tensor, TensorData};
use loss_burn::{Batch, Criterion, Error};
use loss_host::Argument;

pub enum Burn {}

const FLOATS: [(Type, DType); 4] = [
    (Type::F16, DType::F16),
    (Type::Bf16, DType::BF16),
    (Type::F32, DType::F32),
    (Type::F64, DType::F64),
];

pub fn criterion(loss: Box<dyn loss_core::Loss>, path: Path) -> Criterion {
    let criterion = Criterion::from(loss);
    if path == Path::Kernel { criterion } else { criterion.without_kernel() }
}

/// The numbers as floats along one axis.
fn leaf(array: &Array) -> Tensor<1> {
    let float = FLOATS.into_iter().find(|&(element, _)| element == array.element);
    let dtype = float.map_or(DType::F64, |(_, dtype)| dtype);
    let data = TensorData::new(array.numbers.clone(), [array.numbers.len()]);
    let tensor = Tensor::from_data(data, (&Device::flex().autodiff(), dtype));
    tensor.set_require_grad(array.is_tracked && float.is_some())
}

fn argument(array: &Array, leaf: &Tensor<1>) -> Argument<DispatchTensor> {
    let tensor = match array.shape[..] {
        [] | [_] => shaped(array, leaf.clone()),
        [a, b] => shaped(array, leaf.clone().reshape([a, b])),
        [a, b, c] => shaped(array, leaf.clone().reshape([a, b, c])),
        _ => panic!("no case has four axes"),
    };
    Argument { is_shared: array.is_shared, ..Argument::of::<loss_burn::Burn>(tensor) }
}

fn shaped<const D: usize>(array: &Array, tensor: Tensor<D>) -> DispatchTensor {
    // Reversing an axis twice, with a copy between, gives it a negative stride.
    macro_rules! laid_out {
        ($tensor:expr) => {{
            let mut tensor = $tensor;
            if array.is_scattered {
                let reversed: [usize; D] = std::array::from_fn(|axis| D - 1 - axis);
                let turned = tensor.flip([0]).permute(reversed);
                let (padding, len) = (turned.ones_like(), turned.dims()[D - 1]);
                let padded = Tensor::cat(vec![padding.clone(), turned, padding], D - 1);
                tensor = padded.narrow(D - 1, len, len).permute(reversed).flip([0]);
            }
            tensor.into_dispatch()
        }};
    }
    match array.element {
        Type::Integer => laid_out!(tensor.cast(IntDType::I64)),
        Type::Bool => laid_out!(tensor.not_equal_elem(0.0)),
        _ => laid_out!(tensor),
    }
}

/// The batch, and the leaves of its predictions.
fn batch<'a>(criterion: &'a Criterion, case: &Case) -> (Batch<'a>, Vec<Tensor<1>>) {
    let leaves: Vec<_> = case.predictions.iter().map(leaf).collect();
    let predictions = case.predictions.iter().zip(&leaves).map(|(it, leaf)| argument(it, leaf));
    let data = case.data.iter().map(|it| argument(it, &leaf(it)));
    let mut batch = criterion
        .batch(predictions.collect::<Vec<_>>(), data.collect::<Vec<_>>())
        .reduction(case.reduction.unwrap_or_default());
    if let Some(weights) = &case.weights {
        batch = batch.weights(argument(weights, &leaf(weights)));
    }
    (batch, leaves)
}

fn read<const D: usize>(tensor: Tensor<D>) -> Array {
    let (element, _) = FLOATS.into_iter().find(|&(_, dtype)| dtype == tensor.dtype()).unwrap();
    let (shape, is_tracked) = (tensor.dims(), tensor.is_tracked());
    let numbers: Vec<f64> = tensor.into_data().iter().collect();
    Array { is_tracked, ..array(&numbers).shaped(&shape).of(element) }
}

fn backward<const D: usize>(case: &Case, result: Tensor<D>, leaves: &[Tensor<1>]) -> Outcome {
    assert!(result.is_autodiff());
    let value = read(result.clone());
    if !value.is_tracked {
        return Outcome { value, gradients: Vec::new() };
    }
    let store = match &case.upstream {
        Some(upstream) => {
            let upstream = leaf(&array(upstream).of(value.element)).reshape(result.dims());
            (result * upstream).backward()
        }
        None => result.backward(),
    };
    let tracked = leaves.iter().filter(|leaf| leaf.is_require_grad());
    Outcome { value, gradients: tracked.map(|leaf| read(leaf.grad(&store).unwrap())).collect() }
}

fn run(case: &Case, path: Path) -> Result<Outcome, Error> {
    let criterion = criterion(case.loss.clone(), path);
    let (batch, leaves) = batch(&criterion, case);
    let (first, &(_, kind)) = (&case.predictions[0], &case.loss.declaration().predictions[0]);
    Ok(match case.reduction {
        Some(_) => backward(case, batch.value()?, &leaves),
        None if first.shape.len() == 2 + usize::from(kind.is_row()) => {
            backward(case, batch.per_sample::<2>()?, &leaves)
        }
        None => backward(case, batch.per_sample::<1>()?, &leaves),
    })
}

impl Rig for Burn {
    fn run(case: &Case, path: Path) -> Result<Outcome, String> {
        run(case, path).map_err(|error| error.to_string())
    }

    fn check(case: &Case, path: Path) -> Result<(), String> {
        let criterion = criterion(case.loss.clone(), path);
        batch(&criterion, case).0.check().map_err(|error| error.to_string())
    }
}
