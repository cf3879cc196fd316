//! The gradient and the Hessian's diagonal, right on boundaries too.

mod curvature;
mod kink;
mod smooth;
mod tangent;

pub(crate) use curvature::curvature;
pub(crate) use tangent::Differentiator;

use crate::graph::{Expr, Op, Set, Unary, below};
use loss_formula::Comparison;
use tangent::{Course, Side};

/// Most comparisons that a proof of smoothness is tried for.
const PROOFS: usize = 12;
/// A second side that costs more than this is computed only when some lane is on a boundary.
const CHEAP_SIDE: u32 = 16;

/// Each list has one entry for each prediction input.
pub(crate) struct Derivatives<'g> {
    pub gradient: Vec<Expr<'g>>,
    pub hessian: Vec<Expr<'g>>,
    /// The gradient of the selected piece, which is the gradient everywhere off the boundaries.
    pub piecewise: Vec<Expr<'g>>,
}

/// Differentiates a loss whose domain is where all the requirements hold.
pub(crate) fn derive<'g>(value: Expr<'g>, requirements: &[Expr<'g>]) -> Derivatives<'g> {
    let mut selected = Differentiator::default();
    let piecewise = gradient(value, &mut selected);
    let boundaries = comparisons(&piecewise);
    let provable = boundaries.iter().take(PROOFS).copied();
    let smooth: Set<'g> = provable.filter(|&c| smooth::is_smooth(c, &piecewise)).collect();
    let kinks: Vec<_> = boundaries.iter().copied().filter(|c| !smooth.contains(c)).collect();
    if kinks.is_empty() {
        let hessian = diagonal(&piecewise, &mut selected);
        // Pieces selected by two comparisons that tie together could lie on opposite sides.
        if comparisons(&hessian).len() <= 1 {
            return Derivatives { gradient: piecewise.clone(), hessian, piecewise };
        }
    }
    let sides = Sides { value, requirements, course: course(&kinks, &boundaries) };
    let gradient = if kinks.is_empty() {
        piecewise.clone()
    } else {
        sides.gradient(&piecewise, &kinks, smooth)
    };
    let hessian = sides.hessian(&piecewise, &mut selected);
    Derivatives { gradient, hessian, piecewise }
}

fn gradient<'g>(value: Expr<'g>, by: &mut Differentiator<'g>) -> Vec<Expr<'g>> {
    let inputs = 0..value.graph.formula.prediction_inputs().len();
    inputs.map(|input| by.derivative(value, input)).collect()
}

pub(crate) fn diagonal<'g>(gradient: &[Expr<'g>], by: &mut Differentiator<'g>) -> Vec<Expr<'g>> {
    gradient.iter().enumerate().map(|(input, &slope)| by.derivative(slope, input)).collect()
}

/// The comparisons that a prediction can cross.
fn comparisons<'g>(roots: &[Expr<'g>]) -> Vec<Expr<'g>> {
    let nodes = below(roots.iter().copied()).into_iter();
    nodes.filter(|x| matches!(x.op(), Op::Compare(..)) && x.varies()).collect()
}

/// Whether it depends on one prediction alone, or on one element of a row of them.
fn holds_one_coordinate(x: Expr<'_>) -> bool {
    let facts = x.facts();
    let input = x.graph.node(Op::Input(facts.predictions.trailing_zeros() as usize));
    facts.predictions.count_ones() == 1 && !(facts.coupled && input.is_row())
}

fn course(kinks: &[Expr<'_>], boundaries: &[Expr<'_>]) -> Course {
    match boundaries {
        _ if kinks.iter().all(|&kink| holds_one_coordinate(kink)) => Course::Diagonal,
        [only]
            if !matches!(only.op(), Op::Compare(Comparison::Equal | Comparison::NotEqual, ..)) =>
        {
            Course::Across
        }
        _ => Course::Oblique,
    }
}

/// The loss as seen from just off its boundaries.
struct Sides<'a, 'g> {
    value: Expr<'g>,
    requirements: &'a [Expr<'g>],
    course: Course,
}

/// One side.
struct View<'g> {
    by: Differentiator<'g>,
    value: Expr<'g>,
    gradient: Vec<Expr<'g>>,
}

impl<'g> Sides<'_, 'g> {
    fn view(&self, sign: f64, smooth: Set<'g>) -> View<'g> {
        let mut by = Differentiator::on(Side { course: self.course, sign, smooth });
        let value = by.moved(self.value);
        let gradient = gradient(value, &mut by);
        View { by, value, gradient }
    }

    /// Where this side of an input lies inside the domain.
    fn is_inside(&self, view: &mut View<'g>, input: usize) -> Expr<'g> {
        let x = self.value.graph.node(Op::Input(input));
        let has_edge = |requirement: &Expr<'g>| {
            let is_closed = |c: &Expr<'g>| {
                matches!(
                    c.op(),
                    Op::Compare(Comparison::LessOrEqual | Comparison::GreaterOrEqual, ..)
                )
            };
            self.course == Course::Diagonal
                && requirement.facts().predictions == x.facts().predictions
                && holds_one_coordinate(*requirement)
                && comparisons(&[*requirement]).iter().any(is_closed)
        };
        let edges = self.requirements.iter().copied().filter(has_edge);
        edges.fold(x.graph.truth(true), |inside, requirement| {
            let holds = view.by.moved(requirement);
            inside & if x.is_row() { holds } else { !(!holds).anywhere() }
        })
    }

    /// A piece can be NaN at its own edge, as `sin(x) / x` is. The selected piece then stands.
    fn or_selected(
        &self,
        view: &View<'g>,
        side: Expr<'g>,
        selected: impl FnOnce() -> Expr<'g>,
    ) -> Expr<'g> {
        let has_other_piece = view.value != self.value && side.facts().singular;
        if has_other_piece { side.is_nan().select(selected(), side) } else { side }
    }

    fn gradient(
        &self,
        piecewise: &[Expr<'g>],
        kinks: &[Expr<'g>],
        smooth: Set<'g>,
    ) -> Vec<Expr<'g>> {
        let (mut left, mut right) = (self.view(-1.0, smooth.clone()), self.view(1.0, smooth));
        let jumps = match self.value.graph.formula.allowed.jump {
            true => differ(left.value, self.value) | differ(right.value, self.value),
            false => self.value.graph.truth(false),
        };
        let slope = |(input, &selected): (usize, &Expr<'g>)| {
            let [from_left, from_right] = [&left, &right]
                .map(|view| self.or_selected(view, view.gradient[input], || selected));
            let between = match self.course {
                _ if from_left == from_right => from_right,
                Course::Diagonal => kink::steepest(from_left, from_right),
                // Each side is a limit of gradients, so for a convex loss their mean is a subgradient.
                _ => 0.5 * from_left + 0.5 * from_right,
            };
            let inside = self.is_inside(&mut right, input).select(between, from_left);
            let inside = self.is_inside(&mut left, input).select(inside, from_right);
            only_on_ties(jumps.select(selected, inside), selected, kinks)
        };
        piecewise.iter().enumerate().map(slope).collect()
    }

    fn hessian(&self, piecewise: &[Expr<'g>], selected: &mut Differentiator<'g>) -> Vec<Expr<'g>> {
        let (mut right, mut left) = (self.view(1.0, Set::default()), None);
        let mut second = |view: &mut View<'g>, input: usize| {
            let side = view.by.derivative(view.gradient[input], input);
            self.or_selected(view, side, || selected.derivative(piecewise[input], input))
        };
        let entry = |input| {
            let (inside, from_right) =
                (self.is_inside(&mut right, input), second(&mut right, input));
            if inside.op() == Op::Truth(true) {
                return from_right;
            }
            let left = left.get_or_insert_with(|| self.view(-1.0, Set::default()));
            inside.select(from_right, second(left, input))
        };
        (0..piecewise.len()).map(entry).collect()
    }
}

/// Whether two values are more than some 16 ulp apart, in whichever float type they have.
fn differ<'g>(a: Expr<'g>, b: Expr<'g>) -> Expr<'g> {
    let size = b.call(Unary::Abs);
    if a == b {
        a.graph.truth(false)
    } else {
        (size + (a - b).call(Unary::Abs) * 0.031_25).exceeds(size)
    }
}

/// Lets the kernel skip the work of the sides where no lane is on a boundary.
fn only_on_ties<'g>(everywhere: Expr<'g>, elsewhere: Expr<'g>, kinks: &[Expr<'g>]) -> Expr<'g> {
    let shared: Set<'g> = below([elsewhere]).into_iter().collect();
    let extra: Vec<_> = below([everywhere]).into_iter().filter(|x| !shared.contains(x)).collect();
    let cost: u32 = extra.iter().filter(|x| !x.is_uniform()).map(|x| x.op().cost()).sum();
    // A tie in one element reaches the others through a reduction.
    let spreads =
        extra.iter().any(|x| matches!(x.op(), Op::Reduce(..) | Op::Along(..) | Op::Pick(..)));
    let stays_local = !spreads && elsewhere.is_row() || kinks.iter().all(|kink| !kink.is_row());
    if cost <= CHEAP_SIDE + 2 * kinks.len() as u32 || !stays_local {
        return everywhere;
    }
    let ties = kinks.iter().filter_map(|kink| match kink.op() {
        Op::Compare(_, a, b) => Some(a.equals(b)),
        _ => None,
    });
    ties.fold(elsewhere.graph.truth(false), |a, b| a | b)
        .called("on_boundary")
        .select(everywhere, elsewhere)
}
