"""A solution as a card that one can print and use: points to add up, and what each total means."""

from __future__ import annotations

import math
from fractions import Fraction

import numpy as np

from maxagree.display.document import Heading, Part, Table
from maxagree.display.wording import number_text, printable
from maxagree.exact.matrix import Matrix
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
    shift = sum((-solution.w[j] for j in yes_no if solution.w[j] < 0), Fraction(0))
    named, items = conditions(problem.columns, problem._provenance.encoding), [("item", "points")]
    for j in sorted(used, key=lambda j: -abs(solution.w[j])):
        w = solution.w[j]
        if j in yes_no:
            items.append((printable(named[j][w < 0]), number_text(abs(w))))
        else:
            items.append((printable(problem.columns[j]), f"{number_text(w)} per unit"))
    totals = _totals(problem, solution, shift)
    rule = _rule(problem, solution.t + shift, all(total.denominator == 1 for total in totals))
    return [
        Heading("scorecard"),
        Table(items, footnote=rule),
        Heading("rows by total"),
        Table(_shares(problem, totals, solution.t + shift), right=True),
    ]


def _is_yes_no(points: Matrix, j: int) -> bool:
    column = points.column(j)
    return bool(((column == 0) | (column == points.denominators)).all())


def _totals(
    problem: LabelledProblem, solution: Halfspace, shift: Fraction
) -> dict[Fraction, np.ndarray]:
    """For each total that occurs, in rising order, its negative and its positive rows."""
    positive = (problem.labels > 0).astype(int)
    # Balancing the classes steers the search, but a share of risk is one of the real rows.
    factors = getattr(problem._provenance.encoding, "class_weights", None) or (1, 1)
    weights = problem.weights // np.array(factors)[positive]
    scores = problem.points.dot([int(w) for w in solution.w]).tolist()
    numbers: dict[tuple[int, int], int] = {}
    keys = zip(scores, problem.points.denominators.tolist(), strict=True)
    groups = [numbers.setdefault(key, len(numbers)) for key in keys]
    rows = np.zeros((len(numbers), 2), np.int64)
    np.add.at(rows, (np.array(groups), positive), weights)
    totals: dict[Fraction, np.ndarray] = {}
    for key, own in zip(numbers, rows, strict=True):
        total = Fraction(*key) + shift
        totals[total] = totals.get(total, 0) + own
    return dict(sorted(totals.items()))


def _rule(problem: LabelledProblem, threshold: Fraction, is_whole: bool) -> str:
    high = f"{math.floor(threshold) + 1} or more" if is_whole else f"over {number_text(threshold)}"
    other = "the rest" if problem.negative is None else f"class {printable(problem.negative)}"
    return f"total {high}: class {printable(problem.positive)}; otherwise {other}"


def _shares(
    problem: LabelledProblem, totals: dict[Fraction, np.ndarray], threshold: Fraction
) -> list[tuple[str, str, str]]:
    lines = [("total", "rows", f"class {printable(problem.positive)}")]
    for side in ([x for x in totals if x <= threshold], [x for x in totals if x > threshold]):
        step = 1 if len(totals) <= _MOST_TOTALS else 1 + (len(side) - 1) // _GROUPS or 1
        for first in range(0, len(side), step):
            group = side[first : first + step]
            negatives, positives = np.sum([totals[total] for total in group], axis=0).tolist()
            name = " to ".join(map(number_text, dict.fromkeys([group[0], group[-1]])))
            rows = negatives + positives
            lines.append((name, str(rows), f"{positives / rows:.0%}"))
    return lines
