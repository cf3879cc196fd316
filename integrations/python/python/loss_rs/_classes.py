"""Makes a class of each declaration."""

import keyword
import re
import textwrap
import unicodedata
from collections.abc import Iterable
from inspect import Parameter, Signature
from types import ModuleType

from ._audit import audit, verify
from ._loss import Loss, Shared, SumOver
from ._native import VERSION, Kernel
from ._register import Finding, Register

COMMON = (Finding, Loss, Register, Shared, SumOver, audit, verify)


def export(module: ModuleType, home: str, kernels: list[Kernel]) -> None:
    """Fills the extension module."""
    items: dict[str, object] = {item.__name__: item for item in COMMON}
    for kernel in kernels:
        (name,) = _names([kernel.name], ())
        if name in items:
            raise ImportError(f"{home} cannot export two things that are called {name}")
        items[name] = _declare(name, kernel, home)
    vars(module).update(items, __all__=sorted(items), __version__=VERSION)


def _declare(name: str, kernel: Kernel, home: str) -> type:
    by_position = Parameter.POSITIONAL_OR_KEYWORD
    parameters = _names(
        (name for name, _ in kernel.parameters), [*dir(Loss), "declaration", "self"]
    )
    constructor = Signature(
        [
            Parameter(name, by_position, default=default)
            for name, (_, default) in zip(parameters, kernel.parameters, strict=True)
        ]
    )
    declared = ["_".join(name for name, _, _ in kernel.predictions)]
    declared += [name for name, _, _ in kernel.data]
    arguments = _names(declared, ["self", "weights", "reduction"])

    docs, parameter_docs = kernel.docs()
    members: dict[str, object] = {
        "__module__": home,
        "__doc__": _docstring(kernel, docs),
        "__slots__": (),
        "__signature__": constructor,
        "_default": kernel,
        "_constructor": constructor,
        "_arguments": Signature([Parameter(name, by_position) for name in arguments]),
        "declaration": kernel.source,
    }
    for position, (parameter, doc) in enumerate(zip(parameters, parameter_docs, strict=True)):
        members[parameter] = _getter(position, doc)
    return type(name, (Loss,), members)


def _getter(position: int, doc: str) -> property:
    return property(lambda loss: loss._kernel.parameters[position][1], doc=doc or None)


def _names(declared: Iterable[str], reserved: Iterable[str]) -> list[str]:
    """Names that Python accepts: `[x1, y1]` is `x1_y1`, and `lambda` is `lambda_`."""
    taken = {*reserved, *keyword.kwlist}
    names = []
    for written in declared:
        name = "_".join(re.findall(r"[^\s\[\],]+", unicodedata.normalize("NFKC", written)))
        while name in taken:
            name += "_"
        taken.add(name)
        names.append(name)
    return names


def _docstring(kernel: Kernel, docs: str) -> str:
    """The doc comment, and then the formula without its worked cases."""
    source = re.sub(r"(?m)^\s*(///|#\[).*\n", "", kernel.source)
    source = re.sub(r"(?m)^ *case [^;]*=>[^;]*;\n", "", source)
    # A link of rustdoc's, [`Huber`] or [`Huber`](crate::Huber), keeps its text.
    prose = re.sub(r"\[(`[^`]*`)\](\([\w:]*\))?", r"\1", docs.strip())
    formula = textwrap.indent(source.strip(), "    ")
    return f"{prose or 'A loss declared with `loss!`.'}\n\nThe declaration::\n\n{formula}\n"
