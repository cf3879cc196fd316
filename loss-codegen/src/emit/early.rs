//! Cuts a formula into stages, which a kernel runs on different samples at the same time.
//!
//! Each costly function goes into the stage after those that it waits for. The rest of the formula
//! comes last.

use crate::graph::{Expr, Level, Map, Op, Set, Unary, below};
use crate::schedule::{Statement, unconditional};
use rustc_hash::FxHashSet;

/// A function that costs this much is worth a head start.
const WORTH_A_STAGE: u32 = 12;
/// A number that costs this much is handed on to later stages rather than computed again.
const WORTH_A_SLOT: u32 = 2;
/// A function that costs this much does not share a stage with a chain of so many steps.
const LONG: u32 = 20;
const LONG_CHAIN: usize = 3;
/// What the runtime has room for.
const MOST_STAGES: usize = 3;
const MOST_SLOTS: usize = 8;

/// Stages, one bit each. The rest of the formula has the bit after the last.
type Stages = u8;
const REST: Stages = 1 << MOST_STAGES;

/// What is computed ahead of the rest of a formula.
#[derive(Default)]
pub(super) struct Early<'g> {
    /// The number in each slot, and its stage.
    slots: Vec<(Expr<'g>, usize)>,
    /// The statements that compute them.
    pub statements: Vec<Statement<'g>>,
}

impl<'g> Early<'g> {
    /// Takes its statements out of the value's. `results` are those of the value and the gradient.
    pub fn new(statements: &mut Vec<Statement<'g>>, results: &[Expr<'g>]) -> Self {
        let (mut early, mut waits) = (Self::default(), Map::default());
        statements.iter().for_each(|statement| early.find(statement, &mut waits));
        let mut needed: Set<'g> = early.slots.iter().map(|entry| entry.0).collect();
        for statement in std::mem::take(statements).into_iter().rev() {
            let nodes = statement.nodes();
            if nodes.iter().any(|x| needed.contains(x)) {
                needed.extend(
                    nodes.iter().flat_map(|x| x.op().operands()).chain(statement.conditions()),
                );
                early.statements.push(statement);
            } else {
                statements.push(statement);
            }
        }
        early.statements.reverse();
        statements.reverse();
        early.hand_on(results);
        early
    }

    /// Gives a slot to each costly function of a statement, if there is room and the lanes do not
    /// decide whether it is computed. `waits` has how many stages each number waits for.
    fn find(&mut self, statement: &Statement<'g>, waits: &mut Map<'g, usize>) {
        match statement {
            Statement::Let(x) => {
                if let Op::Unary(_, argument) = x.op()
                    && x.op().cost() >= LONG
                    && self.slots.is_empty()
                    && waits.get(&argument) == Some(&0)
                    && is_chain(argument, LONG_CHAIN)
                {
                    self.slots.push((argument, 0));
                    waits.insert(argument, 1);
                }
                let operands = x.op().operands();
                let stage = operands.iter().filter_map(|x| waits.get(x)).fold(0, |a, &b| a.max(b));
                let wait = if !is_costly(*x) {
                    stage
                } else if stage < MOST_STAGES && self.slots.len() < MOST_SLOTS {
                    self.slots.push((*x, stage));
                    stage + 1
                } else {
                    MOST_STAGES
                };
                waits.insert(*x, wait);
            }
            Statement::Guarded { condition, body, .. } if condition.is_uniform() => {
                body.iter().for_each(|inner| self.find(inner, waits));
            }
            _ => waits.extend(statement.nodes().into_iter().map(|x| (x, MOST_STAGES))),
        }
    }

    /// Gives a slot to each number that several stages would otherwise compute.
    fn hand_on(&mut self, results: &[Expr<'g>]) {
        let unguarded =
            self.statements.iter().filter(|statement| matches!(statement, Statement::Let(_)));
        let candidates: Set<'g> = unguarded.flat_map(Statement::nodes).collect();
        let nodes = below(results.iter().copied());
        let mut costs = Map::<u32>::default();
        for &x in nodes.iter().filter(|&&x| !is_costly(x) && !x.is_uniform() && !is_input(x)) {
            let operands = x.op().operands();
            let inner: u32 = operands.iter().filter_map(|operand| costs.get(operand)).sum();
            costs.insert(x, WORTH_A_SLOT.min(inner + x.op().cost()));
        }
        let mut needed: Map<'g, Stages> = results.iter().map(|&x| (x, REST)).collect();
        for &x in nodes.iter().rev() {
            if needed[&x].count_ones() > 1
                && costs.get(&x) == Some(&WORTH_A_SLOT)
                && candidates.contains(&x)
                && !x.op().is_condition()
                && self.slots.len() < MOST_SLOTS
                && self.slot_of(x).is_none()
            {
                self.slots.push((x, needed[&x].trailing_zeros() as usize));
            }
            let stages = self.slot_of(x).map_or(needed[&x], |(_, stage)| 1 << stage);
            for operand in x.op().operands() {
                *needed.entry(operand).or_default() |= stages;
            }
        }
        self.slots.sort();
    }

    /// Its slot and its stage.
    pub fn slot_of(&self, x: Expr<'g>) -> Option<(usize, usize)> {
        let slot = self.slots.iter().position(|entry| entry.0 == x)?;
        Some((slot, self.slots[slot].1))
    }

    pub fn slots(&self) -> usize {
        self.slots.len()
    }

    pub fn stages(&self) -> usize {
        self.slots.iter().map(|entry| entry.1 + 1).max().unwrap_or(0)
    }
}

pub(super) fn is_costly(x: Expr<'_>) -> bool {
    !x.is_uniform() && x.op().cost() >= WORTH_A_STAGE
}

/// Whether it ends so many steps that each wait for the one before.
fn is_chain(x: Expr<'_>, steps: usize) -> bool {
    let operands = x.op().operands();
    steps == 0 || !x.is_uniform() && operands.into_iter().any(|x| is_chain(x, steps - 1))
}

fn is_input(x: Expr<'_>) -> bool {
    matches!(x.op(), Op::Input(_))
}

/// The functions in the gradient that share most of their steps with one in the value. The optimiser
/// sees that only within a stage, so they are computed with the value.
pub(super) fn twins<'g>(value: &[Expr<'g>], gradient: &[Expr<'g>]) -> Vec<Expr<'g>> {
    const TWINS: [[Unary; 2]; 2] = [[Unary::Sin, Unary::Cos], [Unary::ExpM1, Unary::ExpBesideM1]];
    let in_value: FxHashSet<_> =
        unconditional(value.iter().copied()).iter().map(|x| x.op()).collect();
    let has_twin = |x: &Expr<'g>| {
        TWINS.iter().flat_map(|&[f, g]| [(f, g), (g, f)]).any(|(f, g)| {
            x.argument_of(f).is_some_and(|argument| in_value.contains(&Op::Unary(g, argument)))
        })
    };
    let in_gradient = below(gradient.iter().copied()).into_iter();
    in_gradient.filter(|x| x.level() == Level::Sample).filter(has_twin).collect()
}
