"""Times the installed `loss_rs` beside the same calls in Rust, and prints a Markdown table.

Python calls `value_and_gradient`, which allocates its result. Rust calls `gradient_into` on a typed
batch. Both are weighted, on one thread, on the same numbers, and take turns.
"""

import argparse
import math
import os
import subprocess
import time
from pathlib import Path
from typing import Any

import numpy as np

import loss_rs

LOSSES = ["Huber", "BinaryCrossEntropy", "Focal", "Tweedie", "CrossEntropy"]
CLASSES = 32
BUDGET = 0.03
TURNS = 4


def data(name: str, dtype: str, size: int) -> list[Any]:
    random = np.random.default_rng(0)
    pred = random.normal(0, 2, size).astype(dtype)
    if name == "CrossEntropy":
        pred = pred.reshape(-1, CLASSES)
        target: Any = random.integers(0, CLASSES, len(pred))
    else:
        target = random.integers(0, 2, size).astype(dtype)
    return [pred, target, random.uniform(0.5, 2, len(pred)).astype(dtype)]


def in_python(loss: loss_rs.Loss, arrays: list[Any], calls: int) -> float:
    pred, target, weights = arrays
    first, best = time.perf_counter(), math.inf
    while (start := time.perf_counter()) < first + BUDGET:
        for _ in range(calls):
            loss.value_and_gradient(pred, target, weights=weights)
        best = min(best, time.perf_counter() - start)
    return best * 1e9 / calls


def compare(program: list[str], name: str, dtype: str, size: int) -> tuple[float, float]:
    """The microseconds of a call in Rust and in Python."""
    loss, arrays, calls = getattr(loss_rs, name)(), data(name, dtype, size), 1 + 25_000 // size
    lines = "".join(" ".join(map(repr, array.ravel().tolist())) + "\n" for array in arrays)
    rust = python = math.inf
    for _ in range(TURNS):
        reply = subprocess.check_output([*program, name, dtype, str(calls)], input=lines, text=True)
        value, nanoseconds = map(float, reply.split())
        if not math.isclose(value, loss.value(*arrays[:2], weights=arrays[2]), rel_tol=1e-6):
            raise SystemExit(f"{name} in {dtype} differs between Rust and Python")
        rust, python = min(rust, nanoseconds), min(python, in_python(loss, arrays, calls))
    return rust / 1e3, python / 1e3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", help="a built rust-time, in place of `cargo run`")
    built = parser.parse_args().program
    manifest = str(Path(__file__).with_name("Cargo.toml"))
    cargo = ["cargo", "run", "--quiet", "--release", "--manifest-path", manifest, "--"]
    os.environ["RAYON_NUM_THREADS"] = "1"

    print("| Loss | Type | 256: Rust, µs | Python adds, µs | 65,536: Rust, µs | Python over Rust |")
    print("|---|---|--:|--:|--:|--:|")
    for name in LOSSES:
        for dtype in ("float32", "float64"):
            program = [built] if built else cargo
            small, large = (compare(program, name, dtype, size) for size in (256, 65_536))
            figures = f"{small[0]:.2f} | {small[1] - small[0]:.2f} | {large[0]:.1f}"
            print(f"| `{name}` | f{dtype[-2:]} | {figures} | {large[1] / large[0]:.2f} |")


if __name__ == "__main__":
    main()
