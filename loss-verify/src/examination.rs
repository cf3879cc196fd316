//! One run of checks on some code, and its record.

use crate::code::{Code, QUANTITIES};
use crate::examinee::{Examinee, Failure};
use crate::oracle::{Judgement, Oracle, slack};
use crate::probes::{Effort, Probes, parameter_sets};
use crate::reference::{Precision, Reference, Rule};
use crate::trial::Trial;
use crate::{Finding, Quantity, Recorder, Register, Stream};
use loss_core::{InstructionSet, Loss};
use loss_formula::{Formula, Point};
use std::cell::{Cell, RefCell};

/// The seed of every run that is not given one.
pub(crate) const SEED: u64 = 0;

pub(crate) struct Examination<'a> {
    pub loss: &'a dyn Loss,
    pub formula: &'a Formula,
    pub oracle: &'a Oracle<'a>,
    pub seed: u64,
    /// Every form of the code under test. The first takes batches.
    pub examinees: Vec<Examinee<'a>>,
    recorder: RefCell<Recorder>,
    /// How many probes have passed or failed.
    judged: Cell<u64>,
}

/// Runs checks on the forms of some code, of which there is at least one, against a loss's declaration.
pub(crate) fn examine(
    loss: &dyn Loss,
    name: &str,
    codes: &[Code<'_>],
    seed: u64,
    checks: impl FnOnce(&Examination<'_>),
) -> Register {
    let formula = &declared(loss);
    let reference = Reference::new(formula);
    let oracle = Oracle::new(formula, &reference);
    let main = loss.parameters();
    let mut sets = vec![main.clone()];
    if codes[0].terms.takes_parameters {
        sets = parameter_sets(formula, &main, seed);
    }
    let terms = codes[0].terms;
    let effort = if terms.generated { Effort::Full } else { Effort::Dense };
    let probes = |precision| -> Vec<Probes<'_>> {
        let sets = sets.iter().enumerate();
        sets.map(|(position, set)| {
            Probes::new(
                formula,
                set,
                precision,
                seed,
                if position == 0 { effort } else { Effort::Light },
            )
        })
        .collect()
    };
    let (single, double) = (probes(Precision::Single), probes(Precision::Double));
    let examinees = codes.iter().map(|code| {
        let probes = if code.terms.precision == Precision::Single { &single } else { &double };
        Examinee::new(code, &oracle, probes)
    });

    let mut recorder = Recorder::new(formula, &main, name, seed, InstructionSet::detect().name());
    sets.iter().for_each(|set| recorder.parameter_set(set));
    recorder.tolerance("reference", "32u·(|f| + S + E) + √MIN_POSITIVE");
    if terms.generated {
        recorder.tolerance("accurate", "32u·(|f| + S) + 1024·MIN_POSITIVE");
    } else {
        let rule = format!(
            "{:e}·|f| + 256u·median |f|, up to which a finding is Minor",
            slack(terms.precision)
        );
        recorder.tolerance("hand-written code", &rule);
    }
    recorder.tolerance(
        "finite differences",
        "1e-6 in f64 and 1e-4 in f32, beyond their own error estimate",
    );

    let examination = Examination {
        loss,
        formula,
        oracle: &oracle,
        seed,
        examinees: examinees.collect(),
        recorder: RefCell::new(recorder),
        judged: Cell::new(0),
    };
    checks(&examination);
    examination.recorder.into_inner().finish()
}

pub(crate) fn declared(loss: &dyn Loss) -> Formula {
    loss.declaration().source.parse().expect("loss! stores a declaration that it has parsed")
}

impl<'a> Examination<'a> {
    pub fn pass(&self, stream: Stream, check: &str) {
        self.judged.set(self.judged.get() + 1);
        self.recorder.borrow_mut().pass(stream, check);
    }

    pub fn fail(&self, check: &str, finding: Finding) {
        self.judged.set(self.judged.get() + 1);
        self.recorder.borrow_mut().fail(check, finding);
    }

    pub fn skip(&self, stream: Stream, check: &str, reason: &str) {
        self.recorder.borrow_mut().skip(stream, check, reason);
    }

    pub fn inconclusive(&self, stream: Stream, check: &str, reason: &str) {
        self.recorder.borrow_mut().inconclusive(stream, check, reason);
    }

    /// Whether any finding so far is of this kind.
    pub fn has_found(&self, kind: impl Fn(&Finding) -> bool) -> bool {
        self.recorder.borrow().findings().iter().any(kind)
    }

    /// Runs probes, and says whether any of them could be judged.
    pub fn judges_any(&self, probes: impl FnOnce()) -> bool {
        let before = self.judged.get();
        probes();
        self.judged.get() > before
    }

    /// Runs the probes of a check that is inconclusive unless one of them can be judged.
    pub fn require(&self, stream: Stream, check: &str, probes: impl FnOnce()) {
        if !self.judges_any(probes) {
            self.inconclusive(
                stream,
                check,
                "no input was found in the domain on which it could be judged",
            );
        }
    }

    /// Every form of the code, with the probes of each setting of the parameters.
    pub fn settings(&self) -> impl Iterator<Item = (&Examinee<'a>, &Probes<'a>)> {
        self.examinees
            .iter()
            .flat_map(|examinee| examinee.probes.iter().map(move |probes| (examinee, probes)))
    }

    /// Holds one answer against the reference, if the code can be asked for it.
    pub fn hold(
        &self,
        stream: Stream,
        check: &str,
        examinee: &Examinee<'_>,
        quantity: Quantity,
        trial: &Trial,
    ) {
        if !examinee.code.gives(quantity) || !examinee.takes(trial) {
            return;
        }
        match examinee.judge(Rule::Default, quantity, trial) {
            (_, Judgement::Pass) => self.pass(stream, check),
            (_, Judgement::Skipped(reason)) => self.skip(stream, check, reason),
            (answer, Judgement::Miss(miss)) => {
                let failure = Failure { quantity, trial: trial.clone(), answer, miss };
                examinee
                    .diagnose(stream, &failure)
                    .into_iter()
                    .for_each(|finding| self.fail(check, finding));
            }
        }
    }

    /// Holds the value and both derivatives against the reference.
    pub fn hold_all(&self, stream: Stream, check: &str, examinee: &Examinee<'_>, trial: &Trial) {
        QUANTITIES
            .into_iter()
            .for_each(|quantity| self.hold(stream, check, examinee, quantity, trial));
    }

    /// Records the curves that a report plots.
    pub fn trace(&self) {
        let examinee = &self.examinees[0];
        let parameters = &examinee.main().parameters;
        self.recorder.borrow_mut().trace(self.formula, &mut |point: &Point| {
            let trial = Trial::single(parameters, point);
            let share = trial.shares(examinee.terms.reduction, examinee.terms.precision)[0];
            QUANTITIES.map(|quantity| {
                let answer = examinee.answer(quantity, &trial);
                answer.numbers().unwrap_or_default().iter().map(|x| x / share).collect()
            })
        });
    }
}
