//! Lanes that write each operation down instead of carrying it out.

use super::{Binary, Comparison, Extent, Op, Program, Source, Step, Unary};
use crate::lanes::Arithmetic;
use crate::maths::Elementary;
use crate::{Element, Real};
use std::cell::RefCell;
use std::collections::HashMap;
use std::marker::PhantomData;

/// The operations so far, each once.
pub struct Tape {
    single: bool,
    steps: RefCell<Steps>,
}

#[derive(Default)]
struct Steps {
    ops: Vec<Op>,
    extents: Vec<Extent>,
    /// By the operation's debug text, in which -0 differs from 0 and NaN equals itself.
    known: HashMap<String, Step>,
}

impl Tape {
    pub fn new<F: Element>() -> Self {
        Self { single: F::SINGLE, steps: RefCell::default() }
    }

    /// The result of `op`, as a number.
    pub fn real<F: Element>(&self, op: Op) -> Real<Trace<'_, F>> {
        Real(Trace { tape: self, step: self.push(op), float: PhantomData })
    }

    pub fn extent(&self, step: Step) -> Extent {
        self.steps.borrow().extents[step.0]
    }

    /// The program that has the outputs of `outputs`.
    pub fn finish(&self, outputs: Program) -> Program {
        let Steps { ops, extents, .. } = self.steps.take();
        Program { ops, extents, ..outputs }.pruned()
    }

    /// The value of a mask that is known while recording.
    pub fn truth(&self, mask: Step) -> Option<bool> {
        let Op::Compare(comparison, a, b) = self.op(mask) else { return None };
        let (a, b) = (self.constant(a)?, self.constant(b)?);
        Some(match comparison {
            Comparison::Less => a < b,
            Comparison::LessOrEqual => a <= b,
            Comparison::Equal => a == b,
            Comparison::Unequal => a != b,
        })
    }

    fn op(&self, step: Step) -> Op {
        self.steps.borrow().ops[step.0]
    }

    fn constant(&self, step: Step) -> Option<f64> {
        if let Op::Constant(value) = self.op(step) { Some(value) } else { None }
    }

    fn push(&self, op: Op) -> Step {
        if let Some(step) = self.shortcut(op) {
            return step;
        }
        let op = match (self.fold(op), op) {
            (Some(value), _) => {
                Op::Constant(if self.single { (value as f32).into() } else { value })
            }
            (_, Op::Binary(commutes @ (Binary::Add | Binary::Mul), a, b)) => {
                Op::Binary(commutes, a.min(b), a.max(b))
            }
            _ => op,
        };
        let widest = op.operands().map(|step| self.extent(step)).max().unwrap_or(Extent::Uniform);
        let Steps { ops, extents, known } = &mut *self.steps.borrow_mut();
        *known.entry(format!("{op:?}")).or_insert_with(|| {
            ops.push(op);
            extents.push(match op {
                Op::Input(Source::Row(_)) | Op::Position => Extent::Row,
                Op::Input(Source::Scalar(_)) | Op::Sum(_) | Op::Max(_) | Op::Pick(..) => {
                    Extent::Sample
                }
                _ => widest,
            });
            Step(ops.len() - 1)
        })
    }

    /// An earlier step that has exactly the result of `op`.
    fn shortcut(&self, op: Op) -> Option<Step> {
        let is_one = |step| self.constant(step) == Some(1.0);
        let absorbing = |a, b, absorbs| match (self.truth(a), self.truth(b)) {
            (Some(truth), _) => Some(if truth == absorbs { a } else { b }),
            (_, Some(truth)) => Some(if truth == absorbs { b } else { a }),
            _ => (a == b).then_some(a),
        };
        match op {
            Op::Binary(Binary::Mul | Binary::Div, a, b) if is_one(b) => Some(a),
            Op::Binary(Binary::Mul, a, b) if is_one(a) => Some(b),
            Op::Select(_, a, b) if a == b => Some(a),
            Op::Select(mask, a, b) => self.truth(mask).map(|truth| if truth { a } else { b }),
            Op::And(a, b) => absorbing(a, b, false),
            Op::Or(a, b) => absorbing(a, b, true),
            Op::Not(a) => self.truth(a).map(|truth| {
                let zero = self.push(Op::Constant(0.0));
                let opposite = if truth { Comparison::Unequal } else { Comparison::Equal };
                self.push(Op::Compare(opposite, zero, zero))
            }),
            _ => None,
        }
    }

    /// The result of `op` where its operands are constants.
    fn fold(&self, op: Op) -> Option<f64> {
        let of = |step| self.constant(step);
        Some(match op {
            Op::Constant(value) => value,
            Op::Unary(function, a) => (match function {
                Unary::Neg => |x: f64| -x,
                Unary::Abs => f64::abs,
                Unary::Sqrt => f64::sqrt,
                Unary::Exp => libm::exp,
                Unary::Ln => libm::log,
                Unary::Sin => libm::sin,
                Unary::Cos => libm::cos,
                Unary::Tanh => libm::tanh,
            })(of(a)?),
            Op::Binary(Binary::Add, a, b) => of(a)? + of(b)?,
            Op::Binary(Binary::Sub, a, b) => of(a)? - of(b)?,
            Op::Binary(Binary::Mul, a, b) => of(a)? * of(b)?,
            Op::Binary(Binary::Div, a, b) => of(a)? / of(b)?,
            Op::Ln1p(a) => libm::log1p(of(a)?),
            Op::ExpM1(a) => libm::expm1(of(a)?),
            Op::Atan(a) => libm::atan(of(a)?),
            Op::Powf(a, b) => libm::pow(of(a)?, of(b)?),
            Op::Copysign(a, b) => of(a)?.copysign(of(b)?),
            _ => return None,
        })
    }
}

/// A number or a mask on a tape.
#[derive(Clone, Copy)]
pub struct Trace<'a, F> {
    tape: &'a Tape,
    pub step: Step,
    float: PhantomData<F>,
}

impl<F> Trace<'_, F> {
    fn then(self, op: Op) -> Self {
        Self { step: self.tape.push(op), ..self }
    }
}

/// Functions that record one operation on their arguments, after the kind if one is given.
macro_rules! recorded {
    ($($name:ident($first:ident $(, $rest:ident)*) => $op:ident $($kind:path)?;)*) => {$(
        fn $name($first: Self $(, $rest: Self)*) -> Self {
            $first.then(Op::$op($($kind,)? $first.step $(, $rest.step)*))
        }
    )*};
}

impl<F: Element> Arithmetic for Trace<'_, F> {
    type Mask = Self;
    const SINGLE: bool = F::SINGLE;
    const FUSED: bool = false;

    recorded! {
        add(a, b) => Binary Binary::Add;
        sub(a, b) => Binary Binary::Sub;
        mul(a, b) => Binary Binary::Mul;
        div(a, b) => Binary Binary::Div;
        neg(a) => Unary Unary::Neg;
        abs(a) => Unary Unary::Abs;
        sqrt(a) => Unary Unary::Sqrt;
        copysign(a, sign) => Copysign;
        less(a, b) => Compare Comparison::Less;
        less_or_equal(a, b) => Compare Comparison::LessOrEqual;
        equal(a, b) => Compare Comparison::Equal;
        unequal(a, b) => Compare Comparison::Unequal;
        and(a, b) => And;
        or(a, b) => Or;
        not(a) => Not;
        select(mask, set, clear) => Select;
    }

    fn splat(like: Self, value: f64) -> Self {
        like.then(Op::Constant(value))
    }

    fn splat_beside(mask: Self, value: f64) -> Self {
        Self::splat(mask, value)
    }

    fn mul_add(a: Self, b: Self, c: Self) -> Self {
        Self::add(Self::mul(a, b), c)
    }

    // Hosts and devices differ in what their minimum and maximum make of NaN.
    fn at_most(a: Self, bound: Self) -> Self {
        Self::select(Self::less(bound, a), bound, a)
    }

    fn at_least(a: Self, bound: Self) -> Self {
        Self::select(Self::less(a, bound), bound, a)
    }

    fn any(_mask: Self) -> bool {
        true
    }
}

impl<F: Element> Elementary for Trace<'_, F> {
    const BRANCHES: bool = false;

    recorded! {
        exp(x) => Unary Unary::Exp;
        exp_nonpositive(x) => Unary Unary::Exp;
        exp_m1(x) => ExpM1;
        exp_beside_m1(x) => Unary Unary::Exp;
        tanh(x) => Unary Unary::Tanh;
        ln(x) => Unary Unary::Ln;
        ln_1p(x) => Ln1p;
        ln_1p_unit(x) => Ln1p;
        powf(x, y) => Powf;
        powf_modest(x, y) => Powf;
        sin(x) => Unary Unary::Sin;
        cos(x) => Unary Unary::Cos;
        atan(x) => Atan;
    }

    fn exp_of_sum(high: Self, low: Self) -> Self {
        let most = Self::exp(high);
        Self::mul_add(most, low, most)
    }
}
