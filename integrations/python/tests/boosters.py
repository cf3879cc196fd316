"""Both boosters behind one function."""

from collections.abc import Callable
from typing import Any

import lightgbm
import xgboost

import loss_rs.lightgbm
import loss_rs.xgboost

Predict = Callable[[Any], Any]

OBJECTIVES: dict[str, Any] = {
    "xgboost": loss_rs.xgboost.Objective,
    "lightgbm": loss_rs.lightgbm.Objective,
}
QUIET: dict[str, Any] = {"num_threads": 1, "verbose": -1}


def fit(host: str, objective: Any, x: Any, label: Any, weights: Any, rounds: int = 100) -> Predict:
    """Trains with the host's defaults, on our objective or on the parameters of a built-in one."""
    is_ours = not isinstance(objective, dict)
    params = objective.params if is_ours else objective
    if host == "xgboost":
        matrix = xgboost.DMatrix(x, label, weight=weights, nthread=1)
        obj = objective if is_ours else None
        model = xgboost.train({**params, "nthread": 1}, matrix, rounds, obj=obj)
        return lambda x: model.predict(xgboost.DMatrix(x, nthread=1), output_margin=True)
    data = lightgbm.Dataset(x, label, weight=weights)
    start = objective.init_model if is_ours else None
    booster = lightgbm.train({**params, **QUIET}, data, rounds, init_model=start)
    return lambda x: booster.predict(x, raw_score=True, num_threads=1)
