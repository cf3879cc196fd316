//! Each derivative against finite differences of the code's own function of one order less.

use crate::examination::Examination;
use crate::examinee::Examinee;
use crate::gradcheck::check_derivative;
use crate::probes::Probes;
use crate::report::Figure;
use crate::trial::{Trial, WEIGHTS, coordinate, coordinates};
use crate::{Cause, Comparison, Finding, Quantity, Severity, Stream, Verdict};
use loss_formula::{Formula, Function, Input, InputKind, NodeId, Op, Point};

/// One number of a derivative, and what it should be the slope of.
struct Slope<'a, 'e> {
    examinee: &'a Examinee<'e>,
    probes: &'a Probes<'a>,
    quantity: Quantity,
    trial: &'a Trial,
    sample: usize,
    coordinate: usize,
    claimed: f64,
}

impl Examination<'_> {
    pub fn finite_differences(&self) {
        let code = self.examinees[0].code;
        if code.gives(Quantity::Value) && code.gives(Quantity::Gradient) {
            let check = "gradient against finite differences";
            self.require(Stream::Gradient, check, || self.differences(check, Quantity::Gradient));
        }
        // Differences of the gradient would move what `detach` holds still. The reference covers it.
        if code.gives(Quantity::Gradient)
            && code.gives(Quantity::Hessian)
            && detached(self.formula).is_empty()
        {
            self.differences("Hessian against finite differences", Quantity::Hessian);
        }
    }

    /// Where a boundary is touched and not crossed, the contract leaves the gradient to the selected
    /// piece, which need not have the slope of the loss.
    pub fn grazed_boundary(&self, examinee: &Examinee<'_>, probes: &Probes<'_>, point: &Point) {
        let is_first = std::ptr::addr_eq(examinee, &self.examinees[0]) && examinee.terms.generated;
        if is_first
            && self.oracle.at(&probes.parameters, point, examinee.terms.precision).grazes_boundary()
        {
            let trial = Trial::single(&probes.parameters, point);
            self.differences_at(
                "touched boundaries",
                examinee,
                probes,
                Quantity::Gradient,
                &trial,
                0,
                4,
            );
        }
    }

    fn differences(&self, check: &str, quantity: Quantity) {
        for (examinee, probes) in self.settings() {
            let single = |point: &Point| Trial::single(&probes.parameters, point);
            let mut trials: Vec<Trial> = probes.ordinary().iter().map(single).collect();
            if probes.is_main() && examinee.terms.takes_batches {
                let samples = examinee.plain_samples(probes, WEIGHTS.len());
                trials.push(Trial::new(&probes.parameters, &samples, examinee.weights(&WEIGHTS)));
                trials.extend(probes.long_row().as_ref().map(single));
            }
            // The two forms of generated code take turns, and so do the coordinates.
            let is_turn = |turn: usize, trial: &Trial| {
                !examinee.terms.generated
                    || !trial.is_single()
                    || turn >= probes.ordinary().len()
                    || turn.is_multiple_of(2) == examinee.terms.takes_batches
            };
            for (turn, trial) in
                trials.iter().enumerate().filter(|&(turn, trial)| is_turn(turn, trial))
            {
                let count = if turn < probes.ordinary().len() { 1 } else { 3 };
                self.differences_at(check, examinee, probes, quantity, trial, turn / 2, count);
            }
        }
    }

    /// Checks `count` numbers of a derivative, spread evenly from the one at `first`.
    #[expect(clippy::too_many_arguments, reason = "they are the fields of a `Slope`")]
    pub fn differences_at(
        &self,
        check: &str,
        examinee: &Examinee<'_>,
        probes: &Probes<'_>,
        quantity: Quantity,
        trial: &Trial,
        first: usize,
        count: usize,
    ) {
        let Some(derivative) = examinee.answer(quantity, trial).finite() else {
            return self.skip(Stream::Gradient, check, "the code gives no finite derivative there");
        };
        let (len, count) = (derivative.len(), count.min(derivative.len()));
        for place in (0..count).map(|step| (first + step * len / count) % len) {
            let width = coordinates(self.formula, &trial.samples[0]);
            let (sample, coordinate) = (place / width, place % width);
            let slope = Slope {
                examinee,
                probes,
                quantity,
                trial,
                sample,
                coordinate,
                claimed: derivative[place],
            };
            let comparison = slope.compare();
            match comparison.verdict {
                Verdict::Pass => self.pass(Stream::Gradient, check),
                Verdict::Inconclusive => {
                    self.skip(Stream::Gradient, check, &comparison.reason.to_string())
                }
                Verdict::Fail => {
                    let findings = slope.explain(&comparison);
                    if findings.is_empty() {
                        self.skip(Stream::Gradient, check, "a boundary or rounding spoils the differences, and the reference confirms the code");
                    }
                    findings.into_iter().for_each(|finding| self.fail(check, finding));
                }
            }
        }
    }
}

impl Slope<'_, '_> {
    fn lower(&self) -> Quantity {
        if self.quantity == Quantity::Hessian { Quantity::Gradient } else { Quantity::Value }
    }

    fn compare(&self) -> Comparison {
        let Self { examinee, probes, sample, claimed, .. } = *self;
        let precision = examinee.terms.precision;
        let mut trial = self.trial.clone();
        trial.samples[sample].iter_mut().flatten().for_each(|x| *x = precision.round(*x));
        let base = trial.samples[sample].clone();
        let at = *coordinate(&mut trial.samples[sample], self.coordinate);
        let place = match self.lower() {
            Quantity::Value => 0,
            _ => sample * coordinates(examinee.formula, &base) + self.coordinate,
        };
        if detached(examinee.formula).is_empty() {
            let mut code = |x: f64| {
                *coordinate(&mut trial.samples[sample], self.coordinate) = x;
                let inside = examinee.terms.generated || probes.admits(&trial.samples[sample]);
                let answer = inside.then(|| examinee.answer(self.lower(), &trial));
                answer.and_then(|answer| Some(answer.numbers()?[place])).unwrap_or(f64::NAN)
            };
            let comparison = check_derivative(&mut code, at, claimed, precision);
            let mut is_stuck = || {
                [at.next_down(), at.next_up(), at * 0.999, at * 1.001]
                    .into_iter()
                    .any(|x| code(x).is_nan())
            };
            if comparison.verdict != Verdict::Inconclusive
                || self.quantity == Quantity::Hessian
                || !is_stuck()
            {
                return comparison;
            }
        }
        // The code cannot hold `detach` still, or leave a domain that has no room for a step.
        let (formula, mut point) = frozen(examinee.formula, &probes.parameters, &base);
        let share = trial.shares(examinee.terms.reduction, precision)[sample];
        let mut written = |x: f64| {
            *coordinate(&mut point, self.coordinate) = x;
            precision.round(share * formula.evaluate(&probes.parameters, &point).loss().value)
        };
        check_derivative(&mut written, at, claimed, precision)
    }

    /// The reference says which of the two functions is at fault.
    fn explain(&self, comparison: &Comparison) -> Vec<Finding> {
        let Self { examinee, quantity, trial, .. } = *self;
        let lower = self.lower();
        let failure = |quantity| {
            examinee.failure(quantity, trial).filter(|failure| !examinee.is_slight(failure))
        };
        if let Some(failure) = failure(quantity) {
            return examinee.diagnose(Stream::Gradient, &failure);
        }
        if let Some(failure) = failure(lower) {
            let findings = examinee.diagnose(Stream::Gradient, &failure).into_iter();
            let reworded = |finding: Finding| Finding {
                summary: format!(
                    "The {quantity} is right, but is not the slope of the {lower}. {}",
                    finding.summary
                ),
                ..finding
            };
            return findings.map(reworded).collect();
        }
        // Rounding within the tolerance can flatten a function, so the gap has to be well beyond it.
        let (point, precision) = (&trial.samples[self.sample], examinee.terms.precision);
        let figures = examinee.oracle.figures(lower, &trial.parameters, point, precision);
        let noise = figures.map(|figures| {
            figures.iter().fold(examinee.noise(lower), |noise, figure| noise.max(figure.tolerance))
        });
        let exact = examinee.oracle.at(&trial.parameters, point, precision);
        let is_grazed = exact.grazes_boundary();
        let is_plain = |noise: f64| (comparison.claimed - comparison.estimate).abs() > 1e3 * noise;
        if exact.is_near_boundary() && !is_grazed
            || !noise.is_some_and(is_plain)
            || examinee.is_known_wrong(lower)
        {
            return Vec::new();
        }
        let (cause, why) = match is_grazed {
            true => (
                Cause::WrongAtBoundary,
                "A condition touches its boundary here without crossing it, so the selected piece's derivative stands. Write the condition so that it crosses.",
            ),
            false => (
                Cause::Unexplained,
                "Both are right at the sample itself, so the fault lies close beside it.",
            ),
        };
        let summary = format!(
            "The {quantity} is {} where finite differences of the {lower} give {}. {why}",
            Figure::rounded(comparison.claimed, 7),
            Figure::rounded(comparison.estimate, 7),
        );
        let finding = Finding::new(Stream::Gradient, Severity::Major, cause, summary)
            .about("finite differences")
            .at(examinee.formula, &trial.parameters, &trial.samples, Some(&trial.weights))
            .showing(quantity, &[comparison.claimed], &[comparison.estimate])
            .in_precision(precision);
        vec![finding]
    }
}

/// The calls of `detach`.
fn detached(formula: &Formula) -> Vec<NodeId> {
    let is_detach = |id: &NodeId| matches!(formula.node(*id).op, Op::Call(Function::Detach, _));
    (0..formula.nodes.len()).map(NodeId).filter(is_detach).collect()
}

/// The formula without its domain and with each `detach` as one more input, and a sample for it.
fn frozen(formula: &Formula, parameters: &[f64], point: &Point) -> (Formula, Point) {
    let evaluation = formula.evaluate(parameters, point);
    let (mut frozen, mut extended) = (formula.clone(), point.clone());
    frozen.requirements.clear();
    for id in detached(formula) {
        let is_row = formula.node(id).is_row;
        let len = if is_row { crate::trial::row_len(point) } else { 1 };
        extended.push((0..len).map(|element| evaluation.node(id, element).value).collect());
        frozen.nodes[id.0].op = Op::Input(frozen.inputs.len());
        let kind = if is_row { InputKind::Row } else { InputKind::Real };
        frozen.inputs.push(Input { name: String::new(), kind, argument: formula.arguments.len() });
    }
    (frozen, extended)
}
