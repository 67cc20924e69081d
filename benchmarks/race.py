"""Whether `auto` keeps up with the best named method, on small instances that are awkward.

    python benchmarks/race.py --instances 300 --seed 0

The aim is at most 3 times the processor time of the best named method, plus 0.1 s. So a named
method is run only if `auto` took longer than that allowance, and only for as long as could matter.
"""

import argparse
import time

import numpy as np

import maxagree as ma
from maxagree.constraints import IntegerWeights, Linear, MaxErrors, MaxFeatures, Required, Signs
from maxagree.numerics.compile_clock import load_clock
from maxagree.solvers.registry import ENGINES

FACTOR, ALLOWANCE = 3, 0.1
VALUES = ("plain", "tied", "wild values", "blurred ties")
WEIGHTS = ("unit", "small", "wild")


def weights_of(kind: str, items: int, rng: np.random.Generator) -> np.ndarray:
    if kind == "wild":
        return np.ceil(10.0 ** rng.uniform(0, rng.choice([3, 6, 12]), items)).astype(np.int64)
    return rng.integers(1, 2 if kind == "unit" else 6, items)


def on_rows(problem: ma.Problem, rng: np.random.Generator) -> list:
    rows = rng.permutation(len(problem))[: len(problem) // 3]
    cap = MaxErrors(int(problem.weights[rows].sum() * rng.uniform(0.05, 0.3)), rows)
    return [Required(rows[:2]), cap]


def table(rng: np.random.Generator) -> tuple[str, ma.Problem, float]:
    m, d = int(rng.integers(25, 70)), int(rng.integers(3, 8))
    values, weights = rng.choice(VALUES), rng.choice(WEIGHTS)
    X = rng.integers(-2, 3, (m, d))
    if values == "plain":
        X = rng.normal(size=(m, d)).round(3)
    y = np.where(X @ rng.normal(size=d) + rng.normal(0, rng.choice([1, 3, 9]), m) > 0, 1, -1)
    if values == "wild values":
        X = X * 10.0 ** rng.integers(-12, 12, (m, d))
    elif values == "blurred ties":
        X = (X - X.mean(axis=0)) / X.std(axis=0)
    problem = ma.BSH(X, y, weights_of(weights, m, rng))
    limits = [Signs(["x1", "x2"]), Linear({"x1": 1, "x2": -1}, ">="), MaxFeatures(d - 1)]
    constraints = [*on_rows(problem, rng), *limits, IntegerWeights(3), None, None, None]
    if constraint := constraints[rng.integers(len(constraints))]:
        problem = problem.subject_to(constraint)
    margin = 0.02 if rng.random() < 0.15 else 0
    name = f"{m} x {d}, {values}, {weights} weights, {constraint and constraint.name}, {margin}"
    return name, problem, margin


def formula(rng: np.random.Generator) -> tuple[str, ma.Problem, float]:
    n, weights = int(rng.integers(20, 70)), rng.choice(WEIGHTS)
    m = int(n * rng.choice([2, 5, 10]))
    clauses = rng.integers(1, n + 1, (m, 2)) * rng.choice([-1, 1], (m, 2))
    problem = ma.MaxE2Sat(n, clauses, weights_of(weights, m, rng))
    if constraint := [*on_rows(problem, rng), None, None][rng.integers(4)]:
        problem = problem.subject_to(constraint)
    name = f"{m} clauses on {n}, {weights} weights, {constraint and constraint.name}"
    return name, problem, 0


def seconds(problem: ma.Problem, method: str, margin: float, limit: float) -> float:
    """Processor time to a proof, or infinity. A run that had to load code is repeated."""
    began, loaded = time.process_time(), load_clock.seconds

    def stop_at_the_limit(now: ma.Progress) -> None:
        if time.process_time() - began > limit:
            raise ma.Stop

    try:
        result = ma.solve(problem, method, margin, progress=stop_at_the_limit)
    except ma.InputError:
        return np.inf
    spent = time.process_time() - began
    if load_clock.seconds - loaded > 0.05:
        return seconds(problem, method, margin, limit)
    return np.inf if result.status == "stopped" else spent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--instances", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--time-limit", type=float, default=3, help="for auto (default 3)")
    args = parser.parse_args()
    named = [name for name, engine in ENGINES.items() if engine.tree]
    total, late, still_open = 0.0, 0, 0
    for k in range(args.instances):
        name, problem, margin = (table if k % 4 else formula)(np.random.default_rng([args.seed, k]))
        auto = seconds(problem, "auto", margin, args.time_limit)
        total, still_open = total + min(auto, args.time_limit), still_open + (auto == np.inf)
        if (limit := (min(auto, args.time_limit) - ALLOWANCE) / FACTOR) > 0:
            best, method = min((seconds(problem, each, margin, limit), each) for each in named)
            if best < limit:
                late += 1
                print(f"{k}: {name}: auto {auto:.2f} s, {method} {best:.3f} s", flush=True)
    print(
        f"auto missed the aim on {late} of {args.instances} instances, and left {still_open} open"
    )
    print(f"it took {total:.1f} s in all")


if __name__ == "__main__":
    main()
