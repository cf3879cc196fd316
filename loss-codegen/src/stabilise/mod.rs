//! Brings the formula into the graph, rewriting what would overflow or cancel as written.
//!
//! Rules apply from the leaves up. Each holds as an identity under its side conditions, and keeps
//! every domain error of what it replaces.

mod logarithm;
mod power;
mod product;
mod residual;
mod sum;

pub(crate) use sum::{by_kind_of_label, complements};

use crate::graph::{Along, Binary, Expr, Graph, Name, Op, Range, Reduce, Unary, Zero};
use loss_formula::{Comparison, Function, InputKind, NodeId, Op as Written};

/// Translates the nodes of a formula, each once.
#[derive(Clone)]
pub(crate) struct Translator<'g> {
    graph: &'g Graph<'g>,
    translated: Vec<Option<Expr<'g>>>,
    /// Whether `softmax(x)[i]` is written as a sigmoid of the odds of `i`. That keeps the tails of
    /// its complement, but shares nothing with other uses of the softmax.
    odds: bool,
    /// Each written node that a rule changed, with what it became.
    pub rewrites: Vec<(NodeId, Expr<'g>)>,
}

impl<'g> Translator<'g> {
    pub fn new(graph: &'g Graph<'g>) -> Self {
        let translated = vec![None; graph.formula.nodes.len()];
        Self { graph, translated, odds: false, rewrites: Vec::new() }
    }

    /// Translates a requirement, and narrows ranges to what it guarantees.
    pub fn require(&mut self, condition: NodeId) -> Expr<'g> {
        let condition = self.translate(condition);
        for (x, range) in guarantees(condition, 16) {
            x.assume(range);
            if let Op::Input(i) = x.op() {
                self.graph.node(Op::Detached(i)).assume(range);
            }
        }
        condition
    }

    /// Translates the loss.
    pub fn value(&mut self) -> Expr<'g> {
        let mut with_odds = Self { odds: true, ..self.clone() };
        let value = self.translate(self.graph.formula.value);
        let picks_complement = |x: &Expr<'g>| matches!(x.op(), Op::Pick(row, _) if matches!(row.op(), Op::Along(Along::Complement, _)));
        if crate::graph::below([value]).iter().any(picks_complement) {
            with_odds.translate(self.graph.formula.value);
            *self = with_odds;
        }
        let root = self.graph.formula.value;
        let value = residual::divide_through(self.get(root));
        if value != self.get(root) {
            self.rewrites.push((root, value));
        }
        value
    }

    pub fn translate(&mut self, root: NodeId) -> Expr<'g> {
        self.translate_with(root, |_, _| None)
    }

    /// Translates a node. `instead` may translate any node under it in the rules' place.
    pub fn translate_with(
        &mut self,
        root: NodeId,
        mut instead: impl FnMut(&Written, &dyn Fn(NodeId) -> Expr<'g>) -> Option<Expr<'g>>,
    ) -> Expr<'g> {
        let formula = self.graph.formula;
        let mut needed = vec![false; root.0 + 1];
        needed[root.0] = true;
        for id in (0..=root.0).rev() {
            if needed[id] && self.translated[id].is_none() {
                formula.nodes[id].op.operands().for_each(|operand| needed[operand.0] = true);
            }
        }
        for id in (0..=root.0).filter(|&id| needed[id]) {
            if self.translated[id].is_some() {
                continue;
            }
            let node = &formula.nodes[id];
            let stable = instead(&node.op, &|id| self.get(id)).unwrap_or_else(|| {
                let written = self.as_written(&node.op);
                let stable = self.stabilise(written);
                if stable != self.graph.make(written) && !is_absorbing(written, stable) {
                    self.rewrites.push((NodeId(id), stable));
                }
                stable
            });
            let name = node.name.clone();
            self.translated[id] = Some(name.map_or(stable, |n| stable.named(Name::Given(n))));
        }
        self.get(root)
    }

    fn get(&self, id: NodeId) -> Expr<'g> {
        self.translated[id.0].expect("operands are translated first")
    }

    fn as_written(&self, op: &Written) -> Op<Expr<'g>> {
        let graph = self.graph;
        let x = |id: &NodeId| self.get(*id);
        match op {
            Written::Number(value) => graph.number(*value).op(),
            Written::Truth(value) => Op::Truth(*value),
            Written::Parameter(i) => Op::Parameter(*i),
            Written::Input(i) if graph.formula.inputs[*i].kind == InputKind::Bool => {
                Op::Compare(Comparison::NotEqual, graph.node(Op::Input(*i)), graph.number(0.0))
            }
            Written::Input(i) => Op::Input(*i),
            Written::Neg(a) => Op::Neg(x(a)),
            Written::Add(a, b) => Op::Add(x(a), x(b)),
            Written::Sub(a, b) => Op::Sub(x(a), x(b)),
            Written::Mul(a, b) => Op::Mul(Zero::Neither, x(a), x(b)),
            Written::Div(a, b) => Op::Div(x(a), x(b)),
            Written::Call(function, arguments) => {
                call(*function, &arguments.iter().map(x).collect::<Vec<_>>())
            }
            Written::Pick(row, index) => Op::Pick(x(row), x(index)),
            Written::Compare(comparison, a, b) => Op::Compare(*comparison, x(a), x(b)),
            Written::And(a, b) => Op::And(x(a), x(b)),
            Written::Or(a, b) => Op::Or(x(a), x(b)),
            Written::Not(a) => Op::Not(x(a)),
            Written::If(c, a, b) if x(a).op().is_condition() => Op::Or(x(c) & x(a), !x(c) & x(b)),
            Written::If(c, a, b) => Op::Select(x(c), x(a), x(b)),
            Written::Gradient(_) | Written::Hessian(_) => graph.number(f64::NAN).op(),
        }
    }

    fn stabilise(&self, op: Op<Expr<'g>>) -> Expr<'g> {
        let stable = rewrite(self.graph, op);
        if !self.odds {
            return stable;
        }
        // Only these steps bring a new pick of a probability, and they bring it near the top.
        match op {
            Op::Pick(..) => {
                stable.rebuild(|_, op| with_odds(op).unwrap_or(rewrite(self.graph, op)))
            }
            _ => match stable.op() {
                Op::Neg(x) => with_odds(x.op()).map_or(stable, |x| -x),
                op => with_odds(op).unwrap_or(stable),
            },
        }
    }
}

/// The stable form of one operation on stable operands.
fn rewrite<'g>(graph: &'g Graph<'g>, op: Op<Expr<'g>>) -> Expr<'g> {
    let plain = graph.make(op);
    let stable = match op {
        Op::Add(..) | Op::Sub(..) => Some(sum::stabilise(plain)),
        Op::Mul(_, a, b) => product::stabilise(plain).or_else(|| Some(a.absorbing(b))),
        Op::Div(..) | Op::Powi(..) => product::stabilise(plain),
        Op::Unary(Unary::Ln, x) => logarithm::of(x),
        Op::Unary(Unary::Ln1p, x) => logarithm::of_one_plus(x),
        Op::Unary(Unary::Exp, x) => power::exponential(x),
        Op::Unary(Unary::Sqrt, x) => power::square_root(x),
        Op::Binary(Binary::Powf, x, n) => power::general(x, n),
        Op::Select(condition, a, b) => Some(select(condition, a, b)),
        Op::Reduce(Reduce::LogSumExp, row) => Some(logarithm::sum_of_exponentials(row)),
        Op::Along(kind, row) => Some(logarithm::without_shift(row).0.along(kind)),
        _ => None,
    };
    stable.unwrap_or(plain)
}

/// Whether a product differs from what was written only by the zero-factor rule.
fn is_absorbing<'g>(written: Op<Expr<'g>>, stable: Expr<'g>) -> bool {
    matches!(written, Op::Mul(_, a, b) if a.absorbing(b) == stable)
}

fn call<'g>(function: Function, arguments: &[Expr<'g>]) -> Op<Expr<'g>> {
    let x = arguments[0];
    let unary = |function| Op::Unary(function, x);
    let binary = |function| Op::Binary(function, x, arguments[1]);
    match function {
        Function::Abs => unary(Unary::Abs),
        Function::Min => binary(Binary::Min),
        Function::Max => binary(Binary::Max),
        Function::Clamp => {
            Op::Binary(Binary::Min, x.call2(Binary::Max, arguments[1]), arguments[2])
        }
        Function::Signum => Op::Select(
            x.compare(Comparison::Greater, 0.0),
            x.number(1.0),
            x.compare(Comparison::Less, 0.0).select(-1.0, 0.0),
        ),
        Function::Sqrt => unary(Unary::Sqrt),
        Function::Powi => Op::Powi(x, arguments[1].literal().map_or(0, |n| n as i32)),
        Function::Powf => binary(Binary::Powf),
        Function::Hypot => binary(Binary::Hypot),
        Function::Exp => unary(Unary::Exp),
        Function::ExpM1 => unary(Unary::ExpM1),
        Function::Ln => unary(Unary::Ln),
        Function::Ln1p => unary(Unary::Ln1p),
        Function::Sinh => unary(Unary::Sinh),
        Function::Cosh => unary(Unary::Cosh),
        Function::Tanh => unary(Unary::Tanh),
        Function::Atan => unary(Unary::Atan),
        Function::Sin => unary(Unary::Sin),
        Function::Cos => unary(Unary::Cos),
        Function::Sigmoid => unary(Unary::Sigmoid),
        Function::Softplus => unary(Unary::Softplus),
        Function::Erf => unary(Unary::Erf),
        Function::Erfc => unary(Unary::Erfc),
        Function::NormalCdf => unary(Unary::NormalCdf),
        Function::LnGamma => unary(Unary::LnGamma),
        Function::Sum => Op::Reduce(Reduce::Sum, x),
        Function::Mean => Op::Div(x.reduce(Reduce::Sum), x.graph.node(Op::Len)),
        Function::Len => Op::Len,
        Function::Dot => {
            Op::Reduce(Reduce::Sum, rewrite(x.graph, Op::Mul(Zero::Neither, x, arguments[1])))
        }
        Function::Norm => Op::Reduce(Reduce::Norm, x),
        Function::RowMax => Op::Reduce(Reduce::Max, x),
        Function::LogSumExp => Op::Reduce(Reduce::LogSumExp, x),
        Function::Softmax => Op::Along(Along::Softmax, x),
        Function::LogSoftmax => Op::Along(Along::LogSoftmax, x),
        Function::Detach => {
            let detached = x.rebuild(|old, op| match op {
                Op::Input(i) if old.varies() => x.graph.node(Op::Detached(i)),
                op => x.graph.make(op),
            });
            detached.op()
        }
    }
}

/// `if c { f(a) } else { f(b) }` is `f(if c { a } else { b })`, for a probability `f` that other
/// rules can then see. 0 and 1 are such probabilities at infinity.
fn select<'g>(condition: Expr<'g>, a: Expr<'g>, b: Expr<'g>) -> Expr<'g> {
    let merged = [Unary::Sigmoid, Unary::NormalCdf].into_iter().find_map(|f| {
        let inverse = |x: Expr<'g>| match x.literal() {
            Some(0.0) => Some(x.number(f64::NEG_INFINITY)),
            Some(1.0) => Some(x.number(f64::INFINITY)),
            _ => x.argument_of(f),
        };
        a.argument_of(f).or(b.argument_of(f)).filter(|_| !condition.varies())?;
        let (a, b) = (inverse(a)?, inverse(b)?);
        // A probability and its complement then have opposite arguments, and share their work.
        let is_negated = matches!(a.op(), Op::Neg(_));
        Some(if is_negated { -condition.select(-a, -b) } else { condition.select(a, b) }.call(f))
    });
    merged.unwrap_or_else(|| condition.select(a, b))
}

/// The probability of one class is the sigmoid of its logit less the log-sum of the others.
fn with_odds(op: Op<Expr<'_>>) -> Option<Expr<'_>> {
    let Op::Pick(row, index) = op else { return None };
    let Op::Along(kind, logits) = row.op() else { return None };
    let others = index.one_hot().select(f64::NEG_INFINITY, logits).called("others");
    let odds = (logits.pick(index) - others.reduce(Reduce::LogSumExp)).called("odds");
    Some(match kind {
        Along::Softmax => odds.call(Unary::Sigmoid),
        Along::LogSoftmax => -(-odds).call(Unary::Softplus),
        Along::Complement => (-odds).call(Unary::Sigmoid),
    })
}

/// The ranges that hold wherever a condition does.
fn guarantees(condition: Expr<'_>, depth: usize) -> Vec<(Expr<'_>, Range)> {
    match condition.op() {
        Op::And(a, b) if depth > 0 => [guarantees(a, depth - 1), guarantees(b, depth - 1)].concat(),
        Op::Or(a, b) if depth > 0 => {
            let others = guarantees(b, depth - 1);
            let both = guarantees(a, depth - 1).into_iter().filter_map(|(x, range)| {
                others.iter().find(|other| other.0 == x).map(|other| (x, range.hull(other.1)))
            });
            both.collect()
        }
        Op::Compare(comparison, a, b) => {
            let gap = match comparison {
                Comparison::Less => Range::NONNEGATIVE.without_zero(true).negated(),
                Comparison::LessOrEqual => Range::NONNEGATIVE.negated(),
                Comparison::Greater => Range::NONNEGATIVE.without_zero(true),
                Comparison::GreaterOrEqual => Range::NONNEGATIVE,
                Comparison::Equal => Range::new(0.0, 0.0),
                Comparison::NotEqual => Range::ANY.without_zero(true),
            };
            let shifted =
                |x: Expr<'_>, gap: Range| if x.is(0.0) { gap } else { x.range().plus(gap) };
            let mut ranges = vec![(a, shifted(b, gap)), (b, shifted(a, gap.negated()))];
            if a.literal().is_none() && b.literal().is_none() {
                ranges.extend([(a - b, gap), (b - a, gap.negated())]);
            }
            if let Some(x) = a.argument_of(Unary::Abs) {
                let size = ranges[0].1;
                ranges.push((x, Range::new(-size.high, size.high).without_zero(size.nonzero)));
            }
            ranges.retain(|(x, _)| x.literal().is_none());
            ranges
        }
        _ => Vec::new(),
    }
}
