"""scikit-learn's Cython losses, for those that it has."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn._loss import loss as losses

from .cases import Batch, Case

LOSSES: dict[str, Callable[[int], Any]] = {
    "Huber": lambda _: losses.HuberLoss(delta=1.0),
    "Pinball": lambda _: losses.PinballLoss(quantile=0.5),
    "Poisson": lambda _: losses.HalfPoissonLoss(),
    "Tweedie": lambda _: losses.HalfTweedieLoss(power=1.5),
    "BinaryCrossEntropy": lambda _: losses.HalfBinomialLoss(),
    "CrossEntropy": lambda row_len: losses.HalfMultinomialLoss(n_classes=row_len),
}


def calls(case: Case, batch: Batch) -> list[Callable[[], Any]]:
    """The fused call, into buffers that are made once."""
    if case.name not in LOSSES:
        return []
    loss, weights = LOSSES[case.name](case.row_len), batch.weights
    pred, target = batch.arguments[0], batch.arguments[1].astype(weights.dtype)
    shares, values, gradient = np.empty_like(weights), np.empty_like(weights), np.empty_like(pred)

    def run() -> Any:
        np.multiply(weights, 1 / weights.sum(), out=shares)
        loss.loss_gradient(target, pred, shares, values, gradient, case.threads)
        return values.sum(), [gradient]

    return [run]
