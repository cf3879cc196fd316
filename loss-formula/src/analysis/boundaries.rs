//! Reads the passages of the surveys: the class of each boundary, jumps and hidden gradients.

use super::{Boundary, Class, Place, Problem};
use crate::evaluate::{Against, Shape, Switch, about};
use crate::sample::{Passage, Side, Survey};
use crate::{Formula, Function, Op, Sampler};

impl Switch {
    /// Where it switches, in the user's names.
    pub(crate) fn equation(&self, formula: &Formula) -> String {
        let left = formula.text(self.gap.left);
        match self.gap.right {
            Against::Node(right) => format!("{left} = {}", formula.text(right)),
            Against::Number(number) => format!("{left} = {number}"),
            Against::Rivals => format!("a tie in row_max({left})"),
        }
    }
}

pub(super) fn list(sampler: &Sampler, surveys: &[Survey]) -> Vec<Boundary> {
    let (formula, switches) = (sampler.evaluator.formula, &sampler.evaluator.switches);
    // Two boundaries that meet by chance, as `p = 0` and `p = y` do at y = 0, show the class of the
    // worse. So only the passages on which the fewest switches flip speak for a switch.
    let mut found: Vec<Option<(usize, Class)>> = vec![None; switches.len()];
    for passage in surveys.iter().flat_map(|survey| &survey.passages) {
        if let Some((culprit, _)) = passage.jump {
            found[culprit] = Some((0, Class::Jump));
        } else if let Some(class) = passage.class {
            let company = passage.flipped.len();
            for &switch in &passage.flipped {
                found[switch] = match found[switch] {
                    Some((fewest, known)) if fewest < company => Some((fewest, known)),
                    Some((fewest, known)) if fewest == company => Some((fewest, known.max(class))),
                    _ => Some((company, class)),
                };
            }
        }
    }
    let mut boundaries: Vec<Boundary> = Vec::new();
    for (switch, found) in switches.iter().zip(found) {
        let Some((company, class)) = found else { continue };
        if switch.shape == Shape::Tip && (class == Class::Smooth || company > 1) {
            continue;
        }
        let text = switch.equation(formula);
        match boundaries.iter_mut().find(|boundary| boundary.text == text) {
            Some(boundary) => boundary.class = boundary.class.max(class),
            None => boundaries.push(Boundary { node: switch.node, text, class }),
        }
    }
    boundaries
}

/// One error for each condition that jumps, with its first and so plainest counterexample.
pub(super) fn jumps(sampler: &Sampler, surveys: &[Survey]) -> Vec<Problem> {
    let mut problems: Vec<Problem> = Vec::new();
    for passage in surveys.iter().flat_map(|survey| &survey.passages) {
        let Some((culprit, _)) = passage.jump else { continue };
        let place = Place::Node(sampler.evaluator.switches[culprit].node);
        if problems.iter().all(|problem| problem.place != place) {
            let fix = match sampler.loose_parameter(&passage.x) {
                Some(name) => format!("make the pieces meet, `require` a range for `{name}`, or"),
                None => "make the pieces meet, or".to_owned(),
            };
            let jump = passage.describe_jump(sampler).unwrap_or_default();
            problems.push(Problem::error(place, format!("{jump}: {fix} add `allow jump;`")));
        }
    }
    problems
}

impl Passage {
    pub(crate) fn describe_jump(&self, sampler: &Sampler) -> Option<String> {
        let (culprit, [a, b]) = self.jump?;
        let equation = sampler.evaluator.switches[culprit].equation(sampler.evaluator.formula);
        let doubt = (a.doubt + b.doubt).max(1e-6 * (a.limit - b.limit).abs());
        let [from, to] =
            [a, b].map(|side| about(side.limit, doubt.min((a.limit - b.limit).abs() / 4.0)));
        let (at, root) = (sampler.describe(&self.x), self.x[self.axis]);
        Some(if a.at == root || b.at == root {
            let (on, beside) = if a.at == root { (from, to) } else { (to, from) };
            format!(
                "the loss jumps where `{equation}`: it is {on} at {at}, but {beside} beside that point"
            )
        } else {
            format!("the loss jumps from {from} to {to} where `{equation}`, at {at}")
        })
    }
}

impl Sampler<'_> {
    /// A parameter that no requirement names, and that has not the sign of its default here.
    pub(crate) fn loose_parameter(&self, x: &[f64]) -> Option<&str> {
        let formula = self.evaluator.formula;
        let is_loose = |position| {
            self.constrained() & crate::sample::bit(formula.inputs.len() + position) == 0
        };
        let mut parameters = formula.parameters.iter().enumerate();
        let (_, parameter) = parameters.find(|&(position, parameter)| {
            is_loose(position)
                && x[position] != parameter.default
                && x[position] * parameter.default <= 0.0
        })?;
        Some(&parameter.name)
    }
}

/// Warns of a fixed bound beyond which the loss is flat, while on the other side it falls away at
/// a slope: a prediction out there has a loss that could be lower, and no gradient to lower it.
/// A hinge is flat only at its best, and Tukey's biweight levels off smoothly.
pub(super) fn hidden_gradients(sampler: &Sampler, survey: &Survey) -> Vec<Problem> {
    let formula = sampler.evaluator.formula;
    let is_flat =
        |side: &Side| side.loss.first == 0.0 && side.loss.second == 0.0 && !side.loss.saturated;
    let mut problems: Vec<Problem> = Vec::new();
    for passage in &survey.passages {
        let switch = sampler.evaluator.switches[passage.switch];
        let (
            Op::Call(function @ (Function::Min | Function::Max | Function::Clamp), _),
            Against::Node(right),
            [Some(below), Some(above)],
        ) = (&formula.node(switch.node).op, switch.gap.right, passage.sides)
        else {
            continue;
        };
        let Some(bound) = [right, switch.gap.left].into_iter().find(|&id| formula.is_fixed(id))
        else {
            continue;
        };
        // The positive part of an extent, as in the overlap of two boxes, is geometry and no guard.
        let is_extent =
            formula.node(bound).op == Op::Number(0.0) && formula.prediction_inputs().len() > 1;
        let plateau = if is_flat(&below) && above.loss.first < -above.slope_doubt {
            below
        } else if is_flat(&above) && below.loss.first > below.slope_doubt {
            above
        } else {
            continue;
        };
        let is_known = problems.iter().any(|problem| problem.place == Place::Node(switch.node));
        if passage.class == Some(Class::Kink) && plateau.limit > 0.0 && !is_extent && !is_known {
            let message = format!(
                "`{}` hides the gradient of a large loss: past `{}`, as from {}, the loss stays at {} with gradient 0; remove the bound, or add `allow clamp;`",
                function.name(),
                switch.equation(formula),
                sampler.describe(&passage.x),
                about(plateau.limit, 1e-4 * plateau.limit.abs()),
            );
            problems.push(Problem::warning(switch.node, message));
        }
    }
    problems
}
