"""The adapters against each trap of the hosts' interfaces."""

import pickle
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from boosters import OBJECTIVES, QUIET, fit
from conftest import batch_for
from numpy.testing import assert_allclose
from sklearn.model_selection import cross_val_predict

import loss_rs
import loss_rs.lightgbm
import loss_rs.xgboost
from loss_rs import Shared, SquaredError

both_hosts = pytest.mark.parametrize("host", OBJECTIVES)

RANDOM = np.random.default_rng(0)
X = RANDOM.uniform(-1, 1, (300, 2))
SIGNAL = 2 * X[:, 0]
Y = 100 + SIGNAL + RANDOM.normal(0, 0.3, 300)
WEIGHTS = np.where(Y - SIGNAL > 100, 8.0, 1.0) * (np.arange(300) % 10 != 0)
CLASSES = np.digitize(Y, [99, 100.2])
NO_CURVATURE = {"Contrastive", "Triplet", "Dice", "Tversky", "Giou", "ClippedPpo"}


def test_xgboost_calls_back_as_the_adapter_assumes() -> None:
    seen = []

    def spy(scores: Any, matrix: xgboost.DMatrix) -> Any:
        seen.append((scores.dtype, scores.shape, scores[0, 0], matrix.get_weight().size))
        assert scores.flags.c_contiguous
        return np.ones_like(scores), np.zeros_like(scores)

    model = xgboost.train({"num_target": 3}, xgboost.DMatrix(X, Y), 1, obj=spy)
    assert seen == [(np.float32, (300, 3), 0.5, 0)]
    assert_allclose(model.predict(xgboost.DMatrix(X)), 0.5)


def test_xgboost_itself_makes_no_split_on_tiny_targets() -> None:
    assert np.ptp(fit("xgboost", {}, X, SIGNAL * 1e-5, None, rounds=3)(X)) == 0


def test_lightgbm_calls_back_as_the_adapter_assumes() -> None:
    seen = []

    def spy(scores: Any, data: Any) -> Any:
        seen.append((scores.dtype, scores.shape, data.get_label().dtype, data.get_weight()))
        assert scores.flags.f_contiguous
        return np.zeros_like(scores), np.ones_like(scores)

    data = lightgbm.Dataset(X, Y, init_score=np.full((300, 3), 7.0))
    model = lightgbm.train({"objective": spy, "num_class": 3, **QUIET}, data, 1)
    assert seen == [(np.float64, (300, 3), np.float32, None)]
    assert not np.any(model.predict(X))


@both_hosts
@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
def test_start_and_weights_are_those_of_the_built_in(host: str, weights: Any) -> None:
    objective = OBJECTIVES[host](SquaredError(), Y, weights=weights)
    assert_allclose(objective.start, np.average(Y, weights=weights))
    ours = fit(host, objective, X, Y, weights, rounds=3)
    assert_allclose(ours(X), fit(host, {}, X, Y, weights, rounds=3)(X), rtol=1e-6)


def test_xgboost_estimators_agree_with_the_built_in() -> None:
    cases = [
        (xgboost.XGBRegressor, SquaredError(), Y, "params"),
        (xgboost.XGBClassifier, loss_rs.BinaryCrossEntropy(), CLASSES // 2, "classifier_params"),
        (xgboost.XGBClassifier, loss_rs.CrossEntropy(), CLASSES, "classifier_params"),
    ]
    for estimator, loss, y, params in cases:
        objective = loss_rs.xgboost.Objective(loss, y, weights=WEIGHTS)
        common = {"n_estimators": 3, "n_jobs": 1, "max_depth": 2}
        ours = estimator(
            objective=objective,
            eval_metric=objective.metric,
            **getattr(objective, params),
            **common,
        )
        evals = {"eval_set": [(X, y)], "sample_weight_eval_set": [WEIGHTS], "verbose": False}
        ours = pickle.loads(pickle.dumps(ours.fit(X, y, sample_weight=WEIGHTS, **evals)))
        theirs = estimator(**common).fit(X, y, sample_weight=WEIGHTS)
        method = "predict" if params == "params" else "predict_proba"
        assert_allclose(getattr(ours, method)(X), getattr(theirs, method)(X), rtol=1e-4)
        expected = loss.value(ours.predict(X, output_margin=True), y, weights=WEIGHTS)
        history = ours.evals_result()["validation_0"]
        assert list(history) == [type(loss).__name__]
        assert history[type(loss).__name__][-1] == pytest.approx(expected, abs=1e-5)


def test_lightgbm_estimators_agree_with_the_built_in() -> None:
    frame = pd.DataFrame({"a": X[:, 0], "b": pd.Categorical(np.where(X[:, 1] > 0, "up", "down"))})
    cases: list[Any] = [
        (lightgbm.LGBMRegressor, SquaredError(), Y),
        (lightgbm.LGBMClassifier, loss_rs.BinaryCrossEntropy(), CLASSES // 2),
        (lightgbm.LGBMClassifier, loss_rs.CrossEntropy(), CLASSES),
    ]
    for estimator, loss, y in cases:
        objective = loss_rs.lightgbm.Objective(loss, y, weights=WEIGHTS)
        ours = estimator(n_estimators=3, **objective.params, **QUIET)
        evals = {"eval_X": frame.copy(), "eval_y": y, "eval_sample_weight": [WEIGHTS]}
        ours.fit(
            frame,
            y,
            WEIGHTS,
            init_model=objective.init_model,
            eval_metric=objective.metric,
            **evals,
        )
        scores = pickle.loads(pickle.dumps(ours)).predict(frame, raw_score=True)
        theirs = estimator(n_estimators=3, **QUIET).fit(frame, y, WEIGHTS)
        difference = scores - theirs.predict(frame, raw_score=True)
        # Softmax ignores a shift of all scores.
        assert_allclose(difference, difference.mean() if scores.ndim == 2 else 0, atol=1e-5)
        expected = pytest.approx(loss.value(scores, y, weights=WEIGHTS), rel=1e-4)
        assert ours.evals_result_["valid_0"][type(loss).__name__][-1] == expected


@pytest.mark.parametrize("options", [{}, {"linear_tree": True}, {"boosting": "dart"}], ids=str)
def test_a_lightgbm_model_keeps_its_start_in_every_form(options: dict[str, Any]) -> None:
    objective = loss_rs.lightgbm.Objective(SquaredError(), Y)
    params, start = {**objective.params, **options, **QUIET}, objective.init_model
    model = lightgbm.train(params, lightgbm.Dataset(X, Y), 20, init_model=start)
    scores = lightgbm.Booster(model_str=model.model_to_string()).predict(X)
    assert np.abs(scores - Y).mean() < 0.7
    assert model.dump_model()["tree_info"][0]["tree_structure"]["leaf_value"] == objective.start[0]
    if not options:
        assert_allclose(np.sum(model.predict(X, pred_contrib=True), axis=1), scores)
        assert model.trees_to_dataframe()["tree_index"].nunique() == 21


@pytest.mark.parametrize(
    ("loss", "factor"),
    [
        (loss_rs.Distillation(), 1.5),
        (loss_rs.MultiQuantile(), 1),
        (loss_rs.Tweedie(1), np.exp(0.7)),
        (loss_rs.Linex(), 1),
        (loss_rs.Exponential(), 1),
    ],
    ids=str,
)
def test_the_hosts_factor_goes_by_behaviour(loss: loss_rs.Loss, factor: float) -> None:
    objective = loss_rs.lightgbm.Objective(loss, *batch_for(loss, 60)[1:])
    assert objective.hessian_factor == pytest.approx(factor)


@both_hosts
def test_each_loss_learns_or_says_that_it_cannot(host: str, any_loss: loss_rs.Loss) -> None:
    _, *data = batch_for(any_loss, 120)
    name = type(any_loss).__name__
    if name in NO_CURVATURE:
        with pytest.raises(ValueError, match=r"curvature|no data"):
            OBJECTIVES[host](any_loss, *data, row_len=3)
        return
    if name == "Dpo":
        with pytest.raises(ValueError, match="`start`"):
            OBJECTIVES[host](any_loss, *data)
    objective = OBJECTIVES[host](any_loss, *data, start=0 if name == "Dpo" else None)
    x = np.column_stack(data).astype(float)
    scores = fit(host, objective, x, objective.label, None, rounds=3)(x)
    start = np.broadcast_to(objective.start, (120, objective.outputs))
    assert objective._mean(scores, objective.label, None) < objective._mean(
        start, objective.label, None
    )


@both_hosts
@pytest.mark.parametrize(("scale", "offset"), [(1e-2, 0), (1e6, 0), (1, 1e4)])
def test_a_kinked_loss_learns_in_any_units(host: str, scale: float, offset: float) -> None:
    y = (Y - 100) * scale + offset
    scores = fit(host, OBJECTIVES[host](loss_rs.AbsoluteError(), y), X, y, None)(X)
    assert np.abs((scores - offset) / scale - SIGNAL).mean() < 0.3


@both_hosts
def test_wild_outliers_leave_huber_steady(host: str) -> None:
    y = np.where(np.arange(300) % 20 == 0, 1e7, Y)
    scores = fit(host, OBJECTIVES[host](loss_rs.Huber(), y), X, y, None)(X)
    assert np.median(np.abs(scores - 100 - SIGNAL)) < 0.3


@both_hosts
def test_several_outputs_keep_their_places(host: str) -> None:
    make = OBJECTIVES[host]
    noisy = SIGNAL + np.where(X[:, 1] > 0, 2, 0.2) * np.random.default_rng(1).normal(size=300)
    mean, log_var = fit(host, make(loss_rs.GaussianNll(), noisy), X, noisy, None, 20)(X).T
    assert np.corrcoef(mean, SIGNAL)[0, 1] > 0.7
    assert np.mean(log_var[X[:, 1] > 0]) > np.mean(log_var[X[:, 1] < 0]) + 1

    quantiles = make(loss_rs.MultiQuantile(), Y, Shared([0.1, 0.9]))
    below = Y[:, None] < fit(host, quantiles, X, Y, None, 20)(X)
    assert_allclose(below.mean(0), [0.1, 0.9], atol=0.08)

    targets = np.column_stack([Y, -1000 * X[:, 1]])
    both = make(SquaredError(), targets)
    scores = fit(host, both, X, both.label, None, 3)(X)
    for column, target in enumerate(targets.T):
        assert_allclose(scores[:, column], fit(host, {}, X, target, None, 3)(X), rtol=1e-4)


LOWER = np.exp(Y - 100)
UPPER = np.where(np.arange(300) % 3 == 0, np.inf, LOWER)


def test_extra_columns_give_xgboosts_own_survival_model() -> None:
    objective = loss_rs.xgboost.Objective(loss_rs.AftNormal(), LOWER[:200], UPPER[:200])
    labels = [objective.label, objective.label_of(LOWER[200:], UPPER[200:])]
    parts = [slice(200), slice(200, 300)]
    ours = [xgboost.DMatrix(X[it], label) for it, label in zip(parts, labels, strict=True)]
    theirs = [
        xgboost.DMatrix(X[it], label_lower_bound=LOWER[it], label_upper_bound=UPPER[it])
        for it in parts
    ]
    results: list[Any] = [{}, {}]
    common: Any = {"num_boost_round": 3, "verbose_eval": False}
    own = {"obj": objective, "custom_metric": objective.metric, **common}
    xgboost.train(objective.params, ours[0], evals=[(ours[1], "a")], evals_result=results[0], **own)
    params = {"objective": "survival:aft", "base_score": float(np.exp(objective.start[0]))}
    xgboost.train(params, theirs[0], evals=[(theirs[1], "a")], evals_result=results[1], **common)
    assert_allclose(results[0]["a"]["AftNormal"], results[1]["a"]["aft-nloglik"], rtol=1e-4)


def test_extra_columns_follow_their_samples_into_folds() -> None:
    in_xgboost = loss_rs.xgboost.Objective(loss_rs.AftNormal(), LOWER, UPPER)
    estimator = xgboost.XGBRegressor(objective=in_xgboost, n_estimators=10, **in_xgboost.params)
    scores = cross_val_predict(estimator, X, in_xgboost.label, cv=2)
    assert np.corrcoef(scores, SIGNAL)[0, 1] > 0.8

    objective = loss_rs.lightgbm.Objective(loss_rs.AftNormal(), LOWER, UPPER)
    data = lightgbm.Dataset(X, objective.label, free_raw_data=False)
    common: Any = {"feval": objective.metric, "init_model": objective.init_model, "nfold": 2}
    result: Any = lightgbm.cv({**objective.params, **QUIET}, data, 20, stratified=False, **common)
    at_start = loss_rs.AftNormal().value(Shared(objective.start[0]), LOWER, UPPER)
    assert result["valid AftNormal-mean"][-1] < at_start - 0.3


@both_hosts
def test_misuse_is_refused(host: str) -> None:
    make = OBJECTIVES[host]
    with pytest.raises(ValueError, match=r"objective\.label"):
        fit(host, make(loss_rs.AftNormal(), LOWER, UPPER), X, CLASSES, None)
    with pytest.raises(ValueError, match="give the booster the objective's `params`"):
        make(loss_rs.CrossEntropy(), CLASSES)(CLASSES, np.zeros(300))
    with pytest.raises(ValueError, match="sample 2"):
        make(loss_rs.Poisson(), [1, 2, -3])
    with pytest.raises(ValueError, match="sample 1"):
        make(SquaredError(), [1, 2], weights=[1, -1])
    with pytest.raises(ValueError, match="no sample has any weight"):
        make(SquaredError(), [1, 2], weights=[0, 0])
    with pytest.raises(ValueError, match="more classes than samples"):
        make(loss_rs.CrossEntropy(), [0, 10**9])
    with pytest.raises(TypeError, match="`weights` is given by name"):
        make(SquaredError(), Y, WEIGHTS)
    with pytest.raises(TypeError, match=r"write Objective\(loss, target\)"):
        make(SquaredError())
