"""Held-out losses beside those of the boosters' own objectives. `pytest -s` prints the ratios."""

from typing import Any

import numpy as np
import pytest
from boosters import OBJECTIVES, fit
from sklearn import datasets, metrics
from sklearn.model_selection import KFold

import loss_rs

pytestmark = [
    pytest.mark.parametrize("weighted", [False, True], ids=["plain", "weighted"]),
    pytest.mark.parametrize("host", OBJECTIVES),
]


def ratio(host: str, weighted: bool, loss: Any, built_in: Any, data: Any, score: Any) -> float:
    """Our loss over the built-in's, with each sample held out once."""
    x, y = data
    weights = np.random.default_rng(0).uniform(0.2, 3, len(y)) if weighted else np.ones(len(y))
    totals = np.zeros(2)
    for train, test in KFold(3, shuffle=True, random_state=0).split(x):
        given = weights[train] if weighted else None
        for side, objective in enumerate(
            [OBJECTIVES[host](loss, y[train], weights=given), built_in]
        ):
            scores = fit(host, objective, x[train], y[train], given)(x[test]).astype(np.float64)
            totals[side] += score(y[test], scores, weights[test])
    print(f"{host} {loss!r} weighted={weighted}: {totals[0] / totals[1]:.3f}")
    return float(totals[0] / totals[1])


def deviance(power: float) -> Any:
    def score(y: Any, scores: Any, weights: Any) -> Any:
        mean = np.exp(scores) if power else scores
        return metrics.mean_tweedie_deviance(y, mean, sample_weight=weights, power=power)

    return score


def log_loss(y: Any, scores: Any, weights: Any) -> Any:
    logits = np.column_stack([np.zeros(len(y)), scores]) if scores.ndim == 1 else scores
    surprise = np.logaddexp.reduce(logits, axis=1) - logits[np.arange(len(y)), y]
    return np.average(surprise, weights=weights)


SMOOTH = {
    "squared": (loss_rs.SquaredError(), "reg:squarederror", "l2", "diabetes", deviance(0), 1.01),
    "logistic": (
        loss_rs.BinaryCrossEntropy(),
        *("binary:logistic", "binary", "breast_cancer", log_loss, 1.01),
    ),
    "iris": (loss_rs.CrossEntropy(), "multi:softprob", "multiclass", "iris", log_loss, 1.01),
    "wine": (loss_rs.CrossEntropy(), "multi:softprob", "multiclass", "wine", log_loss, 1.01),
    "poisson": (loss_rs.Poisson(), "count:poisson", "poisson", "diabetes", deviance(1), 1.03),
    "tweedie": (loss_rs.Tweedie(1.5), "reg:tweedie", "tweedie", "diabetes", deviance(1.5), 1.03),
}


@pytest.mark.parametrize("case", SMOOTH)
def test_smooth_losses_match_the_built_in(host: str, weighted: bool, case: str) -> None:
    loss, in_xgboost, in_lightgbm, name, score, limit = SMOOTH[case]
    built_in: dict[str, Any] = {"objective": in_xgboost if host == "xgboost" else in_lightgbm}
    if isinstance(loss, loss_rs.CrossEntropy):
        built_in["num_class"] = 3
    data = getattr(datasets, f"load_{name}")(return_X_y=True)
    assert ratio(host, weighted, loss, built_in, data, score) <= limit


def robust(case: str, host: str, scale: float) -> tuple[Any, list[dict[str, Any]]]:
    """The loss, and the built-ins that could be called the nearest."""
    is_xgboost = host == "xgboost"
    if case.startswith("pinball"):
        tau = float(case.split()[1])
        in_xgboost = {"objective": "reg:quantileerror", "quantile_alpha": tau}
        in_lightgbm = {"objective": "quantile", "alpha": tau}
        return loss_rs.Pinball(tau), [in_xgboost if is_xgboost else in_lightgbm]
    loss = loss_rs.Huber(scale) if case == "huber" else loss_rs.Cauchy(scale)
    if is_xgboost:
        # The pseudo-Huber objective can diverge, and would then be no yardstick.
        smooth = {"objective": "reg:pseudohubererror", "huber_slope": scale}
        return loss, [smooth, {"objective": "reg:absoluteerror"}]
    if case == "huber":
        return loss, [{"objective": "huber", "alpha": scale}]
    return loss, [{"objective": "fair", "fair_c": scale}]


@pytest.mark.parametrize("scale", [1, 10_000])
@pytest.mark.parametrize("case", ["huber", "cauchy", "pinball 0.5", "pinball 0.9"])
def test_robust_losses_come_near_at_any_scale(
    host: str, weighted: bool, case: str, scale: float
) -> None:
    x, y = datasets.load_diabetes(return_X_y=True)
    loss, built_ins = robust(case, host, scale)

    def score(y: Any, scores: Any, weights: Any) -> Any:
        return loss.value(scores, y, weights=weights)

    for built_in in built_ins:
        assert ratio(host, weighted, loss, built_in, (x, y / y.std() * scale), score) <= 1.1
