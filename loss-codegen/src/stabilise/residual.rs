//! Relative residuals: `(a - exp(z)) * exp(-z)` is `a * exp(-z) - 1`, which takes one exponential and
//! has a limit where `exp(z)` overflows.
//!
//! It rounds differently near 0, and hides the factors from a logarithm. So it is done last, and only
//! where no function, condition, divisor or declared curvature depends on the result.

use crate::algebra::{Product, addends, constant, map_addends};
use crate::graph::{Expr, Map, Op, Reduce, Unary, below, reach};

pub(super) fn divide_through(value: Expr<'_>) -> Expr<'_> {
    if value.graph.formula.curvature.is_some() {
        return value;
    }
    let mut open = reach([value], open_operands);
    let closed = below(open.iter().flat_map(|&x| {
        x.op().operands().into_iter().filter(move |operand| !open_operands(x).contains(operand))
    }));
    open.retain(|x| closed.binary_search(x).is_err());
    let mut new = Map::default();
    for old in open {
        let op = old.op().map(|x| new.get(&x).copied().unwrap_or(x));
        let x = if op == old.op() { old } else { old.graph.make(op) };
        let is_free = op.operands().iter().all(|x| closed.binary_search(x).is_err());
        let x = divided(x).filter(|_| is_free).unwrap_or(x);
        new.insert(old, old.name().map_or(x, |name| x.named(name)));
    }
    new[&value]
}

fn open_operands(x: Expr<'_>) -> Vec<Expr<'_>> {
    match x.op() {
        Op::Div(a, b) if a != b => vec![a],
        Op::Neg(a) | Op::Powi(a, 1..) | Op::Reduce(Reduce::Sum, a) => vec![a],
        Op::Add(a, b) | Op::Sub(a, b) | Op::Mul(_, a, b) | Op::Select(_, a, b) => vec![a, b],
        _ => vec![],
    }
}

fn divided(x: Expr<'_>) -> Option<Expr<'_>> {
    let Op::Mul(_, a, b) = x.op() else { return None };
    [(a, b), (b, a)].into_iter().find_map(|(sum, outer)| {
        let (Op::Add(..) | Op::Sub(..)) = sum.op() else { return None };
        let w = outer.argument_of(Unary::Exp)?;
        let terms = addends(sum, 1, |_| true);
        let factors = terms.iter().flat_map(|term| Product::of(term.1).factors);
        let exponentials: Vec<_> =
            factors.filter(|x| x.0.argument_of(Unary::Exp).is_some()).collect();
        let [(inner, 1)] = exponentials[..] else { return None };
        let z = inner
            .argument_of(Unary::Exp)
            .filter(|z| !z.facts().undefined && !w.facts().undefined)?;
        let divide = |_, term| match Product::of(term) {
            factors if factors.exponent(inner) == 1 => factors.with(inner, -1).build(term),
            _ => Expr::absorbing(term, (-z).call(Unary::Exp)),
        };
        (constant(w + z)? == 0.0).then(|| map_addends(sum, 1, |_| true, divide))
    })
}
