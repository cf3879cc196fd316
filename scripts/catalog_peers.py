"""Store what PyTorch, optax and scikit-learn compute for the losses of the catalogue.

    pip install torch jax optax scikit-learn
    python scripts/catalog_peers.py

It writes tests/data/peers.json, which `cargo test -p loss-tests --test catalog` reads. Each record
holds one peer's loss and gradient for every sample, in f64, and how ours must relate to them:
ours = factor * (theirs + offset).
"""

import json
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jax
import numpy as np
import torch
from optax import losses as ox  # type: ignore[import-untyped]
from sklearn import metrics  # type: ignore[import-untyped]
from sklearn._loss import loss as sk  # type: ignore[import-untyped]
from sklearn.linear_model import _sgd_fast as sgd  # type: ignore[import-untyped]
from torch import distributions
from torch.nn import functional as nn

jax.config.update("jax_enable_x64", True)

OUTPUT = Path(__file__).parent.parent / "tests" / "data" / "peers.json"
SAMPLES, CLASSES = 8, 3
Record = dict[str, Any]

rng = np.random.default_rng(0)


def uniform(low: float, high: float, *row: int) -> np.ndarray:
    return rng.uniform(low, high, (SAMPLES, *row)).round(3)


pred, target, log_scale = uniform(-4, 4), uniform(-4, 4), uniform(-1, 1)
positive, amount = uniform(0.1, 5), uniform(0.1, 5)
prob, soft = uniform(0.01, 0.99), uniform(0, 1)
count = np.array([0.0, 1, 2, 0, 7, 3, 20, 1])
binary = np.array([0.0, 1, 1, 0, 1, 0, 0, 1])
sign = 2 * binary - 1
rows, others, thirds = (uniform(-2, 2, CLASSES) for _ in range(3))
labels = rng.integers(0, CLASSES, SAMPLES)
shares = rng.multinomial(8, [1 / CLASSES] * CLASSES, SAMPLES) / 8
masks = uniform(0.01, 0.99, CLASSES)
class_weights = np.tile([2.0, 1.0, 0.5], (SAMPLES, 1))


@dataclass
class Ours:
    """A loss of the catalogue with its inputs, and a method for each way to call a peer."""

    loss: str
    parameters: list[float]
    arguments: list[np.ndarray]
    predictions: int = 1

    def record(
        self, peer: str, values: Any, gradients: Any, factor: float = 1, offset: Any = 0
    ) -> Record:
        return {
            "loss": self.loss,
            "peer": peer,
            "parameters": self.parameters,
            "arguments": [rows_of(argument) for argument in self.arguments],
            "values": np.asarray(values).reshape(SAMPLES).tolist(),
            "gradients": [rows_of(gradient) for gradient in gradients],
            "factor": factor,
            "offsets": np.broadcast_to(offset, SAMPLES).tolist(),
        }

    def torch(self, name: str, function: Callable[..., Any], **relation: Any) -> Record:
        tensors = [torch.tensor(argument) for argument in self.arguments]
        leaves = [tensor.requires_grad_() for tensor in tensors[: self.predictions]]
        values = function(*tensors)
        gradients = torch.autograd.grad(values.sum(), leaves)
        return self.record(f"torch {name}", values.detach().numpy(), gradients, **relation)

    def functional(self, name: str, **options: Any) -> Record:
        return self.torch(name, partial(getattr(nn, name), reduction="none", **options))

    def jax(self, name: str, function: Callable[..., Any], **relation: Any) -> Record:
        leaves, data = self.arguments[: self.predictions], self.arguments[self.predictions :]
        values, pull = jax.vjp(lambda *leaves: function(*leaves, *data), *leaves)
        return self.record(f"optax {name}", values, pull(np.ones(values.shape)), **relation)

    def optax(self, name: str, factor: float = 1, **options: Any) -> Record:
        return self.jax(name, partial(getattr(ox, name), **options), factor=factor)

    def sklearn(self, loss: Any, y: np.ndarray | None = None, **relation: Any) -> Record:
        raw, y = self.arguments[0], (self.arguments[1] if y is None else y).astype(float)
        name = f"scikit-learn {type(loss).__name__}"
        return self.record(name, loss.loss(y, raw), [loss.gradient(y, raw)], **relation)

    def sgd(self, loss: Any) -> Record:
        pairs = list(zip(*self.arguments, strict=True))
        values = [loss.py_loss(p, y) for p, y in pairs]
        gradient = [loss.py_dloss(p, y) for p, y in pairs]
        return self.record(f"scikit-learn SGD {type(loss).__name__}", values, [gradient])

    def metric(self, name: str) -> Record:
        """Metrics have no gradient."""
        values = [getattr(metrics, name)([y], [p]) for p, y in zip(*self.arguments, strict=True)]
        return self.record(f"scikit-learn {name}", values, [])


def rows_of(array: Any) -> Any:
    return np.asarray(array, dtype=float).reshape(SAMPLES, -1).tolist()


def scalar(value: float) -> torch.Tensor:
    return torch.tensor(value, dtype=torch.float64)


def regression() -> Iterator[Record]:
    ours = Ours("SquaredError", [], [pred, target])
    yield ours.functional("mse_loss")
    yield ours.optax("squared_error")
    yield ours.optax("l2_loss", factor=2)
    yield ours.sklearn(sk.HalfSquaredError(), factor=2)
    ours = Ours("AbsoluteError", [], [pred, target])
    yield ours.functional("l1_loss")
    yield ours.sklearn(sk.AbsoluteError())
    ours = Ours("Huber", [1.5], [pred, target])
    yield ours.functional("huber_loss", delta=1.5)
    yield ours.optax("huber_loss", delta=1.5)
    yield ours.sklearn(sk.HuberLoss(delta=1.5))
    yield Ours("SmoothL1", [1.5], [pred, target]).functional("smooth_l1_loss", beta=1.5)
    yield Ours("LogCosh", [], [pred, target]).optax("log_cosh")
    yield Ours("Pinball", [0.8], [pred, target]).sklearn(sk.PinballLoss(quantile=0.8))
    yield Ours("EpsilonInsensitive", [1.5], [pred, target]).sgd(sgd.EpsilonInsensitive(1.5))
    yield Ours("Cauchy", [3], [pred, target]).torch(
        "Cauchy",
        lambda p, y: -distributions.Cauchy(p, scalar(3)).log_prob(y),
        factor=3**2 / 2,
        offset=-math.log(3 * math.pi),
    )
    yield Ours("SquaredLogError", [], [positive, amount]).metric("mean_squared_log_error")
    yield Ours("Mape", [], [pred, target]).metric("mean_absolute_percentage_error")


def likelihoods() -> Iterator[Record]:
    ours = Ours("Poisson", [], [pred, count])
    yield ours.functional("poisson_nll_loss")
    yield ours.sklearn(sk.HalfPoissonLoss())
    yield Ours("Gamma", [], [pred, amount]).sklearn(sk.HalfGammaLoss())
    for power in (1, 1.3, 2):
        yield Ours("Tweedie", [power], [pred, amount]).sklearn(sk.HalfTweedieLoss(power=power))
        yield Ours("TweedieIdentity", [power], [positive, amount]).sklearn(
            sk.HalfTweedieLossIdentity(power=power),
            offset=-sk.HalfTweedieLoss(power=power).constant_to_optimal_zero(amount),
        )
    yield Ours("NegativeBinomial", [2.5], [pred, count]).torch(
        "NegativeBinomial",
        lambda p, y: -distributions.NegativeBinomial(2.5, logits=p - math.log(2.5)).log_prob(y),
    )
    spread = [pred, log_scale, target]
    yield Ours("GaussianNll", [], spread, 2).torch(
        "gaussian_nll_loss",
        lambda m, s, y: nn.gaussian_nll_loss(m, y, s.exp(), full=True, reduction="none"),
    )
    yield Ours("LaplaceNll", [], spread, 2).torch(
        "Laplace", lambda m, s, y: -distributions.Laplace(m, s.exp()).log_prob(y)
    )
    yield Ours("StudentT", [3], spread, 2).torch(
        "StudentT", lambda m, s, y: -distributions.StudentT(scalar(3), m, s.exp()).log_prob(y)
    )
    times: list[tuple[str, str, Callable[..., Any]]] = [
        ("AftNormal", "LogNormal", lambda p: distributions.LogNormal(p, scalar(1.25))),
        ("AftExtreme", "Weibull", lambda p: distributions.Weibull(p.exp(), scalar(1 / 1.25))),
    ]
    for loss, name, law in times:
        for upper in (amount, amount + positive):
            ours = Ours(loss, [1.25], [log_scale, amount, upper])
            yield ours.torch(name, partial(survival, law))


def survival(law: Callable[..., Any], log_time: Any, lower: Any, upper: Any) -> Any:
    time = law(log_time)
    if torch.equal(lower, upper):
        return -time.log_prob(lower)
    return -(time.cdf(upper) - time.cdf(lower)).log()


def two_classes() -> Iterator[Record]:
    ours = Ours("BinaryCrossEntropy", [3], [pred, soft])
    yield ours.functional("binary_cross_entropy_with_logits", pos_weight=scalar(3))
    ours = Ours("BinaryCrossEntropy", [1], [pred, soft])
    yield ours.optax("sigmoid_binary_cross_entropy")
    yield ours.sklearn(sk.HalfBinomialLoss())
    yield Ours("BinaryCrossEntropy", [1], [pred, binary]).torch(
        "soft_margin_loss", lambda p, y: nn.soft_margin_loss(p, 2 * y - 1, reduction="none")
    )
    yield Ours("LogLoss", [], [prob, soft]).functional("binary_cross_entropy")
    for y in (binary, soft):
        yield Ours("Focal", [0.3, 1.5], [pred, y]).optax("sigmoid_focal_loss", alpha=0.3, gamma=1.5)
    yield Ours("Focal", [0.5, 2], [pred, binary]).optax("sigmoid_focal_loss", factor=0.5)
    ours = Ours("Hinge", [], [pred, sign])
    yield ours.optax("hinge_loss")
    yield ours.sgd(sgd.Hinge(1.0))
    yield Ours("SquaredHinge", [], [pred, sign]).sgd(sgd.SquaredHinge(1.0))
    yield Ours("ModifiedHuber", [], [pred, sign]).sgd(sgd.ModifiedHuber())
    yield Ours("Exponential", [], [pred, sign]).sklearn(sk.ExponentialLoss(), y=binary)


def many_classes() -> Iterator[Record]:
    ours = Ours("CrossEntropy", [], [rows, labels])
    yield ours.functional("cross_entropy")
    yield ours.optax("softmax_cross_entropy_with_integer_labels")
    yield ours.sklearn(sk.HalfMultinomialLoss(n_classes=CLASSES))
    ours = Ours("SmoothedCrossEntropy", [0.2], [rows, labels])
    yield ours.functional("cross_entropy", label_smoothing=0.2)
    yield ours.jax(
        "smooth_labels",
        lambda z, y: ox.softmax_cross_entropy(z, ox.smooth_labels(np.eye(CLASSES)[y], 0.2)),
    )
    yield Ours("WeightedCrossEntropy", [0.2], [rows, labels, class_weights]).torch(
        "cross_entropy",
        lambda z, y, w: nn.cross_entropy(z, y, w[0], reduction="none", label_smoothing=0.2),
    )
    ours = Ours("SoftCrossEntropy", [], [rows, shares])
    yield ours.functional("cross_entropy")
    yield ours.optax("softmax_cross_entropy")
    ours = Ours("KlDivergence", [], [rows, shares])
    yield ours.torch("kl_div", lambda z, y: nn.kl_div(z.log_softmax(1), y, reduction="none").sum(1))
    yield ours.jax("kl_divergence", lambda z, y: ox.kl_divergence(jax.nn.log_softmax(z), y))
    yield Ours("Distillation", [3], [rows, others]).jax(
        "kl_divergence_with_log_targets",
        lambda s, t: ox.kl_divergence_with_log_targets(
            jax.nn.log_softmax(s / 3), jax.nn.log_softmax(t / 3)
        ),
        factor=3**2,
    )
    yield Ours("MulticlassHinge", [1.5], [rows, labels]).functional("multi_margin_loss", margin=1.5)


def embeddings_and_masks() -> Iterator[Record]:
    ours = Ours("Cosine", [], [rows, others])
    yield ours.optax("cosine_distance")
    yield ours.torch("cosine_similarity", lambda a, b: 1 - nn.cosine_similarity(a, b))
    ours = Ours("Triplet", [0.5], [rows, others, thirds], 3)
    yield ours.functional("triplet_margin_loss", margin=0.5, eps=0)
    yield ours.optax("triplet_margin_loss", margin=0.5, eps=0)

    def overlap(p: Any, y: Any, **options: float) -> Any:
        return ox.dice_loss(jax.scipy.special.logit(p)[..., None], y[..., None], **options)

    yield Ours("Dice", [2], [masks, shares]).jax("dice_loss", partial(overlap, smooth=1))
    yield Ours("Tversky", [0.2, 0.8, 0.5], [masks, shares]).jax(
        "dice_loss", partial(overlap, alpha=0.2, beta=0.8, smooth=0.5)
    )


def main() -> None:
    groups = (regression, likelihoods, two_classes, many_classes, embeddings_and_masks)
    records = ",\n".join(json.dumps(record) for group in groups for record in group())
    versions = json.dumps({name: version(name) for name in ("torch", "optax", "scikit-learn")})
    OUTPUT.write_text(f'{{"versions": {versions}, "records": [\n{records}\n]}}\n')


if __name__ == "__main__":
    main()
