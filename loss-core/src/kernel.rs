//! The only code that is compiled for each loss: its formula inside a loop.

mod block;
mod signature;
mod single;
mod vector;

pub(crate) use block::{Block, FACTORS, GRADIENTS, HESSIANS, STREAMS, Upcoming, VALUES, WEIGHTS};
pub(crate) use signature::is_valid;
pub(crate) use single::{Derivatives, Invalid, quick_single};

use crate::formula::Formula;
use crate::sum::Sum;
use crate::{Curvature, Float, InstructionSet};

/// [`Order`](crate::Order) as a const parameter.
pub(crate) const VALUE: u8 = 0;
pub(crate) const GRADIENT: u8 = 1;
pub(crate) const HESSIAN: u8 = 2;
pub(crate) const CURVATURE: u8 = 3;

/// One loss with its parameters, at one order of derivative.
pub trait Kernel<F>: Sync {
    /// How many rows of scratch a sample needs.
    fn kept(&self) -> usize;

    /// Writes the block's outputs and returns Σ weight·loss. That sum is not finite if a sample is
    /// not valid or an output is not finite. The value of a sample that is not valid is NaN.
    fn run(&self, instructions: InstructionSet, block: &Block<F>) -> Sum;

    /// Evaluates one sample without vectors. The outputs are the gradient and the Hessian.
    fn single(
        &self,
        scalars: &[F],
        rows: &[&[F]],
        outputs: [Derivatives<'_, F>; 2],
    ) -> Result<F, Invalid>;
}

pub(crate) struct Prepared<T: Formula, const ORDER: u8>(pub T::Constants);

impl<T: Formula, F: Float, const ORDER: u8> Kernel<F> for Prepared<T, ORDER> {
    fn kept(&self) -> usize {
        T::KEPT
    }

    fn run(&self, instructions: InstructionSet, block: &Block<F>) -> Sum {
        // A branch on a constant is not compiled, so a loss without rows has no kernel for them.
        if const { signature::of::<T>().rows.len > 0 } && block.along {
            return vector::run::<T, F, ORDER, true>(instructions, self.0, block);
        }
        vector::run::<T, F, ORDER, false>(instructions, self.0, block)
    }

    fn single(
        &self,
        scalars: &[F],
        rows: &[&[F]],
        outputs: [Derivatives<'_, F>; 2],
    ) -> Result<F, Invalid> {
        single::single::<T, F, F, ORDER>((), self.0, scalars, rows, outputs)
    }
}

/// Lends `then` the kernel for boosters. Without a declared curvature that is the Hessian's.
#[inline]
pub(crate) fn with_curvature<T: Formula, F: Float, R>(
    constants: T::Constants,
    then: impl FnOnce(&dyn Kernel<F>) -> R,
) -> R {
    if const { matches!(T::DECLARATION.curvature, Curvature::Declared) } {
        then(&Prepared::<T, CURVATURE>(constants))
    } else {
        then(&Prepared::<T, HESSIAN>(constants))
    }
}
