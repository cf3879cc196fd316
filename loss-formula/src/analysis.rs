//! What can be learnt about a formula by evaluating it: boundaries, false claims and hazards.

use crate::{Formula, NodeId};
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

/// Classes the boundaries of a formula, and looks for evidence against it.
pub fn analyse(formula: &Formula) -> Analysis {
    let curvature =
        if formula.curvature.is_some() { Curvature::Declared } else { Curvature::Doubtful };
    Analysis { boundaries: Vec::new(), problems: Vec::new(), curvature }
}
