"""Checking a proof for a formula, part by part.

The cost of an assignment is the weight that it falsifies. Within a part, its k-th variable (from 0)
has the literals 2k and 2k + 1, so `l ^ 1` negates l.

    part v ...   A proof for the clauses within these variables follows. Bounds of parts add up;
                 other clauses count in full.
    assume [l]   The root of a clause search assumes this literal, if any. The checker tests the
                 symmetry that allows it.
    job n        A piece of the search below open node `n` follows. Its lines are those of
                 `resolution`, `semidefinite`, `elimination`, `cliques` or `cycles`. Nodes that it
                 does not reach stay open, and are numbered from the bottom of its stack.

Under constraints there are more lines. A clause that is heavier than one of its caps counts as
required.

    contradiction v         The whole proof: by the required clauses, each value of variable `v`
                            implies the other.
    penalty w               Before the parts. In those without objectives, each required clause
                            weighs `w` more.
    objective s w k m ...   After `assume`: the part's next objective, with the scale `s`, the
                            penalty `w` and multipliers for caps `k`, counted from 0. A part has at
                            most one for each cap, and three more.
    relax s w k m ...       After `part`: this objective alone bounds it. Up to the line `relaxed`
                            comes a proof for the objective as a formula of the variables 1, 2, ...
"""

from collections import defaultdict
from typing import Any

import numpy as np

from maxagree.proofs.cliques import CliquePart
from maxagree.proofs.cycles import CyclePart
from maxagree.proofs.elimination import EliminatedPart, presolved
from maxagree.proofs.forms import HEAVIEST, Clauses, Loops
from maxagree.proofs.jobs import check_jobs
from maxagree.proofs.resolution import Objective, ResolutionPart
from maxagree.proofs.semidefinite import SemidefinitePart
from maxagree.proofs.statement import Statement
from maxagree.proofs.stream import Lines

_SEARCHES = {
    "s": SemidefinitePart,
    "order": EliminatedPart,
    "cliques": CliquePart,
    "cycles": CyclePart,
}
"""The searches other than the clause search. None of them uses the part's assumption."""
_PLAIN = Loops()


def check(statement: Statement, lines: Lines, loops: Loops = _PLAIN) -> int:
    formula = _Formula(statement.rows, statement.weights, lines, loops)
    if statement.constraints:
        formula.caps, formula.required = statement.constraints.caps, statement.constraints.required
    for cap in formula.caps:  # A clause that would pass a cap by itself must be right.
        formula.required = formula.required | (cap.rows & (statement.weights > cap.most))
    if lines.tag == "contradiction":
        (variable,) = lines.take("contradiction", 1)
        required = statement.rows[formula.required].tolist()
        lines.require(_is_contradictory(required, variable), "the required clauses allow a value")
        return -1
    penalty = lines.take("penalty", 1)[0] if lines.tag == "penalty" else 0
    return formula.bound(penalty, may_relax=True)


class _Formula:
    """Rows of two signed variables. A row goes to the first part that has its first variable."""

    def __init__(self, pairs: np.ndarray, weights: np.ndarray, lines: Lines, loops: Loops) -> None:
        lines.require(weights.sum(dtype=float) < HEAVIEST, "the weights are too large")
        self.pairs, self.weights = pairs.astype(np.int64), weights.astype(np.int64)
        self.lines, self.loops = lines, loops
        self.caps: Any = ()
        self.required = np.zeros(len(pairs), bool)
        self._is_claimed = self.required.copy()
        self._given = len(pairs)
        self._index()

    def bound(self, penalty: int = 0, may_relax: bool = False) -> int:
        """The parts share no clause, so their bounds add up. Clauses in no part count in full."""
        lines, bound, is_presolved = self.lines, int(self.weights.sum()), False
        while (tag := lines.tag) in ("part", "presolve"):
            variables = self._take_variables(tag)
            rows, clauses = self._claim(variables)
            total = int(clauses.weights.sum())
            if tag == "presolve":
                lines.require(not is_presolved, "there is a second presolve")
                heavy, is_presolved = self._objective(rows, clauses, [1, penalty]).clauses, True
                left, paid = presolved(variables, heavy, lines)
                self._add(variables[left.literals // 2] * (1 - 2 * (left.literals % 2)), left)
                bound -= paid
                continue
            if lines.tag == "relax" and may_relax:
                own = self._relaxed(self._objective(rows, clauses, lines.take("relax")), total)
            else:
                own = self._searched(rows, clauses, penalty)
            if own < 0:
                return -1
            bound -= total - own
        return bound

    def _index(self) -> None:
        rows = np.flatnonzero(~self._is_claimed)
        self._order = rows[np.argsort(np.abs(self.pairs[rows, 0]))]
        self._firsts = np.abs(self.pairs[self._order, 0])

    def _take_variables(self, tag: str) -> np.ndarray:
        variables = self.lines.take(tag)
        in_range = variables and 0 < min(variables) <= max(variables) < 2**31
        self.lines.require(in_range, "expected variables")
        self.lines.require(len(set(variables)) == len(variables), "a variable is repeated")
        return np.array(variables)

    def _claim(self, variables: np.ndarray) -> tuple[np.ndarray, Clauses]:
        """The rows within these variables that no part has had, and their clauses."""
        low, high = (np.searchsorted(self._firsts, variables, side) for side in ("left", "right"))
        sizes = high - low
        rows = self._order[np.arange(sizes.sum()) + (high - sizes.cumsum()).repeat(sizes)]
        self.lines.require(not self._is_claimed[rows].any(), "a variable is in an earlier part")
        self._is_claimed[rows] = True
        order, seconds = np.argsort(variables), np.abs(self.pairs[rows, 1])
        second = order[np.searchsorted(variables[order], seconds) % len(variables)]
        places = np.column_stack([np.arange(len(variables)).repeat(sizes), second])
        clauses = Clauses(len(variables), 2 * places + (self.pairs[rows] < 0), self.weights[rows])
        is_within = variables[second] == seconds
        return rows[is_within], clauses.take(is_within)

    def _add(self, pairs: np.ndarray, clauses: Clauses) -> None:
        """New rows, which no constraint binds, for later parts to claim."""
        self.pairs = np.concatenate([self.pairs, pairs])
        self.weights = np.concatenate([self.weights, clauses.weights])
        self.required = np.pad(self.required, (0, len(pairs)))
        self._is_claimed = np.pad(self._is_claimed, (0, len(pairs)))
        self._index()

    def _objective(self, rows: np.ndarray, clauses: Clauses, numbers: list[int]) -> Objective:
        """The numbers are those of an `objective` line."""
        lines = self.lines
        well_formed = len(numbers) >= 2 and len(numbers) % 2 == 0 and min(numbers) >= 0
        lines.require(well_formed, "expected pairs of numbers, none of them negative")
        lines.require(max(numbers) < HEAVIEST, "a number is too large")
        scale, penalty, *rest = numbers
        lines.require(all(k < len(self.caps) for k in rest[::2]), "no such cap")
        required = self.required[rows]
        weights, offset = scale * clauses.weights + penalty * required, 0
        total = scale * int(clauses.weights.sum()) + penalty * int(required.sum())
        may_be_capped = np.flatnonzero(~required & (rows < self._given))
        for k, multiplier in zip(rest[::2], rest[1::2], strict=True):
            members = may_be_capped[self.caps[k].rows[rows[may_be_capped]]]
            weights[members] += multiplier * clauses.weights[members]
            total += multiplier * int(clauses.weights[members].sum())
            offset += multiplier * self.caps[k].most
        lines.require(total <= HEAVIEST, "the weights of the part are too large")
        return Objective(clauses._replace(weights=weights), scale, offset)

    def _relaxed(self, objective: Objective, total: int) -> int:
        _, literals, weights = objective.clauses
        pairs = (literals // 2 + 1) * (1 - 2 * (literals % 2))
        bound = _Formula(pairs, weights, self.lines, self.loops).bound()
        self.lines.take("relaxed", 0)
        return int(max(total - max(objective.least_cost(int(weights.sum()) - bound), 0), -1))

    def _searched(self, rows: np.ndarray, clauses: Clauses, penalty: int) -> int:
        """The first line of the root's piece shows which search proved the part."""
        lines, total, objectives = self.lines, int(clauses.weights.sum()), []
        assumed = tuple(lines.take("assume")) if lines.tag == "assume" else ()
        while lines.tag == "objective":
            objectives.append(self._objective(rows, clauses, lines.take("objective")))
            lines.require(len(objectives) <= len(self.caps) + 3, "too many objectives")
        heavy = self._objective(rows, clauses, [1, penalty])
        search: Any = None

        def check_job(node: Any) -> tuple[int, list[Any]]:
            nonlocal search
            if search is None and lines.tag in _SEARCHES:
                search, node = _SEARCHES[lines.tag](heavy.clauses, total, lines, self.loops), ()
            elif search is None:
                search = ResolutionPart(objectives or [heavy], total, lines, self.loops)
                if node:
                    search.require_symmetry(node)
            return search.check_job(node)

        return check_jobs(lines, [assumed], check_job)


def _is_contradictory(clauses: list[list[int]], variable: int) -> bool:
    """Whether each value of the variable implies the other."""
    implied = defaultdict(list)
    for a, b in clauses:
        implied[-a].append(b)
        implied[-b].append(a)
    for start in (variable, -variable):
        reached, layer = set(), {start}
        while layer := {b for a in layer for b in implied[a] if b not in reached}:
            reached |= layer
        if -start not in reached:
            return False
    return True
