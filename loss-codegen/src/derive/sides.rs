//! Derivatives on a boundary, from the loss as it is seen from just off it.

use super::tangent::{Course, Differentiator, Side};
use super::{comparisons, kink};
use crate::graph::{Expr, Op, Set, Unary, below};
use loss_formula::Comparison;

/// A second side that costs more than this is computed only when some lane is on a boundary.
const CHEAP_SIDE: u32 = 11;
/// The most pieces that are each watched for a jump.
const WATCHED: usize = 16;

pub(super) struct Sides<'a, 'g> {
    pub value: Expr<'g>,
    pub requirements: &'a [Expr<'g>],
    /// The comparisons in the gradient. Each is proved `smooth`, or is among the `kinks`.
    pub boundaries: Vec<Expr<'g>>,
    pub smooth: Set<'g>,
    pub kinks: Vec<Expr<'g>>,
}

/// One side.
pub(super) struct View<'g> {
    pub by: Differentiator<'g>,
    pub value: Expr<'g>,
}

impl<'g> View<'g> {
    pub fn of(value: Expr<'g>, course: Course, sign: f64, smooth: Set<'g>) -> Self {
        let mut by = Differentiator::on(Side { course, sign, smooth });
        Self { value: by.moved(value), by }
    }

    pub fn slope(&mut self, input: usize) -> Expr<'g> {
        self.by.derivative(self.value, input)
    }

    pub fn bend(&mut self, input: usize) -> Expr<'g> {
        let slope = self.slope(input);
        self.by.derivative(slope, input)
    }
}

impl<'g> Sides<'_, 'g> {
    /// The derivative by an input where there are kinks, given that of the selected piece.
    pub fn gradient(&self, input: usize, selected: Expr<'g>) -> Expr<'g> {
        let course = self.course(input, &self.kinks);
        let [mut left, mut right] =
            [-1.0, 1.0].map(|sign| View::of(self.value, course, sign, self.smooth.clone()));
        let [from_left, from_right] = [&mut left, &mut right].map(|view| {
            let slope = view.slope(input);
            self.or_selected(view, slope, selected)
        });
        let between = |left, right| match course {
            _ if left == right => right,
            Course::Along(_) => kink::steepest(left, right),
            // Each side is a limit of gradients, so for a convex loss their mean is a subgradient.
            _ => mean(left, right),
        };
        let at_kink = between(from_left, from_right);
        let [has_left, has_right] =
            [&mut left, &mut right].map(|view| self.is_inside(view, course));
        let inside = has_left
            .select(has_right.select(at_kink, from_left), has_right.select(from_right, selected));
        let left_jumps = self.jumps(&mut left, course, from_left);
        let right_jumps = self.jumps(&mut right, course, from_right);
        let everywhere = match left_jumps | right_jumps {
            never if never.op() == Op::Truth(false) => inside,
            jumps => {
                // The conditions stay, but `abs`, `min` and `max` still move to one side together.
                let [own_left, own_right] =
                    [&mut left, &mut right].map(|view| view.by.derivative(self.value, input));
                let on_left = has_left & !left_jumps & !differs(own_left, from_left);
                let on_right = has_right & !right_jumps & !differs(own_right, from_right);
                // A piece that covers neither side may have a kink of its own there.
                let alone = has_right.select(between(own_left, own_right), own_left);
                let own = (on_right | !has_left).select(own_right, alone);
                jumps.select(on_left.select(own_left, own), inside)
            }
        };
        self.only_on_ties(input, &self.kinks, everywhere, selected)
    }

    /// The second derivative by an input, given that of the selected piece.
    pub fn hessian(&self, input: usize, selected: Expr<'g>) -> Expr<'g> {
        // Pieces selected by two comparisons that tie together could lie on opposite sides.
        if self.kinks.is_empty() && comparisons(&[selected]).len() <= 1 {
            return selected;
        }
        let is_row = self.is_row(input);
        let course =
            if is_row { self.course(input, &self.boundaries) } else { Course::Along(input) };
        let from = |view: &mut View<'g>| {
            let bend = view.bend(input);
            // The other elements of a row must not jump along with this one.
            let spoilt =
                if is_row { self.jumps(view, course, bend) } else { selected.graph.truth(false) };
            let bend = self.or_selected(view, bend, selected);
            if spoilt.op() == Op::Truth(false) {
                return bend;
            }
            let own_slope = view.by.derivative(self.value, input);
            spoilt.select(view.by.derivative(own_slope, input), bend)
        };
        let mut right = View::of(self.value, course, 1.0, Set::default());
        let bend = match self.is_inside(&mut right, course) {
            always if always.op() == Op::Truth(true) => from(&mut right),
            has_right => {
                let mut left = View::of(self.value, course, -1.0, Set::default());
                let otherwise = self.is_inside(&mut left, course).select(from(&mut left), selected);
                has_right.select(from(&mut right), otherwise)
            }
        };
        self.only_on_ties(input, &self.boundaries, bend, selected)
    }

    fn is_row(&self, input: usize) -> bool {
        self.value.graph.node(Op::Input(input)).is_row()
    }

    fn course(&self, input: usize, moving: &[Expr<'g>]) -> Course {
        let is_equation = |x: Expr<'g>| {
            matches!(x.op(), Op::Compare(Comparison::Equal | Comparison::NotEqual, ..))
        };
        match self.boundaries[..] {
            _ if moving.iter().all(|x| x.holds_one_coordinate()) => Course::Along(input),
            // A tie may hold over a region, as `row_max(z) == z[label]` does, and then has no far side.
            // Pieces that meet there have the same slope too, but those of a jump need not.
            [only] if !is_equation(only) && !self.value.graph.formula.allowed.jump => {
                Course::Across
            }
            _ => Course::Oblique,
        }
    }

    /// Where this side lies inside the domain.
    fn is_inside(&self, view: &mut View<'g>, course: Course) -> Expr<'g> {
        let graph = self.value.graph;
        let is_other_piece = view.value != self.value && view.value.facts().undefined;
        let is_defined = if is_other_piece { !view.value.is_nan() } else { graph.truth(true) };
        let Course::Along(input) = course else { return is_defined };
        let x = graph.node(Op::Input(input));
        let is_closed = |c: &Expr<'g>| {
            matches!(c.op(), Op::Compare(Comparison::LessOrEqual | Comparison::GreaterOrEqual, ..))
        };
        let has_edge = |requirement: &Expr<'g>| {
            requirement.facts().predictions & x.facts().predictions != 0
                && (!x.is_row() || requirement.holds_one_coordinate())
                && comparisons(&[*requirement]).iter().any(is_closed)
        };
        self.requirements.iter().copied().filter(has_edge).fold(
            is_defined,
            |inside, requirement| {
                let holds = view.by.moved(requirement);
                inside & if x.is_row() { holds } else { !(!holds).anywhere() }
            },
        )
    }

    /// A piece can be NaN at its own edge, as `sin(x) / x` is. The selected piece then stands.
    fn or_selected(&self, view: &View<'g>, side: Expr<'g>, selected: Expr<'g>) -> Expr<'g> {
        let is_singular =
            view.value != self.value && (side.facts().singular || view.value.facts().undefined);
        if is_singular {
            (side.is_nan() | view.value.is_nan()).select(selected, side)
        } else {
            side
        }
    }

    /// Where the loss jumps on the way to a side whose derivative is `slope`.
    ///
    /// Jumps in several coordinates can cancel in the value, as a shift of all logits does. So where
    /// the derivative mixes coordinates, a jump in any piece counts.
    fn jumps(&self, view: &mut View<'g>, course: Course, slope: Expr<'g>) -> Expr<'g> {
        let never = self.value.graph.truth(false);
        if !self.value.graph.formula.allowed.jump || view.value == self.value {
            return never;
        }
        let unmoved = below([self.value]);
        let is_moved_reduction = |x: &Expr<'g>| {
            matches!(x.op(), Op::Reduce(..) | Op::Along(..))
                && x.varies()
                && unmoved.binary_search(x).is_err()
        };
        let mixes = match course {
            Course::Along(input) => {
                self.is_row(input) && below([slope]).iter().any(is_moved_reduction)
            }
            _ => true,
        };
        let is_piecewise = |x: &&Expr<'g>| {
            mixes && matches!(x.op(), Op::Select(c, ..) if !comparisons(&[c]).is_empty())
        };
        let watched = unmoved.iter().filter(is_piecewise).take(WATCHED).chain([&self.value]);
        watched.fold(never, |any, &x| any | differs(view.by.moved(x), x).anywhere())
    }

    /// Uses the sides only where a condition on this input is tied. Elsewhere the selected piece is
    /// right, whatever jumps in the other inputs, and the kernel can skip the sides' work.
    fn only_on_ties(
        &self,
        input: usize,
        moving: &[Expr<'g>],
        sides: Expr<'g>,
        selected: Expr<'g>,
    ) -> Expr<'g> {
        let shared: Set<'g> = below([selected, self.value]).into_iter().collect();
        let extra: Vec<_> = below([sides]).into_iter().filter(|x| !shared.contains(x)).collect();
        let cost: u32 = extra.iter().filter(|x| !x.is_uniform()).map(|x| x.op().cost()).sum();
        let moving: Vec<_> =
            moving.iter().filter(|x| x.facts().predictions & 1 << input != 0).collect();
        // A tie in one element reaches the others through a reduction, unless it is that element's own.
        let spreads = |x: Expr<'g>| x.is_row() && !(self.is_row(input) && x.holds_one_coordinate());
        let is_worth_it =
            cost > CHEAP_SIDE + 2 * moving.len() as u32 && !moving.iter().any(|&&x| spreads(x));
        if !(is_worth_it || moving.is_empty() || self.value.graph.formula.allowed.jump) {
            return sides;
        }
        let ties = moving.iter().filter_map(|&&x| match x.op() {
            Op::Compare(_, a, b) => {
                Some(if spreads(x) { a.equals(b).anywhere() } else { a.equals(b) })
            }
            _ => None,
        });
        let on_boundary = ties.fold(selected.graph.truth(false), |a, b| a | b);
        on_boundary.called("on_boundary").select(sides, selected)
    }
}

/// Where each side is either one row or 0, as under a hinge, it takes one product for each element.
fn mean<'g>(left: Expr<'g>, right: Expr<'g>) -> Expr<'g> {
    let gated = |x: Expr<'g>| match x.op() {
        Op::Select(c, row, zero) if zero.is(0.0) && !c.is_row() => Some((c.select(0.5, 0.0), row)),
        Op::Select(c, zero, row) if zero.is(0.0) && !c.is_row() => Some((c.select(0.0, 0.5), row)),
        _ => None,
    };
    match (gated(left), gated(right)) {
        (Some((j, a)), Some((k, b))) if a == b && a.is_row() => {
            (j + k).exceeds(0.0).select((j + k) * a, 0.0)
        }
        _ => 0.5 * left + 0.5 * right,
    }
}

/// Whether two values are more than some 16 ulp apart, in whichever float type they have.
fn differs<'g>(a: Expr<'g>, b: Expr<'g>) -> Expr<'g> {
    let size = b.call(Unary::Abs);
    if a == b {
        a.graph.truth(false)
    } else {
        (size + (a - b).call(Unary::Abs) * 0.031_25).exceeds(size)
    }
}
