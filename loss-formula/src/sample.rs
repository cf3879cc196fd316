//! Seeded points in the declared domain, on its pieces and on the boundaries between them.

mod draw;
mod parameters;
mod passage;
mod precision;
mod repair;
mod root;
mod survey;

pub(crate) use draw::Style;
pub(crate) use passage::{Passage, Side, class_by_slope};
pub use precision::Precision;
pub(crate) use survey::Survey;

use crate::evaluate::{Direction, Evaluator, Scope};
use crate::{Class, Formula, Function, InputKind, NodeId, Op, Point};
use draw::Limits;
use std::ops::Range;

/// How large the numbers of a point are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spread {
    /// Moderate numbers, with zeros, ties, the domain's edges and the formula's own constants.
    Ordinary,
    /// Finite numbers from the whole range of the type, and those at which `exp` saturates.
    Extreme,
}

/// Valid points on a boundary and to both sides, which differ in one number.
#[derive(Clone, Debug, PartialEq)]
pub struct Crossing {
    /// The comparison or the call that switches.
    pub node: NodeId,
    /// The position in [`Formula::inputs`] of the input that moves.
    pub input: usize,
    /// The element of it that moves.
    pub element: usize,
    /// Whether the switch depends on the prediction, and not on data alone.
    pub in_prediction: bool,
    /// The point on the boundary, if a float lies there.
    pub on: Option<Point>,
    /// The nearest point below that rounding cannot put on the other side, if it is valid.
    pub below: Option<Point>,
    /// The same above.
    pub above: Option<Point>,
    /// What the loss does here, if the prediction moves and the evidence is certain.
    pub class: Option<Class>,
}

/// Draws valid parameters and points. The same seed and calls give the same numbers everywhere.
pub struct Sampler<'a> {
    pub(crate) evaluator: Evaluator<'a>,
    pub(crate) rng: Rng,
    /// For each node, a bit for each input and then each parameter that it is computed from.
    pub(crate) reads: Vec<u128>,
    pub(crate) conjuncts: Vec<NodeId>,
    precision: Precision,
    /// The numbers in the formula and its cases.
    hints: Vec<f64>,
    parameters: Vec<f64>,
    /// For each input and then each parameter.
    limits: Vec<Limits>,
    /// The evaluator's work at which searches give up.
    deadline: usize,
}

pub(crate) use fastrand::Rng;

/// The most work that one public call does: a second or two, unoptimised.
const CALL_BUDGET: usize = 8_000_000;

/// The longest row that is tried because a requirement names its length.
const LONGEST_ROW: f64 = 4096.0;

/// A variable's bit in [`Sampler::reads`]. Those past the last share it.
pub(crate) fn bit(variable: usize) -> u128 {
    1 << variable.min(127)
}

impl<'a> Sampler<'a> {
    /// A sampler whose numbers are exact in `precision`, with rows of the first of [`Sampler::row_lens`].
    pub fn new(formula: &'a Formula, precision: Precision, seed: u64) -> Self {
        let mut reads: Vec<u128> = Vec::with_capacity(formula.nodes.len());
        let mut hints = vec![1.0];
        for node in &formula.nodes {
            reads.push(match node.op {
                Op::Input(input) => bit(input),
                Op::Parameter(parameter) => bit(formula.inputs.len() + parameter),
                Op::Call(Function::Len, _) => 0,
                ref op => op.operands().fold(0, |mask, operand| mask | reads[operand.0]),
            });
            if let Op::Number(number) = node.op {
                hints.push(number.abs());
            }
        }
        let cases = formula.cases.iter().flat_map(|case| case.samples.iter().flatten().flatten());
        hints.extend(cases.take(32).map(|number| number.abs()));
        hints.retain(|hint| precision.round(*hint).is_finite());
        hints.sort_by(f64::total_cmp);
        hints.dedup();
        let mut sampler = Self {
            evaluator: Evaluator::new(formula, 1),
            rng: Rng::with_seed(seed),
            reads,
            conjuncts: repair::conjuncts(formula),
            precision,
            hints,
            parameters: formula.default_parameters(),
            limits: Vec::new(),
            deadline: CALL_BUDGET,
        };
        if let Some(len) = sampler.valid_row_lens(1).first() {
            sampler.set_row_len(*len);
        }
        sampler
    }

    /// Row lengths that the requirements allow, 3 first if they allow it. Without rows it is `[1]`.
    pub fn row_lens(&self) -> Vec<usize> {
        self.valid_row_lens(5)
    }

    fn valid_row_lens(&self, count: usize) -> Vec<usize> {
        let formula = self.evaluator.formula;
        if !formula.has_rows() {
            return vec![1];
        }
        let mut candidates = vec![3, 2, 5, 1, 8, 4];
        let named = self.hints.iter().chain(&self.parameters).filter(|&&hint| hint < LONGEST_ROW);
        for len in named.take(32).flat_map(|&hint| [hint as usize, hint as usize + 1]) {
            if len > 0 && !candidates.contains(&len) {
                candidates.push(len);
            }
        }
        let on_length =
            |id: &&NodeId| self.reads[id.0] & self.input_mask() == 0 && !formula.is_fixed(**id);
        let conditions: Vec<_> = self.conjuncts.iter().filter(on_length).collect();
        let allows = |&len: &usize| {
            conditions.is_empty() || {
                let mut evaluator = Evaluator::new(formula, len);
                let mut x = formula.default_parameters();
                x.resize(evaluator.width(), 0.0);
                evaluator.run(Scope::Domain, &x, Direction::None);
                conditions.iter().all(|&&id| evaluator.state.holds(id))
            }
        };
        candidates.into_iter().filter(allows).take(count).collect()
    }

    /// Sets the length of the rows of the points to come.
    pub fn set_row_len(&mut self, len: usize) {
        if len != self.evaluator.row_len {
            let work = self.evaluator.work;
            self.evaluator = Evaluator::new(self.evaluator.formula, len.max(1));
            self.evaluator.work = work;
        }
    }

    /// About `count` valid points. Ordinary ones include some on every piece that can be found,
    /// which may make them more. There are fewer where the domain eludes the search.
    pub fn points(&mut self, parameters: &[f64], spread: Spread, count: usize) -> Vec<Point> {
        self.allow(usize::MAX);
        let points: Vec<_> = match spread {
            Spread::Ordinary => {
                self.survey(parameters, count, 3).sites.into_iter().map(|site| site.x).collect()
            }
            Spread::Extreme => {
                self.set_parameters(parameters);
                (0..count).filter_map(|_| self.draw(Style::Extreme)).collect()
            }
        };
        points.iter().map(|x| self.evaluator.point(x)).collect()
    }

    /// Up to `per_boundary` crossings of each boundary in each direction, those exactly on it first.
    pub fn crossings(&mut self, parameters: &[f64], per_boundary: usize) -> Vec<Crossing> {
        self.allow(usize::MAX);
        let mut passages = self.survey(parameters, 16, 4 + 2 * per_boundary).passages;
        passages.sort_by_key(|passage| (passage.switch, passage.on.is_none()));
        let pieces = |passage: &Passage| passage.sides.map(|side| side.map(|side| side.piece));
        let mut chosen: Vec<&Passage> = Vec::new();
        for group in passages.chunk_by(|a, b| a.switch == b.switch) {
            let first = chosen.len();
            // Crossings between pieces not yet seen go before repeats.
            for repeats in [false, true] {
                for passage in group {
                    let taken = &chosen[first..];
                    let is_new = taken.iter().all(|other| {
                        other.x != passage.x && (repeats || pieces(other) != pieces(passage))
                    });
                    if is_new && taken.len() < if repeats { per_boundary } else { 2 * per_boundary }
                    {
                        chosen.push(passage);
                    }
                }
            }
        }
        chosen.into_iter().map(|passage| self.crossing(passage)).collect()
    }

    fn crossing(&self, passage: &Passage) -> Crossing {
        let evaluator = &self.evaluator;
        let node = evaluator.switches[passage.switch].node;
        let input = evaluator.input_at(passage.axis);
        let point =
            |side: Option<Side>| side.map(|side| evaluator.point(&passage.point_at(side.at)));
        Crossing {
            node,
            input,
            element: passage.axis - evaluator.coordinates(input).start,
            in_prediction: evaluator.formula.node(node).depends.prediction,
            on: point(passage.on),
            below: point(passage.sides[0]),
            above: point(passage.sides[1]),
            class: passage.class,
        }
    }

    /// Lets the searches that follow do this much work.
    pub(crate) fn allow(&mut self, work: usize) {
        self.deadline = self.evaluator.work + work.min(CALL_BUDGET);
    }

    pub(crate) fn remaining(&self) -> usize {
        self.deadline.saturating_sub(self.evaluator.work)
    }

    pub(crate) fn is_spent(&self) -> bool {
        self.evaluator.work >= self.deadline
    }

    pub(crate) fn input_mask(&self) -> u128 {
        bit(self.evaluator.formula.inputs.len()) - 1
    }

    pub(crate) fn prediction_mask(&self) -> u128 {
        bit(self.evaluator.formula.prediction_inputs().len()) - 1
    }

    /// A coordinate of one of the real variables in a mask. In a row it is most often `element`.
    pub(crate) fn axis(&mut self, mask: u128, element: usize) -> Option<usize> {
        let inputs = &self.evaluator.formula.inputs;
        let is_real = |variable: usize| {
            inputs
                .get(variable)
                .is_none_or(|input| matches!(input.kind, InputKind::Real | InputKind::Row))
        };
        let variables: Vec<usize> = (0..inputs.len() + self.parameters.len())
            .filter(|&variable| mask & bit(variable) != 0 && is_real(variable))
            .collect();
        let variable = self.rng.choice(variables)?;
        if variable >= inputs.len() {
            return Some(variable - inputs.len());
        }
        let range = self.evaluator.coordinates(variable);
        let is_own = element < range.len() && self.rng.u8(..8) != 0;
        Some(if is_own { range.start + element } else { self.rng.usize(range) })
    }

    /// A direction in which every prediction moves, each at its own speed.
    pub(crate) fn oblique(&mut self) -> Vec<f64> {
        let mut speeds = vec![0.0; self.evaluator.width()];
        for axis in self.evaluator.predictions() {
            speeds[axis] = self.generic();
        }
        speeds
    }

    /// The variables that some requirement names.
    pub(crate) fn constrained(&self) -> u128 {
        self.conjuncts.iter().fold(0, |mask, id| mask | self.reads[id.0])
    }

    /// The inputs and parameters at these coordinates, as text.
    pub(crate) fn describe(&self, x: &[f64]) -> String {
        self.evaluator.formula.describe(&x[..self.parameters.len()], &self.evaluator.point(x))
    }

    /// The coordinates of an argument: of its row, or of all its named elements.
    pub(crate) fn argument_coordinates(&self, argument: usize) -> Range<usize> {
        let inputs = &self.evaluator.formula.inputs;
        let first = inputs.partition_point(|input| input.argument < argument);
        let last = inputs.partition_point(|input| input.argument <= argument) - 1;
        self.evaluator.coordinates(first).start..self.evaluator.coordinates(last).end
    }
}
