//! From a formula to the expressions that its kernel computes.

use crate::derive::{self, Differentiator};
use crate::graph::{Expr, Graph, NODE_LIMIT, Op, below};
use crate::lower::Lowering;
use crate::stabilise::{Translator, by_kind_of_label};
use crate::text::{self, Listing};
use crate::undefined;
use std::fmt;

/// A loss with its derivatives, in the operations that kernels have. The lists of derivatives have
/// one entry for each prediction input.
#[derive(Clone)]
pub struct Compiled<'g> {
    /// What must hold, each with its position in the formula's requirements. A requirement on
    /// both parameters and data comes in two parts.
    pub requirements: Vec<(usize, Expr<'g>)>,
    /// The loss.
    pub value: Expr<'g>,
    /// Its first derivatives.
    pub gradient: Vec<Expr<'g>>,
    /// The diagonal of its second derivatives.
    pub hessian: Vec<Expr<'g>>,
    /// What the `curvature` statement gives.
    pub curvature: Option<Vec<Expr<'g>>>,
    /// The gradient off the boundaries, before it is spelled out for kernels.
    piecewise: Vec<Expr<'g>>,
    /// The outermost rewrites: the text as written, and what it became.
    pub(crate) rewrites: Vec<(String, String)>,
}

/// The derivatives of a loss have more terms than the compiler takes on.
#[derive(Clone, Copy, Debug)]
pub struct TooLarge;

impl fmt::Display for TooLarge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "the derivatives of this loss need over {NODE_LIMIT} operations; split it into smaller losses and add their results"
        )
    }
}

impl std::error::Error for TooLarge {}

impl<'g> Compiled<'g> {
    /// Stabilises, differentiates and simplifies the graph's formula.
    pub fn new(graph: &'g Graph<'g>) -> Result<Self, TooLarge> {
        let formula = graph.formula;
        let mut translator = Translator::new(graph);
        let mut requirements = Vec::new();
        for (index, requirement) in formula.requirements.iter().enumerate() {
            let parts = conjuncts(translator.require(requirement.condition));
            requirements.extend(parts.into_iter().map(|part| (index, part)));
        }
        translator.rewrites.clear();
        let stable = translator.value();
        let value = by_kind_of_label(stable);
        let domain: Vec<_> = requirements.iter().map(|entry| entry.1).collect();
        let derivatives = derive::derive(value, &domain);
        let curvature = (formula.curvature.as_ref())
            .map(|declared| derive::curvature(declared, value, &translator, &derivatives));
        if graph.is_exhausted() {
            return Err(TooLarge);
        }

        let mut checked: Vec<_> = domain.into_iter().map(undefined::requirement).collect();
        checked.push(undefined::value(value));
        let second = [derivatives.hessian, curvature.clone().unwrap_or_default()];
        let stages = [&[checked, derivatives.gradient][..], &second].concat();
        let mut lowering = Lowering::new(value, &stages);
        let mut lower =
            |stage: usize| stages[stage].iter().map(|&x| lowering.result(x)).collect::<Vec<_>>();
        let checked = lower(0);
        Ok(Self {
            requirements: requirements
                .iter()
                .zip(&checked)
                .map(|(entry, &holds)| (entry.0, holds))
                .collect(),
            value: checked[requirements.len()],
            gradient: lower(1),
            hessian: lower(2),
            curvature: curvature.map(|_| lower(3)),
            piecewise: derivatives.piecewise,
            rewrites: outermost_rewrites(&translator, stable),
        })
    }

    /// The same loss with `f` applied to all that a kernel computes for each sample.
    pub(crate) fn map(&self, f: impl Fn(Expr<'g>) -> Expr<'g>) -> Self {
        let each = |results: &[Expr<'g>]| results.iter().map(|&x| f(x)).collect();
        let requirement = |&(index, holds): &(usize, Expr<'g>)| {
            (index, if holds.is_uniform() { holds } else { f(holds) })
        };
        Self {
            requirements: self.requirements.iter().map(requirement).collect(),
            value: f(self.value),
            gradient: each(&self.gradient),
            hessian: each(&self.hessian),
            curvature: self.curvature.as_deref().map(each),
            ..self.clone()
        }
    }

    /// The value and the gradient.
    pub(crate) fn first_order(&self) -> impl Iterator<Item = Expr<'g>> {
        self.gradient.iter().copied().chain([self.value])
    }

    /// About how many instructions those take for each vector.
    pub(crate) fn cost(&self) -> u32 {
        below(self.first_order()).iter().filter(|x| !x.is_uniform()).map(|x| x.op().cost()).sum()
    }

    /// The gradient off the boundaries, as text.
    pub fn gradient_text(&self) -> Listing {
        text::listing(&self.piecewise)
    }

    /// The gradient and then the Hessian's diagonal off the boundaries, as text.
    pub fn derivatives_text(&self) -> Listing {
        let mut by = Differentiator::default();
        let slopes = self.piecewise.iter().enumerate();
        let hessian: Vec<_> = slopes.map(|(input, &slope)| by.derivative(slope, input)).collect();
        text::listing(&[&self.piecewise[..], &hessian].concat())
    }
}

/// The part of a condition that parameters alone decide, and the rest.
fn conjuncts(condition: Expr<'_>) -> Vec<Expr<'_>> {
    let always = condition.graph.truth(true);
    let (mut once, mut each) = (always, always);
    let parts = crate::graph::reach([condition], |x| match x.op() {
        Op::And(a, b) => vec![a, b],
        _ => vec![],
    });
    for part in parts.into_iter().filter(|x| !matches!(x.op(), Op::And(..))) {
        let all = if part.is_uniform() { &mut once } else { &mut each };
        *all = *all & part;
    }
    [once, each].into_iter().filter(|&part| part != always).collect()
}

fn outermost_rewrites<'g>(translator: &Translator<'g>, value: Expr<'g>) -> Vec<(String, String)> {
    let formula = value.graph.formula;
    let is_used = below([value]);
    let survives = |x: Expr<'g>| {
        let core = if let Op::Neg(x) = x.op() { x } else { x };
        is_used.binary_search(&core).is_ok()
    };
    let rewrites = translator.rewrites.iter().filter(|entry| survives(entry.1));
    rewrites.map(|&(written, stable)| (formula.text(written), text::inline(stable))).collect()
}
