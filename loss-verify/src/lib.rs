//! Checks generated and hand-written losses, and records the findings.

pub mod reference;

mod gradcheck;
mod register;
mod report;

pub use gradcheck::{Check, Comparison, Gradcheck, Reason, central_difference, gradcheck, gradcheck_f32};
pub use register::{
    Cause, Column, Coverage, Disposition, Finding, Parameter, Precision, Quantity, Recorder, Register, RegisterError,
    Run, Severity, Stream, Tolerance, Verdict,
};
