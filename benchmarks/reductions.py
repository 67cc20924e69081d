"""Time and memory of the reductions as their output grows: `python benchmarks/reductions.py`.

Growth is linear if the cost per stored entry of the output stays level from size to size.
"""

import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from typing import Any

import networkx as nx
import numpy as np

import maxagree as ma
from maxagree.reductions import Project, Reduction, Standardise

DIMENSION = 10


def table(rows: int, *, decimals: int | None = 3) -> tuple[np.ndarray, np.ndarray]:
    random = np.random.default_rng(0)
    points = random.normal(size=(rows, DIMENSION))
    return points if decimals is None else points.round(decimals), random.choice([1, -1], rows)


def formula(clauses: int) -> ma.MaxE2Sat:
    """With a variable for every three clauses, so that the points are sparse."""
    random, n = np.random.default_rng(0), clauses // 3
    signs = random.choice([1, -1], (clauses, 2))
    return ma.MaxE2Sat(n, random.integers(1, n + 1, (clauses, 2)) * signs)


def seconds(work: Callable[[], Any]) -> tuple[Any, float]:
    start = time.process_time()
    return work(), time.process_time() - start


def measure(name: str, reduction: Reduction, build: Callable[[], Any]) -> None:
    problem, building = seconds(build)
    reduced, mapping = seconds(lambda: reduction.apply(problem))
    solution = (
        ma.Assignment([True] * problem.n)
        if problem.solution_type is ma.Assignment
        else ma.Halfspace(range(1, DIMENSION + 1))
    )
    _, both_ways = seconds(lambda: reduced.pull_back(reduced.push_forward(solution)))
    tracemalloc.start()
    reduction.apply(problem)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    target = reduced.target
    entries = len(target.points.entries) if hasattr(target, "points") else target.literals.size
    print(
        f"{name:<26}{len(problem):>8}{building:>9.3f}{mapping:>9.3f}{both_ways:>11.3f}"
        f"{mapping / entries * 1e9:>10.0f}{peak / entries:>13.0f}",
        flush=True,
    )


def main() -> None:
    to_ball = ma.chain(ma.BSH, ma.DOB)
    cases: dict[str, tuple[Reduction, Callable[[int], Any]]] = {
        "BSH -> DOB, 3 decimals": (to_ball, lambda m: ma.BSH(*table(m))),
        "BSH -> DOB, full floats": (to_ball, lambda m: ma.BSH(*table(m, decimals=None))),
        "Standardise": (Standardise(), lambda m: ma.BSH(*table(m))),
        "DHem -> BSH": (Project(), lambda m: ma.DHem(table(m)[0])),
        "MaxE2Sat -> DOB": (ma.chain(ma.MaxE2Sat, ma.DOB), formula),
        "MaxCut -> MaxE2Sat": (
            ma.chain(ma.MaxCut, ma.MaxE2Sat),
            lambda m: ma.MaxCut(nx.cycle_graph(m)),
        ),
    }
    print("Seconds of processor time to build the source, to reduce it, and to map a solution.")
    print(f"{'':<26}{'items':>8}{'build':>9}{'reduce':>9}{'both ways':>11}  ns/entry  bytes/entry")
    for name, (reduction, build) in cases.items():
        for items in (1_000, 10_000, 100_000):
            measure(name, reduction, partial(build, items))


if __name__ == "__main__":
    main()
