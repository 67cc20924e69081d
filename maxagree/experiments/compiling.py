"""Compiling every kernel now, by giving each search a small instance that takes it everywhere.

numba compiles a kernel for the types that it is first called with, so a real call is the one sure
way to get the code that a user's call will need. A test fails if some kernel is not reached.
"""

import itertools
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from maxagree import instances
from maxagree.constraints import IntegerWeights, MaxErrors, MaxFeatures, Required, Signs
from maxagree.depth import tukey_depth
from maxagree.margins import approximate
from maxagree.problems import BSH, MaxCut, MaxE2Sat, Problem
from maxagree.proofs.checking import check_certificate
from maxagree.solvers.solving import solve
from maxagree.stopping import Stop

_REPORTS = 40
"""A search is stopped after this number of reports, by when it has used its heuristic too."""


def _search(problem: Problem, method: str, **options: Any) -> None:
    reports = itertools.count()

    def progress(now: Any) -> None:
        if next(reports) > _REPORTS:
            raise Stop

    if solve(problem, method, progress=progress, **options).interrupted:
        raise KeyboardInterrupt


def _noisy(rows: int, columns: int) -> BSH:
    """Small integer features, whose labels follow a halfspace but for a few."""
    rng = np.random.default_rng(0)
    X = rng.integers(-4, 5, (rows, columns))
    scores = X @ rng.normal(size=columns)
    return BSH(X, np.where(scores + 0.35 * scores.std() * rng.normal(size=rows) > 0, 1, -1))


def _cones() -> None:
    haberman = instances.load("haberman")
    _search(instances.load("bupa"), "cones")
    _search(haberman, "cones", margin=0.01)
    _search(haberman.subject_to(MaxFeatures(2), Signs(nonpositive=["nodes"])), "cones")
    _search(haberman.subject_to(Required([0]), MaxErrors(5, range(100))), "cones")


def _prove(problem: Problem, method: str, margin: float = 0) -> None:
    with tempfile.TemporaryDirectory() as folder:
        if solve(problem, method, margin, certificate=Path(folder, "proof")).interrupted:
            raise KeyboardInterrupt
        check_certificate(problem, Path(folder, "proof"), margin=margin)


def _compiled_checker() -> None:
    _prove(instances.load("mammographic"), "cones")  # A smaller proof goes to the plain checker.
    _prove(_noisy(110, 4), "cones", margin=0.002)
    _prove(_noisy(100, 20).subject_to(MaxFeatures(2)), "cones")
    _prove(instances.load("bupa"), "boxes")
    _prove(_noisy(30, 3).subject_to(IntegerWeights(3)), "integer")
    _prove(instances.random_formula(700, 80), "clauses")


def _contingency_tables() -> None:
    table = _noisy(60, 8)
    yes_no = BSH((table.points.floats() > 0).astype(int), table.labels)
    _prove(yes_no.subject_to(MaxFeatures(3), IntegerWeights(2)), "contingency")


def _conflicts() -> None:
    _search(_noisy(100, 9), "conflicts")
    _search(instances.lattice(60, 4, noise=0.3), "conflicts")  # This one has to branch.
    _search(_noisy(40, 3), "conflicts", margin=0.2)
    _search(_noisy(30, 13), "conflicts", margin=0.2)  # This one takes the stepwise regression.
    _search(instances.clusters(30, 3), "conflicts")


def _integer_weights() -> None:
    _search(_noisy(100, 9).subject_to(IntegerWeights(20)), "integer")
    _search(_noisy(30, 3).subject_to(IntegerWeights(3)), "integer", margin=0.1)


def _boxes() -> None:
    balls = instances.clusters(60, 3)
    _search(instances.load("bupa"), "boxes")
    _search(balls, "boxes")
    _search(balls.subject_to(Required([0])), "boxes")


def _clauses() -> None:
    formula = instances.random_formula(600, 60)
    _search(formula, "clauses")
    _search(formula.subject_to(Required(range(10))), "clauses")
    _search(formula.subject_to(MaxErrors(3, range(150))), "clauses")


def _independent_set() -> MaxE2Sat:
    """The largest independent set of a random graph, as a formula."""
    n = 150
    edges = np.argwhere(np.triu(np.random.default_rng(0).random((n, n)) < 0.3, 1)) + 1
    return MaxE2Sat(n, [*(-edges).tolist(), *([v] for v in range(1, n + 1))])


def _semidefinite() -> None:
    above = np.triu(np.random.default_rng(0).integers(0, 2, (30, 30)), 1)
    _search(MaxCut(above + above.T), "sdp")


def _schemes() -> None:
    for method in ("pruned", "subsets"):
        if approximate(_noisy(20, 2), 0.5, method=method).interrupted:
            raise KeyboardInterrupt


def _depth() -> None:
    rng = np.random.default_rng(0)
    for data in (rng.normal(size=(12, 3)), *(rng.integers(0, 3, (20, d)) for d in (3, 4))):
        tukey_depth(data, data)


PARTS: dict[str, Callable[[], None]] = {
    "the cone search": _cones,
    "the conflict search": _conflicts,
    "the search for integer weights": _integer_weights,
    "the contingency search": _contingency_tables,
    "the box search": _boxes,
    "the clause search": _clauses,
    # Without a certificate, a first look at the whole formula would settle these two.
    "variable elimination": lambda: _prove(instances.random_formula(90, 20), "elimination"),
    "the cycle search": lambda: _prove(instances.random_formula(90, 20), "cycles"),
    "the clique search": lambda: _prove(_independent_set(), "cliques"),
    "the semidefinite search": _semidefinite,
    "the approximation schemes": _schemes,
    "the depth algorithms": _depth,
    "the certificate checker": _compiled_checker,  # It runs the searches, so it comes after them.
}
