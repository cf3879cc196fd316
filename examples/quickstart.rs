//! Fits a line with Huber.
fn main() {}
