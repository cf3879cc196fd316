//! The expressions that choose between the pieces of a formula.

use loss_formula::{Evaluation, Formula, Function, NodeId, Op};

/// A comparison, `abs`, `signum`, `min`, `max` or `clamp`.
#[derive(Clone, Copy)]
pub(super) struct Switch(pub NodeId);

/// The switches that the loss depends on, the outermost first.
pub(super) fn switches(formula: &Formula) -> Vec<Switch> {
    let mut used = vec![false; formula.nodes.len()];
    used[formula.value.0] = true;
    let mut switches = Vec::new();
    for (position, node) in formula.nodes.iter().enumerate().rev() {
        if used[position] {
            node.op.operands().for_each(|operand| used[operand.0] = true);
            let switch = Switch(NodeId(position));
            switches.extend(Some(switch).filter(|switch| !switch.pieces(formula).is_empty()));
        }
    }
    switches
}

impl Switch {
    /// What the node computes on each side.
    fn pieces(self, formula: &Formula) -> Vec<Op> {
        let op = |id: &NodeId| formula.node(*id).op.clone();
        match &formula.node(self.0).op {
            Op::Compare(..) => vec![Op::Truth(true), Op::Truth(false)],
            Op::Input(_) if formula.node(self.0).is_condition => {
                vec![Op::Truth(true), Op::Truth(false)]
            }
            Op::Call(Function::Abs, operand) => vec![op(&operand[0]), Op::Neg(operand[0])],
            Op::Call(Function::Signum, _) => vec![Op::Number(1.0), Op::Number(-1.0)],
            Op::Call(Function::Min | Function::Max | Function::Clamp, operands) => {
                operands.iter().map(op).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The formula with this switch held on each side in turn. A row's elements switch apart, so
    /// no one side stands for them.
    pub fn forced(self, formula: &Formula) -> Vec<Formula> {
        let force = |op| {
            let mut forced = formula.clone();
            forced.nodes[self.0.0].op = op;
            forced
        };
        let pieces = self.pieces(formula).into_iter();
        pieces.filter(|_| !formula.node(self.0).is_row).map(force).collect()
    }

    /// Each side, in words that can follow "where".
    pub fn sides(self, formula: &Formula) -> Vec<String> {
        let text = formula.definition(self.0);
        match &formula.node(self.0).op {
            Op::Call(Function::Abs | Function::Signum, operand) => ["positive", "negative"]
                .map(|sign| format!("`{}` is {sign}", formula.text(operand[0])))
                .into(),
            Op::Call(_, operands) => operands
                .iter()
                .map(|&operand| format!("`{text}` is `{}`", formula.text(operand)))
                .collect(),
            _ => ["true", "false"].map(|truth| format!("`{text}` is {truth}")).into(),
        }
    }

    /// The side that a sample is on, unless the switch has no effect there.
    pub fn side(self, formula: &Formula, evaluation: &Evaluation, element: usize) -> Option<usize> {
        let value = |id| evaluation.node(id, element).value;
        let side = match &formula.node(self.0).op {
            Op::Call(Function::Abs | Function::Signum, operand) => {
                usize::from(value(operand[0]) < 0.0)
            }
            Op::Call(_, operands) => {
                operands.iter().position(|&operand| value(operand) == value(self.0))?
            }
            _ => usize::from(value(self.0) == 0.0),
        };
        evaluation.is_live(self.0, element).then_some(side)
    }
}
