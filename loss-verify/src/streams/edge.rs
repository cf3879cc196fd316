//! Boundaries, zero weights, empty and long batches, and extreme or bad inputs.

use crate::code::QUANTITIES;
use crate::examination::Examination;
use crate::examinee::Examinee;
use crate::oracle::Judgement;
use crate::probes::{Probes, batchable};
use crate::reference::{Precision, Rule};
use crate::trial::{Trial, WEIGHTS, coordinate, row_len};
use crate::{Cause, Quantity, Severity, Stream};
use loss_formula::{Function, InputKind, Op, Point};

impl Examination<'_> {
    fn hold_each<'p>(
        &self,
        check: &str,
        examinee: &Examinee<'_>,
        probes: &Probes<'_>,
        points: impl IntoIterator<Item = &'p Point>,
    ) {
        for point in points {
            self.hold_all(Stream::Edge, check, examinee, &Trial::single(&probes.parameters, point));
        }
    }

    /// Holds a batch of plain samples, one for each weight, at the main parameters.
    fn hold_weights(&self, check: &str, examinee: &Examinee<'_>, weights: &[f64]) {
        let main = examinee.main();
        let mut samples = examinee.plain_samples(main, weights.len());
        // A NaN that the code makes of the sample itself would be blamed on its weight.
        let is_spoilt = |point: &Point| {
            let single = Trial::single(&main.parameters, point);
            let given = QUANTITIES.into_iter().filter(|&quantity| examinee.code.gives(quantity));
            given.map(|quantity| examinee.answer(quantity, &single)).any(|x| x.finite().is_none())
        };
        if !examinee.terms.generated && samples.iter().any(is_spoilt) {
            samples = examinee.plain_samples(main, 16 * weights.len());
            samples.sort_by_cached_key(is_spoilt);
            samples.truncate(weights.len());
        }
        if !samples.is_empty() {
            self.hold_all(
                Stream::Edge,
                check,
                examinee,
                &Trial::new(&examinee.main().parameters, &samples, weights),
            );
        }
    }

    /// On every boundary and to both sides of it, and where the prediction is 0 or equals the data.
    pub fn boundaries(&self) {
        let judged = self.judges_any(|| {
            for (examinee, probes) in self.settings() {
                for boundary in probes.boundaries() {
                    let check = &format!("boundary of {}", boundary.text);
                    self.hold_each(
                        check,
                        examinee,
                        probes,
                        boundary.at.iter().chain(&boundary.beside),
                    );
                }
                let coincidences = probes.coincidences();
                self.hold_each("prediction at 0 and at the data", examinee, probes, &coincidences);
                coincidences.iter().for_each(|point| self.grazed_boundary(examinee, probes, point));

                // Vector code can go wrong only when its lanes hold different pieces.
                let points = probes
                    .boundaries()
                    .iter()
                    .flat_map(|boundary| &boundary.at)
                    .chain(probes.ordinary());
                let mut trial = Trial::new(&probes.parameters, &batchable(points), &[1.0]);
                let is_finite = |point: &Point| {
                    self.oracle.is_finite(
                        &Trial::single(&probes.parameters, point),
                        examinee.terms.precision,
                    )
                };
                trial.samples.retain(is_finite);
                trial.weights.truncate(trial.samples.len());
                if trial.len() > 0 {
                    self.hold_all(Stream::Edge, "all pieces in one batch", examinee, &trial);
                }
            }
        });
        if !judged {
            self.inconclusive(Stream::Edge, "boundaries", "no input was found in the domain");
        }
    }

    pub fn zero_weight(&self) {
        let check = "zero weight";
        if !self.examinees[0].terms.takes_weights {
            return self.skip(Stream::Edge, check, "the code takes no weights");
        }
        self.require(Stream::Edge, check, || {
            for examinee in &self.examinees {
                for weights in [&[1.0, 0.0, 2.0][..], &[0.0, 3.0], &[0.0], &[0.0, 0.0]] {
                    self.hold_weights(check, examinee, weights);
                }
                if !self.has_found(|finding| {
                    finding.stream == Stream::Edge && finding.severity > Severity::Minor
                }) {
                    self.absent_sample(examinee);
                }
            }
        });
    }

    /// A sample of weight 0 that holds what no sample may.
    fn absent_sample(&self, examinee: &Examinee<'_>) {
        let main = examinee.main();
        let mut samples = examinee.plain_samples(main, 3);
        let Some(absent) = samples.get_mut(1) else { return };
        for (input, numbers) in self.formula.inputs.iter().zip(absent) {
            match input.kind {
                InputKind::Real | InputKind::Row => numbers.fill(f64::NAN),
                InputKind::Index if examinee.terms.generated => numbers.fill(-100.0),
                InputKind::Index | InputKind::Bool => {}
            }
        }
        let trial = Trial::new(&main.parameters, &samples, &[1.0, 0.0, 2.0]);
        self.hold_all(Stream::Edge, "NaN in a sample of weight 0", examinee, &trial);
    }

    /// One sample under any weight, all weights scaled, and a sample that has no loss.
    pub fn single_sample(&self) {
        self.require(Stream::Edge, "single sample", || {
            for examinee in &self.examinees {
                for weight in [1.0, 3.0, 0.25] {
                    self.hold_weights("single sample", examinee, &[weight]);
                }
                let precision = examinee.terms.precision;
                let mut scales = vec![1.0 / 1024.0, 1024.0];
                if examinee.terms.generated {
                    scales.extend([precision.largest() / 2.0, 2.0 * precision.min_positive()]);
                    self.hold_each(
                        "bad samples",
                        examinee,
                        examinee.main(),
                        &self.bad_samples(examinee),
                    );
                }
                for scale in scales {
                    self.hold_weights(
                        "scaled weights",
                        examinee,
                        &WEIGHTS.map(|weight| weight * scale),
                    );
                }
            }
        });
    }

    /// For each input, a sample with NaN there, and one outside the domain if that is near.
    fn bad_samples(&self, examinee: &Examinee<'_>) -> Vec<Point> {
        let main = examinee.main();
        let mut bad = Vec::new();
        for base in main.ordinary().iter().take(1) {
            for (position, input) in self.formula.inputs.iter().enumerate() {
                let with = |x: f64| {
                    let mut point = base.clone();
                    point[position][0] = x;
                    point
                };
                match input.kind {
                    InputKind::Bool => {}
                    InputKind::Index => bad.push(with(row_len(base) as f64)),
                    InputKind::Real | InputKind::Row => {
                        bad.push(with(f64::NAN));
                        bad.extend(
                            [0.0, -1.5, 0.5, 1000.0]
                                .map(with)
                                .into_iter()
                                .find(|point| !main.admits(point)),
                        );
                    }
                }
            }
        }
        bad
    }

    pub fn empty_batch(&self) {
        self.require(Stream::Edge, "empty batch", || {
            for examinee in &self.examinees {
                self.hold_all(
                    Stream::Edge,
                    "empty batch",
                    examinee,
                    &Trial::new(&examinee.main().parameters, &[], &[]),
                );
            }
        });
    }

    /// Predictions far from the data, or as far as the domain allows, and masked logits.
    pub fn large_residuals(&self) {
        let check = "large residuals";
        let judged = self.judges_any(|| {
            for examinee in &self.examinees {
                let main = examinee.main();
                let mut points = Vec::new();
                for (turn, size) in [20.0, 95.0, 760.0, 1e6].into_iter().enumerate() {
                    for (base, sign) in
                        main.ordinary().iter().cycle().skip(2 * turn).zip([1.0, -1.0])
                    {
                        let mut point = base.clone();
                        let place = turn % self.oracle.width(Quantity::Gradient, base);
                        *coordinate(&mut point, place) = sign * size;
                        points.extend(Some(point).filter(|point| main.admits(point)));
                    }
                }
                points.extend(self.masked_logit(examinee));
                self.hold_each(check, examinee, main, &points);
                self.among_ordinary(examinee, &points);
            }
        });
        if !judged {
            self.require(Stream::Edge, check, || {
                for (examinee, probes) in self.settings() {
                    self.hold_each(
                        check,
                        examinee,
                        probes,
                        probes.harsh().iter().chain(probes.ordinary()),
                    );
                }
            });
        }
    }

    /// Samples that are right alone, in one batch with ordinary ones. A maximum or a scale that is
    /// taken over the whole batch cancels out until the samples differ this much.
    fn among_ordinary(&self, examinee: &Examinee<'_>, large: &[Point]) {
        let main = examinee.main();
        let ordinary = examinee.plain_samples(main, 2);
        let candidates = batchable(ordinary.iter().chain(large));
        let asked =
            |&quantity: &Quantity| examinee.terms.takes_batches && examinee.code.gives(quantity);
        for quantity in QUANTITIES.into_iter().filter(asked) {
            let is_right = |point: &&Point| {
                let single = Trial::single(&main.parameters, point);
                matches!(examinee.judge(Rule::Default, quantity, &single).1, Judgement::Pass)
            };
            let samples: Vec<Point> = candidates.iter().filter(is_right).cloned().collect();
            if samples.len() > 1 {
                let trial = Trial::new(&main.parameters, &samples, &[1.0]);
                self.hold(
                    Stream::Edge,
                    "large and ordinary samples in one batch",
                    examinee,
                    quantity,
                    &trial,
                );
            }
        }
    }

    /// A logit of -∞, where the prediction goes nowhere but into a softmax or is picked from.
    fn masked_logit(&self, examinee: &Examinee<'_>) -> Option<Point> {
        let nodes = &self.formula.nodes;
        let logits = nodes.iter().position(|node| node.is_row && node.op == Op::Input(0))?;
        let mut users = nodes
            .iter()
            .filter(|node| node.op.operands().into_iter().any(|operand| operand.0 == logits));
        let masks = users.all(|node| {
            matches!(
                node.op,
                Op::Pick(..)
                    | Op::Call(
                        Function::Softmax
                            | Function::LogSoftmax
                            | Function::LogSumExp
                            | Function::Len,
                        _
                    )
            )
        });
        let mut point = examinee.main().ordinary().iter().find(|point| row_len(point) > 2)?.clone();
        point[0][1] = f64::NEG_INFINITY;
        (masks && examinee.terms.generated).then_some(point)
    }

    /// Tiny, huge and nearly cancelling inputs.
    pub fn extreme_inputs(&self) {
        for (examinee, probes) in self.settings() {
            self.hold_each("extreme inputs", examinee, probes, &probes.harsh());
        }
    }

    /// A batch that spans many blocks and ends in part of one.
    pub fn long_batch(&self) {
        let check = "long batch";
        // Code that broadcasts by mistake needs memory for the square of the length.
        if self.has_found(|finding| finding.cause == Cause::WrongAxis) {
            return self.skip(Stream::Edge, check, "the code mixes the samples of a short batch");
        }
        for examinee in &self.examinees {
            let samples = examinee.plain_samples(examinee.main(), WEIGHTS.len());
            let Some(numbers) =
                samples.first().map(|point| self.oracle.width(Quantity::Gradient, point))
            else {
                continue;
            };
            // A sum kept in f32 is wrong in the second digit after two million terms.
            let plain_sum =
                !examinee.terms.generated && examinee.terms.precision == Precision::Single;
            let len = if plain_sum { 1 << 21 } else { 4099 };
            let trial = Trial {
                repeats: len / (numbers * samples.len()) + 1,
                ..Trial::new(&examinee.main().parameters, &samples, examinee.weights(&WEIGHTS))
            };
            self.hold(Stream::Edge, check, examinee, Quantity::Value, &trial);
            // The rounding errors of one pattern of terms can happen to cancel.
            let other = Trial {
                samples: samples[1..].to_vec(),
                weights: vec![1.0; samples.len() - 1],
                ..trial.clone()
            };
            self.hold(Stream::Edge, check, examinee, Quantity::Value, &other);
            self.hold(
                Stream::Edge,
                check,
                examinee,
                Quantity::Gradient,
                &Trial { repeats: trial.repeats.min(1367), ..trial },
            );
        }
    }
}
