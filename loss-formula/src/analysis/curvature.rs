//! Whether the Hessian can serve boosters.

use super::Curvature;
use crate::evaluate::{Direction, Scope};
use crate::sample::{Survey, bit};
use crate::{InputKind, Sampler};
use std::collections::BTreeMap;

/// The second derivative along one axis.
#[derive(Clone, Copy, PartialEq)]
enum Bend {
    Positive,
    /// Negative, or 0 term by term, under a gradient that is not 0.
    Bad,
    /// Lost in rounding under such a gradient: 0 as in `sqrt(r * r)`, or a tail as in `ln(cosh(r))`.
    Cancelled,
    Unknown,
}

pub(super) fn judge(sampler: &mut Sampler, surveys: &[Survey]) -> Curvature {
    let share = sampler.remaining() / surveys.len();
    // For each piece and input: how often the Hessian cancelled, and whether it was ever positive.
    let mut pieces: BTreeMap<(u64, usize), (usize, bool)> = BTreeMap::new();
    let mut witnesses = Vec::new();
    let mut verdicts = Vec::new();
    let surveyed = || surveys.iter().filter(|survey| !survey.sites.is_empty());
    for survey in surveyed() {
        sampler.allow(share.max(sampler.evaluator.state.jets.len() * 32));
        let mut verdict = Curvature::Hessian;
        for (x, axis, piece) in probes(sampler, survey) {
            if sampler.is_spent() {
                break;
            }
            let found = bend(sampler, &x, axis);
            if let Some(piece) = piece {
                let tally = pieces.entry((piece, sampler.evaluator.input_at(axis))).or_default();
                tally.0 += usize::from(found == Bend::Cancelled);
                tally.1 |= found == Bend::Positive;
            }
            if found == Bend::Bad {
                match extent(sampler, x.clone(), axis) {
                    Curvature::Missing => {
                        verdict = Curvature::Missing;
                        witnesses.push((x, axis));
                        break;
                    }
                    Curvature::Doubtful => verdict = Curvature::Doubtful,
                    _ => {}
                }
            }
        }
        verdicts.push(verdict);
    }
    sampler.allow(share * surveys.len() / 2);
    for (survey, verdict) in surveyed().zip(&mut verdicts) {
        for (witness, axis) in &witnesses {
            for x in carried_over(sampler, witness, &survey.parameters) {
                if *verdict != Curvature::Missing
                    && !sampler.is_spent()
                    && bend(sampler, &x, *axis) == Bend::Bad
                    && extent(sampler, x, *axis) == Curvature::Missing
                {
                    *verdict = Curvature::Missing;
                }
            }
        }
    }
    // A piece is analytic, so a Hessian that is positive anywhere on it is not 0 over a region.
    let is_flat = pieces.values().any(|&(cancelled, positive)| cancelled >= 6 && !positive);
    if is_flat || verdicts.iter().all(|&verdict| verdict == Curvature::Missing) {
        Curvature::Missing
    } else if verdicts.iter().all(|&verdict| verdict == Curvature::Hessian) {
        Curvature::Hessian
    } else {
        Curvature::Doubtful
    }
}

/// A bad point under other parameters: as it is, and scaled as each of them was.
fn carried_over(sampler: &Sampler, x: &[f64], parameters: &[f64]) -> Vec<Vec<f64>> {
    let evaluator = &sampler.evaluator;
    let ratios = parameters.iter().zip(x).take(3).map(|(new, old)| new / old);
    let scaled = |ratio: f64| {
        let inputs = (parameters.len()..x.len()).map(|axis| {
            match evaluator.formula.inputs[evaluator.input_at(axis)].kind {
                InputKind::Real | InputKind::Row => ratio * x[axis],
                InputKind::Bool | InputKind::Index => x[axis],
            }
        });
        parameters.iter().copied().chain(inputs).collect()
    };
    [1.0].into_iter().chain(ratios.filter(|ratio| ratio.is_normal())).map(scaled).collect()
}

/// The sites along each prediction input, and predictions far out, where robust losses turn over.
fn probes(sampler: &mut Sampler, survey: &Survey) -> Vec<(Vec<f64>, usize, Option<u64>)> {
    let inputs = sampler.evaluator.formula.prediction_inputs().len();
    let mut probes = Vec::new();
    for (turn, site) in survey.sites.iter().enumerate().rev() {
        for input in 0..inputs.min(4) {
            let axis =
                sampler.rng.usize(sampler.evaluator.coordinates((input + 4 * turn) % inputs));
            probes.push((site.x.clone(), axis, Some(site.piece)));
        }
    }
    // A loss that levels off at a boundary turns over just before it.
    for passage in survey.passages.iter().filter(|passage| passage.class.is_some()).take(4) {
        let root = passage.x[passage.axis];
        for share in [0.95, 1.05] {
            probes.push((passage.point_at(share * root), passage.axis, None));
        }
    }
    let scales = survey.parameters.iter().take(3).flat_map(|scale| [0.7 * scale, 3.0 * scale]);
    for scale in scales.chain([0.01, 24.0, 1e3, 1e6]).filter(|scale| scale.is_finite()) {
        for step in [scale, -scale] {
            let mut x = survey.sites[0].x.clone();
            let axis = sampler.rng.usize(sampler.evaluator.predictions());
            x[axis] = step;
            probes.push((x, axis, None));
        }
    }
    probes
}

fn bend(sampler: &mut Sampler, x: &[f64], axis: usize) -> Bend {
    sampler.evaluator.run(Scope::Loss, x, Direction::Axis(axis));
    let loss = sampler.evaluator.loss();
    let is_finite = (loss.value + loss.first + loss.second).is_finite();
    if !is_finite || loss.saturated || sampler.evaluator.broken().is_some() {
        return Bend::Unknown;
    }
    // What has spoilt the slope has spoilt the terms of the second derivative as much.
    let spoilt = if loss.first == 0.0 { 0.0 } else { loss.first_noise() / loss.first.abs() };
    let noise = loss.second_noise() + 16.0 * spoilt * loss.second_size;
    if loss.second > loss.second_noise() {
        Bend::Positive
    } else if loss.first.abs() <= loss.first_noise() {
        Bend::Unknown
    } else if loss.second < -noise || loss.second_size == 0.0 {
        Bend::Bad
    } else {
        Bend::Cancelled
    }
}

/// How far a bad point reaches: not past itself, over a region for some data, or for ordinary data.
fn extent(sampler: &mut Sampler, mut x: Vec<f64>, axis: usize) -> Curvature {
    let formula = sampler.evaluator.formula;
    for coordinate in sampler.evaluator.predictions() {
        nudge(sampler, &mut x, coordinate);
    }
    if bend(sampler, &x, axis) != Bend::Bad {
        return Curvature::Hessian;
    }
    // Data that no `require` names are often labels or counts whose range went without saying, so
    // the verdict is taken with them inside (0, 1), and the prediction left or carried along.
    let mut shift = None;
    for input in formula.prediction_inputs().len()..formula.inputs.len() {
        if matches!(formula.inputs[input].kind, InputKind::Real | InputKind::Row) {
            for coordinate in sampler.evaluator.coordinates(input) {
                if sampler.constrained() & bit(input) == 0 {
                    let inside = 0.25 + 0.5 * sampler.rng.f64();
                    shift.get_or_insert(inside - x[coordinate]);
                    x[coordinate] = inside;
                } else {
                    nudge(sampler, &mut x, coordinate);
                }
            }
        }
    }
    let mut carried = x.clone();
    carried[sampler.evaluator.predictions()]
        .iter_mut()
        .for_each(|number| *number += shift.unwrap_or(0.0));
    if [x, carried].iter().any(|x| bend(sampler, x, axis) == Bend::Bad) {
        Curvature::Missing
    } else {
        Curvature::Doubtful
    }
}

/// Moves a coordinate a little, if the domain lets it.
fn nudge(sampler: &mut Sampler, x: &mut [f64], coordinate: usize) {
    let start = x[coordinate];
    let step = 1e-5 * sampler.generic() * start.abs().max(1e-2);
    for side in [step, -step, 0.0] {
        x[coordinate] = start + side;
        if side == 0.0 || sampler.is_spent() || sampler.is_valid(x) {
            break;
        }
    }
}
