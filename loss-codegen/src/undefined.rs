//! Finds where a NaN would be lost, in a condition or beside a zero factor, on its way to a result.

use crate::graph::{Binary, Domain, Expr, Map, Op, Reduce, Zero, below};
use loss_formula::Comparison;

/// The value, made NaN wherever something that it rests on is.
pub(crate) fn value(value: Expr<'_>) -> Expr<'_> {
    lost(value).select(f64::NAN, value)
}

/// Where a requirement holds for the whole sample. One that rests on a NaN is broken.
pub(crate) fn requirement(condition: Expr<'_>) -> Expr<'_> {
    !(!(condition & !lost(condition))).anywhere()
}

/// The products that need no guard against 0·∞ in a derivative: the value is NaN where they are.
pub(crate) fn fatal_products(value: Expr<'_>) -> Vec<[Expr<'_>; 2]> {
    let nodes = below([value]);
    let is_carried = carried(&nodes);
    let factors = |&x| match Expr::op(x) {
        Op::Mul(Zero::Neither, a, b) if is_carried(x) => Some([[a, b], [b, a]]),
        _ => None,
    };
    nodes.iter().filter_map(factors).flatten().collect()
}

/// A set of nodes, by their positions in a list.
#[derive(Clone)]
struct Nodes(Vec<u64>);

impl Nodes {
    fn zip(&self, other: &Self, f: fn(u64, u64) -> u64) -> Self {
        Self(self.0.iter().zip(&other.0).map(|(&a, &b)| f(a, b)).collect())
    }

    fn or(&self, other: &Self) -> Self {
        self.zip(other, |a, b| a | b)
    }

    fn and(&self, other: &Self) -> Self {
        self.zip(other, |a, b| a & b)
    }
}

/// Whether a NaN at each node is certain to make the root NaN, or false if it is a condition.
fn carried<'g>(nodes: &[Expr<'g>]) -> impl Fn(Expr<'g>) -> bool + use<'g> {
    let candidates = nodes.iter().filter(|node| node.range().nan);
    let positions: Map<'g, usize> = candidates.copied().zip(0..).collect();
    let none = Nodes(vec![0; positions.len().div_ceil(64)]);
    // For a number, the nodes whose NaN it takes on. For a condition, those whose NaN makes it
    // false, and then those whose NaN makes it true.
    let mut sets = Map::<'g, [Nodes; 2]>::default();
    for &node in nodes {
        let of = |x: Expr<'g>| &sets[&x][0];
        let truthful = |x: Expr<'g>| &sets[&x][1];
        let all = || node.op().operands().iter().fold(none.clone(), |set, &x| set.or(of(x)));
        let mut pair = match node.op() {
            Op::Compare(Comparison::NotEqual, ..) | Op::IsNan(_) => [none.clone(), all()],
            Op::Not(a) => [truthful(a).clone(), of(a).clone()],
            Op::And(a, b) => [all(), truthful(a).and(truthful(b))],
            Op::Or(a, b) => [of(a).and(of(b)), truthful(a).or(truthful(b))],
            Op::Select(c, a, b) => {
                let set = of(a).and(of(b)).or(&of(c).and(of(b))).or(&truthful(c).and(of(a)));
                [set, none.clone()]
            }
            Op::Mul(Zero::Either, ..) => [none.clone(), none.clone()],
            Op::Mul(Zero::First, a, _) | Op::Ratio(a, _) => [of(a).clone(), none.clone()],
            Op::Binary(Binary::Powf, a, n) if n.range().nonzero => [of(a).clone(), none.clone()],
            // C's `pow` and `hypot` have results that hide a NaN.
            Op::Binary(Binary::Powf | Binary::Hypot, ..) | Op::Powi(_, 0) => {
                [none.clone(), none.clone()]
            }
            Op::Reduce(Reduce::Max, _) | Op::Pick(..) => [none.clone(), none.clone()],
            _ => [all(), none.clone()],
        };
        if let Some(at) = positions.get(&node) {
            pair[0].0[at / 64] |= 1 << (at % 64);
        }
        sets.insert(node, pair);
    }
    let root = nodes.last().and_then(|root| sets.remove(root)).map_or(none, |[set, _]| set);
    move |node| positions.get(&node).is_none_or(|at| root.0[at / 64] >> (at % 64) & 1 == 1)
}

/// The condition under which the root rests on a NaN that it might not show.
fn lost<'g>(root: Expr<'g>) -> Expr<'g> {
    let nodes = below([root]);
    let is_carried = carried(&nodes);
    let never = root.graph.truth(false);
    let mut shown = Map::default();
    let mut lost = Map::<Expr<'_>>::default();
    for &node in &nodes {
        let operands = node.op().operands();
        let only_passes = matches!(node.op(), Op::Neg(_) | Op::Powi(..) | Op::Select(..))
            || matches!(node.op(), Op::Unary(_, a) if a.range().nan && outside_domain(node).is_none())
            || matches!(node.op(), Op::Binary(Binary::Min | Binary::Max, ..))
            || matches!(node.op(), Op::Mul(_, a, b) | Op::Div(b, a) if a.is_uniform() && a.range().nonzero || a == b)
            || matches!(node.op(), Op::Add(a, b) | Op::Sub(a, b) if a.is_uniform() || b.is_uniform());
        shown.insert(node, is_carried(node) || only_passes && operands.iter().all(|x| shown[x]));
        let below = operands.iter().fold(never, |any, x| any | lost[x]);
        let hidden = |x: Expr<'g>| !shown[&x];
        let own = match node.op() {
            Op::Compare(_, a, b) => {
                [a, b].into_iter().filter(|&x| hidden(x)).fold(below, |any, x| any | x.is_nan())
            }
            Op::Select(c, a, b) => lost[&c] | both(c, lost[&a]) | both(!c, lost[&b]),
            Op::And(a, b) => lost[&a] | both(a, lost[&b]),
            Op::Or(a, b) => lost[&a] | both(!a, lost[&b]),
            Op::Reduce(Reduce::Max, row) if hidden(row) => (below | row.is_nan()).anywhere(),
            Op::Reduce(..) => below.anywhere(),
            Op::Along(_, logits) => below.anywhere() | has_no_softmax(logits),
            Op::Pick(_, index) => below.pick(index),
            _ if is_carried(node) => below,
            _ => outside_domain(node).map_or(below, |outside| below | outside),
        };
        lost.insert(node, own);
    }
    lost[&root]
}

fn both<'g>(taken: Expr<'g>, lost: Expr<'g>) -> Expr<'g> {
    if lost.op() == Op::Truth(false) { lost } else { taken & lost }
}

/// Every logit is -∞, or several are ∞.
fn has_no_softmax(logits: Expr<'_>) -> Expr<'_> {
    let top = logits.reduce(Reduce::Max);
    let ties = logits.compare(Comparison::NotEqual, top).select(0.0, 1.0).reduce(Reduce::Sum);
    top.equals(f64::NEG_INFINITY) | top.equals(f64::INFINITY) & ties.exceeds(1.0)
}

/// Where this node's own function is undefined, if it can be.
fn outside_domain(node: Expr<'_>) -> Option<Expr<'_>> {
    match node.op() {
        Op::Number(x) if x.get().is_nan() => Some(node.graph.truth(true)),
        Op::Unary(function, x) => match function.entry().domain {
            domain if domain.contains(x.range()) => None,
            Domain::From(edge) => Some(x.number(edge).exceeds(x)),
            Domain::UpTo(edge) => Some(x.exceeds(edge)),
            Domain::Everywhere => None,
        },
        Op::Binary(function, x, _) if function.is_restricted() && !x.range().is_nonnegative() => {
            Some(node.is_nan())
        }
        _ => None,
    }
}
