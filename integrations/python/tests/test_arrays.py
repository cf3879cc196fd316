"""Every kind of array either works or is refused with its name."""

import array
import subprocess
import sys
import tracemalloc
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from loss_rs import Contrastive, CrossEntropy, SquaredError

BITS = np.array([1.0, 0.0, 1.0, 1.0])


def unaligned() -> Any:
    numbers = np.zeros(33, np.uint8)[1:].view(np.float64)
    numbers[:] = BITS
    assert not numbers.flags.aligned
    return numbers


def field() -> Any:
    records = np.zeros(4, [("flag", "u1"), ("number", "f8")])
    records["number"] = BITS
    return records["number"]


DTYPES = [
    "?",
    "i1",
    "i2",
    "i4",
    "i8",
    "q",
    "u1",
    "u2",
    "u4",
    "u8",
    "f2",
    "f4",
    "g",
    ">f8",
    ">i2",
    "O",
]
PANDAS = ["float64", "Float64", "Float32", "Int64", "boolean", "category", "Sparse[float]"]
FORMS = {
    **{dtype: BITS.astype(dtype) for dtype in DTYPES},
    **{f"pandas {dtype}": pd.Series(BITS).astype(dtype) for dtype in PANDAS},
    "list": [1, 0, True, Decimal(1)],
    "tuple": (1, 0, 1, 1),
    "buffer": array.array("d", BITS),
    "read-only": np.frombuffer(BITS.tobytes()),
    "strided": BITS.repeat(3)[::3],
    "reversed": BITS[::-1].copy()[::-1],
    "unaligned": unaligned(),
    "field": field(),
    "nothing masked": np.ma.array(BITS, mask=False),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=list(FORMS))
def test_any_form_serves_as_prediction_data_and_weights(form: Any) -> None:
    loss, twos = SquaredError(), np.full(4, 2.0)
    assert_array_equal(loss.gradient(form, twos, reduction="sum"), [-2, -4, -2, -2])
    assert_array_equal(loss.per_sample(twos, form), [1, 4, 1, 1])
    assert loss.value([1, 2, 3, 4], np.zeros(4), weights=form, reduction="sum") == 26


@pytest.mark.parametrize(
    ("given", "computed"), [("f2", "f4"), (">f4", "f4"), ("f8", "f8"), ("i4", "f8")]
)
def test_the_prediction_sets_the_float_type(given: str, computed: str) -> None:
    assert SquaredError().gradient(BITS.astype(given), BITS).dtype == np.dtype(computed)


def test_scalars_matrices_and_frames() -> None:
    loss, matrix = SquaredError(), np.arange(6.0).reshape(2, 3)
    assert loss.value(3, np.float32(1)) == loss.gradient(3.0, 1) == 4
    forms = [np.asfortranarray(matrix), matrix[::-1, ::-1].copy()[::-1, ::-1], pd.DataFrame(matrix)]
    for form in forms:
        assert_array_equal(loss.per_sample(form, np.broadcast_to(1.0, (2, 3))), (matrix - 1) ** 2)
    assert loss.gradient(np.zeros((0, 3))[::-1], np.zeros((0, 3))).shape == (0, 3)
    assert Contrastive().value(([[3, 4]], [[0, 0]]), [True]) == 12.5


@pytest.mark.parametrize(
    "target",
    [
        np.ma.array([1, 7, 1], mask=[False, True, False]),
        pd.Series([1, None, 1], dtype="Int64"),
        pd.Series([1, None, 1], dtype="Float64"),
        pd.Series([True, None, True], dtype="boolean"),
        [1, None, 1],
    ],
)
def test_a_missing_element_is_an_error_unless_its_weight_is_zero(target: Any) -> None:
    with pytest.raises(ValueError, match=r"sample 1.*NaN"):
        SquaredError().value([3, 3, 3], target)
    assert SquaredError().value([3, 3, 3], target, weights=[1, 0, 1]) == 4


@pytest.mark.parametrize(
    "target",
    [
        ["1", "2"],
        np.array(["1", 2], dtype=object),
        pd.Series(["1", "2"]),
        [1j, 2],
        np.array([1j, None]),
        np.array([1, 2], "datetime64[D]"),
        {1, 2},
        iter([1, 2]),
    ],
)
def test_what_is_no_real_number_is_refused(target: Any) -> None:
    with pytest.raises(TypeError, match="SquaredError: `target` must hold real numbers"):
        SquaredError().value([0, 0], target)


def test_odd_shapes_and_indices_are_refused() -> None:
    with pytest.raises(ValueError, match="`pred` is no array"):
        SquaredError().value([[1], [1, 2]], [0, 0])
    with pytest.raises(ValueError, match="32"):
        SquaredError().value(np.zeros((1,) * 33), 0)
    for label in (2, -1, 0.5):
        with pytest.raises(ValueError, match="sample 0"):
            CrossEntropy().value([[0, 0]], [label])


@pytest.mark.parametrize("step", [1, 2])
def test_numpy_copies_nothing(step: int) -> None:
    size = 1 << 17
    pred, target = np.ones(size)[::step], pd.Series(np.zeros(size // step, np.int32))
    weights = np.ones(size, bool)[::step]
    tracemalloc.start()
    value = SquaredError().value(pred, target, weights=weights)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert value == 1
    assert peak < size / 8


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's count of the peak memory")
def test_rust_copies_nothing() -> None:
    # Pages of zeros that are only read take no memory, so a copy of these 32 MB would show.
    script = """
import re, pathlib, numpy, loss_rs
peak = lambda: int(re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1])
pred = numpy.zeros(1 << 22)
before = peak()
loss_rs.SquaredError().value(pred, pred)
print(peak() - before)
"""
    assert int(subprocess.check_output([sys.executable, "-c", script], timeout=120)) < 16_000
