"""Makes the modules that the library carries importable. It runs before any of them is."""

import importlib.abc
import importlib.machinery
import sys
from collections.abc import Sequence
from types import ModuleType


class Carried(importlib.abc.MetaPathFinder, importlib.abc.ExecutionLoader):
    """Finds and loads one package's submodules from their text."""

    def __init__(self, home: str, sources: dict[str, str]) -> None:
        self.home = home
        self.sources = sources

    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        parent, _, name = fullname.rpartition(".")
        if parent != self.home or f"{name}.py" not in self.sources:
            return None
        return importlib.machinery.ModuleSpec(fullname, self, origin=self.get_filename(fullname))

    def get_source(self, fullname: str) -> str:
        return self.sources[f"{fullname.rpartition('.')[2]}.py"]

    def get_filename(self, fullname: str) -> str:
        # With this ending, tracebacks ask the loader for the text.
        return f"<{self.home}>/{fullname.rpartition('.')[2]}.py"

    def is_package(self, fullname: str) -> bool:
        return False


def install(module: ModuleType, native: ModuleType, sources: list[tuple[str, str]]) -> str:
    """Puts the submodules in place, and returns the name of the package that they are in."""
    # maturin wraps the extension `x` in a package, as `x.x`.
    parent, _, name = module.__name__.rpartition(".")
    if parent.rpartition(".")[2] == name:
        home = parent
    else:
        home = module.__name__
        module.__path__ = []
    native.__name__ = f"{home}._native"
    vars(native)["SOURCES"] = dict(sources)
    sys.modules[native.__name__] = native
    # Last, so that a file of the same name wins.
    sys.meta_path.append(Carried(home, dict(sources)))
    return home
