//! The functions that all others are built from, on rounded numbers of any precision.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::f64::consts::{E, PI};

use dashu_float::ConstCache;

use super::digits::{Digits, Long};
use super::wide::Wide;

/// Extra bits that absorb the rounding of a series of some thousand terms.
const GUARD_BITS: usize = 32;

/// How many results a thread remembers. Probes repeat their arguments, and a long one takes a millisecond.
const REMEMBERED: usize = 4096;

thread_local! {
    static RESULTS: RefCell<BTreeMap<(Primitive, usize, Long), Digits>> = RefCell::default();
    static CONSTANTS: RefCell<ConstCache> = const { RefCell::new(ConstCache::new()) };
    static BERNOULLI: RefCell<BTreeMap<usize, Vec<Digits>>> = RefCell::default();
}

/// A function of one argument, which must lie inside its domain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Primitive {
    Sqrt,
    Exp,
    /// For |x| ≤ 700.
    ExpM1,
    Ln,
    /// For |x| ≤ 1.
    Ln1p,
    Sin,
    Cos,
    Atan,
    /// For |x| ≤ 1.
    Erf,
    /// For x > 0.
    Erfc,
    LnGamma,
    /// This derivative of the digamma function.
    Polygamma(u8),
}

impl Primitive {
    pub fn apply(self, x: &Digits) -> Digits {
        match x {
            Digits::Short(x) => Digits::Short(self.short(*x)),
            Digits::Long(long) => {
                let key = (self, x.bits(), long.clone());
                RESULTS.with_borrow(|results| results.get(&key).cloned()).unwrap_or_else(|| {
                    let result = self.long(long);
                    RESULTS.with_borrow_mut(|results| {
                        if results.len() >= REMEMBERED {
                            results.clear();
                        }
                        results.insert(key, result.clone());
                    });
                    result
                })
            }
        }
    }

    /// A bound on the error of the result `value` at `x`, in roundoffs.
    ///
    /// libm states an error below 1 ulp for its elementary functions. The tests hold all of these
    /// bounds against the long results.
    pub fn error(self, x: Wide, value: Wide) -> Wide {
        let size = value.abs();
        match self {
            Self::Sqrt => size,
            Self::Erfc if x > Wide::new(ASYMPTOTIC) => size * (x * x + Wide::new(12.0)),
            Self::Erfc => size * 8.0,
            Self::LnGamma => size * 6.0 + Wide::ONE,
            Self::Polygamma(0) => size * 6.0 + Wide::new(16.0),
            Self::Polygamma(_) => size * 12.0,
            _ => size * 2.5,
        }
    }

    pub fn short(self, x: Wide) -> Wide {
        let plain = x.to_f64();
        let tiny = plain.abs() < 1e-100;
        Wide::new(match self {
            Self::Sqrt => return x.sqrt(),
            Self::Exp => return x.exp(),
            Self::Ln => x.ln(),
            Self::ExpM1 | Self::Ln1p | Self::Sin | Self::Atan if tiny => return x,
            Self::Erf if tiny => return x * std::f64::consts::FRAC_2_SQRT_PI,
            Self::LnGamma if tiny => -x.ln(),
            Self::ExpM1 => libm::expm1(plain),
            Self::Ln1p => libm::log1p(plain),
            Self::Sin => libm::sin(plain.clamp(f64::MIN, f64::MAX)),
            Self::Cos => libm::cos(plain.clamp(f64::MIN, f64::MAX)),
            Self::Atan => libm::atan(plain),
            Self::Erf => libm::erf(plain),
            Self::Erfc if plain > ASYMPTOTIC => return erfc_tail(&Digits::Short(x)).wide(),
            Self::Erfc => libm::erfc(plain),
            Self::LnGamma if plain > 1e100 => return x * (x.ln() - 1.0),
            Self::LnGamma => libm::lgamma(plain),
            Self::Polygamma(order) => return polygamma(order, &Digits::Short(x)).wide(),
        })
    }

    fn long(self, long: &Long) -> Digits {
        let (context, repr, bits) = (long.context(), long.repr(), long.precision());
        let x = Digits::Long(long.clone());
        let guarded = |extra: usize| x.with_bits(bits + GUARD_BITS + extra);
        let size = x.wide().abs();
        // dashu-float's working precision grows with the exponent of the argument.
        let negligible = size < x.roundoff();
        let elementary = |call: &dyn Fn(Option<&mut ConstCache>) -> dashu_float::FpResult<Long>| {
            let result = CONSTANTS.with_borrow_mut(|constants| call(Some(constants)));
            Digits::Long(result.expect("the argument is inside the domain").value())
        };
        let result = match self {
            Self::ExpM1 | Self::Ln1p | Self::Sin | Self::Atan if negligible => x.clone(),
            Self::Exp | Self::Cos if negligible => x.like(1.0),
            Self::Atan if size * x.roundoff() > Wide::ONE => {
                Digits::pi(bits) * 0.5_f64.copysign(x.wide().to_f64())
            }
            Self::Sqrt => elementary(&|_| context.sqrt(repr)),
            Self::Exp => elementary(&|cache| context.exp(repr, cache)),
            Self::ExpM1 => elementary(&|cache| context.exp_m1(repr, cache)),
            Self::Ln => elementary(&|cache| context.ln(repr, cache)),
            Self::Ln1p => elementary(&|cache| context.ln_1p(repr, cache)),
            Self::Sin => elementary(&|cache| context.sin(repr, cache)),
            Self::Cos => elementary(&|cache| context.cos(repr, cache)),
            Self::Atan => elementary(&|cache| context.atan(repr, cache)),
            Self::Erf => erf(&guarded(0)),
            Self::Erfc => {
                // erfc(x) is about this many bits below 1, and so is the least term of its tail series.
                let depth = (size * size).to_f64() * std::f64::consts::LOG2_E;
                if depth > (bits + GUARD_BITS + 8) as f64 {
                    erfc_tail(&guarded(64))
                } else {
                    -&(erf(&guarded(depth as usize)) - 1.0)
                }
            }
            Self::LnGamma => ln_gamma(&guarded(0)),
            Self::Polygamma(order) => polygamma(order, &guarded(0)),
        };
        result.with_bits(bits)
    }
}

/// Where libm's `erfc` comes close to underflow.
const ASYMPTOTIC: f64 = 25.0;

/// `exp(-x²)/√π`
fn bell(x: &Digits) -> Digits {
    Primitive::Exp.apply(&-&(x * x)) / &Primitive::Sqrt.apply(&Digits::pi(x.bits()))
}

/// `2·exp(-x²)/√π · Σ x·(2x²)ⁿ/(2n+1)!!`, whose terms have one sign.
fn erf(x: &Digits) -> Digits {
    let ratio = x * x * 2.0;
    let (mut term, mut sum, mut odd) = (x.clone(), x.clone(), 1.0);
    while term.wide().abs() > sum.wide().abs() * x.roundoff() {
        odd += 2.0;
        term = term * &ratio / odd;
        sum = sum + &term;
    }
    sum * &bell(x) * 2.0
}

/// `exp(-x²)/(x√π) · Σ (2n-1)!!/(-2x²)ⁿ`, up to its least term, which bounds the error.
fn erfc_tail(x: &Digits) -> Digits {
    let ratio = x.like(-0.5) / &(x * x);
    let (mut term, mut rest, mut odd) = (x.like(1.0), x.like(0.0), 1.0);
    while term.wide().abs() > x.roundoff() && ratio.wide().abs() * odd < Wide::ONE {
        term = term * &ratio * odd;
        rest = rest + &term;
        odd += 2.0;
    }
    (rest + 1.0) * &bell(x) / x
}

/// How many terms of Stirling's series are used, and the least argument at which they suffice.
///
/// Term n is about `(n/(πe·x))^2n`.
fn stirling_plan(bits: usize) -> (usize, Wide) {
    let terms = bits / 10 + 5;
    let n = terms as f64;
    (terms, Wide::new(n / (PI * E) * ((bits + 24) as f64 / (2.0 * n)).exp2()))
}

/// `Σ B₂ₙ·weight(2n)/x²ⁿ` over n ≥ 1.
fn stirling_sum(x: &Digits, weight: impl Fn(f64) -> (f64, f64)) -> Digits {
    let step = x.like(1.0) / &(x * x);
    BERNOULLI.with_borrow_mut(|tables| {
        let numbers = tables.entry(x.bits()).or_insert_with(|| bernoulli(x.bits()));
        numbers.iter().enumerate().rev().fold(x.like(0.0), |sum, (n, number)| {
            let (numerator, denominator) = weight(2.0 * (n + 1) as f64);
            (number * numerator / denominator + &sum) * &step
        })
    })
}

/// B₂, B₄, … from the tangent numbers, whose recurrence has no subtraction (Brent and Harvey, 2011).
fn bernoulli(bits: usize) -> Vec<Digits> {
    let (terms, _) = stirling_plan(bits);
    let mut tangent = vec![Digits::new(1.0, bits)];
    for k in 1..terms {
        tangent.push(&tangent[k - 1] * k as f64);
    }
    for k in 1..terms {
        for j in k..terms {
            tangent[j] = &tangent[j - 1] * (j - k) as f64 + &(&tangent[j] * (j - k + 2) as f64);
        }
    }
    let mut power = Digits::new(1.0, bits);
    let scaled = tangent.iter().enumerate().map(|(k, tangent)| {
        power = &power * 4.0;
        let sign = if k % 2 == 0 { 1.0 } else { -1.0 };
        tangent * (sign * 2.0 * (k + 1) as f64) / &(&power * &(&power - 1.0))
    });
    scaled.collect()
}

fn ln_gamma(x: &Digits) -> Digits {
    let (_, least) = stirling_plan(x.bits());
    let (mut x, mut product) = (x.clone(), x.like(1.0));
    while x.wide() < least {
        product = product * &x;
        x = x + 1.0;
    }
    let ln = |x: &Digits| Primitive::Ln.apply(x);
    let series = stirling_sum(&x, |even| (1.0, even * (even - 1.0))) * &x;
    let constant = Primitive::Sqrt.apply(&(Digits::pi(x.bits()) * 2.0));
    (&x - 0.5) * &ln(&x) - &x + &ln(&(constant / &product)) + &series
}

fn polygamma(order: u8, x: &Digits) -> Digits {
    let (_, least) = stirling_plan(x.bits());
    let power = |x: &Digits, n: u8| (0..n).fold(x.like(1.0), |power, _| power * x);
    let rising = |from: f64, n: u8| (0..n).map(|i| from + f64::from(i)).product::<f64>();
    let factorial = rising(1.0, order);
    let steps = (least - x.wide()).to_f64().max(0.0).ceil() as u32;
    let far = x + f64::from(steps);
    let leading = match order {
        0 => -&Primitive::Ln.apply(&far),
        _ => x.like(rising(1.0, order - 1)),
    };
    let series = stirling_sum(&far, |even| (rising(even, order), even));
    let asymptotic = (series + &(x.like(factorial / 2.0) / &far) + &leading) / &power(&far, order);
    let sum = (0..steps).rev().fold(asymptotic, |sum, i| {
        sum + &(x.like(factorial) / &power(&(x + f64::from(i)), order + 1))
    });
    if order % 2 == 1 { sum } else { -&sum }
}
