//! The defects that a finding can name.

use serde::{Deserialize, Serialize};
use std::fmt;

macro_rules! causes {
    ($($name:ident => $label:literal, $meaning:literal;)*) => {
        /// The likely cause of a finding.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        #[non_exhaustive]
        pub enum Cause {
            $(#[doc = $meaning] $name,)*
        }

        impl Cause {
            /// One sentence that says what the defect is.
            pub fn meaning(self) -> &'static str {
                match self {
                    $(Self::$name => $meaning,)*
                }
            }

            /// What ids are made from. Rewording a label leaves it alone.
            pub(super) fn key(self) -> &'static str {
                match self {
                    $(Self::$name => stringify!($name),)*
                }
            }
        }

        impl fmt::Display for Cause {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(match self {
                    $(Self::$name => $label,)*
                })
            }
        }
    };
}

causes! {
    DividedByN => "divided by N instead of Σw",
        "The weighted sum is divided by the number of samples, not by the total weight.";
    NormalisationMissing => "normalisation missing",
        "The weighted sum is not divided by the total weight.";
    ExtraNormalisation => "normalised once too often",
        "The result is divided by the total weight or the number of samples once more than it should be.";
    SignFlipped => "sign flipped",
        "The result has the right size and the wrong sign.";
    ConstantFactor => "constant factor",
        "The result is the right one times a constant.";
    ConstantOffset => "constant offset",
        "The result is the right one plus a constant.";
    WeightsIgnored => "weights ignored",
        "The samples count the same, whatever their weights.";
    WeightsAppliedTwice => "weights applied twice",
        "Each sample is multiplied by its weight twice.";
    WeightScale => "depends on the scale of the weights",
        "Scaling all weights by one factor changes the mean, as when a constant guards the division.";
    UnequalShares => "samples count unequally",
        "How much a sample counts depends on its place in the batch.";
    PredictionAndTargetSwapped => "prediction and target swapped",
        "The result is the right one with prediction and target exchanged.";
    ParameterIgnored => "parameter ignored",
        "The result does not follow a parameter.";
    WrongPiece => "one piece wrong",
        "The result is wrong on one piece of the loss and right on the others.";
    BoundaryMisplaced => "boundary misplaced",
        "The code changes from one piece to the next in the wrong place.";
    BoundaryCountedTwice => "boundary counted twice",
        "A point on a boundary gets the sum of both pieces.";
    WrongAtBoundary => "wrong on a boundary",
        "The result is right on both sides of a boundary and wrong on it.";
    WrongAxis => "reduction over the wrong axis",
        "A sum, mean or softmax runs across the samples where it should run along the row, or the reverse.";
    AlwaysZero => "always zero",
        "The result is 0 wherever it was asked for.";
    NanAtZeroWeight => "NaN at zero weight",
        "A weight of 0, or a total weight of 0, gives a result that is not finite.";
    NanOnEmptyBatch => "NaN on an empty batch",
        "A batch without samples gives a result that is not finite.";
    Overflow => "overflow",
        "An intermediate result overflows or saturates although the true result is finite.";
    NotFinite => "result not finite",
        "The result is NaN or infinite where the true result is finite.";
    LostAccuracy => "accuracy lost",
        "Rounding costs more digits than the inputs account for.";
    Drift => "long sum drifts",
        "The result is right for a short batch and off for a long one, as when a sum is kept in f32.";
    NotRepeatable => "changes from call to call",
        "The same input gives different results, as when a sum or a buffer is not cleared between calls.";
    WrongShape => "wrong shape",
        "The result has the wrong number of elements.";
    UnexpectedError => "unexpected error",
        "The code returns an error on valid input.";
    BadInputAccepted => "bad input accepted",
        "The code returns a plausible number for input that it should refuse.";
    Panic => "panic",
        "The code panics.";
    WrongCase => "the case is at fault",
        "A worked example expects something other than what the formula gives. The code is not at fault.";
    BrokenClaim => "broken claim",
        "The formula does not have a property that its declaration claims.";
    Unexplained => "unexplained",
        "The result is wrong, and no known defect accounts for it.";
}
