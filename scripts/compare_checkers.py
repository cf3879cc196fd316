"""Scores PyTorch's and JAX's gradient checkers on the corpus of seeded defects.

The corpus is Rust code, served over a pipe, so all three checkers meet the same defects. Each peer
runs with its default settings on the gradient and on the Hessian's diagonal, twice: on a random
weighted batch, as its documentation shows, and on the input with which `Audit` shows the defect.

Needs `torch` and `jax`. Run it from the root of the repository; it prints a Markdown table.
"""

import json
import subprocess
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jax
import jax.test_util
import numpy as np
import torch
from numpy.typing import NDArray

Array = NDArray[np.float64]
Function = Callable[[Array], Array]
Checker = Callable[[Function, Function, Array, bool], None]

SAMPLES = 8
CLASSES = 4
SERVE = "cargo run --quiet --release -p loss-tests --example defects serve"


class Corpus:
    """The served specimens."""

    def __init__(self) -> None:
        pipe = subprocess.PIPE
        self.server = subprocess.Popen(SERVE.split(), stdin=pipe, stdout=pipe, text=True)
        self.specimens: list[dict[str, Any]] = self.read()

    def read(self) -> Any:
        assert self.server.stdout
        line = self.server.stdout.readline()
        if not line:
            raise SystemExit(f"`{SERVE}` has stopped")
        return json.loads(line)

    def evaluate(self, index: int, order: int, columns: list[Array]) -> Array:
        assert self.server.stdin
        texts = [[repr(float(x)) for x in column] for column in columns]
        print(json.dumps([index, order, texts]), file=self.server.stdin, flush=True)
        answer = self.read()
        if answer is None:
            raise RuntimeError("the code panics")
        return np.array(answer, dtype=np.float64)


@dataclass
class Batch:
    """The arguments and then the weights, with the parameters."""

    columns: list[Array]
    parameters: Array

    @staticmethod
    def parse(witness: dict[str, Any]) -> "Batch":
        columns = [np.array(column, dtype=np.float64) for column in witness["columns"]]
        return Batch(columns, np.array(witness["parameters"], dtype=np.float64))

    @staticmethod
    def random(specimen: dict[str, Any]) -> "Batch":
        rng = np.random.default_rng(0)

        def normal(width: int = 1) -> Array:
            return rng.normal(size=SAMPLES * width)

        def whole(below: int) -> Array:
            return rng.integers(below, size=SAMPLES).astype(np.float64)

        arguments = {
            "Hinge": [normal(), 2 * whole(2) - 1],
            "Logistic": [normal(), whole(2)],
            "Poisson": [normal(), whole(5)],
            "GaussianNll": [normal(), normal(), normal()],
            "CrossEntropy": [normal(CLASSES), whole(CLASSES)],
            "Smoothed": [normal(CLASSES), whole(CLASSES)],
            "Distance": [normal(CLASSES), normal(CLASSES)],
        }.get(specimen["loss"], [normal(), normal()])
        weights = rng.uniform(0.5, 2.0, size=SAMPLES)
        return Batch([*arguments, weights], np.array(specimen["parameters"], dtype=np.float64))


def pytorch_checker(function: Function, slope: Function, at: Array, single: bool) -> None:
    def call(code: Function, x: torch.Tensor) -> torch.Tensor:
        return torch.from_numpy(code(x.detach().double().numpy())).to(x.dtype)

    class Wrapped(torch.autograd.Function):
        @staticmethod
        def forward(ctx: Any, x: torch.Tensor) -> torch.Tensor:
            ctx.save_for_backward(x)
            return call(function, x)

        @staticmethod
        def backward(ctx: Any, *upstream: torch.Tensor) -> torch.Tensor:
            return upstream[0] * call(slope, ctx.saved_tensors[0])

    x = torch.tensor(at, dtype=torch.float32 if single else torch.float64, requires_grad=True)
    torch.autograd.gradcheck(Wrapped.apply, (x,))


def jax_checker(function: Function, slope: Function, at: Array, single: bool) -> None:
    dtype = np.float32 if single else np.float64

    def call(code: Function, x: Any) -> Any:
        return code(np.asarray(x, dtype=np.float64)).astype(dtype)

    wrapped = jax.custom_vjp(lambda x: call(function, x))
    wrapped.defvjp(
        lambda x: (call(function, x), call(slope, x)),
        lambda saved, upstream: (upstream * saved,),
    )
    jax.test_util.check_grads(wrapped, (at.astype(dtype),), order=1, modes=["rev"])


def rejects(checker: Checker, corpus: Corpus, index: int, batch: Batch) -> bool:
    """Whether the checker raises anything for the gradient or for the Hessian."""
    specimen = corpus.specimens[index]
    count = specimen["predictions"]
    at = np.concatenate(batch.columns[:count])

    def derivative(order: int) -> Function:
        def code(x: Array) -> Array:
            columns = [*np.split(x, count), *batch.columns[count:], batch.parameters]
            answer = corpus.evaluate(index, order, columns)
            if answer.size != (x.size if order else 1):
                raise ValueError("the result has the wrong shape")
            return answer

        return code

    def own_slopes(x: Array) -> Array:
        """Each slope with only its own input moved, so that the Jacobian is diagonal."""
        moved = np.where(np.eye(at.size, dtype=bool), x, at)
        return np.array([derivative(1)(point)[i] for i, point in enumerate(moved)])

    try:
        if at.size == 0:
            return not np.isfinite(derivative(0)(at)).all()
        checker(derivative(0), derivative(1), at, specimen["f32"])
        checker(own_slopes, derivative(2), at, specimen["f32"])
    except (AssertionError, RuntimeError, ValueError):
        return True
    return False


def main() -> None:
    warnings.simplefilter("ignore")
    jax.config.update("jax_enable_x64", True)
    corpus = Corpus()
    numbered = list(enumerate(corpus.specimens))
    wrong = [(index, specimen) for index, specimen in numbered if specimen["defective"]]
    right = [(index, specimen) for index, specimen in numbered if not specimen["defective"]]

    def row(name: str, counts: list[Any]) -> None:
        print(f"| {name} | {' | '.join(map(str, counts))} |")

    row(
        "Checker",
        [
            f"Caught, of {len(wrong)}",
            "Given `Audit`'s input",
            "Named",
            f"False alarms, of {len(right)}",
        ],
    )
    print("|---|---|---|---|---|")
    caught = sum(specimen["rejected"] for _, specimen in wrong)
    named = sum(specimen["named"] for _, specimen in wrong)
    row("`Audit`", [caught, caught, named, sum(specimen["rejected"] for _, specimen in right)])
    peers: dict[str, Checker] = {
        f"PyTorch {torch.__version__} `gradcheck`": pytorch_checker,
        f"JAX {jax.__version__} `check_grads`": jax_checker,
    }
    for name, checker in peers.items():
        found = {i for i, specimen in wrong if rejects(checker, corpus, i, Batch.random(specimen))}
        shown = {
            i
            for i, specimen in wrong
            if specimen["witness"] and rejects(checker, corpus, i, Batch.parse(specimen["witness"]))
        }
        alarms = sum(rejects(checker, corpus, i, Batch.random(specimen)) for i, specimen in right)
        row(name, [len(found), len(found | shown), "-", alarms])


if __name__ == "__main__":
    main()
