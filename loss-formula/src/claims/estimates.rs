//! The claim `estimates`: the best constant prediction for a batch gives a statistic of its targets.
//!
//! The prediction is put where the claim says that the best one lies. The evidence against the
//! claim is another prediction with a lower loss.

use super::{Effort, Evidence, Trial};
use crate::evaluate::{Direction, Gap, Jet, Scope, about, list};
use crate::sample::Survey;
use crate::{ArgumentKind, NodeId, Op, Statistic};
use std::ops::Range;

/// Samples that differ only in their target, the first data argument.
struct Batch {
    /// The coordinates of the target.
    target: Range<usize>,
    /// The target and the weight of each sample.
    samples: Vec<(Vec<f64>, f64)>,
}

impl Batch {
    fn sample(&self, x: &[f64], target: &[f64]) -> Vec<f64> {
        let mut x = x.to_vec();
        x[self.target.clone()].copy_from_slice(target);
        x
    }
}

/// One number that the prediction gives, and the statistic that it should equal.
struct Output {
    gap: Gap,
    /// The coordinate that moves it.
    axis: usize,
    wanted: f64,
    /// The range of the targets, as the scale of every comparison.
    spread: f64,
}

impl Trial<'_, '_, '_> {
    pub(super) fn estimates(
        &mut self,
        survey: &Survey,
        statistic: Statistic,
        link: Option<NodeId>,
    ) -> Result<(), Evidence> {
        for round in 0..self.scale(if survey.parameters.is_empty() { 6 } else { 2 }, 8) {
            if self.sampler.is_spent() {
                break;
            }
            let mut x = survey.sites[self.sampler.rng.usize(..survey.sites.len())].x.clone();
            let size = self.scale(5 + 4 * (round % 2), 3 + 6 * (round % 4));
            let Some(batch) = self.batch(survey, &x, size) else { continue };
            let Some(outputs) = self.outputs(&batch, &x, statistic, link) else { continue };
            if self.solve(&outputs, &mut x) {
                self.challenge(&batch, &outputs, &x)?;
            }
        }
        Ok(())
    }

    fn batch(&mut self, survey: &Survey, x: &[f64], size: usize) -> Option<Batch> {
        let formula = self.sampler.evaluator.formula;
        formula.arguments.get(formula.predictions)?;
        let mut batch = Batch {
            target: self.sampler.argument_coordinates(formula.predictions),
            samples: Vec::new(),
        };
        let mut sites: Vec<_> = survey.sites.iter().map(|site| site.x.clone()).collect();
        sites.extend((0..size).filter_map(|_| self.sampler.draw(crate::sample::Style::Generic)));
        self.sampler.rng.shuffle(&mut sites);
        for site in sites.iter().take(size) {
            let target = site[batch.target.clone()].to_vec();
            if self.sampler.is_valid(&batch.sample(x, &target)) {
                batch.samples.push((target, f64::from(self.sampler.rng.u8(1..5))));
            }
        }
        batch.samples.iter().any(|(target, _)| *target != batch.samples[0].0).then_some(batch)
    }

    fn outputs(
        &mut self,
        batch: &Batch,
        x: &[f64],
        statistic: Statistic,
        link: Option<NodeId>,
    ) -> Option<Vec<Output>> {
        let formula = self.sampler.evaluator.formula;
        let is_label = formula.arguments[formula.predictions].kind == ArgumentKind::Index;
        let evaluator = &self.sampler.evaluator;
        let movers: Vec<(NodeId, usize, usize)> = match link {
            Some(link) => {
                let input = (self.sampler.reads[link.0] & self.sampler.prediction_mask())
                    .trailing_zeros() as usize;
                formula.prediction_inputs().get(input)?;
                let axes = evaluator.coordinates(input);
                (0..evaluator.state.count(link))
                    .map(|at| (link, at, axes.start + at % axes.len()))
                    .collect()
            }
            None => (self.sampler.argument_coordinates(0))
                .map(|axis| {
                    let input = evaluator.input_at(axis);
                    let node = formula.nodes.iter().position(|node| node.op == Op::Input(input))?;
                    Some((NodeId(node), axis - evaluator.coordinates(input).start, axis))
                })
                .collect::<Option<_>>()?,
        };
        if batch.target.len() != 1 && batch.target.len() != movers.len() {
            return None;
        }
        let mut outputs = Vec::new();
        for (position, &(node, element, axis)) in movers.iter().enumerate() {
            // A label stands for the row that is 1 at its class.
            let read = |target: &[f64]| match is_label && movers.len() > 1 {
                true => f64::from(target[0] == position as f64),
                false => target[position % target.len()],
            };
            let mut column: Vec<_> =
                batch.samples.iter().map(|(target, weight)| (read(target), *weight)).collect();
            column.sort_by(|a, b| a.0.total_cmp(&b.0));
            let total: f64 = column.iter().map(|(_, weight)| weight).sum();
            let wanted = match statistic {
                Statistic::Mean => column.iter().map(|(y, weight)| y * weight).sum::<f64>() / total,
                Statistic::Quantile(level) => {
                    self.sampler.evaluator.run(Scope::Node(level), x, Direction::None);
                    let level = self.sampler.evaluator.state.get(level, element).value;
                    let mut mass = 0.0;
                    let mut reached = column.iter().filter(|(_, weight)| {
                        mass += weight;
                        level >= 0.0 && mass >= level * total
                    });
                    reached.next()?.0
                }
            };
            let spread = column[column.len() - 1].0 - column[0].0;
            if spread <= 1e-6 * wanted.abs() {
                return None;
            }
            outputs.push(Output {
                gap: Gap::from_number(node, element, wanted),
                axis,
                wanted,
                spread,
            });
        }
        Some(outputs)
    }

    /// How far each output is from its statistic.
    fn misses(&mut self, outputs: &[Output], x: &[f64]) -> Vec<Jet> {
        let mut x = x.to_vec();
        let miss = |output: &Output| {
            let at = x[output.axis];
            self.sampler.probe(output.gap, &mut x, output.axis, at).gap
        };
        outputs.iter().map(miss).collect()
    }

    /// The largest miss, as a share of the targets' range.
    fn worst_miss(&mut self, outputs: &[Output], x: &[f64]) -> f64 {
        let misses = self.misses(outputs, x).into_iter().zip(outputs);
        misses
            .map(|(miss, output)| miss.value.abs() / output.spread)
            .max_by(f64::total_cmp)
            .unwrap_or(f64::NAN)
    }

    /// Moves the prediction until every output equals its statistic.
    fn solve(&mut self, outputs: &[Output], x: &mut [f64]) -> bool {
        for _ in 0..64 {
            if !outputs.iter().all(|output| self.sampler.root(output.gap, x, output.axis).is_some())
            {
                return false;
            }
            if self.worst_miss(outputs, x) <= 1e-12 {
                return true;
            }
        }
        false
    }

    /// The weighted mean loss. Its noise also covers the last digits that `solve` leaves open.
    fn mean_loss(
        &mut self,
        batch: &Batch,
        anchor: &[f64],
        x: &[f64],
        direction: Direction,
    ) -> Option<Jet> {
        let (mut total, mut weights) = (Jet::exact(0.0), 0.0);
        for (target, weight) in &batch.samples {
            let mut loss =
                self.measure(&batch.sample(anchor, target), &batch.sample(x, target), direction)?;
            loss.error += 1e5 * loss.value.abs();
            total = total + loss * Jet::exact(*weight);
            weights += weight;
        }
        (!total.saturated).then(|| total / Jet::exact(weights))
    }

    /// Moves one coordinate to a loss that is certainly lower, if a Newton step or a ladder of steps
    /// to both sides finds one.
    fn improve(&mut self, batch: &Batch, x: &mut [f64], axis: usize, reach: f64) -> Option<bool> {
        let start = x.to_vec();
        let here = self.mean_loss(batch, &start, &start, Direction::Axis(axis))?;
        let newton = (here.second > 0.0).then(|| -here.first / here.second);
        // At the bottom of a bowl no step can gain more than the noise.
        if here.second > here.second_noise() && here.first * here.first / here.second < here.noise()
        {
            return Some(false);
        }
        let ladder = (0..self.scale(4, 6) as i32).map(|rung| libm::scalbn(reach, -2 - 3 * rung));
        for step in newton.into_iter().chain(ladder.flat_map(|step| [step, -step])) {
            x[axis] = start[axis] + step;
            let there = self.mean_loss(batch, &start, x, Direction::None);
            if there.is_some_and(|there| there.value + there.noise() < here.value - here.noise()) {
                return Some(true);
            }
        }
        x[axis] = start[axis];
        Some(false)
    }

    fn challenge(
        &mut self,
        batch: &Batch,
        outputs: &[Output],
        claimed: &[f64],
    ) -> Result<(), Evidence> {
        let predictions = self.sampler.evaluator.predictions();
        let mut x = claimed.to_vec();
        if predictions.len() == outputs.len() {
            for (output, miss) in outputs.iter().zip(self.misses(outputs, claimed)) {
                let reach =
                    Some(output.spread / miss.first.abs()).filter(|reach| reach.is_normal());
                let Some(moved) = self.improve(batch, &mut x, output.axis, reach.unwrap_or(1.0))
                else {
                    break;
                };
                self.checks += 1;
                if moved && self.worst_miss(outputs, &x) > 1e-7 {
                    return self.refute(batch, outputs, claimed, &x);
                }
            }
            return Ok(());
        }
        // Other predictions, such as a scale, are still free, so one step down proves nothing. Only
        // a descent that comes to rest far from the statistic does.
        if self.effort == Effort::Quick {
            return Ok(());
        }
        // The formula is the cheaper guide for most of the way. The subject has the last word.
        let subject = self.subject.take();
        let rests = self.settle(batch, &mut x);
        self.subject = subject;
        if rests && self.settle(batch, &mut x) {
            self.checks += 1;
            if self.worst_miss(outputs, &x) > 1e-2 {
                return self.refute(batch, outputs, claimed, &x);
            }
        }
        Ok(())
    }

    /// Descends one coordinate at a time, and tells whether that came to rest.
    fn settle(&mut self, batch: &Batch, x: &mut [f64]) -> bool {
        for _ in 0..200 {
            let mut moved = false;
            for axis in self.sampler.evaluator.predictions() {
                match self.improve(batch, x, axis, 4.0) {
                    Some(step) if !self.sampler.is_spent() => moved |= step,
                    _ => return false,
                }
            }
            if !moved {
                return true;
            }
        }
        false
    }

    fn refute(
        &mut self,
        batch: &Batch,
        outputs: &[Output],
        claimed: &[f64],
        better: &[f64],
    ) -> Result<(), Evidence> {
        let [Some(high), Some(low)] =
            [claimed, better].map(|x| self.mean_loss(batch, claimed, x, Direction::None))
        else {
            return Ok(());
        };
        let misses = self.misses(outputs, better);
        let estimates = |moved: bool| {
            let texts = outputs.iter().zip(&misses).map(|(output, miss)| {
                about(output.wanted + if moved { miss.value } else { 0.0 }, 1e-5 * output.spread)
            });
            let text = texts.collect::<Vec<_>>().join(", ");
            if outputs.len() > 1 { format!("[{text}]") } else { text }
        };
        let targets = batch.samples.iter().map(|(target, _)| match target[..] {
            [only] => crate::evaluate::number(only),
            _ => list(target),
        });
        let weights: Vec<_> = batch.samples.iter().map(|(_, weight)| weight.to_string()).collect();
        let formula = self.sampler.evaluator.formula;
        let parameters = formula.describe(&claimed[..formula.parameters.len()], &Vec::new());
        let doubt = 1e-3 * (high.value - low.value);
        let seen = format!(
            "for {} = [{}], weights = [{}]{}{parameters} the statistic is {}, with mean loss {}, but {} has the lower loss {}",
            formula.arguments[formula.predictions].name,
            targets.collect::<Vec<_>>().join(", "),
            weights.join(", "),
            if parameters.is_empty() { "" } else { ", " },
            estimates(false),
            about(high.value, doubt),
            estimates(true),
            about(low.value, doubt),
        );
        Err(Evidence(
            batch.samples.iter().map(|(target, _)| batch.sample(better, target)).collect(),
            seen,
        ))
    }
}
