"""What the adapters for XGBoost and LightGBM share."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arrays import plain, unwrap
from ._labels import Array, Labels
from ._loss import Input, Loss, kernel_of

Doubles = NDArray[np.float64]

# Both hosts multiply Poisson's Hessian by e to the power of this.
POISSON_STEP = 0.7
# How many samples are used to find out what kind of loss it is.
_PROBES = 128
# A mean curvature below this is that of a loss that has fallen until it underflowed.
_FLAT = 1e-100


class Boosting(ABC):
    """A loss as a booster's objective and metric, started from the training data.

    Args:
        loss: The loss. Its predictions, side by side, are the booster's outputs.
        data: The training set's data, as in the signature. A loss of single numbers takes a
            matrix too, and then has an output for each column.
        weights: The training set's weights, for the start. Give them to the booster as well.
        start: The score to start from, in place of the best constant.
        row_len: The length of a predicted row, where the data does not show it.
        hessian_factor: Multiplies the curvature. By default it is the factor of the host's own
            objective for a loss like softmax or Poisson, and otherwise 1.
    """

    loss: Loss
    outputs: int
    """The number of scores for each sample."""
    start: Doubles
    """The scores before the first tree."""
    label: Array
    """The training set's label. It is the data itself, unless the host has no room for that."""
    hessian_factor: float

    _takes_label_matrix: ClassVar[bool]
    _is_poisson: bool

    def __init__(
        self,
        loss: Loss,
        *data: Input,
        weights: ArrayLike | None = None,
        start: ArrayLike | None = None,
        row_len: int | None = None,
        hessian_factor: float | None = None,
    ) -> None:
        kernel = kernel_of(loss)
        self.loss = loss
        self._labels = Labels(kernel, data, self._takes_label_matrix)
        columns = self._labels.columns(data)
        sample_weights = self._weights(weights, len(columns[0]))
        present = np.flatnonzero(sample_weights != 0)
        if not present.size:
            raise ValueError(f"{kernel.name}: no sample has any weight")
        self._lay_out(columns, present, row_len)
        self.label = self._labels.encode(columns)

        # A loss without a curvature is refused before anything else is asked of it.
        self._follows_target = np.zeros(self.outputs, dtype=bool)
        self._newton(np.zeros((0, self.outputs)), [it[:0] for it in columns], sample_weights[:0])
        self.start = self._start(start, columns, sample_weights)
        probes = [column[present[:: math.ceil(present.size / _PROBES)]] for column in columns]
        is_softmax = self._is_like_softmax(probes)
        if not is_softmax:
            self._follows_target = self._find_followers(probes)
        self._is_poisson = self._is_like_poisson(probes)
        curvature = self._newton(self._constant(self.start, columns), columns, sample_weights)[1]
        self._start_scale = self._unit_scale(curvature.sum(0), sample_weights.sum())
        is_flat = curvature.sum() < _FLAT * sample_weights.sum() and not self._follows_target.any()
        if is_flat and start is None:
            raise ValueError(
                f"{kernel.name} has no slope left to learn from at its best constant, "
                f"{self.start.tolist()}: give a `start`"
            )

        if hessian_factor is None and is_softmax:
            hessian_factor = self._softmax_factor(self.outputs)
        elif hessian_factor is None:
            hessian_factor = math.exp(POISSON_STEP) if self._is_poisson else 1.0
        self.hessian_factor = float(hessian_factor)
        if not 0 < self.hessian_factor < math.inf:
            raise ValueError(f"`hessian_factor` must be positive, but is {hessian_factor}")

    def label_of(self, *data: Input) -> Array:
        """The label of another set, such as a validation set. `Shared` data may be left out."""
        return self._labels.encode(self._labels.columns(data))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.loss!r}, start={self.start.tolist()})"

    @abstractmethod
    def _softmax_factor(self, classes: int) -> float:
        """What the host multiplies the Hessian of softmax cross-entropy by."""

    @abstractmethod
    def _scale(self, curvature: Doubles, weights: Doubles) -> Doubles:
        """This round's factor on gradient and curvature, for each output."""

    def _step(self, scores: Any, label: Any, weights: Any) -> tuple[Doubles, Doubles]:
        """The gradient and the curvature, shaped like the scores."""
        matrix, columns, weights = self._read(scores, label, weights)
        gradient, curvature = self._newton(matrix, columns, weights)
        scale = self._scale(curvature, weights)
        gradient *= scale
        curvature *= scale * self.hessian_factor
        return gradient.reshape(np.shape(scores)), curvature.reshape(np.shape(scores))

    def _mean(self, scores: Any, label: Any, weights: Any) -> tuple[float, float]:
        """The mean loss, and the total weight."""
        matrix, columns, weights = self._read(scores, label, weights)
        parts = [self.loss.value(*it, weights=weights) for it, _ in self._parts(matrix, columns)]
        return math.fsum(parts) / len(parts), float(weights.sum())

    def _unit_scale(self, curvature: Doubles, weight: float) -> Doubles:
        """Makes the mean curvature 1 for the outputs that are in the target's units.

        The hosts' `min_child_weight` and `lambda` then mean what they do for squared error,
        whatever those units are. A common factor changes no Newton step.
        """
        usable = self._follows_target & (curvature > 0)
        return np.where(usable, weight / np.where(usable, curvature, 1.0), 1.0)

    def _lay_out(self, columns: list[Array], present: Array, row_len: int | None) -> None:
        kernel = self.loss._kernel
        kinds = [(kind, fixed) for _, kind, fixed in kernel.predictions + kernel.data]
        has_rows = any(kind == "row" for kind, _ in kinds)
        targets = {column.shape[1] for column in columns if column.ndim == 2 and not has_rows}
        if len(targets) > 1:
            raise ValueError(f"{kernel.name}: the data differs in its number of columns")
        self._targets = targets.pop() if targets else None
        if row_len is None and ("row", None) in kinds[: len(kernel.predictions)]:
            row_len = self._find_row_len([column[present] for column in columns])
        if row_len is not None and row_len < 1:
            raise ValueError(f"`row_len` must be positive, but is {row_len}")
        self._widths = [
            (fixed or row_len) if kind == "row" else None for _, kind, fixed in kernel.predictions
        ]
        self.outputs = (self._targets or 1) * sum(width or 1 for width in self._widths)

    def _find_row_len(self, columns: list[Array]) -> int:
        kernel = self.loss._kernel
        data = list(zip(kernel.data, self._labels.with_shared(columns), strict=True))
        for (_, kind, fixed), argument in data:
            if kind == "row" and fixed is None and np.ndim(unwrap(argument)[0]):
                return int(np.shape(unwrap(argument)[0])[-1])
        for (name, kind, _), argument in data:
            if kind == "index":
                largest = np.nan_to_num(np.max(unwrap(argument)[0]))
                if largest >= max(len(columns[0]), _PROBES):
                    raise ValueError(
                        f"{kernel.name}: `{name}` reaches {largest}, which is more classes than "
                        "samples. Number the classes from 0, or give `row_len`"
                    )
                return max(int(largest), 0) + 1
        raise ValueError(f"{kernel.name}: the data does not show the row's length: give `row_len`")

    def _parts(
        self, scores: Doubles, columns: list[Array]
    ) -> Iterator[tuple[tuple[Any, ...], slice]]:
        """The loss's arguments for each target, with the outputs that they take."""
        end = 0
        for target in range(self._targets or 1):
            first, predictions = end, []
            for width in self._widths:
                predictions.append(scores[:, end : end + width] if width else scores[:, end])
                end += width or 1
            own = [it[:, target] if self._targets and it.ndim == 2 else it for it in columns]
            prediction = predictions[0] if len(predictions) == 1 else tuple(predictions)
            yield (prediction, *self._labels.with_shared(own)), slice(first, end)

    def _newton(
        self, scores: Doubles, columns: list[Array], weights: Doubles
    ) -> tuple[Doubles, Doubles]:
        steps = [
            self.loss._kernel.newton(arguments, weights, self._follows_target[outputs].tolist())
            for arguments, outputs in self._parts(scores, columns)
        ]
        if len(steps) == 1:
            return steps[0]
        return np.hstack([step[0] for step in steps]), np.hstack([step[1] for step in steps])

    def _constant(self, scores: ArrayLike, columns: list[Array]) -> Doubles:
        return np.broadcast_to(np.asarray(scores, np.float64), (len(columns[0]), self.outputs))

    def _best_constant(self, columns: list[Array], weights: Doubles | None) -> Doubles:
        parts = self._parts(self._constant(0.0, columns), columns)
        best = [self.loss.best_constant(*arguments, weights=weights) for arguments, _ in parts]
        arrays = [it for part in best for it in (part if isinstance(part, tuple) else [part])]
        return np.hstack(arrays, dtype=np.float64)

    def _start(self, given: ArrayLike | None, columns: list[Array], weights: Doubles) -> Doubles:
        if given is None:
            try:
                return self._best_constant(columns, weights)
            except ValueError as error:
                if not getattr(error, "is_bad_number", True):
                    error.add_note("The objective's `start` sets the first score by hand.")
                raise
        start = plain(given, "`start`").astype(np.float64)
        if start.shape not in ((), (self.outputs,)) or not np.isfinite(start).all():
            raise ValueError(f"`start` must be one finite number, or {self.outputs} of them")
        return np.full(self.outputs, start)

    def _find_followers(self, probes: list[Array]) -> NDArray[np.bool_]:
        """Which outputs are in the target's units: those whose best constant moves with it."""
        target = probes[0].astype(np.float64)
        shift = 1e3 * (1 + np.abs(target[np.isfinite(target)]).max(initial=0))
        try:
            moved = self._best_constant([target + shift, *probes[1:]], None)
        except ValueError:
            return np.zeros(self.outputs, dtype=bool)
        return np.asarray(np.abs(moved - shift) < shift / 4)

    def _is_like_softmax(self, probes: list[Array]) -> bool:
        """Whether the loss sees only the differences within a row."""
        if len(self._widths) > 1 or (self._widths[0] or 1) == 1:
            return False
        gradient = self._probe(self.start, probes)[0]
        size = np.abs(gradient).sum(1)
        return bool(size.any() and (np.abs(gradient.sum(1)) <= 1e-9 * size.max()).all())

    def _is_like_poisson(self, probes: list[Array]) -> bool:
        """Whether every sample's curvature is a multiple of e to the power of its score."""
        if self._widths != [None] or self._follows_target.any():
            return False
        try:
            here, higher = (self._probe(self.start + it, probes)[1] for it in (0, 1))
        except ValueError:
            return False
        return bool(here.all() and np.allclose(higher, math.e * here, rtol=1e-9, atol=0))

    def _probe(self, scores: Doubles, probes: list[Array]) -> tuple[Doubles, Doubles]:
        return self._newton(self._constant(scores, probes), probes, np.ones(len(probes[0])))

    def _read(self, scores: Any, label: Any, weights: Any) -> tuple[Doubles, list[Array], Doubles]:
        scores = np.asarray(scores, dtype=np.float64)
        if scores.size and math.prod(scores.shape[1:]) != self.outputs:
            raise ValueError(
                f"{self.loss._kernel.name} needs {self.outputs} scores for each sample, but they "
                f"have shape {scores.shape}: give the booster the objective's `params`"
            )
        samples = len(scores)
        columns = self._labels.decode(label, samples)
        # XGBoost says "no weights" with an empty array.
        weights = None if weights is None or np.size(weights) == 0 else weights
        return scores.reshape(samples, self.outputs), columns, self._weights(weights, samples)

    def _weights(self, weights: ArrayLike | None, samples: int) -> Doubles:
        if weights is None:
            return np.ones(samples)
        subject = f"{self.loss._kernel.name}: `weights`"
        array = plain(weights, subject).astype(np.float64)
        if array.shape != (samples,):
            raise ValueError(f"{subject} has shape {array.shape}, but there are {samples} samples")
        return array
