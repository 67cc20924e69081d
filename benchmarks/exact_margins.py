"""Exact margins: beside margin 0, beside the conflict search, and as a whole curve.

    python benchmarks/exact_margins.py [FOLDER] [--only ratios,curves,crossover]

It takes the folder's CSV files with 2 to 4 features, or else seeded instances, and standardises
them. Times are CPU seconds on one thread. `crossover` is the evidence for `method="auto"`.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import maxagree as ma
from maxagree.instances import gaussian_classes
from maxagree.reductions import Standardise

MARGINS = ("1/100", "1/20", "1/10")


def timed(run: Callable[[], Any]) -> tuple[Any, float]:
    """The least of up to five runs, where they are short."""
    times: list[float] = []
    while len(times) < 5 and sum(times) < 0.2:
        began = time.process_time()
        result = run()
        times.append(time.process_time() - began)
    return result, min(times)


def show(*cells: Any) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def cell(result: ma.Result, seconds: float) -> str:
    count = result.count if result.status == "optimal" else f"{result.count}..{result.bound}"
    return f"{count} in {seconds:.2g}"


def ratios(problems: dict[str, ma.BSH], limit: float) -> None:
    show("data", "m", "n", "margin 0", *MARGINS)
    found = []
    for name, problem in problems.items():
        runs = [timed(partial(ma.solve, problem, "auto", mu, 10 * limit)) for mu in (0, *MARGINS)]
        found += [seconds / runs[0][1] for _, seconds in runs[1:]]
        show(name, len(problem), problem.dimension, *(cell(*run) for run in runs))
    print(f"over margin 0: geometric mean {geometric_mean(found):.2f}, at most {max(found):.1f}\n")


def curves(problems: dict[str, ma.BSH], limit: float) -> None:
    show("data", "steps up to 1/10", "s", "a search at each step, s", "legal up to")
    for name, problem in problems.items():
        curve, seconds = timed(partial(ma.margin_curve, problem, "1/10", time_limit=5 * limit))
        ends = [step.end.high for step in curve.steps[:-1]]
        sample = ends[:: 1 + len(ends) // 4]
        each = [timed(partial(ma.solve, problem, margin=mu, time_limit=limit))[1] for mu in sample]
        separately = f"{len(ends) * sum(each) / len(each):.2g}" if each else ""
        legal = curve.legal_margin and f"{curve.legal_margin.low:.3g}"
        spent = "> " * (not curve.complete) + f"{seconds:.2g}"
        show(name, len(curve.steps), spent, separately, legal)
    print()


def crossover(problems: dict[str, ma.BSH], limit: float) -> None:
    show("m", "n", "distance", "margin", "cones", "conflicts")
    for n in 4, 5, 6:
        for m, distance in (80, 1.5), (300, 3), (300, 1.5):
            problem = gaussian_classes(m, n, distance=distance)
            for mu in "1/50", "1/5":
                runs = (
                    partial(ma.solve, problem, way, mu, limit) for way in ("cones", "conflicts")
                )
                show(m, n, distance, mu, *(cell(*timed(run)) for run in runs))


def main() -> None:
    parts = {part.__name__: part for part in (ratios, curves, crossover)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--only", default=",".join(parts))
    parser.add_argument("--limit", type=float, default=3, help="seconds for one search")
    args = parser.parse_args()
    problems = {f"Gaussian {n}": gaussian_classes(500, n, distance=1.5) for n in (2, 3, 4)}
    if args.folder:
        problems = {path.stem: ma.read(path) for path in sorted(args.folder.glob("*.csv"))}
    problems = {
        name: Standardise().instance(problem)
        for name, problem in problems.items()
        if 2 <= problem.dimension <= 4
    }
    for method, margin in ("cones", 0), ("cones", 0.1), ("conflicts", 0.1):  # Load the kernels.
        ma.solve(gaussian_classes(40, 2), method, margin)
    for name in args.only.split(","):
        parts[name](problems, args.limit)


if __name__ == "__main__":
    main()
