//! Flex, burn's CPU backend: its memory and its backward step.

use crate::device::with_an_axis;
use crate::host::{Burn, beside};
use burn::backend::autodiff::checkpoint::base::Checkpointer;
use burn::backend::autodiff::checkpoint::strategy::NoCheckpointing;
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, Ops, OpsKind};
use burn::backend::flex::FlexTensor;
use burn::backend::ops::FloatTensorOps;
use burn::backend::tensor::FloatTensor;
use burn::backend::{
    Autodiff, BackendTensor, DispatchAutodiffContext, DispatchTensor, DispatchTensorKind, Element,
    Flex, Scalar, TensorMetadata,
};
use burn::tensor::{BoolStore, DType, FloatDType, TensorData, bf16, f16};
use loss_core::{Column, Number};
use loss_host::{Derivative, Error, Host};

/// The primitive of a tensor without autodiff, if it is on Flex.
pub(crate) fn plain(tensor: &DispatchTensor) -> Option<&FlexTensor> {
    use BackendTensor::{Bool, Float, Int};
    match &tensor.kind {
        DispatchTensorKind::Flex(Float(tensor) | Int(tensor) | Bool(tensor)) => Some(tensor),
        _ => None,
    }
}

fn dispatched(tensor: FlexTensor) -> DispatchTensor {
    let kind = DispatchTensorKind::Flex(BackendTensor::Float(tensor));
    DispatchTensor { kind, autodiff: DispatchAutodiffContext::Disabled }
}

pub(crate) fn tensor<F: Element>(numbers: Vec<F>, shape: &[usize]) -> DispatchTensor {
    dispatched(FlexTensor::from_data(TensorData::new(numbers, with_an_axis(shape))))
}

/// The first `axes` axes of a tensor, in its own memory.
pub(crate) fn column(tensor: &DispatchTensor, axes: usize) -> Result<Column<'_>, Error> {
    let unreadable = || {
        let (dtype, device) = (tensor.dtype(), tensor.device());
        Error::Tensor(format!("the kernel cannot read {dtype:?} on {device:?}"))
    };
    let tensor = plain(tensor).ok_or_else(unreadable)?;
    match tensor.dtype() {
        DType::F64 => strided::<f64>(tensor, axes),
        DType::F32 => strided::<f32>(tensor, axes),
        DType::F16 => strided::<f16>(tensor, axes),
        DType::BF16 => strided::<bf16>(tensor, axes),
        DType::I64 => strided::<i64>(tensor, axes),
        DType::I32 => strided::<i32>(tensor, axes),
        DType::I16 => strided::<i16>(tensor, axes),
        DType::I8 => strided::<i8>(tensor, axes),
        DType::U64 => strided::<u64>(tensor, axes),
        DType::U32 => strided::<u32>(tensor, axes),
        DType::U16 => strided::<u16>(tensor, axes),
        DType::U8 | DType::Bool(BoolStore::Native | BoolStore::U8) => strided::<u8>(tensor, axes),
        _ => Err(unreadable()),
    }
}

fn strided<T: Number + Element + bytemuck::Pod>(
    tensor: &FlexTensor,
    axes: usize,
) -> Result<Column<'_>, Error> {
    let layout = tensor.layout();
    let (shape, strides) = (&layout.shape()[..axes], &layout.strides()[..axes]);
    // The memory of an empty tensor need not be aligned, and `storage` insists that it is.
    let data = if layout.num_elements() == 0 { &[] } else { tensor.storage::<T>() };
    Ok(Column::strided(data, layout.start_offset(), shape, strides)?)
}

pub(crate) fn attach(
    value: DispatchTensor,
    prediction: &DispatchTensor,
    derivative: Derivative<DispatchTensor>,
) -> DispatchTensor {
    let (result, earlier) = tracked(beside(value, prediction)).into_parts();
    let step = Step { dtype: prediction.dtype().into() };
    // The strategy matters only to steps that are recomputed, and this one never is.
    let prepared = step.prepare::<NoCheckpointing>([earlier, tracked(prediction.clone()).node()]);
    let result = match prepared.compute_bound().stateful() {
        OpsKind::Tracked(prepared) => prepared.finish(derivative, result),
        OpsKind::UnTracked(prepared) => prepared.finish(result),
    };
    let kind = DispatchTensorKind::Flex(BackendTensor::Autodiff(result));
    let kind = DispatchTensorKind::Autodiff(Box::new(kind));
    DispatchTensor { kind, autodiff: prediction.autodiff }
}

fn tracked(tensor: DispatchTensor) -> FloatTensor<Autodiff<Flex>> {
    if let DispatchTensorKind::Autodiff(kind) = tensor.kind
        && let DispatchTensorKind::Flex(tensor) = *kind
    {
        return tensor.autodiff();
    }
    unreachable!("a tracked prediction on the CPU, and the value beside it, have autodiff on Flex")
}

/// The backward step to one prediction, of this type, and on to those that were attached before.
#[derive(Debug)]
struct Step {
    dtype: FloatDType,
}

impl Backward<Flex, 2> for Step {
    type State = Derivative<DispatchTensor>;

    fn backward(self, ops: Ops<Self::State, 2>, gradients: &mut Gradients, _: &mut Checkpointer) {
        let upstream = gradients.consume::<Flex>(&ops.node);
        let [earlier, prediction] = ops.parents;
        if let Some(prediction) = prediction {
            // The factor comes before the rounding to f16, or a loss scaler could not stop underflow.
            let gradient = Flex::float_cast(pull(ops.state, &upstream), self.dtype);
            gradients.register::<Flex>(prediction.id, gradient);
        }
        if let Some(earlier) = earlier {
            gradients.register::<Flex>(earlier.id, upstream);
        }
    }
}

fn pull(derivative: Derivative<DispatchTensor>, upstream: &FlexTensor) -> FlexTensor {
    let primitive = |tensor: &DispatchTensor| {
        plain(tensor).expect("the derivative of a batch on Flex is on Flex").clone()
    };
    let Some(total) = derivative.as_total().map(primitive) else {
        let upstream = dispatched(upstream.clone());
        let mut device = Burn::device(&upstream, upstream.dtype() != DType::F64);
        let Ok(gradient) = derivative.pull(&mut device, &upstream);
        return primitive(&gradient);
    };
    // As its only owner, Flex scales the gradient in place.
    drop(derivative);
    let upstream = Flex::float_cast(upstream.clone(), FloatDType::F64);
    match upstream.storage::<f64>()[upstream.layout().start_offset()] {
        1.0 => total,
        factor => Flex::float_mul_scalar(total, Scalar::Float(factor)),
    }
}
