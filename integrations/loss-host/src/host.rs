//! What is particular to a training framework.

use crate::{Derivative, Device, Error};
use loss_core::Column;

/// What a tensor holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Element {
    /// Floats that are computed in `f32`: that type, `f16` or `bf16`.
    Single,
    /// `f64`.
    Double,
    /// Integers or bools.
    Whole,
    /// A type that no loss takes, by name.
    Other(String),
}

/// A framework's tensors and its graph.
pub trait Host: Sized {
    /// A tensor of any type and rank. Cloning it is cheap.
    type Tensor: Clone;
    /// The error of its operations.
    type Error;
    /// Its operations on one device, in one float.
    type Device: Device<Tensor = Self::Tensor, Error = Self::Error>;

    /// The call with which a user takes a tensor out of the graph.
    const DETACH: &'static str;

    /// The length of each axis.
    fn shape(tensor: &Self::Tensor) -> Vec<usize>;

    /// What the tensor holds.
    fn element(tensor: &Self::Tensor) -> Element;

    /// Whether a backward pass would want the gradient of this tensor of floats.
    fn is_tracked(tensor: &Self::Tensor) -> bool;

    /// The same numbers, outside the graph.
    fn detach(tensor: &Self::Tensor) -> Self::Tensor;

    /// The names of two tensors' devices, if they differ.
    fn different_devices(a: &Self::Tensor, b: &Self::Tensor) -> Option<[String; 2]>;

    /// The operations of a tensor's device, in `f32` if `is_single` and otherwise in `f64`.
    fn device(tensor: &Self::Tensor, is_single: bool) -> Self::Device;

    /// Whether [`Host::with_columns`] can read this detached tensor.
    fn is_on_cpu(tensor: &Self::Tensor) -> bool;

    /// A detached tensor where [`Host::with_columns`] can read it.
    fn to_cpu(tensor: &Self::Tensor) -> Result<Self::Tensor, Self::Error>;

    /// Lends the memory of tensors on the CPU, each as a column of its first so many axes. Any
    /// others have length 1.
    fn with_columns<R>(
        tensors: &[(&Self::Tensor, usize)],
        read: impl FnOnce(Vec<Column<'_>>) -> R,
    ) -> Result<R, Error<Self::Error>>;

    /// A tensor on the CPU that takes over the numbers. It may have `[1]` where `[]` is asked for.
    fn from_singles(numbers: Vec<f32>, shape: &[usize]) -> Result<Self::Tensor, Self::Error>;

    /// Likewise in `f64`.
    fn from_doubles(numbers: Vec<f64>, shape: &[usize]) -> Result<Self::Tensor, Self::Error>;

    /// The value, whose backward step now also gives this tracked prediction its gradient.
    ///
    /// It is called once for each tracked prediction, on the result of the call before. Unless
    /// `is_on_cpu`, neither it nor the backward step may read a tensor.
    fn attach(
        value: Self::Tensor,
        prediction: &Self::Tensor,
        derivative: Derivative<Self::Tensor>,
        is_on_cpu: bool,
    ) -> Result<Self::Tensor, Self::Error>;
}
