//! Moves a guess into the domain, one broken comparison at a time.

use super::precision::shorten;
use super::{Precision, Sampler, Style};
use crate::evaluate::{Against, Direction, Gap, Scope};
use crate::{Comparison, Formula, Function, NodeId, Op};

/// The conditions that must all hold: the requirements, split at each `&&`.
pub(crate) fn conjuncts(formula: &Formula) -> Vec<NodeId> {
    let mut wanted = vec![false; formula.nodes.len()];
    for requirement in &formula.requirements {
        wanted[requirement.condition.0] = true;
    }
    for id in (0..wanted.len()).rev() {
        if let (true, Op::And(a, b)) = (wanted[id], &formula.nodes[id].op) {
            (wanted[id], wanted[a.0], wanted[b.0]) = (false, true, true);
        }
    }
    (0..wanted.len()).filter(|&id| wanted[id]).map(NodeId).collect()
}

/// One element of a condition, and the truth that it should have.
#[derive(Clone, Copy)]
struct Goal {
    node: NodeId,
    element: usize,
    truth: bool,
}

impl Sampler<'_> {
    /// Whether a point meets every requirement, for `f32` also when they are computed in `f32`.
    pub(crate) fn is_valid(&mut self, x: &[f64]) -> bool {
        self.violations(x, u128::MAX).is_empty()
    }

    /// Moves the variables in `free` until the requirements that bear on them hold.
    pub(crate) fn repair(&mut self, x: &mut [f64], free: u128, style: Style) -> bool {
        let mut broken = self.violations(x, free);
        for _ in 0..6 + 3 * broken.len() {
            if broken.is_empty() || self.is_spent() {
                break;
            }
            let goal = broken[self.rng.usize(..broken.len())];
            let goal = self.descend(goal);
            self.mend(x, goal, free, style, broken.len());
            broken = self.violations(x, free);
        }
        broken.is_empty() && x[self.parameters.len()..].iter().all(|number| number.is_finite())
    }

    fn violations(&mut self, x: &[f64], free: u128) -> Vec<Goal> {
        let mut broken = Vec::new();
        if self.conjuncts.is_empty() {
            return broken;
        }
        let moves_inputs = free & self.input_mask() != 0;
        for single in [false, true] {
            if single && (self.precision == Precision::Double || !broken.is_empty()) {
                break;
            }
            self.evaluator.single = single;
            self.evaluator.run(Scope::Domain, x, Direction::None);
            for &node in &self.conjuncts {
                if moves_inputs || self.evaluator.formula.is_fixed(node) {
                    let truths = self.evaluator.state.row(node).iter().enumerate();
                    let failing = truths.filter(|(_, truth)| truth.value != 1.0);
                    broken.extend(failing.map(|(element, _)| Goal { node, element, truth: true }));
                }
            }
        }
        self.evaluator.single = false;
        broken
    }

    /// Follows a broken condition down to a comparison or a bool that would help to mend it.
    fn descend(&mut self, mut goal: Goal) -> Goal {
        loop {
            let state = &self.evaluator.state;
            let is = |node, truth: bool| state.get(node, goal.element).value == f64::from(truth);
            let op = &self.evaluator.formula.node(goal.node).op;
            (goal.node, goal.truth) = match *op {
                Op::Not(a) => (a, !goal.truth),
                Op::And(a, b) | Op::Or(a, b) => {
                    let needs_both = matches!(op, Op::And(..)) == goal.truth;
                    let takes_first = if needs_both { !is(a, goal.truth) } else { self.rng.bool() };
                    (if takes_first { a } else { b }, goal.truth)
                }
                Op::If(condition, a, b) => match (is(condition, true), self.rng.u8(..4)) {
                    (taken, 0) => (condition, !taken),
                    (taken, _) => (if taken { a } else { b }, goal.truth),
                },
                _ => return goal,
            };
        }
    }

    fn mend(&mut self, x: &mut [f64], goal: Goal, free: u128, style: Style, broken: usize) {
        let formula = self.evaluator.formula;
        let (comparison, left, right) = match formula.node(goal.node).op {
            Op::Compare(comparison, left, right) => (comparison, left, right),
            Op::Input(input) if free & self.reads[goal.node.0] != 0 => {
                x[self.evaluator.coordinates(input).start] = f64::from(goal.truth);
                return;
            }
            _ => return,
        };
        let Some(mut axis) = self.axis(self.reads[goal.node.0] & free, goal.element) else {
            return;
        };
        let mut gap =
            Gap { within: goal.node, left, right: Against::Node(right), element: goal.element };
        // `abs(e) < tolerance` is best met at e = 0, where rounding cannot undo it.
        let smaller = match (comparison, goal.truth) {
            (Comparison::Less | Comparison::LessOrEqual, true) => Some(left),
            (Comparison::Greater | Comparison::GreaterOrEqual, true) => Some(right),
            _ => None,
        };
        let tolerance = gap.read(&self.evaluator.state);
        let mut is_equation =
            comparison == if goal.truth { Comparison::Equal } else { Comparison::NotEqual };
        if let Some(smaller) = smaller
            && let Op::Call(Function::Abs, operands) = &formula.node(smaller).op
            && self.evaluator.state.get(smaller, goal.element).value - tolerance.value.abs() < 1e-2
            && self.rng.u8(..8) != 0
        {
            (gap, is_equation) = (Gap::from_number(operands[0], goal.element, 0.0), true);
        }
        if !formula.node(goal.node).is_row && axis >= self.parameters.len() && self.rng.u8(..4) != 0
        {
            axis = self.rescale(gap, x, axis);
        }
        let Some(root) = self.root(gap, x, axis) else {
            x[axis] = self.generic();
            return;
        };
        let stays_on_edge = is_equation || (style == Style::Ordinary && self.rng.u8(..4) == 0);
        if !stays_on_edge || !self.is_met(x, goal) {
            self.step_inside(x, axis, root.at, goal, free, broken);
        }
    }

    fn is_met(&mut self, x: &[f64], goal: Goal) -> bool {
        self.evaluator.run(Scope::Node(goal.node), x, Direction::None);
        self.evaluator.state.get(goal.node, goal.element).value == f64::from(goal.truth)
    }

    /// Steps off an edge by less and less, until the step breaks nothing else: that finds the
    /// inside of a narrow domain.
    fn step_inside(
        &mut self,
        x: &mut [f64],
        axis: usize,
        edge: f64,
        goal: Goal,
        free: u128,
        broken: usize,
    ) {
        let mut step = self.generic() * shorten(edge.abs() / 16.0, 1).max(1.0);
        let mut fallback = None;
        for _ in 0..20 {
            for side in [step, -step] {
                x[axis] = self.precision.round(edge + side);
                if self.is_met(x, goal) {
                    if self.violations(x, free).len() < broken {
                        return;
                    }
                    fallback.get_or_insert(x[axis]);
                    break;
                }
            }
            step /= 8.0;
            if step.abs() < self.precision.step(edge) || self.is_spent() {
                break;
            }
        }
        x[axis] = fallback.unwrap_or(edge);
    }

    /// Scales the whole row that holds `axis` towards a zero of the gap, which keeps its signs, as
    /// `sum(p) == 1` beside `p >= 0` needs. The row ends on a grid on which its sum is exact in any
    /// order and in `f32`. Returns its largest element, which can best take up the remainder.
    fn rescale(&mut self, gap: Gap, x: &mut [f64], axis: usize) -> usize {
        let formula = self.evaluator.formula;
        let argument = formula.inputs[self.evaluator.input_at(axis)].argument;
        let row = self.argument_coordinates(argument);
        if row.len() < 3
            && formula.inputs[self.evaluator.input_at(axis)].kind != crate::InputKind::Row
        {
            return axis;
        }
        let mut speeds = vec![0.0; x.len()];
        for _ in 0..8 {
            speeds[row.clone()].copy_from_slice(&x[row.clone()]);
            self.evaluator.run(Scope::Node(gap.within), x, Direction::Along(&speeds));
            let jet = gap.read(&self.evaluator.state);
            let factor = 1.0 - jet.value / jet.first;
            if !(1e-30..1e30).contains(&factor) || (factor - 1.0).abs() < 1e-9 {
                break;
            }
            x[row.clone()].iter_mut().for_each(|number| *number *= factor);
        }
        let total: f64 = x[row.clone()].iter().map(|number| number.abs()).sum();
        let grid = shorten(total, 1) / f64::from(1 << 20);
        if grid.is_normal() {
            for number in &mut x[row.clone()] {
                let steps = (number.abs() / grid).ceil().copysign(*number);
                *number = self.precision.round(steps * grid);
            }
        }
        row.max_by(|&a, &b| x[a].abs().total_cmp(&x[b].abs())).unwrap_or(axis)
    }
}
