//! First guesses at points and parameters, inside the plain bounds that `require` gives.

use super::Sampler;
use super::precision::{Precision, shorten};
use crate::evaluate::{Direction, Scope};
use crate::{Comparison, InputKind, Op};

/// What kind of point to draw.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Style {
    /// Predictions of 1 and data of 0, for a counterexample that is easy to check by hand.
    Plain,
    /// Moderate numbers with no coincidence among them, off the edges of the domain.
    Generic,
    /// Moderate numbers, with zeros, edges and the formula's own constants among them.
    Ordinary,
    /// Predictions equal to the data.
    Tied,
    /// Huge and tiny numbers, and those at which `exp` saturates.
    Extreme,
}

/// The range that comparisons with fixed numbers leave a variable.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    /// The lower and the upper end.
    pub ends: [f64; 2],
    /// Whether each end is allowed itself.
    pub closed: [bool; 2],
}

impl Limits {
    pub const NONE: Self = Self { ends: [f64::NEG_INFINITY, f64::INFINITY], closed: [false; 2] };

    fn contains(&self, x: f64) -> bool {
        (self.ends[0] < x && x < self.ends[1])
            || (0..2).any(|i| self.closed[i] && x == self.ends[i])
    }

    fn tighten(&mut self, side: usize, end: f64, closed: bool) {
        let is_tighter = if side == 0 { end > self.ends[0] } else { end < self.ends[1] };
        if is_tighter || (end == self.ends[side] && !closed) {
            (self.ends[side], self.closed[side]) = (end, closed);
        }
    }
}

impl Sampler<'_> {
    /// Fixes the parameters of the points to come, and with them the limits of each variable.
    pub(crate) fn set_parameters(&mut self, parameters: &[f64]) {
        let formula = self.evaluator.formula;
        self.parameters = parameters.to_vec();
        let mut x = parameters.to_vec();
        x.resize(self.evaluator.width(), 0.0);
        self.evaluator.run(Scope::Domain, &x, Direction::None);
        self.limits = vec![Limits::NONE; formula.inputs.len() + parameters.len()];
        for &condition in &self.conjuncts {
            let Op::Compare(comparison, a, b) = formula.node(condition).op else { continue };
            let (side, closed) = match comparison {
                Comparison::Greater => (0, false),
                Comparison::GreaterOrEqual => (0, true),
                Comparison::Less => (1, false),
                Comparison::LessOrEqual => (1, true),
                Comparison::Equal | Comparison::NotEqual => continue,
            };
            for (bounded, bound, side) in [(a, b, side), (b, a, 1 - side)] {
                let variable = match formula.node(bounded).op {
                    Op::Input(input) if formula.is_fixed(bound) => input,
                    Op::Parameter(parameter) if self.reads[bound.0] == 0 => {
                        formula.inputs.len() + parameter
                    }
                    _ => continue,
                };
                self.limits[variable].tighten(
                    side,
                    self.evaluator.state.get(bound, 0).value,
                    closed,
                );
            }
        }
    }

    /// A valid point, unless the domain eludes the search.
    pub(crate) fn draw(&mut self, mut style: Style) -> Option<Vec<f64>> {
        for attempt in 0..24 {
            let mut x = self.guess(style);
            if self.repair(&mut x, self.input_mask(), style) {
                return Some(x);
            }
            if self.is_spent() {
                break;
            }
            if attempt >= 3 {
                style = if attempt % 4 == 0 { Style::Extreme } else { Style::Ordinary };
            }
        }
        None
    }

    fn guess(&mut self, style: Style) -> Vec<f64> {
        let formula = self.evaluator.formula;
        let mut x = self.parameters.clone();
        x.resize(self.evaluator.width(), 0.0);
        let predictions = formula.prediction_inputs().len();
        let numbers: Vec<usize> = (predictions..formula.inputs.len())
            .filter(|&input| matches!(formula.inputs[input].kind, InputKind::Real | InputKind::Row))
            .collect();
        let offset = if self.rng.bool() { 0 } else { self.rng.usize(..=numbers.len()) };
        let is_near = style == Style::Tied || (style != Style::Plain && self.rng.u8(..4) == 0);
        // Data come first, so that predictions can be drawn beside them.
        for input in (0..formula.inputs.len()).rev() {
            let range = self.evaluator.coordinates(input);
            let hot = (style != Style::Generic && range.len() > 1 && self.rng.u8(..5) == 0)
                .then(|| self.rng.usize(range.clone()));
            let partner = (input < predictions && is_near && !numbers.is_empty())
                .then(|| self.evaluator.coordinates(numbers[(input + offset) % numbers.len()]));
            for (element, coordinate) in range.enumerate() {
                x[coordinate] = match formula.inputs[input].kind {
                    InputKind::Bool => f64::from(self.rng.u8(..2)),
                    InputKind::Index => self.rng.usize(..self.evaluator.row_len) as f64,
                    InputKind::Real | InputKind::Row => {
                        let number = match (&partner, hot, style) {
                            (Some(data), _, Style::Tied) => x[data.start + element % data.len()],
                            (Some(data), ..) => {
                                x[data.start + element % data.len()] + self.generic()
                            }
                            (_, Some(hot), _) => f64::from(u8::from(hot == coordinate)),
                            (_, _, Style::Plain) if input < predictions => {
                                (1 + input + element) as f64
                            }
                            (_, _, Style::Plain | Style::Tied) if input < predictions => 0.0,
                            _ => self.number(style),
                        };
                        self.confine(number, self.limits[input], style)
                    }
                };
            }
        }
        x
    }

    fn number(&mut self, style: Style) -> f64 {
        match (style, self.rng.u8(..12)) {
            (Style::Plain, _) | (Style::Ordinary | Style::Tied, 0) => 0.0,
            (Style::Generic, _) => self.generic(),
            (Style::Extreme, 0..8) => self.extreme(),
            (Style::Extreme, 8) => 0.0,
            (_, 1) => self.either_sign(1.0),
            (_, 2) => self.hint(),
            (_, 3) => self.hint() * (0.5 + self.rng.f64()),
            (_, 4) => 8.0 * self.generic(),
            (_, 5..8) => self.generic() * (1.0 + self.rng.f64() / 64.0),
            _ => self.generic(),
        }
    }

    /// A short number of either sign, from 1/8 to 8 in size.
    pub(crate) fn generic(&mut self) -> f64 {
        let size = libm::scalbn(f64::from(self.rng.u16(128..256) | 1), self.rng.i32(-10..=-5));
        self.either_sign(size)
    }

    /// A number from the formula, its cases or its parameters, of either sign.
    pub(crate) fn hint(&mut self) -> f64 {
        let choice = self.rng.usize(..self.hints.len() + self.parameters.len());
        let hint = *self.hints.iter().chain(&self.parameters).nth(choice).unwrap_or(&1.0);
        self.either_sign(if hint.is_finite() { hint } else { 1.0 })
    }

    fn extreme(&mut self) -> f64 {
        // `sigmoid` saturates near 20 in f32 and 41 in f64, and `exp` overflows by 95 and 760.
        const SIZES: [f64; 10] = [20.0, 41.0, 95.0, 760.0, 1e4, 1e6, 1e9, 1e-4, 1e-9, 1e-20];
        let range = if self.precision == Precision::Single { 120 } else { 1000 };
        let size = match self.rng.u8(..6) {
            0 => libm::scalbn(1.0 + self.rng.f64(), self.rng.i32(-range..range)),
            1 => libm::scalbn(1.0 + self.rng.f64(), self.rng.i32(-30..30)),
            _ => SIZES[self.rng.usize(..SIZES.len())],
        };
        self.either_sign(size)
    }

    fn either_sign(&mut self, size: f64) -> f64 {
        if self.rng.bool() { size } else { -size }
    }

    /// Brings a number inside its limits, and rounds it to the float type.
    pub(crate) fn confine(&mut self, number: f64, limits: Limits, style: Style) -> f64 {
        let side = self.rng.usize(..2);
        let ([low, high], number) = (limits.ends, self.precision.round(number));
        let inside = if style == Style::Ordinary && limits.closed[side] && self.rng.u8(..4) == 0 {
            limits.ends[side]
        } else if limits.contains(number) {
            number
        } else if low.is_finite() && high.is_finite() {
            let share = match style {
                Style::Plain => 0.5,
                Style::Extreme => (0.5 * number.abs().min(1.0 / number.abs())).max(1e-300),
                _ => f64::from(self.rng.u16(..256) | 1) / 256.0,
            };
            let step = (high - low) * share;
            if side == 0 { low + step } else { high - step }
        } else {
            let (end, inward) = if low.is_finite() { (low, 1.0) } else { (high, -1.0) };
            let distance = if number == 0.0 { 1.0 } else { number.abs() };
            let unit = if style == Style::Extreme { 1.0 } else { shorten(end.abs() / 1024.0, 1) };
            end + inward * distance * unit.max(1.0)
        };
        self.precision.round(inside)
    }
}
