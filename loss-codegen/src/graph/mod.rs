//! A graph of shared expressions, and what is known about each.

mod construct;
mod facts;
mod function;
mod op;
mod range;

pub(crate) use construct::Operand;
pub use facts::Level;
pub(crate) use function::Domain;
pub use function::{Binary, Unary};
pub use op::{Along, Literal, Op, Reduce, Zero};
pub(crate) use range::Range;

use facts::Facts;
use loss_formula::{Comparison, Formula, InputKind};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::RefCell;
use std::fmt;

/// A table keyed by expressions.
pub(crate) type Map<'g, T> = FxHashMap<Expr<'g>, T>;
/// A set of expressions.
pub(crate) type Set<'g> = FxHashSet<Expr<'g>>;

/// The most nodes that a loss, with its derivatives, may need.
pub(crate) const NODE_LIMIT: usize = 200_000;

/// The expressions of one loss. Equal expressions are one node, and operands come first.
pub struct Graph<'f> {
    pub(crate) formula: &'f Formula,
    nodes: RefCell<Vec<(Op<u32>, Facts)>>,
    index: RefCell<FxHashMap<Op<u32>, u32>>,
    names: RefCell<FxHashMap<u32, Name>>,
}

/// What an expression is called in the expansion.
#[derive(Clone, Debug)]
pub(crate) enum Name {
    /// By the user's `let`.
    Given(String),
    /// By the compiler, should it need a `let`.
    Suggested(&'static str),
}

impl<'f> Graph<'f> {
    /// An empty graph over the inputs and parameters of a formula.
    pub fn new(formula: &'f Formula) -> Self {
        let (nodes, index, names) = Default::default();
        Self { formula, nodes, index, names }
    }

    /// The node for exactly this operation, with no simplification.
    pub(crate) fn node<'g>(&'g self, op: Op<Expr<'g>>) -> Expr<'g> {
        let key = op.map(|operand| operand.id);
        let mirrored = match key {
            Op::Add(a, b) => Some(Op::Add(b, a)),
            Op::Mul(zero, a, b) if zero != Zero::First => Some(Op::Mul(zero, b, a)),
            _ => None,
        };
        let index = self.index.borrow();
        let known = index.get(&key).or_else(|| index.get(&mirrored?)).copied();
        drop(index);
        let id = known.unwrap_or_else(|| {
            let facts = Facts::of(self.formula, op);
            let mut nodes = self.nodes.borrow_mut();
            let id = nodes.len() as u32;
            nodes.push((key, facts));
            self.index.borrow_mut().insert(key, id);
            id
        });
        Expr { graph: self, id }
    }

    pub(crate) fn number(&self, value: f64) -> Expr<'_> {
        self.node(Op::Number(Literal::new(value)))
    }

    pub(crate) fn truth(&self, value: bool) -> Expr<'_> {
        self.node(Op::Truth(value))
    }

    /// The inputs that index the rows.
    pub(crate) fn indices(&self) -> impl Iterator<Item = Expr<'_>> {
        let inputs = self.formula.inputs.iter().enumerate();
        inputs.filter(|(_, x)| x.kind == InputKind::Index).map(|(i, _)| self.node(Op::Input(i)))
    }

    /// Whether the graph has outgrown its limit, so that every stage should give up.
    pub(crate) fn is_exhausted(&self) -> bool {
        self.nodes.borrow().len() > NODE_LIMIT
    }
}

/// An expression in a [`Graph`]. Its operators simplify only where that changes no result.
#[derive(Clone, Copy)]
pub struct Expr<'g> {
    pub(crate) graph: &'g Graph<'g>,
    id: u32,
}

impl<'g> Expr<'g> {
    /// What it computes.
    pub fn op(self) -> Op<Self> {
        let op = self.graph.nodes.borrow()[self.id as usize].0;
        op.map(|id| Self { graph: self.graph, id })
    }

    /// How often it is computed.
    pub fn level(self) -> Level {
        self.facts().level
    }

    pub(crate) fn facts(self) -> Facts {
        self.graph.nodes.borrow()[self.id as usize].1
    }

    pub(crate) fn range(self) -> Range {
        self.facts().range
    }

    /// Narrows the range to what a `require` guarantees.
    pub(crate) fn assume(self, range: Range) {
        let facts = &mut self.graph.nodes.borrow_mut()[self.id as usize].1;
        facts.range = facts.range.intersect(range);
    }

    pub(crate) fn is_uniform(self) -> bool {
        self.level() == Level::Call
    }

    pub(crate) fn is_row(self) -> bool {
        self.level() == Level::Element
    }

    /// Whether it depends on a prediction.
    pub(crate) fn varies(self) -> bool {
        self.facts().predictions != 0
    }

    /// Whether it depends on one prediction alone, or on one element of a row of them.
    pub(crate) fn holds_one_coordinate(self) -> bool {
        let Facts { predictions, coupled, .. } = self.facts();
        let input = || self.graph.node(Op::Input(predictions.trailing_zeros() as usize));
        predictions.count_ones() == 1 && !(coupled && input().is_row())
    }

    /// The steps of an element, and the numbers that they take from outside the row.
    pub(crate) fn row_steps(self) -> Vec<Self> {
        reach([self], |x| if x.is_row() { x.op().operands() } else { vec![] })
    }

    pub(crate) fn literal(self) -> Option<f64> {
        match self.graph.nodes.borrow()[self.id as usize].0 {
            Op::Number(literal) => Some(literal.get()),
            _ => None,
        }
    }

    pub(crate) fn is(self, value: f64) -> bool {
        self.literal() == Some(value)
    }

    /// A number in the same graph.
    pub(crate) fn number(self, value: f64) -> Self {
        self.graph.number(value)
    }

    /// The argument, if this is a call of `function`.
    pub(crate) fn argument_of(self, function: Unary) -> Option<Self> {
        match self.op() {
            Op::Unary(f, x) if f == function => Some(x),
            _ => None,
        }
    }

    pub(crate) fn name(self) -> Option<Name> {
        self.graph.names.borrow().get(&self.id).cloned()
    }

    /// Names it. The first name stays, except that the user's replaces the compiler's.
    pub(crate) fn named(self, name: Name) -> Self {
        if matches!((self.name(), &name), (None, _) | (Some(Name::Suggested(_)), Name::Given(_))) {
            self.graph.names.borrow_mut().insert(self.id, name);
        }
        self
    }

    pub(crate) fn called(self, name: &'static str) -> Self {
        self.named(Name::Suggested(name))
    }

    /// The same expression with `replace` applied to every node, operands first. It is given the
    /// old node and its operation on the new operands.
    pub(crate) fn rebuild(self, mut replace: impl FnMut(Self, Op<Self>) -> Self) -> Self {
        let mut new = Map::default();
        for node in below([self]) {
            let op = node.op().map(|operand| new[&operand]);
            new.insert(node, replace(node, op));
        }
        new[&self]
    }

    /// The same expression, with its names, where a condition is known.
    pub(crate) fn given(self, condition: Self, truth: bool) -> Self {
        // Where `a == b` fails, `a - b` is no zero factor.
        let is_gap = |x: Self| match (condition.op(), x.op()) {
            (Op::Compare(Comparison::Equal, a, b), Op::Sub(c, d)) => {
                (a, b) == (c, d) || (a, b) == (d, c)
            }
            (Op::Compare(Comparison::Equal, a, b), _) => a == x && b.is(0.0),
            _ => false,
        };
        self.rebuild(|old, op| {
            if old == condition {
                return old.graph.truth(truth);
            }
            let new = match op {
                Op::Mul(Zero::First, factor, x) if !truth && is_gap(factor) => factor * x,
                _ if op == old.op() => old,
                _ => old.graph.make(op),
            };
            old.name().map_or(new, |name| new.named(name))
        })
    }
}

/// The roots and everything under them, operands first.
pub fn below<'g>(roots: impl IntoIterator<Item = Expr<'g>>) -> Vec<Expr<'g>> {
    reach(roots, |node| node.op().operands())
}

/// What `next` leads to from the roots, in the order of creation, so operands come first.
pub(crate) fn reach<'g, I: IntoIterator<Item = Expr<'g>>>(
    roots: impl IntoIterator<Item = Expr<'g>>,
    mut next: impl FnMut(Expr<'g>) -> I,
) -> Vec<Expr<'g>> {
    let mut seen = Set::default();
    let mut found: Vec<_> = roots.into_iter().filter(|&root| seen.insert(root)).collect();
    let mut visited = 0;
    while let Some(&node) = found.get(visited) {
        visited += 1;
        found.extend(next(node).into_iter().filter(|&operand| seen.insert(operand)));
    }
    found.sort_unstable();
    found
}

impl PartialEq for Expr<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Expr<'_> {}

impl PartialOrd for Expr<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

/// The order of creation.
impl Ord for Expr<'_> {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.id.cmp(&other.id)
    }
}

impl std::hash::Hash for Expr<'_> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        state.write_u32(self.id);
    }
}

impl fmt::Debug for Expr<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&crate::text::inline(*self))
    }
}
