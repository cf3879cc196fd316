//! The formula as the user wrote it, evaluated in high precision, and the judge built on it.
//!
//! It shares no differentiation, rewriting or vector maths with the code that it judges. Every
//! number carries a bound on its own error. A sample is first run with 53 bits, and again with as
//! many more as it takes wherever that bound leaves the verdict open.
//!
//! ```
//! use loss_verify::reference::{Precision, Quantity, Reference, Rule, Verdict};
//!
//! let formula = "LogCosh(pred, target) { ln(cosh(pred - target)) }".parse().unwrap();
//! let reference = Reference::new(&formula);
//! let exact = reference.at(&[], &vec![vec![1e-9], vec![0.0]], Precision::Double);
//!
//! // Computed as written the loss is 0, which only the default rule forgives.
//! assert_eq!(exact.judge(Quantity::Value, 0.0, Rule::Default), Verdict::Pass);
//! assert!(matches!(exact.judge(Quantity::Value, 0.0, Rule::Accurate), Verdict::Fail(_)));
//! assert_eq!(exact.judge(Quantity::Value, 5e-19, Rule::Accurate), Verdict::Pass);
//! ```

mod answers;
mod ball;
mod builtin;
mod derive;
mod digits;
mod exact;
mod primitive;
mod tape;
mod tolerance;
mod trace;
mod unary;
mod value;
mod verdict;
mod wide;

pub use exact::Exact;
pub use loss_formula::Precision;
use loss_formula::{Formula, InputKind, Op, Point};
use trace::Sample;
pub use verdict::{Figure, Outcome, Quantity, Rule, Verdict};

/// The reference for one formula.
#[derive(Debug)]
pub struct Reference<'a> {
    formula: &'a Formula,
    is_plain: Vec<bool>,
}

impl<'a> Reference<'a> {
    /// Prepares a formula.
    pub fn new(formula: &'a Formula) -> Self {
        let mut is_plain: Vec<bool> = Vec::with_capacity(formula.nodes.len());
        for node in &formula.nodes {
            is_plain.push(match node.op {
                Op::Number(_) | Op::Parameter(_) => true,
                Op::Input(_) => !node.depends.prediction,
                Op::Neg(a) | Op::Pick(a, _) => is_plain[a.0],
                Op::Add(a, b) | Op::Sub(a, b) | Op::Mul(a, b) => is_plain[a.0] && is_plain[b.0],
                _ => false,
            });
        }
        Self { formula, is_plain }
    }

    /// The reference at one sample, with parameters and inputs rounded to `precision`.
    ///
    /// A sample that does not fit the signature is [`Outcome::Undefined`].
    pub fn at(&self, parameters: &[f64], point: &Point, precision: Precision) -> Exact<'_> {
        let mut point = point.clone();
        for (numbers, input) in point.iter_mut().zip(&self.formula.inputs) {
            if matches!(input.kind, InputKind::Real | InputKind::Row) {
                numbers.iter_mut().for_each(|x| *x = precision.round(*x));
            }
        }
        let (formula, is_plain) = (self.formula, &self.is_plain[..]);
        Exact::new(Sample { formula, is_plain, parameters: parameters.to_vec(), point, precision })
    }
}
