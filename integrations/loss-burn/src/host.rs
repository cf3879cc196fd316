//! burn's tensors, below the layer that puts their rank and kind in the type.

use crate::device::Operations;
use crate::flex;
use burn::backend::ops::{BoolTensorOps, FloatTensorOps, IntTensorOps};
use burn::backend::{
    AutodiffBackend, Dispatch, DispatchAutodiffContext, DispatchTensor, TensorMetadata,
};
use burn::tensor::kind::Basic;
use burn::tensor::{DType, Device, FloatDType, Tensor};
use loss_core::Column;
use loss_host::{Argument, Arguments, Derivative, Element, Error, Host};
use std::convert::Infallible;

/// Names burn in the bound [`Arguments<Burn>`].
#[derive(Clone, Copy, Debug)]
pub enum Burn {}

impl<const D: usize, K: Basic> Arguments<Burn> for Tensor<D, K> {
    fn append_to(self, arguments: &mut Vec<Argument<DispatchTensor>>) {
        arguments.push(Argument::of::<Burn>(self.into_dispatch()));
    }
}

impl<const D: usize, K: Basic> Arguments<Burn> for &Tensor<D, K> {
    fn append_to(self, arguments: &mut Vec<Argument<DispatchTensor>>) {
        self.clone().append_to(arguments);
    }
}

/// A float tensor with the autodiff setting of another, unless it has one already.
pub(crate) fn beside(tensor: DispatchTensor, other: &DispatchTensor) -> DispatchTensor {
    if has_autodiff(&tensor) || !has_autodiff(other) {
        return tensor;
    }
    DispatchTensor { autodiff: other.autodiff, ..Dispatch::from_inner(tensor) }
}

fn has_autodiff(tensor: &DispatchTensor) -> bool {
    tensor.autodiff != DispatchAutodiffContext::Disabled
}

type Done = Result<DispatchTensor, Infallible>;

impl Host for Burn {
    type Tensor = DispatchTensor;
    type Error = Infallible;
    type Device = Operations;

    // `detach` leaves a leaf that requires a gradient as it is.
    const DETACH: &'static str = "without_autodiff()";

    fn shape(tensor: &DispatchTensor) -> Vec<usize> {
        tensor.shape().to_vec()
    }

    fn element(tensor: &DispatchTensor) -> Element {
        match tensor.dtype() {
            DType::F64 => Element::Double,
            DType::QFloat(_) => Element::Other("quantised numbers".to_owned()),
            float if float.is_float() => Element::Single,
            _ => Element::Whole,
        }
    }

    fn is_tracked(tensor: &DispatchTensor) -> bool {
        has_autodiff(tensor) && Dispatch::is_tracked(tensor)
    }

    fn detach(tensor: &DispatchTensor) -> DispatchTensor {
        if has_autodiff(tensor) && tensor.dtype().is_float() {
            Dispatch::inner(tensor.clone())
        } else {
            DispatchTensor { autodiff: DispatchAutodiffContext::Disabled, ..tensor.clone() }
        }
    }

    fn different_devices(a: &DispatchTensor, b: &DispatchTensor) -> Option<[String; 2]> {
        let devices = [a.device(), b.device()];
        (devices[0] != devices[1]).then(|| devices.map(|device| format!("{device:?}")))
    }

    fn device(tensor: &DispatchTensor, is_single: bool) -> Operations {
        let float = if is_single { FloatDType::F32 } else { FloatDType::F64 };
        Operations::new(Device::new(tensor.device()).without_autodiff(), float)
    }

    fn is_on_cpu(tensor: &DispatchTensor) -> bool {
        flex::plain(tensor).is_some()
    }

    fn to_cpu(tensor: &DispatchTensor) -> Done {
        let to_device = match tensor.dtype() {
            dtype if dtype.is_float() => Dispatch::float_to_device,
            dtype if dtype.is_bool() => Dispatch::bool_to_device,
            _ => Dispatch::int_to_device,
        };
        Ok(to_device(tensor.clone(), Device::flex().as_dispatch()))
    }

    fn with_columns<R>(
        tensors: &[(&DispatchTensor, usize)],
        read: impl FnOnce(Vec<Column<'_>>) -> R,
    ) -> Result<R, Error> {
        let columns = tensors.iter().map(|&(tensor, axes)| flex::column(tensor, axes));
        Ok(read(columns.collect::<Result<_, _>>()?))
    }

    fn from_singles(numbers: Vec<f32>, shape: &[usize]) -> Done {
        Ok(flex::tensor(numbers, shape))
    }

    fn from_doubles(numbers: Vec<f64>, shape: &[usize]) -> Done {
        Ok(flex::tensor(numbers, shape))
    }

    // A backward step is registered for one backend's type, which only a feature could name. So
    // other backends get the gradient from operations that all of them have.
    fn attach(
        value: DispatchTensor,
        prediction: &DispatchTensor,
        derivative: Derivative<DispatchTensor>,
        is_on_cpu: bool,
    ) -> Done {
        if is_on_cpu {
            return Ok(flex::attach(value, prediction, derivative));
        }
        let mut device = Self::device(&value, value.dtype() != DType::F64);
        derivative.tether(&mut device, (&value, &Self::shape(&value)), prediction, Self::detach)
    }
}
