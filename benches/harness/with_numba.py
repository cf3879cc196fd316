"""Hand-written Numba loops: derived by hand, under `fastmath`, in the arrays' own float type.

A loop takes the arguments, the weights and the gradients' buffers, and returns the weighted mean.
Numba widens `float32` at any bare literal, so each literal goes through `F`. The cheap losses are
summed in `F` too, since widening would halve their vectors.
"""

import math
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba import prange

from .cases import Array, Batch, Case

inlined = numba.njit(fastmath=True, error_model="numpy", cache=True)
loop = numba.njit(
    fastmath=True, error_model="numpy", cache=True, parallel=numba.config.NUMBA_NUM_THREADS > 1
)
LN_2, LN_TAU = math.log(2), math.log(math.tau)
LN_DISPERSION, LN_GAMMA_DISPERSION = math.log(2.5), math.lgamma(2.5)


@loop
def reciprocal_total(w: Array) -> Any:
    F = w.dtype.type
    total = F(0)
    for i in prange(len(w)):
        total += w[i]
    return F(1) / total


@inlined
def softplus_and_sigmoid(x: Any, one: Any) -> tuple[Any, Any]:
    e = np.exp(-abs(x))
    return max(x, one - one) + np.log1p(e), (e if x < 0 else one) / (one + e)


@inlined
def exponentials(p: Array, g: Array, i: int) -> tuple[Any, Any]:
    """Writes exp(p - top) for row `i`, and returns the top and the sum."""
    top, total = p[i, 0], p.dtype.type(0)
    for j in range(p.shape[1]):
        top = max(top, p[i, j])
    for j in range(p.shape[1]):
        g[i, j] = np.exp(p[i, j] - top)
        total += g[i, j]
    return top, total


@inlined
def toward_label(g: Array, i: int, label: int, total: Any, factor: Any) -> None:
    share = factor / total
    for j in range(g.shape[1]):
        g[i, j] *= share
    g[i, label] -= factor


@loop
def huber(p: Array, y: Array, w: Array, g: Array) -> Any:
    F = w.dtype.type
    scale, total = reciprocal_total(w), F(0)
    for i in prange(len(w)):
        r = p[i] - y[i]
        slope = min(max(r, F(-1)), F(1))
        total += w[i] * slope * (r - F(0.5) * slope)
        g[i] = w[i] * scale * slope
    return total * scale


@loop
def pinball(p: Array, y: Array, w: Array, g: Array) -> Any:
    F = w.dtype.type
    scale, total = reciprocal_total(w), F(0)
    for i in prange(len(w)):
        slope = F(-0.5) if p[i] < y[i] else F(0.5)
        total += w[i] * slope * (p[i] - y[i])
        g[i] = w[i] * scale * slope
    return total * scale


@loop
def pseudo_huber(p: Array, y: Array, w: Array, g: Array) -> Any:
    F = w.dtype.type
    scale, total = reciprocal_total(w), F(0)
    for i in prange(len(w)):
        r = p[i] - y[i]
        root = np.sqrt(F(1) + r * r)
        total += w[i] * (root - F(1))
        g[i] = w[i] * scale * r / root
    return total * scale


@loop
def log_cosh(p: Array, y: Array, w: Array, g: Array) -> Any:
    F = w.dtype.type
    scale, total = reciprocal_total(w), 0.0
    for i in prange(len(w)):
        r = p[i] - y[i]
        e = np.exp(F(-2) * abs(r))
        total += w[i] * (abs(r) + np.log1p(e) - F(LN_2))
        g[i] = w[i] * scale * np.copysign((F(1) - e) / (F(1) + e), r)
    return total * scale


@loop
def cauchy(p: Array, y: Array, w: Array, g: Array) -> Any:
    F = w.dtype.type
    scale, total = reciprocal_total(w), 0.0
    for i in prange(len(w)):
        r = p[i] - y[i]
        total += w[i] * F(0.5) * np.log1p(r * r)
        g[i] = w[i] * scale * r / (F(1) + r * r)
    return total * scale


@loop
def poisson(p: Array, y: Array, w: Array, g: Array) -> Any:
    scale, total = reciprocal_total(w), 0.0
    for i in prange(len(w)):
        mean = np.exp(p[i])
        total += w[i] * (mean - y[i] * p[i])
        g[i] = w[i] * scale * (mean - y[i])
    return total * scale


@loop
def tweedie(p: Array, y: Array, w: Array, g: Array) -> Any:
    F = w.dtype.type
    scale, total = reciprocal_total(w), 0.0
    for i in prange(len(w)):
        a, b = np.exp(F(0.5) * p[i]), y[i] * np.exp(F(-0.5) * p[i])
        total += w[i] * F(2) * (a + b)
        g[i] = w[i] * scale * (a - b)
    return total * scale


@loop
def negative_binomial(p: Array, y: Array, w: Array, g: Array) -> Any:
    F = w.dtype.type
    scale, total = reciprocal_total(w), 0.0
    for i in prange(len(w)):
        odds, trials = p[i] - F(LN_DISPERSION), y[i] + F(2.5)
        constant = math.lgamma(y[i] + F(1)) - math.lgamma(trials) + F(LN_GAMMA_DISPERSION)
        softplus, share = softplus_and_sigmoid(odds, F(1))
        total += w[i] * (constant + trials * softplus - y[i] * odds)
        g[i] = w[i] * scale * (trials * share - y[i])
    return total * scale


@loop
def gaussian_nll(m: Array, v: Array, y: Array, w: Array, g: Array, h: Array) -> Any:
    F = w.dtype.type
    scale, total = reciprocal_total(w), 0.0
    for i in prange(len(w)):
        r = m[i] - y[i]
        slope = r * np.exp(-v[i])
        total += w[i] * F(0.5) * (F(LN_TAU) + v[i] + r * slope)
        g[i] = w[i] * scale * slope
        h[i] = w[i] * scale * F(0.5) * (F(1) - r * slope)
    return total * scale


@loop
def binary_cross_entropy(p: Array, y: Array, w: Array, g: Array) -> Any:
    F = w.dtype.type
    scale, total = reciprocal_total(w), 0.0
    for i in prange(len(w)):
        softplus, sigmoid = softplus_and_sigmoid(p[i], F(1))
        total += w[i] * (softplus - y[i] * p[i])
        g[i] = w[i] * scale * (sigmoid - y[i])
    return total * scale


@loop
def focal(p: Array, y: Array, w: Array, g: Array) -> Any:
    F = w.dtype.type
    scale, total = reciprocal_total(w), 0.0
    for i in prange(len(w)):
        softplus, s = softplus_and_sigmoid(p[i], F(1))
        sign = F(1) - F(2) * y[i]
        entropy, wrong = softplus - y[i] * p[i], y[i] + s * sign
        factor = (F(0.75) - F(0.5) * y[i]) * wrong
        total += w[i] * factor * wrong * entropy
        g[i] = w[i] * scale * factor * (F(2) * sign * s * (F(1) - s) * entropy + wrong * (s - y[i]))
    return total * scale


@loop
def squared_hinge(p: Array, y: Array, w: Array, g: Array) -> Any:
    F = w.dtype.type
    scale, total = reciprocal_total(w), F(0)
    for i in prange(len(w)):
        shortfall = max(F(1) - y[i] * p[i], F(0))
        total += w[i] * shortfall * shortfall
        g[i] = w[i] * scale * F(-2) * y[i] * shortfall
    return total * scale


@loop
def welsch(p: Array, y: Array, w: Array, g: Array) -> Any:
    F = w.dtype.type
    scale, total = reciprocal_total(w), 0.0
    for i in prange(len(w)):
        r = p[i] - y[i]
        e = np.exp(F(-0.125) * r * r)
        total += w[i] * (F(1) - e)
        g[i] = w[i] * scale * F(0.25) * r * e
    return total * scale


@loop
def gumbel(m: Array, s: Array, y: Array, w: Array, g: Array, h: Array) -> Any:
    F = w.dtype.type
    scale, total = reciprocal_total(w), 0.0
    for i in prange(len(w)):
        inverse = np.exp(-s[i])
        z = (y[i] - m[i]) * inverse
        e = np.exp(-z)
        total += w[i] * (s[i] + z + e)
        g[i] = w[i] * scale * (e - F(1)) * inverse
        h[i] = w[i] * scale * (F(1) + (e - F(1)) * z)
    return total * scale


@loop
def probit(p: Array, y: Array, w: Array, g: Array) -> Any:
    F = w.dtype.type
    scale, total = reciprocal_total(w), 0.0
    for i in prange(len(w)):
        z = y[i] * p[i]
        cdf = F(0.5) * math.erfc(F(-(0.5**0.5)) * z)
        total += w[i] * -np.log(cdf)
        g[i] = w[i] * scale * -y[i] * np.exp(F(-0.5) * (z * z + F(LN_TAU))) / cdf
    return total * scale


@loop
def poly_one(p: Array, y: Array, w: Array, g: Array) -> Any:
    F = w.dtype.type
    scale, total = reciprocal_total(w), 0.0
    for i in prange(len(w)):
        entropy, wrong = softplus_and_sigmoid(-y[i] * p[i], F(1))
        total += w[i] * (entropy + F(2) * wrong)
        g[i] = w[i] * scale * -y[i] * wrong * (F(3) - F(2) * wrong)
    return total * scale


@loop
def generalised_charbonnier(p: Array, y: Array, w: Array, g: Array) -> Any:
    F = w.dtype.type
    scale, total = reciprocal_total(w), 0.0
    for i in prange(len(w)):
        r = p[i] - y[i]
        base = r * r + F(0.01)
        power = base ** F(0.45)
        total += w[i] * power
        g[i] = w[i] * scale * F(0.9) * r * power / base
    return total * scale


@loop
def logistic_nll(m: Array, s: Array, y: Array, w: Array, g: Array, h: Array) -> Any:
    F = w.dtype.type
    scale, total = reciprocal_total(w), 0.0
    for i in prange(len(w)):
        inverse = np.exp(-s[i])
        z = (y[i] - m[i]) * inverse
        softplus, sigmoid = softplus_and_sigmoid(-z, F(1))
        slope = F(2) * sigmoid - F(1)
        total += w[i] * (s[i] + z + F(2) * softplus)
        g[i] = w[i] * scale * slope * inverse
        h[i] = w[i] * scale * (F(1) + slope * z)
    return total * scale


@loop
def complementary_log_log(p: Array, y: Array, w: Array, g: Array) -> Any:
    F = w.dtype.type
    scale, total = reciprocal_total(w), 0.0
    for i in prange(len(w)):
        rate = np.exp(p[i])
        miss, rest = np.exp(-rate), (F(1) - y[i]) * rate
        total += w[i] * (rest - y[i] * np.log(F(1) - miss))
        g[i] = w[i] * scale * (rest - y[i] * rate * miss / (F(1) - miss))
    return total * scale


@loop
def tangent(p: Array, y: Array, w: Array, g: Array) -> Any:
    F = w.dtype.type
    scale, total = reciprocal_total(w), 0.0
    for i in prange(len(w)):
        gap = F(2) * np.arctan(y[i] * p[i]) - F(1)
        total += w[i] * gap * gap
        g[i] = w[i] * scale * F(4) * gap * y[i] / (F(1) + p[i] * p[i])
    return total * scale


@loop
def cross_entropy(p: Array, y: Array, w: Array, g: Array) -> Any:
    scale, total = reciprocal_total(w), 0.0
    for i in prange(len(w)):
        top, mass = exponentials(p, g, i)
        toward_label(g, i, y[i], mass, w[i] * scale)
        total += w[i] * (top - p[i, y[i]] + np.log(mass))
    return total * scale


@inlined
def kl_divergence_row(p: Array, y: Array, g: Array, i: int, factor: Any) -> Any:
    F = p.dtype.type
    top, mass = exponentials(p, g, i)
    offset, target_mass, value = top + np.log(mass), F(0), F(0)
    for j in range(p.shape[1]):
        target_mass += y[i, j]
        if y[i, j] > 0:
            value += y[i, j] * (np.log(y[i, j]) - p[i, j] + offset)
    share = target_mass / mass
    for j in range(p.shape[1]):
        g[i, j] = factor * (g[i, j] * share - y[i, j])
    return value


@loop
def kl_divergence(p: Array, y: Array, w: Array, g: Array) -> Any:
    scale, total = reciprocal_total(w), 0.0
    for i in prange(len(w)):
        total += w[i] * kl_divergence_row(p, y, g, i, w[i] * scale)
    return total * scale


@loop
def cosine(p: Array, y: Array, w: Array, g: Array) -> Any:
    F = w.dtype.type
    scale, total = reciprocal_total(w), 0.0
    for i in prange(len(w)):
        # Numba cannot parallelise sums that start in one assignment.
        square = F(0)
        dot = F(0)
        other = F(0)
        for j in range(p.shape[1]):
            square += p[i, j] * p[i, j]
            dot += p[i, j] * y[i, j]
            other += y[i, j] * y[i, j]
        inverse = F(1) / np.sqrt(square * other)
        toward = w[i] * scale * inverse
        along = toward * dot / square
        for j in range(p.shape[1]):
            g[i, j] = along * p[i, j] - toward * y[i, j]
        total += w[i] * (F(1) - dot * inverse)
    return total * scale


@loop
def generalised_cross_entropy(p: Array, y: Array, w: Array, g: Array) -> Any:
    F = w.dtype.type
    scale, total = reciprocal_total(w), 0.0
    for i in prange(len(w)):
        _, mass = exponentials(p, g, i)
        power = (g[i, y[i]] / mass) ** F(0.7)
        toward_label(g, i, y[i], mass, w[i] * scale * power)
        total += w[i] * (F(1) - power) / F(0.7)
    return total * scale


@inlined
def brier_row(p: Array, g: Array, i: int, label: int, factor: Any) -> Any:
    F = p.dtype.type
    share, squares = F(1) / exponentials(p, g, i)[1], F(0)
    for j in range(p.shape[1]):
        squares += g[i, j] * g[i, j]
    squares, right = squares * share * share, g[i, label] * share
    for j in range(p.shape[1]):
        g[i, j] *= F(2) * factor * share * (g[i, j] * share - squares + right)
    g[i, label] -= F(2) * factor * right
    return squares - F(2) * right + F(1)


@loop
def brier(p: Array, y: Array, w: Array, g: Array) -> Any:
    scale, total = reciprocal_total(w), 0.0
    for i in prange(len(w)):
        total += w[i] * brier_row(p, g, i, y[i], w[i] * scale)
    return total * scale


LOSSES: dict[str, Callable[..., Any]] = {
    "Huber": huber,
    "Pinball": pinball,
    "PseudoHuber": pseudo_huber,
    "LogCosh": log_cosh,
    "Cauchy": cauchy,
    "Poisson": poisson,
    "Tweedie": tweedie,
    "NegativeBinomial": negative_binomial,
    "GaussianNll": gaussian_nll,
    "BinaryCrossEntropy": binary_cross_entropy,
    "Focal": focal,
    "SquaredHinge": squared_hinge,
    "Welsch": welsch,
    "Gumbel": gumbel,
    "Probit": probit,
    "PolyOne": poly_one,
    "CrossEntropy": cross_entropy,
    "KlDivergence": kl_divergence,
    "Cosine": cosine,
    "GeneralisedCrossEntropy": generalised_cross_entropy,
    "GeneralisedCharbonnier": generalised_charbonnier,
    "LogisticNll": logistic_nll,
    "ComplementaryLogLog": complementary_log_log,
    "Tangent": tangent,
    "Brier": brier,
}


def calls(case: Case, batch: Batch) -> list[Callable[[], Any]]:
    function, gradients = LOSSES[case.name], [np.empty_like(g) for g in batch.gradients]
    arguments = (*batch.arguments, batch.weights, *gradients)
    return [lambda: (function(*arguments), gradients)]
