//! Decides what is computed once a call, once a sample, and in which pass over the rows.

use super::early::{self, Early};
use super::usual::Usual;
use crate::Compiled;
use crate::graph::{Expr, Level, Map, Op, Set, Zero, below, reach};
use crate::schedule::{Scope, Statement};

/// An element that costs this much is stored for later passes rather than computed again.
const WORTH_KEEPING: u32 = 8;
/// A term of parameters may stay where it is used if it is plain arithmetic on so many nodes.
const SMALL_TERM: usize = 7;

/// The part of the kernel that gives one kind of result.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Order {
    Value,
    Gradient,
    Curvature,
    Hessian,
}

pub(super) struct Stage<'g> {
    pub order: Order,
    pub statements: Vec<Statement<'g>>,
    /// The value, or one derivative for each prediction input.
    pub results: Vec<Expr<'g>>,
}

/// One loop over the rows.
pub(super) struct Pass<'g> {
    pub scope: Scope<'g>,
    pub statements: Vec<Statement<'g>>,
    /// The sample's numbers and conditions that it needs.
    pub given: Vec<Expr<'g>>,
    /// What it reads back from earlier passes.
    pub loads: Vec<Expr<'g>>,
    /// What it computes in every lane that a later pass could read back.
    pub offers: Vec<Expr<'g>>,
}

pub(super) struct Plan<'g> {
    /// The terms of parameters that are computed once a call.
    pub hoisted: Vec<Expr<'g>>,
    pub scope: Scope<'g>,
    /// What tells whether the samples are usual, in a plan for those.
    pub test: Vec<Statement<'g>>,
    pub stages: Vec<Stage<'g>>,
    /// In the order in which they appear in the code.
    pub passes: Vec<Pass<'g>>,
    /// For each stored element, its row of scratch and the first stage that reads it.
    pub kept: Map<'g, (usize, Order)>,
    /// The instructions of the value and the gradient, or 0 if they have no costly function.
    pub cost: u32,
    pub early: Early<'g>,
    /// What needs a variable although only one node uses it: a loop or a test reads it too.
    pub shared: Set<'g>,
}

impl<'g> Plan<'g> {
    pub fn new(compiled: &Compiled<'g>) -> Self {
        let mut plan = Self::of(compiled, &[], Set::default());
        // An early stage has a sample in each lane, and rows may not lie that way.
        if !compiled.value.graph.formula.has_rows() {
            let results: Vec<_> = plan.stages[..2].iter().flat_map(|x| x.results.clone()).collect();
            plan.early = Early::new(&mut plan.stages[0].statements, &results);
        }
        plan
    }

    /// For the usual samples, where some expressions are `known`.
    pub fn usual(usual: &Usual<'g>, known: Set<'g>) -> Self {
        let conditions: Vec<_> = usual.assumed.iter().map(|entry| entry.0).collect();
        Self::of(&usual.compiled, &conditions, known)
    }

    fn of(compiled: &Compiled<'g>, conditions: &[Expr<'g>], known: Set<'g>) -> Self {
        let checks = compiled.requirements.iter().map(|entry| entry.1).filter(|x| !x.is_uniform());
        let mut stages = vec![(Order::Value, checks.chain([compiled.value]).collect())];
        stages.push((Order::Gradient, compiled.gradient.clone()));
        stages.extend(compiled.curvature.clone().map(|results| (Order::Curvature, results)));
        stages.push((Order::Hessian, compiled.hessian.clone()));

        let per_sample =
            |results: &[Expr<'g>]| results.iter().flat_map(|&x| outside_rows(x)).collect();
        let mut roots: Vec<Vec<_>> = stages.iter().map(|stage| per_sample(&stage.1)).collect();
        let twins = early::twins(&roots[0], &roots[1]);
        roots[0].extend(twins);
        let scope = Scope::new(&[&roots.concat(), conditions].concat(), |x| match x.op() {
            _ if is_hoisted(x) || known.contains(&x) => vec![],
            Op::Reduce(_, row) => outside_rows(row),
            Op::Pick(_, index) => vec![index],
            op => op.operands(),
        });
        let mut hoisted: Vec<_> = scope.uses.keys().copied().filter(|&x| is_hoisted(x)).collect();
        hoisted.sort();
        let (kept, shared) = (Map::default(), scope.guards().collect());
        let has_function = below(compiled.first_order()).into_iter().any(early::is_costly);
        let cost = if has_function { compiled.cost() } else { 0 };
        let (mut done, mut offered) = (known, Set::default());
        let test = scope.schedule(conditions, &[], &mut done);
        let (passes, early) = Default::default();
        let mut plan =
            Self { hoisted, scope, test, stages: Vec::new(), passes, kept, cost, early, shared };

        for (at, (order, results)) in stages.into_iter().enumerate() {
            // The curvature is a branch of its own, which the Hessian sees nothing of.
            let before = (order == Order::Curvature).then(|| (done.clone(), offered.clone()));
            let later = if order == Order::Value { &roots[1][..] } else { &[] };
            let statements = plan.scope.schedule(&roots[at], later, &mut done);
            plan.add_passes(&statements, order, true, &mut offered);
            let rows = row_results(order, &results);
            if !rows.is_empty() {
                plan.add_pass(rows.into_iter().map(|entry| entry.1), order, false, &mut offered);
            }
            plan.stages.push(Stage { order, statements, results });
            (done, offered) = before.unwrap_or((done, offered));
        }
        plan
    }

    fn add_passes(
        &mut self,
        statements: &[Statement<'g>],
        order: Order,
        always: bool,
        offered: &mut Set<'g>,
    ) {
        for statement in statements {
            match statement {
                Statement::Let(_) => {}
                Statement::Guarded { body, .. } => self.add_passes(body, order, false, offered),
                Statement::Pass(reductions) => {
                    let terms = reductions.iter().flat_map(|x| x.op().operands());
                    self.add_pass(terms, order, always, offered);
                }
            }
        }
    }

    fn add_pass(
        &mut self,
        terms: impl Iterator<Item = Expr<'g>>,
        order: Order,
        offers: bool,
        offered: &mut Set<'g>,
    ) {
        let mut terms: Vec<_> = terms.collect();
        self.shared.extend(terms.iter().flat_map(|&x| outside_rows(x)));
        let operands = |x: Expr<'g>| match x.is_row() && !offered.contains(&x) {
            true => x.op().operands(),
            false => vec![],
        };
        let mut given = reach(terms.iter().copied(), operands);
        given.retain(|x| x.level() == Level::Sample);
        terms.retain(|x| x.is_row());
        let scope =
            Scope::new(&terms, |x| operands(x).into_iter().filter(|x| x.is_row()).collect());
        let mut loads: Vec<_> =
            scope.uses.keys().copied().filter(|x| offered.contains(x)).collect();
        loads.sort();
        self.shared.extend(scope.guards().chain(loads.iter().copied()));
        for &x in &loads {
            let slot = self.kept.len();
            self.kept.entry(x).or_insert((slot, order));
        }
        let statements = scope.schedule(&terms, &[], &mut loads.iter().copied().collect());
        let is_costly = |x: &Expr<'g>| offers && x.op().cost() >= WORTH_KEEPING;
        let mut offers: Vec<_> =
            scope.unguarded().filter(is_costly).filter(|&x| offered.insert(x)).collect();
        offers.sort();
        self.passes.push(Pass { scope, statements, given, loads, offers });
    }
}

/// The derivatives by rows, each with its input.
pub(super) fn row_results<'g>(order: Order, results: &[Expr<'g>]) -> Vec<(usize, Expr<'g>)> {
    let is_row = |&(input, x): &(usize, Expr<'g>)| x.graph.node(Op::Input(input)).is_row();
    results
        .iter()
        .copied()
        .enumerate()
        .filter(|entry| order != Order::Value && is_row(entry))
        .collect()
}

/// What an element needs that is the same all along the row.
fn outside_rows(x: Expr<'_>) -> Vec<Expr<'_>> {
    let mut nodes = x.row_steps();
    nodes.retain(|x| !x.is_row());
    nodes
}

/// Whether it is computed once a call. The optimiser moves the small terms that are left.
fn is_hoisted(x: Expr<'_>) -> bool {
    let is_plain = |x: &Expr<'_>| {
        matches!(x.op(), Op::Number(_) | Op::Truth(_) | Op::Parameter(_) | Op::Neg(_))
            || matches!(x.op(), Op::Add(..) | Op::Sub(..) | Op::Mul(Zero::Neither, ..))
    };
    let is_small = || {
        Some(below([x]))
            .is_some_and(|nodes| nodes.len() <= SMALL_TERM && nodes.iter().all(is_plain))
    };
    x.is_uniform() && (matches!(x.op(), Op::Parameter(_)) || !is_plain(&x) || !is_small())
}
