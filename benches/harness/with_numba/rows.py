"""The losses on rows."""

from typing import Any

import numpy as np
from numba import prange

from ..cases import Array
from .frame import inlined, loop, reciprocal_total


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


@inlined
def hellinger_row(p: Array, y: Array, g: Array, i: int, factor: Any) -> Any:
    F = p.dtype.type
    share, overlap = F(1) / exponentials(p, g, i)[1], F(0)
    for j in range(p.shape[1]):
        overlap += np.sqrt(g[i, j] * share * y[i, j])
    for j in range(p.shape[1]):
        chance = g[i, j] * share
        g[i, j] = F(0.5) * factor * (chance * overlap - np.sqrt(chance * y[i, j]))
    return F(1) - overlap


@loop
def hellinger(p: Array, y: Array, w: Array, g: Array) -> Any:
    scale, total = reciprocal_total(w), 0.0
    for i in prange(len(w)):
        total += w[i] * hellinger_row(p, y, g, i, w[i] * scale)
    return total * scale


@inlined
def confidence_penalty_row(p: Array, g: Array, i: int, label: int, factor: Any) -> Any:
    F = p.dtype.type
    top, mass = exponentials(p, g, i)
    mean, share, offset = F(0), factor / mass, top + np.log(mass)
    for j in range(p.shape[1]):
        mean += g[i, j] * p[i, j]
    mean /= mass
    for j in range(p.shape[1]):
        g[i, j] *= share * (F(1) + F(0.1) * (p[i, j] - mean))
    g[i, label] -= factor
    return offset - p[i, label] + F(0.1) * (mean - offset)


@loop
def confidence_penalty(p: Array, y: Array, w: Array, g: Array) -> Any:
    scale, total = reciprocal_total(w), 0.0
    for i in prange(len(w)):
        total += w[i] * confidence_penalty_row(p, g, i, y[i], w[i] * scale)
    return total * scale


@inlined
def spherical_row(p: Array, g: Array, i: int, label: int, factor: Any) -> Any:
    F = p.dtype.type
    exponentials(p, g, i)
    squares = F(0)
    for j in range(p.shape[1]):
        squares += g[i, j] * g[i, j]
    score = g[i, label] / np.sqrt(squares)
    share = factor * score / squares
    for j in range(p.shape[1]):
        g[i, j] *= share * g[i, j]
    g[i, label] -= factor * score
    return F(1) - score


@loop
def spherical(p: Array, y: Array, w: Array, g: Array) -> Any:
    scale, total = reciprocal_total(w), 0.0
    for i in prange(len(w)):
        total += w[i] * spherical_row(p, g, i, y[i], w[i] * scale)
    return total * scale
