//! One evaluation, recorded step by step with the rounding errors that float code would make.

use loss_formula::NodeId;

use super::ball::Ball;
use super::primitive::Primitive;
use super::unary::Unary;
use super::value::{Gap, Value};
use super::wide::Wide;
use crate::Precision;

/// A position on a [`Tape`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Id(pub usize);

/// Where a number comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Source {
    Constant,
    Parameter,
    Datum,
    Coordinate(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Step {
    Leaf(Source),
    Neg(Id),
    Add(Id, Id),
    Mul(Id, Id),
    Div(Id, Id),
    Pow(Id, Id),
    Apply(Unary, Id),
    /// A product that is 0 whatever the cofactor is: the first factor is 0 for all predictions nearby.
    Cancel(Id, Id),
    /// The operand, with derivative 0.
    Detach(Id),
    /// 0, with the operand as its derivative and no second derivative: the tip of a norm.
    Tip(Id),
    /// The operand, with an indeterminate derivative.
    Opaque(Id),
}

impl Step {
    pub fn operands(self) -> [Option<Id>; 2] {
        match self {
            Self::Leaf(_) => [None, None],
            Self::Neg(a) | Self::Apply(_, a) | Self::Detach(a) | Self::Tip(a) | Self::Opaque(a) => {
                [Some(a), None]
            }
            Self::Add(a, b)
            | Self::Mul(a, b)
            | Self::Div(a, b)
            | Self::Pow(a, b)
            | Self::Cancel(a, b) => [Some(a), Some(b)],
        }
    }
}

/// The coordinates of the prediction that a number depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reach {
    None,
    One(usize),
    Many,
}

impl Reach {
    pub fn with(self, other: Self) -> Self {
        match (self, other) {
            (Self::None, reach) | (reach, Self::None) => reach,
            (Self::One(a), Self::One(b)) if a == b => self,
            _ => Self::Many,
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub step: Step,
    pub value: Value,
    /// `E`: the running error bound, in roundoffs.
    pub running: Wide,
    /// How far float code can be from `value`. Unlike `running` it is 0 where every step is exact.
    pub noise: Wide,
    /// The size of the terms that cancel exactly in this derivative, as those of `z - z[label]` do at
    /// the label. Reverse accumulation rounds them before they meet, so they count towards `E`.
    pub cancelled: Wide,
    pub reach: Reach,
    /// The part of the formula that this step serves.
    pub node: NodeId,
    /// A hash of the computation, equal for the same steps on equal numbers.
    fingerprint: u64,
    /// The derivatives by the operands, once they are on the tape.
    pub slopes: [Option<Id>; 2],
}

#[derive(Debug)]
pub(super) struct Tape {
    pub entries: Vec<Entry>,
    pub bits: usize,
    pub precision: Precision,
    /// The node that new entries serve.
    pub node: NodeId,
    /// Whether a number was too small for the exponent range, which no precision mends.
    pub underflowed: bool,
    /// Whether a prediction is a row.
    pub has_rows: bool,
}

/// The error of one step of float code, in roundoffs, with a factor of 2 to spare.
const ARITHMETIC_NOISE: f64 = 2.0;
const FUNCTION_NOISE: f64 = 16.0;

fn mix(a: u64, b: u64) -> u64 {
    let mixed = (a ^ b.rotate_left(29))
        .wrapping_add(0x632B_E59B_D9B4_E019)
        .wrapping_mul(0x9E37_79B9_7F4A_7C15);
    mixed ^ (mixed >> 31)
}

impl std::ops::Index<Id> for Tape {
    type Output = Entry;

    #[inline(always)]
    fn index(&self, id: Id) -> &Entry {
        &self.entries[id.0]
    }
}

impl Tape {
    pub const ZERO: Id = Id(0);
    pub const ONE: Id = Id(1);

    pub fn new(bits: usize, precision: Precision) -> Self {
        let mut tape = Self {
            entries: Vec::with_capacity(64),
            bits,
            precision,
            node: NodeId(0),
            underflowed: false,
            has_rows: false,
        };
        tape.constant(0.0);
        tape.constant(1.0);
        tape
    }

    pub fn constant(&mut self, x: f64) -> Id {
        self.leaf(Source::Constant, Value::exact(x, self.bits))
    }

    pub fn missing(&mut self, gap: Gap) -> Id {
        self.leaf(Source::Constant, Value::Missing(gap))
    }

    pub fn leaf(&mut self, source: Source, value: Value) -> Id {
        let running = if self.holds(&value) { Wide::ZERO } else { value.size() };
        let reach = if let Source::Coordinate(i) = source { Reach::One(i) } else { Reach::None };
        let noise =
            if running.is_zero() { running } else { self.rounding(running, ARITHMETIC_NOISE) };
        let fingerprint = self.entries.len() as u64;
        self.record(Entry {
            step: Step::Leaf(source),
            cancelled: Wide::ZERO,
            value,
            running,
            noise,
            reach,
            node: self.node,
            fingerprint,
            slopes: [None; 2],
        })
    }

    /// Whether the float type holds this value exactly.
    fn holds(&self, value: &Value) -> bool {
        let Value::Finite(ball) = value else { return true };
        matches!(ball.as_exact(), Some(x) if self.precision.round(x) == x)
    }

    /// The error of rounding a number of this size by so many roundoffs, underflow included.
    pub fn rounding(&self, size: Wide, roundoffs: f64) -> Wide {
        let unit = roundoffs * self.precision.unit();
        if size.is_zero() {
            size
        } else {
            size.max(Wide::new(self.precision.min_positive())) * unit
        }
    }

    fn record(&mut self, mut entry: Entry) -> Id {
        if let Value::Finite(ball) = &entry.value {
            if let Some(x) = ball.as_exact() {
                entry.fingerprint = mix(0, (x + 0.0).to_bits());
            }
            self.underflowed |= (ball.radius() * ball.radius() * ball.radius()).is_extreme();
        }
        self.entries.push(entry);
        Id(self.entries.len() - 1)
    }

    pub fn push(&mut self, step: Step) -> Id {
        let [first, second] = step.operands();
        let (a, b) = (&self[first.unwrap_or(Self::ZERO)], &self[second.unwrap_or(Self::ZERO)]);
        let zero = || Value::exact(0.0, self.bits);
        let (value, kind) = match step {
            Step::Neg(_) => (a.value.negated(), 1),
            Step::Add(..) if self.are_opposite(a, b) => (zero(), 2),
            Step::Add(..) => (a.value.plus(&b.value), 2),
            Step::Mul(..) => (a.value.times(&b.value), 3),
            Step::Div(..) => (a.value.over(&b.value), 4),
            Step::Pow(..) => (a.value.power(&b.value, self.bits), 5),
            Step::Apply(function, _) => (function.apply(&a.value, self.bits), function.code()),
            Step::Leaf(_) | Step::Cancel(..) | Step::Tip(_) => (zero(), 0),
            Step::Detach(_) | Step::Opaque(_) => (a.value.clone(), 6),
        };
        let size = value.size();
        let (mut running, mut noise) = (Wide::ZERO, Wide::ZERO);
        if matches!(value, Value::Finite(_)) {
            for (which, operand) in [(0, a), (1, b)] {
                if !operand.running.is_zero() || !operand.noise.is_zero() {
                    let slope = self.steepness(step, which, &value);
                    running = running + slope * operand.running;
                    noise = noise + slope * operand.noise;
                }
            }
        }
        if value.is_zero() {
            running = running + self.second_order(step, a, b);
        }
        let roundoffs = match step {
            Step::Add(..) | Step::Mul(..) | Step::Div(..) => ARITHMETIC_NOISE,
            Step::Pow(..) | Step::Apply(..) => FUNCTION_NOISE,
            _ => 0.0,
        };
        if roundoffs > 0.0 {
            running = running + size;
            // A power may be computed through a logarithm, which is not exact where the power is.
            let is_general_power =
                matches!(step, Step::Pow(..)) && b.step != Step::Leaf(Source::Constant);
            if !noise.is_zero() || is_general_power || !self.holds(&value) {
                noise = noise + self.rounding(size, roundoffs);
            }
        }
        let reach = match step {
            Step::Detach(_) => Reach::None,
            Step::Cancel(..) => b.reach,
            Step::Opaque(_) => Reach::Many,
            _ => a.reach.with(b.reach),
        };
        let cancelled = match step {
            _ if a.cancelled.is_zero() && b.cancelled.is_zero() => Wide::ZERO,
            Step::Mul(..) => {
                a.cancelled * (b.value.size() + b.cancelled) + a.value.size() * b.cancelled
            }
            _ => {
                self.steepness(step, 0, &value) * a.cancelled
                    + self.steepness(step, 1, &value) * b.cancelled
            }
        };
        let is_copy = matches!(step, Step::Detach(_) | Step::Opaque(_));
        let fingerprint =
            if is_copy { a.fingerprint } else { mix(mix(kind, a.fingerprint), b.fingerprint) };
        self.record(Entry {
            step,
            cancelled,
            value,
            running,
            noise,
            reach,
            node: self.node,
            fingerprint,
            slopes: [None; 2],
        })
    }

    /// The running error of a product or a power of operands that are 0 but may not be computed as
    /// 0. Its first-order terms all vanish, which would leave no tolerance at all.
    fn second_order(&self, step: Step, a: &Entry, b: &Entry) -> Wide {
        let unit = Wide::new(self.precision.unit());
        match step {
            Step::Mul(..) if a.value.is_zero() && b.value.is_zero() => a.running * b.running * unit,
            Step::Pow(..)
                if a.value.is_zero() && !a.running.is_zero() && b.value.size() > Wide::ONE =>
            {
                (b.value.size() * (a.running * unit).ln()).exp() / unit
            }
            _ => Wide::ZERO,
        }
    }

    /// Whether `b` negates the very computation that `a` is, as in `ln(p) - ln(y)` where p = y.
    fn are_opposite(&self, a: &Entry, b: &Entry) -> bool {
        let Step::Neg(negated) = b.step else { return false };
        let negated = &self[negated];
        negated.fingerprint == a.fingerprint
            && a.value
                .ball()
                .is_some_and(|a| negated.value.ball().map(Ball::middle) == Some(a.middle()))
    }

    /// The size of a step's derivative by its first or second operand.
    pub fn steepness(&self, step: Step, which: usize, value: &Value) -> Wide {
        let size = |id: Id| self[id].value.size();
        let per = |top: Wide, bottom: Id| {
            if size(bottom).is_zero() { Wide::ZERO } else { top / size(bottom) }
        };
        match (step, which) {
            (Step::Leaf(_) | Step::Tip(_), _) => Wide::ZERO,
            (Step::Neg(_) | Step::Add(..) | Step::Detach(_) | Step::Opaque(_), _) => Wide::ONE,
            (Step::Mul(_, b) | Step::Cancel(_, b), 0) => size(b),
            (Step::Mul(a, _) | Step::Cancel(a, _), _) => size(a),
            (Step::Div(_, b), 0) => per(Wide::ONE, b),
            (Step::Div(_, b), _) => per(value.size(), b),
            (Step::Pow(a, b), _) if size(a).is_zero() => {
                Wide::new(f64::from(which == 0 && size(b) == Wide::ONE))
            }
            (Step::Pow(a, b), 0) => per(value.size() * size(b), a),
            (Step::Pow(a, _), _) => value.size() * size(a).ln().abs(),
            (Step::Apply(function, a), _) => match (self[a].value.ball(), value.ball()) {
                (Some(_), Some(value))
                    if value.is_zero() && function == Unary::Basic(Primitive::Sqrt) =>
                {
                    Wide::ZERO
                }
                (Some(x), Some(value)) => function.steepness(x.middle(), value.middle()),
                _ => Wide::ZERO,
            },
        }
    }

    /// Whether a step overflows, or an operand that must not be 0 is lost to rounding.
    pub fn has_breakdown(&self) -> bool {
        let is_lost = |id: Id, edge: f64| {
            let Entry { value, noise, .. } = &self[id];
            !noise.is_zero() && value.ball().is_some_and(|ball| (ball - edge).least() <= *noise)
        };
        self.entries.iter().any(|entry| {
            entry.value.size() > Wide::new(self.precision.largest())
                || match entry.step {
                    Step::Div(_, operand) | Step::Pow(operand, _) => is_lost(operand, 0.0),
                    Step::Apply(function, a) => {
                        function.edge().is_some_and(|edge| is_lost(a, edge))
                    }
                    _ => false,
                }
        })
    }

    pub fn neg(&mut self, a: Id) -> Id {
        self.push(Step::Neg(a))
    }

    pub fn add(&mut self, a: Id, b: Id) -> Id {
        self.push(Step::Add(a, b))
    }

    pub fn sub(&mut self, a: Id, b: Id) -> Id {
        let negated = self.neg(b);
        self.add(a, negated)
    }

    pub fn mul(&mut self, a: Id, b: Id) -> Id {
        self.push(Step::Mul(a, b))
    }

    pub fn div(&mut self, a: Id, b: Id) -> Id {
        self.push(Step::Div(a, b))
    }

    pub fn apply(&mut self, function: Primitive, a: Id) -> Id {
        self.push(Step::Apply(Unary::Basic(function), a))
    }

    /// The sum of the terms, from the left.
    pub fn sum(&mut self, terms: &[Id]) -> Id {
        terms.iter().copied().reduce(|sum, term| self.add(sum, term)).unwrap_or(Self::ZERO)
    }
}
