"""What a certificate is about: the instance in integers, in one canonical form.

The checker builds this from the user's problem by itself. It does not trust the reductions.
"""

from __future__ import annotations

import hashlib
from collections import Counter
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, singledispatch

import numpy as np

from maxagree.exact.margin import Margin
from maxagree.exact.matrix import narrow
from maxagree.exact.numbers import fraction_text
from maxagree.problems import (
    BSH,
    BSHH,
    DOB,
    QUBO,
    DHem,
    LabelledProblem,
    MaxCut,
    MaxE2Sat,
    Problem,
    known_class,
)
from maxagree.problems.constraint_arrays import Cap, ConstraintArrays


@dataclass(frozen=True)
class Statement:
    """Weighted integer rows, of one of three shapes.

    `rays`: a row a is right for w when a·w > 0 and (a·w)^2 >= squared |a|^2 |w|^2. Each row's
    entries are coprime, or all zero.

    `points`: a row (p, q), coprime with q > 0, is the point x = p/q. It is right for z when
    |x - z|^2 < squared, or <= if there is a margin.

    `clauses`: a row is two literals.
    """

    shape: str
    rows: np.ndarray
    weights: np.ndarray
    margin: Margin
    squared: Fraction = Fraction(0)
    shift: int = 0
    """The best count of these rows exceeds the problem's optimum by this much."""
    constraints: ConstraintArrays | None = None
    """The constraints on these rows. A bound that is proved without them holds all the more."""

    @staticmethod
    def of(problem: Problem, margin: Margin) -> Statement:
        known_class(problem, "certified")
        statement = _of_items(problem, margin)
        if not problem.constraints:
            return statement
        arrays = ConstraintArrays.of(problem)
        each = len(statement.rows) // len(problem)  # A wrong edge breaks one of its two clauses.
        arrays = replace(
            arrays,
            required=arrays.required.repeat(each),
            caps=tuple(Cap(cap.rows.repeat(each), cap.most) for cap in arrays.caps),
            sources=arrays.sources._replace(required=arrays.sources.required.repeat(each)),
        )
        return replace(statement, constraints=arrays)

    @property
    def plain_bound(self) -> int:
        """The bound that needs no proof: everything is right but the zero rows."""
        return int(self.weights[(self.rows != 0).any(axis=1)].sum()) - self.shift

    @cached_property
    def fingerprint(self) -> str:
        digest = hashlib.sha256(f"{self.shape} {fraction_text(self.squared)} {self.shift}".encode())
        for weight, row in zip(self.weights.tolist(), self.rows.tolist(), strict=True):
            digest.update(" ".join(map(hex, (weight, *row))).encode() + b"\n")
        if (arrays := self.constraints) is not None:
            parts = (
                np.flatnonzero(arrays.required).tolist(),
                [(np.flatnonzero(cap.rows).tolist(), cap.most) for cap in arrays.caps],
                [list(map(hex, row)) for row in arrays.inequalities.tolist()],
                (arrays.max_features, arrays.max_weight, arrays.counted.tolist()),
            )
            digest.update(f"subject to {parts}".encode())
        return digest.hexdigest()


@singledispatch
def _of_items(problem: Problem, margin: Margin) -> Statement:
    """The statement without the constraints."""
    raise NotImplementedError


@_of_items.register
def _of_formula(problem: MaxE2Sat, margin: Margin) -> Statement:
    return Statement("clauses", problem.clauses, problem.weights, margin)


@_of_items.register
def _of_cut(problem: MaxCut, margin: Margin) -> Statement:
    # Of (u or v) and (not u or not v), a cut edge satisfies both and any other one.
    # A negative edge is right when it is not cut, so its v is negated.
    ends = problem.edges + 1
    ends[:, 1] *= problem.edge_signs
    pairs = np.hstack([ends, -ends]).reshape(-1, 2)
    return Statement("clauses", pairs, problem.weights.repeat(2), margin, shift=problem.size)


@_of_items.register
def _of_qubo(problem: QUBO, margin: Margin) -> Statement:
    # Let x_i be 1 where vertex i is cut off from a root. Then 2 x_i x_j is the sum of the two
    # edges to the root, less the edge from i to j. The weight of such a term is even.
    root, gains = problem.n, problem.gain_signs * problem.weights
    edges: Counter[tuple[int, int]] = Counter()
    for (i, j), gain in zip(problem.terms.tolist(), gains.tolist(), strict=True):
        if i == j:
            edges[i, root] += gain
        else:
            edges.update({(i, root): gain // 2, (j, root): gain // 2, (i, j): -gain // 2})
    pairs = sorted(filter(edges.get, edges), key=lambda pair: (pair[1] == root, pair))
    weights = np.array([edges[pair] for pair in pairs], dtype=gains.dtype)
    cut = _of_cut(MaxCut.of_arrays(range(root + 1), np.array(pairs), weights), margin)
    # At x = 0 the right items are the negative ones, of the graph as of the QUBO.
    return replace(cut, shift=cut.shift + int(gains[gains < 0].sum() - weights[weights < 0].sum()))


@_of_items.register
def _of_ball(problem: DOB, margin: Margin) -> Statement:
    if problem.of_rays:
        # Unit vectors fit a ball with margin mu exactly when they fit a hemisphere with
        # squared margin 1 - (1 - mu)^2 (Lemma 3.8, and its converse).
        rays = _coprime(problem.points.numerators)
        return Statement("rays", rays, problem.weights, margin, 1 - margin.inner_squared)
    reach = margin.inner_squared * problem.radius**2
    points = _coprime(problem.points.homogeneous())
    return Statement("points", points, problem.weights, margin, reach)


@_of_items.register
def _of_halfspace(problem: LabelledProblem | DHem, margin: Margin) -> Statement:
    weights = problem.weights
    rays = problem.points.homogeneous() if isinstance(problem, BSH) else problem.points.numerators
    if isinstance(problem, LabelledProblem):
        rays = rays * problem.labels[:, None]
    drops = isinstance(problem, BSHH) and not problem.constraints
    if drops and (nonzero := (rays != 0).any(axis=1)).any():
        rays, weights = rays[nonzero], weights[nonzero]  # Zero rows get no row number.
    return Statement("rays", _coprime(rays), weights, margin, margin.squared)


def _coprime(rows: np.ndarray) -> np.ndarray:
    divisors = np.abs(np.gcd.reduce(rows, axis=1))
    return narrow(rows // np.maximum(divisors, 1)[:, None])
