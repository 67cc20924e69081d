"""A good halfspace before any exact work: guessed in floats, rounded, and counted exactly."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from maxagree.exact.matrix import Matrix
from maxagree.numerics.compile_clock import load_clock
from maxagree.problems import BSH, HalfspaceProblem, LabelledProblem
from maxagree.problems.constraint_arrays import Cap
from maxagree.solvers.budget import Budget
from maxagree.solvers.processing.shortening import scaled_to
from maxagree.solvers.task import Task

_DIGITS = (2, 3, 4, 6, 9, 12, 15)
"""The numbers of digits that are tried for the weight that matters most."""

_FEWEST_ENTRIES, _ENTRIES_PER_SECOND = 25_000, 2_000_000
"""The guess is made from a sample of the rows if there is no time to prepare them all."""

_TIME_TO_SPARE = 0.7

_MOST_FITS, _EMPHASIS = 8, 3.0
"""A guess that breaks a constraint is fitted again, with a broken cap's rows this much heavier."""


def primal_heuristic(task: Task, seed: int, budget: Budget, *, persist: bool = False) -> None:
    """Offer the task a guess, and the classifiers that always name one class.

    With `persist`, the guess is improved for as long as the budget lasts and that gains something.
    """
    rays = _rays(task.problem)
    _offer_the_last_axis(task, rays)
    if task.count == task.problem.size:
        return
    affordable = _FEWEST_ENTRIES + budget.remaining() * _ENTRIES_PER_SECOND
    step = 1 + int(rays.entries.size / affordable)
    while True:
        before = budget.remaining()
        _fit(task, rays, slice(None, None, step), seed, budget, persist=persist)
        # Twice the rows are tried if there is well over twice the time that these took.
        if not persist or step == 1 or budget.remaining() <= _TIME_TO_SPARE * before:
            return
        step = (step + 1) // 2


def _fit(
    task: Task, rays: Matrix, some: slice, seed: int, budget: Budget, *, persist: bool
) -> None:
    """Offer the task a guess that is made from some of the rays."""
    with load_clock:
        from maxagree.solvers.heuristics.first_guess import first_guess

    problem, margin = task.problem, task.margin
    rows = (rays if some.step == 1 else rays.take(some)).stored_floats()
    weights, mu = problem.weights, float(margin)
    kept = np.ones(rows.shape[1], dtype=bool)
    for _ in range(_MOST_FITS):
        part, w = rows if kept.all() else rows[:, kept], np.zeros(len(kept))
        w[kept] = first_guess(part, weights[some], budget, margin=mu, seed=seed, persist=persist)
        integers = _short_integers(rows, weights[some], w, mu)
        guess = problem.halfspace(integers)
        task.offer(guess)
        if not problem.constraints:
            return
        # The next fit drops the columns of broken inequalities, and favours broken caps' rows.
        arrays = task.constraints
        broken = arrays.inequalities[arrays.inequalities @ np.array(integers, object) < 0]
        kept &= ~(broken != 0).any(axis=0)
        wrong = problem.weights * ~problem.satisfied(guess, margin)
        caps = (Cap(arrays.required, 0), *arrays.caps)
        pressed = [cap.rows for cap in caps if wrong[cap.rows].sum() > cap.most]
        if not (len(broken) or pressed) or not kept.any() or budget.should_stop():
            return
        weights = weights * np.where(np.any(pressed, axis=0), _EMPHASIS, 1)


def _rays(problem: HalfspaceProblem) -> Matrix:
    """Rows that point along `problem.inequalities()`, and stay sparse."""
    points = problem.points.lifted() if isinstance(problem, BSH) else problem.points
    return points.scaled(problem.labels) if isinstance(problem, LabelledProblem) else points


def _offer_the_last_axis(task: Task, rays: Matrix) -> None:
    """After lifting, these are the two classifiers that name one class whatever the point."""
    problem, axis = task.problem, [0] * (rays.shape[1] - 1)
    for sign in (1, -1):
        constant = problem.halfspace([*axis, sign])
        if task.margin or problem.constraints:
            task.offer(constant)
        # Here the signs of the last column give the count, far sooner than a recount would.
        elif (count := int(problem.weights[sign * rays.column(-1) > 0].sum())) > task.count:
            task.solution, task.count = constant, count


def _short_integers(rows: Any, weights: np.ndarray, w: np.ndarray, margin: float) -> list[int]:
    """The vector with the fewest digits that is as good as w, as far as floats can tell.

    A weight is rounded by what it adds to a row's value, so tiny columns keep their digits.
    """
    from maxagree.solvers.heuristics.conditioning import column_sizes, row_lengths

    sizes = column_sizes(rows)
    if not (largest := float(np.abs(w * sizes).max())):
        return [0] * len(w)
    w = w / largest
    needed = margin * row_lengths(rows / sizes.max()) * sizes.max() if margin else 0.0

    def count(w: np.ndarray) -> int:
        # Rounding makes ties, which floats would break at random.
        least = 1e-14 + (needed * math.hypot(*w) if margin else 0)
        return int(weights[rows @ w > least].sum())

    wanted, places = count(w), np.ceil(np.log10(sizes)).clip(-290, 290).astype(np.int64)
    for digits in _DIGITS:
        steps = scaled_to(w * 10.0**places, 10.0**digits, size=1)
        if count(steps.astype(float) / 10.0 ** (places + digits)) >= wanted:
            break
    most = int(places[steps != 0].max(initial=places.min()))
    integers = [
        step * 10 ** max(most - place, 0)
        for step, place in zip(steps.tolist(), places.tolist(), strict=True)
    ]
    divisor = math.gcd(*integers) or 1
    return [entry // divisor for entry in integers]
