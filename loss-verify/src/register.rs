//! The record of one verification: what was checked, what was found and what was decided.

mod cause;
mod finding;
mod number;
mod recorder;
mod slice;

pub use cause::Cause;
pub use finding::{Column, Disposition, Finding, Parameter, Quantity, Severity, Stream, Verdict};
pub use recorder::Recorder;
pub(crate) use slice::Slice;
#[cfg(feature = "html")]
pub(crate) use slice::{Station, follows_target};

use crate::report::{Plain, steers};
use serde::{Deserialize, Serialize};
use std::fmt;

/// The version of the JSON that [`Register::to_json`] writes.
const FORMAT_VERSION: u64 = 1;

/// The record of one verification: what was checked, what was found and what was decided.
///
/// It holds no time, path or host name, so the same run gives the same bytes in every output.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[must_use = "a register reports findings without panicking: ask it whether it `passed()`"]
pub struct Register {
    format_version: u64,
    run: Run,
    coverage: Vec<Coverage>,
    findings: Vec<Finding>,
    /// What the code gave along the lines that the page plots.
    pub(crate) slices: Vec<Slice>,
}

/// What was verified, and how.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Run {
    /// The name of the loss.
    pub loss: String,
    /// Its doc comment.
    pub docs: String,
    /// Its declaration.
    pub formula: String,
    /// The parameters of the instance that was handed in.
    pub parameters: Vec<Parameter>,
    /// The code that was held against the declaration.
    pub code: String,
    /// The version of `loss-verify`.
    pub crate_version: String,
    /// The seed of every random choice.
    pub seed: u64,
    /// The instruction set that the kernels ran on.
    pub instruction_set: String,
    /// The rules that results were judged by.
    pub tolerances: Vec<Tolerance>,
    /// The values of the parameters that were probed, each in the order of `parameters`.
    #[serde(with = "number")]
    pub parameter_sets: Vec<Vec<f64>>,
}

/// A rule that results were judged by.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tolerance {
    /// What it applies to.
    pub name: String,
    /// The largest error that it accepts.
    pub rule: String,
}

/// How the probes of one check came out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Coverage {
    /// The stream that the check belongs to.
    pub stream: Stream,
    /// What it checks.
    pub check: String,
    /// Probes that came out right.
    pub passed: u64,
    /// Probes that led to a finding.
    pub failed: u64,
    /// Probes that were needed and could not be decided.
    pub inconclusive: u64,
    /// Probes that say nothing about the code, such as those whose true result overflows.
    pub skipped: u64,
    /// The first few reasons for inconclusive and skipped probes.
    pub reasons: Vec<String>,
}

impl Register {
    /// Whether no finding is above [`Severity::Minor`] and no stream is inconclusive.
    /// A disposition does not change this: only a new run does.
    pub fn passed(&self) -> bool {
        self.verdict() == Verdict::Pass
    }

    /// Whether every stream has passed, or has failed and has a disposition for each finding.
    /// No disposition completes an inconclusive stream.
    pub fn is_complete(&self) -> bool {
        Stream::ALL.into_iter().all(|stream| match self.verdict_of(stream) {
            Verdict::Pass => true,
            Verdict::Inconclusive => false,
            Verdict::Fail => self.findings_in(stream).all(|finding| finding.disposition.is_some()),
        })
    }

    /// The worst of the streams' verdicts.
    pub fn verdict(&self) -> Verdict {
        Stream::ALL
            .into_iter()
            .map(|stream| self.verdict_of(stream))
            .fold(Verdict::Pass, Verdict::max)
    }

    /// A stream fails on a finding above [`Severity::Minor`]. Otherwise it is inconclusive if one of
    /// its checks is, or if it has judged nothing.
    pub fn verdict_of(&self, stream: Stream) -> Verdict {
        let checks = || self.coverage.iter().filter(|coverage| coverage.stream == stream);
        if self.findings_in(stream).any(|finding| finding.severity > Severity::Minor) {
            Verdict::Fail
        } else if checks().any(|check| check.inconclusive > 0)
            || checks().all(|check| check.passed == 0)
        {
            Verdict::Inconclusive
        } else {
            Verdict::Pass
        }
    }

    /// The findings, the most severe first.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// The findings of one stream.
    pub fn findings_in(&self, stream: Stream) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(move |finding| finding.stream == stream)
    }

    /// The finding with this id.
    pub fn finding(&self, id: &str) -> Option<&Finding> {
        self.findings.iter().find(|finding| finding.id == id)
    }

    /// What was verified, and how.
    pub fn run(&self) -> &Run {
        &self.run
    }

    /// The checks that were made, stream by stream.
    pub fn coverage(&self) -> &[Coverage] {
        &self.coverage
    }

    /// Records what was decided about a finding, in place of any earlier decision.
    ///
    /// # Errors
    /// If no finding has this id, or the note is blank.
    pub fn dispose(&mut self, id: &str, disposition: Disposition) -> Result<(), RegisterError> {
        let Some(position) = self.findings.iter().position(|finding| finding.id == id) else {
            let known = self.findings.iter().map(|finding| finding.id.clone()).collect();
            return Err(RegisterError::UnknownFinding { id: id.into(), known });
        };
        disposition.check(id)?;
        self.findings[position].disposition = Some(disposition);
        Ok(())
    }

    /// The whole register as JSON. NaN and the infinities are `"NaN"`, `"inf"` and `"-inf"`.
    pub fn to_json(&self) -> String {
        let json = serde_json::to_string_pretty(self)
            .expect("a register has no map, so no key can be refused");
        // These can only be inside strings. Escaped, they are safe in a terminal and in a script tag.
        let mut escaped = String::with_capacity(json.len() + 1);
        for c in json.chars().chain(['\n']) {
            if c == '<' || c != '\n' && steers(c) {
                escaped += &format!("\\u{:04x}", u32::from(c));
            } else {
                escaped.push(c);
            }
        }
        escaped
    }

    /// Reads back what [`to_json`](Self::to_json) wrote.
    ///
    /// # Errors
    /// If the text is not a register, has another format version, or has a blank note.
    pub fn from_json(json: &str) -> Result<Self, RegisterError> {
        #[derive(Deserialize)]
        struct Header {
            format_version: u64,
        }
        let malformed = |error: serde_json::Error| RegisterError::Malformed(error.to_string());
        let Header { format_version } = serde_json::from_str(json).map_err(malformed)?;
        if format_version != FORMAT_VERSION {
            return Err(RegisterError::UnknownVersion(format_version));
        }
        let register: Self = serde_json::from_str(json).map_err(malformed)?;
        for finding in &register.findings {
            finding
                .disposition
                .iter()
                .try_for_each(|disposition| disposition.check(&finding.id))?;
        }
        Ok(register)
    }
}

impl Disposition {
    fn check(&self, id: &str) -> Result<(), RegisterError> {
        if self.note().trim().is_empty() {
            Err(RegisterError::EmptyNote { id: id.into() })
        } else {
            Ok(())
        }
    }
}

/// Two registers are equal if they record the same, so here a NaN equals a NaN.
impl PartialEq for Register {
    fn eq(&self, other: &Self) -> bool {
        self.to_json() == other.to_json()
    }
}

/// Why a register could not be read, or refused a disposition.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RegisterError {
    /// No finding has this id.
    UnknownFinding {
        /// The id that was asked for.
        id: String,
        /// The ids that there are.
        known: Vec<String>,
    },
    /// A disposition has a blank note.
    EmptyNote {
        /// The finding that it was meant for.
        id: String,
    },
    /// The JSON has a format version that this release cannot read.
    UnknownVersion(u64),
    /// The text is not the JSON of a register.
    Malformed(String),
}

impl fmt::Display for RegisterError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnknownFinding { id, known } => {
                write!(f, "no finding has the id {id:?}; the register has {known:?}")
            }
            Self::EmptyNote { id } => {
                write!(f, "the disposition of {id:?} needs a note that says what changes")
            }
            Self::UnknownVersion(version) => write!(
                f,
                "the register has format version {version}, but loss-verify {} reads version {FORMAT_VERSION}",
                env!("CARGO_PKG_VERSION")
            ),
            Self::Malformed(reason) => write!(f, "not the JSON of a register: {}", Plain(reason)),
        }
    }
}

impl std::error::Error for RegisterError {}
