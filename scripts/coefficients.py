"""Fits the polynomials and rational functions of loss-core's vector maths.

    python scripts/coefficients.py > loss-core/src/maths/coefficients.rs && cargo fmt -p loss-core

Each fit minimises the largest relative error of the function that it serves, by Lawson's
reweighted least squares. The coefficients are then rounded one at a time, the rest being refitted
after each. Needs mpmath.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import mpmath as mp  # type: ignore[import-untyped]

mp.mp.dps = 100
Real = Any
SINGLE, DOUBLE = 24, 53


@dataclass
class Shape:
    """How many coefficients one float type gets, and where its interval ends."""

    end: float
    numerator: int
    denominator: int = 1


@dataclass
class Fit:
    """`target(x)` gives the value to fit, and the relative error that a unit of error causes."""

    name: str
    meaning: str
    target: Callable[[Real], tuple[Real, Real]]
    single: Shape
    double: Shape
    start: float = 0


def exp(r: Real) -> tuple[Real, Real]:
    return (mp.expm1(r) - r) / r**2, abs(r**2 / mp.expm1(r))


def exp_fine(r: Real) -> tuple[Real, Real]:
    return exp(r)[0], r**2 / mp.exp(r)


def ln(z: Real) -> tuple[Real, Real]:
    s = mp.sqrt(z)
    return (2 * mp.atanh(s) / s - 2) / z, z / 2


def power(z: Real) -> tuple[Real, Real]:
    return ln(z)[0], 0.25 / ln(z)[0]


def odd(function: Callable[[Real], Real]) -> Callable[[Real], tuple[Real, Real]]:
    def target(z: Real) -> tuple[Real, Real]:
        ratio = function(mp.sqrt(z)) / mp.sqrt(z)
        return (ratio - 1) / z, z / ratio

    return target


def cos(z: Real) -> tuple[Real, Real]:
    value = mp.cos(mp.sqrt(z))
    return (value - 1 + z / 2) / z**2, z**2 / value


def erf(z: Real) -> tuple[Real, Real]:
    ratio = mp.erf(mp.sqrt(z)) / mp.sqrt(z)
    return ratio - 1, 1 / ratio


def tail(rate: float, slope: float) -> Callable[[Real], tuple[Real, Real]]:
    def target(x: Real) -> tuple[Real, Real]:
        divisor = mp.exp(-rate * x * x) / mp.erfc(mp.sqrt(rate) * x)
        return (divisor - 1) / x - slope, x / divisor

    return target


def mills(x: Real) -> tuple[Real, Real]:
    excess = mp.npdf(x) / mp.ncdf(-x) - x
    return (1 / excess - mp.sqrt(mp.pi / 2)) / x - 1, x * excess


def ln_gamma(t: Real) -> tuple[Real, Real]:
    divisor = (t - 0.5) * (t - 1.5) / mp.loggamma(t + 0.5)
    return divisor - 1.5 - t / 2, 1 / divisor


DIGAMMA_ROOT = mp.findroot(mp.digamma, 1.46)


def digamma(x: Real) -> tuple[Real, Real]:
    factor = x * mp.digamma(x) / (x - DIGAMMA_ROOT)
    return factor - 1 - x / 4, 1 / factor


def trigamma(x: Real) -> tuple[Real, Real]:
    factor = x * x * mp.psi(1, x)
    return factor - x - 0.5, 1 / factor


# The tails also give differences at close arguments, so their slopes must be right. A polynomial's
# error has a slope up to about this many times its size.
SLOPE = 100


def ln_gamma_tail(z: Real) -> tuple[Real, Real]:
    x = 1 / mp.sqrt(z)
    stirling = (x - 0.5) * mp.log(x) - x + mp.log(2 * mp.pi) / 2
    return (mp.loggamma(x) - stirling) * x, SLOPE * z


def digamma_tail(z: Real) -> tuple[Real, Real]:
    x = 1 / mp.sqrt(z)
    return (mp.digamma(x) - mp.log(x) + 0.5 / x) / z, SLOPE * z


def trigamma_tail(z: Real) -> tuple[Real, Real]:
    x = 1 / mp.sqrt(z)
    return (x * mp.psi(1, x) - 1 - 0.5 / x) / z, SLOPE * z


# fmt: off
FITS = [
    Fit("EXP", "exp(r) = 1 + r + r²·P(r)", exp, Shape(0.348, 5), Shape(0.348, 10), -0.348),
    Fit("EXP_FINE", "The same, for a sixteenth of the range", exp_fine,
        Shape(0.0218, 2), Shape(0.0218, 5), -0.0218),
    Fit("EXP_M1_FINE", "The same, for the digits of exp(r) - 1", exp,
        Shape(0.0218, 3), Shape(0.0218, 6), -0.0218),
    Fit("LN", "2·atanh(s) = 2s + s³·P(s²)", ln, Shape(0.04, 3), Shape(0.04, 7)),
    Fit("LN_WIDE", "The same up to s = 1/3", ln, Shape(0.1112, 4), Shape(0.1112, 9)),
    Fit("POWER", "The same, where y·s³·P(s²) is up to 1/4 in exp(y·ln(x))", power,
        Shape(0.04, 4), Shape(0.04, 9)),
    Fit("SIN", "sin(r) = r + r³·P(r²)", odd(mp.sin), Shape(0.62, 3), Shape(0.62, 6)),
    Fit("COS", "cos(r) = 1 - r²/2 + r⁴·P(r²)", cos, Shape(0.62, 3), Shape(0.62, 6)),
    Fit("ATAN", "atan(t) = t + t³·P(t²)", odd(mp.atan), Shape(0.25, 5), Shape(0.25, 12)),
    Fit("ERF", "erf(x) = x + x·P(x²)", erf, Shape(1, 7), Shape(1, 12)),
    Fit("ERFC", "erfc(x) = exp(-x²) / (1 + x·(1.75 + R(x)))", tail(1, 1.75),
        Shape(10.5, 5, 5), Shape(27.5, 11, 10)),
    Fit("NORMAL", "2·Φ(-x) = exp(-x²/2) / (1 + x·(1.25 + R(x)))", tail(0.5, 1.25),
        Shape(14.5, 5, 5), Shape(39, 11, 10)),
    Fit("MILLS", "φ(x)/Φ(-x) - x = 1 / (√(π/2) + x·(1 + R(x)))", mills,
        Shape(2e4, 5, 6), Shape(1e9, 10, 11)),
    Fit("LN_GAMMA", "ln Γ(x) = (x - 1)(x - 2) / (1.5 + t/2 + R(t)) at t = x - 1/2", ln_gamma,
        Shape(3.5, 5, 5), Shape(3.5, 11, 10)),
    Fit("DIGAMMA", "x·ψ(x) = (x - root)·(1 + x/4 + R(x))", digamma,
        Shape(4, 5, 5), Shape(4, 9, 8)),
    Fit("TRIGAMMA", "x²·ψ'(x) = x + 1/2 + R(x)", trigamma, Shape(4, 4, 5), Shape(4, 8, 8)),
    Fit("LN_GAMMA_TAIL", "ln Γ(x) = (x - 1/2)·ln(x) - x + ln(2π)/2 + P(1/x²)/x", ln_gamma_tail,
        Shape(0.0625, 4), Shape(0.0625, 10)),
    Fit("DIGAMMA_TAIL", "ψ(x) = ln(x) - 1/2x + P(1/x²)/x²", digamma_tail,
        Shape(0.0625, 4), Shape(0.0625, 11)),
    Fit("TRIGAMMA_TAIL", "ψ'(x) = 1/x + 1/2x² + P(1/x²)/x³", trigamma_tail,
        Shape(0.0625, 4), Shape(0.0625, 11)),
]
# fmt: on


def rounded(value: Real, bits: int) -> Real:
    with mp.workprec(bits):
        return +value


def nodes(start: float, end: float, count: int) -> list[Real]:
    """Chebyshev nodes in x / (x + 4), which spreads them well over long intervals too."""
    low, high = (mp.mpf(x) / (x + 4) for x in (start, end))
    shares = ((1 - mp.cospi((i + mp.mpf(0.5)) / count)) / 2 for i in range(count))
    return [4 * t / (1 - t) for t in (low + (high - low) * share for share in shares)]


def horner(coefficients: list[Real], x: Real) -> Real:
    total = mp.mpf(0)
    for coefficient in reversed(coefficients):
        total = total * x + coefficient
    return total


def solve(fit: Fit, shape: Shape, bits: int) -> tuple[list[Real], list[Real], float]:
    """The numerator, the denominator and the largest error in units of 2^-bits."""
    split, size = shape.numerator, shape.numerator + shape.denominator - 1
    points = [(x, *fit.target(x)) for x in nodes(fit.start, shape.end, 6 * size)]
    columns = [[x**k for x, _, _ in points] for k in range(split)]
    columns += [[-y * x**k for x, y, _ in points] for k in range(1, shape.denominator)]

    def errors(c: list[Real], at: list[tuple[Real, Real, Real]]) -> list[Real]:
        return [abs(horner(c[:split], x) / horner([1, *c[split:]], x) - y) * w for x, y, w in at]

    emphasis = [mp.mpf(1)] * len(points)
    below = [(1 + x) ** (shape.denominator - 1) for x, _, _ in points]
    for step in range(24):
        weights = [
            e * (w / d) ** 2 for e, d, (_, _, w) in zip(emphasis, below, points, strict=True)
        ]
        weighted = [[w * v for w, v in zip(weights, column, strict=True)] for column in columns]
        gram = mp.matrix([[mp.fdot(a, b) for b in columns] for a in weighted])
        right = mp.matrix([mp.fdot(a, [y for _, y, _ in points]) for a in weighted])
        c = list(mp.lu_solve(gram, right))
        below = [horner([1, *c[split:]], x) for x, _, _ in points]
        if step >= 4:
            emphasis = [e * error for e, error in zip(emphasis, errors(c, points), strict=True)]
            total = mp.fsum(emphasis)
            emphasis = [e / total for e in emphasis]

    for k in sorted(range(size), key=lambda k: k if k < split else k - split + 1):
        for j in range(size):
            gram[k, j] = int(j == k)
        right[k] = rounded(c[k], bits)
        c = list(mp.lu_solve(gram, right))
    c = [rounded(value, bits) for value in c]

    dense = [(x, *fit.target(x)) for x in nodes(fit.start, shape.end, 400)]
    if min(horner([1, *c[split:]], x) for x, _, _ in dense) <= 0:
        raise ArithmeticError(f"{fit.name} has a pole in its interval")
    return c[:split], [1, *c[split:]], float(max(errors(c, dense)) * 2**bits)


def table(single: list[Real], double: list[Real]) -> str:
    return f"Table {{ single: {list(map(float, single))}, double: {list(map(float, double))} }}"


def pieces(value: Real, widths: list[int]) -> list[Real]:
    """Numbers of these many bits that add up to `value`."""
    parts: list[Real] = []
    for bits in widths:
        parts.append(rounded(value - mp.fsum(parts), bits))
    return parts


def print_sixteenths() -> None:
    powers = [mp.mpf(2) ** (mp.mpf(k) / 16) for k in range(16)]
    stored = {bits: [rounded(power, bits) for power in powers] for bits in (SINGLE, DOUBLE)}
    lost = [
        [rounded(mp.log(a / b), bits) for a, b in zip(powers, stored[bits], strict=True)]
        for bits in stored
    ]
    print("\n/// 2 to the powers 0, 1/16, …, 15/16.")
    print(f"pub const SIXTEENTHS: Table<16, 16> = {table(stored[SINGLE], stored[DOUBLE])};")
    print("\n/// What rounding took from the logarithm of each.")
    print(f"pub const SIXTEENTHS_LOST: Table<16, 16> = {table(lost[0], lost[1])};")


def main() -> None:
    print("//! Written by `scripts/coefficients.py`; do not edit. Lowest powers come first.")
    print("//!\n//! An error is the largest relative error that a fit, with its coefficients")
    print("//! rounded, causes in the function that it serves. u is 2⁻²⁴ in f32 and 2⁻⁵³ in f64.\n")
    print("#![allow(clippy::approx_constant)]\n\nuse super::polynomial::Table;")
    for name, meaning, value, single, double in [
        ("LN_2", "ln(2), first in few bits", mp.log(2), [15, SINGLE], [40, DOUBLE]),
        ("HALF_PI", "π/2, first in few bits", mp.pi / 2, [12, 12, SINGLE], [26, 26, DOUBLE]),
        ("QUARTER_PI", "π/4", mp.pi / 4, [SINGLE] * 2, [DOUBLE] * 2),
        ("DIGAMMA_ROOT", "The positive root of ψ", DIGAMMA_ROOT, [SINGLE] * 2, [DOUBLE] * 2),
    ]:
        parts = table(pieces(value, single), pieces(value, double))
        print(f"\n/// {meaning}, as a sum.")
        print(f"pub const {name}: Table<{len(single)}, {len(double)}> = {parts};")
    print_sixteenths()
    for fit in FITS:
        top32, bottom32, error32 = solve(fit, fit.single, SINGLE)
        top64, bottom64, error64 = solve(fit, fit.double, DOUBLE)
        print(f"\n/// {fit.meaning}.\n///")
        print(f"/// Error {error32:.2f}u on [{fit.start:g}, {fit.single.end:g}] in f32,", end=" ")
        print(f"{error64:.2f}u on [{fit.start:g}, {fit.double.end:g}] in f64.")
        kind, value = f"Table<{len(top32)}, {len(top64)}>", table(top32, top64)
        if len(bottom32) > 1:
            kind = f"({kind}, Table<{len(bottom32)}, {len(bottom64)}>)"
            value = f"({value}, {table(bottom32, bottom64)})"
        print(f"pub const {fit.name}: {kind} = {value};")


if __name__ == "__main__":
    main()
