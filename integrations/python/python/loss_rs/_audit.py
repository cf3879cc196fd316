"""Holds someone's own NumPy or PyTorch code against a declaration."""

from __future__ import annotations

import inspect
import sys
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from inspect import Parameter
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ._arrays import plain
from ._loss import Loss, Reduction, kernel_of
from ._register import Register

Code: TypeAlias = Callable[..., Any]
Array: TypeAlias = NDArray[Any]
# What the Rust half calls, with arguments, weights and parameters.
Probe: TypeAlias = Callable[[list[Array], Array, list[float]], Array]

_WEIGHT_NAMES = ("weights", "weight", "sample_weight", "sample_weights", "w")


def verify(loss: Loss) -> Register:
    """Checks the generated code of a loss against its declaration."""
    return Register(kernel_of(loss).verify())


def audit(
    loss: Loss,
    value: Code | None = None,
    gradient: Code | None = None,
    hessian: Code | None = None,
    *,
    module: Code | None = None,
    dtype: DTypeLike = np.float64,
    reduction: Reduction = "mean",
    takes_parameters: bool = False,
    refuses_zero_weight: bool = False,
    refuses_empty_batch: bool = False,
    inputs: Iterable[tuple[Any, ...]] = (),
    name: str | None = None,
    seed: int | None = None,
) -> Register:
    """Checks your own code against the declaration of `loss`, in all three streams.

    Each function gets the loss's arguments in order, several predictions as one tuple, and then
    the weights. Those go to a parameter called `weights`, `weight`, `sample_weight` or `w`, or
    else to the next one without a default. Code that has neither is audited without weights.
    An exception in the code is a finding.

    Args:
        loss: What the code is meant to compute.
        value: Gives the reduced loss, from NumPy arrays. A `torch.nn.Module` counts as `module`.
        gradient: Gives its derivative, shaped like the prediction.
        hessian: Gives the Hessian's diagonal.
        module: Gives the reduced loss from PyTorch tensors. The gradient comes from autograd.
        dtype: float64 or float32, in which the code gets its inputs and is judged.
        reduction: How the code reduces a batch.
        takes_parameters: Whether it takes the loss's parameters by name, to be tried at several.
        refuses_zero_weight: Whether an exception is its specified answer to a total weight of 0.
        refuses_empty_batch: Likewise for an empty batch.
        inputs: Further batches to try, each a tuple of the arguments and, if wanted, the weights.
        name: What the register calls the code.
        seed: The seed of the probes.
    """
    kernel = kernel_of(loss)
    if np.dtype(dtype) not in (np.float32, np.float64):
        raise ValueError(f"an audit runs in float32 or float64, not in {np.dtype(dtype)}")
    if module is None and _is_module(value):
        module, value = value, None
    if module is not None and value is not None:
        raise TypeError("give `value` or `module`, not both")
    codes = {"value": value, "module": module, "gradient": gradient, "hessian": hessian}
    given = {role: code for role, code in codes.items() if code is not None}
    if not given:
        raise TypeError("there is nothing to audit: give `value` and `gradient`, or `module`")

    callers = {
        role: _Caller(loss, role, code, np.dtype(dtype), takes_parameters)
        for role, code in given.items()
    }
    weighted = [role for role, caller in callers.items() if caller.weights is not None]
    if weighted and len(weighted) < len(callers):
        other = next(role for role in callers if role not in weighted)
        raise TypeError(f"`{weighted[0]}` takes weights, but `{other}` does not")
    probes: dict[str, Probe] = {}
    if module is not None:
        probes = {"value": callers["module"].forward, "gradient": callers.pop("module").backward}
    for role, caller in callers.items():
        probes[role] = caller.value if role == "value" else caller.derivative

    first = next(iter(given.values()))
    name = name or getattr(first, "__name__", type(first).__name__)
    terms = Terms(
        value=probes.get("value"),
        gradient=probes.get("gradient"),
        hessian=probes.get("hessian"),
        name=str(name) if weighted else f"{name}, without weights",
        seed=seed,
        is_single=np.dtype(dtype) == np.float32,
        reduction=reduction,
        takes_weights=bool(weighted),
        takes_parameters=takes_parameters,
        refuses_zero_weight=refuses_zero_weight,
        refuses_empty_batch=refuses_empty_batch,
        inputs=[_added(loss, batch) for batch in inputs],
    )
    # The probes are meant to overflow and to divide by 0. What comes of it is in the register.
    with np.errstate(all="ignore"), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return Register(kernel.audit(terms))


@dataclass
class Terms:
    """An audit as the Rust half reads it."""

    value: Probe | None
    gradient: Probe | None
    hessian: Probe | None
    name: str
    seed: int | None
    is_single: bool
    reduction: Reduction
    takes_weights: bool
    takes_parameters: bool
    refuses_zero_weight: bool
    refuses_empty_batch: bool
    inputs: list[tuple[list[list[float]], list[float]]]


class _Caller:
    """Calls one function of the user's in the way that its signature asks for."""

    def __init__(
        self, loss: Loss, role: str, code: Code, dtype: np.dtype[Any], takes_parameters: bool
    ) -> None:
        if not callable(code):
            raise TypeError(f"`{role}` must be callable, not {type(code).__name__}")
        kernel = loss._kernel
        self.code = code
        self.dtype = dtype
        self.predictions = len(kernel.predictions)
        whole = {"bool": np.bool_, "index": np.int64}
        self.dtypes = [whole.get(kind, dtype) for _, kind, _ in kernel.predictions + kernel.data]
        self.parameters = list(loss.parameters) if takes_parameters else []
        self.weights = _place_of_weights(code, 1 + len(kernel.data), loss.parameters)

    def value(self, arguments: list[Array], weights: Array, parameters: list[float]) -> Array:
        return _number(self._call(*self._typed(arguments, weights), parameters))

    def derivative(self, arguments: list[Array], weights: Array, parameters: list[float]) -> Array:
        result = self._call(*self._typed(arguments, weights), parameters)
        return self._flat([result] if self.predictions == 1 else list(result), arguments)

    def forward(self, arguments: list[Array], weights: Array, parameters: list[float]) -> Array:
        return _number(self._on_tensors(arguments, weights, parameters)[0].detach())

    def backward(self, arguments: list[Array], weights: Array, parameters: list[float]) -> Array:
        import torch

        value, predictions = self._on_tensors(arguments, weights, parameters)
        _number(value.detach())
        # A constant, such as the 0 for a batch without weight, has no graph.
        slopes = [torch.zeros_like(prediction) for prediction in predictions]
        if value.requires_grad:
            slopes = list(torch.autograd.grad(value, predictions, materialize_grads=True))
        return self._flat(slopes, arguments)

    def _on_tensors(
        self, arguments: list[Array], weights: Array, parameters: list[float]
    ) -> tuple[Any, list[Any]]:
        import torch

        arguments, weights = self._typed(arguments, weights)
        with torch.inference_mode(False), torch.enable_grad():
            tensors = [torch.from_numpy(array) for array in arguments]
            predictions = [tensor.requires_grad_() for tensor in tensors[: self.predictions]]
            value = self._call(tensors, torch.from_numpy(weights), parameters)
        return torch.as_tensor(value), predictions

    def _typed(self, arguments: list[Array], weights: Array) -> tuple[list[Array], Array]:
        typed = [array.astype(dtype) for array, dtype in zip(arguments, self.dtypes, strict=True)]
        return typed, weights.astype(self.dtype)

    def _call(self, arguments: list[Any], weights: Any, parameters: list[float]) -> Any:
        if self.predictions > 1:
            arguments = [tuple(arguments[: self.predictions]), *arguments[self.predictions :]]
        named: dict[str, Any] = dict(zip(self.parameters, parameters, strict=False))
        if self.weights == "":
            arguments = [*arguments, weights]
        elif self.weights is not None:
            named[self.weights] = weights
        return self.code(*arguments, **named)

    def _flat(self, derivatives: list[Any], arguments: list[Array]) -> Array:
        arrays = [plain(derivative, "a derivative") for derivative in derivatives]
        observed = [array.shape for array in arrays]
        expected = [array.shape for array in arguments[: self.predictions]]
        if observed != expected:
            raise ValueError(f"the derivative has the shape {observed}, not {expected}")
        return np.concatenate([array.ravel() for array in arrays], dtype=np.float64)


def _is_module(code: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(code, torch.nn.Module)


def _place_of_weights(code: Any, arguments: int, taken: Iterable[str]) -> str | None:
    """The keyword of the weights, "" if they follow the arguments, or None if there are none."""
    try:
        parameters = inspect.signature(code.forward if _is_module(code) else code).parameters
    except ValueError:
        return ""
    positional = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
    leading = [it for it in parameters.values() if it.kind in positional][:arguments]
    rest = [it for it in parameters.values() if it not in leading and it.name not in taken]
    for it in rest:
        if it.name in _WEIGHT_NAMES:
            return "" if it.kind == Parameter.POSITIONAL_ONLY else it.name
    if rest and rest[0].kind == Parameter.VAR_POSITIONAL:
        return ""
    if rest and rest[0].kind in positional and rest[0].default is Parameter.empty:
        return "" if rest[0].kind == Parameter.POSITIONAL_ONLY else rest[0].name
    return None


def _number(result: Any) -> Array:
    array = plain(result, "the value")
    if array.size != 1 or array.ndim > 1:
        raise ValueError(f"the value must be one number, but has the shape {array.shape}")
    return array.astype(np.float64).ravel()


def _added(loss: Loss, batch: tuple[Any, ...]) -> tuple[list[list[float]], list[float]]:
    kernel = loss._kernel
    count = 1 + len(kernel.data)
    batch = tuple(batch)
    arguments, weights = (batch[:-1], batch[-1]) if len(batch) == count + 1 else (batch, None)
    samples = np.size(loss.per_sample(*arguments, weights=weights))

    def flat(argument: Any) -> list[float]:
        return [float(number) for number in plain(argument, "an added input").flat]

    return list(map(flat, kernel.flatten(arguments))), (
        [1.0] * samples if weights is None else flat(weights)
    )
