"""One subset of the columns in exact axes, with the ordinary search on its rows."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from maxagree.exact.duplicates import merge_rays, primitive_rows
from maxagree.exact.matrix import narrow
from maxagree.solvers.engines.cones.constrained.basis import Basis, choose_basis
from maxagree.solvers.engines.cones.constrained.instance import Instance
from maxagree.solvers.engines.cones.deepening import Probes
from maxagree.solvers.engines.cones.hemisphere import HemisphereSearch, first_effort
from maxagree.solvers.engines.cones.search import ConeSearch
from maxagree.solvers.engines.cones.values import Rows
from maxagree.solvers.runtime import NOTHING, Found
from maxagree.stopping import Poll, never

_MOST_KEPT = 16
"""Subsets are finished one after another, so only about one for each thread is in use."""


class Subspace:
    """`perfect` is the count if all rows that do not cancel are right, and -1 if a cap forbids it.

    There is no `search` if that settles the subset: if it is -1, or if every row cancels.
    """

    def __init__(
        self,
        instance: Instance,
        basis: Basis,
        seed: int,
        seconds: float | None,
        kind: type[HemisphereSearch],
        poll: Poll,
    ) -> None:
        rays = merge_rays(basis.coordinates(instance.rows), instance.weights, poll)
        self.basis, self.perfect = basis, instance.count(rays.unavoidable)
        self.search: HemisphereSearch | None = None
        # The inequalities have an interior here, so each can be a row that must be right.
        walls = basis.coordinates(instance.inequalities)
        walls = walls[(walls != 0).any(axis=1)]
        if self.perfect >= 0 and len(rays.rows) + len(walls):
            required = np.zeros((len(rays.weights), len(walls)), np.int64)
            required[1:2] = 1
            rows = Rows(
                narrow(np.vstack([rays.rows, primitive_rows(walls)])),
                np.hstack([rays.weights, required]),
                instance.limits - rays.unavoidable[1:],
            )
            probes = None if seconds is None else Probes(rows.dimension, 1000 * seconds)
            self.search = kind(rows, self.perfect, instance.unit, seed, probes)

    def guess(self, incumbent: Found = NOTHING, effort: float = 0, round: int = 0) -> Found:
        """The heuristic's solution. It starts from the incumbent if that has the same basis."""
        if self.search is None:
            return self.in_basis(Found(self.perfect, (0,) * len(self.basis.axes)))
        basis, start = Basis.split(incumbent.witness) if incumbent.witness else (None, None)
        effort = effort or first_effort(*self.search.rows.integers.shape)
        return self.in_basis(
            self.search.guess(start if basis == self.basis else None, effort, round)
        )

    def in_basis(self, found: Found) -> Found:
        """A solution of `search`, with the basis put before its coordinates."""
        return NOTHING if found.count < 0 else Found(found.count, self.basis.flat() + found.witness)


class Subspaces:
    """Makes subspaces, and keeps the latest. With `seconds`, their searches raise their bounds."""

    def __init__(
        self,
        instance: Instance,
        seed: int,
        seconds: float | None,
        kind: type[HemisphereSearch] = ConeSearch,
    ) -> None:
        self.kind = kind
        self.instance, self._seed, self._seconds = instance, seed, seconds
        self._bases: dict[tuple[int, ...], tuple[Basis, bytes]] = {}
        self._subspaces: dict[Basis, Subspace] = {}

    def of_features(self, features: Iterable[int], poll: Poll = never) -> tuple[Subspace, bytes]:
        """The subspace of these features and the threshold, and the lines that state its basis."""
        columns = self.instance.with_threshold(features)
        basis, proof = self._bases.get(columns) or choose_basis(self.instance, columns, poll)
        self._bases = _with(self._bases, columns, (basis, proof))
        return self.of_basis(basis, poll), proof

    def of_basis(self, basis: Basis, poll: Poll = never) -> Subspace:
        subspace = self._subspaces.get(basis)
        subspace = subspace or Subspace(
            self.instance, basis, self._seed, self._seconds, self.kind, poll
        )
        self._subspaces = _with(self._subspaces, basis, subspace)
        return subspace


def _with(kept: dict, key: object, value: object) -> dict:
    """A new dictionary with this entry last, since other threads may be reading the old one."""
    others = [item for item in kept.items() if item[0] != key]
    return dict([*others[1 - _MOST_KEPT :], (key, value)])
