//! Derivatives of what is on a tape: forwards by the prediction, backwards by every input.

use loss_formula::NodeId;

use super::ball::Ball;
use super::primitive::Primitive;
use super::tape::{Id, Reach, Source, Step, Tape};
use super::unary::{Unary, pi};
use super::value::{Gap, Value};
use super::verdict::Rule;
use super::wide::Wide;

/// The derivatives along one direction that are on the tape so far.
#[derive(Debug)]
pub(super) struct Tangents {
    direction: Vec<f64>,
    known: Vec<Tangent>,
}

#[derive(Clone, Copy, Debug)]
enum Tangent {
    Unknown,
    /// The entry does not depend on the direction.
    Absent,
    At(Id),
}

impl Tangents {
    pub fn along(direction: Vec<f64>) -> Self {
        Self { direction, known: Vec::new() }
    }

    pub fn moves(&self, reach: Reach) -> bool {
        match reach {
            Reach::None => false,
            Reach::One(i) => self.direction[i] != 0.0,
            Reach::Many => true,
        }
    }

    /// The derivative of an entry. Applied to its own result it gives the second derivative.
    pub fn of(&mut self, tape: &mut Tape, id: Id) -> Id {
        self.known.resize(tape.entries.len(), Tangent::Unknown);
        let node = tape.node;
        // A stack of its own, since a long chain of `let`s would overflow the thread's.
        let mut pending = vec![id];
        while let Some(&next) = pending.last() {
            if matches!(self.get(tape, next), Tangent::Unknown) {
                let [a, b] = tape[next].step.operands();
                let operands = [
                    self.get(tape, a.unwrap_or(Tape::ZERO)),
                    self.get(tape, b.unwrap_or(Tape::ZERO)),
                ];
                match (operands, a, b) {
                    ([Tangent::Unknown, _], Some(operand), _)
                    | ([_, Tangent::Unknown], _, Some(operand)) => {
                        pending.push(operand);
                        continue;
                    }
                    _ => self.known[next.0] = self.chain(tape, next, operands),
                }
            }
            pending.pop();
        }
        tape.node = node;
        if let Tangent::At(tangent) = self.get(tape, id) { tangent } else { Tape::ZERO }
    }

    fn get(&self, tape: &Tape, id: Id) -> Tangent {
        if self.moves(tape[id].reach) { self.known[id.0] } else { Tangent::Absent }
    }

    fn chain(&self, tape: &mut Tape, id: Id, operands: [Tangent; 2]) -> Tangent {
        tape.node = tape[id].node;
        Tangent::At(match (tape[id].step, operands) {
            (Step::Leaf(Source::Coordinate(i)), _) if self.direction[i] == 1.0 => Tape::ONE,
            (Step::Leaf(Source::Coordinate(i)), _) => tape.constant(self.direction[i]),
            (Step::Tip(slope), _) => tape.push(Step::Opaque(slope)),
            (Step::Opaque(_), _) => tape.missing(Gap::Indeterminate),
            (Step::Cancel(zero, _), [_, Tangent::At(b)]) => tape.push(Step::Cancel(zero, b)),
            (Step::Cancel(..), _) => return Tangent::Absent,
            (_, [Tangent::At(a), Tangent::At(b)]) => {
                let terms = [tape.through(id, 0, a), tape.through(id, 1, b)];
                let sum = tape.sum(&terms);
                if tape.has_rows && tape[sum].value.is_zero() {
                    tape.entries[sum.0].cancelled =
                        tape[sum].cancelled + tape[terms[0]].value.size();
                }
                sum
            }
            (_, [Tangent::At(a), _]) => tape.through(id, 0, a),
            (_, [_, Tangent::At(b)]) => tape.through(id, 1, b),
            _ => return Tangent::Absent,
        })
    }
}

impl Tape {
    /// `factor` times an entry's derivative by its first or second operand.
    fn through(&mut self, id: Id, which: usize, factor: Id) -> Id {
        match (self[id].step, which) {
            (Step::Neg(_), _) => self.neg(factor),
            (Step::Div(_, b), 0) => self.div(factor, b),
            (Step::Apply(Unary::Basic(Primitive::Ln), a), _) => self.div(factor, a),
            _ => match (self.slope(id, which), factor) {
                (Self::ONE, other) | (other, Self::ONE) => other,
                (slope, _) => self.mul(slope, factor),
            },
        }
    }

    /// An entry's derivative by its first or second operand.
    fn slope(&mut self, id: Id, which: usize) -> Id {
        if let Some(slope) = self[id].slopes[which] {
            return slope;
        }
        self.node = self[id].node;
        let slope = match (self[id].step, which) {
            (Step::Leaf(_) | Step::Tip(_), _) => Self::ZERO,
            (Step::Add(..) | Step::Detach(_) | Step::Opaque(_), _) => Self::ONE,
            (Step::Neg(_), _) => self.constant(-1.0),
            (Step::Mul(_, b) | Step::Cancel(_, b), 0) => b,
            (Step::Mul(a, _) | Step::Cancel(a, _), _) => a,
            (Step::Div(_, b), 0) => self.div(Self::ONE, b),
            (Step::Div(_, b), _) => {
                let ratio = self.div(id, b);
                self.neg(ratio)
            }
            (Step::Pow(a, b), 0) => {
                let lower = match self[b].value.ball().and_then(Ball::as_exact) {
                    Some(n)
                        if self[b].step == Step::Leaf(Source::Constant)
                            && n % 0.25 == 0.0
                            && n.abs() < 1e9 =>
                    {
                        self.constant(n - 1.0)
                    }
                    _ => self.sub(b, Self::ONE),
                };
                let power = self.push(Step::Pow(a, lower));
                let is_constant = self[b].value.is_zero() && self[b].reach == Reach::None;
                self.push(if is_constant { Step::Cancel(b, power) } else { Step::Mul(b, power) })
            }
            (Step::Pow(a, _), _) => {
                let logarithm = self.apply(Primitive::Ln, a);
                self.mul(id, logarithm)
            }
            (Step::Apply(function, a), _) => self.function_slope(function, a, id),
        };
        self.entries[id.0].slopes[which] = Some(slope);
        slope
    }

    fn function_slope(&mut self, function: Unary, x: Id, value: Id) -> Id {
        use Primitive::*;
        match function {
            Unary::Basic(Sqrt) => {
                let half = self.constant(0.5);
                self.div(half, value)
            }
            Unary::Basic(Exp) => value,
            Unary::Basic(ExpM1) => self.apply(Exp, x),
            Unary::Basic(Ln) => self.div(Self::ONE, x),
            Unary::Basic(Ln1p | Atan) => {
                let rise = if function == Unary::Basic(Atan) { self.mul(x, x) } else { x };
                let divisor = self.add(Self::ONE, rise);
                self.div(Self::ONE, divisor)
            }
            Unary::Basic(Sin) => self.apply(Cos, x),
            Unary::Basic(Cos) => {
                let sine = self.apply(Sin, x);
                self.neg(sine)
            }
            Unary::Basic(Erf) => self.bell(x, 1.0, 2.0),
            Unary::Basic(Erfc) => self.bell(x, 1.0, -2.0),
            Unary::NormalCdf => self.bell(x, 0.5, 1.0),
            Unary::Basic(LnGamma) => self.apply(Polygamma(0), x),
            Unary::Basic(Polygamma(order)) => self.apply(Polygamma(order + 1), x),
            Unary::Sinh => self.push(Step::Apply(Unary::Cosh, x)),
            Unary::Cosh => self.push(Step::Apply(Unary::Sinh, x)),
            // Further out the square of cosh leaves the exponent range, and this does not cancel.
            Unary::Tanh if self[x].value.ball().is_none_or(|x| x.most() > Wide::ONE) => {
                let twice = self.add(x, x);
                let rising = self.push(Step::Apply(Unary::Sigmoid, twice));
                let (slope, four) = (self.slope(rising, 0), self.constant(4.0));
                self.mul(four, slope)
            }
            Unary::Tanh => {
                let square = self.mul(value, value);
                self.sub(Self::ONE, square)
            }
            Unary::Sigmoid => {
                let opposite = self.neg(x);
                let complement = self.push(Step::Apply(Unary::Sigmoid, opposite));
                self.mul(value, complement)
            }
            Unary::Softplus => self.push(Step::Apply(Unary::Sigmoid, x)),
        }
    }

    /// `height·√(rate/π)·exp(-rate·x²)`
    fn bell(&mut self, x: Id, rate: f64, height: f64) -> Id {
        let ratio = Value::exact(rate, self.bits).over(&Value::Finite(pi(self.bits)));
        let scale = Unary::Basic(Primitive::Sqrt)
            .apply(&ratio, self.bits)
            .times(&Value::exact(height, self.bits));
        let (scale, rate, square) =
            (self.leaf(Source::Constant, scale), self.constant(-rate), self.mul(x, x));
        let exponent = self.mul(rate, square);
        let bell = self.apply(Primitive::Exp, exponent);
        self.mul(scale, bell)
    }

    /// The derivative of `id` by each entry up to it. Paths through infinities are left out.
    fn adjoints(&mut self, id: Id) -> Vec<Option<Ball>> {
        let node = self.node;
        let mut adjoints = vec![None; id.0 + 1];
        adjoints[id.0] = Some(Ball::exact(1.0, self.bits));
        for index in (0..=id.0).rev() {
            let (earlier, [Some(adjoint), ..]) = adjoints.split_at_mut(index) else { continue };
            let step = self.entries[index].step;
            for (which, operand) in step.operands().into_iter().enumerate() {
                let Some(operand) =
                    operand.filter(|&id| self[id].step != Step::Leaf(Source::Constant))
                else {
                    continue;
                };
                let share = match step {
                    Step::Add(..) => adjoint.clone(),
                    Step::Neg(_) => -&*adjoint,
                    _ => {
                        let slope = self.slope(Id(index), which);
                        match Value::Finite(adjoint.clone()).times(&self[slope].value) {
                            Value::Finite(share) => share,
                            _ => continue,
                        }
                    }
                };
                let total = &mut earlier[operand.0];
                *total = Some(match total {
                    Some(total) => &*total + &share,
                    None => share,
                });
            }
        }
        self.node = node;
        adjoints
    }

    /// A lower and an upper bound on `S = Σ |x·∂f/∂x|`, where `f` is the entry.
    pub fn sensitivity(&mut self, id: Id, rule: Rule) -> (Wide, Wide) {
        let (mut least, mut most) = (Wide::ZERO, Wide::ZERO);
        for (adjoint, entry) in self.adjoints(id).iter().zip(&self.entries) {
            let (Some(adjoint), Step::Leaf(source)) = (adjoint, entry.step) else { continue };
            let size = entry.value.size();
            let is_exact = source == Source::Datum && rule == Rule::Accurate && size == Wide::ONE;
            if source != Source::Constant && !is_exact {
                least = least + adjoint.least() * size;
                most = most + adjoint.most() * size;
            }
        }
        (least, most)
    }

    /// The node that first leaves the float type's range on the way to an entry, or else the one
    /// that magnifies its operands' rounding the most.
    pub fn culprit(&mut self, id: Id) -> Option<NodeId> {
        let adjoints = self.adjoints(id);
        let (precision, result) = (self.precision, self[id].value.size());
        let matters = |influence: Wide| influence > result * (32.0 * precision.unit());
        let mut worst = (result * 4.0, None);
        for (adjoint, entry) in adjoints.iter().zip(&self.entries) {
            let Some(adjoint) = adjoint.as_ref().map(|adjoint| adjoint.middle().abs()) else {
                continue;
            };
            let size = entry.value.size();
            let underflows = size < Wide::new(precision.min_positive())
                && size < result
                && matters(adjoint * size);
            if underflows || size > Wide::new(precision.largest()) {
                return Some(entry.node);
            }
            let rounded =
                entry.step.operands().into_iter().enumerate().filter_map(|(which, operand)| {
                    let operand = operand
                        .map(|operand| &self[operand])
                        .filter(|operand| !operand.noise.is_zero())?;
                    Some(self.steepness(entry.step, which, &entry.value) * operand.value.size())
                });
            let gain = adjoint * (rounded.fold(Wide::ZERO, Wide::max) - size);
            if gain > worst.0 {
                worst = (gain, Some(entry.node));
            }
        }
        worst.1
    }
}
