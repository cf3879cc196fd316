//! Checks generated and hand-written losses, and records the findings.
