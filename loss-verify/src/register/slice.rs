//! A line through one sample along one prediction: what a plot shows of a loss.

use super::number;
use loss_formula::{ArgumentKind, Formula, InputKind, Point, Precision, Sampler, Spread};
use serde::{Deserialize, Serialize};

/// How many predictions get plots.
const MOST_SLICES: usize = 3;
/// How many times the code is called along a slice.
const OBSERVATIONS: usize = 48;

/// One sample, whose prediction `input` runs over `range` in its first element.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Slice {
    #[serde(with = "number")]
    pub point: Point,
    pub input: usize,
    pub range: [f64; 2],
    /// For each call of the code: the prediction, then the value, gradient and Hessian that it gave.
    #[serde(with = "number")]
    pub observed: Vec<Vec<Option<f64>>>,
}

/// The value, slope and curvature of a formula at a place on a slice, and the piece that it is on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Station {
    pub x: f64,
    pub figures: [f64; 3],
    pub piece: u64,
}

impl Station {
    /// Which of value, slope and curvature is the first to differ between two stations side by side.
    pub fn first_difference(&self, other: &Self) -> Option<usize> {
        let [value, slope, curvature] =
            [0, 1, 2].map(|order| self.figures[order].abs().max(other.figures[order].abs()));
        let distance = 4.0 * (self.x - other.x).abs();
        let explained = [
            1e-9 * value + distance * slope,
            1e-9 * slope + distance * curvature,
            1e-6 * curvature + 1e-9 * slope,
        ];
        (0..3).find(|&order| (self.figures[order] - other.figures[order]).abs() > explained[order])
    }
}

impl Slice {
    /// One slice for each prediction argument, or none if no sample is in the domain.
    pub fn through(formula: &Formula, parameters: &[f64]) -> Vec<Self> {
        let Some(point) = plain_sample(formula, parameters) else { return Vec::new() };
        let firsts = (0..formula.predictions).filter_map(|argument| {
            formula.inputs.iter().position(|input| input.argument == argument)
        });
        let slice = |input| {
            let mut slice =
                Self { point: point.clone(), input, range: [0.0; 2], observed: Vec::new() };
            slice.range = slice.frame(formula, parameters);
            slice
        };
        firsts.take(MOST_SLICES).map(slice).collect()
    }

    fn at(&self, x: f64) -> Point {
        let mut point = self.point.clone();
        point[self.input][0] = x;
        point
    }

    /// The formula as written, or `None` outside its domain.
    pub fn station(&self, formula: &Formula, parameters: &[f64], x: f64) -> Option<Station> {
        let mut direction: Point = self.point.iter().map(|input| vec![0.0; input.len()]).collect();
        direction[self.input][0] = 1.0;
        let evaluation = formula.evaluate_along(parameters, &self.at(x), &direction);
        let loss = evaluation.loss();
        let station = Station {
            x,
            figures: [loss.value, loss.first, loss.second],
            piece: evaluation.piece(),
        };
        (evaluation.is_valid() && loss.value.is_finite()).then_some(station)
    }

    /// The two sides of a change of piece between two stations, unless nothing changes with it.
    pub fn boundary(
        &self,
        formula: &Formula,
        parameters: &[f64],
        mut low: Station,
        mut high: Station,
    ) -> Option<[Station; 2]> {
        if low.piece == high.piece {
            return None;
        }
        for _ in 0..32 {
            let middle = self.station(formula, parameters, 0.618 * low.x + 0.382 * high.x)?;
            *if middle.piece == low.piece { &mut low } else { &mut high } = middle;
        }
        low.first_difference(&high).map(|_| [low, high])
    }

    /// The middles of `count` equal parts of the range, which keep clear of round numbers.
    pub fn places(&self, count: usize) -> impl Iterator<Item = f64> + use<> {
        let [low, high] = self.range;
        (0..count).map(move |i| low + (high - low) * (i as f64 + 0.5) / count as f64)
    }

    /// A range that holds the boundaries with room to spare, cut to the domain.
    fn frame(&self, formula: &Formula, parameters: &[f64]) -> [f64; 2] {
        let centre = self.point[self.input][0];
        let distances = (-12..=20).map(|power| 1.1 * f64::from(power).exp2());
        let ladder = distances
            .clone()
            .rev()
            .map(|distance| centre - distance)
            .chain(distances.map(|distance| centre + distance));
        let stations: Vec<Station> =
            ladder.filter_map(|x| self.station(formula, parameters, x)).collect();
        let boundaries = stations
            .windows(2)
            .filter_map(|pair| self.boundary(formula, parameters, pair[0], pair[1]));
        let farthest = boundaries.map(|[side, _]| (side.x - centre).abs()).fold(0.0, f64::max);
        let half = if farthest > 1e-4 { 3.0 * farthest } else { 4.0 };
        [-half, half].map(|reach| {
            let (mut inside, mut outside) = (centre, centre + reach);
            for _ in 0..40 {
                let middle = 0.5 * (inside + outside);
                *if self.station(formula, parameters, middle).is_some() {
                    &mut inside
                } else {
                    &mut outside
                } = middle;
            }
            (outside * 1e6).round() / 1e6
        })
    }

    pub(super) fn observe(&mut self, code: &mut dyn FnMut(&Point) -> [Vec<f64>; 3]) {
        let coordinate: usize = self.point[..self.input].iter().map(Vec::len).sum();
        let observe = |x| {
            let [value, gradient, hessian] = code(&self.at(x));
            vec![
                Some(x),
                value.first().copied(),
                gradient.get(coordinate).copied(),
                hessian.get(coordinate).copied(),
            ]
        };
        self.observed = self.places(OBSERVATIONS).map(observe).collect();
    }
}

/// Whether the loss of a point stays the same when its one prediction and its first datum move together.
pub(crate) fn follows_target(formula: &Formula, parameters: &[f64], point: &Point) -> bool {
    let kinds: Vec<ArgumentKind> =
        formula.arguments.iter().map(|argument| argument.kind).take(2).collect();
    let loss = |residual: f64, shift: f64| {
        let mut point = point.clone();
        (point[0][0], point[1][0]) = (shift + residual, shift);
        formula.evaluate(parameters, &point).loss().value
    };
    formula.predictions == 1
        && kinds == [ArgumentKind::Real; 2]
        && [-2.75, -0.25, 0.5, 1.75]
            .into_iter()
            .all(|residual| loss(residual, 0.0) == loss(residual, 3.0))
}

/// A sample in the domain, of round numbers if there is one.
fn plain_sample(formula: &Formula, parameters: &[f64]) -> Option<Point> {
    let is_inside = |point: &Point| {
        let evaluation = formula.evaluate(parameters, point);
        evaluation.is_valid() && evaluation.loss().value.is_finite()
    };
    let filled = |prediction: f64, datum: f64| -> Point {
        let fill = |input: &loss_formula::Input| match input.kind {
            _ if input.argument < formula.predictions => prediction,
            InputKind::Bool => 1.0,
            _ => datum,
        };
        formula.inputs.iter().map(|input| vec![fill(input)]).collect()
    };
    // Rows of one repeated number would be all ties.
    if formula
        .arguments
        .iter()
        .all(|argument| matches!(argument.kind, ArgumentKind::Real | ArgumentKind::Bool))
    {
        let origin =
            Some(filled(0.0, 0.0)).filter(|point| follows_target(formula, parameters, point));
        let others = [(0.0, 1.0), (0.5, 1.0), (1.0, 2.0), (0.5, 0.5)]
            .map(|(prediction, datum)| filled(prediction, datum));
        if let Some(point) = origin.into_iter().chain(others).find(is_inside) {
            return Some(point);
        }
    }
    let mut sampler = Sampler::new(formula, Precision::Double, 0);
    if let Some(len) = sampler.row_lens().into_iter().min_by_key(|len| len.abs_diff(3)) {
        sampler.set_row_len(len);
    }
    let points = sampler.points(parameters, Spread::Ordinary, 16);
    let rounded = points.iter().map(|point| {
        point
            .iter()
            .map(|input| input.iter().map(|x| (x * 10.0).round() / 10.0).collect())
            .collect()
    });
    let size = |point: &Point| point.iter().flatten().map(|x| (x.abs() - 1.0).abs()).sum::<f64>();
    let plainest = rounded.filter(is_inside).min_by(|a, b| size(a).total_cmp(&size(b)));
    plainest.or_else(|| points.into_iter().find(is_inside))
}
