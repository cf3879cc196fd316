//! Running a formula once on a tape.

use super::tape::{Tape, Trace};
use super::{Extent, Op, Program, Source, Step};
use crate::formula::{self, Formula, Sample};
use crate::{Curvature, Element, Error, Float, Mask, Order, Real};

impl Program {
    /// Records a loss for the float `F`. For a `dyn Loss`, call its `program` method.
    ///
    /// # Errors
    /// If the parameters are not valid once rounded to `F`.
    pub fn record<T: Formula, F: Float>(loss: &T, order: Order) -> Result<Self, Error> {
        let constants = formula::constants::<T, F>(loss)?;
        let tape = Tape::new::<F>();
        // Dropping unwanted outputs afterwards spares users the compiling of a formula for each order.
        let mut outputs = if const { matches!(T::DECLARATION.curvature, Curvature::Declared) }
            && order == Order::Curvature
        {
            Recorder::<F, true>::run::<T>(&tape, constants)
        } else {
            Recorder::<F, false>::run::<T>(&tape, constants)
        };
        outputs.keep_to(order);
        Ok(tape.finish(outputs))
    }

    fn keep_to(&mut self, order: Order) {
        self.gradient.sort();
        self.hessian.sort();
        if order == Order::Value {
            self.gradient.clear();
        }
        if matches!(order, Order::Value | Order::Gradient) {
            self.hessian.clear();
        }
    }
}

/// A sample whose rows are single values: one pass is one visit.
struct Recorder<'a, F, const CURVATURE: bool> {
    tape: &'a Tape,
    kept: Vec<Real<Trace<'a, F>>>,
    outputs: Program,
}

impl<'a, F: Element, const CURVATURE: bool> Recorder<'a, F, CURVATURE> {
    fn run<T: Formula>(tape: &'a Tape, constants: T::Constants) -> Program {
        let kept = vec![tape.real(Op::Constant(f64::NAN)); T::KEPT];
        let mut recorder = Self { tape, kept, outputs: Program::default() };
        T::evaluate(constants, &mut recorder);
        recorder.outputs
    }

    fn runs_along_row(&self, step: Step) -> bool {
        self.tape.extent(step) == Extent::Row
    }
}

impl<'a, F: Element, const CURVATURE: bool> Sample for Recorder<'a, F, CURVATURE> {
    type Lanes = Trace<'a, F>;
    type At = ();
    const GRADIENT: bool = true;
    const HESSIAN: bool = true;
    const CURVATURE: bool = CURVATURE;

    fn splat(&self, value: f64) -> Real<Self::Lanes> {
        self.tape.real(Op::Constant(value))
    }

    fn scalars<const N: usize>(&self) -> [Real<Self::Lanes>; N] {
        std::array::from_fn(|scalar| self.tape.real(Op::Input(Source::Scalar(scalar))))
    }

    fn require(&mut self, requirement: usize, holds: Mask<Self::Lanes>) {
        if self.tape.truth(holds.0.step) != Some(true) {
            self.outputs.requirements.push((requirement, holds.0.step));
        }
    }

    fn value(&mut self, value: Real<Self::Lanes>) {
        self.outputs.value = value.0.step;
    }

    fn gradient(&mut self, scalar: usize, value: Real<Self::Lanes>) {
        if Self::GRADIENT {
            self.outputs.gradient.push((Source::Scalar(scalar), value.0.step));
        }
    }

    fn hessian(&mut self, scalar: usize, value: Real<Self::Lanes>) {
        if Self::HESSIAN {
            self.outputs.hessian.push((Source::Scalar(scalar), value.0.step));
        }
    }

    fn row_len(&self) -> Real<Self::Lanes> {
        self.tape.real(Op::RowLen)
    }

    fn element(&self, row: usize, (): ()) -> Real<Self::Lanes> {
        self.tape.real(Op::Input(Source::Row(row)))
    }

    fn position(&self, (): ()) -> Real<Self::Lanes> {
        self.tape.real(Op::Position)
    }

    fn pick(&self, row: usize, index: Real<Self::Lanes>) -> Real<Self::Lanes> {
        // A gather out of range would stop a device, and an absent sample may hold any label.
        let index = (index.ge(0.0) & index.lt(self.row_len())).select(index, 0.0);
        self.tape.real(Op::Pick(self.element(row, ()).0.step, index.0.step))
    }

    fn keep(&mut self, slot: usize, (): (), value: Real<Self::Lanes>) {
        self.kept[slot] = value;
    }

    fn kept(&self, slot: usize, (): ()) -> Real<Self::Lanes> {
        self.kept[slot]
    }

    fn sum<const M: usize, const N: usize>(
        &mut self,
        given: [Real<Self::Lanes>; M],
        mut terms: impl FnMut(&mut Self, (), [Real<Self::Lanes>; M]) -> [Real<Self::Lanes>; N],
    ) -> [Real<Self::Lanes>; N] {
        terms(self, (), given).map(|term| match term.0.step {
            step if self.runs_along_row(step) => self.tape.real(Op::Sum(step)),
            _ => term * self.row_len(),
        })
    }

    fn max<const M: usize, const N: usize>(
        &mut self,
        given: [Real<Self::Lanes>; M],
        mut terms: impl FnMut(&mut Self, (), [Real<Self::Lanes>; M]) -> [Real<Self::Lanes>; N],
    ) -> [Real<Self::Lanes>; N] {
        terms(self, (), given).map(|term| match term.0.step {
            step if self.runs_along_row(step) => self.tape.real(Op::Max(step)),
            _ => term,
        })
    }

    fn each<const M: usize>(
        &mut self,
        given: [Real<Self::Lanes>; M],
        mut visit: impl FnMut(&mut Self, (), [Real<Self::Lanes>; M]),
    ) {
        visit(self, (), given);
    }

    fn row_gradient(&mut self, row: usize, (): (), value: Real<Self::Lanes>) {
        self.outputs.gradient.push((Source::Row(row), value.0.step));
    }

    fn row_hessian(&mut self, row: usize, (): (), value: Real<Self::Lanes>) {
        self.outputs.hessian.push((Source::Row(row), value.0.step));
    }
}
