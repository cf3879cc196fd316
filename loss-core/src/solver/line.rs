//! Minimisation along a line.

use super::{Objective, Point};

/// A value may rise by this share through rounding alone, so a smaller rise is left to the slope.
const NOISE: f64 = 1e-10;
/// A loss or a prediction beyond this has run off to infinity.
const HORIZON: f64 = 1e300;
/// Wolfe's condition: a rough search ends once the slope has shrunk to this share.
const FLATTENING: f64 = 0.9;
/// The most probes that a rough search spends inside its bracket.
const ROUGH_PROBES: usize = 40;

/// The loss falls without end.
pub(super) struct Unbounded;

/// The point `origin + t * direction`, with the slope there.
#[derive(Clone)]
struct Probe {
    t: f64,
    point: Point,
    slope: f64,
}

struct Line<'a> {
    objective: &'a Objective<'a>,
    origin: Vec<f64>,
    direction: &'a [f64],
}

pub(super) fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// The nearest minimum along one coordinate, to the last bit.
pub(super) fn along_coordinate(
    objective: &Objective<'_>,
    from: Point,
    coordinate: usize,
) -> Result<Point, Unbounded> {
    let (x, slope) = (from.x[coordinate], from.gradient[coordinate]);
    if slope == 0.0 {
        return Ok(from);
    }
    // With the origin at 0, `t` is the coordinate itself, and can take every float.
    let (mut origin, mut direction) = (from.x.clone(), vec![0.0; from.x.len()]);
    (origin[coordinate], direction[coordinate]) = (0.0, -slope.signum());
    let start = Probe { t: x * direction[coordinate], slope: -slope.abs(), point: from };
    let step = if x == 0.0 { 1e-3 } else { (1e-3 * x.abs()).max(f64::MIN_POSITIVE) };
    Line { objective, origin, direction: &direction }.search(start, step, false)
}

/// A good step along a direction of descent whose natural length is 1.
pub(super) fn roughly(
    objective: &Objective<'_>,
    from: &Point,
    direction: &[f64],
) -> Result<Point, Unbounded> {
    let start = Probe { t: 0.0, slope: dot(&from.gradient, direction), point: from.clone() };
    Line { objective, origin: from.x.clone(), direction }.search(start, 1.0, true)
}

impl Line<'_> {
    fn probe(&self, t: f64) -> Result<Option<Probe>, Unbounded> {
        let x = self.origin.iter().zip(self.direction).map(|(origin, d)| origin + t * d).collect();
        let Some(point) = self.objective.at(x) else { return Ok(None) };
        if point.value < -HORIZON {
            return Err(Unbounded);
        }
        Ok(Some(Probe { t, slope: dot(&point.gradient, self.direction), point }))
    }

    /// The loss falls at `low`. At `high` it has stopped falling, or left the domain.
    fn search(&self, start: Probe, mut step: f64, rough: bool) -> Result<Point, Unbounded> {
        let (first_value, first_slope) = (start.point.value, start.slope);
        let is_no_higher =
            |probe: &Probe, than: f64| probe.point.value <= than + NOISE * than.abs();
        let is_enough = |probe: &Probe| {
            let is_flat =
                probe.slope.abs() <= -FLATTENING * first_slope && is_no_higher(probe, first_value);
            rough && (is_flat || (probe.slope >= 0.0 && probe.point.value < first_value))
        };
        let (mut low, mut high) = (start, None::<(f64, Option<Probe>)>);
        let mut latest = [(low.t, low.slope); 2];
        let (mut growth, mut widths, mut probes) = (2.0, [u64::MAX; 2], 0);
        loop {
            let t = match &high {
                None if low.t + step > HORIZON => return Err(Unbounded),
                None => {
                    let t = low.t + step;
                    growth *= 2.0;
                    step *= growth;
                    t
                }
                Some((end, _)) => {
                    let width = rank(*end).abs_diff(rank(low.t));
                    probes += 1;
                    if width <= 1 || (rough && probes > ROUGH_PROBES) {
                        break;
                    }
                    let is_slow = width > widths[0] / 2;
                    widths = [widths[1], width];
                    match secant(latest) {
                        t if !is_slow && (low.t..=*end).contains(&t) => {
                            t.clamp(low.t.next_up(), end.next_down())
                        }
                        // Half of the floats above 0 are far too small to be a step.
                        _ if rough && low.t == 0.0 => end / (probes * probes + 1) as f64,
                        _ => unrank(rank(low.t).midpoint(rank(*end))),
                    }
                }
            };
            let probe = self.probe(t)?;
            if let Some(probe) = &probe {
                latest = [latest[1], (t, probe.slope)];
            }
            match probe {
                Some(probe) if is_enough(&probe) => return Ok(probe.point),
                Some(probe) if probe.slope < 0.0 && is_no_higher(&probe, low.point.value) => {
                    low = probe
                }
                probe => high = Some((t, probe)),
            }
        }
        let Some((_, Some(high))) = high else { return Ok(low.point) };
        let rise = high.point.value - low.point.value;
        if rough || rise.abs() > NOISE * low.point.value.abs() {
            return Ok(if rise < 0.0 { high.point } else { low.point });
        }
        // The ends are neighbours. A kink's own slope differs from that on its far side too.
        let bend = |end: &Probe, beyond: f64| {
            Ok(self.probe(beyond)?.map_or(0.0, |beyond| (beyond.slope - end.slope).abs()))
        };
        let is_high =
            high.slope == 0.0 || bend(&high, high.t.next_up())? > bend(&low, low.t.next_down())?;
        Ok(if is_high { high.point } else { low.point })
    }
}

/// Where the line through two slopes crosses 0.
fn secant([(a, slope_a), (b, slope_b)]: [(f64, f64); 2]) -> f64 {
    b - slope_b * ((b - a) / (slope_b - slope_a))
}

/// The position of a float among all floats. Halving by rank ends in 64 steps at any scale.
fn rank(x: f64) -> i64 {
    let magnitude = x.abs().to_bits() as i64;
    if x < 0.0 { -magnitude } else { magnitude }
}

fn unrank(rank: i64) -> f64 {
    f64::from_bits(rank.unsigned_abs()).copysign(rank as f64)
}
