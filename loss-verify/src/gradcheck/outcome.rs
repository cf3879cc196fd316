//! What a gradient check found.

use crate::Verdict;
use crate::report::{Figure, Plain};
use std::fmt;

/// Why a check came out as it did.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Reason {
    /// The derivative matches the function's slope.
    Agrees,
    /// The point is at the edge of the domain, and the derivative matches the slope inside.
    AgreesInside,
    /// The point is at a kink, and the derivative is between the slopes to the left and right.
    WithinKink([f64; 2]),
    /// The derivative is not the function's slope.
    Differs,
    /// The point is at a kink, and the derivative is not between the slopes to the left and right.
    OutsideKink([f64; 2]),
    /// The function jumps by this much at the point, so it has no derivative there.
    Jump(f64),
    /// The derivative is NaN, or is infinite where the slope is not.
    GradientNotFinite,
    /// The gradient does not have one component for each input.
    WrongLength {
        /// The length of the input.
        input: usize,
        /// The length of the gradient.
        gradient: usize,
    },
    /// The function or the gradient panics at the point, with this message.
    Panic(String),
    /// The estimate is too uncertain to confirm or refute the derivative.
    Unresolved,
    /// Short and long steps give different slopes, and either may be the one that is meant.
    DependsOnStep,
    /// The gradient is wrong along a direction, yet no component that was tried is wrong alone.
    NotLocated,
    /// The function is not finite on either side of the point.
    NoNeighbours,
    /// The function has this value at the point.
    ValueNotFinite(f64),
    /// The point has this coordinate.
    InputNotFinite(f64),
    /// The point has no coordinates.
    EmptyInput,
    /// This setting is out of range.
    BadSetting(&'static str),
}

impl Reason {
    pub(super) fn is_kink(&self) -> bool {
        matches!(self, Self::WithinKink(_) | Self::OutsideKink(_))
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Agrees => f.write_str("the derivative matches the slope"),
            Self::AgreesInside => f.write_str("the derivative matches the slope inside the domain's edge"),
            Self::WithinKink([left, right]) | Self::OutsideKink([left, right]) => write!(
                f,
                "the derivative is {} the slopes {} and {} of a kink",
                if matches!(self, Self::WithinKink(_)) { "between" } else { "not between" },
                Figure::rounded(*left, 7),
                Figure::rounded(*right, 7)
            ),
            Self::Differs => f.write_str("the derivative is not the function's slope"),
            Self::Jump(size) => write!(f, "the function jumps by {}, so it has no derivative", Figure::rounded(*size, 4)),
            Self::GradientNotFinite => f.write_str("the derivative is not finite"),
            Self::WrongLength { input, gradient } => {
                write!(f, "the gradient has length {gradient}, but the input has length {input}")
            }
            Self::Panic(message) => write!(f, "the code panics: {}", Plain(message)),
            Self::Unresolved => f.write_str("the function is too noisy, too steep or too large for its slope to show"),
            Self::DependsOnStep => {
                f.write_str("the function has stairs or ripples, so its slope depends on the step")
            }
            Self::NotLocated => f.write_str(
                "the gradient disagrees along a random direction, but in none of the components tried; \
                 `Gradcheck::every_component` tries them all",
            ),
            Self::NoNeighbours => f.write_str("the function is not finite on either side of the point"),
            Self::ValueNotFinite(value) => write!(f, "the function is {value} at the point, so it has no slope"),
            Self::InputNotFinite(input) => write!(f, "the input is {input}, so no step can be taken from it"),
            Self::EmptyInput => f.write_str("the input is empty, so there is nothing to check"),
            Self::BadSetting(rule) => f.write_str(rule),
        }
    }
}

/// One derivative beside the slope that finite differences give.
#[derive(Clone, Debug, PartialEq)]
pub struct Comparison {
    /// Whether the derivative is right.
    pub verdict: Verdict,
    /// The derivative that was handed in.
    pub claimed: f64,
    /// The function's slope, or NaN if none could be had.
    pub estimate: f64,
    /// How far the estimate may be from the true slope. A plain central difference gives 0.
    pub error: f64,
    /// Why the verdict is what it is.
    pub reason: Reason,
    /// What the disagreement is a share of.
    pub(super) scale: f64,
}

impl Comparison {
    pub(super) fn without_estimate(verdict: Verdict, claimed: f64, reason: Reason) -> Self {
        Self { verdict, claimed, estimate: f64::NAN, error: f64::NAN, reason, scale: claimed.abs() }
    }

    /// The most that the derivative can be off by.
    pub(super) fn bound(&self) -> f64 {
        let bound = (self.claimed - self.estimate).abs() + self.error;
        if bound.is_nan() { f64::INFINITY } else { bound }
    }

    pub(super) fn relative_bound(&self) -> f64 {
        match self.bound() {
            bound if bound == 0.0 || bound.is_infinite() => bound,
            bound => bound / self.scale.max(self.estimate.abs()),
        }
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (claimed {}", self.reason, Figure::rounded(self.claimed, 10))?;
        if !self.estimate.is_nan() {
            write!(f, ", measured {}", Figure::rounded(self.estimate, 10))?;
        }
        if self.error > 0.0 {
            write!(f, " ± {}", Figure::rounded(self.error, 2))?;
        }
        let ratio = self.claimed / self.estimate;
        if self.reason == Reason::Differs && ratio.is_normal() {
            write!(f, ", ratio {}", Figure::rounded(ratio, 7))?;
        }
        f.write_str(")")
    }
}

/// The outcome of a gradient check: a pass, a failure, or neither.
#[derive(Clone, Debug, PartialEq)]
pub struct Check {
    pub(super) verdict: Verdict,
    pub(super) reason: Reason,
    pub(super) worst: Option<(usize, Comparison)>,
    pub(super) agreement: f64,
    pub(super) evaluations: usize,
}

impl Check {
    /// A check that ended before any component was compared.
    pub(super) fn refused(verdict: Verdict, reason: Reason) -> Self {
        Self { verdict, reason, worst: None, agreement: f64::INFINITY, evaluations: 0 }
    }

    /// A check that has seen nothing yet.
    pub(super) fn open() -> Self {
        Self { agreement: 0.0, ..Self::refused(Verdict::Pass, Reason::Agrees) }
    }

    pub(super) fn record(&mut self, component: usize, comparison: Comparison) {
        self.agreement = self.agreement.max(comparison.relative_bound());
        let rank = |comparison: &Comparison| (comparison.verdict, comparison.bound());
        if self.worst.as_ref().is_none_or(|(_, worst)| rank(&comparison) > rank(worst)) {
            (self.verdict, self.reason) = (comparison.verdict, comparison.reason.clone());
            self.worst = Some((component, comparison));
        }
    }

    /// Whether the gradient is confirmed.
    pub fn passed(&self) -> bool {
        self.verdict == Verdict::Pass
    }

    /// Whether the gradient is refuted. If it is neither, the check is inconclusive.
    pub fn failed(&self) -> bool {
        self.verdict == Verdict::Fail
    }

    /// Pass, fail or inconclusive.
    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    /// Why the verdict is what it is.
    pub fn reason(&self) -> &Reason {
        &self.reason
    }

    /// The index and the figures of the component with the worst verdict and the largest error.
    pub fn worst(&self) -> Option<(usize, &Comparison)> {
        self.worst.as_ref().map(|(component, comparison)| (*component, comparison))
    }

    /// After a pass, how closely the gradient is confirmed: the largest disagreement with its error
    /// bar, as a share of the largest component, or of the slopes nearby if the gradient is 0.
    pub fn confirmed_to(&self) -> Option<f64> {
        self.passed().then_some(self.agreement)
    }

    /// How many times the function was called.
    pub fn evaluations(&self) -> usize {
        self.evaluations
    }
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: ", self.verdict)?;
        if let Some(agreement) = self.confirmed_to() {
            write!(f, "the gradient is confirmed to {agreement:.1e}; at worst, ")?;
        }
        match self.worst() {
            Some((component, comparison)) => write!(f, "in component {component} {comparison}"),
            None => self.reason.fmt(f),
        }
    }
}
