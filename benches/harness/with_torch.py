"""PyTorch, eager and compiled, with its own losses where it has them."""

import functools
import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch._inductor import cpu_vec_isa
from torch.nn import functional as F

from .cases import Batch, Case


def entropy(p: Tensor, y: Tensor) -> Tensor:
    return F.binary_cross_entropy_with_logits(p, y, reduction="none")


def cross_entropy(p: Tensor, y: Tensor) -> Tensor:
    return F.cross_entropy(p, y, reduction="none")


def gumbel(location: Tensor, log_scale: Tensor, y: Tensor) -> Tensor:
    z = (y - location) * torch.exp(-log_scale)
    return log_scale + z + torch.exp(-z)


def logistic_nll(location: Tensor, log_scale: Tensor, y: Tensor) -> Tensor:
    z = (y - location) * torch.exp(-log_scale)
    return log_scale + z + 2 * F.softplus(-z)


def complementary_log_log(p: Tensor, y: Tensor) -> Tensor:
    rate = torch.exp(p)
    return (1 - y) * rate - y * torch.log(1 - torch.exp(-rate))


def brier(p: Tensor, y: Tensor) -> Tensor:
    shares = p.softmax(-1)
    return (shares * shares).sum(-1) - 2 * shares.gather(-1, y[:, None])[:, 0] + 1


def confidence_penalty(p: Tensor, y: Tensor) -> Tensor:
    logs = p.log_softmax(-1)
    return F.nll_loss(logs, y, reduction="none") + 0.1 * (logs.exp() * logs).sum(-1)


def log_logistic(p: Tensor, y: Tensor) -> Tensor:
    z = 2.5 * (torch.log(y) - p)
    return 2 * torch.log(1 + torch.exp(z)) - z


def truncated_poisson(p: Tensor, y: Tensor) -> Tensor:
    rate = torch.exp(p)
    return rate - (y + 1) * p + torch.log(1 - torch.exp(-rate))


LOSSES: dict[str, Callable[..., Tensor]] = {
    "Huber": lambda p, y: F.huber_loss(p, y, reduction="none"),
    "Pinball": lambda p, y: 0.5 * (p - y).abs(),
    "PseudoHuber": lambda p, y: torch.sqrt(1 + (p - y) ** 2) - 1,
    "LogCosh": lambda p, y: F.softplus(2 * (p - y), threshold=40) - (p - y) - math.log(2),
    "Cauchy": lambda p, y: 0.5 * torch.log1p((p - y) ** 2),
    "Poisson": lambda p, y: F.poisson_nll_loss(p, y, reduction="none"),
    "Tweedie": lambda p, y: 2 * (torch.exp(0.5 * p) + y * torch.exp(-0.5 * p)),
    "NegativeBinomial": lambda p, y: (
        (torch.lgamma(y + 1) - torch.lgamma(y + 2.5) + math.lgamma(2.5))
        + (y + 2.5) * F.softplus(p - math.log(2.5))
        - y * (p - math.log(2.5))
    ),
    "GaussianNll": lambda m, v, y: 0.5 * (math.log(math.tau) + v + (y - m) ** 2 * torch.exp(-v)),
    "BinaryCrossEntropy": entropy,
    "Focal": lambda p, y: (0.75 - 0.5 * y) * (y + p.sigmoid() * (1 - 2 * y)) ** 2 * entropy(p, y),
    "SquaredHinge": lambda p, y: F.relu(1 - y * p) ** 2,
    "CrossEntropy": cross_entropy,
    "KlDivergence": lambda p, y: F.kl_div(p.log_softmax(-1), y, reduction="none").sum(-1),
    "Cosine": lambda p, y: 1 - (p * y).sum(-1) * torch.rsqrt((p * p).sum(-1) * (y * y).sum(-1)),
    "Welsch": lambda p, y: 1 - torch.exp(-0.125 * (p - y) ** 2),
    "Gumbel": gumbel,
    "Probit": lambda p, y: -torch.log(0.5 * torch.erfc(-math.sqrt(0.5) * y * p)),
    "PolyOne": lambda p, y: F.softplus(-y * p) + 2 * torch.sigmoid(-y * p),
    "GeneralisedCrossEntropy": lambda p, y: (1 - torch.exp(-0.7 * cross_entropy(p, y))) / 0.7,
    "GeneralisedCharbonnier": lambda p, y: torch.exp(0.45 * torch.log((p - y) ** 2 + 0.01)),
    "LogisticNll": logistic_nll,
    "ComplementaryLogLog": complementary_log_log,
    "Tangent": lambda p, y: (2 * torch.atan(y * p) - 1) ** 2,
    "Brier": brier,
    "InverseGaussian": lambda p, y: (y * torch.exp(-p) - 1) ** 2 / y,
    "VonMises": lambda p, y: 2 - 2 * torch.cos(p - y),
    "SmoothPinball": lambda p, y: 0.9 * (y - p) + F.softplus(p - y, beta=5),
    "Savage": lambda p, y: torch.sigmoid(-2 * y * p) ** 2,
    "Hellinger": lambda p, y: 1 - torch.sqrt(p.softmax(-1) * y).sum(-1),
    "Weibull": lambda p, y: torch.exp(z := 1.5 * (torch.log(y) - p)) - z,
    "CauchyNll": lambda m, s, y: s + torch.log(1 + ((y - m) * torch.exp(-s)) ** 2),
    "TanhMargin": lambda p, y: 2 * torch.sigmoid(-2 * y * p),
    "AsymmetricFocal": lambda p, y: (y + (1 - y) * p.sigmoid() ** 4) * F.softplus(p) - y * p,
    "ConfidencePenalty": confidence_penalty,
    "LogLogistic": log_logistic,
    "TruncatedPoisson": truncated_poisson,
    "Arctangent": lambda p, y: torch.atan(0.25 * (p - y) ** 2),
    "SigmoidPower": lambda p, y: torch.exp(-1.3 * torch.log(1 + torch.exp(y * p))),
    "Spherical": lambda p, y: 1 - torch.exp(-0.5 * cross_entropy(2 * p, y)),
}


def set_up(threads: int) -> None:
    torch.set_num_threads(threads)
    if not cpu_vec_isa.pick_vec_isa():
        raise SystemExit("torch.compile found no vector instructions, so its times would be unfair")


def mean_of(name: str) -> Callable[..., Tensor]:
    loss = LOSSES[name]
    return lambda predictions, data, w: (w * loss(*predictions, *data)).sum() / w.sum()


def inputs(case: Case, batch: Batch) -> tuple[list[Tensor], list[Tensor], Tensor]:
    arguments, count = [torch.tensor(argument) for argument in batch.arguments], case.predictions
    return arguments[:count], arguments[count:], torch.tensor(batch.weights)


def eager(case: Case, batch: Batch) -> list[Callable[[], Any]]:
    mean, (predictions, data, weights) = mean_of(case.name), inputs(case, batch)
    predictions = [prediction.requires_grad_() for prediction in predictions]

    def run() -> Any:
        value = mean(predictions, data, weights)
        return value.detach(), torch.autograd.grad(value, predictions)

    return [run]


@functools.lru_cache(maxsize=1)
def fused(name: str, _float_type: str, _row_len: int) -> Callable[..., Any]:
    """Both passes as one graph, which is faster than compiling them apart."""
    torch.compiler.reset()
    return torch.compile(torch.func.grad_and_value(mean_of(name)), fullgraph=True)


def compiled(case: Case, batch: Batch) -> list[Callable[[], Any]]:
    """One kernel serves every number of samples. The length of a row is a constant in it."""
    function = fused(case.name, case.float_type, case.row_len)
    predictions, data, weights = inputs(case, batch)
    for tensor in (*predictions, *data, weights):
        torch._dynamo.maybe_mark_dynamic(tensor, 0)
    return [lambda: function(predictions, data, weights)[::-1]]
