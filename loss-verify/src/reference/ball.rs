//! Finite numbers that know their own error.

use std::cmp::Ordering;
use std::ops::{Add, Mul, Neg, Sub};

use super::digits::Digits;
use super::wide::Wide;

/// A number within `radius` of `anchor + offset`.
///
/// Arithmetic on anchors is exact, and only the offset is rounded. So `1 - (1 - ε)` is `ε` to full
/// precision however small `ε` is, and a tie between exact inputs is known to be a tie.
/// A non-zero anchor is at least four times the offset.
#[derive(Clone, Debug)]
pub(super) struct Ball {
    anchor: f64,
    offset: Digits,
    /// The offset to 53 bits.
    rough: Wide,
    radius: Wide,
}

/// An offset in the making, with the errors made so far.
struct Sum {
    digits: Digits,
    /// The total size of the rounded results, each of which may be off by one roundoff.
    rounded: Wide,
}

impl Sum {
    fn of(digits: Digits) -> Self {
        Self { digits, rounded: Wide::ZERO }
    }

    fn add(&mut self, term: &Digits) {
        if self.digits.is_zero() {
            self.digits = term.clone();
        } else if !term.is_zero() {
            self.digits = &self.digits + term;
            self.rounded = self.rounded + self.digits.wide().abs();
        }
    }

    fn add_plain(&mut self, term: f64) {
        if term != 0.0 {
            self.add(&self.digits.like(term));
        }
    }

    fn add_product(&mut self, a: &Digits, b: &Digits) {
        if !a.is_zero() && !b.is_zero() {
            let product = a * b;
            self.rounded = self.rounded + product.wide().abs();
            self.add(&product);
        }
    }

    fn add_multiple(&mut self, factor: f64, a: &Digits) {
        if factor == 1.0 {
            self.add(a);
        } else if factor != 0.0 && !a.is_zero() {
            self.add_product(a, &a.like(factor));
        }
    }

    fn error(&self) -> Wide {
        self.rounded * self.digits.roundoff()
    }

    fn around(self, anchor: f64, radius: Wide) -> Ball {
        let (rough, radius) = (self.digits.wide(), radius + self.error());
        let ball = Ball { anchor, offset: self.digits, rough, radius };
        if anchor != 0.0 && rough.abs() > Wide::new(anchor.abs() / 4.0) {
            ball.folded()
        } else {
            ball
        }
    }
}

/// Whether the rounding error of a product of this size is itself an `f64`.
fn splits(product: f64) -> bool {
    product.abs() > 1e-270 && product.abs() < 1e300
}

impl Ball {
    /// A finite `f64`, exactly.
    pub fn exact(x: f64, bits: usize) -> Self {
        Self { anchor: x, offset: Digits::new(0.0, bits), rough: Wide::ZERO, radius: Wide::ZERO }
    }

    pub fn new(middle: Digits, radius: Wide) -> Self {
        Self { anchor: 0.0, rough: middle.wide(), offset: middle, radius }
    }

    /// A finite `f64` at this ball's precision.
    pub fn like(&self, x: f64) -> Self {
        Self::exact(x, self.bits())
    }

    pub fn bits(&self) -> usize {
        self.offset.bits()
    }

    /// The number, if it is known to be exactly an `f64`.
    pub fn as_exact(&self) -> Option<f64> {
        (self.rough.is_zero() && self.radius.is_zero()).then_some(self.anchor)
    }

    pub fn is_zero(&self) -> bool {
        self.anchor == 0.0 && self.rough.is_zero() && self.radius.is_zero()
    }

    pub fn anchor(&self) -> f64 {
        self.anchor
    }

    /// The middle to 53 bits.
    pub fn middle(&self) -> Wide {
        if self.anchor == 0.0 { self.rough } else { Wide::new(self.anchor) + self.rough }
    }

    pub fn radius(&self) -> Wide {
        self.radius
    }

    /// The least magnitude in the ball.
    pub fn least(&self) -> Wide {
        (self.middle().abs() - self.radius).max(Wide::ZERO)
    }

    /// The largest magnitude in the ball.
    pub fn most(&self) -> Wide {
        self.middle().abs() + self.radius
    }

    /// How the number compares with 0, if that is certain.
    pub fn sign(&self) -> Option<Ordering> {
        let middle = self.middle();
        (self.radius.is_zero() || middle.abs() > self.radius)
            .then(|| middle.partial_cmp(&Wide::ZERO))?
    }

    /// Whether the leading bits are certain, so that first-order error bounds hold around it.
    pub fn is_sharp(&self) -> bool {
        self.radius * 64.0 <= self.middle().abs()
    }

    /// The same number with no anchor.
    pub fn folded(&self) -> Self {
        let mut sum = Sum::of(self.offset.clone());
        sum.add_plain(self.anchor);
        sum.around(0.0, self.radius)
    }

    /// The middle at full precision, and the radius around it.
    pub fn digits(&self) -> (Digits, Wide) {
        let Self { offset, radius, .. } = self.folded();
        (offset, radius)
    }

    /// The quotient, if the divisor is sharp and not 0.
    pub fn over(&self, divisor: &Self) -> Option<Self> {
        if !divisor.is_sharp() || divisor.is_zero() {
            return None;
        }
        let quotient = self.anchor / divisor.anchor;
        let anchor = if splits(quotient) && splits(self.anchor) { quotient } else { 0.0 };
        let mut rest = Sum::of(self.offset.clone());
        rest.add_plain((-anchor).mul_add(divisor.anchor, self.anchor));
        rest.add_multiple(-anchor, &divisor.offset);
        let size = divisor.least();
        let inherited = self.radius + rest.error() + divisor.radius * anchor.abs();
        if rest.digits.is_zero() {
            return Some(Sum::of(rest.digits).around(anchor, inherited / size));
        }
        let (whole, spread) = divisor.digits();
        let offset = rest.digits / &whole;
        let rounded = offset.wide().abs();
        Some(Sum { digits: offset, rounded }.around(anchor, (inherited + rounded * spread) / size))
    }
}

impl Neg for &Ball {
    type Output = Ball;

    fn neg(self) -> Ball {
        Ball {
            anchor: -self.anchor,
            offset: -&self.offset,
            rough: -self.rough,
            radius: self.radius,
        }
    }
}

impl Add for &Ball {
    type Output = Ball;

    fn add(self, other: Self) -> Ball {
        let (a, b) = (self.anchor, other.anchor);
        let anchor = a + b;
        if !anchor.is_finite() {
            return &self.folded() + &other.folded();
        }
        let mut sum = Sum::of(self.offset.clone());
        sum.add(&other.offset);
        sum.add_plain(if a.abs() >= b.abs() { b - (anchor - a) } else { a - (anchor - b) });
        sum.around(anchor, self.radius + other.radius)
    }
}

impl Sub for &Ball {
    type Output = Ball;

    fn sub(self, other: Self) -> Ball {
        self + &-other
    }
}

impl Mul for &Ball {
    type Output = Ball;

    fn mul(self, other: Self) -> Ball {
        let (a, b) = (self.anchor, other.anchor);
        let anchor = a * b;
        if a != 0.0 && b != 0.0 && !splits(anchor) {
            return &self.folded() * &other.folded();
        }
        let mut sum = Sum::of(self.offset.like(a.mul_add(b, -anchor)));
        sum.add_product(&self.offset, &other.offset);
        sum.add_multiple(a, &other.offset);
        sum.add_multiple(b, &self.offset);
        sum.around(anchor, self.middle().abs() * other.radius + other.most() * self.radius)
    }
}

macro_rules! with_plain_numbers {
    ($($name:ident $method:ident,)*) => {$(
        impl $name<f64> for &Ball {
            type Output = Ball;

            fn $method(self, other: f64) -> Ball {
                $name::$method(self, &self.like(other))
            }
        }
    )*};
}

with_plain_numbers! {
    Add add,
    Sub sub,
    Mul mul,
}
