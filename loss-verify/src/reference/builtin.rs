//! What each built-in function of the language means.

use std::cmp::Ordering;

use loss_formula::{Formula, Function, NodeId, Op};

use super::primitive::Primitive;
use super::tape::{Id, Reach, Step, Tape};
use super::trace::{Need, Number, Trace, Tracer};
use super::unary::Unary;
use super::value::{Gap, Value};

impl Tracer<'_> {
    pub fn call(&mut self, function: Function, arguments: &[NodeId]) -> Result<Number, Need> {
        use Primitive::*;
        let x = arguments[0];
        let id = |tracer: &Self, argument: usize| {
            tracer.number(arguments[argument]).map(|number| number.id)
        };
        let ids = |tracer: &Self| {
            tracer.row(x).map(|row| row.iter().map(|number| number.id).collect::<Vec<_>>())
        };
        let unary = match function {
            Function::Sqrt if is_sum_of_squares(self.sample.formula, x) => {
                return Ok(self.norm(id(self, 0)?).into());
            }
            Function::Sqrt => Unary::Basic(Sqrt),
            Function::Exp => Unary::Basic(Exp),
            Function::ExpM1 => Unary::Basic(ExpM1),
            Function::Ln => Unary::Basic(Ln),
            Function::Ln1p => Unary::Basic(Ln1p),
            Function::Sin => Unary::Basic(Sin),
            Function::Cos => Unary::Basic(Cos),
            Function::Atan => Unary::Basic(Atan),
            Function::Erf => Unary::Basic(Erf),
            Function::Erfc => Unary::Basic(Erfc),
            Function::LnGamma => Unary::Basic(LnGamma),
            Function::Sinh => Unary::Sinh,
            Function::Cosh => Unary::Cosh,
            Function::Tanh => Unary::Tanh,
            Function::Sigmoid => Unary::Sigmoid,
            Function::Softplus => Unary::Softplus,
            Function::NormalCdf => Unary::NormalCdf,
            Function::Abs => return Ok(self.abs(id(self, 0)?).into()),
            Function::Signum => return Ok(self.signum(id(self, 0)?).into()),
            Function::Min => {
                return Ok(self.extreme(Ordering::Less, id(self, 0)?, id(self, 1)?, 0).into());
            }
            Function::Max => {
                return Ok(self.extreme(Ordering::Greater, id(self, 0)?, id(self, 1)?, 0).into());
            }
            Function::Clamp => {
                let (x, low, high) = (id(self, 0)?, id(self, 1)?, id(self, 2)?);
                let raised = self.extreme(Ordering::Greater, x, low, 0);
                return Ok(self.extreme(Ordering::Less, raised, high, 1).into());
            }
            Function::Powi | Function::Powf => {
                return Ok(self.power(id(self, 0)?, id(self, 1)?).into());
            }
            Function::Hypot => return Ok(self.hypot(&[id(self, 0)?, id(self, 1)?]).into()),
            Function::Norm => return Ok(self.hypot(&ids(self)?).into()),
            Function::Detach => return self.detached(x),
            Function::Len => return Ok(self.trace.tape.constant(self.length as f64).into()),
            Function::Sum | Function::Mean => {
                let (terms, tape) = (ids(self)?, &mut self.trace.tape);
                let sum = tape.sum(&terms);
                if function == Function::Sum {
                    return Ok(sum.into());
                }
                let count = tape.constant(terms.len() as f64);
                return Ok(tape.div(sum, count).into());
            }
            Function::Dot => {
                let pairs = self.row(x)?.into_iter().zip(self.row(arguments[1])?);
                let terms: Vec<Id> = pairs.map(|(a, b)| self.product(a, b).id).collect();
                return Ok(self.trace.tape.sum(&terms).into());
            }
            Function::RowMax => return Ok(self.row_max(&ids(self)?).into()),
            Function::LogSumExp | Function::Softmax | Function::LogSoftmax => {
                return Ok(self.normalise(function, &ids(self)?));
            }
        };
        let x = self.number(x)?;
        if let Some(edge) = unary.edge() {
            self.watch_edge(x.id, edge);
        }
        let id = self.trace.tape.push(Step::Apply(unary, x.id));
        Ok(Number { id, cancels: x.is_masked && function == Function::Exp, is_masked: false })
    }

    /// The order of two numbers where a tie leaves the piece open.
    fn open_order(&mut self, a: Id, b: Id, which: usize) -> Result<Ordering, Gap> {
        let ties = self.trace.boundaries.ties.len();
        let order = self.order(a, b, which);
        let boundaries = &mut self.trace.boundaries;
        boundaries.is_arbitrary |= order == Ok(Ordering::Equal) && boundaries.ties.len() > ties;
        order
    }

    fn abs(&mut self, x: Id) -> Id {
        if matches!(self.trace.tape[x].value, Value::Infinite(_)) {
            let tape = &mut self.trace.tape;
            return match tape[x].value.sign() {
                Ok(Ordering::Less) => tape.neg(x),
                Ok(_) => x,
                Err(_) => tape.constant(f64::INFINITY),
            };
        }
        match self.open_order(x, Tape::ZERO, 0) {
            Ok(Ordering::Less) => self.trace.tape.neg(x),
            Ok(_) => x,
            Err(gap) => self.trace.tape.missing(gap),
        }
    }

    fn signum(&mut self, x: Id) -> Id {
        match self.order(x, Tape::ZERO, 0) {
            Ok(order) => self.trace.tape.constant(f64::from(order as i8)),
            Err(gap) => self.trace.tape.missing(gap),
        }
    }

    /// The one of two numbers that is `wanted` against the other.
    fn extreme(&mut self, wanted: Ordering, a: Id, b: Id, which: usize) -> Id {
        let order = self.open_order(a, b, which);
        let tape = &mut self.trace.tape;
        match order {
            // Equal infinities select no piece, and so no slope.
            Ok(Ordering::Equal) if tape[a].value.ball().is_none() => tape.push(Step::Opaque(a)),
            Ok(order) if order == wanted.reverse() => b,
            Ok(_) => a,
            Err(gap) => tape.missing(gap),
        }
    }

    fn row_max(&mut self, row: &[Id]) -> Id {
        // Starting from the largest, only its own ties count as boundaries.
        let top = self.largest(row);
        let others = row.iter().enumerate().filter(|(_, id)| **id != top);
        others.fold(top, |best, (which, id)| self.extreme(Ordering::Greater, best, *id, which))
    }

    /// An element that no other is certain to exceed.
    fn largest(&self, row: &[Id]) -> Id {
        let value = |id: Id| &self.trace.tape[id].value;
        let exceeds =
            |a: Id, b: Id| value(a).plus(&value(b).negated()).sign() == Ok(Ordering::Greater);
        row.iter().fold(row[0], |best, &id| if exceeds(id, best) { id } else { best })
    }

    fn power(&mut self, base: Id, exponent: Id) -> Id {
        let exact = self.trace.tape[exponent].value.ball().and_then(|ball| ball.as_exact());
        if !exact.is_some_and(|n| n >= 0.0 && n.fract() == 0.0) {
            self.watch_edge(base, 0.0);
        }
        let tape = &mut self.trace.tape;
        // Rounding can make an exponent whole, which lets a negative base through.
        self.trace.is_fragile |= tape[base].value.sign() == Ok(Ordering::Less)
            && tape[exponent].value.ball().is_some_and(|ball| {
                let fraction = ball - ball.middle().to_f64().clamp(-1e18, 1e18).round();
                !tape[exponent].noise.is_zero() && fraction.least() <= tape[exponent].noise
            });
        tape.push(Step::Pow(base, exponent))
    }

    fn hypot(&mut self, sides: &[Id]) -> Id {
        let tape = &mut self.trace.tape;
        let is_infinite = sides.iter().any(|side| matches!(tape[*side].value, Value::Infinite(_)));
        let squares: Vec<Id> = sides.iter().map(|side| tape.mul(*side, *side)).collect();
        let sum = tape.sum(&squares);
        if is_infinite && tape[sum].value.gap().is_some() {
            // `f64::hypot` gives ∞ here, but NaN may as well pass through.
            return tape.missing(Gap::Indeterminate);
        }
        self.norm(sum)
    }

    /// The root of a sum of squares, which has a kink at 0.
    fn norm(&mut self, squares: Id) -> Id {
        let Trace { tape, boundaries, tangents, .. } = &mut self.trace;
        let reach = tape[squares].reach;
        if !tape[squares].value.is_zero() || reach == Reach::None {
            self.watch_edge(squares, 0.0);
            return self.trace.tape.apply(Primitive::Sqrt, squares);
        }
        boundaries.ties.push(reach);
        boundaries.has_tip = true;
        let slope = tangents.as_mut().map_or(Tape::ZERO, |tangents| {
            let first = tangents.of(tape, squares);
            let (second, half) = (tangents.of(tape, first), tape.constant(0.5));
            let square = tape.mul(half, second);
            tape.apply(Primitive::Sqrt, square)
        });
        let slope = tape.push(Step::Detach(slope));
        let tip = tape.push(Step::Tip(slope));
        tape.entries[tip.0].reach = reach;
        tip
    }

    /// `logsumexp`, `softmax` or `log_softmax`. Taking a constant off every logit changes none of them.
    fn normalise(&mut self, function: Function, logits: &[Id]) -> Number {
        let top = self.largest(logits);
        let tape = &mut self.trace.tape;
        let shift = if tape[top].value.ball().is_some() {
            tape.push(Step::Detach(top))
        } else {
            Tape::ZERO
        };
        let shifted: Vec<Id> = logits.iter().map(|&logit| tape.sub(logit, shift)).collect();
        let weights: Vec<Id> =
            shifted.iter().map(|&logit| tape.apply(Primitive::Exp, logit)).collect();
        let total = tape.sum(&weights);
        let ln_total =
            if function == Function::Softmax { total } else { tape.apply(Primitive::Ln, total) };
        if function == Function::LogSumExp {
            return tape.add(shift, ln_total).into();
        }
        let row = shifted.iter().zip(&weights).map(|(&logit, &weight)| {
            let is_masked = matches!(tape[logit].value, Value::Infinite(-1)) && shift != Tape::ZERO;
            match function {
                Function::Softmax => {
                    Number { id: tape.div(weight, total), cancels: is_masked, is_masked: false }
                }
                _ if shift == Tape::ZERO => {
                    let gap = tape[total].value.gap().unwrap_or(Gap::Indeterminate);
                    tape.missing(gap.through_function()).into()
                }
                _ => Number { id: tape.sub(logit, ln_total), cancels: false, is_masked },
            }
        });
        let row = row.collect();
        self.fill(row)
    }
}

fn is_sum_of_squares(formula: &Formula, node: NodeId) -> bool {
    let mut terms = vec![node];
    // Shared terms could make the walk exponential; a norm that someone types is far smaller.
    for _ in 0..256 {
        let Some(term) = terms.pop() else { return true };
        match &formula.node(term).op {
            Op::Add(a, b) => terms.extend([a, b]),
            Op::Mul(a, b) if a == b => {}
            Op::Call(Function::Sum, row) => terms.push(row[0]),
            Op::Call(Function::Dot, rows) if rows[0] == rows[1] => {}
            Op::Call(Function::Powi, power) if formula.node(power[1]).op == Op::Number(2.0) => {}
            _ => return false,
        }
    }
    false
}
