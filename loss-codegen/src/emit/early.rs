//! Cuts a formula into stages, which a kernel runs on different samples at the same time.
//!
//! Each costly function goes into the stage after those that it waits for. The rest of the formula
//! comes last.

use crate::graph::{Binary, Expr, Level, Map, Op, Set, Unary, below};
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
const MOST_SLOTS: usize = 12;
/// The slots of a function in halves: its result, and what the first half hands to the second.
const HALVED_SLOTS: usize = 4;

/// Stages, one bit each. The rest of the formula has the bit after the last.
type Stages = u8;
const REST: Stages = 1 << MOST_STAGES;

/// A number that is handed on to later stages.
#[derive(Clone, Copy)]
pub(super) struct Step<'g> {
    result: Expr<'g>,
    /// The stage that needs its operands.
    pub stage: usize,
    /// If the next stage finishes it, what the runtime calls its function.
    pub halves: Option<&'static str>,
}

impl<'g> Step<'g> {
    fn whole(result: Expr<'g>, stage: usize) -> Self {
        Self { result, stage, halves: None }
    }

    /// The first stage that can use it.
    fn end(self) -> usize {
        self.stage + 1 + usize::from(self.halves.is_some())
    }

    fn slots(self) -> usize {
        if self.halves.is_some() { HALVED_SLOTS } else { 1 }
    }
}

/// What is computed ahead of the rest of a formula.
#[derive(Default)]
pub(super) struct Early<'g> {
    steps: Vec<Step<'g>>,
    /// The statements that compute them.
    pub statements: Vec<Statement<'g>>,
}

impl<'g> Early<'g> {
    /// Takes its statements out of the value's. `results` are those of the value and the gradient.
    pub fn new(statements: &mut Vec<Statement<'g>>, results: &[Expr<'g>]) -> Self {
        let [whole, halved] = [false, true].map(|halves| {
            let (mut early, mut waits) = (Self::default(), Map::default());
            statements.iter().for_each(|statement| early.find(statement, halves, &mut waits));
            early
        });
        // Halves must not crowd out a later function.
        let mut early = if halved.steps.len() < whole.steps.len() { whole } else { halved };
        let mut needed: Set<'g> = early.steps.iter().map(|step| step.result).collect();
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
    fn find(&mut self, statement: &Statement<'g>, halves: bool, waits: &mut Map<'g, usize>) {
        match statement {
            Statement::Let(x) => {
                if let Op::Unary(_, argument) | Op::Binary(Binary::Powf, argument, _) = x.op()
                    && x.op().cost() >= LONG
                    && self.steps.is_empty()
                    && waits.get(&argument) == Some(&0)
                    && is_chain(argument, LONG_CHAIN)
                {
                    self.steps.push(Step::whole(argument, 0));
                    waits.insert(argument, 1);
                }
                let operands = x.op().operands();
                let stage = operands.iter().filter_map(|x| waits.get(x)).fold(0, |a, &b| a.max(b));
                let mut forms = [halves_of(*x).filter(|_| halves), None]
                    .into_iter()
                    .map(|halves| Step { result: *x, stage, halves });
                let wait = if !is_costly(*x) {
                    stage
                } else if let Some(step) = forms.find(|&step| self.has_room(step)) {
                    self.steps.push(step);
                    step.end()
                } else {
                    MOST_STAGES
                };
                waits.insert(*x, wait);
            }
            Statement::Guarded { condition, body, .. } if condition.is_uniform() => {
                body.iter().for_each(|inner| self.find(inner, halves, waits));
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
                && self.slots() < MOST_SLOTS
                && self.slot_of(x).is_none()
            {
                self.steps.push(Step::whole(x, needed[&x].trailing_zeros() as usize));
            }
            let stages = self.slot_of(x).map_or(needed[&x], |(_, step)| 1 << step.stage);
            for operand in x.op().operands() {
                *needed.entry(operand).or_default() |= stages;
            }
        }
        self.steps.sort_by_key(|step| step.result);
    }

    fn has_room(&self, step: Step<'g>) -> bool {
        step.end() <= MOST_STAGES && self.slots() + step.slots() <= MOST_SLOTS
    }

    /// Its first slot, and its step.
    pub fn slot_of(&self, x: Expr<'g>) -> Option<(usize, Step<'g>)> {
        let at = self.steps.iter().position(|step| step.result == x)?;
        Some((self.steps[..at].iter().map(|step| step.slots()).sum(), self.steps[at]))
    }

    pub fn slots(&self) -> usize {
        self.steps.iter().map(|step| step.slots()).sum()
    }

    pub fn stages(&self) -> usize {
        self.steps.iter().map(|step| step.end()).max().unwrap_or(0)
    }
}

/// What the runtime calls this function in halves, if it has them.
fn halves_of(x: Expr<'_>) -> Option<&'static str> {
    // Other exponents take only products and a root, or else a way that has no halves.
    let is_modest = |n: f64| n.abs() < 2.0 && (2.0 * n).fract() != 0.0;
    Some(match x.op() {
        Op::Unary(Unary::Ln, _) => "Ln",
        Op::Unary(Unary::Ln1p, _) => "Ln1p",
        Op::Unary(Unary::Ln1pUnit, _) => "Ln1pUnit",
        Op::Unary(Unary::Atan, _) => "Atan",
        Op::Binary(Binary::Powf, _, n) if n.is_uniform() && n.literal().is_none_or(is_modest) => {
            "Powf"
        }
        _ => return None,
    })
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
