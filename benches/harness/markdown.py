"""Tables and figures as text."""

import math
from collections.abc import Iterable


def figure(x: float) -> str:
    """Three significant digits."""
    return f"{x:.{min(3, max(0, 2 - math.floor(math.log10(x))))}f}"


def table(titles: list[str], rows: Iterable[list[str]], labels: int = 1) -> str:
    """The first `labels` columns are text, and the others numbers."""
    rule = "|" + "---|" * labels + "--:|" * (len(titles) - labels)
    first, *rest = (f"| {' | '.join(cells)} |" for cells in [titles, *rows])
    return "\n".join([first, rule, *rest])
