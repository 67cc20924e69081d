"""Many points at exactly the radius from one centre c: no box around c ever decides them.

An open ball at z holds such a point x only if (x - c).(z - c) > 0, and a short enough step from c
holds all of those. So this is a densest hemisphere problem, which the cone search solves.
"""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from maxagree.exact.matrix import Matrix
from maxagree.exact.numbers import over_one_denominator
from maxagree.problems import DHem
from maxagree.proofs.stream import line
from maxagree.solvers.budget import Budget
from maxagree.solvers.engine import Options
from maxagree.solvers.engines import cones
from maxagree.solvers.engines.boxes.centres.frames import Cloud
from maxagree.solvers.engines.boxes.centres.smallest_ball import smallest_ball
from maxagree.solvers.race import run_alone
from maxagree.solvers.runtime.draft import Excerpt
from maxagree.stopping import Poll


class Sphere(NamedTuple):
    """The best that an open ball can do with the points of the closed ball around c."""

    weight: int
    """It is -1 if no such ball is feasible."""
    center: tuple[Fraction, ...]
    proof: bytes


def solve_sphere(cloud: Cloud, center: tuple[Fraction, ...], proving: bool, poll: Poll) -> Sphere:
    excess = cloud.compare(np.arange(len(cloud.weights)), center, cloud.squared_radius, poll)
    tied = np.flatnonzero(excess == 0)
    middle, unit = over_one_denominator(center)
    caps, weights = cloud.caps, cloud.weights[tied]
    on_sphere = excess[caps.point] == 0
    if constraints := caps.on_rows(on_sphere, excess[caps.point] > 0):
        tied, weights = caps.point[on_sphere], caps.row_weights[on_sphere]
    problem = DHem(Matrix.of_integers(cloud.offsets(tied, middle, unit)), weights)
    problem = problem.subject_to(*constraints)
    proof = Excerpt() if proving else None
    outcome = run_alone(cones.ENGINE, problem, Options(proof=proof), _Polled(poll))
    poll()  # Presolve catches a stop, and returns early.
    lines = line("sphere", [unit, *middle]) + bytes(proof.lines) + line("done") if proof else b""
    if outcome.bound < 0:
        return Sphere(-1, center, lines)
    assert problem.count(outcome.solution) == outcome.bound, "only the poll stops this search"
    right = list(dict.fromkeys(tied[problem.satisfied(outcome.solution)].tolist()))
    held = np.array(right + np.flatnonzero(excess < 0).tolist())
    return Sphere(int(cloud.weights[held].sum()), smallest_ball(cloud, held, poll).point, lines)


class _Polled(Budget):
    """The budget of a search within a search."""

    def __init__(self, poll: Poll) -> None:
        super().__init__()
        self._poll = poll

    def should_stop(self) -> bool:
        self._poll()
        return False
