"""The times of `loss!` and its peers, as ratios, tables and a chart."""

from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

from .cases import FLOATS, SIZES, Case
from .markdown import figure, table

FRAMEWORKS = ("JAX", "PyTorch", "torch.compile", "scikit-learn")
PEERS = (*FRAMEWORKS, "Numba", "Rust")
# A case is bound by arithmetic if the fastest peer takes over this many times the streaming loop.
ARITHMETIC = 4


@dataclass
class Result:
    """The nanoseconds per element of all who ran a case."""

    case: Case
    times: dict[str, float]

    def fastest(self, peers: tuple[str, ...] = PEERS) -> str:
        return min((peer for peer in peers if peer in self.times), key=self.times.__getitem__)

    def lead(self, peers: tuple[str, ...] = PEERS) -> float:
        """How many times faster `loss!` is than the fastest of these."""
        return self.times[self.fastest(peers)] / self.times["loss!"]

    @property
    def over_stream(self) -> float:
        return self.times["loss!"] / self.times["Stream"]

    @property
    def is_arithmetic(self) -> bool:
        return self.times[self.fastest()] > ARITHMETIC * self.times["Stream"]


def size_name(elements: int, threads: int) -> str:
    return f"{elements:,} elements, {threads} thread{'s' * (threads > 1)}"


def by_size(results: list[Result], least: int = 0) -> dict[str, list[Result]]:
    groups: dict[str, list[Result]] = {}
    for result in sorted(results, key=lambda result: (result.case.threads, result.case.elements)):
        if result.case.elements >= least:
            name = size_name(result.case.elements, result.case.threads)
            groups.setdefault(name, []).append(result)
    return groups


def summary(results: list[Result]) -> str:
    """The large cases, apart by what bounds them."""
    groups = by_size(results, SIZES[1])
    groups["All"] = [result for group in groups.values() for result in group]
    arithmetic, memory = [], []
    for name, group in groups.items():
        if leads := [result.lead() for result in group if result.is_arithmetic]:
            ratios = [geometric_mean(leads), min(leads), max(leads)]
            counts = [len(leads), *(sum(lead < bar for lead in leads) for bar in (3, 2))]
            arithmetic.append([name, *(f"{x:.2f}" for x in ratios), *map(str, counts)])
        if rest := [result for result in group if not result.is_arithmetic]:
            over = [result.over_stream for result in rest]
            ratios = [geometric_mean(over), max(over), min(r.lead(FRAMEWORKS) for r in rest)]
            ratios.append(geometric_mean(result.lead() for result in rest))
            counts = [len(over), sum(ratio > 1.3 for ratio in over)]
            memory.append([name, *(f"{x:.2f}" for x in ratios), *map(str, counts)])
    leads_titles = ["Lead, geometric mean", "Least", "Greatest", "Cases", "Under 3", "Under 2"]
    stream_titles = ["Time over the stream's, geometric mean", "Greatest"]
    stream_titles += ["Least lead over a framework", "Lead, geometric mean", "Cases", "Over 1.3"]
    return "\n\n".join(
        [
            table(["Bound by arithmetic", *leads_titles], arithmetic),
            table(["Bound by memory", *stream_titles], memory),
        ]
    )


def leads(results: list[Result]) -> str:
    """Every lead over the fastest peer."""
    groups = by_size(results)
    rows: dict[str, dict[str, str]] = {}
    for result in results:
        case = result.case
        mark = "" if result.is_arithmetic or case.elements < SIZES[1] else " m"
        cells = rows.setdefault(f"{case.label}, {case.float_type}", {})
        cells[size_name(case.elements, case.threads)] = f"{result.lead():.2f}{mark}"
    lines = [[name, *(cells.get(size, "") for size in groups)] for name, cells in rows.items()]
    return table(["Loss", *groups], lines)


def times(results: list[Result]) -> str:
    """Every time, folded away by size."""
    names = ["loss!", "AVX2", "Stream", *PEERS]

    def row(result: Result) -> list[str]:
        cells = {name: figure(time) for name, time in result.times.items()}
        cells[result.fastest()] = f"**{cells[result.fastest()]}**"
        return [
            f"{result.case.label}, {result.case.float_type}",
            *(cells.get(name, "") for name in names),
            f"{result.lead():.2f}",
            f"{result.over_stream:.2f}",
        ]

    titles = ["Loss", *names, "Lead", "Over stream"]
    return "\n\n".join(
        f"<details><summary>{name}</summary>\n\n{table(titles, map(row, group))}\n\n</details>"
        for name, group in by_size(results).items()
    )


def chart(results: list[Result], path: Path, machine: str) -> None:
    """Bars of the leads on one thread, each loss at the smaller of its large sizes."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure
    from matplotlib.patches import Patch

    colours = {True: "#1f6fb2", False: "#a3adb8"}
    drawing = Figure(figsize=(9, 11), layout="constrained")
    panels = drawing.subplots(1, 2, sharex=True, sharey=True)
    for axes, float_type in zip(panels, FLOATS, strict=True):
        shown: dict[str, Result] = {}
        for result in results:
            case = result.case
            if (case.float_type, case.threads) == (float_type, 1) and case.elements >= SIZES[1]:
                shown[case.label] = result
        bars = axes.barh(
            list(shown),
            [result.lead() for result in shown.values()],
            color=[colours[result.is_arithmetic] for result in shown.values()],
        )
        notes = [f"{result.lead():.1f} × {result.fastest()}" for result in shown.values()]
        axes.bar_label(bars, notes, padding=3, fontsize=8, bbox={"color": "white", "pad": 0})
        axes.axvline(1, color="black", linewidth=0.7, zorder=0)
        axes.set(title=float_type, xlabel="times faster than the fastest peer")
        axes.set_ylim(len(shown) - 0.4, -0.6)
        axes.margins(x=0.45)
        axes.spines[["top", "right"]].set_visible(False)
    legend = [Patch(color=colours[True]), Patch(color=colours[False])]
    drawing.legend(
        legend, ["bound by arithmetic", "bound by memory"], loc="outside lower center", ncols=2
    )
    drawing.suptitle(
        f"Weighted value and gradient on one thread, {SIZES[1]:,} elements"
        f" ({SIZES[2]:,} for longer rows)\n{machine}",
        fontsize=10,
    )
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "loss"}):
        drawing.savefig(path, metadata={"Date": None})
