//! burn's operations, on whichever backend a tensor has.

use burn::backend::ops::{BoolTensorOps, FloatTensorOps, IntTensorOps};
use burn::backend::{Dispatch, DispatchDevice, DispatchTensor, Scalar, TensorMetadata};
use burn::tensor::{BoolDType, FloatDType, IntDType, Shape, Slice};
use loss_core::program::{Backend, Binary, Comparison, Unary};
use loss_host::Device;
use std::convert::Infallible;

/// The operations of one device in one float.
///
/// The library's substitutes stand in for `ln_1p` and `powf`: shading languages have no `log1p`, and
/// leave `pow` undefined for a negative base.
#[derive(Clone, Debug)]
pub struct Operations {
    device: DispatchDevice,
    float: FloatDType,
    mask: BoolDType,
}

impl Operations {
    pub(crate) fn new(device: burn::tensor::Device, float: FloatDType) -> Self {
        Self { device: device.as_dispatch().clone(), float, mask: device.settings().bool_dtype }
    }
}

/// Positions in a row. Every backend has this type, and a device's default may be narrower.
const INDEX: IntDType = IntDType::I32;

/// burn has no tensors without axes.
pub(crate) fn with_an_axis(shape: &[usize]) -> Shape {
    Shape::from(if shape.is_empty() { &[1] } else { shape })
}

/// Views of one shape, for the operations that not every backend broadcasts. All have two axes.
fn broadcast<const N: usize>(tensors: [&Tensor; N]) -> [Tensor; N] {
    let shapes = tensors.map(TensorMetadata::shape);
    let widest = |axis: usize| shapes.iter().map(|shape| shape[axis]).find(|&len| len != 1);
    let shape = [0, 1].map(|axis| widest(axis).unwrap_or(1));
    tensors.map(|tensor| expanded(tensor, shape.into()))
}

fn expanded(tensor: &Tensor, shape: Shape) -> Tensor {
    match tensor.dtype() {
        _ if tensor.shape() == shape => tensor.clone(),
        dtype if dtype.is_bool() => Dispatch::bool_expand(tensor.clone(), shape),
        _ => Dispatch::float_expand(tensor.clone(), shape),
    }
}

type Tensor = DispatchTensor;
type Done = Result<Tensor, Infallible>;

impl Backend for Operations {
    type Tensor = Tensor;
    type Mask = Tensor;
    type Error = Infallible;

    fn is_single(&self) -> bool {
        self.float == FloatDType::F32
    }

    fn constant(&mut self, value: f64) -> Done {
        Ok(Dispatch::float_full([1, 1].into(), Scalar::Float(value), &self.device, self.float))
    }

    fn position(&mut self, row_len: usize) -> Done {
        let positions = Dispatch::int_arange(0..row_len as i64, &self.device, INDEX);
        self.reshape(&Dispatch::int_into_float(positions, self.float), &[1, row_len])
    }

    fn unary(&mut self, function: Unary, a: &Tensor) -> Done {
        let function = match function {
            Unary::Neg => Dispatch::float_neg,
            Unary::Abs => Dispatch::float_abs,
            Unary::Sqrt => Dispatch::float_sqrt,
            Unary::Exp => Dispatch::float_exp,
            Unary::Ln => Dispatch::float_log,
            Unary::Sin => Dispatch::float_sin,
            Unary::Cos => Dispatch::float_cos,
            Unary::Tanh => Dispatch::float_tanh,
        };
        Ok(function(a.clone()))
    }

    fn binary(&mut self, operation: Binary, a: &Tensor, b: &Tensor) -> Done {
        let operation = match operation {
            Binary::Add => Dispatch::float_add,
            Binary::Sub => Dispatch::float_sub,
            Binary::Mul => Dispatch::float_mul,
            Binary::Div => Dispatch::float_div,
        };
        Ok(operation(a.clone(), b.clone()))
    }

    fn compare(&mut self, comparison: Comparison, a: &Tensor, b: &Tensor) -> Done {
        let comparison = match comparison {
            Comparison::Less => Dispatch::float_lower,
            Comparison::LessOrEqual => Dispatch::float_lower_equal,
            Comparison::Equal => Dispatch::float_equal,
            Comparison::Unequal => Dispatch::float_not_equal,
        };
        Ok(comparison(a.clone(), b.clone(), self.mask))
    }

    fn and(&mut self, a: &Tensor, b: &Tensor) -> Done {
        let [a, b] = broadcast([a, b]);
        Ok(Dispatch::bool_and(a, b))
    }

    fn or(&mut self, a: &Tensor, b: &Tensor) -> Done {
        let [a, b] = broadcast([a, b]);
        Ok(Dispatch::bool_or(a, b))
    }

    fn not(&mut self, a: &Tensor) -> Done {
        Ok(Dispatch::bool_not(a.clone()))
    }

    fn select(&mut self, mask: &Tensor, set: &Tensor, clear: &Tensor) -> Done {
        let [mask, set, clear] = broadcast([mask, set, clear]);
        Ok(Dispatch::float_mask_where(clear, mask, set))
    }

    fn sum(&mut self, a: &Tensor) -> Done {
        Ok(Dispatch::float_sum_dim(a.clone(), 1))
    }

    fn max(&mut self, a: &Tensor) -> Done {
        Ok(Dispatch::float_max_dim(a.clone(), 1))
    }

    fn pick(&mut self, row: &Tensor, index: &Tensor) -> Done {
        let (count, row_len) = (row.shape()[0].max(index.shape()[0]), row.shape()[1]);
        let index = Dispatch::float_into_int(expanded(index, [count, 1].into()), INDEX);
        Ok(Dispatch::float_gather(1, expanded(row, [count, row_len].into()), index))
    }

    fn atan(&mut self, a: &Tensor) -> Done {
        Ok(Dispatch::float_atan(a.clone()))
    }
}

impl Device for Operations {
    fn convert(&mut self, a: &Tensor) -> Done {
        let conversion = match a.dtype() {
            dtype if dtype == self.float.into() => return Ok(a.clone()),
            dtype if dtype.is_float() => Dispatch::float_cast,
            dtype if dtype.is_bool() => Dispatch::bool_into_float,
            _ => Dispatch::int_into_float,
        };
        Ok(conversion(a.clone(), self.float))
    }

    fn reshape(&mut self, a: &Tensor, shape: &[usize]) -> Done {
        Ok(Dispatch::float_reshape(a.clone(), with_an_axis(shape)))
    }

    fn expand(&mut self, a: &Tensor, shape: &[usize]) -> Done {
        Ok(expanded(a, with_an_axis(shape)))
    }

    fn column(&mut self, a: &Tensor, index: usize) -> Done {
        Ok(Dispatch::float_slice(a.clone(), &[Slice::full(), Slice::index(index as isize)]))
    }

    fn join(&mut self, columns: &[Tensor]) -> Done {
        Ok(Dispatch::float_cat(columns.to_vec(), 1))
    }

    fn floor(&mut self, a: &Tensor) -> Done {
        Ok(Dispatch::float_floor(a.clone()))
    }

    fn total(&mut self, a: &Tensor) -> Done {
        Ok(Dispatch::float_sum_dim(a.clone(), 0))
    }
}
