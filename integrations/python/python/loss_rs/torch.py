"""Any declared loss as a PyTorch criterion."""

from __future__ import annotations

import math
import warnings
from dataclasses import dataclass, replace
from typing import Any, Literal, NoReturn, TypeAlias

import numpy as np
import torch
import torch.distributed as dist
from torch import Tensor

from ._arrays import unwrap
from ._loss import Loss, Reduction, Shared, kernel_of
from ._native import Kernel
from ._operations import Operations

__all__ = ["Criterion"]

Argument: TypeAlias = Tensor | Shared[Tensor] | Shared[float]
Group: TypeAlias = "bool | dist.ProcessGroup | None"


class Criterion(torch.nn.Module):
    """A loss as a module: `criterion(pred, target, weights=w).backward()`.

    The arguments are those of the declaration, with several predictions as one tuple. Nothing
    broadcasts. float16 and bfloat16 are computed in float32, which is then the type of the result.

    A bad sample or weight makes the value and the gradient NaN, as loss scalers expect: `check`
    names it. Faults of shape raise a `ValueError`.

    Args:
        loss: The loss.
        reduction: "mean" is Σ w·loss / Σ w, "sum" is Σ w·loss, `SumOver(total)` divides that sum
            by `total`, and "none" gives w·loss for each sample.
        distributed: True, or a process group, reduces over the samples of all its processes, each
            of which must then make every call. The gradient is scaled for the averaging that
            `DistributedDataParallel` does. False reduces over this process's samples alone.
        fused: Whether tensors on the CPU go through the compiled kernel. If not, they go through
            PyTorch's operations, as those on every other device do.
    """

    def __init__(
        self,
        loss: Loss,
        reduction: Reduction | Literal["none"] = "mean",
        *,
        distributed: Group = None,
        fused: bool = True,
    ) -> None:
        super().__init__()
        kernel_of(loss)
        self.loss = loss
        self.reduction = _checked(reduction, distributed)
        self.distributed = distributed
        self.fused = fused

    def forward(
        self,
        pred: Argument | tuple[Argument, ...],
        *data: Argument,
        weights: Argument | None = None,
        reduction: Reduction | Literal["none"] | None = None,
    ) -> Tensor:
        """The loss. `reduction` replaces the criterion's own for this call."""
        if torch.compiler.is_compiling():
            return torch.compiler.disable(self._evaluate)((pred, *data), weights, reduction)  # type: ignore[no-any-return]
        return self._evaluate((pred, *data), weights, reduction)

    def check(
        self,
        pred: Argument | tuple[Argument, ...],
        *data: Argument,
        weights: Argument | None = None,
    ) -> None:
        """Raises the `ValueError` that names what makes the loss NaN. It copies to the CPU."""
        reduction = "sum" if self.reduction == "none" else self.reduction
        with torch.no_grad():
            call, tensors = _prepare(self.loss._kernel, (pred, *data), weights, reduction, True)
            call.by_kernel("value_and_gradient", tuple(tensor.cpu() for tensor in tensors))

    def extra_repr(self) -> str:
        return f"{self.loss!r}, reduction={self.reduction!r}"

    def _evaluate(self, arguments: tuple[Any, ...], weights: Any, reduction: Any) -> Tensor:
        reduction = self.reduction if reduction is None else _checked(reduction, self.distributed)
        call, tensors = _prepare(self.loss._kernel, arguments, weights, reduction, self.fused)
        value: Tensor = _Value.apply(call, *tensors)
        if self.distributed:
            group = None if self.distributed is True else self.distributed
            return _over_all_processes(value, call, tensors, group)
        if self.distributed is None and reduction == "mean" and value.requires_grad:
            _warn_if_distributed()
        return value


def _checked(reduction: Any, distributed: Group) -> Any:
    if reduction not in ("mean", "sum", "none") and not hasattr(reduction, "total"):
        choices = "'mean', 'sum', 'none' or SumOver(total)"
        raise ValueError(f"the reduction must be {choices}, but is {reduction!r}")
    if reduction == "none" and distributed:
        raise ValueError("the reduction 'none' has nothing to reduce over the processes")
    return reduction


def _warn_if_distributed() -> None:
    if dist.is_available() and dist.is_initialized() and dist.get_world_size() > 1:
        warnings.warn(
            "this mean is over the samples of one process. Make the Criterion with "
            "distributed=True for the mean over all of them, or with distributed=False to keep it",
            stacklevel=6,
        )


def _over_all_processes(
    value: Tensor, call: _Call, tensors: tuple[Tensor, ...], group: dist.ProcessGroup | None
) -> Tensor:
    """The value of the joint batch, with this process's part of its gradient times their number."""
    wide = torch.float32 if value.device.type == "mps" else torch.float64
    weight = torch.ones((), dtype=wide, device=value.device)
    is_mean = call.reduction == "mean"
    if is_mean:
        weight = call.total_weight(tensors, wide)
    totals = torch.stack([value.detach() * weight, weight])
    dist.all_reduce(totals, group=group)
    divisor = torch.where(totals[1] == 0, 1.0, totals[1]) if is_mean else 1.0
    share = dist.get_world_size(group) * weight / divisor
    return (totals[0] / divisor + (value - value.detach()) * share).to(value.dtype)


@dataclass
class _Call:
    """All of a call but its tensors, which are the predictions, the data and any weights."""

    kernel: Kernel
    predictions: int
    # Whether each tensor's last axis is a row, and whether it is shared.
    rows: list[bool]
    shared: list[bool]
    has_weights: bool
    reduction: Any
    fused: bool
    wants_gradient: bool

    def sample_shape(self, tensors: tuple[Tensor, ...]) -> tuple[int, ...]:
        for tensor, is_row, is_shared in zip(tensors, self.rows, self.shared, strict=True):
            if not is_shared:
                return tuple(tensor.shape[:-1] if is_row else tensor.shape)
        return ()

    def total_weight(self, tensors: tuple[Tensor, ...], dtype: torch.dtype) -> Tensor:
        weights = tensors[-1] if self.has_weights else tensors[0].new_ones(())
        return weights.detach().expand(self.sample_shape(tensors)).sum(dtype=dtype)

    def by_kernel(self, operation: str, tensors: tuple[Tensor, ...]) -> Any:
        arrays: list[Any] = [
            Shared(tensor.numpy(force=True)) if is_shared else tensor.numpy(force=True)
            for tensor, is_shared in zip(tensors, self.shared, strict=True)
        ]
        weights = arrays.pop() if self.has_weights else None
        if self.predictions > 1:
            arrays[: self.predictions] = [tuple(arrays[: self.predictions])]
        return self.kernel.run(operation, tuple(arrays), weights, self.reduction)

    def by_operations(
        self, tensors: tuple[Tensor, ...], reduction: Any, order: int
    ) -> tuple[Tensor, list[Tensor]]:
        marked = list(zip(tensors, self.shared, strict=True))
        weights = marked.pop() if self.has_weights else None
        operations = Operations(tensors[0].device, tensors[0].dtype)
        return self.kernel.replay(operations, marked, weights, reduction, order)

    def reduced(self, tensors: tuple[Tensor, ...], order: int) -> tuple[Tensor, list[Tensor]]:
        """The value, and for order 1 the gradient. For order 2, only the Hessian means anything."""
        if not self.fused:
            return self.by_operations(tensors, self.reduction, order)
        try:
            result = self.by_kernel(("value", "value_and_gradient", "hessian")[order], tensors)
        except ValueError as error:
            if not getattr(error, "is_bad_number", False):
                raise
            predictions = tensors[: self.predictions if order else 0]
            spoiled = [torch.full_like(tensor, math.nan) for tensor in predictions]
            return tensors[0].new_full((), math.nan), spoiled
        value, arrays = (result, ()) if order == 0 else result if order == 1 else (0.0, result)
        arrays = [arrays] if isinstance(arrays, np.ndarray) else arrays
        return tensors[0].new_full((), value), [torch.from_numpy(array) for array in arrays]

    def evaluate(self, tensors: tuple[Tensor, ...], order: int) -> tuple[Tensor, list[Tensor]]:
        """Like `reduced`, but for "none" too, whose derivatives are those of the sum."""
        if self.reduction != "none":
            return self.reduced(tensors, order)
        summed = replace(self, reduction="sum")
        values = summed.per_sample(tensors)
        if self.has_weights:
            values = values * tensors[-1].to(values.dtype)
        return values, summed.reduced(tensors, order)[1] if order else []

    def per_sample(self, tensors: tuple[Tensor, ...]) -> Tensor:
        if self.fused:
            try:
                return torch.from_numpy(self.by_kernel("per_sample", tensors))
            except ValueError as error:
                if not getattr(error, "is_bad_number", False):
                    raise
        # The kernel stops at the first bad sample. The operations mark each of them.
        return self.by_operations(tensors, None, 0)[0]


def _prepare(
    kernel: Kernel, arguments: tuple[Any, ...], weights: Any, reduction: Any, fused: bool
) -> tuple[_Call, tuple[Tensor, ...]]:
    declared = kernel.predictions
    predictions = len(declared)
    declared += kernel.data
    given = kernel.flatten(arguments)
    if weights is not None:
        declared.append(("weights", "real", None))
        given.append(weights)
    given, shared = map(list, zip(*map(unwrap, given), strict=True))
    leader = next((it for it in given if isinstance(it, Tensor)), None)
    device = torch.device("cpu") if leader is None else leader.device
    tracks = torch.is_grad_enabled()

    tensors = []
    for position, (tensor, (name, kind, _)) in enumerate(zip(given, declared, strict=True)):
        if not isinstance(tensor, Tensor):
            if not shared[position]:
                other = type(tensor).__name__
                raise TypeError(f"{kernel.name}: `{name}` must be a tensor, not {other}")
            is_double = leader is None or leader.dtype == torch.float64
            dtype = torch.float64 if is_double else torch.float32
            tensor = torch.as_tensor(tensor, dtype=dtype, device=device)
        fault = _fault(tensor, device, position < predictions, tracks)
        if fault:
            raise ValueError(f"{kernel.name}: `{name}` {fault}")
        if shared[position] and kind != "row" and tensor.shape == (1,):
            tensor = tensor.squeeze(0)
        # NumPy has no bfloat16, and a gradient must be scaled before it is rounded.
        is_narrow = tensor.is_floating_point() and tensor.element_size() < 4
        tensors.append(tensor.float() if is_narrow else tensor)
    if predictions > 1 and any(it.dtype == torch.float64 for it in tensors[:predictions]):
        tensors[:predictions] = [tensor.double() for tensor in tensors[:predictions]]

    call = _Call(
        kernel,
        predictions,
        [kind == "row" for _, kind, _ in declared],
        shared,
        weights is not None,
        reduction,
        fused and device.type == "cpu",
        tracks and any(tensor.requires_grad for tensor in tensors),
    )
    if reduction == "none":
        # Each sample's loss needs a slope of its own. Autograd sums them.
        samples = call.sample_shape(tuple(tensors))
        for position, tensor in enumerate(tensors[:predictions]):
            if shared[position] and tensor.ndim == call.rows[position]:
                tensors[position] = tensor.expand((*samples, *tensor.shape))
                shared[position] = False
    return call, tuple(tensors)


def _fault(tensor: Tensor, device: torch.device, is_prediction: bool, tracks: bool) -> str | None:
    if tensor.device != device:
        return f"is on {tensor.device}, but the prediction is on {device}"
    if tensor.layout != torch.strided or tensor.is_nested or tensor.is_complex():
        return "must be a dense tensor of real numbers"
    if is_prediction and not tensor.is_floating_point():
        return f"is a prediction, so it must hold floats, not {tensor.dtype}"
    if tracks and tensor.requires_grad and not is_prediction:
        return (
            "requires a gradient, but only predictions get one: detach it, or declare a loss in "
            "which it is a prediction"
        )
    return None


class _Value(torch.autograd.Function):
    """The loss. Its gradient comes from the same pass, and waits for the backward step."""

    @staticmethod
    def forward(ctx: Any, call: _Call, *tensors: Tensor) -> Tensor:
        value, slopes = call.evaluate(tensors, int(call.wants_gradient))
        ctx.call = call
        ctx.save_for_backward(*slopes, *tensors)
        return value

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor | None, ...]:
        call, saved = ctx.call, ctx.saved_tensors
        slopes, tensors = saved[: call.predictions], saved[call.predictions :]
        gradient: list[Tensor | None] = [None] * len(tensors)
        for position, slope in enumerate(slopes):
            if ctx.needs_input_grad[1 + position]:
                if torch.is_grad_enabled():
                    slope = _Slope.apply(call, slope, *tensors)
                along_row = call.reduction == "none" and call.rows[position]
                gradient[position] = slope * (upstream.unsqueeze(-1) if along_row else upstream)
        return None, *gradient


class _Slope(torch.autograd.Function):
    """The gradient as a function of the prediction, for `create_graph=True`."""

    @staticmethod
    def forward(ctx: Any, call: _Call, slope: Tensor, *tensors: Tensor) -> Tensor:
        ctx.call = call
        ctx.save_for_backward(*tensors)
        return slope.view_as(slope)

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor | None, ...]:
        call, tensors = ctx.call, ctx.saved_tensors
        if call.predictions > 1 or call.rows[0]:
            raise RuntimeError(
                f"{call.kernel.name} cannot be differentiated twice: it predicts several numbers "
                "for each sample, and only the diagonal of its Hessian is derived"
            )
        second = _Curvature.apply(call, *tensors)
        return None, None, upstream * second, *[None] * (len(tensors) - 1)


class _Curvature(torch.autograd.Function):
    """The Hessian of a loss of one number, whose diagonal is all of it."""

    @staticmethod
    def forward(ctx: Any, call: _Call, *tensors: Tensor) -> Tensor:
        ctx.name = call.kernel.name
        return call.evaluate(tensors, 2)[1][0]

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> NoReturn:
        raise RuntimeError(f"{ctx.name} cannot be differentiated three times")
