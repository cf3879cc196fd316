"""Without options, runs everything and rewrites the figures in docs/benchmarks.md.

With any, it only prints.
"""

import argparse
import json
import os
import re
import subprocess
import sys
from dataclasses import asdict
from importlib import metadata
from pathlib import Path

from . import builds, comparison, peers
from .cases import FLOATS, ROOT, SIZES, Case, all_cases, program
from .comparison import Result

PAGE = ROOT / "docs" / "benchmarks.md"
TABLES = ("small", "threads", "situations", "operations", "scale")
PARTS = ("peers", *TABLES, "builds")
THREADS = (1, 2)
# Other guests of a host take its memory's bandwidth for seconds at a time.
ROUNDS = 2


def options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="benches/run", description=__doc__)
    parser.add_argument("--part", nargs="+", choices=PARTS, help="the sections to run")
    only = parser.add_argument_group("some of the comparisons with the peers")
    only.add_argument("--loss", nargs="+", dest="name", metavar="NAME")
    only.add_argument("--group", nargs="+", metavar="NAME")
    only.add_argument("--float", nargs="+", dest="float_type", choices=FLOATS)
    only.add_argument("--elements", nargs="+", type=int, choices=SIZES)
    only.add_argument("--threads", nargs="+", type=int, choices=THREADS)
    return parser.parse_args()


def select(filters: dict[str, list[object]]) -> list[Case]:
    cases = [case for threads in THREADS for case in all_cases(threads)]
    for field, wanted in filters.items():
        known = dict.fromkeys(getattr(case, field) for case in cases)
        if unknown := [value for value in wanted if value not in known]:
            raise SystemExit(f"nothing matches {unknown[0]}: choose from {list(known)}")
        cases = [case for case in cases if getattr(case, field) in wanted]
    return cases


def compare(cases: list[Case]) -> list[Result]:
    """Everyone's best time, of rounds that lie minutes apart."""

    def best(trials: tuple[Result, ...]) -> Result:
        times = {name: min(trial.times[name] for trial in trials) for name in trials[0].times}
        return Result(trials[0].case, times)

    return list(map(best, zip(*(one_round(cases) for _ in range(ROUNDS)), strict=True)))


def one_round(cases: list[Case]) -> list[Result]:
    results = []
    for threads in sorted({case.threads for case in cases}):
        own = [case for case in cases if case.threads == threads]
        with subprocess.Popen(
            [sys.executable, "-m", "harness.peers"],
            env=peers.environment(threads),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as worker:
            assert worker.stdin and worker.stdout
            json.dump([asdict(case) for case in own], worker.stdin)
            worker.stdin.close()
            for case, line in zip(own, worker.stdout, strict=False):
                results.append(Result(case, json.loads(line)))
                size = comparison.size_name(case.elements, threads)
                print(f"{case.label}, {case.float_type}, {size}", file=sys.stderr)
        if worker.returncode:
            raise SystemExit("the peers did not finish")
    return results


def machine() -> str:
    cpu = dict(re.findall(r"^(.+?)\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
    name = cpu.get("model name", os.uname().machine)
    if "cpu family" in cpu:
        name += f" (family {cpu['cpu family']}, model {cpu['model']})"
    instructions = json.loads(program("list"))["instructions"]
    return f"{name}, {len(os.sched_getaffinity(0))} cores, {instructions}"


def versions() -> str:
    rust = subprocess.check_output(["rustc", "--version"], text=True).split()[1]
    names = ("jax", "optax", "torch", "scikit-learn", "numba")
    return ", ".join([f"Rust {rust}", *(f"{name} {metadata.version(name)}" for name in names)])


def rewrite(sections: dict[str, str]) -> None:
    """Fills the marked regions of the page, and leaves the rest as it is."""
    page = PAGE.read_text()
    for name, text in sections.items():
        start, end = f"<!-- benches/run: {name} -->\n", "<!-- end -->"
        before, found, rest = page.partition(start)
        if not found or end not in rest:
            raise SystemExit(f"{PAGE} has no region that starts with {start}")
        page = f"{before}{start}{text}\n\n{rest[rest.index(end) :]}"
    PAGE.write_text(page)


def main() -> None:
    filters = {name: value for name, value in vars(options()).items() if value}
    is_whole = not filters
    parts = filters.pop("part", PARTS if is_whole else ["peers"])
    if len(os.sched_getaffinity(0)) < max(filters.get("threads", THREADS)):
        raise SystemExit("two threads need two cores")
    build = ["cargo", "build", "--release", "--package", "loss-benches", "--target-dir", "target"]
    subprocess.run(build, cwd=ROOT, check=True)

    sections: dict[str, str] = {}

    def report(name: str, text: str) -> None:
        sections[name] = text.strip()
        print(f"{sections[name]}\n", flush=True)

    report("machine", f"{machine()}. {versions()}.")
    if "peers" in parts:
        results = compare(select(filters))
        unseen = [result for result in results if result.case.group == "Unseen"]
        tuned = [result for result in results if result not in unseen]
        for name, group in {"tuned": tuned, "unseen": unseen}.items():
            if group:
                report(name, f"{comparison.summary(group)}\n\n{comparison.leads(group)}")
        report("times", comparison.times(results))
    for name in TABLES:
        if name in parts:
            report(name, program("table", name).decode())
    if "builds" in parts:
        report("builds", builds.measure())
    if is_whole:
        rewrite(sections)
        comparison.chart(results, PAGE.with_suffix(".svg"), machine())


main()
