//! Runs a recorded loss on tensors that Python holds.

use crate::error::value_error;
use loss_core::program::{Backend, Binary, Comparison, Unary};
use loss_core::{Order, Reduction};
use loss_host::{Argument, Batch, Device, Error, Output, Recorded};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

type Tensor<'py> = Bound<'py, PyAny>;
type Done<'py> = PyResult<Tensor<'py>>;

/// The value, and by each prediction the derivative of this order, if that is 1 or 2.
///
/// `operations` is an `_operations.Operations`. Each tensor comes with whether it is shared.
/// Without a reduction the value is per sample, and has no derivatives.
pub fn replay<'py>(
    recorded: &Recorded,
    operations: Bound<'py, PyAny>,
    tensors: Vec<(Tensor<'py>, bool)>,
    weights: Option<(Tensor<'py>, bool)>,
    reduction: Option<Reduction>,
    order: usize,
) -> PyResult<(Tensor<'py>, Vec<Tensor<'py>>)> {
    let py = operations.py();
    let argument = |(tensor, is_shared): (Tensor<'py>, bool)| -> PyResult<_> {
        Ok(Argument { shape: tensor.getattr("shape")?.extract()?, tensor, is_shared })
    };
    let batch = Batch {
        arguments: tensors.into_iter().map(argument).collect::<PyResult<_>>()?,
        weights: weights.map(argument).transpose()?,
        output: reduction.map_or(Output::PerSample, Output::Reduced),
    };
    let is_single = operations.getattr("is_single")?.extract()?;
    let order = [Order::Value, Order::Gradient, Order::Hessian][order.min(2)];
    let evaluated = recorded.run(&mut Operations { object: operations, is_single }, &batch, order);
    let evaluated = evaluated.map_err(|error| match error {
        Error::Host(error) => error,
        Error::Loss(error) => value_error(py, &error),
        other => PyValueError::new_err(other.to_string()),
    })?;
    let derivatives = if order == Order::Hessian { evaluated.hessian } else { evaluated.gradient };
    let totals = derivatives.iter().filter_map(|derivative| derivative.as_total().cloned());
    Ok((evaluated.value, totals.collect()))
}

struct Operations<'py> {
    object: Bound<'py, PyAny>,
    is_single: bool,
}

/// Methods that call the Python method of the given name with the same arguments.
macro_rules! forward {
    ($($method:ident($($argument:ident: $type:ty),*) => $name:literal;)*) => {$(
        fn $method(&mut self, $($argument: $type),*) -> Done<'py> {
            self.object.call_method1($name, ($($argument,)*))
        }
    )*};
}

impl<'py> Backend for Operations<'py> {
    type Tensor = Tensor<'py>;
    type Mask = Tensor<'py>;
    type Error = PyErr;

    fn is_single(&self) -> bool {
        self.is_single
    }

    forward! {
        constant(value: f64) => "constant";
        position(row_len: usize) => "position";
        and(a: &Tensor<'py>, b: &Tensor<'py>) => "logical_and";
        or(a: &Tensor<'py>, b: &Tensor<'py>) => "logical_or";
        not(a: &Tensor<'py>) => "logical_not";
        select(mask: &Tensor<'py>, set: &Tensor<'py>, clear: &Tensor<'py>) => "where";
        sum(a: &Tensor<'py>) => "row_sum";
        max(a: &Tensor<'py>) => "row_max";
        pick(row: &Tensor<'py>, index: &Tensor<'py>) => "pick";
        ln_1p(a: &Tensor<'py>) => "log1p";
        exp_m1(a: &Tensor<'py>) => "expm1";
        atan(a: &Tensor<'py>) => "atan";
        powf(base: &Tensor<'py>, exponent: &Tensor<'py>) => "pow";
        copysign(a: &Tensor<'py>, sign: &Tensor<'py>) => "copysign";
    }

    fn unary(&mut self, function: Unary, a: &Tensor<'py>) -> Done<'py> {
        let name = match function {
            Unary::Neg => "neg",
            Unary::Abs => "abs",
            Unary::Sqrt => "sqrt",
            Unary::Exp => "exp",
            Unary::Ln => "log",
            Unary::Sin => "sin",
            Unary::Cos => "cos",
            Unary::Tanh => "tanh",
        };
        self.object.call_method1(name, (a,))
    }

    fn binary(&mut self, operation: Binary, a: &Tensor<'py>, b: &Tensor<'py>) -> Done<'py> {
        let name = match operation {
            Binary::Add => "add",
            Binary::Sub => "sub",
            Binary::Mul => "mul",
            Binary::Div => "div",
        };
        self.object.call_method1(name, (a, b))
    }

    fn compare(&mut self, comparison: Comparison, a: &Tensor<'py>, b: &Tensor<'py>) -> Done<'py> {
        let name = match comparison {
            Comparison::Less => "lt",
            Comparison::LessOrEqual => "le",
            Comparison::Equal => "eq",
            Comparison::Unequal => "ne",
        };
        self.object.call_method1(name, (a, b))
    }
}

impl<'py> Device for Operations<'py> {
    forward! {
        convert(a: &Tensor<'py>) => "convert";
        column(a: &Tensor<'py>, index: usize) => "column";
        join(columns: &[Tensor<'py>]) => "join";
        floor(a: &Tensor<'py>) => "floor";
        total(a: &Tensor<'py>) => "total";
    }

    fn reshape(&mut self, a: &Tensor<'py>, shape: &[usize]) -> Done<'py> {
        self.object.call_method1("reshape", (a, PyTuple::new(a.py(), shape)?))
    }

    fn expand(&mut self, a: &Tensor<'py>, shape: &[usize]) -> Done<'py> {
        self.object.call_method1("broadcast_to", (a, PyTuple::new(a.py(), shape)?))
    }
}
