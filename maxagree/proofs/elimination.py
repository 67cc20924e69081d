"""Checking variable elimination.

A certificate gives only the order. The checker eliminates in that order by itself.

Vertex 0 is "true", and vertex k a part's k-th variable. These lines extend those of
`proofs.clauses`:

    presolve v ...    Once: the next two lines replace the clauses within these variables.
    eliminate v ...   The checker eliminates these, in order.
    add a b w ...     With the untouched clauses, these must have the form that is left.
    order v ...       The checker makes every table. With no vertices, the job stays open.
"""

from collections import Counter, defaultdict
from itertools import combinations, product

import numpy as np

from maxagree.proofs.forms import LARGEST, Clauses, Form
from maxagree.proofs.stream import Lines

_MOST_ENTRIES = 2**27
"""In all the tables that exist at one time, which is a gigabyte."""
_HEAVIEST = 2**58
"""An entry is at most three times the total weight in size, so it then fits in 64 bits."""


def presolved(
    literal: dict[int, int], clauses: Clauses, lines: Lines
) -> tuple[Counter[tuple[int, int]], int]:
    """The clauses that are left, and by how much the best count of all exceeds theirs.

    `literal` translates the certificate's signed variables into the literals of the clauses.
    """
    form, gone = Form(len(literal) // 2, clauses), set()
    for variable in lines.take("eliminate"):
        lines.require(variable in literal, "no such variable")
        gone.add(literal[variable] // 2)
        _eliminate(form, literal[variable] // 2 + 1, lines)
    left = Counter(
        {(a, b): w for (a, b), w in clauses.items() if gone.isdisjoint((a // 2, b // 2))}
    )
    added = lines.take("add")
    lines.require(len(added) % 3 == 0, "expected two literals and a weight for each clause")
    for a, b, weight in zip(added[::3], added[1::3], added[2::3], strict=True):
        is_clause = a in literal and b in literal and 0 < weight < LARGEST
        lines.require(is_clause, "expected a weighted clause")
        left[literal[a], literal[b]] += weight
    claimed = Form(len(literal) // 2, left)
    lines.require(claimed.couplings == form.couplings, "these clauses are not what is left")
    paid = (form.constant - claimed.constant) // 4
    return left, sum(clauses.values()) - paid - sum(left.values())


def _eliminate(form: Form, vertex: int, lines: Lines) -> None:
    """Replace a vertex's terms by their least sum over its sign, -|sum of q_k x_k|."""
    terms = form.remove(vertex)
    if not terms:
        return
    leader = max(terms, key=lambda other: abs(terms[other]))
    if 2 * abs(terms[leader]) >= sum(map(abs, terms.values())):  # It decides the sum's sign.
        for other, coupling in terms.items():
            form.add(leader, other, -coupling if terms[leader] > 0 else coupling)
        return
    lines.require(len(terms) == 3, "the variable has too many neighbours to be eliminated")
    # An even function of three signs is quadratic, and its coefficients are these means. They are
    # whole because the costs are.
    vertices, (p, q, r) = list(terms), terms.values()
    table = {(1, s, t): -abs(p + s * q + t * r) for s, t in product((1, -1), repeat=2)}
    form.constant += sum(table.values()) // 4
    for i, j in combinations(range(3), 2):
        total = sum(signs[i] * signs[j] * value for signs, value in table.items())
        form.add(vertices[i], vertices[j], total // 4)


class EliminatedPart:
    def __init__(self, variables: int, clauses: Clauses, lines: Lines) -> None:
        self.variables, self.clauses, self.lines = variables, clauses, lines
        self.total = sum(clauses.values())
        lines.require(self.total <= _HEAVIEST, "the weights of the part are too large")

    def check_job(self, node: tuple[()]) -> tuple[int, list[tuple[()]]]:
        """A job with no order hands the whole part on to the next."""
        order = self.lines.take("order")
        if not order:
            return -1, [node]
        is_whole = sorted(order) == list(range(1, self.variables + 1))
        self.lines.require(is_whole, "expected each vertex once")
        return self.total - self._least_cost(order), []

    def _least_cost(self, order: list[int]) -> int:
        """A table has an axis for each vertex of its scope, with the signs -1 and +1."""
        form, place = Form(self.variables, self.clauses), {v: k for k, v in enumerate(order)}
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
