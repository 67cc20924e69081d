"""The milliseconds of counted work that cones and boxes need for a hemisphere.

Boxes are far fewer, but each tie costs them a step in Python. Cones are split exactly through ties,
and so win on tables in which several features have few values.
"""

from __future__ import annotations

import math
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from maxagree.exact.matrix import magnitude

if TYPE_CHECKING:
    from maxagree.solvers.runtime.frontier import Frontier
    from maxagree.solvers.task import Task

_HIGHEST_USEFUL_RANK = 11
"""Beyond it, even a long run raises the bound less than the conflict search does."""
_FIRST_TURN, _FAIR_CHANCE = 10, 300
"""Few errors often make a search far quicker than its estimate. So one that is estimated at up to
the second number asks for the first, with which it starts before other engines are asked."""
_FEW_VALUES, _SAMPLE = 6, 300
_TIES_IN_BOXES, _TIES_IN_CONES = 400, 1 / 30
"""Ties add the first to the cost of boxes, and multiply that of cones by the second."""
_LAST_RESORT = 5000
"""Where boxes were asked for, the cones claim at least this cost, so that they start late."""
_USUAL_ERRORS = 0.2
_LONGEST_WIN = 200
"""Where ties favour the cones, they nearly always end within this much work."""
_LOSING = 100
"""A search that has met what it is bad at expects to need this many times its work so far."""


def of_cones_at_first(task: Task) -> float:
    return _at_first(of_cones(task), task.subsets > 1 or task.once(_is_tied))


def of_boxes_at_first(task: Task) -> float:
    return _at_first(of_boxes(task), not task.once(_is_tied))


def of_cones_after_boxes(task: Task) -> float:
    """Under `method="boxes"`, the cones stand by only where ties may stall most boxes."""
    is_needed = task.once(_is_tied) and of_boxes(task) < math.inf
    return max(of_cones(task), _LAST_RESORT) if is_needed else math.inf


def of_cones(task: Task) -> float:
    if task.rank > _HIGHEST_USEFUL_RANK:
        return math.inf
    cost = 3 * 18.0 ** (task.rank - 4) * _size(task) ** 1.3 * _subsets(task)
    if task.margin:
        cost *= 3 * 3 ** max(task.rank - 6, 0)
    return cost * _TIES_IN_CONES if task.once(_is_tied) else cost


def of_boxes(task: Task) -> float:
    """Small subsets of the features are closed by the cones that screen them, whoever is asked."""
    if task.rank > _HIGHEST_USEFUL_RANK or (task.subsets > 1 and task.rank <= 5):
        return math.inf
    cost = 0.25 * 9.0 ** (task.rank - 4) * _size(task) ** 1.1 * _subsets(task)
    if cost > _FAIR_CHANCE and not task.margin and not task.problem.constraints:
        share = (task.errors + 1) / (300 * _size(task))
        cost *= min(share / _USUAL_ERRORS, 1) ** ((task.rank - 1) / 4)
    if task.margin or task.problem.constraints:
        cost *= 2
    return cost + _TIES_IN_BOXES if task.once(_is_tied) else cost


class ConeForecast:
    """Revises the cost of a search when it pauses."""

    def __init__(self, task: Task) -> None:
        self._task, self._stalled = task, 0.0

    def add(self, stalled: float | None) -> None:
        """The part of a step's work that went on stalls."""
        self._stalled += stalled or 0

    def cost(self, frontier: Frontier) -> float:
        has_lost = frontier.searched > _LONGEST_WIN and self._of_boxes < math.inf
        return max(self._of_cones, _LOSING * frontier.work if has_lost else 0)

    @cached_property
    def _of_cones(self) -> float:
        return of_cones(self._task)

    @cached_property
    def _of_boxes(self) -> float:
        return of_boxes(self._task)


class BoxForecast(ConeForecast):
    def cost(self, frontier: Frontier) -> float:
        """A few stalls at the start say little, so the outlook worsens as they go on."""
        is_losing = 2 * self._stalled > frontier.searched
        factor = min(2 + self._stalled / 4, _LOSING) if is_losing else 2
        return max(self._of_boxes, factor * frontier.work)


def _is_tied(task: Task) -> bool:
    """Whether two features or more have few values, in effect.

    A margin undoes such ties, unless every feature is yes or no.
    """
    if task.rank > _HIGHEST_USEFUL_RANK:
        return False
    points = task.problem.points
    size = min(_SAMPLE, 1 + _SAMPLE**2 // points.shape[1])
    rows = points.take(slice(None, None, 1 + len(points) // size)).numerators
    if magnitude(rows) > 2**40 and not task.margin:
        return False  # Rounding has turned the ties into near ties, which suit neither.
    columns = np.sort(np.abs(rows), axis=0)
    places = np.arange(len(columns))[:, None]
    starts = np.maximum.accumulate(places * (columns != np.roll(columns, 1, axis=0)), axis=0)
    equal_pairs = 2 * (places - starts).sum(axis=0) + len(columns)
    values = len(columns) ** 2 / equal_pairs
    if task.margin:
        return bool((values <= 2).all())
    return bool(((values > 1) & (values < min(_FEW_VALUES, len(columns) / 4))).sum() >= 2)


def _at_first(cost: float, is_suited: bool) -> float:
    return min(cost, _FIRST_TURN) if is_suited and cost <= _FAIR_CHANCE else cost


def _size(task: Task) -> float:
    """The distinct rows, as far as they are known, in units of 300."""
    small = None if task.margin or task.problem.constraints else task.presolved
    return max(len(task.problem if small is None else small.rows), 1) / 300


def _subsets(task: Task) -> float:
    """Most subsets of the features are closed far sooner than the best one."""
    return max(1, task.subsets / 100)
