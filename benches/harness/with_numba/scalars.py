"""The losses without rows."""

import math
from typing import Any

import numpy as np
from numba import prange

from ..cases import Array
from .frame import inlined, loop, reciprocal_total

LN_2, LN_TAU = math.log(2), math.log(math.tau)
LN_DISPERSION, LN_GAMMA_DISPERSION = math.log(2.5), math.lgamma(2.5)


@inlined
def softplus_and_sigmoid(x: Any, one: Any) -> tuple[Any, Any]:
    e = np.exp(-abs(x))
    return max(x, one - one) + np.log1p(e), (e if x < 0 else one) / (one + e)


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
def inverse_gaussian(p: Array, y: Array, w: Array, g: Array) -> Any:
    F = w.dtype.type
    scale, total = reciprocal_total(w), 0.0
    for i in prange(len(w)):
        inverse = np.exp(-p[i])
        gap = y[i] * inverse - F(1)
        total += w[i] * gap * gap / y[i]
        g[i] = w[i] * scale * F(-2) * gap * inverse
    return total * scale


@loop
def von_mises(p: Array, y: Array, w: Array, g: Array) -> Any:
    F = w.dtype.type
    scale, total = reciprocal_total(w), 0.0
    for i in prange(len(w)):
        total += w[i] * (F(2) - F(2) * np.cos(p[i] - y[i]))
        g[i] = w[i] * scale * F(2) * np.sin(p[i] - y[i])
    return total * scale


@loop
def smooth_pinball(p: Array, y: Array, w: Array, g: Array) -> Any:
    F = w.dtype.type
    scale, total = reciprocal_total(w), 0.0
    for i in prange(len(w)):
        softplus, sigmoid = softplus_and_sigmoid(F(5) * (p[i] - y[i]), F(1))
        total += w[i] * (F(0.9) * (y[i] - p[i]) + F(0.2) * softplus)
        g[i] = w[i] * scale * (sigmoid - F(0.9))
    return total * scale


@loop
def savage(p: Array, y: Array, w: Array, g: Array) -> Any:
    F = w.dtype.type
    scale, total = reciprocal_total(w), 0.0
    for i in prange(len(w)):
        wrong = F(1) / (F(1) + np.exp(F(2) * y[i] * p[i]))
        total += w[i] * wrong * wrong
        g[i] = w[i] * scale * F(-4) * y[i] * wrong * wrong * (F(1) - wrong)
    return total * scale


@loop
def weibull(p: Array, y: Array, w: Array, g: Array) -> Any:
    F = w.dtype.type
    scale, total = reciprocal_total(w), 0.0
    for i in prange(len(w)):
        z = F(1.5) * (np.log(y[i]) - p[i])
        hazard = np.exp(z)
        total += w[i] * (hazard - z)
        g[i] = w[i] * scale * F(1.5) * (F(1) - hazard)
    return total * scale


@loop
def cauchy_nll(m: Array, s: Array, y: Array, w: Array, g: Array, h: Array) -> Any:
    F = w.dtype.type
    scale, total = reciprocal_total(w), 0.0
    for i in prange(len(w)):
        inverse = np.exp(-s[i])
        z = (y[i] - m[i]) * inverse
        slope = F(-2) * z / (F(1) + z * z)
        total += w[i] * (s[i] + np.log(F(1) + z * z))
        g[i] = w[i] * scale * slope * inverse
        h[i] = w[i] * scale * (F(1) + slope * z)
    return total * scale


@loop
def tanh_margin(p: Array, y: Array, w: Array, g: Array) -> Any:
    F = w.dtype.type
    scale, total = reciprocal_total(w), 0.0
    for i in prange(len(w)):
        value = F(2) / (F(1) + np.exp(F(2) * y[i] * p[i]))
        total += w[i] * value
        g[i] = w[i] * scale * y[i] * value * (value - F(2))
    return total * scale


@loop
def asymmetric_focal(p: Array, y: Array, w: Array, g: Array) -> Any:
    F = w.dtype.type
    scale, total = reciprocal_total(w), 0.0
    for i in prange(len(w)):
        softplus, sigmoid = softplus_and_sigmoid(p[i], F(1))
        square, miss = sigmoid * sigmoid, F(1) - sigmoid
        negative = (F(1) - y[i]) * square * square
        total += w[i] * (y[i] * (softplus - p[i]) + negative * softplus)
        g[i] = w[i] * scale * (negative * (F(4) * miss * softplus + sigmoid) - y[i] * miss)
    return total * scale


@loop
def log_logistic(p: Array, y: Array, w: Array, g: Array) -> Any:
    F = w.dtype.type
    scale, total = reciprocal_total(w), 0.0
    for i in prange(len(w)):
        z = F(2.5) * (np.log(y[i]) - p[i])
        softplus, sigmoid = softplus_and_sigmoid(z, F(1))
        total += w[i] * (F(2) * softplus - z)
        g[i] = w[i] * scale * F(2.5) * (F(1) - F(2) * sigmoid)
    return total * scale


@loop
def truncated_poisson(p: Array, y: Array, w: Array, g: Array) -> Any:
    F = w.dtype.type
    scale, total = reciprocal_total(w), 0.0
    for i in prange(len(w)):
        rate, count = np.exp(p[i]), y[i] + F(1)
        seen = F(1) - np.exp(-rate)
        total += w[i] * (rate - count * p[i] + np.log(seen))
        g[i] = w[i] * scale * (rate / seen - count)
    return total * scale


@loop
def arctangent(p: Array, y: Array, w: Array, g: Array) -> Any:
    F = w.dtype.type
    scale, total = reciprocal_total(w), 0.0
    for i in prange(len(w)):
        square = F(0.25) * (p[i] - y[i]) * (p[i] - y[i])
        total += w[i] * np.arctan(square)
        g[i] = w[i] * scale * F(0.5) * (p[i] - y[i]) / (F(1) + square * square)
    return total * scale


@loop
def sigmoid_power(p: Array, y: Array, w: Array, g: Array) -> Any:
    F = w.dtype.type
    scale, total = reciprocal_total(w), 0.0
    for i in prange(len(w)):
        wrong = F(1) / (F(1) + np.exp(y[i] * p[i]))
        value = wrong ** F(1.3)
        total += w[i] * value
        g[i] = w[i] * scale * F(1.3) * y[i] * value * (wrong - F(1))
    return total * scale
