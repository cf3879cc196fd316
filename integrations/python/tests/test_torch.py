"""The PyTorch criterion, by the kernel and by tensor operations."""

import io
import math
from typing import Any

import pytest
import torch
from conftest import batch_for
from torch.autograd import forward_ad, grad, gradcheck, gradgradcheck
from torch.nn import functional
from torch.testing import assert_close

import loss_rs
from loss_rs import AsymmetricMse, CrossEntropy, GaussianNll, Huber, LogCosh, Shared, SumOver
from loss_rs.torch import Criterion

both_paths = pytest.mark.parametrize("fused", [True, False], ids=["kernel", "operations"])


def leaf(numbers: Any, dtype: torch.dtype = torch.float64) -> torch.Tensor:
    return torch.tensor(numbers, dtype=dtype, requires_grad=True)


@both_paths
def test_asymmetric_mse_has_its_values_and_trains_a_layer(fused: bool) -> None:
    criterion = Criterion(AsymmetricMse(3), fused=fused)
    values = [f"{criterion(torch.tensor([error]), torch.zeros(1)):.6f}" for error in (-1.0, 1.0)]
    assert values == ["3.000000", "1.000000"]
    assert gradcheck(criterion, (leaf([0.25, 1.75]), torch.ones(2, dtype=torch.float64)))

    layer, x = torch.nn.Linear(1, 1, bias=False), torch.tensor([[1.0], [2.0]])
    torch.nn.init.constant_(layer.weight, 0.5)
    value = criterion(layer(x), x)
    assert (value.item(), grad(value, layer.weight)[0].item()) == (1.875, -7.5)


@both_paths
@pytest.mark.parametrize("reduction", ["mean", "sum", "none", SumOver(7)], ids=str)
def test_cross_entropy_agrees_with_pytorchs_own(fused: bool, reduction: Any) -> None:
    torch.manual_seed(0)
    logits = torch.randn(5, 3, 2, requires_grad=True)
    label, weights = torch.tensor([[0, 4, -100], [1, 2, 3]]), torch.tensor([[1, 2, 0], [3, 1, 2]])
    ours = Criterion(CrossEntropy(), reduction, fused=fused)
    value = ours(logits.permute(2, 1, 0), label, weights=weights)
    each = weights * functional.cross_entropy(logits.permute(2, 0, 1), label, reduction="none")
    divisor = {"mean": 9, "sum": 1}.get(reduction, 7)
    expected = each if reduction == "none" else each.sum() / divisor
    upstream = torch.randn_like(expected)
    assert_close(value, expected)
    assert_close(grad(value, logits, upstream), grad(expected, logits, upstream))


def tensors_for(loss: loss_rs.Loss, device: str) -> tuple[list[torch.Tensor], list[Any]]:
    pred, *data = batch_for(loss)
    arrays = pred if isinstance(pred, tuple) else [pred]
    leaves = [torch.tensor(array, device=device, requires_grad=True) for array in arrays]
    first = tuple(leaves) if isinstance(pred, tuple) else leaves[0]
    return leaves, [first, *(torch.tensor(array, device=device) for array in data)]


def test_operations_agree_with_the_kernel(any_loss: loss_rs.Loss) -> None:
    leaves, arguments = tensors_for(any_loss, "cpu")
    weights = torch.tensor([1, 0, 2, 0.5, 3, 1])
    values = [Criterion(any_loss, fused=it)(*arguments, weights=weights) for it in (True, False)]
    assert_close(*values, rtol=1e-11, atol=1e-13)
    assert_close(*(grad(value, leaves) for value in values), rtol=1e-10, atol=1e-13)


def test_another_device_is_never_read(any_loss: loss_rs.Loss) -> None:
    # A tensor on `meta` has no numbers: reading it, or mixing it with the CPU's, raises.
    leaves, arguments = tensors_for(any_loss, "meta")
    value = Criterion(any_loss)(*arguments, weights=torch.ones(6, device="meta"))
    slopes = grad(value, leaves)
    assert [(it.shape, it.device) for it in slopes] == [(it.shape, it.device) for it in leaves]


@both_paths
@pytest.mark.parametrize("reduction", ["mean", "none"])
def test_second_derivatives_are_right(fused: bool, reduction: Any) -> None:
    criterion = Criterion(LogCosh(), reduction, fused=fused)
    target, weights = torch.tensor([1.0, -1.0, 0.5]), torch.tensor([2.0, 0.0, 1.0])
    assert gradgradcheck(lambda p: criterion(p, target, weights=weights), leaf([0.3, 2, -1]))
    assert gradgradcheck(lambda p: criterion(Shared(p), target, weights=weights), leaf(0.3))
    assert gradcheck(lambda p: criterion(Shared(p), target, weights=weights), leaf([0.3]))


def test_derivatives_that_are_not_derived_are_refused() -> None:
    logits, pred = leaf([[0.0, 1.0]]), leaf([0.3])
    (slope,) = grad(Criterion(CrossEntropy())(logits, torch.tensor([0])), logits, create_graph=True)
    with pytest.raises(RuntimeError, match="CrossEntropy cannot be differentiated twice"):
        grad(slope[0, 0], logits)

    (first,) = grad(Criterion(LogCosh())(pred, torch.zeros(1)), pred, create_graph=True)
    (second,) = grad(first, pred, create_graph=True)
    assert second.item() == pytest.approx(1 - math.tanh(0.3) ** 2)
    with pytest.raises(RuntimeError, match="three times"):
        grad(second, pred)
    with pytest.raises(RuntimeError, match="functorch"):
        torch.func.grad(Criterion(Huber()))(pred, torch.zeros(1))
    with forward_ad.dual_level(), pytest.raises(NotImplementedError, match="forward mode"):
        Criterion(Huber())(forward_ad.make_dual(torch.ones(1), torch.ones(1)), torch.zeros(1))
    with pytest.raises(ValueError, match="`target` requires a gradient"):
        Criterion(Huber())(pred, leaf([0.0]))


@both_paths
@pytest.mark.parametrize("reduction", ["mean", "none"])
def test_several_predictions_may_be_shared_or_fixed(fused: bool, reduction: Any) -> None:
    criterion, target = Criterion(GaussianNll(), reduction, fused=fused), torch.tensor([1.0, 3.0])
    assert gradcheck(lambda m, v: criterion((m, Shared(v)), target), (leaf([0, 1]), leaf(0.5)))
    assert gradcheck(lambda m: criterion((m, Shared(0.5)), target), leaf([0, 1]))


@both_paths
def test_bad_numbers_give_nan_and_check_names_them(fused: bool) -> None:
    criterion, pred = Criterion(Huber(), fused=fused), leaf([1.0, math.inf, 2.0])
    target = torch.zeros(3)
    for weights in (None, torch.tensor([-1, 0, 1])):
        value = criterion(pred, target, weights=weights)
        assert value.isnan()
        assert grad(value, pred)[0].isnan().all()
    assert criterion(pred, target, reduction="none").isnan().tolist() == [False, True, False]
    assert criterion(pred, target, weights=torch.tensor([1, 0, 1])) == 1
    with pytest.raises(ValueError, match="sample 1"):
        criterion.check(pred, target)
    with pytest.raises(ValueError, match="shapes differ"):
        criterion(pred, target[:, None])


@both_paths
def test_a_batch_without_weight_gives_zero(fused: bool) -> None:
    for pred in (leaf([]), leaf([1.0, math.nan])):
        zeros = torch.zeros_like(pred)
        value = Criterion(Huber(), fused=fused)(pred, zeros, weights=zeros)
        assert value == 0
        assert_close(grad(value, pred)[0], zeros)


@both_paths
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_half_precision_is_scaled_before_it_is_rounded(fused: bool, dtype: torch.dtype) -> None:
    pred = leaf([2.0**-10], dtype)
    value = Criterion(Huber(), SumOver(2**20), fused=fused)(pred, torch.zeros_like(pred))
    assert value.dtype == torch.float32
    assert grad(value * 2**16, pred)[0].item() == 2.0**-14


def test_unfit_tensors_are_refused() -> None:
    criterion, ones = Criterion(Huber()), torch.ones(2)
    with pytest.raises(TypeError, match="`target` must be a tensor"):
        criterion(ones, [1, 1])
    with pytest.raises(ValueError, match="must hold floats"):
        criterion(ones.long(), ones)
    with pytest.raises(ValueError, match="`target` is on meta"):
        criterion(ones, ones.to("meta"))
    with pytest.raises(ValueError, match="reduction must be"):
        Criterion(Huber(), "average")  # type: ignore[arg-type]


def test_a_criterion_is_saved_and_runs_inside_a_compiled_function() -> None:
    file = io.BytesIO()
    torch.save(Criterion(Huber(2), "sum"), file)
    criterion = torch.load(io.BytesIO(file.getvalue()), weights_only=False)
    step = torch.compile(lambda p: criterion(2 * p, torch.zeros(2)), backend="eager")
    pred = leaf([0.5, 3.0])
    assert grad(step(pred), pred)[0].tolist() == [2, 4]
