//! What can be learnt about a formula by evaluating it: boundaries, false claims and hazards.

mod boundaries;
mod curvature;
mod domain;
mod emptiness;

use crate::claims::{Effort, Trial};
use crate::evaluate::{Direction, Role, Scope, Shape, number};
use crate::sample::{Style, Survey};
use crate::{Formula, Location, NodeId, Precision, Sampler, Syntax, Verdict};
use std::fmt;

/// What [`analyse`] found.
#[derive(Clone, Debug, PartialEq)]
pub struct Analysis {
    /// The boundaries that the prediction can cross.
    pub boundaries: Vec<Boundary>,
    /// Errors and warnings, each with its evidence.
    pub problems: Vec<Problem>,
    /// What boosters can be given as a second derivative.
    pub curvature: Curvature,
}

/// Where the loss passes from one piece to another as the prediction moves.
#[derive(Clone, Debug, PartialEq)]
pub struct Boundary {
    /// The comparison or the call that switches.
    pub node: NodeId,
    /// Its equation in the user's names, such as `abs(r) = delta`.
    pub text: String,
    /// The worst that the loss does there.
    pub class: Class,
}

impl fmt::Display for Boundary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`: {}", self.text, self.class)
    }
}

/// What a loss does at a boundary, from the mildest to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    /// The value and the gradient are continuous.
    Smooth,
    /// The value is continuous and the gradient is not.
    Kink,
    /// The value is not continuous.
    Jump,
}

impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Smooth => "smooth",
            Self::Kink => "kink",
            Self::Jump => "jump",
        })
    }
}

/// An error or a warning.
#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    /// What it points at.
    pub place: Place,
    /// Whether the declaration is rejected.
    pub is_error: bool,
    /// One line, with the evidence and the fix.
    pub message: String,
}

/// A part of a declaration.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// The name of the loss.
    Loss,
    /// An expression.
    Node(NodeId),
    /// A position in [`Formula::parameters`].
    Parameter(usize),
    /// A position in [`Formula::requirements`].
    Requirement(usize),
    /// A position in [`Formula::claims`].
    Claim(usize),
}

/// What boosters get as their second derivative.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Curvature {
    /// The loss has a `curvature` statement.
    Declared,
    /// The Hessian, which is positive wherever the gradient is not 0.
    Hessian,
    /// The Hessian, which serves only for some values of the parameters or of the data.
    Doubtful,
    /// Nothing: the Hessian is 0 or negative over a region where the gradient is not 0.
    Missing,
}

impl Syntax {
    /// The tokens that a problem points at.
    pub fn location(&self, place: Place) -> Location {
        match place {
            Place::Loss => self.name.span().into(),
            Place::Node(id) => self.nodes[id.0],
            Place::Parameter(position) => self.defaults[position],
            Place::Requirement(position) => self.requirements[position],
            Place::Claim(position) => self.claims[position],
        }
    }
}

impl Problem {
    fn error(place: Place, message: String) -> Self {
        Self { place, is_error: true, message }
    }

    fn warning(node: NodeId, message: String) -> Self {
        Self { place: Place::Node(node), is_error: false, message }
    }
}

/// The work of each stage, in evaluated nodes. A small loss is done long before these are spent;
/// for a large one they bound the time, and the generated tests look further.
const SURVEY_WORK: usize = 400_000;
const CLAIM_WORK: usize = 30_000;
const DOMAIN_WORK: usize = 100_000;
const CURVATURE_WORK: usize = 60_000;

const PARAMETER_SETS: usize = 10;

/// Classes the boundaries of a formula, and looks for evidence against it.
///
/// An error always rests on a counterexample or a proof. The search is seeded and bounded by a
/// count of operations, so every build gives the same result.
pub fn analyse(formula: &Formula) -> Analysis {
    let unknown =
        if formula.curvature.is_some() { Curvature::Declared } else { Curvature::Doubtful };
    let refuse = |problems| Analysis { boundaries: Vec::new(), problems, curvature: unknown };
    let mut problems = broken_defaults(formula);
    if !problems.is_empty() {
        return refuse(problems);
    }
    let mut sampler = Sampler::new(formula, Precision::Double, 0);
    let surveys = explore(&mut sampler);
    if surveys[0].sites.is_empty() {
        return refuse(emptiness::check(formula).into_iter().collect());
    }
    if !formula.allowed.jump {
        problems.extend(boundaries::jumps(&sampler, &surveys));
    }
    // A jump refutes most claims too, and one mistake should give one message.
    if problems.is_empty() {
        sampler.allow(CLAIM_WORK);
        problems.extend(cancelled_prediction(&mut sampler, &surveys));
    }
    if problems.is_empty() {
        problems.extend(false_claims(&mut sampler, &surveys));
    }
    if !formula.allowed.domain {
        sampler.allow(DOMAIN_WORK);
        problems.extend(domain::check(&mut sampler, &surveys));
    }
    if !formula.allowed.clamp {
        problems.extend(boundaries::hidden_gradients(&sampler, &surveys[0]));
    }
    sampler.allow(CURVATURE_WORK);
    let curvature = if formula.curvature.is_some() {
        unknown
    } else {
        curvature::judge(&mut sampler, &surveys)
    };
    Analysis { boundaries: boundaries::list(&sampler, &surveys), problems, curvature }
}

/// Surveys the defaults, and then as many other parameters as the budget allows.
fn explore(sampler: &mut Sampler) -> Vec<Survey> {
    sampler.allow(SURVEY_WORK / 10);
    let sets = sampler.spread_parameters(PARAMETER_SETS);
    let end = sampler.evaluator.work + SURVEY_WORK;
    sampler.allow(if sets.len() == 1 { SURVEY_WORK } else { SURVEY_WORK / 2 });
    let (points, rounds) = if sets.len() == 1 { (32, 18) } else { (16, 12) };
    let mut surveys = vec![sampler.survey(&sets[0], points, rounds)];
    for (done, parameters) in sets.iter().enumerate().skip(1) {
        let left = end.saturating_sub(sampler.evaluator.work);
        if left == 0 || surveys[0].sites.is_empty() {
            break;
        }
        // Better a few sets that reach their boundaries than many that do not.
        sampler.allow((left / (sets.len() - done)).max(left.min(SURVEY_WORK / 6)));
        surveys.push(sampler.survey(parameters, 7, 3));
    }
    surveys
}

fn broken_defaults(formula: &Formula) -> Vec<Problem> {
    let broken = formula.all_broken_by(&formula.default_parameters());
    let problem = |position: usize| {
        let requirement = &formula.requirements[position];
        let read = formula.parameters_in(requirement.condition);
        let defaults: Vec<_> = (read.iter().map(|&parameter| &formula.parameters[parameter]))
            .map(|parameter| format!("`{} = {}`", parameter.name, number(parameter.default)))
            .collect();
        let (defaults, text) = (defaults.join(" and "), &requirement.text);
        let fix = "change the default or the requirement";
        match read[..] {
            [] => Problem::error(
                Place::Requirement(position),
                format!(
                    "`require {text}` never holds, so the domain is empty: correct or remove it"
                ),
            ),
            [parameter] => Problem::error(
                Place::Parameter(parameter),
                format!("the default {defaults} breaks `require {text}`: {fix}"),
            ),
            _ => Problem::error(
                Place::Requirement(position),
                format!("the defaults {defaults} break `require {text}`: {fix}"),
            ),
        }
    };
    broken.into_iter().map(problem).collect()
}

impl Formula {
    /// The positions of the parameters that a node is computed from.
    fn parameters_in(&self, id: NodeId) -> Vec<usize> {
        let reached = self.nodes.iter().zip(self.reachable([id])).filter(|(_, reached)| *reached);
        let mut read: Vec<_> = reached
            .filter_map(|(node, _)| match node.op {
                crate::Op::Parameter(parameter) => Some(parameter),
                _ => None,
            })
            .collect();
        read.sort_unstable();
        read
    }
}

/// A loss such as `pred - pred`. Each piece is analytic, so a slope of 0 at scattered points means
/// a slope of 0 on all of it; what remains is to be sure that no piece was missed.
fn cancelled_prediction(sampler: &mut Sampler, surveys: &[Survey]) -> Option<Problem> {
    let formula = sampler.evaluator.formula;
    let moves = |id: NodeId| formula.node(id).depends.prediction;
    if sampler
        .evaluator
        .switches
        .iter()
        .any(|switch| switch.shape == Shape::Step && moves(switch.node))
    {
        return None;
    }
    let reached = formula.reachable([formula.value]);
    let mut unseen: Vec<_> =
        (0..reached.len()).map(NodeId).filter(|&id| reached[id.0] && moves(id)).collect();
    let mut flat = 0;
    for survey in surveys {
        sampler.set_parameters(&survey.parameters);
        let far: Vec<_> = (0..4).filter_map(|_| sampler.draw(Style::Extreme)).collect();
        for x in survey.sites.iter().map(|site| &site.x).chain(&far) {
            let speeds = sampler.oblique();
            let evaluator = &mut sampler.evaluator;
            evaluator.run(Scope::Loss, x, Direction::Along(&speeds));
            let loss = evaluator.loss();
            if loss.first.abs() > loss.first_noise() {
                return None;
            }
            // A slope that has dwindled this far may have underflowed further on.
            if evaluator.state.jets.iter().any(|jet| jet.first != 0.0 && jet.first.abs() < 1e-100) {
                continue;
            }
            if (loss.value + loss.first).is_finite() && !loss.saturated && loss.first_noise() < 1e-9
            {
                flat += 1;
                evaluator.trace();
                let state = &evaluator.state;
                unseen.retain(|&id| {
                    (0..state.count(id)).all(|at| state.role(id, at) != Role::Counts)
                });
            }
        }
    }
    (flat >= 8 && unseen.is_empty()).then(|| {
        let name = &formula.arguments[0].name;
        let message = format!(
            "`{name}` cancels out of the loss, so the gradient is always 0: check the signs and the names"
        );
        Problem::error(Place::Node(formula.value), message)
    })
}

fn false_claims(sampler: &mut Sampler, surveys: &[Survey]) -> Vec<Problem> {
    let claims = &sampler.evaluator.formula.claims;
    let share = CLAIM_WORK.min(4 * CLAIM_WORK / claims.len().max(1));
    let mut problems = Vec::new();
    for (position, claim) in claims.iter().enumerate() {
        let trial = Trial::new(sampler, None, Effort::Quick);
        if let Verdict::Refuted(counterexample) = trial.run(claim, surveys, share) {
            problems.push(Problem::error(Place::Claim(position), counterexample.message));
        }
    }
    problems
}
