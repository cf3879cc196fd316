//! The formula as written, in `f64`, with two derivatives and a running error bound.

mod evaluator;
mod functions;
mod jet;
mod pieces;

pub(crate) use evaluator::{Detach, Direction, Evaluator, Scope, State};
pub use jet::Jet;
pub(crate) use jet::UNIT;
pub(crate) use pieces::{Against, Gap, Role, Shape, Switch, sign};

use crate::{ArgumentKind, Formula, InputKind, NodeId, Point};

/// Every expression of a formula at one sample.
#[derive(Clone, Debug)]
pub struct Evaluation {
    state: State,
    loss: Jet,
    broken: Option<usize>,
    is_well_formed: bool,
    piece: u64,
}

impl Evaluation {
    /// The loss, whether or not the sample is valid.
    pub fn loss(&self) -> Jet {
        self.loss
    }

    /// One element of a node. A node that is not a row ignores `element`.
    pub fn node(&self, id: NodeId, element: usize) -> Jet {
        self.state.get(id, element)
    }

    /// Whether the sample holds no NaN, no bad bool or index, and meets every requirement.
    pub fn is_valid(&self) -> bool {
        self.is_well_formed && self.broken.is_none()
    }

    /// The position of the first requirement that is broken.
    pub fn broken(&self) -> Option<usize> {
        self.broken
    }

    /// A number that is equal for two samples on the same piece of the loss.
    pub fn piece(&self) -> u64 {
        self.piece
    }

    /// Whether the loss was computed from this element, which it is not in a branch not taken.
    pub fn is_live(&self, id: NodeId, element: usize) -> bool {
        self.state.role(id, element) != Role::Unused
    }

    /// Whether a step of the loss overflowed, or its slope underflowed in a tail.
    pub fn saturated(&self) -> bool {
        self.loss.saturated
    }
}

impl Formula {
    /// The default of each parameter.
    pub fn default_parameters(&self) -> Vec<f64> {
        self.parameters.iter().map(|parameter| parameter.default).collect()
    }

    /// Evaluates the formula as written. Every platform gives the same bits.
    ///
    /// # Panics
    ///
    /// If the parameters or the point do not have the shape that the formula declares.
    pub fn evaluate(&self, parameters: &[f64], point: &Point) -> Evaluation {
        self.evaluate_in(parameters, point, Direction::None)
    }

    /// Like [`Formula::evaluate`], with derivatives along a direction that is shaped like the point.
    pub fn evaluate_along(
        &self,
        parameters: &[f64],
        point: &Point,
        direction: &Point,
    ) -> Evaluation {
        let mut speeds = vec![0.0; parameters.len()];
        speeds.extend(direction.iter().flatten());
        speeds.resize(parameters.len() + point.iter().map(Vec::len).sum::<usize>(), 0.0);
        self.evaluate_in(parameters, point, Direction::Along(&speeds))
    }

    fn evaluate_in(&self, parameters: &[f64], point: &Point, direction: Direction) -> Evaluation {
        let inputs = || self.inputs.iter().zip(point);
        let row = inputs().find(|(input, _)| input.kind == InputKind::Row);
        let row_len = row.map_or(1, |(_, row)| row.len());
        let x: Vec<f64> = parameters.iter().chain(point.iter().flatten()).copied().collect();
        let mut evaluator = Evaluator::new(self, row_len);
        assert!(
            row_len > 0
                && parameters.len() == self.parameters.len()
                && x.len() == evaluator.width(),
            "the parameters or the point do not have the shape that `{}` declares",
            self.name,
        );
        evaluator.run(Scope::Everything, &x, direction);
        evaluator.trace();
        let is_well_formed = !x.iter().any(|number| number.is_nan())
            && inputs().all(|(input, numbers)| match input.kind {
                InputKind::Bool => numbers[0] == 0.0 || numbers[0] == 1.0,
                InputKind::Index => evaluator::position(numbers[0], row_len).is_some(),
                InputKind::Real | InputKind::Row => true,
            });
        let (loss, broken, piece) = (evaluator.loss(), evaluator.broken(), evaluator.piece());
        Evaluation { state: evaluator.state, loss, broken, is_well_formed, piece }
    }

    /// The position of the first requirement on parameters alone that these break.
    pub fn broken_by(&self, parameters: &[f64]) -> Option<usize> {
        self.all_broken_by(parameters).first().copied()
    }

    pub(crate) fn all_broken_by(&self, parameters: &[f64]) -> Vec<usize> {
        let mut evaluator = Evaluator::new(self, 1);
        let mut x = parameters.to_vec();
        x.resize(evaluator.width(), 0.0);
        evaluator.run(Scope::Domain, &x, Direction::None);
        let conditions = self.requirements.iter().map(|each| each.condition).enumerate();
        conditions
            .filter(|&(_, id)| self.is_fixed(id) && !evaluator.state.holds(id))
            .map(|(position, _)| position)
            .collect()
    }

    /// Whether a node is the same for every sample.
    pub(crate) fn is_fixed(&self, id: NodeId) -> bool {
        let depends = self.node(id).depends;
        !depends.data && !depends.prediction
    }

    /// A sample and its parameters as a `case` would give them: `pred = 2, target = 0, delta = 1`.
    pub fn describe(&self, parameters: &[f64], point: &Point) -> String {
        let inputs = self.inputs.iter().zip(point).map(|(input, numbers)| {
            let text = match self.arguments[input.argument].kind {
                ArgumentKind::Row => list(numbers),
                ArgumentKind::Bool => (numbers[0] != 0.0).to_string(),
                _ => number(numbers[0]),
            };
            format!("{} = {text}", input.name)
        });
        let parameters = (self.parameters.iter().zip(parameters))
            .map(|(parameter, &value)| format!("{} = {}", parameter.name, number(value)));
        inputs.chain(parameters).collect::<Vec<_>>().join(", ")
    }
}

/// The shortest text that reads back as this number.
pub(crate) fn number(x: f64) -> String {
    match x.abs() {
        0.0 => "0".to_owned(),
        1e-5..1e9 => format!("{x}"),
        _ => format!("{x:e}"),
    }
}

/// The shortest number within `doubt` of `x`, so that a message shows no digits of noise.
pub(crate) fn about(x: f64, doubt: f64) -> String {
    let rounded = (0..17).filter_map(|digits| format!("{x:.digits$e}").parse().ok());
    let mut candidates = [0.0].into_iter().chain(rounded);
    let is_close = |short: &f64| doubt.is_finite() && (short - x).abs() <= doubt;
    number(candidates.find(is_close).unwrap_or(x))
}

/// A row in brackets, cut short if it is long.
pub(crate) fn list(numbers: &[f64]) -> String {
    const SHOWN: usize = 12;
    let shown: Vec<_> = numbers.iter().take(SHOWN).map(|&x| number(x)).collect();
    format!("[{}{}]", shown.join(", "), if numbers.len() > SHOWN { ", …" } else { "" })
}
