//! Where a descent starts: round numbers, and values from the data and the parameters.

use super::{Objective, Point};
use crate::{Error, ErrorKind, Kind};

/// How many samples with weight are looked at, and how many quantiles of their values are tried.
const SAMPLES: usize = 512;
const QUANTILES: usize = 24;
/// How many of their rows are tried as they are.
const ROWS: usize = 8;
/// A scan must gain this share of the value. Less may be rounding along a direction that the loss
/// ignores, such as a shift of all logits.
const GAIN: f64 = 1e-6;

pub(super) struct Starts {
    /// The plainest come first.
    numbers: Vec<f64>,
    /// Rows of data, and their means.
    rows: Vec<Vec<f64>>,
}

impl Starts {
    pub fn of(objective: &Objective<'_>) -> Self {
        let magnitudes = [1.0, 0.5, 0.1, 3.0, 10.0, 1e2, 1e-3, 1e4, 1e-6, 1e6];
        let mut numbers = vec![0.0];
        numbers.extend(magnitudes.into_iter().flat_map(|x| [x, -x]));
        let (present, mut rows) = (present_samples(objective), Vec::new());
        for (_, kind, column) in objective.inputs.arguments().skip(objective.predictions.len()) {
            if matches!(kind, Kind::Bool | Kind::Index) || present.is_empty() {
                continue;
            }
            let width = kind.width(objective.geometry.row_len);
            let step = width.div_ceil(SAMPLES).min(present.len().div_ceil(ROWS));
            let mut values = vec![0.0; present.len().div_ceil(step) * width];
            for (&sample, row) in present.iter().step_by(step).zip(values.chunks_mut(width)) {
                column.place(kind.is_row()).read_samples(sample, row, false);
            }
            if kind.is_row() {
                let count = values.len() / width;
                let mean = |j| values.iter().skip(j).step_by(width).sum::<f64>() / count as f64;
                rows.push((0..width).map(mean).collect());
                rows.extend(
                    values.chunks(width).step_by(count.div_ceil(ROWS)).map(<[f64]>::to_vec),
                );
            }
            values.retain(|x| x.is_finite());
            values.sort_unstable_by(f64::total_cmp);
            if let Some(last) = values.len().checked_sub(1) {
                numbers.extend((0..=QUANTILES).map(|i| values[i * last / QUANTILES]));
                // Many losses take the prediction as a logarithm.
                numbers.extend((0..=4).map(|i| values[i * last / 4].abs().ln()));
            }
        }
        let parameters = objective.loss.parameters();
        numbers
            .extend(parameters.iter().flat_map(|a| parameters.iter().map(move |b| 0.5 * (a + b))));
        let mut seen = std::collections::HashSet::new();
        numbers.retain(|x| x.is_finite() && seen.insert(x.to_bits()));
        Self { numbers, rows }
    }

    /// The first start that lies in the domain. If none does, the data are likely at fault, and the
    /// start that got furthest through the samples has the error that says how.
    pub fn inside(&self, objective: &Objective<'_>) -> Result<Point, Error> {
        let len = objective.len();
        let far = [1.0 / len as f64, 1e12, -1e12, 1e30, -1e30];
        let level = self.numbers.iter().chain(&far).map(|&x| vec![x; len]);
        // Predictions may have to be ordered, as the ends of an interval are.
        let ramp = move |slope: f64| {
            (1..=len).map(move |i| 0.5 + slope * (i as f64 / (len + 1) as f64 - 0.5))
        };
        let ramps = [1.0, -1.0].map(|slope| ramp(slope).collect());
        let half = vec![0.5; len];
        let mixed = (0..objective.predictions.len())
            .flat_map(|index| self.variations(objective, &half, index));
        let mut refusal: Option<Error> = None;
        for x in level.chain(ramps).chain(mixed) {
            match objective.try_at(x) {
                Ok(point) => return Ok(point),
                Err(error) if !matches!(error.kind(), ErrorKind::Sample | ErrorKind::NotFinite) => {
                    return Err(error);
                }
                Err(error) if refusal.as_ref().is_none_or(|old| error.sample() > old.sample()) => {
                    refusal = Some(error)
                }
                Err(_) => {}
            }
        }
        Err(refusal.unwrap_or_else(|| objective.no_minimum()))
    }

    /// For a loss of one number, the starts that are no higher than their neighbours, lowest first.
    pub fn basins(&self, objective: &Objective<'_>, inside: &Point) -> Vec<Point> {
        let others = self.numbers.iter().filter(|&&x| x != inside.x[0]);
        let mut points: Vec<_> = others.filter_map(|&x| objective.at(vec![x])).collect();
        points.push(inside.clone());
        points.sort_by(|a, b| a.x[0].total_cmp(&b.x[0]));
        let value = |i: usize| points.get(i).map_or(f64::INFINITY, |point| point.value);
        let is_basin =
            |&i: &usize| value(i) <= value(i.wrapping_sub(1)) && value(i) <= value(i + 1);
        let mut basins: Vec<_> =
            (0..points.len()).filter(is_basin).map(|i| points[i].clone()).collect();
        basins.sort_by(|a, b| {
            a.value.total_cmp(&b.value).then(a.x[0].abs().total_cmp(&b.x[0].abs()))
        });
        basins
    }

    /// A lower point, found by trying each start for each prediction in turn.
    pub fn improve(&self, objective: &Objective<'_>, from: &Point) -> Option<Point> {
        let mut best = from.clone();
        for index in 0..objective.predictions.len() {
            let base = best.x.clone();
            for point in self.variations(objective, &base, index).filter_map(|x| objective.at(x)) {
                if point.value < best.value - GAIN * best.value.abs() {
                    best = point;
                }
            }
        }
        (best.value < from.value).then_some(best)
    }

    /// `base` with each start in place of one prediction.
    fn variations<'a>(
        &'a self,
        objective: &Objective<'_>,
        base: &'a [f64],
        prediction: usize,
    ) -> impl Iterator<Item = Vec<f64>> + use<'a> {
        let (range, _) = objective.predictions[prediction].clone();
        let len = range.len();
        let level = self.numbers.iter().map(move |&x| vec![x; len]);
        let rows = self.rows.iter().filter(move |row| row.len() == len).cloned();
        level
            .chain(rows)
            .map(move |part| [&base[..range.start], &part, &base[range.end..]].concat())
    }
}

/// Up to twice [`SAMPLES`] samples with weight, evenly spread among those.
fn present_samples(objective: &Objective<'_>) -> Vec<usize> {
    let count = objective.geometry.count;
    let Some(weights) = objective.inputs.weights else {
        return (0..count).step_by(count.div_ceil(SAMPLES).max(1)).collect();
    };
    let (mut kept, mut seen, mut step) = (Vec::new(), 0_usize, 1);
    let mut room = [0.0_f64; SAMPLES];
    for first in (0..count).step_by(SAMPLES) {
        let room = &mut room[..SAMPLES.min(count - first)];
        weights.place(false).read_samples(first, room, false);
        for (sample, _) in (first..).zip(&*room).filter(|(_, weight)| **weight > 0.0) {
            if seen.is_multiple_of(step) {
                kept.push(sample);
            }
            seen += 1;
            if kept.len() == 2 * SAMPLES {
                kept = kept.into_iter().step_by(2).collect();
                step *= 2;
            }
        }
    }
    kept
}
