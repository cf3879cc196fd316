"""Hand-written Numba loops: derived by hand, under `fastmath`, in the arrays' own float type.

A loop takes the arguments, the weights and the gradients' buffers, and returns the weighted mean.
Numba widens `float32` at any bare literal, so each literal goes through `F`. The cheap losses are
summed in `F` too, since widening would halve their vectors.
"""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from ..cases import Batch, Case
from . import rows, scalars


def calls(case: Case, batch: Batch) -> list[Callable[[], Any]]:
    """A loop has its loss's name, in snake case."""
    name = re.sub(r"(?<=.)(?=[A-Z])", "_", case.name).lower()
    function = getattr(scalars if case.row_len == 1 else rows, name)
    gradients = [np.empty_like(g) for g in batch.gradients]
    arguments = (*batch.arguments, batch.weights, *gradients)
    return [lambda: (function(*arguments), gradients)]
