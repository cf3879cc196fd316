"""What every loss has."""

from __future__ import annotations

import inspect
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, Literal, Self, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._native import Kernel

T_co = TypeVar("T_co", covariant=True)


@dataclass(frozen=True, eq=False)
class Shared(Generic[T_co]):
    """Gives every sample the same number or row, such as class weights or quantile levels.

    A shared prediction is a learned parameter: its derivatives are summed over the batch.
    """

    value: T_co
    _is_loss_shared: ClassVar[bool] = True


@dataclass(frozen=True)
class SumOver:
    """The reduction Σ w·loss / total. The parts of a split batch add up to the whole's mean."""

    total: float


Input: TypeAlias = ArrayLike | Shared[ArrayLike]
Reduction: TypeAlias = Literal["mean", "sum"] | SumOver
Floats: TypeAlias = NDArray[np.floating[Any]]


class Loss:
    """A loss with its parameters set. It cannot be changed, and it pickles.

    The methods take the arguments of the declaration, with several predictions as one tuple.
    Nothing broadcasts. A row is the last axis. A sample of weight 0 is absent, whatever it holds.
    Predictions in float32 or float16 are computed in float32, and any others in float64.

    A bad shape, weight or sample, or a result that is not finite, raises a `ValueError`. Its
    attribute `sample` is the position of the sample at fault, or None.
    """

    __slots__ = ("_kernel",)
    _kernel: Kernel
    # The rest is set on each declared class.
    _default: ClassVar[Kernel]
    _constructor: ClassVar[inspect.Signature]
    _arguments: ClassVar[inspect.Signature]
    declaration: ClassVar[str]
    """The text of the `loss!` declaration."""

    def __init__(self, *parameters: float, **named: float) -> None:
        if not hasattr(self, "_default"):
            raise TypeError("Loss is the base of the declared losses: make one of those")
        values = []
        for name, value in self._bind(self._constructor, parameters, named).items():
            if not hasattr(value, "__float__") or isinstance(value, str):
                kind = type(value).__name__
                raise TypeError(f"{self._default.name}: `{name}` must be a number, not {kind}")
            values.append(float(value))
        self._kernel = self._default.with_parameters(values)

    @property
    def parameters(self) -> dict[str, float]:
        """The arguments of the constructor, by name."""
        values = (value for _, value in self._kernel.parameters)
        return dict(zip(self._constructor.parameters, values, strict=True))

    def replace(self, **parameters: float) -> Self:
        """The same loss with some parameters changed."""
        return type(self)(**{**self.parameters, **parameters})

    def value(
        self,
        *arguments: Any,
        weights: Input | None = None,
        reduction: Reduction = "mean",
        **named: Any,
    ) -> float:
        """The reduced loss, by default Σ w·loss / Σ w. It is 0 if no sample has weight."""
        arguments = self._in_order(arguments, named) if named else arguments
        return self._kernel.run("value", arguments, weights, reduction)  # type: ignore[no-any-return]

    def gradient(
        self,
        *arguments: Any,
        weights: Input | None = None,
        reduction: Reduction = "mean",
        **named: Any,
    ) -> Any:
        """The derivative of `value`, shaped like the prediction. Several come as a tuple."""
        arguments = self._in_order(arguments, named) if named else arguments
        return self._kernel.run("gradient", arguments, weights, reduction)

    def hessian(
        self,
        *arguments: Any,
        weights: Input | None = None,
        reduction: Reduction = "mean",
        **named: Any,
    ) -> Any:
        """The diagonal of the Hessian of `value`, shaped like the gradient."""
        arguments = self._in_order(arguments, named) if named else arguments
        return self._kernel.run("hessian", arguments, weights, reduction)

    def value_and_gradient(
        self,
        *arguments: Any,
        weights: Input | None = None,
        reduction: Reduction = "mean",
        **named: Any,
    ) -> Any:
        """`value` and `gradient` in one pass."""
        arguments = self._in_order(arguments, named) if named else arguments
        return self._kernel.run("value_and_gradient", arguments, weights, reduction)

    def per_sample(self, *arguments: Any, weights: Input | None = None, **named: Any) -> Any:
        """The loss of each sample, neither weighted nor reduced, and 0 where the weight is 0."""
        arguments = self._in_order(arguments, named) if named else arguments
        return self._kernel.run("per_sample", arguments, weights, "sum")

    def best_constant(self, *arguments: Any, weights: Input | None = None, **named: Any) -> Any:
        """The one prediction that minimises the batch. The given one only sets shape and type."""
        arguments = self._in_order(arguments, named) if named else arguments
        return self._kernel.run("best_constant", arguments, weights, "mean")

    def __repr__(self) -> str:
        parameters = ", ".join(f"{name}={value!r}" for name, value in self.parameters.items())
        return f"{type(self).__name__}({parameters})"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Loss):
            return NotImplemented
        return type(other) is type(self) and other.parameters == self.parameters

    def __hash__(self) -> int:
        return hash((type(self), *self.parameters.values()))

    def __reduce__(self) -> tuple[type[Self], tuple[float, ...]]:
        return type(self), tuple(self.parameters.values())

    def _in_order(self, arguments: tuple[Any, ...], named: dict[str, Any]) -> tuple[Any, ...]:
        return tuple(self._bind(self._arguments, arguments, named).values())

    def _bind(
        self, signature: inspect.Signature, arguments: tuple[Any, ...], named: dict[str, Any]
    ) -> dict[str, Any]:
        try:
            bound = signature.bind(*arguments, **named)
        except TypeError as error:
            raise TypeError(f"{self._default.name} takes {signature}: {error}") from None
        bound.apply_defaults()
        return bound.arguments


def kernel_of(loss: Loss) -> Kernel:
    """The native side of a loss from this module or any other."""
    if isinstance(loss, type) and hasattr(loss, "_default"):
        raise TypeError(f"expected a loss, but got its class: write {loss.__name__}()")
    if not hasattr(loss, "_kernel"):
        raise TypeError(f"expected a loss declared with loss!, but got {type(loss).__name__}")
    return loss._kernel
