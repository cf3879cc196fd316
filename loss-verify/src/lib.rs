//! Checks generated and hand-written losses, and records the findings.

pub mod reference;
