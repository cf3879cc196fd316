//! A loss as a short list of tensor operations, for devices that the kernels cannot reach.

mod op;
mod record;
mod replay;
mod substitute;
mod tape;
#[cfg(test)]
mod tests;

pub use op::{Binary, Comparison, Extent, Op, Step, Unary};
pub use replay::{Backend, Inputs, Replayed};

/// The derived formula of a loss, recorded once at fixed parameters for one float type.
///
/// A program has no branches and no step that its outputs do not need, and computes nothing twice.
/// Run it with [`Program::replay`], or translate [`Program::ops`].
///
/// It describes one sample, unweighted. As with [`Loss`](crate::Loss), the derivatives are the
/// stabilised symbolic ones. What surrounds the formula is left to the host: weights, reductions,
/// and marking a sample as bad if it holds NaN, an index out of range or a bool other than 0 or 1,
/// fails one of [`Program::requirements`], or has a result that is not finite.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Program {
    ops: Vec<Op>,
    extents: Vec<Extent>,
    requirements: Vec<(usize, Step)>,
    value: Step,
    gradient: Vec<(Source, Step)>,
    hessian: Vec<(Source, Step)>,
}

/// An input of a program.
///
/// Scalars are numbered in the order of the signature: reals, bools, indices and the elements of
/// fixed rows. Rows of run-time length are numbered likewise, apart. Predictions come first in both.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Source {
    /// One number for each sample. Bools and indices are floats too.
    Scalar(usize),
    /// One row for each sample.
    Row(usize),
}

impl Program {
    /// The operations in order. Each reads only earlier ones.
    pub fn ops(&self) -> &[Op] {
        &self.ops
    }

    /// What a step's result varies with.
    pub fn extent(&self, step: Step) -> Extent {
        self.extents[step.index()]
    }

    /// Masks that must hold, along the whole row, for a sample to lie in the domain. Each comes with
    /// its position in [`Declaration::requirements`](crate::Declaration::requirements).
    pub fn requirements(&self) -> &[(usize, Step)] {
        &self.requirements
    }

    /// The loss.
    pub fn value(&self) -> Step {
        self.value
    }

    /// The derivative by each prediction, scalars first; empty if only the value was recorded.
    ///
    /// A derivative may have a smaller [`Extent`] than its source, and is then the same throughout.
    pub fn gradient(&self) -> &[(Source, Step)] {
        &self.gradient
    }

    /// Likewise the Hessian's diagonal or the curvature, if one was recorded.
    pub fn hessian(&self) -> &[(Source, Step)] {
        &self.hessian
    }

    /// Every step that is handed out.
    fn outputs(&self) -> impl Iterator<Item = Step> {
        let derivatives = self.gradient.iter().chain(&self.hessian).map(|&(_, step)| step);
        self.requirements.iter().map(|&(_, step)| step).chain([self.value]).chain(derivatives)
    }

    /// The program without the steps that no output needs.
    fn pruned(mut self) -> Self {
        let mut needed = vec![false; self.ops.len()];
        self.outputs().for_each(|step| needed[step.index()] = true);
        for (index, op) in self.ops.iter().enumerate().rev() {
            if needed[index] {
                op.operands().for_each(|step| needed[step.index()] = true);
            }
        }

        let steps =
            std::mem::take(&mut self.ops).into_iter().zip(std::mem::take(&mut self.extents));
        let mut moved: Vec<Step> = Vec::with_capacity(needed.len());
        for ((op, extent), needed) in steps.zip(needed) {
            moved.push(Step(self.ops.len()));
            if needed {
                self.ops.push(op.map(|step| moved[step.index()]));
                self.extents.push(extent);
            }
        }
        let requirements = self.requirements.iter_mut().map(|(_, step)| step);
        let derivatives = self.gradient.iter_mut().chain(&mut self.hessian).map(|(_, step)| step);
        for step in requirements.chain([&mut self.value]).chain(derivatives) {
            *step = moved[step.index()];
        }
        self
    }
}
