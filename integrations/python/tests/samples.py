"""Runs the samples of the docs. As a script, it runs those that need only NumPy."""

import contextlib
import re
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[3]
SAMPLES = {
    f"{page.name}:{text[: block.start()].count(chr(10)) + 1}": block[1]
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
    for text in [page.read_text(encoding="utf-8")]
    for block in re.finditer(r"(?ms)^```python\n(.*?)^```", text)
}


def run(name: str) -> None:
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        exec(compile(SAMPLES[name], name, "exec"), {"__name__": "sample"})


if __name__ == "__main__":
    names = [
        name for name, code in SAMPLES.items() if not re.search("torch|xgboost|lightgbm", code)
    ]
    assert names
    for name in names:
        run(name)
    print(f"ran {len(names)} samples")
