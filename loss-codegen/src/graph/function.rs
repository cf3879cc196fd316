//! One entry for each function: its name, cost, domain, range and derivative.
//!
//! Derivatives are written in other entries, never in the arithmetic that computes them, so
//! differentiating twice is as stable as differentiating once.

use super::{Expr, Range};
use crate::names::SERIES;
use std::f64::consts::{FRAC_2_SQRT_PI, LN_2};

const INFINITY: f64 = f64::INFINITY;

/// A function of one number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "those without a comment are the language's own")]
pub enum Unary {
    Abs,
    Signum,
    Sqrt,
    Exp,
    ExpM1,
    Ln,
    Ln1p,
    Sinh,
    Cosh,
    Tanh,
    Atan,
    Sin,
    Cos,
    Sigmoid,
    Softplus,
    Erf,
    Erfc,
    NormalCdf,
    LnGamma,
    /// The standard normal density.
    NormalPdf,
    /// The derivative of `ln_gamma`.
    Digamma,
    /// The derivative of `digamma`.
    Trigamma,
    /// -|x|, where it only chooses between two forms of a smooth function.
    Fold,
    /// The derivative of `sigmoid`.
    Bell,
    /// ln cosh x
    LnCosh,
    /// ln(1 - eˣ)
    Ln1mExp,
    /// ln(1 - exp(-eˣ)), of the distribution of a smallest extreme value.
    LnExtremeCdf,
    /// Its derivative: eˣ / (exp(eˣ) - 1).
    ExtremeHazard,
    /// √(1 + x) - 1
    Sqrt1pM1,
    /// ln Φ(x)
    LnNormalCdf,
    /// φ(x) / Φ(x)
    Hazard,
    /// φ(x) / Φ(x) + x
    HazardExcess,
    /// φ(x) / Φ(-x) - x, for x ≥ 0.
    MillsExcess,
    /// eˣ for x ≤ 0.
    ExpNonpositive,
    /// eˣ, where eˣ - 1 is needed too.
    ExpBesideM1,
    /// ln(1 + x) for x from 0 to 1.
    Ln1pUnit,
}

/// A function of two numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "those without a comment are the language's own")]
pub enum Binary {
    Min,
    Max,
    Powf,
    Hypot,
    /// hypot(a, b) - b, for b ≥ 0.
    HypotExcess,
    /// a / hypot(a, b), and 0 at the origin.
    Direction,
    /// (1 + a)ⁿ - 1, for a whole number n from 2.
    Powi1pM1,
    /// a / (a + b), for a, b ≥ 0.
    Share,
    /// ln(eᵃ + eᵇ)
    LnAddExp,
    /// ln(a · b), for a, b ≥ 0.
    LnMul,
    /// ln(a / b), for a, b ≥ 0.
    LnDiv,
    /// ln Γ(a + n) - ln Γ(a)
    LnRising,
    /// The same difference of `digamma`.
    DigammaRise,
    /// The same difference of `trigamma`.
    TrigammaRise,
}

/// Where a function is defined.
#[derive(Clone, Copy)]
pub(crate) enum Domain {
    Everywhere,
    From(f64),
    UpTo(f64),
}

impl Domain {
    pub fn contains(self, x: Range) -> bool {
        match self {
            Self::Everywhere => true,
            Self::From(edge) => x.low >= edge,
            Self::UpTo(edge) => x.high <= edge,
        }
    }

    /// Whether the range keeps off the edge too.
    pub fn surrounds(self, x: Range) -> bool {
        match self {
            Self::Everywhere => true,
            Self::From(edge) => x.low > edge || edge == 0.0 && x.is_positive(),
            Self::UpTo(edge) => x.high < edge,
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Image {
    /// The function, which increases.
    Rising(fn(f64) -> f64),
    /// The function, which is even and increases from 0.
    Even(fn(f64) -> f64),
    Between(f64, f64),
}

/// From the argument, the result and the argument's derivative.
type UnaryRule = for<'g> fn(Expr<'g>, Expr<'g>, Expr<'g>) -> Expr<'g>;

pub(crate) struct UnaryEntry {
    pub name: &'static str,
    pub cost: u32,
    pub domain: Domain,
    pub image: Image,
    /// Absent where the function has pieces, or is never differentiated.
    pub derivative: Option<UnaryRule>,
}

impl Unary {
    #[rustfmt::skip]
    pub(crate) fn entry(self) -> UnaryEntry {
        use Domain::{Everywhere, From, UpTo};
        use Image::{Between, Even, Rising};
        use Unary::*;
        let last = |name, cost, domain, image| UnaryEntry { name, cost, domain, image, derivative: None };
        let entry = |name, cost, domain, image, rule: UnaryRule| {
            UnaryEntry { derivative: Some(rule), ..last(name, cost, domain, image) }
        };
        match self {
            Abs => last("abs", 1, Everywhere, Even(f64::abs)),
            Signum => last("signum", 3, Everywhere, Between(-1.0, 1.0)),
            // A sum of squares has slope 0 where it is 0, which gives a norm its gradient there.
            Sqrt => entry("sqrt", 8, From(0.0), Rising(libm::sqrt), |_, y, d| d.times(0.5).ratio(y)),
            Exp => entry("exp", 15, Everywhere, Rising(libm::exp), |_, y, d| y.times(d)),
            ExpM1 => entry("exp_m1", 20, Everywhere, Rising(libm::expm1), |x, _, d| x.call(Exp).times(d)),
            Ln => entry("ln", 20, From(0.0), Rising(libm::log), |x, _, d| d.over(x)),
            Ln1p => entry("ln_1p", 25, From(-1.0), Rising(libm::log1p), |x, _, d| d.over(1.0 + x)),
            Sinh => entry("sinh", 30, Everywhere, Rising(libm::sinh), |x, _, d| x.call(Cosh).times(d)),
            Cosh => entry("cosh", 25, Everywhere, Even(libm::cosh), |x, _, d| x.call(Sinh).times(d)),
            Tanh => entry("tanh", 25, Everywhere, Rising(libm::tanh), |x, _, d| (2.0 * x).call(Bell).times(4.0).times(d)),
            Atan => entry("atan", 25, Everywhere, Rising(libm::atan), |x, _, d| d.over(1.0 + x * x)),
            Sin => entry("sin", 25, Everywhere, Between(-1.0, 1.0), |x, _, d| x.call(Cos).times(d)),
            Cos => entry("cos", 25, Everywhere, Between(-1.0, 1.0), |x, _, d| -x.call(Sin).times(d)),
            Sigmoid => entry("sigmoid", 25, Everywhere, Between(0.0, 1.0), |x, _, d| x.call(Bell).times(d)),
            Bell => entry("bell", 25, Everywhere, Between(0.0, 0.25), |x, y, d| -y.times((0.5 * x).call(Tanh)).times(d)),
            Softplus => entry("softplus", 30, Everywhere, Rising(softplus), |x, _, d| x.call(Sigmoid).times(d)),
            Erf => entry("erf", 40, Everywhere, Rising(libm::erf), |x, _, d| gaussian(x).times(d)),
            Erfc => entry("erfc", 40, Everywhere, Between(0.0, 2.0), |x, _, d| -gaussian(x).times(d)),
            NormalCdf => entry("normal_cdf", 40, Everywhere, Between(0.0, 1.0), |x, _, d| x.call(NormalPdf).times(d)),
            NormalPdf => entry("normal_pdf", 20, Everywhere, Between(0.0, 0.4), |x, y, d| -y.times(x.times(d))),
            LnGamma => entry("ln_gamma", 60, From(0.0), Between(-0.13, INFINITY), |x, _, d| x.call(Digamma).times(d)),
            Digamma => entry("digamma", 50, From(0.0), Between(-INFINITY, INFINITY), |x, _, d| x.call(Trigamma).times(d)),
            Trigamma => last("trigamma", 40, From(0.0), Between(0.0, INFINITY)),
            Fold => entry("fold", 1, Everywhere, Between(-INFINITY, 0.0), |x, _, d| x.exceeds(0.0).select(-1.0, 1.0).times(d)),
            LnCosh => entry("ln_cosh", 50, Everywhere, Between(0.0, INFINITY), |x, _, d| x.call(Tanh).times(d)),
            Ln1mExp => entry("ln_1m_exp", 55, UpTo(0.0), Between(-INFINITY, 0.0), |x, _, d| x.call(Exp).times(d).over(x.call(ExpM1))),
            LnExtremeCdf => entry("ln_extreme_cdf", 75, Everywhere, Between(-INFINITY, 0.0), |x, _, d| x.call(ExtremeHazard).times(d)),
            ExtremeHazard => entry("extreme_hazard", 45, Everywhere, Between(0.0, 1.0), |x, y, d| y.times(extreme_hazard_rate(x, y)).times(d)),
            Sqrt1pM1 => entry("sqrt_1p_m1", 15, From(-1.0), Rising(|x| libm::expm1(0.5 * libm::log1p(x))), |x, _, d| d.times(0.5).over((1.0 + x).call(Sqrt))),
            LnNormalCdf => entry("ln_normal_cdf", 70, Everywhere, Between(-INFINITY, 0.0), |x, _, d| x.call(Hazard).times(d)),
            Hazard => entry("hazard", 50, Everywhere, Between(0.0, INFINITY), |x, y, d| -y.times(x.call(HazardExcess).times(d))),
            HazardExcess => entry("hazard_excess", 50, Everywhere, Between(0.0, INFINITY), |x, y, d| (1.0 - x.call(Hazard).times(y)).times(d)),
            MillsExcess => last("mills_excess", 25, Everywhere, Between(0.0, 0.8)),
            ExpNonpositive => last("exp_nonpositive", 12, Everywhere, Between(0.0, 1.0)),
            ExpBesideM1 => last("exp_beside_m1", 12, Everywhere, Rising(libm::exp)),
            Ln1pUnit => last("ln_1p_unit", 12, Everywhere, Between(0.0, LN_2)),
        }
    }

    pub(crate) fn range(self, x: Range) -> Range {
        let UnaryEntry { domain, image, .. } = self.entry();
        let inside = match domain {
            Domain::From(edge) => x.intersect(Range::new(edge, INFINITY)),
            _ => x,
        };
        let keeps_nonzero = |f: fn(f64) -> f64| x.nonzero && f(0.0) == 0.0;
        let y = match image {
            Image::Rising(f) => inside.through(f).without_zero(keeps_nonzero(f)),
            Image::Even(f) => inside.magnitude().through(f).without_zero(keeps_nonzero(f)),
            Image::Between(low, high) => Range::new(low, high),
        };
        let oscillates = matches!(self, Self::Sin | Self::Cos) && !x.is_bounded();
        y.or_nan(x.nan || oscillates || !domain.contains(x))
    }
}

fn softplus(x: f64) -> f64 {
    x.max(0.0) + libm::log1p(libm::exp(-x.abs()))
}

/// The derivative of `erf`.
fn gaussian(x: Expr<'_>) -> Expr<'_> {
    FRAC_2_SQRT_PI * (-(x * x)).call(Unary::Exp)
}

/// The derivative of ln y, for y = x / (eˣ - 1) and x = eᶻ. It is 1 - x - y, which cancels below z = -2.
/// There, y's Taylor series up to x¹⁰ leaves less than 10⁻¹⁹.
fn extreme_hazard_rate<'g>(z: Expr<'g>, y: Expr<'g>) -> Expr<'g> {
    let x = z.call(Unary::Exp);
    let divisors = [47_900_160.0, -1_209_600.0, 30_240.0, -720.0, 12.0];
    let even = divisors.iter().fold(z.number(0.0), |sum, divisor| (sum + 1.0 / divisor) * (x * x));
    z.number(-2.0).exceeds(z).called(SERIES).select(-0.5 * x - even, 1.0 - x - y)
}

/// From the arguments, the result and the arguments' derivatives.
type BinaryRule = for<'g> fn([Expr<'g>; 2], Expr<'g>, [Expr<'g>; 2]) -> Expr<'g>;

pub(crate) struct BinaryEntry {
    pub name: &'static str,
    pub cost: u32,
    pub range: fn(Range, Range) -> Range,
    /// Absent where the function has pieces, or is never differentiated.
    pub derivative: Option<BinaryRule>,
}

impl Binary {
    pub(crate) fn entry(self) -> BinaryEntry {
        use Binary::*;
        let last = |name, cost, range| BinaryEntry { name, cost, range, derivative: None };
        let entry = |name, cost, range, rule: BinaryRule| BinaryEntry {
            derivative: Some(rule),
            ..last(name, cost, range)
        };
        let any: fn(Range, Range) -> Range = |_, _| Range::ANY.or_nan(true);
        match self {
            Min => last("min", 1, |a, b| larger(a.negated(), b.negated()).negated()),
            Max => last("max", 1, larger),
            Powf => entry("powf", 60, power, |[x, n], y, [dx, dn]| {
                let lower = x.call2(Powf, crate::algebra::tidy(n - 1.0));
                let by_base = n.times(lower).times(dx);
                by_base.plus(y.scale(x.call(Unary::Ln)).times(dn))
            }),
            Hypot => entry("hypot", 12, length, |[a, b], _, [da, db]| {
                a.call2(Direction, b).times(da).plus(b.call2(Direction, a).times(db))
            }),
            HypotExcess => entry(
                "hypot_excess",
                20,
                |a, _| Range::new(0.0, a.magnitude().high),
                |[a, b], y, [da, db]| {
                    a.call2(Direction, b).times(da).minus(y.over(a.call2(Hypot, b)).times(db))
                },
            ),
            Direction => entry(
                "direction",
                20,
                |a, _| Range::new(-1.0, 1.0).or_nan(!a.is_bounded()),
                |[a, b], y, [da, db]| {
                    let other = b.call2(Direction, a);
                    let turn = other.times(da).minus(y.times(db));
                    other.times(turn).over(a.call2(Hypot, b))
                },
            ),
            Powi1pM1 => entry(
                "powi_1p_m1",
                6,
                |a, n| {
                    Range::new(1.0, 1.0).plus(a).power(n.low as i32).plus(Range::new(-1.0, -1.0))
                },
                |[a, n], _, [da, _]| n.times((1.0 + a).call2(Powf, n - 1.0)).times(da),
            ),
            Share => entry(
                "share",
                9,
                |a, b| {
                    Range::UNIT
                        .or_nan(!a.nonzero && !b.nonzero || !a.is_bounded() && !b.is_bounded())
                },
                |[a, b], y, [da, db]| b.call2(Share, a).times(da).minus(y.times(db)).over(a + b),
            ),
            LnAddExp => entry(
                "ln_add_exp",
                35,
                |a, b| larger(a, b).plus(Range::new(0.0, LN_2)),
                |[a, b], _, [da, db]| {
                    let gap = a.gap_to(b);
                    let first = gap.call(Unary::Sigmoid).times(da);
                    first.plus((-gap).call(Unary::Sigmoid).times(db))
                },
            ),
            LnMul => entry("ln_mul", 25, any, |[a, b], _, [da, db]| da.over(a).plus(db.over(b))),
            LnDiv => entry("ln_div", 30, any, |[a, b], _, [da, db]| da.over(a).minus(db.over(b))),
            LnRising => entry("ln_rising", 90, any, |[a, n], _, [da, dn]| {
                a.call2(DigammaRise, n).times(da).plus((a + n).call(Unary::Digamma).times(dn))
            }),
            DigammaRise => entry("digamma_rise", 80, any, |[a, n], _, [da, dn]| {
                a.call2(TrigammaRise, n).times(da).plus((a + n).call(Unary::Trigamma).times(dn))
            }),
            TrigammaRise => last("trigamma_rise", 70, any),
        }
    }

    /// Whether a negative first argument can take the function out of its domain.
    pub(crate) fn is_restricted(self) -> bool {
        matches!(self, Self::Powf | Self::LnRising)
    }
}

fn larger(a: Range, b: Range) -> Range {
    Range::new(a.low.max(b.low), a.high.max(b.high))
        .without_zero(a.is_positive() || b.is_positive() || a.nonzero && b.nonzero)
}

fn length(a: Range, b: Range) -> Range {
    let (a, b) = (a.magnitude(), b.magnitude());
    Range::new(a.low.max(b.low), a.high + b.high).without_zero(a.nonzero || b.nonzero)
}

fn power(x: Range, n: Range) -> Range {
    if x.is_nonnegative() {
        Range { nan: false, ..n.times(x.through(libm::log)).through(libm::exp) }
    } else {
        Range::ANY
    }
}
