//! Running a program on a host's tensors.

use super::substitute::Substitute;
use super::{Binary, Comparison, Op, Program, Source, Step, Unary};

/// A host's tensor operations: one method for each kind of [`Op`], which says what it must do.
///
/// Operands broadcast against each other: see [`Extent`](super::Extent). The functions that some
/// hosts lack, or compute inaccurately, have defaults that are built from the others.
pub trait Backend {
    /// A tensor of floats. Cloning it should be cheap.
    type Tensor: Clone;
    /// A tensor of bools.
    type Mask: Clone;
    /// The host's error.
    type Error;

    /// Whether the tensors hold `f32`, and not `f64`. Programs must be recorded for that type.
    fn is_single(&self) -> bool;
    /// [`Op::Constant`].
    fn constant(&mut self, value: f64) -> Tensor<Self>;
    /// [`Op::Position`].
    fn position(&mut self, row_len: usize) -> Tensor<Self>;
    /// [`Op::Unary`].
    fn unary(&mut self, function: Unary, a: &Self::Tensor) -> Tensor<Self>;
    /// [`Op::Binary`].
    fn binary(&mut self, operation: Binary, a: &Self::Tensor, b: &Self::Tensor) -> Tensor<Self>;
    /// [`Op::Compare`].
    fn compare(&mut self, comparison: Comparison, a: &Self::Tensor, b: &Self::Tensor)
    -> Mask<Self>;
    /// [`Op::And`].
    fn and(&mut self, a: &Self::Mask, b: &Self::Mask) -> Mask<Self>;
    /// [`Op::Or`].
    fn or(&mut self, a: &Self::Mask, b: &Self::Mask) -> Mask<Self>;
    /// [`Op::Not`].
    fn not(&mut self, a: &Self::Mask) -> Mask<Self>;
    /// [`Op::Select`].
    fn select(
        &mut self,
        mask: &Self::Mask,
        set: &Self::Tensor,
        clear: &Self::Tensor,
    ) -> Tensor<Self>;
    /// [`Op::Sum`].
    fn sum(&mut self, a: &Self::Tensor) -> Tensor<Self>;
    /// [`Op::Max`].
    fn max(&mut self, a: &Self::Tensor) -> Tensor<Self>;
    /// [`Op::Pick`].
    fn pick(&mut self, row: &Self::Tensor, index: &Self::Tensor) -> Tensor<Self>;

    /// [`Op::Ln1p`]. The default is within 4 ulp if the host's `ln` is within 1.
    fn ln_1p(&mut self, a: &Self::Tensor) -> Tensor<Self> {
        substitute(self, Substitute::Ln1p, std::slice::from_ref(a))
    }

    /// [`Op::ExpM1`]. The default is within 4 ulp if the host's `exp` is within 1.
    fn exp_m1(&mut self, a: &Self::Tensor) -> Tensor<Self> {
        substitute(self, Substitute::ExpM1, std::slice::from_ref(a))
    }

    /// [`Op::Atan`]. The default is within 4 ulp.
    fn atan(&mut self, a: &Self::Tensor) -> Tensor<Self> {
        substitute(self, Substitute::Atan, std::slice::from_ref(a))
    }

    /// [`Op::Powf`]. The default is within 4 + 2·|exponent| ulp if the host's `exp` and `ln` are
    /// within 1, which is about what an error of 2 ulp in the base would cause.
    fn powf(&mut self, base: &Self::Tensor, exponent: &Self::Tensor) -> Tensor<Self> {
        substitute(self, Substitute::Powf, &[base.clone(), exponent.clone()])
    }

    /// [`Op::Copysign`]. The default is exact, but takes NaN for positive.
    fn copysign(&mut self, a: &Self::Tensor, sign: &Self::Tensor) -> Tensor<Self> {
        substitute(self, Substitute::Copysign, &[a.clone(), sign.clone()])
    }
}

type Tensor<B> = Result<<B as Backend>::Tensor, <B as Backend>::Error>;
type Mask<B> = Result<<B as Backend>::Mask, <B as Backend>::Error>;

fn substitute<B: Backend + ?Sized>(
    backend: &mut B,
    function: Substitute,
    scalars: &[B::Tensor],
) -> Tensor<B> {
    let program =
        if backend.is_single() { function.program::<f32>() } else { function.program::<f64>() };
    Ok(program.replay(backend, &Inputs { scalars, rows: &[], row_len: 0 })?.value)
}

/// The tensors that a program reads, numbered as [`Source`] says.
#[derive(Clone, Copy, Debug)]
pub struct Inputs<'a, T> {
    /// One number for each sample, or one for all.
    pub scalars: &'a [T],
    /// One row for each sample, or one for all.
    pub rows: &'a [T],
    /// The length of those rows.
    pub row_len: usize,
}

/// The outputs of a program, in the order and with the extents that [`Program`] gives.
#[derive(Clone, Debug)]
pub struct Replayed<T, M> {
    /// See [`Program::requirements`].
    pub requirements: Vec<(usize, M)>,
    /// See [`Program::value`].
    pub value: T,
    /// See [`Program::gradient`].
    pub gradient: Vec<(Source, T)>,
    /// See [`Program::hessian`].
    pub hessian: Vec<(Source, T)>,
}

enum Slot<T, M> {
    Tensor(T),
    Mask(M),
    Dropped,
}

struct Slots<T, M>(Vec<Slot<T, M>>);

impl<T, M> Slots<T, M> {
    fn tensor(&self, step: Step) -> &T {
        let Slot::Tensor(tensor) = &self.0[step.0] else { unreachable!("{step:?} is no tensor") };
        tensor
    }

    fn mask(&self, step: Step) -> &M {
        let Slot::Mask(mask) = &self.0[step.0] else { unreachable!("{step:?} is no mask") };
        mask
    }
}

type Outputs<B> = Replayed<<B as Backend>::Tensor, <B as Backend>::Mask>;

impl Program {
    /// Runs the program. Each intermediate tensor is dropped after its last use.
    ///
    /// # Errors
    ///
    /// The first error of the backend.
    ///
    /// # Panics
    ///
    /// If `inputs` has fewer tensors than the signature needs.
    pub fn replay<B: Backend + ?Sized>(
        &self,
        backend: &mut B,
        inputs: &Inputs<'_, B::Tensor>,
    ) -> Result<Outputs<B>, B::Error> {
        let mut uses = vec![0_usize; self.ops.len()];
        for step in self.ops.iter().flat_map(|op| op.operands()).chain(self.outputs()) {
            uses[step.0] += 1;
        }
        let mut slots = Slots(Vec::with_capacity(self.ops.len()));
        for &op in &self.ops {
            slots.0.push(apply(backend, op, inputs, &slots)?);
            for step in op.operands() {
                uses[step.0] -= 1;
                if uses[step.0] == 0 {
                    slots.0[step.0] = Slot::Dropped;
                }
            }
        }
        let derivative = |&(source, step): &(Source, Step)| (source, slots.tensor(step).clone());
        let requirement = |&(position, step): &(usize, Step)| (position, slots.mask(step).clone());
        Ok(Replayed {
            requirements: self.requirements.iter().map(requirement).collect(),
            value: slots.tensor(self.value).clone(),
            gradient: self.gradient.iter().map(derivative).collect(),
            hessian: self.hessian.iter().map(derivative).collect(),
        })
    }
}

fn apply<B: Backend + ?Sized>(
    backend: &mut B,
    op: Op,
    inputs: &Inputs<'_, B::Tensor>,
    slots: &Slots<B::Tensor, B::Mask>,
) -> Result<Slot<B::Tensor, B::Mask>, B::Error> {
    let (tensor, mask) = (|step| slots.tensor(step), |step| slots.mask(step));
    match op {
        Op::Constant(value) => backend.constant(value),
        Op::Input(Source::Scalar(scalar)) => Ok(inputs.scalars[scalar].clone()),
        Op::Input(Source::Row(row)) => Ok(inputs.rows[row].clone()),
        Op::RowLen => backend.constant(inputs.row_len as f64),
        Op::Position => backend.position(inputs.row_len),
        Op::Unary(function, a) => backend.unary(function, tensor(a)),
        Op::Binary(operation, a, b) => backend.binary(operation, tensor(a), tensor(b)),
        Op::Ln1p(a) => backend.ln_1p(tensor(a)),
        Op::ExpM1(a) => backend.exp_m1(tensor(a)),
        Op::Atan(a) => backend.atan(tensor(a)),
        Op::Powf(a, b) => backend.powf(tensor(a), tensor(b)),
        Op::Copysign(a, b) => backend.copysign(tensor(a), tensor(b)),
        Op::Select(condition, a, b) => backend.select(mask(condition), tensor(a), tensor(b)),
        Op::Sum(a) => backend.sum(tensor(a)),
        Op::Max(a) => backend.max(tensor(a)),
        Op::Pick(row, index) => backend.pick(tensor(row), tensor(index)),
        Op::Compare(how, a, b) => {
            return backend.compare(how, tensor(a), tensor(b)).map(Slot::Mask);
        }
        Op::And(a, b) => return backend.and(mask(a), mask(b)).map(Slot::Mask),
        Op::Or(a, b) => return backend.or(mask(a), mask(b)).map(Slot::Mask),
        Op::Not(a) => return backend.not(mask(a)).map(Slot::Mask),
    }
    .map(Slot::Tensor)
}
