"""Any declared loss as an objective and a metric for XGBoost."""

from __future__ import annotations

from typing import Any

import numpy as np
import xgboost
from xgboost import collective

from ._boosting import POISSON_STEP, Boosting, Doubles

__all__ = ["Metric", "Objective"]


class Objective(Boosting):
    """A loss for `xgboost.train`, the scikit-learn estimators, and both under Dask.

    ::

        objective = Objective(loss, y, weights=w)
        xgboost.train(objective.params, dtrain, obj=objective, custom_metric=objective.metric)
        XGBRegressor(objective=objective, eval_metric=objective.metric, **objective.params)
    """

    __doc__ = f"{__doc__}\n{Boosting.__doc__}"
    _takes_label_matrix = True

    @property
    def params(self) -> dict[str, Any]:
        """The start and the number of outputs, for `train` and `XGBRegressor`."""
        return {**self._common_params(self.start), "num_target": self.outputs}

    @property
    def classifier_params(self) -> dict[str, Any]:
        """`params` for `XGBClassifier`, which counts the classes and reads scores as logits."""
        if self._widths[0]:
            return self._common_params(self.start)
        # It takes the start as a probability, which float32 must not round to 0 or 1.
        return self._common_params(1 / (1 + np.exp(-np.clip(self.start, -13, 13))))

    @property
    def metric(self) -> Metric:
        """The weighted mean loss."""
        return Metric(self)

    def __call__(self, first: Any, second: Any, sample_weight: Any = None) -> tuple[Any, Any]:
        """The gradient and curvature of (scores, DMatrix) or of (label, scores, sample_weight)."""
        return self._step(*_unpack(first, second, sample_weight))

    def _common_params(self, start: Doubles) -> dict[str, Any]:
        params = {
            "base_score": float(start[0]) if len(start) == 1 else start.tolist(),
            "disable_default_eval_metric": True,
        }
        return {**params, "max_delta_step": POISSON_STEP} if self._is_poisson else params

    def _softmax_factor(self, classes: int) -> float:
        return 2.0

    def _scale(self, curvature: Doubles, weights: Doubles) -> Doubles:
        # Each round anew: as residuals shrink, a curvature may grow and outweigh `lambda`.
        if not self._follows_target.any():
            return self._start_scale
        totals = _over_all_workers(np.append(curvature.sum(0), weights.sum()))
        return self._unit_scale(totals[:-1], totals[-1])


class Metric:
    """An objective's weighted mean loss, over the samples of all workers."""

    objective: Objective
    __name__: str

    def __init__(self, objective: Objective) -> None:
        self.objective = objective
        self.__name__ = type(objective.loss).__name__

    def __call__(self, first: Any, second: Any, sample_weight: Any = None) -> Any:
        """(name, value) of (scores, DMatrix), or the value of (label, scores, sample_weight)."""
        mean, weight = self.objective._mean(*_unpack(first, second, sample_weight))
        if collective.get_world_size() > 1:
            # XGBoost would average the workers' values, whatever weight each of them holds.
            total, weight = _over_all_workers(np.array([mean * weight, weight]))
            mean = float(total / weight) if weight else 0.0
        return (self.__name__, mean) if isinstance(second, xgboost.DMatrix) else mean


def _unpack(first: Any, second: Any, weights: Any) -> tuple[Any, Any, Any]:
    if isinstance(second, xgboost.DMatrix):
        return first, second.get_label(), second.get_weight()
    return second, first, weights


def _over_all_workers(totals: Doubles) -> Doubles:
    if collective.get_world_size() == 1:
        return totals
    return collective.allreduce(totals, collective.Op.SUM)
