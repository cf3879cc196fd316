"""Writes the package's type stubs from its declarations: `python -m PACKAGE.stubs [DIRECTORY]`."""

import argparse
import ast
import importlib
import math
import textwrap
from pathlib import Path

from ._classes import COMMON
from ._loss import Loss
from ._native import SOURCES

_HOME = __package__ or ""

_HEADER = """\
# Written by `python -m {home}.stubs` from the declarations.
# mypy: disable-error-code="override"
# pyright: reportIncompatibleMethodOverride=false

{imports}
from ._loss import Floats as _Floats, Input as _Input, Reduction as _Reduction

__version__: str
"""

_METHODS = """\
    def value(self, {0}, reduction: _Reduction = "mean") -> float: ...
    def gradient(self, {0}, reduction: _Reduction = "mean") -> {1}: ...
    def hessian(self, {0}, reduction: _Reduction = "mean") -> {1}: ...
    def value_and_gradient(self, {0}, reduction: _Reduction = "mean") -> tuple[float, {1}]: ...
    def per_sample(self, {0}) -> _Floats: ...
    def best_constant(self, {0}) -> {1}: ...
"""


def files() -> dict[str, str]:
    """The text of each stub file, by name. A submodule that is a file of its own needs none."""
    package = importlib.import_module(_HOME)
    texts = {"py.typed": "", "__init__.pyi": _classes(vars(package))}
    for name, source in SOURCES.items():
        if name.endswith(".pyi"):
            texts[name] = source
        elif not any((Path(folder) / name).exists() for folder in package.__path__):
            texts[f"{name}i"] = _outline(source)
    return texts


def _classes(members: dict[str, object]) -> str:
    imports = "\n".join(
        f"from .{item.__module__.rpartition('.')[2]} import {item.__name__} as {item.__name__}"
        for item in COMMON
    )
    bases: dict[str, str] = {}
    classes = []
    for _, loss in sorted(members.items()):
        if isinstance(loss, type) and issubclass(loss, Loss) and loss is not Loss:
            base = bases.setdefault(_methods(loss), f"_Signature{len(bases) + 1}")
            classes.append(_class(loss, base))
    signatures = [f"class {base}(Loss):\n{methods}" for methods, base in bases.items()]
    return "\n".join([_HEADER.format(home=_HOME, imports=imports), *signatures, *classes])


def _methods(loss: type[Loss]) -> str:
    count = len(loss._default.predictions)

    def each(kind: str) -> str:
        return kind if count == 1 else f"tuple[{', '.join([kind] * count)}]"

    first, *data = loss._arguments.parameters
    arguments = [f"{first}: {each('_Input')}", *(f"{name}: _Input" for name in data)]
    arguments += ["*", "weights: _Input | None = None"]
    return _METHODS.format(", ".join(arguments), each("_Floats"))


def _class(loss: type[Loss], base: str) -> str:
    parameters = loss._constructor.parameters.values()
    defaults = "".join(
        f", {it.name}: float = {it.default if math.isfinite(it.default) else '...'}"
        for it in parameters
    )
    lines = [_quoted(loss.__doc__ or ""), "", f"def __init__(self{defaults}) -> None: ..."]
    for parameter in parameters:
        doc = getattr(loss, parameter.name).__doc__
        body = "\n" + textwrap.indent(_quoted(doc), "    ") if doc else " ..."
        lines += ["@property", f"def {parameter.name}(self) -> float:{body}"]
    return f"class {loss.__name__}({base}):\n" + textwrap.indent("\n".join(lines), "    ") + "\n"


def _quoted(text: str) -> str:
    def escaped(character: str) -> str:
        if character in '\\"':
            return "\\" + character
        return character if character.isprintable() or character == "\n" else ascii(character)[1:-1]

    return '"""' + "".join(map(escaped, text)) + '"""'


def _outline(source: str) -> str:
    """A module without the bodies of its functions."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef):
            has_docstring = ast.get_docstring(node) is not None
            node.body = node.body[:1] if has_docstring else [ast.Expr(ast.Constant(...))]
    return "# mypy: ignore-errors\n" + ast.unparse(tree) + "\n"


def main() -> None:
    """Writes the files."""
    parser = argparse.ArgumentParser(f"python -m {_HOME}.stubs", description=__doc__)
    parser.add_argument("directory", nargs="?", type=Path, help="by default, the package's own")
    directory = parser.parse_args().directory
    folders = importlib.import_module(_HOME).__path__
    if directory is None and not folders:
        parser.error(f"{_HOME} has no directory of its own: name one")
    directory = directory or Path(folders[0])
    directory.mkdir(parents=True, exist_ok=True)
    for name, text in files().items():
        (directory / name).write_text(text, encoding="utf-8")
    print(f"wrote the stubs of {_HOME} to {directory}")


if __name__ == "__main__":
    main()
