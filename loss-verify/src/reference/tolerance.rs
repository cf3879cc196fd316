//! The acceptance rules, applied to one figure.

use super::answers::Reading;
use super::ball::Ball;
use super::digits::SHORT_BITS;
use super::value::{Gap, Value};
use super::verdict::{Figure, Rule};
use super::wide::Wide;
use crate::Precision;

/// How many roundoffs a result may be off by, for each unit of `|f| + S + E`.
const ROUNDOFFS: f64 = 32.0;

/// The relative radius below which a figure is fit to print.
const PRINTABLE: f64 = 1e-14;

/// By how many bits the precision falls short, if that can be told.
#[derive(Clone, Copy, Debug)]
pub(super) struct Shortfall(pub Option<usize>);

impl Shortfall {
    fn of(radius: Wide, wanted: Wide) -> Self {
        Self(Some(((radius / wanted).ln() * std::f64::consts::LOG2_E).clamp(0.0, 1e6) as usize))
    }
}

/// How an observed number lies against one figure.
#[derive(Clone, Copy, Debug)]
pub(super) enum Fit {
    Inside,
    Outside(Figure),
    /// The rule says nothing about this figure.
    Open,
}

/// A rule for one float type.
#[derive(Clone, Copy, Debug)]
pub(super) struct Tolerance {
    pub rule: Rule,
    pub precision: Precision,
}

impl Tolerance {
    /// Whether the rule applies to an input.
    pub fn covers_input(self, x: f64) -> bool {
        self.rule == Rule::Accurate || x.abs() <= 1e9 || x.is_infinite()
    }

    fn ceiling(self) -> Wide {
        Wide::new(match self.rule {
            Rule::Default => self.precision.largest().sqrt(),
            Rule::Accurate => self.precision.largest() / 1024.0,
        })
    }

    /// The tolerance for a figure whose `|f| + S` is `size`.
    fn around(self, size: Wide, running: Wide) -> Wide {
        let (unit, least) = (ROUNDOFFS * self.precision.unit(), self.precision.min_positive());
        match self.rule {
            Rule::Default => (size + running) * unit + Wide::new(least.sqrt()),
            Rule::Accurate => size * unit + Wide::new(1024.0 * least),
        }
    }

    /// The figure as a ball with its `E`, or `None` where the rule does not apply.
    fn covered(self, reading: &Reading) -> Result<Option<(Ball, Wide)>, Shortfall> {
        let entry = reading.entry();
        match entry.value {
            Value::Finite(ball) if ball.least() <= self.ceiling() => {
                Ok(Some((ball, entry.running + entry.cancelled)))
            }
            _ if reading.gap() == Some(Gap::Unresolved) => Err(Shortfall(None)),
            _ => Ok(None),
        }
    }

    /// Holds a number against a figure. `S` is computed only if the error is too large without it.
    pub fn fit(self, reading: &Reading, observed: f64) -> Result<Fit, Shortfall> {
        if let Value::Infinite(sign) = reading.entry().value {
            let value = f64::INFINITY.copysign(f64::from(sign));
            return Ok(if observed.is_finite() {
                Fit::Outside(Figure { value, tolerance: 0.0 })
            } else {
                Fit::Inside
            });
        }
        let Some((ball, running)) = self.covered(reading)? else { return Ok(Fit::Open) };
        if !observed.is_finite() {
            return Ok(self.figure(reading)?.map_or(Fit::Open, Fit::Outside));
        }
        let error = &ball - observed;
        if error.most() <= self.around(ball.least(), running) {
            return Ok(Fit::Inside);
        }
        let (least, most) = reading.sensitivity(self.rule);
        let (narrow, wide) =
            (self.around(ball.least() + least, running), self.around(ball.most() + most, running));
        let is_settled = (error.radius() + wide - narrow) * 1024.0 <= narrow;
        if error.most() <= narrow || (is_settled && error.middle().abs() <= narrow) {
            Ok(Fit::Inside)
        } else if is_settled || error.least() > wide {
            Ok(self.figure(reading)?.map_or(Fit::Open, Fit::Outside))
        } else {
            // If the number is right, its size is the figure's.
            let wanted = narrow.max(self.around(Wide::new(observed.abs()), running));
            Err(Shortfall::of(error.radius(), wanted))
        }
    }

    /// The figure with its tolerance, which includes the reference's own error.
    pub fn figure(self, reading: &Reading) -> Result<Option<Figure>, Shortfall> {
        let Some((ball, running)) = self.covered(reading)? else { return Ok(None) };
        let (sensitivity, most) = reading.sensitivity(self.rule);
        let tolerance = self.around(ball.least() + sensitivity, running);
        let doubt = ball.radius() + (most - sensitivity) * (ROUNDOFFS * self.precision.unit());
        // Measured without `E`, which would let a figure that has lost all its digits pass for exact.
        let negligible = self.around(ball.least() + sensitivity, Wide::ZERO) * 1e-3;
        let is_sharp = ball.radius() <= ball.least() * PRINTABLE && doubt * 4.0 <= tolerance;
        let is_residue = ball.bits() > SHORT_BITS && doubt <= negligible;
        if !is_sharp && !is_residue {
            return Err(Shortfall::of(doubt, negligible));
        }
        let value = if ball.sign().is_some() { ball.middle().to_f64() } else { 0.0 };
        Ok(Some(Figure { value, tolerance: (tolerance + ball.radius()).to_f64() }))
    }
}
