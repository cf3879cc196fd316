//! candle's tensors.

use crate::device::Operations;
use crate::graph;
use candle_core::{CpuStorage, DType, Device, Layout, Result, Storage, Tensor, Var};
use loss_core::{Column, Number};
use loss_host::{Argument, Arguments, Derivative, Element, Error, Host};

/// Names candle in the bound [`Arguments<Candle>`].
#[derive(Clone, Copy, Debug)]
pub enum Candle {}

impl Arguments<Candle> for Tensor {
    fn append_to(self, arguments: &mut Vec<Argument<Tensor>>) {
        arguments.push(Argument::of::<Candle>(self));
    }
}

impl Arguments<Candle> for &Tensor {
    fn append_to(self, arguments: &mut Vec<Argument<Tensor>>) {
        self.clone().append_to(arguments);
    }
}

impl Arguments<Candle> for &Var {
    fn append_to(self, arguments: &mut Vec<Argument<Tensor>>) {
        self.as_tensor().append_to(arguments);
    }
}

impl Host for Candle {
    type Tensor = Tensor;
    type Error = candle_core::Error;
    type Device = Operations;

    const DETACH: &'static str = "detach()";

    fn shape(tensor: &Tensor) -> Vec<usize> {
        tensor.dims().to_vec()
    }

    fn element(tensor: &Tensor) -> Element {
        match tensor.dtype() {
            DType::F16 | DType::BF16 | DType::F32 => Element::Single,
            DType::F64 => Element::Double,
            whole if whole.is_int() => Element::Whole,
            other => Element::Other(other.as_str().to_owned()),
        }
    }

    fn is_tracked(tensor: &Tensor) -> bool {
        tensor.track_op()
    }

    fn detach(tensor: &Tensor) -> Tensor {
        tensor.detach()
    }

    fn different_devices(a: &Tensor, b: &Tensor) -> Option<[String; 2]> {
        let name = |tensor: &Tensor| format!("{:?}", tensor.device());
        (!a.device().same_device(b.device())).then(|| [name(a), name(b)])
    }

    fn device(tensor: &Tensor, is_single: bool) -> Operations {
        let float = if is_single { DType::F32 } else { DType::F64 };
        Operations { device: tensor.device().clone(), float }
    }

    fn is_on_cpu(tensor: &Tensor) -> bool {
        tensor.device().is_cpu()
    }

    fn to_cpu(tensor: &Tensor) -> Result<Tensor> {
        tensor.to_device(&Device::Cpu)
    }

    fn with_columns<R>(
        tensors: &[(&Tensor, usize)],
        read: impl FnOnce(Vec<Column<'_>>) -> R,
    ) -> std::result::Result<R, Error<Self::Error>> {
        let locked: Vec<_> =
            tensors.iter().map(|&(tensor, axes)| (tensor.storage_and_layout(), axes)).collect();
        let columns = locked.iter().map(|&((ref storage, layout), axes)| match &**storage {
            Storage::Cpu(CpuStorage::U8(data)) => column(data, layout, axes),
            Storage::Cpu(CpuStorage::U32(data)) => column(data, layout, axes),
            Storage::Cpu(CpuStorage::I16(data)) => column(data, layout, axes),
            Storage::Cpu(CpuStorage::I32(data)) => column(data, layout, axes),
            Storage::Cpu(CpuStorage::I64(data)) => column(data, layout, axes),
            Storage::Cpu(CpuStorage::BF16(data)) => column(data, layout, axes),
            Storage::Cpu(CpuStorage::F16(data)) => column(data, layout, axes),
            Storage::Cpu(CpuStorage::F32(data)) => column(data, layout, axes),
            Storage::Cpu(CpuStorage::F64(data)) => column(data, layout, axes),
            other => Err(Error::Tensor(format!("the kernel cannot read {:?}", other.dtype()))),
        });
        Ok(read(columns.collect::<std::result::Result<_, _>>()?))
    }

    fn from_singles(numbers: Vec<f32>, shape: &[usize]) -> Result<Tensor> {
        Tensor::from_vec(numbers, shape, &Device::Cpu)
    }

    fn from_doubles(numbers: Vec<f64>, shape: &[usize]) -> Result<Tensor> {
        Tensor::from_vec(numbers, shape, &Device::Cpu)
    }

    fn attach(
        value: Tensor,
        prediction: &Tensor,
        derivative: Derivative<Tensor>,
        is_on_cpu: bool,
    ) -> Result<Tensor> {
        graph::attach(&value, prediction, derivative, is_on_cpu)
    }
}

fn column<'a, T: Number, E>(
    data: &'a [T],
    layout: &Layout,
    axes: usize,
) -> std::result::Result<Column<'a>, Error<E>> {
    let strides: Vec<_> = layout.stride()[..axes].iter().map(|&stride| stride as isize).collect();
    Ok(Column::strided(data, layout.start_offset(), &layout.dims()[..axes], &strides)?)
}
