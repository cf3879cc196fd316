//! What the contract accepts for one figure, on and off the boundaries between pieces.

use std::cell::RefCell;
use std::cmp::Ordering;
use std::rc::Rc;

use loss_formula::ClaimKind;

use super::derive::Tangents;
use super::tape::{Entry, Id, Reach, Tape};
use super::trace::{Admission, Boundaries, Course, Sample, Site, Trace};
use super::value::{Gap, Value};
use super::verdict::{Quantity, Rule};
use super::wide::Wide;

/// Two values closer than this, relative to their size and running error, may be meant to be equal.
/// It allows for a constant that was typed with five digits.
const SEAM: f64 = 1e-4;

/// A trace with the figures that have been derived on it.
#[derive(Debug)]
pub(super) struct Run {
    pub trace: Trace,
    /// For each coordinate, on a trace that has no direction of its own.
    tangents: Vec<Option<Tangents>>,
    sensitivities: Vec<((Id, Rule), (Wide, Wide))>,
}

/// One figure on one run.
#[derive(Clone, Debug)]
pub(super) struct Reading {
    pub run: Rc<RefCell<Run>>,
    pub id: Id,
}

impl Reading {
    pub fn entry(&self) -> Entry {
        self.run.borrow().trace.tape[self.id].clone()
    }

    /// The gap that stands for this figure, if any. Precision cannot resolve what has underflowed.
    pub fn gap(&self) -> Option<Gap> {
        let tape = &self.run.borrow().trace.tape;
        tape[self.id]
            .value
            .gap()
            .map(|gap| if gap == Gap::Unresolved && tape.underflowed { Gap::Beyond } else { gap })
    }

    /// Bounds on `S`.
    pub fn sensitivity(&self, rule: Rule) -> (Wide, Wide) {
        let run = &mut *self.run.borrow_mut();
        let known = run
            .sensitivities
            .iter()
            .find(|(key, _)| *key == (self.id, rule))
            .map(|(_, bounds)| *bounds);
        known.unwrap_or_else(|| {
            let bounds = run.trace.tape.sensitivity(self.id, rule);
            run.sensitivities.push(((self.id, rule), bounds));
            bounds
        })
    }

    fn with(&self, derive: impl FnOnce(&mut Run) -> Id) -> Self {
        Self { run: self.run.clone(), id: derive(&mut self.run.borrow_mut()) }
    }

    /// The derivative along the run's own direction, or else by this coordinate.
    pub fn derivative(&self, coordinate: usize) -> Self {
        self.with(|Run { trace, tangents, .. }| {
            let count = tangents.len();
            let by_coordinate = || Tangents::along(axis(count, coordinate, 1.0));
            let tangents = trace
                .tangents
                .as_mut()
                .unwrap_or_else(|| tangents[coordinate].get_or_insert_with(by_coordinate));
            tangents.of(&mut trace.tape, self.id)
        })
    }

    pub fn boundaries(&self) -> Boundaries {
        self.run.borrow().trace.boundaries.clone()
    }
}

pub(super) fn axis(count: usize, coordinate: usize, sign: f64) -> Vec<f64> {
    (0..count).map(|i| if i == coordinate { sign } else { 0.0 }).collect()
}

/// The figures that are right.
#[derive(Debug)]
pub(super) struct Answers {
    pub readings: Vec<Reading>,
    /// Anything between them is right too.
    pub spans: bool,
    /// Nothing else is right.
    pub is_binding: bool,
    /// The comparisons on which they rest that rounding could turn.
    pub doubts: Vec<(Site, Ordering)>,
}

/// The runs of one sample, each made once.
#[derive(Debug)]
pub(super) struct Runs<'a> {
    pub sample: Sample<'a>,
    made: RefCell<Vec<(Course, Reading)>>,
}

impl<'a> Runs<'a> {
    pub fn new(sample: Sample<'a>) -> Self {
        Self { sample, made: RefCell::default() }
    }

    /// The loss on one course.
    pub fn value(&self, course: &Course) -> Reading {
        if let Some((_, reading)) = self.made.borrow().iter().find(|(made, _)| made == course) {
            return reading.clone();
        }
        let trace = Trace::new(&self.sample, course);
        let (id, tangents) = (trace.value, (0..self.sample.coordinates()).map(|_| None).collect());
        let reading = Reading {
            run: Rc::new(RefCell::new(Run { trace, tangents, sensitivities: Vec::new() })),
            id,
        };
        self.made.borrow_mut().push((course.clone(), reading.clone()));
        reading
    }

    pub fn claims_convex(&self) -> bool {
        self.sample.formula.claims.iter().any(|claim| claim.kind == ClaimKind::Convex)
    }

    /// Whether a loss of several predictions may jump. It is then not convex, so the contract has no
    /// rule for its kinks.
    fn has_jumps_in_several(&self) -> bool {
        self.sample.formula.allowed.jump
            && self.sample.has_several_predictions()
            && !self.claims_convex()
    }

    /// Whether several predictions lie where the two sides of a jump happen to meet.
    fn is_at_closed_jump(&self, course: &Course, value: &Reading) -> bool {
        if !self.has_jumps_in_several() || value.boundaries().ties.is_empty() {
            return false;
        }
        let count = self.sample.coordinates();
        let side = |i, sign| {
            (i, self.value(&Course { direction: Some(axis(count, i, sign)), ..course.clone() }))
        };
        let sides: Vec<_> = (0..count).flat_map(|i| [side(i, -1.0), side(i, 1.0)]).collect();
        let slope = |reading: &Reading, i: usize| {
            reading.with(|run| {
                Tangents::along(axis(count, i, 1.0)).of(&mut run.trace.tape, reading.id)
            })
        };
        // Where a seam stays closed, the slopes along it agree.
        let opens = |(moved, side): &(usize, Reading)| {
            (0..count).any(|i| {
                i != *moved && Seam::between(&slope(value, i), &slope(side, i)) != Seam::Closed
            })
        };
        sides.iter().all(|(_, side)| Seam::between(value, side) != Seam::Open)
            && sides.iter().any(opens)
    }

    /// What is right on a course that has no direction, or `None` if its precision does not tell.
    pub fn answers(&self, course: &Course, quantity: Quantity) -> Option<Answers> {
        let value = self.value(course);
        let boundaries = value.boundaries();
        let only = |reading| Answers {
            readings: vec![reading],
            spans: false,
            is_binding: true,
            doubts: boundaries.doubts.clone(),
        };
        let (Quantity::Gradient(coordinate) | Quantity::Hessian(coordinate)) = quantity else {
            return Some(only(value));
        };
        let figure = |value: &Reading, sign: f64| {
            let slope = value.derivative(coordinate);
            match quantity {
                Quantity::Hessian(_) => slope.derivative(coordinate),
                _ if sign < 0.0 => slope.with(|run| run.trace.tape.neg(slope.id)),
                _ => slope,
            }
        };
        let mut answers = only(figure(&value, 1.0));
        answers.is_binding = !self.is_at_closed_jump(course, &value);
        if !boundaries.ties.iter().any(|tie| *tie == Reach::Many || *tie == Reach::One(coordinate))
        {
            return Some(answers);
        }

        let (count, is_several) =
            (self.sample.coordinates(), self.sample.has_several_predictions());
        let selected = answers.readings.remove(0);
        let mut is_coupled = boundaries.ties.contains(&Reach::Many);
        let (mut sides, mut is_grazed) = (Vec::new(), false);
        for sign in [-1.0, 1.0] {
            let side = self.value(&Course {
                direction: Some(axis(count, coordinate, sign)),
                ..course.clone()
            });
            let (met, admission) = (side.boundaries(), side.run.borrow().trace.admission);
            is_coupled |= met.ties.contains(&Reach::Many);
            is_grazed |= met.is_grazed;
            answers.is_binding &= !met.is_unsure && admission != Admission::Doubtful;
            answers.doubts.extend(met.doubts);
            match (admission, side.gap()) {
                (Admission::Refused, _) | (_, Some(Gap::Undefined)) => {}
                (Admission::Unresolved, _) | (_, Some(Gap::Unresolved)) => return None,
                (_, gap) => {
                    answers.is_binding &= gap.is_none();
                    sides.push((Seam::between(&value, &side), figure(&side, sign)));
                }
            }
        }
        if sides.iter().any(|(_, side)| side.gap() == Some(Gap::Unresolved)) {
            return None;
        }
        answers.is_binding &= sides.iter().all(|(_, side)| side.entry().value.ball().is_some());

        let is_kink = sides.len() == 2 && sides.iter().all(|(seam, _)| *seam != Seam::Open);
        let may_jump = sides.len() < 2 || sides.iter().any(|(seam, _)| *seam != Seam::Closed);
        let agree = sides.len() == 2 && Seam::between(&sides[0].1, &sides[1].1) == Seam::Closed;
        let is_hessian = matches!(quantity, Quantity::Hessian(_));
        let readings = &mut answers.readings;
        if is_kink && !is_hessian && !is_several {
            readings.extend(descent(&sides[0].1, &sides[1].1));
        }
        for (seam, side) in &sides {
            if is_hessian || agree || (is_several && is_kink) || (may_jump && *seam != Seam::Open) {
                readings.push(side.clone());
            }
        }
        // Where a grazed boundary leaves a true derivative, a selected piece that misses it is reported.
        let is_inside_known = sides.len() == 1 && boundaries.is_arbitrary;
        if (may_jump && !is_inside_known)
            || boundaries.has_tip
            || self.has_jumps_in_several()
            || (is_grazed && !agree)
            || readings.is_empty()
        {
            readings.push(selected);
            // At a jump the selected piece may have a kink of its own, where any rule serves.
            answers.is_binding &= !(may_jump && boundaries.is_arbitrary && sides.len() != 1);
        }
        answers.is_binding &= !(is_hessian && boundaries.has_tip);
        if is_several {
            answers.spans = is_kink && !is_hessian;
            // Only convexity puts each component of a gradient between its one-sided slopes.
            let is_bounded = boundaries.ties.len() == 1 || self.claims_convex();
            answers.is_binding &= !is_coupled || (is_bounded && !is_hessian && is_kink);
        }
        Some(answers)
    }
}

/// Whether two figures, one from each of two pieces, meet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Seam {
    Closed,
    /// They differ by more than rounding, but not by much.
    Narrow,
    Open,
}

impl Seam {
    fn between(a: &Reading, b: &Reading) -> Self {
        let (a, b) = (a.entry(), b.entry());
        let Value::Finite(step) = a.value.plus(&b.value.negated()) else { return Self::Open };
        if step.least() <= a.noise + b.noise {
            Self::Closed
        } else if step.least() <= (a.value.size() + a.running + b.running) * SEAM {
            Self::Narrow
        } else {
            Self::Open
        }
    }
}

/// The slope of the side on which the loss falls faster, the right on a tie, or 0 if it falls on
/// neither. Where rounding could decide otherwise, that is right too.
fn descent(left: &Reading, right: &Reading) -> Vec<Reading> {
    let (left_entry, right_entry) = (left.entry(), right.entry());
    let (Some(left_slope), Some(right_slope)) = (left_entry.value.ball(), right_entry.value.ball())
    else {
        return vec![left.clone(), right.clone()];
    };
    let (left_fall, right_fall) = (left_slope.middle(), -right_slope.middle());
    let slack = left_entry.noise + right_entry.noise + left_slope.radius() + right_slope.radius();
    let level = Reading { run: right.run.clone(), id: Tape::ZERO };
    [
        (right_fall + slack >= left_fall.max(Wide::ZERO), right),
        (left_fall + slack > right_fall.max(Wide::ZERO), left),
        (left_fall.max(right_fall) <= slack, &level),
    ]
    .into_iter()
    .filter(|(is_right, _)| *is_right)
    .map(|(_, reading)| reading.clone())
    .collect()
}
