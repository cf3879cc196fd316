"""The record of one verification."""

from __future__ import annotations

import html
import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ._native import Record


@dataclass(frozen=True, eq=False)
class Finding:
    """One defect, with the smallest input that shows it."""

    id: str
    """Stays the same when the seed changes and when other findings come or go."""
    stream: str
    """One of "analytical", "gradient" or "edge"."""
    severity: str
    """One of "minor", "major" or "critical"."""
    cause: str
    """What is likely to be wrong, such as "divided_by_n"."""
    summary: str
    subject: str = field(repr=False)
    """The piece, boundary, case or claim that it is about, if any."""
    parameters: dict[str, float] = field(repr=False)
    inputs: dict[str, NDArray[np.float64]] = field(repr=False)
    observed: NDArray[np.float64] = field(repr=False)
    expected: NDArray[np.float64] = field(repr=False)
    factor: float | None = field(repr=False)
    """Observed over expected, where the defect is an error of scale."""
    disposition: dict[str, str] | None = field(repr=False)
    """The note, under the key "code_change" or "clarification"."""
    _text: str = field(repr=False)

    def __str__(self) -> str:
        return self._text


def _finding(record: dict[str, Any], text: str) -> Finding:
    def numbers(values: list[float | str], row_len: int | None = None) -> NDArray[np.float64]:
        array = np.array([float(value) for value in values], dtype=np.float64)
        return array.reshape(-1, row_len) if row_len else array

    plain = ("id", "stream", "severity", "cause", "summary", "subject", "disposition")
    return Finding(
        **{key: record[key] for key in plain},
        parameters={it["name"]: float(it["value"]) for it in record["parameters"]},
        inputs={it["name"]: numbers(it["values"], it["row_len"]) for it in record["inputs"]},
        observed=numbers(record["observed"]),
        expected=numbers(record["expected"]),
        factor=None if record["factor"] is None else float(record["factor"]),
        _text=text,
    )


class Register:
    """What was checked, what was found and what was decided. A notebook shows it as a page."""

    def __init__(self, json: str) -> None:
        self._record = Record(json)

    @classmethod
    def from_json(cls, json: str) -> Self:
        """Reads what `to_json` wrote, here or in Rust."""
        return cls(json)

    def passed(self) -> bool:
        """Whether no finding is above minor and no stream is inconclusive."""
        return self._record.passed()

    def is_complete(self) -> bool:
        """Whether every stream has passed, or has a disposition for each of its findings."""
        return self._record.is_complete()

    @property
    def verdict(self) -> str:
        """The worst of the streams' verdicts: "pass", "inconclusive" or "fail"."""
        return self._record.verdict()

    @property
    def streams(self) -> dict[str, str]:
        """The verdicts of "analytical", "gradient" and "edge"."""
        return dict(self._record.verdicts())

    @property
    def findings(self) -> list[Finding]:
        """The findings, the most severe first."""
        records = json.loads(self.to_json())["findings"]
        return list(map(_finding, records, self._record.descriptions()))

    def dispose(
        self, id: str, *, code_change: str | None = None, clarification: str | None = None
    ) -> None:
        """Records what was decided about a finding: the code changes, or the specification does."""
        if (code_change is None) == (clarification is None):
            raise TypeError("give one note, as either `code_change` or `clarification`")
        self._record.dispose(id, clarification is None, code_change or clarification or "")

    def to_json(self) -> str:
        """The whole register as JSON."""
        return self._record.to_json()

    def to_markdown(self) -> str:
        """The register as Markdown."""
        return self._record.to_markdown()

    def to_html(self) -> str:
        """One self-contained page."""
        return self._record.to_html()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the register in the format that the name ends in: .html, .json, .md or .txt."""
        formats = {
            ".html": self.to_html,
            ".json": self.to_json,
            ".md": self.to_markdown,
            ".txt": self.__str__,
        }
        path = Path(path)
        if path.suffix not in formats:
            raise ValueError(f"{path.name!r} must end in one of {', '.join(formats)}")
        path.write_bytes(formats[path.suffix]().encode())

    def __bool__(self) -> bool:
        # Otherwise `assert audit(...)` could not fail.
        return self.passed()

    def __repr__(self) -> str:
        return self._record.to_text()

    def __eq__(self, other: object) -> bool:
        return self.to_json() == other.to_json() if isinstance(other, Register) else NotImplemented

    def __reduce__(self) -> tuple[type[Self], tuple[str]]:
        return type(self), (self.to_json(),)

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and the notebook's apart.
        return (
            '<iframe sandbox title="Verification register" '
            'style="width: 100%; height: 48rem; border: 0" '
            f'srcdoc="{html.escape(self.to_html())}"></iframe>'
        )
