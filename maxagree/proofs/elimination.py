"""Checking variable elimination.

A certificate gives only the order. The checker eliminates in that order by itself.

Vertex 0 is "true", and vertex k a part's k-th variable. These lines extend those of
`proofs.clauses`:

    presolve v ...    Once: the next two lines replace the clauses within these variables.
    eliminate v ...   The checker eliminates these, in order.
    add a b w ...     With the untouched clauses, these must have the form that is left.
    order v ...       The checker makes every table. With no vertices, the job stays open.
"""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from maxagree.proofs.forms import HEAVIEST, Clauses, Form, Loops
from maxagree.proofs.stream import Lines

_MOST_ENTRIES = 2**27
"""In all the tables that exist at one time, which is a gigabyte."""


def presolved(variables: np.ndarray, clauses: Clauses, lines: Lines) -> tuple[Clauses, int]:
    """The clauses that are left, and by how much the least cost of all exceeds theirs."""
    vertex = {variable: k + 1 for k, variable in enumerate(variables.tolist())}
    gone = lines.take("eliminate")
    lines.require(vertex.keys() >= set(gone), "no such variable")
    is_touched = np.isin(variables, gone)[clauses.literals // 2].any(axis=1)
    terms = _Terms(Form(clauses.take(is_touched)))
    for variable in gone:
        lines.require(terms.eliminate(vertex[variable]), "the variable has too many neighbours")

    numbers = lines.take("add")
    lines.require(len(numbers) % 3 == 0, "expected two literals and a weight for each clause")
    ends, weights = numbers[::3] + numbers[1::3], numbers[2::3]
    kept = clauses.take(~is_touched)
    are_weights = min(weights, default=1) > 0 and sum(weights) <= HEAVIEST - int(kept.weights.sum())
    lines.require(are_weights and vertex.keys() >= set(map(abs, ends)), "expected weighted clauses")
    literals = np.array([2 * vertex[abs(a)] - 1 - (a > 0) for a in ends], np.int64).reshape(2, -1).T
    added = Clauses(len(variables), literals, np.array(weights, np.int64))
    claimed = _Terms(Form(added))
    lines.require(claimed.couplings == terms.couplings, "these clauses are not what is left")
    arrays = (np.concatenate(both) for both in zip(kept[1:], added[1:], strict=True))
    return Clauses(len(variables), *arrays), (terms.constant - claimed.constant) // 4


class _Terms:
    """A form that loses vertices. `couplings[i][j]` and `couplings[j][i]` are the same q."""

    def __init__(self, form: Form) -> None:
        self.constant = form.constant
        self.couplings: list[dict[int, int]] = [{} for _ in range(form.n)]
        self._add(zip(*form.edges.T.tolist(), form.couplings.tolist(), strict=True))

    def remove(self, vertex: int) -> dict[int, int]:
        """Take out the terms of a vertex, and return them."""
        terms, self.couplings[vertex] = self.couplings[vertex], {}
        for other in terms:
            del self.couplings[other][vertex]
        return terms

    def eliminate(self, vertex: int) -> bool:
        """Replace a vertex's terms by their least sum, -|sum of q_k x_k|, if that is quadratic."""
        terms = self.remove(vertex)
        sizes = list(map(abs, terms.values()))
        if not terms:
            return True
        if 2 * max(sizes) >= sum(sizes):  # One neighbour decides the sum's sign.
            leader = list(terms)[sizes.index(max(sizes))]
            sign = -1 if terms[leader] > 0 else 1
            self._add([(leader, other, sign * q) for other, q in terms.items()])
        elif len(terms) == 3:
            # An even function of three signs is quadratic, and its coefficients are means of its
            # values. They are whole because the costs are.
            (i, j, k), (p, q, r) = terms, terms.values()
            a, b, c, d = abs(p + q + r), abs(p + q - r), abs(p - q + r), abs(p - q - r)
            self.constant -= (a + b + c + d) // 4
            means = (c + d - a - b) // 4, (b + d - a - c) // 4, (b + c - a - d) // 4
            self._add(zip((i, i, j), (j, k, k), means, strict=True))
        else:
            return False
        return True

    def _add(self, terms: Iterable[tuple[int, int, int]]) -> None:
        """Add q x_i x_j for each i, j and q."""
        couplings = self.couplings
        for i, j, q in terms:
            if i == j:
                self.constant += q
            elif total := couplings[i].get(j, 0) + q:
                couplings[i][j] = couplings[j][i] = total
            elif q:
                del couplings[i][j], couplings[j][i]


class EliminatedPart:
    def __init__(self, clauses: Clauses, total: int, lines: Lines, loops: Loops) -> None:
        self.clauses, self.total, self.lines = clauses, total, lines

    def check_job(self, node: tuple[()]) -> tuple[int, list[tuple[()]]]:
        """A job with no order hands the whole part on to the next."""
        order = self.lines.take("order")
        if not order:
            return -1, [node]
        is_whole = sorted(order) == list(range(1, self.clauses.variables + 1))
        self.lines.require(is_whole, "expected each vertex once")
        return self.total - self._least_cost(order), []

    def _least_cost(self, order: list[int]) -> int:
        """A table has an axis for each vertex of its scope, with the signs -1 and +1."""
        form, place = _Terms(Form(self.clauses)), {v: k for k, v in enumerate(order)}
        buckets: dict[int, list[tuple[list[int], np.ndarray]]] = defaultdict(list)
        least, held = form.constant, 0
        for vertex in order:
            terms, bucket = form.remove(vertex), buckets.pop(vertex, [])
            field = np.array(terms.pop(0, 0))  # The sign of "true" is +1.
            members = {*terms, *(v for own, _ in bucket for v in own)} - {vertex}
            scope = sorted(members, key=place.__getitem__)
            fits = held + 3 * 2 ** len(scope) <= _MOST_ENTRIES
            self.lines.require(fits, "the tables of this order are too large")
            for other in reversed(scope):
                coupling = terms.get(other, 0)
                field = np.array([field - coupling, field + coupling])
            table = np.array([-field, field])
            for own, earlier in bucket:
                table += earlier.reshape([2, *(2 if v in own else 1 for v in scope)])
                held -= earlier.size
            if scope:
                buckets[scope[0]].append((scope, np.minimum(*table)))
                held += 2 ** len(scope)
            else:
                least += int(table.min())
        return least // 4
