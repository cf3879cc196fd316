//! The claims `smooth`, `convex` and `nonnegative`.

use super::{Evidence, Trial};
use crate::Class;
use crate::evaluate::{Direction, Scope, about, list, number};
use crate::sample::{Passage, Side, Style, Survey, class_by_slope};

impl Trial<'_, '_, '_> {
    /// Each piece is analytic, so only a boundary can break the gradient.
    pub(super) fn smooth(&mut self, survey: &Survey) -> Result<(), Evidence> {
        self.checks += 1;
        for passage in survey.passages.iter().filter(|passage| passage.class.is_some()) {
            self.checks += 1;
            if let Some(jump) = passage.describe_jump(self.sampler) {
                return Err(Evidence(vec![passage.x.clone()], jump));
            }
            let Some([below, above]) = self.slopes(passage) else { continue };
            if class_by_slope(below, above, passage.x[passage.axis]) == Some(Class::Kink) {
                let evaluator = &self.sampler.evaluator;
                let equation = evaluator.switches[passage.switch].equation(evaluator.formula);
                let (from, to) = (below.loss.first, above.loss.first);
                let change = if (from - to).abs() > below.slope_doubt + above.slope_doubt {
                    let doubt = 1e-4 * (from - to).abs();
                    format!("jumps from {} to {}", about(from, doubt), about(to, doubt))
                } else {
                    "grows without bound".to_owned()
                };
                let at = self.sampler.describe(&passage.x);
                let seen = format!("the gradient {change} where `{equation}`, at {at}");
                return Err(Evidence(
                    vec![passage.point_at(below.at), passage.point_at(above.at)],
                    seen,
                ));
            }
        }
        Ok(())
    }

    /// Both sides of a passage, with the subject's slopes.
    fn slopes(&mut self, passage: &Passage) -> Option<[Side; 2]> {
        let mut sides = [passage.sides[0]?, passage.sides[1]?];
        if self.subject.is_some() {
            for side in &mut sides {
                let x = passage.point_at(side.at);
                side.loss.first =
                    self.measure(&passage.x, &x, Direction::Axis(passage.axis))?.first;
                side.slope_doubt += 1e-12 * side.loss.first.abs();
            }
        }
        Some(sides)
    }

    /// The evidence is always a point above its chord. A falling slope only says where to look.
    pub(super) fn convex(&mut self, survey: &Survey) -> Result<(), Evidence> {
        for passage in &survey.passages {
            let [Some(below), Some(above)] = passage.sides else { continue };
            let falls = below.loss.first - above.loss.first > below.slope_doubt + above.slope_doubt;
            if passage.class.is_some() && (falls || passage.jump.is_some()) {
                for centre in [passage.x[passage.axis], below.at, above.at] {
                    self.shrinking_chords(&passage.point_at(centre), &self.unit(passage.axis))?;
                }
            }
        }
        let predictions = self.sampler.evaluator.predictions();
        for round in 0..self.scale(4, 8) {
            for site in &survey.sites {
                if self.sampler.is_spent() {
                    return Ok(());
                }
                let mut x = site.x.clone();
                let axis = self.sampler.rng.usize(predictions.clone());
                // Robust losses turn over only far out.
                if round % 4 >= 2 {
                    x[axis] +=
                        self.sampler.generic() * libm::scalbn(1.0, self.sampler.rng.i32(-8..16));
                }
                let speeds = if round % 2 == 0 || predictions.len() == 1 {
                    self.unit(axis)
                } else {
                    self.least_bent(&x, axis)
                };
                let Some(loss) = self.measure(&x, &x, Direction::Along(&speeds)) else { continue };
                if loss.second < -loss.second_noise() {
                    self.shrinking_chords(&x, &speeds)?;
                }
                let reach = self.sampler.generic();
                self.chord(&x, &speeds, reach)?;
                // Where the domain ties predictions together, only another site shows a way to move.
                if self.sampler.constrained() & self.sampler.prediction_mask() != 0 {
                    let other = &survey.sites[self.sampler.rng.usize(..survey.sites.len())].x;
                    let (mut middle, mut half) = (site.x.clone(), vec![0.0; x.len()]);
                    for axis in predictions.clone() {
                        half[axis] = 0.5 * (other[axis] - site.x[axis]);
                        middle[axis] += half[axis];
                    }
                    self.chord(&middle, &half, 1.0)?;
                }
            }
        }
        Ok(())
    }

    /// A random direction, plus as much of an axis as makes the second derivative least. A saddle
    /// can turn down in too narrow a cone for random directions alone.
    fn least_bent(&mut self, x: &[f64], axis: usize) -> Vec<f64> {
        let mut speeds = self.sampler.oblique();
        let [behind, level, ahead] = [-1.0, 0.0, 1.0].map(|speed| {
            speeds[axis] = speed;
            self.sampler.evaluator.run(Scope::Loss, x, Direction::Along(&speeds));
            self.sampler.evaluator.loss().second
        });
        let vertex = 0.5 * (behind - ahead) / (behind - 2.0 * level + ahead);
        if vertex.abs() < 1e6 {
            speeds[axis] = vertex;
        }
        speeds
    }

    fn unit(&self, axis: usize) -> Vec<f64> {
        let mut speeds = vec![0.0; self.sampler.evaluator.width()];
        speeds[axis] = 1.0;
        speeds
    }

    fn shrinking_chords(&mut self, x: &[f64], speeds: &[f64]) -> Result<(), Evidence> {
        let size = x[self.sampler.evaluator.predictions()]
            .iter()
            .fold(1.0, |size: f64, x| size.max(x.abs()));
        let longest = libm::scalbn(1.0, libm::ilogb(size) - 1);
        (0..9).try_for_each(|rung| self.chord(x, speeds, libm::scalbn(longest, -3 * rung)))
    }

    fn chord(&mut self, x: &[f64], speeds: &[f64], reach: f64) -> Result<(), Evidence> {
        // Each step is rounded on the side away from 0 first, which leaves `x` exactly in the middle.
        let step = |(x, speed): (&f64, &f64)| {
            let step = reach * speed;
            ((x.abs() + step.abs()) - x.abs()).copysign(step)
        };
        let steps: Vec<f64> = x.iter().zip(speeds).map(step).collect();
        let ends = [-1.0, 1.0].map(|side: f64| {
            x.iter().zip(&steps).map(|(x, step)| x + side * step).collect::<Vec<_>>()
        });
        let [Some(a), Some(middle), Some(b)] =
            [&ends[0], x, &ends[1]].map(|at| self.measure(x, at, Direction::None))
        else {
            return Ok(());
        };
        self.checks += 1;
        let mean = 0.5 * a.value + 0.5 * b.value;
        let excess = middle.value - mean;
        if excess
            <= a.noise() + middle.noise() + b.noise() + 1e-12 * (a.value.abs() + b.value.abs())
        {
            return Ok(());
        }
        let predictions = self.sampler.evaluator.predictions();
        let [from, to] = ends.each_ref().map(|end| match &end[predictions.clone()] {
            [only] => number(*only),
            several => list(several),
        });
        let seen = format!(
            "the loss is {} at {}, above {}, the mean of its values for the predictions {from} and {to}",
            about(middle.value, 1e-3 * excess),
            self.sampler.describe(x),
            about(mean, 1e-3 * excess),
        );
        let [from, to] = ends;
        Err(Evidence(vec![from, x.to_vec(), to], seen))
    }

    pub(super) fn nonnegative(&mut self, survey: &Survey) -> Result<(), Evidence> {
        let mut starts = Vec::new();
        let roots = survey.passages.iter().map(|passage| &passage.x);
        for x in survey.sites.iter().map(|site| &site.x).chain(roots) {
            if !self.sampler.is_spent() {
                starts.extend(self.not_below_zero(x, Direction::None)?.map(|loss| (loss.value, x)));
            }
        }
        for _ in 0..self.scale(4, 48) {
            if !self.sampler.is_spent()
                && let Some(x) = self.sampler.draw(Style::Extreme)
            {
                self.not_below_zero(&x, Direction::None)?;
            }
        }
        // A dip below 0 can be narrow, and lies at a minimum.
        starts.retain(|&(value, _)| value > 0.0);
        starts.sort_by(|a, b| a.0.total_cmp(&b.0));
        starts.iter().take(self.scale(24, 64)).try_for_each(|(_, x)| self.descend(x))
    }

    fn descend(&mut self, start: &[f64]) -> Result<(), Evidence> {
        let (mut x, mut boost) = (start.to_vec(), 1.0);
        for axis in self.sampler.evaluator.predictions().cycle().take(self.scale(6, 24)) {
            if self.sampler.is_spent() {
                break;
            }
            let Some(here) = self.not_below_zero(&x, Direction::Axis(axis))? else { break };
            let mut next = x.clone();
            next[axis] -= boost
                * if here.second > 0.0 { here.first / here.second } else { here.first.signum() };
            if !next[axis].is_finite() {
                break;
            }
            match self.not_below_zero(&next, Direction::None)? {
                Some(there) if there.value < here.value => {
                    (x, boost) = (next, if here.second > 0.0 { 1.0 } else { 4.0 * boost });
                }
                _ => boost /= 4.0,
            }
        }
        Ok(())
    }

    fn not_below_zero(
        &mut self,
        x: &[f64],
        direction: Direction,
    ) -> Result<Option<crate::Jet>, Evidence> {
        let Some(loss) = self.measure(x, x, direction) else { return Ok(None) };
        self.checks += 1;
        // Past an overflow or an underflow, the formula as written says nothing about the true loss.
        if loss.value < -loss.noise() && !loss.saturated {
            let value = about(loss.value, -1e-4 * loss.value);
            let seen = format!("the loss is {value} at {}", self.sampler.describe(x));
            return Err(Evidence(vec![x.to_vec()], seen));
        }
        Ok(Some(loss))
    }
}
