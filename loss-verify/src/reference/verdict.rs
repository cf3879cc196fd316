//! What the reference is asked, and what it answers.

/// How close a result has to be.
///
/// Here `f` is the exact figure, `u` the unit roundoff, `S = Σ |x·∂f/∂x|` over all inputs and
/// parameters, and `E` the running rounding-error bound of the formula as written, in units of `u`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rule {
    /// `32u·(|f| + S + E) + √MIN_POSITIVE`, for finite inputs up to 1e9 and figures up to `√MAX`.
    Default,
    /// `32u·(|f| + S) + 1024·MIN_POSITIVE`, for figures up to `MAX/1024`. Data of 0 or ±1 are exact.
    Accurate,
}

/// One figure of one sample.
///
/// A coordinate counts through the prediction inputs, and through each one's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Quantity {
    /// The loss.
    Value,
    /// Its derivative by one coordinate.
    Gradient(usize),
    /// Its second derivative by one coordinate.
    Hessian(usize),
}

/// What the formula gives for one sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// A number that the float type holds with room to spare.
    Finite,
    /// A NaN input, an index out of range, a broken `require` or an operation such as `ln(-1)`.
    /// A batch call must fail and a one-sample call must give NaN.
    Undefined,
    /// The loss is infinite. A batch call must fail.
    Infinite,
    /// `0/0`, `∞ - ∞` or a domain's edge within rounding: code may fail or give the limit.
    Indeterminate,
    /// A finite number that is too large for the float type, or nearly so.
    Overflow,
    /// The highest precision does not settle it.
    Inconclusive,
}

/// An exact figure, and how far from it a result may lie.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Figure {
    /// The figure, rounded to `f64`.
    pub value: f64,
    /// The largest acceptable error.
    pub tolerance: f64,
}

/// The judgement of one observed number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    /// It is right.
    Pass,
    /// The contract or the rule promises nothing here.
    Skipped,
    /// The highest precision does not settle it.
    Inconclusive,
    /// It is wrong. The figure is the nearest acceptable one: NaN or infinite where the code must fail.
    Fail(Figure),
}
