//! Warns where a logarithm, root, power or divisor can leave its domain.
//!
//! A warning needs a valid sample at which it happens on a branch that is taken. So any `require`
//! or `if` that keeps the argument safe counts as a guard, however it is spelled.

use super::Problem;
use crate::evaluate::{Direction, Gap, Role, Scope, UNIT, about};
use crate::sample::{Style, Survey, bit};
use crate::{Formula, Function, NodeId, Op, Sampler};

/// An operation that is not defined for every argument.
#[derive(Clone, Copy)]
struct Hazard {
    node: NodeId,
    argument: NodeId,
    /// What the argument is to the operation.
    what: &'static str,
    /// Where the domain ends, or has its hole.
    edge: f64,
    /// Whether the result can be NaN below the edge.
    fails_below: bool,
    /// Whether it can be infinite on the edge.
    fails_on: bool,
}

fn hazards(formula: &Formula) -> Vec<Hazard> {
    let reached = formula.reachable([formula.value]);
    let literal = |id: NodeId| match formula.node(id).op {
        Op::Number(number) => Some(number),
        _ => None,
    };
    let hazard = |node: NodeId| {
        let (argument, what, edge, fails_below, fails_on) = match formula.node(node).op {
            Op::Div(_, divisor) => (divisor, "the divisor", 0.0, false, true),
            Op::Call(function, ref operands) => match function {
                Function::Ln => (operands[0], "the argument of `ln`", 0.0, true, true),
                Function::Ln1p => (operands[0], "the argument of `ln_1p`", -1.0, true, true),
                Function::LnGamma => (operands[0], "the argument of `ln_gamma`", 0.0, true, true),
                Function::Sqrt => (operands[0], "the argument of `sqrt`", 0.0, true, false),
                Function::Powi | Function::Powf => {
                    let exponent = literal(operands[1]);
                    let fails_below = exponent.is_none_or(|exponent| exponent.fract() != 0.0);
                    let fails_on = exponent.is_none_or(|exponent| exponent < 0.0);
                    (operands[0], "the base of the power", 0.0, fails_below, fails_on)
                }
                _ => return None,
            },
            _ => return None,
        };
        let is_harmless =
            literal(argument).is_some_and(|number| number > edge) || !(fails_below || fails_on);
        (!is_harmless).then_some(Hazard { node, argument, what, edge, fails_below, fails_on })
    };
    (0..reached.len()).filter(|&id| reached[id]).map(NodeId).filter_map(hazard).collect()
}

struct Search<'s, 'a> {
    sampler: &'s mut Sampler<'a>,
    /// The hazards against which there is no evidence yet.
    open: Vec<Hazard>,
    problems: Vec<(NodeId, Problem)>,
}

pub(super) fn check(sampler: &mut Sampler, surveys: &[Survey]) -> Vec<Problem> {
    let open = hazards(sampler.evaluator.formula);
    let mut search = Search { sampler, open, problems: Vec::new() };
    let halfway = search.sampler.remaining() / 2;
    for site in surveys.iter().flat_map(|survey| survey.sites.iter().take(16)) {
        if search.open.iter().any(|hazard| hazard.fails_below)
            && search.sampler.remaining() > halfway
        {
            let x = search.with_loose_defaults(&site.x);
            search.look_below(&x);
        }
    }
    for round in 0..6 {
        let survey = &surveys[if round % 2 == 0 { 0 } else { (1 + round / 2) % surveys.len() }];
        search.sampler.set_parameters(&survey.parameters);
        for hazard in search.open.clone() {
            if !search.sampler.is_spent() && search.open.iter().any(|open| open.node == hazard.node)
            {
                search.approach(hazard, survey);
            }
        }
    }
    search.problems.sort_by_key(|(node, _)| *node);
    search.problems.into_iter().map(|(_, problem)| problem).collect()
}

impl Search<'_, '_> {
    /// A parameter with no `require` keeps its default beside the inputs: nobody reads
    /// `sqrt(r * r + eps)` as unguarded. On its own, as in `ln(sigma)`, it is still moved.
    fn with_loose_defaults(&self, x: &[f64]) -> Vec<f64> {
        let formula = self.sampler.evaluator.formula;
        let mut x = x.to_vec();
        for (position, parameter) in formula.parameters.iter().enumerate() {
            if self.sampler.constrained() & bit(formula.inputs.len() + position) == 0 {
                x[position] = parameter.default;
            }
        }
        x
    }

    /// Evaluates the loss, and tells whether the sample is valid.
    fn visit(&mut self, x: &[f64]) -> bool {
        self.sampler.evaluator.run(Scope::Loss, x, Direction::None);
        self.sampler.evaluator.trace();
        self.sampler.evaluator.broken().is_none()
    }

    fn look_below(&mut self, x: &[f64]) {
        if !self.visit(x) || !self.sampler.evaluator.loss().value.is_nan() {
            return;
        }
        for hazard in self.open.clone().into_iter().filter(|hazard| hazard.fails_below) {
            let state = &self.sampler.evaluator.state;
            let fails = |&at: &usize| {
                let argument = state.get(hazard.argument, at);
                state.role(hazard.node, at) != Role::Unused
                    && state.get(hazard.node, at).value.is_nan()
                    && argument.value + argument.noise() < hazard.edge
                    && !argument.saturated
            };
            if let Some(at) = (0..state.count(hazard.node)).find(fails) {
                self.warn(hazard, x, state.get(hazard.argument, at).value);
            }
        }
    }

    /// Moves one number of a point with no coincidences until the argument reaches the edge. What
    /// takes several numbers at once, such as a whole row of zeros under `norm`, is let be.
    fn approach(&mut self, hazard: Hazard, survey: &Survey) {
        let sampler = &mut *self.sampler;
        let formula = sampler.evaluator.formula;
        let element = sampler.rng.usize(..sampler.evaluator.state.count(hazard.node));
        let slot = sampler.evaluator.state.slot(hazard.node, element);
        let sites =
            survey.sites.iter().filter(|site| site.is_generic && site.roles[slot] != Role::Unused);
        let sites: Vec<_> = sites.collect();
        let start = sampler.rng.choice(sites).map(|site| site.x.clone());
        let Some(start) = start.or_else(|| sampler.draw(Style::Generic)) else { return };
        let mut free = sampler.reads[hazard.argument.0];
        if !formula.is_fixed(hazard.argument) {
            free &= sampler.input_mask() | sampler.constrained();
        }
        let mut x = self.with_loose_defaults(&start);
        let axis = self.sampler.axis(free, element);
        let gap = Gap::from_number(hazard.argument, element, hazard.edge);
        let root = axis.and_then(|axis| Some((axis, self.sampler.root(gap, &mut x, axis)?)));
        let Some((axis, root)) = root else {
            if free == 0 && hazard.fails_on && self.is_infinite(hazard, element, &x) {
                self.warn(hazard, &x, hazard.edge);
            }
            return;
        };
        let moved = |step: f64| {
            let mut x = x.clone();
            x[axis] += step;
            x
        };
        let scale = root.at.abs().max(1.0);
        if hazard.fails_below {
            for step in [scale, 1e-6 * scale] {
                self.look_below(&moved(-step.copysign(root.gap.first)));
            }
        }
        // An argument that only rounds or underflows to the edge, as `1 - sigmoid(p)` does, is
        // flat there, and so its root is blurred.
        let blur = if root.gap.error == 0.0 {
            0.0
        } else {
            8.0 * UNIT * root.gap.error / root.gap.first.abs()
        };
        let is_open = self.open.iter().any(|open| open.node == hazard.node);
        let is_sharp = root.gap.value == 0.0 && blur <= 1e-12 * scale;
        let fails = is_open
            && hazard.fails_on
            && is_sharp
            && self.is_infinite(hazard, element, &x)
            && self.visit(&moved(blur))
            && self.visit(&moved(-blur));
        if !fails {
            return;
        }
        let beside = [-1e-6 * scale, 1e-6 * scale].map(|step| {
            self.visit(&moved(step)).then(|| self.sampler.evaluator.loss().value.is_finite())
        });
        // A probability of 0 at the edge of the declared domain rightly has an infinite loss.
        let is_declared_edge =
            beside.contains(&None) && formula.node(hazard.argument).depends.prediction;
        if beside.contains(&Some(true)) && !is_declared_edge {
            self.warn(hazard, &x, hazard.edge);
        }
    }

    /// Whether the argument is on the edge, and that leaves the loss without a finite value.
    fn is_infinite(&mut self, hazard: Hazard, element: usize, x: &[f64]) -> bool {
        let is_valid = self.visit(x);
        let state = &self.sampler.evaluator.state;
        is_valid
            && state.role(hazard.node, element) != Role::Unused
            && state.get(hazard.argument, element).value == hazard.edge
            && !state.get(hazard.node, element).value.is_finite()
            && !self.sampler.evaluator.loss().value.is_finite()
    }

    fn warn(&mut self, hazard: Hazard, x: &[f64], value: f64) {
        let formula = self.sampler.evaluator.formula;
        // The same `require` mends every use of an argument.
        self.open.retain(|open| open.argument != hazard.argument);
        let relation = match (hazard.fails_below, hazard.fails_on) {
            (true, true) => ">",
            (true, false) => ">=",
            (false, _) => "!=",
        };
        let (text, edge) = (formula.text(hazard.argument), hazard.edge);
        let message = format!(
            "{}, `{text}`, is {} at {}: add `require {text} {relation} {edge};`, guard it with `if`, or add `allow domain;`",
            hazard.what,
            about(value, 1e-4 * (value - edge).abs()),
            self.sampler.describe(x),
        );
        self.problems.push((hazard.node, Problem::warning(hazard.node, message)));
    }
}
