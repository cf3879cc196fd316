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
        let given = |truth| rest.map(|x| x.given(condition, truth));
        cases.push(Case { condition: Some(condition), compiled: given(true) });
        rest = given(false);
    }
    cases.push(Case { condition: None, compiled: rest });
    cases
}
