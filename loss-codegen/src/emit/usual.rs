//! A formula without the pieces that few samples take. A kernel runs that where a
//! whole vector can, since pieces that are only skipped still cost tests and registers.

use crate::Compiled;
use crate::graph::{Expr, Op};
use crate::names::usual_truth;
use crate::schedule::unconditional;

/// A piece is left out if that saves this many instructions.
const WORTH_LEAVING: u32 = 14;
/// A longer formula is not written twice.
const LONGEST: u32 = 200;
const MOST_CONDITIONS: usize = 4;

pub(super) struct Usual<'g> {
    /// The conditions, each with the truth that is taken for granted.
    pub assumed: Vec<(Expr<'g>, bool)>,
    /// It takes the very steps that the whole formula takes for such samples.
    pub compiled: Compiled<'g>,
}

pub(super) fn usual<'g>(whole: &Compiled<'g>) -> Option<Usual<'g>> {
    if whole.value.graph.formula.has_rows() {
        return None;
    }
    let mut usual = Usual { assumed: Vec::new(), compiled: whole.clone() };
    let mut tried = Vec::new();
    while tried.len() < MOST_CONDITIONS {
        let next = unconditional(usual.compiled.first_order()).into_iter().rev().find_map(|x| {
            let Op::Select(condition, ..) = x.op() else { return None };
            Some((condition, usual_truth(condition)?)).filter(|found| !tried.contains(found))
        });
        let Some((condition, truth)) = next else { break };
        tried.push((condition, truth));
        let shorter = usual.compiled.map(|x| choosing(x, condition, truth));
        if shorter.cost() + WORTH_LEAVING <= usual.compiled.cost() {
            usual.assumed.push((condition, truth));
            usual.compiled = shorter;
        }
    }
    let spares_lanes = usual.assumed.iter().any(|entry| !entry.0.is_uniform());
    (spares_lanes && usual.compiled.cost() <= LONGEST).then_some(usual)
}

/// Nothing is simplified or left to the parameters, so no rounding changes and no NaN is lost.
fn choosing<'g>(result: Expr<'g>, condition: Expr<'g>, truth: bool) -> Expr<'g> {
    result.rebuild(|old, op| {
        let new = match op {
            _ if old.is_uniform() => old,
            Op::Select(c, a, _) if c == condition && truth && a.level() == old.level() => a,
            Op::Select(c, _, b) if c == condition && !truth && b.level() == old.level() => b,
            _ => old.graph.node(op),
        };
        old.name().map_or(new, |name| new.named(name))
    })
}
