//! Arithmetic on finite numbers, infinities, and results that are not numbers.

use std::cmp::Ordering;

use super::ball::Ball;
use super::primitive::Primitive;
use super::unary::Unary;
use super::wide::Wide;

/// Why there is no number. Of two reasons, the later one prevails.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Gap {
    /// `∞ - ∞`, which a zero factor cancels as it does an infinity.
    Difference,
    /// `0/0`, `0·∞`, `∞/∞`, or a function of a `Difference`.
    Indeterminate,
    /// A finite number whose exponent is out of range, such as `exp(exp(95))`.
    Beyond,
    /// A higher precision may tell.
    Unresolved,
    /// An argument outside a function's domain.
    Undefined,
}

impl Gap {
    pub fn through_function(self) -> Self {
        self.max(Self::Indeterminate)
    }
}

#[derive(Clone, Debug)]
pub(super) enum Value {
    Finite(Ball),
    /// The sign is 0 after a division by 0: it would depend on the sign of that zero.
    Infinite(i8),
    Missing(Gap),
}

impl From<Result<Ball, Gap>> for Value {
    fn from(result: Result<Ball, Gap>) -> Self {
        match result {
            Ok(ball) if ball.middle().is_extreme() => Self::Missing(Gap::Beyond),
            Ok(ball) => Self::Finite(ball),
            Err(gap) => Self::Missing(gap),
        }
    }
}

impl Value {
    pub fn exact(x: f64, bits: usize) -> Self {
        if x.is_finite() {
            Self::Finite(Ball::exact(x, bits))
        } else if x.is_nan() {
            Self::Missing(Gap::Undefined)
        } else {
            Self::Infinite(x.signum() as i8)
        }
    }

    pub fn ball(&self) -> Option<&Ball> {
        if let Self::Finite(ball) = self { Some(ball) } else { None }
    }

    pub fn gap(&self) -> Option<Gap> {
        if let Self::Missing(gap) = self { Some(*gap) } else { None }
    }

    pub fn is_zero(&self) -> bool {
        matches!(self, Self::Finite(ball) if ball.is_zero())
    }

    /// The magnitude of a finite number, else 0: an infinity has no rounding error.
    pub fn size(&self) -> Wide {
        if let Self::Finite(ball) = self { ball.middle().abs() } else { Wide::ZERO }
    }

    /// How the value compares with 0.
    pub fn sign(&self) -> Result<Ordering, Gap> {
        match self {
            Self::Finite(ball) => ball.sign().ok_or(Gap::Unresolved),
            Self::Infinite(0) => Err(Gap::Indeterminate),
            Self::Infinite(sign) => Ok(sign.cmp(&0)),
            Self::Missing(gap) => Err(gap.through_function()),
        }
    }

    fn worse(&self, other: &Self) -> Self {
        Self::Missing(self.gap().max(other.gap()).unwrap_or(Gap::Indeterminate))
    }

    pub fn negated(&self) -> Self {
        match self {
            Self::Finite(ball) => Self::Finite(-ball),
            Self::Infinite(sign) => Self::Infinite(-sign),
            Self::Missing(_) => self.clone(),
        }
    }

    pub fn plus(&self, other: &Self) -> Self {
        match (self, other) {
            (Self::Finite(a), Self::Finite(b)) => Self::Finite(a + b),
            (Self::Infinite(a), Self::Infinite(b)) if a * b <= 0 => Self::Missing(Gap::Difference),
            (Self::Missing(_), _) | (_, Self::Missing(_)) => self.worse(other),
            (Self::Infinite(sign), _) | (_, Self::Infinite(sign)) => Self::Infinite(*sign),
        }
    }

    pub fn times(&self, other: &Self) -> Self {
        match (self, other) {
            (Self::Finite(a), Self::Finite(b)) => Ok(a * b).into(),
            (Self::Missing(_), _) | (_, Self::Missing(_)) => self.worse(other),
            (Self::Infinite(a), Self::Infinite(b)) => Self::Infinite(a * b),
            (Self::Infinite(sign), Self::Finite(factor))
            | (Self::Finite(factor), Self::Infinite(sign)) => match factor.sign() {
                Some(Ordering::Equal) => Self::Missing(Gap::Indeterminate),
                Some(order) => Self::Infinite(sign * order as i8),
                None => Self::Missing(Gap::Unresolved),
            },
        }
    }

    pub fn over(&self, other: &Self) -> Self {
        match (self, other) {
            (Self::Missing(_), _) | (_, Self::Missing(_)) => self.worse(other),
            (Self::Infinite(_), Self::Infinite(_)) => Self::Missing(Gap::Indeterminate),
            (Self::Finite(a), Self::Infinite(_)) => Self::Finite(a.like(0.0)),
            (_, Self::Finite(b)) if b.is_zero() => self.times(&Self::Infinite(0)),
            (Self::Infinite(_), Self::Finite(_)) => self.times(other),
            (Self::Finite(a), Self::Finite(b)) => a.over(b).ok_or(Gap::Unresolved).into(),
        }
    }

    /// The power, with the special cases of `f64::powf`, except that what is no number stays so.
    pub fn power(&self, exponent: &Self, bits: usize) -> Self {
        let exact = |value: &Self| value.ball().and_then(Ball::as_exact);
        let whole = exact(exponent).filter(|n| n.fract() == 0.0);
        if let Some(gap) = self.gap().max(exponent.gap()) {
            // `powf` gives 1 here, but NaN may as well pass through.
            let is_one = whole == Some(0.0) || exact(self) == Some(1.0);
            return Self::Missing(if is_one { Gap::Indeterminate } else { gap.through_function() });
        }
        if let Some(n) = whole.filter(|n| n.abs() <= 64.0) {
            return self.whole_power(n as i32, bits);
        }
        let positive = match self.sign() {
            Ok(Ordering::Less) if whole.is_some() => self.negated(),
            Ok(Ordering::Less) => {
                let fraction = exponent
                    .ball()
                    .map(|ball| ball - ball.middle().to_f64().clamp(-1e18, 1e18).round());
                let is_fraction =
                    fraction.is_some_and(|rest| !rest.least().is_zero() && rest.most() < Wide::ONE);
                let is_undefined = is_fraction && self.ball().is_some();
                return Self::Missing(if is_undefined {
                    Gap::Undefined
                } else {
                    Gap::Indeterminate
                });
            }
            Ok(_) => self.clone(),
            Err(gap) => return Self::Missing(gap),
        };
        let logarithm = Unary::Basic(Primitive::Ln).apply(&positive, bits);
        let size = Unary::Basic(Primitive::Exp).apply(&logarithm.times(exponent), bits);
        let is_odd = whole.is_some_and(|n| n % 2.0 != 0.0);
        if is_odd && self.sign() == Ok(Ordering::Less) { size.negated() } else { size }
    }

    fn whole_power(&self, n: i32, bits: usize) -> Self {
        match n {
            ..0 => match Self::exact(1.0, bits).over(&self.whole_power(-n, bits)) {
                Self::Infinite(_) if n % 2 == 0 => Self::Infinite(1),
                reciprocal => reciprocal,
            },
            0 => Self::exact(1.0, bits),
            1 => self.clone(),
            _ if n % 2 == 1 => self.whole_power(n - 1, bits).times(self),
            _ if matches!(self, Self::Infinite(_)) => Self::Infinite(1),
            _ => self.times(self).whole_power(n / 2, bits),
        }
    }
}
