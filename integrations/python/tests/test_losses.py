"""The classes and their methods."""

import ast
import copy
import inspect
import math
import multiprocessing
import pickle
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from conftest import CATALOGUE, batch_for
from numpy.testing import assert_allclose, assert_array_equal

import loss_rs
from loss_rs import CrossEntropy, GaussianNll, Huber, Shared, SumOver, stubs

PRED, TARGET, WEIGHTS = [0.5, 2.0, -3.0], [0.0, 0.0, 0.0], [1.0, 2.0, 0.5]
SOURCE = Path(__file__).parents[1]


def test_methods_give_the_figures_worked_by_hand() -> None:
    huber = Huber(delta=1.0)
    assert huber.value(PRED, TARGET, weights=WEIGHTS) == pytest.approx(4.375 / 3.5)
    assert_allclose(huber.gradient(PRED, TARGET, weights=WEIGHTS), np.array([0.5, 2, -0.5]) / 3.5)
    assert_allclose(huber.hessian(PRED, TARGET, weights=WEIGHTS), [1 / 3.5, 0, 0])
    assert_array_equal(huber.per_sample(PRED, TARGET, weights=[3, 0, 1]), [0.125, 0, 2.5])
    value, gradient = huber.value_and_gradient(PRED, TARGET, weights=WEIGHTS, reduction="sum")
    assert (value, gradient.tolist()) == (4.375, [0.5, 2, -0.5])
    assert huber.value(PRED, TARGET, weights=WEIGHTS, reduction=SumOver(7)) == 0.625
    assert huber.value(target=TARGET, pred=PRED) == 1.375
    assert huber.value([], []) == huber.value(PRED, TARGET, weights=[0, 0, 0]) == 0
    assert loss_rs.AbsoluteError().best_constant(PRED, [1, 9, 2]) == pytest.approx(2)


def test_rows_several_predictions_and_shared_ones() -> None:
    gradient = CrossEntropy().gradient(np.zeros((2, 1, 2)), [[1], [0]])
    assert_array_equal(gradient, [[[0.25, -0.25]], [[-0.25, 0.25]]])
    by_mean, by_log_var = GaussianNll().gradient((np.float32([0, 0]), Shared(0.0)), [1, 3])
    assert by_mean.dtype == np.float32
    assert (by_mean.tolist(), by_log_var.tolist()) == ([-0.5, -1.5], -2.0)


def test_every_loss_has_the_gradient_of_its_value(any_loss: loss_rs.Loss) -> None:
    pred, *data = batch_for(any_loss)
    along = np.random.default_rng(1).normal(size=np.shape(pred))

    def at(step: float) -> float:
        moved = np.add(pred, step * along)
        return any_loss.value(tuple(moved) if isinstance(pred, tuple) else moved, *data)

    slope = np.sum(np.multiply(any_loss.gradient(pred, *data), along))
    assert slope == pytest.approx((at(1e-6) - at(-1e-6)) / 2e-6, rel=1e-6, abs=1e-8)


def test_every_loss_pickles_and_shows_its_declaration(any_loss: loss_rs.Loss) -> None:
    assert pickle.loads(pickle.dumps(any_loss)) == any_loss == copy.deepcopy(any_loss)
    assert eval(repr(any_loss), vars(loss_rs)) == any_loss
    assert f"{type(any_loss).__name__}(" in (any_loss.__doc__ or "")


def test_parameters_are_named_checked_and_fixed() -> None:
    focal = loss_rs.Focal(0.5, gamma=3)
    assert (focal.alpha, focal.gamma) == (0.5, 3.0)
    assert pickle.loads(pickle.dumps(focal)).parameters == {"alpha": 0.5, "gamma": 3.0}
    assert len({focal, focal.replace(gamma=3), focal.replace(gamma=1)}) == 2
    assert str(inspect.signature(loss_rs.Focal)) == "(alpha=0.25, gamma=2.0)"
    with pytest.raises(ValueError, match="delta > 0"):
        Huber(-1)
    with pytest.raises(TypeError, match="`delta` must be a number"):
        Huber("1")  # type: ignore[arg-type]
    with pytest.raises(TypeError, match=r"Huber takes \(delta=1.0\).*'beta'"):
        Huber(beta=1)  # type: ignore[call-arg]
    with pytest.raises(AttributeError):
        focal.gamma = 1  # type: ignore[misc]


def test_errors_carry_the_rust_message_and_the_sample() -> None:
    with pytest.raises(ValueError, match=r"Huber.*sample 1.*NaN") as caught:
        Huber().value([0, math.nan], [0, 0])
    assert vars(pickle.loads(pickle.dumps(caught.value)))["sample"] == 1
    with pytest.raises(ValueError, match="shapes differ"):
        Huber().value(np.zeros(3), np.zeros((3, 1)))
    with pytest.raises(ValueError, match="reduction must be"):
        Huber().value(PRED, TARGET, reduction="none")  # type: ignore[arg-type]
    with pytest.raises(TypeError, match="`weights` is given by name"):
        Huber().value(PRED, TARGET, WEIGHTS)  # type: ignore[call-arg]
    with pytest.raises(TypeError, match=r"\(mean, log_var\), target.*no tuple of 2"):
        GaussianNll().value(np.zeros((2, 2)), [0, 0])  # type: ignore[arg-type]


def test_the_gil_is_released() -> None:
    pred, has_run, is_computing = np.zeros(1 << 20), threading.Event(), threading.Event()
    other = threading.Thread(target=lambda: is_computing.wait() and has_run.set())
    interval = sys.getswitchinterval()
    # The other thread now runs only if this one lets go of the GIL.
    sys.setswitchinterval(1000)
    try:
        other.start()
        is_computing.set()
        assert any(Huber().value(pred, pred) == 0 and has_run.is_set() for _ in range(200))
    finally:
        sys.setswitchinterval(interval)
        other.join()


def _large_value(loss: Huber) -> float:
    pred = np.broadcast_to(np.float32(3), 1 << 21)
    return loss.value(pred, Shared(0))


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize(
    "method", sorted({*multiprocessing.get_all_start_methods()} - {"forkserver"})
)
def test_a_worker_computes_after_the_threads_have_started(method: str) -> None:
    assert _large_value(Huber(2)) == 4
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert pool.apply_async(_large_value, [Huber(2)]).get(timeout=120) == 4


def test_the_committed_stubs_are_current() -> None:
    files = stubs.files()
    assert set(files) == {"__init__.pyi", "_native.pyi", "py.typed"}
    committed = (SOURCE / "python/loss_rs/__init__.pyi").read_text(encoding="utf-8")
    assert files["__init__.pyi"] == committed, "run: python -m loss_rs.stubs python/loss_rs"
    classes = {it.name: it for it in ast.parse(committed).body if isinstance(it, ast.ClassDef)}
    for loss in CATALOGUE:
        assert ast.get_docstring(classes[loss.__name__]) == inspect.getdoc(loss)


def test_the_library_carries_every_module() -> None:
    carried = {*sys.modules["loss_rs._native"].SOURCES, "__init__.py", "_package.py"}
    assert {path.name for path in (SOURCE / "python/loss_rs").glob("*.py")} <= carried
