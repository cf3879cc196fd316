"""Several processes on this machine's loopback."""

import multiprocessing
import os
import sys
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import torch
import torch.distributed as dist
from torch.testing import assert_close

import loss_rs
from loss_rs.torch import Criterion

PATIENCE = 240
X = torch.linspace(-2, 3, 14, dtype=torch.float64).reshape(7, 2)
TARGET = torch.linspace(1, -1, 7, dtype=torch.float64).reshape(7, 1)
WEIGHTS = {
    "unequal": torch.tensor([[0.5], [0.25], [3], [1], [4], [2], [5]]),
    "one process without": torch.tensor([[0.0], [0], [3], [1], [4], [2], [5]]),
    "none": None,
}


def layer() -> torch.nn.Linear:
    torch.manual_seed(0)
    return torch.nn.Linear(2, 1, bias=False, dtype=torch.float64)


def gloo_worker(rank: int, folder: Path) -> None:
    os.environ["GLOO_SOCKET_IFNAME"] = "lo0" if sys.platform == "darwin" else "lo"
    store, timeout = (folder / "store").as_uri(), timedelta(seconds=PATIENCE)
    dist.init_process_group("gloo", store, timeout, world_size=2, rank=rank)
    own, results = [slice(2), slice(2, 7)][rank], {}
    model = torch.nn.parallel.DistributedDataParallel(layer())
    for name, weights in WEIGHTS.items():
        for reduction in ("mean", "sum"):
            model.zero_grad()
            criterion = Criterion(loss_rs.Huber(), reduction, distributed=True)
            given = None if weights is None else weights[own]
            value = criterion(model(X[own]), TARGET[own], weights=given)
            value.backward()
            results[name, reduction] = (value.detach(), model.module.weight.grad)
    with pytest.warns(UserWarning, match="distributed=True"):
        Criterion(loss_rs.Huber())(layer()(X), TARGET)
    torch.save(results, folder / f"{rank}.pt")
    dist.destroy_process_group()


def run_all(*jobs: tuple[Any, ...]) -> None:
    context = multiprocessing.get_context("spawn")
    processes = [context.Process(target=job[0], args=job[1:]) for job in jobs]
    for process in processes:
        process.start()
    for process in processes:
        process.join(PATIENCE)
        process.kill()
    assert [process.exitcode for process in processes] == [0] * len(jobs)


def test_two_gloo_processes_get_the_gradient_of_one(tmp_path: Path) -> None:
    run_all((gloo_worker, 0, tmp_path), (gloo_worker, 1, tmp_path))
    for rank in range(2):
        for (name, reduction), (value, gradient) in torch.load(tmp_path / f"{rank}.pt").items():
            model, weights = layer(), WEIGHTS[name]
            weights = torch.ones(7, 1) if weights is None else weights
            each = torch.nn.functional.huber_loss(model(X), TARGET, reduction="none")
            expected = (weights * each).sum() / (weights.sum() if reduction == "mean" else 1)
            assert_close(value, expected)
            assert_close(gradient, torch.autograd.grad(expected, model.weight)[0])


def dask_driver() -> None:
    import dask.array
    import distributed
    import xgboost.dask

    from loss_rs.xgboost import Objective

    x = np.random.default_rng(0).integers(0, 8, (400, 2)).astype(float)
    y = 50 + x[:, 0] * np.repeat([1, 3], 200) + x[:, 1] ** 2 / 7
    weights = np.repeat([1.0, 9.0], 200)
    objective = Objective(loss_rs.AsymmetricMse(), y, weights=weights)
    own: Any = {"obj": objective, "custom_metric": objective.metric, "verbose_eval": False}

    local: Any = {"host": "127.0.0.1", "dashboard_address": None}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster,
        distributed.Client(cluster) as client,
    ):

        def spread(array: Any) -> Any:
            halves = zip(np.split(array, 2), cluster.scheduler.workers, strict=True)
            futures = [
                client.scatter(half, workers=[worker], hash=False) for half, worker in halves
            ]
            shape = (200, *array.shape[1:])
            return dask.array.concatenate(
                [dask.array.from_delayed(it, shape, array.dtype) for it in futures]
            )

        matrix = xgboost.dask.DaskDMatrix(client, spread(x), spread(y), weight=spread(weights))
        assert len(matrix.worker_map) == 2
        tracker = xgboost.collective.Config(tracker_host_ip="127.0.0.1", timeout=PATIENCE)
        result = xgboost.dask.train(
            client, objective.params, matrix, 5, evals=[(matrix, "all")], coll_cfg=tracker, **own
        )

    whole = xgboost.DMatrix(x, y, weight=weights)
    scores = result["booster"].predict(whole)
    alone = xgboost.train(objective.params, whole, 5, **own).predict(whole)
    np.testing.assert_allclose(scores, alone, rtol=1e-5)
    expected = loss_rs.AsymmetricMse().value(scores, y, weights=weights)
    assert result["history"]["all"]["AsymmetricMse"][-1] == pytest.approx(expected, rel=1e-5)


def test_a_dask_cluster_trains_the_model_of_one_process() -> None:
    run_all((dask_driver,))
