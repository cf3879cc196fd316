"""Writes the mpmath values that loss-core's vector maths is tested against.

    python scripts/references.py > loss-core/src/maths/tests/references.txt

An argument sets the number of points in each range. A line holds a function, the float's width, two
arguments, the nearest f64 to the true result, and what is left of that in f64 ulp. The f32
functions that libm has in f64 are tested against libm, and have no lines.
"""

import math
import random
import struct
import sys
from collections.abc import Callable
from typing import Any

import mpmath as mp  # type: ignore[import-untyped]

Real = Any
Draw = Callable[[], float]
RANDOM = random.Random(1)


def between(low: float, high: float) -> Draw:
    return lambda: RANDOM.uniform(low, high)


def octaves(low: float, high: float, origin: float = 0, signed: bool = False) -> Draw:
    """A distance from `origin` whose binary logarithm is uniform."""

    def draw() -> float:
        sign = RANDOM.choice([-1, 1]) if signed else 1
        return origin + sign * math.pow(2, RANDOM.uniform(low, high))

    return draw


def mills_excess(x: Real) -> Real:
    if x > 1e20:
        return 1 / x
    with mp.workprec(500):
        return mp.npdf(x) / mp.ncdf(-x) - x


def trigamma(x: Real) -> Real:
    return mp.psi(1, x)


def rise(function: Callable[[Real], Real]) -> Callable[[Real, Real], Real]:
    def difference(a: Real, n: Real) -> Real:
        with mp.workprec(120 + abs(mp.mag(a) - mp.mag(n))):
            return function(a + n) - function(a)

    return difference


def one_argument(width: int) -> list[tuple[str, Callable[[Real], Real], list[Draw]]]:
    least, greatest = (-149, 127.9) if width == 32 else (-1074, 1023.9)
    positive, small = octaves(least, greatest), octaves(-60, 0, signed=True)
    anywhere, unit = octaves(least, greatest, signed=True), between(0, 1)
    gamma = [positive, unit, between(1, 4), between(4, 30)]
    beyond_libm = [
        ("mills_excess", mills_excess, [positive, unit, between(1, 10), octaves(3, 32)]),
        ("digamma", mp.digamma, [*gamma, octaves(-50, -2, 1.4616321449683623, True)]),
        ("trigamma", trigamma, gamma),
    ]
    if width == 32:
        return beyond_libm
    growth = [small, between(-2, 2), between(-40, 40), between(-746, 711), between(709, 711)]
    near_one, near_two = octaves(-53, -1, 1, True), octaves(-53, -1, 2, True)
    wave = [anywhere, between(-7, 7), octaves(0, 28), lambda: RANDOM.randrange(9999) * math.pi / 2]
    return beyond_libm + [
        ("exp", mp.exp, [*growth, between(-746, -707)]),
        ("exp_nonpositive", mp.exp, [between(-2, 0), between(-746, 0), between(-746, -707)]),
        ("exp_m1", mp.expm1, growth),
        ("sinh", mp.sinh, growth),
        ("cosh", mp.cosh, growth),
        ("tanh", mp.tanh, growth[:3]),
        ("ln", mp.log, [positive, between(0.3, 3), near_one, octaves(least, -1020)]),
        ("ln_1p", mp.log1p, [positive, small, between(-1, 2), octaves(-53, -1, -1)]),
        ("ln_1p_unit", mp.log1p, [unit, octaves(-60, 0)]),
        ("sin", mp.sin, wave),
        ("cos", mp.cos, wave),
        ("atan", mp.atan, [anywhere, between(-3, 3), octaves(-8, 8)]),
        ("erf", mp.erf, [small, between(-2, 2), between(-7, 7)]),
        ("erfc", mp.erfc, [small, between(-2, 3), between(0, 28), between(26, 28)]),
        ("normal_cdf", mp.ncdf, [small, between(-4, 3), between(-39, 9), between(-39, -37)]),
        ("normal_pdf", mp.npdf, [between(-3, 3), between(-39, 39)]),
        ("ln_gamma", mp.loggamma, [*gamma, near_one, near_two]),
    ]


def two_arguments(width: int) -> list[tuple[str, Callable[..., Real], list[tuple[Draw, Draw]]]]:
    positive = octaves(-149, 127) if width == 32 else octaves(-1074, 1023)
    spans = [
        (octaves(-6, 6), lambda: RANDOM.randrange(1, 30)),
        (octaves(-6, 6), octaves(-40, 4)),
        (octaves(0, 60), octaves(-4, 30)),
        (between(8, 16), between(-8, 0)),
        (positive, octaves(-126, 127) if width == 32 else octaves(-1022, 1023)),
    ]
    rises = [
        ("ln_rising", rise(mp.loggamma), spans),
        ("digamma_rise", rise(mp.digamma), spans),
        ("trigamma_rise", rise(trigamma), spans),
    ]
    if width == 32:
        return rises
    powers = [
        (between(0, 3), between(-5, 5)),
        (between(0.5, 2), between(-90, 90)),
        (between(0.5, 2), between(-2000, 2000)),
        (positive, between(-1.1, 1.1)),
        (octaves(-52, -30, 1, True), octaves(25, 45)),
    ]
    return rises + [
        ("powf", mp.power, powers),
        ("hypot", mp.hypot, [(between(-2, 2), between(-2, 2)), (positive, positive)]),
        ("hypot", mp.hypot, [(octaves(e - 9, e),) * 2 for e in (-1020, -510, 515, 1023.9)]),
    ]


def line(name: str, width: int, function: Callable[..., Real], drawn: list[float]) -> str:
    if width == 32:
        drawn = [struct.unpack("f", struct.pack("f", x))[0] for x in drawn]
    result = function(*map(mp.mpf, drawn))
    nearest = float(result)
    rest = float((result - nearest) / math.ulp(nearest)) if math.isfinite(nearest) else 0
    x, y = [*drawn, 0][:2]
    return f"{name} {width} {x!r} {y!r} {nearest!r} {rest:.2f}"


def main() -> None:
    mp.mp.prec = 160
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 16
    for width in (32, 64):
        for name, function, ranges in one_argument(width):
            for x in ranges * count:
                print(line(name, width, function, [x()]))
        for name, binary, pairs in two_arguments(width):
            for x, y in pairs * count:
                print(line(name, width, binary, [x(), y()]))


if __name__ == "__main__":
    main()
