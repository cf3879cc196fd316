"""Makes a plain array of any argument that the kernels cannot read as it is."""

import numbers
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray


def unwrap(argument: Any) -> tuple[Any, bool]:
    """What is inside a `Shared` of any module, and whether the argument was one."""
    if getattr(type(argument), "_is_loss_shared", False):
        return argument.value, True
    return argument, False


def convert(argument: Any, loss: str, name: str) -> tuple[NDArray[Any], bool]:
    """The argument as `plain` gives it, and whether it is shared."""
    argument, is_shared = unwrap(argument)
    return plain(argument, f"{loss}: `{name}`"), is_shared


def plain(argument: Any, subject: str) -> NDArray[Any]:
    """An aligned array of native integers or floats. Masked and missing elements are NaN."""
    try:
        array = np.asarray(argument)
    except ValueError as error:
        raise ValueError(f"{subject} is no array: {error}") from None
    kind = array.dtype.kind
    if kind == "O":
        array = _from_objects(array, subject)
    elif kind == "b":
        array = array.view(np.uint8)
    elif kind not in "iuf":
        raise TypeError(f"{subject} must hold real numbers, but has the dtype {array.dtype}")
    elif array.itemsize > 8:
        array = array.astype(np.float64)
    elif not (array.dtype.isnative and array.flags.aligned) or any(
        stride % array.itemsize for stride in array.strides
    ):
        array = array.astype(array.dtype.newbyteorder("="))
    if type(argument) is not np.ndarray and _has_mask(argument):
        array = np.where(np.ma.getmaskarray(argument), np.nan, array)
    return array


def _has_mask(argument: Any) -> bool:
    masked = sys.modules.get("numpy.ma")
    return masked is not None and isinstance(argument, masked.MaskedArray) and argument.mask.any()


def _from_objects(array: NDArray[Any], subject: str) -> NDArray[np.float64]:
    missing = getattr(sys.modules.get("pandas"), "NA", None)

    def number(element: object) -> float:
        if element is None or element is missing:
            return np.nan
        # `float` alone would parse text, and drop an imaginary part.
        is_complex = isinstance(element, complex | np.complexfloating)
        if isinstance(element, numbers.Number | np.bool_) and not is_complex:
            return float(element)  # type: ignore[arg-type]
        raise TypeError(f"{subject} must hold real numbers, not {type(element).__name__}")

    return np.fromiter(map(number, array.flat), np.float64, array.size).reshape(array.shape)
