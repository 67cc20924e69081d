"""From a constrained problem to an outcome: first guesses, the search, and the way back."""

from __future__ import annotations

import math
from functools import partial
from itertools import chain, count, islice

import numpy as np

from maxagree.exact.convex import Direction, primitive, strict_feasibility
from maxagree.exact.duplicates import merge_rays
from maxagree.numerics.hull import nearest_weights
from maxagree.numerics.max_margin import unit_rows
from maxagree.problems import Halfspace
from maxagree.proofs.stream import line
from maxagree.solvers.budget import Budget
from maxagree.solvers.engine import Options, Outcome, Resumable, Run
from maxagree.solvers.engines.cones.constrained.columns import rank_columns
from maxagree.solvers.engines.cones.constrained.guessing import (
    Guesser,
    direction_of,
    found_at,
    guess_from_sample,
)
from maxagree.solvers.engines.cones.constrained.instance import Instance
from maxagree.solvers.engines.cones.constrained.search import ConstrainedSearch
from maxagree.solvers.engines.cones.constrained.subspace import Subspaces
from maxagree.solvers.engines.cones.hemisphere import (
    HemisphereSearch,
    explore_directions,
    most_seconds,
)
from maxagree.solvers.processing.presolve import MOST_REDUCED_COLUMNS
from maxagree.solvers.runtime import NOTHING, Explored, Found
from maxagree.solvers.task import Task
from maxagree.stopping import Poll, Stop

_ROUNDS_WITHOUT_LIMIT = 100
"""The rounds of the heuristic where no proof is possible and no time limit is set."""


def start(task: Task, options: Options, budget: Budget, kind: type[HemisphereSearch]) -> Run:
    instance = Instance.of(task.problem)
    found, bound, nodes, notes = yield from _search(instance, task, options, budget, kind)
    return Outcome(_solution(instance, found), bound, notes, {"nodes": nodes})


def _solution(instance: Instance, found: Found) -> Halfspace | None:
    return Halfspace(direction_of(instance, found)) if found.count >= 0 else None


def _search(
    instance: Instance, task: Task, options: Options, budget: Budget, kind: type[HemisphereSearch]
) -> Resumable[Explored]:
    found = _plain_guess(instance, options)
    if options.heuristics:
        found = max(found, guess_from_sample(instance, options.seed), key=_count)
    ceiling = instance.unit * int(instance.weights[0].sum())
    is_sparse = instance.max_features < instance.features
    is_searched = instance.max_features + instance.has_threshold <= MOST_REDUCED_COLUMNS
    try:
        instance = instance.merged(budget.poll)
        seconds = None if is_sparse else most_seconds(options, budget)
        subspaces = Subspaces(instance, options.seed, seconds, kind)
        guesser = Guesser(subspaces, options.seed)
        if options.heuristics:
            found = max(found, guesser.first(budget.poll), key=_count)
        ceiling = instance.count(
            merge_rays(instance.rows, instance.weights, budget.poll).unavoidable
        )
        if found.count < 0 and instance.rows.shape[1] <= MOST_REDUCED_COLUMNS:
            fitted, conflict = _fit_required_rows(subspaces, budget.poll)
            if conflict:
                _prove_at_once(options, conflict)
                return Explored(NOTHING, NOTHING.count, 1)
            found = found if is_sparse else fitted
        ranking = rank_columns(instance, budget.poll) if is_sparse and is_searched else None
    except Stop:
        return Explored(found, ceiling, 0)

    if not is_searched:
        return _guess_only(guesser, found, ceiling, options, budget)
    if options.proof:
        options.proof.begin(kind.proof_kinds[1])
        options.proof.raw(ranking.proof if ranking else b"")
    search = ConstrainedSearch(subspaces, ranking, guesser, ceiling)
    solution_of = partial(_solution, instance)
    return (yield from explore_directions(search, found, task, options, budget, solution_of))


def _plain_guess(instance: Instance, options: Options) -> Found:
    """The best of the user's start, the constant classifiers and w = 0."""
    zeros = [0] * instance.rows.shape[1]
    directions = [primitive(options.start.w)] if options.start else []
    directions += [(*zeros[1:], sign) for sign in (1, -1) if instance.has_threshold]
    return max((found_at(instance, w) for w in (*directions, zeros)), key=_count)


def _fit_required_rows(subspaces: Subspaces, poll: Poll) -> tuple[Found, bytes]:
    """With all features: a direction that gets the required rows right, or a proof that none does.

    One linear program settles that in any dimension, where cones would take exponential time.
    """
    subspace, proof = subspaces.of_features(range(subspaces.instance.features), poll)
    if subspace.search is None:
        return NOTHING, proof + line("x") if subspace.perfect < 0 else b""
    rows = subspace.search.rows
    required = np.flatnonzero((rows.all_weights[1:] > rows.limits[:, None]).any(axis=0))
    if not len(required):
        return NOTHING, b""
    guess = np.flatnonzero(nearest_weights(unit_rows(rows.floats.T[required]))[0])
    answer = strict_feasibility(rows.integers[required], guess=guess, poll=poll)
    if isinstance(answer, Direction):
        return subspace.in_basis(subspace.search.found_at(answer.w)), b""
    # A row that the fixed signs make right is not listed. Without it, the sum is nowhere positive.
    free = subspace.basis.free
    may_be_wrong = (rows.integers < 0).any(axis=1) | (rows.integers[:, :free] != 0).any(axis=1)
    conflict = [(required[i], t) for i, t in zip(*answer, strict=True) if may_be_wrong[required[i]]]
    return NOTHING, proof + line("c", [rows.total + 1, *chain.from_iterable(conflict)])


def _guess_only(
    guesser: Guesser, found: Found, ceiling: int, options: Options, budget: Budget
) -> Explored:
    """In too many dimensions for cones, the only bound is the one that opposite rows give."""
    for round in islice(count(1), None if budget.time_limit < math.inf else _ROUNDS_WITHOUT_LIMIT):
        budget.report(found.count, ceiling)
        if found.count == ceiling or budget.should_stop():
            break
        found = max(found, guesser.improve(round, found), key=_count)
    if found.count == ceiling:
        _prove_at_once(options, line("d"))
        return Explored(found, ceiling, 0)
    note = f"method cones searches up to {MOST_REDUCED_COLUMNS} dimensions, so it only guessed"
    return Explored(found, ceiling, 0, (note,))


def _prove_at_once(options: Options, lines: bytes) -> None:
    """Write a whole proof about all the features together, which holds for their subsets too."""
    if options.proof:
        options.proof.begin("subspaces")
        options.proof.raw(line("job", [0]) + lines)


def _count(found: Found) -> int:
    return found.count
