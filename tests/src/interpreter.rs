//! Runs what the compiler derived without going through rustc, on the kernels' own maths.
#![allow(clippy::mutable_key_type, reason = "an `Expr` is hashed by its id alone")]

use loss_codegen::{Binary, Compiled, Expr, Op, Reduce, Unary, Zero, below};
use loss_core::{Element, Real};
use loss_formula::{Comparison, Formula, InputKind, Point};
use std::collections::HashMap;

/// What a one-sample call gives. Derivatives run over the prediction inputs and their elements.
#[derive(Clone, Debug)]
pub struct Results {
    /// The loss, or NaN where a requirement is broken.
    pub value: f64,
    /// The gradient, NaN where the value is.
    pub gradient: Vec<f64>,
    /// The Hessian's diagonal, NaN where the value is.
    pub hessian: Vec<f64>,
}

/// A compiled formula, ready to run.
pub struct Interpreter<'a, 'g> {
    formula: &'a Formula,
    compiled: &'a Compiled<'g>,
    /// Each operation on the positions of its operands, and whether parameters alone decide it.
    steps: Vec<(Op<usize>, bool)>,
    positions: HashMap<Expr<'g>, usize>,
}

impl<'a, 'g> Interpreter<'a, 'g> {
    /// Orders the operations.
    pub fn new(formula: &'a Formula, compiled: &'a Compiled<'g>) -> Self {
        let checks = compiled.requirements.iter().map(|entry| entry.1);
        let derivatives = compiled.gradient.iter().chain(&compiled.hessian).copied();
        let nodes = below(checks.chain([compiled.value]).chain(derivatives));
        let positions: HashMap<_, _> = nodes.iter().copied().zip(0..).collect();
        let step =
            |x: &Expr<'g>| (x.op().map(|x| positions[&x]), x.level() == loss_codegen::Level::Call);
        Self { formula, compiled, steps: nodes.iter().map(step).collect(), positions }
    }

    /// Runs in the float type `F`, to which the parameters and the point are rounded first.
    pub fn run<F: Element>(&self, parameters: &[f64], point: &Point) -> Results {
        let round = |x: f64| F::exact(F::nearest(x));
        let mut rows = self.formula.inputs.iter().zip(point).filter(|x| x.0.kind == InputKind::Row);
        let len = rows.next().map_or(1, |row| row.1.len());
        let mut values: Vec<Vec<f64>> = Vec::with_capacity(self.steps.len());
        for &(op, is_uniform) in &self.steps {
            let op = op.map(|operand| &values[operand][..]);
            let new = match op {
                Op::Parameter(i) => vec![round(parameters[i])],
                Op::Input(i) => point[i].iter().map(|&x| round(x)).collect(),
                Op::Len => vec![len as f64],
                Op::Position => (0..len).map(|at| at as f64).collect(),
                Op::Pick(row, index) => {
                    vec![row.get(index[0] as usize).copied().unwrap_or(f64::NAN)]
                }
                Op::Reduce(Reduce::Max, row) => {
                    vec![row.iter().fold(f64::NEG_INFINITY, |a, &b| a.max(b))]
                }
                Op::Reduce(_, row) => vec![round(row.iter().sum())],
                _ => {
                    let count = op.operands().iter().map(|x| x.len()).max().unwrap_or(1);
                    let element = |at: usize| op.map(|x| x[at.min(x.len() - 1)]);
                    let apply = if is_uniform { apply::<f64> } else { apply::<F> };
                    (0..count).map(|at| apply(element(at))).collect()
                }
            };
            values.push(new);
        }
        let of = |x: &Expr<'g>| &values[self.positions[x]];
        let is_valid = point.iter().flatten().all(|x| !x.is_nan())
            && self.compiled.requirements.iter().all(|entry| of(&entry.1)[0] == 1.0);
        let value = if is_valid { round(of(&self.compiled.value)[0]) } else { f64::NAN };
        let flat = |derivatives: &[Expr<'g>]| {
            let elements = derivatives
                .iter()
                .zip(point)
                .flat_map(|(x, input)| of(x).iter().cycle().take(input.len()));
            elements.map(|&x| if value.is_nan() { value } else { round(x) }).collect()
        };
        Results {
            value,
            gradient: flat(&self.compiled.gradient),
            hessian: flat(&self.compiled.hessian),
        }
    }
}

/// One operation on one element. A condition is 0 or 1.
fn apply<F: Element>(op: Op<f64>) -> f64 {
    let real = |x: f64| Real::new(F::nearest(x));
    let result = match op.map(real) {
        Op::Number(x) => return x.get(),
        Op::Truth(x) => return x.into(),
        Op::Neg(a) => -a,
        Op::Add(a, b) => a + b,
        Op::Sub(a, b) => a - b,
        Op::Mul(Zero::Neither, a, b) => a * b,
        Op::Mul(Zero::First, a, b) => b.scaled_by(a),
        Op::Div(a, b) => a / b,
        Op::Powi(a, n) => a.powi(n),
        Op::PowBelow(a, n, above) => a.powf_below(n, above),
        Op::Unary(function, a) => unary(function, a),
        Op::Binary(function, a, b) => binary(function, a, b),
        Op::Compare(comparison, a, b) => match comparison {
            Comparison::Less => a.lt(b),
            Comparison::LessOrEqual => a.le(b),
            Comparison::Greater => a.gt(b),
            Comparison::GreaterOrEqual => a.ge(b),
            Comparison::Equal => a.eq(b),
            Comparison::NotEqual => a.ne(b),
        }
        .select(1.0, 0.0),
        Op::Switch(a, b) => a.gt(b).select(1.0, 0.0),
        Op::IsNan(a) => a.is_nan().select(1.0, 0.0),
        Op::And(a, b) => a.min(b),
        Op::Or(a, b) => a.max(b),
        Op::Not(a) => 1.0 - a,
        Op::Select(condition, a, b) => condition.eq(1.0).select(a, b),
        _ => panic!("kernels have no {op:?}"),
    };
    F::exact(result.get())
}

fn unary<F: Element>(function: Unary, x: Real<F>) -> Real<F> {
    match function {
        Unary::Abs => x.abs(),
        Unary::Signum => x.signum(),
        Unary::Sqrt => x.sqrt(),
        Unary::Exp => x.exp(),
        Unary::ExpM1 => x.exp_m1(),
        Unary::Ln => x.ln(),
        Unary::Ln1p => x.ln_1p(),
        Unary::Sinh => x.sinh(),
        Unary::Cosh => x.cosh(),
        Unary::Tanh => x.tanh(),
        Unary::Atan => x.atan(),
        Unary::Sin => x.sin(),
        Unary::Cos => x.cos(),
        Unary::Erf => x.erf(),
        Unary::Erfc => x.erfc(),
        Unary::NormalCdf => x.normal_cdf(),
        Unary::NormalPdf => x.normal_pdf(),
        Unary::LnGamma => x.ln_gamma(),
        Unary::Digamma => x.digamma(),
        Unary::Trigamma => x.trigamma(),
        Unary::MillsExcess => x.mills_excess(),
        Unary::ExpNonpositive => x.exp_nonpositive(),
        Unary::ExpBesideM1 => x.exp_beside_m1(),
        Unary::Ln1pUnit => x.ln_1p_unit(),
        _ => panic!("kernels have no {function:?}"),
    }
}

fn binary<F: Element>(function: Binary, a: Real<F>, b: Real<F>) -> Real<F> {
    match function {
        Binary::Min => a.min(b),
        Binary::Max => a.max(b),
        Binary::Powf => a.powf(b),
        Binary::Hypot => a.hypot(b),
        Binary::LnRising => a.ln_rising(b),
        Binary::DigammaRise => a.digamma_rise(b),
        Binary::TrigammaRise => a.trigamma_rise(b),
        _ => panic!("kernels have no {function:?}"),
    }
}
