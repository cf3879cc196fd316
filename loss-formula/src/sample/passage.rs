//! What a loss does as one coordinate passes through a boundary.

use super::Sampler;
use crate::evaluate::{Detach, Direction, Jet, Role, Scope, Shape, State, UNIT, sign};
use crate::{Class, NodeId, Op};

/// The loss at a point beside a boundary or on it, as an estimate of its limit there.
#[derive(Clone, Copy)]
pub(crate) struct Side {
    /// The value of the coordinate.
    pub at: f64,
    pub loss: Jet,
    pub piece: u64,
    /// The limit of the value, which may be taken further out, where rounding matters less.
    pub limit: f64,
    /// How far `limit` can be from the true limit.
    pub doubt: f64,
    /// How far the slope can be from its limit.
    pub slope_doubt: f64,
}

/// One crossing of a boundary.
pub(crate) struct Passage {
    /// The position among the evaluator's switches of the one that was sought.
    pub switch: usize,
    /// The root.
    pub x: Vec<f64>,
    pub axis: usize,
    /// Below and above the root, where they are in the domain.
    pub sides: [Option<Side>; 2],
    /// The root itself, where the gap is exactly 0.
    pub on: Option<Side>,
    /// Every switch that changes here.
    pub flipped: Vec<usize>,
    /// Nothing for a move of data, or where the evidence is not certain.
    pub class: Option<Class>,
    /// For a jump, the switch at fault and two of the three points whose values differ.
    pub jump: Option<(usize, [Side; 2])>,
}

impl Passage {
    pub fn point_at(&self, at: f64) -> Vec<f64> {
        let mut x = self.x.clone();
        x[self.axis] = at;
        x
    }
}

/// One run of the loss near the root.
struct View {
    side: Side,
    state: State,
    is_valid: bool,
}

/// A power law `|r|^a` moves by `1/a` times its slope times the distance on its way to the
/// boundary, so this factor covers every exponent down to 1e-5.
const POWER_LAW: f64 = 1e5;

/// How far the value at `distance` from a boundary can be from its limit.
fn value_doubt(loss: &Jet, distance: f64) -> f64 {
    let is_straight = loss.second.abs() * distance <= 1e-3 * loss.first.abs();
    let slope = loss.first.abs() + loss.first_noise();
    let doubt = loss.noise() + distance * slope * if is_straight { 8.0 } else { POWER_LAW };
    if doubt.is_nan() || loss.saturated { f64::INFINITY } else { doubt }
}

impl Sampler<'_> {
    /// Looks to both sides of a valid root. There is no passage if the loss ignores the switch there.
    pub(crate) fn passage(
        &mut self,
        switch: usize,
        element: usize,
        x: &[f64],
        axis: usize,
    ) -> Option<Passage> {
        let in_prediction =
            self.evaluator.formula.node(self.evaluator.switches[switch].node).depends.prediction;
        self.evaluator.detach = Detach::Follows;
        let centre = self.view(x, axis, x[axis], 0.0);
        if in_prediction {
            self.evaluator.detach = Detach::Holds;
        }
        let passage = self.pass(switch, element, x, axis, centre, in_prediction);
        self.evaluator.detach = Detach::Stops;
        passage
    }

    fn pass(
        &mut self,
        index: usize,
        element: usize,
        x: &[f64],
        axis: usize,
        mut centre: View,
        in_prediction: bool,
    ) -> Option<Passage> {
        let switch = self.evaluator.switches[index];
        if centre.state.role(switch.node, element) == Role::Unused && switch.shape == Shape::Tip {
            return None;
        }
        let [mut below, mut above] = self.clear_sides(index, element, x, axis, &centre)?;
        if ![&below, &centre, &above]
            .iter()
            .any(|view| view.is_valid && switch.matters(&view.state, element))
        {
            return None;
        }
        let is_exact = switch.gap.at(element).read(&centre.state).value == 0.0;
        let flips = self.flips([&below, &centre, &above]);
        let mut flipped: Vec<usize> = flips.iter().map(|&(switch, _)| switch).collect();
        flipped.dedup();
        let mut passage = Passage {
            switch: index,
            x: x.to_vec(),
            axis,
            sides: [&below, &above].map(|view| view.is_valid.then_some(view.side)),
            on: is_exact.then_some(centre.side),
            flipped,
            class: None,
            jump: None,
        };
        if !in_prediction
            || ![&below, &centre, &above].iter().all(|view| self.share_a_root(&flips, view))
        {
            return Some(passage);
        }
        for view in [&mut below, &mut above] {
            self.sharpen(view, x, axis);
        }
        // Rounding can put the root between two spellings of one boundary, on a piece that no
        // real number takes. It counts only where all of them are exactly 0.
        centre.is_valid = flips.iter().all(|&(switch, element)| {
            self.evaluator.switches[switch].gap.at(element).read(&centre.state).value == 0.0
        });
        centre.side.doubt = value_doubt(&centre.side.loss, above.side.at - x[axis]);
        let is_hole = centre.is_valid && centre.side.limit.is_nan();
        passage.jump = [[&below, &above], [&below, &centre], [&centre, &above]]
            .into_iter()
            .filter(|[a, b]| a.is_valid && b.is_valid)
            .filter(|[a, b]| (a.side.limit - b.side.limit).abs() > a.side.doubt + b.side.doubt)
            .find_map(|[a, b]| {
                // Without a step, only 0/0 can jump, as in `r / abs(r)`.
                let culprit = self.culprit(&flips, a, b).or(is_hole.then_some(index))?;
                Some((culprit, [a.side, b.side]))
            });
        passage.class = match passage.sides {
            _ if passage.jump.is_some() => Some(Class::Jump),
            [Some(below), Some(above)] => class_by_slope(below, above, x[axis]),
            _ => None,
        };
        Some(passage)
    }

    fn view(&mut self, x: &[f64], axis: usize, at: f64, distance: f64) -> View {
        let mut x = x.to_vec();
        x[axis] = at;
        let is_valid = at.is_finite() && self.is_valid(&x);
        self.evaluator.run(Scope::Loss, &x, Direction::Axis(axis));
        self.evaluator.trace();
        let loss = self.evaluator.loss();
        let side = Side {
            at,
            loss,
            piece: self.evaluator.piece(),
            limit: loss.value,
            doubt: value_doubt(&loss, distance),
            slope_doubt: loss.first_noise()
                + POWER_LAW * distance * (loss.second.abs() + loss.second_noise()),
        };
        View { side, state: self.evaluator.state.clone(), is_valid }
    }

    /// The nearest points at which rounding leaves no doubt about the side of any switch.
    fn clear_sides(
        &mut self,
        index: usize,
        element: usize,
        x: &[f64],
        axis: usize,
        centre: &View,
    ) -> Option<[View; 2]> {
        let (root, precision) = (x[axis], self.precision);
        let gap = self.evaluator.switches[index].gap.at(element);
        let mut distance = precision.step(root).max(2.0 * self.blur(&centre.state));
        for _ in 0..12 {
            let views = [-distance, distance]
                .map(|step| self.view(x, axis, precision.round(root + step), distance));
            let blur = views.iter().map(|view| self.blur(&view.state)).fold(0.0, f64::max);
            let has_left = views.iter().any(|view| {
                let gap = gap.read(&view.state);
                gap.value.abs() > 4.0 * precision.unit() * gap.error
            });
            if has_left && blur == 0.0 {
                return Some(views);
            }
            if self.is_spent() {
                break;
            }
            let least = if has_left { 2.0 * blur } else { precision.unit() };
            distance = (distance * if has_left { 2.0 } else { 16.0 }).max(least);
        }
        None
    }

    /// How far the coordinate must move to settle every switch that is within rounding of its root.
    fn blur(&mut self, state: &State) -> f64 {
        let mut widest: f64 = 0.0;
        for switch in self.evaluator.switches.iter() {
            for element in 0..switch.gap.count(state) {
                self.evaluator.work += 1;
                if switch.matters(state, element) {
                    let gap = switch.gap.at(element).read(state);
                    let noise = 4.0 * self.precision.unit() * gap.error;
                    if gap.value.abs() <= noise
                        && noise.is_finite()
                        && gap.first.abs() > gap.first_noise()
                    {
                        widest = widest.max(noise / gap.first.abs());
                    }
                }
            }
        }
        widest
    }

    /// The switches and elements whose gap changes its sign among these views.
    fn flips(&mut self, views: [&View; 3]) -> Vec<(usize, usize)> {
        let mut flips = Vec::new();
        for (index, switch) in self.evaluator.switches.iter().enumerate() {
            for element in 0..switch.gap.count(&views[0].state) {
                self.evaluator.work += 4;
                if views.iter().any(|view| switch.divides(&view.state, element)) {
                    let gaps = views.map(|view| switch.gap.at(element).read(&view.state));
                    let [a, b, c] = gaps.map(|gap| sign(gap.value));
                    // A corner whose gap only leaps over 0 is carried along by a step inside it.
                    let is_carried =
                        switch.shape == Shape::Corner && gaps.iter().all(|gap| gap.first == 0.0);
                    if (a != b || b != c) && !is_carried {
                        flips.push((index, element));
                    }
                }
            }
        }
        flips
    }

    /// Whether the flips can have one root. If not, a piece narrower than the spacing of the floats
    /// lies between the sides, and what looks like a jump may be a steep slope.
    fn share_a_root(&self, flips: &[(usize, usize)], view: &View) -> bool {
        let (mut low, mut high) = (f64::NEG_INFINITY, f64::INFINITY);
        for &(switch, element) in flips {
            let gap = self.evaluator.switches[switch].gap.at(element).read(&view.state);
            let offset = gap.value / gap.first;
            let slack = (8.0 * UNIT * gap.error + 4.0 * gap.second.abs() * offset * offset)
                / gap.first.abs();
            if offset.is_finite() && slack.is_finite() {
                (low, high) = (low.max(offset - slack), high.min(offset + slack));
            }
        }
        low <= high
    }

    /// Where cancellation drowns the value beside the boundary, as in `(1 - cos(r)) / (r * r)`,
    /// takes the limit from further out on the same piece.
    fn sharpen(&mut self, view: &mut View, x: &[f64], axis: usize) {
        let (root, side) = (x[axis], &mut view.side);
        if !view.is_valid || side.loss.noise() <= 1e-9 * side.limit.abs().max(1.0) {
            return;
        }
        for share in [1e-11, 1e-8, 1e-6, 1e-4] {
            let distance = share * root.abs().max(1.0);
            let far = self.view(x, axis, root + distance.copysign(side.at - root), distance);
            if !far.is_valid || far.side.piece != side.piece {
                break;
            }
            if far.side.doubt < side.doubt && distance > (side.at - root).abs() {
                (side.limit, side.doubt) = (far.side.limit, far.side.doubt);
            }
        }
    }

    /// The flipped step under the outermost `if` or `signum` whose own value jumps between two views.
    fn culprit(&mut self, flips: &[(usize, usize)], a: &View, b: &View) -> Option<usize> {
        let (formula, switches) = (self.evaluator.formula, &self.evaluator.switches);
        let distance = (a.side.at - b.side.at).abs();
        self.evaluator.work += a.state.jets.len();
        (0..formula.nodes.len()).rev().map(NodeId).find_map(|id| {
            let condition = match formula.node(id).op {
                Op::If(condition, ..) if !formula.node(id).is_condition => condition,
                Op::Call(crate::Function::Signum, _) => id,
                _ => return None,
            };
            (0..a.state.count(id)).find(|&at| {
                let (from, to) = (a.state.get(id, at), b.state.get(id, at));
                let drift = 8.0 * distance * (from.first.abs() + to.first.abs());
                a.state.role(id, at) == Role::Counts
                    && a.state.get(condition, at).value != b.state.get(condition, at).value
                    && ((from.value - to.value).abs() > drift || from.noise() + to.noise() > 1e-9)
            })?;
            let under = formula.reachable([condition]);
            let mut flipped = flips.iter().rev().map(|&(switch, _)| switch);
            flipped.find(|&switch| {
                switches[switch].shape == Shape::Step && under[switches[switch].node.0]
            })
        })
    }
}

/// Tells a kink from a smooth join.
pub(crate) fn class_by_slope(below: Side, above: Side, root: f64) -> Option<Class> {
    // A slope that grows like a power on the way in has no limit: that is a cusp.
    let is_cusp = |side: &Side| {
        let Jet { first, second, .. } = side.loss;
        first.abs() > 1.0 + side.loss.first_noise()
            && -second * (side.at - root) / first > 1e-3
            && second.abs() > side.loss.second_noise()
    };
    let change = (below.loss.first - above.loss.first).abs();
    if !(below.loss.value + above.loss.value + change).is_finite() {
        None
    } else if change > below.slope_doubt + above.slope_doubt || is_cusp(&below) || is_cusp(&above) {
        Some(Class::Kink)
    } else {
        Some(Class::Smooth)
    }
}
