"""What each small subset of the points proposes to the algorithm A_k."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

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

_CLEAR, _GRID = 1e-5, 10**8  # A score above the first keeps its sign on a grid of the second.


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
    for size in range(1, min(largest_size(problem), space.size) + 1):
        for chosen, solution in _candidates(problem, space, size):
            items = tuple(firsts[i] for i in chosen)
            if solution is None:
                chosen_by[items] = _from_a_part(items, chosen_by, proposals)
                continue
            right, chosen_by[items] = problem.satisfied(solution), len(proposals)
            # Only a larger subset asks for the margins.
            margins = problem.margins(solution).tolist() if size < largest_size(problem) else []
            proposals.append(
                Proposal(solution, int(problem.weights[right].sum()), right.tolist(), margins)
            )
    return proposals, [Subset(*pair) for pair in chosen_by.items()]


def _candidates(problem: Any, space: Space, size: int) -> Iterator[tuple[list[int], Any]]:
    """Each subset with its `candidate`. Floats find that, unless the subset comes near a tie."""
    subsets = np.array(list(combinations(range(space.size), size)))
    members = space.floats.points[subsets]
    if space.ball:  # The centre is as far from the first member as from each of the others.
        first, members = members[:, 0], members[:, 1:] - members[:, :1]
    gram = members @ members.transpose(0, 2, 1)
    squares = np.einsum("sii->si", gram)
    is_sound = np.linalg.det(gram) > _CLEAR * squares.prod(axis=1)
    is_sound &= (squares > _CLEAR).all(axis=1) & (abs(space.floats.points).max() < 1 / _CLEAR)
    gram[~is_sound] = np.eye(gram.shape[1])
    shares = np.linalg.solve(gram, squares[..., None] / 2)[..., 0]
    vectors = np.einsum("si,sij->sj", shares, members)
    if space.ball:
        room = 1 - (vectors**2).sum(axis=1)
        shares = np.column_stack([shares, 1 - shares.sum(axis=1), room])
        vectors += first
        scores = 1 - np.linalg.norm(vectors[:, None] - space.floats.points, axis=2)
    else:
        shares /= abs(shares).max(axis=1, keepdims=True)
        vectors /= abs(vectors).max(axis=1, keepdims=True).clip(_CLEAR)
        scores = vectors @ space.floats.points.T
    is_support = shares.min(axis=1) > _CLEAR
    is_clear = (shares.min(axis=1) < -_CLEAR) | (is_support & (abs(scores).min(axis=1) > _CLEAR))
    for k, chosen in enumerate(subsets.tolist()):
        if size < largest_size(problem) or not (is_sound[k] and is_clear[k]):
            yield chosen, (found := candidate(space, chosen)) and _scaled(problem, found)
        elif not is_support[k]:
            yield chosen, None
        elif space.ball:
            yield chosen, space.solution(vectors[k])
        else:
            yield chosen, problem.halfspace([Fraction(round(x * _GRID), _GRID) for x in vectors[k]])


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
