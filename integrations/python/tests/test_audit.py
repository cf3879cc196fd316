"""Audits of NumPy functions and PyTorch modules."""

import html
import pickle
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import torch

import loss_rs
from loss_rs import Huber, Register, audit


def huber(pred: Any, target: Any, w: Any, delta: float = 1.0) -> Any:
    r = np.abs(pred - target)
    return np.sum(w * np.where(r <= delta, 0.5 * r * r, delta * (r - 0.5 * delta))) / np.sum(w)


def slope(pred: Any, target: Any, w: Any, delta: float = 1.0) -> Any:
    return w * np.clip(pred - target, -delta, delta) / np.sum(w)


def guarded(function: Any) -> Any:
    def refusing(pred: Any, target: Any, weights: Any, **parameters: float) -> Any:
        if weights.sum() == 0:
            raise ValueError("no weight")
        return function(pred, target, weights, **parameters)

    return refusing


REFUSALS: dict[str, Any] = {"refuses_zero_weight": True, "refuses_empty_batch": True}


def causes(register: Register) -> set[str]:
    return {finding.cause for finding in register.findings}


@pytest.fixture(scope="module")
def naive() -> Register:
    return audit(Huber(), value=huber, gradient=slope)


def test_the_naive_mean_fails_only_without_weight(naive: Register) -> None:
    assert naive.streams == {"analytical": "pass", "gradient": "pass", "edge": "fail"}
    assert not naive.passed()
    assert not naive
    assert {len(finding.inputs["weights"]) > 0 for finding in naive.findings} == {True, False}
    for finding in naive.findings:
        assert finding.inputs["weights"].sum() == 0
        assert np.isnan(finding.observed).all()


def test_a_gradient_divided_by_n_is_named() -> None:
    register = audit(Huber(), huber, lambda p, y, w: w * np.clip(p - y, -1, 1) / len(p))
    (finding,) = (finding for finding in register.findings if finding.stream == "gradient")
    assert finding.cause == "divided_by_n"
    assert finding.factor == pytest.approx(finding.inputs["weights"].mean())


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_right_code_passes_at_several_parameters_and_added_inputs(dtype: Any) -> None:
    inputs = [([1, 5], [0, 0]), ([1, 5], [0, 0], [2, 3])]
    options = {"dtype": dtype, "takes_parameters": True, "inputs": inputs, **REFUSALS}
    register = audit(Huber(), guarded(huber), guarded(slope), **options)
    assert register.passed(), register
    assert "added input 2" in register.to_json()


def test_code_that_ignores_its_parameter_is_caught() -> None:
    value, gradient = (lambda p, y, w, delta, f=f: f(p, y, w) for f in (huber, slope))
    register = audit(Huber(), value, gradient, takes_parameters=True)
    assert register.streams["analytical"] == "fail"


def test_a_module_is_audited_through_autograd() -> None:
    right = audit(Huber(2), torch.nn.HuberLoss(delta=2, reduction="sum"), reduction="sum")
    assert right.passed(), right
    assert "HuberLoss, without weights" in str(right)
    wrong = audit(Huber(2), module=torch.nn.SmoothL1Loss(beta=2, reduction="sum"), reduction="sum")
    assert "constant_factor" in causes(wrong)


def test_rows_get_integer_labels_and_several_predictions_a_tuple() -> None:
    def entropy(logits: Any, label: Any, weight: Any) -> Any:
        return (weight * torch.nn.functional.cross_entropy(logits, label, reduction="none")).sum()

    def nll(pred: Any, y: Any, w: Any) -> Any:
        mean, log_var = pred
        return 0.5 * np.sum(w * (np.log(2 * np.pi) + log_var + (y - mean) ** 2 / np.exp(log_var)))

    def nll_slopes(pred: Any, y: Any, w: Any) -> Any:
        r, variance = pred[0] - y, np.exp(pred[1])
        return w * r / variance, 0.5 * w * (1 - r * r / variance)

    for register in (
        audit(loss_rs.CrossEntropy(), module=entropy, reduction="sum"),
        audit(loss_rs.GaussianNll(), nll, nll_slopes, reduction="sum"),
    ):
        assert register.streams["analytical"] == register.streams["gradient"] == "pass", register


def test_exceptions_and_wrong_shapes_are_findings_but_an_interrupt_is_not() -> None:
    register = audit(Huber(), lambda p, y, w: 1 / 0, lambda p, y, w: slope(p, y, w)[:, None])
    assert "ZeroDivisionError" in str(register)
    assert "the derivative has the shape" in str(register)

    def interrupted(pred: Any, target: Any, weights: Any) -> Any:
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        audit(Huber(), interrupted, slope)


def test_a_wrong_set_up_is_refused() -> None:
    with pytest.raises(TypeError, match=r"write Huber\(\)"):
        audit(Huber, huber)  # type: ignore[arg-type]
    with pytest.raises(TypeError, match="nothing to audit"):
        audit(Huber())
    with pytest.raises(TypeError, match="`value` takes weights, but `gradient` does not"):
        audit(Huber(), huber, lambda p, y: p - y)
    assert audit(Huber(), guarded(huber), **REFUSALS).verdict == "inconclusive"


def test_the_register_is_completed_saved_and_shown(naive: Register, tmp_path: Path) -> None:
    register = pickle.loads(pickle.dumps(naive))
    assert register == naive
    assert not register.is_complete()
    with pytest.raises(ValueError, match="no finding has the id"):
        register.dispose("E-0", code_change="Return 0.")
    for finding in register.findings:
        register.dispose(finding.id, clarification='"><script>never empty')
    assert register.is_complete()
    register.save(tmp_path / "huber.json")
    assert Register.from_json((tmp_path / "huber.json").read_text(encoding="utf-8")) == register

    frame = register._repr_html_()
    page = html.unescape(frame.split('srcdoc="')[1].split('"')[0])
    assert page == register.to_html()
    assert "never empty" in page
    assert "<script>" not in page


def test_generated_code_verifies() -> None:
    assert loss_rs.verify(Huber(2)).passed()
