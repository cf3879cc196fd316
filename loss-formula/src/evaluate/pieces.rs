//! The places where a formula chooses, and which choices a sample's loss rests on.

use super::evaluator::position;
use super::{Evaluator, Jet, Scope, State};
use crate::{Formula, Function, NodeId, Op};

/// The most that a result was used for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// Nothing: it lies in a branch that was not taken.
    Unused,
    /// It was passed to `detach`.
    Detached,
    /// It chose a piece.
    Chooses,
    /// It is part of the loss.
    Counts,
}

/// A difference whose sign decides something.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Gap {
    /// A node whose scope holds both sides.
    pub within: NodeId,
    pub left: NodeId,
    pub right: Against,
    pub element: usize,
}

/// The right side of a [`Gap`].
#[derive(Clone, Copy, Debug)]
pub(crate) enum Against {
    Node(NodeId),
    Number(f64),
    /// The largest of the other elements of the left side.
    Rivals,
}

impl Gap {
    /// The distance of a node from a number.
    pub fn from_number(node: NodeId, element: usize, number: f64) -> Self {
        Self { within: node, left: node, right: Against::Number(number), element }
    }

    pub fn at(self, element: usize) -> Self {
        Self { element, ..self }
    }

    /// How many elements it has.
    pub fn count(&self, state: &State) -> usize {
        match self.right {
            Against::Node(right) => state.count(self.left).max(state.count(right)),
            _ => state.count(self.left),
        }
    }

    pub fn read(&self, state: &State) -> Jet {
        let right = match self.right {
            Against::Node(right) => state.get(right, self.element),
            Against::Number(number) => Jet::exact(number),
            Against::Rivals => (0..state.count(self.left))
                .filter(|&element| element != self.element)
                .map(|element| state.get(self.left, element))
                .fold(Jet::exact(f64::NEG_INFINITY), Jet::max),
        };
        state.get(self.left, self.element) - right
    }
}

/// What a switch can do to its own node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    /// A comparison or `signum`, which can jump.
    Step,
    /// `abs`, `min`, `max`, `clamp` or `row_max`, which are continuous.
    Corner,
    /// A root or a norm, which has a point where its argument touches 0.
    Tip,
}

/// A node that changes its expression where a gap changes its sign.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Switch {
    pub node: NodeId,
    pub gap: Gap,
    pub shape: Shape,
}

impl Switch {
    /// The switches of the loss, inner ones first.
    pub fn all(formula: &Formula) -> Vec<Self> {
        let reached = formula.reachable([formula.value]);
        let mut switches = Vec::new();
        for node in (0..reached.len()).filter(|&id| reached[id]).map(NodeId) {
            let mut add = |shape, left, right| {
                switches.push(Self {
                    node,
                    gap: Gap { within: node, left, right, element: 0 },
                    shape,
                });
            };
            let zero = Against::Number(0.0);
            match formula.node(node).op {
                Op::Compare(_, a, b) => add(Shape::Step, a, Against::Node(b)),
                Op::Call(function, ref operands) => match function {
                    Function::Signum => add(Shape::Step, operands[0], zero),
                    Function::Abs => add(Shape::Corner, operands[0], zero),
                    Function::Min | Function::Max | Function::Clamp => {
                        for &bound in &operands[1..] {
                            add(Shape::Corner, operands[0], Against::Node(bound));
                        }
                    }
                    Function::RowMax => add(Shape::Corner, operands[0], Against::Rivals),
                    Function::Sqrt | Function::Powf => add(Shape::Tip, operands[0], zero),
                    Function::Norm | Function::Hypot => add(Shape::Tip, node, zero),
                    _ => {}
                },
                _ => {}
            }
        }
        switches
    }

    /// Whether the prediction passes from piece to piece here. A corner inside a condition only
    /// bends that condition's gap.
    pub fn divides(&self, state: &State, element: usize) -> bool {
        match state.role(self.node, element) {
            Role::Counts => true,
            Role::Chooses => self.shape == Shape::Step,
            Role::Detached | Role::Unused => false,
        }
    }

    /// Whether it has any bearing on the value, under `detach` too.
    pub fn matters(&self, state: &State, element: usize) -> bool {
        self.divides(state, element) || state.role(self.node, element) == Role::Detached
    }
}

/// -1, 0 or 1, and 2 for NaN.
pub(crate) fn sign(x: f64) -> i8 {
    x.partial_cmp(&0.0).map_or(2, |order| order as i8)
}

impl Evaluator<'_> {
    /// Works out the role of every result of the last run of the loss.
    pub fn trace(&mut self) {
        let (formula, nodes) = (self.formula, self.nodes(Scope::Loss));
        self.work += self.state.roles.len();
        let state = &mut self.state;
        state.roles.fill(Role::Unused);
        raise(state, formula.value, 0, Role::Counts);
        for &id in nodes.iter().rev() {
            let (op, slots) = (&formula.nodes[id].op, state.slots[id]);
            if let Op::Call(function, operands) = op
                && is_reduction(*function)
            {
                let roles = &state.roles[slots.start..slots.start + slots.count];
                let role = roles.iter().copied().max_by_key(|&role| role as u8);
                trace_reduction(
                    state,
                    *function,
                    operands,
                    NodeId(id),
                    role.unwrap_or(Role::Unused),
                );
                continue;
            }
            for element in 0..slots.count {
                match state.roles[slots.start + element] {
                    Role::Unused => {}
                    role => trace_element(state, op, NodeId(id), element, role),
                }
            }
        }
    }

    /// A number that is equal for two traced samples on the same piece.
    pub fn piece(&mut self) -> u64 {
        let (state, mut hash) = (&self.state, 0xcbf2_9ce4_8422_2325_u64);
        for switch in self.switches.iter() {
            for element in 0..switch.gap.count(state) {
                self.work += 1;
                let side = match self.formula.node(switch.node).op {
                    _ if !switch.matters(state, element) => 3,
                    Op::Compare(..) => sign(state.get(switch.node, element).value),
                    _ => sign(switch.gap.at(element).read(state).value),
                };
                // FNV-1a.
                hash = (hash ^ u64::from(side.cast_unsigned())).wrapping_mul(0x0100_0000_01b3);
            }
        }
        hash
    }
}

fn is_reduction(function: Function) -> bool {
    use Function::{Dot, LogSoftmax, LogSumExp, Mean, Norm, RowMax, Softmax, Sum};
    matches!(function, Sum | Mean | Dot | Norm | RowMax | LogSumExp | Softmax | LogSoftmax)
}

fn raise(state: &mut State, id: NodeId, element: usize, role: Role) {
    let slot = state.slot(id, element);
    if role as u8 > state.roles[slot] as u8 {
        state.roles[slot] = role;
    }
}

fn capped(role: Role, cap: Role) -> Role {
    if role as u8 > cap as u8 { cap } else { role }
}

/// An operand of `min` or `max` counts only where it is the result.
fn raise_contender(state: &mut State, id: NodeId, element: usize, result: f64, role: Role) {
    let lost = state.get(id, element).value != result && !result.is_nan();
    raise(state, id, element, if lost { capped(role, Role::Chooses) } else { role });
}

fn trace_reduction(state: &mut State, function: Function, rows: &[NodeId], id: NodeId, role: Role) {
    let result = state.get(id, 0).value;
    for &row in rows {
        for element in 0..state.count(row) {
            if function == Function::RowMax {
                raise_contender(state, row, element, result, role);
            } else {
                raise(state, row, element, role);
            }
        }
    }
}

fn trace_element(state: &mut State, op: &Op, id: NodeId, at: usize, role: Role) {
    let chooses = capped(role, Role::Chooses);
    match *op {
        Op::Number(_) | Op::Parameter(_) | Op::Input(_) | Op::Call(Function::Len, _) => {}
        Op::Add(a, b) | Op::Sub(a, b) | Op::Mul(a, b) | Op::Div(a, b) | Op::Compare(_, a, b) => {
            raise(state, a, at, role);
            raise(state, b, at, role);
        }
        Op::If(condition, a, b) => {
            raise(state, condition, at, chooses);
            match state.get(condition, at).value {
                1.0 => raise(state, a, at, role),
                0.0 => raise(state, b, at, role),
                _ => {}
            }
        }
        Op::And(a, b) | Op::Or(a, b) => {
            raise(state, a, at, role);
            if state.get(a, at).value == if matches!(op, Op::And(..)) { 1.0 } else { 0.0 } {
                raise(state, b, at, role);
            }
        }
        Op::Pick(row, index) => {
            raise(state, index, 0, chooses);
            if let Some(element) = position(state.get(index, 0).value, state.count(row)) {
                raise(state, row, element, role);
            }
        }
        Op::Call(Function::Min | Function::Max | Function::Clamp, ref operands) => {
            let result = state.get(id, at).value;
            for &operand in operands {
                raise_contender(state, operand, at, result, role);
            }
        }
        Op::Call(Function::Signum, ref operands) => raise(state, operands[0], at, chooses),
        Op::Call(Function::Detach, ref operands) => raise(state, operands[0], at, Role::Detached),
        _ => op.operands().for_each(|operand| raise(state, operand, at, role)),
    }
}
