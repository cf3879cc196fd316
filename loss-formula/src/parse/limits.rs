//! How large a declaration may be. Each limit bounds the time or the stack that parsing takes.

/// Tokens in the body of one loss or helper.
pub const TOKENS: usize = 100_000;
/// Brackets, prefix operators and conditions of `if` inside one another.
pub const NESTING: usize = 128;
/// Expressions inside one another once helpers are inlined.
pub const INLINED_NESTING: usize = 640;
/// Expressions visited while one loss is inlined. Helpers that only pass their arguments on can
/// take exponential time without making a single node.
pub const STEPS: usize = 200_000;
/// Distinct expressions in one loss.
pub const NODES: usize = 10_000;
/// Numbers in all the cases of one loss, repeated ones included.
pub const CASE_NUMBERS: usize = 100_000;
/// Parameters of one loss.
pub const PARAMETERS: usize = 64;
/// Predictions of one loss: the longest tuple that a batch call takes.
pub const PREDICTIONS: usize = 8;
/// Arguments of one loss.
pub const ARGUMENTS: usize = 32;
/// Inputs other than rows, each element of a fixed row counted.
pub const SCALARS: usize = 64;
/// Errors after which similar names are no longer looked for.
pub const SUGGESTIONS: usize = 50;
