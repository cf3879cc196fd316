//! The trait that every loss implements.

use crate::formula::{self, Formula};
use crate::kernel::{self, Derivatives, Kernel, Prepared};
use crate::{Declaration, Error, ErrorKind, Float, Kind, Program};
use std::fmt::Debug;

/// A loss with its parameters set. `loss!` implements it, and nothing else can.
///
/// As `&dyn Loss` it serves code that is written once for all losses: batches run through
/// [`DynBatch`](crate::DynBatch), and single samples through [`sample`](#method.sample). Making a
/// `dyn Loss` compiles all kernels of that loss, where a typed call compiles only its own.
pub trait Loss: Kernels + Debug + Send + Sync + 'static {
    /// The signature and the text.
    fn declaration(&self) -> &'static Declaration;

    /// The values of [`Declaration::parameters`].
    fn parameters(&self) -> Vec<f64>;

    /// The same loss with other parameters, in the order of the constructor.
    ///
    /// # Errors
    /// If there are too few or too many, or one is NaN or breaks a `require`.
    fn with_parameters(&self, parameters: &[f64]) -> Result<Box<dyn Loss>, Error>;

    /// A copy on the heap.
    fn boxed(&self) -> Box<dyn Loss>;
}

/// The part of [`Loss`] that other crates cannot name. A kernel is lent to `then`.
pub trait Kernels {
    fn with_single_kernel(
        &self,
        order: Order,
        then: &mut dyn FnMut(&dyn Kernel<f32>),
    ) -> Result<(), Error>;

    fn with_double_kernel(
        &self,
        order: Order,
        then: &mut dyn FnMut(&dyn Kernel<f64>),
    ) -> Result<(), Error>;

    /// The program for `f32` if `single`, and otherwise for `f64`.
    fn record(&self, order: Order, single: bool) -> Result<Program, Error>;
}

/// How much of a loss is computed. Each order includes the value and those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Order {
    /// The value alone.
    Value,
    /// The value and the gradient.
    Gradient,
    /// The value, the gradient and the diagonal of the Hessian.
    Hessian,
    /// As [`Order::Hessian`], with a declared `curvature` in the Hessian's place.
    Curvature,
}

/// The results for one sample. All are NaN if the sample is not valid.
#[derive(Clone, Debug, PartialEq)]
pub struct Evaluation<F> {
    /// The loss.
    pub value: F,
    /// For each prediction, the derivative by each of its elements. Empty if not asked for.
    pub gradient: Vec<Vec<F>>,
    /// Likewise the second derivatives, or the curvature.
    pub hessian: Vec<Vec<F>>,
}

impl<T: Formula> Loss for T {
    fn declaration(&self) -> &'static Declaration {
        T::DECLARATION
    }

    fn parameters(&self) -> Vec<f64> {
        self.to_parameters().as_ref().to_vec()
    }

    fn with_parameters(&self, parameters: &[f64]) -> Result<Box<dyn Loss>, Error> {
        let mut all = self.to_parameters();
        count_parameters(T::DECLARATION, parameters.len())?;
        all.as_mut().copy_from_slice(parameters);
        Ok(Box::new(formula::checked::<T>(all)?))
    }

    fn boxed(&self) -> Box<dyn Loss> {
        Box::new(*self)
    }
}

fn count_parameters(declaration: &Declaration, given: usize) -> Result<(), Error> {
    if given == declaration.parameters.len() {
        return Ok(());
    }
    let names: Vec<_> = declaration.parameters.iter().map(|(name, _)| *name).collect();
    let message =
        format!("{} has the parameters [{}], but got {given}", declaration.name, names.join(", "));
    Err(Error::new(ErrorKind::Parameter, message))
}

impl<T: Formula> Kernels for T {
    fn with_single_kernel(
        &self,
        order: Order,
        then: &mut dyn FnMut(&dyn Kernel<f32>),
    ) -> Result<(), Error> {
        with_kernel(self, order, then)
    }

    fn with_double_kernel(
        &self,
        order: Order,
        then: &mut dyn FnMut(&dyn Kernel<f64>),
    ) -> Result<(), Error> {
        with_kernel(self, order, then)
    }

    fn record(&self, order: Order, single: bool) -> Result<Program, Error> {
        if single {
            Program::record::<T, f32>(self, order)
        } else {
            Program::record::<T, f64>(self, order)
        }
    }
}

fn with_kernel<T: Formula, F: Float>(
    loss: &T,
    order: Order,
    then: &mut dyn FnMut(&dyn Kernel<F>),
) -> Result<(), Error> {
    let constants = formula::constants::<T, F>(loss)?;
    match order {
        Order::Value => then(&Prepared::<T, { kernel::VALUE }>(constants)),
        Order::Gradient => then(&Prepared::<T, { kernel::GRADIENT }>(constants)),
        Order::Hessian => then(&Prepared::<T, { kernel::HESSIAN }>(constants)),
        Order::Curvature => kernel::with_curvature::<T, F, _>(constants, then),
    }
    Ok(())
}

impl dyn Loss {
    /// The formula and its derivatives as tensor operations in `F`, for a host to run on its device.
    ///
    /// # Errors
    /// If the parameters are not valid once rounded to `F`.
    pub fn program<F: Float>(&self, order: Order) -> Result<Program, Error> {
        self.record(order, F::SINGLE)
    }

    /// Evaluates one sample, as the generated `value`, `gradient` and `hessian` do.
    ///
    /// There is one slice per argument, predictions first. A number is a slice of length 1, and a
    /// `bool` is 0 or 1.
    ///
    /// # Errors
    /// If the slices do not fit the signature, or the parameters are not valid once rounded to `F`.
    pub fn sample<F: Float>(
        &self,
        order: Order,
        arguments: &[&[F]],
    ) -> Result<Evaluation<F>, Error> {
        let declaration = self.declaration();
        declaration.count_arguments(arguments.len())?;
        let mut row_len = None;
        for ((name, kind), argument) in declaration.arguments().zip(arguments) {
            let len = match kind {
                Kind::Row => *row_len.get_or_insert(argument.len().max(1)),
                _ => kind.width(0),
            };
            if argument.len() != len {
                let (loss, given) = (declaration.name, argument.len());
                return Err(Error::shape(format!(
                    "{loss}: `{name}` has {given} elements, but needs {len}"
                )));
            }
        }
        let (scalars, rows) = declaration.split(arguments);
        let predictions = declaration.predictions;
        let mut outputs =
            [order != Order::Value, matches!(order, Order::Hessian | Order::Curvature)].map(
                |wanted| {
                    let (scalars, rows) = declaration.split(&arguments[..predictions.len()]);
                    let zeros = |len| vec![F::nearest(0.0); if wanted { len } else { 0 }];
                    (
                        wanted,
                        zeros(scalars.len()),
                        rows.iter().map(|row| zeros(row.len())).collect::<Vec<_>>(),
                    )
                },
            );
        let mut value = F::nearest(f64::NAN);
        F::with_kernel(self, order, &mut |kernel| {
            let outputs =
                outputs.each_mut().map(|(_, scalars, rows)| Derivatives { scalars, rows });
            value = kernel.single(&scalars, &rows, outputs).unwrap_or(value);
        })?;
        let [gradient, hessian] = outputs.map(|(wanted, scalars, rows)| {
            let (mut scalars, mut rows) = (scalars.into_iter(), rows.into_iter());
            let by_prediction = predictions.iter().filter(|_| wanted).map(|(_, kind)| match kind {
                Kind::Row => rows.next().unwrap_or_default(),
                _ => scalars.by_ref().take(kind.width(0)).collect(),
            });
            by_prediction.collect()
        });
        Ok(Evaluation { value, gradient, hessian })
    }
}

impl Clone for Box<dyn Loss> {
    fn clone(&self) -> Self {
        self.boxed()
    }
}
