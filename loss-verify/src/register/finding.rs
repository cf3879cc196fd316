//! One defect, the input that shows it, and what was decided about it.

use super::{Cause, number};
use loss_formula::{Formula, InputKind, Point, Precision};
use serde::{Deserialize, Serialize};
use std::fmt;

macro_rules! labelled {
    ($(#[$doc:meta])* $kind:ident { $($(#[$variant_doc:meta])* $name:ident => $label:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        pub enum $kind {
            $($(#[$variant_doc])* $name,)*
        }

        impl fmt::Display for $kind {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(match self {
                    $(Self::$name => $label,)*
                })
            }
        }
    };
}

labelled! {
    /// A kind of evidence. None excuses another.
    Stream {
        /// Worked examples, claims and the high-precision reference.
        Analytical => "analytical",
        /// Derivatives against finite differences.
        Gradient => "gradient",
        /// Boundaries, zero weights, empty batches and extreme inputs.
        Edge => "edge",
    }
}

impl Stream {
    /// The three streams, in the order of a report.
    pub const ALL: [Self; 3] = [Self::Analytical, Self::Gradient, Self::Edge];
}

labelled! {
    /// How much a finding matters, the least first.
    Severity {
        /// Worth knowing, and within the tolerance. It does not fail the register.
        Minor => "minor",
        /// Wrong on some inputs.
        Major => "major",
        /// Wrong on ordinary inputs, not finite, or a panic.
        Critical => "critical",
    }
}

labelled! {
    /// What the code under test was asked for.
    Quantity {
        /// The loss.
        Value => "value",
        /// Its first derivatives.
        Gradient => "gradient",
        /// The diagonal of its second derivatives.
        Hessian => "Hessian",
    }
}

labelled! {
    /// The outcome of a check, of a stream or of a whole register, the best first.
    Verdict {
        /// The evidence shows that it is right.
        Pass => "pass",
        /// The evidence shows neither. This never counts as a pass.
        Inconclusive => "inconclusive",
        /// The evidence shows that it is wrong.
        Fail => "fail",
    }
}

/// What was decided about a finding: either the code changes, or the specification does.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Disposition {
    /// The code is wrong. The note says what changes.
    CodeChange(String),
    /// The code is as intended. The note says what the specification should have said.
    Clarification(String),
}

impl Disposition {
    /// The code is wrong. The note says what changes.
    pub fn code_change(note: impl Into<String>) -> Self {
        Self::CodeChange(note.into())
    }

    /// The code is as intended. The note says what the specification should have said.
    pub fn clarification(note: impl Into<String>) -> Self {
        Self::Clarification(note.into())
    }

    /// The note.
    pub fn note(&self) -> &str {
        let (Self::CodeChange(note) | Self::Clarification(note)) = self;
        note
    }
}

impl fmt::Display for Disposition {
    /// The kind of disposition, without its note.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::CodeChange(_) => "code change",
            Self::Clarification(_) => "clarification",
        })
    }
}

/// A parameter and its value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Parameter {
    /// The name in the declaration.
    pub name: String,
    /// The value.
    #[serde(with = "number")]
    pub value: f64,
}

impl Parameter {
    pub(crate) fn list(formula: &Formula, values: &[f64]) -> Vec<Self> {
        let named = formula.parameters.iter().zip(values);
        named.map(|(parameter, &value)| Self { name: parameter.name.clone(), value }).collect()
    }
}

/// One input of a batch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Column {
    /// The name in the declaration, or `weights`.
    pub name: String,
    /// The length of each sample's row, if the input is a row.
    pub row_len: Option<usize>,
    /// The numbers, sample by sample.
    #[serde(with = "number")]
    pub values: Vec<f64>,
}

/// One defect, with the smallest input that shows it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    /// Such as `G-5f0c21ab`. It is made from the name of the loss, the stream, the cause and the
    /// subject, so a defect keeps its id when the seed changes and when other findings come or go.
    pub id: String,
    /// The stream that found it.
    pub stream: Stream,
    /// How much it matters.
    pub severity: Severity,
    /// What is likely to be wrong.
    pub cause: Cause,
    /// What tells it from others of the same cause: a piece, a boundary, a case, a claim, or nothing.
    pub subject: String,
    /// What was seen, in a sentence or two.
    pub summary: String,
    /// What `observed` and `expected` are.
    pub quantity: Option<Quantity>,
    /// The float type of the call.
    #[serde(with = "float_type")]
    pub precision: Option<Precision>,
    /// The parameters of the call.
    pub parameters: Vec<Parameter>,
    /// The inputs of the call, in the order of the signature, and then any weights.
    pub inputs: Vec<Column>,
    /// What the code gave. Nothing if it gave no number.
    #[serde(with = "number")]
    pub observed: Vec<f64>,
    /// What it should have given.
    #[serde(with = "number")]
    pub expected: Vec<f64>,
    /// Observed over expected, where the defect is an error of scale.
    #[serde(with = "number")]
    pub factor: Option<f64>,
    /// How many probes showed it.
    pub occurrences: u64,
    /// What was decided, once [`Register::dispose`](crate::Register::dispose) has recorded it.
    pub disposition: Option<Disposition>,
}

impl Finding {
    /// A finding without an input. It gets its id when it is recorded.
    pub fn new(
        stream: Stream,
        severity: Severity,
        cause: Cause,
        summary: impl Into<String>,
    ) -> Self {
        Self {
            id: String::new(),
            stream,
            severity,
            cause,
            subject: String::new(),
            summary: summary.into(),
            quantity: None,
            precision: None,
            parameters: Vec::new(),
            inputs: Vec::new(),
            observed: Vec::new(),
            expected: Vec::new(),
            factor: None,
            occurrences: 1,
            disposition: None,
        }
    }

    /// Sets the subject. It goes into the id, so it should hold no sampled number.
    #[must_use]
    pub fn about(self, subject: impl Into<String>) -> Self {
        Self { subject: subject.into(), ..self }
    }

    /// Sets the call that shows the defect.
    #[must_use]
    pub fn at(
        self,
        formula: &Formula,
        parameters: &[f64],
        samples: &[Point],
        weights: Option<&[f64]>,
    ) -> Self {
        let columns = formula.inputs.iter().enumerate().map(|(position, input)| {
            let rows = || samples.iter().filter_map(|sample| sample.get(position));
            Column {
                name: input.name.clone(),
                row_len: rows().next().filter(|_| input.kind == InputKind::Row).map(Vec::len),
                values: rows().flatten().copied().collect(),
            }
        });
        let weights = weights.map(|weights| Column {
            name: "weights".into(),
            row_len: None,
            values: weights.to_vec(),
        });
        Self {
            parameters: Parameter::list(formula, parameters),
            inputs: columns.chain(weights).collect(),
            ..self
        }
    }

    /// Sets what the call gave and what it should have given.
    #[must_use]
    pub fn showing(self, quantity: Quantity, observed: &[f64], expected: &[f64]) -> Self {
        Self {
            quantity: Some(quantity),
            observed: observed.to_vec(),
            expected: expected.to_vec(),
            ..self
        }
    }

    /// Sets the float type of the call.
    #[must_use]
    pub fn in_precision(self, precision: Precision) -> Self {
        Self { precision: Some(precision), ..self }
    }

    /// Sets the error of scale.
    #[must_use]
    pub fn off_by(self, factor: f64) -> Self {
        Self { factor: Some(factor), ..self }
    }

    /// FNV-1a, folded to 32 bits. The standard library's hasher may change between releases.
    pub(super) fn identify(&self, loss: &str) -> String {
        let bytes = [loss, self.cause.key(), &self.subject]
            .into_iter()
            .flat_map(|part| part.bytes().chain([0xff]));
        let hash = bytes.fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| {
            (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
        });
        let letter = match self.stream {
            Stream::Analytical => 'A',
            Stream::Gradient => 'G',
            Stream::Edge => 'E',
        };
        format!("{letter}-{:08x}", (hash ^ (hash >> 32)) as u32)
    }
}

/// A precision by the name of its type.
mod float_type {
    use loss_formula::Precision;
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(
        precision: &Option<Precision>,
        to: S,
    ) -> Result<S::Ok, S::Error> {
        precision.map(|precision| precision.to_string()).serialize(to)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Precision>, D::Error> {
        match Option::<String>::deserialize(from)?.as_deref() {
            None => Ok(None),
            Some("f32") => Ok(Some(Precision::Single)),
            Some("f64") => Ok(Some(Precision::Double)),
            Some(other) => Err(Error::unknown_variant(other, &["f32", "f64"])),
        }
    }
}
