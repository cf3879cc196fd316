//! Programs, replayed on ndarray with nothing but the required operations.

use super::*;
use crate::formula::{Formula, Sample, Scalars};
use crate::maths::tests::{BOUNDS, cases, in_both_floats, subject::apply, worst};
use crate::{Curvature, Declaration, Element, Float, Kind, Loss, Order};
use ndarray::{Array2, Axis, Zip, array};
use std::convert::Infallible;
use std::marker::PhantomData;

type Tensor = Array2<f64>;
type Done<T> = Result<T, Infallible>;

/// Holds every number in an `f64`, rounded to `F` after each operation.
struct Arrays<F>(PhantomData<F>);

fn round<F: Element>(x: f64) -> f64 {
    F::exact(F::nearest(x))
}

fn zip<A: Copy, B: Copy, C>(a: &Array2<A>, b: &Array2<B>, f: impl Fn(A, B) -> C) -> Array2<C> {
    let shape = (a.nrows().max(b.nrows()), a.ncols().max(b.ncols()));
    let (a, b) = (a.broadcast(shape).unwrap(), b.broadcast(shape).unwrap());
    Zip::from(a).and(b).map_collect(|&a, &b| f(a, b))
}

impl<F: Float> Backend for Arrays<F> {
    type Tensor = Tensor;
    type Mask = Array2<bool>;
    type Error = Infallible;

    fn constant(&mut self, value: f64) -> Done<Tensor> {
        assert!(value.is_nan() || round::<F>(value) == value, "{value} is not exact");
        Ok(array![[value]])
    }

    fn is_single(&self) -> bool {
        F::SINGLE
    }

    fn position(&mut self, row_len: usize) -> Done<Tensor> {
        Ok(Array2::from_shape_fn((1, row_len), |(_, i)| i as f64))
    }

    fn unary(&mut self, function: Unary, a: &Tensor) -> Done<Tensor> {
        Ok(a.mapv(|x| {
            round::<F>(match function {
                Unary::Neg => -x,
                Unary::Abs => x.abs(),
                Unary::Sqrt => x.sqrt(),
                Unary::Exp => x.exp(),
                Unary::Ln => x.ln(),
                Unary::Sin => x.sin(),
                Unary::Cos => x.cos(),
                Unary::Tanh => x.tanh(),
            })
        }))
    }

    fn binary(&mut self, operation: Binary, a: &Tensor, b: &Tensor) -> Done<Tensor> {
        Ok(zip(a, b, |a, b| {
            round::<F>(match operation {
                Binary::Add => a + b,
                Binary::Sub => a - b,
                Binary::Mul => a * b,
                Binary::Div => a / b,
            })
        }))
    }

    fn compare(&mut self, comparison: Comparison, a: &Tensor, b: &Tensor) -> Done<Self::Mask> {
        Ok(zip(a, b, |a, b| match comparison {
            Comparison::Less => a < b,
            Comparison::LessOrEqual => a <= b,
            Comparison::Equal => a == b,
            Comparison::Unequal => a != b,
        }))
    }

    fn and(&mut self, a: &Self::Mask, b: &Self::Mask) -> Done<Self::Mask> {
        Ok(zip(a, b, |a, b| a & b))
    }

    fn or(&mut self, a: &Self::Mask, b: &Self::Mask) -> Done<Self::Mask> {
        Ok(zip(a, b, |a, b| a | b))
    }

    fn not(&mut self, a: &Self::Mask) -> Done<Self::Mask> {
        Ok(!a)
    }

    fn select(&mut self, mask: &Self::Mask, set: &Tensor, clear: &Tensor) -> Done<Tensor> {
        Ok(zip(&zip(mask, set, bool::then_some), clear, Option::unwrap_or))
    }

    fn sum(&mut self, a: &Tensor) -> Done<Tensor> {
        Ok(a.sum_axis(Axis(1)).mapv(round::<F>).insert_axis(Axis(1)))
    }

    fn max(&mut self, a: &Tensor) -> Done<Tensor> {
        Ok(a.fold_axis(Axis(1), f64::NEG_INFINITY, |a, &b| a.max(b)).insert_axis(Axis(1)))
    }

    fn pick(&mut self, row: &Tensor, index: &Tensor) -> Done<Tensor> {
        let index = index.broadcast((row.nrows(), 1)).unwrap();
        Ok(Array2::from_shape_fn(index.dim(), |(i, _)| row[[i, index[[i, 0]] as usize]]))
    }
}

in_both_floats! {
    recorded_functions_keep_their_accuracy
    rows_replay_as_whole_tensors
}

fn recorded_functions_keep_their_accuracy<F: Float>() {
    let mut faults = Vec::new();
    for &(name, bound) in BOUNDS {
        let cases = cases::<F>(name);
        let column = |k| Array2::from_shape_fn((cases.len(), 1), |(i, _)| cases[i].point[k]);
        let inputs = Inputs { scalars: &[column(0), column(1)], rows: &[], row_len: 0 };
        let program = Program::of_function::<F>(|x, y| apply(name, x, y, f64::NAN));
        let Ok(Replayed { value, .. }) = program.replay(&mut Arrays::<F>(PhantomData), &inputs);
        for (&case, &result) in cases.iter().zip(&value) {
            let (error, description) = worst::<F>(name, &[case], &[result]);
            let exponent = if name == "powf" { 2.0 * case.point[1].abs().min(1e6) } else { 0.0 };
            if error > bound.max(4.0) + exponent {
                faults.push(description);
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

/// `scale` times the cross-entropy of a row of logits and a label, plus a term that is the same all
/// along the row: k·bias² for a scalar prediction. Its curvature is 1.
#[derive(Clone, Copy, Debug)]
struct CrossEntropy;

impl Formula for CrossEntropy {
    const DECLARATION: &'static Declaration = &Declaration {
        name: "CrossEntropy",
        predictions: &[("bias", Kind::Real), ("logits", Kind::Row)],
        data: &[("label", Kind::Index)],
        parameters: &[],
        requirements: &["scale > 0", "bias < 10"],
        curvature: Curvature::Declared,
        source: "",
    };
    const KEPT: usize = 1;
    type Layout = Scalars;
    type Parameters = [f64; 0];
    type Constants = f64;

    fn to_parameters(&self) -> [f64; 0] {
        []
    }

    fn from_parameters([]: [f64; 0]) -> Self {
        Self
    }

    fn prepare([]: [f64; 0]) -> Result<f64, usize> {
        Ok(2.0)
    }

    fn evaluate<S: Sample>(scale: f64, s: &mut S) {
        let [bias, label] = s.scalars();
        let scale = s.splat(scale * scale).sqrt();
        s.require(0, scale.gt(0.0));
        s.require(1, bias.lt(10.0));
        let _unused = bias.sin();
        let [top] = s.max([], |s, at, []| [s.element(0, at)]);
        let [total, penalty] = s.sum([top, bias], |s, at, [top, bias]| {
            s.keep(0, at, (s.element(0, at) - top).exp_nonpositive());
            [s.kept(0, at), bias * bias]
        });
        s.value(scale * (total.ln() + top - s.pick(0, label)) + penalty);
        s.each([top, total, label, scale], |s, at, [top, total, label, scale]| {
            let p = (s.element(0, at) - top).exp() / total;
            s.row_gradient(0, at, scale * (p - s.position(at).eq(label).select(1.0, 0.0)));
            s.row_hessian(0, at, if S::CURVATURE { s.splat(1.0) } else { scale * p * (1.0 - p) });
        });
        s.gradient(0, 2.0 * bias * s.row_len());
        s.hessian(0, if S::CURVATURE { s.splat(1.0) } else { 2.0 * s.row_len() });
    }
}

fn record<F: Float>(order: Order) -> Program {
    (&CrossEntropy as &dyn Loss).program::<F>(order).unwrap()
}

fn rows_replay_as_whole_tensors<F: Float>() {
    let ln_3 = round::<F>(3.0_f64.ln());
    let inputs = Inputs {
        scalars: &[array![[0.5], [11.0], [0.0]], array![[1.0], [0.0], [-100.0]]],
        rows: &[array![[0.0, ln_3, f64::NEG_INFINITY], [7.0, 7.0, 7.0], [0.0, 0.0, 0.0]]],
        row_len: 3,
    };
    let Ok(outputs) = record::<F>(Order::Hessian).replay(&mut Arrays::<F>(PhantomData), &inputs);

    // The last sample only shows that a label out of range does not reach the gather.
    let assert_close = |observed: &Tensor, expected: Tensor| {
        let tolerance = if F::SINGLE { 1e-6 } else { 1e-14 };
        assert_eq!(observed.ncols(), expected.ncols());
        for (a, b) in observed.iter().zip(&expected) {
            assert!((a - b).abs() <= tolerance * b.abs().max(1.0), "{observed} for {expected}");
        }
    };
    assert_eq!(outputs.requirements, [(1, array![[true], [false], [true]])]);
    assert_close(&outputs.value, array![[0.75 - 2.0 * 0.75_f64.ln()], [363.0 + 2.0 * ln_3]]);
    let sources: Vec<_> = outputs.gradient.iter().map(|&(source, _)| source).collect();
    assert_eq!(sources, [Source::Scalar(0), Source::Row(0)]);
    assert_close(&outputs.gradient[0].1, array![[3.0], [66.0]]);
    assert_close(&outputs.gradient[1].1, array![[1.5, -1.5, 0.0], [-4.0, 2.0, 2.0]] / 3.0);
    assert_close(&outputs.hessian[0].1, array![[6.0]]);
    assert_close(&outputs.hessian[1].1, array![[27.0, 27.0, 0.0], [32.0, 32.0, 32.0]] / 72.0);
}

#[test]
fn a_program_holds_only_what_its_order_needs_and_that_once() {
    let count = |program: &Program, wanted| {
        program.ops().iter().filter(|op| matches!(op, Op::Unary(f, _) if *f == wanted)).count()
    };
    let full = record::<f32>(Order::Hessian);
    assert_eq!([Unary::Exp, Unary::Sin, Unary::Sqrt].map(|f| count(&full, f)), [1, 0, 0]);
    assert_eq!(full.extent(full.value()), Extent::Sample);
    assert_eq!(full.extent(full.hessian()[0].1), Extent::Uniform);
    assert_eq!(full.extent(full.hessian()[1].1), Extent::Row);

    let (value, gradient) = (record::<f32>(Order::Value), record::<f32>(Order::Gradient));
    assert!(value.gradient().is_empty() && !value.ops().contains(&Op::Position));
    assert!(gradient.hessian().is_empty() && gradient.ops().len() < full.ops().len());
}

#[test]
fn the_curvature_takes_the_place_of_the_hessian() {
    let program = record::<f64>(Order::Curvature);
    let ops: Vec<_> =
        program.hessian().iter().map(|(_, step)| program.ops()[step.index()]).collect();
    assert_eq!(ops, [Op::Constant(1.0); 2]);
}

#[test]
fn zeros_of_different_sign_are_different_constants() {
    let program = Program::of_function::<f64>(|x, _| x.lt(1.0).select(0.0, -0.0));
    assert!(matches!(program.ops()[program.value().index()], Op::Select(_, a, b) if a != b));
}
