//! Someone's function and gradient at a point, moved along one component or along many.

use super::derivative::{Standard, compare};
use super::ladder::Stencil;
use super::{Check, Comparison, Reason, catch};
use crate::{Precision, Verdict};

/// The float types that a function can take.
pub(super) trait Scalar: Copy + Into<f64> {
    const PRECISION: Precision;
    fn nearest(x: f64) -> Self;
}

impl Scalar for f32 {
    const PRECISION: Precision = Precision::Single;

    fn nearest(x: f64) -> Self {
        x as f32
    }
}

impl Scalar for f64 {
    const PRECISION: Precision = Precision::Double;

    fn nearest(x: f64) -> Self {
        x
    }
}

/// How far each of some components moves in a step of 1.
pub(super) type Direction = [(usize, f64)];

pub(super) struct Probe<'a, F> {
    function: &'a mut dyn FnMut(&[F]) -> F,
    gradient: &'a mut dyn FnMut(&[F]) -> Vec<F>,
    pub point: Vec<F>,
    pub value: f64,
    pub claimed: Vec<f64>,
    pub evaluations: usize,
}

impl<'a, F: Scalar> Probe<'a, F> {
    /// Calls both at the point. The error is the whole outcome, if that already settles it.
    pub fn new(
        function: &'a mut dyn FnMut(&[F]) -> F,
        gradient: &'a mut dyn FnMut(&[F]) -> Vec<F>,
        at: &[F],
    ) -> Result<Self, Check> {
        if at.is_empty() {
            return Err(Check::refused(Verdict::Inconclusive, Reason::EmptyInput));
        }
        let mut probe = Self {
            function,
            gradient,
            point: at.to_vec(),
            value: 0.0,
            claimed: Vec::new(),
            evaluations: 0,
        };
        match probe.evaluate() {
            Ok(()) => Ok(probe),
            Err((verdict, reason)) => {
                Err(Check { evaluations: 1, ..Check::refused(verdict, reason) })
            }
        }
    }

    fn evaluate(&mut self) -> Result<(), (Verdict, Reason)> {
        self.evaluations += 1;
        let called = catch(|| ((self.function)(&self.point), (self.gradient)(&self.point)));
        let (value, claimed) = called.map_err(|message| (Verdict::Fail, Reason::Panic(message)))?;
        if claimed.len() != self.point.len() {
            return Err((
                Verdict::Fail,
                Reason::WrongLength { input: self.point.len(), gradient: claimed.len() },
            ));
        }
        self.value = value.into();
        self.claimed = claimed.into_iter().map(Into::into).collect();
        if self.value.is_finite() {
            Ok(())
        } else {
            Err((Verdict::Inconclusive, Reason::ValueNotFinite(self.value)))
        }
    }

    /// Runs `visit` with the point a step along a direction, if the code works there.
    pub fn beside<T>(
        &mut self,
        direction: &Direction,
        step: f64,
        visit: impl FnOnce(&mut Self) -> T,
    ) -> Option<T> {
        let home = (self.point.clone(), self.value, self.claimed.clone());
        self.shift(direction, step);
        let result = self.evaluate().ok().map(|()| visit(self));
        (self.point, self.value, self.claimed) = home;
        result
    }

    fn shift(&mut self, direction: &Direction, step: f64) {
        for &(component, speed) in direction {
            self.point[component] = F::nearest(self.point[component].into() + step * speed);
        }
    }

    /// A panic away from the point is taken as the edge of the domain, like a NaN.
    fn call(&mut self) -> f64 {
        self.evaluations += 1;
        catch(|| (self.function)(&self.point).into()).unwrap_or(f64::NAN)
    }

    /// The function with one component replaced.
    pub fn with(&mut self, component: usize, x: f64) -> f64 {
        let home = std::mem::replace(&mut self.point[component], F::nearest(x));
        let value = self.call();
        self.point[component] = home;
        value
    }

    /// The function on a line that meets the point at `t = 1`, where `t` rounds as the inputs do.
    fn along(&mut self, direction: &Direction, t: f64) -> f64 {
        let home = self.point.clone();
        self.shift(direction, t - 1.0);
        let value = self.call();
        self.point = home;
        value
    }

    pub fn compare_component(&mut self, component: usize, standard: Standard) -> Comparison {
        let (at, value, claimed) =
            (self.point[component].into(), self.value, self.claimed[component]);
        // A masked logit of -∞ has derivative 0 if the largest finite input does as well as it.
        if at.is_infinite()
            && claimed == 0.0
            && self.with(component, f64::from(f32::MAX).copysign(at)) == value
        {
            return Comparison {
                estimate: 0.0,
                error: 0.0,
                ..Comparison::without_estimate(Verdict::Pass, 0.0, Reason::Agrees)
            };
        }
        compare(&mut |x| self.with(component, x), at, value, claimed, standard).0
    }

    fn terms(&self, direction: &Direction) -> impl Iterator<Item = f64> {
        direction.iter().map(|&(component, speed)| self.claimed[component] * speed)
    }

    /// Holds the slope along a direction to the tolerance of one typical component, so that one
    /// wrong component does not vanish among many. The scale of the result is the largest one.
    pub fn compare_along(
        &mut self,
        direction: &Direction,
        standard: Standard,
    ) -> (Comparison, Option<Stencil>) {
        let norm = self.terms(direction).fold(0.0, f64::hypot);
        let largest = self.terms(direction).fold(0.0, |largest, term| term.abs().max(largest));
        let standard =
            Standard { norm, unit: Some(norm / (direction.len() as f64).sqrt()), ..standard };
        let (value, claimed) = (self.value, self.terms(direction).sum());
        let (comparison, stencil) =
            compare(&mut |t| self.along(direction, t), 1.0, value, claimed, standard);
        (
            Comparison {
                scale: if largest > 0.0 { largest } else { comparison.scale },
                ..comparison
            },
            stencil,
        )
    }

    /// How far the gradient is from one extrapolation along a direction.
    pub fn discrepancy(&mut self, direction: &Direction, stencil: Stencil) -> f64 {
        let value = self.value;
        let slope = stencil.apply(&mut |t| self.along(direction, t), 1.0, value, F::PRECISION);
        (slope - self.terms(direction).sum::<f64>()).abs()
    }
}
