//! The functions that some hosts lack, as programs of the operations that all have.

use super::tape::{Tape, Trace};
use super::{Op, Program, Source};
use crate::maths::{
    Format, atan, exp_m1_near_zero, ln_1p_near_zero, product_error, with_special_cases,
};
use crate::{Element, Lanes, Real};
use std::f64::consts::E;
use std::sync::OnceLock;

#[derive(Clone, Copy)]
pub enum Substitute {
    Ln1p,
    ExpM1,
    Atan,
    Powf,
    Copysign,
}

impl Substitute {
    /// The function of the first scalar, or of the first two.
    pub fn program<F: Element>(self) -> &'static Program {
        static PROGRAMS: [[OnceLock<Program>; 2]; 5] =
            [const { [const { OnceLock::new() }; 2] }; 5];
        PROGRAMS[self as usize][usize::from(F::SINGLE)].get_or_init(|| {
            Program::of_function::<F>(|x, y| match self {
                Self::Ln1p => ln_1p(x),
                Self::ExpM1 => exp_m1(x),
                Self::Atan => atan(x),
                Self::Powf => powf(x, y),
                // The reciprocal tells -0 from 0.
                Self::Copysign => (y + 1.0 / y).lt(0.0).select(-x.abs(), x.abs()),
            })
        })
    }
}

impl Program {
    /// A program whose value is a function of the first two scalars.
    pub(super) fn of_function<F: Element>(
        function: impl for<'a> FnOnce(Real<Trace<'a, F>>, Real<Trace<'a, F>>) -> Real<Trace<'a, F>>,
    ) -> Self {
        let tape = Tape::new::<F>();
        let [x, y] = [0, 1].map(|scalar| tape.real(Op::Input(Source::Scalar(scalar))));
        tape.finish(Self { value: function(x, y).0.step, ..Self::default() })
    }
}

// The two below use polynomials near 0, and not Kahan's quotients: the logarithm of some graphics
// drivers has only a small absolute error near 1.

fn ln_1p<L: Lanes>(x: Real<L>) -> Real<L> {
    (x.gt(-0.5) & x.le(1.0)).select(ln_1p_near_zero(x), (x + 1.0).ln())
}

fn exp_m1<L: Lanes>(x: Real<L>) -> Real<L> {
    let (size, half) = (x.abs(), exp_m1_near_zero(0.5 * x));
    let ordinary = size.lt(0.695).select(half.mul_add(half, half + half), x.exp() - 1.0);
    size.lt(0.25 * L::SPACING).select(x, ordinary)
}

/// exp(y·ln(x)) alone would be off by |y·ln(x)| ulp, so the roundings of both are taken back.
fn powf<L: Lanes>(x: Real<L>, y: Real<L>) -> Real<L> {
    let size = x.abs();
    let ln = size.ln();
    // Exponentials of half the size stay normal for every base.
    let root = (-0.5 * ln).exp();
    let ln_error = ln.abs().gt(2.0).select(size * root * root - 1.0, 0.0);
    let high = y * ln;
    let low = y.mul_add(ln_error, product_error(y, ln, high));
    let correction = low.abs().lt(0.5).select(1.0 + low, 1.0);
    // exp(high) may overflow where the corrected result does not.
    let large = high.gt(88.0);
    let power = large.select(high - 1.0, high).exp() * correction * large.select(E, 1.0);
    with_special_cases(x, y, power)
}
