//! Finds out whether a NaN among the inputs is sure to show, so that kernels need not look for one.

use crate::Compiled;
use crate::graph::{Binary, Expr, Map, Op, Reduce, Zero, below};
use crate::lower::is_nan_only_by_input;
use crate::schedule::unconditional;
use loss_formula::{Comparison, InputKind};

/// Inputs, one bit each. The signature's limits keep them under 128.
type Inputs = u128;

/// The inputs whose NaN decides something, in a row at the same place.
#[derive(Clone, Copy, Default)]
struct Effect {
    /// They make a number NaN, or a condition false.
    spoils: Inputs,
    /// They make a count positive, or a condition true.
    raises: Inputs,
}

/// The same loss, where a NaN in any one real input makes the value NaN or breaks a requirement.
/// To that end the value may test the sum of a softmax, which is cheaper than testing its logits.
pub(super) fn showing_nan<'g>(compiled: &Compiled<'g>) -> Option<Compiled<'g>> {
    let roots = || compiled.requirements.iter().map(|entry| entry.1).chain([compiled.value]);
    let mut known = Map::<Effect>::default();
    for x in below(roots()) {
        known.insert(x, effect(x, |operand| known[&operand]));
    }
    let graph = compiled.value.graph;
    let inputs = graph.formula.inputs.iter().enumerate();
    let real =
        inputs.filter(|(_, input)| !matches!(input.kind, InputKind::Bool | InputKind::Index));
    let real: Inputs = real.map(|(i, _)| 1 << i).sum();
    let mut hidden = roots().fold(real, |hidden, root| hidden & !known[&root].spoils);
    let mut is_spoilt = graph.truth(false);
    for x in unconditional(roots()) {
        if is_nan_only_by_input(x) && known[&x].spoils & hidden != 0 {
            hidden &= !known[&x].spoils;
            is_spoilt = is_spoilt | graph.node(Op::IsNan(x));
        }
    }
    let mut showing = compiled.clone();
    showing.value = is_spoilt.select(f64::NAN, compiled.value);
    (hidden == 0).then_some(showing)
}

fn effect<'g>(x: Expr<'g>, of: impl Fn(Expr<'g>) -> Effect) -> Effect {
    let spoiling = |spoils| Effect { spoils, raises: 0 };
    let raising = |raises| Effect { spoils: 0, raises };
    let any_operand = || x.op().operands().into_iter().fold(0, |any, x| any | of(x).spoils);
    match x.op() {
        Op::Input(i) => spoiling(1 << i),
        Op::Number(number) if number.get().is_nan() => spoiling(Inputs::MAX),
        Op::Compare(Comparison::NotEqual, ..) | Op::IsNan(_) => raising(any_operand()),
        Op::Switch(count, zero) if zero.is(0.0) => of(count),
        Op::Reduce(Reduce::Sum, a) => of(a),
        Op::Not(a) => Effect { spoils: of(a).raises, raises: of(a).spoils },
        Op::And(a, b) => Effect { spoils: any_operand(), raises: of(a).raises & of(b).raises },
        Op::Or(a, b) => {
            Effect { spoils: of(a).spoils & of(b).spoils, raises: of(a).raises | of(b).raises }
        }
        Op::Select(condition, a, b) if a.is(1.0) && b.is(0.0) => raising(of(condition).raises),
        Op::Select(condition, a, b) if a.is(0.0) && b.is(1.0) => raising(of(condition).spoils),
        Op::Select(condition, a, b) => {
            let (condition, a, b) = (of(condition), of(a).spoils, of(b).spoils);
            spoiling(a & b | condition.raises & a | condition.spoils & b)
        }
        Op::Mul(Zero::First, a, _) => spoiling(of(a).spoils),
        // As in C, an exponent of 0 hides a NaN, and so does an infinity beside it in `hypot`.
        Op::Binary(Binary::Powf, a, n)
            if matches!(n.op(), Op::Parameter(_)) && n.range().nonzero =>
        {
            spoiling(of(a).spoils)
        }
        Op::Binary(Binary::Powf, a, n) if n.literal().is_some_and(|n| n as f32 != 0.0) => {
            spoiling(of(a).spoils)
        }
        Op::Binary(Binary::Hypot, a, b)
            if ![a, b].iter().any(|x| x.literal().is_some() && x.range().is_bounded()) =>
        {
            Effect::default()
        }
        Op::Binary(Binary::Powf, ..) | Op::Powi(_, 0) => Effect::default(),
        Op::Neg(_)
        | Op::Add(..)
        | Op::Sub(..)
        | Op::Mul(Zero::Neither, ..)
        | Op::Div(..)
        | Op::Powi(..)
        | Op::Unary(..)
        | Op::Binary(..)
        | Op::Compare(..)
        | Op::Switch(..) => spoiling(any_operand()),
        _ => Effect::default(),
    }
}
