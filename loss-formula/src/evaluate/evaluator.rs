//! Runs the nodes of a formula in order, on one flat list of parameters and inputs.

use super::{Jet, Role, Switch, functions};
use crate::{Comparison, Formula, Function, InputKind, NodeId, Op, Point};
use std::ops::Range;
use std::rc::Rc;

/// Which nodes a run computes.
#[derive(Clone, Copy)]
pub(crate) enum Scope {
    /// All of them.
    Everything,
    /// The loss and the requirements.
    Loss,
    /// The requirements.
    Domain,
    /// One node and what it is computed from.
    Node(NodeId),
}

/// The direction of the derivatives, among the coordinates.
#[derive(Clone, Copy)]
pub(crate) enum Direction<'a> {
    None,
    Axis(usize),
    Along(&'a [f64]),
}

/// What `detach` does.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Detach {
    /// It passes the value and no derivative.
    Stops,
    /// It passes both, for following a boundary through it.
    Follows,
    /// It keeps the value of the last run, as data would while the prediction moves.
    Holds,
}

/// Where a node's results lie: `stride` is 1 for a row and 0 for a number, which broadcasts.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Slots {
    pub start: usize,
    pub stride: usize,
    pub count: usize,
}

/// The results of a run.
#[derive(Clone, Debug)]
pub(crate) struct State {
    pub slots: Rc<Vec<Slots>>,
    pub jets: Vec<Jet>,
    /// What each result was used for, once [`Evaluator::trace`] has run.
    pub roles: Vec<Role>,
}

impl State {
    pub fn slot(&self, id: NodeId, element: usize) -> usize {
        let slots = &self.slots[id.0];
        slots.start + slots.stride * element
    }

    pub fn get(&self, id: NodeId, element: usize) -> Jet {
        let slots = &self.slots[id.0];
        self.jets[slots.start + slots.stride * element]
    }

    pub fn role(&self, id: NodeId, element: usize) -> Role {
        self.roles[self.slot(id, element)]
    }

    /// How many results a node has.
    pub fn count(&self, id: NodeId) -> usize {
        self.slots[id.0].count
    }

    pub fn row(&self, id: NodeId) -> &[Jet] {
        let slots = &self.slots[id.0];
        &self.jets[slots.start..slots.start + slots.count]
    }

    pub fn holds(&self, condition: NodeId) -> bool {
        self.row(condition).iter().all(|truth| truth.value == 1.0)
    }
}

/// A formula laid out for one row length.
///
/// Its coordinates are the parameters, then each input's number or elements.
pub(crate) struct Evaluator<'a> {
    pub formula: &'a Formula,
    pub row_len: usize,
    pub state: State,
    pub switches: Rc<[Switch]>,
    pub detach: Detach,
    /// Whether every result is rounded to `f32`.
    pub single: bool,
    /// The results computed so far. Budgets count these, so that no result depends on a clock.
    pub work: usize,
    /// The first coordinate of each input, and last the number of coordinates.
    starts: Vec<usize>,
    /// Whether a node is built from data and parameters by `+ - *`.
    plain: Vec<bool>,
    /// The nodes of each scope, listed on first use.
    scopes: Vec<Option<Rc<[usize]>>>,
}

impl<'a> Evaluator<'a> {
    pub fn new(formula: &'a Formula, row_len: usize) -> Self {
        let mut starts = vec![formula.parameters.len()];
        for (position, input) in formula.inputs.iter().enumerate() {
            starts.push(starts[position] + if input.kind == InputKind::Row { row_len } else { 1 });
        }
        let (mut slots, mut plain, mut start) = (Vec::new(), Vec::<bool>::new(), 0);
        for node in &formula.nodes {
            let count = if node.is_row { row_len } else { 1 };
            slots.push(Slots { start, stride: usize::from(node.is_row), count });
            start += count;
            plain.push(match node.op {
                Op::Number(_) | Op::Parameter(_) => true,
                Op::Input(_) => !node.depends.prediction,
                Op::Neg(a) => plain[a.0],
                Op::Add(a, b) | Op::Sub(a, b) | Op::Mul(a, b) => plain[a.0] && plain[b.0],
                _ => false,
            });
        }
        let (jets, roles) = (vec![Jet::UNDEFINED; start], vec![Role::Unused; start]);
        Self {
            formula,
            row_len,
            state: State { slots: Rc::new(slots), jets, roles },
            switches: Switch::all(formula).into(),
            detach: Detach::Stops,
            single: false,
            work: 0,
            starts,
            plain,
            scopes: vec![None; formula.nodes.len() + 3],
        }
    }

    /// How many coordinates there are.
    pub fn width(&self) -> usize {
        self.starts[self.formula.inputs.len()]
    }

    /// The coordinates of an input.
    pub fn coordinates(&self, input: usize) -> Range<usize> {
        self.starts[input]..self.starts[input + 1]
    }

    /// The coordinates of all predictions.
    pub fn predictions(&self) -> Range<usize> {
        self.starts[0]..self.starts[self.formula.prediction_inputs().len()]
    }

    /// The input that a coordinate past the parameters belongs to.
    pub fn input_at(&self, coordinate: usize) -> usize {
        self.starts.partition_point(|&start| start <= coordinate) - 1
    }

    pub fn point(&self, x: &[f64]) -> Point {
        self.starts.windows(2).map(|ends| x[ends[0]..ends[1]].to_vec()).collect()
    }

    pub fn loss(&self) -> Jet {
        self.state.get(self.formula.value, 0)
    }

    /// The first requirement that the last run broke.
    pub fn broken(&self) -> Option<usize> {
        self.formula.requirements.iter().position(|each| !self.state.holds(each.condition))
    }

    pub fn nodes(&mut self, scope: Scope) -> Rc<[usize]> {
        let formula = self.formula;
        let key = match scope {
            Scope::Everything => 0,
            Scope::Loss => 1,
            Scope::Domain => 2,
            Scope::Node(id) => id.0 + 3,
        };
        let work = &mut self.work;
        Rc::clone(self.scopes[key].get_or_insert_with(|| {
            *work += formula.nodes.len();
            let domain = formula.requirements.iter().map(|each| each.condition);
            let reached = match scope {
                Scope::Everything => vec![true; formula.nodes.len()],
                Scope::Loss => formula.reachable(domain.chain([formula.value])),
                Scope::Domain => formula.reachable(domain),
                Scope::Node(id) => formula.reachable([id]),
            };
            (0..reached.len()).filter(|&id| reached[id]).collect()
        }))
    }

    pub fn run(&mut self, scope: Scope, x: &[f64], direction: Direction) {
        let (formula, nodes) = (self.formula, self.nodes(scope));
        self.work += 4;
        for &id in &*nodes {
            let Slots { start, count, .. } = self.state.slots[id];
            self.work += count;
            match &formula.nodes[id].op {
                Op::Call(Function::Detach, _) if self.detach == Detach::Holds => {
                    for jet in &mut self.state.jets[start..start + count] {
                        *jet = jet.held();
                    }
                }
                Op::Call(function @ (Function::Softmax | Function::LogSoftmax), operands) => {
                    self.work += 8 * count;
                    let [shift, total] = functions::shifted_logsumexp(self.state.row(operands[0]));
                    for element in 0..count {
                        let log = self.state.get(operands[0], element) - shift - total;
                        self.state.jets[start + element] =
                            if *function == Function::Softmax { functions::exp(log) } else { log };
                    }
                }
                op => {
                    let mut element = 0;
                    while element < count {
                        let mut jet = self.compute(op, element, x, direction);
                        if self.single {
                            jet.value = f64::from(jet.value as f32);
                        }
                        jet.vanishes |= jet.value == 0.0 && self.plain[id];
                        self.state.jets[start + element] = jet;
                        element += 1;
                    }
                }
            }
        }
    }

    fn compute(&mut self, op: &Op, at: usize, x: &[f64], direction: Direction) -> Jet {
        let state = &self.state;
        let read = |coordinate: usize| {
            let speed = match direction {
                Direction::Axis(axis) if axis == coordinate => 1.0,
                Direction::Along(speeds) => speeds[coordinate],
                _ => 0.0,
            };
            Jet::moving(x[coordinate], speed)
        };
        let choose = |condition: NodeId, yes: Jet, no: Jet| match state.get(condition, at) {
            Jet { value: 1.0, .. } => yes,
            Jet { value: 0.0, .. } => no,
            unknown => unknown,
        };
        match *op {
            Op::Number(number) => Jet::exact(number),
            Op::Truth(truth) => Jet::truth(truth),
            Op::Parameter(parameter) => read(parameter),
            Op::Input(input) => read(self.starts[input] + at),
            Op::Neg(a) => -state.get(a, at),
            Op::Add(a, b) => state.get(a, at) + state.get(b, at),
            Op::Sub(a, b) => state.get(a, at) - state.get(b, at),
            Op::Mul(a, b) => state.get(a, at) * state.get(b, at),
            Op::Div(a, b) => state.get(a, at) / state.get(b, at),
            Op::Call(function, ref operands) => self.call(function, operands, at),
            Op::Pick(row, index) => match position(state.get(index, 0).value, state.count(row)) {
                Some(element) => state.get(row, element),
                None => Jet::UNDEFINED,
            },
            Op::Compare(comparison, a, b) => {
                compare(comparison, state.get(a, at), state.get(b, at))
            }
            Op::And(a, b) => choose(a, state.get(b, at), Jet::truth(false)),
            Op::Or(a, b) => choose(a, Jet::truth(true), state.get(b, at)),
            Op::Not(a) => choose(a, Jet::truth(false), Jet::truth(true)),
            Op::If(condition, a, b) => choose(condition, state.get(a, at), state.get(b, at)),
            Op::Gradient(_) | Op::Hessian(_) => Jet::UNDEFINED,
        }
    }

    fn call(&mut self, function: Function, operands: &[NodeId], at: usize) -> Jet {
        let state = &self.state;
        let a = state.get(operands[0], at);
        let operand = |position: usize| state.get(operands[position], at);
        let row = || state.row(operands[0]);
        let len = self.row_len;
        // The weights are rough times beside one addition, unoptimised.
        let (weight, result) = match function {
            Function::Min => (1, a.min(operand(1))),
            Function::Max => (0, a.max(operand(1))),
            Function::Clamp => (2, a.max(operand(1)).min(operand(2))),
            Function::Powi | Function::Powf => (3, functions::power(a, operand(1))),
            Function::Hypot => (10, functions::norm(&[a, operand(1)])),
            Function::Sum => (len, functions::sum(row().iter().copied())),
            Function::Mean => (len, functions::sum(row().iter().copied()) / Jet::exact(len as f64)),
            Function::Len => (0, Jet::exact(len as f64)),
            Function::Dot => {
                let products =
                    (0..len).map(|i| state.get(operands[0], i) * state.get(operands[1], i));
                (2 * len, functions::sum(products))
            }
            Function::Norm => (5 * len, functions::norm(row())),
            Function::RowMax => (len, functions::largest(row())),
            Function::LogSumExp => {
                let [shift, total] = functions::shifted_logsumexp(row());
                (6 * len, shift + total)
            }
            Function::Detach => (0, if self.detach == Detach::Follows { a } else { a.held() }),
            Function::LnGamma => (5, functions::unary(function, a)),
            _ => (2, functions::unary(function, a)),
        };
        self.work += weight;
        result
    }
}

/// The element that an index names.
pub(crate) fn position(index: f64, len: usize) -> Option<usize> {
    (index >= 0.0 && index < len as f64 && index.fract() == 0.0).then_some(index as usize)
}

fn compare(comparison: Comparison, a: Jet, b: Jet) -> Jet {
    if a.value.is_nan() || b.value.is_nan() {
        return a + b;
    }
    Jet::truth(match comparison {
        Comparison::Less => a.value < b.value,
        Comparison::LessOrEqual => a.value <= b.value,
        Comparison::Greater => a.value > b.value,
        Comparison::GreaterOrEqual => a.value >= b.value,
        Comparison::Equal => a.value == b.value,
        Comparison::NotEqual => a.value != b.value,
    })
}
