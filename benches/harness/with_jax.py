"""JAX under `jit`, with optax's losses where it has them."""

import math
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import optax
from jax.scipy import special

from .cases import Batch, Case

LOSSES: dict[str, Callable[..., jax.Array]] = {
    "Huber": optax.huber_loss,
    "Pinball": lambda p, y: jnp.where(p < y, -0.5, 0.5) * (p - y),
    "PseudoHuber": lambda p, y: jnp.sqrt(1 + (p - y) ** 2) - 1,
    "LogCosh": optax.log_cosh,
    "Cauchy": lambda p, y: 0.5 * jnp.log1p((p - y) ** 2),
    "Poisson": lambda p, y: jnp.exp(p) - y * p,
    "Tweedie": lambda p, y: 2 * (jnp.exp(0.5 * p) + y * jnp.exp(-0.5 * p)),
    "NegativeBinomial": lambda p, y: (
        (special.gammaln(y + 1) - special.gammaln(y + 2.5) + math.lgamma(2.5))
        + (y + 2.5) * jax.nn.softplus(p - math.log(2.5))
        - y * (p - math.log(2.5))
    ),
    "GaussianNll": lambda m, v, y: 0.5 * (math.log(math.tau) + v + (y - m) ** 2 * jnp.exp(-v)),
    "BinaryCrossEntropy": optax.sigmoid_binary_cross_entropy,
    "Focal": lambda p, y: optax.sigmoid_focal_loss(p, y, alpha=0.25, gamma=2),
    "SquaredHinge": lambda p, y: optax.hinge_loss(p, y) ** 2,
    "CrossEntropy": optax.softmax_cross_entropy_with_integer_labels,
    "KlDivergence": lambda p, y: optax.kl_divergence(jax.nn.log_softmax(p), y),
    "Cosine": optax.cosine_distance,
    "Welsch": lambda p, y: 1 - jnp.exp(-0.125 * (p - y) ** 2),
    "Gumbel": lambda m, s, y: s + (z := (y - m) * jnp.exp(-s)) + jnp.exp(-z),
    "Probit": lambda p, y: -special.log_ndtr(y * p),
    "PolyOne": lambda p, y: jax.nn.softplus(-y * p) + 2 * jax.nn.sigmoid(-y * p),
    "GeneralisedCrossEntropy": lambda p, y: (
        (1 - jnp.exp(-0.7 * optax.softmax_cross_entropy_with_integer_labels(p, y))) / 0.7
    ),
    "GeneralisedCharbonnier": lambda p, y: ((p - y) ** 2 + 0.01) ** 0.45,
    "LogisticNll": lambda m, s, y: s + (z := (y - m) * jnp.exp(-s)) + 2 * jax.nn.softplus(-z),
    "ComplementaryLogLog": lambda p, y: (
        (1 - y) * (rate := jnp.exp(p)) - y * jnp.log(1 - jnp.exp(-rate))
    ),
    "Tangent": lambda p, y: (2 * jnp.arctan(y * p) - 1) ** 2,
    "Brier": lambda p, y: ((jax.nn.softmax(p) - jax.nn.one_hot(y, p.shape[1])) ** 2).sum(-1),
    "InverseGaussian": lambda p, y: (y * jnp.exp(-p) - 1) ** 2 / y,
    "VonMises": lambda p, y: 2 - 2 * jnp.cos(p - y),
    "SmoothPinball": lambda p, y: 0.9 * (y - p) + 0.2 * jax.nn.softplus(5 * (p - y)),
    "Savage": lambda p, y: jax.nn.sigmoid(-2 * y * p) ** 2,
    "Hellinger": lambda p, y: 1 - jnp.sqrt(jax.nn.softmax(p) * y).sum(-1),
    "Weibull": lambda p, y: jnp.exp(z := 1.5 * (jnp.log(y) - p)) - z,
    "CauchyNll": lambda m, s, y: s + jnp.log1p(((y - m) * jnp.exp(-s)) ** 2),
    "TanhMargin": lambda p, y: 1 - jnp.tanh(y * p),
    "AsymmetricFocal": lambda p, y: (
        (y + (1 - y) * jax.nn.sigmoid(p) ** 4) * jax.nn.softplus(p) - y * p
    ),
    "ConfidencePenalty": lambda p, y: (
        optax.softmax_cross_entropy_with_integer_labels(p, y)
        + 0.1 * (jnp.exp(logs := jax.nn.log_softmax(p)) * logs).sum(-1)
    ),
    "LogLogistic": lambda p, y: 2 * jax.nn.softplus(z := 2.5 * (jnp.log(y) - p)) - z,
    "TruncatedPoisson": lambda p, y: (
        (rate := jnp.exp(p)) - (y + 1) * p + jnp.log(1 - jnp.exp(-rate))
    ),
    "Arctangent": lambda p, y: jnp.arctan(0.25 * (p - y) ** 2),
    "SigmoidPower": lambda p, y: jax.nn.sigmoid(-y * p) ** 1.3,
    "Spherical": lambda p, y: (
        1 - jnp.exp(-0.5 * optax.softmax_cross_entropy_with_integer_labels(2 * p, y))
    ),
}

# Other forms, which are sometimes faster.
BY_HAND: dict[str, Callable[..., jax.Array]] = {
    "BinaryCrossEntropy": lambda p, y: jax.nn.softplus(p) - y * p,
    "Focal": lambda p, y: (
        (0.75 - 0.5 * y) * (y + jax.nn.sigmoid(p) * (1 - 2 * y)) ** 2 * (jax.nn.softplus(p) - y * p)
    ),
    "GeneralisedCharbonnier": lambda p, y: jnp.exp(0.45 * jnp.log((p - y) ** 2 + 0.01)),
    "CauchyNll": lambda m, s, y: s + jnp.log(1 + ((y - m) * jnp.exp(-s)) ** 2),
    "LogLogistic": lambda p, y: 2 * jnp.log(1 + jnp.exp(z := 2.5 * (jnp.log(y) - p))) - z,
    "SigmoidPower": lambda p, y: jnp.exp(-1.3 * jnp.log(1 + jnp.exp(y * p))),
}


def calls(case: Case, batch: Batch) -> list[Callable[[], Any]]:
    """Compiled ahead of time, on arrays that are already JAX's."""
    count = case.predictions
    arguments = [jnp.asarray(argument) for argument in batch.arguments]
    inputs = (arguments[:count], arguments[count:], jnp.asarray(batch.weights))

    def call(loss: Callable[..., jax.Array]) -> Callable[[], Any]:
        def mean(predictions: list[jax.Array], data: list[jax.Array], w: jax.Array) -> jax.Array:
            return jnp.sum(w * loss(*predictions, *data)) / jnp.sum(w)

        compiled = jax.jit(jax.value_and_grad(mean)).lower(*inputs).compile()

        def run() -> Any:
            value, gradients = compiled(*inputs)
            return value.block_until_ready(), gradients

        return run

    return [call(forms[case.name]) for forms in (LOSSES, BY_HAND) if case.name in forms]
