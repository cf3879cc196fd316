//! Checks generated and hand-written losses, and records the findings.

pub mod reference;
pub mod tests;

mod audit;
mod call;
mod claims;
mod code;
mod diagnosis;
mod examination;
mod examinee;
mod gradcheck;
mod oracle;
mod probes;
mod register;
mod report;
mod streams;
mod trial;

pub use audit::Audit;
pub use call::Call;
pub use gradcheck::{
    Check, Comparison, Gradcheck, Reason, central_difference, gradcheck, gradcheck_f32,
};
pub use loss_formula::Precision;
pub use register::{
    Cause, Column, Coverage, Disposition, Finding, Parameter, Quantity, Recorder, Register,
    RegisterError, Run, Severity, Stream, Tolerance, Verdict,
};
pub use streams::verify;
