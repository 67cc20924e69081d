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
from maxagree.problems.constraints import MaxErrors
from maxagree.proofs.stream import line
from maxagree.solvers.budget import Budget
from maxagree.solvers.engine import Options
from maxagree.solvers.engines import cones
from maxagree.solvers.engines.boxes.centres.cloud import Cloud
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
    """The cloud's rows are in order and unmerged, as a cap may have only some at one point."""
    excess = cloud.compare(np.arange(len(cloud)), center, cloud.squared_radius, poll)
    inside, tied = np.flatnonzero(excess < 0), np.flatnonzero(excess == 0)
    spare = cloud.lines[1:, excess <= 0].sum(axis=1) - cloud.needs
    caps = [
        MaxErrors(most, np.flatnonzero(weights).tolist())
        for most, weights in zip(spare.tolist(), cloud.lines[1:, tied], strict=True)
        if weights.any()
    ]
    rim = cloud.take(tied) if caps else cloud.take(tied).merged(poll)
    middle, unit = over_one_denominator(center)
    rays = Matrix.of_integers(rim.offsets(np.arange(len(rim)), middle, unit))
    problem = DHem(rays, rim.weights).subject_to(*caps)
    proof = Excerpt() if proving else None
    outcome = run_alone(cones.ENGINE, problem, Options(proof=proof), _Polled(poll))
    poll()  # Presolve catches a stop, and returns early.
    lines = line("sphere", [unit, *middle]) + bytes(proof.lines) + line("done") if proof else b""
    if outcome.bound < 0:
        return Sphere(-1, center, lines)
    assert problem.count(outcome.solution) == outcome.bound, "only the poll stops this search"
    right = cloud.first_row.searchsorted(rim.first_row[problem.satisfied(outcome.solution)])
    ball = smallest_ball(cloud, np.concatenate([right, inside]), poll)
    return Sphere(outcome.bound + int(cloud.weights[inside].sum()), ball.point, lines)


class _Polled(Budget):
    """The budget of a search within a search."""

    def __init__(self, poll: Poll) -> None:
        super().__init__()
        self._poll = poll

    def should_stop(self) -> bool:
        self._poll()
        return False
