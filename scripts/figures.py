"""Writes the mpmath figures that loss-verify's reference is tested against.

    python scripts/figures.py > loss-verify/tests/reference/figures.txt

A line holds a formula of a number `p` or a row `z`, the prediction, and then the value, the
gradient and the Hessian's diagonal. The derivatives are central differences at 6,000 bits.
"""

from collections.abc import Callable
from typing import Any

import mpmath as mp  # type: ignore[import-untyped]

Real = Any
mp.mp.prec = 6000
STEP = mp.mpf(2) ** -400

FUNCTIONS: dict[str, Callable[..., Real]] = {
    **{
        name: getattr(mp, name)
        for name in [
            "sqrt",
            "hypot",
            "exp",
            "ln",
            "sinh",
            "cosh",
            "tanh",
            "atan",
            "sin",
            "cos",
            "erf",
            "erfc",
        ]
    },
    "powi": mp.power,
    "powf": mp.power,
    "exp_m1": mp.expm1,
    "ln_1p": mp.log1p,
    "sigmoid": lambda x: 1 / (1 + mp.exp(-x)),
    "softplus": lambda x: mp.log1p(mp.exp(x)),
    "normal_cdf": mp.ncdf,
    "ln_gamma": mp.loggamma,
    "clamp": lambda x, low, high: min(max(x, low), high),
    "signum": mp.sign,
    "mean": lambda z: sum(z) / len(z),
    "dot": mp.fdot,
    "norm": mp.norm,
    "row_max": max,
    "logsumexp": lambda z: mp.ln(sum(map(mp.exp, z))),
    "softmax": lambda z: [mp.exp(x) / sum(map(mp.exp, z)) for x in z],
    "log_softmax": lambda z: [x - mp.ln(sum(map(mp.exp, z))) for x in z],
}

POSITIVE = [1e-20, 1e-3, 0.3, 0.99, 1.4616, 2.5, 7.0, 26.5, 95.0]
ANY = POSITIVE + [-1e-9, -0.3, -2.5, -41.0]
ROWS = [[0.5, -1.25, 2.0], [95.0, -41.0, 1e-3], [-300.0, -300.5, -299.0]]

CASES: list[tuple[str, list[Any]]] = [
    *[
        (f"{name}(p)", ANY)
        for name in [
            "exp",
            "exp_m1",
            "sinh",
            "cosh",
            "tanh",
            "atan",
            "sin",
            "cos",
            "sigmoid",
            "softplus",
            "erf",
            "erfc",
            "normal_cdf",
        ]
    ],
    *[(f"{name}(p)", [*POSITIVE, 1e15]) for name in ["sqrt", "ln", "ln_1p", "ln_gamma"]],
    ("sin(p) + cos(p)", [1e22]),
    ("powi(p, 3) - powi(p, -2)", [0.3, -2.5]),
    ("powi(p, 101)", [-1.01]),
    ("powf(p, 2.5) + powf(1.5, p) + powf(p, p)", [1e-3, 2.5]),
    ("hypot(p, 3 * p - 1)", [0.3, 1e100]),
    (
        "abs(p) * min(p, 1) + max(p * p, 2) * signum(p) + clamp(p, -1, 2)",
        [-2.5, 0.3, 1.7],
    ),
    ("ln(cosh(p))", [1e-9, 0.3, 41.0, -300.0]),
    ("ln(1 + exp(p))", [-200.0, 20.0, 300.0]),
    ("ln(1 - sigmoid(p))", [-41.0, 41.0, 600.0]),
    ("ln(1 - exp(p) / (1 + exp(p)))", [41.0, 300.0]),
    ("exp(p) - 1 - p", [1e-30, 1e-3]),
    ("sqrt(1 + p * p) - 1", [1e-30, 1e30]),
    ("ln(1 - normal_cdf(p))", [-9.0, 9.0, 47.0]),
    ("ln(normal_cdf(p + 1) - normal_cdf(p))", [-47.0, 0.3, 30.0]),
    ("ln(erfc(p))", [1e-20, 4.0, 760.0, 1e6]),
    ("ln_gamma(p + 7) - ln_gamma(p)", [0.3, 1e15]),
    ("ln(exp(p) + 2 * exp(p))", [1e9, -1e9]),
    *[
        (body, ROWS)
        for body in [
            "logsumexp(z)",
            "softmax(z)[0]",
            "log_softmax(z)[0]",
            "norm(z)",
            "dot(z, softmax(z))",
        ]
    ],
    ("row_max(z) * mean(z) + sum(z) / len(z)", ROWS),
]


def figures(body: str, at: list[float]) -> list[Real]:
    def loss(coordinate: int, steps: int) -> Real:
        z = [mp.mpf(x) + (steps * STEP if i == coordinate else 0) for i, x in enumerate(at)]
        return eval(body, {**FUNCTIONS, "p": z[0], "z": z})

    value = loss(0, 0)
    sides = [(loss(i, -1), loss(i, 1)) for i in range(len(at))]
    gradient = [(right - left) / (2 * STEP) for left, right in sides]
    hessian = [(right - 2 * value + left) / STEP**2 for left, right in sides]
    return [value, *gradient, *hessian]


def main() -> None:
    for body, points in CASES:
        for point in points:
            at = point if isinstance(point, list) else [point]
            numbers = [float(x) for x in figures(body, at)]
            print(body, " ".join(map(repr, at)), " ".join(map(repr, numbers)), sep=" | ")


if __name__ == "__main__":
    main()
