"""Carries a loss's data columns through a booster, which has room for one label."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import plain, unwrap
from ._native import Kernel

Array = NDArray[Any]

# A key is the float32 with the bits _FIRST_KEY + row. Those lie between -4e-31 and -2e-21, where
# no real label does, and survive any slicing, shuffling and widening that a host may do.
_FIRST_KEY = 0x8D00_0000
_MOST_KEYS = 1 << 28


class Labels:
    """Turns data into labels, and labels back into data.

    Where the host can hold the data, the label is the data itself. Otherwise the columns stay in a
    table here, and the label is a key to the sample's row.
    """

    def __init__(self, kernel: Kernel, data: tuple[Any, ...], takes_matrix: bool) -> None:
        self.name = kernel.name
        self.names = [name for name, _, _ in kernel.data]
        self._count(data)
        self.shared = {position: it for position, it in enumerate(data) if unwrap(it)[1]}
        own = [position for position in range(len(data)) if position not in self.shared]
        if not own:
            raise ValueError(f"{self.name} has no data that differs by sample, to learn from")
        self.own = own
        self.shapes = [self._column(data, position).shape[1:] for position in own]
        self.has_keys = len(own) > 1 or (self.shapes[0] not in ((), (1,)) and not takes_matrix)
        self.table: list[Array] = []

    def columns(self, data: tuple[Any, ...]) -> list[Array]:
        """The data that is not shared. What is shared may be left out."""
        if len(data) == len(self.own):
            given = iter(data)
            data = tuple(self.shared.get(it) or next(given) for it in range(len(self.names)))
        self._count(data)
        columns = [self._column(data, position) for position in self.own]
        for position, column, shape in zip(self.own, columns, self.shapes, strict=True):
            wanted = (len(columns[0]), *shape)
            if column.shape != wanted:
                subject = f"{self.name}: `{self.names[position]}`"
                raise ValueError(f"{subject} has shape {column.shape}, but needs {wanted}")
        return columns

    def with_shared(self, columns: list[Array]) -> list[Any]:
        """All of the data, in the order of the signature."""
        given = iter(columns)
        return [self.shared.get(position) or next(given) for position in range(len(self.names))]

    def encode(self, columns: list[Array]) -> Array:
        """The label to give the host."""
        if not self.has_keys:
            return columns[0][:, 0] if self.shapes[0] == (1,) else columns[0]
        first = len(self.table[0]) if self.table else 0
        end = first + len(columns[0])
        if end > _MOST_KEYS:
            raise ValueError(f"an objective holds the data of at most {_MOST_KEYS:,} samples")
        earlier = self.table or [column[:0] for column in columns]
        self.table = [np.concatenate(pair) for pair in zip(earlier, columns, strict=True)]
        return np.arange(_FIRST_KEY + first, _FIRST_KEY + end, dtype=np.uint32).view(np.float32)

    def decode(self, label: Any, samples: int) -> list[Array]:
        """The columns behind the label that the host gives back."""
        label = plain(label, f"{self.name}: the label")
        shape = (samples,) if self.has_keys else (samples, *self.shapes[0])
        if label.size != np.prod(shape):
            raise ValueError(f"{self.name}: the label has shape {label.shape}, but needs {shape}")
        if not self.has_keys:
            return [label.reshape(shape)]
        rows = label.reshape(shape).astype(np.float32).view(np.uint32) - np.uint32(_FIRST_KEY)
        if (rows >= len(self.table[0])).any():
            raise ValueError(
                f"{self.name} has more data than the booster can hold. As the label, give it "
                "`objective.label` for the training set, and `objective.label_of(...)` for others"
            )
        return [column[rows] for column in self.table]

    def _count(self, data: tuple[Any, ...]) -> None:
        if len(data) != len(self.names):
            names = ", ".join(self.names)
            hint = (
                "`weights` is given by name"
                if len(data) > len(self.names)
                else f"write Objective(loss, {names}), so that it can find a start"
            )
            raise TypeError(f"{self.name} has the data ({names}), but got {len(data)}: {hint}")

    def _column(self, data: tuple[Any, ...], position: int) -> Array:
        subject = f"{self.name}: `{self.names[position]}`"
        column = plain(data[position], subject)
        if column.ndim not in (1, 2):
            raise ValueError(f"{subject} has shape {column.shape}, but needs one or two axes")
        return column
