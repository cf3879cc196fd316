//! Finds out whether a NaN among the inputs is sure to show, so that kernels need not look for one.

use crate::Compiled;
use crate::graph::{Binary, Expr, Map, Op, Reduce, Unary, Zero, below};
use loss_formula::{Comparison, InputKind};

/// Inputs, one bit each. The signature's limits keep them under 128.
type Inputs = u128;

/// Whether a NaN in any one real input makes the value NaN or breaks a requirement.
pub(super) fn always_shows(compiled: &Compiled<'_>) -> bool {
    let roots = || compiled.requirements.iter().map(|entry| entry.1).chain([compiled.value]);
    let mut known = Map::default();
    for x in below(roots()) {
        known.insert(x, spoilers(x, |operand| known[&operand]));
    }
    let shown = roots().fold(0, |shown, root| shown | known[&root]);
    let inputs = compiled.value.graph.formula.inputs.iter();
    inputs.enumerate().all(|(i, input)| {
        matches!(input.kind, InputKind::Bool | InputKind::Index) || shown >> i & 1 == 1
    })
}

/// The inputs whose NaN makes a number NaN or a condition false, in a row at the same place.
fn spoilers<'g>(x: Expr<'g>, of: impl Fn(Expr<'g>) -> Inputs) -> Inputs {
    use Unary::*;
    match x.op() {
        Op::Input(i) => 1 << i,
        Op::Number(number) if number.get().is_nan() => Inputs::MAX,
        Op::Compare(Comparison::NotEqual, ..) => 0,
        Op::Neg(a)
        | Op::Mul(Zero::First, a, _)
        | Op::Reduce(Reduce::Sum, a)
        | Op::Unary(
            Abs | Sqrt | Exp | ExpNonpositive | ExpM1 | ExpBesideM1 | Ln | Ln1p | Ln1pUnit | Tanh
            | Erf | Erfc,
            a,
        ) => of(a),
        Op::Add(a, b)
        | Op::Sub(a, b)
        | Op::Mul(Zero::Neither, a, b)
        | Op::Div(a, b)
        | Op::Binary(Binary::Min | Binary::Max, a, b)
        | Op::Compare(_, a, b)
        | Op::Switch(a, b)
        | Op::And(a, b) => of(a) | of(b),
        Op::Or(a, b) => of(a) & of(b),
        Op::Select(condition, a, b)
            if matches!(condition.op(), Op::Compare(Comparison::NotEqual, ..)) =>
        {
            let holds = condition.op().operands().into_iter().fold(0, |all, x| all | of(x));
            (holds | of(b)) & of(a)
        }
        Op::Select(condition, a, b) => (of(condition) | of(a)) & of(b),
        _ => 0,
    }
}
