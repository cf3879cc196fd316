//! Interval arithmetic: the side conditions of the rewrite rules.

/// What a computed number can be, in either float type.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Range {
    /// The lowest value. An infinite bound means that the infinity itself can occur.
    pub low: f64,
    pub high: f64,
    /// It is not 0, although 0 may lie between the bounds.
    pub nonzero: bool,
    pub nan: bool,
}

impl Range {
    pub const ANY: Self = Self::new(f64::NEG_INFINITY, f64::INFINITY);
    pub const NONNEGATIVE: Self = Self::new(0.0, f64::INFINITY);
    pub const UNIT: Self = Self::new(0.0, 1.0);

    /// A bound that `f32` cannot hold, or that is NaN, is infinite.
    pub const fn new(low: f64, high: f64) -> Self {
        const MAX: f64 = f32::MAX as f64;
        Self {
            low: if low >= -MAX { low } else { f64::NEG_INFINITY },
            high: if high <= MAX { high } else { f64::INFINITY },
            nonzero: low > 0.0 || high < 0.0,
            nan: false,
        }
    }

    pub fn or_nan(self, nan: bool) -> Self {
        Self { nan: self.nan || nan, ..self }
    }

    pub fn without_zero(self, nonzero: bool) -> Self {
        Self { nonzero: self.nonzero || nonzero, ..self }
    }

    pub fn is_nonnegative(self) -> bool {
        self.low >= 0.0
    }

    pub fn is_nonpositive(self) -> bool {
        self.high <= 0.0
    }

    pub fn is_positive(self) -> bool {
        self.is_nonnegative() && self.nonzero
    }

    pub fn is_negative(self) -> bool {
        self.is_nonpositive() && self.nonzero
    }

    pub fn is_bounded(self) -> bool {
        self.low.is_finite() && self.high.is_finite()
    }

    pub fn hull(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
            .without_zero(self.nonzero && other.nonzero)
            .or_nan(self.nan || other.nan)
    }

    /// NaN stays possible, since the requirement that rules it out must still see it.
    pub fn intersect(self, other: Self) -> Self {
        Self::new(self.low.max(other.low), self.high.min(other.high))
            .without_zero(self.nonzero || other.nonzero)
            .or_nan(self.nan)
    }

    pub fn negated(self) -> Self {
        Self { low: -self.high, high: -self.low, ..self }
    }

    pub fn magnitude(self) -> Self {
        Self { low: self.low.max(-self.high).max(0.0), high: self.high.max(-self.low), ..self }
    }

    /// The image under an increasing function.
    pub fn through(self, f: impl Fn(f64) -> f64) -> Self {
        Self::new(f(self.low), f(self.high)).or_nan(self.nan)
    }

    pub fn plus(self, other: Self) -> Self {
        let opposed = |a: Self, b: Self| a.low == f64::NEG_INFINITY && b.high == f64::INFINITY;
        let one_sign = self.is_nonnegative() && other.is_nonnegative()
            || self.is_nonpositive() && other.is_nonpositive();
        Self::new(self.low + other.low, self.high + other.high)
            .without_zero(one_sign && (self.nonzero || other.nonzero))
            .or_nan(self.nan || other.nan || opposed(self, other) || opposed(other, self))
    }

    /// Underflow is ignored: it can only turn a limit of 0·∞ into an error.
    pub fn times(self, other: Self) -> Self {
        let product = |a: f64, b: f64| if a == 0.0 || b == 0.0 { 0.0 } else { a * b };
        let (a, b) = (product(self.low, other.low), product(self.low, other.high));
        let (c, d) = (product(self.high, other.low), product(self.high, other.high));
        let indeterminate = |a: Self, b: Self| !a.nonzero && !b.is_bounded();
        Self::new(a.min(b).min(c).min(d), a.max(b).max(c).max(d))
            .without_zero(self.nonzero && other.nonzero)
            .or_nan(self.nan || other.nan)
            .or_nan(indeterminate(self, other) || indeterminate(other, self))
    }

    /// The sign of a zero divisor is ignored.
    pub fn reciprocal(self) -> Self {
        let size = self.magnitude();
        let size = Self::new(1.0 / size.high, 1.0 / size.low.abs()).or_nan(self.nan);
        match (self.is_nonnegative(), self.is_nonpositive()) {
            (true, _) => size,
            (_, true) => size.negated(),
            _ => size.hull(size.negated()),
        }
    }

    pub fn power(self, n: i32) -> Self {
        let base = if n % 2 == 0 { self.magnitude() } else { self };
        let power = base.through(|x| libm::pow(x, f64::from(n).abs())).without_zero(self.nonzero);
        if n < 0 { power.reciprocal() } else { power }
    }
}
