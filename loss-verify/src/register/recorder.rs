//! How checks write to a register.

use super::{
    Coverage, FORMAT_VERSION, Finding, Parameter, Register, Run, Slice, Stream, Tolerance,
};
use loss_formula::{Formula, Point};
use std::cmp::Reverse;

/// A register that is being filled.
///
/// Each probe is reported under the name of its check, such as `zero weight` or
/// `piece abs(r) <= delta`. These names are the register's record of what was covered.
#[derive(Clone, Debug)]
pub struct Recorder {
    register: Register,
}

impl Recorder {
    /// Starts the register of some code, such as `generated code`, that is held against a formula.
    pub fn new(
        formula: &Formula,
        parameters: &[f64],
        code: &str,
        seed: u64,
        instruction_set: &str,
    ) -> Self {
        let run = Run {
            loss: formula.name.clone(),
            docs: formula.docs.clone(),
            formula: formula.source.clone(),
            parameters: Parameter::list(formula, parameters),
            code: code.into(),
            crate_version: env!("CARGO_PKG_VERSION").into(),
            seed,
            instruction_set: instruction_set.into(),
            tolerances: Vec::new(),
            parameter_sets: Vec::new(),
        };
        Self {
            register: Register {
                format_version: FORMAT_VERSION,
                run,
                coverage: Vec::new(),
                findings: Vec::new(),
                slices: Vec::new(),
            },
        }
    }

    /// Records a rule that results were judged by.
    pub fn tolerance(&mut self, name: &str, rule: &str) {
        add_once(
            &mut self.register.run.tolerances,
            Tolerance { name: name.into(), rule: rule.into() },
        );
    }

    /// Records values of the parameters that were probed.
    pub fn parameter_set(&mut self, parameters: &[f64]) {
        add_once(&mut self.register.run.parameter_sets, parameters.to_vec());
    }

    /// Counts a probe that came out right.
    pub fn pass(&mut self, stream: Stream, check: &str) {
        self.coverage(stream, check).passed += 1;
    }

    /// Counts a probe that says nothing about the code, such as one whose true result overflows.
    /// It is no pass, and a stream with nothing else is inconclusive.
    pub fn skip(&mut self, stream: Stream, check: &str, reason: &str) {
        let coverage = self.coverage(stream, check);
        coverage.skipped += 1;
        coverage.explain(reason);
    }

    /// Counts a check that was needed and could not be decided. Its stream cannot pass.
    pub fn inconclusive(&mut self, stream: Stream, check: &str, reason: &str) {
        let coverage = self.coverage(stream, check);
        coverage.inconclusive += 1;
        coverage.explain(reason);
    }

    /// Counts a probe that shows a defect.
    ///
    /// Findings of the same stream, cause and subject are one finding. It keeps the most severe
    /// input, and of those the shortest, and of those the first.
    pub fn fail(&mut self, check: &str, mut finding: Finding) {
        self.coverage(finding.stream, check).failed += finding.occurrences;
        finding.id = finding.identify(&self.register.run.loss);
        finding.disposition = None;
        let findings = &mut self.register.findings;
        let Some(known) = findings.iter_mut().find(|known| known.id == finding.id) else {
            return findings.push(finding);
        };
        let occurrences = known.occurrences + finding.occurrences;
        let rank = |finding: &Finding| {
            (
                Reverse(finding.severity),
                finding.inputs.iter().map(|column| column.values.len()).sum::<usize>(),
            )
        };
        if rank(&finding) < rank(known) {
            *known = finding;
        }
        known.occurrences = occurrences;
    }

    /// Records what the code gives along each prediction, for the page to plot beside the formula.
    ///
    /// `code` gives the value, the gradient and the Hessian's diagonal of one sample of weight 1,
    /// at the parameters that the register began with. Each is empty where there is none.
    pub fn trace(&mut self, formula: &Formula, code: &mut dyn FnMut(&Point) -> [Vec<f64>; 3]) {
        let parameters: Vec<f64> =
            self.register.run.parameters.iter().map(|parameter| parameter.value).collect();
        self.register.slices = Slice::through(formula, &parameters);
        self.register.slices.iter_mut().for_each(|slice| slice.observe(code));
    }

    /// The findings so far.
    pub fn findings(&self) -> &[Finding] {
        &self.register.findings
    }

    /// The register, with the most severe findings first.
    pub fn finish(mut self) -> Register {
        self.register.coverage.sort_by_key(|coverage| coverage.stream);
        self.register
            .findings
            .sort_by_key(|finding| (Reverse(finding.severity), finding.stream, finding.cause));
        self.register
    }

    fn coverage(&mut self, stream: Stream, check: &str) -> &mut Coverage {
        let all = &mut self.register.coverage;
        let position = all.iter().rposition(|known| known.stream == stream && known.check == check);
        let position = position.unwrap_or_else(|| {
            let check = check.into();
            all.push(Coverage {
                stream,
                check,
                passed: 0,
                failed: 0,
                inconclusive: 0,
                skipped: 0,
                reasons: Vec::new(),
            });
            all.len() - 1
        });
        &mut all[position]
    }
}

impl Coverage {
    /// Reasons may quote their inputs, so there can be as many as there are probes.
    const MOST_REASONS: usize = 4;

    fn explain(&mut self, reason: &str) {
        if self.reasons.len() < Self::MOST_REASONS {
            add_once(&mut self.reasons, reason.into());
        }
    }
}

fn add_once<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}
