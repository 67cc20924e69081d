"""Recognising a formula that asks for a heaviest independent set.

Start from a base assignment, and *choose* a vertex by flipping it. Each chosen vertex then gains
some weight, and each chosen pair pays its coupling. If every pair that pays at all pays as much as
the lesser of its two gains, some best assignment chooses no such pair. The test looks at the
quadratic form, so it does not matter how the clauses are written, or which literal means "chosen".
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from maxagree.solvers.formulas.quadratic import Ints, Quadratic, signed_components

MOST_VARIABLES = 5000
"""A node of the search takes time in the square of this, and so does numbering the vertices."""


class ConflictGraph(NamedTuple):
    reference: int
    """The vertex that is never flipped. Flipping all vertices would change no cost."""
    base: Ints
    """The signs at which nothing is chosen."""
    gains: Ints
    """A vertex without a positive gain is never worth choosing."""
    pairs: Ints
    """A row for each pair that cannot both be chosen."""

    def adjacency(self, vertices: Ints) -> np.ndarray:
        """The matrix that says which of these vertices conflict."""
        n = len(vertices)
        place = np.full(len(self.gains), n)  # All other vertices share one more row and column.
        place[vertices] = np.arange(n)
        (first, second), adjacent = place[self.pairs].T, np.zeros((n + 1, n + 1), bool)
        adjacent[first, second] = adjacent[second, first] = True
        return adjacent[:n, :n]

    @staticmethod
    def of(form: Quadratic) -> ConflictGraph | None:
        """The graph, or None if the form is of another kind or too large."""
        if form.n - 1 > MOST_VARIABLES:
            return None
        # A cut has no use for "true". If it encodes such a problem, a hub plays that part.
        degrees = np.diff(form.first)
        reference = 0 if degrees[0] else int(degrees.argmax())
        pairs, couplings = form.edges
        is_inner = (pairs != reference).all(axis=1)
        pairs, couplings = pairs[is_inner], couplings[is_inner]
        component, base = signed_components(form.n, pairs, couplings < 0)
        if (couplings * base[pairs].prod(axis=1) < 0).any():
            return None
        # The couplings leave each component two bases, which are each other's negation.
        for _ in range(2):
            gains = base * (form.couplings @ base) // 2
            gains[reference] = 0
            is_light = np.abs(couplings) < gains[pairs].min(axis=1)
            if not is_light.any():
                return ConflictGraph(reference, base, gains, pairs)
            base[np.isin(component, component[pairs[is_light, 0]])] *= -1
        return None
