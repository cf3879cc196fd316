//! The judge of one sample.

use std::cell::OnceCell;
use std::cmp::Ordering;
use std::collections::VecDeque;

use loss_formula::NodeId;

use super::answers::{Answers, Runs, axis};
use super::digits::SHORT_BITS;
use super::tolerance::{Fit, Shortfall, Tolerance};
use super::trace::{Admission, Course, Sample};
use super::value::{Gap, Value};
use super::verdict::{Figure, Outcome, Quantity, Rule, Verdict};
use super::wide::Wide;

/// The highest precision. Terms of size 1 need about 1,080 bits to cancel down to `MIN_POSITIVE`.
const MAX_BITS: usize = 2048;

/// How many combinations of pieces are tried within rounding of several boundaries.
const MAX_TURNS: usize = 82;

/// How many oblique directions a subgradient is tried along.
const DIRECTIONS: usize = 16;

/// The reference at one sample. It computes only what is asked for, and only once.
#[derive(Debug)]
pub struct Exact<'a> {
    runs: Runs<'a>,
    /// The outcome, and the precision that settled it.
    outcome: OnceCell<(Finding, usize)>,
}

/// An outcome, and whether the sample is so close to the edge of the domain that code may refuse it.
#[derive(Clone, Copy, Debug)]
struct Finding {
    outcome: Outcome,
    may_refuse: bool,
}

/// Raises the precision from `bits` until `attempt` succeeds.
fn escalate<T>(
    mut bits: usize,
    attempt: impl Fn(&Course) -> Result<T, Shortfall>,
) -> Option<(T, usize)> {
    loop {
        match attempt(&Course { bits, direction: None, turns: Vec::new() }) {
            Ok(result) => return Some((result, bits)),
            Err(_) if bits >= MAX_BITS => return None,
            Err(Shortfall(missing)) => {
                let wanted =
                    missing.map_or(3 * bits, |missing| (bits + missing + 24).max(bits * 3 / 2));
                bits = wanted.next_multiple_of(64).min(MAX_BITS);
            }
        }
    }
}

impl<'a> Exact<'a> {
    pub(super) fn new(sample: Sample<'a>) -> Self {
        Self { runs: Runs::new(sample), outcome: OnceCell::new() }
    }

    /// What the formula gives here.
    pub fn outcome(&self) -> Outcome {
        match self.settled().0 {
            Finding { outcome: Outcome::Finite, may_refuse: true } => Outcome::Indeterminate,
            finding => finding.outcome,
        }
    }

    fn settled(&self) -> (Finding, usize) {
        *self.outcome.get_or_init(|| {
            let certain = |outcome| (Finding { outcome, may_refuse: false }, SHORT_BITS);
            if !self.runs.sample.is_well_formed() {
                return certain(Outcome::Undefined);
            }
            escalate(SHORT_BITS, |course| self.find(course))
                .unwrap_or(certain(Outcome::Inconclusive))
        })
    }

    fn find(&self, course: &Course) -> Result<Finding, Shortfall> {
        let value = self.runs.value(course);
        let trace = &value.run.borrow().trace;
        let largest = Wide::new(self.runs.sample.precision.largest() / 1024.0);
        let outcome = match (trace.admission, &trace.tape[value.id].value) {
            (Admission::Refused, _) => Outcome::Undefined,
            _ if trace.is_fragile => Outcome::Indeterminate,
            (Admission::Unresolved, _) => return Err(Shortfall(None)),
            (_, Value::Finite(ball)) if ball.most() <= largest => Outcome::Finite,
            (_, Value::Finite(ball)) if ball.is_sharp() => Outcome::Overflow,
            (_, Value::Finite(_)) if trace.tape.underflowed => Outcome::Overflow,
            (_, Value::Finite(_)) => return Err(Shortfall(None)),
            // Another piece may be the one that float code takes.
            _ if !trace.boundaries.doubts.is_empty() && value.gap() != Some(Gap::Unresolved) => {
                Outcome::Indeterminate
            }
            _ => match value.gap() {
                None => Outcome::Infinite,
                Some(Gap::Difference | Gap::Indeterminate) => Outcome::Indeterminate,
                Some(Gap::Beyond) => Outcome::Overflow,
                Some(Gap::Unresolved) => return Err(Shortfall(None)),
                // An argument that is just outside a domain may round to its edge.
                Some(Gap::Undefined) if trace.tape.has_breakdown() => Outcome::Indeterminate,
                Some(Gap::Undefined) => Outcome::Undefined,
            },
        };
        Ok(Finding { outcome, may_refuse: trace.admission == Admission::Doubtful })
    }

    /// The rule, if it says anything about this sample and this quantity.
    fn tolerance(&self, quantity: Quantity, rule: Rule) -> Option<Tolerance> {
        let sample = &self.runs.sample;
        if let Quantity::Gradient(coordinate) | Quantity::Hessian(coordinate) = quantity {
            let count = sample.coordinates();
            assert!(coordinate < count, "coordinate {coordinate} of a prediction that has {count}");
        }
        let tolerance = Tolerance { rule, precision: sample.precision };
        sample.point.iter().flatten().all(|x| tolerance.covers_input(*x)).then_some(tolerance)
    }

    /// Judges one observed number. A call that failed is passed as NaN.
    ///
    /// # Panics
    ///
    /// If the prediction has no such coordinate.
    pub fn judge(&self, quantity: Quantity, observed: f64, rule: Rule) -> Verdict {
        let must_be = |value: f64, is_right: bool| {
            if is_right { Verdict::Pass } else { Verdict::Fail(Figure { value, tolerance: 0.0 }) }
        };
        let (finding, bits) = self.settled();
        match finding.outcome {
            Outcome::Undefined => must_be(f64::NAN, observed.is_nan()),
            Outcome::Infinite if quantity == Quantity::Value => {
                must_be(f64::INFINITY, !observed.is_finite())
            }
            Outcome::Infinite | Outcome::Indeterminate | Outcome::Overflow => Verdict::Skipped,
            Outcome::Inconclusive => Verdict::Inconclusive,
            Outcome::Finite if finding.may_refuse && observed.is_nan() => Verdict::Skipped,
            Outcome::Finite => {
                self.tolerance(quantity, rule).map_or(Verdict::Skipped, |tolerance| {
                    let judged = escalate(bits, |course| {
                        self.judge_pieces(course, quantity, observed, tolerance)
                    });
                    match judged {
                        Some((Verdict::Fail(_), _))
                            if observed.is_nan() && self.has_pole(quantity, rule) =>
                        {
                            Verdict::Skipped
                        }
                        Some((verdict, _)) => verdict,
                        None => Verdict::Inconclusive,
                    }
                })
            }
        }
    }

    /// Whether the derivative by another coordinate is not finite, so that the call may fail as a whole.
    fn has_pole(&self, quantity: Quantity, rule: Rule) -> bool {
        let (own, by): (_, fn(usize) -> Quantity) = match quantity {
            Quantity::Value => return false,
            Quantity::Gradient(own) => (own, Quantity::Gradient),
            Quantity::Hessian(own) => (own, Quantity::Hessian),
        };
        let tolerance = Tolerance { rule, precision: self.runs.sample.precision };
        (0..self.runs.sample.coordinates()).filter(|other| *other != own).any(|other| {
            let judged = escalate(self.settled().1, |course| {
                self.judge_pieces(course, by(other), f64::NAN, tolerance)
            });
            matches!(judged, Some((Verdict::Pass | Verdict::Skipped, _)))
        })
    }

    /// Tries the pieces that the sample is on, and then those that rounding could put it on.
    fn judge_pieces(
        &self,
        course: &Course,
        quantity: Quantity,
        observed: f64,
        tolerance: Tolerance,
    ) -> Result<Verdict, Shortfall> {
        let mut courses = VecDeque::from([course.clone()]);
        let (mut first, mut is_open, mut shortfall) = (None, false, None);
        for _ in 0..MAX_TURNS {
            let Some(course) = courses.pop_front() else { break };
            let answers = self.runs.answers(&course, quantity).ok_or(Shortfall(None))?;
            is_open |= self.runs.value(&course).run.borrow().trace.is_fragile;
            match judge_answers(&answers, observed, tolerance) {
                Ok(Verdict::Pass) => return Ok(Verdict::Pass),
                Ok(verdict @ Verdict::Fail(_)) => first = first.or(Some(verdict)),
                Ok(_) => is_open = true,
                // The first course usually passes once it is sharp, which spares the others.
                Err(missing) if course.turns.is_empty() && course.bits == SHORT_BITS => {
                    return Err(missing);
                }
                Err(missing) => shortfall = shortfall.or(Some(missing)),
            }
            let mut doubts = answers.doubts;
            doubts.sort();
            doubts.dedup_by_key(|(site, _)| *site);
            for (site, taken) in doubts {
                if course.turns.iter().all(|(turned, _)| *turned != site) {
                    for order in [Ordering::Equal, Ordering::Less, Ordering::Greater] {
                        let mut next = course.clone();
                        next.turns.push((site, order));
                        next.turns.sort();
                        if order != taken && !courses.contains(&next) {
                            courses.push_back(next);
                        }
                    }
                }
            }
        }
        match (first, shortfall) {
            _ if is_open || !courses.is_empty() => Ok(Verdict::Skipped),
            (_, Some(missing)) => Err(missing),
            (first, None) => Ok(first.unwrap_or(Verdict::Skipped)),
        }
    }

    /// Judges a whole gradient, and gives the worst coordinate with its verdict.
    ///
    /// At a kink of a loss that claims to be convex it also asks for a true subgradient, which no
    /// single coordinate shows. The result is `None` for an empty gradient.
    pub fn judge_gradient(&self, observed: &[f64], rule: Rule) -> Option<(usize, Verdict)> {
        let rank = |verdict: &Verdict| match verdict {
            Verdict::Fail(_) => 0,
            Verdict::Inconclusive => 1,
            Verdict::Skipped => 2,
            Verdict::Pass => 3,
        };
        let verdicts = observed
            .iter()
            .enumerate()
            .map(|(i, x)| (i, self.judge(Quantity::Gradient(i), *x, rule)));
        let worst = verdicts.min_by_key(|(_, verdict)| rank(verdict))?;
        let is_joint =
            worst.1 == Verdict::Pass && observed.len() > 1 && self.outcome() == Outcome::Finite;
        Some(is_joint.then(|| self.cuts_loss(observed)).flatten().unwrap_or(worst))
    }

    /// Looks for a direction along which a gradient rises faster than a convex loss does.
    fn cuts_loss(&self, observed: &[f64]) -> Option<(usize, Verdict)> {
        let course = Course { bits: self.settled().1, direction: None, turns: Vec::new() };
        let boundaries = self.runs.value(&course).boundaries();
        if !self.runs.claims_convex() || boundaries.ties.is_empty() || !boundaries.doubts.is_empty()
        {
            return None;
        }
        let tolerance = Tolerance { rule: Rule::Default, precision: self.runs.sample.precision };
        let mut random = fastrand::Rng::with_seed(0);
        (0..DIRECTIONS).find_map(|round| {
            let direction: Vec<f64> = match round {
                0 | 1 => vec![1.0 - 2.0 * round as f64; observed.len()],
                _ if round % 2 == 0 => {
                    observed.iter().map(|_| f64::from(random.i8(-1..=1))).collect()
                }
                _ => observed
                    .iter()
                    .map(|x| 0.25 * f64::from(random.i8(0..=4)) * x.signum())
                    .collect(),
            };
            let (slope, _) = escalate(course.bits, |course| {
                let side = self
                    .runs
                    .value(&Course { direction: Some(direction.clone()), ..course.clone() });
                let is_inside = side.run.borrow().trace.admission == Admission::Admitted
                    && !side.boundaries().is_unsure;
                if is_inside { tolerance.figure(&side.derivative(0)) } else { Ok(None) }
            })?;
            let terms = || observed.iter().zip(&direction).map(|(x, step)| x * step);
            let rounding = 64.0 * tolerance.precision.unit() * terms().map(f64::abs).sum::<f64>();
            let excess = terms().sum::<f64>() - slope?.value;
            let allowed = rounding + slope?.tolerance * observed.len() as f64;
            let (coordinate, _) =
                direction.iter().enumerate().max_by(|a, b| a.1.abs().total_cmp(&b.1.abs()))?;
            let value = observed[coordinate] - excess / direction[coordinate];
            (excess > allowed)
                .then_some((coordinate, Verdict::Fail(Figure { value, tolerance: allowed })))
        })
    }

    /// The one right figure with its tolerance, to add up into a batch's.
    ///
    /// It is `None` unless the outcome is finite, the rule applies and only one answer is right.
    ///
    /// # Panics
    ///
    /// If the prediction has no such coordinate.
    pub fn figure(&self, quantity: Quantity, rule: Rule) -> Option<Figure> {
        let tolerance =
            (self.outcome() == Outcome::Finite).then(|| self.tolerance(quantity, rule))??;
        let (figure, _) = escalate(self.settled().1, |course| {
            let first = self.runs.answers(course, quantity).ok_or(Shortfall(None))?;
            let mut all = vec![];
            for turn in first.doubts.iter().flat_map(|(site, _)| {
                [(*site, Ordering::Less), (*site, Ordering::Equal), (*site, Ordering::Greater)]
            }) {
                let turned = Course { turns: vec![turn], ..course.clone() };
                all.push(self.runs.answers(&turned, quantity).ok_or(Shortfall(None))?);
            }
            all.insert(0, first);
            let mut figures = Vec::new();
            for answers in &all {
                for reading in &answers.readings {
                    figures.push(tolerance.figure(reading)?.filter(|_| answers.is_binding));
                }
            }
            Ok(figures.into_iter().reduce(|a, b| merged(a?, b?)).flatten())
        })?;
        figure
    }

    /// Whether the sample is on a boundary between pieces, or within rounding of one.
    pub fn is_near_boundary(&self) -> bool {
        let course = Course { bits: self.settled().1, direction: None, turns: Vec::new() };
        self.runs.sample.is_well_formed() && {
            let boundaries = self.runs.value(&course).boundaries();
            !boundaries.ties.is_empty() || !boundaries.doubts.is_empty()
        }
    }

    /// Whether a boundary is touched here rather than crossed with a finite, non-zero slope, as
    /// `r * r > 0` is at 0. The contract then promises only the selected piece's derivative.
    pub fn grazes_boundary(&self) -> bool {
        let (count, bits) = (self.runs.sample.coordinates(), self.settled().1);
        self.is_near_boundary()
            && (0..count).flat_map(|i| [axis(count, i, -1.0), axis(count, i, 1.0)]).any(
                |direction| {
                    self.runs
                        .value(&Course { bits, direction: Some(direction), turns: Vec::new() })
                        .boundaries()
                        .is_grazed
                },
            )
    }

    /// Whether float code that follows the formula step by step breaks down on the way to a finite
    /// figure: a step overflows, or rounding leaves nothing of a divisor or a logarithm's argument.
    ///
    /// # Panics
    ///
    /// If the prediction has no such coordinate.
    pub fn breaks_down(&self, quantity: Quantity) -> bool {
        let has_breakdown = |course: &Course| {
            let answers = self.runs.answers(course, quantity).ok_or(Shortfall(None))?;
            Ok(answers
                .readings
                .iter()
                .any(|reading| reading.run.borrow().trace.tape.has_breakdown()))
        };
        self.outcome() == Outcome::Finite
            && escalate(self.settled().1, has_breakdown).is_some_and(|(found, _)| found)
    }

    /// The subexpression that overflows, or that loses the most digits, when computed as written.
    ///
    /// # Panics
    ///
    /// If the prediction has no such coordinate.
    pub fn culprit(&self, quantity: Quantity) -> Option<NodeId> {
        let tolerance = (self.outcome() == Outcome::Finite)
            .then(|| self.tolerance(quantity, Rule::Accurate))??;
        let (culprit, _) = escalate(self.settled().1, |course| {
            let answers = self.runs.answers(course, quantity).ok_or(Shortfall(None))?;
            let reading = &answers.readings[0];
            tolerance.figure(reading)?;
            Ok(reading.run.borrow_mut().trace.tape.culprit(reading.id))
        })?;
        culprit
    }
}

/// One figure that covers two, if they agree.
fn merged(a: Figure, b: Figure) -> Option<Figure> {
    let distance = (a.value - b.value).abs();
    (distance <= a.tolerance + b.tolerance)
        .then(|| Figure { value: a.value, tolerance: a.tolerance.max(distance + b.tolerance) })
}

fn judge_answers(
    answers: &Answers,
    observed: f64,
    tolerance: Tolerance,
) -> Result<Verdict, Shortfall> {
    let (mut missed, mut is_open, mut shortfall) = (Vec::new(), !answers.is_binding, None);
    for reading in &answers.readings {
        match tolerance.fit(reading, observed) {
            Ok(Fit::Inside) => return Ok(Verdict::Pass),
            Ok(Fit::Outside(figure)) => missed.push(figure),
            Ok(Fit::Open) => is_open = true,
            Err(missing) => shortfall = Some(missing),
        }
    }
    if answers.spans
        && missed.iter().any(|figure| figure.value < observed)
        && missed.iter().any(|figure| figure.value > observed)
    {
        return Ok(Verdict::Pass);
    }
    if let Some(missing) = shortfall {
        return Err(missing);
    }
    let nearest = missed
        .into_iter()
        .min_by(|a, b| (a.value - observed).abs().total_cmp(&(b.value - observed).abs()));
    Ok(nearest.filter(|_| !is_open).map_or(Verdict::Skipped, Verdict::Fail))
}
