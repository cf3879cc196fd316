//! Proves that no sample meets the requirements. Sampling cannot: a domain may only be hard to hit.

use super::{Place, Problem};
use crate::evaluate::{Direction, Evaluator, Scope};
use crate::{Comparison, Formula, Function, NodeId, Op};

/// The most steps that the proof takes, over all the alternatives of `||` and `if`.
const STEPS: usize = 200_000;

/// The most comparisons among which cycles such as `a < b && b < a` are sought.
const CHAIN: usize = 64;

const ANY: [f64; 2] = [f64::NEG_INFINITY, f64::INFINITY];

/// One way of meeting the requirements.
#[derive(Clone, Default)]
struct Alternative {
    /// Conditions still to be taken apart, with the truth that each needs.
    goals: Vec<(NodeId, bool)>,
    /// Those that were.
    settled: Vec<(NodeId, bool)>,
    /// The first is at most the second, and less if the flag is set.
    orders: Vec<(NodeId, NodeId, bool)>,
    unequal: Vec<(NodeId, NodeId)>,
}

struct Proof<'a> {
    /// Holds the values of the fixed nodes at the default parameters.
    evaluator: Evaluator<'a>,
    steps: usize,
}

/// An error at the first requirement that contradicts those before it.
pub(super) fn check(formula: &Formula) -> Option<Problem> {
    let mut proof = Proof { evaluator: Evaluator::new(formula, 1), steps: 0 };
    let mut x = formula.default_parameters();
    x.resize(proof.evaluator.width(), 0.0);
    proof.evaluator.run(Scope::Domain, &x, Direction::None);
    let all = &formula.requirements;
    let mut is_empty = |range: std::ops::RangeInclusive<usize>| {
        proof.is_empty(all[range].iter().map(|each| (each.condition, true)).collect())
    };
    let last = (0..all.len()).find(|&last| is_empty(0..=last))?;
    let first = (0..=last).rev().find(|&first| is_empty(first..=last)).unwrap_or(0);
    let has_parameter =
        all[first..=last].iter().any(|each| formula.node(each.condition).depends.parameter);
    let message = format!(
        "no sample meets `require {}`{}{}, so the domain is empty: correct or remove a requirement",
        all[last].text,
        if first < last {
            format!(" together with `require {}`", all[first].text)
        } else {
            String::new()
        },
        if has_parameter { " at the default parameters" } else { "" },
    );
    Some(Problem::error(Place::Requirement(last), message))
}

impl Proof<'_> {
    fn is_empty(&mut self, goals: Vec<(NodeId, bool)>) -> bool {
        let mut open = vec![Alternative { goals, ..Alternative::default() }];
        while let Some(mut way) = open.pop() {
            if self.take_apart(&mut way, &mut open) && !self.has_no_room(&way) && !has_cycle(&way) {
                return false;
            }
            self.steps += way.orders.len().min(CHAIN).pow(2);
            if self.steps > STEPS {
                return false;
            }
        }
        true
    }

    /// Reduces the goals to comparisons, and sets aside the other arm of each choice. It is false if
    /// a condition is wanted both true and false.
    fn take_apart(&mut self, way: &mut Alternative, open: &mut Vec<Alternative>) -> bool {
        let formula = self.evaluator.formula;
        while let Some((id, truth)) = way.goals.pop() {
            self.steps += 1 + way.settled.len();
            if let Some(&(_, earlier)) = way.settled.iter().find(|(other, _)| *other == id) {
                if earlier == truth {
                    continue;
                }
                return false;
            }
            if self.steps > STEPS {
                break;
            }
            way.settled.push((id, truth));
            let mut choose = |first: &[(NodeId, bool)], second: &[(NodeId, bool)]| {
                open.push(Alternative { goals: [&way.goals, second].concat(), ..way.clone() });
                way.goals.extend(first);
            };
            match formula.node(id).op {
                _ if formula.is_fixed(id)
                    && self.evaluator.state.get(id, 0).value == f64::from(truth) => {}
                _ if formula.is_fixed(id) => return false,
                Op::Not(a) => way.goals.push((a, !truth)),
                Op::And(a, b) if truth => way.goals.extend([(a, true), (b, true)]),
                Op::Or(a, b) if !truth => way.goals.extend([(a, false), (b, false)]),
                Op::And(a, b) | Op::Or(a, b) => choose(&[(a, truth)], &[(b, truth)]),
                Op::If(c, a, b) => choose(&[(c, true), (a, truth)], &[(c, false), (b, truth)]),
                Op::Compare(comparison, a, b) => {
                    use Comparison::{Equal, Greater, GreaterOrEqual, Less, LessOrEqual, NotEqual};
                    match (comparison, truth) {
                        (Less, true) | (GreaterOrEqual, false) => way.orders.push((a, b, true)),
                        (LessOrEqual, true) | (Greater, false) => way.orders.push((a, b, false)),
                        (Greater, true) | (LessOrEqual, false) => way.orders.push((b, a, true)),
                        (GreaterOrEqual, true) | (Less, false) => way.orders.push((b, a, false)),
                        (Equal, true) | (NotEqual, false) => {
                            way.orders.extend([(a, b, false), (b, a, false)])
                        }
                        (NotEqual, true) | (Equal, false) => way.unequal.push((a, b)),
                    }
                }
                _ => {}
            }
        }
        true
    }

    /// Narrows an interval for each node by the comparisons, until one is empty. A row stands for
    /// any one of its elements. Rounding is monotonic, so the ends need no widening.
    fn has_no_room(&mut self, way: &Alternative) -> bool {
        let nodes = self.evaluator.nodes(Scope::Domain);
        let mut ranges = vec![ANY; self.evaluator.formula.nodes.len()];
        for _ in 0..4 {
            self.steps += nodes.len() + way.orders.len();
            for &id in &*nodes {
                let [low, high] = self.range(NodeId(id), &ranges);
                // `max` and `min` pass over the NaN of ∞ - ∞.
                ranges[id] = [ranges[id][0].max(low), ranges[id][1].min(high)];
            }
            for &(a, b, is_strict) in &way.orders {
                let (low, high) = (ranges[a.0][0], ranges[b.0][1]);
                ranges[a.0][1] =
                    ranges[a.0][1].min(if is_strict { high.next_down() } else { high });
                ranges[b.0][0] = ranges[b.0][0].max(if is_strict { low.next_up() } else { low });
            }
        }
        let is_pinned = |&(a, b): &(NodeId, NodeId)| {
            ranges[a.0] == ranges[b.0] && ranges[a.0][0] == ranges[a.0][1]
        };
        ranges.iter().any(|[low, high]| low > high) || way.unequal.iter().any(is_pinned)
    }

    fn range(&self, id: NodeId, ranges: &[[f64; 2]]) -> [f64; 2] {
        use Function as F;
        let formula = self.evaluator.formula;
        let positive = [0.0, f64::INFINITY];
        match formula.node(id).op {
            _ if formula.is_fixed(id) => [self.evaluator.state.get(id, 0).value; 2],
            Op::Neg(a) => [-ranges[a.0][1], -ranges[a.0][0]],
            Op::Add(a, b) => [ranges[a.0][0] + ranges[b.0][0], ranges[a.0][1] + ranges[b.0][1]],
            Op::Sub(a, b) => [ranges[a.0][0] - ranges[b.0][1], ranges[a.0][1] - ranges[b.0][0]],
            Op::Mul(a, b) if ranges[a.0][0] >= 0.0 && ranges[b.0][0] >= 0.0 => {
                [(ranges[a.0][0] * ranges[b.0][0]).max(0.0), ranges[a.0][1] * ranges[b.0][1]]
            }
            Op::Mul(a, b) if a == b => positive,
            Op::Call(function, ref operands) => {
                let [low, high] = ranges[operands[0].0];
                match function {
                    F::Abs => [low.max(-high).max(0.0), high.max(-low)],
                    F::Powi if ranges[operands[1].0][0] % 2.0 == 0.0 => positive,
                    F::Sqrt | F::Exp | F::Softplus | F::Hypot | F::Norm | F::Erfc => positive,
                    F::Cosh | F::Len => [1.0, f64::INFINITY],
                    F::Sigmoid | F::NormalCdf | F::Softmax => [0.0, 1.0],
                    F::Tanh | F::Sin | F::Cos | F::Erf | F::Signum => [-1.0, 1.0],
                    F::Max => {
                        [low.max(ranges[operands[1].0][0]), high.max(ranges[operands[1].0][1])]
                    }
                    F::Min => {
                        [low.min(ranges[operands[1].0][0]), high.min(ranges[operands[1].0][1])]
                    }
                    F::Detach => [low, high],
                    _ => ANY,
                }
            }
            _ => ANY,
        }
    }
}

/// Whether the orders lead from a node back to itself through a strict one, or equate two that differ.
fn has_cycle(way: &Alternative) -> bool {
    let orders = &way.orders[..way.orders.len().min(CHAIN)];
    let reaches = |from: NodeId, to: NodeId| {
        let (mut seen, mut next) = (vec![from], 0);
        while let Some(&node) = seen.get(next) {
            for &(a, b, _) in orders {
                if a == node && !seen.contains(&b) {
                    seen.push(b);
                }
            }
            next += 1;
        }
        seen.contains(&to)
    };
    orders.iter().any(|&(a, b, is_strict)| is_strict && reaches(b, a))
        || way.unequal.iter().take(CHAIN).any(|&(a, b)| reaches(a, b) && reaches(b, a))
}
