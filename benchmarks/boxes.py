"""Boxes against cones on halfspaces, as CPU seconds in one run.

    python benchmarks/boxes.py FOLDER [PART ...]

FOLDER holds bupa.csv, phoneme.csv, pima.csv, rice.csv and magic.csv, each with its label last. The
parts `plain`, `ties`, `constraints` and `certificate` run by default. `large`, `threads` and
`magic` take from minutes to half an hour.
"""

import argparse
import resource
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

import maxagree as ma
from maxagree.constraints import MaxErrors, Signs

Cases = Iterator[tuple[str, ma.Problem, str]]


def table(folder: Path, name: str, columns: list[int] | None = None) -> ma.BSH:
    """Columns count from 1."""
    cells = np.loadtxt(folder / f"{name}.csv", delimiter=",", skiprows=1)
    features = cells[:, :-1] if columns is None else cells[:, np.array(columns) - 1]
    return ma.BSH(features, cells[:, -1] == cells[:, -1].max())


def whole_numbers(rows: int, levels: list[int], noise: float) -> ma.BSH:
    """Features with these numbers of values, and labels that follow a halfspace but for noise."""
    rng = np.random.default_rng(0)
    features = np.floor(rng.beta(2, 2, (rows, len(levels))) * levels).astype(int)
    scores = (
        (features - features.mean(axis=0)) / features.std(axis=0) @ rng.normal(size=len(levels))
    )
    return ma.BSH(features, scores / scores.std() + noise * rng.normal(size=rows) > 0)


def plain(folder: Path) -> Cases:
    yield "bupa", table(folder, "bupa"), "0"
    yield "phoneme", table(folder, "phoneme"), "0"
    yield "pima, six columns", table(folder, "pima", [1, 2, 3, 6, 7, 8]), "0"


def ties(folder: Path) -> Cases:
    yield "500 x 6, 4 to 10 values", whole_numbers(500, [4, 5, 6, 8, 10, 10], 0.7), "0"
    yield "300 x 7, 3 to 10 values", whole_numbers(300, [3, 4, 4, 5, 6, 8, 10], 0.5), "0"
    yield "1,500 x 6, 4 to 34 values", whole_numbers(1500, [4, 4, 4, 4, 16, 34], 1.4), "0"


def constraints(folder: Path) -> Cases:
    bupa = table(folder, "bupa")
    yield "bupa, no negative weight", bupa.subject_to(Signs(bupa.columns)), "0"
    yield "bupa, 10 false positives", bupa.subject_to(MaxErrors(10, bupa.labels < 0)), "0"
    yield "bupa standardised, margin 1/100", ma.reductions.Standardise().instance(bupa), "1/100"


def timed(function: Callable, *arguments: object, **options: object) -> tuple:
    began = time.process_time()
    return function(*arguments, **options), time.process_time() - began


def within(seconds: float) -> Callable:
    """A limit on CPU time, which other work on the machine does not use up."""
    end = time.process_time() + seconds

    def progress(now: ma.Progress) -> None:
        if time.process_time() > end:
            raise ma.Stop

    return progress


def count(result: ma.Result) -> str:
    return f"{result.count}" + (f" to {result.bound}" if result.count != result.bound else "")


def compare(cases: Cases, seconds: float) -> None:
    for name, problem, margin in cases:
        boxes, ours = timed(ma.solve, problem, "auto", margin, progress=within(seconds))
        cones, theirs = timed(ma.solve, problem, "cones", margin, progress=within(seconds))
        ratio = f"{'over ' if cones.count != cones.bound else ''}{theirs / ours:.0f}x"
        print(f"{name}: {boxes.method} {count(boxes)} in {ours:.2f} s; ", end="")
        print(f"cones {count(cones)} in {theirs:.1f} s; {ratio}", flush=True)


def certify(folder: Path, name: str) -> None:
    problem = table(folder, name)
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "proof")
        result, writing = timed(ma.solve, problem, certificate=path)
        bound, checking = timed(ma.check_certificate, problem, path)
        print(f"{name}: {count(result)}, {result.details['nodes']:,} boxes; ", end="")
        print(f"{path.stat().st_size / 1e6:.1f} MB written in {writing:.1f} s; ", end="")
        print(f"the bound {bound} checked in {checking:.1f} s", flush=True)


def threads(folder: Path) -> None:
    for name in ("rice", "pima"):
        one, two = (ma.solve(table(folder, name), threads=k).seconds for k in (1, 2))
        print(f"{name}: {one:.1f} s of wall time, {two:.1f} s on two threads; {one / two:.2f}x")


def magic(folder: Path, seconds: float) -> None:
    for features in (6, 7, 8):
        problem = table(folder, "magic", list(range(1, features + 1)))
        result, spent = timed(ma.solve, problem, time_limit=seconds)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
        print(
            f"magic, {features} features: {count(result)} in {spent:.0f} s; {peak:.0f} MB",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", default=["plain", "ties", "constraints", "certificate"])
    parser.add_argument("--seconds", type=float, default=600, help="the limit of one search")
    given = parser.parse_args()
    folder, seconds = given.folder, given.seconds
    parts = {
        "plain": lambda: compare(plain(folder), seconds),
        "ties": lambda: compare(ties(folder), seconds),
        "constraints": lambda: compare(constraints(folder), seconds),
        "certificate": lambda: certify(folder, "bupa"),
        "large": lambda: [certify(folder, name) for name in ("rice", "pima")],
        "threads": lambda: threads(folder),
        "magic": lambda: magic(folder, seconds),
    }
    if unknown := set(given.parts) - set(parts):
        parser.error(f"no part is named {min(unknown)}; there are {', '.join(parts)}")

    small = whole_numbers(200, [50] * 5, 1)  # Loading the kernels is not to be timed.
    for method in ("boxes", "cones"):
        ma.solve(small, method, time_limit=1), ma.solve(small, method, "1/1000", time_limit=1)
    for part in given.parts:
        parts[part]()


if __name__ == "__main__":
    main()
