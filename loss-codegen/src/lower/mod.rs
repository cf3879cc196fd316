//! Turns the graph into the operations that kernels have.
//!
//! Functions such as `sigmoid` and `softmax` are spelled out here, after all differentiation, so
//! that a value and its derivatives come to share one exponential and one division.

mod arithmetic;
mod function;
mod fusion;
mod softmax;

pub(crate) use softmax::is_nan_only_by_input;

use crate::algebra::constant;
use crate::graph::{Binary, Expr, Map, Op, Reduce, Set, Unary, Zero, below};
use crate::undefined::fatal_products;
use arithmetic::{
    either_sign, is_integral, negated, negated_result, product, ratio, signum, whole_power,
    with_reciprocal,
};
use function::{binary, norm, unary};
use fusion::fused_sum;
use rustc_hash::FxHashSet;
use softmax::{Softmax, is_below_top, is_lower, largest_of, root_of};

/// Between these, a number and its rounding error are normal in either float type.
const ORDINARY: [f64; 2] = [1e-30, 1e37];

pub(crate) struct Lowering<'g> {
    lowered: Map<'g, Expr<'g>>,
    /// What the value and the gradient need.
    first_order: Set<'g>,
    /// The factors of products that need no guard.
    unguarded: FxHashSet<[Expr<'g>; 2]>,
    /// Nodes whose rounding decides a comparison or a domain, and so stays as written.
    exact: Set<'g>,
    /// For a power, the one of the same base whose exponent is higher by 1.
    above: Map<'g, Expr<'g>>,
    /// The arguments of which the value or the gradient takes `exp_m1`.
    less_one: Set<'g>,
    /// The logits of whose probabilities the value or the gradient takes the square root.
    rooted: Set<'g>,
}

impl<'g> Lowering<'g> {
    /// The stages are the roots of the value, the gradient and so on, in the order of their use.
    pub fn new(value: Expr<'g>, stages: &[Vec<Expr<'g>>]) -> Self {
        let mut above = Map::default();
        let mut powers: Vec<(Expr<'g>, Expr<'g>, Expr<'g>)> = Vec::new();
        for stage in stages {
            let known = powers.len();
            for x in below(stage.iter().copied()) {
                if let Op::Binary(Binary::Powf, base, n) = x.op()
                    && !x.is_uniform()
                    && powers[..known].iter().all(|&(power, ..)| power != x)
                {
                    powers.push((x, base, n));
                }
            }
            for &(x, base, n) in &powers[known..] {
                let is_next = |other: &&(_, _, Expr<'g>)| {
                    other.1 == base && constant(other.2 - n) == Some(1.0)
                };
                above.extend(powers.iter().find(is_next).map(|other| (x, other.0)));
            }
        }
        let first_order = below(stages.iter().take(2).flatten().copied());
        let less_one = first_order
            .iter()
            .filter_map(|x| x.argument_of(Unary::ExpM1).or(x.argument_of(Unary::Ln1mExp)))
            .collect();
        let rooted = first_order.iter().filter_map(|&x| root_of(x)).collect();
        let decisive = first_order.iter().flat_map(|x| match x.op() {
            Op::Compare(_, a, b) => vec![a, b],
            Op::Unary(function, a) if !function.entry().domain.contains(a.range()) => vec![a],
            Op::Binary(Binary::Powf, a, _) if !a.range().is_nonnegative() => vec![a],
            _ => vec![],
        });
        Self {
            lowered: Map::default(),
            exact: below(decisive).into_iter().collect(),
            first_order: first_order.into_iter().collect(),
            unguarded: fatal_products(value).into_iter().collect(),
            above,
            less_one,
            rooted,
        }
    }

    fn lower(&mut self, root: Expr<'g>) -> Expr<'g> {
        let mut pending = vec![root];
        while let Some(&x) = pending.last() {
            let needs = x.op().operands().into_iter().chain(self.above.get(&x).copied());
            let waiting = pending.len();
            pending.extend(needs.rev().filter(|operand| !self.lowered.contains_key(operand)));
            if pending.len() == waiting {
                pending.pop();
                if !self.lowered.contains_key(&x) {
                    let new = self.node(x);
                    self.lowered.insert(x, x.name().map_or(new, |name| new.named(name)));
                }
            }
        }
        self.lowered[&root]
    }

    /// Lowers one of the roots. The sign of a row then goes where it costs nothing.
    pub fn result(&mut self, root: Expr<'g>) -> Expr<'g> {
        let x = self.lower(root);
        match x.op() {
            Op::Neg(a) if a.is_row() => negated_result(a, 3).unwrap_or(x),
            _ => x,
        }
    }

    /// `r / c` must be 1 on the boundary `abs(r) <= c`, although no condition holds the quotient.
    fn is_exact(&self, quotient: Expr<'g>) -> bool {
        let is_compared = |x: &Expr<'g>| self.exact.contains(x);
        // No boundary runs where an element equals its row's norm.
        let is_norm = |x: &Expr<'g>| matches!(x.op(), Op::Reduce(Reduce::Norm, _));
        is_compared(&quotient)
            || quotient.op().operands().iter().all(|x| is_compared(x) && !is_norm(x))
    }

    /// The softmax of logits that have been lowered.
    fn softmax(&self, logits: Expr<'g>) -> Softmax<'g> {
        Softmax::of(self.lowered[&logits], self.rooted.contains(&logits))
    }

    /// The sum of a row that has been lowered, if it can join the pass of a softmax in it.
    fn fused(&self, sum: Expr<'g>, row: Expr<'g>) -> Option<Expr<'g>> {
        if !self.first_order.contains(&sum) || self.exact.contains(&sum) {
            return None;
        }
        let softmaxes = row.row_steps().into_iter().filter_map(|x| match x.op() {
            Op::Along(_, logits) => Some(self.softmax(logits)),
            _ => None,
        });
        let is_part = matches!(row.op(), Op::Select(c, ..) if is_below_top(c));
        fused_sum(self.lowered[&row], is_part, &Vec::from_iter(softmaxes))
    }

    fn node(&self, old: Expr<'g>) -> Expr<'g> {
        let graph = old.graph;
        let new = |x: Expr<'g>| self.lowered[&x];
        let by_reciprocal = |a: Expr<'g>, b: Expr<'g>| b.level() < a.level() && !self.is_exact(old);
        if let Some(logits) = root_of(old).filter(|logits| self.rooted.contains(logits)) {
            return self.softmax(logits).root();
        }
        match (old.op().map(new), old.op()) {
            (Op::Detached(i), _) => graph.node(Op::Input(i)),
            (Op::Div(a, b), _) if by_reciprocal(a, b) && !is_integral(b) => {
                let (a, reciprocal) = with_reciprocal(a, b);
                a * reciprocal
            }
            (Op::Ratio(a, b), _) if by_reciprocal(a, b) => {
                let (a, reciprocal) = with_reciprocal(a, b);
                product(Zero::First, a, reciprocal)
            }
            (Op::Ratio(a, b), _) => ratio(a, b),
            (Op::Mul(_, a, b), Op::Mul(_, x, y)) if self.unguarded.contains(&[x, y]) => {
                product(Zero::Neither, a, b)
            }
            (Op::Mul(zero, a, b), _) => product(zero, a, b),
            (Op::Neg(a), _) if matches!(a.op(), Op::Select(..)) => {
                negated(a, a.level(), 3).unwrap_or_else(|| -a)
            }
            // The softmax makes the same test.
            (Op::Switch(top, x), _) if is_below_top(old) => is_lower(x, top),
            (Op::Or(a, b), _) => either_sign(a, b).unwrap_or(a | b),
            (Op::Powi(a, n), _) => whole_power(a, n),
            (Op::Sub(a, _), Op::Sub(_, b))
                if matches!(b.op(), Op::Reduce(Reduce::LogSumExp, _)) =>
            {
                let softmax = self.softmax(b.op().operands()[0]);
                (a - softmax.top) - softmax.ln_total()
            }
            (Op::Unary(function, x), Op::Unary(_, before)) => {
                x.assume(before.range());
                let is_shared = function == Unary::Exp && self.less_one.contains(&before);
                unary(if is_shared { Unary::ExpBesideM1 } else { function }, x)
            }
            (Op::Binary(Binary::Powf, x, n), _) if self.above.contains_key(&old) => {
                graph.node(Op::PowBelow(x, n, new(self.above[&old])))
            }
            (Op::Binary(function, a, b), _) => binary(function, a, b),
            (Op::Select(condition, a, b), _) => match condition.picked() {
                // One element of a row is computed once, and not beside every other.
                Some(index) => condition.select(a.pick(index), b),
                None => signum(condition, a, b).unwrap_or(condition.select(a, b)),
            },
            (op, Op::Reduce(Reduce::Sum, row)) => {
                self.fused(old, row).unwrap_or_else(|| graph.make(op))
            }
            (op, Op::Reduce(Reduce::Max, row)) => match largest_of(row) {
                Some((logits, true)) => self.softmax(logits).share(),
                Some((logits, false)) => -self.softmax(logits).others(),
                None => graph.make(op),
            },
            (_, Op::Reduce(Reduce::LogSumExp, logits)) => {
                let softmax = self.softmax(logits);
                softmax.top + softmax.ln_total()
            }
            (Op::Reduce(Reduce::Norm, row), _) => norm(row),
            (_, Op::Along(kind, logits)) => self.softmax(logits).form(kind),
            (op, _) => graph.make(op),
        }
    }
}
