//! A number with two derivatives and bounds on its rounding error.

use std::ops::{Add, Div, Mul, Neg, Sub};

/// The unit roundoff of `f64`.
pub(crate) const UNIT: f64 = f64::EPSILON / 2.0;

/// A running bound is of first order and counts one rounding for each function, so evidence must
/// exceed it this many times. It is twice what verification allows a result.
const MARGIN: f64 = 64.0;

/// Below this a result may have lost digits to underflow, so no error bound is smaller.
const UNDERFLOW: f64 = 1e-290;

/// The value of an expression and its derivatives along one direction.
///
/// A condition has the value 1, 0 or NaN.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Jet {
    /// The value.
    pub value: f64,
    /// The first derivative of the selected piece.
    pub first: f64,
    /// The second derivative of the selected piece.
    pub second: f64,
    /// The running bound on the rounding error of `value`, in units of the unit roundoff.
    pub error: f64,
    /// The same bound for `first`.
    pub first_error: f64,
    /// The sum of the magnitudes of the terms of `second`.
    pub(crate) second_size: f64,
    /// A NaN that no zero factor cancels, unlike that of ∞ - ∞.
    pub(crate) undefined: bool,
    /// A step overflowed, or lies so far out in a tail that its slope underflowed.
    pub(crate) saturated: bool,
    /// A zero that cancels an infinite cofactor.
    pub(crate) vanishes: bool,
}

/// A product in which 0 wins, so that a term that is absent stays absent beside an infinite slope.
fn times(a: f64, b: f64) -> f64 {
    if a == 0.0 || b == 0.0 { 0.0 } else { a * b }
}

impl Jet {
    const ZERO: Self = Self {
        value: 0.0,
        first: 0.0,
        second: 0.0,
        error: 0.0,
        first_error: 0.0,
        second_size: 0.0,
        undefined: false,
        saturated: false,
        vanishes: false,
    };

    pub(crate) const UNDEFINED: Self =
        Self { value: f64::NAN, first: f64::NAN, second: f64::NAN, undefined: true, ..Self::ZERO };

    pub(crate) fn exact(value: f64) -> Self {
        Self::moving(value, 0.0)
    }

    pub(crate) fn moving(value: f64, first: f64) -> Self {
        Self { value, first, undefined: value.is_nan(), ..Self::ZERO }
    }

    pub(crate) fn truth(holds: bool) -> Self {
        Self::exact(if holds { 1.0 } else { 0.0 })
    }

    pub(crate) fn held(self) -> Self {
        Self { first: 0.0, second: 0.0, first_error: 0.0, second_size: 0.0, ..self }
    }

    /// What rounding certainly has not moved the value by.
    pub(crate) fn noise(&self) -> f64 {
        MARGIN * UNIT * self.error
    }

    /// What rounding certainly has not moved the first derivative by.
    pub(crate) fn first_noise(&self) -> f64 {
        MARGIN * UNIT * self.first_error
    }

    /// The same for the second derivative. It is generous, since no running bound is kept.
    pub(crate) fn second_noise(&self) -> f64 {
        1e-10 * self.second_size
    }

    /// Applies a function, given its value and two derivatives here.
    pub(crate) fn chain(self, [value, slope, bend]: [f64; 3]) -> Self {
        let (steep, bent) = (slope.abs(), bend.abs());
        let first = times(slope, self.first);
        let square = self.first * self.first;
        let floor = if self.value == 0.0 || self.value.is_infinite() { 0.0 } else { UNDERFLOW };
        let spread = times(bent, self.error);
        Self {
            value,
            first,
            second: times(bend, square) + times(slope, self.second),
            error: times(steep + spread * UNIT, self.error) + value.abs() + floor,
            first_error: times(steep, self.first_error)
                + times(spread, self.first.abs())
                + 2.0 * first.abs(),
            second_size: times(bent, square) + times(steep, self.second_size),
            undefined: self.undefined || (value.is_nan() && !self.value.is_nan()),
            saturated: self.saturated || (value.is_infinite() && self.value.abs() > 1.0),
            vanishes: false,
        }
    }

    /// Like [`Jet::chain`], for a function whose slope dies away exponentially.
    pub(crate) fn chain_with_tail(self, derivatives: [f64; 3]) -> Self {
        let mut result = self.chain(derivatives);
        result.saturated |= self.value.abs() > 1.0 && derivatives[2].abs() < UNDERFLOW;
        result
    }

    /// The larger of two. A tie goes to the one that is larger a step further along.
    pub(crate) fn max(self, other: Self) -> Self {
        if self.value.is_nan() || other.value.is_nan() {
            return self + other;
        }
        let wins =
            self.value > other.value || (self.value == other.value && self.first >= other.first);
        let mut larger = if wins { self } else { other };
        if (self.value - other.value).abs() <= UNIT * (self.error + other.error) {
            larger.error = self.error.max(other.error);
        }
        larger
    }

    pub(crate) fn min(self, other: Self) -> Self {
        -(-self).max(-other)
    }

    fn overflows(&self, other: &Self, result: f64) -> bool {
        result.is_infinite() && self.value.is_finite() && other.value.is_finite()
    }
}

impl Neg for Jet {
    type Output = Self;

    fn neg(self) -> Self {
        Self { value: -self.value, first: -self.first, second: -self.second, ..self }
    }
}

impl Add for Jet {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let (value, first) = (self.value + other.value, self.first + other.first);
        Self {
            value,
            first,
            second: self.second + other.second,
            error: self.error + other.error + value.abs(),
            first_error: self.first_error + other.first_error + first.abs(),
            second_size: self.second_size + other.second_size,
            undefined: self.undefined || other.undefined,
            saturated: self.saturated || other.saturated || self.overflows(&other, value),
            vanishes: false,
        }
    }
}

impl Sub for Jet {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl Mul for Jet {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let (a, b) = (&self, &other);
        let undefined = a.undefined || b.undefined;
        let vanishes = (a.vanishes || b.vanishes) && !undefined;
        let value = a.value * b.value;
        if vanishes && value.is_nan() {
            return Self { vanishes, ..Self::ZERO };
        }
        let (size_a, size_b) = (a.value.abs(), b.value.abs());
        let floor = if size_a == 0.0 || size_b == 0.0 { 0.0 } else { UNDERFLOW };
        let mut product = Self {
            value,
            error: times(size_a + UNIT * a.error, b.error)
                + times(size_b, a.error)
                + value.abs()
                + floor,
            undefined,
            saturated: a.saturated || b.saturated || a.overflows(b, value),
            vanishes,
            ..Self::ZERO
        };
        product.add_slopes(a, b);
        product.add_slopes(b, a);
        product
    }
}

impl Jet {
    /// Adds the half of the product rule in which `a` is differentiated.
    fn add_slopes(&mut self, a: &Self, b: &Self) {
        if a.first == 0.0 && a.first_error == 0.0 && a.second_size == 0.0 {
            return;
        }
        let (first, cross) = (times(a.first, b.value), times(a.first, b.first));
        let size = b.value.abs();
        self.first += first;
        self.second += times(a.second, b.value) + cross;
        self.first_error +=
            times(a.first_error, size) + times(a.first.abs(), b.error) + 2.0 * first.abs();
        self.second_size += times(a.second_size, size) + cross.abs();
    }
}

impl Div for Jet {
    type Output = Self;

    fn div(self, other: Self) -> Self {
        let (a, b) = (&self, &other);
        let value = a.value / b.value;
        let (size, divisor) = (value.abs(), b.value.abs());
        let over = |x: f64, y: f64| if x == 0.0 { 0.0 } else { x / y };
        let first = over(a.first - times(value, b.first), b.value);
        let cross = 2.0 * times(first, b.first);
        let floor = if a.value == 0.0 { 0.0 } else { UNDERFLOW };
        let error = over(a.error + times(size, b.error), divisor) + size + floor;
        let slips = a.first_error
            + times(size, b.first_error)
            + times(error + size, b.first.abs())
            + times(first.abs(), b.error);
        Self {
            value,
            first,
            second: over(a.second - cross - times(value, b.second), b.value),
            error,
            first_error: over(slips, divisor) + 2.0 * first.abs(),
            second_size: over(a.second_size + cross.abs() + times(size, b.second_size), divisor),
            undefined: a.undefined || b.undefined,
            saturated: a.saturated || b.saturated || (divisor != 0.0 && a.overflows(b, value)),
            vanishes: a.vanishes && value == 0.0,
        }
    }
}
