//! The tensors of one call, and what is known of them without reading them.

use crate::{Derivative, Device};
use loss_core::{Column, Declaration, DynBatch, Float, Kind, Loss, Reduction};

/// One tensor of a batch.
#[derive(Clone, Debug)]
pub struct Argument<T> {
    /// The numbers, of any type and layout.
    pub tensor: T,
    /// The tensor's shape.
    pub shape: Vec<usize>,
    /// Whether it is one number or row that every sample gets.
    pub is_shared: bool,
}

impl<T> Argument<T> {
    /// The shape as the loss sees it. Not every host has tensors without axes, so a shared number
    /// may have one axis of length 1.
    pub(crate) fn shape_as(&self, kind: Kind) -> &[usize] {
        if self.is_shared && !kind.is_row() && self.shape == [1] { &[] } else { &self.shape }
    }

    /// In the working float, as count × width, or as 1 × width if it is shared.
    pub(crate) fn flattened<D: Device<Tensor = T>>(
        &self,
        device: &mut D,
        count: usize,
        width: usize,
    ) -> Result<T, D::Error> {
        let converted = device.convert(&self.tensor)?;
        device.reshape(&converted, &[if self.is_shared { 1 } else { count }, width])
    }

    /// A column of the same shape that stands in where only shapes matter.
    fn outline(&self, kind: Kind) -> Result<Column<'static>, loss_core::Error> {
        let column = zeros(self.shape_as(kind))?;
        Ok(if self.is_shared { column.shared() } else { column })
    }
}

fn zeros(shape: &[usize]) -> Result<Column<'static>, loss_core::Error> {
    Column::strided(&[0_u8], 0, shape, &vec![0; shape.len()])
}

/// What becomes of the losses of the samples.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Output {
    /// They are weighted and reduced to one number.
    Reduced(Reduction),
    /// They are handed out unweighted, with 0 where the weight is 0.
    PerSample,
}

/// The tensors of one call.
#[derive(Clone, Debug)]
pub struct Batch<T> {
    /// The predictions and then the data.
    pub arguments: Vec<Argument<T>>,
    /// The weights of the samples.
    pub weights: Option<Argument<T>>,
    /// What is wanted.
    pub output: Output,
}

/// The results of a call.
#[derive(Clone, Debug)]
pub struct Evaluated<T> {
    /// The reduced loss, without axes, or the losses in the shape of the samples.
    pub value: T,
    /// The derivative by each prediction, if it was asked for.
    pub gradient: Vec<Derivative<T>>,
    /// Likewise the Hessian's diagonal, or the curvature.
    pub hessian: Vec<Derivative<T>>,
}

/// The sizes of a batch whose shapes agree.
pub(crate) struct Geometry {
    pub samples: Vec<usize>,
    pub count: usize,
    /// The length of the rows, or 0 if the signature has none.
    pub row_len: usize,
}

impl<T> Batch<T> {
    /// The arguments and then the weights, each with its kind. A surplus argument is a real.
    pub(crate) fn tensors<'a>(
        &'a self,
        declaration: &Declaration,
    ) -> impl Iterator<Item = (&'a Argument<T>, Kind)> + use<'a, T> {
        let kinds = declaration.arguments().map(|(_, kind)| kind);
        let arguments = self.arguments.iter().zip(kinds.chain(std::iter::repeat(Kind::Real)));
        arguments.chain(self.weights.iter().map(|weights| (weights, Kind::Real)))
    }

    /// A batch of the library's, from one column for each of [`Self::tensors`].
    pub(crate) fn of_columns<'a, F: Float>(
        &self,
        loss: &'a dyn Loss,
        mut columns: Vec<Column<'a>>,
    ) -> DynBatch<'a, F> {
        let weights = self.weights.as_ref().and_then(|_| columns.pop());
        let batch = DynBatch::new(loss, columns).reduction(self.reduction());
        if let Some(weights) = weights { batch.weights(weights) } else { batch }
    }

    fn reduction(&self) -> Reduction {
        match self.output {
            Output::Reduced(reduction) => reduction,
            Output::PerSample => Reduction::Sum,
        }
    }

    /// Checks the shapes, with the library's own rules and words.
    pub(crate) fn geometry(&self, loss: &dyn Loss) -> Result<Geometry, loss_core::Error> {
        let tensors = || self.tensors(loss.declaration());
        let columns = tensors().map(|(argument, kind)| argument.outline(kind));
        let outline = self.of_columns::<f64>(loss, columns.collect::<Result<_, _>>()?);
        let samples = outline.sample_shape()?;
        let row = tensors().find(|&(_, kind)| kind == Kind::Row);
        let row_len = row.and_then(|(row, _)| row.shape.last().copied()).unwrap_or(0);
        Ok(Geometry { count: samples.iter().product(), samples, row_len })
    }

    /// Checks the parameters, the reduction and the length of indexed rows, on no samples.
    pub(crate) fn check_settings<F: Float>(
        &self,
        loss: &dyn Loss,
        row_len: usize,
    ) -> Result<(), loss_core::Error> {
        let columns = loss.declaration().arguments().map(|(_, kind)| {
            if kind.is_row() { zeros(&[0, kind.width(row_len)]) } else { zeros(&[0]) }
        });
        let empty = DynBatch::<F>::new(loss, columns.collect::<Result<Vec<_>, _>>()?);
        empty.reduction(self.reduction()).value().map(drop)
    }
}
