"""Eliminating the variables whose best value leaves a formula of two-literal clauses.

In the quadratic form, the best sign of a vertex turns its terms into -|sum of q_k x_k|, a function
of its neighbours. That is quadratic again in two cases. If one coupling outweighs all the others,
the vertex follows that neighbour, and its edge is contracted. If there are three neighbours, the
star becomes a triangle. Each round eliminates vertices that share no edge, all at once.
"""

from dataclasses import dataclass

import numpy as np

from maxagree.limits import MAX_REDUCED_WEIGHT
from maxagree.proofs.stream import line
from maxagree.solvers.formulas.conflict_graph import ConflictGraph
from maxagree.solvers.formulas.literals import renumbered
from maxagree.solvers.formulas.quadratic import Ints, Quadratic
from maxagree.stopping import Poll, never

_MOST_CLAUSES_PER_VARIABLE = 100
"""A denser formula is slow to look through, and seldom has a variable to eliminate."""
_LEAST_SHARE = 0.02
"""A round takes time for every edge, so it must eliminate this share of the variables left."""
_DENSE_CORE = 6
"""An independent set is kept intact for the clique search only if a subgraph has this least degree.
In a thinner graph, such as a planar one, elimination gains more."""


@dataclass(frozen=True)
class Reduced:
    """What is left of a formula, in the same variable numbers, and the way back."""

    clauses: Ints
    weights: Ints
    offset: int
    """The formula's best count exceeds that of these clauses by this much."""
    variables: Ints
    """The variable of each vertex after the first, which stands for "true"."""
    rounds: list[tuple[Ints, Ints, Ints, Ints]]
    """The vertices that each round eliminated, and the rows, columns and entries of their terms."""
    first_added: int
    """The clauses before this row are the formula's own."""
    method = "elimination"
    """What a result names as its method if nothing is left."""

    def extend(self, values: np.ndarray) -> None:
        """Give each eliminated variable its best value, in place."""
        signs = np.append(1, np.where(values[self.variables - 1], 1, -1))
        fields = np.zeros_like(signs)
        for vertices, rows, columns, entries in reversed(self.rounds):
            np.add.at(fields, rows, entries * signs[columns])
            signs[vertices] = np.where(fields[vertices] > 0, -1, 1)
        values[self.variables - 1] = signs[1:] > 0

    def proof(self) -> bytes:
        order = np.concatenate([vertices for vertices, *_ in self.rounds])
        added = np.column_stack([self.clauses, self.weights])[self.first_added :]
        return (
            line("presolve", self.variables)
            + line("eliminate", self.variables[order - 1])
            + line("add", added.ravel())
        )


def presolve(clauses: Ints, weights: Ints, poll: Poll = never) -> Reduced | None:
    """The smaller formula, or None if hardly any variable can be eliminated."""
    variables, clauses = renumbered(clauses)
    n = len(variables)
    if len(clauses) > _MOST_CLAUSES_PER_VARIABLE * n:
        return None
    form = Quadratic.of_clauses(n, clauses, weights)
    poll()
    conflicts = ConflictGraph.of(form)
    if conflicts is not None and not _has_dense_core(form):
        conflicts = None
    is_left = np.arange(n + 1) > 0
    priority = np.random.default_rng(0).permutation(n + 1)
    rounds = []
    while is_left.any():
        poll()
        leader = _dominant_arcs(form)
        degree = np.diff(form.first)
        is_easy = is_left & ((leader >= 0) | (degree == 0) | (degree == 3))
        if conflicts is not None:
            is_easy &= _adds_no_edge(form, leader, conflicts.reference)
        chosen = _independent(form, is_easy, priority)
        if len(chosen) < _LEAST_SHARE * is_left.sum():
            break
        is_left[chosen] = False
        own = ~is_left[form.rows]
        rounds.append((chosen, form.rows[own], form.columns[own], form.entries[own]))
        form = _without(form, chosen, leader)
    if not rounds:
        return None

    # The search's bounds depend on how a cost is written, so untouched clauses stay as they are.
    is_kept = is_left[np.abs(clauses)].all(axis=1)
    kept, kept_weights = clauses[is_kept], weights[is_kept]
    added, added_weights = _as_clauses(form - Quadratic.of_clauses(n, kept, kept_weights))
    rows, row_weights = np.vstack([kept, added]), np.concatenate([kept_weights, added_weights])
    if row_weights.sum() > MAX_REDUCED_WEIGHT:
        return None
    count_if_all_true = int(weights.sum()) - (form.trace + int(form.entries.sum())) // 8
    offset = count_if_all_true - int(row_weights[(rows > 0).any(axis=1)].sum())
    rows = variables[np.abs(rows) - 1] * np.sign(rows)
    return Reduced(rows, row_weights, offset, variables, rounds, len(kept))


def _has_dense_core(form: Quadratic) -> bool:
    """Whether some variables are left once those with few neighbours are removed, repeatedly."""
    is_left = np.arange(form.n) > 0
    while True:
        degrees = np.bincount(form.rows, is_left[form.columns], form.n)
        if not (is_sparse := is_left & (degrees < _DENSE_CORE)).any():
            return bool(is_left.any())
        is_left &= ~is_sparse


def _dominant_arcs(form: Quadratic) -> Ints:
    """For each vertex, the place of a coupling that is as heavy as all its others, or -1."""
    sizes, totals, leader = np.abs(form.entries), np.zeros(form.n, np.int64), np.full(form.n, -1)
    np.add.at(totals, form.rows, sizes)
    arcs = np.flatnonzero(2 * sizes >= totals[form.rows])
    np.maximum.at(leader, form.rows[arcs], arcs)
    return leader


def _adds_no_edge(form: Quadratic, leader: Ints, reference: int) -> np.ndarray:
    """Whether a vertex is simply fixed, or has one neighbour at most besides the reference.

    Any other step could hide an independent set from the search for it, which gains far more.
    """
    heads = form.columns
    is_fixed = np.isin(leader, np.flatnonzero(heads == reference))
    return is_fixed | (np.bincount(form.rows[heads != reference], minlength=form.n) <= 1)


def _independent(form: Quadratic, is_candidate: np.ndarray, priority: Ints) -> Ints:
    """The candidates that come before all their neighbours among the candidates."""
    tails, heads = form.rows, form.columns
    is_chosen = is_candidate.copy()
    is_chosen[tails[is_candidate[heads] & (priority[heads] < priority[tails])]] = False
    return np.flatnonzero(is_chosen)


def _without(form: Quadratic, chosen: Ints, leader: Ints) -> Quadratic:
    """The form once these vertices have their best signs. They remain, with no couplings."""
    first, heads, data = form.first, form.columns, form.entries
    followers = chosen[leader[chosen] >= 0]
    target, sign = np.arange(form.n), np.ones(form.n, np.int64)
    target[followers] = heads[leader[followers]]
    sign[followers] = -np.sign(data[leader[followers]])
    stars = chosen[(leader[chosen] < 0) & (first[chosen + 1] > first[chosen])]
    sign[stars] = 0

    # Each star's three couplings obey the triangle inequality, since none of them dominates. So
    # with s_k the sign of q_k x_k, the sum's size is half of (sum of |q_k|) plus, for each pair,
    # s_i s_j (|q_i| + |q_j| - |q_k|) / 2. Every row of a formula's form has an even sum.
    arcs = first[stars, None] + np.arange(3)
    others = np.roll(arcs, 1, axis=1)
    sizes = np.abs(data[arcs])
    half = sizes.sum(axis=1, keepdims=True) // 2
    sides = np.sign(data[arcs]) * np.sign(data[others]) * (np.roll(sizes, 2, axis=1) - half)
    return Quadratic(
        form.n,
        np.concatenate([target[form.rows], heads[arcs], heads[others]], axis=None),
        np.concatenate([target[heads], heads[others], heads[arcs]], axis=None),
        np.concatenate([data * sign[form.rows] * sign[heads], sides, sides], axis=None),
        form.trace - 2 * int(half.sum()),
    )


def _as_clauses(form: Quadratic) -> tuple[Ints, Ints]:
    """Clauses with weights whose form has these couplings. Those of a cut come in pairs."""
    pairs, couplings = (each[form.edges[0][:, 0] > 0] for each in form.edges)
    pairs[:, 1] *= np.sign(couplings)
    sizes = np.abs(couplings)
    pairs, weights = np.vstack([pairs, -pairs]), np.concatenate([sizes - sizes // 2, sizes // 2])
    ends, rest = (form - Quadratic.of_clauses(form.n - 1, pairs, weights)).edges
    units = -ends[:, 1] * np.sign(rest)
    clauses = np.vstack([pairs, np.column_stack([units, units])])
    weights = np.concatenate([weights, np.abs(rest) // 2])
    return clauses[weights > 0], weights[weights > 0]
