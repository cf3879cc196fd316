//! The functions of one argument, on balls.

use std::cmp::Ordering;
use std::f64::consts::{FRAC_2_SQRT_PI, LN_2, TAU};
use std::hash::{DefaultHasher, Hash, Hasher};

use super::ball::Ball;
use super::digits::Digits;
use super::primitive::Primitive;
use super::value::{Gap, Value};
use super::wide::{MAX_EXPONENT, Wide};

/// A smooth function of one argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Unary {
    Basic(Primitive),
    Sinh,
    Cosh,
    Tanh,
    Sigmoid,
    Softplus,
    NormalCdf,
}

/// The largest argument of the exponential.
const MAX_LOGARITHM: f64 = MAX_EXPONENT * LN_2 / 2.0;

impl Unary {
    /// A number that no other function has.
    pub fn code(self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.hash(&mut hasher);
        hasher.finish()
    }

    /// Where the domain ends on the left, if it does.
    pub fn edge(self) -> Option<f64> {
        use Primitive::{Ln, Ln1p, LnGamma, Polygamma, Sqrt};
        match self {
            Self::Basic(Sqrt | Ln | LnGamma | Polygamma(_)) => Some(0.0),
            Self::Basic(Ln1p) => Some(-1.0),
            _ => None,
        }
    }

    pub fn apply(self, x: &Value, bits: usize) -> Value {
        let x = match x {
            Value::Finite(x) => x,
            Value::Infinite(sign) => return self.limit(*sign, bits),
            Value::Missing(gap) => return Value::Missing(gap.through_function()),
        };
        match self.edge().map(|edge| (x - edge).sign()) {
            None | Some(Some(Ordering::Greater)) => self.inside(x).into(),
            Some(None) => Value::Missing(Gap::Unresolved),
            Some(Some(Ordering::Less)) => Value::Missing(Gap::Undefined),
            Some(Some(Ordering::Equal)) => match self {
                Self::Basic(Primitive::Sqrt) => Value::exact(0.0, bits),
                Self::Basic(Primitive::LnGamma | Primitive::Polygamma(1)) => Value::Infinite(1),
                _ => Value::Infinite(-1),
            },
        }
    }

    fn limit(self, sign: i8, bits: usize) -> Value {
        use Primitive::*;
        const INFINITY: f64 = f64::INFINITY;
        let (left, right) = match self {
            _ if sign == 0 => return Value::Missing(Gap::Indeterminate),
            Self::Basic(Sin | Cos) => return Value::Missing(Gap::Indeterminate),
            Self::Basic(Atan) => return Value::Finite(&pi(bits) * (0.5 * f64::from(sign))),
            Self::Basic(Sqrt | Ln | Ln1p | LnGamma | Polygamma(0)) => (f64::NAN, INFINITY),
            Self::Basic(Polygamma(_)) => (f64::NAN, 0.0),
            Self::Basic(Exp) | Self::Softplus => (0.0, INFINITY),
            Self::Basic(ExpM1) => (-1.0, INFINITY),
            Self::Basic(Erf) | Self::Tanh => (-1.0, 1.0),
            Self::Basic(Erfc) => (2.0, 0.0),
            Self::Sinh => (-INFINITY, INFINITY),
            Self::Cosh => (INFINITY, INFINITY),
            Self::Sigmoid | Self::NormalCdf => (0.0, 1.0),
        };
        Value::exact(if sign < 0 { left } else { right }, bits)
    }

    /// The function inside its domain. A result near a simple number is anchored there.
    fn inside(self, x: &Ball) -> Result<Ball, Gap> {
        use Primitive::*;
        let at = |function: Primitive, x: &Ball| Self::Basic(function).inside(x);
        let over = |a: &Ball, b: &Ball| a.over(b).ok_or(Gap::Unresolved);
        let from = |whole: f64, part: &Ball| &-part + whole;
        let plain = x.middle().to_f64();
        let small = plain.abs() < 0.2;
        Ok(match self {
            Self::Basic(ExpM1 | Ln1p | Sin | Atan | Erf) if x.is_zero() => x.clone(),
            Self::Basic(LnGamma) if matches!(x.as_exact(), Some(1.0 | 2.0)) => x.like(0.0),
            Self::Basic(Sqrt) if x.anchor() > 0.0 => {
                let root = x.like(x.anchor().sqrt());
                &root + &over(&(x - &(&root * &root)), &(&root + &primitive(Sqrt, x)?))?
            }
            Self::Basic(Exp) if small => &at(ExpM1, x)? + 1.0,
            Self::Basic(Exp) if plain.abs() > MAX_LOGARITHM => return vanishing(plain < 0.0, x),
            Self::Basic(ExpM1) if plain.abs() > 1.0 => &at(Exp, x)? - 1.0,
            Self::Basic(Ln) if (plain - 1.0).abs() < 0.25 => at(Ln1p, &(x - 1.0))?,
            Self::Basic(Ln1p) if plain.abs() > 0.5 => at(Ln, &(x + 1.0))?,
            Self::Basic(Sin | Cos) if plain.is_infinite() => return Err(Gap::Beyond),
            Self::Basic(Cos) if small => {
                let half = at(Sin, &(x * 0.5))?;
                from(1.0, &(&(&half * &half) * 2.0))
            }
            Self::Basic(Erf) | Self::Tanh | Self::Sinh if plain < 0.0 => -&self.inside(&-x)?,
            Self::Basic(Erf) if plain > 1.0 => from(1.0, &at(Erfc, x)?),
            Self::Basic(Erfc) if plain < 0.2 => from(1.0, &at(Erf, x)?),
            Self::Basic(Erfc) if plain * plain > MAX_LOGARITHM => return vanishing(true, x),
            Self::Basic(function) => primitive(function, x)?,
            Self::Sinh if plain < 1.0 => {
                let rise = at(ExpM1, x)?;
                &(&rise + &over(&rise, &(&rise + 1.0))?) * 0.5
            }
            Self::Cosh if small => {
                let half = Self::Sinh.inside(&(x * 0.5))?;
                &(&(&half * &half) * 2.0) + 1.0
            }
            Self::Sinh | Self::Cosh => {
                let up = at(Exp, &if plain < 0.0 { -x } else { x.clone() })?;
                let down = over(&x.like(if self == Self::Sinh { -1.0 } else { 1.0 }), &up)?;
                &(&up + &down) * 0.5
            }
            Self::Tanh if plain > 1.0 => from(1.0, &(&Self::Sigmoid.inside(&(x * -2.0))? * 2.0)),
            Self::Tanh => {
                let rise = at(ExpM1, &(x * 2.0))?;
                over(&rise, &(&rise + 2.0))?
            }
            Self::Sigmoid => {
                let tail = at(Exp, &if plain > 0.0 { -x } else { x.clone() })?;
                over(&if plain > 0.0 { x.like(1.0) } else { tail.clone() }, &(&tail + 1.0))?
            }
            Self::Softplus if plain > 0.0 => x + &self.inside(&-x)?,
            Self::Softplus => at(Ln1p, &at(Exp, x)?)?,
            Self::NormalCdf => &at(Erfc, &-&(x * &at(Sqrt, &x.like(0.5))?))? * 0.5,
        })
    }

    /// The size of the derivative at `x`, where the function is `value`. It is for error bounds only.
    pub fn steepness(self, x: Wide, value: Wide) -> Wide {
        use Primitive::*;
        let logistic = |x: Wide| {
            let tail = (-x.abs()).exp();
            tail / ((tail + Wide::ONE) * (tail + Wide::ONE))
        };
        let slope = match self {
            Self::Basic(Sqrt) => Wide::new(0.5) / value,
            Self::Basic(Exp) => value,
            Self::Basic(ExpM1) => x.exp(),
            Self::Basic(Ln) => Wide::ONE / x,
            Self::Basic(Ln1p) => (-value).exp(),
            Self::Basic(Sin) => Cos.short(x),
            Self::Basic(Cos) => Sin.short(x),
            Self::Basic(Atan) => Wide::ONE / (Wide::ONE + x * x),
            Self::Basic(Erf | Erfc) => (-(x * x)).exp() * FRAC_2_SQRT_PI,
            Self::Basic(LnGamma | Polygamma(_)) if x <= Wide::ZERO => Wide::ZERO,
            Self::Basic(LnGamma) => Polygamma(0).short(x),
            Self::Basic(Polygamma(order)) => Polygamma(order + 1).short(x),
            Self::Sinh => (Wide::ONE + value * value).sqrt(),
            Self::Cosh if x.abs() < Wide::new(0.01) => x,
            Self::Cosh => (value * value - Wide::ONE).sqrt(),
            Self::Tanh => logistic(x * 2.0) * 4.0,
            Self::Sigmoid => logistic(x),
            Self::Softplus => Wide::ONE / (Wide::ONE + (-x).exp()),
            Self::NormalCdf => (x * x * -0.5).exp() * TAU.sqrt().recip(),
        };
        slope.abs()
    }
}

pub(super) fn pi(bits: usize) -> Ball {
    let pi = Digits::pi(bits);
    let radius = pi.roundoff() * 4.0;
    Ball::new(pi, radius)
}

/// An exponential whose exponent is out of range: all that is known is that it is tiny, or huge.
fn vanishing(is_tiny: bool, x: &Ball) -> Result<Ball, Gap> {
    match (x.is_sharp(), is_tiny) {
        (false, _) => Err(Gap::Unresolved),
        (true, false) => Err(Gap::Beyond),
        (true, true) => {
            Ok(Ball::new(Digits::new(0.0, x.bits()), Wide::new(-0.9 * MAX_LOGARITHM).exp()))
        }
    }
}

/// A primitive at the ball's middle, with the ball's radius carried through its slope.
fn primitive(function: Primitive, x: &Ball) -> Result<Ball, Gap> {
    use Primitive::*;
    let (digits, radius) = x.digits();
    let middle = digits.wide();
    // The distance over which the slope changes by a factor of about e.
    let scale = match function {
        Sqrt | Ln | LnGamma | Polygamma(_) => middle.abs(),
        Atan => middle.abs() + Wide::ONE,
        Erfc => Wide::new(0.5) / (middle.abs() + Wide::ONE),
        Exp | ExpM1 | Ln1p | Sin | Cos | Erf => Wide::new(0.5),
    };
    if radius * 64.0 > scale {
        return Err(Gap::Unresolved);
    }
    let value = if digits.is_zero() { digits } else { function.apply(&digits) };
    let mut error = function.error(middle, value.wide()) * value.roundoff();
    if !radius.is_zero() {
        let mut slope = Unary::Basic(function).steepness(middle, value.wide());
        if matches!(function, Sin | Cos | LnGamma) {
            // These slopes have zeros, near which 53 bits of the argument do not bound them.
            slope = slope.max(Wide::ONE);
        }
        error = error + slope * radius * 1.1;
    }
    Ok(Ball::new(value, error))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::reference::digits::SHORT_BITS;

    /// Most verdicts rest on the 53-bit radius alone, so it must hold the true value.
    #[test]
    fn a_short_result_lies_within_its_radius_of_a_long_one() {
        use Primitive::*;
        let basic = [
            Sqrt,
            Exp,
            ExpM1,
            Ln,
            Ln1p,
            Sin,
            Cos,
            Atan,
            Erf,
            Erfc,
            LnGamma,
            Polygamma(0),
            Polygamma(1),
            Polygamma(2),
        ];
        let others = [
            Unary::Sinh,
            Unary::Cosh,
            Unary::Tanh,
            Unary::Sigmoid,
            Unary::Softplus,
            Unary::NormalCdf,
        ];
        let mut random = fastrand::Rng::with_seed(1);
        for function in basic.map(Unary::Basic).into_iter().chain(others) {
            for round in 0..120 {
                let octaves = [4.0, 4.0, 10.0, 24.0][round % 4];
                let size = (octaves * (2.0 * random.f64() - 1.0)).exp2();
                let x = if function.edge().is_some() || random.bool() { size } else { -size };
                // Every third argument has a radius of its own.
                let [short, long] = [SHORT_BITS, 128].map(|bits| {
                    let scale = if round % 3 == 0 { pi(bits) } else { Ball::exact(1.0, bits) };
                    function.inside(&(&scale * x))
                });
                if let (Ok(short), Ok(long)) = (short, long) {
                    assert!(
                        (&long - &short).least().is_zero(),
                        "{function:?}({x}): {short:?} against {long:?}"
                    );
                } else {
                    assert!(size > 1e5, "{function:?}({x}) has no result");
                }
            }
        }
    }
}
