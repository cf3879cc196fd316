//! The pattern that the wrong answers on ordinary samples make.

use super::pieces::{Switch, switches};

use super::{Defect, rounded};
use crate::examinee::Examinee;
use crate::oracle::Oracle;
use crate::probes::Probes;
use crate::reference::{Figure, Precision, Reference, Rule};
use crate::trial::{LARGE, Trial, coordinate, magnitude, row_len};
use crate::{Cause, Quantity, Severity};
use loss_formula::Point;

/// How a quantity fares on ordinary samples, away from the boundaries.
pub(super) struct Survey {
    /// Whether it is finite for all those of moderate size.
    pub is_finite: bool,
    /// What is wrong with the finite answers.
    pub defect: Option<Defect>,
}

/// One sample's answer beside the right one.
struct Reading<'a> {
    point: &'a Point,
    /// Empty if the code gave no finite answer.
    observed: Vec<f64>,
    expected: Vec<Figure>,
    is_wrong: bool,
}

/// The readings at one setting of the parameters, some of them wrong.
struct Evidence<'a, 'e> {
    examinee: &'a Examinee<'e>,
    quantity: Quantity,
    parameters: &'a [f64],
    readings: Vec<Reading<'a>>,
}

impl Examinee<'_> {
    pub(super) fn survey(&self, quantity: Quantity) -> &Survey {
        self.notes.survey[quantity as usize].get_or_init(|| {
            let mut is_finite = true;
            let defect = self.probes.iter().find_map(|probes| {
                let readings = self.readings(quantity, probes, &mut is_finite);
                let evidence =
                    Evidence { examinee: self, quantity, parameters: &probes.parameters, readings };
                // What goes wrong for large inputs only is an overflow, unless a piece starts there.
                let is_beside = |point: &Point| {
                    probes.boundaries().iter().any(|boundary| boundary.beside.contains(point))
                };
                let is_telling = |reading: &Reading<'_>| {
                    magnitude(reading.point) < LARGE || is_beside(reading.point)
                };
                let is_wrong = evidence.wrong().any(is_telling);
                is_wrong.then(|| evidence.explain())
            });
            Survey { is_finite, defect }
        })
    }

    fn readings<'p>(
        &self,
        quantity: Quantity,
        probes: &'p Probes<'_>,
        is_finite: &mut bool,
    ) -> Vec<Reading<'p>> {
        let beside = probes.boundaries().iter().flat_map(|boundary| &boundary.beside);
        let points = probes.ordinary().iter().chain(beside);
        let readings = points.filter_map(|point| self.reading(quantity, &probes.parameters, point));
        let (finite, rest): (Vec<_>, Vec<_>) = readings.partition(Reading::is_finite);
        *is_finite &= rest.iter().all(|reading| magnitude(reading.point) >= LARGE);
        finite
    }

    /// `None` on a seam, and where the formula has no answer.
    fn reading<'p>(
        &self,
        quantity: Quantity,
        parameters: &[f64],
        point: &'p Point,
    ) -> Option<Reading<'p>> {
        let trial = Trial::single(parameters, point);
        if self.is_seam(parameters, point) || !self.oracle.is_finite(&trial, self.terms.precision) {
            return None;
        }
        let expected = self.oracle.figures(quantity, parameters, point, self.terms.precision)?;
        let observed = self.answer(quantity, &trial).finite().unwrap_or_default();
        let is_wrong =
            self.failure(quantity, &trial).is_some_and(|failure| !self.is_slight(&failure));
        Some(Reading { point, observed, expected, is_wrong })
    }
}

impl Reading<'_> {
    fn is_finite(&self) -> bool {
        !self.observed.is_empty()
    }
}

impl<'a> Evidence<'a, '_> {
    /// The first explanation that fits, from the most specific to the least.
    fn explain(&self) -> Defect {
        let all: Vec<&Reading<'_>> = self.readings.iter().collect();
        let explanations: [&dyn Fn() -> Option<Defect>; 11] = [
            &|| self.as_in_the_value(),
            &|| self.left_out(),
            &|| self.simple_change(&all),
            &|| self.row_length(),
            &|| self.swapped(),
            &|| self.ignored_parameter(),
            &|| self.misplaced_boundary(),
            &|| self.imprecise(1.0),
            &|| self.wrong_piece(),
            &|| self.one_prediction(),
            // A guard in a divisor costs a few digits nearly everywhere, and many beside its zero.
            &|| self.imprecise(0.75),
        ];
        explanations.iter().find_map(|explanation| explanation()).unwrap_or_else(|| {
            let share = if self.wrong().count() == all.len() { "all" } else { "some" };
            self.defect(
                Cause::Unexplained,
                &format!("is wrong on {share} ordinary inputs, whatever the weights."),
            )
        })
    }

    fn defect(&self, cause: Cause, summary: &str) -> Defect {
        Defect::new(cause, Severity::Critical, format!("The {} {summary}", self.quantity))
    }

    fn wrong(&self) -> impl Iterator<Item = &Reading<'a>> + Clone {
        self.readings.iter().filter(|reading| reading.is_wrong)
    }

    /// Whether a reading is `factor` times some figures, plus `offset`.
    fn fits(&self, reading: &Reading<'_>, figures: &[Figure], factor: f64, offset: f64) -> bool {
        let noise = self.examinee.noise(self.quantity);
        reading.observed.iter().zip(figures).all(|(&observed, figure)| {
            let guess = factor * figure.value + offset;
            (observed - guess).abs() <= (figure.tolerance + noise) * factor.abs()
                || self.examinee.resemble(observed, guess, guess.abs() + offset.abs())
        })
    }

    /// Whether a reading is what an oracle gives for other inputs. `None` if it gives nothing.
    fn equals(
        &self,
        reading: &Reading<'_>,
        oracle: &Oracle<'_>,
        parameters: &[f64],
        point: &Point,
    ) -> Option<bool> {
        let figures =
            oracle.figures(self.quantity, parameters, point, self.examinee.terms.precision)?;
        Some(self.fits(reading, &figures, 1.0, 0.0))
    }

    /// Whether a guess fits a wrong reading, and every reading that it has something to say about.
    fn holds(&self, fits: impl Fn(&Reading<'_>) -> Option<bool>) -> bool {
        self.readings.iter().all(|reading| fits(reading) != Some(false))
            && self.wrong().any(|reading| fits(reading).is_some())
    }

    /// Exchanged arguments can look like a flipped sign in a derivative. The value tells them apart.
    fn as_in_the_value(&self) -> Option<Defect> {
        let examinee = self.examinee;
        let asked = self.quantity != Quantity::Value && examinee.code.gives(Quantity::Value);
        let cause = asked.then(|| examinee.survey(Quantity::Value))?.defect.as_ref()?.cause;
        (cause == Cause::PredictionAndTargetSwapped).then(|| self.swapped())?
    }

    /// A loop that starts late or stops early gives 0 for one sample, but not for two.
    fn left_out(&self) -> Option<Defect> {
        let counts_in_a_pair = |reading: &Reading<'_>| {
            let pair = Trial::new(self.parameters, &vec![reading.point.clone(); 2], &[1.0]);
            let answer = || self.examinee.answer(self.quantity, &pair).finite();
            self.examinee.takes(&pair) && answer().is_some_and(|x| x.iter().any(|&x| x != 0.0))
        };
        let is_zero = self.readings.iter().flat_map(|reading| &reading.observed).all(|&x| x == 0.0);
        (is_zero && self.wrong().take(4).any(counts_in_a_pair)).then(|| {
            let summary = "is 0 for one sample but not for two: the first or the last is left out.";
            self.defect(Cause::UnequalShares, summary)
        })
    }

    /// Of several predictions, the derivative by one alone is wrong.
    fn one_prediction(&self) -> Option<Defect> {
        let inputs = self.examinee.formula.prediction_inputs();
        let part = |input: usize| -> Vec<Reading<'_>> {
            let part = |reading: &Reading<'a>| {
                let start = reading.point[..input].iter().map(Vec::len).sum::<usize>();
                let range = start..start + reading.point[input].len();
                let observed = reading.observed[range.clone()].to_vec();
                Reading { observed, expected: reading.expected[range].to_vec(), ..*reading }
            };
            self.readings.iter().map(part).collect()
        };
        if self.quantity == Quantity::Value || inputs.len() < 2 {
            return None;
        }
        let mut wrong = inputs.iter().zip((0..).map(part)).filter(|(_, readings)| {
            readings.iter().any(|reading| !self.fits(reading, &reading.expected, 1.0, 0.0))
        });
        let (input, readings) = wrong.next().filter(|_| wrong.next().is_none())?;
        let mut defect = self
            .simple_change(&readings.iter().collect::<Vec<_>>())
            .unwrap_or_else(|| self.defect(Cause::Unexplained, "is wrong."));
        defect.summary += &format!(" That is by `{}` alone: the rest is right.", input.name);
        Some(Defect { factor: None, ..defect }.about(&input.name))
    }

    /// All zero, a factor or an offset.
    fn simple_change(&self, readings: &[&Reading<'_>]) -> Option<Defect> {
        let pairs =
            readings.iter().flat_map(|reading| reading.observed.iter().zip(&reading.expected));
        if pairs.clone().all(|(&observed, _)| observed == 0.0) {
            return Some(self.defect(Cause::AlwaysZero, "is always 0."));
        }
        let fits = |factor, offset| {
            readings.iter().all(|reading| self.fits(reading, &reading.expected, factor, offset))
        };
        let digits = |figure: &Figure| figure.value.abs() / figure.tolerance;
        let (observed, figure) =
            pairs.clone().max_by(|a, b| digits(a.1).total_cmp(&digits(b.1)))?;
        let factor = observed / figure.value;
        if fits(-1.0, 0.0) {
            return Some(Defect {
                factor: Some(-1.0),
                ..self.defect(Cause::SignFlipped, "has the wrong sign.")
            });
        }
        // A smaller change is what rounding a constant to f32 does.
        let is_change = |change: f64| change.abs() > 1e-6;
        if factor.is_normal() && is_change(factor - 1.0) && fits(factor, 0.0) {
            let summary = format!("is {} times the right one.", rounded(factor));
            return Some(Defect {
                factor: Some(factor),
                ..self.defect(Cause::ConstantFactor, &summary)
            });
        }
        let (observed, figure) = pairs.min_by(|a, b| a.1.tolerance.total_cmp(&b.1.tolerance))?;
        let offset = observed - figure.value;
        (is_change(offset / self.examinee.scale(self.quantity)) && fits(1.0, offset)).then(|| {
            self.defect(
                Cause::ConstantOffset,
                &format!("is off by the constant {}.", rounded(offset)),
            )
        })
    }

    fn row_length(&self) -> Option<Defect> {
        let guesses = [
            (
                -1,
                "divided by the row length: a mean runs along the row as well as across the samples.",
            ),
            (1, "multiplied by the row length: a mean along the row is taken as a sum."),
        ];
        let fits = |power| {
            self.holds(|reading| {
                Some(self.fits(
                    reading,
                    &reading.expected,
                    (row_len(reading.point) as f64).powi(power),
                    0.0,
                ))
            })
        };
        let (_, what) = guesses.into_iter().find(|&(power, _)| fits(power))?;
        Some(self.defect(Cause::WrongAxis, &format!("is the right one {what}")))
    }

    fn swapped(&self) -> Option<Defect> {
        let Examinee { formula, oracle, .. } = self.examinee;
        let count = formula.prediction_inputs().len();
        let same_kind = |input: usize| {
            formula
                .inputs
                .get(count + input)
                .is_some_and(|data| data.kind == formula.inputs[input].kind)
        };
        let swap = |point: &Point| {
            let mut swapped = point.clone();
            (0..count).for_each(|input| swapped.swap(input, count + input));
            swapped
        };
        let in_the_call = |reading: &Reading<'_>| {
            self.equals(reading, oracle, self.parameters, &swap(reading.point))
        };
        // A derivative of the swapped formula is one of the right formula by its data.
        let in_the_formula = |reading: &Reading<'_>| {
            let value = |step: f64| {
                let mut moved = reading.point.clone();
                *coordinate(&mut moved, 0) += step;
                let exact = oracle.at(self.parameters, &swap(&moved), Precision::Double);
                exact
                    .figure(crate::reference::Quantity::Value, Rule::Default)
                    .map(|figure| figure.value)
            };
            let step = 1e-4 * magnitude(reading.point).clamp(1e-3, 1.0);
            let (below, above) = (value(-step)?, value(step)?);
            let slope = match self.quantity {
                Quantity::Value => return Some(false),
                Quantity::Gradient => (above - below) / (2.0 * step),
                Quantity::Hessian => (above - 2.0 * value(0.0)? + below) / (step * step),
            };
            Some(
                (reading.observed[0] - slope).abs()
                    <= 1e-3 * (slope.abs() + self.examinee.scale(self.quantity)),
            )
        };
        let is_gross = || {
            self.wrong().any(|reading| {
                (reading.observed[0] - reading.expected[0].value).abs()
                    > 0.1 * self.examinee.scale(self.quantity)
            })
        };
        // A symmetric formula with one piece missing also looks swapped, from that piece alone.
        let explains = |guess: &dyn Fn(&Reading<'_>) -> Option<bool>| {
            let in_the_mirror = |reading: &Reading<'_>| {
                let point = &swap(reading.point);
                let mirrored = self.examinee.reading(self.quantity, self.parameters, point);
                mirrored
                    .filter(Reading::is_finite)
                    .is_none_or(|mirrored| guess(&mirrored) != Some(false))
            };
            self.holds(guess) && self.wrong().take(8).all(in_the_mirror)
        };
        ((0..count).all(same_kind)
            && (explains(&in_the_call) || is_gross() && explains(&in_the_formula)))
        .then(|| {
            self.defect(
                Cause::PredictionAndTargetSwapped,
                "is the right one for prediction and target exchanged.",
            )
        })
    }

    fn ignored_parameter(&self) -> Option<Defect> {
        let Examinee { formula, oracle, .. } = self.examinee;
        let main = &self.examinee.main().parameters;
        formula.parameters.iter().enumerate().find_map(|(position, parameter)| {
            let stuck =
                [main[position], parameter.default, 1.0, 0.0].into_iter().find(|&stuck| {
                    let mut parameters = self.parameters.to_vec();
                    parameters[position] = stuck;
                    formula.broken_by(&parameters).is_none()
                        && self.holds(|reading| {
                            self.equals(reading, oracle, &parameters, reading.point)
                        })
                })?;
            let summary = format!(
                "is the one for {} = {}, whatever it is set to.",
                parameter.name,
                rounded(stuck)
            );
            Some(self.defect(Cause::ParameterIgnored, &summary).about(&parameter.name))
        })
    }

    /// Every wrong answer comes from a neighbouring piece, which is not used everywhere.
    fn misplaced_boundary(&self) -> Option<Defect> {
        let formula = self.examinee.formula;
        let is_misplaced = |switch: &Switch| {
            let (mut unexplained, mut is_partial): (Vec<_>, _) = (self.wrong().collect(), false);
            for forced in switch.forced(formula) {
                let reference = Reference::new(&forced);
                let oracle = Oracle::new(&forced, &reference);
                let equals = |reading: &Reading<'_>| {
                    self.equals(reading, &oracle, self.parameters, reading.point)
                };
                let before = unexplained.len();
                unexplained.retain(|reading| equals(reading) != Some(true));
                is_partial |= unexplained.len() < before
                    && self
                        .readings
                        .iter()
                        .any(|reading| !reading.is_wrong && equals(reading) == Some(false));
            }
            unexplained.is_empty() && is_partial
        };
        let text = formula.definition(switches(formula).into_iter().take(16).find(is_misplaced)?.0);
        let summary = format!("changes piece in another place than `{text}` does.");
        Some(Defect {
            severity: Severity::Major,
            ..self.defect(Cause::BoundaryMisplaced, &summary)
        })
    }

    /// At least this share of the wrong answers are nearly right.
    fn imprecise(&self, share: f64) -> Option<Defect> {
        let scale = self.examinee.scale(self.quantity);
        let near = self.wrong().filter(|reading| {
            reading.observed.iter().zip(&reading.expected).all(|(observed, figure)| {
                (observed - figure.value).abs() <= 1e-5 * (figure.value.abs() + scale)
            })
        });
        let summary = "has about five correct digits or more, but fewer than its float type holds, \
                       as when a constant is rounded, a guard is added or a step is taken in f32.";
        (near.count() as f64 >= share * self.wrong().count() as f64).then(|| Defect {
            severity: Severity::Major,
            ..self.defect(Cause::LostAccuracy, summary)
        })
    }

    /// The piece that holds every wrong reading and the fewest right ones.
    fn wrong_piece(&self) -> Option<Defect> {
        let formula = self.examinee.formula;
        let evaluations: Vec<_> = self
            .readings
            .iter()
            .map(|reading| formula.evaluate(self.parameters, reading.point))
            .collect();
        let has_rows = formula.has_rows();
        let mut pieces = Vec::new();
        for switch in switches(formula) {
            for (side, text) in switch.sides(formula).into_iter().enumerate() {
                let readings =
                    self.readings.iter().zip(&evaluations).filter(|(reading, evaluation)| {
                        let len = if has_rows && formula.node(switch.0).is_row {
                            row_len(reading.point)
                        } else {
                            1
                        };
                        (0..len)
                            .any(|element| switch.side(formula, evaluation, element) == Some(side))
                    });
                pieces.push((text, readings.map(|(reading, _)| reading).collect::<Vec<_>>()));
            }
        }
        let wrong = self.wrong().count();
        pieces.retain(|(_, inside)| {
            inside.len() < self.readings.len()
                && inside.iter().filter(|reading| reading.is_wrong).count() == wrong
        });
        let (text, inside) = pieces.into_iter().min_by_key(|(_, inside)| inside.len())?;
        let how =
            self.simple_change(&inside).map(|defect| format!(" There t{}", &defect.summary[1..]));
        let summary =
            format!("is wrong where {text}, and right elsewhere.{}", how.unwrap_or_default());
        Some(self.defect(Cause::WrongPiece, &summary))
    }
}
