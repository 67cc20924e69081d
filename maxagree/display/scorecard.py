"""A solution as a card that one can print and use: points to add up, and what each total means."""

from __future__ import annotations

import math
from bisect import bisect_right
from fractions import Fraction

import numpy as np

from maxagree.display.document import Heading, Part, Table
from maxagree.display.wording import number_text, printable
from maxagree.exact.matrix import Matrix, narrow
from maxagree.problems import Halfspace, LabelledProblem, Result
from maxagree.problems.columns import conditions
from maxagree.problems.constraint_arrays import ConstraintArrays

_MOST_TOTALS = 26
"""Five items of five points have a line for each total. More totals than this are grouped."""
_GROUPS = 5  # on each side of the threshold


def scorecard(result: Result) -> list[Part]:
    """The card under `IntegerWeights`, or under `MaxFeatures` on yes/no columns. Else nothing."""
    problem, solution = result.problem, result.solution
    if solution is None or not isinstance(problem, LabelledProblem):
        return []
    arrays = ConstraintArrays.of(problem)
    if arrays.max_weight is None and arrays.max_features is None:
        return []
    used = np.flatnonzero(solution.w).tolist()
    yes_no = {j for j in used if _is_yes_no(problem.points, j)}
    is_whole = all(w.denominator == 1 for w in solution.w)
    if not is_whole or (arrays.max_weight is None and len(yes_no) < len(used)):
        return []

    # A condition with negative points becomes its opposite, which raises every total alike.
    shift = sum(-int(solution.w[j]) for j in yes_no if solution.w[j] < 0)
    named, items = conditions(problem.columns, problem._provenance.encoding), [("item", "points")]
    for j in sorted(used, key=lambda j: -abs(solution.w[j])):
        w = solution.w[j]
        if j in yes_no:
            items.append((printable(named[j][w < 0]), number_text(abs(w))))
        else:
            items.append((printable(problem.columns[j]), f"{number_text(w)} per unit"))
    totals, rows = _totals(problem, solution, shift)
    rule = _rule(problem, solution.t + shift, all(total.denominator == 1 for total in totals))
    return [
        Heading("scorecard"),
        Table(items, footnote=rule),
        Heading("rows by total"),
        Table(_shares(problem, totals, rows, solution.t + shift), right=True),
    ]


def _is_yes_no(points: Matrix, j: int) -> bool:
    column = points.column(j)
    return bool(((column == 0) | (column == points.denominators)).all())


def _totals(
    problem: LabelledProblem, solution: Halfspace, shift: int
) -> tuple[list[Fraction], np.ndarray]:
    """The totals that occur, in rising order, and for each its negative and its positive rows."""
    positive = (problem.labels > 0).astype(int)
    # Balancing the classes steers the search, but a share of risk is one of the real rows.
    factors = getattr(problem._provenance.encoding, "class_weights", None) or (1, 1)
    weights = problem.weights // np.array(factors)[positive]
    denominators = problem.points.denominators.astype(object)
    scores = problem.points.dot([int(w) for w in solution.w]) + shift * denominators
    # Fractions sort slowly. Two that differ are at least 1 / (q q') apart, so these integers
    # have the same order and the same ties.
    keys = (scores * int(denominators.max()) ** 2) // denominators
    _, firsts, groups = np.unique(narrow(keys), return_index=True, return_inverse=True)
    rows = np.zeros((len(firsts), 2), np.int64)
    np.add.at(rows, (groups, positive), weights)
    return list(map(Fraction, scores[firsts], denominators[firsts])), rows


def _rule(problem: LabelledProblem, threshold: Fraction, is_whole: bool) -> str:
    high = f"{math.floor(threshold) + 1} or more" if is_whole else f"over {number_text(threshold)}"
    other = "the rest" if problem.negative is None else f"class {printable(problem.negative)}"
    return f"total {high}: class {printable(problem.positive)}; otherwise {other}"


def _shares(
    problem: LabelledProblem, totals: list[Fraction], rows: np.ndarray, threshold: Fraction
) -> list[tuple[str, str, str]]:
    lines = [("total", "rows", f"class {printable(problem.positive)}")]
    low = bisect_right(totals, threshold)
    for side in (range(low), range(low, len(totals))):
        step = 1 if len(totals) <= _MOST_TOTALS else 1 + (len(side) - 1) // _GROUPS or 1
        for first in range(0, len(side), step):
            group = side[first : first + step]
            negatives, positives = rows[group.start : group.stop].sum(axis=0).tolist()
            ends = dict.fromkeys([totals[group[0]], totals[group[-1]]])
            size = negatives + positives
            lines.append(
                (" to ".join(map(number_text, ends)), str(size), f"{positives / size:.0%}")
            )
    return lines
