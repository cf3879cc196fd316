//! Moves one coordinate until a gap is zero, or as near as floats allow.

use super::Sampler;
use super::precision::shorten;
use crate::evaluate::{Detach, Direction, Gap, Jet, Scope, sign};

/// A value of the coordinate, with the gap there.
#[derive(Clone, Copy)]
pub(crate) struct Probe {
    pub at: f64,
    pub gap: Jet,
}

impl Probe {
    fn newton(&self) -> f64 {
        -self.gap.value / self.gap.first
    }
}

impl Sampler<'_> {
    pub(crate) fn probe(&mut self, gap: Gap, x: &mut [f64], axis: usize, at: f64) -> Probe {
        x[axis] = at;
        self.evaluator.detach = Detach::Follows;
        self.evaluator.run(Scope::Node(gap.within), x, Direction::Axis(axis));
        self.evaluator.detach = Detach::Stops;
        Probe { at, gap: gap.read(&self.evaluator.state) }
    }

    /// Leaves `x[axis]` at a zero of the gap, or next to a change of its sign. On failure `x` is
    /// as it was.
    pub(crate) fn root(&mut self, gap: Gap, x: &mut [f64], axis: usize) -> Option<Probe> {
        let start = x[axis];
        let found = self.bracket(gap, x, axis).and_then(|ends| self.narrow(gap, x, axis, ends));
        let found = found.map(|root| self.simplest(gap, x, axis, root));
        x[axis] = found.map_or(start, |root| root.at);
        found
    }

    /// Newton's method with a step that doubles while it helps, so that it passes through
    /// exponential tails and into narrow pieces alike. Where it stalls, it starts elsewhere.
    fn bracket(&mut self, gap: Gap, x: &mut [f64], axis: usize) -> Option<[Probe; 2]> {
        let mut near = self.probe(gap, x, axis, x[axis]);
        let (mut boost, mut misses, mut restarts) = (1.0, 0, 0);
        for _ in 0..40 {
            if near.gap.value == 0.0 {
                return Some([near, near]);
            }
            let mut next = self.precision.round(near.at + boost * near.newton());
            if next == near.at && near.gap.first.is_finite() {
                next += self.precision.step(next).copysign(near.newton());
            }
            let restart = !next.is_finite() || next == near.at || misses > 4;
            if restart {
                restarts += 1;
                next = self.scatter(x, near.at, restarts);
            }
            if restarts > 5 || self.is_spent() {
                return None;
            }
            let far = self.probe(gap, x, axis, next);
            if near.gap.value.is_nan() {
                near = far;
            } else if sign(far.gap.value) != sign(near.gap.value) {
                return Some([near, far]);
            } else if restart {
                (near, boost, misses) = (far, 1.0, 0);
            } else if far.gap.value.abs() < 0.99 * near.gap.value.abs() {
                (near, boost) = (far, 2.0 * boost);
            } else {
                (boost, misses) = (if boost > 1.0 { 1.0 } else { 0.25 * boost }, misses + 1);
            }
        }
        None
    }

    /// Somewhere else to start: mirrored, far to each side, or at a number that the formula knows.
    fn scatter(&mut self, x: &[f64], from: f64, attempt: usize) -> f64 {
        let reach = 1.0 + 2.0 * x.iter().fold(0.0, |size: f64, each| size.max(each.abs()));
        let next = match attempt {
            1 => -reach.copysign(from),
            2 => 8.0 * reach.copysign(-from),
            3 => self.generic(),
            _ => self.hint() + self.generic(),
        };
        self.precision.round(next.clamp(-1e30, 1e30))
    }

    /// Newton's method inside the bracket while it converges fast, and else bisection by rank,
    /// which takes at most 64 steps at any scale. The far end may be NaN, or lie on a stretch
    /// where the gap is 0, whose edge is then the root.
    fn narrow(&mut self, gap: Gap, x: &mut [f64], axis: usize, ends: [Probe; 2]) -> Option<Probe> {
        let [mut near, mut far] = ends;
        let precision = self.precision;
        let (mut boost, mut undefined) = (1.0, 0);
        loop {
            let ranks = [precision.rank(near.at), precision.rank(far.at)];
            let (low, high) = (ranks[0].min(ranks[1]), ranks[0].max(ranks[1]));
            let best = if far.gap.value.abs() <= near.gap.value.abs() { far } else { near };
            if high - low <= 1 || (far.gap.value == 0.0 && far.gap.first != 0.0) {
                return (!far.gap.value.is_nan()).then_some(best);
            }
            undefined += usize::from(far.gap.value.is_nan());
            if undefined > 16 || self.is_spent() {
                return None;
            }
            let guide = if best.gap.value == 0.0 { near } else { best };
            let newton = guide.at + boost * guide.newton();
            let mut rank = precision.rank(newton);
            if !newton.is_finite() || rank < low || rank > high {
                rank = if low < 0 && high > 0 { 0 } else { low + (high - low) / 2 };
            }
            let next = self.probe(gap, x, axis, precision.at_rank(rank.clamp(low + 1, high - 1)));
            let is_fast =
                next.gap.value.abs() < guide.gap.value.abs() / 8.0 && next.gap.value != 0.0;
            boost = if is_fast { 1.0 } else { 4.0 * boost };
            if sign(next.gap.value) == sign(near.gap.value) {
                near = next;
            } else {
                far = next;
            }
        }
    }

    /// Rounding makes a gap 0 at many neighbouring numbers. The shortest is most often the true root.
    fn simplest(&mut self, gap: Gap, x: &mut [f64], axis: usize, root: Probe) -> Probe {
        let blur = 8.0 * self.precision.unit() * root.gap.error / root.gap.first.abs();
        let short = if root.at.abs() <= blur { 0.0 } else { shorten(root.at, 20) };
        if short != root.at && blur.is_finite() && (short - root.at).abs() <= blur {
            let simple = self.probe(gap, x, axis, short);
            if simple.gap.value == 0.0 {
                return simple;
            }
        }
        root
    }
}
