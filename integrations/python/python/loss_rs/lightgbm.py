"""Any declared loss as an objective and a metric for LightGBM."""

from __future__ import annotations

from typing import Any

import lightgbm

from ._boosting import Boosting, Doubles

__all__ = ["Metric", "Objective"]

_MODEL = """\
tree
version=v4
num_class={outputs}
num_tree_per_iteration={outputs}
label_index=0
max_feature_idx=0
feature_names=Column_0
feature_infos=none

{trees}end of trees

pandas_categorical:null
"""

_LEAF = """\
Tree={output}
num_leaves=1
num_cat=0
leaf_value={value!r}
shrinkage=1


"""


class Objective(Boosting):
    """A loss for `lightgbm.train`, `lightgbm.cv` and the scikit-learn estimators.

    ::

        objective = Objective(loss, y, weights=w)
        lightgbm.train(objective.params, data, init_model=objective.init_model)
        LGBMRegressor(**objective.params).fit(x, y, init_model=objective.init_model)
    """

    __doc__ = f"{__doc__}\n{Boosting.__doc__}"
    _takes_label_matrix = False

    @property
    def params(self) -> dict[str, Any]:
        """This objective and its number of outputs, with the default metric turned off."""
        return {"objective": self, "num_class": self.outputs, "metric": "None"}

    @property
    def init_model(self) -> lightgbm.Booster:
        """A model that predicts `start`. Training goes on from it, so the result includes it.

        An `init_score` would be left out of every prediction.
        """
        leaves = [_LEAF.format(output=i, value=it) for i, it in enumerate(self.start.tolist())]
        text = _MODEL.format(outputs=self.outputs, trees="".join(leaves))
        model = lightgbm.Booster(model_str=text)
        # It reads no feature, so it serves data with any number of them.
        model.params["predict_disable_shape_check"] = True
        return model

    @property
    def metric(self) -> Metric:
        """The weighted mean loss."""
        return Metric(self)

    # The scikit-learn interface hands the weights only to a function of three arguments.
    def __call__(self, first: Any, second: Any, weight: Any = None) -> tuple[Any, Any]:
        """The gradient and curvature of (scores, Dataset) or of (label, scores, weight)."""
        return self._step(*_unpack(first, second, weight))

    def _softmax_factor(self, classes: int) -> float:
        return classes / (classes - 1)

    def _scale(self, curvature: Doubles, weights: Doubles) -> Doubles:
        # Workers must agree on it, and LightGBM gives Python no way to ask the others.
        return self._start_scale


class Metric:
    """An objective's weighted mean loss."""

    objective: Objective

    def __init__(self, objective: Objective) -> None:
        self.objective = objective

    def __call__(self, first: Any, second: Any, weight: Any = None) -> tuple[str, float, bool]:
        """(name, value, False) of (scores, Dataset) or of (label, scores, weight)."""
        mean, _ = self.objective._mean(*_unpack(first, second, weight))
        return type(self.objective.loss).__name__, mean, False


def _unpack(first: Any, second: Any, weights: Any) -> tuple[Any, Any, Any]:
    if isinstance(second, lightgbm.Dataset):
        return first, second.get_label(), second.get_weight()
    return second, first, weights
