//! Measures how far a function's values are from any smooth curve.
//!
//! Long sums, cancellation and `f32` arithmetic all put more error into a value than its own
//! rounding. Seen closely, such a function is a staircase or a saw, with a slope that means nothing.

use super::ladder::{Ladder, Sample};

/// Where a cluster samples, in steps. Uneven gaps keep it out of phase with a staircase.
const CLUSTER: [f64; 8] = [1.0, 1.83, 2.91, 3.67, 4.79, 5.53, 6.61, 7.47];
/// The order of the differences that remove the smooth part.
const ORDER: usize = 4;
/// Clusters are this many rungs apart, a factor of 18.
const STRIDE: usize = 3;
/// Where an interval is cut: unevenly, so that equal stairs on both sides do not cancel.
const CUT: f64 = 0.381_966;
/// From a root mean square to a bound.
const PEAK: f64 = 3.0;

/// The root mean square of the noise that would explain the differences of a cluster.
fn roughness(ladder: &mut Ladder<'_>, step: f64) -> f64 {
    let samples = CLUSTER.map(|place| ladder.sample(place * step));
    let differences = samples.windows(ORDER + 1).map(|window| {
        let (mut sum, mut squares) = (0.0, 0.0);
        for (i, sample) in window.iter().enumerate() {
            let others = window.iter().enumerate().filter(|&(j, _)| j != i);
            let weight: f64 =
                others.map(|(_, other)| step / (sample.offset - other.offset)).product();
            sum += weight * (sample.value - window[0].value);
            squares += weight * weight;
        }
        sum / squares.sqrt()
    });
    differences.fold(0.0, f64::hypot) / ((CLUSTER.len() - ORDER) as f64).sqrt()
}

/// Whether the function still leaves its chord by `height` on ever shorter intervals within a
/// cluster. Rounding does, because it is made of jumps. A wave or a root does not.
fn stays_rough(ladder: &mut Ladder<'_>, step: f64, height: f64) -> bool {
    let cut = |ladder: &mut Ladder<'_>, from: Sample, to: Sample| {
        let middle = ladder.sample(from.offset + CUT * (to.offset - from.offset));
        let chord =
            (to.value - from.value) * ((middle.offset - from.offset) / (to.offset - from.offset));
        ([from, middle, to], (middle.value - from.value - chord).abs())
    };
    let [from, to] =
        [CLUSTER[0], CLUSTER[CLUSTER.len() - 1]].map(|place| ladder.sample(place * step));
    let (mut interval, _) = cut(ladder, from, to);
    let mut calm = 0;
    while (interval[2].offset - interval[0].offset).abs()
        > (4.0 * ladder.resolution()).max(1e-9 * step.abs())
    {
        let (low, high) =
            (cut(ladder, interval[0], interval[1]), cut(ladder, interval[1], interval[2]));
        let (rougher, departure) = if low.1 >= high.1 { low } else { high };
        calm = if departure < height { calm + 1 } else { 0 };
        if calm == 3 || departure.is_nan() {
            return calm < 3;
        }
        interval = rougher;
    }
    true
}

/// A bound on the noise within `reach` of the point, or 0 if none shows.
///
/// Noise is as rough at one spacing as at the next. A bend is 18⁴ times rougher at the next, and a
/// kink or a jump falls into one cluster only.
pub(super) fn survey(ladder: &mut Ladder<'_>, reach: f64) -> f64 {
    let steps: Vec<f64> =
        ladder.rungs.iter().rev().skip(1).step_by(STRIDE).map(|rung| rung.step).collect();
    let (mut noise, mut previous) = (0.0_f64, None);
    for step in steps.into_iter().take_while(|&step| step <= reach / 8.0) {
        let [left, right] = [-step, step].map(|step| roughness(ladder, step));
        // Where one side is outside the domain, the other speaks for both.
        let [c, d] = [
            if left.is_finite() { left } else { right },
            if right.is_finite() { right } else { left },
        ];
        let Some([a, b]) = previous.replace([c, d]) else { continue };
        let level = a.hypot(b).hypot(c.hypot(d)) / 2.0;
        let is_level = [a, b, c, d].iter().filter(|&&each| each > level / 6.0).count() >= 3
            && level < 3.0 * a.max(b);
        // Where the function is far larger than at the point, so is its rounding.
        let change = ladder
            .changes(CLUSTER[CLUSTER.len() - 1] * step)
            .map(|change| change.value.abs())
            .fold(0.0, f64::max);
        let is_remote = noise > 0.0 && level < f64::from(f32::EPSILON) * change;
        let is_news =
            PEAK * level > ladder.noise_at(ladder.value, 0.0).max(1.5 * noise) && !is_remote;
        if is_level
            && is_news
            && [-step, step].into_iter().all(|step| stays_rough(ladder, step, level / 16.0))
        {
            noise = PEAK * level;
        }
    }
    noise
}

pub(super) struct Stair {
    pub height: f64,
    /// Whether it stands just where the input goes from one `f32` to the next.
    pub rounds_to_f32: bool,
}

/// For a function that is exactly flat around the point, the first change that it makes: next to
/// nothing past a kink, and one stair where it is rounded. `None` if it is flat at every step.
pub(super) fn first_stair(ladder: &mut Ladder<'_>) -> Option<Stair> {
    let moved = ladder.changes(f64::INFINITY).filter(|change| change.value != 0.0);
    let Sample { offset: mut far, value: mut stair } = moved.last()?;
    let mut near = 0.0;
    for _ in 0..f64::MANTISSA_DIGITS {
        let middle = ladder.sample(0.5 * (near + far));
        if middle.offset == near || middle.offset == far || !middle.value.is_finite() {
            break;
        }
        if middle.value == ladder.value {
            near = middle.offset;
        } else {
            (far, stair) = (middle.offset, middle.value - ladder.value);
        }
    }
    let [before, after] = [near, far].map(|offset| (ladder.at + offset) as f32);
    let rounds_to_f32 = (far - near).abs() < 1e-4 * f64::from((after - before).abs());
    Some(Stair { height: stair.abs(), rounds_to_f32 })
}
