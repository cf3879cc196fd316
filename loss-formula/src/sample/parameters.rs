//! A spread of valid parameters.

use super::precision::shorten;
use super::{Sampler, Style};
use crate::evaluate::Shape;

impl Sampler<'_> {
    /// Up to `count` different valid sets of parameters, for each of which some sample is valid.
    ///
    /// The defaults come first, then smaller and larger values, then values on and beside each
    /// condition on parameters alone, the edges of their ranges, those of the cases, and random ones.
    pub fn parameter_sets(&mut self, count: usize) -> Vec<Vec<f64>> {
        self.allow(usize::MAX);
        self.spread_parameters(count)
    }

    pub(crate) fn spread_parameters(&mut self, count: usize) -> Vec<Vec<f64>> {
        let formula = self.evaluator.formula;
        let defaults = formula.default_parameters();
        let mut sets = vec![defaults.clone()];
        if defaults.is_empty() {
            return sets;
        }
        self.set_parameters(&defaults);
        let mut guesses = vec![self.scaled(&defaults, 0.375), self.scaled(&defaults, 2.75)];
        guesses.extend(self.on_conditions(&defaults));
        for (parameter, limits) in self.limits[formula.inputs.len()..].iter().enumerate() {
            for side in (0..2).filter(|&side| limits.closed[side]) {
                let mut guess = defaults.clone();
                guess[parameter] = limits.ends[side];
                guesses.push(guess);
            }
        }
        guesses.extend(formula.cases.iter().map(|case| case.parameters.clone()));
        let mut guesses = guesses.into_iter();
        let mut random = 0..3 * count;
        while sets.len() < count && !self.is_spent() {
            let Some(mut x) =
                guesses.next().or_else(|| Some(self.varied(&defaults, random.next()?)))
            else {
                break;
            };
            x.iter_mut().for_each(|number| *number = self.precision.round(*number));
            x.resize(self.evaluator.width(), 0.0);
            if !self.repair(&mut x, !self.input_mask(), Style::Generic) {
                continue;
            }
            x.truncate(defaults.len());
            if !sets.contains(&x) && self.has_samples(&x) {
                sets.push(x);
            }
        }
        sets
    }

    fn has_samples(&mut self, parameters: &[f64]) -> bool {
        let formula = self.evaluator.formula;
        let bounds_samples = |&id: &_| formula.node(id).depends.parameter && !formula.is_fixed(id);
        !self.conjuncts.iter().any(bounds_samples) || {
            self.set_parameters(parameters);
            self.draw(Style::Generic).is_some()
        }
    }

    /// Each default moves by its own factor, so that equal defaults come apart.
    fn scaled(&mut self, defaults: &[f64], factor: f64) -> Vec<f64> {
        let scaled = defaults.iter().enumerate().map(|(parameter, &default)| {
            let base = if default == 0.0 || default.is_infinite() { 1.0 } else { default };
            self.confined(parameter, base * factor * (1.0 + (parameter % 5) as f64 / 8.0))
        });
        scaled.collect()
    }

    /// Takes turns at ordinary, large, small, negative and known values.
    fn varied(&mut self, defaults: &[f64], turn: usize) -> Vec<f64> {
        let varied = defaults.iter().enumerate().map(|(parameter, &default)| {
            let base = if default == 0.0 || default.is_infinite() { 1.0 } else { default };
            let factor = self.generic().abs();
            let guess = match if parameter == turn / 6 % defaults.len() {
                turn % 6
            } else {
                self.rng.usize(..9)
            } {
                0 => base * 16.0 * (1.0 + factor),
                1 => base / 16.0 / (1.0 + factor),
                2 => -base * factor,
                3 => return self.hint().abs(),
                4 => factor,
                5 | 6 => base * factor,
                _ => return default,
            };
            self.confined(parameter, guess)
        });
        varied.collect()
    }

    fn confined(&mut self, parameter: usize, guess: f64) -> f64 {
        let limits = self.limits[self.evaluator.formula.inputs.len() + parameter];
        self.confine(shorten(guess, 7), limits, Style::Generic)
    }

    /// Parameters on each switch that depends on nothing else, and then well to each side of it.
    fn on_conditions(&mut self, defaults: &[f64]) -> Vec<Vec<f64>> {
        let (mut on, mut beside) = (Vec::new(), Vec::new());
        for switch in self.evaluator.switches.clone().iter() {
            if switch.shape == Shape::Tip || !self.evaluator.formula.is_fixed(switch.node) {
                continue;
            }
            let Some(axis) = self.axis(self.reads[switch.node.0], 0) else { continue };
            let mut x = defaults.to_vec();
            x.resize(self.evaluator.width(), 0.0);
            let Some(root) = self.root(switch.gap, &mut x, axis) else { continue };
            x.truncate(defaults.len());
            let step = if root.at == 0.0 { 0.625 } else { shorten(0.3 * root.at, 3) };
            for side in [step, -step] {
                // The defaults already stand for their own side.
                if (defaults[axis] - root.at) * side <= 0.0 {
                    let mut guess = x.clone();
                    guess[axis] += side;
                    beside.push(guess);
                }
            }
            on.push(x);
        }
        on.append(&mut beside);
        on
    }
}
