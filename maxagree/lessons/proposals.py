"""What each small subset of the points proposes to the algorithm A_k."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations
from typing import Any, NamedTuple

from maxagree.margins.candidates import candidate
from maxagree.margins.space import Space
from maxagree.problems import (
    BSH,
    DOB,
    Ball,
    GeometricProblem,
    Halfspace,
    HalfspaceProblem,
    known_class,
)
from maxagree.verification.optima import inequalities_of


class Proposal(NamedTuple):
    solution: Halfspace | Ball
    score: int
    right: list[bool]
    margins: list[float]


class Subset(NamedTuple):
    items: tuple[int, ...]
    proposal: int | None
    """The index of its solution of greatest margin, or None if none gets all of it right."""


def largest_size(problem: GeometricProblem) -> int:
    """Larger subsets than this only repeat what smaller ones propose."""
    return problem.dimension + isinstance(problem, BSH | DOB)


def all_subsets(problem: GeometricProblem) -> tuple[list[Proposal], list[Subset]]:
    """The proposals, and all subsets of distinct points that A_k may need, the smallest first."""
    known_class(problem, "explained")
    if isinstance(problem, HalfspaceProblem):  # Its inequalities are the points of a hemisphere.
        space = Space(inequalities_of(problem))
    else:
        assert isinstance(problem, DOB)
        space = Space(problem)
    firsts = space.firsts.tolist()
    proposals: list[Proposal] = []
    chosen_by: dict[tuple[int, ...], int | None] = {}
    for size in range(1, largest_size(problem) + 1):
        for chosen in combinations(range(space.size), size):
            items = tuple(firsts[i] for i in chosen)
            if (found := candidate(space, list(chosen))) is None:
                chosen_by[items] = _from_a_part(items, chosen_by, proposals)
                continue
            solution = _scaled(problem, found)
            right, chosen_by[items] = problem.satisfied(solution), len(proposals)
            # Only a larger subset asks for the margins.
            margins = problem.margins(solution).tolist() if size < largest_size(problem) else []
            proposals.append(
                Proposal(solution, int(problem.weights[right].sum()), right.tolist(), margins)
            )
    return proposals, [Subset(*pair) for pair in chosen_by.items()]


def _from_a_part(
    items: tuple[int, ...],
    chosen_by: dict[tuple[int, ...], int | None],
    proposals: Sequence[Proposal],
) -> int | None:
    """Where some points of a subset lie deep inside, the others alone decide its solution."""
    parts = (part for size in range(1, len(items)) for part in combinations(items, size))
    known = (k for part in parts if (k := chosen_by[part]) is not None)
    fitting = [k for k in known if all(proposals[k].right[i] for i in items)]
    return max(fitting, key=lambda k: min(proposals[k].margins[i] for i in items), default=None)


def _scaled(problem: Any, found: Halfspace | Ball) -> Any:
    """The problem's own solution, with entries that floats can draw."""
    if isinstance(found, Ball):
        return found
    largest = max(map(abs, found.w))
    return problem.halfspace([entry / largest for entry in found.w])
