"""Checks and times every peer on some cases, in a process that is set up for one thread count.

It reads the cases as JSON from standard input, and prints a line of JSON for each.
"""

import json
import math
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from .cases import CACHE, Batch, Case, run_in_rust

# The rule of src/timing.rs, in seconds.
STRETCH, BUDGET, FEWEST_RUNS = 100e-6, 40e-3, 3
# Long enough for the last peer's threads to have stopped spinning.
PAUSE = 5e-3


def environment(threads: int) -> dict[str, str]:
    """What the peers need to be at their best. They read it when they load."""
    settings = {
        "OMP_NUM_THREADS": str(threads),
        "NUMBA_NUM_THREADS": str(threads),
        "NUMBA_THREADING_LAYER": "omp",
        "KMP_BLOCKTIME": "2",
        # Numba's cache does not tell a parallel loop from a serial one.
        "NUMBA_CACHE_DIR": str(CACHE / f"numba-{threads}"),
        "JAX_PLATFORMS": "cpu",
        "JAX_ENABLE_X64": "1",
        "JAX_CPU_ENABLE_ASYNC_DISPATCH": "0",
        "JAX_COMPILATION_CACHE_DIR": str(CACHE / "jax"),
        "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
        # XLA would stop at 256 bits.
        "XLA_FLAGS": "--xla_cpu_prefer_vector_width=512",
        "TORCHINDUCTOR_CACHE_DIR": str(CACHE / "torch"),
        "TORCHINDUCTOR_COMPILE_THREADS": "1",
        # Huge pages for everyone, as NumPy takes for itself, and no page faults on the results that
        # JAX and PyTorch allocate at each call.
        "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1:glibc.malloc.mmap_max=0"
        f":glibc.malloc.trim_threshold={2**32}:glibc.malloc.arena_max=1",
    }
    # Without these, conda-forge's PyTorch fails its own test for vectors and compiles scalar code.
    sleef = Path(sys.prefix) / "lib" / "libsleef.so.3"
    if sleef.exists():
        settings |= {"LD_PRELOAD": str(sleef), "TORCHINDUCTOR_VEC_ISA_OK": "1"}
    return os.environ | settings


def best(call: Callable[[], Any]) -> float:
    """The nanoseconds that a call takes at best, once it has been made."""

    def run(calls: int) -> float:
        start = time.perf_counter()
        for _ in range(calls):
            call()
        return time.perf_counter() - start

    calls = 1
    while (first := run(calls)) < STRETCH:
        calls *= 2
    times = [first]
    while len(times) < FEWEST_RUNS or sum(times) < BUDGET:
        times.append(run(calls))
    return min(times) * 1e9 / calls


def check(peer: str, case: Case, batch: Batch, results: tuple[Any, Any]) -> None:
    """They agree to the root of the float's precision, relative to the largest element."""
    value, gradients = results
    precision = math.sqrt(np.finfo(batch.weights.dtype).eps)
    ours = [np.asarray(batch.value), *batch.gradients]
    for observed, expected in zip([value, *gradients], ours, strict=True):
        error = np.abs(np.asarray(observed) - expected).max() / np.abs(expected).max()
        if not error <= precision:
            raise SystemExit(f"{peer} differs from loss! by {error:.2g} on {case}")


def main() -> None:
    cases = [Case(**fields) for fields in json.load(sys.stdin)]
    threads = cases[0].threads
    # JAX sizes its pool by the affinity, so that comes before the imports.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-threads:])
    from . import with_jax, with_numba, with_sklearn, with_torch

    with_torch.set_up(threads)
    peers = {
        "JAX": with_jax.calls,
        "PyTorch": with_torch.eager,
        "torch.compile": with_torch.compiled,
        "scikit-learn": with_sklearn.calls,
        "Numba": with_numba.calls,
    }
    for case in cases:
        batch, times = run_in_rust(case)
        for peer, forms in peers.items():
            for call in forms(case, batch):
                time.sleep(PAUSE)
                check(peer, case, batch, call())
                times[peer] = min(times.get(peer, math.inf), best(call) / batch.arguments[0].size)
        print(json.dumps(times), flush=True)


if __name__ == "__main__":
    main()
