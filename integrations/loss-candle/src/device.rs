//! candle's operations.

use candle_core::op::CmpOp;
use candle_core::{DType, Error, Result, Tensor};
use loss_core::program::{Backend, Binary, Comparison, Unary};
use loss_host::Device;

/// The operations of one device in one float. Masks are tensors of `u8`.
///
/// candle has no `ln_1p`, `exp_m1`, `atan` or `copysign`, and its `pow` is exp(y·ln x), so the
/// library's substitutes stand in for all five.
#[derive(Clone, Debug)]
pub struct Operations {
    pub(crate) device: candle_core::Device,
    pub(crate) float: DType,
}

/// Views of one shape, for the operations that do not broadcast.
fn broadcast<const N: usize>(tensors: [&Tensor; N]) -> Result<[Tensor; N]> {
    let mut shape = tensors[0].shape().clone();
    for tensor in &tensors[1..] {
        shape = shape.broadcast_shape_binary_op(tensor.shape(), "loss")?;
    }
    let mut views = tensors.map(Tensor::clone);
    for view in &mut views {
        *view = view.broadcast_as(&shape)?;
    }
    Ok(views)
}

impl Backend for Operations {
    type Tensor = Tensor;
    type Mask = Tensor;
    type Error = Error;

    fn is_single(&self) -> bool {
        self.float == DType::F32
    }

    // `full` fills on the device, where the operations that take a number would upload it.
    fn constant(&mut self, value: f64) -> Result<Tensor> {
        if self.is_single() {
            Tensor::full(value as f32, (1, 1), &self.device)
        } else {
            Tensor::full(value, (1, 1), &self.device)
        }
    }

    fn position(&mut self, row_len: usize) -> Result<Tensor> {
        Tensor::arange(0, row_len as i64, &self.device)?.to_dtype(self.float)?.unsqueeze(0)
    }

    fn unary(&mut self, function: Unary, a: &Tensor) -> Result<Tensor> {
        match function {
            Unary::Neg => a.neg(),
            Unary::Abs => a.abs(),
            Unary::Sqrt => a.sqrt(),
            Unary::Exp => a.exp(),
            Unary::Ln => a.log(),
            Unary::Sin => a.sin(),
            Unary::Cos => a.cos(),
            Unary::Tanh => a.tanh(),
        }
    }

    fn binary(&mut self, operation: Binary, a: &Tensor, b: &Tensor) -> Result<Tensor> {
        match operation {
            Binary::Add => a.broadcast_add(b),
            Binary::Sub => a.broadcast_sub(b),
            Binary::Mul => a.broadcast_mul(b),
            Binary::Div => a.broadcast_div(b),
        }
    }

    fn compare(&mut self, comparison: Comparison, a: &Tensor, b: &Tensor) -> Result<Tensor> {
        let [a, b] = broadcast([a, b])?;
        let op = match comparison {
            Comparison::Less => CmpOp::Lt,
            Comparison::LessOrEqual => CmpOp::Le,
            Comparison::Equal => CmpOp::Eq,
            Comparison::Unequal => CmpOp::Ne,
        };
        a.cmp(&b, op)
    }

    fn and(&mut self, a: &Tensor, b: &Tensor) -> Result<Tensor> {
        a.broadcast_minimum(b)
    }

    fn or(&mut self, a: &Tensor, b: &Tensor) -> Result<Tensor> {
        a.broadcast_maximum(b)
    }

    fn not(&mut self, a: &Tensor) -> Result<Tensor> {
        a.eq(&a.zeros_like()?)
    }

    fn select(&mut self, mask: &Tensor, set: &Tensor, clear: &Tensor) -> Result<Tensor> {
        let [mask, set, clear] = broadcast([mask, set, clear])?;
        mask.where_cond(&set, &clear)
    }

    fn sum(&mut self, a: &Tensor) -> Result<Tensor> {
        a.sum_keepdim(1)
    }

    fn max(&mut self, a: &Tensor) -> Result<Tensor> {
        a.max_keepdim(1)
    }

    fn pick(&mut self, row: &Tensor, index: &Tensor) -> Result<Tensor> {
        let ((rows, row_len), indices) = (row.dims2()?, index.dim(0)?);
        let count = rows.max(indices);
        let index = index.to_dtype(DType::U32)?.broadcast_as((count, 1))?.contiguous()?;
        row.broadcast_as((count, row_len))?.contiguous()?.gather(&index, 1)
    }
}

impl Device for Operations {
    fn convert(&mut self, a: &Tensor) -> Result<Tensor> {
        a.to_dtype(self.float)
    }

    fn reshape(&mut self, a: &Tensor, shape: &[usize]) -> Result<Tensor> {
        a.reshape(shape)
    }

    fn expand(&mut self, a: &Tensor, shape: &[usize]) -> Result<Tensor> {
        a.broadcast_as(shape)
    }

    fn column(&mut self, a: &Tensor, index: usize) -> Result<Tensor> {
        a.narrow(1, index, 1)
    }

    fn join(&mut self, columns: &[Tensor]) -> Result<Tensor> {
        Tensor::cat(columns, 1)
    }

    fn floor(&mut self, a: &Tensor) -> Result<Tensor> {
        a.floor()
    }

    fn total(&mut self, a: &Tensor) -> Result<Tensor> {
        a.sum_keepdim(0)
    }
}
