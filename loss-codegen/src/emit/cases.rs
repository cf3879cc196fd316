//! Splits a loss whose parameters choose among whole formulas, so that each is written by itself.

use crate::Compiled;
use crate::graph::{Expr, Op};

/// Each case repeats the requirements and the handing over of results.
const MOST: usize = 6;

/// One formula of the loss, and the condition that chooses it if no earlier case's holds. The last
/// has none.
pub(super) struct Case<'g> {
    pub condition: Option<Expr<'g>>,
    pub compiled: Compiled<'g>,
}

pub(super) fn cases<'g>(compiled: &Compiled<'g>) -> Vec<Case<'g>> {
    let (mut cases, mut rest) = (Vec::new(), compiled.clone());
    while let Op::Select(condition, a, b) = rest.value.op()
        && condition.is_uniform()
        && !a.is_uniform()
        && !b.is_uniform()
        && cases.len() + 1 < MOST
    {
        let [chosen, others] = [true, false].map(|truth| rest.map(|x| x.given(condition, truth)));
        if !(keeps_requirements(&rest, &chosen) && keeps_requirements(&rest, &others)) {
            break;
        }
        cases.push(Case { condition: Some(condition), compiled: chosen });
        rest = others;
    }
    cases.push(Case { condition: None, compiled: rest });
    cases
}

/// Whether each requirement on samples stays one, or is sure to hold. One that a case left to the
/// parameters would be checked neither for each sample nor once a call.
fn keeps_requirements(whole: &Compiled<'_>, case: &Compiled<'_>) -> bool {
    whole.requirements.iter().zip(&case.requirements).all(|((_, before), (_, after))| {
        before.is_uniform() == after.is_uniform() || after.op() == Op::Truth(true)
    })
}
