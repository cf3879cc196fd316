//! Puts expressions in order: reductions into as few passes as can be, and costly pieces behind
//! a test of whether any lane takes them.

use crate::graph::{Expr, Map, Op, Reduce, Set, reach};
use loss_formula::Comparison;
use std::collections::BTreeMap;

/// A piece is skipped if that saves this many instructions. A test of parameters is nearly free.
const WORTH_A_TEST: [u32; 2] = [14, 4];
/// How deep tests nest.
const DEEPEST: usize = 6;

pub(crate) enum Statement<'g> {
    Let(Expr<'g>),
    /// Reductions of one kind, found in one pass over the rows.
    Pass(Vec<Expr<'g>>),
    /// Statements that matter only in the lanes where `condition` is `when`.
    Guarded {
        condition: Expr<'g>,
        when: bool,
        body: Vec<Statement<'g>>,
        results: Vec<Expr<'g>>,
    },
}

impl<'g> Statement<'g> {
    /// All that it computes.
    pub fn nodes(&self) -> Vec<Expr<'g>> {
        match self {
            Self::Let(x) => vec![*x],
            Self::Pass(reductions) => reductions.clone(),
            Self::Guarded { body, .. } => body.iter().flat_map(Self::nodes).collect(),
        }
    }

    /// All that it tests.
    pub fn conditions(&self) -> Vec<Expr<'g>> {
        let Self::Guarded { condition, body, .. } = self else { return Vec::new() };
        body.iter().flat_map(Self::conditions).chain([*condition]).collect()
    }
}

/// One node, or the reductions of one pass.
type Group<'g> = Vec<Expr<'g>>;

/// The nodes that are needed only in one piece. Region 0 is everything else.
struct Region<'g> {
    parent: usize,
    guard: Option<(Expr<'g>, bool)>,
    depth: usize,
}

/// The nodes of one function or closure.
pub(crate) struct Scope<'g> {
    operands: Map<'g, Vec<Expr<'g>>>,
    /// How often each is an operand or a root.
    pub uses: Map<'g, usize>,
    region_of: Map<'g, usize>,
    regions: Vec<Region<'g>>,
}

impl<'g> Scope<'g> {
    /// `needs` gives what must be computed before a node.
    pub fn new(roots: &[Expr<'g>], needs: impl Fn(Expr<'g>) -> Vec<Expr<'g>>) -> Self {
        let mut operands = Map::default();
        let nodes = reach(roots.iter().copied(), |x| operands.entry(x).or_insert(needs(x)).clone());
        let mut uses = Map::default();
        for &x in operands.values().flatten().chain(roots) {
            *uses.entry(x).or_default() += 1;
        }
        let region_of = roots.iter().map(|&root| (root, 0)).collect();
        let regions = vec![Region { parent: 0, guard: None, depth: 0 }];
        let mut scope = Self { operands, uses, region_of, regions };
        scope.find_regions(&nodes);
        scope.drop_cheap_regions(&nodes);
        scope
    }

    fn find_regions(&mut self, nodes: &[Expr<'g>]) {
        let mut known = rustc_hash::FxHashMap::default();
        for &user in nodes.iter().rev() {
            let around = self.region_of[&user];
            for x in self.operands[&user].clone() {
                let guard = match user.op() {
                    Op::Select(c, a, b)
                        if x != c
                            && a != b
                            && !is_mixed(c)
                            && !is_rare(c, x != a, if x == a { b } else { a }) =>
                    {
                        Some((c, x == a))
                    }
                    _ => None,
                };
                let depth = self.regions[around].depth + 1;
                let region = match guard {
                    _ if x.is_uniform() => 0,
                    Some(_)
                        if depth <= DEEPEST
                            && !self.path(around).any(|r| self.regions[r].guard == guard) =>
                    {
                        *known.entry((around, guard)).or_insert_with(|| {
                            self.regions.push(Region { parent: around, guard, depth });
                            self.regions.len() - 1
                        })
                    }
                    _ => around,
                };
                let common = self.region_of.get(&x).map_or(region, |&other| {
                    self.path(region).find(|&r| self.path(other).any(|s| s == r)).unwrap_or(0)
                });
                self.region_of.insert(x, common);
            }
        }
    }

    fn drop_cheap_regions(&mut self, nodes: &[Expr<'g>]) {
        let mut cost = vec![0; self.regions.len()];
        for x in nodes {
            self.path(self.region_of[x]).for_each(|region| cost[region] += x.op().cost());
        }
        let is_kept = |regions: &[Region<'g>], region: usize| {
            regions[region]
                .guard
                .is_none_or(|(c, _)| cost[region] >= WORTH_A_TEST[usize::from(c.is_uniform())])
        };
        let kept: Vec<_> = (0..self.regions.len())
            .map(|region| self.path(region).find(|&r| is_kept(&self.regions, r)).unwrap_or(0))
            .collect();
        self.regions.iter_mut().for_each(|region| region.parent = kept[region.parent]);
        self.region_of.values_mut().for_each(|region| *region = kept[*region]);
    }

    /// A region and those around it, innermost first.
    fn path(&self, region: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(region), |&r| (r != 0).then(|| self.regions[r].parent))
    }

    /// The nodes that are computed whatever the lanes hold.
    pub fn unguarded(&self) -> impl Iterator<Item = Expr<'g>> {
        self.region_of.iter().filter(|entry| *entry.1 == 0).map(|entry| *entry.0)
    }

    /// The conditions that pieces are skipped by.
    pub fn guards(&self) -> impl Iterator<Item = Expr<'g>> {
        self.region_of
            .values()
            .flat_map(|&r| self.path(r))
            .filter_map(|r| Some(self.regions[r].guard?.0))
    }

    /// The statements that compute `roots`, given what is `done`. A reduction that `later` needs
    /// joins one of their passes if it can.
    pub fn schedule(
        &self,
        roots: &[Expr<'g>],
        later: &[Expr<'g>],
        done: &mut Set<'g>,
    ) -> Vec<Statement<'g>> {
        let needed = |roots: &[Expr<'g>]| {
            let mut nodes = reach(roots.iter().copied(), |x| {
                if done.contains(&x) { vec![] } else { self.operands[&x].clone() }
            });
            nodes.retain(|x| !done.contains(x));
            nodes
        };
        let kind = |x: Expr<'g>| match x.op() {
            Op::Reduce(kind, _) if self.region_of[&x] == 0 => Some(kind),
            _ => None,
        };
        let mut waiting = needed(roots);
        let mut spare = needed(later);
        spare.retain(|x| kind(*x).is_some() && waiting.binary_search(x).is_err());
        let mut order = Vec::new();
        loop {
            let is_ready =
                |x: Expr<'g>, done: &Set<'g>| self.operands[&x].iter().all(|x| done.contains(x));
            waiting.retain(|&x| {
                let goes = kind(x).is_none() && is_ready(x, done);
                if goes {
                    done.insert(x);
                    order.push(vec![x]);
                }
                !goes && !done.contains(&x)
            });
            // Maxima go first, since sums tend to wait for them.
            let ready = waiting.iter().filter(|&&x| is_ready(x, done)).filter_map(|&x| kind(x));
            let Some(next) = ready.min_by_key(|&kind| kind != Reduce::Max) else { break };
            let joins =
                |x: &Expr<'g>| kind(*x) == Some(next) && is_ready(*x, done) && !done.contains(x);
            let pass: Vec<_> = waiting.iter().chain(&spare).copied().filter(joins).collect();
            done.extend(&pass);
            order.push(pass);
        }
        self.nest(order, 0).0
    }

    /// Holds back each inner region's nodes until one of this region's needs them. Those that none
    /// needs yet are returned, for a later block of this region.
    fn nest(&self, order: Vec<Group<'g>>, region: usize) -> (Vec<Statement<'g>>, Vec<Group<'g>>) {
        let inner = |x: &Expr<'g>| {
            self.path(self.region_of[x]).find(|&r| r != 0 && self.regions[r].parent == region)
        };
        let mut held = BTreeMap::<usize, Vec<_>>::new();
        let mut statements = Vec::new();
        for group in order {
            if let Some(inner) = inner(&group[0]) {
                held.entry(inner).or_default().push(group);
                continue;
            }
            for operand in &self.operands[&group[0]] {
                let Some(inner) = inner(operand) else { continue };
                let order = held.remove(&inner).unwrap_or_default();
                if order.iter().any(|group| group.contains(operand)) {
                    let (block, left) = self.guard(order, inner);
                    statements.extend(block);
                    held.insert(inner, left);
                } else {
                    held.insert(inner, order);
                }
            }
            statements.push(match group[0].op() {
                Op::Reduce(..) => Statement::Pass(group),
                _ => Statement::Let(group[0]),
            });
        }
        (statements, held.into_values().flatten().collect())
    }

    fn guard(
        &self,
        order: Vec<Group<'g>>,
        region: usize,
    ) -> (Option<Statement<'g>>, Vec<Group<'g>>) {
        let mut results: Vec<_> = order.iter().flatten().copied().collect();
        let (body, left) = self.nest(order, region);
        results.retain(|x| !left.iter().any(|group| group.contains(x)));
        let mut inside = Map::<usize>::default();
        for &x in results.iter().flat_map(|x| &self.operands[x]) {
            *inside.entry(x).or_default() += 1;
        }
        results.retain(|x| self.uses[x] > inside.get(x).copied().unwrap_or(0));
        let block = |(condition, when)| Statement::Guarded { condition, when, body, results };
        (self.regions[region].guard.map(block), left)
    }
}

/// Whether it chooses between two forms of a function at an ordinary argument. A vector seldom takes
/// only one of them, and they may share steps.
fn is_mixed(condition: Expr<'_>) -> bool {
    let Op::Switch(x, edge) = condition.op() else { return false };
    let is_count = matches!(x.op(), Op::Reduce(..));
    !x.is_uniform() && !is_count && edge.literal().is_some_and(|edge| edge.abs() <= 1.0)
}

/// Whether the piece where `condition` is `when` is an exception, so that the other piece is not
/// worth a test.
fn is_rare(condition: Expr<'_>, when: bool, piece: Expr<'_>) -> bool {
    let is_exact_tie = match condition.op() {
        Op::Compare(Comparison::Equal, ..) | Op::IsNan(_) => when,
        Op::Compare(Comparison::NotEqual, ..) => !when,
        _ => false,
    };
    is_exact_tie && !condition.facts().plain
        || when && crate::names::is_extreme(condition)
        || when && piece.literal().is_some_and(|x| !x.is_finite())
}

/// The nodes that the roots need in all but rare cases.
pub(crate) fn unconditional<'g>(roots: impl IntoIterator<Item = Expr<'g>>) -> Vec<Expr<'g>> {
    reach(roots, |x| match x.op() {
        Op::Select(condition, a, b) if is_rare(condition, true, a) => vec![condition, b],
        Op::Select(condition, ..) => vec![condition],
        op => op.operands(),
    })
}
