//! Holds any gradient against finite differences of its function.

mod derivative;
mod directions;
mod ladder;
mod noise;
mod outcome;
mod probe;
mod unwind;

pub(crate) use derivative::check_derivative;
pub use outcome::{Check, Comparison, Reason};
pub(crate) use unwind::catch;

use crate::Verdict;
use derivative::Standard;
use probe::{Probe, Scalar};

/// Checks that `gradient` is the gradient of `function` at a point.
///
/// It chooses its own steps, measures the function's noise, and works at any scale, at kinks and at
/// the edge of a domain. [`Gradcheck`] has the settings.
///
/// ```
/// use loss_verify::gradcheck;
///
/// let right = gradcheck(|x| x[0].sin() * x[1], |x| vec![x[0].cos() * x[1], x[0].sin()], &[0.4, 2.0]);
/// assert!(right.passed(), "{right}");
///
/// let wrong = gradcheck(|x| x[0].exp(), |x| vec![1.0005 * x[0].exp()], &[0.4]);
/// assert!(wrong.failed());
/// ```
#[must_use = "a wrong gradient does not panic: ask the check whether it `passed()`"]
pub fn gradcheck(
    function: impl FnMut(&[f64]) -> f64,
    gradient: impl FnMut(&[f64]) -> Vec<f64>,
    at: &[f64],
) -> Check {
    Gradcheck::new().run(function, gradient, at)
}

/// [`gradcheck`] for `f32`.
// One generic function would leave the type of `x` open in `|x| x[0].sin()`, which does not compile.
#[must_use = "a wrong gradient does not panic: ask the check whether it `passed()`"]
pub fn gradcheck_f32(
    function: impl FnMut(&[f32]) -> f32,
    gradient: impl FnMut(&[f32]) -> Vec<f32>,
    at: &[f32],
) -> Check {
    Gradcheck::new().run_f32(function, gradient, at)
}

/// Checks a gradient against `(f(x + step) - f(x - step)) / (2 step)`, for procedures that prescribe it.
///
/// A component passes if it is within `tolerance * max(1, |difference quotient|)`. Nothing is done
/// about noise, kinks or scale: [`gradcheck`] is the better judge.
#[must_use = "a wrong gradient does not panic: ask the check whether it `passed()`"]
pub fn central_difference(
    function: impl FnMut(&[f64]) -> f64,
    gradient: impl FnMut(&[f64]) -> Vec<f64>,
    at: &[f64],
    step: f64,
    tolerance: f64,
) -> Check {
    Gradcheck::new()
        .fixed_step(step)
        .tolerance(tolerance)
        .absolute_tolerance(tolerance)
        .run(function, gradient, at)
}

/// The settings of a gradient check.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[must_use]
pub struct Gradcheck {
    relative: Option<f64>,
    absolute: f64,
    step: Option<f64>,
    seed: u64,
    every_component: bool,
}

impl Gradcheck {
    /// Longer inputs are checked along random directions.
    const MOST_COMPONENTS: usize = 128;

    /// The settings of [`gradcheck`].
    pub fn new() -> Self {
        Self::default()
    }

    /// The relative error at which a component fails. A pass must then be that sure, too.
    ///
    /// By default it is 1e-6, or 1e-4 where the arithmetic is `f32`, and a pass may have error bars
    /// up to 100 times as wide.
    pub fn tolerance(self, relative: f64) -> Self {
        Self { relative: Some(relative), ..self }
    }

    /// An error that is accepted whatever the size of the component. By default there is none.
    pub fn absolute_tolerance(self, absolute: f64) -> Self {
        Self { absolute, ..self }
    }

    /// Uses one plain central difference with this step for every component. A component passes if
    /// it is within the larger of the two tolerances.
    pub fn fixed_step(self, step: f64) -> Self {
        Self { step: Some(step), ..self }
    }

    /// The seed of the random directions.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Checks each component alone, also where there are more than 128.
    pub fn every_component(self) -> Self {
        Self { every_component: true, ..self }
    }

    /// Checks that `gradient` is the gradient of `function` at a point.
    #[must_use = "a wrong gradient does not panic: ask the check whether it `passed()`"]
    pub fn run(
        &self,
        mut function: impl FnMut(&[f64]) -> f64,
        mut gradient: impl FnMut(&[f64]) -> Vec<f64>,
        at: &[f64],
    ) -> Check {
        self.check(&mut function, &mut gradient, at)
    }

    /// [`run`](Self::run) for `f32`.
    #[must_use = "a wrong gradient does not panic: ask the check whether it `passed()`"]
    pub fn run_f32(
        &self,
        mut function: impl FnMut(&[f32]) -> f32,
        mut gradient: impl FnMut(&[f32]) -> Vec<f32>,
        at: &[f32],
    ) -> Check {
        self.check(&mut function, &mut gradient, at)
    }

    fn check<F: Scalar>(
        &self,
        function: &mut dyn FnMut(&[F]) -> F,
        gradient: &mut dyn FnMut(&[F]) -> Vec<F>,
        at: &[F],
    ) -> Check {
        if let Some(rule) = self.broken_rule() {
            return Check::refused(Verdict::Inconclusive, Reason::BadSetting(rule));
        }
        let mut probe = match Probe::new(function, gradient, at) {
            Ok(probe) => probe,
            Err(check) => return check,
        };
        let sizes = probe.claimed.iter().map(|claimed| claimed.abs());
        let norm = sizes.filter(|size| size.is_finite()).fold(0.0, f64::max);
        let standard = Standard {
            precision: F::PRECISION,
            relative: self.relative,
            absolute: self.absolute,
            norm,
            unit: None,
        };
        let mut check = Check::open();
        if self.step.is_some() || self.every_component || at.len() <= Self::MOST_COMPONENTS {
            for component in 0..at.len() {
                let comparison = match self.step {
                    Some(step) => central(&mut probe, component, step, standard),
                    None => probe.compare_component(component, standard),
                };
                check.record(component, comparison);
            }
        } else {
            check = directions::check(&mut probe, standard, self.seed);
        }
        Check { evaluations: probe.evaluations, ..check }
    }

    fn broken_rule(&self) -> Option<&'static str> {
        let is_size = |x: f64| x.is_finite() && x >= 0.0;
        if !self.relative.is_none_or(is_size) || !is_size(self.absolute) {
            Some("a tolerance must be finite and not negative")
        } else if !self.step.is_none_or(|step| is_size(step) && step > 0.0) {
            Some("the step must be finite and positive")
        } else {
            None
        }
    }
}

fn central<F: Scalar>(
    probe: &mut Probe<'_, F>,
    component: usize,
    step: f64,
    standard: Standard,
) -> Comparison {
    let (at, claimed) = (probe.point[component].into(), probe.claimed[component]);
    let undecided = |reason| Comparison::without_estimate(Verdict::Inconclusive, claimed, reason);
    if !at.is_finite() {
        return undecided(Reason::InputNotFinite(at));
    }
    if [at - step, at + step].into_iter().any(|x| F::PRECISION.round(x) == at) {
        return undecided(Reason::BadSetting("the step is too short to change the input"));
    }
    let estimate =
        (probe.with(component, at + step) - probe.with(component, at - step)) / (2.0 * step);
    if !estimate.is_finite() {
        return undecided(Reason::BadSetting("the step leaves the function's domain"));
    }
    let relative = standard.relative.unwrap_or(derivative::default_tolerance(F::PRECISION));
    let (verdict, reason) =
        if (claimed - estimate).abs() <= standard.absolute.max(relative * estimate.abs()) {
            (Verdict::Pass, Reason::Agrees)
        } else {
            (
                Verdict::Fail,
                if claimed.is_finite() { Reason::Differs } else { Reason::GradientNotFinite },
            )
        };
    Comparison { verdict, claimed, estimate, error: 0.0, reason, scale: standard.norm }
}
