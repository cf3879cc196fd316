//! Names for the steps of a formula.

use crate::graph::{Expr, Name, Op, Reduce};
use loss_formula::Formula;
use rustc_hash::{FxHashMap, FxHashSet};

/// The name of a condition that holds only at the edge of the floats' range.
pub(crate) const EXTREME: &str = "extreme";

/// The name of the condition that a function is taken from its series.
pub(crate) const SERIES: &str = "by_series";
/// The name of the condition that an exponent is 2.
pub(crate) const SQUARE: &str = "is_square";
/// The name of the condition that a label is 0 or 1.
pub(crate) const HARD: &str = "hard";

/// What one of the compiler's own conditions comes to in most calls.
pub(crate) fn usual_truth(condition: Expr<'_>) -> Option<bool> {
    match condition.name()? {
        Name::Suggested(HARD | SQUARE) => Some(true),
        Name::Suggested(EXTREME) => Some(false),
        _ => None,
    }
}

pub(crate) fn is_extreme(condition: Expr<'_>) -> bool {
    matches!(condition.name(), Some(Name::Suggested(EXTREME)))
}

/// Hands out names, each once.
#[derive(Clone, Default)]
pub(crate) struct Names {
    taken: FxHashSet<String>,
    /// Those that the user's `let`s will want.
    reserved: FxHashSet<String>,
    counts: FxHashMap<String, usize>,
}

impl Names {
    pub fn new(formula: &Formula) -> Self {
        let inputs = formula.inputs.iter().map(|input| input.name.clone());
        Self {
            taken: inputs.chain(formula.parameters.iter().map(|x| x.name.clone())).collect(),
            reserved: formula.nodes.iter().filter_map(|node| node.name.clone()).collect(),
            counts: FxHashMap::default(),
        }
    }

    /// `stem`, with a number if that is taken.
    pub fn fresh(&mut self, stem: &str) -> String {
        let count = self.counts.entry(stem.to_owned()).or_default();
        loop {
            *count += 1;
            let name = if *count == 1 { stem.to_owned() } else { format!("{stem}_{count}") };
            if !self.reserved.contains(&name) && self.taken.insert(name.clone()) {
                return name;
            }
        }
    }

    /// The user's name for an expression, or else one that says what it is.
    pub fn of(&mut self, x: Expr<'_>) -> String {
        match (x.name(), x.op()) {
            (Some(Name::Given(name)), _) if self.taken.insert(name.clone()) => name,
            (Some(Name::Given(name)), _) => self.fresh(&name),
            (Some(Name::Suggested(name)), _) => self.fresh(name),
            (_, Op::Unary(function, a)) => match short_name(a) {
                Some(argument) => self.fresh(&format!("{}_{argument}", function.entry().name)),
                None => self.fresh(&format!("{}_of", function.entry().name)),
            },
            (_, Op::Reduce(Reduce::Max, _)) => self.fresh("largest"),
            (_, Op::Along(..)) => self.fresh("probabilities"),
            (_, Op::Reduce(..)) => self.fresh("total"),
            (_, Op::Len) => self.fresh("len"),
            (_, op) if op.is_condition() => self.fresh("piece"),
            (_, Op::Div(one, a)) if one.is(1.0) => {
                self.fresh(&short_name(a).map_or("inverse".to_owned(), |a| format!("inverse_{a}")))
            }
            (_, Op::Binary(function, ..)) => self.fresh(&format!("{}_of", function.entry().name)),
            (_, Op::Neg(_)) => self.fresh("negated"),
            (_, Op::Add(..)) => self.fresh("added"),
            (_, Op::Sub(..)) => self.fresh("difference"),
            (_, Op::Mul(..)) => self.fresh("product"),
            (_, Op::Div(..) | Op::Ratio(..)) => self.fresh("quotient"),
            (_, Op::Powi(..) | Op::PowBelow(..)) => self.fresh("power"),
            _ => self.fresh("chosen"),
        }
    }
}

fn short_name(x: Expr<'_>) -> Option<String> {
    match (x.op(), x.name()) {
        (Op::Input(i), _) => Some(x.graph.formula.inputs[i].name.clone()),
        (Op::Parameter(i), _) => Some(x.graph.formula.parameters[i].name.clone()),
        (_, Some(Name::Given(name))) => Some(name),
        _ => None,
    }
}
