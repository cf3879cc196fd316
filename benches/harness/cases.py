"""What is timed, and the Rust program that draws the data and times `loss!` on it."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parents[2]
CACHE = ROOT / "benches" / ".cache"
PROGRAM = ROOT / "target" / "release" / "loss-benches"
FLOATS = {"f32": np.float32, "f64": np.float64}
SIZES = (256, 65_536, 4_000_000)

Array = NDArray[Any]


@dataclass(frozen=True)
class Case:
    """One loss at one size. Without rows, `row_len` is 1."""

    name: str
    group: str
    columns: int
    predictions: int
    has_label: bool
    row_len: int
    float_type: str
    elements: int
    threads: int

    @property
    def label(self) -> str:
        return self.name if self.row_len == 1 else f"{self.name}, rows of {self.row_len:,}"


@dataclass
class Batch:
    """The inputs of a case, and the results of `loss!`."""

    arguments: list[Array]
    weights: Array
    value: float
    gradients: list[Array]


def program(*arguments: object) -> bytes:
    command = [str(PROGRAM), *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def all_cases(threads: int) -> list[Case]:
    """The largest size comes first, since PyTorch plans its kernels for the first that it sees."""
    cases = []
    for loss in json.loads(program("list"))["losses"]:
        for row_len in loss.pop("row_lens"):
            cases += [
                Case(**loss, row_len=row_len, float_type=name, elements=size, threads=threads)
                for name in FLOATS
                for size in reversed(SIZES)
                if size >= row_len
            ]
    return cases


def run_in_rust(case: Case) -> tuple[Batch, dict[str, float]]:
    """The batch, and the nanoseconds per element of all that is written in Rust."""
    output = program(
        "case", case.name, case.float_type, case.elements, case.row_len, case.threads, "--arrays"
    )
    offset = output.index(b"\n") + 1
    header = json.loads(output[:offset])
    samples = case.elements // case.row_len
    shape = (samples,) if case.row_len == 1 else (samples, case.row_len)

    def take(shape: tuple[int, ...], dtype: type = FLOATS[case.float_type]) -> Array:
        nonlocal offset
        array: Array = np.frombuffer(output, dtype, int(np.prod(shape)), offset)
        offset += array.nbytes
        return array.reshape(shape).copy()

    arguments = [take(shape) for _ in range(case.columns)]
    if case.has_label:
        arguments.append(take((samples,), np.int64))
    weights = take((samples,))
    gradients = [take(shape) for _ in range(case.predictions)]
    return Batch(arguments, weights, header["value"], gradients), header["times"]
