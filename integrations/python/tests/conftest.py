"""Batches that suit any loss of the catalogue."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pytest

import loss_rs

Batch = tuple[Any, ...]

CATALOGUE = [
    loss
    for loss in vars(loss_rs).values()
    if isinstance(loss, type) and issubclass(loss, loss_rs.Loss) and loss is not loss_rs.Loss
]


def batch_for(loss: loss_rs.Loss, samples: int = 6) -> Batch:
    """Random arguments inside the domain, with several predictions as one tuple."""
    random = np.random.default_rng(0)
    kernel = loss._kernel

    def column(name: str, kind: str, fixed: int | None) -> Any:
        if kind == "index":
            return np.arange(samples) % 3
        if kind == "bool":
            return np.arange(samples) % 2 == 0
        if name == "label":
            return np.arange(samples) % 2 * 2.0 - 1
        numbers = random.uniform(0.1, 0.9, (samples, fixed or 3) if kind == "row" else samples)
        # Upper bounds and the far corners of boxes lie beyond their partners.
        return numbers + (name == "upper") + (np.array([0, 0, 1, 1]) if fixed else 0)

    predictions = tuple(column(*argument) for argument in kernel.predictions)
    data = (column(*argument) for argument in kernel.data)
    return (predictions[0] if len(predictions) == 1 else predictions, *data)


@pytest.fixture(params=CATALOGUE, ids=lambda loss: loss.__name__)
def any_loss(request: pytest.FixtureRequest) -> loss_rs.Loss:
    make: Callable[[], loss_rs.Loss] = request.param
    return make()
