//! Checks generated and hand-written losses, and records the findings.

pub mod reference;

mod register;

pub use register::{
    Cause, Column, Coverage, Disposition, Finding, Parameter, Precision, Quantity, Recorder, Register, RegisterError,
    Run, Severity, Stream, Tolerance, Verdict,
};
